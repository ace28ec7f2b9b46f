//! Functions of which each toolchain has a declaration of its own, as with a header and its bindings.

use super::Status;
use crate::finding::Tool;
use crate::probe::{Emitter, Function};

/// Stands in for the language's emitter and for the table of layouts. Functions are named by their
/// index in the batch.
pub trait Declared: Sync {
    fn emitter(&self, tool: &Tool) -> Option<Box<dyn Emitter + '_>>;

    /// What is known before a probe is built.
    fn status(&self, index: usize, tool: &Tool) -> Status;

    /// The call that both tools mean, or how their types differ. `None` if one has no declaration.
    fn agree(&self, index: usize, tools: [&Tool; 2]) -> Option<Result<&Function, Conflict>>;
}

/// Two declarations that do not describe the same bytes.
pub struct Conflict {
    pub cause: String,
    pub notes: Vec<String>,
}
