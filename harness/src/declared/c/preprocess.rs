//! A header after clang's preprocessor.
//!
//! It is preprocessed once, with the user's flags. Everything later works on that text, so no include
//! path must be found again and no macro can reach into generated code.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::lenient::missing_include;
use super::stand_in;
use crate::declared::DeclaredError;
use crate::model::{Location, Origin, Source};
use crate::process::RunError;
use crate::toolchain::{Libc, ToolError, Toolchain};

/// Bytes in a header, with all that it includes.
const MAX_HEADER: u64 = 32 << 20;

const NO_CPP_LIBRARY: &str = "this toolchain has no headers of the C++ library; install wasi-sdk and set WASI_SDK_PATH, \
                              or run `apt install libc++-22-dev-wasm32`";

pub struct Preprocessed {
    /// Without line markers and macros.
    pub code: String,
    /// Those still defined at the end, in the order of their definitions.
    pub macros: Vec<Macro>,
    /// The main file comes first.
    pub files: Vec<Arc<Source>>,
    /// For each line of `code`, where it starts.
    lines: Vec<(usize, Line)>,
}

pub struct Macro {
    pub name: String,
    /// All after the name, with any parameters.
    pub definition: String,
    pub line: Line,
}

/// Where a line came from.
#[derive(Clone, Default)]
pub struct Line {
    file: Option<Arc<IncludedFile>>,
    pub number: usize,
    pub is_system: bool,
}

struct IncludedFile {
    source: Arc<Source>,
    line_starts: Vec<usize>,
}

/// A header, with the flags that clang reads it with.
pub struct HeaderFile<'a> {
    path: &'a Path,
    clang: &'a Toolchain,
    libc: &'a Libc,
    flags: Vec<String>,
    is_cpp: bool,
}

impl<'a> HeaderFile<'a> {
    pub fn open(
        path: &'a Path,
        clang: &'a Toolchain,
        user_flags: &[String],
        libc: &'a Libc,
        is_cpp: bool,
    ) -> Result<HeaderFile<'a>, DeclaredError> {
        let unreadable = |error| DeclaredError::Unreadable { path: PathBuf::from(path), error };
        if fs::metadata(path).map_err(unreadable)?.len() > MAX_HEADER {
            return Err(too_large(path));
        }
        let mut flags = user_flags.to_vec();
        flags
            .extend(folder_of_siblings(path, &String::from_utf8_lossy(&fs::read(path).map_err(unreadable)?)));
        flags.extend(libc.flags_beside(user_flags, is_cpp));
        flags.extend(
            ["-x", if is_cpp { "c++-header" } else { "c-header" }, &path.display().to_string()]
                .map(String::from),
        );
        Ok(HeaderFile { path, clang, libc, flags, is_cpp })
    }

    /// The output of the preprocessor, with its line markers.
    pub fn preprocess(&self) -> Result<String, DeclaredError> {
        Some(self.run(&["-E", "-dD"])?).filter(|it| it.len() as u64 <= MAX_HEADER).ok_or(too_large(self.path))
    }

    /// Fails with clang's first error.
    pub fn compile(&self) -> Result<(), DeclaredError> {
        match self.run(&["-fsyntax-only"]) {
            Err(DeclaredError::Refused { name, .. })
                if !self.is_cpp && looks_like_cpp(&self.preprocess()?) =>
            {
                Err(DeclaredError::Cpp(name))
            }
            checked => checked.map(drop),
        }
    }

    fn run(&self, action: &[&str]) -> Result<String, DeclaredError> {
        let HeaderFile { path, clang, libc, flags, is_cpp } = self;
        let flags = Vec::from_iter(flags.iter().cloned().chain(action.iter().map(|it| (*it).to_owned())));
        let output = match clang.run_front_end(&flags) {
            Err(ToolError::Run { error: RunError::TooMuchOutput { .. }, .. }) => return Err(too_large(path)),
            output => output?,
        };
        if output.status.success() {
            return Ok(output.stdout);
        }
        let error =
            output.stderr.lines().find(|line| line.contains("error: ")).unwrap_or(output.stderr.trim());
        let message = match missing_include(error) {
            // The standard library's headers have no extension.
            Some(name) if !name.contains(['.', '/']) && !is_cpp => {
                return Err(DeclaredError::Cpp(path.display().to_string()));
            }
            Some(name) if !name.contains(['.', '/']) && libc.cpp_flags.is_empty() => {
                format!("{error}\n{NO_CPP_LIBRARY}")
            }
            _ => stand_in::explain(error, libc, clang.target()),
        };
        Err(DeclaredError::refused(clang, &path.display().to_string(), message))
    }
}

fn too_large(path: &Path) -> DeclaredError {
    DeclaredError::TooLarge { path: path.to_owned(), limit: MAX_HEADER }
}

/// For text that does not compile as C.
fn looks_like_cpp(text: &str) -> bool {
    let starts = ["namespace ", "class ", "template<", "template <", "extern \"C", "using ", "public:"];
    text.lines().any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)))
}

/// `lib/api.h` often includes `"lib/types.h"`, which is found from the folder above.
fn folder_of_siblings(path: &Path, text: &str) -> Option<String> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.parent()?;
    let is_needed = text.contains(&format!("include \"{}/", folder.file_name()?.display()));
    is_needed.then_some(format!("-iquote{}", folder.parent()?.display()))
}

impl Preprocessed {
    /// `rename` gives the path by which reports name a file outside the system's.
    pub fn of(marked: &str, rename: fn(&Path) -> PathBuf) -> Preprocessed {
        let (mut code, mut lines, mut macros) = (String::new(), Vec::new(), HashMap::new());
        let (mut files, mut line, mut is_built_in) = (HashMap::new(), Line::default(), false);
        let mut sources = Vec::new();
        for (position, text) in marked.lines().enumerate() {
            if let Some((number, name, is_system)) = marker(text) {
                let read = || {
                    let file = IncludedFile::read(name, if is_system { Path::to_owned } else { rename });
                    sources.push(file.source.clone());
                    file
                };
                let file = files.entry(name).or_insert_with(read).clone();
                (line, is_built_in) = (Line { file: Some(file), number, is_system }, name == "<built-in>");
                line.is_system |= name.starts_with('<');
                continue;
            }
            if let Some(rest) = text.strip_prefix("#define ") {
                let (name, definition) = rest.split_at(rest.find([' ', '(']).unwrap_or(rest.len()));
                let defined =
                    Macro { name: name.to_owned(), definition: definition.to_owned(), line: line.clone() };
                macros.extend((!is_built_in).then_some((name, (position, defined))));
            } else if let Some(name) = text.strip_prefix("#undef ") {
                macros.remove(name.trim());
            } else if !text.trim().is_empty() {
                lines.push((code.len(), line.clone()));
                code.extend([text.trim_start(), "\n"]);
            }
            line.number = line.number.saturating_add(1);
        }
        let mut macros: Vec<_> = macros.into_values().collect();
        macros.sort_by_key(|(position, _)| *position);
        Preprocessed {
            code,
            lines,
            files: sources,
            macros: macros.into_iter().map(|(_, defined)| defined).collect(),
        }
    }

    pub fn line_at(&self, offset: usize) -> &Line {
        &self.lines[self.lines.partition_point(|(start, _)| *start <= offset).saturating_sub(1)].1
    }
}

impl Line {
    pub fn file_name(&self) -> &str {
        self.file.as_ref().map_or("", |file| &file.source.name)
    }

    pub fn is_in(&self, folder: &Path) -> bool {
        let folder = folder.strip_prefix(".").unwrap_or(folder);
        self.file.as_ref().is_some_and(|file| Path::new(&file.source.name).starts_with(folder))
    }

    /// The name on this line, or the whole line if a macro made the name.
    pub fn locate(&self, name: &str) -> Option<Location> {
        let IncludedFile { source, line_starts } = &**self.file.as_ref()?;
        let start = line_starts.get(self.number.saturating_sub(1)).copied().unwrap_or(0);
        let end = line_starts.get(self.number).copied().unwrap_or(source.text.len());
        // A generated header may be one line, which must not be searched once for each name.
        let text = source.text.get(start..source.text.floor_char_boundary(end.min(start + 4096)))?.trim_end();
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let stands_alone =
            |&at: &usize| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word);
        let found = text.match_indices(name).map(|(at, _)| at).find(stands_alone);
        let span = found.map_or(start..start + text.len(), |at| start + at..start + at + name.len());
        Some(Location { source: source.clone(), span })
    }
}

/// Reads `# 12 "api.h" 2 3`, where the flag 3 marks a system header.
fn marker(line: &str) -> Option<(usize, &str, bool)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    let (name, flags) = rest.rsplit_once('"')?;
    Some((number.parse().ok()?, name, flags.contains('3')))
}

impl IncludedFile {
    /// `#line` may name a file that does not exist, which then has no text to show.
    fn read(escaped_name: &str, rename: fn(&Path) -> PathBuf) -> Arc<IncludedFile> {
        let name = rename(Path::new(unescape(escaped_name).trim_start_matches("./"))).display().to_string();
        let bytes = Path::new(&name).is_file().then(|| fs::read(&name).ok()).flatten().unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Arc::new(IncludedFile { source: Arc::new(Source { name, text, origin: Origin::User }), line_starts })
    }
}

/// A marker's name is a C string, with octal escapes beyond ASCII.
fn unescape(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.bytes());
    while let Some(byte) = rest.next() {
        bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(first @ b'0'..=b'3') => {
                rest.by_ref().take(2).fold(first & 7, |sum, digit| sum << 3 | digit & 7)
            }
            Some(escaped) => escaped,
        });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
