//! What each engine says of a trap.

use serde::Serialize;

/// What may be wrong with a function pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    WrongType,
    Null,
    OutOfRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrapKind {
    /// With each fault for which some engine gives this message.
    IndirectCall(&'static [Fault]),
    /// The same, where Emscripten's JavaScript takes the function from the table.
    HostCall(&'static [Fault]),
    Unreachable,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub text: String,
    pub kind: TrapKind,
}

const WRONG_TYPE: TrapKind = TrapKind::IndirectCall(&[Fault::WrongType]);
const WRONG_TYPE_OR_NULL: TrapKind = TrapKind::IndirectCall(&[Fault::WrongType, Fault::Null]);
const NULL: TrapKind = TrapKind::IndirectCall(&[Fault::Null]);
const OUT_OF_RANGE: TrapKind = TrapKind::IndirectCall(&[Fault::OutOfRange]);

/// The first that occurs counts.
const PHRASES: [(&str, TrapKind); 22] = [
    // V8. Some releases give the second for a null pointer too.
    ("null function or function signature mismatch", WRONG_TYPE_OR_NULL),
    ("function signature mismatch", WRONG_TYPE_OR_NULL),
    ("RuntimeError: null function", NULL),
    ("table index is out of bounds", OUT_OF_RANGE),
    ("invalid index into function table", OUT_OF_RANGE),
    // SpiderMonkey. It gives the third for memory too.
    ("indirect call signature mismatch", WRONG_TYPE),
    ("indirect call to null", NULL),
    ("RuntimeError: index out of bounds", OUT_OF_RANGE),
    ("unreachable executed", TrapKind::Unreachable),
    // JavaScriptCore
    ("call_indirect to a signature that does not match", WRONG_TYPE),
    ("call_indirect to a null table entry", NULL),
    ("Out of bounds call_indirect", OUT_OF_RANGE),
    ("Unreachable code should not be executed", TrapKind::Unreachable),
    // wasmtime
    ("indirect call type mismatch", WRONG_TYPE),
    ("uninitialized element", NULL),
    ("undefined element", OUT_OF_RANGE),
    ("`unreachable` instruction executed", TrapKind::Unreachable),
    ("wasm trap: unreachable", TrapKind::Unreachable),
    // V8 again
    ("RuntimeError: unreachable", TrapKind::Unreachable),
    // Emscripten
    ("getWasmTableEntry(...) is not a function", TrapKind::HostCall(&[Fault::Null])),
    (".get(...) is not a function", TrapKind::HostCall(&[Fault::Null])),
    ("WebAssembly.Table.get(): invalid", TrapKind::HostCall(&[Fault::OutOfRange])),
];
const OTHER_STARTS: [&str; 3] = ["wasm trap: ", "Error: ", "Exception: "];
const MAX_QUOTED: usize = 200;

/// The message in a line, with the text before and after it.
pub fn find(line: &str) -> Option<(&str, Message, &str)> {
    // The linker's warning has the words of V8's trap.
    if line.contains("function signature mismatch: ") {
        return None;
    }
    for (phrase, kind) in PHRASES {
        if let Some((before, after)) = line.split_once(phrase) {
            let text = phrase.trim_start_matches("RuntimeError: ").to_owned();
            return Some((before, Message { text, kind }, after));
        }
    }
    let at = OTHER_STARTS.iter().find_map(|start| line.find(start))?;
    let (before, rest) = line.split_at(line[..at].trim_end_matches(char::is_alphanumeric).len());
    let text = rest[..rest.floor_char_boundary(MAX_QUOTED)].trim_end().to_owned();
    Some((before, Message { text, kind: TrapKind::Other }, rest))
}
