//! Atomic instructions as plain ones. The engine is built without threads, and one thread cannot tell.

use wasm_encoder::{BlockType, InstructionSink, MemArg};
use wasmparser::Operator;

use super::instruction;

/// `operands` are the locals that hold the operands. `old` is a spare `i32` local and a spare `i64` one.
pub fn lower(operator: &Operator, operands: &[u32], old: [u32; 2], sink: &mut InstructionSink) {
    // A fence has neither, and needs no code.
    let (Some(memarg), [address, values @ ..]) = (instruction::memarg(operator), operands) else { return };
    let name = instruction::name(operator);
    let is_wide = name.starts_with("i64") || name.ends_with("wait64");
    let cell = Cell {
        at: MemArg { offset: memarg.offset, align: 0, memory_index: memarg.memory },
        width: 1 << memarg.max_align,
        is_wide,
    };
    let (address, old) = (*address, old[usize::from(is_wide)]);
    sink.local_get(address).i32_const(memarg.offset as i32).i32_add().i32_const(cell.width - 1).i32_and();
    sink.if_(BlockType::Empty).unreachable().end();
    cell.load(sink.local_get(address)).local_set(old);

    let action = name.rsplit('.').next().unwrap_or_default().trim_end_matches("_u");
    match (action, values) {
        ("notify", _) => sink.i32_const(0),
        // Nobody can wake it, so it finds another value (1) or times out (2).
        ("wait32" | "wait64", &[expected, _]) => {
            cell.equal(sink.local_get(old).local_get(expected)).i32_const(1).i32_add()
        }
        ("cmpxchg", &[expected, new]) => {
            cell.equal(cell.wrap(sink.local_get(old).local_get(expected))).if_(BlockType::Empty);
            cell.store(sink.local_get(address).local_get(new)).end().local_get(old)
        }
        ("xchg", &[new]) => cell.store(sink.local_get(address).local_get(new)).local_get(old),
        (_, &[new]) if action.starts_with("store") => cell.store(sink.local_get(address).local_get(new)),
        (_, &[value]) => {
            cell.combine(action, sink.local_get(address).local_get(old).local_get(value));
            cell.store(sink).local_get(old)
        }
        _ => sink.local_get(old),
    };
}

/// The bytes that an instruction works on.
struct Cell {
    at: MemArg,
    width: i32,
    /// Whether its values are `i64`.
    is_wide: bool,
}

type Sink<'s, 'code> = &'s mut InstructionSink<'code>;

impl Cell {
    fn load<'s, 'c>(&self, sink: Sink<'s, 'c>) -> Sink<'s, 'c> {
        match (self.is_wide, self.width) {
            (false, 1) => sink.i32_load8_u(self.at),
            (false, 2) => sink.i32_load16_u(self.at),
            (false, _) => sink.i32_load(self.at),
            (true, 1) => sink.i64_load8_u(self.at),
            (true, 2) => sink.i64_load16_u(self.at),
            (true, 4) => sink.i64_load32_u(self.at),
            (true, _) => sink.i64_load(self.at),
        }
    }

    fn store<'s, 'c>(&self, sink: Sink<'s, 'c>) -> Sink<'s, 'c> {
        match (self.is_wide, self.width) {
            (false, 1) => sink.i32_store8(self.at),
            (false, 2) => sink.i32_store16(self.at),
            (false, _) => sink.i32_store(self.at),
            (true, 1) => sink.i64_store8(self.at),
            (true, 2) => sink.i64_store16(self.at),
            (true, 4) => sink.i64_store32(self.at),
            (true, _) => sink.i64_store(self.at),
        }
    }

    /// Cuts a value down to the width.
    fn wrap<'s, 'c>(&self, sink: Sink<'s, 'c>) -> Sink<'s, 'c> {
        let mask = (u64::MAX >> (64 - 8 * self.width)).cast_signed();
        if self.is_wide { sink.i64_const(mask).i64_and() } else { sink.i32_const(mask as i32).i32_and() }
    }

    fn equal<'s, 'c>(&self, sink: Sink<'s, 'c>) -> Sink<'s, 'c> {
        if self.is_wide { sink.i64_eq() } else { sink.i32_eq() }
    }

    fn combine<'s, 'c>(&self, action: &str, sink: Sink<'s, 'c>) -> Sink<'s, 'c> {
        match (self.is_wide, action) {
            (false, "add") => sink.i32_add(),
            (false, "sub") => sink.i32_sub(),
            (false, "and") => sink.i32_and(),
            (false, "or") => sink.i32_or(),
            (false, _) => sink.i32_xor(),
            (true, "add") => sink.i64_add(),
            (true, "sub") => sink.i64_sub(),
            (true, "and") => sink.i64_and(),
            (true, "or") => sink.i64_or(),
            (true, _) => sink.i64_xor(),
        }
    }
}
