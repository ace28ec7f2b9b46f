//! A type that is opaque on one side may be anything on the other, but one thing throughout.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::names::{are_related, record_name};
use super::values::is_byte;
use super::{At, Comparer};
use crate::declared::graph::{Kind, Ty};
use crate::finding::{Rule, Side, Sides};

#[derive(Default)]
pub struct Handles<'a> {
    /// The targets of the pointers that have an opaque type on some side.
    pub(super) uses: Vec<(At, Sides<Ty<'a>>)>,
    /// How many of them have been judged.
    settled: usize,
}

impl<'a> Comparer<'a> {
    /// `void` and bytes stand for anything, so they are not counted.
    pub(super) fn note_handle(&mut self, at: &At, targets: Sides<Ty<'a>>) {
        let is_untyped = |ty: Ty| matches!(ty.kind(), Kind::Void) || is_byte(ty) || ty.node().name.is_empty();
        if targets.any(is_handle) && !targets.any(is_untyped) {
            self.handles.uses.push((at.clone(), targets));
        }
    }

    pub(super) fn settle_handles(&mut self) {
        let uses = std::mem::take(&mut self.handles.uses);
        let usual = Sides::from_fn(|side| usual_counterparts(&uses, side));
        for (at, targets) in &uses[self.handles.settled..] {
            let is_unusual = |side: Side| {
                let usual = usual[side].get(name(targets[side]));
                usual.is_some_and(|usual| *usual != name(targets[side.other()]))
            };
            // Where types have names of their own, one empty struct often serves for all that is opaque.
            let is_inconsistent =
                is_unusual(Side::Reference) || (is_unusual(Side::Bindings) && !self.idioms.has_own_names);
            let is_crossed =
                (!self.idioms.has_own_names || targets.all(is_handle)) && self.are_both_declared(*targets);
            // C may give one opaque struct several names, and the bindings a type for each.
            let is_alias = targets.reference.node().aliases.contains(name(targets.bindings));
            if targets.map(record_name).differ() && !is_alias && (is_inconsistent || is_crossed) {
                self.report_types(at, Rule::OpaqueType, *targets);
            }
        }
        self.handles = Handles { settled: uses.len(), uses };
    }

    /// Whether the two have different names, and each side also declares the other's. C's names may have a prefix.
    pub(super) fn are_both_declared(&self, types: Sides<Ty>) -> bool {
        let Some((c, bound)) = types.map(record_name).both().map(Sides::split) else { return false };
        let Sides { reference, bindings } = &self.record_names;
        let mut splits = c.char_indices().map(|(at, _)| c.split_at(at));
        !c.ends_with(&bound)
            && splits.any(|(prefix, own)| {
                bindings.contains(own) && reference.contains(&format!("{prefix}{bound}"))
            })
    }
}

/// For each opaque type of one side, what the other has for it: a namesake, or else what it has most often.
fn usual_counterparts<'a>(uses: &[(At, Sides<Ty<'a>>)], side: Side) -> HashMap<&'a str, &'a str> {
    let mut ranks = HashMap::new();
    for (position, &(_, targets)) in uses.iter().enumerate().filter(|(_, (_, it))| is_handle(it[side])) {
        let first = || (!targets.map(record_name).differ(), are_related(targets), 0, Reverse(position));
        let (_, _, count, _) =
            ranks.entry((name(targets[side]), name(targets[side.other()]))).or_insert_with(first);
        *count += 1;
    }
    let mut ranked = Vec::from_iter(ranks);
    ranked.sort_by_key(|(_, rank)| *rank);
    ranked.into_iter().map(|(names, _)| names).collect()
}

fn is_handle(ty: Ty) -> bool {
    let ty = ty.unwrapped();
    matches!(ty.kind(), Kind::Incomplete) || (ty.is_record() && ty.size() == 0)
}

fn name(ty: Ty<'_>) -> &str {
    &ty.unwrapped().node().name
}
