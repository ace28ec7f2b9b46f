//! Function types as wasm sees them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    I32,
    I64,
    F32,
    F64,
    V128,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct WasmType {
    pub params: Vec<ValueType>,
    pub results: Vec<ValueType>,
}

impl ValueType {
    pub fn size(self) -> u64 {
        match self {
            ValueType::I32 | ValueType::F32 => 4,
            ValueType::I64 | ValueType::F64 => 8,
            ValueType::V128 => 16,
        }
    }

    /// Such as `(i32 i64)`.
    pub fn list(types: &[ValueType]) -> String {
        format!("({})", types.iter().map(ValueType::to_string).collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            ValueType::I32 => "i32",
            ValueType::I64 => "i64",
            ValueType::F32 => "f32",
            ValueType::F64 => "f64",
            ValueType::V128 => "v128",
        })
    }
}

impl fmt::Display for WasmType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let results = match self.results.as_slice() {
            [only] => only.to_string(),
            results => ValueType::list(results),
        };
        f.pad(&format!("{} -> {results}", ValueType::list(&self.params)))
    }
}
