//! Every reason why a module gets no verdict.

use std::io;
use std::num::NonZeroU64;
use std::time::Duration;

use wasm_encoder::reencode;

use crate::model::{Location, SourceError};
use crate::stored::StoredError;

#[derive(Debug, thiserror::Error)]
pub enum RootsError {
    #[error("{0}; the built-in profile is `assemblyscript`")]
    UnreadableProfile(SourceError),
    #[error(transparent)]
    Stored(#[from] StoredError),
    #[error("{problem}")]
    Profile { problem: ProfileProblem, location: Location },
    #[error("truncated, malformed or invalid WebAssembly: {0}")]
    Malformed(#[from] wasmparser::BinaryReaderError),
    #[error("the module has {0}")]
    Unsupported(&'static str),
    #[error(
        "the module lacks what the profile hooks: {}. Build it with its names kept (`--debug` for \
         AssemblyScript, no stripping for C), and with the hooks not inlined",
        quoted(names)
    )]
    MissingHooks { names: Vec<String>, location: Location },
    #[error("cannot rewrite the module: {0}")]
    Rewrite(#[from] reencode::Error),
    #[error("the engine cannot load the module: {0:#}")]
    Engine(wasmtime::Error),
    #[error(
        "cannot supply the imports {}; a profile can list functions under `imports.ignore` or `imports.abort`",
        quoted(.0)
    )]
    Imports(Vec<String>),
    #[error("the module exports no function `{name}`; it exports {}", quoted(exported))]
    UnknownExport { name: String, exported: Vec<String> },
    #[error(
        "`{export}` cannot be checked, because the profile's `exempt` matches its function `{function}`; rename \
         that function, or narrow the pattern"
    )]
    ExemptEntry { export: String, function: String },
    #[error(
        "`{0}` cannot be checked, because the profile hooks it, which makes it exempt; invoke a function that calls it"
    )]
    HookedEntry(String),
    #[error(
        "`{name}` takes ({parameters}), which the arguments {given:?} do not fit; give each with `--arg`"
    )]
    Arguments { name: String, parameters: String, given: Vec<i64> },
    #[error(
        "no collection ran, so nothing was checked: the program made {allocations} allocations, and `--every` \
         is {every}"
    )]
    NoCollection { allocations: u64, every: NonZeroU64 },
    #[error(
        "the program timed out after {} s and {collections} collections; raise `--timeout`, or collect less \
         often with `--every`",
        limit.as_secs_f64()
    )]
    TimedOut { limit: Duration, collections: u64 },
    #[error(
        "the runtime allocated at {0:#x}, over an object that it had freed; the profile must keep freed memory \
         from being reused"
    )]
    Reused(u32),
    #[error(
        "the runtime freed {0:#x}, which no allocation returned; check `alloc.function`, `free.pointer` and \
         `free.offset` in the profile"
    )]
    NeverAllocated(u32),
    #[error(
        "the size of the object at {0:#x} lies outside the memory; check `object.size_at` in the profile"
    )]
    UnreadableSize(u32),
    #[error("the profile quarantines {len} bytes at {start:#x}, which is past the end of memory")]
    PastMemory { start: u32, len: u32 },
    #[error("the run does not match the module that was rewritten; this is a bug in wasm-abi")]
    Diverged,
    #[error("cannot write `{path}`: {cause}")]
    Unwritable { path: String, cause: io::Error },
}

/// What is wrong at one place in a profile.
#[derive(Debug, thiserror::Error)]
pub enum ProfileProblem {
    #[error("this needs either `{0}` or `{1}`, and not both")]
    OneOf(&'static str, &'static str),
    #[error("nothing is ever quarantined: add `[free]`, or a `[[hook]]` that calls `$quarantine`")]
    NothingFreed,
    #[error("`[free]` needs the object's size: give `alloc.size` or `object.size_at`")]
    NoSize,
    #[error("a UTF-16 message needs its size: give `object.size_at`")]
    NoMessageSize,
    #[error("this function is `{found}`, but the profile needs it to {needed}")]
    Signature { found: String, needed: String },
    #[error("this code does not assemble: {0}")]
    Code(String),
}

impl RootsError {
    pub fn location(&self) -> Option<&Location> {
        match self {
            RootsError::Profile { location, .. } | RootsError::MissingHooks { location, .. } => {
                Some(location)
            }
            RootsError::Stored(error) => Some(error.location()),
            _ => None,
        }
    }
}

pub fn quoted(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| format!("`{}`", name.escape_debug())).collect();
    match names.len() {
        0 => "none".to_owned(),
        1..=SHOWN => shown.join(", "),
        all => format!("{} and {} more", shown.join(", "), all - SHOWN),
    }
}
