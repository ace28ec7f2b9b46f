//! The members of a union, and the variants of a Rust enum. They all lie in the same bytes, so only names pair them.
//!
//! Bindings may leave alternatives out, and add views of their own.

use std::collections::{HashMap, HashSet};

use super::extents::used_size;
use super::names::loosely;
use super::overlay::is_storage;
use super::records::Namesakes;
use super::{At, Comparer};
use crate::declared::graph::{Kind, Member, Ty};
use crate::finding::{Fact, Obstacle, Rule, Sides};

/// Alternatives without a namesake that are tried against each other.
const MAX_TRIED: usize = 64;

impl<'a> Comparer<'a> {
    /// The members of C's union that `pairs` does not pair.
    pub(super) fn renamed_members(&mut self, at: &At, unions: Sides<Ty<'a>>, pairs: &[Namesakes]) {
        let (c, bound) = unions.split();
        if !bound.is_union() {
            let may_fit = |it: &Member| {
                it.width.is_some() || self.would_fit(|trial, at| trial.overlay(at, c.to(it.ty), 0, bound))
            };
            if pairs.iter().all(|(_, bound)| bound.is_none())
                && !c.members().iter().any(may_fit)
                && c.size() > 0
            {
                self.report_types(at, Rule::UnionMember, unions);
            }
            return;
        }
        let all = unions.map(|union| {
            let is_typed = |it: &&Member| it.width.is_none() && !is_storage(union.to(it.ty).unwrapped());
            Vec::from_iter(union.members().iter().filter(|it| !it.name.is_empty()).filter(is_typed).cloned())
        });
        let names =
            Vec::from_iter(pairs.iter().filter_map(|(c, bound)| Some(Sides::new(&c.name, &(*bound)?.name))));
        let paired = Sides::from_fn(|side| names.iter().map(|it| it[side]).collect::<HashSet<_>>());
        let left = Sides::from_fn(|side| {
            Vec::from_iter(all[side].iter().filter(|it| !paired[side].contains(&it.name)))
        });
        self.by_elimination(at, unions, unions.reference.members(), left, |trial, at, members| {
            trial.values(at, Sides::from_fn(|side| unions[side].to(members[side].ty)));
        });
    }

    /// C has a tag beside a union, a union of structs that start with the tag, or a tag and one value.
    pub(super) fn variants(&mut self, at: &At, records: Sides<Ty<'a>>) {
        let (c, bound) = records.split();
        let Kind::Record(record) = bound.kind() else { return };
        if record.variants.is_empty() {
            return;
        }
        let mut unions = c.members().iter().filter(|it| c.to(it.ty).unwrapped().is_union());
        let after_tag = unions.clone().find(|it| it.bit_offset > 0);
        let payload = after_tag.map(|it| (c.to(it.ty).unwrapped(), it.bit_offset));
        let Some((union, start)) = c.is_union().then_some((c, 0)).or(payload) else {
            match (&record.variants[..], unions.next(), record.members.last()) {
                ([only], ..) => self.overlay(at, c, 0, bound.to(only.ty)),
                // C has its tag after the union.
                (_, Some(union), Some(payload)) if c.members().len() > 1 => {
                    let offsets = Sides::new(union, payload).map(|it| Fact::Number(it.offset().into()));
                    self.report(&at.field(union), Rule::FieldOffset, offsets);
                }
                _ => {}
            }
            return;
        };
        let placed = |it: &Member| Member { bit_offset: start + it.bit_offset, ..it.clone() };
        let all = Vec::from_iter(union.members().iter().filter(|it| it.width.is_none()).map(placed));
        let mut by_name = HashMap::new();
        for (position, member) in all.iter().enumerate() {
            // cbindgen puts the field of a tuple variant in an anonymous struct.
            let names =
                if member.name.is_empty() { c.to(member.ty).members() } else { std::slice::from_ref(member) };
            by_name.extend(names.iter().map(|it| (loosely(&it.name), position)));
        }
        let (mut is_paired, mut unnamed) = (vec![false; all.len()], Vec::new());
        for variant in &record.variants {
            match by_name.get(&loosely(&variant.name)) {
                Some(&position) => {
                    is_paired[position] = true;
                    let member = &all[position];
                    let field = at.field(if member.name.is_empty() { variant } else { member });
                    self.variant(&field, records, Sides::new(member, variant));
                }
                None => unnamed.push(variant),
            }
        }
        let is_tag = |it: &Member| it.bit_offset == 0 && !c.to(it.ty).unwrapped().is_record();
        let is_left = |it: &Member| !is_tag(it) && !is_storage(c.to(it.ty).unwrapped());
        let left = all.iter().zip(is_paired).filter(|(it, is_paired)| !is_paired && is_left(it));
        let left = Sides::new(left.map(|(it, _)| it).collect(), unnamed);
        self.by_elimination(at, records, &all, left, |trial, at, members| {
            trial.variant(at, records, members)
        });
    }

    fn variant(&mut self, at: &At, records: Sides<Ty<'a>>, members: Sides<&Member>) {
        let (c, variant) = Sides::from_fn(|side| records[side].to(members[side].ty)).split();
        let (before, start, end) = (self.differences.len(), members.reference.offset(), used_size(variant));
        self.overlay(at, c, start, variant);
        if !self.has_error_since(before) && end > start + c.size() {
            let own = Fact::Type { label: variant.label(), size: end - start };
            self.report(at, Rule::TypeSize, Sides::new(c.fact(), own));
        }
    }

    /// Warns of an alternative in `left`, which have no namesake, that suits nothing on the other side.
    fn by_elimination(
        &mut self,
        at: &At,
        owners: Sides<Ty<'a>>,
        all_of_c: &[Member],
        left: Sides<Vec<&Member>>,
        compare: impl Fn(&mut Comparer<'a>, &At, Sides<&Member>),
    ) {
        let (c, bound) = left.split();
        if c.is_empty() || bound.is_empty() {
            return;
        }
        if c.len().max(bound.len()) > MAX_TRIED {
            return self.give_up(at, Obstacle::TooManyParts);
        }
        let fits =
            |c: &Member, bound: &Member| self.would_fit(|trial, at| compare(trial, at, Sides::new(c, bound)));
        let strange =
            bound.iter().position(|bound| !c.iter().copied().chain(all_of_c).any(|c| fits(c, bound)));
        let lost = c.iter().position(|c| !bound.iter().any(|bound| fits(c, bound)));
        // If the bindings have fewer, the one that is lost has been left out.
        if let Some(position) = strange.or(lost.filter(|_| bound.len() >= c.len())) {
            let nth = |all: &[&Member], n: usize| all[n.min(all.len() - 1)].clone();
            let members = Sides::new(nth(&c, lost.unwrap_or(position)), nth(&bound, position));
            let facts = Sides::from_fn(|side| owners[side].to(members[side].ty).fact());
            let field = at.field(if members.reference.name.is_empty() {
                &members.bindings
            } else {
                &members.reference
            });
            self.report(&field, Rule::UnionMember, facts);
        }
    }
}
