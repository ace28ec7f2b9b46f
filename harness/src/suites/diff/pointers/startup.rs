//! What the linker's own functions do before a program runs: copy passive segments, and relocate.
//!
//! They compute only with constants and globals, so reading them in the order of their text is enough.

use std::collections::{HashMap, HashSet};

use wasmparser::{Operator, Result};

use super::table::{FunctionTable, MEMORY_BASE};
use crate::wasm::Unit;

/// What a dynamic linker calls to relocate static data. The second is the name before LLVM 12.
const RELOCATORS: [&str; 2] = ["__wasm_apply_data_relocs", "__wasm_apply_relocs"];

/// An operand stack on which only constants, globals and their sums are known.
#[derive(Default)]
pub struct Evaluator {
    stack: Vec<Option<u64>>,
    locals: HashMap<u32, Option<u64>>,
}

impl Evaluator {
    pub fn pop(&mut self) -> Option<u64> {
        self.stack.pop().flatten()
    }

    pub fn apply(&mut self, operator: &Operator<'_>, globals: &[Option<u64>]) {
        let value = match *operator {
            Operator::I32Const { value } => Some(value.cast_unsigned().into()),
            Operator::I64Const { value } => Some(value.cast_unsigned()),
            Operator::GlobalGet { global_index } => globals.get(global_index as usize).copied().flatten(),
            Operator::I32Add | Operator::I64Add => self.pop().zip(self.pop()).map(|(a, b)| a.wrapping_add(b)),
            Operator::LocalGet { local_index } => self.locals.get(&local_index).copied().flatten(),
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                let value = self.pop();
                self.locals.insert(local_index, value);
                if matches!(operator, Operator::LocalSet { .. }) {
                    return;
                }
                value
            }
            _ => return self.stack.clear(),
        };
        self.stack.push(value);
    }
}

pub fn relocators(unit: &Unit<'_>) -> impl Iterator<Item = u32> {
    unit.sections.exports.iter().filter(|(name, _)| RELOCATORS.contains(name)).map(|&(_, function)| function)
}

/// `passive` has every data segment, by index.
pub fn run<'a>(
    table: &mut FunctionTable<'a>,
    unit: &Unit<'a>,
    start: Option<u32>,
    passive: &[&'a [u8]],
) -> Result<()> {
    let (relocators, mut seen) = (Vec::from_iter(relocators(unit)), HashSet::new());
    for root in start.into_iter().chain(relocators.iter().copied()) {
        let mut read = |function| match seen.insert(function) {
            true => read_function(table, unit, function, relocators.contains(&root), passive),
            false => Ok(Vec::new()),
        };
        for callee in read(root)? {
            read(callee)?;
        }
    }
    Ok(())
}

/// Returns the functions that it calls.
fn read_function<'a>(
    table: &mut FunctionTable<'a>,
    unit: &Unit<'a>,
    function: u32,
    is_relocator: bool,
    passive: &[&'a [u8]],
) -> Result<Vec<u32>> {
    let (mut evaluator, mut callees) = (Evaluator::default(), Vec::new());
    let Some(body) = unit.sections.body_of(function) else { return Ok(callees) };
    for operator in body.get_operators_reader()? {
        match operator? {
            Operator::GlobalSet { global_index } => {
                if let Some(address) = evaluator.pop().filter(|&it| it >= MEMORY_BASE)
                    && let Some(global) = table.globals.get_mut(global_index as usize)
                {
                    *global = Some(address);
                }
            }
            Operator::I32Store { memarg } | Operator::I64Store { memarg } if is_relocator => {
                let (value, base) = (evaluator.pop(), evaluator.pop());
                table.relocated.extend(base.map(|base| (base.wrapping_add(memarg.offset), value)));
            }
            Operator::MemoryInit { data_index, mem: 0 } => {
                let (_length, source, target) = (evaluator.pop(), evaluator.pop(), evaluator.pop());
                let data = passive.get(data_index as usize).copied().filter(|_| source == Some(0));
                table.segments.extend(target.zip(data));
            }
            Operator::Call { function_index } => callees.push(function_index),
            operator => evaluator.apply(&operator, &table.globals),
        }
    }
    Ok(callees)
}
