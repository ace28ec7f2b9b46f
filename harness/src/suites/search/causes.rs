//! Failures, shrunk and merged by what they shrink to.
//!
//! Starting a compiler costs as much as a hundred candidates, so questions are few and wide. Most
//! candidates need none: their answer is remembered, or they lie outside the family that must cover them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::{IntoParallelIterator, IntoParallelRefIterator, ParallelIterator};

use super::oracle::{Oracle, Suite, Symptom};
use super::simplify;
use crate::finding::{Call, Finding};
use crate::known::EntryId;
use crate::model::Signature;
use crate::pair::CheckError;
use crate::shrink::{Budget, Shrink, shrink};

/// No real failure comes near this many questions.
const BUDGET: Budget = Budget { width: 384, questions: 2000 };

/// For questions that need no compiler, and so are cheap enough to ask all at once.
const FROM_MEMORY: Budget = Budget { width: usize::MAX, ..BUDGET };

/// The first new failures are shrunk in small groups. What is learnt from them serves the rest for free.
const FIRST_WAVE: usize = 4;
const LARGEST_WAVE: usize = 64;

/// Remembered verdicts, beyond which they are forgotten so that memory stays flat.
const MAX_REMEMBERED: usize = 20_000;

#[derive(Clone)]
pub struct Failure {
    pub signature: Signature,
    pub suite: Suite,
    pub symptom: Symptom,
    /// The number of the shape that it started as, and what was found in that.
    pub shape: u64,
    pub first: Arc<Finding>,
}

/// What the failures of one cause share.
#[derive(PartialEq, Eq, Hash)]
pub enum CauseKey {
    /// The entry names the cause, so only the first such failure is shrunk.
    Known(EntryId),
    New(Symptom, Signature),
}

pub struct Cause {
    /// Of the smallest form, run again.
    pub finding: Finding,
    pub is_known: bool,
    /// The shape that was shrunk to it, and how many have this cause.
    pub shape: u64,
    pub shapes: u64,
}

#[derive(Default)]
pub struct Causes {
    pub all: Vec<Cause>,
    indices: HashMap<CauseKey, usize>,
    remembered: HashMap<Suite, HashMap<Signature, Vec<Symptom>>>,
}

impl Shrink for Failure {
    fn smaller(&self) -> Vec<Failure> {
        if self.symptom.is_hang {
            return Vec::new();
        }
        let form = |signature| Failure {
            signature,
            symptom: self.symptom.clone(),
            first: self.first.clone(),
            ..*self
        };
        simplify::smaller(&self.signature).into_iter().map(form).collect()
    }
}

impl Failure {
    pub fn key(&self) -> CauseKey {
        let new = || CauseKey::New(self.symptom.clone(), self.signature.clone());
        self.symptom.known.map_or_else(new, CauseKey::Known)
    }
}

impl Causes {
    /// `found` is told of each new cause as soon as it is confirmed.
    pub fn add(
        &mut self,
        mut failures: Vec<Failure>,
        oracle: &Oracle,
        found: &dyn Fn(&Cause) -> Result<(), CheckError>,
    ) -> Result<(), CheckError> {
        failures.sort_by_cached_key(|failure| simplify::weight(&failure.signature));
        let mut wave_size = FIRST_WAVE;
        while !failures.is_empty() {
            let wave = self.next_wave(&mut failures, wave_size);
            let recall = |all: &[Failure]| {
                Ok::<_, CheckError>(all.iter().map(|it| self.recall(it) == Some(true)).collect())
            };
            let mut wave = shrink(wave, FROM_MEMORY, recall)?;
            wave.retain(|failure| !self.count(failure));
            let guesses = wave.par_iter().map(|failure| guessed(failure, oracle));
            let guesses = guesses.collect::<Result<Vec<_>, _>>()?;
            let mut unshrunk = Vec::new();
            for (failure, guess) in wave.into_iter().zip(guesses) {
                match guess {
                    Some(finding) => self.record(&failure, finding, found)?,
                    None => unshrunk.push(failure),
                }
            }
            for failure in shrink(unshrunk, BUDGET, |candidates| self.fail(candidates, oracle))? {
                if !self.count(&failure) {
                    self.record(&failure, confirmed(&failure, oracle)?, found)?;
                }
            }
            wave_size = LARGEST_WAVE.min(4 * wave_size);
        }
        Ok(())
    }

    fn record(
        &mut self,
        failure: &Failure,
        finding: Finding,
        found: &dyn Fn(&Cause) -> Result<(), CheckError>,
    ) -> Result<(), CheckError> {
        let cause =
            Cause { finding, is_known: failure.symptom.known.is_some(), shape: failure.shape, shapes: 1 };
        found(&cause)?;
        self.indices.insert(failure.key(), self.all.len());
        self.all.push(cause);
        Ok(())
    }

    /// Takes one failure of each known cause not met yet, and up to `size` new ones.
    fn next_wave(&mut self, failures: &mut Vec<Failure>, size: usize) -> Vec<Failure> {
        failures.retain(|failure| !self.count(failure));
        let (mut keys, mut room) = (HashSet::new(), 0..size);
        let joins = |failure: &mut Failure| {
            (failure.symptom.known.is_some() || room.next().is_some()) && keys.insert(failure.key())
        };
        failures.extract_if(.., joins).collect()
    }

    /// Counts the failure towards its cause, if that has been met.
    fn count(&mut self, failure: &Failure) -> bool {
        let cause = self.indices.get(&failure.key()).and_then(|&index| self.all.get_mut(index));
        cause.map(|cause| cause.shapes += 1).is_some()
    }

    fn fail(&mut self, candidates: &[Failure], oracle: &Oracle) -> Result<Vec<bool>, CheckError> {
        if self.remembered.values().map(HashMap::len).sum::<usize>() > MAX_REMEMBERED {
            self.remembered.clear();
        }
        let mut new: HashMap<_, Vec<&Signature>> = HashMap::new();
        let mut settled = None;
        for (candidate, has_left_its_family) in
            candidates.iter().zip(have_left_their_families(candidates, oracle))
        {
            // Shrinking takes a failure's first failing candidate, so its later candidates need not be run.
            let owner = Some(Arc::as_ptr(&candidate.first).addr());
            match self.recall(candidate) {
                Some(true) => settled = owner,
                None if settled != owner && !has_left_its_family => {
                    // Each failure's candidates are asked separately, so that a crash on one does not leave
                    // another's unanswered.
                    let alone = owner.filter(|_| matches!(candidate.suite, Suite::UntilCrash(_)));
                    new.entry((candidate.suite, alone)).or_default().push(&candidate.signature);
                }
                _ => {}
            }
        }
        let ask = |((suite, _), signatures): ((Suite, _), Vec<&Signature>)| {
            let verdicts = oracle.ask(suite, &oracle.subjects(&signatures), false)?;
            let answer = |(signature, shown): (&Signature, Option<Vec<(Symptom, Finding)>>)| {
                Some((signature.clone(), shown?.into_iter().map(|(symptom, _)| symptom).collect()))
            };
            Ok((suite, signatures.into_iter().zip(verdicts.symptoms).filter_map(answer).collect()))
        };
        let answers: Vec<(_, Vec<_>)> = new.into_par_iter().map(ask).collect::<Result<_, CheckError>>()?;
        answers
            .into_iter()
            .for_each(|(suite, answers)| self.remembered.entry(suite).or_default().extend(answers));
        Ok(candidates.iter().map(|candidate| self.recall(candidate).unwrap_or(false)).collect())
    }

    fn recall(&self, candidate: &Failure) -> Option<bool> {
        Some(self.remembered.get(&candidate.suite)?.get(&candidate.signature)?.contains(&candidate.symptom))
    }
}

/// For each candidate, whether it was shrunk from a known failure whose entry no longer covers it.
fn have_left_their_families(candidates: &[Failure], oracle: &Oracle) -> Vec<bool> {
    let call = |it: &Failure| Call { arrangement: None, signature: Arc::new(it.signature.clone()) };
    let entries = oracle.matching_entries(candidates.iter().map(|it| (&*it.first, Some(call(it)))));
    let has_left = |(it, entry): (&Failure, _)| it.symptom.known.is_some() && it.symptom.known != entry;
    candidates.iter().zip(entries).map(has_left).collect()
}

/// Shrinks a known failure by its entry's families alone, with no compiler, and then runs the result. Returns
/// the finding if that still fails, as it nearly always does.
fn guessed(failure: &Failure, oracle: &Oracle) -> Result<Option<Finding>, CheckError> {
    if failure.symptom.known.is_none() {
        return Ok(None);
    }
    let is_covered = |candidates: &[Failure]| {
        let mut covered = candidates.iter().zip(have_left_their_families(candidates, oracle));
        let first =
            covered.position(|(it, has_left)| !has_left && oracle.subjects(&[&it.signature])[0].is_some());
        Ok::<_, CheckError>((0..candidates.len()).map(|index| Some(index) == first).collect())
    };
    let smallest = shrink(vec![failure.clone()], FROM_MEMORY, is_covered)?;
    smallest.first().map_or(Ok(None), |smallest| run_alone(smallest, oracle))
}

/// The failure's finding, from a module of its own.
fn run_alone(failure: &Failure, oracle: &Oracle) -> Result<Option<Finding>, CheckError> {
    let verdicts = oracle.ask(failure.suite, &oracle.subjects(&[&failure.signature]), true)?;
    let mut shown = verdicts.symptoms.into_iter().flatten().flatten();
    Ok(shown.find(|(symptom, _)| *symptom == failure.symptom).map(|(_, finding)| finding))
}

/// The finding from running the failure alone, or the original finding if it then passes.
fn confirmed(failure: &Failure, oracle: &Oracle) -> Result<Finding, CheckError> {
    Ok(run_alone(failure, oracle)?.unwrap_or_else(|| {
        let mut first = Finding::clone(&failure.first);
        let note = "this is the shape as generated: its smallest form did not fail this way when run alone";
        first.notes.push(note.to_owned());
        first
    }))
}
