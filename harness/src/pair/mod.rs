//! The pair check: every function, between every ordered pair of toolchains, at each optimisation level.
//!
//! Functions come in [`ProbeSet`]s. Each toolchain builds one module for a set, so N toolchains cost
//! N builds and give N² pairs.

mod batches;
mod blame;
mod build;
mod cases;
mod generated;
mod measures;
mod pairs;
mod probe_set;
#[cfg(test)]
mod tests;
mod tried;

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

pub use batches::batches;
pub use build::{Builds, Built, build};
pub use cases::check_cases;
pub use generated::Batch;
pub use probe_set::{Agreement, Entry, Included, Participant, ProbeSet, Status};
pub use tried::{Failed, Tried};

use crate::finding::Tool;
use crate::model::{Error, Skipped};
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

/// What became of each entry of each set, in their order.
pub fn check<S: ProbeSet>(
    sets: &[S],
    toolset: &Toolset,
    options: &Options,
) -> Result<Vec<Vec<Tried>>, CheckError> {
    let opts = BTreeSet::from_iter(options.opts);
    let total = sets.iter().map(|set| (set.entries().len() * opts.len()) as u64).sum();
    (options.progress)(0, total);
    let at_every_level = |set: &S| {
        let at = |&&opt: &&u8| {
            let tried = pairs::check(set, toolset, opt);
            (options.progress)(set.entries().len() as u64, total);
            tried
        };
        let mut levels = opts.par_iter().map(at).collect::<Result<Vec<_>, _>>()?.into_iter();
        let mut all = levels.next().unwrap_or_default();
        levels.for_each(|level| all.iter_mut().zip(level).for_each(|(all, tried)| all.merge(tried)));
        Ok(all)
    };
    sets.par_iter().map(at_every_level).collect()
}

impl From<CheckError> for Error {
    fn from(error: CheckError) -> Error {
        Error::new(&error)
    }
}
