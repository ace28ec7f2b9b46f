//! A Cargo package, as Cargo would build it for wasm.
//!
//! ```text
//! Cargo.toml --cargo check--> build script --cc--> the shim notes each C file   --> `CFile`s
//!                         '-> rustc on the crate -> the shim notes the command  --> `RustcRun`
//! ```
//!
//! Neither the C library nor the crate itself is built here. All that Cargo writes goes into the cache.

mod build;
mod c_file;
mod error;
mod manifest;
mod mirror;
mod published;
mod rustc_run;

pub use build::{Build, Mode};
pub use c_file::CFile;
pub use manifest::{Package, Selection, is_manifest};
pub use rustc_run::RustcRun;

/// Beside a build script's `OUT_DIR`: the folder in which the shim notes its C files.
const C_NOTES: &str = "wasm-abi-c";
/// Separates the words of a list in a variable or in a note of the shim's.
const SEPARATOR: &str = "\u{1f}";
