//! Checks matched declarations: compares their types, runs their calls, and tells each what it reaches.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::DeclaredError;
use super::compare::{self, Caller, Comparison, Difference, NodeId, Reached, Severity};
use super::findings::{Declaration, explain_bitfield};
use super::front_end::{Counterpart, ItemKind, Measurement, Scope, Unmeasured};
use super::graph::{Kind as TypeKind, TypeId};
use super::matching::Match;
use super::runs::{Role, Run, Runs};
use super::sides::Sides;
use crate::finding::{CheckKind, Finding, Kind, Outcome, Reproducer, Trial};
use crate::model::Skipped;
use crate::pair::Options;
use crate::toolset::Toolset;

#[derive(Default)]
pub struct Verdict {
    pub outcome: Outcome,
    /// The positions of the second side's functions that were checked.
    pub checked: HashSet<usize>,
}

struct Judge<'a> {
    sides: Sides<'a>,
    /// The functions and variables that were compared.
    declarations: Vec<(NodeId, Declaration<'a>)>,
    wants_reproducers: bool,
    /// By the index of the difference that each shows.
    reproducers: HashMap<usize, Option<Arc<Reproducer>>>,
    verdict: Verdict,
}

pub fn of(
    sides: Sides,
    matches: &[Match],
    toolset: &Toolset,
    options: &Options,
) -> Result<Verdict, DeclaredError> {
    let labels = sides.labels();
    let labels = labels.each_ref().map(String::as_str);
    let mut comparison = Comparison::new(sides.0.map(|side| &side.measured.types), labels);
    comparison.idioms = sides.0[1].front_end.idioms();
    let mut judge = Judge {
        sides,
        declarations: Vec::new(),
        wants_reproducers: options.reproducers,
        reproducers: HashMap::new(),
        verdict: Verdict::default(),
    };
    let declarations = matches.iter().map(|&matched| Declaration { sides, matched });
    let measured = Vec::from_iter(declarations.filter_map(|it| Some((it, judge.measurements(it)?))));
    let (constants, linked): (Vec<_>, Vec<_>) =
        measured.into_iter().partition(|(it, _)| it.items()[0].is_constant());
    for &(declaration, measurements) in &linked {
        judge.compare(&mut comparison, declaration, measurements.map(|it| it.ty));
    }

    let by_value = comparison.by_value(Severity::Error);
    let runs = Runs::of(sides, &comparison, &by_value, &judge.declarations, toolset, options)?;
    let decided: HashSet<NodeId> =
        runs.all.iter().filter(|run| run.is_decisive()).map(|run| run.link.node).collect();
    judge.tell(&comparison, &comparison.unrun_errors(&by_value, |node| decided.contains(&node)));
    for severity in [Severity::Warning, Severity::StandIn, Severity::Unchecked] {
        judge.tell(&comparison, &comparison.everywhere(comparison.causes(severity).collect()));
    }
    judge.tell_runs(&comparison, runs);
    judge.review(&comparison, linked.iter().map(|(_, measurements)| measurements.map(|it| it.ty)));

    let faulty_enums = comparison.differences.iter().filter_map(|(difference, _)| difference.enumeration);
    let told = enumerators(sides, faulty_enums);
    for (declaration, measurements) in constants.into_iter().filter(|(it, _)| !told.contains(it.name())) {
        let (types, values) =
            (sides.types(measurements.map(|it| it.ty)), measurements.map(|it| it.value.as_ref()));
        judge.constant(
            declaration,
            compare::constants(types, values, labels).map(|it| it.in_stand_in_if(types[0].is_stand_in())),
        );
    }
    Ok(judge.verdict)
}

impl<'a> Judge<'a> {
    /// `None` for a declaration that one side could not measure, which is then reported.
    fn measurements(&mut self, declaration: Declaration<'a>) -> Option<[&'a Measurement; 2]> {
        let mut of =
            |side: usize| match self.sides.0[side].measured.items.get(&declaration.matched.items[side]) {
                Some(Ok(measurement)) => Some(measurement),
                Some(Err(Unmeasured::Rejected(error))) => {
                    self.record(declaration.rejected(side, error));
                    self.note_trial(declaration);
                    None
                }
                Some(Err(Unmeasured::Skipped(reason))) => {
                    self.skip(declaration, reason.clone());
                    None
                }
                None => {
                    self.skip(declaration, "it was not measured; this is a bug in wasm-abi".to_owned());
                    None
                }
            };
        Some([of(0)?, of(1)?])
    }

    fn compare(&mut self, comparison: &mut Comparison, declaration: Declaration<'a>, types: [TypeId; 2]) {
        let items = declaration.items();
        let caller = match items[1].scope {
            _ if self.sides.0[0].front_end.language() == self.sides.0[1].front_end.language() => {
                Caller::Either
            }
            Scope::Exported => Caller::C,
            _ => Caller::Bindings,
        };
        let node = if items.iter().any(|item| item.is_function()) {
            self.verdict.checked.extend(items[1].is_function().then_some(declaration.matched.items[1]));
            comparison.function(types, items.map(|item| item.params()), caller)
        } else {
            self.verdict.outcome.checks += 1;
            comparison.variable(types)
        };
        self.verdict.outcome.findings.extend(declaration.mislabelled());
        self.declarations.push((node, declaration));
    }

    fn constant(&mut self, declaration: Declaration, difference: Option<Difference>) {
        match difference {
            Some(Difference { severity: Severity::Unchecked, text, .. }) => {
                return self.skip(declaration, text);
            }
            Some(difference) => {
                let mut finding = declaration.differs(&difference, None);
                let reproducer = || declaration.reproducer(&finding, difference.evidence.as_ref());
                finding.reproducer = self.wants_reproducers.then(reproducer).flatten();
                self.record(finding);
            }
            None => self.verdict.outcome.checks += 1,
        }
        self.note_trial(declaration);
    }

    /// Reports each difference on the declarations that reach it.
    fn tell(&mut self, comparison: &Comparison, reached: &Reached) {
        for (node, declaration) in self.declarations.clone() {
            let mut told = HashSet::new();
            for &(cause, way) in reached.from(node) {
                let (difference, place) = &comparison.differences[cause];
                match difference.severity {
                    _ if !told.insert(&difference.text) => {}
                    Severity::Unchecked => {
                        if place.node == node && place.role.is_none() {
                            self.verdict.checked.remove(&declaration.matched.items[1]);
                        }
                        self.skip(declaration, difference.text.clone());
                    }
                    _ => {
                        let mut finding =
                            declaration.differs(difference, (place.node != node).then_some(way));
                        finding.reproducer = self.reproducer(cause, difference, declaration, &finding);
                        self.record(finding);
                    }
                }
            }
        }
    }

    fn tell_runs(&mut self, comparison: &Comparison, Runs { mut all, outcome }: Runs) {
        self.verdict.outcome.merge(outcome);
        let declarations: HashMap<NodeId, Declaration> = self.declarations.iter().copied().collect();
        for run in &mut all {
            let Some(&declaration) = declarations.get(&comparison.entrance(run.link.node)) else { continue };
            self.restate(comparison, run, declaration);
            if run.role == Role::Function {
                self.verdict.outcome.findings.append(&mut run.findings);
                if let Some(reason) = run.skipped.take() {
                    self.verdict.checked.remove(&declaration.matched.items[1]);
                    self.skip(declaration, reason);
                }
            }
        }

        let tried: HashSet<NodeId> = all
            .iter()
            .filter(|run| run.role == Role::Function && run.was_tried)
            .map(|run| run.link.node)
            .collect();
        let eventful =
            all.iter().enumerate().filter(|(_, run)| !run.findings.is_empty() || run.skipped.is_some());
        let reached = comparison.everywhere(eventful.map(|(index, run)| (index, run.link)).collect());
        let mut counted = HashSet::new();
        for (node, declaration) in self.declarations.clone() {
            if !tried.contains(&node) {
                self.note_trial(declaration);
            }
            let mut told = HashSet::new();
            for &(index, way) in reached.from(node) {
                let Run { role, link, findings, skipped, .. } = &all[index];
                if !told.insert((&link.what, findings.first().map(|it| &it.cause), skipped)) {
                    continue;
                }
                if let Some(reason) = skipped {
                    self.skip(declaration, format!("{} was not run: {reason}", link.what));
                }
                // The run has counted its checks once.
                self.verdict.outcome.checks += if counted.insert(index) { 0 } else { findings.len() as u64 };
                let restated = findings.iter().map(|finding| declaration.reaches(finding, role.noun(), way));
                self.verdict.outcome.findings.extend(restated);
            }
        }
    }

    /// `types` are those of each declaration.
    fn review(&mut self, comparison: &Comparison, types: impl Iterator<Item = [TypeId; 2]>) {
        let causes = comparison.causes(Severity::Error).chain(comparison.causes(Severity::Warning));
        let reached = comparison.everywhere(causes.collect());
        let agreeing = comparison.agreeing(&reached);
        let counterpart = |(&(node, declaration), types): (&(NodeId, Declaration<'a>), _)| Counterpart {
            agreeing: &agreeing,
            item: declaration.matched.items[1],
            declared: declaration.items()[0],
            types: self.sides.types(types),
            faulty: reached.from(node).iter().filter_map(|(_, way)| way.role).collect(),
        };
        let counterparts = Vec::from_iter(self.declarations.iter().zip(types).map(counterpart));
        self.sides.0[1].front_end.review(&counterparts, &mut self.verdict.outcome.findings);
    }

    /// Gives the findings of a run their two declarations, and reproducers made of those.
    fn restate(&mut self, comparison: &Comparison, run: &mut Run, declaration: Declaration) {
        let mut restated = HashMap::new();
        for finding in &mut run.findings {
            if run.role == Role::Bitfield {
                explain_bitfield(finding, &run.link.what);
            }
            *finding = declaration.located(finding.clone());
            let shown = match run.role {
                Role::Function => finding.clone(),
                role => declaration.reaches(finding, role.noun(), run.link),
            };
            finding.reproducer = match (finding.kind, run.conflict, &finding.reproducer) {
                (Kind::Layout, Some(cause), _) => {
                    self.reproducer(cause, &comparison.differences[cause].0, declaration, &shown)
                }
                (.., Some(old)) => Some(
                    restated
                        .entry(old.name.clone())
                        .or_insert_with(|| Arc::new(old.restated(&shown)))
                        .clone(),
                ),
                _ => None,
            };
        }
    }

    fn reproducer(
        &mut self,
        cause: usize,
        difference: &Difference,
        declaration: Declaration,
        finding: &Finding,
    ) -> Option<Arc<Reproducer>> {
        let make = || declaration.reproducer(finding, difference.evidence.as_ref());
        self.wants_reproducers.then(|| self.reproducers.entry(cause).or_insert_with(make).clone())?
    }

    fn record(&mut self, finding: Finding) {
        self.verdict.outcome.checks += u64::from(finding.kind != Kind::Warning);
        self.verdict.outcome.findings.push(finding);
    }

    /// For a declaration that the pair check has not seen.
    fn note_trial(&mut self, declaration: Declaration) {
        self.verdict.outcome.trials.push(Trial {
            subject: declaration.name().to_owned(),
            location: declaration.items()[0].location.clone(),
            call: None,
            tools: self.sides.tools().map(Arc::clone).into(),
            check: match declaration.items()[0].kind {
                ItemKind::Function { .. } => CheckKind::Declarations,
                ItemKind::Variable => CheckKind::Variable,
                ItemKind::Constant | ItemKind::Enumerator => CheckKind::Constant,
            },
        });
    }

    fn skip(&mut self, declaration: Declaration, reason: String) {
        self.verdict.outcome.skipped.push(Skipped { subject: declaration.name().to_owned(), reason });
    }
}

/// The names in C's enums. Where an enum is at fault, the functions that pass it are told, and that is enough.
fn enumerators<'a>(sides: Sides<'a>, enums: impl Iterator<Item = TypeId>) -> HashSet<&'a str> {
    let variants = |id| match sides.0[0].measured.types.get(id).kind() {
        TypeKind::Enum(body) => body.variants.as_slice(),
        _ => &[],
    };
    enums.flat_map(variants).map(|(name, _)| name.as_str()).collect()
}
