//! Where in a call a fault lies, so that a known divergence excuses its own fault and no other.

use crate::model::WasmType;

/// One thing that went wrong. Values are numbered as in `Signature::types`: the parameters, then the result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Blame {
    /// One of these values is at fault.
    OneOf(Vec<usize>),
    /// The values that make these two wasm types differ.
    Difference([WasmType; 2]),
    /// Every built-in encoder says that the format has no string for the call.
    NoString,
}

impl Blame {
    /// The fault lies in no value's type.
    pub const ELSEWHERE: Blame = Blame::OneOf(Vec::new());

    pub fn value(index: usize) -> Blame {
        Blame::OneOf(vec![index])
    }
}
