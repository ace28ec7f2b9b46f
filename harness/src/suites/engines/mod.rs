//! Multi-value calls across engines.
//!
//! ```text
//! generate --> Case --emit--> Script --+--> .wast --> an outside runner
//!                ^                     +--> JSON ---> a child that replays it on Cranelift, Winch or Pulley
//!                +------ halve the file that fails, then shrink the case
//! ```
//!
//! The right answers follow from the case, so no engine is the judge of another.

mod case;
mod diagnose;
mod emit;
mod exit;
mod generate;
mod module;
mod out;
mod replay;
mod runner;
mod script;
mod simplify;
mod subject;
mod suite;
#[cfg(test)]
mod tests;
mod value;

use std::path::Path;

use clap::ValueEnum;

pub use replay::replay_file;

use crate::call::Backend;
use crate::finding::Outcome;
use crate::known::Known;
use crate::model::{Result, Skipped};
use case::Case;
use runner::Runner;

const SIGNATURES_PER_FILE: u32 = 8;

pub struct Options<'a> {
    pub seed: u64,
    /// Of signatures.
    pub count: u32,
    /// With none, the embedded engines run.
    pub runners: &'a [String],
    pub out: Option<&'a Path>,
    pub known: &'a Known,
    /// Takes how many more files are done, and how many there are.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

pub fn run(options: &Options<'_>) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    let mut runners: Vec<_> =
        options.runners.iter().map(|text| Runner::outside(text)).collect::<Result<_, _>>()?;
    if runners.is_empty() {
        (runners, outcome.skipped) = embedded(Backend::try_on_this_host)?;
    }
    let files: Vec<_> = (0..options.count.div_ceil(SIGNATURES_PER_FILE)).collect();
    if let Some(folder) = options.out {
        for &file in &files {
            let wast = emit::script(&options.cases(file)).to_string();
            out::save(folder, &format!("seed{}-{file:04}", options.seed), &wast)?;
        }
    }
    outcome.generated = Some(options.count.into());
    outcome.tools.extend(runners.iter().map(|runner| runner.tool.to_string()));
    let file_is_done = || (options.progress)(1, (files.len() * runners.len()) as u64);
    for runner in &runners {
        outcome.merge(suite::run(runner, &files, options, &file_is_done)?);
    }
    Ok(outcome)
}

impl Options<'_> {
    fn cases(&self, file: u32) -> Vec<Case> {
        let signatures = (file * SIGNATURES_PER_FILE..self.count).take(SIGNATURES_PER_FILE as usize);
        signatures.flat_map(|index| generate::cases(self.seed, index)).collect()
    }
}

fn embedded(
    try_on_this_host: impl Fn(Backend) -> wasmtime::Result<()>,
) -> Result<(Vec<Runner>, Vec<Skipped>)> {
    let (mut runners, mut skipped) = (Vec::new(), Vec::new());
    for &backend in Backend::value_variants() {
        match try_on_this_host(backend) {
            Ok(()) => runners.push(Runner::embedded(backend)?),
            Err(error) => skipped.push(Skipped {
                subject: backend.to_string(),
                reason: format!("this host cannot run it: {error:#}"),
            }),
        }
    }
    Ok((runners, skipped))
}
