//! The ways in which engines and consoles write a frame of wasm.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Gap, pattern};
use crate::model::FileKind;

/// It has at least one of an index, an offset and a name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub index: Option<u32>,
    /// In the module's file.
    pub offset: Option<usize>,
    /// It may start with the module's name, or with whatever a log puts before each line.
    pub name: Option<String>,
    /// The line that a source map has put in place of the offset.
    pub line: Option<u32>,
    /// The module's URL or name, if that tells it from others.
    pub module: Option<String>,
    pub gap: Gap,
    pub form: Form,
    /// Whether it is numbered 0.
    pub is_first: bool,
}

/// The frames of one stack have one form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// `at name (place)`, from V8 and wasmer.
    At,
    /// `name @ place`, from Chrome's console.
    Console,
    /// `0: place - name`, from wasmtime.
    Numbered,
    /// `name@place` or `name place`, from Firefox and Safari.
    #[default]
    Plain,
}

/// Each with text that it needs, since most lines of a log have no frame. The first that matches counts.
const PLACES: [(&str, &str); 9] = [
    ("]:0x", r"(?:wasm-function)?\[(?<index>\d+)\]:0x(?<offset>[0-9a-fA-F]+)"),
    ("]@[wasm code]", r"wasm-function\[(?<id>.+?)\]@\[wasm code\]"),
    ("wasm-function[", r"wasm-function\[(?<index>\d+)\]"),
    ("wasm-function[", r"wasm-function\[(?<id>.+)\]"),
    // With DWARF, wasmtime prints no module, and the name of a function that may have been inlined.
    (" - ", r"\b(?<number>\d+): +0x(?<offset>[0-9a-f]{1,8}) - (?:(?<module>[^ !]+)!(?<id>.+))?"),
    ("!", r"(?:^| )(?<number>\d+): +(?<module>[^ !]+)!(?<id>[^ ].*)"),
    (":0x", r":0x(?<offset>[0-9a-fA-F]{1,8})\b"),
    ("", r"(?<url>\.wasm|wasm://wasm/[^ :]+|WebAssembly\.\w+):(?<row>\d+)(?::(?<column>\d+))?"),
    ("", r"(?<file>[^ (]+\.[\w+]+):(?<line>\d+)"),
];
static PATTERNS: LazyLock<[Regex; PLACES.len()]> = LazyLock::new(|| PLACES.map(|(_, text)| pattern(text)));
/// What engines print for a function or a module that has no name.
const NO_NAME: [&str; 7] =
    ["anonymous", "<unknown>", "<unnamed>", "<module>", "<?>", "wasm-function[", "[wasm code]"];
/// A module's header has 8 bytes, so a smaller number is a line.
const FIRST_OFFSET: usize = 8;

pub fn find(text: &str, follows_at: bool) -> Vec<Frame> {
    let may_have_one =
        follows_at || ["wasm", "WebAssembly", "0x", "!", " @ "].iter().any(|it| text.contains(it));
    for ((needed, _), pattern) in PLACES.iter().zip(PATTERNS.iter()).filter(|_| may_have_one) {
        let (mut frames, mut start) = (Vec::new(), 0);
        for place in text.contains(needed).then(|| pattern.captures_iter(text)).into_iter().flatten() {
            let whole = place.get_match();
            frames.extend(frame(&text[start..whole.start()], &place, follows_at));
            start = whole.end();
        }
        if !frames.is_empty() {
            return frames;
        }
    }
    Vec::new()
}

fn frame(before: &str, place: &Captures<'_>, follows_at: bool) -> Option<Frame> {
    let part = |name| place.name(name).map(|it| it.as_str());
    let number = |name| part(name).and_then(|it| it.parse::<usize>().ok());
    let (form, name, module) = match before.split_once(" @ ") {
        _ if part("number").is_some() => (Form::Numbered, "", part("module").unwrap_or_default()),
        _ if follows_at => {
            before.rsplit_once('(').map_or((Form::At, "", before), |(name, url)| (Form::At, name, url))
        }
        Some((name, module)) => (Form::Console, name, module),
        None => match before.split_once('@').filter(|_| part("row").is_none()) {
            Some((name, module)) => (Form::Plain, if name.ends_with(' ') { "" } else { name }, module),
            None => (Form::Plain, "", before.rsplit(' ').next().unwrap_or(before)),
        },
    };
    let (name, index) = name_or_index(part("id").unwrap_or(name));
    let offset = match (part("offset"), number("row"), number("column")) {
        // wasmer prints all ones for an offset that it does not know.
        (Some(hex), ..) => usize::from_str_radix(hex, 16).ok().filter(|&it| it != u32::MAX as usize),
        // Deno counts columns from 1 in a single line, and Firefox's console has the offset as the line.
        (_, Some(1), Some(column)) => Some(column.checked_sub(1).filter(|&it| it >= FIRST_OFFSET)?),
        (_, Some(row), _) => Some(Some(row).filter(|&it| it >= FIRST_OFFSET)?),
        _ => None,
    };
    let is_frame = match part("file") {
        Some(file) => name.is_some() && form != Form::Plain && FileKind::is_among(&SOURCES, Path::new(file)),
        // Any log may have an address after a colon.
        None if place[0].starts_with(":0x") => {
            form != Form::Plain || module.contains("wasm") || is_hash(module)
        }
        None => true,
    };
    let module = format!("{}{}", module.trim().trim_end_matches([':', '.']), part("url").unwrap_or_default());
    let frame = Frame {
        index: part("index").map(|it| it.parse().unwrap_or(u32::MAX)).or(index),
        offset,
        name,
        line: part("line").and_then(|it| it.parse().ok()),
        module: Some(module).filter(|it| !it.is_empty() && !NO_NAME.iter().any(|none| it.contains(none))),
        gap: Gap::Nothing,
        form,
        is_first: number("number") == Some(0),
    };
    (is_frame && (frame.index.is_some() || frame.offset.is_some() || frame.name.is_some())).then_some(frame)
}

const SOURCES: [FileKind; 5] =
    [FileKind::CSource, FileKind::CHeader, FileKind::CppSource, FileKind::CppHeader, FileKind::Rust];

/// Chrome names a module that has no URL by a hash.
fn is_hash(module: &str) -> bool {
    module.len() == 8 && module.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// In place of a name, an engine may print `7`, `$func7` or `<wasm function 7>`.
fn name_or_index(text: &str) -> (Option<String>, Option<u32>) {
    let text = text.trim().trim_start_matches(['>', ',', ' ']);
    let after =
        |prefix| text.rsplit_once(prefix).map(|(_, rest): (_, &str)| rest.split('>').next().unwrap_or(rest));
    let index = after("$func").or_else(|| after("<wasm function ")).unwrap_or(text).parse().ok();
    let last_word = text.rsplit(' ').next().unwrap_or(text);
    let is_name = index.is_none()
        && text.contains(char::is_alphabetic)
        && !NO_NAME.iter().any(|none| last_word.contains(none))
        && last_word.parse::<u32>().is_err();
    (is_name.then(|| text.to_owned()), index)
}
