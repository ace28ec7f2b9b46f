//! Two types that describe the same bytes.
//!
//! Wrappers are looked through. Signs are no part of this: where one changes what arrives, running the
//! call shows it.

use super::extents::is_blob;
use super::{At, Comparer, Flow, Shared};
use crate::declared::graph::{Enum, Kind, Ty};
use crate::finding::{Rule, Sides, Step};
use crate::model::Scalar;

/// Steps before a pair becomes an owner, which ends a circle of wrapped pointers and bounds the stack.
const MAX_DEPTH: usize = 16;

impl<'a> Comparer<'a> {
    pub(super) fn values(&mut self, at: &At, types: Sides<Ty<'a>>) {
        let bare = types.map(Ty::unwrapped);
        let (c, bound) = bare.split();
        self.note_reached(types);
        // Two records or two arrays are compared part by part, so only libc's own parts are excused.
        let is_split = bare.all(Ty::is_record)
            || matches!((c.kind(), bound.kind()), (Kind::Array { len, .. }, Kind::Array { len: other, .. }) if len == other);
        let at =
            &*at.in_stand_in_if(types.reference.is_stand_in() || (!is_split && self.holders.contains(&c.id)));
        let name = || {
            if c.node().name.is_empty() { Step::Unnamed(at.link.path.clone()) } else { Step::Type(c.label()) }
        };
        match (c.kind(), bound.kind()) {
            _ if at.depth > MAX_DEPTH => {
                self.follow(Shared::Values, at, types, Step::Type(types.reference.label()))
            }
            _ if are_one_private_type(bare) => {}
            // C may reserve room for it.
            (_, Kind::Collection | Kind::Private) if !is_blob(c) => self.mismatch(at, types),
            // A `v128` has no lanes of its own.
            (Kind::Array { is_vector: true, .. }, Kind::Array { is_vector: true, .. })
                if c.size() == bound.size() && bare.any(is_v128) => {}
            _ if self.idioms.flattens_arrays && is_flattened(c, bound) => {}
            (Kind::Pointer(_), Kind::Pointer(_)) => self.pointers(at, bare, None),
            (Kind::Record(_), Kind::Record(_)) => self.follow(Shared::Records, at, types, name()),
            // Elements of two sizes explain arrays of two sizes.
            (Kind::Array { len, element, .. }, Kind::Array { len: other_len, element: other, .. })
                if len == other_len =>
            {
                let elements = Sides::new(c.to(*element), bound.to(*other));
                if *len > 0 || !elements.any(is_byte) {
                    self.values(&at.element(), elements);
                }
            }
            _ if c.size() != bound.size() => self.mismatch(at, types),
            (Kind::Storage, _) | (_, Kind::Collection | Kind::Private) => {}
            (Kind::Record(_), _) => self.follow(Shared::Records, at, types, name()),
            (_, Kind::Storage) => {}
            (Kind::Array { .. }, _) | (_, Kind::Record(_) | Kind::Array { .. }) => {
                self.dimensions(at, bare);
                self.overlay(at, c, 0, bound);
            }
            (Kind::Enum(_), Kind::Enum(_)) => {
                self.follow(Shared::Enums, &at.held_in(types.bindings), bare, name())
            }
            _ if c.size() > 0 => self.scalars(&at.held_in(types.bindings), types),
            _ => {}
        }
    }

    /// Of one size. A pointer may meet an integer, which then serves as a handle.
    fn scalars(&mut self, at: &At, types: Sides<Ty<'a>>) {
        let (c, bound) = types.map(Ty::unwrapped).split();
        // Stable Rust can hold a `long double` only in an integer, so 16 bytes count as no float.
        let is_float = |ty: Ty| matches!(ty.scalar(), Some(Scalar::F32 | Scalar::F64));
        match bound.kind() {
            _ if is_float(c) != is_float(bound) => self.mismatch(at, types),
            Kind::Pointer(pointer) if self.idioms.lends_addresses && pointer.is_reference => {
                let lends_data = bound.to(pointer.target).prototype().is_none();
                if is_count(c) && lends_data {
                    self.report_types(at, Rule::AddressAsInteger, types);
                }
            }
            _ if is_own_target(types) => self.report_types(at, Rule::PointerDepth, types),
            Kind::Enum(Enum { is_closed: true, .. }) => self.narrow(at),
            Kind::Scalar(Scalar::Bool) if c.scalar() != Some(Scalar::Bool) => {
                self.narrow(at);
                if at.flow != Flow::ToC && !self.idioms.converts_bool {
                    self.report_types(at, Rule::BoolRange, types);
                }
            }
            _ => {}
        }
    }
}

impl At {
    /// A union such as `MaybeUninit` is how bindings take any value from C. As the target of a pointer, it only
    /// says that C fills it in.
    fn held_in(&self, holder: Ty) -> At {
        let takes_any = !self.link.is_behind_pointer && holder.wrappers().any(Ty::is_union);
        At { flow: if takes_any { Flow::ToC } else { self.flow }, ..self.clone() }
    }
}

/// `char` or the like, which C lets stand for the bytes of anything.
/// A definition in Rust and its declaration may share a type that C could not.
pub fn are_one_private_type(types: Sides<Ty>) -> bool {
    types.all(Ty::lacks_c_layout) && !types.map(|ty| &ty.node().name).differ()
}

pub fn is_byte(ty: Ty) -> bool {
    matches!(ty.unwrapped().kind(), Kind::Scalar(Scalar::I8 | Scalar::U8))
}

/// Whether one side has an integer, and the other points to just such an integer. Any other may be a handle.
fn is_own_target(types: Sides<Ty>) -> bool {
    let (c, bound) = types.map(Ty::unwrapped).split();
    let points_to = |pointer: Ty, value: Ty| {
        let target = pointer.pointee().and_then(|it| it.unwrapped().scalar());
        target.is_some() && target == value.scalar() && !value.node().name.ends_with("size")
    };
    points_to(c, bound)
        || (points_to(bound, c) && matches!(bound.kind(), Kind::Pointer(it) if it.is_reference))
}

fn is_v128(ty: Ty) -> bool {
    matches!(ty.node().name.as_str(), "v128" | "v128_t")
}

/// Whether an integer of C's is not meant to hold an address. `uintptr_t` and its like are typedefs of `long`.
fn is_count(c: Ty) -> bool {
    let is_long = matches!(c.node().spelling.as_deref(), Some("long" | "unsigned long"));
    is_integer(c) && (!is_long || matches!(c.node().name.as_str(), "size_t" | "ssize_t" | "ptrdiff_t"))
}

/// Whether `bound` is an array of integers with room for C's struct, array of structs or rows of integers.
fn is_flattened(c: Ty, bound: Ty) -> bool {
    let levels = std::iter::successors(Some(c), |ty| ty.element());
    let (depth, innermost) = levels.enumerate().last().unwrap_or((0, c));
    bound.element().is_some_and(|number| number.scalar().is_some() && is_integer(number))
        && c.size() == bound.size()
        && (innermost.is_record() || (depth > 1 && is_integer(innermost)))
}

pub fn is_integer(ty: Ty) -> bool {
    ty.unwrapped().scalar().is_some_and(|scalar| !scalar.is_float())
}
