//! The C side of a crate, found from the files that its build script compiles.
//!
//! A C file shows the headers as the library itself sees them: in their order, and with the macros that
//! the file sets. As few are kept as declare all that the crate uses.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};
use walkdir::WalkDir;

use super::Header;
use super::lenient::{self, Lenient};
use super::preprocess::{HeaderFile, Line, Preprocessed};
use super::public::Public;
use super::reading::{Depth, Reading};
use super::split::Declaration;
use super::tokens::words;
use crate::casefile::is_cpp_header;
use crate::declared::DeclaredError;
use crate::declared::front_end::{FrontEnd, Scope};
use crate::libclang::Name;
use crate::model::{FileKind, Source};
use crate::package::CFile;
use crate::toolchain::{ClangFlag, Libc, Purpose, Toolchain};

/// How deep the folders of `-I` are searched for a header that no C file includes.
const MAX_FOLDER_DEPTH: usize = 3;
/// How many such headers are tried.
const MAX_LOOSE_HEADERS: usize = 64;

/// How many C files are preprocessed in parallel. It is fixed, so that every machine chooses the same ones.
const FILES_AT_ONCE: usize = 4;

#[derive(Default)]
pub struct Library {
    pub headers: Vec<Header>,
    /// The files that declare what the crate uses.
    pub used: BTreeSet<String>,
    /// The includes that were not found, and were read as empty.
    pub missing: BTreeSet<String>,
    /// The symbols that were found only without one of the build's `-D` flags, by that flag.
    pub switched_off: BTreeMap<String, BTreeSet<String>>,
}

struct Search<'a> {
    clang: &'a Toolchain,
    user_flags: &'a [String],
    libc: Libc,
    /// The symbols of the crate's functions and variables.
    wanted: HashSet<&'a str>,
    source_folders: HashSet<PathBuf>,
}

/// A file that has not been preprocessed.
struct Skimmed<'a> {
    file: CFile,
    settings: Vec<String>,
    /// The wanted symbols in its text that it may still tell something about.
    mentions: HashSet<&'a str>,
}

/// A file, and what a first reading found in it.
struct Candidate<'a> {
    file: CFile,
    /// The flag of the build's that `file` is without.
    dropped: Option<String>,
    settings: Vec<String>,
    declares: BTreeSet<&'a str>,
    defines: BTreeSet<&'a str>,
}

impl Library {
    pub fn find(
        files: &[CFile],
        bindings: &dyn FrontEnd,
        clang: &Toolchain,
        user_flags: &[String],
    ) -> Result<Library, DeclaredError> {
        let linked = bindings
            .items()
            .iter()
            .filter(|it| it.has_symbol() && !matches!(it.scope, Scope::Private | Scope::Internal));
        let source_folders =
            files.iter().filter_map(|file| Some(Source::short_path(&file.path).parent()?.to_owned()));
        let search = Search {
            clang,
            user_flags,
            libc: clang.libc(user_flags)?,
            wanted: linked.filter_map(|item| item.symbols.first()).map(String::as_str).collect(),
            source_folders: source_folders.collect(),
        };
        let mut open = BTreeSet::from_iter(search.wanted.iter().copied());
        let mut chosen = cover(search.among_sources(files)?, &mut open);
        let (as_built, switched): (Vec<_>, Vec<_>) =
            loose_headers(files, &open).into_iter().partition(|(_, dropped)| dropped.is_none());
        for headers in [as_built, switched] {
            chosen.extend(cover(
                search.candidates(if open.is_empty() { Vec::new() } else { headers }, true)?,
                &mut open,
            ));
        }

        let parts: Vec<_> = chosen.par_iter().map(|candidate| search.library_of(candidate)).collect();
        parts.into_iter().try_fold(Library::default(), |mut all, part| {
            let Library { headers, used, missing, switched_off } = part?;
            all.headers.extend(headers);
            all.used.extend(used);
            all.missing.extend(missing);
            switched_off
                .into_iter()
                .for_each(|(flag, symbols)| all.switched_off.entry(flag).or_default().extend(symbols));
            Ok(all)
        })
    }
}

impl<'a> Search<'a> {
    /// Preprocessing a file takes long, so the text of each decides which are worth it.
    fn among_sources(&self, files: &[CFile]) -> Result<Vec<Candidate<'a>>, DeclaredError> {
        let skim = |file: &'_ CFile| {
            let text = text_of(&file.path);
            let included = included_sources(file, &text);
            let words: HashSet<&str> = words(&text).chain(words(&included)).collect();
            let mentions = self.wanted.iter().copied().filter(|it| is_mentioned(it, &words)).collect();
            Skimmed { file: file.clone(), settings: settings(file, &text), mentions }
        };
        let mut unread = Vec::from_iter(files.iter().map(skim));
        // Where files with different settings mention a symbol, only its definition settles it.
        let mut first_settings = HashMap::new();
        let mut disputed = HashSet::new();
        for Skimmed { settings, mentions, .. } in &unread {
            let differs = |symbol: &&'a str| *first_settings.entry(*symbol).or_insert(settings) != settings;
            disputed.extend(mentions.iter().copied().filter(differs));
        }

        let (mut read, mut undeclared) = (Vec::<Candidate>::new(), self.wanted.clone());
        loop {
            unread.sort_by_key(|it| Reverse(it.mentions.len()));
            let promising = unread.iter().take(FILES_AT_ONCE).filter(|it| !it.mentions.is_empty()).count();
            // C++ takes too long to be read on the chance that it includes a declaration.
            unread.retain(|it| !it.file.is_cpp || !it.mentions.is_empty());
            let count = match promising {
                0 if unread.is_empty() || undeclared.is_empty() => return Ok(read),
                0 => unread.len(),
                _ => promising,
            };
            for new in self.candidates(unread.drain(..count).map(|it| (it.file, None)).collect(), false)? {
                undeclared.retain(|symbol| !new.declares.contains(symbol));
                for Skimmed { settings, mentions, .. } in &mut unread {
                    let is_alike = *settings == new.settings;
                    mentions.retain(|it| match disputed.contains(it) {
                        true => !new.defines.contains(it),
                        false => !(is_alike && new.declares.contains(it)),
                    });
                }
                read.push(new);
            }
        }
    }

    /// With `must_compile`, a file that does not is left out. It may be C++, or meant for another system.
    fn candidates(
        &self,
        files: Vec<(CFile, Option<String>)>,
        must_compile: bool,
    ) -> Result<Vec<Candidate<'a>>, DeclaredError> {
        let candidate = |(file, dropped): &(CFile, Option<String>)| {
            let header =
                || HeaderFile::open(&file.path, self.clang, &self.flags(file), &self.libc, file.is_cpp);
            if must_compile && header().and_then(|header| header.compile()).is_err() {
                return Ok(None);
            }
            let (Reading { declarations, .. }, _) = self.read(file, dropped.is_some(), Depth::Names)?;
            let names = declarations.iter().flat_map(|declaration| &declaration.names);
            let names = Vec::from_iter(
                names.filter_map(|name| Some((self.wanted_symbol(&name.symbols, &name.name)?, name))),
            );
            let is_defined = |(_, name): &&(&str, &Name)| name.is_defined && !name.is_static;
            Ok(Some(Candidate {
                file: file.clone(),
                dropped: dropped.clone(),
                settings: settings(file, &text_of(&file.path)),
                declares: names.iter().map(|(symbol, _)| *symbol).collect(),
                defines: names.iter().filter(is_defined).map(|(symbol, _)| *symbol).collect(),
            }))
        };
        files
            .par_iter()
            .map(candidate)
            .collect::<Vec<_>>()
            .into_iter()
            .filter_map(Result::transpose)
            .collect()
    }

    /// A constructor or a destructor has several symbols.
    fn wanted_symbol(&self, symbols: &[String], name: &str) -> Option<&'a str> {
        let own = symbols.is_empty().then_some(name);
        symbols.iter().map(String::as_str).chain(own).find_map(|symbol| self.wanted.get(symbol).copied())
    }

    fn flags(&self, file: &CFile) -> Vec<String> {
        let of_user = ClangFlag::all(self.user_flags).into_iter();
        // A standard is for the files of its own language.
        let of_user =
            of_user.filter(|it| it.purpose != Purpose::Standard || it.asks_for_cpp() == file.is_cpp);
        ClangFlag::join(file.flags.iter().cloned().chain(of_user))
    }

    /// Where the target has no libc, a function that was left out has none of libc's types to be compared by.
    /// Also returns the includes that were not found.
    fn read(
        &self,
        file: &CFile,
        is_switched_off: bool,
        depth: Depth,
    ) -> Result<(Reading, Vec<String>), DeclaredError> {
        let has_libc = !is_switched_off || self.clang.target().has_libc();
        let mut flags = self.flags(file);
        if has_libc {
            flags.extend(self.libc.flags_beside(&flags, file.is_cpp));
        }
        let Lenient { marked, missing } = lenient::preprocess(&file.path, self.clang, &flags, file.is_cpp)?;
        let text = Preprocessed::of(&marked, Source::short_path);
        Ok((
            Reading::of(
                &file.path.display().to_string(),
                text,
                (self.clang, &self.flags(file)),
                depth,
                file.is_cpp,
            )?,
            missing,
        ))
    }

    /// The header gives just those wanted symbols that `candidate` was chosen for.
    fn library_of(&self, candidate: &Candidate) -> Result<Library, DeclaredError> {
        let (mut reading, missing) =
            self.read(&candidate.file, candidate.dropped.is_some(), Depth::Constants)?;
        let Reading { text, declarations, .. } = &mut reading;
        if candidate.file.is_cpp {
            declarations.iter_mut().for_each(Declaration::leave_out_if_compiled);
        }
        let mut first_lines = BTreeMap::<&str, &Line>::new();
        for name in declarations.iter().flat_map(|declaration| &declaration.names) {
            if let Some(symbol) = self.wanted_symbol(&name.symbols, &name.name) {
                first_lines.entry(symbol).or_insert(text.line_at(name.offset));
            }
        }
        let own = first_lines
            .iter()
            .filter(|(symbol, line)| candidate.declares.contains(*symbol) && !line.is_system);
        let mut used = BTreeMap::<String, usize>::new();
        own.for_each(|(_, line)| *used.entry(line.file_name().to_owned()).or_default() += 1);
        let public = Public::of(text, &first_lines, &self.source_folders);
        public.hide_the_rest(text, declarations, candidate.file.is_cpp);

        let main = used.iter().max_by_key(|(_, symbols)| **symbols);
        let path = main.map_or(candidate.file.path.clone(), |(name, _)| PathBuf::from(name));
        let flags = self.flags(&candidate.file);
        let mut header =
            Header::new(&path, (self.clang, &flags, &self.libc), reading, |line| public.has_file_of(line));
        header.items.retain(|item| match item.has_symbol() {
            true => {
                self.wanted_symbol(&item.symbols, &item.name).is_none_or(|it| candidate.declares.contains(it))
            }
            false => candidate.dropped.is_none(),
        });
        let symbols = || candidate.declares.iter().map(|symbol| (*symbol).to_owned()).collect();
        let switched_off = candidate.dropped.iter().map(|flag| (flag.clone(), symbols())).collect();
        let (used, missing) = (used.into_keys().collect(), missing.into_iter().collect());
        Ok(Library { headers: vec![header], used, missing, switched_off })
    }
}

/// Chooses candidates until none declares a symbol that is still open. Each keeps those that it closed.
fn cover<'a>(mut candidates: Vec<Candidate<'a>>, open: &mut BTreeSet<&'a str>) -> Vec<Candidate<'a>> {
    // Other settings may give a function other types than those that its definition has.
    let definers =
        candidates.iter().flat_map(|it| it.defines.iter().map(|symbol| (*symbol, it.settings.clone())));
    let settings = BTreeMap::from_iter(definers);
    for Candidate { declares, settings: own, .. } in &mut candidates {
        declares.retain(|symbol| settings.get(symbol).is_none_or(|right| right == own));
    }
    let mut chosen = Vec::new();
    loop {
        candidates.iter_mut().for_each(|candidate| candidate.declares.retain(|symbol| open.contains(symbol)));
        candidates.retain(|candidate| !candidate.declares.is_empty());
        let gain = |&index: &usize| (candidates[index].declares.len(), candidates[index].defines.len());
        let Some(best) = (0..candidates.len()).rev().max_by_key(gain) else { return chosen };
        open.retain(|symbol| !candidates[best].declares.contains(symbol));
        chosen.push(candidates.remove(best));
    }
}

/// The headers within the build's reach that mention an open symbol. Each comes with the build's flags, and again
/// without each `-D` that it tests. One that C++ reaches comes in both languages.
fn loose_headers(files: &[CFile], open: &BTreeSet<&str>) -> Vec<(CFile, Option<String>)> {
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    let in_order = files.iter().filter(|it| !it.is_cpp).chain(files.iter().filter(|it| it.is_cpp));
    let folders = in_order.flat_map(|file| file.folders().map(move |folder| (file, folder)));
    let mut walked = HashSet::<&Path>::new();
    for (file, folder) in folders.filter(|(_, folder)| !open.is_empty() && walked.insert(folder)) {
        let entries = WalkDir::new(folder).max_depth(MAX_FOLDER_DEPTH).follow_links(true).sort_by_file_name();
        let paths = entries.into_iter().flatten().map(walkdir::DirEntry::into_path);
        for path in paths.filter(|path| {
            (FileKind::of(path) == Some(FileKind::CHeader) || (file.is_cpp && is_cpp_header(path)))
                && seen.insert(Source::short_path(path))
        }) {
            let text = text_of(&path);
            let words: HashSet<&str> = words(&text).collect();
            if open.iter().any(|symbol| is_mentioned(symbol, &words)) {
                let is_tested = |flag: &&ClangFlag| {
                    flag.purpose == Purpose::Macro
                        && flag.value.split('=').next().is_some_and(|it| words.contains(it))
                };
                for dropped in [None].into_iter().chain(file.flags.iter().filter(is_tested).map(Some)) {
                    let flags = file.flags.iter().filter(|flag| Some(*flag) != dropped).cloned().collect();
                    let dropped = dropped.map(|flag| format!("-D{}", flag.value));
                    let header = CFile { path: path.clone(), flags, is_cpp: file.is_cpp };
                    let as_c = (file.is_cpp && !is_cpp_header(&path)).then(|| header.as_c());
                    found.extend([header].into_iter().chain(as_c).map(|it| (it, dropped.clone())));
                }
            }
        }
    }
    found.sort_by_key(|(_, dropped)| dropped.is_some());
    found.truncate(MAX_LOOSE_HEADERS);
    found
}

/// A file that cannot be read is left for clang to report.
fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The text of the source files that a file of C++ includes, as one does that compiles a whole library.
fn included_sources(file: &CFile, text: &str) -> String {
    let includes = text.lines().filter(|line| file.is_cpp && line.trim_start().starts_with('#'));
    let names = includes.filter_map(|line| line.split('"').nth(1)).filter(|name| CFile::is_source(name));
    let paths = names.filter_map(|name| file.folders().map(|it| it.join(name)).find(|path| path.is_file()));
    paths.map(|path| text_of(&path) + "\n").collect()
}

/// A mangled symbol is mentioned by its outermost name, as `_ZN3gfx4drawEv` is by `gfx`.
fn is_mentioned(symbol: &str, words: &HashSet<&str>) -> bool {
    let outermost = || {
        let counted = symbol.strip_prefix("_Z")?.trim_start_matches(|c: char| !c.is_ascii_digit());
        let (len, rest) = counted.split_at(counted.find(|c: char| !c.is_ascii_digit())?);
        rest.get(..len.parse().ok()?)
    };
    words.contains(outermost().unwrap_or(symbol))
}

/// Its flags, and the macros that it sets before an `#include`.
fn settings(file: &CFile, text: &str) -> Vec<String> {
    let directives = text.lines().filter_map(|line| Some(line.trim().strip_prefix('#')?.trim_start()));
    let directives = Vec::from_iter(directives);
    let last_include = directives.iter().rposition(|line| line.starts_with("include")).unwrap_or(0);
    let macros = directives[..last_include].iter().filter(|line| line.starts_with("define"));
    file.words().into_iter().chain(macros.map(|line| (*line).to_owned())).collect()
}
