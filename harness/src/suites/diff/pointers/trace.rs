//! Follows the index of an indirect call back to the constants that it may be.

use std::collections::{BTreeSet, HashMap};

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::flow::{Address, DataFlow, FlowSlot, FlowValue, IndirectCall};
use super::table::{Entry, FunctionTable, TABLE_BASE};

/// How many values are visited for one call, so that the time grows only with the number of calls.
const MAX_STEPS: usize = 2000;
/// The same, when only a few calls are followed.
const MAX_THOROUGH_STEPS: usize = 500_000;
/// Bounds the chain of copies that is followed. Each unoptimised function that forwards a pointer adds two.
const MAX_DEPTH: usize = 24;

/// The values of the parameters whose callers are known.
pub type Arguments = HashMap<FlowSlot, Vec<FlowValue>>;

/// What the index of a call may be.
#[derive(Default)]
pub struct Targets<'a> {
    /// Each step from the constant to the call was seen.
    pub followed: BTreeSet<Entry<'a>>,
    /// Stored at the offset that the call loads from, but perhaps in another object.
    pub same_field: BTreeSet<Entry<'a>>,
    /// The same, where the object's field points to a table of methods. Only a thorough search finds these.
    pub same_method: BTreeSet<Entry<'a>>,
    /// The pairs of entries that lie side by side in an array of pointers, after its first element.
    pub neighbours: Vec<[Entry<'a>; 2]>,
    pub has_null: bool,
    /// Whether a constant that is neither null nor in the table was followed to the call.
    pub has_other_numbers: bool,
    /// Whether the result of an imported function was followed to the call.
    pub is_from_host: bool,
}

pub struct Tracer<'a> {
    flow: &'a DataFlow,
    table: &'a FunctionTable<'a>,
    searches_fields: bool,
    /// Only a thorough search has them.
    arguments: Option<&'a Arguments>,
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
    steps_left: usize,
    /// The slots that are being read, which a cycle would reach again.
    path: Vec<FlowSlot>,
    depth: usize,
    /// The offsets from which the index itself is loaded.
    fields: Vec<u64>,
    /// Where it is loaded through a pointer in a field: that field's offset, and the index's offset and size.
    methods: Vec<(u64, u64, u8)>,
    neighbours: Vec<[u64; 2]>,
    is_from_host: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TracedAs {
    Index,
    Address,
}

impl<'a> Tracer<'a> {
    pub fn new(flow: &'a DataFlow, table: &'a FunctionTable<'a>) -> Tracer<'a> {
        Tracer { flow, table, searches_fields: false, arguments: None }
    }

    /// Without this, `same_field` stays empty.
    pub fn with_fields(self, searches_fields: bool) -> Tracer<'a> {
        Tracer { searches_fields, ..self }
    }

    /// One that searches much longer, and takes these parameters from `arguments` and not from every caller.
    pub fn thorough(self, arguments: &'a Arguments) -> Tracer<'a> {
        Tracer { searches_fields: true, arguments: Some(arguments), ..self }
    }

    /// Each call through the first table, with its targets.
    pub fn of_all_calls(&self) -> Vec<(&'a IndirectCall, Targets<'a>)> {
        self.flow
            .calls
            .par_iter()
            .filter(|call| call.table == 0)
            .map(|call| (call, self.targets(call)))
            .collect()
    }

    pub fn targets(&self, call: &IndirectCall) -> Targets<'a> {
        let steps = if self.arguments.is_some() { MAX_THOROUGH_STEPS } else { MAX_STEPS };
        let (path, fields, methods, neighbours, is_from_host) = Default::default();
        let mut search = CallSearch {
            tracer: self,
            steps_left: steps,
            path,
            depth: 0,
            fields,
            methods,
            neighbours,
            is_from_host,
        };
        let followed = search.origins(call.index, TracedAs::Index);
        let is_from_host = search.is_from_host;
        let (fields, methods) = (std::mem::take(&mut search.fields), std::mem::take(&mut search.methods));
        let pair =
            |pair: [u64; 2]| Some([*self.table.entries.get(&pair[0])?, *self.table.entries.get(&pair[1])?]);
        let neighbours = search.neighbours.drain(..).filter_map(pair).collect();
        let (mut stored, mut in_methods) = (Vec::new(), Vec::new());
        search.steps_left = if self.searches_fields { steps } else { 0 };
        for offset in BTreeSet::from_iter(fields) {
            stored.extend(search.read(FlowSlot::Field(offset), TracedAs::Index));
        }
        search.steps_left = self.arguments.map_or(0, |_| steps);
        for (field, offset, size) in BTreeSet::from_iter(methods) {
            let tables = search.read(FlowSlot::Field(field), TracedAs::Address);
            in_methods.extend(search.load_from(tables, offset, size, TracedAs::Index));
        }
        let is_entry = |start: &TracedStart| self.entry(start).is_some();
        let is_null = |start: &TracedStart| start.first == Address { frame: None, offset: 0 };
        let entries = |starts: &[TracedStart]| starts.iter().filter_map(|it| self.entry(it)).collect();
        Targets {
            followed: entries(&followed),
            same_field: entries(&stored),
            same_method: entries(&in_methods),
            neighbours,
            is_from_host,
            has_null: followed.iter().any(|it| is_null(it) && !is_entry(it)),
            has_other_numbers: followed.iter().any(|it| !is_null(it) && !is_entry(it)),
        }
    }

    fn entry(&self, start: &TracedStart) -> Option<Entry<'a>> {
        self.table.entries.get(&start.first.offset).copied().filter(|_| start.first.frame.is_none())
    }

    /// An array has no recorded end. It is taken to end where the code refers to another object, or at a word that is
    /// neither null nor what is looked for: an index of the table, or the address of static data.
    fn elements(
        &self,
        TracedStart { first, stride }: TracedStart,
        size: u8,
        role: TracedAs,
    ) -> impl Iterator<Item = Address> {
        let stride = stride.filter(|&stride| stride >= size.into() && first.frame.is_none());
        let second = stride.and_then(|stride| first.offset.checked_add(stride));
        let end = second.and_then(|second| self.flow.constants.range(second..).next().copied());
        let is_element = move |&address: &u64| {
            let word = self.table.word(address, size.into());
            let fits = |word| match role {
                TracedAs::Index => self.table.entries.contains_key(&word),
                TracedAs::Address => self.table.word(word, size.into()).is_some(),
            };
            end.is_none_or(|end| address < end) && word.is_some_and(|it| it == 0 || fits(it))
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
            FlowValue::Sum(left, right)
                if [left, right].map(operand).contains(&FlowValue::constant(TABLE_BASE)) =>
            {
                self.sum(operand(left), operand(right))
            }
            // Programs do no other arithmetic on function pointers.
            FlowValue::Unknown | FlowValue::Multiple(_) | FlowValue::Sum(..) => Vec::new(),
        };
        self.depth -= 1;
        origins
    }

    fn take_step(&mut self) -> bool {
        let has_step = self.steps_left > 0;
        self.steps_left -= usize::from(has_step);
        has_step
    }

    fn read(&mut self, slot: FlowSlot, role: TracedAs) -> Vec<TracedStart> {
        let Tracer { flow, arguments, .. } = self.tracer;
        self.is_from_host |= role == TracedAs::Index
            && matches!(slot, FlowSlot::Result { function } if function < flow.imports);
        let values = arguments.and_then(|it| it.get(&slot)).or_else(|| flow.writes.get(&slot));
        let Some(values) = values.filter(|_| !self.path.contains(&slot)) else {
            return Vec::new();
        };
        self.path.push(slot);
        let budget = self.steps_left;
        let mut origins = Vec::new();
        for &value in values {
            if self.steps_left == 0 {
                break;
            }
            origins.extend(self.origins(value, role));
        }
        self.path.pop();
        if matches!(slot, FlowSlot::Memory(Address { frame: Some(_), .. }))
            && let Some(stride) = values.iter().take(budget).find_map(|&value| flow.step(slot, value))
        {
            origins.iter_mut().for_each(|origin| origin.stride = origin.stride.or(Some(stride)));
        }
        origins
    }

    fn load(&mut self, base: FlowValue, offset: u64, size: u8, role: TracedAs) -> Vec<TracedStart> {
        if role == TracedAs::Index && !matches!(base, FlowValue::Known(_)) {
            let flow = self.tracer.flow;
            self.fields.push(flow.field(base, offset));
            if let FlowValue::Load { base: object, offset: field, .. } = base {
                self.methods.push((flow.field(flow.operand(object), field), offset, size));
            }
        }
        let bases = self.origins(base, TracedAs::Address);
        self.load_from(bases, offset, size, role)
    }

    fn load_from(
        &mut self,
        bases: Vec<TracedStart>,
        offset: u64,
        size: u8,
        role: TracedAs,
    ) -> Vec<TracedStart> {
        let (tracer, mut origins) = (self.tracer, Vec::new());
        for base in bases {
            let (is_dense, start) =
                (role == TracedAs::Index && base.stride == Some(size.into()), base.first.plus(offset));
            let mut previous = None;
            for address in tracer.elements(TracedStart { first: start, ..base }, size, role) {
                if !self.take_step() {
                    return origins;
                }
                let initial =
                    tracer.table.word(address.offset, size.into()).filter(|_| address.frame.is_none());
                self.neighbours.extend(previous.zip(initial).map(<[u64; 2]>::from));
                previous = initial.filter(|_| is_dense && address != start);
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
