//! Compares each reference with its definition, and looks for the stubs of mismatches already linked.

mod cause;
mod resolve;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use wasmparser::FuncType;

use crate::finding::{CheckKind, Finding, Kind, Outcome, Tool, Trial};
use crate::model::Skipped;
use crate::wasm::{BinaryError, Contents, Definition, Input, Unit, one_line};
use cause::{Comparison, compare, type_text};
use resolve::{Found, Resolver};

const CAVEAT: &str = "equal signatures prove nothing about meaning: one side's i32 may be a pointer and the \
    other's a value; `wasm-abi check` runs the calls";

pub fn diff(paths: &[PathBuf]) -> Result<Outcome, BinaryError> {
    let inputs = paths.iter().map(|path| Input::read(path)).collect::<Result<Vec<_>, _>>()?;
    let Contents { units, skipped } = Contents::of(&inputs)?;
    let mut diff = Diff {
        units: &units,
        resolver: Resolver::new(&units),
        outcome: Outcome { skipped, ..Outcome::default() },
        skipped: HashSet::new(),
    };
    for (index, unit) in units.iter().enumerate() {
        if diff.is_overridden(unit) {
            let reason = "other inputs override all that it defines, so it is never linked".to_owned();
            diff.outcome.skipped.push(Skipped { subject: unit.file.clone(), reason });
            continue;
        }
        diff.check_references(index, unit);
        diff.check_replaced(index, unit);
        diff.check_stubs(unit);
    }
    diff.outcome.remarks.push(CAVEAT.to_owned());
    Ok(diff.outcome)
}

struct Diff<'a> {
    units: &'a [Unit<'a>],
    resolver: Resolver<'a>,
    outcome: Outcome,
    /// Each name with its reason, so that it is listed once.
    skipped: HashSet<(&'a str, &'static str)>,
}

/// One end of a call.
#[derive(Clone, Copy)]
struct End<'a> {
    unit: &'a Unit<'a>,
    ty: &'a FuncType,
}

impl<'a> End<'a> {
    fn at(unit: &'a Unit<'a>, function: u32) -> Option<End<'a>> {
        Some(End { unit, ty: unit.sections.type_of(function).ok()? })
    }

    fn described(self) -> String {
        format!("{} in {}", type_text(self.ty), self.unit.file)
    }
}

impl<'a> Diff<'a> {
    /// Whether it is an archive member that a linker has no reason to take.
    fn is_overridden(&self, unit: &Unit<'_>) -> bool {
        let loses = |definition: &Definition<'_>| {
            let winner = self.resolver.symbol(definition.name).and_then(|found| self.end(found));
            winner.is_some_and(|winner| winner.unit.container != unit.container)
        };
        unit.is_member()
            && !unit.defines_data
            && !unit.definitions.is_empty()
            && unit.definitions.iter().all(loses)
    }

    fn check_references(&mut self, index: usize, unit: &'a Unit<'a>) {
        for reference in &unit.references {
            let callee = self.resolver.resolve(index, unit, reference).and_then(|found| self.end(found));
            match End::at(unit, reference.function).zip(callee) {
                None => self.skip(reference.name, "no input defines it for its importer"),
                Some(_) if !reference.is_called => {
                    self.skip(
                        reference.name,
                        "an object refers to it without a direct call, so its type there may be a placeholder",
                    );
                }
                Some((caller, callee)) => {
                    let verb = if unit.is_object { "called" } else { "imported" };
                    self.check(reference.name, verb, caller, callee);
                }
            }
        }
    }

    /// A definition that loses to another hands its callers over to it.
    fn check_replaced(&mut self, index: usize, unit: &'a Unit<'a>) {
        for &Definition { name, function, is_weak, is_called } in
            unit.definitions.iter().filter(|_| unit.is_object)
        {
            let Some(found) = self.resolver.symbol(name).filter(|found| found.unit != index) else {
                continue;
            };
            let Some((loser, winner)) = End::at(unit, function).zip(self.end(found)) else { continue };
            // Archives hold alternatives that are never linked together.
            let has_weak_alternative = found.definition.is_weak && winner.unit.is_member();
            if is_weak && is_called && !has_weak_alternative {
                self.check(name, "weakly defined and called", loser, winner);
            } else if !unit.is_member() && loser.ty != winner.ty {
                self.check(name, if is_weak { "weakly defined" } else { "defined" }, loser, winner);
            }
        }
    }

    fn check(&mut self, name: &'a str, verb: &str, caller: End<'_>, callee: End<'_>) {
        let tools = [caller.unit.producers.as_slice(), &callee.unit.producers].concat();
        match compare(caller.ty, callee.ty) {
            Comparison::Equal => {}
            Comparison::Unknown => return self.skip(name, "its signature refers to types by index"),
            Comparison::Different(cause) => {
                let (caller, callee) = (caller.described(), callee.described());
                let message = format!("`{}` is {verb} as {caller}, but defined as {callee}", one_line(name));
                self.report(name, message, vec![format!("likely cause: {cause}")], &tools);
            }
        }
        self.outcome.checks += 1;
        self.tried(name, tools.into());
    }

    fn check_stubs(&mut self, unit: &'a Unit<'a>) {
        let functions: HashMap<_, _> = unit.names.iter().copied().collect();
        let mut stubs = 0;
        for &(stub, function) in &unit.names {
            let Some((name, maker)) = stub_target(stub).filter(|_| unit.traps_at_once(function)) else {
                continue;
            };
            let Some(caller) = End::at(unit, function) else { continue };
            let mut message = format!("`{}` is called as {}", one_line(name), caller.described());
            let mut notes = vec![format!("{maker} sent the call to `{}`, which traps", one_line(stub))];
            let callee = functions.get(name).and_then(|&function| End::at(unit, function));
            match callee.map(|callee| (callee, compare(caller.ty, callee.ty))) {
                Some((callee, Comparison::Different(cause))) => {
                    message += &format!(", but defined as {}", type_text(callee.ty));
                    notes.push(format!("likely cause: {cause}"));
                }
                _ => {
                    message += ", but defined otherwise";
                    notes.push(
                        "the definition is gone or renamed; pass the object files to see both sides"
                            .to_owned(),
                    );
                }
            }
            self.report(name, message, notes, &unit.producers);
            stubs += 1;
        }

        if unit.is_object {
            self.outcome.checks += stubs;
        } else if unit.names.is_empty() {
            let remark =
                format!("{} is stripped of its function names, so stubs cannot be seen in it", unit.file);
            self.outcome.remarks.push(remark);
        } else {
            self.outcome.checks += stubs.max(1);
            let tools: Arc<[_]> = unit.producers.as_slice().into();
            unit.names.iter().for_each(|(name, _)| self.tried(name, tools.clone()));
        }
    }

    fn end(&self, found: Found<'_>) -> Option<End<'a>> {
        End::at(self.units.get(found.unit)?, found.definition.function)
    }

    /// The cause is a note: a shared `cause` would fold findings together, and hide their files.
    fn report(&mut self, name: &str, message: String, notes: Vec<String>, tools: &[Arc<Tool>]) {
        let finding = Finding::new(name, Kind::Signature, message);
        self.outcome.findings.push(Finding { notes, tools: tools.to_vec(), ..finding });
    }

    fn tried(&mut self, name: &str, tools: Arc<[Arc<Tool>]>) {
        let subject = name.to_owned();
        self.outcome.trials.push(Trial {
            subject,
            location: None,
            call: None,
            tools,
            check: CheckKind::Binaries,
        });
    }

    fn skip(&mut self, name: &'a str, reason: &'static str) {
        if self.skipped.insert((name, reason)) {
            self.outcome.skipped.push(Skipped { subject: one_line(name), reason: reason.to_owned() });
        }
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
