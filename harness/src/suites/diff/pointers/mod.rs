//! Warns of calls through a function pointer of the wrong type, in a linked module.
//!
//! A function pointer is an index into the table, and `call_indirect` traps unless that entry has the call's type.
//! Types alone do not tell a fault: sound programs have entries that no call could call (methods that are not used) and
//! calls that no entry could satisfy (hooks that are not set). Nor does the flow of indices alone, since an index looks
//! like any other small integer. So a warning needs both.

mod flow;
mod locals;
mod scan;
mod suspects;
mod table;
mod trace;

use std::sync::Arc;

use super::cause::{Comparison, compare, path, type_text};
use super::recorder::Recorder;
use crate::finding::Rule;
use crate::wasm::{Unit, one_line};
use suspects::{Suspect, Suspects};
use table::FunctionTable;

/// The module must be valid.
pub fn check(unit: &Unit<'_>, recorder: &mut Recorder) -> wasmparser::Result<()> {
    let (table, flow) = (FunctionTable::read(unit.wasm)?, scan::scan(unit.wasm)?);
    if flow.calls.is_empty() {
        return Ok(());
    }
    if table.is_shared || flow.changes_table {
        let subject = format!("indirect calls in {}", unit.file);
        recorder.skip(&subject, "its table is imported, exported or changed at run time");
        return Ok(());
    }
    let Suspects { suspects, followed } = Suspects::find(unit, &table, &flow);
    suspects.iter().for_each(|suspect| warn(unit, suspect, recorder));
    // The scan is one check, however much it finds.
    recorder.outcome.checks += u64::from(followed > 0 || !suspects.is_empty());
    recorder.outcome.remarks.push(format!(
        "indirect calls followed to a function in {}: {followed} of {}; a pointer of the wrong type may be missed",
        unit.file,
        flow.calls.len()
    ));
    Ok(())
}

fn warn(
    unit: &Unit<'_>,
    &Suspect { function, defined, call, reason }: &Suspect<'_>,
    recorder: &mut Recorder,
) {
    let name = unit.name_of(function);
    let message = format!(
        "`{}` is defined as {} in {}, but `{}` may call it through a pointer as {}",
        one_line(&name),
        type_text(defined),
        unit.file,
        one_line(&unit.name_of(call.caller)),
        type_text(&call.signature)
    );
    let mut notes = vec![format!("such a call traps; {reason}")];
    if let Comparison::Different(cause) = compare(&call.signature, defined) {
        notes.push(format!("likely cause: {cause}"));
    }
    recorder.report(
        &name,
        Rule::IndirectCall,
        path(&call.signature, defined),
        message,
        notes,
        &unit.producers,
    );
    recorder.tried(&name, Arc::from(unit.producers.as_slice()));
}
