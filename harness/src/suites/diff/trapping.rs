//! The exports that trap whenever they are called.
//!
//! An optimiser turns a call of a null pointer into `unreachable`, and leaves no other sign of it. But `abort` looks
//! the same, so these are only named as not checked.

use std::collections::HashMap;

use wasmparser::{FunctionBody, Operator, Result};

use super::recorder::Recorder;
use super::stubs::{self, Stub};
use crate::wasm::{FunctionNames, Unit};

/// How many direct calls are followed from an export.
const MAX_DEPTH: usize = 8;

/// How a function's first straight run of code ends.
#[derive(Clone, Copy)]
enum Exit {
    Trap,
    Call(u32),
    Other,
}

pub fn check(unit: &Unit<'_>, names: &FunctionNames<'_>, recorder: &mut Recorder) -> Result<()> {
    // These are reported as findings.
    let stubs = stubs::find(unit, names).into_iter().filter(|(_, it)| !matches!(it, Stub::Undefined { .. }));
    let mut exits = HashMap::<_, _>::from_iter(stubs.map(|(function, _)| (function, Exit::Other)));
    for &(_, export) in &unit.sections.exports {
        let mut exit = Exit::Call(export);
        for _ in 0..MAX_DEPTH {
            let Exit::Call(function) = exit else { break };
            exit = match (exits.get(&function), unit.sections.body_of(function)) {
                (Some(&known), _) => known,
                (None, Some(body)) => first_exit(body)?,
                (None, None) => Exit::Other,
            };
            exits.insert(function, exit);
        }
        if matches!(exit, Exit::Trap) {
            let reason = "every call traps, from an abort or from a bad call that the optimiser removed";
            recorder.skip(&names.display(export), reason);
        }
    }
    Ok(())
}

fn first_exit(body: &FunctionBody<'_>) -> Result<Exit> {
    for operator in body.get_operators_reader()? {
        match operator? {
            Operator::Unreachable => return Ok(Exit::Trap),
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                return Ok(Exit::Call(function_index));
            }
            operator if is_straight(&operator) => {}
            _ => break,
        }
    }
    Ok(Exit::Other)
}

/// What sets up a frame, the arguments of a call, or a variable.
fn is_straight(operator: &Operator<'_>) -> bool {
    matches!(
        operator,
        Operator::LocalGet { .. }
            | Operator::LocalSet { .. }
            | Operator::LocalTee { .. }
            | Operator::GlobalGet { .. }
            | Operator::GlobalSet { .. }
            | Operator::I32Const { .. }
            | Operator::I64Const { .. }
            | Operator::F32Const { .. }
            | Operator::F64Const { .. }
            | Operator::I32Load { .. }
            | Operator::I64Load { .. }
            | Operator::I32Store { .. }
            | Operator::I64Store { .. }
            | Operator::I32Add
            | Operator::I64Add
            | Operator::I32Sub
            | Operator::I64Sub
            | Operator::Drop
    )
}
