//! Variables. The two sides share only an address, so the rules are nearly those of a pointer's target.

use super::pointers::{differ_in_levels, is_opaque};
use super::{At, Comparer, Flow};
use crate::declared::graph::Ty;
use crate::finding::{Rule, Sides};

impl<'a> Comparer<'a> {
    pub(super) fn variables(&mut self, at: &At, types: Sides<Ty<'a>>) {
        let at = &at.clone().behind_pointer();
        let (c, bound) = types.map(Ty::unwrapped).split();
        self.note_reached(types);
        let is_pointer = |ty: Ty| ty.unwrapped().pointee().is_some();
        // `char name[]` is the bytes themselves, and `char *name` holds their address.
        let holds_address = |array: Ty, other: Ty| {
            let is_first_element =
                |element: Ty| is_pointer(element) && !differ_in_levels(Sides::new(element, other));
            is_pointer(other) && array.element().is_some_and(|element| !is_first_element(element))
        };
        match (c.element(), bound.element()) {
            _ if holds_address(c, bound) || (holds_address(bound, c) && bound.size() != c.size()) => {
                self.report(at, Rule::ArrayAsPointer, types.map(Ty::fact));
            }
            (None, _) if is_opaque(c) => {}
            _ if is_opaque(bound) => {}
            (Some(one), Some(other)) if c.size() == 0 || bound.size() == 0 => {
                self.values(&at.element(), Sides::new(one, other));
            }
            (Some(one), None) if c.size() != bound.size() => self.values(at, Sides::new(one, types.bindings)),
            _ => {
                self.values(at, types);
                if c.size() == bound.size() {
                    self.alignments(at, types, None, Flow::FromC);
                }
            }
        }
    }
}
