//! The map of the one memory that all the modules of a batch share.
//!
//! ```text
//! 0          WIRE   MAILBOX
//! | pointees | wire | mailbox | data 0 | data 1 | .. | caller's stack | callee's stack | result buffer |
//! ```
//!
//! Whatever is not in use holds [poison](super::poison), so that a write to it shows.

use std::ops::Range;

use crate::probe::{Function, MAILBOX};

/// One cell holds any wasm value, and wasm allows 1,000 parameters.
pub const WIRE_CELL: u64 = 16;
pub const WIRE: u64 = MAILBOX - 1024 * WIRE_CELL;

/// Between regions, and on each side of the result buffer.
pub const GUARD: u64 = 256;

/// What the C ABI promises of the stack pointer.
pub const STACK_ALIGN: u64 = 16;

/// What the C ABI lets a leaf function use below the stack pointer, without moving it.
pub const RED_ZONE: u64 = 128;

/// How far the stacks move, at most, from one round to another.
const STACK_DRIFT: u64 = 4 * STACK_ALIGN;

const PAGE: u64 = 1 << 16;

/// For the constants that a compiler adds of its own accord.
const SPARE_DATA: u64 = 4096;

#[derive(Clone, Copy, Debug)]
pub struct Arena {
    data: u64,
    data_len: u64,
    caller_top: u64,
    callee_top: u64,
    buffer: u64,
    pub pages: u64,
}

/// The two stacks of one call.
#[derive(Clone, Debug)]
pub struct Stacks {
    pub caller: Range<u64>,
    pub callee: Range<u64>,
}

impl Arena {
    /// Room for any one of `functions` at a time, and for `modules` that each have `data_len` bytes of tables.
    pub fn new<'a>(functions: impl Iterator<Item = &'a Function>, modules: usize, data_len: u64) -> Arena {
        let most = functions.map(Function::bytes).max().unwrap_or(0);
        let data = (MAILBOX + 3 * most + GUARD).next_multiple_of(GUARD);
        let data_len = (data_len + SPARE_DATA).next_multiple_of(GUARD);
        let stack_len = (stack_len(most) + 2 * GUARD).next_multiple_of(GUARD);
        let caller_top = data + modules as u64 * data_len + stack_len;
        let callee_top = caller_top + stack_len;
        let buffer = callee_top + 2 * GUARD;
        Arena {
            data,
            data_len,
            caller_top,
            callee_top,
            buffer,
            pages: (buffer + 3 * most + GUARD).div_ceil(PAGE),
        }
    }

    /// The bytes of static data that each module may have.
    pub fn data_len(&self) -> u64 {
        self.data_len
    }

    pub fn data_base(&self, module: usize) -> u64 {
        self.data + module as u64 * self.data_len
    }

    /// The tops move from round to round, so that no side can count on more than 16-byte alignment.
    pub fn stacks(&self, function: &Function, round: usize) -> Stacks {
        let shift = STACK_ALIGN + STACK_ALIGN * round as u64 % STACK_DRIFT;
        let below = |top: u64| top - shift - stack_len(function.bytes())..top - shift;
        Stacks { caller: below(self.caller_top), callee: below(self.callee_top) }
    }

    /// An address with that alignment and no more.
    pub fn result_buffer(&self, align: u64) -> u64 {
        self.buffer.next_multiple_of(2 * align) + align
    }

    /// What lies at an address, for a report of a stray write.
    pub fn describe(&self, address: u64) -> &'static str {
        match address {
            ..MAILBOX => "near address 0",
            _ if address < self.data => "beside the values",
            _ if address < self.caller_top + GUARD => "in static data or beyond the caller's stack",
            _ => "beyond the callee's stack",
        }
    }
}

impl Stacks {
    /// The ranges beside each stack that are out of bounds in this round, but may be stack in another.
    pub fn margins(&self) -> impl Iterator<Item = Range<u64>> {
        [&self.caller, &self.callee]
            .into_iter()
            .flat_map(|stack| [stack.start - STACK_DRIFT..stack.start, stack.end..stack.end + STACK_DRIFT])
    }
}

/// Unoptimised code keeps several copies of each value.
fn stack_len(value_bytes: u64) -> u64 {
    4096 + 6 * value_bytes
}
