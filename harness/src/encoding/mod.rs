//! .NET's wasm signature strings.

mod dialect;
mod metadata;
mod runtime;

pub use dialect::{Dialect, Refusal};
