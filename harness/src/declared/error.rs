//! Why a header cannot be checked at all.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::finding::Tool;
use crate::model::{Location, Source};
use crate::toolchain::{ToolError, Toolchain};

#[derive(Debug, thiserror::Error)]
pub enum DeclaredError {
    #[error(transparent)]
    Tool(#[from] ToolError),
    #[error(transparent)]
    Check(#[from] crate::pair::CheckError),
    #[error(transparent)]
    Syntax(#[from] crate::casefile::CaseError),
    #[error("cannot read {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: std::io::Error },
    /// The compiler's words start with the location, where it gave one.
    #[error("{tool} does not compile {name}\n{words}")]
    Refused { tool: Arc<Tool>, name: String, words: String },
    #[error("bindgen fails on {}: {message}", path.display())]
    Bindgen { path: PathBuf, message: String },
    #[error("{} declares no function, outside system headers", .0.display())]
    NoFunctions(PathBuf),
    #[error("--bindings needs a rustc among the toolchains")]
    NoRustc,
}

impl DeclaredError {
    /// The place that the compiler's words start with, as in `api.h:3:7: error`.
    pub fn location(&self) -> Option<Location> {
        if let DeclaredError::Syntax(error) = self {
            return error.location().cloned();
        }
        let DeclaredError::Refused { words, .. } = self else { return None };
        let mut parts = words.split(':');
        let source = Source::load(Path::new(parts.next()?)).ok()?;
        let mut numbers = parts.map_while(|part| part.parse::<usize>().ok()?.checked_sub(1));
        let line_start: usize = source.text.split_inclusive('\n').take(numbers.next()?).map(str::len).sum();
        let start = source.text.floor_char_boundary(line_start.saturating_add(numbers.next().unwrap_or(0)));
        Some(Location { span: start..source.text.ceil_char_boundary(start + 1), source })
    }

    pub(super) fn refused(toolchain: &Toolchain, name: &str, words: impl Into<String>) -> DeclaredError {
        DeclaredError::Refused { tool: toolchain.tool.clone(), name: name.to_owned(), words: words.into() }
    }
}
