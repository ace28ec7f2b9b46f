//! The C files that a build script compiles, each with its flags.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::notes::Compilation;
use crate::casefile::is_cpp_header;
use crate::model::FileKind;
use crate::toolchain::{ClangFlag, Purpose, ToolError, Toolchain};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CFile {
    pub path: PathBuf,
    /// With any path in them absolute.
    pub flags: Vec<ClangFlag>,
    pub is_cpp: bool,
    /// `None` unless it has compiled, and its object is linked.
    pub object: Option<Arc<ObjectFacts>>,
}

/// What compiling a file has shown.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectFacts {
    pub defines: BTreeSet<String>,
    pub includes: Vec<PathBuf>,
}

impl CFile {
    /// `None` for assembly, and for a file that the build has changed or removed since. `defines` is from its object.
    pub(super) fn of(compilation: &Compilation, defines: Option<&BTreeSet<String>>) -> Option<CFile> {
        let Compilation { folder, source, words, includes, inputs, .. } = compilation;
        let mut flags = ClangFlag::all_in(folder, words);
        let name = source.to_string_lossy();
        let is_cpp = match flags.iter().rfind(|flag| flag.purpose == Purpose::Language) {
            Some(language) if language.value.starts_with("assembler") => return None,
            Some(language) => language.asks_for_cpp(),
            None => CFile::is_cpp_source(&name) || flags.iter().any(ClangFlag::asks_for_cpp),
        };
        // The run has chosen the target.
        let unused = [Purpose::Output, Purpose::Linking, Purpose::Target, Purpose::Language];
        flags.retain(|flag| !unused.contains(&flag.purpose));
        let facts =
            |defines: &BTreeSet<String>| ObjectFacts { defines: defines.clone(), includes: includes.clone() };
        (inputs.is_some() && source.is_file()).then(|| CFile {
            path: source.clone(),
            flags,
            is_cpp,
            object: defines.map(facts).map(Arc::new),
        })
    }

    /// A header that is read as this file is compiled.
    pub fn for_header(&self, header: &Path) -> CFile {
        CFile { path: header.to_owned(), object: None, ..self.clone() }
    }

    /// The same file, to be read as C.
    pub fn as_c(&self) -> CFile {
        let flags = self.flags.iter().filter(|flag| !flag.asks_for_cpp()).cloned().collect();
        CFile { flags, is_cpp: false, ..self.clone() }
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
        FileKind::is_among(&[FileKind::CSource, FileKind::CppSource], name.as_ref())
    }

    pub(super) fn is_cpp_source(name: &str) -> bool {
        FileKind::of(name.as_ref()) == Some(FileKind::CppSource) || name.ends_with(".C")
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
