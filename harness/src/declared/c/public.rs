//! The part of a C file that a user of the library sees.
//!
//! Bindings often give an opaque struct a field of their own, so its real definition must stay unseen.
//! Nor does a private macro have to do with a constant of the same name.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::preprocess::{Line, Preprocessed};
use super::split::Declaration;
use super::tokens::tokens;
use crate::declared::outline::Part;
use crate::libclang::{Kind, Name};
use crate::package::CFile;

const WHOLE: usize = usize::MAX;

pub struct Public<'a> {
    source_folders: &'a HashSet<PathBuf>,
    /// Each public file, with its last public line.
    last_lines: HashMap<String, usize>,
}

impl<'a> Public<'a> {
    /// The files that declare a wanted symbol are public, with all that they include and all that lies
    /// beside them, unless that is among the sources. A C file is public as far as the last such symbol.
    pub fn of(
        text: &Preprocessed,
        first_lines: &BTreeMap<&str, &Line>,
        source_folders: &'a HashSet<PathBuf>,
    ) -> Public<'a> {
        let mut last_lines = HashMap::<String, usize>::new();
        for line in first_lines.values().filter(|line| !line.is_system) {
            let last = last_lines.entry(line.file_name().to_owned()).or_default();
            *last = if CFile::is_source(line.file_name()) { line.number.max(*last) } else { WHOLE };
        }
        let folders = last_lines.keys().filter_map(|name| Path::new(name).parent());
        let folders =
            Vec::from_iter(folders.filter(|folder| !source_folders.iter().any(|it| it.starts_with(folder))));
        let beside =
            text.files.iter().filter(|file| folders.iter().any(|it| Path::new(&file.name).starts_with(it)));
        let beside = Vec::from_iter(beside.map(|file| file.name.clone()));
        last_lines.extend(beside.into_iter().map(|name| (name, WHOLE)));

        let mut pending =
            Vec::from_iter(text.files.iter().filter(|file| last_lines.contains_key(&file.name)));
        while let Some(file) = pending.pop() {
            for name in file.text.lines().take(last_lines[&file.name]).filter_map(included) {
                let ending_in = |end: &Path| {
                    let headers = text.files.iter().filter(|it| !CFile::is_source(&it.name));
                    Vec::from_iter(headers.filter(|it| Path::new(&it.name).ends_with(end)))
                };
                let mut found = ending_in(name.as_ref());
                // Files are named without symbolic links, and a folder in the include may be one.
                if let (true, Some(last)) = (found.is_empty(), Path::new(name).file_name()) {
                    found = ending_in(last.as_ref());
                }
                for other in found {
                    pending.extend(last_lines.insert(other.name.clone(), WHOLE).is_none().then_some(other));
                }
            }
        }
        Public { source_folders, last_lines }
    }

    pub fn has_file_of(&self, line: &Line) -> bool {
        line.is_system || self.last_lines.contains_key(line.file_name())
    }

    /// Private declarations stay for what needs them, but add nothing to a name that is public.
    pub fn hide_the_rest(&self, text: &Preprocessed, declarations: &mut [Declaration], is_cpp: bool) {
        let mut public_names = HashMap::<String, &Line>::new();
        for Declaration { part, names, offset, .. } in declarations {
            let line = text.line_at(*offset);
            if line.is_system
                || self.last_lines.get(line.file_name()).is_some_and(|last| line.number <= *last)
            {
                // In C++, a tag is declared as a plain name too.
                let is_tag = |name: &String| is_cpp || name.contains(' ');
                let is_more_public = |first: &&Line| self.privacy(first) < self.privacy(line);
                part.declares
                    .retain(|name| !(is_tag(name) && public_names.get(name).is_some_and(is_more_public)));
                // C++ gives one name to overloads, to specialisations and to things in other namespaces.
                let may_hide = !is_cpp || (!line.is_system && only_declares_a_class(&part.text));
                for name in part.declares.iter().filter(|_| may_hide) {
                    public_names.entry(name.clone()).or_insert(line);
                }
            } else {
                // A field's name would bring in any C++ of that name, with its errors, so only aliases stay.
                let is_alias = |it: &Name| matches!(it.kind, Kind::Type { is_alias: true });
                if is_cpp && !part.declares.is_empty() && (names.is_empty() || !names.iter().all(is_alias)) {
                    *part = Part::default();
                }
                part.declares.retain(|name| !public_names.contains_key(name));
                names.clear();
            }
        }
    }

    /// A struct that one file declares stays opaque if a more private one defines it.
    fn privacy(&self, line: &Line) -> u8 {
        let is_among_sources =
            Path::new(line.file_name()).parent().is_some_and(|it| self.source_folders.contains(it));
        u8::from(is_among_sources) + u8::from(CFile::is_source(line.file_name()))
    }
}

/// As in `class Parser;` or `typedef struct Parser Parser;`.
fn only_declares_a_class(text: &str) -> bool {
    let has = |words: &[&str]| tokens(text).any(|(_, token)| words.contains(&token));
    has(&["struct", "class", "union"]) && !has(&["{", "(", "template"])
}

/// The name in an `#include`, without the folders that lead up.
fn included(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    Some(rest.split(['"', '<', '>']).nth(1)?.trim_start_matches(['.', '/']))
}
