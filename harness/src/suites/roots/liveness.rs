//! Whether a local still matters after a call. One that is never read again did not lose the object.

use wasmparser::Operator;

use super::error::diverged;
use super::program::Program;
use crate::model::Result;

/// Whether some path from the call at `site` reads `local` before it writes it.
pub fn is_read_after(program: &Program, site: u32, local: u32) -> Result<bool> {
    let body = program.body_at(site).ok_or_else(diverged)?;
    let code = body.code.get_operators_reader()?.into_iter_with_offsets().collect::<Result<Vec<_>, _>>()?;
    let successors = successors(code.iter().map(|(operator, _)| operator))?;
    let mut seen = vec![false; code.len()];
    let mut pending = Vec::from_iter(code.iter().position(|&(_, offset)| offset == site as usize));
    while let Some(at) = pending.pop() {
        let Some((operator, _)) = code.get(at) else { continue };
        match *operator {
            _ if std::mem::replace(&mut seen[at], true) => {}
            Operator::LocalGet { local_index } if local_index == local => return Ok(true),
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index }
                if local_index == local => {}
            _ => pending.extend(&successors[at]),
        }
    }
    Ok(false)
}

/// A block that has not ended yet.
#[derive(Default)]
struct Open {
    /// Where a branch to it lands, if it is a loop.
    head: Option<usize>,
    /// Its `if`, until the `else` is found.
    condition: Option<usize>,
    /// The branches to its end.
    exits: Vec<usize>,
}

/// For each instruction, the ones that can run next.
fn successors<'a>(code: impl Iterator<Item = &'a Operator<'a>>) -> Result<Vec<Vec<usize>>> {
    let mut successors: Vec<Vec<usize>> = Vec::new();
    let mut open = vec![Open::default()];
    for (at, operator) in code.enumerate() {
        let (falls_through, depths) = match operator {
            Operator::Br { relative_depth } => (false, vec![*relative_depth]),
            Operator::BrIf { relative_depth }
            | Operator::BrOnNull { relative_depth }
            | Operator::BrOnNonNull { relative_depth } => (true, vec![*relative_depth]),
            Operator::BrTable { targets } => {
                (false, targets.targets().chain([Ok(targets.default())]).collect::<Result<_, _>>()?)
            }
            Operator::Else => (false, vec![0]),
            Operator::Return
            | Operator::Unreachable
            | Operator::ReturnCall { .. }
            | Operator::ReturnCallIndirect { .. }
            | Operator::ReturnCallRef { .. } => (false, Vec::new()),
            _ => (true, Vec::new()),
        };
        successors.push(Vec::from_iter(falls_through.then_some(at + 1)));
        for depth in depths {
            match open.iter_mut().nth_back(depth as usize) {
                Some(Open { head: Some(head), .. }) => successors[at].push(*head),
                Some(block) => block.exits.push(at),
                None => {}
            }
        }
        match operator {
            Operator::Block { .. } => open.push(Open::default()),
            Operator::Loop { .. } => open.push(Open { head: Some(at), ..Open::default() }),
            Operator::If { .. } => open.push(Open { condition: Some(at), ..Open::default() }),
            Operator::Else => {
                if let Some(condition) = open.last_mut().and_then(|block| block.condition.take()) {
                    successors[condition].push(at + 1);
                }
            }
            Operator::End => {
                let Open { condition, exits, .. } = open.pop().unwrap_or_default();
                exits.into_iter().chain(condition).for_each(|from| successors[from].push(at));
            }
            _ => {}
        }
    }
    Ok(successors)
}
