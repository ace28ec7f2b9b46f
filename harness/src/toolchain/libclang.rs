//! Finding the libclang that belongs to a clang. Another may not know its flags or its built-in types.

use std::path::{Path, PathBuf};

use super::cache::entries;
use super::clang::CLANG;
use super::discover::setting;
use super::{ToolError, Toolchain, time_limit};
use crate::cache_store::stamp;
use crate::libclang::{Failure, LIBCLANG_PATH, Libclang};

/// Windows keeps it beside the programs.
const FOLDERS: [&str; 3] = ["lib", "lib64", "bin"];

const REMEDY: &str = "install the one of clang's version (`apt install libclang1-22`, or wasi-sdk 31 or later), \
                      or set LIBCLANG_PATH to its folder";

impl Toolchain {
    /// The user's choice, or else this clang's own, or that of the wasi-sdk whose sysroot `flags` name.
    pub fn libclang(&self, flags: &[String]) -> Result<Libclang, ToolError> {
        let program = self.setup.program.as_deref().and_then(|program| program.canonicalize().ok());
        let home = program.and_then(|program| Some(program.ancestors().nth(2)?.to_owned()));
        let own = || [self.own_sdk(), home].iter().flatten().find_map(|home| folder_in(home));
        let place = setting(LIBCLANG_PATH).or_else(own).or_else(|| folder_in(&self.sdk_in_use(flags)?));
        let cache =
            self.cache.as_ref().map(|cache| cache.store.clone()).zip(place.as_deref().and_then(identity));
        Ok(Libclang { place, time_limit: time_limit()?, cache })
    }

    /// Whether a libclang that says this of itself is of this clang's version.
    pub fn has_banner(&self, banner: &str) -> bool {
        (CLANG.recognise)(banner).is_some_and(|version| version == self.version)
    }
}

pub fn libclang_error(libclang: &Libclang, failure: Failure) -> ToolError {
    match failure {
        Failure::Run(error) => {
            ToolError::Run { error, remedy: "WASM_ABI_TIMEOUT sets the limit, in seconds" }
        }
        Failure::Missing(reason) | Failure::Input(reason) => {
            let unfit = libclang.place.iter().map(|place| format!("{}: {reason}", place.display()));
            ToolError::Missing { tool: "libclang", unfit: unfit.collect(), remedy: REMEDY }
        }
    }
}

/// The files of which it would load one, where that is known without the time that loading takes.
fn identity(place: &Path) -> Option<String> {
    let files = if place.is_file() { vec![place.to_owned()] } else { files_in(place) };
    (!files.is_empty()).then(|| files.iter().map(|file| stamp(file)).collect())
}

fn folder_in(home: &Path) -> Option<PathBuf> {
    FOLDERS.into_iter().map(|folder| home.join(folder)).find(|folder| !files_in(folder).is_empty())
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = entries(folder);
    files.retain(|path| {
        is_libclang(&path.file_name().unwrap_or_default().to_string_lossy()) && path.is_file()
    });
    files
}

/// Such as `libclang.dylib` and `libclang-22.so.1`, but not `libclang-cpp.so`.
fn is_libclang(name: &str) -> bool {
    let version = |c: char| c.is_ascii_digit() || c == '.' || c == '-';
    let extension = name.strip_prefix("libclang").map(|rest| rest.trim_matches(version));
    extension == Some(std::env::consts::DLL_EXTENSION)
}
