//! From a file that fails to the smallest case that does.

use std::collections::{HashMap, HashSet};

use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::case::Case;
use super::runner::{Failure, Runner};
use crate::model::Result;
use crate::shrink::{Budget, shrink};

/// Enough to try every smaller form of the largest case several times over.
const MAX_QUESTIONS: usize = 3000;

/// Cases that fail in one file. There is more than one only if neither half fails without the other.
pub struct FailingCases {
    pub cases: Vec<Case>,
    pub failure: Failure,
}

#[derive(Default)]
pub struct Isolated {
    pub faults: Vec<FailingCases>,
    /// The cases that got a verdict.
    pub checks: usize,
}

/// Runs cases as one file, and halves a file that fails. It looks no further than the first hang.
pub fn isolate(runner: &Runner, cases: &[Case]) -> Result<Isolated> {
    if cases.is_empty() {
        return Ok(Isolated::default());
    }
    let Some(failure) = runner.run(cases)? else {
        return Ok(Isolated { faults: Vec::new(), checks: cases.len() });
    };
    let mut found = Isolated::default();
    for half in cases.chunks(cases.len().div_ceil(2)).filter(|half| half.len() < cases.len()) {
        if !found.faults.iter().any(|fault| fault.failure.hung) {
            let Isolated { faults, checks } = isolate(runner, half)?;
            found.faults.extend(faults);
            found.checks += checks;
        }
    }
    if found.faults.is_empty() {
        found =
            Isolated { faults: vec![FailingCases { cases: cases.to_vec(), failure }], checks: cases.len() };
    }
    Ok(found)
}

/// Remembers every answer, since failures of one cause soon shrink along one path.
pub struct Shrinker<'a> {
    runner: &'a Runner,
    fails: HashMap<Case, bool>,
}

impl<'a> Shrinker<'a> {
    pub fn new(runner: &'a Runner) -> Shrinker<'a> {
        Shrinker { runner, fails: HashMap::new() }
    }

    pub fn shrink(&mut self, failures: Vec<Case>) -> Result<Vec<Case>> {
        // Each candidate runs in its own process, so batching them would save nothing.
        let budget = Budget { width: 1, questions: MAX_QUESTIONS };
        shrink(failures, budget, |candidates| {
            let new: HashSet<_> = candidates.iter().filter(|case| !self.fails.contains_key(case)).collect();
            let answer =
                |case: &Case| Ok((case.clone(), self.runner.run(std::slice::from_ref(case))?.is_some()));
            let answers: Vec<_> = new.into_par_iter().map(answer).collect::<Result<_>>()?;
            self.fails.extend(answers);
            Ok(candidates.iter().map(|case| self.fails.get(case) == Some(&true)).collect())
        })
    }
}
