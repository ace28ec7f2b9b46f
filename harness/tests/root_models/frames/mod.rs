//! CoreCLR's aborted frames. The stack, when the filter of `method.c` allocates:
//!
//! ```text
//! filter          leaves the slots to the frames below
//! inner finally   aborted by its throw; reports the slots, if the decoder lets it
//! outer finally   skipped, as already reported
//! method body     skipped, as already reported; its slots hold the object
//! ```

mod gc_info;
mod tests;

use std::sync::LazyLock;

use super::{compile, judge};
use crate::suites::roots::{Judgement, Options};
use gc_info::GcInfo;

static WASM: LazyLock<Vec<u8>> = LazyLock::new(|| {
    compile(&[include_str!("gc_info.c"), include_str!("dispatch.c"), include_str!("method.c")])
});

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    /// Every encoding has interruptible ranges.
    Old,
    /// That of compiled wasm has none.
    New,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Code {
    Compiled,
    Interpreted,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Thrower {
    Body,
    NestedFinally,
}

/// Checks `method.c`, with its frame described by `info`.
fn run(rule: Rule, code: Code, thrower: Thrower, info: &GcInfo) -> Judgement {
    let (bytes, mut blob) = (info.encode().bytes, [0; 16]);
    blob[..bytes.len()].copy_from_slice(&bytes);
    let switches = [rule == Rule::New, code == Code::Interpreted, thrower == Thrower::NestedFinally];
    let halves = blob.as_chunks().0.iter().copied().map(i64::from_le_bytes);
    let arguments = switches.into_iter().map(i64::from).chain(halves).collect();
    judge(&WASM, &Options { arguments, ..Options::invoking("run") })
}
