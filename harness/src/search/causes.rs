//! Failures, shrunk and merged by what they shrink to.

use std::collections::HashMap;

use rayon::prelude::{IntoParallelIterator, ParallelIterator};

use super::oracle::{Oracle, Suite, Symptom};
use super::shrink::{Budget, Shrink, shrink};
use super::simplify;
use crate::check::CheckError;
use crate::report::Finding;
use crate::shape::Signature;

/// No real failure comes near this many questions.
const BUDGET: Budget = Budget { width: 192, questions: 2000 };

/// The first failures are shrunk in small groups. What is learnt from them serves the rest for free.
const FIRST_WAVE: usize = 8;
const LARGEST_WAVE: usize = 256;

/// Remembered verdicts, beyond which they are forgotten so that memory stays flat.
const MAX_REMEMBERED: usize = 50_000;

#[derive(Clone)]
pub struct Failure {
    pub signature: Signature,
    pub suite: Suite,
    pub symptom: Symptom,
    /// The number of the shape that it started as.
    pub shape: u64,
}

pub struct Cause {
    /// Of the smallest form, run again.
    pub finding: Finding,
    /// The first shape that led here, and how many did.
    pub shape: u64,
    pub shapes: u64,
}

#[derive(Default)]
pub struct Causes {
    pub all: Vec<Cause>,
    /// A known divergence names its cause, so it needs no signature to tell it apart.
    indices: HashMap<(Symptom, Option<Signature>), usize>,
    remembered: HashMap<(Suite, Signature), Vec<Symptom>>,
}

impl Shrink for Failure {
    fn smaller(&self) -> Vec<Failure> {
        let form = |signature| Failure { signature, symptom: self.symptom.clone(), ..*self };
        simplify::smaller(&self.signature).into_iter().map(form).collect()
    }
}

impl Failure {
    fn key(&self) -> (Symptom, Option<Signature>) {
        (self.symptom.clone(), self.symptom.known.is_none().then(|| self.signature.clone()))
    }
}

impl Causes {
    /// `found` hears of each new cause as soon as it is confirmed.
    pub fn add<E: From<CheckError>>(
        &mut self,
        mut failures: Vec<(Failure, Finding)>,
        oracle: &Oracle,
        found: &mut dyn FnMut(&Cause) -> Result<(), E>,
    ) -> Result<(), E> {
        failures.sort_by_cached_key(|(failure, _)| simplify::weight(&failure.signature));
        let mut wave_size = FIRST_WAVE;
        while !failures.is_empty() {
            let mut wave: Vec<(Failure, Finding)> = Vec::new();
            for (failure, finding) in std::mem::take(&mut failures) {
                let is_known = failure.symptom.known.is_some();
                let must_wait = wave.len() >= wave_size
                    || is_known && wave.iter().any(|(it, _)| it.symptom == failure.symptom);
                if !self.count(&failure) {
                    if must_wait { &mut failures } else { &mut wave }.push((failure, finding));
                }
            }
            let (starts, findings): (Vec<_>, Vec<_>) = wave.into_iter().unzip();
            let smallest = shrink(starts, BUDGET, |candidates| self.fail(candidates, oracle))?;
            for (failure, first) in smallest.into_iter().zip(findings) {
                if !self.count(&failure) {
                    let cause = Cause {
                        finding: confirmed(&failure, first, oracle)?,
                        shape: failure.shape,
                        shapes: 1,
                    };
                    found(&cause)?;
                    self.indices.insert(failure.key(), self.all.len());
                    self.all.push(cause);
                }
            }
            wave_size = LARGEST_WAVE.min(4 * wave_size);
        }
        Ok(())
    }

    /// Counts the failure towards its cause, if that has been met.
    fn count(&mut self, failure: &Failure) -> bool {
        let cause = self.indices.get(&failure.key()).and_then(|&index| self.all.get_mut(index));
        cause.map(|cause| cause.shapes += 1).is_some()
    }

    fn fail(&mut self, candidates: &[Failure], oracle: &Oracle) -> Result<Vec<bool>, CheckError> {
        if self.remembered.len() > MAX_REMEMBERED {
            self.remembered.clear();
        }
        let mut new: HashMap<Suite, Vec<&Signature>> = HashMap::new();
        let mut settled = None;
        for candidate in candidates {
            // Only a failure's first failing candidate is taken, so those after one need no answer.
            let owner = Some((candidate.shape, &candidate.symptom));
            match self.recall(candidate) {
                Some(true) => settled = owner,
                None if settled != owner => {
                    new.entry(candidate.suite).or_default().push(&candidate.signature)
                }
                _ => {}
            }
        }
        let ask = |(suite, signatures): (Suite, Vec<&Signature>)| {
            let verdicts = oracle.ask(suite, &oracle.subjects(&signatures), false)?;
            let symptoms =
                verdicts.symptoms.into_iter().map(|shown| shown.into_iter().map(|(it, _)| it).collect());
            Ok(signatures.into_iter().map(|signature| (suite, signature.clone())).zip(symptoms).collect())
        };
        let answers: Vec<Vec<_>> = new.into_par_iter().map(ask).collect::<Result<_, CheckError>>()?;
        self.remembered.extend(answers.into_iter().flatten());
        Ok(candidates.iter().map(|candidate| self.recall(candidate).unwrap_or(false)).collect())
    }

    fn recall(&self, candidate: &Failure) -> Option<bool> {
        Some(
            self.remembered
                .get(&(candidate.suite, candidate.signature.clone()))?
                .contains(&candidate.symptom),
        )
    }
}

/// The failure, run again in a module of its own. If it then passes, the finding that it started as.
fn confirmed(failure: &Failure, mut first: Finding, oracle: &Oracle) -> Result<Finding, CheckError> {
    let verdicts = oracle.ask(failure.suite, &oracle.subjects(&[&failure.signature]), true)?;
    let again = verdicts.symptoms.into_iter().flatten().find(|(symptom, _)| *symptom == failure.symptom);
    first
        .notes
        .push("this is the shape as generated: its smallest form passed when it was run alone".to_owned());
    Ok(again.map_or(first, |(_, finding)| finding))
}
