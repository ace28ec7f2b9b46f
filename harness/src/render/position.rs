//! Lines and columns for many locations, with one pass over each source.

use std::collections::HashMap;
use std::iter;
use std::sync::Arc;

use serde::Serialize;

use crate::model::{Location, Source};

/// Bytes between marks. A table of lines would not do, since a source may be one long line.
const STRIDE: usize = 256;

/// Both count from 1, the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Default)]
pub struct Positions {
    /// Keyed by address. Holding the source keeps its address from being reused.
    marks: HashMap<usize, (Arc<Source>, Vec<Position>)>,
}

impl Positions {
    /// Such as `ffi.rs:2:7`.
    pub fn name(&mut self, location: &Location) -> String {
        let Position { line, column } = self.of(location);
        format!("{}:{line}:{column}", location.source.name)
    }

    pub fn of(&mut self, location: &Location) -> Position {
        let source = &location.source;
        let text = source.text.as_bytes();
        let (_, marks) =
            self.marks.entry(Arc::as_ptr(source).addr()).or_insert_with(|| (source.clone(), marks(text)));
        let offset = location.span.start.min(text.len());
        marks[offset / STRIDE].after(&text[offset - offset % STRIDE..offset])
    }
}

fn marks(text: &[u8]) -> Vec<Position> {
    let mut chunks = text.chunks(STRIDE);
    iter::successors(Some(Position { line: 1, column: 1 }), |mark| Some(mark.after(chunks.next()?))).collect()
}

impl Position {
    fn after(self, bytes: &[u8]) -> Position {
        bytes.iter().fold(self, |at, byte| match byte {
            b'\n' => Position { line: at.line + 1, column: 1 },
            // The later bytes of a UTF-8 character.
            0x80..0xc0 => at,
            _ => Position { column: at.column + 1, ..at },
        })
    }
}
