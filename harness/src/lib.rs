//! Finds the types that compilers pass differently across a WebAssembly call.

mod encoding;
mod shape;

#[cfg(feature = "run")]
mod call;
#[cfg(feature = "run")]
mod check;
#[cfg(feature = "run")]
mod cli;
#[cfg(feature = "run")]
mod explain;
#[cfg(feature = "run")]
mod gate;
#[cfg(feature = "run")]
mod module;
#[cfg(feature = "run")]
mod probe;
#[cfg(feature = "run")]
mod report;
#[cfg(feature = "run")]
mod thunk;
#[cfg(feature = "run")]
mod toolchain;

#[cfg(feature = "run")]
#[doc(hidden)]
pub use cli::main;
