//! Signatures read from binaries.

mod interface;

pub use interface::{Import, Interface, ModuleError};
