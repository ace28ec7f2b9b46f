//! Which crates end up in one program. Two applications of a workspace may give one symbol two meanings.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::Package;

/// Numbers the programs, which are the selected crates, and tells each crate which of them link it.
pub fn assign(packages: &mut [Package]) {
    let notes = || packages.iter().flat_map(|package| &package.crates);
    let by_metadata = HashMap::<&Path, _>::from_iter(notes().map(|note| (note.metadata.as_path(), note)));
    let selected = packages.iter().filter(|package| package.is_selected);
    let mut roots = Vec::from_iter(selected.clone().flat_map(|it| &it.crates).map(|note| vec![note]));
    // What a package would link is not known if Cargo did not get to it.
    if selected.clone().any(|package| package.crates.is_empty()) {
        roots.push(packages.iter().filter(|it| !it.is_selected).flat_map(|it| &it.crates).collect());
    }
    let mut programs = HashMap::<PathBuf, BTreeSet<usize>>::new();
    for (program, mut pending) in roots.into_iter().enumerate() {
        while let Some(note) = pending.pop() {
            if programs.entry(note.metadata.clone()).or_default().insert(program) {
                pending.extend(note.run.dependencies().filter_map(|path| by_metadata.get(path)));
            }
        }
    }
    for note in packages.iter_mut().flat_map(|package| &mut package.crates) {
        note.programs = programs.remove(&note.metadata).unwrap_or_default();
    }
}
