//! Signatures read from binaries, and their diff.
//!
//! ```text
//! input: files -> sections -> unit: symbols -> resolve: who meets whom -> diff: findings
//! ```
//!
//! A *unit* is one module or one object file, whether it stands alone or lies in an archive.

mod cause;
mod diff;
mod input;
mod interface;
mod resolve;
mod sections;
mod typed;
mod unit;

pub use diff::diff;
pub use input::{BinaryError, one_line, read_module};
pub use interface::{Import, Interface};
pub use typed::{encoded, load, store};
