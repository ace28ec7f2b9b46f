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
mod exercise;
mod fault;
mod machine;
mod travel;
mod values;

pub use arena::{Arena, Stacks};
pub use backend::Backend;
pub use exercise::{Exercise, PairRunner};
pub use fault::{Effect, Fault, Mismatch};
pub use machine::{Engine, Guest, Host, LoadError, Raw, Runnable, SharedHost, Trap, number};
pub use travel::{How, Travel};
pub use values::{Value, rounds};
