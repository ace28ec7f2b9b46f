//! Warns of calls through a function pointer of the wrong type, in a linked module.
//!
//! A function pointer is an index into the table, and `call_indirect` traps unless that entry has the call's type.
//! Types alone do not tell a fault: sound programs have entries that no call could call (methods that are not used) and
//! calls that no entry could satisfy (hooks that are not set). Nor does the flow of indices alone, since an index looks
//! like any other small integer. So a warning needs both.

mod flow;
mod locals;
mod scan;
mod startup;
mod suspects;
mod table;
mod trace;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

pub use flow::{DataFlow, FlowSlot, IndirectCall};
pub use scan::scan;
pub use suspects::differs;
pub use table::{Entry, FunctionTable};
pub use trace::{Arguments, Tracer};

use super::cause::{Comparison, compare, path, type_text};
use super::recorder::Recorder;
use super::resolve::SymbolResolver;
use crate::finding::Rule;
use crate::wasm::{FunctionNames, Unit, demangle, one_line};
use suspects::{Suspect, Suspects};

/// How many functions with calls that were not followed are named.
const MAX_NAMED: usize = 5;

/// The module must be valid.
pub(super) fn check(
    unit: &Unit<'_>,
    names: &FunctionNames<'_>,
    resolver: &SymbolResolver<'_>,
    recorder: &mut Recorder,
) -> wasmparser::Result<()> {
    let table = FunctionTable::read(unit, 0)?;
    let flow = scan(unit, &table, &HashSet::new())?;
    if flow.calls.is_empty() {
        return Ok(());
    }
    if flow.changed_tables.contains(&0) {
        let reason = "the module writes to its table, so what a slot holds is not known";
        recorder.outcome.skip(&format!("indirect calls in {}", unit.file), reason);
        return Ok(());
    }
    let type_of = |entry| match entry {
        Entry::Function(function) => unit.sections.type_of(function).ok(),
        Entry::Foreign(name) => resolver.definition(name)?.signature(),
    };
    let entries = table.entries.values().filter_map(|&entry| Some((entry, type_of(entry)?))).collect();
    let Suspects { suspects, unfollowed } = Suspects::find(&table, entries, &flow);
    suspects.iter().for_each(|suspect| warn(unit, names, resolver, suspect, recorder));
    let (file, followed) = (&unit.file, flow.calls.len() - unfollowed.len());
    // The scan is one check, however much it finds.
    recorder.outcome.checks += u64::from(followed > 0 || !suspects.is_empty());
    let remark =
        format!("indirect calls followed to a function in {file}: {followed} of {}", flow.calls.len());
    recorder.outcome.remarks.push(remark);
    recorder.outcome.skip(&format!("indirect calls in {file}"), left_out(&unfollowed, names));
    Ok(())
}

fn left_out(unfollowed: &[&IndirectCall], names: &FunctionNames<'_>) -> String {
    let callers = BTreeSet::from_iter(unfollowed.iter().map(|call| call.caller));
    let mut named =
        Vec::from_iter(callers.iter().take(MAX_NAMED).map(|&it| format!("`{}`", names.display(it))));
    if callers.len() > MAX_NAMED {
        named.push(format!("and {} more", callers.len() - MAX_NAMED));
    }
    let missed = "a null pointer, or one from the heap or the host, may be missed";
    match unfollowed.len() {
        0 => missed.to_owned(),
        count => format!("{count} could not be followed, in {}; elsewhere {missed}", named.join(", ")),
    }
}

fn warn(
    unit: &Unit<'_>,
    names: &FunctionNames<'_>,
    resolver: &SymbolResolver<'_>,
    &Suspect { entry, defined, call, reason }: &Suspect<'_>,
    recorder: &mut Recorder,
) {
    // The subject is stored in known divergences, so it does not depend on a symbol map.
    let (subject, name, home) = match entry {
        Entry::Function(function) => (unit.name_of(function), names.display(function), &unit.file),
        Entry::Foreign(name) => {
            let home = resolver.definition(name).map_or(&unit.file, |site| &site.unit.file);
            (name.to_owned(), one_line(&demangle(name)), home)
        }
    };
    let message = format!(
        "`{name}` is defined as {} in {home}, but `{}` may call it through a pointer as {}",
        type_text(defined),
        names.display(call.caller),
        type_text(&call.signature)
    );
    let mut notes = vec![format!("such a call traps; {reason}")];
    if let Comparison::Different(cause) = compare(&call.signature, defined) {
        notes.push(format!("likely cause: {cause}"));
    }
    recorder.report(
        &subject,
        Rule::IndirectCall,
        path(&call.signature, defined),
        message,
        notes,
        &unit.producers,
    );
    recorder.tried(&subject, Arc::from(unit.producers.as_slice()));
}
