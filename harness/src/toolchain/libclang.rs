//! The libclang that bindgen runs with. An older one than the clang may not know its flags or its built-in
//! types, so the clang's own is preferred.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::cache::entries;
use super::clang::CLANG;
use super::discover::setting;
use super::{Language, ToolError, Toolchain};

const LIBCLANG_PATH: &str = "LIBCLANG_PATH";

/// Windows keeps it beside the programs.
const FOLDERS: [&str; 3] = ["lib", "lib64", "bin"];

pub struct Libclang {
    pub version: String,
    pub path: PathBuf,
}

/// Loads it for this thread. Call this before bindgen, which panics when there is none.
pub fn libclang() -> Result<Libclang, ToolError> {
    static LOADED: OnceLock<Result<Arc<clang_sys::SharedLibrary>, String>> = OnceLock::new();
    let library = LOADED.get_or_init(|| clang_sys::load_manually().map(Arc::new)).clone();
    let library = library.map_err(|error| ToolError::Missing {
        tool: "libclang",
        unfit: Vec::from_iter(setting(LIBCLANG_PATH).map(|path| format!("{}: {error}", path.display()))),
        remedy: "install it (`apt install libclang-22-dev`, or wasi-sdk 31 or later), or set LIBCLANG_PATH \
                 to its folder",
    })?;
    let path = library.path().to_owned();
    clang_sys::set_library(Some(library));
    let banner = bindgen::clang_version().full;
    Ok(Libclang { version: (CLANG.recognise)(&banner).map_or(banner, |version| version.to_string()), path })
}

/// The files of which [`libclang`] would load one, where that is known without the time that loading takes.
pub fn libclang_candidates() -> Option<Vec<PathBuf>> {
    let chosen = setting(LIBCLANG_PATH)?;
    let files = if chosen.is_file() { vec![chosen] } else { files_in(&chosen) };
    (!files.is_empty()).then_some(files)
}

/// Unless the user has chosen one, chooses that of the newest clang, which reads headers with `flags`.
///
/// It sets a variable, so it is for the command alone: a library cannot know what its host's threads do.
#[expect(unsafe_code, reason = "bindgen can be told which libclang to load only through the environment")]
pub fn choose_libclang(toolchains: &[Toolchain], flags: &[String]) {
    let clangs =
        toolchains.iter().filter(|it| it.language == Language::C && setting(LIBCLANG_PATH).is_none());
    let Some(clang) = clangs.rev().max_by_key(|it| &it.tool.version) else { return };
    let home = clang.setup.program.as_deref().and_then(|program| program.ancestors().nth(2));
    let homes = [clang.sdk_in_use(flags), clang.own_sdk(), home.map(PathBuf::from)];
    if let Some(folder) = homes.iter().flatten().find_map(|home| folder_in(home)) {
        // SAFETY: the standard library locks the environment for Rust code. No thread runs C code that
        // reads it, since libclang is not loaded yet.
        unsafe { std::env::set_var(LIBCLANG_PATH, folder) };
    }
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
