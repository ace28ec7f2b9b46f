//! Bytes that the two sides divide differently, so that bindings may rename, flatten, group and pad.
//!
//! Each part of C's needs a part of the same extent on the other side, or storage that covers it.

use std::ops::Range;

use super::names::is_padding;
use super::values::is_byte;
use super::{At, Comparer};
use crate::declared::graph::{Kind, Ty};
use crate::finding::{Fact, Obstacle, Rule, Sides};

/// Elements of an array that are looked at, beside its last. Both sides repeat, so more would add nothing.
const MAX_ELEMENTS: u64 = 16;
/// Parts of one type that are looked at.
const MAX_PARTS: usize = 1 << 16;

/// What a type has in some of its bytes.
enum Occupant<'a> {
    /// One part, of exactly that extent.
    Twin(Ty<'a>),
    /// They lie within storage, which may hold anything.
    Storage,
    /// The smallest part that overlaps them.
    Other(Ty<'a>),
    Padding,
}

impl<'a> Comparer<'a> {
    /// Compares C's `part`, which lies at `offset`, with those bytes of `whole`.
    pub(super) fn overlay(&mut self, at: &At, part: Ty<'a>, offset: u64, whole: Ty<'a>) {
        let at = &*at.in_stand_in_if(self.holders.contains(&part.id));
        let mut pending = vec![(At { depth: at.depth + 1, ..at.clone() }, part, offset, false)];
        for _ in 0..MAX_PARTS {
            let Some((at, part, offset, is_unused)) = pending.pop() else { return };
            let (inner, found) = (part.unwrapped(), find(whole, offset..offset + part.size()));
            let is_divisible = matches!(inner.kind(), Kind::Record(_) | Kind::Array { .. });
            match found {
                _ if part.size() == 0 => {}
                Occupant::Twin(twin) if !is_divisible || twin.size() < whole.size() => {
                    self.values(&at, Sides::new(part, twin));
                }
                Occupant::Storage => {}
                Occupant::Padding if is_unused => {}
                Occupant::Padding => {
                    self.report(&at, Rule::MissingField, Sides::new(part.fact(), Fact::Missing));
                    return;
                }
                _ if inner.is_union() || inner.element().is_some_and(is_byte) => {}
                Occupant::Other(other) if !is_divisible && other.size() == part.size() => {
                    self.report(
                        &at,
                        Rule::FieldOffset,
                        Sides::new(Fact::Number(offset.into()), Fact::text("another")),
                    );
                    return;
                }
                Occupant::Twin(other) | Occupant::Other(other) if !is_divisible => {
                    return self.mismatch(&at, Sides::new(part, other));
                }
                _ => {
                    for member in inner.fields().into_iter().rev().filter(|it| it.width.is_none()) {
                        let is_unused = is_padding(&member.name);
                        pending.push((
                            at.field(&member),
                            inner.to(member.ty),
                            offset + member.offset(),
                            is_unused,
                        ));
                    }
                    if let Kind::Array { element, len, .. } = *inner.kind() {
                        let element = inner.to(element);
                        for index in
                            (0..len.min(MAX_ELEMENTS)).chain((len > MAX_ELEMENTS).then(|| len - 1)).rev()
                        {
                            pending.push((at.element(), element, offset + index * element.size(), false));
                        }
                    }
                }
            }
        }
        self.give_up(at, Obstacle::TooManyParts);
    }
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
            return Occupant::Storage;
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
fn is_storage(ty: Ty) -> bool {
    let is_filler = |element: Ty| {
        let element = element.unwrapped();
        is_byte(element)
            || matches!(element.kind(), Kind::Scalar(it) if !it.is_signed() && !it.is_float())
            || element.pointee().is_some_and(|target| matches!(target.kind(), Kind::Void))
    };
    ty.is_union() || matches!(ty.kind(), Kind::Storage) || ty.element().is_some_and(is_filler)
}
