//! Headers that no C file includes, as a library's public header often is not.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{is_mentioned, text_of};
use crate::casefile::is_cpp_header;
use crate::declared::c::tokens::words;
use crate::model::{FileKind, Source};
use crate::package::CFile;
use crate::toolchain::{ClangFlag, Purpose};

/// How deep the folders of `-I` are searched, and how deep a package's own folder.
const MAX_INCLUDE_DEPTH: usize = 3;
const MAX_PACKAGE_DEPTH: usize = 5;
/// How many headers are tried.
const MAX_HEADERS: usize = 64;

/// A header with the flags to read it with, and the flag of the build's that it is without.
pub type LooseHeader = (CFile, Option<String>);

/// Those within the build's reach that mention an open symbol. Each comes with the build's flags, and again without
/// each `-D` that it tests. One that C++ reaches comes in both languages.
pub fn near(files: &[CFile], open: &BTreeSet<&str>) -> Vec<LooseHeader> {
    let in_order = files.iter().filter(|it| !it.is_cpp).chain(files.iter().filter(|it| it.is_cpp));
    search(
        in_order.flat_map(|file| file.folders().map(move |folder| (file, folder))),
        MAX_INCLUDE_DEPTH,
        open,
    )
}

/// The same for whole folders of a project, with the flags of the first file.
pub fn in_package(folders: &[PathBuf], files: &[CFile], open: &BTreeSet<&str>) -> Vec<LooseHeader> {
    search(
        files.iter().take(1).flat_map(|file| folders.iter().map(move |it| (file, it.as_path()))),
        MAX_PACKAGE_DEPTH,
        open,
    )
}

fn search<'a>(
    folders: impl Iterator<Item = (&'a CFile, &'a Path)>,
    depth: usize,
    open: &BTreeSet<&str>,
) -> Vec<LooseHeader> {
    let (mut seen, mut walked, mut found) = (HashSet::new(), HashSet::new(), Vec::new());
    let is_visible = |it: &DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
    for (file, folder) in folders.filter(|(_, folder)| !open.is_empty() && walked.insert(*folder)) {
        let entries = WalkDir::new(folder).max_depth(depth).follow_links(true).sort_by_file_name();
        let paths = entries.into_iter().filter_entry(is_visible).flatten().map(DirEntry::into_path);
        let is_header = |path: &Path| {
            FileKind::of(path) == Some(FileKind::CHeader)
                || (file.is_cpp && FileKind::of(path) == Some(FileKind::CppHeader))
        };
        for path in paths.filter(|path| is_header(path) && seen.insert(Source::short_path(path))) {
            let text = text_of(&path);
            let words: HashSet<&str> = words(&text).collect();
            if open.iter().any(|symbol| is_mentioned(symbol, &words)) {
                found.extend(variants(&file.for_header(&path), &words));
            }
        }
    }
    found.sort_by_key(|(_, dropped)| dropped.is_some());
    found.truncate(MAX_HEADERS);
    found
}

fn variants(header: &CFile, words: &HashSet<&str>) -> Vec<LooseHeader> {
    let is_tested = |flag: &&ClangFlag| {
        flag.purpose == Purpose::Macro && flag.value.split('=').next().is_some_and(|it| words.contains(it))
    };
    let mut found = Vec::new();
    for dropped in [None].into_iter().chain(header.flags.iter().filter(is_tested).map(Some)) {
        let flags = header.flags.iter().filter(|flag| Some(*flag) != dropped).cloned().collect();
        let (header, dropped) =
            (CFile { flags, ..header.clone() }, dropped.map(|flag| format!("-D{}", flag.value)));
        let as_c = (header.is_cpp && !is_cpp_header(&header.path)).then(|| header.as_c());
        found.extend([header].into_iter().chain(as_c).map(|it| (it, dropped.clone())));
    }
    found
}
