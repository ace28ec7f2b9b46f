//! Finds the types that compilers pass differently across a WebAssembly call.
//!
//! Most of it is the `wasm-abi` command. The library offers one part: `Gate`, which checks encoders of
//! .NET's wasm signature strings from a `#[test]`. It needs the default feature, `run`.

#![cfg_attr(
    not(feature = "run"),
    allow(unused, reason = "without `run`, the type model and the encoders are built only to be tested")
)]

mod encoding;
mod shape;

#[cfg(feature = "run")]
mod call;
#[cfg(feature = "run")]
mod check;
#[cfg(feature = "run")]
mod cli;
#[cfg(feature = "run")]
mod engines;
#[cfg(feature = "run")]
mod explain;
#[cfg(feature = "run")]
mod gate;
#[cfg(feature = "run")]
mod header;
#[cfg(feature = "run")]
mod module;
#[cfg(feature = "run")]
mod probe;
#[cfg(feature = "run")]
mod report;
#[cfg(feature = "run")]
mod reproducer;
#[cfg(feature = "run")]
mod roots;
#[cfg(feature = "run")]
mod search;
#[cfg(feature = "run")]
mod stored;
#[cfg(feature = "run")]
mod thunk;
#[cfg(feature = "run")]
mod toolchain;

#[cfg(feature = "run")]
#[doc(hidden)]
pub use cli::main;
pub use encoding::Dialect;
#[cfg(feature = "run")]
pub use gate::{Error, Gate, Report, request};
