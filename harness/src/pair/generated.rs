//! Generated probes: functions whose types each language's emitter declares from the model.

use std::collections::HashMap;

use super::{Agreement, Entry, Included, Participant, ProbeSet, Status, batches};
use crate::model::{Skipped, Target};
use crate::probe::{Emitter, Function, Lowering, Probe, ProbeSource, TypeKey, TypeTable};
use crate::toolchain::Toolchain;

/// The functions that are built together.
pub struct Batch<'a> {
    number: usize,
    pub entries: Vec<Entry<'a>>,
}

impl<'a> Batch<'a> {
    /// The batches, and the probes that cannot be run.
    pub fn plan(probes: Vec<Probe<'a>>, lowering: &mut Lowering) -> (Vec<Batch<'a>>, Vec<Skipped>) {
        let (mut entries, mut skipped) = (Vec::new(), Vec::new());
        for probe in probes {
            let name = &probe.subject.name;
            let caption = probe.call.arrangement.map_or_else(|| name.clone(), |how| format!("{name}, {how}"));
            match lowering.lower(&probe.call.signature) {
                Ok(function) => {
                    let slots = lowering.split_vectors(&function);
                    entries.push(Entry { probe, function, slots, caption });
                }
                Err(error) => skipped.push(Skipped { subject: name.clone(), reason: error.to_string() }),
            }
        }

        let batches = batches(entries, |entry| &entry.function).into_iter().enumerate();
        (batches.map(|(number, entries)| Batch { number, entries }).collect(), skipped)
    }
}

impl ProbeSet for Batch<'_> {
    fn name(&self) -> String {
        format!("batch{}", self.number)
    }

    fn entries(&self) -> &[Entry<'_>] {
        &self.entries
    }

    fn originals(&self) -> Vec<usize> {
        let mut firsts = HashMap::new();
        let original = |(index, Entry { function, slots, .. }): (usize, &Entry)| {
            let code = |function: &Function| {
                let types: Vec<_> = function.places().map(|place| TypeKey::of(&place.layout)).collect();
                (types, function.params.len(), function.buffer, function.fixed, function.is_callback)
            };
            *firsts.entry((code(function), slots.as_ref().map(code))).or_insert(index)
        };
        self.entries.iter().enumerate().map(original).collect()
    }

    /// The table of layouts is all the data that a probe has.
    fn expected_data(&self, target: Target) -> u64 {
        let places = self.entries.iter().flat_map(|entry| entry.function.places());
        TypeTable::of(places.map(|place| &place.layout)).report_len() as u64 * target.pointer_size
    }

    fn status(&self, index: usize, toolchain: &Toolchain) -> Status {
        let types = self.entries[index].function.type_table();
        let lack = types.types().find_map(|layout| toolchain.emitter().lacks(layout));
        lack.map_or(Status::Built, |lack| Status::Unspellable(lack.to_owned()))
    }

    fn source(&self, _: usize, toolchain: &Toolchain, functions: &[Included]) -> ProbeSource {
        written_by(toolchain.emitter(), functions)
    }

    /// A lone function gains nothing, and is built as its reproducer would be.
    fn quick_source(&self, toolchain: &Toolchain, functions: &[Included]) -> Option<ProbeSource> {
        let emitter = toolchain.emitter().quicker().filter(|_| functions.len() > 1)?;
        Some(written_by(emitter, functions))
    }

    /// Compares the layouts that the two modules report.
    fn agree(&self, index: usize, pair: [&Participant; 2]) -> Agreement {
        let entry = &self.entries[index];
        let [callers, callees] = pair.map(|side| side.reported.within(side.spelling(index, entry)));
        let [caller, _] = pair.map(|side| &side.toolchain.tool);
        if let disagreement @ Some(_) = callers.against(&callees, &entry.function) {
            return Agreement::Conflict(disagreement);
        }
        match callers.relaid(&entry.function) {
            None => Agreement::AsPlanned,
            Some(relaid) if relaid.places().all(|place| place.layout.size <= place.room) => {
                Agreement::Otherwise(relaid)
            }
            Some(_) => Agreement::Unchecked(format!("{caller} makes its types far larger than C's rules do")),
        }
    }
}

fn written_by(emitter: &dyn Emitter, functions: &[Included]) -> ProbeSource {
    let empty = Function::EMPTY;
    let mut functions: Vec<_> = functions.iter().map(|it| (it.number, it.caption, it.function)).collect();
    if functions.is_empty() {
        functions.push((0, "the empty call", &empty));
    }
    ProbeSource::generated(emitter, &functions)
}
