//! emcc, which is a script around a clang of its own.
//!
//! It is asked once for that clang and its flags. Probes are then built without it, since it starts
//! slowly and links a runtime that a probe does not need.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::clang::CLANG;
use super::compiler::{Compiler, Inquiry};
use super::discover::setting;
use super::{ToolError, Toolchain};
use crate::process::{CommandLine, program_file};

static EMCC: Compiler = Compiler {
    name: "emcc",
    remedy: "install and activate the Emscripten SDK, and check that `emcc -v` works",
    ..CLANG
};

/// Whether this is the first line of `emcc --version`.
pub fn is_banner(line: &str) -> bool {
    line.starts_with("emcc (Emscripten")
}

/// The clang that `emcc` runs, with the flags that it is given. Reports show `emcc` as its variant.
pub fn clang_of(emcc: &CommandLine) -> Result<Toolchain, ToolError> {
    let (launcher, own_flags) = EMCC.split(emcc);
    let about = EMCC.query(&emcc.with_arguments(launcher.to_vec()), &["-v"])?.text();
    let folder = about.lines().find_map(|line| line.strip_prefix("InstalledDir: "));
    let folder =
        folder.ok_or_else(|| EMCC.unfit(emcc, "does not say where its clang is, when asked `-v`"))?;
    let program = program_file(&Path::new(folder.trim()).join("clang")).display().to_string();
    let command = CommandLine::from_words([program].into_iter().chain(clang_flags(emcc)?))?;

    let mut clang = Toolchain::of_kind(&CLANG, &command, Inquiry::default())?;
    Arc::make_mut(&mut clang.tool).variant = Some([&["emcc".to_owned()], own_flags].concat().join(" "));
    Ok(clang)
}

/// The sysroot of the Emscripten on `PATH` or in `EMSDK`, if there is one that has its headers.
pub fn sysroot() -> Option<&'static Path> {
    static SYSROOT: OnceLock<Option<PathBuf>> = OnceLock::new();
    let asked = |emcc: PathBuf| {
        let flags = clang_flags(&CommandLine::from_words([emcc.display().to_string()]).ok()?).ok()?;
        flags.iter().find_map(|flag| flag.strip_prefix("--sysroot=")).map(PathBuf::from)
    };
    let find = || {
        let home = setting("EMSDK").map(|sdk| sdk.join("upstream/emscripten"));
        let programs = which::which("emcc").ok().into_iter().chain(home.as_ref().map(|it| it.join("emcc")));
        let mut sysroots = programs.filter_map(asked).chain(home.map(|home| home.join("cache/sysroot")));
        sysroots.find(|sysroot| sysroot.join("include").is_dir())
    };
    SYSROOT.get_or_init(find).as_deref()
}

/// They include the target, the sysroot and the command's own flags.
fn clang_flags(emcc: &CommandLine) -> Result<Vec<String>, ToolError> {
    let answer = EMCC.query(emcc, &["--cflags"])?.stdout;
    let flags =
        CommandLine::parse(&format!("clang {}", answer.trim())).ok().map(|it| it.arguments().to_vec());
    let flags = flags.filter(|flags| !flags.is_empty());
    flags.ok_or_else(|| EMCC.unfit(emcc, "does not answer `--cflags` as emcc does"))
}
