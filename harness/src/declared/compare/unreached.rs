//! Types of one name that no function or variable reaches. They may still travel, as through a `void *`.
//!
//! Only the name says that the two are meant for each other, unless their fields or their form say so too.

use super::extents::{ends_in_marker, is_blob, share_a_field};
use super::pointers::is_opaque;
use super::values::is_byte;
use super::{At, Comparer, Flow, OwnerId, Shared};
use crate::declared::graph::{Kind, Ty, TypeId};
use crate::finding::{Path, Rule, Side, Sides, Step};

impl<'a> Comparer<'a> {
    /// It must follow all functions and variables. `None` if those have compared the two, or one is opaque.
    pub fn named_type(&mut self, name: &str, types: Sides<Ty<'a>>) -> Option<OwnerId> {
        self.is_past_uses = true;
        let bare = types.map(Ty::unwrapped);
        // A struct of one byte is an old way to write an opaque type.
        let is_a_byte = |ty: Ty| is_byte(ty) || (ty.is_record() && ty.size() == 1 && ty.members().is_empty());
        let is_placeholder = types.all(Ty::is_record) && bare.any(is_a_byte) && !share_a_field(types);
        if self.is_reached(types)
            || bare.any(|ty| is_opaque(ty) && ty.prototype().is_none())
            || is_placeholder
        {
            return None;
        }
        Some(self.declaration(Step::Type(format!("`{name}`")), |this, at| {
            // Nothing shows that C ever gives one.
            let at = At { flow: Flow::ToC, ..at.clone().behind_pointer() };
            let at = &*at.guessing_if(!are_meant_for_each_other(types), Rule::SharedName);
            match (types.reference.prototype(), bare.bindings.pointee().filter(|it| it.prototype().is_some()))
            {
                // Rust can name only a pointer to a function.
                (Some(_), Some(function)) => {
                    let step = Step::Callback { name: name.to_owned(), met_at: Path::default() };
                    let at = At { flow: Flow::Both, ..at.clone() };
                    this.follow(Shared::Callbacks, &at, Sides { bindings: function, ..types }, step);
                }
                // Nothing shows which side provides the memory.
                _ if types.all(Ty::is_record) && this.is_head(types) => {
                    this.follow(Shared::Heads, at, types, Step::Type(types.reference.label()));
                    if !is_room_for(types) {
                        this.report_types(at, Rule::PartialType, types);
                    }
                }
                _ => {
                    this.values(at, types);
                    if types.all(Ty::is_record) && !types.map(Ty::size).differ() {
                        this.alignments(at, types, None, Flow::ToC);
                    }
                }
            }
        }))
    }

    pub(super) fn note_reached(&mut self, types: Sides<Ty<'a>>) {
        if !is_opaque(types.bindings.unwrapped()) {
            let mut nodes = types.reference.wrappers().map(Ty::node);
            self.partly_compared.extend(nodes.find_map(|it| Some((it.name.as_str(), it.unmeasured?))));
        }
        if !self.is_past_uses {
            self.reached.insert(types.map(|ty| ty.unwrapped().id));
        }
    }

    /// The bindings' structs and unions that a function or a variable has led to, with one of C's.
    pub fn reached_records(&self) -> impl Iterator<Item = TypeId> {
        let are_records = |ids: &&Sides<TypeId>| {
            Side::BOTH.into_iter().all(|side| self.graphs[side].get(ids[side]).is_record())
        };
        self.reached.iter().filter(are_records).map(|ids| ids.bindings)
    }

    /// Whether a function or a variable has led to this pair, and so has its findings.
    pub(super) fn is_reached(&self, types: Sides<Ty>) -> bool {
        self.is_past_uses && self.reached.contains(&types.map(|ty| ty.unwrapped().id))
    }
}

/// Whether the bindings say that theirs is only the start of C's, or only reserve more room than it needs.
fn is_room_for(types: Sides<Ty>) -> bool {
    let (c, bound) = types.split();
    if bound.size() > c.size() { is_blob(bound) && !share_a_field(types) } else { ends_in_marker(bound) }
}

fn are_meant_for_each_other(types: Sides<Ty>) -> bool {
    let is_enum = |ty: Ty| matches!(ty.unwrapped().kind(), Kind::Enum(_));
    let has_variants = matches!(types.bindings.kind(), Kind::Record(it) if !it.variants.is_empty());
    match types.map(Ty::is_record).split() {
        (true, true) => share_a_field(types) || has_variants,
        (false, false) => !(is_enum(types.bindings) && types.map(Ty::size).differ()),
        // A newtype.
        (false, true) => !types.bindings.unwrapped().is_record(),
        (true, false) => false,
    }
}
