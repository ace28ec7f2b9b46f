//! What a mismatch leaves once it is compiled or linked: a stub that traps, or a call that does not validate.

use std::collections::HashMap;
use std::sync::Arc;

use super::cause::{Comparison, compare, path, type_text};
use super::recorder::Recorder;
use crate::finding::Rule;
use crate::model::Result;
use crate::wasm::{BadCall, Unit, one_line};

/// Returns whether the unit is valid.
pub fn check_validity(unit: &Unit<'_>, recorder: &mut Recorder) -> Result<bool> {
    let bad_calls = unit.validate()?;
    for &BadCall { caller, callee, ref error } in &bad_calls {
        let name = unit.name_of(callee);
        let ty = unit.sections.type_of(callee).map(type_text).unwrap_or_default();
        let message = format!(
            "`{}` is {ty} in {}, but `{}` calls it with another signature",
            one_line(&name),
            unit.file,
            one_line(&unit.name_of(caller))
        );
        let notes = vec![
            format!("the binary is invalid, so no engine will load it: {error}"),
            "likely cause: it has the name of a library function that the compiler calls by itself"
                .to_owned(),
        ];
        recorder.report(&name, Rule::InvalidCall, String::new(), message, notes, &unit.producers);
        recorder.checked(&name, unit.producers.as_slice().into());
    }
    Ok(bad_calls.is_empty())
}

pub fn check_stubs(unit: &Unit<'_>, recorder: &mut Recorder) {
    let functions: HashMap<_, _> = unit.names.iter().copied().collect();
    let mut stubs = 0;
    for &(stub, function) in &unit.names {
        let Some((name, maker)) = stub_target(stub).filter(|_| unit.traps_at_once(function)) else {
            continue;
        };
        let Ok(caller) = unit.sections.type_of(function) else { continue };
        let mut message = format!("`{}` is called as {} in {}", one_line(name), type_text(caller), unit.file);
        let mut notes = vec![format!("{maker} sent the call to `{}`, which traps", one_line(stub))];
        let callee = functions.get(name).and_then(|&function| unit.sections.type_of(function).ok());
        match callee.map(|callee| (callee, compare(caller, callee))) {
            Some((callee, Comparison::Different(cause))) => {
                message += &format!(", but defined as {}", type_text(callee));
                notes.push(format!("likely cause: {cause}"));
            }
            _ => {
                message += ", but defined otherwise";
                notes.push(
                    "the definition is gone or renamed; pass the object files to see both sides".to_owned(),
                );
            }
        }
        // Without the definition, only the call's own type tells one fault from another.
        let path =
            callee.map_or_else(|| format!("called as {}", type_text(caller)), |callee| path(caller, callee));
        recorder.report(name, Rule::MismatchStub, path, message, notes, &unit.producers);
        stubs += 1;
    }

    if unit.is_object {
        recorder.outcome.checks += stubs;
    } else if unit.names.is_empty() {
        let remark =
            format!("{} is stripped of its function names, so stubs cannot be seen in it", unit.file);
        recorder.outcome.remarks.push(remark);
    } else {
        recorder.outcome.checks += stubs.max(1);
        let tools: Arc<[_]> = unit.producers.as_slice().into();
        unit.names.iter().for_each(|(name, _)| recorder.tried(name, tools.clone()));
    }
}

/// The function that a stub of this name stands in for, and the tool that makes such stubs.
fn stub_target(stub: &str) -> Option<(&str, &'static str)> {
    if let Some(name) = stub.strip_prefix("signature_mismatch:") {
        return Some((name, "wasm-ld"));
    }
    // LLVM marks a private symbol with `.L`, and numbers a name that is taken.
    let name =
        stub.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').strip_suffix("_bitcast_invalid")?;
    Some((name.strip_prefix(".L").unwrap_or(name), "LLVM"))
}
