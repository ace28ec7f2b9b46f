//! The bodies of the three thunks.

use wasm_encoder::{Function, Ieee32, Ieee64, InstructionSink};

use super::plan::{CELL, Move, Payload, Plan};
use crate::model::ValueType;
use crate::wasm::{address_add, address_const, encoded, load, store};

/// The function index of `interpret(entry point, area, result)`.
pub const INTERPRET: u32 = 0;
/// The function index of `resolve()`.
pub const RESOLVE: u32 = 1;

/// The index of the only global.
pub const STACK_POINTER: u32 = 0;

/// What is left of a value that was not saved.
pub const CLOBBERED: u8 = 0xcc;

/// In the order of `Thunk::OF_A_STRING`. `target` is the index of a function of the plan's own type.
pub fn bodies(plan: &Plan, target: u32) -> [Function; 3] {
    [area_to_call(plan, target), call_to_area(plan), import(plan, target)]
}

fn area_to_call(plan: &Plan, target: u32) -> Function {
    let (entry_point, area, result, first_slot) = (0, 1, 2, 3);
    let mut function = Function::new_with_locals_types(plan.ty.params.iter().copied().map(encoded));
    let mut code = function.instructions();
    for &Move { param, offset, payload } in &plan.loads {
        code.local_get(area);
        match payload {
            Payload::Slot(ty) => load(&mut code, ty, offset),
            Payload::Struct { .. } => add(&mut code, plan, offset),
        }
        code.local_set(first_slot + param);
    }
    if let Some(param) = plan.stack_pointer {
        code.global_get(STACK_POINTER).local_set(first_slot + param);
    }
    for (param, local) in [(plan.buffer, result), (plan.entry_point, entry_point)] {
        if let Some(param) = param {
            code.local_get(local).local_set(first_slot + param);
        }
    }
    if let Some(&ty) = plan.ty.results.first() {
        code.local_get(result);
        forward(&mut code, plan, first_slot, target);
        store(&mut code, ty, 0);
    } else {
        forward(&mut code, plan, first_slot, target);
    }
    code.end();
    function
}

/// Its frame is the area, then a cell for a result that needs no buffer.
fn call_to_area(plan: &Plan) -> Function {
    in_frame(plan, plan.area_size + CELL, |code| {
        put(code, plan, &plan.stores);
        match plan.entry_point {
            Some(param) => _ = code.local_get(param),
            None => address_const(code, plan.address, 0),
        }
        code.global_get(STACK_POINTER);
        if let Some(param) = plan.buffer {
            code.local_get(param);
        } else {
            add(code.global_get(STACK_POINTER), plan, plan.area_size);
        }
        code.call(INTERPRET);
        if let Some(&ty) = plan.ty.results.first() {
            load(code.global_get(STACK_POINTER), ty, plan.area_size);
        }
    })
}

fn import(plan: &Plan, target: u32) -> Function {
    in_frame(plan, plan.ty.params.len() as u64 * CELL, |code| {
        put(code, plan, &plan.saves);
        code.call(RESOLVE);
        // The helper cannot reach wasm locals, so a thunk that restored nothing would pass without this.
        for (param, &ty) in (0..).zip(&plan.ty.params) {
            clobber(code, param, ty);
        }
        for &Move { param, offset, payload } in &plan.restores {
            if let Payload::Slot(ty) = payload {
                load(code.global_get(STACK_POINTER), ty, offset);
                code.local_set(param);
            }
        }
        forward(code, plan, 0, target);
    })
}

/// A function that runs `inside` with `size` bytes reserved at the stack pointer.
pub fn in_frame(plan: &Plan, size: u64, inside: impl FnOnce(&mut InstructionSink)) -> Function {
    let mut function = Function::new([]);
    let mut code = function.instructions();
    address_add(code.global_get(STACK_POINTER), plan.address, -size.cast_signed());
    code.global_set(STACK_POINTER);
    inside(&mut code);
    add(code.global_get(STACK_POINTER), plan, size);
    code.global_set(STACK_POINTER).end();
    function
}

/// From the parameters into the frame.
fn put(code: &mut InstructionSink, plan: &Plan, moves: &[Move]) {
    for &Move { param, offset, payload } in moves {
        code.global_get(STACK_POINTER);
        match payload {
            Payload::Slot(ty) => store(code.local_get(param), ty, offset),
            Payload::Struct { size } => {
                add(code, plan, offset);
                address_const(code.local_get(param), plan.address, size.cast_signed());
                code.memory_copy(0, 0);
            }
        }
    }
}

fn forward(code: &mut InstructionSink, plan: &Plan, first_slot: u32, target: u32) {
    for local in (first_slot..).take(plan.ty.params.len()) {
        code.local_get(local);
    }
    code.call(target);
}

fn add(code: &mut InstructionSink, plan: &Plan, offset: u64) {
    address_add(code, plan.address, offset.cast_signed());
}

fn clobber(code: &mut InstructionSink, local: u32, ty: ValueType) {
    let bits = i128::from_le_bytes([CLOBBERED; 16]);
    match ty {
        ValueType::I32 => code.i32_const(bits as i32),
        ValueType::I64 => code.i64_const(bits as i64),
        ValueType::F32 => code.f32_const(Ieee32::new(bits as u32)),
        ValueType::F64 => code.f64_const(Ieee64::new(bits as u64)),
        ValueType::V128 => code.v128_const(bits),
    };
    code.local_set(local);
}
