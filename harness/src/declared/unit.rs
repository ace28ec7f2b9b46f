//! A header as one clang reads it.
//!
//! It is preprocessed once, in the user's folder and with the user's flags. Everything later works on
//! that text, so no include path must be found again and no macro can reach into generated code.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::DeclaredError;
use crate::model::{Location, Origin, Source};
use crate::toolchain::{self, Toolchain};

pub struct Unit {
    /// With those of the user's flags that still matter after preprocessing.
    pub toolchain: Toolchain,
    /// Without line markers.
    pub text: String,
    /// Those outside system headers, each once.
    pub functions: Vec<CFunction>,
}

pub struct CFunction {
    pub name: String,
    /// Its `__asm__` label, or else its name.
    pub symbol: String,
    pub location: Location,
    /// The type of each parameter, after decay, in clang's spelling.
    pub params: Vec<String>,
    pub is_static: bool,
    pub is_variadic: bool,
    /// If so, a call through its own type is never followed by anything.
    pub never_returns: bool,
}

/// As much of a node of `-ast-dump=json` as is needed, with as much of its children.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Ast<Child> {
    kind: String,
    name: String,
    mangled_name: String,
    loc: AstLocation,
    r#type: AstType,
    storage_class: String,
    is_implicit: bool,
    variadic: bool,
    inner: Vec<Child>,
}

#[derive(Default, Deserialize)]
struct AstLocation {
    offset: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AstType {
    qual_type: String,
    desugared_qual_type: String,
}

/// A line of preprocessed text, and where it came from.
struct Line {
    start: usize,
    /// `None` in a system header.
    file: Option<Arc<File>>,
    number: usize,
}

struct File {
    source: Arc<Source>,
    line_starts: Vec<usize>,
}

impl Unit {
    pub fn read(path: &Path, clang: &Toolchain, user_flags: &[String]) -> Result<Unit, DeclaredError> {
        let bytes =
            fs::read(path).map_err(|error| DeclaredError::Unreadable { path: path.to_owned(), error })?;
        let mut flags = user_flags.to_vec();
        flags.extend(folder_of_siblings(path, &String::from_utf8_lossy(&bytes)));
        let libc = toolchain::wasi_headers(Some(clang))?.display().to_string();
        let header = path.display().to_string();
        flags.extend(["-idirafter", &libc, "-E", "-x", "c-header", &header].map(String::from));
        let marked = front_end(clang, path, &flags, "")?;

        let toolchain = clang.with_flags(user_flags.iter().filter(|flag| Unit::is_language_flag(flag)));
        let dump = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-x", "cpp-output", "-"].map(String::from);
        let ast = front_end(&toolchain, path, &dump, &marked)?;
        let ast: Ast<Ast<Ast<serde::de::IgnoredAny>>> = serde_json::from_str(&ast).map_err(|error| {
            DeclaredError::refused(clang, &header, format!("its syntax tree is unreadable: {error}"))
        })?;

        let lines = marked.lines().filter(|line| marker(line).is_none() && !line.trim().is_empty());
        let text = lines.flat_map(|line| [line, "\n"]).collect();
        Ok(Unit { toolchain, text, functions: functions(ast.inner, &origins(&marked)) })
    }

    /// Whether a flag still matters after preprocessing, as `-fshort-enums` does.
    pub fn is_language_flag(flag: &str) -> bool {
        ["-f", "-m", "-std="].iter().any(|start| flag.starts_with(start))
    }
}

fn front_end(
    clang: &Toolchain,
    header: &Path,
    flags: &[String],
    input: &str,
) -> Result<String, DeclaredError> {
    let output = clang.run_front_end(flags, input)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let error = output.stderr.lines().find(|line| line.contains("error: ")).unwrap_or(output.stderr.trim());
    Err(DeclaredError::refused(clang, &header.display().to_string(), error))
}

/// `lib/api.h` often includes `"lib/types.h"`, which is found from the folder above.
fn folder_of_siblings(path: &Path, text: &str) -> Option<String> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.parent()?;
    let is_needed = text.contains(&format!("include \"{}/", folder.file_name()?.display()));
    is_needed.then_some(format!("-iquote{}", folder.parent()?.display()))
}

fn functions<T>(declarations: Vec<Ast<Ast<T>>>, lines: &[Line]) -> Vec<CFunction> {
    let (mut functions, mut indices) = (Vec::<CFunction>::new(), HashMap::new());
    for node in declarations.into_iter().filter(|node| node.kind == "FunctionDecl" && !node.is_implicit) {
        let Some(location) = node.loc.offset.and_then(|offset| locate(lines, offset, &node.name)) else {
            continue;
        };
        let params = node.inner.into_iter().filter(|child| child.kind == "ParmVarDecl");
        let function = CFunction {
            symbol: node.mangled_name,
            location,
            params: params.map(|param| param.r#type.qual_type).collect(),
            is_static: node.storage_class == "static",
            is_variadic: node.variadic,
            never_returns: [node.r#type.qual_type, node.r#type.desugared_qual_type]
                .iter()
                .any(|spelling| spelling.contains("((noreturn))")),
            name: node.name,
        };
        // A later declaration may add a prototype, a label or an attribute.
        let index = *indices.entry(function.name.clone()).or_insert(functions.len());
        match functions.get_mut(index) {
            Some(first) => {
                *first =
                    CFunction { location: first.location.clone(), is_static: first.is_static, ..function };
            }
            None => functions.push(function),
        }
    }
    functions
}

/// The name on its line, or the whole line if a macro made the name.
fn locate(lines: &[Line], offset: usize, name: &str) -> Option<Location> {
    let line = lines.get(lines.partition_point(|line| line.start <= offset).checked_sub(1)?)?;
    let File { source, line_starts } = &**line.file.as_ref()?;
    let start = line_starts.get(line.number.saturating_sub(1)).copied().unwrap_or(0);
    let text = source.text.get(start..)?.lines().next().unwrap_or_default();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let stands_alone = |&at: &usize| {
        let (before, after) = (text.get(..at), text.get(at + name.len()..));
        !before.is_some_and(|it| it.ends_with(is_word)) && !after.is_some_and(|it| it.starts_with(is_word))
    };
    let found = text.match_indices(name).map(|(at, _)| at).find(stands_alone);
    let span = found.map_or(start..start + text.len(), |at| start + at..start + at + name.len());
    Some(Location { source: source.clone(), span })
}

fn origins(marked: &str) -> Vec<Line> {
    let (mut lines, mut files) = (Vec::new(), HashMap::new());
    let (mut start, mut file, mut number) = (0, None, 1);
    for text in marked.split_inclusive('\n') {
        if let Some((next, name, is_system)) = marker(text) {
            number = next;
            file = (!is_system).then(|| files.entry(name).or_insert_with(|| File::read(name)).clone());
        } else {
            lines.push(Line { start, file: file.clone(), number });
            number = number.saturating_add(1);
        }
        start += text.len();
    }
    lines
}

/// Reads `# 12 "api.h" 2 3`, where the flag 3 marks a system header.
fn marker(line: &str) -> Option<(usize, &str, bool)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    let (name, flags) = rest.rsplit_once('"')?;
    Some((number.parse().ok()?, name, flags.contains('3')))
}

impl File {
    /// `#line` may name a file that does not exist, which then has no text to show.
    fn read(escaped_name: &str) -> Arc<File> {
        let name = unescape(escaped_name).trim_start_matches("./").to_owned();
        let bytes = Path::new(&name).is_file().then(|| fs::read(&name).ok()).flatten().unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Arc::new(File { source: Arc::new(Source { name, text, origin: Origin::User }), line_starts })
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
