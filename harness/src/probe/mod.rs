//! From subjects to source text.
//!
//! A subject gives one or more [`Probe`]s. Each is lowered to a [`Function`], whose values have
//! places in memory. The generated code holds no values of its own: it copies between its parameters and
//! those places, which the host fills.
//!
//! `protocol` says what a caller and a callee do, and each language has one writer that spells it. The writer is
//! told the types either by an [`Emitter`], which declares them from the model, or by a front end in `declared`.

mod abi;
mod arrangement;
mod c;
mod function;
mod protocol;
mod rust;
mod source;
mod type_table;
mod zig;

use std::sync::Arc;

pub use c::{C, CValue, CWriter};
pub use function::{Function, Lowering, MAILBOX, Place, Role};
pub use protocol::{CONSUME, LAYOUTS, Namespace, PEER, callee_name, caller_name, import_name};
pub use rust::{Rust, RustWriter};
pub use source::{Defined, Emitter, Piece, ProbeSource, TypeSource};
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
