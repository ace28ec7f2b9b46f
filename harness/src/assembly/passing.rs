//! How .NET passes marshalled values to a wasm function.
//!
//! A struct whose only field fills it is passed as that field. Any other goes by a pointer to a copy, and is
//! returned through a buffer that comes first. Unlike in C, that includes an empty struct and an `Int128`.

use super::{Layout, NativeCall, Shape};
use crate::model::{Scalar, ValueType, WasmType};

impl Layout {
    /// The scalar that the type is passed as, or `None` if it is passed by pointer.
    pub fn passed_as(&self) -> Option<Scalar> {
        match &self.shape {
            Shape::Scalar(scalar) => Some(*scalar),
            Shape::Pointer(_) => Some(Scalar::Usize),
            Shape::Array { element, len: 1 } => element.passed_as(),
            Shape::Struct(fields) if let [only] = &fields[..] => {
                only.layout.passed_as().filter(|_| only.layout.size == self.size)
            }
            _ => None,
        }
    }

    /// `None` if it goes by pointer.
    pub fn value_type(&self) -> Option<ValueType> {
        Some(match self.passed_as()? {
            Scalar::F32 => ValueType::F32,
            Scalar::F64 => ValueType::F64,
            _ if self.size == 8 => ValueType::I64,
            _ => ValueType::I32,
        })
    }
}

impl NativeCall {
    /// `address` is the type of a pointer.
    pub fn wasm_type(&self, address: ValueType) -> WasmType {
        let result = self.result.as_ref().map(|it| it.value_type());
        let buffer = (result == Some(None)).then_some(address);
        let params = self.params.iter().map(|it| it.value_type().unwrap_or(address));
        WasmType {
            params: buffer.into_iter().chain(params).collect(),
            results: Vec::from_iter(result.flatten()),
        }
    }
}
