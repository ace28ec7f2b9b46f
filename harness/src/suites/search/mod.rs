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
mod external;
mod oracle;
mod simplify;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::{fs, io};

pub use exhaustive::MAX_LEAVES;

use crate::finding::{Finding, Outcome};
use crate::known::Known;
use crate::model::{Generator, Location, Signature, Skipped, Target};
use crate::pair::CheckError;
use crate::reproducer;
use crate::suites::encode::ExternalEncoder;
use crate::toolchain::TIMED_OUT;
use crate::toolset::Toolset;
use causes::{Cause, Causes, Failure};
use oracle::{Oracle, Suite, Verdicts};

/// Shapes that are in memory at once.
const ROUND: usize = 1000;

pub struct Options<'a> {
    pub shapes: Shapes,
    pub shard: Shard,
    pub toolset: &'a Toolset,
    pub opts: &'a [u8],
    pub known: &'a Known,
    pub encoders: &'a [ExternalEncoder],
    /// Where each cause is saved as soon as it is confirmed, so that an interrupted run keeps it.
    pub out: Option<&'a Path>,
    /// Told how many more shapes are done, and how many there are in all.
    pub progress: &'a dyn Fn(u64, u64),
    pub found: &'a dyn Fn(NewCause),
}

/// A cause that has just been confirmed.
pub struct NewCause<'a> {
    pub finding: &'a Finding,
    pub is_known: bool,
    /// Where it was saved.
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub enum Shapes {
    /// .NET's own types are for outside encoders. To a compiler they are only more structs and unions.
    Seeded {
        seed: u64,
        count: u64,
        has_dotnet_types: bool,
    },
    Exhaustive {
        leaves: u8,
    },
}

/// Every `of`th shape, starting from the `number`th. Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u64,
    of: u64,
}

/// The outcome has no trials, so no known divergence is called stale: a sample cannot show that a fault is gone.
pub fn run(options: &Options) -> Result<Outcome, CheckError> {
    let Options { shapes, shard, toolset, known, encoders, out, progress, .. } = *options;
    if let Some(out) = out {
        fs::create_dir_all(out).and_then(|()| tempfile::tempfile_in(out)).map_err(unwritable(out))?;
    }
    let oracle = Oracle { toolset, known, encoders };
    let (mut causes, mut totals) = (Causes::default(), Totals::default());
    let total = shard.len(shapes.count());
    let mut numbers = shard.numbers(shapes.count()).peekable();
    progress(0, total);
    while numbers.peek().is_some() {
        let round: Vec<u64> = numbers.by_ref().take(ROUND).collect();
        let failures = failures_among(&round, options, &oracle, &mut totals)?;
        causes.add(failures, &oracle, &|cause| announce(cause, options))?;
        progress(round.len() as u64, total);
    }

    let skipped = |(reason, count)| Skipped { subject: counted(count), reason };
    let findings = causes.all.into_iter().map(|cause| described(cause, shapes));
    let outcome = Outcome {
        tools: encoders.iter().map(ToString::to_string).collect(),
        checks: totals.checks,
        shapes: Some(total),
        findings: findings.chain(totals.breakdowns.into_values()).collect(),
        skipped: totals.skipped.into_iter().map(skipped).collect(),
        remarks: vec![shapes.summary(shard)],
        ..Outcome::default()
    };
    let mut unused = (0..encoders.len()).filter(|&index| !totals.answered.contains(&Suite::External(index)));
    Ok(match unused.next() {
        Some(index) if total > 0 => Outcome { shapes: Some(total), ..encoders[index].skipped_all(outcome) },
        _ => outcome,
    })
}

/// What is kept of the shapes that pass.
#[derive(Default)]
struct Totals {
    checks: u64,
    /// Shapes, by reason.
    skipped: BTreeMap<String, u64>,
    /// The suites that have made a check.
    answered: HashSet<Suite>,
    /// The outside encoders that are asked no more, by index.
    breakdowns: BTreeMap<usize, Finding>,
}

/// One failure for each cause that a shape may have.
fn failures_among(
    numbers: &[u64],
    options: &Options,
    oracle: &Oracle,
    totals: &mut Totals,
) -> Result<Vec<Failure>, CheckError> {
    let target = options.toolset.target();
    let signatures: Vec<_> = numbers.iter().map(|&number| options.shapes.nth(number, target)).collect();
    let subjects = oracle.generated_subjects(&signatures)?;
    let levels = BTreeSet::from_iter(options.opts).into_iter().map(|&opt| Suite::Pairs { opt, among: None });
    let mut suites: Vec<_> = levels.chain([Suite::Encoders]).collect();
    for (index, encoder) in options.encoders.iter().enumerate() {
        match totals.breakdowns.contains_key(&index) {
            true => *totals.skipped.entry(external::not_asked(encoder)).or_default() += numbers.len() as u64,
            false => suites.insert(0, Suite::External(index)),
        }
    }

    let (mut failures, mut seen, mut skipped) = (Vec::new(), HashSet::new(), HashSet::new());
    for (suite, Verdicts { symptoms, outcome }) in oracle.ask_all(&suites, &subjects)? {
        totals.checks += outcome.checks;
        totals.answered.extend((outcome.checks > 0).then_some(suite));
        skipped.extend(outcome.skipped);
        if let Suite::External(index) = suite {
            totals.breakdowns.extend(outcome.findings.into_iter().map(|finding| (index, finding)));
        }
        for ((&shape, signature), shown) in numbers.iter().zip(&signatures).zip(symptoms) {
            failures.extend(shown.into_iter().flatten().map(|(symptom, finding)| Failure {
                signature: signature.clone(),
                suite: oracle.narrowed(suite, &finding),
                symptom,
                shape,
                first: Arc::new(finding),
            }));
        }
    }
    skipped.into_iter().for_each(|it| *totals.skipped.entry(it.reason).or_default() += 1);
    failures.retain(|failure| seen.insert((failure.shape, failure.key())));
    Ok(failures)
}

fn announce(Cause { finding, is_known, .. }: &Cause, options: &Options) -> Result<(), CheckError> {
    let folder =
        options.out.map(|out| reproducer::save(finding, out).map_err(unwritable(out))).transpose()?;
    (options.found)(NewCause { finding, is_known: *is_known, folder });
    Ok(())
}

fn unwritable(out: &Path) -> impl Fn(io::Error) -> CheckError {
    |error| CheckError::Io { path: out.to_owned(), error }
}

fn described(Cause { mut finding, shape, shapes: count, .. }: Cause, shapes: Shapes) -> Finding {
    // The location is in generated text that the reader cannot open, so the text is shown instead.
    finding.listing = finding.location.take().as_ref().map(listing);
    finding.shapes = Some(count);
    let origin = match shapes {
        Shapes::Seeded { seed, .. } => format!("shape {shape} of seed {seed}"),
        Shapes::Exhaustive { .. } => format!("shape {shape}"),
    };
    finding.notes.push(match finding.cause == TIMED_OUT {
        true => format!("this is {origin}: a hang is not shrunk"),
        false => format!("shrunk from {origin}"),
    });
    finding
}

fn listing(location: &Location) -> String {
    location.source.text.trim().replace("\n\n", "\n")
}

fn counted(shapes: u64) -> String {
    format!("{shapes} shape{}", if shapes == 1 { "" } else { "s" })
}

impl Shapes {
    fn count(self) -> u64 {
        match self {
            Shapes::Seeded { count, .. } => count,
            Shapes::Exhaustive { leaves } => exhaustive::count(leaves),
        }
    }

    fn nth(self, number: u64, target: Target) -> Signature {
        simplify::normalised(&match self {
            Shapes::Seeded { seed, has_dotnet_types, .. } => {
                Generator::of_stream(seed, number, target).with_dotnet_types(has_dotnet_types).call()
            }
            Shapes::Exhaustive { .. } => {
                let shape = exhaustive::shape(number);
                Signature::native([shape.clone()], Some(shape))
            }
        })
    }

    fn summary(self, shard @ Shard { number, of }: Shard) -> String {
        let count = counted(self.count());
        let all = match self {
            Shapes::Seeded { seed, .. } => format!("{count} from seed {seed}"),
            Shapes::Exhaustive { leaves: 1 } => format!("all {count} of one leaf"),
            Shapes::Exhaustive { leaves } => format!("all {count} of up to {leaves} leaves"),
        };
        match of {
            1 => format!("searched {all}"),
            _ => format!("searched {} of {all} (shard {number}/{of})", shard.len(self.count())),
        }
    }
}

impl Shard {
    /// How many of `count` shapes it takes.
    fn len(self, count: u64) -> u64 {
        count.saturating_sub(self.number - 1).div_ceil(self.of)
    }

    /// Shapes are numbered from 0.
    fn numbers(self, count: u64) -> impl Iterator<Item = u64> {
        (0..self.len(count)).map(move |nth| nth * self.of + (self.number - 1))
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
