//! One set of probes at one optimisation level: build it with every toolchain, then check every pair.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::measures::Reported;
use super::{
    Agreement, Builds, Built, CheckError, Entry, Failed, Participant, ProbeSet, Status, Tried, blame, build,
};
use crate::call::{Exercise, Failure, Fault, PairRunner, Passing, SplitVectors, Symptom};
use crate::finding::{Blame, Tool};
use crate::model::Result;
use crate::probe::Role;
use crate::toolset::Toolset;

/// One function, ready for any pair.
struct Pairing<'a> {
    set: &'a dyn ProbeSet,
    index: usize,
    entry: &'a Entry<'a>,
    exercise: Rc<Exercise>,
    opt: u8,
    runner: &'a mut PairRunner,
    tried: Tried,
}

/// A caller and a callee, with the names that a report gives them.
#[derive(Clone, Copy)]
struct Peers<'a> {
    sides: [&'a Participant<'a>; 2],
    tools: [&'a Arc<Tool>; 2],
}

pub fn check(set: &dyn ProbeSet, toolset: &Toolset, opt: u8) -> Result<Vec<Tried>, CheckError> {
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

    let mut results = Vec::new();
    for (index, entry) in set.entries().iter().enumerate() {
        let exercise = Exercise::new(index, entry.function.clone())?;
        let mut pairing = Pairing { set, index, entry, exercise, opt, runner, tried: Tried::default() };
        pairing.between_all(&sides)?;
        results.push(pairing.tried);
    }
    Ok(results)
}

impl Pairing<'_> {
    fn between_all(&mut self, sides: &[Participant]) -> Result<()> {
        let splits: Vec<Option<SplitVectors>> =
            sides.iter().map(|side| self.check_split_vectors(&sides[0], side)).collect::<Result<_, _>>()?;
        let able: Vec<&Participant> = sides.iter().filter(|side| self.can_express(side, sides)).collect();
        for sides @ [caller, callee] in
            able.iter().flat_map(|&caller| able.iter().map(move |&callee| [caller, callee]))
        {
            let peers = Peers { sides, tools: sides.map(|side| &side.toolchain.tool) };
            match sides.into_iter().find_map(|side| Some((side, side.built.rejection(self.index)?))) {
                Some((side, error)) => self.reject(peers, side, error, splits[side.module].clone()),
                // This side cannot define a variadic function, and acts as caller only.
                None if callee.built.export_type(self.index).is_none() => self.leave_out(caller, callee),
                None => _ = self.between(peers)?,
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
        self.tried.skipped.push(format!("not checked with {}: {lack}", side.toolchain.tool));
        false
    }

    fn leave_out(&mut self, caller: &Participant, callee: &Participant) {
        self.tried.untried.push([caller.toolchain.tool.clone(), callee.toolchain.tool.clone()]);
    }

    /// Checks a function whose wide vectors were split, with the reference as caller and as callee.
    fn check_split_vectors(
        &mut self,
        reference: &Participant,
        side: &Participant,
    ) -> Result<Option<SplitVectors>> {
        let Some(Status::Respelled(_)) = side.built.statuses.get(self.index) else { return Ok(None) };
        if reference.built.rejection(self.index).is_some() {
            return Ok(None);
        }
        let (plain, tool) = (
            &reference.toolchain.tool,
            Arc::new(Tool { splits_vectors: true, ..Tool::clone(&side.toolchain.tool) }),
        );
        let agrees = self.between(Peers { sides: [reference, side], tools: [plain, &tool] })?
            & self.between(Peers { sides: [side, reference], tools: [&tool, plain] })?;
        let wasm_type = side.built.export_type(self.index).cloned();
        Ok(wasm_type.map(|wasm_type| SplitVectors { tool, wasm_type, reference: plain.clone(), agrees }))
    }

    /// One check. Returns whether it passed.
    fn between(&mut self, peers: Peers) -> Result<bool> {
        let [caller, callee] = peers.sides;
        let (import, export) = (caller.built.import_type(self.index), callee.built.export_type(self.index));
        let exercise = match self.set.agree(self.index, peers.sides) {
            agreement if import != export => {
                let types = import.zip(export).map(|(import, export)| [import.clone(), export.clone()]);
                let (mut blame, roles) =
                    (vec![types.map_or(Blame::ELSEWHERE, Blame::Difference)], self.misfits(peers));
                let mut layouts = None;
                if let Agreement::Conflict(found) = agreement {
                    blame.extend(blame::of_conflict(self.entry, &roles));
                    layouts = found;
                }
                return self.fail(peers, None, Symptom::Signature(layouts), roles, blame);
            }
            Agreement::AsPlanned => self.exercise.clone(),
            Agreement::Otherwise(function) => Exercise::new(self.index, function)?,
            Agreement::Conflict(layouts) => {
                let roles = self.misfits(peers);
                let blame = blame::of_conflict(self.entry, &roles);
                return self.fail(peers, None, Symptom::Layout(layouts), roles, blame);
            }
            Agreement::Unchecked(reason) => {
                self.tried.skipped.push(reason);
                self.leave_out(caller, callee);
                return Ok(false);
            }
            Agreement::Moot => {
                self.leave_out(caller, callee);
                return Ok(true);
            }
        };
        let Some(fault) = self.runner.check(&exercise, caller.module, callee.module)? else {
            self.tried.passed += 1;
            return Ok(true);
        };
        let harmed = self.runner.harmed();
        let (blame, roles) = (blame::of_fault(self.entry, &fault, harmed), harmed.iter().copied().collect());
        let symptom = match fault {
            Fault::Effect(effect) => Symptom::Effect(effect),
            Fault::Trap(trap) => Symptom::Trap(trap),
            Fault::Value(mismatch, trap) => {
                let place = exercise.function.places().find(|place| place.role == mismatch.role);
                Symptom::Value { layout: place.map(|it| it.layout.clone()), mismatch, trap }
            }
        };
        self.fail(peers, Some(&exercise), symptom, roles, blame)
    }

    /// The values that the two compilers lay out differently.
    fn misfits(&self, Peers { sides: [caller, callee], .. }: Peers) -> Vec<Role> {
        let places = self.entry.function.places();
        places
            .filter(|it| caller.reported.differs_within(&callee.reported, &it.layout))
            .map(|it| it.role)
            .collect()
    }

    /// `ran` is the call that was made, if one was.
    fn fail(
        &mut self,
        peers: Peers,
        ran: Option<&Rc<Exercise>>,
        symptom: Symptom,
        roles: Vec<Role>,
        blame: Vec<Blame>,
    ) -> Result<bool> {
        let [caller, callee] = peers.sides;
        let shows_passing =
            matches!(symptom, Symptom::Signature(_) | Symptom::Value { .. } | Symptom::Trap(_));
        let passing = if shows_passing { self.passing(peers)? } else { None };
        let mut roles = BTreeSet::from_iter(roles);
        if let (Symptom::Signature(_), Some(passing)) = (&symptom, &passing) {
            roles.extend(Passing::differences(passing).map(|(role, _)| role));
        }
        let wasm_types = [caller.built.import_type(self.index), callee.built.export_type(self.index)]
            .map(|it| it.cloned());
        let exercise = ran.unwrap_or(&self.exercise);
        let failed = Failed {
            failure: Failure {
                wasm_types,
                passing,
                roles: Vec::from_iter(roles),
                ..self.failure(peers, symptom, blame)
            },
            modules: peers.sides.map(|side| side.module),
            are_split: peers.sides.map(|side| side.built.rejection(self.index).is_some()),
            function: exercise.function.clone(),
            travel: self.runner.watch(exercise, caller.module)?,
        };
        self.tried.failures.push(failed);
        Ok(false)
    }

    fn reject(&mut self, peers: Peers, side: &Participant, error: &str, split: Option<SplitVectors>) {
        let symptom = Symptom::Rejected { tool: side.toolchain.tool.clone(), error: error.to_owned(), split };
        let blame = blame::of_rejection(self.entry, side.built.statuses.get(self.index));
        self.tried.failures.push(Failed {
            failure: self.failure(peers, symptom, blame),
            modules: [side.module; 2],
            are_split: [false; 2],
            function: self.entry.function.clone(),
            travel: None,
        });
    }

    fn failure(&self, peers: Peers, symptom: Symptom, blame: Vec<Blame>) -> Failure {
        let (call, tools, opt) = (self.entry.probe.call.clone(), peers.tools.map(Arc::clone), self.opt);
        Failure {
            symptom,
            call,
            tools,
            opt,
            blame,
            wasm_types: [None, None],
            passing: None,
            roles: Vec::new(),
        }
    }

    /// How each side passes the values when it is the caller, in the order of the toolchains.
    fn passing(&mut self, Peers { sides, tools }: Peers) -> Result<Option<[Passing; 2]>> {
        let mut of = |n: usize| -> Result<_> {
            let roles = self.entry.function.params.iter().map(|place| place.role);
            let seen = sides[n]
                .built
                .import_type(self.index)
                .zip(self.runner.watch(&self.exercise, sides[n].module)?);
            Ok(seen.map(|(ty, travel)| Passing::new(tools[n], roles, ty, &travel)))
        };
        let first = usize::from(sides[0].module > sides[1].module);
        Ok(of(first)?.zip(of(1 - first)?).map(<[_; 2]>::from))
    }
}
