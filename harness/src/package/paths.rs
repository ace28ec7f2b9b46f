//! Turns the paths of the cache into those that the user knows.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;
use std::{env, fs};

use walkdir::DirEntry;

use super::copy;
use super::folder::{BuildFolder, under};
use super::notes::ScriptNote;
use super::published::is_in_registry;
use crate::finding::Outcome;
use crate::model::{Error, Location, Source};

/// Stands for the folder in which a build script writes, as it does in the crate's own `include!`.
const OUT_DIR: &str = "$OUT_DIR/";

pub struct UserPaths {
    /// How a path starts, and what replaces that. An earlier one may lie within a later one.
    starts: Vec<(String, String)>,
}

impl UserPaths {
    pub(super) fn new<'a>(
        folder: &BuildFolder,
        workspace: &Path,
        scripts: impl Iterator<Item = &'a ScriptNote>,
    ) -> UserPaths {
        let mut paths = UserPaths { starts: Vec::new() };
        for ScriptNote { copy, out_dir, .. } in scripts {
            paths.add(&copy.folder(), start_of(&Source::short_path(&copy.original)));
            env::current_dir().iter().for_each(|here| paths.add(&under(&copy.root, here), String::new()));
            paths.add(&copy.root, MAIN_SEPARATOR.to_string());
            paths.add(out_dir, OUT_DIR.to_owned());
        }
        paths.add(&under(&folder.mirror(), workspace), start_of(&Source::short_path(workspace)));
        paths.add(&folder.mirror(), MAIN_SEPARATOR.to_string());
        paths
    }

    fn add(&mut self, ours: &Path, theirs: String) {
        // The cache may lie in the current folder.
        self.starts.extend([ours, &Source::short_path(ours)].map(|it| (start_of(it), theirs.clone())));
    }

    pub fn in_text(&self, text: &str) -> String {
        let found = self.starts.iter().filter(|(ours, _)| text.contains(ours));
        found.fold(text.to_owned(), |text, (ours, theirs)| text.replace(ours, theirs))
    }

    pub fn in_error(&self, error: &Error) -> Error {
        let renamed = |it: &Location| Location {
            source: self.renamed(&it.source, Path::new("")),
            span: it.span.clone(),
        };
        Error::new(self.in_text(&error.to_string())).at(error.location().map(renamed))
    }

    /// `package` is the folder of the package that the text is about. The files of a registry are named from there.
    pub fn in_sentence(&self, text: &str, package: &Path) -> String {
        let registry = package.parent().filter(|_| text.contains(MAIN_SEPARATOR) && is_in_registry(package));
        let starts = registry
            .into_iter()
            .flat_map(|registry| [package, registry])
            .map(|it| start_of(&Source::short_path(it)));
        starts
            .filter(|start| !start.is_empty())
            .fold(self.in_text(text), |text, start| text.replace(&start, ""))
    }

    /// Locations keep their whole paths, which an editor can open.
    pub fn in_outcome(&self, outcome: &mut Outcome, package: &Path) {
        let mut sources = HashMap::new();
        let mut relocate = |Location { source, .. }: &mut Location| {
            *source =
                sources.entry(source.name.clone()).or_insert_with(|| self.renamed(source, package)).clone();
        };
        let reword = |text: &mut String| *text = self.in_sentence(text, package);
        for finding in &mut outcome.findings {
            let related = finding.related.iter_mut().map(|(location, _)| location);
            finding.location.iter_mut().chain(related).for_each(&mut relocate);
            [&mut finding.message, &mut finding.cause].into_iter().chain(&mut finding.notes).for_each(reword);
        }
        outcome.trials.iter_mut().flat_map(|trial| &mut trial.location).for_each(&mut relocate);
        let skips = outcome.skipped.iter_mut().flat_map(|it| [&mut it.subject, &mut it.reason]);
        skips.chain(&mut outcome.remarks).for_each(reword);
    }

    /// A file that a build script has only copied out of its package is named as the original.
    fn renamed(&self, source: &Arc<Source>, package: &Path) -> Arc<Source> {
        let mut name = self.in_text(&source.name);
        if name.starts_with(OUT_DIR) {
            let entries = copy::contents(package, Path::new("")).map(|(entry, _)| entry);
            let of_one_size =
                entries.filter(|it| it.metadata().is_ok_and(|it| it.len() == source.text.len() as u64));
            let mut files = of_one_size.map(DirEntry::into_path);
            let original = files.find(|file| fs::read(file).is_ok_and(|it| it == source.text.as_bytes()));
            name = original.map_or(name, |file| Source::short_path(&file).display().to_string());
        }
        match name == source.name {
            true => source.clone(),
            false => Arc::new(Source { name, text: source.text.clone(), origin: source.origin }),
        }
    }
}

/// How the paths in a folder start. That is with nothing, for the current one.
fn start_of(folder: &Path) -> String {
    folder.join("").display().to_string()
}
