//! The C files that a build script compiles, each with the flags that bear on its declarations.

use std::fs;
use std::path::{Path, PathBuf};

use super::SEPARATOR;

/// Options whose value is a path. It may be joined to them or follow them.
const PATH_OPTIONS: [&str; 8] =
    ["-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "--sysroot=", "--sysroot"];
const MACRO_OPTIONS: [&str; 2] = ["-D", "-U"];
/// Options that are left out together with the word after them.
const DROPPED_WITH_VALUE: [&str; 9] =
    ["-o", "-MF", "-MT", "-MQ", "-x", "-target", "-mllvm", "-Xclang", "-Xlinker"];
/// Options that change a layout or a value.
const LANGUAGE_OPTIONS: [&str; 12] = [
    "-pthread",
    "-std=",
    "-fshort-",
    "-fno-short-",
    "-fpack-struct",
    "-fsigned-",
    "-funsigned-",
    "-fno-signed-",
    "-fno-unsigned-",
    "-fms-extensions",
    "-mms-bitfields",
    "-fmax-type-align",
];
const CPP_EXTENSIONS: [&str; 5] = ["cc", "cpp", "cxx", "c++", "C"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CFile {
    pub path: PathBuf,
    /// Each as one word, with any path in it absolute.
    pub flags: Vec<String>,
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
        let (mut words, mut path, mut flags) =
            (with_absolute_paths(words, Path::new(folder)).into_iter(), None, Vec::new());
        while let Some(word) = words.next() {
            let starts = |options: &[&str]| options.iter().any(|option| word.starts_with(option));
            if DROPPED_WITH_VALUE.contains(&word.as_str()) {
                words.next();
            } else if MACRO_OPTIONS.contains(&word.as_str()) {
                flags.push(word + &words.next()?);
            } else if starts(&PATH_OPTIONS)
                || starts(&MACRO_OPTIONS)
                || (starts(&LANGUAGE_OPTIONS) && !word.contains("++"))
            {
                flags.push(word);
            } else if !word.starts_with('-') {
                path = Some(Path::new(folder).join(word));
            }
        }
        let path = path?;
        let is_cpp = path.extension().is_some_and(|found| CPP_EXTENSIONS.iter().any(|it| found == *it));
        Some(CFile { path, flags, is_cpp })
    }

    /// Those of the first file that could include `header`.
    pub fn flags_for<'a>(header: &Path, files: &'a [CFile]) -> &'a [String] {
        let header = header.canonicalize().unwrap_or_default();
        let holds_it = |folder: &Path| folder.canonicalize().is_ok_and(|folder| header.starts_with(folder));
        files.iter().find(|file| file.folders().any(holds_it)).map_or(&[], |file| &file.flags)
    }

    /// Where it looks for the library's headers: its own folder, and those of `-I`.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let named =
            self.flags.iter().filter_map(|flag| flag.strip_prefix("-I").or(flag.strip_prefix("-iquote")));
        self.path.parent().into_iter().chain(named.map(Path::new))
    }
}

/// Flags for clang that were written for use in `folder`. Each path is joined to its option.
pub fn with_absolute_paths(flags: &[String], folder: &Path) -> Vec<String> {
    let (mut words, mut absolute) = (flags.iter(), Vec::new());
    while let Some(word) = words.next() {
        let Some((option, joined)) =
            PATH_OPTIONS.iter().find_map(|&option| Some((option, word.strip_prefix(option)?)))
        else {
            absolute.push(word.clone());
            continue;
        };
        let value = if joined.is_empty() { words.next().map_or("", String::as_str) } else { joined };
        // `-include` also searches the include path.
        let is_searched = ["-include", "-imacros"].contains(&option) && !folder.join(value).is_file();
        let path = if is_searched { PathBuf::from(value) } else { folder.join(value) };
        absolute.push(format!("{option}{}{}", if option == "--sysroot" { "=" } else { "" }, path.display()));
    }
    absolute
}

#[cfg(test)]
mod tests {
    use super::{CFile, SEPARATOR};

    #[test]
    fn only_flags_that_bear_on_declarations_are_kept() {
        let note = "/crate -O2 -fPIC --target=wasm32-wasip1 -I inc -D A=1 -DB -fshort-enums -Wall -o /out/a.o -c src/a.c";
        let file = CFile::of_note(&note.replace(' ', SEPARATOR)).unwrap();
        assert_eq!((file.path.to_str(), file.is_cpp), (Some("/crate/src/a.c"), false));
        assert_eq!(file.flags, ["-I/crate/inc", "-DA=1", "-DB", "-fshort-enums"]);
    }
}
