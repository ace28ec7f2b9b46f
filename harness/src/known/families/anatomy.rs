//! The words in which families are described.

use std::iter;

use crate::model::{Layout, Parts, Type};

/// The size and alignment of a `v128`.
pub const V128: u64 = 16;

pub fn is_leaf(layout: &Layout) -> bool {
    matches!(layout.parts, Parts::Leaf)
}

pub fn is_vector(layout: &Layout) -> bool {
    matches!(layout.ty, Type::Vector { .. })
}

/// The fields, members or element that take room.
pub fn occupants(layout: &Layout) -> impl Iterator<Item = &Layout> {
    let element = match &layout.parts {
        Parts::Array { element, .. } if layout.size > 0 => Some(&**element),
        _ => None,
    };
    layout.fields().map(|field| &*field.layout).chain(element).filter(|part| part.size > 0)
}

pub fn sole_occupant(layout: &Layout) -> Option<&Layout> {
    let mut parts = occupants(layout);
    parts.next().filter(|_| parts.next().is_none())
}

/// The type, then each part that alone fills the one before: the wrappers that clang looks through.
pub fn layers(layout: &Layout) -> impl Iterator<Item = &Layout> {
    iter::successors(Some(layout), |outer| sole_occupant(outer).filter(|inner| inner.size == outer.size))
}

/// What is inside all the wrappers. clang passes the type by value if this is a leaf.
pub fn core(layout: &Layout) -> &Layout {
    layers(layout).last().unwrap_or(layout)
}
