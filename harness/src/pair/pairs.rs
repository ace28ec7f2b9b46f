//! One set of probes at one optimisation level: build it with every toolchain, then check every pair.

use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::findings::{FindingBuilder, ObservedPassing};
use super::measures::Reported;
use super::reproduce::Reproducers;
use super::{
    Agreement, Builds, Built, CheckError, Entry, Included, Participant, ProbeSet, Status, blame, build,
};
use crate::call::{Exercise, Fault, PairRunner};
use crate::finding::{Blame, Finding, Outcome, Reproducer, SeenIn, Tool};
use crate::model::{Result, Skipped};
use crate::probe::Function;
use crate::reproducer::{CAPTION, Pair, SoloProbe, Symptom};
use crate::toolset::Toolset;

/// One function, ready for any pair.
struct Pairing<'a> {
    set: &'a dyn ProbeSet,
    index: usize,
    entry: &'a Entry<'a>,
    exercise: Rc<Exercise>,
    opt: u8,
    runner: &'a mut PairRunner,
    outcome: &'a mut Outcome,
    reproducers: &'a mut Reproducers,
}

pub fn check(
    set: &dyn ProbeSet,
    toolset: &Toolset,
    opt: u8,
    reproducers: bool,
) -> Result<Outcome, CheckError> {
    let Builds { arena, modules } = build(set, toolset, opt)?;
    let load = |built: &Built| {
        let load = |wasm| toolset.engine.load(wasm, built.interface.clone()).map(Arc::new);
        built.wasm.as_deref().map(load).transpose()
    };
    let loaded = modules.par_iter().map(load).collect::<Result<Vec<_>, _>>()?;
    let runner = &mut PairRunner::new(&toolset.engine, arena, &loaded)?;

    let mut sides = Vec::new();
    for (module, (toolchain, built)) in toolset.toolchains().iter().zip(modules).enumerate() {
        let Some(reported) = Reported::read(&mut runner.guest(), module, &built.types, toolset.target())?
        else {
            return Err(CheckError::Unusable {
                tool: toolchain.tool.clone(),
                reason: "its module does not export the table of layouts".into(),
            });
        };
        sides.push(Participant { module, toolchain, built, reported });
    }

    let mut outcome = Outcome::default();
    let reproducers = &mut Reproducers::new(reproducers);
    for (index, entry) in set.entries().iter().enumerate() {
        let exercise = Exercise::new(index, entry.function.clone())?;
        Pairing { set, index, entry, exercise, opt, runner, outcome: &mut outcome, reproducers }
            .between_all(&sides)?;
    }
    Ok(outcome)
}

/// One function alone, as a reproducer has it.
fn alone<'a>(
    set: &dyn ProbeSet,
    index: usize,
    side: &Participant<'a>,
    function: &'a Function,
) -> SoloProbe<'a> {
    let included = Included { index, number: 0, caption: CAPTION, function };
    SoloProbe { toolchain: side.toolchain, function, source: set.source(side.toolchain, &[included]) }
}

impl Pairing<'_> {
    fn between_all(&mut self, sides: &[Participant]) -> Result<()> {
        let split_notes: Vec<Option<String>> =
            sides.iter().map(|side| self.check_split_vectors(&sides[0], side)).collect::<Result<_, _>>()?;
        let able: Vec<&Participant> = sides.iter().filter(|side| self.can_express(side, sides)).collect();
        for (&caller, &callee) in
            able.iter().flat_map(|caller| able.iter().map(move |callee| (caller, callee)))
        {
            let rejection =
                [caller, callee].into_iter().find_map(|side| Some((side, side.built.rejection(self.index)?)));
            match rejection {
                Some((side, message)) => {
                    let builder = self.builder([&caller.toolchain.tool, &callee.toolchain.tool]);
                    let mut finding = builder.rejected(&side.toolchain.tool, message);
                    finding.blame = blame::of_rejection(self.entry, side.built.statuses.get(self.index));
                    finding.notes.extend(split_notes.get(side.module).cloned().flatten());
                    self.reproducers.attach(&mut finding, |finding| {
                        Reproducer::of_refusal(
                            finding,
                            &alone(self.set, self.index, side, &self.entry.function),
                        )
                    });
                    self.record(Some(finding));
                }
                // This side cannot define a variadic function, and acts as caller only.
                None if callee.built.export_type(self.index).is_none() => self.leave_out(caller, callee),
                None => {
                    self.between([caller, callee], [&caller.toolchain.tool, &callee.toolchain.tool])?;
                }
            }
        }
        Ok(())
    }

    fn can_express(&mut self, side: &Participant, sides: &[Participant]) -> bool {
        let Some(Status::Unspellable(lack)) = side.built.statuses.get(self.index) else { return true };
        for other in sides {
            self.leave_out(side, other);
            self.leave_out(other, side);
        }
        self.skip(format!("not checked with {}: {lack}", side.toolchain.tool));
        false
    }

    fn leave_out(&mut self, caller: &Participant, callee: &Participant) {
        let pair = [caller.toolchain.tool.clone(), callee.toolchain.tool.clone()];
        self.outcome.untried.push((self.entry.probe.subject.name.clone(), pair));
    }

    fn skip(&mut self, reason: String) {
        self.outcome.skipped.push(Skipped { subject: self.entry.probe.subject.name.clone(), reason });
    }

    /// Checks a function whose wide vectors were split, with the reference as caller and as callee. Returns a note on the result.
    fn check_split_vectors(&mut self, reference: &Participant, side: &Participant) -> Result<Option<String>> {
        let Some(Status::Respelled(_)) = side.built.statuses.get(self.index) else { return Ok(None) };
        if reference.built.rejection(self.index).is_some() {
            return Ok(None);
        }
        let peer = Arc::new(Tool { splits_vectors: true, ..Tool::clone(&side.toolchain.tool) });
        let agrees = self.between([reference, side], [&reference.toolchain.tool, &peer])?
            & self.between([side, reference], [&peer, &reference.toolchain.tool])?;
        let Some(ty) = side.built.export_type(self.index) else { return Ok(None) };
        Ok(Some(format!(
            "with each wide vector split into `v128` parameters ({peer}), the signature is {}, which {} with {} in both directions",
            ty,
            if agrees { "agrees" } else { "does not agree" },
            reference.toolchain.tool,
        )))
    }

    /// One check. Returns whether it passed.
    fn between(&mut self, [caller, callee]: [&Participant; 2], tools: [&Arc<Tool>; 2]) -> Result<bool> {
        let builder = self.builder(tools);
        let (import, export) = (caller.built.import_type(self.index), callee.built.export_type(self.index));
        let agreement = self.set.agree(self.index, [caller, callee]);
        if import != export {
            let passing = self.passing([caller, callee], tools)?;
            let mut finding = builder.signature(&passing, import, export);
            let types = import.zip(export).map(|(import, export)| [import.clone(), export.clone()]);
            finding.blame.push(types.map_or(Blame::ELSEWHERE, Blame::Difference));
            if let Agreement::Conflict(conflict) = agreement {
                finding.blame.extend(blame::of_conflict(self.entry, [caller, callee]));
                finding.cause = conflict.cause;
                finding.notes.extend(conflict.notes);
            }
            return self.fail(finding, [caller, callee], None, Symptom::Signature);
        }
        let exercise = match agreement {
            Agreement::AsPlanned => self.exercise.clone(),
            Agreement::Otherwise(function) => Exercise::new(self.index, function)?,
            Agreement::Conflict(conflict) => {
                let blame = blame::of_conflict(self.entry, [caller, callee]);
                return self.fail(
                    Finding { blame, ..builder.conflict(conflict) },
                    [caller, callee],
                    None,
                    Symptom::Layout,
                );
            }
            Agreement::Unchecked(reason) => {
                self.skip(reason);
                self.leave_out(caller, callee);
                return Ok(false);
            }
            Agreement::Moot => {
                self.leave_out(caller, callee);
                return Ok(true);
            }
        };
        let Some(fault) = self.runner.check(&exercise, caller.module, callee.module)? else {
            return Ok(self.record(None));
        };
        let blame = blame::of_fault(self.entry, &fault, self.runner.harmed());
        let finding = match &fault {
            Fault::Effect(effect) => builder.effect(effect),
            Fault::Trap(trap) => builder.trap(&self.passing([caller, callee], tools)?, trap),
            Fault::Value(mismatch, trap) => builder.value(
                &self.passing([caller, callee], tools)?,
                &exercise.function,
                mismatch,
                trap.clone(),
            ),
        };
        self.fail(Finding { blame, ..finding }, [caller, callee], Some(&exercise), Symptom::Fault(&fault))
    }

    /// Records a finding, with what it takes to show it and to reproduce it.
    fn fail(
        &mut self,
        mut finding: Finding,
        sides: [&Participant; 2],
        ran: Option<&Rc<Exercise>>,
        symptom: Symptom,
    ) -> Result<bool> {
        let ([caller, callee], entry, exercise) = (sides, self.entry, ran.unwrap_or(&self.exercise));
        let import = caller.built.import_type(self.index);
        let types = [(SeenIn::Import, import), (SeenIn::Export, callee.built.export_type(self.index))];
        finding.wasm_types =
            types.into_iter().filter_map(|(seen_in, ty)| Some((seen_in, ty?.clone()))).collect();
        let passing = import.zip(self.runner.watch(exercise, caller.module)?);
        self.reproducers.attach(&mut finding, |finding| {
            let sides = sides.map(|side| alone(self.set, self.index, side, side.spelling(self.index, entry)));

            Reproducer::of_pair(
                finding,
                &Pair { sides, function: &exercise.function, rounds: &exercise.rounds, passing, symptom },
            )
        });
        Ok(self.record(Some(finding)))
    }

    /// How each side passes the values when it is the caller, in the order of the toolchains.
    fn passing<'s>(
        &mut self,
        sides: [&'s Participant; 2],
        tools: [&Arc<Tool>; 2],
    ) -> Result<[ObservedPassing<'s>; 2]> {
        let mut of = |n: usize| {
            self.runner.watch(&self.exercise, sides[n].module).map(|travel| ObservedPassing {
                tool: tools[n].clone(),
                ty: sides[n].built.import_type(self.index),
                travel,
            })
        };
        let mut passing = [of(0)?, of(1)?];
        if sides[0].module > sides[1].module {
            passing.reverse();
        }
        Ok(passing)
    }

    fn record(&mut self, finding: Option<Finding>) -> bool {
        self.outcome.checks += 1;
        let passed = finding.is_none();
        self.outcome.findings.extend(finding);
        passed
    }
}

impl<'a> Pairing<'a> {
    fn builder<'p>(&self, tools: [&'p Arc<Tool>; 2]) -> FindingBuilder<'p>
    where
        'a: 'p,
    {
        FindingBuilder { probe: &self.entry.probe, tools, opt: self.opt }
    }
}
