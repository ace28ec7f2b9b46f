//! From the paths that a user names to cases.

use std::path::{Path, PathBuf};

use super::{built_in_sources, read_cases_in};
use crate::model::{Cases, FileKind, Result, Source, Target, View, files_in};

/// Its calls have no wasm type under an ABI that spreads a struct over its fields.
const FOR_ENCODERS_ONLY: &str = "cases/large_calls.rs";

/// The cases of these files and folders. With no paths, the built-in ones.
pub fn read_paths(paths: &[PathBuf], target: Target, view: View) -> Result<Cases> {
    let sources = match paths {
        [] if view == View::Declared => built_in_sources(),
        [] => built_in_sources().into_iter().filter(|it| it.name != FOR_ENCODERS_ONLY).collect(),
        _ => files_in(paths, &[FileKind::Rust])?
            .iter()
            .map(|file| Source::load_rust(file))
            .collect::<Result<_, _>>()?,
    };
    let mut all = Cases::default();
    for source in &sources {
        let cases = read_cases_in(view, source, target)?;
        all.subjects.extend(cases.subjects);
        all.callbacks.extend(cases.callbacks);
        all.skipped.extend(cases.skipped);
    }
    Ok(all)
}

pub fn is_header(path: &Path) -> bool {
    FileKind::of(path) == Some(FileKind::CHeader) || is_cpp_header(path)
}

/// A source file of C++ is read as a header would be.
pub fn is_cpp_header(path: &Path) -> bool {
    FileKind::is_among(&[FileKind::CppHeader, FileKind::CppSource], path)
}
