//! Checks matched declarations: compares their types, runs their calls, and has their findings written.

use std::collections::HashSet;

use super::DeclaredError;
use super::compare::{Caller, Comparer, OwnerId};
use super::findings::Results;
use super::front_end::{Counterpart, Fault, Measurement, Review, Scope, Unmeasured};
use super::graph::{Ty, TypeId};
use super::matching::{Match, may_only_share_a_name};
use super::runs::Runs;
use super::sides::{Matched, Surveyed};
use crate::finding::{Difference, Outcome, Side, Sides};
use crate::pair::Options;
use crate::toolset::Toolset;

#[derive(Default)]
pub struct Verdict {
    pub outcome: Outcome,
    /// The positions of the bindings' functions that were checked.
    pub checked: HashSet<usize>,
    /// For each type of the bindings' that no declaration reaches. One in another header still may.
    unreached: Vec<(TypeId, Outcome)>,
    reached: HashSet<TypeId>,
}

impl Verdict {
    pub fn merge(&mut self, other: Verdict) {
        self.outcome.merge(other.outcome);
        self.checked.extend(other.checked);
        self.unreached.extend(other.unreached);
        self.reached.extend(other.reached);
    }

    /// Once all headers are merged.
    pub fn add_unreached_types(&mut self) {
        for (_, outcome) in self.unreached.drain(..).filter(|(ty, _)| !self.reached.contains(ty)) {
            self.outcome.merge(outcome);
        }
    }
}

struct Compared<'a> {
    owner: OwnerId,
    matched: Matched<'a>,
    types: Sides<Ty<'a>>,
}

pub fn of(
    sides: Sides<Surveyed>,
    matches: &[Match],
    toolset: &Toolset,
    options: &Options,
) -> Result<Verdict, DeclaredError> {
    let mut comparer = Comparer::new(sides.map(|it| &it.measured.types), sides.bindings.front_end.idioms());
    let (mut verdict, mut compared) = (Verdict::default(), Vec::new());
    let mut all = Vec::from_iter(matches.iter().map(|&positions| Matched { sides, positions }));
    all.sort_by_key(|matched| matched.items().reference.is_constant());
    let (types, all): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.items().reference.is_type());
    let binds_system =
        all.iter().map(|it| it.items().reference).any(|it| it.has_symbol() && it.scope == Scope::System);
    for matched in all {
        match matched.measurements() {
            // The functions that pass its enum have the finding.
            Ok(_) if comparer.faulty_enumerators.contains(matched.name()) => {}
            Ok(measurements) => compared.push(compare(&mut comparer, matched, measurements, binds_system)),
            Err((_, Unmeasured::Skipped(reason))) => verdict.outcome.skip(matched.name(), reason),
            Err((side, Unmeasured::Faulty(rule, cause))) => {
                verdict.outcome.record(matched.fault(side, rule, cause));
                verdict.outcome.trials.push(matched.trial());
            }
        }
    }
    comparer.settle();
    for matched in types {
        match matched.measurements() {
            Ok(measurements) => {
                let types = sides.types(measurements.map(|it| it.ty));
                if let Some(owner) = comparer.named_type(matched.name(), types) {
                    compared.push(Compared { owner, matched, types });
                }
            }
            Err((_, Unmeasured::Skipped(reason) | Unmeasured::Faulty(_, reason))) => {
                verdict.outcome.skip(matched.name(), reason);
            }
        }
    }
    comparer.settle();
    for (class, parts) in &comparer.partly_compared {
        verdict.outcome.skip(class, format!("{parts} are not compared"));
    }

    let by_value = comparer.by_value(comparer.causes(Difference::is_error));
    let declarations = compared.iter().map(|it| (it.owner, it.matched)).collect();
    let runs = Runs::of(sides, &comparer, &by_value, &declarations, toolset, options)?;
    verdict.outcome.checks += runs.all.iter().map(|run| run.tried.passed).sum::<u64>();

    let mut results = Results::new(&comparer, &by_value, &runs, options.reproducers);
    let mut outcomes = Vec::new();
    for &Compared { owner, matched, .. } in &compared {
        outcomes.push(results.outcome(owner, matched));
        if matched.items().bindings.is_function() && results.is_checked(owner) {
            verdict.checked.insert(matched.positions.bindings);
        }
    }
    review(sides, &comparer, &compared, &mut outcomes);
    for (Compared { matched, types, .. }, outcome) in compared.iter().zip(outcomes) {
        match matched.items().reference.is_type() {
            true => verdict.unreached.push((types.bindings.unwrapped().id, outcome)),
            false => verdict.outcome.merge(outcome),
        }
    }
    verdict.reached.extend(comparer.reached_records());
    Ok(verdict)
}

fn compare<'a>(
    comparer: &mut Comparer<'a>,
    matched: Matched<'a>,
    measurements: Sides<&Measurement>,
    binds_system: bool,
) -> Compared<'a> {
    let (items, types) = (matched.items(), matched.sides.types(measurements.map(|it| it.ty)));
    let caller = match items.bindings.scope {
        _ if !matched.sides.context().languages.differ() => Caller::Either,
        Scope::Exported => Caller::C,
        _ => Caller::Bindings,
    };
    let owner = if items.reference.is_constant() {
        let is_doubtful = may_only_share_a_name(items, types, binds_system);
        comparer.constant(matched.name(), types, measurements.map(|it| it.value.as_ref()), is_doubtful)
    } else if items.any(|item| item.is_function()) {
        comparer.function(types, items.map(|item| item.params()), caller)
    } else {
        comparer.variable(types)
    };
    Compared { owner, matched, types }
}

/// Adds to each declaration's outcome what only the bindings' front end knows.
fn review(sides: Sides<Surveyed>, comparer: &Comparer, compared: &[Compared], outcomes: &mut [Outcome]) {
    let reached = comparer.everywhere(comparer.causes(|difference| difference.lowered_to.is_none()));
    let (agreeing, tool) = (comparer.agreeing(&reached), sides.context().tools.bindings);
    let counterparts =
        compared.iter().zip(&*outcomes).map(|(Compared { owner, matched, types }, outcome)| Counterpart {
            item: matched.positions.bindings,
            declared: matched.items().reference,
            types: *types,
            // A finding between clang and itself is no fault of the binding.
            is_at_fault: outcome.findings.iter().any(|finding| finding.tools.contains(tool)),
            faulty: reached.from(*owner).iter().filter_map(|(_, way)| way.role).collect(),
            agreeing: &agreeing,
        });
    let reviews = sides.bindings.front_end.review(&Vec::from_iter(counterparts));
    for ((Review { advice, faults }, compared), outcome) in reviews.into_iter().zip(compared).zip(outcomes) {
        for finding in outcome.findings.iter_mut().filter(|finding| finding.tools.contains(tool)) {
            advice.iter().for_each(|advice| advice.add_to(finding));
        }
        for Fault { rule, cause, role } in faults {
            let mut finding = compared.matched.fault(Side::Bindings, rule, cause);
            if let Some(advice) = advice.as_ref().filter(|_| role.is_some()) {
                advice.add_to(&mut finding);
            }
            outcome.record(finding);
        }
    }
}
