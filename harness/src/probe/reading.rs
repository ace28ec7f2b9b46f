//! A bitfield that the receiving side reads by name, which equal bytes say nothing about.

use std::ops::Range;

use super::Role;

#[derive(Clone, Debug)]
pub struct Reading {
    /// The value that holds it.
    pub role: Role,
    /// Such as `step.delta`.
    pub path: String,
    /// Within the value: from 1 to 64 of them.
    pub bits: Range<u64>,
    pub is_signed: bool,
    /// Where the side writes what it read, widened to an `i64`.
    pub cell: u64,
}

impl Reading {
    pub const CELL_SIZE: u64 = 8;

    /// What the bitfield holds in these bytes.
    pub fn within(&self, bytes: &[u8]) -> i64 {
        let bit = |n: u64| bytes.get((n / 8) as usize).is_some_and(|byte| byte >> (n % 8) & 1 == 1);
        let sign = if self.is_signed && self.bits.clone().next_back().is_some_and(bit) { -1 } else { 0 };
        self.bits.clone().rev().fold(sign, |number, n| number << 1 | i64::from(bit(n)))
    }
}
