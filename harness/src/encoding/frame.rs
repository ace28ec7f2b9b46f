//! The argument area: where the arguments of a call lie in memory.
//!
//! ```text
//! 0      8         16             24
//! | this | context | continuation | argument 0 | argument 1 | ...
//! ```
//!
//! Each entry starts at its own alignment, clamped to between 8 and 16, and takes its size rounded up
//! to 8. Structs lie inline. The result buffer, and what `p` adds, take no room.

use super::{Role, Token};
use crate::model::{Layouts, Result, Signature, Target, View};

/// The alignment of the area itself, and so the most that an entry can have.
pub const AREA_ALIGN: u64 = 16;

/// The least alignment of an entry, and the unit of its size.
const CELL: u64 = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    pub entries: Vec<FrameEntry>,
    /// The end of the last entry.
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameEntry {
    pub role: Role,
    /// `None` in a frame that was laid out from the real types.
    pub token: Option<Token>,
    pub offset: u64,
    /// The room that it takes: a multiple of 8.
    pub size: u64,
}

impl Frame {
    /// The area that the real types need. No string has a part in it.
    pub fn of(signature: &Signature, target: Target) -> Result<Frame> {
        let mut frame = Frame::default();
        let hidden = signature.hidden;
        for (present, role) in [
            (hidden.this, Role::This),
            (hidden.context, Role::Context),
            (hidden.continuation, Role::Continuation),
        ] {
            if present {
                frame.push(role, None, target.pointer_size, target.pointer_size);
            }
        }
        let mut layouts = Layouts::new(target, View::Declared);
        for (index, ty) in signature.params.iter().enumerate() {
            let layout = layouts.of(ty)?;
            frame.push(Role::Argument(index), None, layout.size, layout.argument_align());
        }
        Ok(frame)
    }

    pub(super) fn push(&mut self, role: Role, token: Option<Token>, size: u64, align: u64) {
        let align = if size == 0 { CELL } else { align.clamp(CELL, AREA_ALIGN) };
        let (offset, size) = (self.size.next_multiple_of(align), size.next_multiple_of(CELL));
        self.entries.push(FrameEntry { role, token, offset, size });
        self.size = offset + size;
    }

    /// The offset of each argument, without the hidden ones.
    pub fn offsets(&self) -> Vec<u64> {
        let arguments = self.entries.iter().filter(|entry| matches!(entry.role, Role::Argument(_)));
        arguments.map(|entry| entry.offset).collect()
    }

    /// Whether one thunk can serve both. Roles do not count: a string cannot tell a context from a
    /// first argument.
    pub fn coincides_with(&self, other: &Frame) -> bool {
        let place = |entry: &FrameEntry| (entry.offset, entry.size);
        self.entries.iter().map(place).eq(other.entries.iter().map(place))
    }
}
