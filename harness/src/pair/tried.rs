//! What became of one function between every caller and every callee.

use std::sync::Arc;

use super::{Included, ProbeSet};
use crate::call::{Exercise, Failure, Symptom, Travel};
use crate::finding::{Finding, Reproducer, Tool};
use crate::probe::Function;
use crate::reproducer::{CAPTION, Pair, SoloProbe};
use crate::toolset::Toolset;

#[derive(Debug, Default)]
pub struct Tried {
    pub passed: u64,
    pub failures: Vec<Failed>,
    /// Why some of the pairs were left out.
    pub skipped: Vec<String>,
    /// Each caller and callee that could not be paired.
    pub untried: Vec<[Arc<Tool>; 2]>,
}

/// A failure, with what it takes to make the same call again.
#[derive(Debug)]
pub struct Failed {
    pub failure: Failure,
    /// The positions of the caller's toolchain and the callee's. For a rejection, both are that of the one that refused.
    pub modules: [usize; 2],
    /// Whether each of the two was built with its wide vectors split.
    pub(super) are_split: [bool; 2],
    /// As the two lay it out.
    pub(super) function: Function,
    /// How the caller passes the values.
    pub(super) travel: Option<Travel>,
}

impl Tried {
    pub fn merge(&mut self, other: Tried) {
        self.passed += other.passed;
        self.failures.extend(other.failures);
        self.skipped.extend(other.skipped);
        self.untried.extend(other.untried);
    }
}

impl Failed {
    /// `set`, `index` and `toolset` are those that it was checked with.
    pub fn reproducer(
        &self,
        finding: &Finding,
        set: &dyn ProbeSet,
        index: usize,
        toolset: &Toolset,
    ) -> Option<Reproducer> {
        let entry = &set.entries()[index];
        let alone = |side: usize| {
            let module = self.modules[side];
            let toolchain = &toolset.toolchains()[module];
            let function = entry.slots.as_ref().filter(|_| self.are_split[side]).unwrap_or(&entry.function);
            let included = Included { index, number: 0, caption: CAPTION, function };
            SoloProbe { toolchain, function, source: set.source(module, toolchain, &[included]) }
        };
        let Failure { symptom, wasm_types: [import, _], .. } = &self.failure;
        if let Symptom::Rejected { .. } = symptom {
            return Some(Reproducer::of_refusal(finding, &alone(0)));
        }
        let exercise = Exercise::new(index, self.function.clone()).ok()?;
        let (function, rounds, passing) =
            (&self.function, &exercise.rounds, import.as_ref().zip(self.travel.as_ref()));
        Some(Reproducer::of_pair(
            finding,
            &Pair { sides: [0, 1].map(alone), function, rounds, passing, symptom },
        ))
    }
}
