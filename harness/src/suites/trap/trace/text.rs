//! Undoes what terminals, logs, web pages and crash reporters do to a trace.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::pattern;

static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\\+(?:u([0-9a-fA-F]{4})|x(1[bB])|([nrt"/_*<>\[\]]))"#));
static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;?]*[A-Za-z]"));
static FRAME_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"wasm-function\[\d+\]:0x[0-9a-f]+\)$"));
/// In one frame.
const MAX_BREAKS: usize = 8;
const MARKUP: [(&str, &str); 7] = [
    ("<br>", "\n"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&amp;", "&"),
    ("\r", "\n"),
    ("\t", " "),
    ("\u{a0}", " "),
];

/// A byte-order mark may say that it is UTF-16, as PowerShell writes.
pub fn plain(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut lines = Vec::new();
    match json(&text) {
        Some(value) => add_json(&value, &mut lines),
        None => {
            for line in text.lines() {
                match json(line) {
                    Some(value) => add_json(&value, &mut lines),
                    None => lines.push(line.to_owned()),
                }
            }
        }
    }
    let cleaned = |line: String| {
        let line = if line.contains('\\') { ESCAPE.replace_all(&line, unescaped).into_owned() } else { line };
        if line.contains('\x1b') { COLOUR.replace_all(&line, "").into_owned() } else { line }
    };
    let text = Vec::from_iter(lines.into_iter().map(cleaned)).join("\n");
    unwrapped(&MARKUP.iter().fold(text, |text, (from, to)| text.replace(from, to)))
}

/// Joins the lines of each frame of V8's that a terminal or a mail program has broken.
fn unwrapped(text: &str) -> String {
    let (lines, mut whole) = (Vec::from_iter(text.lines().filter(|line| !line.is_empty())), String::new());
    let starts_frame = |line: &str| line.trim_start().starts_with("at ");
    let mut rest = &lines[..];
    while let Some((first, later)) = rest.split_first() {
        let parts =
            later.iter().take(MAX_BREAKS).take_while(|line| starts_frame(first) && !starts_frame(line));
        let breaks = (0..=parts.count())
            .filter(|_| starts_frame(first))
            .find(|&n| FRAME_END.is_match(&rest[..=n].concat()));
        let line;
        (line, rest) = rest.split_at(1 + breaks.unwrap_or(0));
        whole.extend(line.iter().copied().chain(["\n"]));
    }
    whole
}

fn unescaped(escape: &Captures<'_>) -> String {
    let code = escape.get(1).or(escape.get(2)).and_then(|hex| u32::from_str_radix(hex.as_str(), 16).ok());
    match escape.get(3).map(|it| it.as_str()) {
        Some("n" | "r") => "\n".to_owned(),
        Some("t") => " ".to_owned(),
        Some(itself) => itself.to_owned(),
        None => String::from_iter(code.and_then(char::from_u32)),
    }
}

fn json(text: &str) -> Option<Value> {
    text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text).ok())?
}

/// An object's message comes before the stack that it holds, whatever the order of its keys.
fn add_json(value: &Value, lines: &mut Vec<String>) {
    match value {
        Value::String(text) => lines.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| add_json(item, lines)),
        Value::Object(fields) => {
            let kind = field(fields, &["type", "name"]).filter(|kind| kind.ends_with("Error"));
            let message = field(fields, &["value", "message"]);
            lines.extend(message.map(|it| kind.map_or(it.to_owned(), |kind| format!("{kind}: {it}"))));
            for (key, value) in fields {
                match (key.as_str(), value) {
                    ("value" | "message", Value::String(text)) if Some(text.as_str()) == message => {}
                    // Sentry has the outermost first, and the DevTools protocol the innermost.
                    ("frames", Value::Array(frames)) if frames.iter().all(Value::is_object) => {
                        lines.extend(frames.iter().rev().filter_map(frame_line));
                    }
                    ("callFrames", Value::Array(frames)) => {
                        lines.extend(frames.iter().filter_map(frame_line))
                    }
                    _ => add_json(value, lines),
                }
            }
        }
        _ => {}
    }
}

/// As V8 would print it.
fn frame_line(frame: &Value) -> Option<String> {
    let fields = frame.as_object()?;
    let name = field(fields, &["function", "functionName"]).unwrap_or_default();
    let file = field(fields, &["abs_path", "absPath", "filename", "url"]).unwrap_or_default();
    let number = |key| fields.get(key).and_then(Value::as_u64);
    let place = match (field(fields, &["instruction_addr", "instructionAddr"]), number("columnNumber")) {
        (Some(address), _) => format!(":{address}"),
        (_, Some(offset)) if file.ends_with(".wasm") || file.starts_with("wasm:") => format!(":{offset:#x}"),
        _ => String::from_iter(["lineno", "colno"].into_iter().filter_map(number).map(|it| format!(":{it}"))),
    };
    Some(format!(" at {name} ({file}{place})"))
}

fn field<'a>(fields: &'a Map<String, Value>, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| fields.get(*key)?.as_str())
}
