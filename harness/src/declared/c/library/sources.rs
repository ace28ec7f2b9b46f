//! Which of a build's C files are read. Preprocessing one takes long, so its object or its text decides.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{Candidate, Search, is_mentioned, text_of};
use crate::declared::DeclaredError;
use crate::declared::c::tokens::words;
use crate::package::CFile;

/// How many C files are preprocessed in parallel. It is fixed, so that every machine chooses the same ones.
const FILES_AT_ONCE: usize = 4;

/// A file that has not been preprocessed.
struct Skimmed<'a> {
    file: CFile,
    settings: Vec<String>,
    /// The wanted symbols that it may still tell something about.
    mentions: HashSet<&'a str>,
}

impl<'a> Search<'a> {
    pub(super) fn among_sources(&self, files: &[CFile]) -> Result<Vec<Candidate<'a>>, DeclaredError> {
        let defined = HashSet::from_iter(files.iter().flat_map(|file| self.defined_by(file)));
        let mut unread = Vec::from_iter(files.iter().map(|file| self.skim(file, &defined)));
        let definers = unread
            .iter()
            .flat_map(|it| self.defined_by(&it.file).map(|symbol| (symbol, it.settings.clone())));
        let definers = HashMap::<&str, _>::from_iter(definers);
        // Where files with different settings mention a symbol, only its definition settles it.
        let (mut first_settings, mut disputed) = (HashMap::new(), HashSet::new());
        for Skimmed { settings, mentions, .. } in &unread {
            let differs = |symbol: &&'a str| *first_settings.entry(*symbol).or_insert(settings) != settings;
            disputed.extend(mentions.iter().copied().filter(differs));
        }

        let (mut read, mut undeclared) = (Vec::<Candidate>::new(), self.wanted.symbols.clone());
        loop {
            unread.sort_by_key(|it| Reverse(it.mentions.len()));
            let promising = unread.iter().take(FILES_AT_ONCE).filter(|it| !it.mentions.is_empty()).count();
            if promising == 0 {
                unread = self.that_may_include(unread, &undeclared);
            }
            let count = match promising {
                0 if unread.is_empty() => return Ok(read),
                0 => unread.len(),
                _ => promising,
            };
            for mut new in
                self.candidates(unread.drain(..count).map(|it| (it.file, None)).collect(), false)?
            {
                // Other settings may give a function other types than those that its definition has.
                new.declares.retain(|symbol| definers.get(symbol).is_none_or(|right| *right == new.settings));
                undeclared.retain(|symbol| !new.declares.contains(symbol));
                for Skimmed { file, settings, mentions } in &mut unread {
                    let is_alike = *settings == new.settings;
                    // No object gives the signature of what such a file defines.
                    mentions.retain(|it| match disputed.contains(it) || file.object.is_none() {
                        true => !new.defines.contains(it),
                        false => !(is_alike && new.declares.contains(it)),
                    });
                }
                read.push(new);
            }
        }
    }

    fn defined_by(&self, file: &CFile) -> impl Iterator<Item = &'a str> {
        let symbols = file.object.iter().flat_map(|object| &object.defines);
        symbols.filter_map(|symbol| self.wanted.symbols.get(symbol.as_str()).copied())
    }

    /// The text says what a file may define only where no object does.
    fn skim(&self, file: &CFile, defined: &HashSet<&str>) -> Skimmed<'a> {
        let text = text_of(&file.path);
        let mut mentions = HashSet::from_iter(self.defined_by(file));
        if file.object.is_none() {
            let included = included_sources(file, &text);
            let words: HashSet<&str> = words(&text).chain(words(&included)).collect();
            mentions.extend(
                self.wanted.symbols.iter().filter(|it| !defined.contains(*it) && is_mentioned(it, &words)),
            );
        }
        Skimmed { file: file.clone(), settings: settings(file, &text), mentions }
    }

    /// The files that may declare what no file defines. Where their includes are known, one is enough for each symbol.
    fn that_may_include(
        &self,
        mut files: Vec<Skimmed<'a>>,
        undeclared: &HashSet<&'a str>,
    ) -> Vec<Skimmed<'a>> {
        let (mut open, mut searched) = (undeclared.clone(), HashSet::<Box<Path>>::new());
        files.retain(|Skimmed { file, .. }| {
            // C++ takes too long to be read on the chance that it includes a declaration.
            let Some(object) = &file.object else {
                return self.wanted.is_own && !file.is_cpp && !undeclared.is_empty();
            };
            let before = open.len();
            for path in object.includes.iter().chain([&file.path]) {
                if !open.is_empty() && searched.insert(path.as_path().into()) {
                    let text = text_of(path);
                    let words = words(&text).collect();
                    open.retain(|symbol| !is_mentioned(symbol, &words));
                }
            }
            open.len() < before
        });
        files
    }
}

/// Its flags, and the macros that it sets before an `#include`.
pub fn settings(file: &CFile, text: &str) -> Vec<String> {
    let directives = text.lines().filter_map(|line| Some(line.trim().strip_prefix('#')?.trim_start()));
    let directives = Vec::from_iter(directives);
    let last_include = directives.iter().rposition(|line| line.starts_with("include")).unwrap_or(0);
    let macros = directives[..last_include].iter().filter(|line| line.starts_with("define"));
    file.words().into_iter().chain(macros.map(|line| (*line).to_owned())).collect()
}

/// The text of the source files that a file of C++ includes, as one does that compiles a whole library.
fn included_sources(file: &CFile, text: &str) -> String {
    let includes = text.lines().filter(|line| file.is_cpp && line.trim_start().starts_with('#'));
    let names = includes.filter_map(|line| line.split('"').nth(1)).filter(|name| CFile::is_source(name));
    let paths = names.filter_map(|name| file.folders().map(|it| it.join(name)).find(|path| path.is_file()));
    paths.map(|path| text_of(&path) + "\n").collect()
}
