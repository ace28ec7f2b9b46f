//! Gives each declaration the differences, obstacles and failed calls that it reaches.

use std::collections::HashMap;

use super::compare::{CausesByOwner, Comparer, Found, Link, OwnerId};
use super::runs::{Run, RunKind, Runs};
use super::sides::Matched;
use crate::call::{Failure, Symptom};
use crate::finding::{CheckKind, Finding, Kind, Outcome, Trial};
use crate::model::Parts;
use crate::pair::Failed;
use crate::reproducer::Reproducers;
use crate::wording::{self, Topic};

/// All that comparing and running have shown, by the owners that reach it.
pub struct Results<'a> {
    comparer: &'a Comparer<'a>,
    runs: &'a Runs<'a>,
    errors: CausesByOwner<'a>,
    warnings: CausesByOwner<'a>,
    obstacles: CausesByOwner<'a>,
    /// The runs that failed or were skipped.
    troubled_runs: CausesByOwner<'a>,
    function_runs: HashMap<OwnerId, &'a Run<'a>>,
    reproducers: Reproducers<Shown>,
}

/// What one reproducer shows.
#[derive(PartialEq, Eq, Hash)]
enum Shown {
    Difference(usize),
    Failure { run: usize, kind: Kind, cause: String },
}

impl<'a> Results<'a> {
    /// `by_value` has the errors in each owner's own bytes.
    pub fn new(
        comparer: &'a Comparer,
        by_value: &CausesByOwner<'a>,
        runs: &'a Runs,
        wants_reproducers: bool,
    ) -> Results<'a> {
        let conflicted =
            runs.all.iter().filter(|run| run.tried.failures.iter().any(|failed| run.explains(failed)));
        let is_troubled = |run: &Run| !run.tried.failures.is_empty() || !run.tried.skipped.is_empty();
        let troubled = runs.all.iter().enumerate().filter(|(_, run)| is_troubled(run));
        let functions = runs.all.iter().filter(|run| run.kind == RunKind::Function);
        Results {
            comparer,
            runs,
            errors: comparer.errors_beside(by_value, &conflicted.map(|run| run.link.owner).collect()),
            warnings: comparer.everywhere(comparer.causes(|difference| !difference.is_error())),
            obstacles: comparer.everywhere(comparer.obstacles.iter().map(|(_, link)| link).enumerate()),
            troubled_runs: comparer.everywhere(troubled.map(|(index, run)| (index, run.link))),
            function_runs: functions.map(|run| (run.link.owner, run)).collect(),
            reproducers: Reproducers::new(wants_reproducers),
        }
    }

    /// Whether the declaration itself was checked, whatever became of the types that it points to.
    pub fn is_checked(&self, owner: OwnerId) -> bool {
        let mut links =
            self.obstacles.from(owner).iter().map(|&(index, _)| &self.comparer.obstacles[index].1);
        !links.any(|link| link.owner == owner && link.role.is_none())
            && self.function_runs.get(&owner).is_none_or(|run| run.tried.skipped.is_empty())
    }

    pub fn outcome(&mut self, owner: OwnerId, matched: Matched) -> Outcome {
        let (mut outcome, context, name) = (Outcome::default(), matched.sides.context(), matched.name());
        if let Some(difference) = matched.mislabelled().filter(|_| matched.items().reference.has_symbol()) {
            outcome.record(context.of_difference(&matched.topic(), &difference));
        }
        self.add_differences(&mut outcome, owner, matched);
        self.add_runs(&mut outcome, owner, matched);
        for &(index, _) in self.obstacles.from(owner) {
            let (obstacle, link) = &self.comparer.obstacles[index];
            outcome.skip(name, context.of_obstacle(&link.path, obstacle));
        }

        let trial = matched.trial();
        match self.function_runs.get(&owner) {
            Some(Run { plan: Some(plan), tried, .. }) => {
                let (call, tools) = (Some(plan.call.clone()), self.runs.toolset.tools());
                outcome.trials.push(Trial { call, tools, check: CheckKind::Pairs, ..trial });
                outcome.untried.extend(tried.untried.iter().map(|pair| (name.to_owned(), pair.clone())));
            }
            _ if trial.check == CheckKind::Constant && !self.is_checked(owner) => {}
            _ => {
                // Comparing a variable or a constant is a check even when it finds no error.
                outcome.checks = outcome.checks.max((trial.check != CheckKind::Declarations).into());
                outcome.trials.push(trial);
            }
        }
        outcome
    }

    fn add_differences(&mut self, outcome: &mut Outcome, owner: OwnerId, matched: Matched) {
        let mut positions = HashMap::new();
        for &(index, way) in self.errors.from(owner).iter().chain(self.warnings.from(owner)) {
            let Found { difference, link, evidence } = &self.comparer.differences[index];
            let topic = Topic { way: (link.owner != owner).then_some(&way.path), ..matched.topic() };
            let mut finding = matched.sides.context().of_difference(&topic, difference);
            let position = *positions.entry(difference).or_insert(outcome.findings.len());
            if let Some(earlier) = outcome.findings.get_mut(position) {
                earlier.absorb(finding);
                continue;
            }
            let make = |finding: &Finding| matched.reproducer(finding, evidence.as_ref());
            self.reproducers.attach(Shown::Difference(index), &mut finding, make);
            outcome.record(finding);
        }
    }

    fn add_runs(&mut self, outcome: &mut Outcome, owner: OwnerId, matched: Matched) {
        let mut positions = HashMap::new();
        for &(index, way) in self.troubled_runs.from(owner) {
            let run = &self.runs.all[index];
            let topic = topic_of(run, way, matched);
            for reason in &run.tried.skipped {
                match run.kind {
                    RunKind::Function => outcome.skip(topic.name, reason),
                    _ => outcome.skip(
                        topic.name,
                        format!("{} was not run: {reason}", wording::place(&run.link.path)),
                    ),
                }
            }
            for failed in &run.tried.failures {
                for (mut finding, difference) in findings_of(self.comparer, run, &topic, failed) {
                    let fault = (&run.link.path, finding.message.clone(), finding.cause.clone(), finding.opt);
                    let position = *positions.entry(fault).or_insert(outcome.findings.len());
                    if let Some(earlier) = outcome.findings.get_mut(position) {
                        earlier.absorb(finding);
                        continue;
                    }
                    // Where the wasm signatures match, no call was made, and only the declarations show the fault.
                    if let Some(difference) = difference.filter(|_| finding.kind == Kind::Layout) {
                        let evidence = self.comparer.differences[difference].evidence.as_ref();
                        let make = |finding: &Finding| matched.reproducer(finding, evidence);
                        self.reproducers.attach(Shown::Difference(difference), &mut finding, make);
                    } else {
                        let shown =
                            Shown::Failure { run: index, kind: finding.kind, cause: finding.cause.clone() };
                        self.reproducers
                            .attach(shown, &mut finding, |it| self.runs.reproducer(run, failed, it));
                    }
                    outcome.record(finding);
                }
            }
        }
    }
}

fn topic_of<'t>(run: &'t Run, way: &'t Link, matched: Matched<'t>) -> Topic<'t> {
    let reaches = match run.kind {
        RunKind::Function => return matched.topic(),
        RunKind::Callback => wording::Reached::Callback(&run.link.path),
        RunKind::Bitfield => wording::Reached::Bitfield(&run.link.path),
    };
    Topic { reaches: Some(reaches), way: Some(&way.path), ..matched.topic() }
}

/// One finding for each difference that explains the failure, with its index, and one for what none explains.
fn findings_of(
    comparer: &Comparer,
    run: &Run,
    topic: &Topic,
    failed: &Failed,
) -> Vec<(Finding, Option<usize>)> {
    let failure = &failed.failure;
    if !run.explains(failed) {
        return vec![(wording::of_failure(topic, failure), None)];
    }
    let explained = |&(index, way): &(usize, &Link)| {
        let Found { difference, link, .. } = &comparer.differences[index];
        let way = (link.owner != run.link.owner).then_some(&way.path);
        (run.matched.sides.context().of_explained(topic, failure, way, difference), Some(index))
    };
    let mut findings = Vec::from_iter(run.conflicts.iter().map(explained));
    // A difference in no one value, such as in the number of parameters, explains them all.
    let is_explained = |role| run.conflicts.iter().any(|(_, way)| way.role.is_none_or(|it| it == role));
    // Compilers pass scalars alike, so one seems to differ only because another value has shifted it.
    let aggregates = run
        .plan
        .iter()
        .flat_map(|plan| plan.shared.places())
        .filter(|it| !matches!(it.layout.parts, Parts::Leaf | Parts::Enum { .. }));
    let roles = Vec::from_iter(
        aggregates.map(|it| it.role).filter(|role| failure.roles.contains(role) && !is_explained(*role)),
    );
    if matches!(failure.symptom, Symptom::Signature(_)) && !roles.is_empty() {
        findings.push((wording::of_failure(topic, &Failure { roles, ..failure.clone() }), None));
    }
    findings
}
