//! The shapes that Zig's faults reach.
//!
//! Zig and clang both pass a wrapper of one scalar as that scalar, but find it in different ways.
//! clang compares sizes. Zig counts fields, and gives up at one whose alignment is raised.

use std::collections::HashSet;
use std::{iter, ptr};

use super::anatomy::{core, is_leaf, is_vector, layers, sole_occupant};
use crate::model::{Layout, Parts};

/// Zig finds a scalar, although there is padding beside it.
pub fn has_overlooked_padding(layout: &Layout) -> bool {
    let inward = iter::successors(Some(layout), |outer| sole_occupant(outer).filter(|_| !stops_zig(outer)));
    inward.last().is_some_and(|inner| is_leaf(inner) && inner.size < layout.size)
}

/// clang finds a scalar, and Zig gives up on the way.
pub fn hides_its_scalar(layout: &Layout) -> bool {
    is_leaf(core(layout)) && layers(layout).any(stops_zig)
}

pub fn has_vector_field(layout: &Layout) -> bool {
    let (mut pending, mut seen) = (vec![layout], HashSet::new());
    while let Some(part) = pending.pop() {
        match &part.parts {
            _ if is_vector(part) => return !is_vector(layout),
            Parts::Array { element, .. } => pending.push(element),
            _ => {
                let fields = part.fields().map(|field| &*field.layout);
                pending.extend(fields.filter(|inner| seen.insert(ptr::from_ref(*inner))));
            }
        }
    }
    false
}

fn stops_zig(layer: &Layout) -> bool {
    let is_raised = |first: &Layout| {
        layer.decl().and_then(|decl| decl.attributes.align).is_some_and(|least| least > first.align)
    };
    match &layer.parts {
        Parts::Array { element, len } => *len != 1 || element.is_array(),
        Parts::Struct(fields) => fields.first().is_some_and(|it| it.layout.size > 0 && is_raised(&it.layout)),
        Parts::Union(members) => members.len() > 1,
        Parts::Leaf | Parts::Enum { .. } => false,
    }
}
