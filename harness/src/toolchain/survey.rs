//! What this machine has and lacks, for `doctor`.

use std::path::Path;

use serde::Serialize;

use super::clang::CLANG;
use super::compiler::time_limit;
use super::discover::{Environment, setting};
use super::libc::wasi_headers;
use super::{ToolError, Toolchain, libclang_error};
use crate::libclang::{LIBCLANG_PATH, Libclang, Loaded};
use crate::process;

/// One thing that wasm-abi uses.
#[derive(Debug, Serialize)]
pub struct Requirement {
    pub name: &'static str,
    /// Whether `check` needs it for case files. The others serve C headers.
    pub required: bool,
    #[serde(flatten)]
    pub status: Status,
}

/// Whether a tool is there.
#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Status {
    Found {
        version: Option<String>,
        path: Option<String>,
    },
    Missing {
        /// What is wrong, and how to get the tool.
        help: String,
    },
}

/// Looks for every tool, as the other commands would.
pub fn survey() -> Vec<Requirement> {
    let environment = Environment::of_process();
    let (clang, rustc) = rayon::join(|| environment.clang(), || environment.rustc());
    let linker = match clang.as_ref().ok().and_then(|clang| clang.setup.linker.as_deref()) {
        Some(linker) => found(linker_version(linker), Some(linker)),
        None => Status::Missing { help: format!("it is found through clang; {}", CLANG.remedy) },
    };
    let libclang = libclang(clang.as_ref().ok());
    let headers = wasi_headers(clang.as_ref().ok()).map(|folder| found(None, Some(&folder)));
    let row = |name, required, status: Result<Status, ToolError>| {
        let status = status.unwrap_or_else(|error| Status::Missing { help: error.to_string() });
        Requirement { name, required, status }
    };
    vec![
        row("clang", true, clang.map(describe)),
        row("wasm linker", true, Ok(linker)),
        row("libclang", false, libclang),
        row("wasi-libc headers", false, headers),
        row("rustc with a wasm target", true, rustc.map(describe)),
    ]
}

fn libclang(clang: Option<&Toolchain>) -> Result<Status, ToolError> {
    let libclang = match clang {
        Some(clang) => clang.libclang(&[])?,
        None => Libclang { place: setting(LIBCLANG_PATH), time_limit: time_limit()?, cache: None },
    };
    let Loaded { banner, path } = libclang.load().map_err(|failure| libclang_error(&libclang, failure))?;
    Ok(found(Some((CLANG.recognise)(&banner).map_or(banner, |version| version.to_string())), Some(&path)))
}

fn describe(toolchain: Toolchain) -> Status {
    let version = format!("{} for {}", toolchain.tool.version, toolchain.setup.triple);
    Status::Found { version: Some(version), path: Some(toolchain.command.to_string()) }
}

fn found(version: Option<String>, path: Option<&Path>) -> Status {
    Status::Found { version, path: path.map(|path| path.display().to_string()) }
}

fn linker_version(linker: &Path) -> Option<String> {
    let output =
        process::run(std::process::Command::new(linker).arg("--version"), time_limit().ok()?).ok()?;
    Some(output.stdout.split_once("LLD ")?.1.split_whitespace().next()?.to_owned())
}
