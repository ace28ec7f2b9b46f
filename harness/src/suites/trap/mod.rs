//! `trap`: explains the stack trace of a bad indirect call, or of a stub that traps.

mod answer;
mod callees;
mod module;
mod stack;
mod text;
mod trace;

use std::collections::HashSet;
use std::path::Path;

pub use text::write_answer;

use crate::model::{Error, Result, bail, format_err};
use crate::suites::diff::cause::type_text;
use crate::suites::diff::stubs::{self, Stub, is_stripped};
use crate::suites::instrument::{ADDED_FRAME, is_rewritten_copy};
use crate::wasm::{DebugFiles, FunctionNames, InputFile, SourceLines, demangle, one_line};
use answer::{Answer, BadCall, Callee, Cause, Evidence, StubKind, Trap};
use callees::Pointers;
use module::{Code, Instruction, Module};
use stack::{StackFrame, not_from};
use trace::{Fault, Frame, Gap, Message, Trace, TrapKind};

/// How many different traces of one text are looked at.
const MAX_TRACES: usize = 20;
/// How many calls of a function are followed, and how many are shown, when a trace has no offset.
const MAX_FOLLOWED_CALLS: usize = 50;
const MAX_CALLS: usize = 3;
const ANY_FAULT: &[Fault] = &[Fault::WrongType, Fault::Null, Fault::OutOfRange];

/// A trace that fits the module.
struct Located<'a> {
    message: Option<&'a Message>,
    stack: Vec<StackFrame>,
    /// What the frames of a copy from `instrument` say. They are not in `stack`.
    report: Vec<String>,
}

/// `read_trace` is called once the module is known to be good, since it may wait for the user.
pub fn explain(
    path: &Path,
    symbol_map: Option<&Path>,
    read_trace: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Answer> {
    let input = InputFile::read(path)?;
    let unit = input.module()?;
    if unit.is_object {
        bail!("{}: it is an object file; pass the linked module that ran", unit.file);
    } else if let Some(call) = unit.validate()?.first() {
        bail!("{}: it is invalid, so no engine ran it: {}; `wasm-abi diff` says more", unit.file, call.error);
    }
    if is_rewritten_copy(&unit) {
        let error = format_err!(
            "{}: it was optimised after `instrument`, so its frames may name the wrong callee",
            unit.file
        );
        return Err(error.with_remedy("instrument the optimised module, and run that copy"));
    }
    let (names, debug_files) = (FunctionNames::read(&unit, path, symbol_map)?, DebugFiles::of(&unit, path));
    let module = Module { unit: &unit, names, lines: SourceLines::read(&unit, &debug_files) };

    let pasted = trace::read(&read_trace()?);
    let traces = pasted.traces;
    let located = Vec::from_iter(traces.iter().take(MAX_TRACES).map(|trace| locate(trace, &module)));
    let on_stack = located.iter().flatten().flat_map(|it| &it.stack).map(|frame| frame.function).collect();
    let (mut pointers, mut traps, mut refusals) = (None, Vec::new(), Vec::new());
    for located in located {
        match located.and_then(|it| explain_one(&it, &module, &mut pointers, &on_stack)) {
            Ok(trap) => traps.push(trap),
            Err(refusal) => refusals.push(refusal),
        }
    }
    if traps.is_empty() {
        return Err(refusals.into_iter().next().unwrap_or_else(|| no_frames(pasted.lone_message)));
    }
    let mut remarks =
        Vec::from_iter(refusals.iter().map(|why| format!("another trace was not explained: {why}")));
    if traces.len() > MAX_TRACES {
        remarks.push(format!("only the first {MAX_TRACES} of {} different traces were read", traces.len()));
    }
    if traces.iter().all(|trace| trace.frames.iter().all(|frame| frame.offset.is_none())) {
        remarks.push(format!(
            "the trace has no offsets, which would show that it is from this build of {}",
            unit.file
        ));
    }
    remarks.extend(about_debug_information(&module));
    remarks.dedup();
    Ok(Answer { traps, remarks })
}

fn no_frames(message: Option<Message>) -> Error {
    match message {
        Some(Message { text, kind: TrapKind::Other }) => another_kind(&text),
        Some(Message { text, .. }) => {
            format_err!("the text has the message \"{text}\", but no frame of wasm")
                .with_remedy("pass the error's whole `stack`; Bun shows no such frames, but Node does")
        }
        None => format_err!("the text has no stack trace of wasm")
            .with_remedy("a frame has `wasm-function[7]`, `app.wasm:0x1f3` or `0: 0x1f3 - app!main` in it"),
    }
}

fn another_kind(message: &str) -> Error {
    let remedy = match message.starts_with("LinkError") {
        true => "`wasm-abi diff` compares the imports and exports of modules",
        false => "`trap` explains bad indirect calls and the linker's stubs",
    };
    format_err!("this is an error of another kind: \"{}\"", one_line(message)).with_remedy(remedy)
}

fn locate<'a>(trace: &'a Trace, module: &Module<'_>) -> Result<Located<'a>> {
    let message = trace.message.as_ref();
    if let Some(Message { text, kind: TrapKind::Other }) = message {
        return Err(another_kind(text));
    }
    let added = |name: &str| Some(one_line(name.split_once(ADDED_FRAME)?.1));
    let in_module = |function| added(module.names.get(function)?);
    let in_trace = |frame: &Frame| added(frame.name.as_deref()?);
    let top = &trace.frames[0];
    let is_copy = top.index.or_else(|| module.function_at(top.offset?)).and_then(in_module).is_some();
    if in_trace(top).is_some() && !is_copy {
        // The module is the original, whose functions have the copy's indices but not its offsets.
        let own = trace
            .frames
            .iter()
            .filter(|it| in_trace(it).is_none() && (it.index.is_some() || it.name.is_some()));
        let frames = Vec::from_iter(own.map(|it| Frame { offset: None, gap: Gap::Text, ..it.clone() }));
        let stack = if frames.is_empty() { Vec::new() } else { stack::locate(&frames, module)? };
        return Ok(Located { message, stack, report: trace.frames.iter().map_while(in_trace).collect() });
    }
    let mut stack = stack::locate(&trace.frames, module)?;
    let report = stack.iter().map_while(|frame| in_module(frame.function)).collect();
    stack.retain(|frame| in_module(frame.function).is_none());
    Ok(Located { message, stack, report })
}

fn explain_one<'a>(
    Located { message, stack, report }: &Located<'_>,
    module: &'a Module<'a>,
    pointers: &mut Option<Pointers<'a>>,
    on_stack: &HashSet<u32>,
) -> Result<Trap> {
    // These come first, since they may show that the DWARF is stale.
    let mut places = Vec::from_iter(stack.iter().map(|it| module.place(it.function, it.offset))).into_iter();
    let (kind, message) = (message.map(|it| it.kind), message.map(|it| it.text.clone()));
    let Some(top) = stack.first().filter(|_| report.is_empty()) else {
        let cause = Cause::Instrumented { call: places.next(), report: report.clone() };
        return Ok(Trap { message, cause, callers: places.collect() });
    };
    places.next();
    let has = |instruction| top.candidates.iter().any(|&(_, it)| it == instruction);
    let stub = stubs::find(module.unit, &module.names).remove(&top.function);
    let faults = match (kind, stub) {
        (None | Some(TrapKind::Unreachable), Some(stub)) => {
            let (stub, callee) = stands_for(stub, module);
            let expected = type_text(module.unit.sections.type_of(top.function)?);
            let cause = Cause::Stub { call: places.next(), stub, callee, expected };
            return Ok(Trap { message, cause, callers: places.collect() });
        }
        (Some(TrapKind::IndirectCall(_)), _) if top.gap >= Gap::Frames => {
            let error =
                format_err!("the trace's first frame is not one of wasm, or a source map has replaced it");
            return Err(
                error.with_remedy("pass the error's own `stack`, or turn off source maps in the console")
            );
        }
        (Some(TrapKind::IndirectCall(faults)), _) if has(Instruction::IndirectCall) => faults,
        (None, _) if has(Instruction::IndirectCall) => ANY_FAULT,
        (Some(TrapKind::HostCall(faults)), _) if top.gap == Gap::Invoke => faults,
        _ => return Err(refusal(top, kind, message.as_deref().unwrap_or_default(), module)),
    };
    let pointers = match pointers {
        Some(pointers) => pointers,
        None => pointers.insert(Pointers::read(module, on_stack)?),
    };
    let (arguments, mut calls, mut count) = (pointers.arguments(stack), Vec::new(), 0);
    for &(offset, instruction) in &top.candidates {
        let invoked;
        let call = match (instruction, kind) {
            (Instruction::Call(import), Some(TrapKind::HostCall(_)))
                if !module.functions().contains(&import) =>
            {
                invoked = pointers.invoked_at(top.function, offset, import);
                invoked.as_ref()
            }
            (_, Some(TrapKind::HostCall(_))) => None,
            _ => pointers.call_at(offset),
        };
        count += usize::from(call.is_some());
        if let Some(call) = call.filter(|_| count <= MAX_FOLLOWED_CALLS) {
            calls.push(pointers.explain(call, faults, &arguments)?);
        }
    }
    if calls.is_empty() {
        let name = module.names.display(top.function);
        return Err(not_from(module, format_err!("`{name}` makes no indirect call there")));
    }
    calls.sort_by_key(|call: &BadCall| {
        let best = call.callees.first();
        (best.is_none(), best.map(|it| (it.evidence, it.function.is_none())), !call.has_null, call.tied)
    });
    calls.truncate(MAX_CALLS);
    let cause = Cause::IndirectCall { faults, other_calls: count - calls.len(), calls };
    Ok(Trap { message, cause, callers: places.collect() })
}

fn stands_for(stub: Stub<'_>, module: &Module<'_>) -> (StubKind, Option<Callee>) {
    let (kind, target) = match stub {
        Stub::Mismatch { target, is_linkers: false } => (StubKind::Compiler, Some(target)),
        Stub::Mismatch { target, .. } => (StubKind::Linker, Some(target)),
        Stub::Undefined { target } => (StubKind::Undefined, target),
        Stub::Unnamed => (StubKind::Unnamed, None),
    };
    let callee = |target| match (0..module.functions().end).find(|&it| module.names.get(it) == Some(target)) {
        Some(function) => module.callee(function, Evidence::Named),
        None => {
            let function = Some(one_line(&demangle(target)));
            Callee { function, index: None, ty: None, source: None, evidence: Evidence::Named }
        }
    };
    (kind, target.map(callee))
}

/// Why a trace whose frames fit the module is of no bad call.
fn refusal(top: &StackFrame, kind: Option<TrapKind>, message: &str, module: &Module<'_>) -> Error {
    let place = module.place(top.function, top.offset);
    let line = place.source.first().map(|line| format!(" at {line}")).unwrap_or_default();
    let (name, has) = (place.function, |instruction| top.candidates.iter().any(|&(_, it)| it == instruction));
    // Cranelift gives the offset of the branch that leads to an `unreachable`.
    let in_function = |code: Code| code.instructions.iter().any(|&(_, it)| it == Instruction::Unreachable);
    let is_unreachable =
        has(Instruction::Unreachable) || (kind.is_some() && module.code(top.function).is_ok_and(in_function));
    match kind {
        None | Some(TrapKind::Unreachable) if is_unreachable => format_err!(
            "this is a trap of another kind: `{name}` reached an `unreachable` instruction{line}, as after a panic or an abort"
        )
        .with_remedy(
            "an optimiser may also put one in place of a call of the wrong type, which a build at -O0 with names shows",
        ),
        Some(TrapKind::Unreachable) => not_from(module, format_err!("`{name}` has no `unreachable`")),
        Some(TrapKind::IndirectCall(faults)) if faults != [Fault::OutOfRange] || top.offset.is_none() => {
            not_from(module, format_err!("`{name}` makes no indirect call there"))
        }
        Some(TrapKind::HostCall(_)) => another_kind(message),
        _ => format_err!(
            "`{name}` makes no indirect call{}, so this is a trap of another kind, or the trace is not from {}",
            if line.is_empty() { " there" } else { &line },
            module.unit.file
        ),
    }
}

fn about_debug_information(Module { unit, names, lines }: &Module<'_>) -> Vec<String> {
    let mut remarks = Vec::from_iter(lines.problems().map(|problem| format!("{}: {problem}", unit.file)));
    remarks.extend(names.remark());
    if is_stripped(unit, names) {
        remarks.push(format!(
            "{} has no function names; keep them, or pass the file of `emcc --emit-symbol-map` with `--symbol-map`",
            unit.file
        ));
    }
    if lines.is_empty() && lines.problems().next().is_none() {
        remarks.push(format!("{} has no source lines; build it with `-g` or `-gsource-map`", unit.file));
    }
    remarks
}
