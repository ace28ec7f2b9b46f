//! What two pointers point to.
//!
//! Only `void`, an incomplete or empty type, and a byte stand for anything.

use std::collections::HashSet;

use super::arrays::stands_for_all;
use super::extents::{Memory, is_blob, share_a_field};
use super::names::{are_related, record_name};
use super::overlay::first_part;
use super::values::{are_one_private_type, is_byte, is_integer};
use super::{At, Comparer, Flow, Shared};
use crate::declared::front_end::Quantity;
use crate::declared::graph::{Count, Kind, Member, Ty};
use crate::finding::{Fact, Obstacle, Path, Rule, Sides, Step};
use crate::model::Scalar;

/// Levels of pointers that are counted. A wrapped pointer may point to itself.
const MAX_LEVELS: usize = 8;

impl<'a> Comparer<'a> {
    /// `len` is the length with which C declares an array parameter.
    pub(super) fn pointers(&mut self, at: &At, pointers: Sides<Ty<'a>>, len: Option<u64>) {
        let (Kind::Pointer(c_pointer), Kind::Pointer(pointer)) = pointers.map(Ty::kind).split() else {
            return;
        };
        if self.is_trial {
            return;
        }
        let targets =
            Sides::new(pointers.reference.to(c_pointer.target), pointers.bindings.to(pointer.target));
        let bare = targets.map(Ty::unwrapped);
        let (c, bound) = bare.split();
        self.note_reached(targets);
        if self.is_reached(targets) && (c.is_record() || c.prototype().is_some()) {
            return;
        }
        let whole = &at.clone().behind_pointer();
        let mut inner = whole.part(Step::Target).in_stand_in_if(targets.reference.is_stand_in()).into_owned();
        if !(c_pointer.is_const && at.flow == Flow::ToC) {
            inner.flow = Flow::Both;
        }
        let len = len.filter(|len| *len > 1 && stands_for_all(targets, pointer.count));

        match (c.kind(), bound.kind()) {
            (Kind::Void | Kind::Incomplete, Kind::Unknown(_)) => {}
            (_, Kind::Unknown(reason)) => self.give_up(whole, Obstacle::Unmeasured(reason.clone())),
            (Kind::Function(_), Kind::Function(_)) => {
                let name = pointers.reference.node().name.clone();
                // A callback of a callback is placed by that one, but no deeper, since the ways there may multiply.
                let is_second = matches!(at.link.path.0.first(), Some(Step::Callback { met_at, .. }) if !is_in_callback(met_at));
                let met_at = if name.is_empty() && (at.link.role.is_none() || is_second) {
                    at.link.path.clone()
                } else {
                    Path::default()
                };
                self.follow(
                    Shared::Callbacks,
                    &At { flow: Flow::Both, ..whole.clone() },
                    bare,
                    Step::Callback { name, met_at },
                );
            }
            (Kind::Function(_), Kind::Void) | (Kind::Void, Kind::Function(_)) => {}
            (Kind::Function(_), _) | (_, Kind::Function(_)) => {
                self.report_types(whole, Rule::FunctionAsData, pointers)
            }
            (Kind::Void, Kind::Collection) if pointer.is_reference && at.flow == Flow::ToC => {
                self.report_types(whole, Rule::CollectionPointer, pointers);
            }
            _ if are_one_private_type(bare) => {}
            // C may reserve room for it in a struct.
            _ if bound.lacks_c_layout() && !is_opaque(c) => {
                if !(targets.reference.is_record() && is_blob(c) && c.size() >= bound.size()) {
                    self.report_types(whole, Rule::NoCLayout, pointers);
                }
            }
            (Kind::Scalar(_), _)
                if (pointer.is_text || is_rusts_char_for_byte(bare))
                    && is_integer(c)
                    && c.size() != bound.size() =>
            {
                // C may read UTF-16 as bytes, but would look past the end of a narrower string.
                let rule = if c.size() > bound.size() { Rule::NarrowString } else { Rule::WideString };
                self.report(whole, rule, targets.map(|ty| Fact::Number((8 * ty.size()).into())));
            }
            _ if differ_in_levels(targets) || (len.is_none() && is_slice_for_text(bare)) => {
                let overruns = c.size() > bound.size() && !stands_for_anything(bound);
                self.report_types(
                    whole,
                    if overruns { Rule::PointerDepthOverrun } else { Rule::PointerDepth },
                    pointers,
                );
            }
            _ if is_opaque(bound) || is_opaque(c) => self.note_handle(&inner, targets),
            _ if len.is_none() && is_too_small(targets, pointer.count, at.flow) => {
                self.mismatch(&inner, targets)
            }
            _ if c_pointer.count == Count::One && is_more_than_one(targets, at.flow) => {
                self.mismatch(&inner, targets)
            }
            _ => {
                let is_aligned = pointer.is_reference || self.idioms.provided_align.is_none();
                let memory = Memory { count: pointer.count, is_aligned };
                let has_room = match len {
                    None if !bare.any(is_byte)
                        && !holds_whole(targets)
                        && self.defer_if_uneven((at, &inner), targets, memory) =>
                    {
                        return;
                    }
                    Some(len) => self.whole_array(&inner, at.flow, targets, len),
                    None if bare.any(is_byte) => false,
                    None => self.targets(&inner, targets),
                };
                if has_room && is_aligned {
                    self.alignments(&inner, targets, c_pointer.target_align, at.flow);
                }
            }
        }
    }

    /// Either pointer may be to the first of several values. Returns whether there is room for C's.
    fn targets(&mut self, at: &At, targets: Sides<Ty<'a>>) -> bool {
        let (c, bound) = targets.map(Ty::unwrapped).split();
        let is_open = |ty: Ty| matches!(ty.kind(), Kind::Array { len: 0, .. });
        let bound_as = |part: Ty<'a>| (at.clone(), Sides { bindings: part, ..targets });
        let (at, pair) = match (c.element(), bound.element()) {
            (Some(one), Some(other)) if is_open(c) || is_open(bound) => {
                if is_byte(one) || is_byte(other) {
                    return true;
                }
                (at.element(), Sides::new(one, other))
            }
            (_, Some(other)) if is_byte(other) && bound.size() >= c.size() => return true,
            (Some(one), Some(other)) if one.size() == other.size() && bound.size() > c.size() => {
                (at.element(), Sides::new(one, other))
            }
            (Some(_), None) if bound.size() != c.size() || !bound.is_record() => {
                let innermost = std::iter::successors(Some(c), |ty| ty.element()).last().unwrap_or(c);
                if is_byte(innermost) && !bound.is_record() {
                    return true;
                }
                let is_whole = bound.is_record() && !innermost.is_record();
                (at.clone(), if is_whole { targets } else { Sides { reference: innermost, ..targets } })
            }
            (None, Some(other)) if is_open(bound) && self.idioms.flattens_arrays && is_word_for(c, other) => {
                return true;
            }
            (None, Some(other)) if is_open(bound) && c.is_record() && is_made_of(c, other) => return true,
            (None, Some(other)) if is_open(bound) || (bound.size() > c.size() && !is_byte(other)) => {
                let part = first_part(bound, c.size()).unwrap_or(other);
                bound_as(if c.is_record() && !part.is_record() { targets.bindings } else { part })
            }
            // As `float *` is bound to a pointer to a struct of three, or a base struct to one that starts with it.
            (None, None)
                if bound.size() > c.size()
                    && may_hold_several(bound)
                    && (c.is_record() || !share_a_field(targets)) =>
            {
                let is_base = |part: &Ty| is_base_of(Sides::new(c, bound), *part);
                bound_as(
                    first_part(bound, c.size())
                        .filter(|it| !c.is_record() || is_base(it))
                        .unwrap_or(targets.bindings),
                )
            }
            _ => (at.clone(), targets),
        };
        self.values(&at, pair);
        !pair.map(Ty::size).differ()
    }

    /// The side that provides the memory must align it at least as the other side expects.
    pub(super) fn alignments(
        &mut self,
        at: &At,
        types: Sides<Ty<'a>>,
        of_typedef: Option<u64>,
        provider: Flow,
    ) {
        let natural = types.map(alignment);
        let Some(bytes) = Sides { reference: of_typedef.or(natural.reference), ..natural }.both() else {
            return;
        };
        let (c, bound) = bytes.split();
        let is_short = match provider {
            _ if let Some(least) = self.idioms.provided_align => {
                provider != Flow::FromC && bound.max(least) < c
            }
            Flow::ToC => bound < c,
            Flow::FromC => c < bound,
            Flow::Both => c != bound,
        };
        if is_short && !types.any(|ty| ty.element().is_some_and(is_byte)) {
            let at = at.in_stand_in_if(self.holders.contains(&types.reference.id));
            let facts =
                Sides::from_fn(|side| Fact::Alignment { bytes: bytes[side], label: types[side].label() });
            let evidence = (natural.reference == Some(c)).then(|| types.map(|ty| Quantity::Align(ty.id)));
            self.report(&at, Rule::Alignment, facts).evidence = evidence;
        }
    }
}

fn is_in_callback(path: &Path) -> bool {
    matches!(path.0.first(), Some(Step::Callback { .. }))
}

pub fn is_opaque(ty: Ty) -> bool {
    matches!(ty.kind(), Kind::Void | Kind::Incomplete) || ty.is_empty()
}

fn stands_for_anything(ty: Ty) -> bool {
    is_opaque(ty) || is_byte(ty)
}

/// A struct may. An `Option` or a slice starts with a tag or an address, which is no first value.
fn may_hold_several(ty: Ty) -> bool {
    matches!(ty.kind(), Kind::Record(record) if record.variants.is_empty())
        && !ty.node().name.starts_with('&')
}

/// Whether a struct holds only numbers like `number`, so that an array of those may stand for it.
fn is_made_of(record: Ty, number: Ty) -> bool {
    let (mut pending, mut seen) = (vec![record], HashSet::new());
    while let Some(ty) = pending.pop() {
        let parts = ty.members().iter().map(|member| ty.to(member.ty)).chain(ty.element());
        pending.extend(parts.filter(|part| seen.insert(part.id)));
        let is_alike = ty.size() == number.size() && is_integer(ty) == is_integer(number);
        if !(ty.is_record() || ty.element().is_some() || (number.scalar().is_some() && is_alike)) {
            return false;
        }
    }
    true
}

/// Whether one integer holds a whole struct, as an `int` holds a colour.
fn is_word_for(c: Ty, number: Ty) -> bool {
    c.is_record() && is_integer(number) && c.size() == number.size()
}

fn alignment(ty: Ty) -> Option<u64> {
    std::iter::successors(Some(ty), |ty| ty.element()).find_map(|ty| ty.node().align)
}

/// Whether the name of `part` says that it is C's type, more than that of the bindings' whole does.
fn is_base_of(targets: Sides<Ty>, part: Ty) -> bool {
    let with_part = Sides { bindings: part, ..targets };
    // C's name may have a prefix or a namespace.
    let is_same = |types: Sides<Ty>| matches!(types.map(record_name).split(), (Some(c), Some(bound)) if c.ends_with(&bound));
    (are_related(with_part) && !are_related(targets)) || (is_same(with_part) && !is_same(targets))
}

/// Whether the bindings' target is an array of C's, or another struct that starts with C's.
fn holds_whole(targets: Sides<Ty>) -> bool {
    let (c, bound) = targets.split();
    let is_whole = |part: Ty| {
        part.wrappers().any(|part| is_base_of(targets, part))
            || bound.element().is_some_and(|it| it.size() == c.size())
    };
    bound.size() > c.size() && first_part(bound, c.size()).is_some_and(is_whole)
}

/// Whether the bindings say that there is one byte or one element, where C has more.
fn is_too_small(targets: Sides<Ty>, count: Count, flow: Flow) -> bool {
    let (c, bound) = targets.map(Ty::unwrapped).split();
    let is_exact = count == Count::One || targets.bindings.element().is_some();
    let is_short = is_exact && bound.scalar().is_some() && bound.size() < c.size();
    match c.kind() {
        // A struct of one byte is an old way to write an opaque type.
        Kind::Record(_) => is_short && flow != Flow::FromC && is_byte(bound) && !targets.bindings.is_record(),
        Kind::Array { .. } => is_short && flow != Flow::FromC,
        _ => is_short && is_byte(bound),
    }
}

/// Whether the bindings see more behind a reference of C++'s than its one value, without providing that memory.
fn is_more_than_one(targets: Sides<Ty>, flow: Flow) -> bool {
    let (c, bound) = targets.map(Ty::unwrapped).split();
    // An object may be the base of a larger one.
    let may_be_derived = targets.reference.is_record() && bound.is_record();
    bound.size() > c.size() && !may_be_derived && (flow != Flow::ToC || bound.scalar().is_some())
}

/// As in `*const char` for `const char *`.
fn is_rusts_char_for_byte(targets: Sides<Ty>) -> bool {
    let (c, bound) = targets.split();
    is_byte(c) && bound.size() == 4 && bound.node().name == "char"
}

/// As in `&&str` for `char *`.
fn is_slice_for_text(targets: Sides<Ty>) -> bool {
    let (c, bound) = targets.split();
    let is_text = |it: &Member| bound.to(it.ty).pointee().is_some_and(|it| is_byte(it) || it.size() == 0);
    is_byte(c) && matches!(bound.members(), [data, len] if is_text(data) && is_integer(bound.to(len.ty)))
}

/// Whether the two lead to the same thing, through different numbers of pointers.
pub fn differ_in_levels(types: Sides<Ty>) -> bool {
    // A struct of C's that holds one pointer is no level, where the bindings name that struct.
    let holds_pointer = |ty: Ty| ty.is_record() && ty.unwrapped().pointee().is_some();
    let pairs = std::iter::successors(Some(types), |pair| pair.map(|ty| ty.unwrapped().pointee()).both());
    if pairs.take(MAX_LEVELS).any(|it| it.map(holds_pointer).split() == (true, false) && are_related(it)) {
        return false;
    }
    let ends = types.map(|ty| {
        let chain = std::iter::successors(Some(ty), |ty| ty.unwrapped().pointee());
        chain.take(MAX_LEVELS).enumerate().last().unwrap_or((0, ty))
    });
    let (levels, ends) = (ends.map(|(levels, _)| levels), ends.map(|(_, ty)| ty));
    let (c_has_more, (c, bound)) = (levels.reference > levels.bindings, ends.split());
    match ends.map(|ty| matches!(ty.kind(), Kind::Void)).split() {
        _ if !levels.differ() => false,
        // An integer that is declared as pointer-sized may hold any pointer.
        _ if c_has_more && matches!(bound.unwrapped().scalar(), Some(Scalar::Isize | Scalar::Usize)) => false,
        // C's `void *` is meant to take anything, pointers included.
        (true, true) => c_has_more,
        (true, false) | (false, true) => false,
        _ if ends.all(is_opaque) => are_related(ends) || c_has_more,
        _ if ends.all(is_integer) => c.size() == bound.size(),
        _ => are_related(ends) || (c.scalar().is_some() && c.scalar() == bound.scalar()),
    }
}
