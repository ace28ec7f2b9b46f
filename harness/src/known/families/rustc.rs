//! The shapes that rustc's faults reach.
//!
//! clang passes an aggregate by value if it has one leaf, which fills it. rustc asks instead whether
//! all its leaves are alike and each fills it, and so finds a scalar in more types.

use std::collections::HashSet;
use std::ptr;

use super::anatomy::{V128, core, is_leaf, occupants};
use crate::model::{Layout, Parts, Type};

/// With a size, this decides the wasm type. Signs, lanes and pointees play no part.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ScalarClass {
    Integer,
    Float,
    Vector,
}

/// rustc finds a scalar, and clang several.
pub fn overlays_one_scalar(layout: &Layout) -> bool {
    !is_leaf(core(layout)) && sole_class(layout).is_some()
}

pub fn wraps_enum(layout: &Layout) -> bool {
    matches!(core(layout).parts, Parts::Enum { .. })
}

pub fn is_wide_vector(layout: &Layout) -> bool {
    layout.size > V128 && sole_class(layout) == Some(ScalarClass::Vector)
}

fn class(layout: &Layout) -> Option<ScalarClass> {
    match layout.ty {
        Type::Vector { .. } => Some(ScalarClass::Vector),
        Type::Scalar(scalar) if scalar.is_float() => Some(ScalarClass::Float),
        _ => is_leaf(layout).then_some(ScalarClass::Integer),
    }
}

/// The class that all its leaves share, if each of them fills the whole.
fn sole_class(whole: &Layout) -> Option<ScalarClass> {
    let (mut pending, mut seen, mut found) = (vec![whole], HashSet::new(), None);
    while let Some(part) = pending.pop() {
        match class(part) {
            _ if part.size != whole.size => return None,
            Some(class) if *found.get_or_insert(class) != class => return None,
            Some(_) => {}
            // Unions of unions reach one declaration by exponentially many paths.
            None => pending.extend(occupants(part).filter(|inner| seen.insert(ptr::from_ref(*inner)))),
        }
    }
    found
}

pub fn has_one_wide_lane(layout: &Layout) -> bool {
    layout.size == V128 && matches!(core(layout).ty, Type::Vector { lanes: 1, .. })
}
