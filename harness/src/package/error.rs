//! Why a package cannot be checked.

use std::io;
use std::path::{Path, PathBuf};

use crate::model::{Location, SourceError};
use crate::process::{Output, RunError};
use crate::stored::StoredError;
use crate::toolchain::ToolError;

/// Lines that are shown from each end of a long message of Cargo's.
const LINES_AT_EACH_END: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error(transparent)]
    Tool(#[from] ToolError),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Settings(#[from] StoredError),
    #[error("cannot write to {}: {error}", path.display())]
    Unwritable { path: PathBuf, error: io::Error },
    #[error("Cargo cannot read {}\n{message}", manifest.display())]
    Manifest { manifest: PathBuf, message: String },
    #[error("{} is a workspace; choose one of its packages with --package: {}", manifest.display(), members.join(", "))]
    Workspace { manifest: PathBuf, members: Vec<String> },
    #[error("`{0}` has no library, and not exactly one binary, so there is no one crate to check")]
    NoCrate(String),
    #[error("rustc cannot build a program for this machine, as build scripts need; install a C linker\n{0}")]
    Host(String),
    #[error("Cargo cannot build `{package}` for {triple}\n{message}")]
    Build { package: String, triple: &'static str, message: String },
}

impl PackageError {
    pub fn location(&self) -> Option<Location> {
        if let PackageError::Settings(error) = self { Some(error.location().clone()) } else { None }
    }

    pub(super) fn unwritable(path: &Path) -> impl Fn(io::Error) -> PackageError {
        |error| PackageError::Unwritable { path: path.to_owned(), error }
    }

    pub(super) fn of_cargo(error: RunError) -> PackageError {
        ToolError::Run { error, remedy: "install Cargo, which comes with Rust, or set CARGO" }.into()
    }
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
