//! .NET's wasm signature strings.
//!
//! ```text
//!             compiler
//! Signature -- runtime --> string --Raised::parse--> tokens, a wasm type, a Frame, stand-in types
//!     |       metadata
//!     '--Frame::of--> the Frame that the real types need
//! ```
//!
//! A thunk is made from the string alone, so the two frames must be the same.
//!
//! To change the format, change each encoder in its own terms, and then `raise`. The property test of
//! `cargo test --no-default-features --lib encoding` prints a case file for any call on which the three differ. Once
//! they agree, `cargo test` looks for collisions, and `cargo insta review` shows each string that changed.
//!
//! To find code that the tests would let change, which CI does not do:
//!
//! ```text
//! cargo mutants --no-default-features --test-tool nextest -f 'harness/src/encoding/**' --cargo-arg=--lib -- encoding::
//! ```

pub mod compiler;
mod dialect;
mod frame;
mod metadata;
mod raise;
mod runtime;
#[cfg(test)]
mod tests;

pub use dialect::{Dialect, Refusal};
pub use frame::{AREA_ALIGN, Frame};
pub use metadata::check_interop;
pub use raise::{ContextSource, Lexeme, RaiseError, Raised, Role, StandIns, Token, UnboxingKey};

use crate::model::{Signature, Target};

/// Gives a call's string, or the key if the call is to an [unboxing stub](Signature::unboxing_stub).
pub type Encode = fn(&Signature, Target, Dialect) -> Result<String, Refusal>;

/// The three encoders, by name.
pub const ENCODERS: [(&str, Encode); 3] =
    [("compiler", compiler::encode), ("runtime", runtime::encode), ("metadata", metadata::encode)];
