//! The C files that a build script compiles, each with its flags.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::SEPARATOR;
use crate::casefile::is_cpp_header;
use crate::toolchain::{ClangFlag, Purpose, ToolError, Toolchain};

const CPP_EXTENSIONS: [&str; 5] = ["cc", "cpp", "cxx", "c++", "C"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CFile {
    pub path: PathBuf,
    /// With any path in them absolute.
    pub flags: Vec<ClangFlag>,
    pub is_cpp: bool,
}

impl CFile {
    /// The C files that the shim recorded for the build script with this `OUT_DIR`.
    pub(super) fn all_noted(out_dir: &Path) -> Vec<CFile> {
        let notes = fs::read_dir(out_dir.with_file_name(super::C_NOTES)).into_iter().flatten().flatten();
        let texts = notes.filter_map(|note| fs::read_to_string(note.path()).ok());
        let mut files =
            Vec::from_iter(texts.filter_map(|text| CFile::of_note(&text)).filter(|file| file.path.is_file()));
        files.sort();
        files.dedup();
        files
    }

    fn of_note(note: &str) -> Option<CFile> {
        let words = Vec::from_iter(note.split(SEPARATOR).map(str::to_owned));
        let (folder, words) = words.split_first()?;
        let mut flags = ClangFlag::all_in(Path::new(folder), words);
        let source =
            flags.iter().rfind(|it| it.purpose == Purpose::Linking && CFile::is_source(&it.value))?;
        let language = flags.iter().rfind(|flag| flag.purpose == Purpose::Language);
        let is_cpp = language.map_or(!source.value.ends_with(".c"), ClangFlag::asks_for_cpp)
            || flags.iter().any(|flag| flag.purpose == Purpose::Standard && flag.asks_for_cpp());
        let path = Path::new(folder).join(&source.value);
        // The run has chosen the target.
        let unused = [Purpose::Output, Purpose::Linking, Purpose::Target, Purpose::Language];
        flags.retain(|flag| !unused.contains(&flag.purpose));
        Some(CFile { path, flags, is_cpp })
    }

    /// The same file, to be read as C.
    pub fn as_c(&self) -> CFile {
        let flags = self.flags.iter().filter(|flag| !flag.asks_for_cpp()).cloned().collect();
        CFile { path: self.path.clone(), flags, is_cpp: false }
    }

    /// Its flags, with its language if that is C++.
    pub fn words(&self) -> Vec<String> {
        let language = if self.is_cpp { &["-x", "c++"][..] } else { &[] };
        ClangFlag::join(self.flags.clone())
            .into_iter()
            .chain(language.iter().map(|it| (*it).to_owned()))
            .collect()
    }

    pub fn is_source(name: &str) -> bool {
        name.rsplit_once('.').is_some_and(|(_, it)| it == "c" || CPP_EXTENSIONS.contains(&it))
    }

    /// Removes the flags that `clang` refuses, since the library need not build for wasm, and gives a remark on them.
    pub fn remove_refused_flags(files: &mut [CFile], clang: &Toolchain) -> Result<Option<String>, ToolError> {
        // These often differ between files, and a fault in them is reported when the file is read.
        let unasked = [Purpose::Macro, Purpose::HeaderFolder, Purpose::ForcedInclude];
        let asked = |file: &CFile| {
            (
                Vec::from_iter(file.flags.iter().filter(|it| !unasked.contains(&it.purpose)).cloned()),
                file.is_cpp,
            )
        };
        let mut all_refused = BTreeSet::new();
        for group in BTreeSet::from_iter(files.iter().map(asked)) {
            let refused = clang.refused_among(&group.0, group.1)?;
            for file in files.iter_mut().filter(|file| asked(file) == group) {
                file.flags.retain(|flag| !refused.contains(flag));
            }
            all_refused.extend(refused);
        }
        let (listed, target) = (ClangFlag::join(all_refused).join(" "), clang.target());
        Ok((!listed.is_empty())
            .then(|| format!("the build's `{listed}` is not used, since clang refuses it for {target}")))
    }

    /// The first file that could include `header`. One in the language of its extension is preferred.
    pub fn including<'a>(header: &Path, files: &'a [CFile]) -> Option<&'a CFile> {
        let header = header.canonicalize().unwrap_or_default();
        let holds_it = |folder: &Path| folder.canonicalize().is_ok_and(|folder| header.starts_with(folder));
        let is_cpp = is_cpp_header(&header);
        files.iter().filter(|file| file.folders().any(holds_it)).min_by_key(|file| file.is_cpp != is_cpp)
    }

    /// Where it looks for the library's headers: its own folder, and those of `-I`.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let named = self.flags.iter().filter(|flag| flag.purpose == Purpose::HeaderFolder);
        self.path.parent().into_iter().chain(named.map(|flag| Path::new(&flag.value)))
    }
}
