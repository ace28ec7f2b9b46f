//! Writing wasm for a value of any type.

use wasm_encoder::{InstructionSink, MemArg, ValType};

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
