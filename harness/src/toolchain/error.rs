//! Why a tool cannot be used.

use std::io;
use std::path::PathBuf;

use crate::model::{Error, Target};
use crate::process::RunError;

/// A tool is missing or does not work. Where installing something helps, the message says what.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error(transparent)]
    Other(#[from] Error),
    /// The command did not start, or did not end.
    #[error("{error}{}", if error.is_of_machine() { String::new() } else { format!("; {remedy}") })]
    Run { error: RunError, remedy: &'static str },
    /// Discovery ran out of places to look.
    #[error("found no {tool}{}; {remedy}", rejected(.unfit))]
    Missing { tool: &'static str, unfit: Vec<String>, remedy: &'static str },
    /// The command's version output is that of no supported compiler.
    #[error("`{command}` is not {expected}: asked for its version, it says {said:?}; {remedy}")]
    Unknown { command: String, expected: String, said: String, remedy: &'static str },
    /// The compiler runs, but cannot make a wasm module.
    #[error("`{command}` {problem}; {remedy}")]
    Unfit { command: String, problem: String, remedy: &'static str },
    /// The compiler's flags ask for a target that is not supported.
    #[error("`{command}` compiles for {triple}, and the supported targets are {}", Target::list())]
    Target { command: String, triple: String },
    /// `@FILE` or `--config FILE` cannot be read.
    #[error("cannot read the flags in {}: {problem}", path.display())]
    FlagFile { path: PathBuf, problem: String },
    /// A flag adds calls to a library that probes are not linked with.
    #[error(
        "the code from `{command}` needs `{symbol}` from a runtime library, which probes do not have; \
         leave out the flag that instruments it"
    )]
    Instrumented { command: String, symbol: String },
    /// An environment variable names a tool that does not work.
    #[error("{variable} is set, but {error}")]
    Setting { variable: &'static str, error: Box<ToolError> },
    /// `WASM_ABI_TIMEOUT` is malformed.
    #[error("WASM_ABI_TIMEOUT must be a positive number of seconds, not {0:?}")]
    Timeout(String),
    /// A probe's file could not be written or read.
    #[error("cannot use {}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
}

impl ToolError {
    /// Whether the trouble lies with the machine or the run, so that no other compiler would do better.
    pub(super) fn is_general(&self) -> bool {
        matches!(self, ToolError::Timeout(_))
            || matches!(self, ToolError::Run { error, .. } if error.is_of_machine())
    }
}

fn rejected(unfit: &[String]) -> String {
    if unfit.is_empty() { String::new() } else { format!(" (rejected {})", unfit.join(", ")) }
}

impl From<ToolError> for Error {
    fn from(error: ToolError) -> Error {
        Error::new(&error)
    }
}
