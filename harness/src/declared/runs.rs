//! Runs the functions, callbacks and bitfields that a comparison found, each once.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::compare::{Comparison, Link, NodeId, Reached, Severity};
use super::findings::Declaration;
use super::plan::{Plan, Planner};
use super::probe_set::Plans;
use super::sides::Sides;
use crate::finding::{Call, Finding, Kind, Outcome};
use crate::model::{Location, Origin, Shape, Source, Subject};
use crate::pair::{self, CheckError, Entry, Options};
use crate::probe::Probe;
use crate::toolset::Toolset;

pub struct Runs<'a> {
    pub all: Vec<Run<'a>>,
    /// The count of checks, and the trials of the functions.
    pub outcome: Outcome,
}

pub struct Run<'a> {
    pub role: Role,
    pub link: &'a Link,
    /// The first error in the values that it passes, by its index among the differences.
    pub conflict: Option<usize>,
    pub was_tried: bool,
    pub findings: Vec<Finding>,
    pub skipped: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Function,
    Callback,
    Bitfield,
}

/// A run that has a plan.
struct Planned {
    /// Its position among all the runs.
    run: usize,
    plan: Plan,
    differences: Vec<String>,
    subject: Subject,
    call: Call,
}

impl<'a> Runs<'a> {
    /// `errors` are those in the values of each call.
    pub fn of(
        sides: Sides,
        comparison: &'a Comparison,
        errors: &Reached,
        declarations: &[(NodeId, Declaration)],
        toolset: &Toolset,
        options: &Options,
    ) -> Result<Runs<'a>, CheckError> {
        let declarations: HashMap<NodeId, Declaration> = declarations.iter().copied().collect();
        let owner = |link: &Link| declarations.get(&comparison.entrance(link.node)).copied();
        let (mut planner, narrower) = (Planner::new(sides), comparison.by_value(Severity::Narrower));
        let stand_ins = comparison.by_value(Severity::StandIn);
        let (mut runs, mut planned) = (Runs { all: Vec::new(), outcome: Outcome::default() }, Vec::new());
        for (call, declaration) in comparison.calls.iter().filter_map(|it| Some((it, owner(&it.link)?))) {
            let roles =
                Vec::from_iter(narrower.from(call.link.node).iter().filter_map(|(_, link)| link.role));
            let plan =
                match stand_ins.from(call.link.node) {
                    [] => planner.call(declaration.matched, call, &roles),
                    _ => Err("it passes a libc type on which the bindings and wasi-libc's headers differ"
                        .to_owned()),
                };
            let role = if call.is_callback { Role::Callback } else { Role::Function };
            let causes = Vec::from_iter(errors.from(call.link.node).iter().map(|(cause, _)| *cause));
            let mut differences =
                Vec::from_iter(causes.iter().map(|&it| comparison.differences[it].0.text.clone()));
            differences.dedup();
            planned.extend(runs.add(
                (role, &call.link, causes.first().copied()),
                declaration,
                plan,
                differences,
            ));
        }
        for (bitfield, declaration) in
            comparison.bitfields.iter().filter_map(|it| Some((it, owner(&it.link)?)))
        {
            let plan = planner.bitfield(declaration.matched, bitfield);
            planned.extend(runs.add((Role::Bitfield, &bitfield.link, None), declaration, plan, Vec::new()));
        }

        let [first, second] = sides.0.map(|side| side.front_end.toolchain());
        let toolset =
            toolset.with_toolchains(first.clone(), (first.tool != second.tool).then(|| second.clone()));
        let outcome = pair::check(&sets(sides, &planned), &toolset, options)?;
        runs.absorb(sides, &planned, outcome);
        Ok(runs)
    }

    fn add(
        &mut self,
        (role, link, conflict): (Role, &'a Link, Option<usize>),
        declaration: Declaration,
        plan: Result<Option<Plan>, String>,
        differences: Vec<String>,
    ) -> Option<Planned> {
        let (was_tried, skipped) = (matches!(plan, Ok(Some(_))), plan.as_ref().err().cloned());
        self.all.push(Run { role, link, conflict, was_tried, findings: Vec::new(), skipped });
        let plan = plan.ok()??;
        // No name in C has a space, so these meet no other.
        let name =
            if role == Role::Function { declaration.name().to_owned() } else { format!("a {}", role.noun()) };
        let location = declaration.items()[0].location.clone().unwrap_or_else(nowhere);
        let call = Call { arrangement: None, signature: Arc::new(plan.signature()) };
        let subject = Subject { name, location, shape: Shape::Function(plan.signature()) };
        Some(Planned { run: self.all.len() - 1, plan, differences, subject, call })
    }

    /// Hands each finding to its run.
    fn absorb(&mut self, sides: Sides, planned: &[Planned], mut outcome: Outcome) {
        let positions: HashMap<_, _> =
            planned.iter().map(|it| (Arc::as_ptr(&it.call.signature), it.run)).collect();
        let position = |call: &Option<Call>| positions.get(&Arc::as_ptr(&call.as_ref()?.signature)).copied();
        for finding in std::mem::take(&mut outcome.findings) {
            let Some(run) = position(&finding.call).map(|position| &mut self.all[position]) else {
                outcome.findings.push(finding);
                continue;
            };
            // Only a function of the bindings is probed in its author's own words.
            let is_own_words = run.role == Role::Function && finding.tools.first() != Some(sides.tools()[0]);
            if finding.kind == Kind::Rejected && !is_own_words {
                let message = finding.notes.first().unwrap_or(&finding.cause);
                run.skipped = Some(format!("its probe does not compile with {message}"));
                outcome.checks -= 1;
            } else {
                run.findings.push(finding);
            }
        }
        outcome
            .trials
            .retain(|it| position(&it.call).is_none_or(|position| self.all[position].role == Role::Function));
        let functions: HashSet<&String> = outcome.trials.iter().map(|trial| &trial.subject).collect();
        outcome.untried.retain(|(subject, _)| functions.contains(subject));
        self.outcome = outcome;
    }
}

impl Run<'_> {
    /// Whether its findings include every error in the values that it passes.
    pub fn is_decisive(&self) -> bool {
        self.role != Role::Bitfield
            && self.findings.iter().any(|it| matches!(it.kind, Kind::Layout | Kind::Signature))
    }
}

impl Role {
    pub fn noun(self) -> &'static str {
        match self {
            Role::Function => "function",
            Role::Callback => "callback",
            Role::Bitfield => "bitfield",
        }
    }
}

fn sets<'a>(sides: Sides<'a>, planned: &'a [Planned]) -> Vec<Plans<'a>> {
    let entry = |it: &&'a Planned| Entry {
        probe: Probe { subject: &it.subject, call: it.call.clone() },
        function: it.plan.functions[0].clone(),
        slots: None,
        caption: it.subject.name.clone(),
    };
    let set = |(number, batch): (usize, Vec<&'a Planned>)| Plans {
        number,
        sides,
        plans: batch.iter().map(|it| (&it.plan, it.differences.as_slice())).collect(),
        entries: batch.iter().map(entry).collect(),
    };
    pair::batches(planned, |it| &it.plan.shared).into_iter().enumerate().map(set).collect()
}

/// For a declaration that comes from the command line.
fn nowhere() -> Location {
    let source = Source { name: "<command line>".to_owned(), text: String::new(), origin: Origin::User };
    Location { source: Arc::new(source), span: 0..0 }
}
