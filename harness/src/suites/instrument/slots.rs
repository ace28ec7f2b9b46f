//! What a module's active element segments put in a table.

use wasmparser::{ElementKind, Operator};

use super::module::Module;
use crate::model::Result;
use crate::wasm::{element_functions, only_operator};

/// A gap of up to this many slots is cheaper to list than a second run is to search.
const MAX_GAP: u64 = 64;

/// Consecutive slots. Where runs overlap, the later one holds.
pub struct Run<'a> {
    /// The instructions that give the first slot. A position-independent module reads a global here.
    pub offset: &'a [u8],
    /// The first slot, if those are one constant.
    first: Option<u64>,
    /// `None` for a slot that is empty, or whose function is not known before the module runs.
    pub functions: Vec<Option<u32>>,
}

pub fn runs<'a>(module: &Module<'a>, table: u32) -> Result<Vec<Run<'a>>> {
    let mut runs = Vec::<Run>::new();
    for element in &module.contents.elements {
        let ElementKind::Active { table_index, offset_expr } = &element.kind else { continue };
        if table_index.unwrap_or(0) != table {
            continue;
        }
        let functions = element_functions(element.items.clone())?;
        let first = match only_operator(offset_expr) {
            Some(Operator::I32Const { value }) => Some(value.cast_unsigned().into()),
            Some(Operator::I64Const { value }) => Some(value.cast_unsigned()),
            _ => None,
        };
        if let Some(last) = runs.last_mut()
            && let Some(start) = first.zip(last.first).and_then(|(first, before)| first.checked_sub(before))
            && start <= last.functions.len() as u64 + MAX_GAP
        {
            let slots = start as usize..start as usize + functions.len();
            last.functions.resize(last.functions.len().max(slots.end), None);
            last.functions[slots].copy_from_slice(&functions);
        } else {
            let expression = offset_expr.get_binary_reader().range();
            // Without its `end`.
            runs.push(Run { offset: &module.wasm[expression.start..expression.end - 1], first, functions });
        }
    }
    Ok(runs)
}
