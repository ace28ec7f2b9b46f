//! How a caller really passed each value, read from the raw wasm arguments of one call.
//!
//! No rule of any ABI is used: an argument travels by pointer if an address stands in its place.

use std::ops::Range;

use super::machine::{Guest, Raw, number};
use super::values::Value;
use crate::model::WasmType;
use crate::probe::{Function, MAILBOX};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Travel {
    /// The wasm parameter that points to the result buffer.
    pub buffer: Option<usize>,
    /// One for each of the function's named parameters, for as long as there are wasm parameters.
    pub params: Vec<How>,
    /// Whether that accounts for every parameter on both sides. If not, as when a struct is spread
    /// field by field, only the start of `params` can be trusted.
    pub is_complete: bool,
}

/// How one argument is passed. The numbers are indices of wasm parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum How {
    Nothing,
    Direct(Range<usize>),
    Pointer(usize),
}

impl Travel {
    pub fn observe(
        function: &Function,
        values: &[Value],
        ty: &WasmType,
        args: &[Raw],
        guest: &Guest,
    ) -> Travel {
        let (address_type, memory_len) = (guest.address_type(), guest.memory().len());
        let address_at = |index: usize| {
            let address = *args.get(index).filter(|_| ty.params.get(index) == Some(&address_type))?;
            (Raw::from(MAILBOX)..memory_len as Raw).contains(&address).then_some(address)
        };
        let is_returned_in_memory =
            ty.results.is_empty() && function.result.iter().any(|place| place.layout.size > 0);
        let buffer = function
            .buffer
            .or(is_returned_in_memory.then_some(0))
            .filter(|&index| address_at(index).is_some());

        let (mut params, mut next) = (Vec::new(), 0);
        for value in values.iter().take(function.named().len()) {
            next += usize::from(buffer == Some(next));
            let first = next;
            let own_bits = number(value.bytes.get(..address_type.size() as usize).unwrap_or(&value.bytes));
            if value.bytes.is_empty() {
                params.push(How::Nothing);
            } else if address_at(first).is_some_and(|address| address != own_bits) {
                params.push(How::Pointer(first));
                next += 1;
            } else if first < args.len() {
                let mut covered = 0;
                while let Some(slot) = ty.params.get(next).filter(|_| covered < value.bytes.len() as u64) {
                    covered += slot.size();
                    next += 1;
                }
                params.push(How::Direct(first..next));
            }
        }
        next += usize::from(buffer == Some(next));
        // The variadic arguments take one more, which points to them all.
        next += usize::from(function.fixed.is_some());
        let is_complete = next == args.len() && params.len() == function.named().len();
        Travel { buffer, params, is_complete }
    }
}
