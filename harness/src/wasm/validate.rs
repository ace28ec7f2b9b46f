//! Whether an engine would accept a binary.

use wasmparser::{
    BinaryReaderError, FuncValidatorAllocations, Operator, Parser, ValidPayload, Validator, WasmFeatures,
};

use super::input::{malformed, one_line};
use super::unit::Unit;
use crate::model::{Error, Result, format_err};

/// A direct call whose arguments do not have the types that its callee takes.
pub struct BadCall {
    pub caller: u32,
    pub callee: u32,
    pub error: BinaryReaderError,
}

impl Unit<'_> {
    /// Returns the bad calls, at most one for each function. Any other flaw is an error.
    pub fn validate(&self) -> Result<Vec<BadCall>> {
        let invalid = |place: String, error| {
            format_err!("{}: invalid WebAssembly{place}, which no engine will load: {error}", self.file)
        };
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        let (mut bad_calls, mut allocations) = (Vec::new(), FuncValidatorAllocations::default());
        for payload in Parser::new(0).parse_all(self.wasm) {
            let valid = payload.and_then(|payload| validator.payload(&payload));
            let ValidPayload::Func(function, body) = valid.map_err(|error| invalid(String::new(), error))?
            else {
                continue;
            };
            let (caller, mut function) = (function.index, function.into_validator(allocations));
            if let Err(error) = function.validate(&body) {
                match self.callee_at(error.offset()) {
                    Some(callee) => bad_calls.push(BadCall { caller, callee, error }),
                    None => return Err(invalid(format!(" in `{}`", one_line(&self.name_of(caller))), error)),
                }
            }
            allocations = function.into_allocations();
        }
        Ok(bad_calls)
    }

    pub fn malformed(&self, error: BinaryReaderError) -> Error {
        malformed(&self.file, error)
    }

    fn callee_at(&self, offset: usize) -> Option<u32> {
        let code = wasmparser::BinaryReader::new(self.wasm.get(offset..)?, offset);
        match wasmparser::OperatorsReader::new(code).read().ok()? {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                self.sections.type_of(function_index).is_ok().then_some(function_index)
            }
            _ => None,
        }
    }
}
