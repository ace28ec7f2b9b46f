//! The shapes on which the format of signature strings and clang part ways.

use super::anatomy::{V128, core, is_leaf, is_vector, layers};
use crate::model::{Layout, Parts};

pub fn is_short_vector(layout: &Layout) -> bool {
    layout.size < V128 && is_vector(core(layout))
}

pub fn has_ten_slots(layout: &Layout) -> bool {
    layout.size >= 10 * V128 && is_vector(core(layout))
}

/// Whether clang unwraps the type to a scalar, while the signature format does not.
pub fn misses_lone_scalar(compiled: &Layout, in_c: &Layout) -> bool {
    is_leaf(core(in_c)) && !peeled(compiled).is_some_and(is_scalar)
}

pub fn is_packed_wrapper(layout: &Layout) -> bool {
    let is_by_value = |inner: &Layout| is_primitive(inner) && inner.align == inner.size;
    let inner = layers(layout).find(|layer| is_primitive(layer) || !is_wrapper(layer));
    layout.align < V128 && inner.is_some_and(|inner| inner.align >= V128 && is_by_value(inner))
}

/// The type that remains after the format has removed wrappers, or `None` if the innermost wrapper is padded.
fn peeled(layout: &Layout) -> Option<&Layout> {
    layers(layout).find(|layer| !is_wrapper(layer))
}

fn is_wrapper(layout: &Layout) -> bool {
    match &layout.parts {
        Parts::Struct(fields) | Parts::Union(fields) => fields.len() == 1,
        Parts::Array { len, .. } => *len == 1,
        Parts::Leaf | Parts::Enum { .. } => false,
    }
}

fn is_scalar(layout: &Layout) -> bool {
    is_leaf(layout) || matches!(layout.parts, Parts::Enum { .. }) && layout.integer().is_some()
}

/// Whether the format takes it as a whole, without regard to its fields.
fn is_primitive(layout: &Layout) -> bool {
    is_scalar(layout) || layout.decl().is_some_and(|decl| decl.attributes.intrinsic)
}
