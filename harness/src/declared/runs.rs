//! Runs the functions, callbacks and bitfields that a comparison found, each once.

use std::collections::HashMap;

use super::compare::{CausesByOwner, Comparer, Link, OwnerId, ReachedCause};
use super::plan::{NoProbe, Plan, Planner};
use super::probe_set::Plans;
use super::sides::{Matched, Surveyed};
use crate::call::Symptom;
use crate::finding::{Finding, Reproducer, Rule, Sides};
use crate::pair::{self, CheckError, Failed, Options, Tried};
use crate::toolset::Toolset;

pub struct Runs<'a> {
    pub all: Vec<Run<'a>>,
    /// The reference's toolchain, and then the bindings' unless it is the same.
    pub toolset: Toolset,
}

pub struct Run<'a> {
    pub kind: RunKind,
    pub link: &'a Link,
    /// A declaration that has it or reaches it.
    pub matched: Matched<'a>,
    /// The errors in the values that it passes.
    pub conflicts: &'a [ReachedCause<'a>],
    pub plan: Option<Plan<'a>>,
    pub tried: Tried,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunKind {
    Function,
    Callback,
    Bitfield,
}

impl<'a> Runs<'a> {
    /// `errors` are those in the values of each call.
    pub fn of(
        sides: Sides<Surveyed<'a>>,
        comparer: &'a Comparer,
        errors: &'a CausesByOwner,
        declarations: &HashMap<OwnerId, Matched<'a>>,
        toolset: &Toolset,
        options: &Options,
    ) -> Result<Runs<'a>, CheckError> {
        let declaration = |link: &Link| declarations.get(&comparer.entrance(link.owner)).copied();
        let narrower = comparer.by_value(comparer.narrower.iter().enumerate());
        let excused =
            comparer.by_value(comparer.causes(|difference| difference.lowered_to == Some(Rule::StandInLibc)));
        let (mut planner, mut all) = (Planner::new(sides), Vec::new());
        for call in &comparer.calls {
            let (Some(matched), owner) = (declaration(&call.link), call.link.owner) else { continue };
            let narrower = Vec::from_iter(narrower.from(owner).iter().filter_map(|(_, link)| link.role));
            let plan = match excused.from(owner) {
                [] => planner.call(matched, call, &narrower, !errors.from(owner).is_empty()),
                _ => Err("it passes a libc type on which the bindings and wasi-libc's headers differ"
                    .to_owned()
                    .into()),
            };
            let kind = if call.is_callback { RunKind::Callback } else { RunKind::Function };
            all.push(Run::new(kind, &call.link, matched, errors.from(owner), plan));
        }
        for bitfield in &comparer.bitfields {
            let Some(matched) = declaration(&bitfield.link) else { continue };
            all.push(Run::new(
                RunKind::Bitfield,
                &bitfield.link,
                matched,
                &[],
                planner.bitfield(matched, bitfield),
            ));
        }

        let (reference, bindings) = sides.map(|side| side.front_end.toolchain()).split();
        let toolset = toolset
            .with_toolchains(reference.clone(), (reference.tool != bindings.tool).then(|| bindings.clone()));
        let planned =
            all.iter().enumerate().filter_map(|(position, run)| Some((position, run.plan.as_ref()?)));
        let batches = pair::batches(planned, |(_, plan)| &plan.shared);
        let sets = batches
            .iter()
            .enumerate()
            .map(|(n, batch)| Plans::new(n, sides, batch.iter().map(|(_, plan)| *plan)));
        let results = pair::check(&Vec::from_iter(sets), &toolset, options)?;
        let positions = Vec::from_iter(batches.into_iter().flatten().map(|(position, _)| position));
        for (position, tried) in positions.into_iter().zip(results.into_iter().flatten()) {
            all[position].take(tried);
        }
        Ok(Runs { all, toolset })
    }

    pub fn reproducer(&self, run: &Run, failed: &Failed, finding: &Finding) -> Option<Reproducer> {
        let alone = Plans::new(0, run.matched.sides, [run.plan.as_ref()?]);
        failed.reproducer(finding, &alone, 0, &self.toolset)
    }
}

impl<'a> Run<'a> {
    fn new(
        kind: RunKind,
        link: &'a Link,
        matched: Matched<'a>,
        conflicts: &'a [ReachedCause],
        plan: Result<Plan<'a>, NoProbe>,
    ) -> Run<'a> {
        let mut tried = Tried::default();
        if let Err(NoProbe::Because(reason)) = &plan {
            tried.skipped.push(reason.clone());
        }
        Run { kind, link, matched, conflicts, plan: plan.ok(), tried }
    }

    /// A function's probe uses the user's binding, so its rejection is a finding. Other probes are ours.
    fn take(&mut self, mut tried: Tried) {
        tried.failures.retain(|Failed { failure, modules: [module, _], .. }| match &failure.symptom {
            Symptom::Rejected { tool, error, .. } if self.kind != RunKind::Function || *module == 0 => {
                tried.skipped.push(format!("its probe does not compile with {}: {error}", tool.name));
                false
            }
            _ => true,
        });
        // Accessors that are wrong for C also fail against each other, which is the same fault.
        let is_across = |Failed { modules: [caller, callee], .. }: &Failed| caller != callee;
        if self.kind == RunKind::Bitfield && tried.failures.iter().any(is_across) {
            tried.failures.retain(is_across);
        }
        self.tried = tried;
    }

    /// Whether its conflicts are why it failed.
    pub fn explains(&self, Failed { failure, modules: [caller, callee], .. }: &Failed) -> bool {
        let is_conflict = matches!(failure.symptom, Symptom::Signature(_) | Symptom::Layout(_));
        is_conflict && caller != callee && !self.conflicts.is_empty()
    }
}
