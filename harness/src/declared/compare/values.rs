//! Two types that describe the same bytes.
//!
//! Wrappers are looked through. Signs are no part of this: where one changes what arrives, running the
//! call shows it.

use super::{At, Comparison, Difference, Flow, Rule};
use crate::declared::graph::{Enum, Kind, Ty};
use crate::model::Scalar;

/// Steps before a pair becomes a node, which ends a circle of wrapped pointers and bounds the stack.
const MAX_DEPTH: usize = 16;

impl<'a> Comparison<'a> {
    pub(super) fn values(&mut self, at: &At, types: [Ty<'a>; 2]) {
        let [first, second] = types.map(Ty::unwrapped);
        // Two records or two arrays are compared part by part, so only libc's own parts are excused.
        let is_split = (first.is_record() && second.is_record())
            || matches!([first.kind(), second.kind()], [Kind::Array { len, .. }, Kind::Array { len: other, .. }] if len == other);
        let at =
            &*at.in_stand_in_if(types[0].is_stand_in() || (!is_split && self.holders.contains(&first.id)));
        let name = || if first.node().name.is_empty() { at.link.what.clone() } else { first.label() };
        match (first.kind(), second.kind()) {
            _ if at.depth > MAX_DEPTH => self.follow(Rule::Values, at, types, types[0].label()),
            (Kind::Pointer(_), Kind::Pointer(_)) => self.pointers(at, [first, second], None),
            (Kind::Record(_), Kind::Record(_)) => self.follow(Rule::Records, at, types, name()),
            // Elements of two sizes explain arrays of two sizes.
            (Kind::Array { len, element, .. }, Kind::Array { len: other_len, element: other, .. })
                if len == other_len =>
            {
                let elements = [first.to(*element), second.to(*other)];
                if *len > 0 || !elements.into_iter().any(is_byte) {
                    self.values(&at.element(), elements);
                }
            }
            _ if first.size() != second.size() => self.mismatch(at, types),
            (Kind::Record(_), _) => self.follow(Rule::Records, at, types, name()),
            (Kind::Storage, _) | (_, Kind::Storage) => {}
            (Kind::Array { .. }, _) | (_, Kind::Record(_) | Kind::Array { .. }) => {
                self.overlay(at, first, 0, second);
            }
            (Kind::Enum(_), Kind::Enum(_)) => {
                self.follow(Rule::Enums, &at.held_in(types[1]), [first, second], name());
            }
            _ if first.size() > 0 => self.scalars(&at.held_in(types[1]), types),
            _ => {}
        }
    }

    /// Of one size. A pointer may meet an integer, which then serves as a handle.
    fn scalars(&mut self, at: &At, types: [Ty<'a>; 2]) {
        let [first, second] = types.map(Ty::unwrapped);
        // Stable Rust can hold a `long double` only in an integer, so 16 bytes count as no float.
        let is_float = |ty: Ty| matches!(ty.scalar(), Some(Scalar::F32 | Scalar::F64));
        match second.kind() {
            _ if is_float(first) != is_float(second) => self.mismatch(at, types),
            Kind::Collection => self.mismatch(at, types),
            Kind::Enum(Enum { is_closed: true, .. }) => self.report(at, Difference::narrower()),
            Kind::Scalar(Scalar::Bool) if first.scalar() != Some(Scalar::Bool) => {
                self.report(at, Difference::narrower());
                if at.flow != Flow::ToC && !self.idioms.converts_bool {
                    let text = format!("{}, which allows only 0 and 1", self.contrast_types(at, types));
                    self.report(at, Difference::warning(text));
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
pub fn is_byte(ty: Ty) -> bool {
    matches!(ty.unwrapped().kind(), Kind::Scalar(Scalar::I8 | Scalar::U8))
}

pub fn is_integer(ty: Ty) -> bool {
    ty.unwrapped().scalar().is_some_and(|scalar| !scalar.is_float())
}
