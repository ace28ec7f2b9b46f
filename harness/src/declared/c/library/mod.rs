//! The C side of a crate, found from the files that its build script compiles.
//!
//! A C file shows the headers as the library itself sees them: in their order, and with the macros that
//! the file sets. As few are kept as declare all that the crate uses.

mod loose;
mod sources;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::Header;
use super::lenient::{self, Lenient};
use super::preprocess::{HeaderFile, Line, Preprocessed};
use super::public::Public;
use super::reading::{Depth, Reading};
use super::split::Declaration;
use crate::declared::DeclaredError;
use crate::declared::front_end::{Item, ItemKind};
use crate::libclang::Name;
use crate::model::Source;
use crate::package::CFile;
use crate::toolchain::{ClangFlag, Libc, Purpose, Toolchain};
use loose::LooseHeader;

/// The symbols of a crate's functions and variables.
pub struct Wanted<'a> {
    pub symbols: HashSet<&'a str>,
    /// Whether the library is the crate's own. Another crate's is not searched for what its sources do not name.
    pub is_own: bool,
}

#[derive(Default)]
pub struct Library {
    pub headers: Vec<Header>,
    /// The sources that define symbols of `headers` without including their declarations.
    pub definitions: Vec<Header>,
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
    wanted: &'a Wanted<'a>,
    source_folders: HashSet<PathBuf>,
    /// The symbols of the build's objects. A `static` function of such a name is another function.
    linked: HashSet<&'a str>,
}

/// A file, and what a first reading found in it.
#[derive(Clone)]
struct Candidate<'a> {
    file: CFile,
    /// The flag of the build's that `file` is without.
    dropped: Option<String>,
    settings: Vec<String>,
    declares: BTreeSet<&'a str>,
    defines: BTreeSet<&'a str>,
    /// Those that a header declares, and not just a source file.
    in_headers: BTreeSet<&'a str>,
    /// Kept for one use, if the file is likely to be chosen.
    reading: Arc<Mutex<Option<LenientReading>>>,
}

/// With the includes that were not found.
type LenientReading = (Reading, Vec<String>);

impl Library {
    /// `folders` are those of the package whose build compiles `files`, and of its neighbours.
    pub fn find(
        (folders, files): (&[PathBuf], &[CFile]),
        wanted: &Wanted,
        clang: &Toolchain,
        user_flags: &[String],
    ) -> Result<Library, DeclaredError> {
        if files.is_empty() {
            return Ok(Library::default());
        }
        let source_folders =
            files.iter().filter_map(|file| Some(Source::short_path(&file.path).parent()?.to_owned()));
        // The build's own sysroot counts, if it has headers for the target.
        let sysroot = files.iter().flat_map(|file| &file.flags).find(|flag| flag.is_sysroot());
        let libc = clang.libc(&[&ClangFlag::join(sysroot.cloned()), user_flags].concat());
        let libc = libc.or_else(|_| clang.libc(user_flags))?;
        let linked = files
            .iter()
            .flat_map(|file| &file.object)
            .flat_map(|it| &it.defines)
            .map(String::as_str)
            .collect();
        let search =
            Search { clang, user_flags, libc, wanted, source_folders: source_folders.collect(), linked };

        let mut open = BTreeSet::from_iter(wanted.symbols.iter().copied());
        let sources = search.among_sources(files)?;
        let mut chosen = search.public_headers(folders, &sources)?;
        open.retain(|symbol| !chosen.iter().any(|header| header.declares.contains(symbol)));
        let public_files = Vec::from_iter(chosen.iter().map(|header| (header.file.clone(), None)));
        let mut private = sources.clone();
        chosen.extend(cover(sources, &mut open));
        for source in &mut private {
            let is_elsewhere = |symbol: &&str| {
                chosen.iter().any(|it| it.file != source.file && it.declares.contains(symbol))
            };
            source.declares =
                source.defines.difference(&source.in_headers).copied().filter(is_elsewhere).collect();
        }
        private.retain(|source| !source.declares.is_empty());
        if wanted.is_own {
            chosen.extend(search.covering(public_files, &mut open)?);
            let (as_built, switched): (Vec<_>, Vec<_>) =
                loose::near(files, &open).into_iter().partition(|(_, dropped)| dropped.is_none());
            chosen.extend(search.covering(as_built, &mut open)?);
            chosen.extend(search.covering(switched, &mut open)?);
        }

        let parts: Vec<_> = chosen.par_iter().map(|candidate| search.library_of(candidate)).collect();
        let mut all = Library::default();
        for definitions in
            private.par_iter().map(|candidate| search.library_of(candidate)).collect::<Vec<_>>()
        {
            let Library { headers, missing, .. } = definitions?;
            all.definitions.extend(headers);
            all.missing.extend(missing);
        }
        parts.into_iter().try_fold(all, |mut all, part| {
            let Library { headers, used, missing, switched_off, .. } = part?;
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
    /// The headers that declare what only source files have declared so far. A definition may have private types, which
    /// users of the library never see. The build's own folders come first, since a package may hold two versions.
    fn public_headers(
        &self,
        folders: &[PathBuf],
        sources: &[Candidate<'a>],
    ) -> Result<Vec<Candidate<'a>>, DeclaredError> {
        let mut settled =
            HashSet::<&str>::from_iter(sources.iter().flat_map(|it| it.in_headers.iter().copied()));
        let (mut chosen, mut by_flags) = (Vec::new(), BTreeMap::<_, (Vec<CFile>, BTreeSet<&str>)>::new());
        for Candidate { file, defines, .. } in
            sources.iter().filter(|it| !it.defines.is_subset(&it.in_headers))
        {
            let (files, open) = by_flags.entry(file.words()).or_default();
            files.push(file.clone());
            open.extend(defines.iter().filter(|symbol| settled.insert(symbol)));
        }
        for (files, mut open) in by_flags.into_values() {
            let as_built = |mut headers: Vec<LooseHeader>| {
                headers.retain(|(_, dropped)| dropped.is_none());
                headers
            };
            let near = as_built(loose::near(&files, &open));
            chosen.extend(self.covering(near, &mut open)?);
            for part in <[_; 2]>::from(folders.split_at(folders.len().min(1))) {
                chosen.extend(self.covering(as_built(loose::in_package(part, &files, &open)), &mut open)?);
            }
        }
        Ok(chosen)
    }

    fn covering(
        &self,
        headers: Vec<LooseHeader>,
        open: &mut BTreeSet<&'a str>,
    ) -> Result<Vec<Candidate<'a>>, DeclaredError> {
        Ok(cover(self.candidates(if open.is_empty() { Vec::new() } else { headers }, true)?, open))
    }

    /// With `must_compile`, a file that does not is left out. It may be C++, or meant for another system.
    fn candidates(
        &self,
        files: Vec<LooseHeader>,
        must_compile: bool,
    ) -> Result<Vec<Candidate<'a>>, DeclaredError> {
        let candidate = |(file, dropped): &LooseHeader| {
            let header =
                || HeaderFile::open(&file.path, self.clang, &self.flags(file), &self.libc, file.is_cpp);
            if must_compile && header().and_then(|header| header.compile()).is_err() {
                return Ok(None);
            }
            let reading = self.read(file, dropped.is_some())?;
            let Reading { declarations, text, .. } = &reading.0;
            let names = declarations.iter().flat_map(|declaration| &declaration.names);
            let names = names.filter(|name| !(name.is_static && self.linked.contains(&*name.name)));
            let names = Vec::from_iter(
                names.filter_map(|name| Some((self.wanted_symbol(&name.symbols, &name.name)?, name))),
            );
            let is_defined = |(_, name): &&(&str, &Name)| name.is_defined && !name.is_static;
            let is_in_header =
                |(_, name): &&(&str, &Name)| !CFile::is_source(text.line_at(name.offset).file_name());
            let is_likely = must_compile || names.iter().any(|it| is_defined(&it));
            Ok(Some(Candidate {
                file: file.clone(),
                dropped: dropped.clone(),
                settings: sources::settings(file, &text_of(&file.path)),
                declares: names.iter().map(|(symbol, _)| *symbol).collect(),
                in_headers: names.iter().filter(is_in_header).map(|(symbol, _)| *symbol).collect(),
                defines: names.iter().filter(is_defined).map(|(symbol, _)| *symbol).collect(),
                reading: Arc::new(Mutex::new(is_likely.then_some(reading))),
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
        symbols
            .iter()
            .map(String::as_str)
            .chain(own)
            .find_map(|symbol| self.wanted.symbols.get(symbol).copied())
    }

    fn flags(&self, file: &CFile) -> Vec<String> {
        let of_user = ClangFlag::all(self.user_flags).into_iter();
        // A standard is for the files of its own language.
        let of_user =
            of_user.filter(|it| it.purpose != Purpose::Standard || it.asks_for_cpp() == file.is_cpp);
        ClangFlag::join(file.flags.iter().cloned().chain(of_user))
    }

    /// Where the target has no libc, a function that was left out has none of libc's types to be compared by.
    fn read(&self, file: &CFile, is_switched_off: bool) -> Result<LenientReading, DeclaredError> {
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
                Depth::Declarations,
                file.is_cpp,
            )?,
            missing,
        ))
    }

    /// The header gives just those wanted symbols that `candidate` was chosen for.
    fn library_of(&self, candidate: &Candidate) -> Result<Library, DeclaredError> {
        let kept = candidate.reading.lock().ok().and_then(|mut reading| reading.take());
        let (mut reading, missing) =
            kept.map_or_else(|| self.read(&candidate.file, candidate.dropped.is_some()), Ok)?;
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
        let is_in_source =
            |item: &Item| item.location.as_ref().is_some_and(|it| CFile::is_source(&it.source.name));
        header.items.retain(|item| match item.has_symbol() {
            true => {
                self.wanted_symbol(&item.symbols, &item.name).is_none_or(|it| candidate.declares.contains(it))
            }
            // Nothing but its name would tie a source file's own typedef to a type of the bindings.
            false if item.kind == (ItemKind::Type { is_alias: true }) && is_in_source(item) => false,
            false => candidate.dropped.is_none(),
        });
        let symbols = || candidate.declares.iter().map(|symbol| (*symbol).to_owned()).collect();
        let switched_off = candidate.dropped.iter().map(|flag| (flag.clone(), symbols())).collect();
        let (used, missing) = (used.into_keys().collect(), missing.into_iter().collect());
        Ok(Library { headers: vec![header], definitions: Vec::new(), used, missing, switched_off })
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

/// A file that cannot be read is left for clang to report.
fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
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
