//! From the paths that a user names to cases.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{built_in_sources, read_cases_in};
use crate::model::{Cases, Result, Source, Target, View, bail, format_err, has_extension};

/// Its calls have no wasm type under an ABI that spreads a struct over its fields.
const FOR_ENCODERS_ONLY: &str = "cases/large_calls.rs";

/// The cases of these files and folders. With no paths, the built-in ones.
pub fn read_paths(paths: &[PathBuf], target: Target, view: View) -> Result<Cases> {
    if let Some(header) = paths.iter().find(|path| is_header(path) && path.is_file()) {
        bail!("{} is a C header, which only `check` reads; this command takes case files", header.display());
    }
    let sources = match paths {
        [] if view == View::Declared => built_in_sources(),
        [] => built_in_sources().into_iter().filter(|it| it.name != FOR_ENCODERS_ONLY).collect(),
        _ => files_in(paths, &["rs"])?.iter().map(|file| Source::load(file)).collect::<Result<_, _>>()?,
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

/// That of C, and those of C++.
pub const HEADER_EXTENSIONS: [&str; 5] = ["h", "hpp", "hh", "hxx", "h++"];

pub fn is_header(path: &Path) -> bool {
    has_extension(path, &["h"]) || is_cpp_header(path)
}

/// A source file of C++ is read as a header would be.
pub fn is_cpp_header(path: &Path) -> bool {
    has_extension(path, &HEADER_EXTENSIONS[1..]) || has_extension(path, &["cpp", "cc", "cxx", "c++"])
}

/// Each file once, in order. A folder stands for the files under it that have one of the extensions.
pub fn files_in(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        walk(path, extensions, &mut files)?;
        if files.len() == before {
            bail!("the folder {} holds no file that ends in .{}", path.display(), extensions.join(" or ."));
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

/// Leaves out hidden entries, and links to folders, which may form a cycle.
fn walk(folder: &Path, extensions: &[&str], files: &mut Vec<PathBuf>) -> Result<()> {
    let is_visible =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(|error| format_err!("cannot read a folder: {error}"))?;
        let is_file = entry.depth() > 0 && !entry.file_type().is_dir();
        if is_file && has_extension(entry.path(), extensions) {
            files.push(entry.into_path());
        }
    }
    Ok(())
}
