//! Structs and unions.
//!
//! Fields of one name lie at one offset, and their types agree. A field's alignment counts only through
//! its offset. A field with no namesake is compared by what lies in its bytes.

use std::collections::{HashMap, HashSet};

use super::extents::used_size;
use super::names::{are_related, base_name, is_only_padding, loosely, may_be_padding, record_name};
use super::overlay::has_padding;
use super::{At, Bitfield, Comparer};
use crate::declared::dwarf::BASE;
use crate::declared::front_end::Quantity;
use crate::declared::graph::{Kind, Member, Ty};
use crate::finding::{Fact, Rule, Sides};

/// A field of C's, with the bindings' field of that name.
pub type Namesakes<'m> = (&'m Member, Option<&'m Member>);

impl<'a> Comparer<'a> {
    /// C's is a record, inside any wrappers. With `is_head`, one may end before the other.
    pub(super) fn records(&mut self, at: &At, types: Sides<Ty<'a>>, is_head: bool) {
        let records = types.map(Ty::unwrapped);
        let fields = records.map(Ty::fields);
        let mut pairs = namesakes(&fields.reference, &fields.bindings);
        pair_bases(records, &mut pairs, &fields.bindings);
        for (c, bound) in pairs.iter_mut().filter(|_| self.idioms.has_own_names) {
            *bound = bound.filter(|bound| lie_together(records, Sides::new(c, bound)));
        }
        if is_head {
            let end = used_size(records.bindings);
            pairs.retain(|(c, bound)| bound.is_some() || c.offset() < end);
        }
        let (before, handles) = (self.differences.len(), self.handles.uses.len());
        if self.fields(at, records, &pairs, is_head) {
            self.variants(at, records);
            if records.reference.is_union() && !self.idioms.has_own_names {
                self.renamed_members(at, records, &pairs);
            }
            if !records.any(Ty::is_union) && !self.idioms.has_own_names {
                self.field_order(at, records);
            }
            for member in fields.reference.iter().filter(|member| member.width.is_some() && !is_head) {
                let link = at.field(member).link;
                self.bitfields.push(Bitfield {
                    records: types.map(|ty| ty.id),
                    member: member.clone(),
                    link,
                });
            }
        } else if self.idioms.has_own_names {
            self.restate_by_position(at, records, before);
        } else if self.is_another_type(records, &pairs) {
            self.differences.truncate(before);
            self.handles.uses.truncate(handles);
            self.report_types(at, Rule::WrongType, records);
        }
    }

    /// Whether the two have one layout. Only the first offset that moves is reported, since the rest follow from it.
    fn fields(&mut self, at: &At, records: Sides<Ty<'a>>, pairs: &[Namesakes], is_head: bool) -> bool {
        let (before, mut has_moved, mut has_tail) = (self.differences.len(), false, false);
        let end = used_size(records.reference);
        for members in pairs.iter().filter_map(|&(c, bound)| Some(Sides::new(c, bound?))) {
            let ((c, bound), types) = (members.split(), types_of(records, members));
            let field = at.field(c);
            let field = &*field.guessing_if(may_be_padding(&c.name), Rule::PaddingName);
            let (count, is_last) = (self.differences.len(), c.bytes(records.reference).end == end);
            let is_resized = c.width.is_none() && types.map(Ty::size).differ();
            if c.bit_offset != bound.bit_offset && !has_moved && !is_resized {
                self.moved(field, records, members);
                has_moved = self.has_error_since(count);
            }
            match (c.width, types.map(Ty::element).both()) {
                (Some(width), _) if width > bound.bits(records.bindings).count() as u64 => {
                    self.mismatch(field, types)
                }
                (Some(_), _) => {}
                // A flexible array may be bound with room for some elements.
                (None, Some(elements)) if types.reference.size() == 0 && types.bindings.size() > 0 => {
                    has_tail = true;
                    self.values(&field.element(), elements);
                }
                (None, Some(elements)) if is_head && is_last && is_resized => {
                    self.values(&field.element(), elements)
                }
                (None, _) => {
                    has_moved |= is_resized && !may_be_padding(&c.name);
                    self.values(field, types);
                }
            }
            if may_be_padding(&c.name) && self.differences.len() > count {
                self.narrow(field);
            }
        }
        if !has_moved {
            self.fields_without_namesakes(at, records, pairs);
        }
        if has_moved || self.has_error_since(before) {
            return false;
        }
        let sizes = records.map(Ty::size);
        let is_sized_alike = is_head || !sizes.differ() || (has_tail && sizes.reference < sizes.bindings);
        if !is_sized_alike {
            let evidence = Some(records.map(|ty| Quantity::Size(ty.id)));
            self.report(at, Rule::StructSize, sizes.map(|size| Fact::Number(size.into()))).evidence =
                evidence;
        }
        is_sized_alike
    }

    /// Of two structs with equally many fields, the first that moves or changes its size explains the errors
    /// since `count` better than the bytes do.
    fn restate_by_position(&mut self, at: &At, records: Sides<Ty<'a>>, count: usize) {
        let (c, mut bound) = records.map(Ty::fields).split();
        bound.retain(|it| !it.name.is_empty());
        let is_paired = c.len() == bound.len() && c.iter().all(|it| it.width.is_none());
        let differs = |it: &Sides<&Member>| Sides::from_fn(|side| it[side].bytes(records[side])).differ();
        let mut pairs = c.iter().zip(&bound).map(|(c, bound)| Sides::new(c, bound));
        let Some(members) = pairs.find(differs).filter(|_| is_paired) else { return };
        self.differences.truncate(count);
        let (types, field) = (types_of(records, members), at.field(members.reference));
        let field = &*field.in_stand_in_if(self.holders.contains(&types.reference.id));
        if types.map(Ty::size).differ() {
            self.mismatch(field, types);
        } else {
            self.moved(field, records, members);
        }
    }

    fn fields_without_namesakes(&mut self, at: &At, records: Sides<Ty<'a>>, pairs: &[Namesakes]) {
        let c = records.reference;
        let unions = anonymous_unions(c);
        let union_around = |member: &Member| {
            let position = unions.partition_point(|it| it.bit_offset <= member.bit_offset).checked_sub(1)?;
            unions[position].bits(c).contains(&member.bit_offset).then_some(position)
        };
        let paired = Vec::from_iter(pairs.iter().filter(|(_, bound)| bound.is_some()).map(|(c, _)| *c));
        let paired_unions: HashSet<usize> = paired.iter().filter_map(|it| union_around(it)).collect();
        let (before, mut done) = (self.differences.len(), HashSet::new());
        for (member, _) in pairs.iter().filter(|(_, bound)| bound.is_none()) {
            let overlaps =
                |it: &&Member| it.bits(c).end > member.bit_offset && member.bits(c).end > it.bit_offset;
            let count = self.differences.len();
            match union_around(member) {
                _ if c.is_union() && member.width.is_some() => {}
                _ if c.is_union() => self.overlay_field(at, records, member, true),
                Some(union) if !paired_unions.contains(&union) => {
                    if done.insert(union) {
                        self.overlay_field(at, records, &unions[union], false);
                    }
                }
                // The bindings have chosen another member of the union.
                Some(_) if paired.iter().any(overlaps) => {}
                _ => self.field_without_namesake(at, records, member),
            }
            if self.differences.len() > count && self.has_error_since(before) {
                break;
            }
        }
    }

    fn field_without_namesake(&mut self, at: &At, records: Sides<Ty<'a>>, member: &Member) {
        let (c, bound) = records.split();
        let (field, ty) = (&at.field(member), c.to(member.ty));
        if member.width.is_some() {
            if has_padding(bound, member.bytes(c)) && !is_only_padding(&member.name) {
                let field = field.guessing_if(may_be_padding(&member.name), Rule::PaddingName);
                self.report(&field, Rule::MissingField, Sides::new(Fact::text("a bitfield"), Fact::Missing));
            }
        } else if ty.size() == 0 {
            let is_flexible = |ty: Ty| matches!(ty.kind(), Kind::Array { len: 0, .. });
            let last = bound.members().last().filter(|it| it.offset() > 0 && is_flexible(ty));
            if let Some(tail) = last.map(|it| bound.to(it.ty)).filter(|it| is_flexible(*it)) {
                self.values(field, Sides::new(ty, tail));
            }
        } else {
            self.overlay_field(at, records, member, false);
        }
    }

    fn moved(&mut self, field: &At, records: Sides<Ty>, members: Sides<&Member>) {
        if members.any(|member| member.width.is_some()) {
            self.report(field, Rule::FieldOffset, members.map(|member| Fact::Bit(member.bit_offset)));
        } else {
            let evidence =
                Sides::from_fn(|side| Quantity::Offset(records[side].id, members[side].name.clone()));
            let offsets = members.map(|member| Fact::Number(member.offset().into()));
            self.report(field, Rule::FieldOffset, offsets).evidence = Some(evidence);
        }
    }

    /// Whether the bindings name some other type, rather than get this one wrong.
    fn is_another_type(&self, records: Sides<Ty>, pairs: &[Namesakes]) -> bool {
        let (Some(c), Some(bound)) = records.map(record_name).split() else { return false };
        let is_declared_too =
            self.record_names.bindings.contains(&c) || self.record_names.reference.contains(&bound);
        let shares_nothing = pairs.iter().all(|(_, bound)| bound.is_none()) && !are_related(records);
        c != bound && (is_declared_too || shares_nothing)
    }
}

/// The outermost ones, in the order of their offsets.
fn anonymous_unions(record: Ty) -> Vec<Member> {
    let (mut unions, mut pending) = (Vec::new(), vec![(record, 0)]);
    while let Some((ty, start)) = pending.pop() {
        for member in ty.members().iter().filter(|it| it.name.is_empty()) {
            match (ty.to(member.ty), start + member.bit_offset) {
                (inner, bit_offset) if inner.is_union() => {
                    unions.push(Member { bit_offset, ..member.clone() })
                }
                group => pending.push(group),
            }
        }
    }
    unions.sort_by_key(|union| union.bit_offset);
    unions
}

fn types_of<'a>(records: Sides<Ty<'a>>, members: Sides<&Member>) -> Sides<Ty<'a>> {
    Sides::from_fn(|side| records[side].to(members[side].ty))
}

/// Whether two fields are clearly one, whatever their names. That is how the members of unions find each other.
fn lie_together(records: Sides<Ty>, members: Sides<&Member>) -> bool {
    let types = types_of(records, members);
    let are_records = records.reference.is_union() && types.all(Ty::is_record);
    members.reference.width.is_none()
        && !members.map(|member| member.bit_offset).differ()
        && (!types.map(Ty::size).differ() || are_records)
}

/// Case and underscores are ignored, unless they tell two fields apart.
fn namesakes<'m>(c: &'m [Member], bound: &'m [Member]) -> Vec<Namesakes<'m>> {
    let c_names: HashSet<&str> = c.iter().map(|it| it.name.as_str()).collect();
    let exact: HashMap<&str, &Member> = bound.iter().map(|it| (it.name.as_str(), it)).collect();
    let mut loose = HashMap::new();
    for member in bound.iter().filter(|it| !c_names.contains(it.name.as_str())) {
        loose.entry(loosely(&member.name)).and_modify(|twice| *twice = None).or_insert(Some(member));
    }
    let namesake = |member: &'m Member| {
        let found =
            exact.get(member.name.as_str()).copied().or_else(|| loose.remove(&loosely(&member.name))?);
        (member, found.filter(|_| !member.name.is_empty()))
    };
    c.iter().map(namesake).collect()
}

/// A base class has no name of its own, so it goes with the field of its type, where each side has only one.
fn pair_bases<'m>(records: Sides<Ty>, pairs: &mut [Namesakes<'m>], bound: &'m [Member]) {
    let (c, of_bindings) = records.split();
    let names = |ty: Ty| [record_name(ty), base_name(ty).rsplit("::").next().map(loosely)];
    for position in 0..pairs.len() {
        if !pairs[position].0.name.starts_with(BASE) {
            continue;
        }
        let class = names(c.to(pairs[position].0.ty));
        let is_class =
            |ty: Ty| ty.is_record() && names(ty).iter().any(|it| it.is_some() && class.contains(it));
        let fields = Vec::from_iter(bound.iter().filter(|it| is_class(of_bindings.to(it.ty))));
        if let ([field], 1) = (&fields[..], pairs.iter().filter(|(it, _)| is_class(c.to(it.ty))).count()) {
            for (_, other) in pairs.iter_mut() {
                other.take_if(|it| std::ptr::eq(*it, *field));
            }
            pairs[position].1 = Some(field);
        }
    }
}
