//! Plans as sets of probes for the pair check.

use std::collections::HashMap;

use super::outline::LineOrigin;
use super::plan::Plan;
use super::sides::Surveyed;
use crate::finding::{Side, Sides};
use crate::model::Target;
use crate::pair::{Agreement, Entry, Included, Participant, ProbeSet, Status};
use crate::probe::{Defined, Function, Piece, Probe, ProbeSource};
use crate::toolchain::Toolchain;

/// Only a guess: compilers keep a few constants, and at `-O0` rustc keeps the texts of its panics.
const DATA_BYTES: u64 = 32 << 10;

/// The reference builds the first module, and the bindings the second.
pub struct Plans<'a> {
    number: usize,
    sides: Sides<Surveyed<'a>>,
    plans: Vec<&'a Plan<'a>>,
    entries: Vec<Entry<'a>>,
    originals: Vec<usize>,
}

impl<'a> Plans<'a> {
    pub fn new(
        number: usize,
        sides: Sides<Surveyed<'a>>,
        plans: impl IntoIterator<Item = &'a Plan<'a>>,
    ) -> Plans<'a> {
        let entry = |plan: &&'a Plan| Entry {
            probe: Probe { subject: &plan.subject, call: plan.call.clone() },
            function: plan.functions.reference.clone(),
            slots: None,
            caption: plan.subject.name.clone(),
        };
        let plans = Vec::from_iter(plans);
        // Many callbacks are spelled alike on both sides.
        let mut firsts = HashMap::new();
        let original = |(index, plan): (usize, &&Plan)| {
            plan.callback_texts().map_or(index, |texts| *firsts.entry(texts).or_insert(index))
        };
        let originals = plans.iter().enumerate().map(original).collect();
        Plans { number, sides, entries: plans.iter().map(entry).collect(), originals, plans }
    }
}

impl ProbeSet for Plans<'_> {
    fn name(&self) -> String {
        format!("header{}", self.number)
    }

    fn entries(&self) -> &[Entry<'_>] {
        &self.entries
    }

    fn originals(&self) -> Vec<usize> {
        self.originals.clone()
    }

    fn expected_data(&self, _: Target) -> u64 {
        DATA_BYTES
    }

    fn status(&self, _: usize, _: &Toolchain) -> Status {
        Status::Built
    }

    fn source(&self, module: usize, _: &Toolchain, functions: &[Included]) -> ProbeSource {
        let side = Side::BOTH[module];
        // One that is lost here is missed by the pair check, which counts them.
        let write = |it: &Included| Some((it.number, self.plans[it.index].write(side, it.number).ok()?));
        let written: HashMap<_, _> = functions.iter().filter_map(write).collect();
        let in_order = || functions.iter().filter_map(|it| Some((it.number, written.get(&it.number)?)));
        let pieces =
            self.sides[side].measured.outline.render(in_order().map(|(number, it)| (number, &it.insertion)));
        let piece = |(origin, text)| match origin {
            LineOrigin::Insertion(number) => (Some(Piece::Function(number)), text),
            LineOrigin::Part(_) => (None, text),
        };
        let defined = in_order().map(|(number, it)| Defined { number, has_callee: it.has_callee });
        ProbeSource::of_pieces(pieces.into_iter().map(piece), defined.collect())
    }

    fn agree(&self, index: usize, pair: [&Participant; 2]) -> Agreement {
        let (plan, [caller, callee]) = (self.plans[index], pair.map(|it| Side::BOTH[it.module]));
        if caller == callee {
            Agreement::Otherwise(plan.functions[caller].clone())
        } else if plan.has_conflict {
            Agreement::Conflict(None)
        } else if plan.only_caller == Some(callee) {
            Agreement::Moot
        } else {
            Agreement::Otherwise(Function { buffer: plan.functions[caller].buffer, ..plan.shared.clone() })
        }
    }
}
