//! The pair check: every function, between every ordered pair of toolchains, at each optimisation level.
//!
//! Probes are split into batches. Each toolchain builds one module for a batch, so N toolchains cost
//! N builds and give N² pairs.

mod batch;
mod build;
mod declared;
mod findings;
mod keep;
mod measures;
mod pairs;
mod reproduce;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

pub use batch::{Batch, Entry};
pub use build::{Build, Built, Status};
pub use declared::{Conflict, Declared};

use crate::call::{Backend, Engine, LoadError};
use crate::declared::HeaderError;
use crate::finding::{Kind, Outcome, Tool, Trial};
use crate::model::{Cases, Skipped, Target};
use crate::probe::{Lowering, Probe};
use crate::toolchain::{ToolError, Toolchain};
use keep::Keep;

const KINDS: &[Kind] =
    &[Kind::Signature, Kind::Layout, Kind::Value, Kind::Effect, Kind::Trap, Kind::Rejected];

pub struct Options<'a> {
    /// The first is the reference.
    pub toolchains: &'a [Toolchain],
    pub opts: &'a [u8],
    /// What runs the modules. By default, the quickest that this host has.
    pub engine: Option<Backend>,
    /// Where to leave the sources and the commands that build them.
    pub keep: Option<&'a Path>,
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
    #[error(transparent)]
    Header(#[from] HeaderError),
    #[error("{tool} cannot build probes: {reason}")]
    Unusable { tool: Arc<Tool>, reason: String },
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("cannot write to {}: {error}", path.display())]
    Io { path: PathBuf, error: std::io::Error },
}

pub fn run(cases: &Cases, options: &Options) -> Result<Outcome, CheckError> {
    let target = options.toolchains.first().map_or(Target::WASM32, |reference| reference.target);
    let mut lowering = Lowering::new(target);
    let probes = cases.subjects.iter().flat_map(|subject| Probe::all_of(subject, &mut lowering)).collect();
    let (batches, skipped) = Batch::plan(probes, &mut lowering);
    let mut outcome = run_batches(&batches, options)?;
    outcome.skipped.splice(..0, cases.skipped.iter().cloned().chain(skipped));
    list_once(&mut outcome.skipped);
    Ok(outcome)
}

pub fn run_batches(batches: &[Batch], options: &Options) -> Result<Outcome, CheckError> {
    let engine = Engine::of(options.engine.unwrap_or_else(Backend::quickest))?;
    let opts = BTreeSet::from_iter(options.opts);
    let keep = options.keep.map(Keep::new).transpose()?;
    let total = batches.iter().map(|batch| (batch.entries.len() * opts.len()) as u64).sum();
    (options.progress)(0, total);
    let jobs = batches.par_iter().flat_map(|batch| opts.par_iter().map(move |&&opt| (batch, opt)));
    let outcomes = jobs.map(|(batch, opt)| {
        let outcome = pairs::check(batch, opt, options, &engine, keep.as_ref());
        (options.progress)(batch.entries.len() as u64, total);
        outcome
    });

    let mut outcome = Outcome::default();
    outcomes.collect::<Result<Vec<_>, _>>()?.into_iter().for_each(|part| outcome.merge(part));
    list_once(&mut outcome.skipped);
    crate::reproducer::share(&mut outcome.findings);
    let tools: Arc<[_]> = options.toolchains.iter().map(|toolchain| toolchain.tool.clone()).collect();
    outcome.trials.extend(batches.iter().flat_map(|batch| &batch.entries).map(|Entry { probe, .. }| Trial {
        subject: probe.subject.name.clone(),
        location: Some(probe.subject.location.clone()),
        call: Some(probe.call.clone()),
        tools: tools.clone(),
        kinds: KINDS,
    }));
    Ok(outcome)
}

fn list_once(skipped: &mut Vec<Skipped>) {
    let mut listed = HashSet::new();
    skipped.retain(|skipped| listed.insert(skipped.clone()));
}
