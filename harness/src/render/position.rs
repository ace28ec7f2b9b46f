//! Lines and columns for many locations, with one pass over each source.

use std::collections::HashMap;
use std::sync::Arc;

use line_index::{LineIndex, TextSize, WideEncoding};

use crate::model::{Location, Source};

/// Both count from 1, the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Default)]
pub struct Positions {
    /// Keyed by address. Holding the source keeps its address from being reused.
    indices: HashMap<usize, (Arc<Source>, LineIndex)>,
}

impl Positions {
    /// Such as `ffi.rs:2:7`.
    pub fn name(&mut self, location: &Location) -> String {
        let Position { line, column } = self.of(location);
        format!("{}:{line}:{column}", location.source.name)
    }

    pub fn of(&mut self, location: &Location) -> Position {
        let source = &location.source;
        let (_, index) = self
            .indices
            .entry(Arc::as_ptr(source).addr())
            .or_insert_with(|| (source.clone(), LineIndex::new(&source.text)));
        let at = index.line_col(TextSize::new(source.text.floor_char_boundary(location.span.start) as u32));
        let column = index.to_wide(WideEncoding::Utf32, at).map_or(at.col, |wide| wide.col);
        Position { line: at.line as usize + 1, column: column as usize + 1 }
    }
}
