//! Which of the functions that reach a call of another type deserve a warning.
//!
//! Each condition here keeps a sound program quiet. docs/function-pointers.md has the measurements.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use wasmparser::{FuncType, ValType};

use super::flow::{DataFlow, FlowValue, IndirectCall};
use super::table::{Entry, FunctionTable};
use super::trace::Tracer;

/// If more functions than this are stored at one offset, unrelated objects share it, and it is no evidence.
const MAX_IN_ONE_FIELD: usize = 4;
/// If functions of more wrong types than this reach one call, the search has strayed into other data.
const MAX_WRONG_TYPES: usize = 2;

pub struct Suspects<'a> {
    /// One for each function and type of call.
    pub suspects: Vec<Suspect<'a>>,
    /// The calls that were followed to no function.
    pub unfollowed: Vec<&'a IndirectCall>,
}

pub struct Suspect<'a> {
    pub entry: Entry<'a>,
    pub defined: &'a FuncType,
    pub call: &'a IndirectCall,
    pub reason: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    /// Each step from the constant to the call was seen.
    Followed,
    /// The same, and all else that reaches the call is null or a function of the call's type.
    AmongRightOnes,
    /// It is stored at the offset that the call loads from, but perhaps in another object.
    SameField,
}

/// A call of another type that a function may reach.
type WrongCall<'a> = (&'a IndirectCall, Evidence);

impl<'a> Suspects<'a> {
    /// `entries` has those whose types are known.
    pub fn find(
        table: &'a FunctionTable<'a>,
        entries: BTreeMap<Entry<'a>, &'a FuncType>,
        flow: &'a DataFlow,
    ) -> Suspects<'a> {
        // The host may call any entry of an open table and add others, so only a followed pointer is evidence there.
        let is_closed = !table.is_shared;
        let (calls, mut unfollowed): (Vec<_>, Vec<_>) = flow.calls.iter().partition(|call| call.table == 0);
        let mut types = CallTypes::new(entries, &calls);
        let dead_callers = types.dead_callers(flow, &calls);
        let mut wrong_calls = BTreeMap::<_, Vec<WrongCall<'a>>>::new();
        for (call, targets) in Tracer::new(flow, table).with_fields(is_closed).of_all_calls() {
            let is_wrong = |entry: &Entry<'a>| types.entries.get(entry).is_some_and(|it| differs(call, it));
            let (mut wrong, right): (Vec<_>, Vec<_>) = targets.followed.iter().copied().partition(is_wrong);
            let wrong_types = HashSet::<_>::from_iter(wrong.iter().filter_map(|it| types.entries.get(it)));
            if wrong_types.len() > MAX_WRONG_TYPES {
                unfollowed.push(call);
                continue;
            }
            // A run of one wrong type is probably the next field of a struct, past the end of the array.
            let runs =
                targets.neighbours.iter().filter(|[a, b]| types.entries.get(a) == types.entries.get(b));
            let in_runs = BTreeSet::from_iter(runs.flatten());
            wrong.retain(|entry| right.is_empty() || !in_runs.contains(entry));
            let stands_out = wrong.len() == 1 && !right.is_empty() && !targets.has_other_numbers;
            let evidence = if stands_out { Evidence::AmongRightOnes } else { Evidence::Followed };
            wrong.into_iter().for_each(|entry| wrong_calls.entry(entry).or_default().push((call, evidence)));
            if targets.same_field.len() <= MAX_IN_ONE_FIELD && !dead_callers.contains(&call.caller) {
                for &entry in targets.same_field.difference(&targets.followed).filter(|it| is_wrong(it)) {
                    wrong_calls.entry(entry).or_default().push((call, Evidence::SameField));
                }
            }
            if targets.followed.is_empty() {
                unfollowed.push(call);
            }
            types.called_rightly.extend(right);
        }
        types.of_unfollowed.extend(unfollowed.iter().map(|call| &call.signature));
        let mut suspects: Vec<_> =
            wrong_calls.iter().flat_map(|(&entry, calls)| types.suspects(entry, calls)).collect();
        if suspects.is_empty() && is_closed {
            suspects.extend(types.if_no_call_can_succeed(flow, &calls));
        }
        Suspects { suspects, unfollowed }
    }
}

/// The signatures that occur in the table and in indirect calls.
struct CallTypes<'a> {
    entries: BTreeMap<Entry<'a>, &'a FuncType>,
    of_entries: HashSet<&'a FuncType>,
    of_calls: HashSet<&'a FuncType>,
    of_unfollowed: HashSet<&'a FuncType>,
    by_caller: HashSet<(u32, &'a FuncType)>,
    /// The entries that were followed to a call of their own type.
    called_rightly: BTreeSet<Entry<'a>>,
}

impl<'a> CallTypes<'a> {
    fn new(entries: BTreeMap<Entry<'a>, &'a FuncType>, calls: &[&'a IndirectCall]) -> CallTypes<'a> {
        CallTypes {
            of_entries: entries.values().copied().collect(),
            of_calls: calls.iter().map(|call| &call.signature).collect(),
            by_caller: calls.iter().map(|call| (call.caller, &call.signature)).collect(),
            of_unfollowed: HashSet::new(),
            called_rightly: BTreeSet::new(),
            entries,
        }
    }

    /// The callers that cannot run if the table is closed: they are only in the table, and no call that can run has
    /// their type. wasm-bindgen leaves such functions for the kinds of closure that a program does not use.
    fn dead_callers(&self, flow: &DataFlow, calls: &[&'a IndirectCall]) -> HashSet<u32> {
        let (mut by_type_of_caller, mut live) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for &call in calls {
            match self.entries.get(&Entry::Function(call.caller)) {
                Some(&ty) if !flow.entered.contains(&call.caller) => {
                    by_type_of_caller.entry(ty).or_default().push(call)
                }
                _ => live.push(call),
            }
        }
        while let Some(call) = live.pop() {
            live.extend(by_type_of_caller.remove(&call.signature).unwrap_or_default());
        }
        by_type_of_caller.values().flatten().map(|call| call.caller).collect()
    }

    fn suspects(&self, entry: Entry<'a>, calls: &[WrongCall<'a>]) -> Vec<Suspect<'a>> {
        let Some(&defined) = self.entries.get(&entry) else { return Vec::new() };
        let followed = calls.iter().filter(|(_, evidence)| *evidence != Evidence::SameField);
        // A constant that reaches calls of several wrong types is probably a flag or a count that happens to
        // equal a table index.
        let may_be_number = followed.map(|(call, _)| &call.signature).collect::<HashSet<_>>().len() > 1;
        let is_uncallable = !self.of_calls.contains(defined);
        let may_be_called = self.called_rightly.contains(&entry) || self.of_unfollowed.contains(defined);
        let mut reported = HashSet::new();
        let suspect = |&(call, evidence): &WrongCall<'a>| {
            let is_unsatisfiable = !self.of_entries.contains(&call.signature);
            // Such a caller probably chooses among several casts by a tag.
            let has_right_call_too = self.by_caller.contains(&(call.caller, defined));
            let reason = match (is_uncallable, is_unsatisfiable, evidence) {
                (true, true, _) => {
                    "no indirect call has the function's type, and no table entry has the call's"
                }
                (_, _, Evidence::SameField) => return None,
                (true, false, _) => "no indirect call has the function's type",
                _ if may_be_number => return None,
                (false, true, _) if !has_right_call_too => "no table entry has the call's type",
                (false, false, Evidence::AmongRightOnes) if !may_be_called => {
                    "the other functions that reach this call have its type, and it reaches no call of its own"
                }
                _ => return None,
            };
            reported.insert(&call.signature).then_some(Suspect { entry, defined, call, reason })
        };
        calls.iter().filter_map(suspect).collect()
    }

    /// This needs no data flow, so it also covers an index that passes through the host.
    fn if_no_call_can_succeed(&self, flow: &DataFlow, calls: &[&'a IndirectCall]) -> Option<Suspect<'a>> {
        let is_hook = |call: &IndirectCall| matches!(call.index, FlowValue::Load { base, .. } if flow.operand(base).as_constant().is_some());
        let (&entry, &defined) = self.entries.first_key_value()?;
        let call = *calls.iter().find(|call| !is_hook(call)).filter(|call| differs(call, defined))?;
        let reason = "no indirect call in the module has the type of any table entry";
        let always_traps =
            |call: &&IndirectCall| self.of_entries.iter().all(|defined| differs(call, defined));
        calls.iter().all(always_traps).then_some(Suspect { entry, defined, call, reason })
    }
}

/// Under the GC proposal a subtype satisfies a call, so two references count as alike unless they are unrelated.
pub fn differs(call: &IndirectCall, defined: &FuncType) -> bool {
    let is_plain = |ty: &ValType| [ValType::FUNCREF, ValType::EXTERNREF].contains(ty);
    let may_match = |(a, b): (&ValType, &ValType)| {
        a == b || (a.is_reference_type() && b.is_reference_type() && !(is_plain(a) && is_plain(b)))
    };
    let lists = [(call.signature.params(), defined.params()), (call.signature.results(), defined.results())];
    !lists.iter().all(|(a, b)| a.len() == b.len() && a.iter().zip(*b).all(may_match))
}
