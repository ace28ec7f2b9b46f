//! Faults that nobody wrote a case for.
//!
//! ```text
//! numbered shapes --> pair check and encoders --> failures --> shrunk --> merged --> one finding a cause
//! ```
//!
//! A shape depends on the seed and its number alone, so shards need not talk. Shapes go through a
//! round at a time and only causes are kept, so memory does not grow with their count.

mod causes;
mod exhaustive;
mod oracle;
mod shrink;
mod simplify;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

pub use exhaustive::MAX_LEAVES;
pub use shrink::{Budget, Shrink, shrink};
pub use simplify::{with_one_changed, without_one};

use crate::check::CheckError;
use crate::report::{Finding, Known, Outcome};
use crate::shape::{Generator, Signature, Skipped, Target};
use crate::toolchain::Toolchain;
use causes::{Cause, Causes, Failure};
use oracle::{Oracle, Suite};

/// Shapes that are in memory at once.
const ROUND: usize = 1000;

pub struct Options<'a> {
    pub shapes: Shapes,
    pub shard: Shard,
    pub toolchains: &'a [Toolchain],
    pub opts: &'a [u8],
    pub known: &'a Known,
    /// Told how many more shapes are done, and how many there are in all.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

#[derive(Clone, Copy, Debug)]
pub enum Shapes {
    Seeded { seed: u64, count: u64 },
    Exhaustive { leaves: u8 },
}

/// Every `of`th shape, starting from the `number`th. Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u64,
    of: u64,
}

/// `found` hears of each finding as soon as it is confirmed, so that an interrupted run can keep it.
///
/// The outcome has no trials, so no known divergence is called stale: a sample cannot show that a fault is gone.
pub fn run<E: From<CheckError>>(
    options: &Options,
    found: &mut dyn FnMut(&Finding) -> Result<(), E>,
) -> Result<Outcome, E> {
    let Options { shapes, shard, toolchains, opts, known, progress } = *options;
    let target = toolchains.first().map_or(Target::WASM32, |reference| reference.target);
    let oracle = Oracle { toolchains, known };
    let suites: Vec<_> =
        opts.iter().map(|&opt| Suite::Pairs { opt, among: None }).chain([Suite::Encoders]).collect();
    let total = shapes.count().saturating_sub(shard.number - 1).div_ceil(shard.of);
    let mut numbers = (0..total).map(|nth| nth * shard.of + shard.number - 1).peekable();

    let (mut outcome, mut causes, mut skipped) = (Outcome::default(), Causes::default(), BTreeMap::new());
    progress(0, total);
    while numbers.peek().is_some() {
        let round: Vec<u64> = numbers.by_ref().take(ROUND).collect();
        let signatures: Vec<_> =
            round.iter().map(|&number| simplify::normalised(&shapes.nth(number, target))).collect();
        let subjects = oracle.subjects(&Vec::from_iter(&signatures));
        let verdicts = suites.par_iter().map(|&suite| oracle.ask(suite, &subjects, false));

        let mut failures: Vec<Vec<Failure>> = vec![Vec::new(); round.len()];
        for (&suite, verdicts) in suites.iter().zip(verdicts.collect::<Result<Vec<_>, _>>()?) {
            for (((&shape, signature), failures), shown) in
                round.iter().zip(&signatures).zip(&mut failures).zip(verdicts.symptoms)
            {
                for (symptom, finding) in shown {
                    let (suite, first) = (oracle.narrowed(suite, &finding), Arc::new(finding));
                    let failure = Failure { signature: signature.clone(), suite, symptom, shape, first };
                    if failures.iter().all(|earlier| earlier.key() != failure.key()) {
                        failures.push(failure);
                    }
                }
            }
            outcome.checks += verdicts.outcome.checks;
            // Every optimisation level skips the same shapes.
            if suite == Suite::Encoders || Some(&suite) == suites.first() {
                verdicts
                    .outcome
                    .skipped
                    .into_iter()
                    .for_each(|it| *skipped.entry(it.reason).or_insert(0u64) += 1);
            }
        }
        causes.add(failures.concat(), &oracle, &mut |cause| found(&described(cause, shapes)))?;
        progress(round.len() as u64, total);
    }

    outcome.findings = causes.all.iter().map(|cause| described(cause, shapes)).collect();
    outcome.skipped = skipped
        .into_iter()
        .map(|(reason, count)| Skipped { subject: format!("{count} shapes"), reason })
        .collect();
    outcome.remarks.push(shapes.summary(shard, total));
    Ok(outcome)
}

fn described(Cause { finding, shape, shapes: count }: &Cause, shapes: Shapes) -> Finding {
    let mut finding = finding.clone();
    finding
        .notes
        .extend(finding.location.iter().map(|location| location.source.text.trim().replace("\n\n", "\n")));
    let origin = match shapes {
        Shapes::Seeded { seed, .. } => format!("shape {shape} of seed {seed}"),
        Shapes::Exhaustive { .. } => format!("shape {shape}"),
    };
    let others =
        if *count > 1 { format!("; {} more shapes have this cause", count - 1) } else { String::new() };
    finding.notes.push(format!("shrunk from {origin}{others}"));
    // Each finding is a cause of its own, even where the words for two are the same.
    finding.cause = format!("{} ({})", finding.cause, finding.subject);
    finding
}

impl Shapes {
    fn count(self) -> u64 {
        match self {
            Shapes::Seeded { count, .. } => count,
            Shapes::Exhaustive { leaves } => exhaustive::count(leaves),
        }
    }

    fn nth(self, number: u64, target: Target) -> Signature {
        match self {
            Shapes::Seeded { seed, .. } => Generator::of_stream(seed, number, target).call(),
            Shapes::Exhaustive { .. } => {
                let shape = exhaustive::shape(number);
                Signature::native([shape.clone()], Some(shape))
            }
        }
    }

    fn summary(self, Shard { number, of }: Shard, tried: u64) -> String {
        let all = match self {
            Shapes::Seeded { seed, count } => format!("{count} shapes from seed {seed}"),
            Shapes::Exhaustive { leaves } => format!("all {} shapes of up to {leaves} leaves", self.count()),
        };
        if of == 1 {
            format!("searched {all}")
        } else {
            format!("searched {tried} of {all} (shard {number}/{of})")
        }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers = text.split_once('/').and_then(|(number, of)| number.parse().ok().zip(of.parse().ok()));
        let shard = numbers.filter(|(number, of)| (1..=*of).contains(number));
        shard.map(|(number, of)| Shard { number, of }).ok_or("a shard is I/N with I from 1 to N, such as 2/4")
    }
}
