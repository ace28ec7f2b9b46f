//! One batch at one optimisation level: build it with every toolchain, then check every pair.

use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

use super::findings::{FindingBuilder, Passing};
use super::keep::Keep;
use super::measures::Reported;
use super::reproduce::Reproducers;
use super::{Batch, Build, Built, CheckError, Declared, Entry, Options, Status};
use crate::call::{Arena, Engine, Exercise, Fault, PairRunner};
use crate::finding::{Finding, Outcome, Reproducer, Tool};
use crate::model::{Skipped, Target};
use crate::probe::Function;
use crate::reproducer::{self, Pair, Symptom};
use crate::toolchain::Toolchain;

/// One toolchain's build of the batch.
struct Side {
    /// The position of the toolchain, and of its module on the bench.
    module: usize,
    tool: Arc<Tool>,
    built: Built,
    reported: Reported,
}

/// One function, ready for any pair.
struct Pairing<'a> {
    index: usize,
    entry: &'a Entry<'a>,
    declared: Option<&'a dyn Declared>,
    exercise: Rc<Exercise>,
    opt: u8,
    bench: &'a mut PairRunner,
    outcome: &'a mut Outcome,
    toolchains: &'a [Toolchain],
    reproducers: &'a mut Reproducers,
}

pub fn check(
    batch: &Batch,
    opt: u8,
    options: &Options,
    engine: &Engine,
    keep: Option<&Keep>,
) -> Result<Outcome, CheckError> {
    let toolchains = options.toolchains;
    let target = toolchains.first().map_or(Target::WASM32, |reference| reference.target);
    let mut arena = batch.arena(toolchains.len(), target);
    // How much static data a compiler emits is known only afterwards.
    let builds = loop {
        let build = |(module, toolchain)| {
            Build { batch, toolchain, opt, data_base: arena.data_base(module), keep }.run()
        };
        let builds = toolchains.par_iter().enumerate().map(build).collect::<Result<Vec<_>, _>>()?;
        let data_len = |(module, built): (usize, &Built)| {
            built.interface.data_end.saturating_sub(arena.data_base(module))
        };
        match builds.iter().enumerate().map(data_len).max() {
            Some(needed) if needed > arena.data_len() => {
                arena = Arena::new(batch.entries.iter().map(|it| &it.function), toolchains.len(), needed);
            }
            _ => break builds,
        }
    };
    let load = |built: &Built| {
        built.wasm.as_ref().map(|wasm| engine.load(wasm, built.interface.clone()).map(Arc::new)).transpose()
    };
    let modules = builds.par_iter().map(load).collect::<Result<Vec<_>, _>>()?;
    let mut bench = PairRunner::new(engine, arena, &modules)?;

    let mut sides = Vec::new();
    for (module, (toolchain, built)) in toolchains.iter().zip(builds).enumerate() {
        let tool = toolchain.tool.clone();
        let Some(reported) = Reported::read(&mut bench.guest(), module, &built.types, target) else {
            return Err(CheckError::Unusable {
                tool,
                reason: "its module does not export the table of layouts".into(),
            });
        };
        sides.push(Side { module, tool, built, reported });
    }

    let mut outcome = Outcome::default();
    // The probes of a header do not build without it.
    let reproducers = &mut Reproducers::new(options.reproducers && batch.declared.is_none());
    for (index, entry) in batch.entries.iter().enumerate() {
        let exercise = Exercise::new(index, entry.function.clone());
        Pairing {
            index,
            entry,
            declared: batch.declared,
            exercise,
            opt,
            bench: &mut bench,
            outcome: &mut outcome,
            toolchains,
            reproducers,
        }
        .between_all(&sides);
    }
    Ok(outcome)
}

impl Side {
    /// The function as this side's module has it.
    fn spelling<'e>(&self, index: usize, entry: &'e Entry) -> &'e Function {
        self.built.rejection(index).and(entry.slots.as_ref()).unwrap_or(&entry.function)
    }
}

impl Pairing<'_> {
    fn between_all(&mut self, sides: &[Side]) {
        let slot_notes: Vec<Option<String>> =
            sides.iter().map(|side| self.through_slots(sides.first()?, side)).collect();
        let able: Vec<&Side> = sides.iter().filter(|side| self.can_spell(side, sides)).collect();
        for (&caller, &callee) in
            able.iter().flat_map(|caller| able.iter().map(move |callee| (caller, callee)))
        {
            let refusal =
                [caller, callee].into_iter().find_map(|side| Some((side, side.built.rejection(self.index)?)));
            match refusal {
                Some((side, words)) => {
                    let builder = self.builder([&caller.tool, &callee.tool]);
                    let mut finding = builder.rejected(&side.tool, words);
                    finding.notes.extend(slot_notes.get(side.module).cloned().flatten());
                    let side = reproducer::Side {
                        toolchain: &self.toolchains[side.module],
                        function: &self.entry.function,
                    };
                    self.reproducers.attach(&mut finding, |finding| Reproducer::of_refusal(finding, &side));
                    self.record(Some(finding));
                }
                // This side cannot define a variadic function, and acts as caller only.
                None if callee.built.export_type(self.index).is_none() => self.leave_out(caller, callee),
                None => drop(self.between([caller, callee], [&caller.tool, &callee.tool])),
            }
        }
    }

    fn can_spell(&mut self, side: &Side, sides: &[Side]) -> bool {
        let Some(Status::Unspellable(lack)) = side.built.statuses.get(self.index) else { return true };
        for other in sides {
            self.leave_out(side, other);
            self.leave_out(other, side);
        }
        self.skip(format!("not checked with {}: {lack}", side.tool));
        false
    }

    fn leave_out(&mut self, caller: &Side, callee: &Side) {
        let pair = [caller.tool.clone(), callee.tool.clone()];
        self.outcome.untried.push((self.entry.probe.subject.name.clone(), pair));
    }

    fn skip(&mut self, reason: String) {
        self.outcome.skipped.push(Skipped { subject: self.entry.probe.subject.name.clone(), reason });
    }

    /// Runs a respelled function against the reference, both ways, and says how that went.
    fn through_slots(&mut self, reference: &Side, side: &Side) -> Option<String> {
        let Some(Status::Respelled(_)) = side.built.statuses.get(self.index) else { return None };
        if reference.built.rejection(self.index).is_some() {
            return None;
        }
        let peer = Arc::new(Tool { name: format!("{}-slots", side.tool.name), ..Tool::clone(&side.tool) });
        let agrees = self.between([reference, side], [&reference.tool, &peer])
            & self.between([side, reference], [&peer, &reference.tool]);
        Some(format!(
            "{peer}, a peer that spells the predicted slots, {}, {} with {} when run in both directions",
            side.built.export_type(self.index)?,
            if agrees { "agrees" } else { "does not agree" },
            reference.tool,
        ))
    }

    /// One check. Returns whether it passed.
    fn between(&mut self, [caller, callee]: [&Side; 2], tools: [&Arc<Tool>; 2]) -> bool {
        let builder = self.builder(tools);
        let (import, export) = (caller.built.import_type(self.index), callee.built.export_type(self.index));
        let function = &self.entry.function;
        let agreed = self.declared.and_then(|it| it.agree(self.index, [&caller.tool, &callee.tool]));
        if import != export {
            let passing = self.passing([caller, callee], tools);
            let mut finding = builder.signature(&passing, import, export);
            if let Some(Err(conflict)) = agreed {
                finding.cause = conflict.cause;
                finding.notes.extend(conflict.notes);
            }
            return self.fail(finding, [caller, callee], None, Symptom::Signature);
        }
        let agreed = match agreed.transpose() {
            Ok(agreed) => agreed,
            Err(conflict) => {
                return self.fail(builder.conflict(conflict), [caller, callee], None, Symptom::Layout);
            }
        };
        let [callers, callees] =
            [caller, callee].map(|side| side.reported.within(side.spelling(self.index, self.entry)));
        if let Some(disagreement) = callers.against(&callees, function) {
            return self.fail(builder.layout(&disagreement), [caller, callee], None, Symptom::Layout);
        }
        let exercise = match callers.relaid(function) {
            None => agreed.map_or_else(|| self.exercise.clone(), |it| Exercise::new(self.index, it.clone())),
            Some(relaid) if relaid.places().all(|place| place.layout.size <= place.room) => {
                Exercise::new(self.index, relaid)
            }
            Some(_) => {
                self.skip(format!("{} makes its types far larger than C's rules do", caller.tool));
                self.leave_out(caller, callee);
                return false;
            }
        };
        let Some(fault) = self.bench.check(&exercise, caller.module, callee.module) else {
            return self.record(None);
        };
        let finding = match &fault {
            Fault::Misread { reading, sent, read } => builder.misread(reading, *sent, *read),
            Fault::Effect(effect) => builder.effect(effect),
            Fault::Trap(trap) => builder.trap(&self.passing([caller, callee], tools), trap),
            Fault::Value(mismatch, trap) => builder.value(
                &self.passing([caller, callee], tools),
                &exercise.function,
                mismatch,
                trap.clone(),
            ),
        };
        self.fail(finding, [caller, callee], Some(&exercise), Symptom::Fault(&fault))
    }

    /// Records a finding, with what it takes to show it and to reproduce it.
    fn fail(
        &mut self,
        mut finding: Finding,
        sides: [&Side; 2],
        ran: Option<&Rc<Exercise>>,
        symptom: Symptom,
    ) -> bool {
        let ([caller, callee], entry, exercise) = (sides, self.entry, ran.unwrap_or(&self.exercise));
        let import = caller.built.import_type(self.index);
        let types =
            [("the caller imports", import), ("the callee exports", callee.built.export_type(self.index))];
        finding.wasm_types = types.into_iter().filter_map(|(words, ty)| Some((words, ty?.clone()))).collect();
        self.reproducers.attach(&mut finding, |finding| {
            let sides = sides.map(|side| reproducer::Side {
                toolchain: &self.toolchains[side.module],
                function: side.spelling(self.index, entry),
            });
            let passing = import.zip(self.bench.watch(exercise, caller.module));
            Reproducer::of_pair(finding, &Pair { sides, function: &exercise.function, passing, symptom })
        });
        self.record(Some(finding))
    }

    /// How each side passes the values when it is the caller, in the order of the toolchains.
    fn passing<'s>(&mut self, sides: [&'s Side; 2], tools: [&Arc<Tool>; 2]) -> [Passing<'s>; 2] {
        let mut passing = [0, 1].map(|n| Passing {
            tool: tools[n].clone(),
            ty: sides[n].built.import_type(self.index),
            travel: self.bench.watch(&self.exercise, sides[n].module),
        });
        if sides[0].module > sides[1].module {
            passing.reverse();
        }
        passing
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
