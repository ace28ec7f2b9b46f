//! .NET's wasm signature strings.

pub mod compiler;
mod dialect;
mod metadata;
mod runtime;

pub use dialect::{Dialect, Refusal};
