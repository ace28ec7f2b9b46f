//! The shapes that go astray behind `...`.
//!
//! A caller lays out the values that it would have passed, each at the alignment of its LLVM type.
//! `va_arg` goes by the size and alignment of the C type. These are the types for which the two differ.

use super::anatomy::{V128, core, is_leaf, is_vector};
use crate::model::{Layout, Scalar};

/// Every variadic argument is aligned to at least this.
const SLOT: u64 = 4;

pub fn is_int128(layout: &Layout) -> bool {
    matches!(core(layout).integer(), Some(Scalar::I128 | Scalar::U128))
}

pub fn is_wide_bit_int(layout: &Layout) -> bool {
    matches!(core(layout).integer(), Some(Scalar::BitInt { bits: 65.., .. }))
}

pub fn is_odd_vector(layout: &Layout) -> bool {
    layout.size != V128 && is_vector(core(layout))
}

pub fn is_aligned_empty(layout: &Layout) -> bool {
    layout.size == 0 && layout.align > SLOT
}

pub fn is_packed_scalar(layout: &Layout) -> bool {
    let scalar = core(layout);
    is_leaf(scalar) && layout.align.max(SLOT) < scalar.align.min(V128)
}

pub fn is_realigned_float(layout: &Layout) -> bool {
    let scalar = core(layout);
    is_leaf(scalar) && !is_vector(scalar) && scalar.integer().is_none() && layout.align > scalar.align
}

pub fn is_aggregate(layout: &Layout) -> bool {
    layout.size > 0 && !is_leaf(core(layout))
}
