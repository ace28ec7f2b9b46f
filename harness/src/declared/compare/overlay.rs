//! Bytes that the two sides divide differently, so that bindings may rename, flatten, group and pad.
//!
//! Each part of C's needs a part of the same extent on the other side, or storage that covers it.

use std::collections::HashMap;
use std::ops::Range;

use super::names::{is_only_padding, loosely, may_be_padding};
use super::values::is_byte;
use super::{At, Comparer};
use crate::declared::graph::{Kind, Member, Ty};
use crate::finding::{Fact, Obstacle, Rule, Sides};

/// Elements of an array that are looked at, beside its last. Both sides repeat, so more would add nothing.
const MAX_ELEMENTS: u64 = 16;
/// Parts of one type that are looked at.
const MAX_PARTS: usize = 1 << 16;
/// Nested structs and members of unions in which a name is looked for.
const MAX_GROUPS: usize = 256;
/// Members that may start where a group does, because they take no room.
const MAX_EMPTY: usize = 4;

/// What a type has in some of its bytes.
enum Occupant<'a> {
    /// One part, of exactly that extent.
    Twin(Ty<'a>),
    /// They lie within storage, which may hold anything.
    Storage,
    /// They lie within this union.
    Union(Ty<'a>),
    /// The smallest part that overlaps them.
    Other(Ty<'a>),
    Padding,
}

/// A part of C's that is still to be compared.
struct Part<'a> {
    at: At,
    ty: Ty<'a>,
    offset: u64,
    /// For a field: its name, and the bytes of the record that has it.
    field: Option<(String, Range<u64>)>,
    /// Whether it lies in a union, so that only a namesake is its counterpart.
    is_optional: bool,
}

impl<'a> Comparer<'a> {
    /// Compares C's `part`, which lies at `offset`, with those bytes of `whole`.
    pub(super) fn overlay(&mut self, at: &At, part: Ty<'a>, offset: u64, whole: Ty<'a>) {
        self.overlay_part(Part { at: at.clone(), ty: part, offset, field: None, is_optional: false }, whole);
    }

    /// The same for a field of C's record. Its namesake may lie in a group of the bindings' fields.
    pub(super) fn overlay_field(
        &mut self,
        at: &At,
        records: Sides<Ty<'a>>,
        member: &Member,
        is_optional: bool,
    ) {
        let part = Part::field(at, records.reference, 0, member);
        self.overlay_part(Part { is_optional, ..part }, records.bindings);
    }

    fn overlay_part(&mut self, first: Part<'a>, whole: Ty<'a>) {
        let start = At {
            depth: first.at.depth + 1,
            ..first.at.in_stand_in_if(self.holders.contains(&first.ty.id)).into_owned()
        };
        let (before, mut pending) = (self.differences.len(), vec![Part { at: start.clone(), ..first }]);
        for _ in 0..MAX_PARTS {
            let Some(part) = pending.pop() else { return };
            let count = self.differences.len();
            if part.ty.size() > 0 && self.is_divided(&part, whole) {
                pending.extend(self.divide(part, whole).into_iter().rev());
            }
            // What follows the first error only repeats it.
            if self.differences.len() > count && self.has_error_since(before) {
                return;
            }
        }
        self.give_up(&start, Obstacle::TooManyParts);
    }

    /// Compares a part as a whole, or returns that its own parts must be compared.
    fn is_divided(&mut self, part: &Part<'a>, whole: Ty<'a>) -> bool {
        let Part { ref at, ty, offset, .. } = *part;
        let inner = ty.unwrapped();
        let is_divisible = matches!(inner.kind(), Kind::Record(_) | Kind::Array { .. });
        if let Some((other, other_offset)) = self.namesake_within(whole, part) {
            if other_offset != offset && other.size() == ty.size() {
                self.report(
                    at,
                    Rule::FieldOffset,
                    Sides::new(offset, other_offset).map(|it| Fact::Number(it.into())),
                );
            } else {
                self.values(at, Sides::new(ty, other));
            }
            return false;
        }
        match find(whole, offset..offset + ty.size()) {
            // The fields of two named members may have one name and nothing else in common.
            _ if part.is_optional => return inner.is_record() && part.field.is_none(),
            Occupant::Union(union) if inner.is_union() && union.size() == ty.size() => {
                self.values(at, Sides::new(ty, union));
            }
            // It may hold namesakes.
            Occupant::Union(_) => return inner.is_record() && !self.idioms.has_own_names,
            Occupant::Storage => {}
            Occupant::Twin(twin) if !is_divisible || twin.size() < whole.size() => {
                self.values(at, Sides::new(ty, twin));
            }
            Occupant::Padding => {
                // The bindings need not copy these bytes.
                self.narrow(at);
                let is_filler = |name: &str| {
                    is_only_padding(name) || (may_be_padding(name) && inner.element().is_some_and(is_byte))
                };
                if !part.field.as_ref().is_some_and(|(name, _)| is_filler(name)) {
                    self.report(at, Rule::MissingField, Sides::new(ty.fact(), Fact::Missing));
                }
            }
            _ if inner.element().is_some_and(is_byte) => {}
            Occupant::Other(other) if !is_divisible && other.size() == ty.size() => {
                self.report(
                    at,
                    Rule::FieldOffset,
                    Sides::new(Fact::Number(offset.into()), Fact::text("another")),
                );
            }
            Occupant::Twin(other) | Occupant::Other(other) if !is_divisible => {
                self.mismatch(at, Sides::new(ty, other))
            }
            _ => return true,
        }
        false
    }

    fn divide(&self, part: Part<'a>, whole: Ty<'a>) -> Vec<Part<'a>> {
        let Part { at, ty, offset, is_optional, .. } = part;
        let inner = ty.unwrapped();
        if let Kind::Array { element, len, .. } = *inner.kind() {
            let ty = inner.to(element);
            let part =
                |n| Part { at: at.element(), ty, offset: offset + n * ty.size(), field: None, is_optional };
            return sampled(len).map(part).collect();
        }
        let members = Vec::from_iter(inner.members().iter().filter(|it| it.width.is_none()));
        let fits =
            |it: &&Member| self.would_fit(|trial, at| trial.overlay(at, inner.to(it.ty), offset, whole));
        // The bindings must hold at least one member of a union, and the largest shows best that they do not.
        let is_held = !inner.is_union()
            || is_optional
            || members.len() < inner.members().len()
            || members.iter().any(fits);
        let required = members.iter().rev().max_by_key(|it| inner.to(it.ty).size()).filter(|_| !is_held);
        let part = |member: &&Member| Part {
            is_optional: is_optional
                || (inner.is_union() && required.is_none_or(|it| !std::ptr::eq(*it, *member))),
            ..Part::field(&at, inner, offset, member)
        };
        members.iter().map(part).collect()
    }

    /// The bindings' field with the name of this one, and its offset. Each must lie within the other's record, so
    /// that the `x` of one point does not meet that of another.
    fn namesake_within(&mut self, whole: Ty<'a>, part: &Part<'a>) -> Option<(Ty<'a>, u64)> {
        let (name, limits) = part.field.as_ref().filter(|_| !self.idioms.has_own_names)?;
        let (name, bytes) = (loosely(name), part.offset..part.offset + part.ty.size());
        let (mut found, mut pending) = (Vec::new(), vec![(whole, 0)]);
        for _ in 0..MAX_GROUPS {
            let Some((group, start)) = pending.pop() else { break };
            let names = self.field_names.entry(group.id).or_insert_with(|| fields_by_name(group));
            found.extend(
                names.get(&name).into_iter().flatten().map(|it| (group.to(it.ty), start + it.offset())),
            );
            let members = group.members();
            let before = &members[..members.partition_point(|it| start + it.offset() <= bytes.start)];
            let last = before.iter().rev().take(if group.is_union() { MAX_GROUPS } else { MAX_EMPTY });
            let around =
                last.filter(|it| group.to(it.ty).is_record() && start + it.bytes(group).end >= bytes.end);
            pending.extend(around.map(|it| (group.to(it.ty), start + it.offset())));
        }
        let is_group = |ty: Ty| ty.unwrapped().is_record() || ty.unwrapped().element().is_some();
        found.retain(|&(other, offset)| {
            let is_alike = other.size() == part.ty.size() || !Sides::new(other, part.ty).any(is_group);
            is_alike && other.size() > 0 && limits.contains(&offset)
        });
        found.dedup_by_key(|(other, offset)| (other.id, *offset));
        // Several members of a union may each have one.
        if let [only] = found[..] { Some(only) } else { None }
    }
}

impl<'a> Part<'a> {
    /// `record` lies at `start`.
    fn field(at: &At, record: Ty<'a>, start: u64, member: &Member) -> Part<'a> {
        let is_named = !member.name.is_empty();
        let at = if is_named { at.field(member) } else { at.clone() };
        Part {
            at: at.guessing_if(may_be_padding(&member.name), Rule::PaddingName).into_owned(),
            ty: record.to(member.ty),
            offset: start + member.offset(),
            field: is_named.then(|| (member.name.clone(), start..start + record.size())),
            is_optional: false,
        }
    }
}

/// The indices of the elements that are looked at.
pub fn sampled(len: u64) -> impl Iterator<Item = u64> {
    (0..len.min(MAX_ELEMENTS)).chain((len > MAX_ELEMENTS).then(|| len - 1))
}

/// Without those of a tuple, whose numbers start again in each group.
fn fields_by_name(record: Ty) -> HashMap<String, Vec<Member>> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for field in record.fields().into_iter().filter(|it| !it.name.starts_with(|c: char| c.is_ascii_digit())) {
        by_name.entry(loosely(&field.name)).or_default().push(field);
    }
    by_name
}

/// Whether some of these bytes of a type are padding.
pub fn has_padding(whole: Ty, bytes: Range<u64>) -> bool {
    bytes.into_iter().any(|byte| matches!(find(whole, byte..byte + 1), Occupant::Padding))
}

/// The part with which a type starts, if there is one of this size.
pub fn first_part(whole: Ty<'_>, size: u64) -> Option<Ty<'_>> {
    if let Occupant::Twin(part) = find(whole, 0..size) { Some(part) } else { None }
}

fn find(mut ty: Ty<'_>, mut bytes: Range<u64>) -> Occupant<'_> {
    loop {
        let inner = ty.unwrapped();
        if is_storage(inner) && bytes.end <= ty.size() {
            return if inner.is_union() { Occupant::Union(ty) } else { Occupant::Storage };
        }
        let (part, start) = match *inner.kind() {
            _ if bytes == (0..ty.size()) => return Occupant::Twin(ty),
            _ if bytes.start >= ty.size() => return Occupant::Padding,
            Kind::Array { element, .. } => {
                let element = inner.to(element);
                (element, bytes.start - bytes.start % element.size().max(1))
            }
            Kind::Record(_) => {
                let members = inner.members();
                let before = &members[..members.partition_point(|it| it.offset() < bytes.end)];
                // Those that take room do not overlap, so the search can end at the first that lies before.
                let taking_room = before.iter().rev().filter(|it| !it.bytes(inner).is_empty());
                match taking_room.take_while(|it| it.bytes(inner).end > bytes.start).last() {
                    None => return Occupant::Padding,
                    Some(member) if member.width.is_some() => return Occupant::Storage,
                    Some(member) => (inner.to(member.ty), member.offset()),
                }
            }
            _ => return Occupant::Other(ty),
        };
        if bytes.start < start || bytes.end > start + part.size() {
            return Occupant::Other(part);
        }
        (ty, bytes) = (part, bytes.start - start..bytes.end - start);
    }
}

/// A union, or an array such as bindings use to reserve room: of bytes, unsigned integers or `void *`.
pub fn is_storage(ty: Ty) -> bool {
    let is_filler = |element: Ty| {
        let element = element.unwrapped();
        is_byte(element)
            || matches!(element.kind(), Kind::Scalar(it) if !it.is_signed() && !it.is_float())
            || element.pointee().is_some_and(|target| matches!(target.kind(), Kind::Void))
    };
    ty.is_union() || matches!(ty.kind(), Kind::Storage) || ty.element().is_some_and(is_filler)
}
