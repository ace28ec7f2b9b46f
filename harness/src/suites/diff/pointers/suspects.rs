//! Which of the functions that reach a call of another type deserve a warning.
//!
//! Each condition here keeps a sound program quiet. docs/function-pointers.md has the measurements.

use std::collections::{BTreeMap, HashSet};

use wasmparser::FuncType;

use super::flow::{DataFlow, FlowValue, IndirectCall};
use super::table::FunctionTable;
use super::trace::{Evidence, Tracer};
use crate::suites::diff::cause::{Comparison, compare};
use crate::wasm::Unit;

pub struct Suspects<'a> {
    /// One for each function and type of call.
    pub suspects: Vec<Suspect<'a>>,
    /// How many calls were followed to some function.
    pub followed: usize,
}

pub struct Suspect<'a> {
    pub function: u32,
    pub defined: &'a FuncType,
    pub call: &'a IndirectCall,
    pub reason: &'static str,
}

/// A call of another type that a function may reach.
type WrongCall<'a> = (&'a IndirectCall, Evidence);

impl<'a> Suspects<'a> {
    pub fn find(unit: &'a Unit<'_>, table: &FunctionTable<'_>, flow: &'a DataFlow) -> Suspects<'a> {
        let types = CallTypes::new(unit, table, flow);
        let tracer = Tracer::new(flow, table);
        let (mut followed, mut wrong_calls) = (0, BTreeMap::<u32, Vec<WrongCall<'a>>>::new());
        for call in &flow.calls {
            let targets = tracer.targets(call);
            followed += usize::from(targets.iter().any(|&(_, evidence)| evidence == Evidence::Followed));
            for (function, evidence) in targets {
                if types.entries.get(&function).is_some_and(|defined| differs(call, defined)) {
                    wrong_calls.entry(function).or_default().push((call, evidence));
                }
            }
        }
        let mut suspects: Vec<_> =
            wrong_calls.iter().flat_map(|(&function, calls)| types.suspects(function, calls)).collect();
        if suspects.is_empty() {
            suspects.extend(types.if_no_call_can_succeed(flow));
        }
        Suspects { suspects, followed }
    }
}

/// The signatures that occur in the table and in indirect calls.
struct CallTypes<'a> {
    /// By function.
    entries: BTreeMap<u32, &'a FuncType>,
    of_entries: HashSet<&'a FuncType>,
    of_calls: HashSet<&'a FuncType>,
    by_caller: HashSet<(u32, &'a FuncType)>,
}

impl<'a> CallTypes<'a> {
    fn new(unit: &'a Unit<'_>, table: &FunctionTable<'_>, flow: &'a DataFlow) -> CallTypes<'a> {
        let typed = |&function: &u32| Some((function, unit.sections.type_of(function).ok()?));
        let entries: BTreeMap<_, _> = table.entries.values().filter_map(typed).collect();
        CallTypes {
            of_entries: entries.values().copied().collect(),
            of_calls: flow.calls.iter().map(|call| &call.signature).collect(),
            by_caller: flow.calls.iter().map(|call| (call.caller, &call.signature)).collect(),
            entries,
        }
    }

    fn suspects(&self, function: u32, calls: &[WrongCall<'a>]) -> Vec<Suspect<'a>> {
        let Some(&defined) = self.entries.get(&function) else { return Vec::new() };
        let followed = calls.iter().filter(|(_, evidence)| *evidence == Evidence::Followed);
        // A constant that reaches calls of several wrong types is probably a flag or a count that happens to
        // equal a table index.
        let may_be_number = followed.map(|(call, _)| &call.signature).collect::<HashSet<_>>().len() > 1;
        let is_uncallable = !self.of_calls.contains(defined);
        let mut reported = HashSet::new();
        let suspect = |&(call, evidence): &WrongCall<'a>| {
            let is_unsatisfiable = !self.of_entries.contains(&call.signature);
            // Such a caller probably chooses among several casts by a tag.
            let has_right_call_too = self.by_caller.contains(&(call.caller, defined));
            let reason = match (is_uncallable, is_unsatisfiable, evidence) {
                (true, true, _) => {
                    "no indirect call has the function's type, and no table entry has the call's"
                }
                (true, false, Evidence::Followed) => "no indirect call has the function's type",
                (false, true, Evidence::Followed) if !may_be_number && !has_right_call_too => {
                    "no table entry has the call's type"
                }
                _ => return None,
            };
            reported.insert(&call.signature).then_some(Suspect { function, defined, call, reason })
        };
        calls.iter().filter_map(suspect).collect()
    }

    /// This needs no data flow, so it also covers an index that passes through the host.
    fn if_no_call_can_succeed(&self, flow: &'a DataFlow) -> Option<Suspect<'a>> {
        let is_hook = |call: &IndirectCall| matches!(call.index, FlowValue::Load { base, .. } if flow.operand(base).as_constant().is_some());
        let (&function, &defined) = self.entries.first_key_value()?;
        let call = flow.calls.iter().find(|call| !is_hook(call)).filter(|call| differs(call, defined))?;
        let reason = "no indirect call in the module has the type of any table entry";
        self.of_entries.is_disjoint(&self.of_calls).then_some(Suspect { function, defined, call, reason })
    }
}

fn differs(call: &IndirectCall, defined: &FuncType) -> bool {
    call.signature != *defined && matches!(compare(&call.signature, defined), Comparison::Different(_))
}
