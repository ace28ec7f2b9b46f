//! Wasm values, as bits.

use std::fmt;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use super::case::Case;
use crate::model::ValueType;

const F32_EXPONENT: u32 = f32::INFINITY.to_bits();
const F64_EXPONENT: u64 = f64::INFINITY.to_bits();
const F32_QUIET: u32 = 1 << 22;
const F64_QUIET: u64 = 1 << 51;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WasmValue {
    I32(u32),
    I64(u64),
    F32(u32),
    F64(u64),
    V128(u128),
}

impl WasmValue {
    pub fn ty(self) -> ValueType {
        match self {
            WasmValue::I32(_) => ValueType::I32,
            WasmValue::I64(_) => ValueType::I64,
            WasmValue::F32(_) => ValueType::F32,
            WasmValue::F64(_) => ValueType::F64,
            WasmValue::V128(_) => ValueType::V128,
        }
    }

    /// As it lies in memory.
    pub fn bytes(self) -> Vec<u8> {
        match self {
            WasmValue::I32(bits) | WasmValue::F32(bits) => bits.to_le_bytes().into(),
            WasmValue::I64(bits) | WasmValue::F64(bits) => bits.to_le_bytes().into(),
            WasmValue::V128(bits) => bits.to_le_bytes().into(),
        }
    }
}

/// The constant instruction. Rust prints a float with enough digits to read it back exactly.
impl fmt::Display for WasmValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nan =
            |is_negative, payload: u64| format!("{}nan:{payload:#x}", if is_negative { "-" } else { "" });
        let text = match *self {
            WasmValue::I32(bits) => format!("{bits:#010x}"),
            WasmValue::I64(bits) => format!("{bits:#018x}"),
            WasmValue::F32(bits) => match f32::from_bits(bits) {
                float if float.is_nan() => nan(float.is_sign_negative(), (bits % (2 * F32_QUIET)).into()),
                float => format!("{float:e}"),
            },
            WasmValue::F64(bits) => match f64::from_bits(bits) {
                float if float.is_nan() => nan(float.is_sign_negative(), bits % (2 * F64_QUIET)),
                float => format!("{float:e}"),
            },
            WasmValue::V128(bits) => {
                format!(
                    "i32x4 {}",
                    [0, 32, 64, 96].map(|at| format!("{:#010x}", (bits >> at) as u32)).join(" ")
                )
            }
        };
        write!(f, "({}.const {text})", self.ty())
    }
}

/// The values of one case. They follow from the case alone, so it is the same in any file, and what
/// an earlier case left on the machine's stack is never the right answer.
pub struct ValueStream {
    random: ChaCha8Rng,
    edge: bool,
}

impl ValueStream {
    pub fn of(case: &Case) -> ValueStream {
        let seed = blake3::hash(case.to_string().as_bytes());
        ValueStream { random: ChaCha8Rng::from_seed(seed.into()), edge: case.edge_values }
    }

    pub fn fresh(&mut self, ty: ValueType) -> WasmValue {
        match ty {
            ValueType::I32 if self.edge => WasmValue::I32(self.random.next_u32() | 0xffff_0000),
            ValueType::I32 => WasmValue::I32(self.random.next_u32()),
            ValueType::I64 if self.edge => WasmValue::I64(self.random.next_u64() | 0xffff_ffff_8000_0000),
            ValueType::I64 => WasmValue::I64(self.random.next_u64()),
            ValueType::F32 => WasmValue::F32(self.float()),
            // Without the exponent's lowest bit, a float is finite.
            ValueType::F64 if !self.edge => WasmValue::F64(self.random.next_u64() & !(2 * F64_QUIET)),
            ValueType::F64 => WasmValue::F64(self.random.next_u64() & !F64_QUIET | F64_EXPONENT | 1),
            ValueType::V128 => {
                WasmValue::V128((0..4).fold(0, |bits, _| bits << 32 | u128::from(self.float())))
            }
        }
    }

    pub fn list(&mut self, types: &[ValueType]) -> Vec<WasmValue> {
        types.iter().map(|&ty| self.fresh(ty)).collect()
    }

    fn float(&mut self) -> u32 {
        let bits = self.random.next_u32();
        if self.edge { bits & !F32_QUIET | F32_EXPONENT | 1 } else { bits & !(2 * F32_QUIET) }
    }
}
