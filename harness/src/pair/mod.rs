//! The pair check: every function, between every ordered pair of toolchains, at each optimisation level.
//!
//! Functions come in [`ProbeSet`]s. Each toolchain builds one module for a set, so N toolchains cost
//! N builds and give N² pairs.

mod batches;
mod blame;
mod build;
mod callbacks;
mod findings;
mod generated;
mod measures;
mod pairs;
mod probe_set;
mod reproduce;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

pub use batches::batches;
pub use build::{Builds, Built, build};
pub use generated::Batch;
pub use probe_set::{Agreement, Conflict, Entry, Included, Participant, ProbeSet, Status};

use crate::finding::{CheckKind, Outcome, Tool, Trial};
use crate::model::{Cases, Error, Skipped};
use crate::probe::{Lowering, Probe};
use crate::toolchain::{TIMED_OUT, ToolError};
use crate::toolset::Toolset;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub opts: &'a [u8],
    /// Whether findings get reproducers.
    pub reproducers: bool,
    /// Told, as work goes on, how many more functions are done and how many there are in all.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

/// Why checking could not go on.
#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    #[error(transparent)]
    Tool(#[from] ToolError),
    #[error("{tool} cannot build probes: {reason}")]
    Unusable { tool: Arc<Tool>, reason: String },
    /// Each half of the batch builds in time, so no one function is to blame.
    #[error("{tool} is too slow on a batch of functions: {TIMED_OUT}")]
    TooSlow { tool: Arc<Tool> },
    #[error("no probe can be built for `{}`: {}", .0.subject, .0.reason)]
    NoProbe(Skipped),
    #[error("the source for {tool} lacks `{function}`; this is a bug in wasm-abi")]
    LostFunction { tool: Arc<Tool>, function: String },
    #[error(transparent)]
    Other(#[from] Error),
    #[error("cannot write to {}: {error}", path.display())]
    Io { path: std::path::PathBuf, error: std::io::Error },
}

/// Checks the functions, types and callbacks of case files.
pub fn check_cases(cases: &Cases, toolset: &Toolset, options: &Options) -> Result<Outcome, CheckError> {
    let mut lowering = Lowering::new(toolset.target());
    let callbacks = callbacks::subjects(&cases.callbacks);
    let subjects = cases.subjects.iter().chain(&callbacks);
    let probes = subjects.flat_map(|subject| Probe::all_of(subject, &mut lowering)).collect();
    let (batches, skipped) = Batch::plan(probes, &mut lowering);
    let mut outcome = check(&batches, toolset, options)?;
    callbacks::attribute(&cases.callbacks, &mut outcome);
    outcome.skipped.splice(..0, cases.skipped.iter().cloned().chain(skipped));
    list_once(&mut outcome.skipped);
    Ok(outcome)
}

pub fn check(sets: &[impl ProbeSet], toolset: &Toolset, options: &Options) -> Result<Outcome, CheckError> {
    let opts = BTreeSet::from_iter(options.opts);
    let total = sets.iter().map(|set| (set.entries().len() * opts.len()) as u64).sum();
    (options.progress)(0, total);
    let jobs = sets.par_iter().flat_map(|set| opts.par_iter().map(move |&&opt| (set, opt)));
    let outcomes = jobs.map(|(set, opt)| {
        let outcome = pairs::check(set, toolset, opt, options.reproducers);
        (options.progress)(set.entries().len() as u64, total);
        outcome
    });

    let mut outcome = Outcome::default();
    outcomes.collect::<Result<Vec<_>, _>>()?.into_iter().for_each(|part| outcome.merge(part));
    list_once(&mut outcome.skipped);
    crate::reproducer::share(&mut outcome.findings);
    let tools = toolset.tools();
    outcome.trials.extend(sets.iter().flat_map(ProbeSet::entries).map(|Entry { probe, .. }| Trial {
        subject: probe.subject.name.clone(),
        location: Some(probe.subject.location.clone()),
        call: Some(probe.call.clone()),
        tools: tools.clone(),
        check: CheckKind::Pairs,
    }));
    Ok(outcome)
}

fn list_once(skipped: &mut Vec<Skipped>) {
    let mut listed = HashSet::new();
    skipped.retain(|skipped| listed.insert(skipped.clone()));
}

impl From<CheckError> for Error {
    fn from(error: CheckError) -> Error {
        Error::new(&error)
    }
}
