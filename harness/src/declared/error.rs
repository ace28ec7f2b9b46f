//! Why declarations cannot be checked at all.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dwarf::DwarfError;
use crate::finding::Tool;
use crate::model::{Error, Location, Source};
use crate::pair::CheckError;
use crate::toolchain::{ToolError, Toolchain};

#[derive(Debug, thiserror::Error)]
pub enum DeclaredError {
    #[error(transparent)]
    Tool(#[from] ToolError),
    #[error(transparent)]
    Check(#[from] CheckError),
    #[error(transparent)]
    Other(#[from] Error),
    #[error("cannot read {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: std::io::Error },
    #[error("{} is past the limit of {} MiB for a header, with all that it includes", path.display(), limit >> 20)]
    TooLarge { path: PathBuf, limit: u64 },
    #[error("{0} does not compile as C, and looks like C++; to read it as that, add `-- -x c++`")]
    Cpp(String),
    /// The compiler's message starts with the location, where it gave one.
    #[error("{tool} does not compile {name}\n{message}")]
    Refused { tool: Arc<Tool>, name: String, message: String },
    #[error("cannot read what rustc makes of {name}: {error}")]
    Expansion { name: String, error: Error },
    #[error("{tool} fails when it is asked to measure the declared types: {message}")]
    Survey { tool: Arc<Tool>, message: String },
    #[error("cannot read the types in an object file from {tool}: {error}")]
    DebugInfo { tool: Arc<Tool>, error: DwarfError },
    #[error("libclang fails on {name}: {message}")]
    Libclang { name: String, message: String },
    #[error("bindgen fails on {name}: {message}")]
    Bindgen { name: String, message: String },
    #[error("{} declares no function, outside system headers", .0.display())]
    NoFunctions(PathBuf),
    #[error("--bindings needs a rustc among the toolchains; add one, such as `--toolchain rustc`")]
    NoRustc,
    #[error(
        "{cause}, so there is nothing to compare it with\nname its header, as in `wasm-abi check include/api.h \
         --bindings Cargo.toml`, or turn on a feature such as `vendored` or `static` with --features"
    )]
    NoCSide { cause: String },
}

impl DeclaredError {
    /// Whether the cause lies in what is checked, and not in a tool or in wasm-abi.
    pub(super) fn is_of_input(&self) -> bool {
        matches!(
            self,
            Self::Unreadable { .. }
                | Self::TooLarge { .. }
                | Self::Cpp(_)
                | Self::Refused { .. }
                | Self::Libclang { .. }
                | Self::Expansion { .. }
        )
    }

    /// Whether a compiler's first error is in this file.
    pub(super) fn is_within(&self, path: &Path) -> bool {
        matches!(self, DeclaredError::Refused { message, .. } if message.starts_with(&format!("{}:", path.display())))
    }

    /// The place that the compiler's message starts with, as in `api.h:3:7: error`.
    pub fn location(&self) -> Option<Location> {
        let DeclaredError::Refused { message, .. } = self else { return None };
        location_in(message)
    }

    pub(super) fn refused(toolchain: &Toolchain, name: &str, message: impl Into<String>) -> DeclaredError {
        DeclaredError::Refused {
            tool: toolchain.tool.clone(),
            name: name.to_owned(),
            message: message.into(),
        }
    }

    pub(super) fn survey(toolchain: &Toolchain, error: impl ToString) -> DeclaredError {
        DeclaredError::Survey { tool: toolchain.tool.clone(), message: error.to_string() }
    }

    pub(super) fn debug_info(toolchain: &Toolchain) -> impl Fn(DwarfError) -> DeclaredError {
        |error| DeclaredError::DebugInfo { tool: toolchain.tool.clone(), error }
    }
}

/// Reads `FILE:LINE:COLUMN: ...`. The file's name may have colons too, as on Windows.
pub fn location_in(message: &str) -> Option<Location> {
    let mut parts = message.split(": ").next()?.rsplitn(3, ':');
    let mut number = || parts.next()?.parse::<usize>().ok()?.checked_sub(1);
    let (column, line) = (number()?, number()?);
    let source = Source::load(Path::new(parts.next()?)).ok()?;
    let line_start: usize = source.text.split_inclusive('\n').take(line).map(str::len).sum();
    let start = source.text.floor_char_boundary(line_start.saturating_add(column));
    Some(Location { span: start..source.text.ceil_char_boundary(start + 1), source })
}

impl From<DeclaredError> for Error {
    fn from(error: DeclaredError) -> Error {
        match error {
            DeclaredError::Other(error) => error,
            _ => Error::new(&error).at(error.location()),
        }
    }
}
