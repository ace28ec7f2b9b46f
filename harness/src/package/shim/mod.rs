//! The programs that stand before rustc, build scripts and C compilers in a Cargo build.
//!
//! Each is this same program under another name.

mod attempt;
mod compiler;
mod expansion;
mod real_compiler;
mod rustc;
mod script;

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitStatus};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

pub use real_compiler::DefaultClang;

use super::folder::{BuildFolder, SHIMS};
use super::mirror;
use super::notes::{self, PackageId};
use crate::process::before_main;

/// Names the file of [`ShimSettings`].
const SETTINGS: &str = "WASM_ABI_SHIM_SETTINGS";

/// If it is set, a crate that can have no symbols is expanded too, for its types.
pub const EXPANDS_ALL: &str = "WASM_ABI_EXPANDS_ALL";

/// What a build that was made with other shims cannot be trusted for.
pub const SOURCES: [&str; 16] = [
    include_str!("attempt.rs"),
    include_str!("compiler.rs"),
    include_str!("expansion.rs"),
    include_str!("real_compiler.rs"),
    include_str!("rustc.rs"),
    include_str!("script.rs"),
    include_str!("../build_files.rs"),
    include_str!("../copy.rs"),
    include_str!("../environment.rs"),
    include_str!("../folder.rs"),
    include_str!("../git.rs"),
    include_str!("../mirror.rs"),
    include_str!("../notes.rs"),
    include_str!("../rustc_run.rs"),
    include_str!("../secrets.rs"),
    include_str!("../watch.rs"),
];

#[derive(Clone, Serialize, Deserialize)]
pub struct ShimSettings {
    pub folder: BuildFolder,
    pub triple: String,
    /// For every crate that is built for wasm.
    pub rustc_flags: Vec<String>,
    /// Whether the `libc` crate is empty on the target.
    pub lacks_libc: bool,
    pub clang: DefaultClang,
    /// A package that is checked alone, as `--package` names it. The run ends if its build script fails.
    pub essential: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shim {
    Rustc,
    BuildScript,
    C,
    Cpp,
    /// CMake puts it before the compiler that a toolchain file names.
    Launcher,
}

impl Shim {
    const ALL: [Shim; 5] = [Shim::Rustc, Shim::BuildScript, Shim::C, Shim::Cpp, Shim::Launcher];

    /// Build systems tell a compiler's family by its name.
    fn name(self) -> &'static str {
        match self {
            Shim::Rustc => "rustc-wrapper",
            Shim::BuildScript => "wasm-abi-build-script",
            Shim::C => "clang",
            Shim::Cpp => "clang++",
            Shim::Launcher => "launcher",
        }
    }

    fn of(program: &Path) -> Option<Shim> {
        let shim =
            Shim::ALL.into_iter().find(|shim| program.file_stem().is_some_and(|it| it == shim.name()))?;
        // The one for build scripts is found on PATH.
        (shim == Shim::BuildScript || program.parent()?.ends_with(SHIMS)).then_some(shim)
    }

    fn install(self, folder: &Path) -> io::Result<PathBuf> {
        let path = folder.join(format!("{}{EXE_SUFFIX}", self.name()));
        fs::create_dir_all(folder)?;
        mirror::remove(&path)?;
        mirror::symlink(&env::current_exe()?, &path)?;
        Ok(path)
    }
}

impl ShimSettings {
    /// Returns the variables with which Cargo uses the shims.
    pub fn install(&self) -> io::Result<[(&'static str, PathBuf); 3]> {
        let folder = self.folder.shims();
        let file = folder.join("settings.json");
        notes::write(&file, self)?;
        Shim::BuildScript.install(&folder)?;
        let path = env::var_os("PATH").unwrap_or_default();
        let path =
            env::join_paths(env::split_paths(&path).chain([folder.clone()])).map_err(io::Error::other)?;
        Ok([("RUSTC_WRAPPER", Shim::Rustc.install(&folder)?), (SETTINGS, file), ("PATH", path.into())])
    }

    fn of_environment() -> io::Result<ShimSettings> {
        notes::read(variable(SETTINGS).as_ref())
    }

    /// The one that Cargo is at work on.
    fn package(&self) -> io::Result<PackageId> {
        let folder = PathBuf::from(variable("CARGO_MANIFEST_DIR"));
        let folder = self.folder.original(&folder).unwrap_or(folder).canonicalize()?;
        Ok(PackageId { name: variable("CARGO_PKG_NAME"), version: variable("CARGO_PKG_VERSION"), folder })
    }
}

before_main!(start);

extern "C" fn start() {
    let mut words = env::args_os().map(|word| word.to_string_lossy().into_owned());
    let program = PathBuf::from(words.next().unwrap_or_default());
    let Some(shim) = Shim::of(&program) else { return };
    let words = Vec::from_iter(words);
    let code = match shim {
        Shim::Rustc => ShimSettings::of_environment().and_then(|settings| rustc::run(&settings, &words)),
        Shim::BuildScript => {
            ShimSettings::of_environment().and_then(|settings| script::run(&settings, &words))
        }
        _ => compiler::run(shim, program.parent().unwrap_or(&program), &words),
    };
    process::exit(code.unwrap_or_else(|error| {
        eprintln!("error: wasm-abi cannot run its `{}`: {error}", shim.name());
        1
    }))
}

/// Empty if it is not set.
fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn command(words: &[String]) -> Command {
    let mut command = Command::new(words.first().map_or("", String::as_str));
    command.args(words.iter().skip(1));
    command
}

fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

/// The variables that tell a package where it is.
fn in_folder<'a>(command: &'a mut Command, folder: &Path) -> &'a mut Command {
    command.env("CARGO_MANIFEST_DIR", folder).env("CARGO_MANIFEST_PATH", folder.join("Cargo.toml"))
}
