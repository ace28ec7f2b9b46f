//! What this machine has and lacks, for `doctor`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, panic, thread};

use serde::Serialize;

use super::clang::CLANG;
use super::compiler::time_limit;
use super::discover::Environment;
use super::libc::wasi_headers;
use super::{ToolError, Toolchain};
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
    let libclang = libclang().map(|version| found(Some(version), loaded_libclang().as_deref()));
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

/// Loads libclang and gives its version. Call this before bindgen, which panics when there is none.
pub fn libclang() -> Result<String, ToolError> {
    const THREAD: &str = "load libclang";
    static VERSION: OnceLock<Option<String>> = OnceLock::new();
    let load = || {
        // That panic is bindgen's only way of saying so, and must not be printed.
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if thread::current().name() != Some(THREAD) {
                print(info);
            }
        }));
        let loader = thread::Builder::new().name(THREAD.to_owned()).spawn(bindgen::clang_version);
        let banner = loader.ok()?.join().ok()?.full;
        Some((CLANG.recognise)(&banner).map_or(banner, |version| version.to_string()))
    };
    VERSION.get_or_init(load).clone().ok_or(ToolError::Missing {
        tool: "libclang",
        unfit: Vec::new(),
        remedy: "install it (`apt install libclang-22-dev`), or set LIBCLANG_PATH to its folder",
    })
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

/// bindgen does not say which file it loaded, but Linux does.
fn loaded_libclang() -> Option<PathBuf> {
    let mappings = fs::read_to_string("/proc/self/maps").ok()?;
    let mut files = mappings.lines().filter_map(|line| line.get(line.find('/')?..)).map(Path::new);
    let is_libclang =
        |file: &&Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libclang"));
    files.find(is_libclang).map(Path::to_owned)
}
