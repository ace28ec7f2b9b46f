//! GC root checking: a reference that the collector cannot see fails on every run.
//!
//! ```text
//! program + profile -> glue: hooks in wat -> rewrite -> run, collecting at each allocation
//!                                                        |
//!               it touched a freed object <--------------+--------------> it ended
//!                           |                                                |
//!     replay up to that collection, to see who held it        run the original, and compare
//! ```
//!
//! Freed objects are never reused. A second memory, the *shadow*, has a byte for each byte of the first,
//! which is set once that byte is freed, and every access looks there first. Imports give fixed answers,
//! so a replay takes the same path, and only a run that fails pays for the search for holders.

mod atomics;
mod body;
mod error;
mod exemptions;
mod glue;
mod heap;
mod instruction;
mod liveness;
#[cfg(test)]
#[path = "../../../tests/root_models/mod.rs"]
mod models;
mod outcome;
mod profile;
mod program;
mod rewrite;
mod run;
mod verdict;

use std::collections::HashSet;
use std::num::NonZeroU64;
use std::time::Duration;

pub use profile::Profile;
pub use verdict::{Access, Ending, Holder, Judgement, LostRoot, Object, RootsVerdict, Storage};

use crate::call::Backend;
use crate::model::{Result, bail};
use body::Mode;
use error::diverged;
use exemptions::Exemptions;
use heap::{FreedAccess, HeldSlot};
use program::Program;
use run::{ProgramRun, ProgramRunner, RunStop};

#[derive(Clone, Debug)]
pub struct Options {
    /// The export to call.
    pub invoke: String,
    pub arguments: Vec<i64>,
    /// Allocations from one forced collection to the next.
    pub every: NonZeroU64,
    /// For each run of the module.
    pub timeout: Duration,
    /// Whether to run the original too. Without it, a program that returns is taken to be sound.
    pub compare: bool,
    /// Whether to replay a failing run, to find what held the object.
    pub find_holders: bool,
}

impl Options {
    pub fn invoking(export: &str) -> Options {
        Options {
            invoke: export.to_owned(),
            arguments: Vec::new(),
            every: NonZeroU64::MIN,
            timeout: Duration::from_secs(60),
            compare: true,
            find_holders: true,
        }
    }
}

/// One engine, for any number of modules on any number of threads.
pub struct RootChecker(ProgramRunner);

impl RootChecker {
    pub fn new(backend: Backend) -> Result<RootChecker> {
        ProgramRunner::new(backend).map(RootChecker)
    }

    pub fn check(&self, wasm: &[u8], profile: &Profile, options: &Options) -> Result<RootsVerdict> {
        let trial = Stressor { runner: &self.0, program: Program::read(wasm)?, profile, options };
        let exemptions = Exemptions::new(&trial.program, profile);
        exemptions.expect_checked(&options.invoke)?;
        let ProgramRun { stop, stack, figures, time } = trial.run(Mode::Checked)?;
        let mut unstressed_time = None;
        let judgement = match stop {
            RunStop::Fault(fault) => Judgement::Lost(Box::new(trial.explain(fault, stack)?)),
            RunStop::Ended(Ending::Returned(_)) if figures.collections == 0 => {
                bail!(
                    "no collection ran, so nothing was checked: the program made {} allocations, and `--every` \
                     is {}",
                    figures.allocations,
                    options.every
                );
            }
            RunStop::Ended(stressed) => {
                let unstressed;
                (unstressed, unstressed_time) =
                    options.compare.then(|| trial.unstressed()).transpose()?.unzip();
                Judgement::of(stressed, unstressed)
            }
            RunStop::HoldersFound(_) => return Err(diverged()),
        };
        Ok(RootsVerdict { judgement, functions: exemptions.functions(), figures, time, unstressed_time })
    }
}

/// The module as [`RootChecker::check`] runs it.
pub fn rewritten(wasm: &[u8], profile: &Profile) -> Result<Vec<u8>> {
    rewrite::rewrite(&Program::read(wasm)?, profile, Mode::Checked)
}

struct Stressor<'a> {
    runner: &'a ProgramRunner,
    program: Program<'a>,
    profile: &'a Profile,
    options: &'a Options,
}

impl Stressor<'_> {
    fn run(&self, mode: Mode) -> Result<ProgramRun> {
        self.runner.run(&self.program, self.profile, self.options, mode)
    }

    fn unstressed(&self) -> Result<(Ending, Duration)> {
        match self.run(Mode::Plain)? {
            ProgramRun { stop: RunStop::Ended(ending), time, .. } => Ok((ending, time)),
            _ => Err(diverged()),
        }
    }

    fn explain(&self, fault: FreedAccess, stack: Vec<String>) -> Result<LostRoot> {
        let FreedAccess { site, address, width, object } = fault;
        let function = self.program.function_at(site).ok_or_else(diverged)?;
        let instruction = instruction::name(&self.program.operator_at(site)?);
        let callers = stack.into_iter().skip(1).collect();
        let access = Access {
            instruction,
            width,
            address,
            function: self.program.name(function),
            callers,
            offset: site,
        };
        // The access is reported even if the slower replay runs out of time.
        let replay = self.options.find_holders.then(|| self.run(Mode::Replay(object.extent)));
        let (holders, freed_in) = match replay {
            Some(Ok(ProgramRun { stop: RunStop::HoldersFound(held), stack, .. })) => {
                (Some(self.live_holders(&held)?), stack)
            }
            _ => (None, Vec::new()),
        };
        Ok(LostRoot { access, object, holders, freed_in })
    }

    /// The innermost frame comes first. Recursion repeats a holder, which is named once.
    fn live_holders(&self, held: &[HeldSlot]) -> Result<Vec<Holder>> {
        let mut seen = HashSet::new();
        let mut holders = Vec::new();
        for &HeldSlot { site, slot } in held.iter().rev().filter(|held| seen.insert(**held)) {
            let function = self.program.function_at(site).ok_or_else(diverged)?;
            let storage = match u32::try_from(slot) {
                Ok(index) if !liveness::is_read_after(&self.program, site, index)? => continue,
                Ok(index) => Storage::Local { index, name: self.program.local_name(function, index) },
                Err(_) => Storage::Operand { slot: (!slot).cast_unsigned() },
            };
            let callee = match self.program.operator_at(site)? {
                wasmparser::Operator::Call { function_index } => Some(self.program.name(function_index)),
                _ => None,
            };
            holders.push(Holder { function: self.program.name(function), storage, callee, offset: site });
        }
        Ok(holders)
    }
}
