//! The shapes that Zig's faults reach.
//!
//! Zig and clang both pass a wrapper of one scalar as that scalar, but find it in different ways.
//! clang compares sizes. Zig counts fields, and gives up at one whose alignment is raised.

use std::collections::HashSet;
use std::{iter, ptr};

use super::{Class, class, layers, occupants};
use crate::shape::{Body, EnumRepr, Layout, Parts};

/// Zig finds a scalar, although there is padding beside it.
pub fn has_overlooked_padding(layout: &Layout) -> bool {
    let inward = iter::successors(Some(layout), |outer| {
        let mut parts = occupants(outer);
        parts.next().filter(|_| parts.next().is_none() && !stops_zig(outer) && !has_spelled_padding(outer))
    });
    inward.last().and_then(scalar_size).is_some_and(|size| size < layout.size)
}

/// clang finds a scalar, and Zig gives up on the way.
pub fn hides_its_scalar(layout: &Layout) -> bool {
    layers(layout).last().and_then(class).is_some() && layers(layout).any(stops_zig)
}

pub fn is_vector(layout: &Layout) -> bool {
    class(layout.unwrapped()) == Some(Class::Vector)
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
    match &layer.parts {
        Parts::Leaf => false,
        Parts::Array { element, len } => *len != 1 || element.is_array(),
        Parts::Struct(fields) => {
            fields.first().is_some_and(|first| first.layout.size > 0 && is_raised(layer, &first.layout))
        }
        Parts::Union(members) => members.len() > 1,
        // Its tag is a field too.
        Parts::Enum { tag, .. } => layer.size > tag.size,
    }
}

/// The size of the scalar that Zig takes it for: a leaf, or the tag of an enum with nothing beside it.
fn scalar_size(core: &Layout) -> Option<u64> {
    match (&core.parts, core.decl().map(|decl| &decl.body)) {
        (Parts::Leaf, _) => Some(core.size),
        (Parts::Enum { tag, variants }, Some(Body::Enum(body))) => {
            let repeats_tag =
                matches!(body.repr, EnumRepr::Primitive(_)) && body.has_fields() && variants.len() > 1;
            (occupants(core).next().is_none() && !repeats_tag && !is_raised(core, tag)).then_some(tag.size)
        }
        _ => None,
    }
}

fn is_raised(owner: &Layout, first: &Layout) -> bool {
    owner.decl().and_then(|decl| decl.attributes.align).is_some_and(|least| least > first.align)
}

/// A declared size or offset becomes a field of its own.
fn has_spelled_padding(layer: &Layout) -> bool {
    let end = layer.fields().map(|field| field.offset + field.layout.size).max();
    layer.fields().any(|it| it.layout.size > 0 && it.offset > 0)
        || end.is_some_and(|end| layer.size > end.next_multiple_of(layer.align))
}
