//! The key of an unboxing stub, which spells the stub's wasm type.
//!
//! ```text
//! key   = "U" ["G" | "M"] (value | "v" ["r"]) value*
//! value = i | l | f | d | V
//! ```
//!
//! The parameters are the stack pointer, the box, the result buffer if there is an `r`, the method's own,
//! and the entry point. The context is not among them, since the stub supplies it.

use super::RaiseError;
use super::parse::Flaw;
use crate::model::limits::{Limit, MAX_WASM_PARAMS};
use crate::model::{Target, ValueType, WasmType};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UnboxingKey {
    pub context: Option<ContextSource>,
    pub has_buffer: bool,
    pub wasm_type: WasmType,
}

/// Where a stub finds the context that its target takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ContextSource {
    /// `UG`: the type's, which is the first word of the box
    Type,
    /// `UM`: the method's, two words before the stub's entry point
    Method,
}

impl UnboxingKey {
    pub fn parse(key: &str, target: Target) -> Result<UnboxingKey, RaiseError> {
        let (context, result_at) = match key.as_bytes() {
            [b'U', b'G', ..] => (Some(ContextSource::Type), 2),
            [b'U', b'M', ..] => (Some(ContextSource::Method), 2),
            [b'U', ..] => (None, 1),
            _ => return Err(Flaw::NoKey.at(0)),
        };
        let value_at = |at: usize| match key.as_bytes().get(at) {
            Some(b'i') => Ok(ValueType::I32),
            Some(b'l') => Ok(ValueType::I64),
            Some(b'f') => Ok(ValueType::F32),
            Some(b'd') => Ok(ValueType::F64),
            Some(b'V') => Ok(ValueType::V128),
            _ => Err(Flaw::NoKey.at(at)),
        };
        let has_buffer = key[result_at..].starts_with("vr");
        let results = if key[result_at..].starts_with('v') { vec![] } else { vec![value_at(result_at)?] };
        let params_at = result_at + 1 + usize::from(has_buffer);
        let params = (params_at..key.len()).map(value_at).collect::<Result<Vec<_>, _>>()?;
        if params.len() as u64 > MAX_WASM_PARAMS {
            return Err(Flaw::Limit(Limit::WasmParams).at(params_at + MAX_WASM_PARAMS as usize));
        }
        let parsed = UnboxingKey { context, has_buffer, wasm_type: WasmType { params, results } };
        let (params, leading) = (&parsed.wasm_type.params, parsed.context_index());
        let mut pointers = (0..leading).chain([params.len().saturating_sub(1).max(leading)]);
        match pointers.find(|&index| params.get(index) != Some(&target.address_type())) {
            Some(index) => Err(Flaw::NoPointer.at(params_at + index)),
            None => Ok(parsed),
        }
    }

    /// Where a context goes among the wasm parameters.
    pub fn context_index(&self) -> usize {
        2 + usize::from(self.has_buffer)
    }

    /// The wasm type with which the stub calls the method.
    pub fn method_type(&self, target: Target) -> WasmType {
        let mut ty = self.wasm_type.clone();
        if self.context.is_some() {
            ty.params.insert(self.context_index(), target.address_type());
        }
        ty
    }
}
