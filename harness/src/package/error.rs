//! The messages for a run of Cargo that fails.

use crate::model::Error;
use crate::process::{Output, RunError};
use crate::toolchain::ToolError;

/// Lines that are shown from each end of a long message of Cargo's.
const LINES_AT_EACH_END: usize = 20;

pub(super) fn cargo_failed(error: RunError) -> Error {
    ToolError::Run { error, remedy: "install Cargo, which comes with Rust, or set CARGO" }.into()
}

/// What a failed run said, from its first error on. A build script's cause comes last, after all its output.
pub(super) fn complaint(output: &Output) -> String {
    let lines = Vec::from_iter(output.stderr.trim().lines());
    let lines = &lines[lines.iter().position(|line| line.starts_with("error")).unwrap_or(0)..];
    match lines.len().checked_sub(2 * LINES_AT_EACH_END) {
        Some(omitted @ 1..) => {
            let (head, tail) = (&lines[..LINES_AT_EACH_END], &lines[LINES_AT_EACH_END + omitted..]);
            format!("{}\n  ({omitted} more lines)\n{}", head.join("\n"), tail.join("\n"))
        }
        _ => lines.join("\n"),
    }
}
