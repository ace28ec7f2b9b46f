//! Cargo packages, as Cargo builds them for wasm.
//!
//! ```text
//!                            .-> build script, in a copy of its package --> clang --> C files, objects -.
//! Cargo.toml --cargo check--+                                                                            +--> Graph
//!                            '-> rustc --> each crate's command and expansion --------------------------'
//! ```
//!
//! A shim stands before each of those programs, and leaves notes beside their output. Cargo keeps both for as
//! long as they are fresh, and all that it writes goes into the cache.

mod build_files;
mod c_file;
mod cargo;
mod config;
mod copy;
mod environment;
mod error;
mod features;
mod folder;
mod git;
mod graph;
mod manifest;
mod mirror;
mod native;
mod notes;
mod paths;
mod programs;
mod published;
mod rustc_run;
mod secrets;
mod settings;
mod shim;
mod watch;

pub use c_file::CFile;
pub use cargo::BuildRequest;
pub use graph::{Graph, Package};
pub use manifest::{Project, Selection, is_manifest};
pub use native::{NativeKind, NativeSymbol};
pub use notes::{CrateNote, PackageId};
pub use rustc_run::{files_in_dep_info, is_wasm_bindgen_glue};
