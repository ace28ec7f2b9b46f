//! Asking Cargo a question, and the messages for a run of it that fails.

use std::path::PathBuf;
use std::process::Command;

use serde::de::DeserializeOwned;

use crate::model::{Error, Result};
use crate::process::{self, Output, RunError};
use crate::toolchain::{ToolError, time_limit};

/// Lines that are shown from each end of a long message of Cargo's.
const LINES_AT_EACH_END: usize = 20;

/// How the lines start that say nothing about a failure, or that name a shim.
const NOISE: [&str; 5] =
    ["Compiling ", "Checking ", "Building ", "warning: build failed", "process didn't exit"];

/// Cargo may download and build many crates.
const TIME_LIMIT_FACTOR: u32 = 60;

pub(super) fn default_cargo() -> PathBuf {
    std::env::var_os("CARGO").map_or("cargo".into(), PathBuf::from)
}

/// `watch` is shown the end of its standard error as it runs.
pub(super) fn run_cargo(cargo: &mut Command, watch: &dyn Fn(&str)) -> Result<Output> {
    let limit = time_limit()?.saturating_mul(TIME_LIMIT_FACTOR);
    process::run_watched(cargo, limit, watch).map_err(cargo_failed)
}

/// What Cargo prints as JSON, or else its complaint.
pub(super) fn answer_of<T: DeserializeOwned>(cargo: &mut Command) -> Result<Result<T, String>> {
    let output = run_cargo(cargo, &|_| {})?;
    Ok(match output.status.success() {
        true => serde_json::from_str(&output.stdout).map_err(|error| error.to_string()),
        false => Err(complaint(&output)),
    })
}

fn cargo_failed(error: RunError) -> Error {
    ToolError::Run { error, remedy: "install Cargo, which comes with Rust, or set CARGO" }.into()
}

/// What a failed run said, from its first error on. A build script's cause comes last, after all its output.
pub(super) fn complaint(output: &Output) -> String {
    // The progress bar is drawn over and over on one line, and then erased.
    let lines = output.stderr.trim().lines().filter_map(|line| line.rsplit('\r').next());
    let lines = lines.map(|line| line.trim_start_matches("\x1b[K"));
    let lines =
        Vec::from_iter(lines.filter(|line| !NOISE.iter().any(|it| line.trim_start().starts_with(it))));
    let lines = &lines[lines.iter().position(|line| line.starts_with("error")).unwrap_or(0)..];
    match lines.len().checked_sub(2 * LINES_AT_EACH_END) {
        Some(omitted @ 1..) => {
            let (head, tail) = (&lines[..LINES_AT_EACH_END], &lines[LINES_AT_EACH_END + omitted..]);
            format!("{}\n  ({omitted} more lines)\n{}", head.join("\n"), tail.join("\n"))
        }
        _ => lines.join("\n").trim_end().to_owned(),
    }
}
