//! Pointers to a type of which one side declares only the start: the public head of a struct, or a larger buffer.
//!
//! More memory than the other side uses is no error, where the larger side provides it. Who does is known only when
//! every declaration has been seen, because a pointer that one function returns is passed back to the others.

use std::collections::{HashMap, HashSet};

use super::names::{are_related, loosely, may_be_padding};
use super::overlay::is_storage;
use super::values::is_byte;
use super::{At, Comparer, Flow, Shared};
use crate::declared::graph::{Count, Member, Ty, TypeId};
use crate::finding::{Rule, Side, Sides, Step};
use crate::probe::Role;

#[derive(Default)]
pub struct Extents<'a> {
    /// Whether one of the two is the start of the other.
    heads: HashMap<Sides<TypeId>, bool>,
    /// The pairs that the larger side returns, and so allocates.
    returned: HashSet<Sides<TypeId>>,
    /// The pairs that the larger side passes to the other.
    passed: HashSet<Sides<TypeId>>,
    waiting: Vec<Uneven<'a>>,
}

struct Uneven<'a> {
    at: At,
    targets: Sides<Ty<'a>>,
    /// That of the pointer.
    flow: Flow,
    memory: Memory,
}

/// What the bindings' pointer says of its target.
#[derive(Clone, Copy)]
pub struct Memory {
    pub count: Count,
    /// Whether the language aligns it, and not the program.
    pub is_aligned: bool,
}

impl<'a> Comparer<'a> {
    /// Whether one target is the start of the other. If so, the verdict waits for [`Comparer::settle_extents`].
    pub(super) fn defer_if_uneven(
        &mut self,
        (pointer, at): (&At, &At),
        targets: Sides<Ty<'a>>,
        memory: Memory,
    ) -> bool {
        let ids = targets.map(|ty| ty.id);
        let is_head = self.extents.heads.get(&ids).copied().unwrap_or_else(|| self.is_head(targets));
        self.extents.heads.insert(ids, is_head);
        // The elements of an array must have one size.
        if !is_head || memory.count == Count::Several {
            return false;
        }
        let (larger, role) = (larger_side(targets), pointer.link.role);
        if pointer.flow == Flow::from_side(larger) {
            self.extents.passed.insert(ids);
            if role == Some(Role::Result) {
                self.extents.returned.insert(ids);
            }
        } else if pointer.flow == Flow::Both && role.is_some() && larger == Side::Reference {
            // C fills in a pointer, or passes one to a callback.
            self.extents.returned.insert(ids);
        }
        self.extents.waiting.push(Uneven { at: at.clone(), targets, flow: pointer.flow, memory });
        true
    }

    /// Returns whether any pointer was waiting.
    pub(super) fn settle_extents(&mut self) -> bool {
        let waiting = std::mem::take(&mut self.extents.waiting);
        for Uneven { at, targets, flow, memory } in &waiting {
            let (ids, larger) = (targets.map(|ty| ty.id), larger_side(*targets));
            let is_provided = *flow == Flow::from_side(larger)
                || self.extents.returned.contains(&ids)
                || (*flow == Flow::Both && self.extents.passed.contains(&ids));
            let (room, bound) = (targets[larger].unwrapped(), targets.bindings);
            let is_exact = memory.count == Count::One || !bound.is_record();
            // Storage has no fields that could be out of date, and a marker says that more follows.
            let is_reserved = is_blob(room) && !share_a_field(*targets);
            let is_deliberate = match larger {
                Side::Reference => is_reserved || ends_in_marker(bound) || !bound.is_record(),
                Side::Bindings if is_exact => (room.element().is_some() && !bound.is_record()) || is_reserved,
                Side::Bindings => room.element().is_some_and(is_byte),
            };
            // The bindings may only pass such a pointer on.
            let may_be_handle = match larger {
                Side::Reference => ends_in_marker(bound) && !is_exact,
                Side::Bindings if is_reserved && !is_exact => true,
                Side::Bindings => {
                    is_deliberate && (!is_exact || (*flow == Flow::Both && at.link.role.is_none()))
                }
            };
            if !is_provided && !may_be_handle {
                self.values(at, *targets);
                continue;
            }
            self.follow(Shared::Heads, at, *targets, Step::Type(targets.reference.label()));
            if is_provided && memory.is_aligned {
                self.alignments(at, *targets, None, Flow::from_side(larger));
            }
            if !is_provided || !is_deliberate {
                self.report_types(at, Rule::PartialType, *targets);
            }
        }
        !waiting.is_empty()
    }

    /// The bytes that both sides declare.
    pub(super) fn heads(&mut self, at: &At, types: Sides<Ty<'a>>) {
        let bare = types.map(Ty::unwrapped);
        let (c, bound) = bare.split();
        match bare.map(Ty::element).split() {
            (Some(one), Some(other)) if explain_arrays(bare) && !is_byte(other) => {
                self.values(&at.element(), Sides::new(one, other));
            }
            _ if is_blob(bound) || (is_blob(c) && c.size() > bound.size()) => {}
            (Some(one), _) => {
                let len = c.size().min(bound.size()).div_ceil(one.size().max(1));
                self.elements(at, one, len, types.bindings);
            }
            _ if c.is_record() => self.records(at, types, true),
            _ => self.overlay(at, c, 0, bound),
        }
    }

    pub(super) fn is_head(&self, targets: Sides<Ty<'a>>) -> bool {
        let is_aggregate = |ty: Ty| (ty.is_record() || ty.element().is_some()) && ty.size() > 0;
        let bare = targets.map(Ty::unwrapped);
        let is_uneven = || {
            targets.map(Ty::size).differ()
                || (used_size(bare.bindings) < used_size(bare.reference)
                    && !self.would_fit(|trial, at| trial.values(at, targets)))
        };
        let is_meant = || {
            let has_names = targets.all(Ty::is_record) && !self.idioms.has_own_names && !bare.any(is_blob);
            !has_names || are_related(targets) || share_a_field(targets)
        };
        let namesake = |field: &Member| {
            let name = Some(loosely(&field.name)).filter(|it| !it.is_empty())?;
            targets.bindings.members().iter().find(|it| loosely(&it.name) == name)
        };
        let has_moved = || match targets.reference.members() {
            // A struct of one number is compared as that number, which loses the name of its field.
            [only] if !is_aggregate(bare.reference) => {
                namesake(only).is_some_and(|it| it.bits(targets.bindings) != only.bits(targets.reference))
            }
            // Fields that are matched by offset would find room in a buffer that is too long.
            fields if self.idioms.has_own_names => {
                let mut named = fields.iter().filter(|it| it.width.is_none() && !may_be_padding(&it.name));
                named.any(|field| namesake(field).is_some_and(|it| it.bit_offset != field.bit_offset))
            }
            _ => false,
        };
        targets.all(is_aggregate)
            && !has_moved()
            && is_uneven()
            && is_meant()
            && !self.are_both_declared(targets)
            && self.would_fit(|trial, at| trial.heads(at, targets))
    }
}

fn larger_side(types: Sides<Ty>) -> Side {
    if types.bindings.size() > types.reference.size() { Side::Bindings } else { Side::Reference }
}

/// Up to the end of its last member.
pub fn used_size(ty: Ty) -> u64 {
    let taking_room = ty.members().iter().map(|member| member.bytes(ty)).filter(|bytes| !bytes.is_empty());
    taking_room.map(|bytes| bytes.end).max().unwrap_or(ty.size())
}

/// Whether two arrays are best compared by their elements: these have one size, or there are equally many.
pub fn explain_arrays(arrays: Sides<Ty>) -> bool {
    let Some(elements) = arrays.map(Ty::element).both() else { return false };
    let lens = Sides::from_fn(|side| arrays[side].size() / elements[side].size().max(1));
    !elements.map(Ty::size).differ() || !lens.differ()
}

/// Room with no fields of its own.
pub fn is_blob(ty: Ty) -> bool {
    let is_filler = |ty: Ty| is_storage(ty) && !ty.is_union();
    let mut parts = ty.members().iter().map(|it| ty.to(it.ty).unwrapped()).filter(|it| it.size() > 0);
    is_filler(ty) || parts.next().is_some_and(|only| is_filler(only) && parts.next().is_none())
}

/// As in `_private: [u8; 0]`.
pub fn ends_in_marker(ty: Ty) -> bool {
    ty.wrappers().any(|ty| ty.members().last().is_some_and(|it| it.offset() > 0 && ty.to(it.ty).is_empty()))
}

pub fn share_a_field(types: Sides<Ty>) -> bool {
    let (c, bound) = types.map(|ty| ty.wrappers().flat_map(Ty::fields).map(|it| loosely(&it.name))).split();
    let names: HashSet<String> = c.filter(|name| !name.is_empty()).collect();
    bound.into_iter().any(|name| names.contains(&name))
}
