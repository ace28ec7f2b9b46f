//! Encodes the part of CoreCLR's GC info that wasm frames use. The decoder is `gc_info.c`.

use std::ops::Range;

const HAS_BASE_REGISTER: i64 = 0x40;
const FRAME_BASE: i64 = 2;
pub const INTERIOR: i32 = 1;
pub const PINNED: i32 = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GcInfo {
    pub code_length: i32,
    pub base_register: i32,
    /// The interruptible code, in order. `None` in an encoding that has no ranges, and so no count of them.
    pub ranges: Option<Vec<Range<i32>>>,
    /// Untracked, so they hold throughout the method and its funclets.
    pub slots: Vec<Slot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub offset: i32,
    pub flags: i32,
}

/// Bits fill each byte from its low end.
#[derive(Default)]
pub struct Blob {
    pub bytes: Vec<u8>,
    pub bits: usize,
}

impl GcInfo {
    pub fn encode(&self) -> Blob {
        let mut blob = Blob::default();
        blob.fixed(1, 1); // A fat header.
        blob.fixed(10, HAS_BASE_REGISTER);
        blob.unsigned(6, self.code_length);
        blob.unsigned(3, self.base_register);
        blob.unsigned(4, 0); // Safe points.
        if let Some(ranges) = &self.ranges {
            blob.unsigned(1, ranges.len() as i32);
            let mut end = 0;
            for range in ranges {
                blob.unsigned(5, range.start - end);
                blob.unsigned(5, range.end - range.start - 1);
                end = range.end;
            }
        }
        blob.fixed(1, 0); // Registers.
        blob.fixed(1, (!self.slots.is_empty()).into());
        if !self.slots.is_empty() {
            blob.unsigned(5, 0); // Tracked slots.
            blob.unsigned(5, self.slots.len() as i32);
        }
        for slot in &self.slots {
            blob.fixed(2, FRAME_BASE);
            blob.signed(6, slot.offset);
            blob.fixed(2, slot.flags.into());
        }
        blob
    }
}

impl Blob {
    fn fixed(&mut self, width: u32, value: i64) {
        for bit in 0..width {
            self.bytes.resize(self.bits / 8 + 1, 0);
            self.bytes[self.bits / 8] |= u8::from(value >> bit & 1 == 1) << (self.bits % 8);
            self.bits += 1;
        }
    }

    fn unsigned(&mut self, width: u32, value: i32) {
        self.groups(width, value.into(), 0..1 << width);
    }

    fn signed(&mut self, width: u32, value: i32) {
        self.groups(width, value.into(), -(1 << (width - 1))..1 << (width - 1));
    }

    /// The lowest group comes first, and a bit after each says whether more follow.
    fn groups(&mut self, width: u32, value: i64, last: Range<i64>) {
        let has_more = !last.contains(&value);
        self.fixed(width, value);
        self.fixed(1, has_more.into());
        if has_more {
            self.groups(width, value >> width, last);
        }
    }
}
