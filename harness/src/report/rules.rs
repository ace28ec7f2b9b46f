//! The structural rules that a known divergence may cover.
//!
//! A rule describes the shapes that one fault reaches, and no others: whatever else it matched
//! would have its own faults excused. docs/known-divergences.md has the table.

#[cfg(test)]
mod tests;
mod zig;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::{fmt, iter, ptr};

use serde::{Deserialize, Serialize};

use crate::shape::{Layout, Layouts, Parts, Scalar, Signature, Target, Type, View};

/// The size and alignment of a `v128`.
const V128: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// A union of several members that are all one wasm scalar, bare or wrapped.
    UnionOfOneScalar,
    /// A vector of 256 bits or more, bare, wrapped, or overlaid with others of its size.
    WideVector,
    /// A vector under 128 bits, bare or wrapped.
    ShortVector,
    /// A scalar or vector in a wrapper that has an empty field or a one-element array.
    LookedThroughWrapper,
    /// A 16-aligned type that the format passes by value, in a wrapper that lowers its alignment.
    PackedWrapper,
    /// A vector of ten or more slots, bare or wrapped.
    TenSlots,
    /// A 128-bit integer among the variadic arguments, bare or wrapped.
    VariadicInt128,
    /// A `_BitInt` of more than 64 bits among the variadic arguments, bare or wrapped.
    VariadicWideBitInt,
    /// A vector of any size but 128 bits among the variadic arguments, bare or wrapped.
    VariadicOddVector,
    /// A lone scalar that is padded by the alignment of an empty field or of a union.
    PaddedLoneScalar,
    /// A scalar wrapped in a union with an empty member, an array of arrays, or a realigned struct.
    HiddenLoneScalar,
    /// A vector of any size, outside any aggregate.
    BareVector,
    /// An aggregate that holds a vector at any depth.
    VectorField,
    /// An aggregate that C passes by pointer, after the `...`.
    VariadicAggregate,
}

impl Rule {
    fn holds(self, layout: &Layout) -> bool {
        let core = layers(layout).last().unwrap_or(layout);
        match self {
            Rule::UnionOfOneScalar => matches!(core.parts, Parts::Union(_)) && sole_class(core).is_some(),
            Rule::WideVector => layout.size > V128 && sole_class(layout) == Some(Class::Vector),
            Rule::TenSlots => layout.size >= 10 * V128 && class(core) == Some(Class::Vector),
            Rule::VariadicInt128 => matches!(core.integer(), Some(Scalar::I128 | Scalar::U128)),
            Rule::VariadicWideBitInt => matches!(core.integer(), Some(Scalar::BitInt { bits: 65.., .. })),
            Rule::VariadicOddVector => layout.size != V128 && class(core) == Some(Class::Vector),
            Rule::ShortVector => layout.size < V128 && class(core) == Some(Class::Vector),
            Rule::LookedThroughWrapper => {
                let opaque = |layer: &Layout| class(layer).is_none() && layer.fields().count() != 1;
                // One byte of declared padding is a one-element array in C.
                let is_lone_padding =
                    core.size == 1 && class(core).is_none() && occupants(core).next().is_none();
                is_lone_padding || class(core).is_some() && layers(layout).any(opaque)
            }
            Rule::PaddedLoneScalar => zig::has_overlooked_padding(layout),
            Rule::HiddenLoneScalar => zig::hides_its_scalar(layout),
            Rule::BareVector => zig::is_vector(layout),
            Rule::VectorField => zig::has_vector_field(layout),
            Rule::VariadicAggregate => layout.size > 0 && class(core).is_none(),
            Rule::PackedWrapper => {
                let inner = layers(layout).find(|layer| is_primitive(layer) || layer.fields().count() != 1);
                layout.align < V128
                    && inner.is_some_and(|it| is_primitive(it) && it.align >= V128 && it.align == it.size)
            }
        }
    }

    /// Only a fault of the format alone turns on the fields of an intrinsic.
    fn view(self) -> View {
        if self == Rule::PackedWrapper { View::Declared } else { View::Compiled }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Applies rules, each to a declaration once.
pub struct Rules {
    compiled: Layouts,
    declared: Layouts,
    /// Keyed by the address of a named type's layout, which `Layouts` keeps alive.
    done: HashMap<(Rule, usize), bool>,
}

impl Rules {
    pub fn new(target: Target) -> Rules {
        Rules {
            compiled: Layouts::new(target, View::Compiled),
            declared: Layouts::new(target, View::Declared),
            done: HashMap::new(),
        }
    }

    /// Whether a parameter or the result has the rule's shape.
    pub fn covers(&mut self, rule: Rule, signature: &Signature) -> bool {
        if matches!(
            rule,
            Rule::VariadicAggregate
                | Rule::VariadicInt128
                | Rule::VariadicWideBitInt
                | Rule::VariadicOddVector
        ) {
            let mut variadic = signature.params.iter().skip(signature.fixed.unwrap_or(usize::MAX));
            return variadic.any(|ty| self.covers_type(rule, ty));
        }
        signature.types().any(|ty| self.covers_type(rule, ty))
    }

    fn covers_type(&mut self, rule: Rule, ty: &Type) -> bool {
        let layouts = match rule.view() {
            View::Compiled => &mut self.compiled,
            View::Declared => &mut self.declared,
        };
        let Ok(layout) = layouts.of(ty) else { return false };
        if !matches!(ty, Type::Named(_)) {
            return rule.holds(&layout);
        }
        *self.done.entry((rule, Arc::as_ptr(&layout).addr())).or_insert_with(|| rule.holds(&layout))
    }
}

/// With a size, this decides the wasm type. Signs, lanes and pointees play no part.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Integer,
    Float,
    Vector,
}

/// The class of anything but an aggregate.
fn class(layout: &Layout) -> Option<Class> {
    match (&layout.ty, &layout.parts) {
        (Type::Vector { .. }, _) => Some(Class::Vector),
        (Type::Scalar(scalar), _) if scalar.is_float() => Some(Class::Float),
        (_, Parts::Leaf) => Some(Class::Integer),
        (_, Parts::Enum { tag, .. }) if tag.size == layout.size => Some(Class::Integer),
        _ => None,
    }
}

/// Whether the format takes it as a whole, without regard to its fields.
fn is_primitive(layout: &Layout) -> bool {
    class(layout).is_some() || layout.decl().is_some_and(|decl| decl.attributes.intrinsic)
}

/// The fields, members or element that take room.
fn occupants(layout: &Layout) -> impl Iterator<Item = &Layout> {
    let element = match &layout.parts {
        Parts::Array { element, .. } if layout.size > 0 => Some(&**element),
        _ => None,
    };
    layout.fields().map(|field| &*field.layout).chain(element).filter(|part| part.size > 0)
}

/// The type, then each part that alone fills the one before: the wrappers that clang looks through.
fn layers(layout: &Layout) -> impl Iterator<Item = &Layout> {
    iter::successors(Some(layout), |outer| {
        let mut parts = occupants(outer);
        parts.next().filter(|inner| inner.size == outer.size && parts.next().is_none())
    })
}

/// The class that all its leaves share, if each of them fills the whole.
fn sole_class(whole: &Layout) -> Option<Class> {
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
