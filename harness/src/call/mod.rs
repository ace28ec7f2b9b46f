//! Running a caller against a callee, with the host between them.
//!
//! ```text
//! host --> caller --raw wasm values--> host --the same values--> callee
//!                                       |
//!                       sees how each value travels, swaps in a guarded
//!                       result buffer, and gives the callee its own stack
//! ```

mod adapter;
mod arena;
mod backend;
mod crossing;
mod engine;
mod error;
mod exercise;
mod failure;
mod fault;
mod machine;
mod poison;
#[cfg(test)]
mod tests;
mod travel;
mod values;

pub use arena::{Arena, Stacks};
pub use backend::{Backend, has_ample_address_space};
pub use engine::{Engine, Runnable};
pub use error::{CallError, Trap};
pub use exercise::{Exercise, PairRunner};
pub use failure::{Convention, Disagreement, Failure, Passing, SplitVectors, Symptom};
pub use fault::{Effect, Fault, Mismatch};
pub use machine::{Guest, Host, Raw, SharedHost, number};
pub use travel::{How, Travel};
pub use values::{Value, rounds};
