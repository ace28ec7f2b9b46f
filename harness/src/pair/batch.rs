//! The functions that are built together.

use std::collections::HashMap;

use super::Declared;
use crate::call::Arena;
use crate::model::{Skipped, Target};
use crate::probe::{Function, Lowering, Probe, TypeKey, TypeTable};

/// A first guess at the constants that declarations bring along, such as the messages of panics.
const DECLARED_DATA: u64 = 32 << 10;

/// Each check scans the batch's whole memory, so larger calls get batches of their own.
const SMALL_CALL_BYTES: u64 = 4096;

/// Fewer are not worth starting a compiler for.
const MIN_FUNCTIONS: usize = 128;

pub struct Batch<'a> {
    pub number: usize,
    pub entries: Vec<Entry<'a>>,
    pub declared: Option<&'a dyn Declared>,
}

pub struct Entry<'a> {
    pub probe: Probe<'a>,
    pub function: Function,
    /// The same call with wide vectors spelled as slots, for a compiler that refuses them.
    pub slots: Option<Function>,
    /// Names it in generated source.
    pub caption: String,
}

impl<'a> Batch<'a> {
    /// Enough to make a compiler's start-up small.
    pub const MAX_FUNCTIONS: usize = 1024;

    /// Batches of even size, and the probes that cannot be run.
    pub fn plan(probes: Vec<Probe<'a>>, lowering: &mut Lowering) -> (Vec<Batch<'a>>, Vec<Skipped>) {
        let (mut small, mut large, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for probe in probes {
            let name = &probe.subject.name;
            let caption = probe.call.arrangement.map_or_else(|| name.clone(), |how| format!("{name}, {how}"));
            match lowering.lower(&probe.call.signature) {
                Ok(function) => {
                    let slots = lowering.spell_slots(&probe.call.signature, &function);
                    let class = if function.bytes() <= SMALL_CALL_BYTES { &mut small } else { &mut large };
                    class.push(Entry { probe, function, slots, caption });
                }
                Err(error) => skipped.push(Skipped { subject: name.clone(), reason: error.to_string() }),
            }
        }

        let mut batches = Vec::new();
        for class in [small, large] {
            // A batch keeps two compilers busy, so there should be one for every two cores.
            let wanted = (rayon::current_num_threads() / 2).min(class.len() / MIN_FUNCTIONS);
            let size = class.len().div_ceil(class.len().div_ceil(Batch::MAX_FUNCTIONS).max(wanted).max(1));
            let mut entries = class.into_iter().peekable();
            while entries.peek().is_some() {
                batches.push(Batch {
                    number: batches.len(),
                    entries: entries.by_ref().take(size).collect(),
                    declared: None,
                });
            }
        }
        (batches, skipped)
    }

    /// For each entry, the first one that has the same code. Functions that a user declared have their own.
    pub fn originals(&self) -> Vec<usize> {
        let mut firsts = HashMap::new();
        let original = |(index, Entry { function, slots, .. }): (usize, &Entry)| {
            let code = |function: &Function| {
                let types: Vec<_> = function.places().map(|place| TypeKey::of(&place.layout)).collect();
                (types, function.params.len(), function.buffer, function.fixed)
            };
            *firsts
                .entry((code(function), slots.as_ref().map(code), self.declared.map(|_| index)))
                .or_insert(index)
        };
        self.entries.iter().enumerate().map(original).collect()
    }

    /// A memory in which `modules` builds of this batch can meet.
    pub fn arena(&self, modules: usize, target: Target) -> Arena {
        let functions = || self.entries.iter().map(|entry| &entry.function);
        if self.declared.is_some() {
            return Arena::new(functions(), modules, DECLARED_DATA);
        }
        let types = TypeTable::of(functions().flat_map(Function::places).map(|place| &place.layout));
        Arena::new(functions(), modules, types.report_len() as u64 * target.pointer_size)
    }
}
