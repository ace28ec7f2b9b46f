//! The syntax of a Rust file that is not a case file.

use std::sync::Arc;

use super::{on_parser_thread, text};
use crate::model::{Result, Source};

impl Source {
    /// Parses it within the limits of a case file. Spans mean something only inside `read`.
    pub fn with_syntax<Syntax: syn::parse::Parse, T: Send>(
        self: &Arc<Self>,
        read: impl FnOnce(Syntax) -> T + Send,
    ) -> Result<T> {
        on_parser_thread(self, || Ok(read(text::parse(self)?)))
    }
}
