//! Array parameters, and the dimensions of arrays.

use super::overlay::sampled;
use super::values::is_byte;
use super::{At, Comparer, Flow};
use crate::declared::graph::{Count, Ty};
use crate::finding::{Fact, Rule, Sides};

impl<'a> Comparer<'a> {
    /// C declares `len` elements, and the bindings' target stands for all of them. `flow` is that of the pointer.
    /// Returns whether there is room for them.
    pub(super) fn whole_array(&mut self, at: &At, flow: Flow, targets: Sides<Ty<'a>>, len: u64) -> bool {
        let (c, bound) = targets.split();
        let size = c.size().saturating_mul(len);
        let facts = || Sides::new(Fact::Array { len, element: c.label() }, bound.fact());
        let other = bound.unwrapped().element();
        let has_len = other.is_some_and(|it| it.size().saturating_mul(len) == bound.size());
        if bound.size() < size {
            let rule = if flow == Flow::FromC { Rule::PartialType } else { Rule::ShortArray };
            self.report(at, rule, facts());
            return false;
        }
        match other {
            Some(other) if has_len || (other.size() == c.size() && !is_byte(c)) => {
                self.values(&at.element(), Sides::new(c, other));
            }
            _ if bound.size() > size && flow == Flow::FromC => {}
            _ if is_byte(c) => {}
            _ if other.is_some() && are_transposed(Sides::new(c, other.unwrap_or(bound))) => {
                self.report(at, Rule::ArrayShape, facts());
            }
            _ => self.elements(at, c, len, bound),
        }
        let is_resized = has_len && bound.size() != size;
        if bound.size() > size && flow == Flow::FromC && !is_resized {
            self.report(at, Rule::TypeSize, facts());
        }
        !is_resized && !is_byte(c)
    }

    /// Compares the first `len` elements of C's with what `whole` has in their bytes.
    pub(super) fn elements(&mut self, at: &At, element: Ty<'a>, len: u64, whole: Ty<'a>) {
        let before = self.differences.len();
        for index in sampled(len) {
            if self.differences.len() == before {
                self.overlay(&at.element(), element, index * element.size(), whole);
            }
        }
    }

    /// Two arrays of one size, with different lengths.
    pub(super) fn dimensions(&mut self, at: &At, arrays: Sides<Ty<'a>>) {
        if arrays.map(Ty::element).both().is_some_and(are_transposed) {
            self.report_types(at, Rule::ArrayShape, arrays);
        }
    }
}

/// Whether the bindings' target is all the memory that there is, and not the first of several values.
pub fn stands_for_all(targets: Sides<Ty>, count: Count) -> bool {
    let (c, bound) = targets.split();
    let is_aggregate = bound.unwrapped().is_record() || bound.wrappers().any(|ty| ty.element().is_some());
    let is_array_of_one = bound.element().is_some() && c.element().is_none() && !c.is_record();
    match count {
        _ if c.size() == 0 || bound.size() == 0 => false,
        Count::One => true,
        Count::Several => false,
        Count::Unknown => is_aggregate && (bound.size() != c.size() || is_array_of_one),
    }
}

/// Whether arrays of these elements each have rows that the other lacks. Leaving a dimension out only flattens.
fn are_transposed(elements: Sides<Ty>) -> bool {
    let (c, bound) = elements.map(row_sizes).split();
    !c.iter().all(|size| bound.contains(size)) && !bound.iter().all(|size| c.contains(size))
}

fn row_sizes(element: Ty) -> Vec<u64> {
    let levels = std::iter::successors(Some(element.unwrapped()), |ty| Some(ty.element()?.unwrapped()));
    levels.filter(|ty| ty.is_record() || ty.element().is_some()).map(Ty::size).collect()
}
