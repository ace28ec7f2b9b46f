//! The three thunks of a signature string, and the stub of an unboxing key, as real wasm, run against a compiler's code.
//!
//! ```text
//! host fills an area --> area-to-call --> compiled callee
//!    compiled caller --> call-to-area --> host reads the area
//!    compiled caller --> import       --> compiled callee
//!    compiled caller --> unboxing     --> compiled callee
//! ```
//!
//! A thunk knows the string and nothing else. The host lays its areas out from the real types and
//! never looks at the string, so a string that says too little shows as a wrong byte.

mod code;
mod hosts;
mod library;
mod plan;
mod runner;
#[cfg(test)]
mod tests;
mod unboxing;

use std::fmt;

pub use library::Library;
pub use runner::{Failure, Symptom, ThunkRunner};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thunk {
    /// `(entry point, area, result)`: loads the arguments, calls the target and stores its result.
    AreaToCall,
    /// Stores its arguments in a fresh area, and hands that to the interpreter.
    CallToArea,
    /// Saves its arguments while a helper resolves the target, then forwards them.
    Import,
    /// Passes on the struct that is in a box, with any context. It has a key of its own.
    Unboxing,
}

impl Thunk {
    const OF_A_STRING: [Thunk; 3] = [Thunk::AreaToCall, Thunk::CallToArea, Thunk::Import];
}

impl fmt::Display for Thunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Thunk::AreaToCall => "area-to-call",
            Thunk::CallToArea => "call-to-area",
            Thunk::Import => "import",
            Thunk::Unboxing => "unboxing",
        })
    }
}
