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
