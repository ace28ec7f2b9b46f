//! Variables. The two sides share only an address, so the rules are nearly those of a pointer's target.

use super::pointers::{differ_in_levels, is_opaque};
use super::{At, Comparison, Difference, Flow};
use crate::declared::graph::Ty;

impl<'a> Comparison<'a> {
    pub(super) fn variables(&mut self, at: &At, types: [Ty<'a>; 2]) {
        let at = &at.clone().behind_pointer();
        let [first, second] = types.map(Ty::unwrapped);
        let is_pointer = |ty: Ty| ty.unwrapped().pointee().is_some();
        // `char name[]` is the bytes themselves, and `char *name` holds their address.
        let holds_address = |array: Ty, other: Ty| {
            let is_first_element = |element: Ty| is_pointer(element) && !differ_in_levels([element, other]);
            is_pointer(other) && array.element().is_some_and(|element| !is_first_element(element))
        };
        match [first, second].map(Ty::element) {
            _ if holds_address(first, second)
                || (holds_address(second, first) && second.size() != first.size()) =>
            {
                let text = format!(
                    "{}: one is an array, and the other holds an address",
                    self.contrast_types(at, types)
                );
                self.report(at, Difference::error(text));
            }
            [None, _] if is_opaque(first) => {}
            [_, None] if is_opaque(second) => {}
            [Some(one), Some(other)] if first.size() == 0 || second.size() == 0 => {
                if !is_opaque(second) {
                    self.values(&at.element(), [one, other]);
                }
            }
            [Some(one), None] if first.size() != second.size() => self.values(at, [one, types[1]]),
            [None, Some(_)] if is_opaque(second) => {}
            _ => {
                self.values(at, types);
                if first.size() == second.size() {
                    self.alignments(at, types, None, Flow::FromC);
                }
            }
        }
    }
}
