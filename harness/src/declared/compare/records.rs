//! Structs and unions.
//!
//! Fields of one name lie at one offset, and their types agree. A field's alignment counts only through
//! its offset. A field with no namesake is compared by what lies in its bytes.

use std::collections::{HashMap, HashSet};

use super::names::{are_related, is_padding, loosely, record_name};
use super::overlay::has_padding;
use super::{At, Bitfield, Comparison, Difference, Severity};
use crate::declared::front_end::Quantity;
use crate::declared::graph::{Kind, Member, Ty};

impl<'a> Comparison<'a> {
    /// C's is a record, inside any wrappers.
    pub(super) fn records(&mut self, at: &At, types: [Ty<'a>; 2]) {
        let records = types.map(Ty::unwrapped);
        let [ours, theirs] = records.map(Ty::fields);
        let mut pairs = namesakes(&ours, &theirs);
        for (ours, theirs) in pairs.iter_mut().filter(|_| self.idioms.has_own_names) {
            *theirs = theirs.filter(|theirs| lie_together(records, [ours, theirs]));
        }
        let before = self.differences.len();
        let is_sound = self.fields(at, records, &pairs);

        if !is_sound && self.idioms.has_own_names {
            return self.restate_by_position(at, records, before);
        }
        if !is_sound && self.is_another_type(records, &pairs) {
            self.differences.truncate(before);
            let (c, other) = (self.labels[0], self.labels[1]);
            let [ours, theirs] = records.map(Ty::label);
            let text = format!("{other} names the wrong type: {theirs}, where {c} has {ours}");
            let sizes =
                (records[0].size() != records[1].size()).then(|| records.map(|it| Quantity::Size(it.id)));
            return self.report(at, Difference { evidence: sizes, ..Difference::error(text) });
        }
        for member in ours.iter().filter(|member| is_sound && member.width.is_some()) {
            let link = at.part(format!("`{}` of {}", member.name, at.link.what)).link;
            self.bitfields.push(Bitfield { records: types.map(|ty| ty.id), member: member.clone(), link });
        }
    }

    /// Whether the two have one layout. Only the first offset that moves is reported, since the rest follow from it.
    fn fields(&mut self, at: &At, records: [Ty<'a>; 2], pairs: &[(&Member, Option<&Member>)]) -> bool {
        let [first, second] = records;
        let (before, mut has_moved, mut has_tail) = (self.differences.len(), false, false);
        for &(ours, theirs) in pairs {
            let Some(theirs) = theirs else { continue };
            let field = at.part(format!("`{}` of {}", ours.name, at.link.what));
            let types = [first.to(ours.ty), second.to(theirs.ty)];
            let is_resized = ours.width.is_none() && types[0].size() != types[1].size();
            if ours.bit_offset != theirs.bit_offset && !has_moved && !is_resized {
                self.report(&field, self.moved(&field, records, [ours, theirs]));
            }
            has_moved |= ours.bit_offset != theirs.bit_offset && !is_resized;
            match (ours.width, types.map(Ty::element)) {
                (Some(width), _) if width > theirs.bits(second).count() as u64 => {
                    self.mismatch(&field, types)
                }
                (Some(_), _) => {}
                // A flexible array may be bound with room for some elements.
                (None, [Some(one), Some(other)]) if types[0].size() == 0 && types[1].size() > 0 => {
                    has_tail = true;
                    self.values(&field.element(), [one, other]);
                }
                (None, _) => {
                    has_moved |= is_resized;
                    self.values(&field, types);
                }
            }
        }
        let unmatched = pairs.iter().filter(|(_, theirs)| theirs.is_none()).map(|(ours, _)| *ours);
        for ours in unmatched.filter(|_| !has_moved && !first.is_union()) {
            let count = self.differences.len();
            self.field_without_namesake(at, records, ours);
            if self.has_error_since(count) {
                break;
            }
        }
        if has_moved || self.has_error_since(before) {
            return false;
        }
        let is_sized_alike = first.size() == second.size() || (has_tail && first.size() < second.size());
        if !is_sized_alike {
            let text = self.contrast(&format!("the size of {}", at.link.what), records.map(Ty::size));
            let evidence = Some(records.map(|ty| Quantity::Size(ty.id)));
            self.report(at, Difference { evidence, ..Difference::error(text) });
        }
        is_sized_alike
    }

    /// Of two structs with equally many fields, the first that moves or changes its size explains the errors
    /// since `count` better than the bytes do.
    fn restate_by_position(&mut self, at: &At, records: [Ty<'a>; 2], count: usize) {
        let [ours, mut theirs] = records.map(Ty::fields);
        theirs.retain(|it| !it.name.is_empty());
        let is_paired = ours.len() == theirs.len() && ours.iter().all(|it| it.width.is_none());
        let differs = |(one, other): &(&Member, &Member)| one.bytes(records[0]) != other.bytes(records[1]);
        let Some((one, other)) = ours.iter().zip(&theirs).find(differs).filter(|_| is_paired) else { return };
        self.differences.truncate(count);
        let types = [records[0].to(one.ty), records[1].to(other.ty)];
        let field = at.part(format!("`{}` of {}", one.name, at.link.what));
        let field = &*field.in_stand_in_if(self.holders.contains(&types[0].id));
        if types[0].size() == types[1].size() {
            self.report(field, self.moved(field, records, [one, other]));
        } else {
            self.mismatch(field, types);
        }
    }

    fn field_without_namesake(&mut self, at: &At, [first, second]: [Ty<'a>; 2], ours: &Member) {
        let (field, ty) = (at.part(format!("`{}` of {}", ours.name, at.link.what)), first.to(ours.ty));
        if ours.width.is_some() {
            if has_padding(second, ours.bytes(first)) && !is_padding(&ours.name) {
                let text = self.contrast(&field.link.what, ["a bitfield", "missing"]);
                self.report(&field, Difference::error(text));
            }
        } else if ty.size() == 0 {
            let is_flexible = |ty: Ty| matches!(ty.kind(), Kind::Array { len: 0, .. });
            let last = second.members().last().filter(|it| it.offset() > 0 && is_flexible(ty));
            if let Some(theirs) = last.map(|it| second.to(it.ty)).filter(|it| is_flexible(*it)) {
                self.values(&field, [ty, theirs]);
            }
        } else if !is_padding(&ours.name) {
            self.overlay(&field, ty, ours.offset(), second);
        }
    }

    fn moved(&self, field: &At, records: [Ty; 2], members: [&Member; 2]) -> Difference {
        if members.iter().any(|member| member.width.is_some()) {
            let what = format!("the first bit of {}", field.link.what);
            return Difference::error(self.contrast(&what, members.map(|member| member.bit_offset)));
        }
        let text = self.contrast(&format!("the offset of {}", field.link.what), members.map(Member::offset));
        let evidence = [0, 1].map(|side| Quantity::Offset(records[side].id, members[side].name.clone()));
        Difference { evidence: Some(evidence), ..Difference::error(text) }
    }

    /// Whether the bindings name some other type, rather than get this one wrong.
    fn is_another_type(&self, records: [Ty; 2], pairs: &[(&Member, Option<&Member>)]) -> bool {
        let [Some(ours), Some(theirs)] = records.map(record_name) else { return false };
        let is_declared_too = self.record_names[1].contains(&ours) || self.record_names[0].contains(&theirs);
        let shares_nothing = pairs.iter().all(|(_, theirs)| theirs.is_none()) && !are_related(records);
        ours != theirs && (is_declared_too || shares_nothing)
    }

    fn has_error_since(&self, count: usize) -> bool {
        let mut recent = self.differences[count..].iter();
        recent.any(|(difference, link)| {
            matches!(difference.severity, Severity::Error | Severity::StandIn) && !link.is_behind_pointer
        })
    }
}

/// Whether two fields are clearly one, whatever their names. That is how the members of unions find each other.
fn lie_together(records: [Ty; 2], members: [&Member; 2]) -> bool {
    let types = [0, 1].map(|side| records[side].to(members[side].ty));
    let are_records = records[0].is_union() && types.iter().all(|ty| ty.is_record());
    members[0].width.is_none()
        && members[0].bit_offset == members[1].bit_offset
        && (types[0].size() == types[1].size() || are_records)
}

/// Each of C's fields with the other side's field of that name. Case and underscores are ignored, unless
/// they tell two fields apart.
fn namesakes<'m>(ours: &'m [Member], theirs: &'m [Member]) -> Vec<(&'m Member, Option<&'m Member>)> {
    let our_names: HashSet<&str> = ours.iter().map(|it| it.name.as_str()).collect();
    let exact: HashMap<&str, &Member> = theirs.iter().map(|it| (it.name.as_str(), it)).collect();
    let mut loose = HashMap::new();
    for member in theirs.iter().filter(|it| !our_names.contains(it.name.as_str())) {
        loose.entry(loosely(&member.name)).and_modify(|twice| *twice = None).or_insert(Some(member));
    }
    let namesake = |member: &'m Member| {
        let found =
            exact.get(member.name.as_str()).copied().or_else(|| loose.remove(&loosely(&member.name))?);
        (member, found.filter(|_| !member.name.is_empty() && !is_padding(&member.name)))
    };
    ours.iter().map(namesake).collect()
}
