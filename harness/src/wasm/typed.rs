//! Writing wasm for a value of any type.

use wasm_encoder::{InstructionSink, MemArg, MemoryType, ValType};

use crate::model::ValueType;

pub fn encoded(ty: ValueType) -> ValType {
    match ty {
        ValueType::I32 => ValType::I32,
        ValueType::I64 => ValType::I64,
        ValueType::F32 => ValType::F32,
        ValueType::F64 => ValType::F64,
        ValueType::V128 => ValType::V128,
    }
}

/// A memory of any size, with addresses of that type.
pub fn memory_type(address: ValueType) -> MemoryType {
    let memory64 = address == ValueType::I64;
    MemoryType { minimum: 1, maximum: None, memory64, shared: false, page_size_log2: None }
}

/// Pushes an address, an offset or a size.
pub fn address_const(code: &mut InstructionSink, address: ValueType, value: i64) {
    if address == ValueType::I64 {
        code.i64_const(value)
    } else {
        code.i32_const(value as i32)
    };
}

/// Adds to the address that is on the operand stack.
pub fn address_add(code: &mut InstructionSink, address: ValueType, offset: i64) {
    address_const(code, address, offset);
    if address == ValueType::I64 {
        code.i64_add()
    } else {
        code.i32_add()
    };
}

pub fn load(code: &mut InstructionSink, ty: ValueType, offset: u64) {
    let at = MemArg { offset, align: 0, memory_index: 0 };
    match ty {
        ValueType::I32 => code.i32_load(at),
        ValueType::I64 => code.i64_load(at),
        ValueType::F32 => code.f32_load(at),
        ValueType::F64 => code.f64_load(at),
        ValueType::V128 => code.v128_load(at),
    };
}

pub fn store(code: &mut InstructionSink, ty: ValueType, offset: u64) {
    let at = MemArg { offset, align: 0, memory_index: 0 };
    match ty {
        ValueType::I32 => code.i32_store(at),
        ValueType::I64 => code.i64_store(at),
        ValueType::F32 => code.f32_store(at),
        ValueType::F64 => code.f64_store(at),
        ValueType::V128 => code.v128_store(at),
    };
}
