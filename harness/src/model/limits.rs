//! How much a case may ask for. Input past a limit is refused, with the limit's name.

use std::fmt;

/// Bytes in one case file.
pub const MAX_TEXT: u64 = 16 << 20;
/// Types within types. Every walk over a type recurses, and relies on this.
pub const MAX_NESTING: usize = 64;
/// Bytes in a value that is passed or returned.
pub const MAX_VALUE: u64 = 1 << 20;
/// Fields of a passed type when it is written out in full, an array's element counted once.
/// Unions and empty types can multiply these without taking any room.
pub const MAX_FIELDS: u64 = 1 << 22;
/// The limit of the WebAssembly JavaScript interface, which engines share.
pub const MAX_WASM_PARAMS: u64 = 1000;
/// Brackets within brackets, in any syntax: room for the deepest type inside modules and attributes.
pub const MAX_BRACKETS: usize = 4 * MAX_NESTING;
/// Tokens in a chain such as `1 + 1 + ...`, each of which may be a level of the syntax tree.
pub const MAX_CHAIN: usize = 4096;

/// A limit that was passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Text,
    Nesting,
    Value,
    Fields,
    WasmParams,
    Brackets,
    Chain,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::Text => write!(f, "{} MiB of case text", MAX_TEXT >> 20),
            Limit::Nesting => write!(f, "{MAX_NESTING} levels of nesting"),
            Limit::Value => write!(f, "{} MiB for a value passed or returned", MAX_VALUE >> 20),
            Limit::Fields => write!(f, "{MAX_FIELDS} fields in a value that is written out in full"),
            Limit::WasmParams => {
                write!(f, "{},{:03} wasm parameters", MAX_WASM_PARAMS / 1000, MAX_WASM_PARAMS % 1000)
            }
            Limit::Brackets => {
                write!(f, "{MAX_NESTING} levels of nesting for a type, and {MAX_BRACKETS} for any brackets")
            }
            Limit::Chain => {
                write!(f, "{MAX_NESTING} levels of nesting for a type, and {MAX_CHAIN} tokens for any chain")
            }
        }
    }
}
