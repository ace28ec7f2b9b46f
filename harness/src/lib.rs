//! Finds the WebAssembly calls that break because bindings or compilers disagree.
//!
//! Most of it is the `wasm-abi` command. The library offers two parts for a `#[test]` to call: `Check`
//! compares a crate or its bindings with C, and `Gate` checks encoders of .NET's wasm signature strings.
//! Both need the default feature, `run`.

#![cfg_attr(
    not(feature = "run"),
    allow(unused, reason = "without `run`, the type model and the encoders are built only to be tested")
)]

mod assembly;
mod casefile;
mod encoding;
mod model;

#[cfg(feature = "run")]
mod cache_store;
#[cfg(feature = "run")]
mod call;
#[cfg(feature = "run")]
mod cli;
#[cfg(feature = "run")]
mod declared;
#[cfg(feature = "run")]
mod finding;
#[cfg(feature = "run")]
mod known;
#[cfg(feature = "run")]
mod libclang;
#[cfg(feature = "run")]
mod package;
#[cfg(feature = "run")]
mod pair;
#[cfg(feature = "run")]
mod probe;
#[cfg(feature = "run")]
mod process;
#[cfg(feature = "run")]
mod render;
#[cfg(feature = "run")]
mod reproducer;
#[cfg(feature = "run")]
mod shrink;
#[cfg(feature = "run")]
mod stored;
#[cfg(feature = "run")]
mod suites;
#[cfg(feature = "run")]
mod toolchain;
#[cfg(feature = "run")]
mod toolset;
#[cfg(feature = "run")]
mod wasm;
#[cfg(feature = "run")]
mod wording;

#[cfg(fuzzing)]
#[doc(hidden)]
pub use assembly::exercise as exercise_assembly;
#[cfg(feature = "run")]
#[doc(hidden)]
pub use cli::main;
pub use encoding::Dialect;
#[cfg(feature = "run")]
pub use suites::api::{Error, Report};
#[cfg(feature = "run")]
pub use suites::check::Check;
#[cfg(feature = "run")]
pub use suites::encode::{Gate, request};
