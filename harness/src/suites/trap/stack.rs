//! Finds each frame of a trace in the module, and refuses a trace that does not fit it.

use super::module::{Instruction, Module};
use super::trace::{Frame, Gap};
use crate::model::{Error, Result, bail, format_err};
use crate::wasm::one_line;

/// A deeper frame says no more about the trap.
const MAX_FRAMES: usize = 100;

/// A frame of this module.
pub struct StackFrame {
    pub function: u32,
    /// Where it may be: at one instruction if the trace has its offset, and else at any of its function's.
    pub candidates: Vec<(usize, Instruction)>,
    pub offset: Option<usize>,
    pub gap: Gap,
}

/// The first frame is the trace's first. Those of other modules are left out.
pub fn locate(frames: &[Frame], module: &Module<'_>) -> Result<Vec<StackFrame>> {
    let Some(top) = frames.first() else { return Err(Error::missing("the trace's first frame")) };
    let is_foreign =
        |frame: &Frame| frame.module.is_some() && top.module.is_some() && frame.module != top.module;
    let misfit = |why: Error| {
        let is_ours =
            |frame: &&Frame| is_foreign(frame) && frame.offset.is_some() && find(frame, module).is_ok();
        match top.module.as_ref().filter(|_| frames.iter().take(MAX_FRAMES).any(|it| is_ours(&it))) {
            Some(other) => {
                format_err!("the trap is in `{}`, which {} only called", one_line(other), module.unit.file)
                    .with_remedy("pass that module")
            }
            None => not_from(module, why),
        }
    };
    let (mut stack, mut gap) = (vec![find(top, module).map_err(misfit)?], Gap::Nothing);
    for frame in frames.iter().take(MAX_FRAMES).skip(1) {
        gap = gap.max(frame.gap);
        let above = stack[stack.len() - 1].function;
        let found =
            find(frame, module).and_then(|found| as_caller(StackFrame { gap, ..found }, above, module));
        // Without a module's name, a frame may be that of any module which can call the one above.
        let may_be_foreign = || frame.module.is_none() && (gap != Gap::Nothing || is_exported(above, module));
        match found {
            Ok(found) if !is_foreign(frame) => {
                stack.push(found);
                gap = Gap::Nothing;
            }
            Err(why) if !is_foreign(frame) && !may_be_foreign() && frame.line.is_none() => {
                return Err(misfit(why));
            }
            _ => gap = gap.max(Gap::Frames),
        }
    }
    Ok(stack)
}

pub fn not_from(module: &Module<'_>, why: Error) -> Error {
    format_err!("the trace is not from {}: {why}", module.unit.file)
        .with_remedy("pass the very file that ran, since offsets change with every build and with wasm-opt")
}

fn is_exported(function: u32, module: &Module<'_>) -> bool {
    module.unit.sections.exports.iter().any(|&(_, it)| it == function)
}

fn find(frame: &Frame, module: &Module<'_>) -> Result<StackFrame> {
    let text = frame.name.as_deref().unwrap_or_default();
    let function = match (frame.index, frame.offset) {
        (Some(index), _) if module.functions().contains(&index) => index,
        (Some(index), _) => bail!("it has a frame in function {index}, which the module does not define"),
        (_, Some(offset)) => {
            module.function_at(offset).ok_or_else(|| format_err!("no function is at {offset:#x}"))?
        }
        _ => by_name(text, module)?,
    };
    let name = module.names.display(function);
    if !text.is_empty() && !module.may_be_named(function, text) {
        bail!("it has `{}` where the module has `{name}`", one_line(text));
    }
    let mut candidates = module.code(function)?.instructions;
    if let Some(offset) = frame.offset {
        candidates.retain(|&(at, _)| at == offset);
        if candidates.is_empty() {
            bail!("no instruction of `{name}` starts at {offset:#x}");
        }
    } else if let Some(line) = frame.line.filter(|_| !module.lines.is_empty()) {
        let is_on_line =
            |at| module.place(function, Some(at)).source.first().is_none_or(|it| it.line == line);
        candidates.retain(|&(at, instruction)| instruction != Instruction::Other && is_on_line(at));
    }
    Ok(StackFrame { function, candidates, offset: frame.offset, gap: frame.gap })
}

fn by_name(text: &str, module: &Module<'_>) -> Result<u32> {
    match module.functions_named(text)[..] {
        [only] => Ok(only),
        [] => bail!("it has only the name `{}` for a frame, and no function has that name", one_line(text)),
        _ => bail!(
            "it has only the name `{}` for a frame, and several functions have that name",
            one_line(text)
        ),
    }
}

/// Keeps the instructions that can lead to the function above.
fn as_caller(mut frame: StackFrame, above: u32, module: &Module<'_>) -> Result<StackFrame> {
    let has_direct_call = frame.candidates.iter().any(|&(_, it)| it == Instruction::Call(above));
    let leads_on = |callee| {
        !module.functions().contains(&callee) || module.code(callee).is_ok_and(|code| code.has_tail_call)
    };
    frame.candidates.retain(|&(_, instruction)| match instruction {
        Instruction::Call(callee) if has_direct_call => callee == above,
        Instruction::Call(callee) => frame.gap != Gap::Nothing || leads_on(callee),
        Instruction::IndirectCall | Instruction::OtherCall => true,
        Instruction::Unreachable | Instruction::Other => false,
    });
    if frame.candidates.is_empty() {
        let [caller, callee] = [frame.function, above].map(|function| module.names.display(function));
        let place = frame.offset.map(|offset| format!(" at {offset:#x}")).unwrap_or_default();
        bail!("`{caller}` does not call `{callee}`{place}");
    }
    if let [(only, _)] = frame.candidates[..] {
        frame.offset = Some(only);
    }
    Ok(frame)
}
