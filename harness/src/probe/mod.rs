//! From subjects to source text.
//!
//! A subject gives one or more [`Probe`]s. Each is lowered to a [`Function`], whose values have
//! places in memory, and an [`Emitter`] writes a caller and a callee for it. The generated code holds
//! no values of its own: it copies between its parameters and those places, which the host fills.

mod abi;
mod arrangement;
mod bodies;
mod c;
mod function;
mod rust;
mod source;
mod type_table;
mod zig;

use std::sync::Arc;

pub use c::{C, STACK_PROTECTOR};
pub use function::{Function, Lowering, MAILBOX, Place, Role};
pub use rust::Rust;
pub use source::{
    CONSUME, Defined, Emitter, LAYOUTS, PEER, Piece, ProbeSource, TypeSource, callee_name, caller_name,
    import_name,
};
pub use type_table::{TypeKey, TypeTable};
pub use zig::Zig;

use crate::finding::{Arrangement, Call};
use crate::model::{Shape, Subject};

/// One function to check.
#[derive(Clone, Debug)]
pub struct Probe<'a> {
    pub subject: &'a Subject,
    pub call: Call,
}

impl<'a> Probe<'a> {
    /// A declared function as written, or a type in each standard arrangement.
    pub fn all_of(subject: &'a Subject, lowering: &mut Lowering) -> Vec<Probe<'a>> {
        let probe = |arrangement, signature| Probe {
            subject,
            call: Call { arrangement, signature: Arc::new(signature) },
        };
        match &subject.shape {
            Shape::Function(signature) => {
                let shifted = arrangement::after_an_int(signature)
                    .map(|it| probe(Some(Arrangement::AfterALeadingInt), it));
                [probe(None, signature.clone())].into_iter().chain(shifted).collect()
            }
            Shape::Type(ty) => arrangement::standard(ty, lowering)
                .into_iter()
                .map(|(name, signature)| probe(Some(name), signature))
                .collect(),
        }
    }
}
