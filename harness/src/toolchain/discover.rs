//! Finding a clang and a rustc when none is named.
//!
//! A setting is obeyed or is an error. Without one, candidates are listed from the file system and
//! started one at a time, best first, until one can make wasm.

use std::cmp::Reverse;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::clang::CLANG;
use super::compiler::{Compiler, Inquiry, leading_version};
use super::rustc::RUSTC;
use super::{ToolError, Toolchain, sdk};
use crate::process::{CommandLine, program_file};

/// Where to look. Tests fill in their own.
#[derive(Debug, Default)]
pub struct Environment {
    /// Whether `CC_wasm32_wasip1` is set. `cc` reads it.
    pub has_cc_setting: bool,
    /// `WASI_SDK_PATH`.
    pub wasi_sdk: Option<PathBuf>,
    /// Where wasi-sdk's own packages put it.
    pub default_wasi_sdk: Option<PathBuf>,
    /// `RUSTC`.
    pub rustc: Option<PathBuf>,
    /// `PATH`.
    pub path: OsString,
    /// Where `ci/setup` installs.
    pub cache: Option<PathBuf>,
    /// What a compiler must be able to build for. With no target, any wasm32 one will do.
    pub inquiry: Inquiry,
}

impl Environment {
    pub fn of_process() -> Environment {
        let cache = setting("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        Environment {
            has_cc_setting: setting("CC_wasm32_wasip1").or_else(|| setting("CC_wasm32-wasip1")).is_some(),
            wasi_sdk: setting("WASI_SDK_PATH"),
            default_wasi_sdk: Some("/opt/wasi-sdk".into()),
            rustc: setting("RUSTC"),
            path: env::var_os("PATH").unwrap_or_default(),
            cache: cache.map(|cache| cache.join("wasm-abi")),
            inquiry: Inquiry::default(),
        }
    }

    pub fn clang(&self) -> Result<Toolchain, ToolError> {
        if self.has_cc_setting {
            return obey("CC_wasm32_wasip1", &CLANG, command_from_cc(), self.inquiry);
        }
        if let Some(sdk) = &self.wasi_sdk {
            return obey("WASI_SDK_PATH", &CLANG, program(&sdk.join("bin/clang")), self.inquiry);
        }
        let on_path = which::which_in_global("clang", Some(&self.path)).into_iter().flatten();
        let sdks = (on_path.filter(|clang| sdk::of_program(clang).is_some()))
            .chain(self.default_wasi_sdk.iter().map(|sdk| sdk.join("bin/clang")));
        let release = |rest: &str| rest.trim_end_matches(".exe").parse::<u32>().ok();
        let versioned = newest_first(env::split_paths(&self.path), "clang-", release);
        let candidates = sdks.chain(versioned).chain(self.on_path("clang"));
        first_fit("clang with a wasm linker", &CLANG, candidates, self.inquiry)
    }

    pub fn rustc(&self) -> Result<Toolchain, ToolError> {
        if let Some(rustc) = &self.rustc {
            return obey("RUSTC", &RUSTC, program(rustc), self.inquiry);
        }
        let cached = newest_first(self.cache.clone(), "rust-", leading_version);
        let candidates = self.on_path("rustc").into_iter().chain(cached.map(|rust| rust.join("bin/rustc")));
        first_fit("rustc with a wasm target", &RUSTC, candidates, self.inquiry)
    }

    fn on_path(&self, name: &str) -> Option<PathBuf> {
        which::which_in_global(name, Some(&self.path)).ok()?.next()
    }
}

/// The value of a variable, unless it is empty.
pub fn setting(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn program(path: &Path) -> Result<CommandLine, ToolError> {
    Ok(CommandLine::from_words([program_file(path).to_string_lossy().into_owned()])?)
}

/// The compiler that a build script would use for wasm32-wasip1.
///
/// `cc` is only asked when that is set, since it starts processes and falls back on the host's `CC`.
fn command_from_cc() -> Result<CommandLine, ToolError> {
    let tool = cc::Build::new()
        .target("wasm32-wasip1")
        .host("wasm32-wasip1")
        .opt_level(0)
        .debug(false)
        .no_default_flags(true)
        .cargo_metadata(false)
        .cargo_warnings(false)
        .try_get_compiler()
        .map_err(|error| ToolError::Missing {
            tool: "compiler there",
            unfit: vec![error.to_string()],
            remedy: CLANG.remedy,
        })?;
    let command = tool.to_command();
    // The tool's arguments come last and hold `CFLAGS`, which is meant for the host.
    let given = command.get_args().len().saturating_sub(tool.args().len());
    let words = [command.get_program()].into_iter().chain(command.get_args().take(given));
    let words = words.map(|word| word.to_string_lossy().into_owned());
    // The variable is there to name a compiler. The run chooses the target.
    Ok(CommandLine::from_words(words.filter(|word| !word.starts_with("--target=")))?)
}

fn obey(
    variable: &'static str,
    compiler: &'static Compiler,
    command: Result<CommandLine, ToolError>,
    inquiry: Inquiry,
) -> Result<Toolchain, ToolError> {
    command.and_then(|command| Toolchain::of_kind(compiler, &command, inquiry)).map_err(|error| {
        match error.is_general() {
            true => error,
            false => ToolError::Setting { variable, error: Box::new(error) },
        }
    })
}

fn first_fit(
    tool: &'static str,
    compiler: &'static Compiler,
    candidates: impl Iterator<Item = PathBuf>,
    inquiry: Inquiry,
) -> Result<Toolchain, ToolError> {
    let mut unfit = Vec::new();
    for candidate in candidates.filter(|candidate| program_file(candidate).is_file()) {
        match Toolchain::of_kind(compiler, &program(&candidate)?, inquiry) {
            Ok(toolchain) => return Ok(toolchain),
            Err(error) if error.is_general() => return Err(error),
            Err(ToolError::Unfit { command, problem, .. }) => {
                unfit.push(format!("{command}, which {problem}"))
            }
            Err(_) => unfit.push(format!("{}, which does not work", candidate.display())),
        }
    }
    Err(ToolError::Missing { tool, unfit, remedy: compiler.remedy })
}

/// The entries of `folders` that are named `prefix` and a version. Of equals, the first is kept.
fn newest_first<V: Ord>(
    folders: impl IntoIterator<Item = PathBuf>,
    prefix: &str,
    version: fn(&str) -> Option<V>,
) -> impl Iterator<Item = PathBuf> {
    let entries = folders.into_iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let mut found: Vec<_> = entries
        .filter_map(|entry| {
            let version = version(entry.file_name().to_str()?.strip_prefix(prefix)?)?;
            Some((Reverse(version), entry.path()))
        })
        .collect();
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found.dedup_by(|a, b| a.0 == b.0);
    found.into_iter().map(|(_, path)| path)
}
