//! Plans as sets of probes for the pair check.

use std::collections::HashMap;

use super::outline::Origin;
use super::plan::Plan;
use super::sides::Sides;
use crate::model::Target;
use crate::pair::{Agreement, Conflict, Entry, Included, Participant, ProbeSet, Status};
use crate::probe::{Defined, Function, Piece, ProbeSource};
use crate::toolchain::Toolchain;

/// Only a guess: compilers keep a few constants, and at `-O0` rustc keeps the texts of its panics.
const DATA_BYTES: u64 = 32 << 10;

pub struct Plans<'a> {
    pub number: usize,
    pub sides: Sides<'a>,
    /// Each with the differences in its values, which make a run pointless.
    pub plans: Vec<(&'a Plan, &'a [String])>,
    pub entries: Vec<Entry<'a>>,
}

impl ProbeSet for Plans<'_> {
    fn name(&self) -> String {
        format!("header{}", self.number)
    }

    fn entries(&self) -> &[Entry<'_>] {
        &self.entries
    }

    fn originals(&self) -> Vec<usize> {
        (0..self.entries.len()).collect()
    }

    fn expected_data(&self, _: Target) -> u64 {
        DATA_BYTES
    }

    fn status(&self, _: usize, _: &Toolchain) -> Status {
        Status::Built
    }

    fn source(&self, toolchain: &Toolchain, functions: &[Included]) -> ProbeSource {
        let side = self.sides.position(&toolchain.tool);
        // One that is lost here is missed by the pair check, which counts them.
        let write = |it: &Included| {
            Some((it.number, self.plans[it.index].0.write(self.sides, side, it.number).ok()??))
        };
        let written: HashMap<_, _> = functions.iter().filter_map(write).collect();
        let in_order = || functions.iter().filter_map(|it| Some((it.number, written.get(&it.number)?)));
        let pieces = self.sides.0[side]
            .measured
            .outline
            .render(in_order().map(|(number, it)| (number, &it.insertion)));
        let piece = |(origin, text)| match origin {
            Origin::Insertion(number) => (Some(Piece::Function(number)), text),
            Origin::Part(_) => (None, text),
        };
        let defined = in_order().map(|(number, it)| Defined { number, has_callee: it.has_callee });
        ProbeSource::of_pieces(pieces.into_iter().map(piece), defined.collect())
    }

    fn agree(&self, index: usize, pair: [&Participant; 2]) -> Agreement {
        let (plan, differences) = self.plans[index];
        let [caller, callee] = pair.map(|it| self.sides.position(&it.toolchain.tool));
        match differences.split_first() {
            _ if caller == callee => Agreement::Otherwise(plan.functions[caller].clone()),
            Some((cause, others)) => {
                Agreement::Conflict(Conflict { cause: cause.clone(), notes: others.to_vec(), byte_map: None })
            }
            None if plan.only_caller == Some(callee) => Agreement::Moot,
            None => {
                let Function { buffer, .. } = plan.functions[caller];
                Agreement::Otherwise(Function { buffer, ..plan.shared.clone() })
            }
        }
    }
}
