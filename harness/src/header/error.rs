//! Why a header cannot be checked at all.

use std::path::PathBuf;
use std::sync::Arc;

use crate::report::Party;
use crate::toolchain::{ToolError, Toolchain};

#[derive(Debug, thiserror::Error)]
pub enum HeaderError {
    #[error(transparent)]
    Tool(#[from] ToolError),
    #[error("cannot read {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: std::io::Error },
    /// The compiler's words start with the location, where it gave one.
    #[error("{party} does not compile {name}\n{words}")]
    Refused { party: Arc<Party>, name: String, words: String },
    #[error("bindgen fails on {}: {message}", path.display())]
    Bindgen { path: PathBuf, message: String },
    #[error("{} declares no function, outside system headers", .0.display())]
    NoFunctions(PathBuf),
    #[error("{0} needs a C header among the paths, as in `wasm-abi check api.h`")]
    NoHeader(&'static str),
    #[error("--bindings needs a rustc among the toolchains")]
    NoRustc,
}

impl HeaderError {
    pub(super) fn refused(toolchain: &Toolchain, name: &str, words: impl Into<String>) -> HeaderError {
        HeaderError::Refused { party: toolchain.party.clone(), name: name.to_owned(), words: words.into() }
    }
}
