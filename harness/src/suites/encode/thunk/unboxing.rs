//! The unboxing stub of a key, and a function that calls it as virtual dispatch would.
//!
//! ```text
//! compiled caller --> boxer --> stub --> compiled callee
//!
//!         box: | type's context | the struct ...
//! entry point: | method's context | method's entry point | <- the stub's entry point
//! ```
//!
//! The stub knows only its key. The boxer hides the context where the real method has it, so a key that says
//! otherwise makes the stub pass a wrong one.

use wasm_encoder::{Function, InstructionSink};

use super::code::{STACK_POINTER, in_frame};
use super::plan::Plan;
use crate::encoding::{AREA_ALIGN, ContextSource, UnboxingKey};
use crate::model::{Signature, ValueType};
use crate::wasm::{address_add, load, store};

/// The wasm parameter that is `this`, or the box.
const THIS: u32 = 1;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stub {
    /// The number of the method's other thunks.
    pub plan: usize,
    pub key: UnboxingKey,
    /// That of the real method.
    context: Option<ContextSource>,
}

impl Stub {
    pub fn new(plan: usize, key: UnboxingKey, signature: &Signature) -> Stub {
        let source =
            if signature.method.has_method_context { ContextSource::Method } else { ContextSource::Type };
        Stub { plan, key, context: signature.hidden.context.then_some(source) }
    }

    /// `method` is the index of a function of the key's [`UnboxingKey::method_type`].
    pub fn body(&self, address: ValueType, method: u32) -> Function {
        let (key, word) = (&self.key, address.size().cast_signed());
        let (context_index, entry_point) =
            (key.context_index() as u32, key.wasm_type.params.len() as u32 - 1);
        let mut function = Function::new([]);
        let mut code = function.instructions();
        let word_at = |code: &mut InstructionSink, param, offset| {
            address_add(code.local_get(param), address, offset);
            load(code, address, 0);
        };
        for param in 0..=entry_point {
            match key.context.filter(|_| param == context_index) {
                Some(ContextSource::Type) => word_at(&mut code, THIS, 0),
                Some(ContextSource::Method) => word_at(&mut code, entry_point, -2 * word),
                None => {}
            }
            match param {
                THIS => address_add(code.local_get(param), address, word),
                _ if param == entry_point => word_at(&mut code, param, -word),
                _ => _ = code.local_get(param),
            }
        }
        code.call(method).end();
        function
    }

    /// It has the method's wasm type. The word before `this` must be free, to be the header of the box.
    pub fn boxer(&self, plan: &Plan, stub: u32) -> Function {
        let (address, word) = (plan.address, plan.address.size());
        let (context, entry_point) = (plan.buffer.unwrap_or(THIS) + 1, plan.ty.params.len() as u32 - 1);
        in_frame(plan, AREA_ALIGN, |code| {
            address_add(code.local_get(THIS), address, -word.cast_signed());
            code.local_set(THIS);
            if let Some(source) = self.context {
                match source {
                    ContextSource::Type => code.local_get(THIS),
                    ContextSource::Method => code.global_get(STACK_POINTER),
                };
                store(code.local_get(context), address, 0);
            }
            store(code.global_get(STACK_POINTER).local_get(entry_point), address, word);
            for param in (0..entry_point).filter(|&param| self.context.is_none() || param != context) {
                code.local_get(param);
            }
            address_add(code.global_get(STACK_POINTER), address, 2 * word.cast_signed());
            code.call(stub);
        })
    }
}
