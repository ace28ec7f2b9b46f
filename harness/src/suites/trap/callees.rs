//! Ranks the functions that a bad indirect call may have met.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use wasmparser::FuncType;

use super::answer::{BadCall, Callee, Evidence};
use super::module::{Instruction, Module};
use super::stack::StackFrame;
use super::trace::{Fault, Gap};
use crate::model::Result;
use crate::suites::diff::cause::type_text;
use crate::suites::diff::pointers::{
    Arguments, DataFlow, Entry, FlowSlot, FunctionTable, IndirectCall, Tracer, differs, scan,
};
use crate::wasm::{demangle, one_line};

pub const MAX_CALLEES: usize = 5;
const MAX_SOUND_CALLEES: usize = 3;

/// What `diff` knows of the module's pointers.
pub struct Pointers<'a> {
    module: &'a Module<'a>,
    flow: DataFlow,
    first_table: FunctionTable<'a>,
    /// The entries of the first table that are followed to a call of their own type.
    called_rightly: OnceCell<BTreeSet<u32>>,
}

impl<'a> Pointers<'a> {
    /// `on_stack` has the functions of every trace.
    pub fn read(module: &'a Module<'a>, on_stack: &HashSet<u32>) -> Result<Pointers<'a>> {
        let first_table = FunctionTable::read(module.unit, 0)?;
        let flow = scan(module.unit, &first_table, on_stack)?;
        Ok(Pointers { module, flow, first_table, called_rightly: OnceCell::new() })
    }

    /// None for a call in dead code.
    pub fn call_at(&self, offset: usize) -> Option<&IndirectCall> {
        self.flow.calls.get(self.flow.calls.binary_search_by_key(&offset, |call| call.offset).ok()?)
    }

    /// The call that an `invoke_*` import makes for the call at this offset.
    pub fn invoked_at(&self, caller: u32, offset: usize, import: u32) -> Option<IndirectCall> {
        let ty = self.module.unit.sections.type_of(import).ok()?;
        let signature = FuncType::new(ty.params().get(1..)?.to_vec(), ty.results().to_vec());
        Some(IndirectCall {
            caller,
            offset,
            table: 0,
            signature,
            index: *self.flow.arguments.get(&offset)?.first()?,
        })
    }

    /// What each frame passed to the one above.
    pub fn arguments(&self, stack: &[StackFrame]) -> Arguments {
        let (mut arguments, sections) = (Arguments::new(), &self.module.unit.sections);
        for (above, frame) in stack.iter().zip(stack.iter().skip(1)) {
            let count = sections.type_of(above.function).map_or(0, |ty| ty.params().len());
            for (offset, instruction) in &frame.candidates {
                let Some(operands) = self.flow.arguments.get(offset) else { continue };
                let passed = match (*instruction, frame.gap) {
                    (Instruction::Call(callee), _) if callee == above.function => Some(&operands[..]),
                    (Instruction::IndirectCall, Gap::Nothing) => operands.split_last().map(|(_, rest)| rest),
                    // It calls the pointer itself, or hands it on to `dynCall_*`.
                    (Instruction::Call(_), Gap::Invoke) if operands.len() == count => Some(&operands[..]),
                    (Instruction::Call(_), Gap::Invoke) => operands.get(1..),
                    _ => None,
                };
                for (position, &value) in (0..).zip(passed.filter(|it| it.len() == count).unwrap_or_default())
                {
                    arguments
                        .entry(FlowSlot::Parameter { function: above.function, position })
                        .or_default()
                        .push(value);
                }
            }
        }
        arguments
    }

    pub fn explain(&self, call: &IndirectCall, faults: &[Fault], arguments: &Arguments) -> Result<BadCall> {
        let other_table =
            (call.table != 0).then(|| FunctionTable::read(self.module.unit, call.table)).transpose()?;
        let (table, no_arguments) = (other_table.as_ref().unwrap_or(&self.first_table), Arguments::new());
        let [on_stack, anywhere] =
            [arguments, &no_arguments].map(|it| Tracer::new(&self.flow, table).thorough(it).targets(call));
        let narrows = on_stack.followed != anywhere.followed && !on_stack.followed.is_empty();
        let reaching = if narrows { &on_stack } else { &anywhere };
        let called_types = HashSet::<_>::from_iter(self.flow.calls.iter().map(|call| &call.signature));
        let evidence = |entry: &Entry<'_>, defined: Option<&FuncType>| match () {
            () if reaching.followed.contains(entry) && reaching.has_other_numbers => Evidence::AmongNumbers,
            () if reaching.followed.contains(entry) && narrows => Evidence::OnStack,
            () if reaching.followed.contains(entry) => Evidence::Followed,
            () if on_stack.same_field.contains(entry) || on_stack.same_method.contains(entry) => {
                Evidence::SameField
            }
            () if defined.is_some_and(|ty| !called_types.contains(ty)) => Evidence::Uncallable,
            () => Evidence::InTable,
        };
        let entries = BTreeMap::from_iter(table.entries.values().map(|&entry| (entry, self.type_of(entry))));
        let mut suspects = Vec::new();
        for (entry, defined) in entries.into_iter().filter(|_| faults.contains(&Fault::WrongType)) {
            // The type of another module's function is not known, so only its address can make it a suspect.
            let evidence = evidence(&entry, defined);
            if defined.map_or(evidence <= Evidence::SameField, |ty| differs(call, ty)) {
                suspects.push((evidence, entry, defined));
            }
        }
        let mismatched = suspects.len();
        if suspects.iter().any(|&(evidence, ..)| evidence <= Evidence::Followed) {
            suspects.retain(|&(evidence, ..)| evidence <= Evidence::Followed);
        }
        if suspects.len() > 1 {
            let is_used = |entry| matches!(entry, Entry::Function(it) if self.called_rightly().contains(&it));
            // Numbers and offsets coincide, so neither is evidence against a function that is called rightly.
            let is_weak = |evidence| matches!(evidence, Evidence::AmongNumbers | Evidence::SameField);
            for (evidence, ..) in suspects.iter_mut().filter(|it| is_weak(it.0) && is_used(it.1)) {
                *evidence = Evidence::InTable;
            }
            suspects.sort_by_cached_key(|&(evidence, entry, defined)| {
                let is_callable = defined.is_none_or(|ty| called_types.contains(ty));
                (evidence, is_used(entry), defined.map_or(0, |ty| distance(&call.signature, ty)), is_callable)
            });
        }
        let tied = suspects.iter().take_while(|&&(evidence, ..)| evidence == suspects[0].0).count();
        let mut callees = Vec::from_iter(
            suspects.iter().take(MAX_CALLEES).map(|&(evidence, entry, _)| self.callee(entry, evidence)),
        );
        // Beside a pointer from the host, a null is only how the lookup fails.
        if faults.contains(&Fault::Null) && faults.len() > 1 && on_stack.has_null && !on_stack.is_from_host {
            let null =
                Callee { function: None, index: None, ty: None, source: None, evidence: Evidence::Followed };
            let is_ahead = |it: &Callee| {
                it.evidence <= Evidence::Followed
                    || (it.evidence <= Evidence::SameField && tied <= MAX_CALLEES)
            };
            callees.insert(callees.partition_point(is_ahead), null);
        }
        let sound =
            on_stack.followed.iter().filter(|&&it| self.type_of(it).is_some_and(|ty| !differs(call, ty)));
        Ok(BadCall {
            place: self.module.place(call.caller, Some(call.offset)),
            expected: type_text(&call.signature),
            callees,
            tied,
            mismatched,
            has_null: on_stack.has_null,
            is_from_host: on_stack.is_from_host,
            is_table_open: table.is_shared || self.flow.changed_tables.contains(&call.table),
            sound_callees: sound
                .take(MAX_SOUND_CALLEES)
                .filter_map(|&it| self.callee(it, Evidence::Followed).function)
                .collect(),
        })
    }

    fn type_of(&self, entry: Entry<'_>) -> Option<&'a FuncType> {
        let Entry::Function(function) = entry else { return None };
        self.module.unit.sections.type_of(function).ok()
    }

    fn callee(&self, entry: Entry<'_>, evidence: Evidence) -> Callee {
        match entry {
            Entry::Function(function) => self.module.callee(function, evidence),
            Entry::Foreign(name) => Callee {
                function: Some(one_line(&demangle(name))),
                index: None,
                ty: None,
                source: None,
                evidence,
            },
        }
    }

    fn called_rightly(&self) -> &BTreeSet<u32> {
        self.called_rightly.get_or_init(|| {
            let mut called = BTreeSet::new();
            for (call, targets) in Tracer::new(&self.flow, &self.first_table).of_all_calls() {
                for entry in targets.followed {
                    if let (Entry::Function(function), Some(ty)) = (entry, self.type_of(entry))
                        && !differs(call, ty)
                    {
                        called.insert(function);
                    }
                }
            }
            called
        })
    }
}

/// How many parameters and results differ. A cast usually hides one difference.
fn distance(expected: &FuncType, defined: &FuncType) -> usize {
    let lists = [(expected.params(), defined.params()), (expected.results(), defined.results())];
    lists
        .iter()
        .map(|(a, b)| a.len().abs_diff(b.len()) + a.iter().zip(*b).filter(|(a, b)| a != b).count())
        .sum()
}
