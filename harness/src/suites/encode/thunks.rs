//! The thunks of each string, run against the reference compiler's caller and callee.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

use super::{Compiled, Encoded, blame, finding, record};
use crate::call::{Arena, Engine};
use crate::finding::{Blame, Finding, Kind, Outcome, Rule};
use crate::pair::{Built, CheckError};
use crate::probe::Function;
use crate::suites::encode::thunk::{Failure, Library, Symptom, Thunk, ThunkRunner};

/// A call whose thunks were run.
struct Run<'a> {
    call: &'a Encoded<'a>,
    failure: Option<Arc<Failure>>,
    /// If it failed, the wasm parameters that are a pointer to only one of the compiler and the string.
    misread: Vec<usize>,
}

/// Comes after the check for collisions, and adds its evidence to those that explain a failure.
pub fn check(calls: &[Encoded], compiled: &Compiled, outcome: &mut Outcome) -> Result<(), CheckError> {
    let mut by_build = vec![Vec::new(); compiled.builds.len()];
    for call in calls.iter().filter(|call| compiled.emitted(call) == Some(Ok(&call.raised.wasm_type()))) {
        if let Some(((number, index), function)) = compiled.place(call).zip(compiled.function(call)) {
            by_build[number].push((index, function, call));
        }
    }
    let engine = &compiled.toolset.engine;
    let builds = compiled.builds.par_iter().zip(&by_build);
    let runs = builds.map(|((_, arena, built), calls)| run(engine, *arena, built, calls));
    let runs = runs.collect::<Result<Vec<_>, _>>()?;

    let collisions = outcome.findings.iter().enumerate().filter(|(_, it)| it.kind == Kind::Collision);
    let collisions: HashMap<_, _> =
        collisions.filter_map(|(at, it)| Some((Arc::as_ptr(&it.call.as_ref()?.signature), at))).collect();
    for run in runs.into_iter().flatten() {
        let collision = collisions.get(&Arc::as_ptr(&run.call.probe.call.signature));
        let finding = match collision.and_then(|&at| outcome.findings.get_mut(at)) {
            Some(collision) => {
                collision.notes.extend(run.failure.as_deref().map(Failure::to_string));
                None
            }
            None => run.finding(compiled),
        };
        record(outcome, finding);
    }
    Ok(())
}

/// Each call comes with its index in the batch.
fn run<'a>(
    engine: &Engine,
    arena: Arena,
    built: &Built,
    calls: &[(usize, &Function, &'a Encoded<'a>)],
) -> Result<Vec<Run<'a>>, CheckError> {
    if calls.is_empty() {
        return Ok(Vec::new());
    }
    let mut library = Library::default();
    let mut add = |call: &Encoded| {
        let (thunks, signature) = (library.add(&call.string, &call.raised), &call.probe.call.signature);
        (thunks, call.unboxing.as_ref().map(|(_, key)| library.add_stub(thunks, key, signature)))
    };
    let numbers: Vec<_> = calls.iter().map(|(.., call)| add(call)).collect();
    let mut runner = ThunkRunner::new(engine, arena, built, &library)?;
    // Twins share their entry in the batch, and often all else that a run depends on.
    let mut done = HashMap::<_, (Option<Arc<Failure>>, Vec<usize>)>::new();
    let run = |(&(index, function, call), (thunks, stub)): (&(usize, &Function, &'a Encoded<'a>), _)| {
        let key = (index, thunks, stub, call.probe.call.signature.hidden, &call.frame);
        if let Some((failure, misread)) = done.get(&key).cloned() {
            return Ok(Run { call, failure, misread });
        }
        let failure = runner.check(index, function, &call.frame, thunks, stub)?.map(Arc::new);
        let travel = if failure.is_some() { runner.watch(index, function)? } else { None };
        let misread = travel.map(|travel| library.misreads(thunks, &travel)).unwrap_or_default();
        done.insert(key, (failure.clone(), misread.clone()));
        Ok(Run { call, failure, misread })
    };
    calls.iter().zip(numbers).map(run).collect()
}

impl Run<'_> {
    fn finding(&self, compiled: &Compiled) -> Option<Finding> {
        let (failure, Encoded { probe, string, unboxing, .. }) = (self.failure.as_ref()?, self.call);
        let string =
            unboxing.as_ref().filter(|_| failure.thunk == Thunk::Unboxing).map_or(string, |(key, _)| key);
        let (rule, verb) = match failure.symptom {
            Symptom::Value(_) => (Rule::Value, "is corrupted in"),
            Symptom::Trap(_) => (Rule::Trap, "traps in"),
        };
        let message = format!("`{}` {verb} the {} thunk for `{string}`", probe.subject.name, failure.thunk);
        let mut finding = if !self.misread.is_empty() {
            let compiler = &compiled.tool.name;
            let cause =
                format!("the format and {compiler} differ on whether an i32 is a value or a pointer to it");
            finding(probe, Rule::ImpliedType, message, cause)
        } else {
            finding(probe, rule, message, "the wasm types and the frames match, but the call goes wrong")
        };
        finding.notes.push(failure.to_string());
        let (raised, signature) = (&self.call.raised, &probe.call.signature);
        let params = raised.wasm_params();
        let blame = |&at: &usize| {
            params.get(at).map_or(Blame::ELSEWHERE, |it| blame::of_token(it.0, raised, signature))
        };
        finding.blame = self.misread.iter().map(blame).collect();
        Some(Finding { tools: vec![compiled.tool.clone()], ..finding })
    }
}
