//! Which values of a call a failed check points to.

use std::collections::BTreeSet;

use super::{Entry, Status};
use crate::call::{Effect, Fault};
use crate::finding::Blame;
use crate::probe::Role;

/// `harmed` are the values that went wrong in any round.
pub fn of_fault(entry: &Entry, fault: &Fault, harmed: &BTreeSet<Role>) -> Vec<Blame> {
    // A value that is taken for an address may cause a bad access anywhere, but nothing else.
    let is_of_a_value = match fault {
        Fault::Trap(trap) | Fault::Value(_, Some(trap)) => trap.is_bad_access(),
        Fault::Effect(effect) => effect.role().is_some() || matches!(effect, Effect::StrayWrite { .. }),
        _ => true,
    };
    harmed
        .iter()
        .map(|&role| value(entry, role))
        .chain((!is_of_a_value).then_some(Blame::ELSEWHERE))
        .collect()
}

/// `roles` are the values that the two compilers lay out differently. If there is none, the declarations differ.
pub fn of_conflict(entry: &Entry, roles: &[Role]) -> Vec<Blame> {
    if roles.is_empty() {
        vec![Blame::ELSEWHERE]
    } else {
        roles.iter().map(|&role| value(entry, role)).collect()
    }
}

/// A function that is refused even with its wide vectors split has a fault in another value.
pub fn of_rejection(entry: &Entry, status: Option<&Status>) -> Vec<Blame> {
    let (Some(split), Some(Status::Rejected(_))) = (&entry.slots, status) else { return Vec::new() };
    let is_unchanged = |role: Role| split.params.iter().filter(|it| it.role == role).count() <= 1;
    let roles = entry.function.places().map(|place| place.role).filter(|&role| is_unchanged(role));
    vec![Blame::OneOf(roles.filter_map(|role| position(entry, role)).collect())]
}

fn value(entry: &Entry, role: Role) -> Blame {
    position(entry, role).map_or(Blame::ELSEWHERE, Blame::value)
}

fn position(entry: &Entry, role: Role) -> Option<usize> {
    match role {
        Role::Argument(index) => Some(index),
        Role::Result => Some(entry.probe.call.signature.params.len()),
        _ => None,
    }
}
