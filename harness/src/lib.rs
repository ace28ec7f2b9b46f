//! Finds the types that compilers pass differently across a WebAssembly call.

mod encoding;
mod shape;

#[cfg(feature = "run")]
mod cli;
#[cfg(feature = "run")]
mod report;
#[cfg(feature = "run")]
mod toolchain;
