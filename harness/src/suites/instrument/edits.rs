//! Changing bytes without removing any, and knowing where the others went.

use std::collections::BTreeMap;
use std::ops::Range;

use super::additions::encoded;

/// Offsets are those of the original bytes throughout.
#[derive(Default)]
pub struct Edits {
    bytes: Vec<u8>,
    /// Each goes at the end of what comes before its offset.
    insertions: BTreeMap<usize, Vec<u8>>,
}

/// How far the bytes from each offset on have moved, in order.
#[derive(Default)]
pub struct Moves(Vec<(u64, u64)>);

impl Edits {
    pub fn of(bytes: &[u8]) -> Edits {
        Edits { bytes: bytes.to_vec(), insertions: BTreeMap::new() }
    }

    pub fn insert(&mut self, offset: usize, bytes: Vec<u8>) {
        self.insertions.insert(offset, bytes);
    }

    /// The new bytes must be no fewer. Returns how many more they are.
    pub fn replace(&mut self, old: Range<usize>, mut new: Vec<u8>) -> usize {
        let rest = new.split_off(old.len());
        let growth = rest.len();
        if growth > 0 {
            self.insert(old.end, rest);
        }
        self.bytes[old].copy_from_slice(&new);
        growth
    }

    /// A little-endian number. `None` if it does not fit.
    pub fn set_fixed(&mut self, field: Range<usize>, value: u64) -> Option<()> {
        let bytes = value.to_le_bytes();
        let (low, high) = bytes.split_at_checked(field.len())?;
        self.bytes.get_mut(field)?.copy_from_slice(low);
        high.iter().all(|&byte| byte == 0).then_some(())
    }

    /// An unsigned LEB128, which is padded or grows as needed. Returns by how much it grew.
    pub fn set_leb(&mut self, field: Range<usize>, value: u64) -> usize {
        let mut bytes = encoded(&value);
        while bytes.len() < field.len() {
            if let Some(last) = bytes.last_mut() {
                *last |= 0x80;
            }
            bytes.push(0);
        }
        self.replace(field, bytes)
    }

    pub fn moves(&self) -> Moves {
        let distances = self.insertions.iter().scan(0, |distance, (&offset, bytes)| {
            *distance += bytes.len() as u64;
            Some((offset as u64, *distance))
        });
        Moves(distances.collect())
    }

    pub fn finish(self) -> Vec<u8> {
        let growth: usize = self.insertions.values().map(Vec::len).sum();
        let (mut result, mut copied) = (Vec::with_capacity(self.bytes.len() + growth), 0);
        for (offset, bytes) in self.insertions {
            result.extend(&self.bytes[copied..offset]);
            result.extend(bytes);
            copied = offset;
        }
        result.extend(&self.bytes[copied..]);
        result
    }
}

impl Moves {
    pub fn new_offset(&self, offset: u64) -> u64 {
        let before = &self.0[..self.0.partition_point(|&(from, _)| from <= offset)];
        offset.saturating_add(before.last().map_or(0, |&(_, distance)| distance))
    }
}
