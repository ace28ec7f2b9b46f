//! emcc, which is a script around a clang of its own.
//!
//! It compiles one empty file and shows the command that it runs. Probes are then built with that command,
//! since emcc starts slowly and links a runtime that a probe does not need.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, fs};

use super::clang::CLANG;
use super::compiler::{Compiler, Inquiry};
use super::discover::setting;
use super::flag_files::{self, Syntax};
use super::{ToolError, Toolchain};
use crate::process::{CommandLine, quote};

static EMCC: Compiler = Compiler {
    name: "emcc",
    remedy: "install and activate the Emscripten SDK, and check that `emcc -v` works",
    ..CLANG
};

/// emcc adds these flags to its command line.
const MORE_FLAGS: &str = "EMCC_CFLAGS";

/// The name of the empty file and of its object, which shows the words that are about them.
const EMPTY: &str = "wasm-abi-empty";

/// What emcc does with a source file.
struct Compilation {
    /// Without the input and the output.
    clang: CommandLine,
    /// The settings and flags that emcc says it would use only to link.
    unused: Vec<String>,
}

/// Whether this is the first line of `emcc --version`.
pub fn is_banner(line: &str) -> bool {
    line.starts_with("emcc (Emscripten")
}

/// The clang that `emcc` runs, with the flags that it is given. Reports show `emcc` as its variant.
pub fn clang_of(emcc: &CommandLine) -> Result<Toolchain, ToolError> {
    let Compilation { clang, unused } = compilation(emcc)?;
    let mut clang = Toolchain::of_kind(&CLANG, &clang, Inquiry::default())?;
    let mut variant = [&["emcc".to_owned()], EMCC.split(emcc).1, &flags_of_environment()].concat().join(" ");
    if !unused.is_empty() {
        variant += &format!("; not used: {}", unused.join(", "));
    }
    Arc::make_mut(&mut clang.tool).variant = Some(variant);
    Ok(clang)
}

/// The sysroot of the Emscripten on `PATH` or in `EMSDK`, if there is one that has its headers.
pub fn sysroot() -> Option<&'static Path> {
    static SYSROOT: OnceLock<Option<PathBuf>> = OnceLock::new();
    let asked = |emcc: PathBuf| {
        let clang = compilation(&CommandLine::from_words([emcc.display().to_string()]).ok()?).ok()?.clang;
        clang.arguments().iter().find_map(|flag| flag.strip_prefix("--sysroot=")).map(PathBuf::from)
    };
    let find = || {
        let home = setting("EMSDK").map(|sdk| sdk.join("upstream/emscripten"));
        let programs = which::which("emcc").ok().into_iter().chain(home.as_ref().map(|it| it.join("emcc")));
        let mut sysroots = programs.filter_map(asked).chain(home.map(|home| home.join("cache/sysroot")));
        sysroots.find(|sysroot| sysroot.join("include").is_dir())
    };
    SYSROOT.get_or_init(find).as_deref()
}

/// `--cflags` is no substitute: from 4.0.17 it leaves out the user's flags, and does not install the sysroot.
fn compilation(emcc: &CommandLine) -> Result<Compilation, ToolError> {
    let scratch = tempfile::tempdir().map_err(|error| ToolError::Io { path: env::temp_dir(), error })?;
    let [source, object] = ["c", "o"].map(|extension| scratch.path().join(EMPTY).with_extension(extension));
    // `-pedantic-errors` refuses a file with no declaration.
    fs::write(&source, "typedef int empty;\n")
        .map_err(|error| ToolError::Io { path: source.clone(), error })?;
    let said =
        EMCC.query(emcc, &["-v", "-c", &source.to_string_lossy(), "-o", &object.to_string_lossy()])?.text();

    // clang's own `-v` follows, with a line for the compiler proper.
    let line = said.lines().find(|line| line.starts_with(' ') && line.contains(EMPTY));
    let given = flag_files::expand(
        &[EMCC.split(emcc).1, &flags_of_environment()].concat(),
        Syntax::Words,
        Path::new(""),
    )?;
    let shown = (line.and_then(|line| CommandLine::parse(&requoted(line, &given)).ok()))
        .filter(|shown| !shown.arguments().iter().any(|word| word == "-cc1"))
        .ok_or_else(|| EMCC.unfit(emcc, "does not show the command that it runs, when given `-v`"))?;
    let is_ours = |word: &String| ["-v", "-c", "-o"].contains(&word.as_str()) || word.contains(EMPTY);
    let flags = shown.arguments().iter().filter(|word| !is_ours(word)).cloned().collect();

    let unused = said.lines().filter_map(|line| line.split_once("ignored during compilation: '"));
    let unused = unused.filter_map(|(_, rest)| Some(rest.rsplit_once('\'')?.0.to_owned()));
    Ok(Compilation { clang: shown.with_arguments(flags), unused: unused.collect() })
}

/// Older releases quote only the words that have a space, so `-DNAME="x"` would lose its quotes when it is read back.
fn requoted(line: &str, given: &[String]) -> String {
    let restore = |word| if given.iter().any(|it| it == word) { quote(word) } else { word.into() };
    Vec::from_iter(line.split(' ').map(restore)).join(" ")
}

fn flags_of_environment() -> Vec<String> {
    env::var(MORE_FLAGS).ok().and_then(|flags| shlex::split(&flags)).unwrap_or_default()
}
