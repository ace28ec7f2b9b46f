//! The encoder that reads binary signatures.
//!
//! A runtime sees neither source nor a compiler's layouts. It has a blob of declarations, from which it
//! works out every size itself, and it writes into memory that its caller owns:
//!
//! ```text
//! Signature --blob::serialise--> bytes --loader::write_string--> the caller's buffer
//! ```
//!
//! It shares no layout, classification or token code with the other encoders, so that their agreement
//! is evidence.

mod blob;
mod loaded;
mod loader;
#[cfg(test)]
mod tests;

use super::{Dialect, Refusal};
use crate::model::{Signature, Target};

/// The signature's string in this dialect.
pub fn encode(signature: &Signature, target: Target, dialect: Dialect) -> Result<String, Refusal> {
    let blob = blob::serialise(signature);
    let needed = loader::write_string(&blob, target, dialect, &mut [])?;
    let mut buffer = vec![0; needed];
    loader::write_string(&blob, target, dialect, &mut buffer)?;
    Ok(buffer.into_iter().map(char::from).collect())
}
