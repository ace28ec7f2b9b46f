//! Follows the index of an indirect call back to the constants that it may be.

use std::collections::BTreeMap;

use super::flow::{Address, DataFlow, FlowSlot, FlowValue, IndirectCall};
use super::table::FunctionTable;

/// How many values are visited for one call, so that the time grows only with the number of calls.
const MAX_STEPS: usize = 2000;
/// Bounds the chain of copies that is followed. Each unoptimised function that forwards a pointer adds two.
const MAX_DEPTH: usize = 24;
/// If more functions than this are stored at one offset, unrelated objects share it, and it is no evidence.
const MAX_IN_ONE_FIELD: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// Each step from the constant to the call was seen.
    Followed,
    /// It is stored at the offset that the call loads from, but perhaps in another object.
    SameField,
}

pub struct Tracer<'a> {
    flow: &'a DataFlow,
    table: &'a FunctionTable<'a>,
}

/// `first`, or with a stride any element of the array that starts there.
#[derive(Clone, Copy)]
struct TracedStart {
    first: Address,
    stride: Option<u64>,
}

/// The search for one call.
struct CallSearch<'a> {
    tracer: &'a Tracer<'a>,
    steps: usize,
    /// The slots that are being read, which a cycle would reach again.
    path: Vec<FlowSlot>,
    depth: usize,
    /// The offsets from which the index itself is loaded.
    fields: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TracedAs {
    Index,
    Address,
}

impl<'a> Tracer<'a> {
    pub fn new(flow: &'a DataFlow, table: &'a FunctionTable<'a>) -> Tracer<'a> {
        Tracer { flow, table }
    }

    /// The functions that the call may reach, each with the best evidence for it.
    pub fn targets(&self, call: &IndirectCall) -> Vec<(u32, Evidence)> {
        let mut search =
            CallSearch { tracer: self, steps: 0, path: Vec::new(), depth: 0, fields: Vec::new() };
        let followed = search.origins(call.index, TracedAs::Index);
        search.steps = 0;
        let fields = std::mem::take(&mut search.fields).into_iter();
        let stored: Vec<_> =
            fields.flat_map(|offset| search.read(FlowSlot::Field(offset), TracedAs::Index)).collect();
        let mut targets = self.functions(&stored, Evidence::SameField);
        if targets.len() > MAX_IN_ONE_FIELD {
            targets.clear();
        }
        targets.extend(self.functions(&followed, Evidence::Followed));
        targets.into_iter().collect()
    }

    fn functions(&self, origins: &[TracedStart], evidence: Evidence) -> BTreeMap<u32, Evidence> {
        let indices = origins.iter().filter(|origin| origin.first.frame.is_none());
        indices.filter_map(|it| Some((*self.table.entries.get(&it.first.offset)?, evidence))).collect()
    }

    /// An array has no recorded end. It is taken to end where the code refers to another object, or at a word that is
    /// neither null nor an index of the table.
    fn elements(
        &self,
        TracedStart { first, stride }: TracedStart,
        size: u8,
    ) -> impl Iterator<Item = Address> {
        let stride = stride.filter(|&stride| stride >= size.into() && first.frame.is_none());
        let second = stride.and_then(|stride| first.offset.checked_add(stride));
        let end = second.and_then(|second| self.flow.constants.range(second..).next().copied());
        let is_element = move |&address: &u64| {
            let word = self.table.word(address, size.into());
            end.is_none_or(|end| address < end)
                && word.is_some_and(|it| it == 0 || self.table.entries.contains_key(&it))
        };
        let later = std::iter::successors(second, move |address| address.checked_add(stride?));
        [first].into_iter().chain(later.take_while(is_element).map(|offset| Address { frame: None, offset }))
    }
}

impl CallSearch<'_> {
    fn origins(&mut self, value: FlowValue, role: TracedAs) -> Vec<TracedStart> {
        if !self.take_step() || self.depth == MAX_DEPTH {
            return Vec::new();
        }
        let operand = |operand| self.tracer.flow.operand(operand);
        self.depth += 1;
        let origins = match value {
            FlowValue::Known(first) => vec![TracedStart { first, stride: None }],
            FlowValue::Read(slot) => self.read(slot, role),
            FlowValue::Load { base, offset, size } => self.load(operand(base), offset, size, role),
            FlowValue::Either(left, right) => {
                [left, right].map(operand).into_iter().flat_map(|it| self.origins(it, role)).collect()
            }
            FlowValue::Multiple(stride) if role == TracedAs::Address => {
                vec![TracedStart { first: Address { frame: None, offset: 0 }, stride: Some(stride) }]
            }
            FlowValue::Sum(left, right) if role == TracedAs::Address => {
                self.sum(operand(left), operand(right))
            }
            // Programs do no arithmetic on function pointers.
            FlowValue::Unknown | FlowValue::Multiple(_) | FlowValue::Sum(..) => Vec::new(),
        };
        self.depth -= 1;
        origins
    }

    fn take_step(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MAX_STEPS
    }

    fn read(&mut self, slot: FlowSlot, role: TracedAs) -> Vec<TracedStart> {
        let Some(values) = self.tracer.flow.writes.get(&slot).filter(|_| !self.path.contains(&slot)) else {
            return Vec::new();
        };
        self.path.push(slot);
        let budget = MAX_STEPS.saturating_sub(self.steps);
        let origins = values.iter().take(budget).flat_map(|&value| self.origins(value, role)).collect();
        self.path.pop();
        origins
    }

    fn load(&mut self, base: FlowValue, offset: u64, size: u8, role: TracedAs) -> Vec<TracedStart> {
        if role == TracedAs::Index && !matches!(base, FlowValue::Known(_)) {
            self.fields.push(offset);
        }
        let (tracer, mut origins) = (self.tracer, Vec::new());
        for base in self.origins(base, TracedAs::Address) {
            for address in tracer.elements(TracedStart { first: base.first.plus(offset), ..base }, size) {
                if !self.take_step() {
                    return origins;
                }
                let initial =
                    tracer.table.word(address.offset, size.into()).filter(|_| address.frame.is_none());
                origins.extend(
                    initial
                        .map(|offset| TracedStart { first: Address { frame: None, offset }, stride: None }),
                );
                origins.extend(self.read(FlowSlot::Memory(address), role));
            }
        }
        origins
    }

    fn sum(&mut self, left: FlowValue, right: FlowValue) -> Vec<TracedStart> {
        // One term must be constant, since two variable terms may not take their values at the same time.
        let (varying, fixed, stride) = match (left, right) {
            (varying, FlowValue::Multiple(stride)) | (FlowValue::Multiple(stride), varying) => {
                (varying, 0, Some(stride))
            }
            (varying, FlowValue::Known(Address { frame: None, offset }))
            | (FlowValue::Known(Address { frame: None, offset }), varying) => (varying, offset, None),
            _ => return Vec::new(),
        };
        let moved =
            |it: TracedStart| TracedStart { first: it.first.plus(fixed), stride: stride.or(it.stride) };
        self.origins(varying, TracedAs::Address).into_iter().map(moved).collect()
    }
}
