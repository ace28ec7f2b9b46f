//! Every case on one engine, in rounds: run some files, shrink what fails, and merge what shrinks alike.
//!
//! Shrinking is the slow part. Once a failure has decided the exit code, later cases that contain it are
//! left out. A known divergence leaves nothing out, since another fault could hide behind it.

use std::slice;
use std::sync::Arc;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::case::Case;
use super::diagnose::{FailingCases, Isolated, Shrinker, isolate};
use super::runner::Runner;
use super::{Options, emit, out};
use crate::finding::{CheckKind, Finding, Outcome, Rule, Trial};
use crate::model::{Result, Skipped, Target, ValueType};

/// Rounds start small and double, up to this many files.
const LARGEST_ROUND: usize = 32;
/// An engine is given up after this many failures that are not known.
const ENOUGH_FAILURES: usize = 100;

struct EngineTrial<'a> {
    runner: &'a Runner,
    options: &'a Options<'a>,
    shrinker: Shrinker<'a>,
    causes: Vec<FailureGroup>,
    outcome: Outcome,
}

/// The failures that shrink alike.
struct FailureGroup {
    fault: FailingCases,
    finding: Finding,
    is_known: bool,
    count: usize,
}

pub fn run(
    runner: &Runner,
    files: &[u32],
    options: &Options<'_>,
    file_is_done: &(dyn Fn() + Sync),
) -> Result<Outcome> {
    let (shrinker, outcome) = (Shrinker::new(runner), Outcome::default());
    let mut suite = EngineTrial { runner, options, shrinker, causes: Vec::new(), outcome };
    let (mut rest, mut left_out) = (files, 0);
    while !rest.is_empty() && !suite.has_had_enough() {
        let round;
        (round, rest) = rest.split_at((files.len() - rest.len()).clamp(2, LARGEST_ROUND).min(rest.len()));
        let mut round: Vec<_> = round.iter().map(|&file| suite.cases(file)).collect();
        for cases in &mut round {
            left_out += cases.extract_if(.., |case| suite.has_reported_part_of(case)).count();
        }
        let isolated = round.par_iter().map(|cases| isolate(runner, cases).inspect(|_| file_is_done()));
        suite.diagnose(isolated.collect::<Result<_, _>>()?)?;
    }
    if let Some(refusal) = &runner.lacks_simd {
        let said = refusal.evidence.lines().map(str::trim).collect::<Vec<_>>().join(" / ");
        let reason = format!(
            "{} refuses a module that uses SIMD, so its cases have f64 instead ({said})",
            runner.tool
        );
        suite.outcome.skipped.push(Skipped { subject: ValueType::V128.to_string(), reason });
    }
    if left_out > 0 {
        suite.skip(format!("left out {left_out} cases that contain a reported failure"));
    }
    if !rest.is_empty() {
        suite.skip("it hung or failed too often, so the rest of the cases were not run".to_owned());
    }
    if !files.is_empty() {
        suite.try_known_divergences()?;
    }
    suite.finish()
}

impl EngineTrial<'_> {
    fn cases(&self, file: u32) -> Vec<Case> {
        self.options.cases(file).into_iter().map(|case| self.runner.supported(case)).collect()
    }

    fn unknown(&self) -> impl Iterator<Item = &FailureGroup> {
        self.causes.iter().filter(|cause| !cause.is_known)
    }

    fn has_had_enough(&self) -> bool {
        self.unknown().map(|cause| cause.count).sum::<usize>() >= ENOUGH_FAILURES
            || self.unknown().any(|cause| cause.fault.failure.hung)
    }

    fn has_reported_part_of(&self, case: &Case) -> bool {
        self.unknown().any(|cause| matches!(&cause.fault.cases[..], [shrunk] if case.contains(shrunk)))
    }

    fn skip(&mut self, reason: String) {
        self.outcome.skipped.push(Skipped { subject: self.runner.tool.to_string(), reason });
    }

    fn diagnose(&mut self, files: Vec<Isolated>) -> Result<()> {
        self.outcome.checks += files.iter().map(|file| file.checks as u64).sum::<u64>();
        let faults = files.into_iter().flat_map(|file| file.faults);
        let (alone, together): (Vec<_>, Vec<_>) = faults.partition(|fault| fault.cases.len() == 1);
        let shrunk = self.shrinker.shrink(alone.iter().flat_map(|fault| fault.cases.clone()).collect())?;
        for (original, case) in alone.into_iter().zip(shrunk) {
            let cases = vec![case];
            if let Some(cause) = self.causes.iter_mut().find(|cause| cause.fault.cases == cases) {
                cause.count += 1;
            } else if let Some(failure) = self.runner.run(&cases)? {
                self.record(FailingCases { cases, failure }, None);
            } else {
                self.record(original, Some("it does not fail on every run, so it is not shrunk"));
            }
        }
        together.into_iter().for_each(|fault| self.record(fault, None));
        Ok(())
    }

    /// Runs the very case that each entry names, which tells a mended fault from one that the seed missed.
    fn try_known_divergences(&mut self) -> Result<()> {
        let tools: Arc<[_]> = Arc::new([self.runner.tool.clone()]);
        for case in self.options.known.subjects(Rule::Engine, &tools).filter_map(Case::named) {
            if self.runner.supported(case.clone()) != case {
                continue;
            }
            let (subject, cases, tools) = (case.to_string(), vec![case], tools.clone());
            self.outcome.trials.push(Trial {
                subject,
                location: None,
                call: None,
                tools,
                check: CheckKind::Engine,
            });
            if self.causes.iter().all(|cause| cause.fault.cases != cases) {
                self.outcome.checks += 1;
                if let Some(failure) = self.runner.run(&cases)? {
                    self.record(FailingCases { cases, failure }, None);
                }
            }
        }
        Ok(())
    }

    fn record(&mut self, fault: FailingCases, caveat: Option<&str>) {
        let subject = match &fault.cases[..] {
            [case] => case.to_string(),
            cases => format!("{} cases in one file, though each half passes", cases.len()),
        };
        let tool = &self.runner.tool;
        let mut finding = Finding::new(&subject, Rule::Engine, format!("{tool} fails on `{subject}`"));
        finding.tools.push(tool.clone());
        finding.notes.push(fault.failure.evidence.clone());
        finding.notes.extend(caveat.map(str::to_owned));
        let is_known = self
            .options
            .known
            .matching_entries(slice::from_ref(&finding), Target::WASM32)
            .iter()
            .any(Option::is_some);
        self.causes.push(FailureGroup { fault, finding, is_known, count: 1 });
    }

    fn finish(mut self) -> Result<Outcome> {
        for FailureGroup { fault, mut finding, count, .. } in self.causes {
            let wast = emit::script(&fault.cases).to_string();
            if count > 1 {
                finding.notes.push(format!("{count} cases shrink to this one"));
            }
            if let Some(folder) = self.options.out {
                let name = format!("failure-{:.8}", blake3::hash(wast.as_bytes()).to_hex());
                finding.notes.push(format!("saved as {}", out::save(folder, &name, &wast)?.display()));
            }
            finding.notes.insert(0, wast);
            self.outcome.findings.push(finding);
        }
        Ok(self.outcome)
    }
}
