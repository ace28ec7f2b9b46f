//! The stubs that trap in place of a call, which the linker or the compiler left.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use wasmparser::{FuncType, Operator, ValType};

use super::cause::{Comparison, compare, path, type_text};
use super::recorder::Recorder;
use crate::finding::Rule;
use crate::wasm::{FunctionNames, Unit, demangle, one_line};

/// No locals, `unreachable` and `end`.
const LINKER_STUB: [u8; 3] = [0, 0, 0x0b];
/// `i32.const 0` and `i64.const 0`, padded as a relocation leaves them.
const NULL_ADDRESSES: [&[u8]; 2] =
    [b"\x41\x80\x80\x80\x80\x00", b"\x42\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00"];
/// How many other functions wasm-ld may make, such as `__wasm_call_ctors` and `__wasm_init_tls`.
const MAX_LINKER_FUNCTIONS: usize = 7;

#[derive(Clone, Copy)]
pub enum Stub<'a> {
    /// It stands in for `target`, which has another type. It is wasm-ld's, or else LLVM's.
    Mismatch { target: &'a str, is_linkers: bool },
    /// It stands in for a function that nothing defined, whose name may be lost.
    Undefined { target: Option<&'a str> },
    /// One of those, by its code and its place in a module without names.
    Unnamed,
}

/// The stubs of a unit, by function index.
pub fn find<'a>(unit: &Unit<'_>, names: &'a FunctionNames<'_>) -> BTreeMap<u32, Stub<'a>> {
    if is_stripped(unit, names) {
        return unnamed(unit).map(|function| (function, Stub::Unnamed)).collect();
    }
    let trapping = unit.sections.defined().filter(|&function| unit.traps_at_once(function));
    trapping.filter_map(|function| Some((function, Stub::named(names.get(function)?)?))).collect()
}

impl<'a> Stub<'a> {
    fn named(name: &'a str) -> Option<Stub<'a>> {
        match name.split_once(':') {
            // The second is its name before LLVM 11.
            Some(("signature_mismatch" | "unreachable", target)) if !target.starts_with(':') => {
                Some(Stub::Mismatch { target, is_linkers: true })
            }
            Some(("undefined_weak" | "undefined", target)) if !target.starts_with(':') => {
                Some(Stub::Undefined { target: Some(target) })
            }
            None if name == "undefined_stub" => Some(Stub::Undefined { target: None }),
            // LLVM marks a private symbol with `.L`, and numbers a name that is taken.
            _ => {
                let target = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
                let target = target.strip_suffix("_bitcast_invalid")?;
                Some(Stub::Mismatch {
                    target: target.strip_prefix(".L").unwrap_or(target),
                    is_linkers: false,
                })
            }
        }
    }
}

pub fn is_stripped(unit: &Unit<'_>, names: &FunctionNames<'_>) -> bool {
    !unit.is_object && unit.names.is_empty() && names.symbol_map.is_none()
}

/// wasm-ld puts the functions that it makes before all others.
fn unnamed(unit: &Unit<'_>) -> impl Iterator<Item = u32> {
    let is_bare = |&it: &u32| unit.sections.body_of(it).is_some_and(|body| body.as_bytes() == LINKER_STUB);
    let is_setup =
        |ty: &FuncType| ty.results().is_empty() && matches!(ty.params(), [] | [ValType::I32 | ValType::I64]);
    let mut others = unit.sections.defined().filter(|it| !is_bare(it)).enumerate();
    let first_of_program = others
        .find(|&(count, it)| count == MAX_LINKER_FUNCTIONS || !unit.sections.type_of(it).is_ok_and(is_setup))
        .map_or(unit.sections.defined().end, |(_, function)| function);
    let exported = HashSet::<_>::from_iter(unit.sections.exports.iter().map(|&(_, function)| function));
    (unit.sections.defined().start..first_of_program).filter(move |it| is_bare(it) && !exported.contains(it))
}

pub fn check(unit: &Unit<'_>, names: &FunctionNames<'_>, recorder: &mut Recorder) -> wasmparser::Result<()> {
    let functions = 0..unit.sections.defined().end;
    let by_name = HashMap::<_, _>::from_iter(functions.filter_map(|it| Some((names.get(it)?, it))));
    let tools: Arc<[_]> = unit.producers.as_slice().into();
    let (checks, mut unnamed) = (recorder.outcome.checks, Vec::new());
    for (function, stub) in find(unit, names) {
        match (stub, unit.sections.type_of(function)) {
            (Stub::Mismatch { target, is_linkers }, Ok(caller)) => {
                let maker = if is_linkers { "wasm-ld" } else { "LLVM" };
                let callee = by_name.get(target).and_then(|&it| unit.sections.type_of(it).ok());
                let sent = format!("{maker} sent the call to `{}`, which traps", names.display(function));
                report_named(target, caller, callee, sent, unit, recorder);
                recorder.checked(target, tools.clone());
            }
            (Stub::Unnamed, _) => unnamed.push(function),
            _ => {}
        }
    }
    for (stub, caller) in unguarded_callers(&unnamed, unit)? {
        let (name, ty) = (unit.name_of(stub), unit.sections.type_of(stub).map(type_text).unwrap_or_default());
        let (caller, file) = (names.display(caller), &unit.file);
        let message =
            format!("`{caller}` calls `{name}` as {ty} in {file}, which is probably a stub that traps");
        let note =
            "wasm-ld leaves such a stub for a function that is defined with another signature, or not at all";
        recorder.report(
            &name,
            Rule::UnnamedStub,
            format!("called as {ty}"),
            message,
            vec![note.to_owned()],
            &tools,
        );
        recorder.checked(&name, tools.clone());
    }

    if is_stripped(unit, names) {
        let reason =
            format!("{} is stripped of its function names, so most stubs cannot be seen in it", unit.file);
        recorder.outcome.skip(&format!("stubs in {}", unit.file), reason);
    } else if !unit.is_object {
        recorder.outcome.checks = recorder.outcome.checks.max(checks + 1);
        by_name.keys().for_each(|name| recorder.scanned(name, tools.clone()));
    }
    Ok(())
}

fn report_named(
    target: &str,
    caller: &FuncType,
    callee: Option<&FuncType>,
    sent: String,
    unit: &Unit<'_>,
    recorder: &mut Recorder,
) {
    let name = one_line(&demangle(target));
    let (defined, note) = match callee.map(|callee| (callee, compare(caller, callee))) {
        Some((callee, Comparison::Different(cause))) => {
            (format!("as {}", type_text(callee)), format!("likely cause: {cause}"))
        }
        _ => (
            "otherwise".to_owned(),
            "the definition is gone or renamed; pass the object files to see both sides".to_owned(),
        ),
    };
    let message =
        format!("`{name}` is called as {} in {}, but defined {defined}", type_text(caller), unit.file);
    // Without the definition, only the call's own type tells one fault from another.
    let path =
        callee.map_or_else(|| format!("called as {}", type_text(caller)), |callee| path(caller, callee));
    recorder.report(target, Rule::MismatchStub, path, message, vec![sent, note], &unit.producers);
}

/// For each stub, the first function that calls it and expects it to return.
fn unguarded_callers(stubs: &[u32], unit: &Unit<'_>) -> wasmparser::Result<BTreeMap<u32, u32>> {
    let mut callers = BTreeMap::new();
    let bodies = unit.sections.defined().zip(&unit.sections.bodies);
    for (caller, body) in bodies.filter(|_| !stubs.is_empty()) {
        let mut called = None;
        for operator in body.get_operators_reader()?.into_iter_with_offsets() {
            let (operator, offset) = operator?;
            // The call of an undefined weak function comes after a test of its address.
            if NULL_ADDRESSES.iter().any(|code| unit.wasm[offset..].starts_with(code)) {
                break;
            }
            if let Some(stub) = called.take().filter(|_| operator != Operator::Unreachable) {
                callers.entry(stub).or_insert(caller);
            }
            if let Operator::Call { function_index } = operator {
                called = stubs.binary_search(&function_index).is_ok().then_some(function_index);
            }
        }
    }
    Ok(callers)
}
