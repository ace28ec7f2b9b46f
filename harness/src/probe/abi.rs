//! The rules of the wasm C ABI (`BasicCABI.md` in WebAssembly/tool-conventions) that shape a probe.
//!
//! A probe is the reference that the encoders are compared with, so it takes nothing from them.

use crate::model::{Layout, Parts, Type};

pub const V128_BYTES: u64 = 16;

/// Whether a managed call returns it through a buffer. `declared` is in the declared view.
///
/// The rule is C's, that only one wasm value is returned directly, except that a managed call does not
/// look past empty fields. The native probe of such a type shows that difference.
pub fn needs_result_buffer(declared: &Layout) -> bool {
    let is_one_value = singleton(declared).is_some_and(|scalar| wasm_values(scalar) == 1);
    declared.size > 0 && !(is_one_value && is_scalar_or_wrapper(declared)) && !stands_for_v128(declared)
}

/// Whether it is, or exactly wraps, a generic vector whose counterpart in C is a `v128`.
fn stands_for_v128(layout: &Layout) -> bool {
    let counterpart =
        layout.decl().filter(|it| it.attributes.lane.is_some()).map(|it| &it.attributes.counterpart);
    layout.size == V128_BYTES
        && match (&layout.parts, counterpart) {
            (_, Some(Some(Type::Vector { .. }))) => true,
            (Parts::Array { element, .. }, _) => stands_for_v128(element),
            (Parts::Struct(fields) | Parts::Union(fields), _) => {
                matches!(fields.as_slice(), [only] if stands_for_v128(&only.layout))
            }
            (Parts::Leaf | Parts::Enum { .. }, _) => false,
        }
}

fn is_scalar_or_wrapper(layout: &Layout) -> bool {
    match &layout.parts {
        Parts::Leaf => true,
        Parts::Array { element, .. } => is_scalar_or_wrapper(element),
        Parts::Enum { .. } => layout.fields().next().is_none(),
        Parts::Struct(fields) | Parts::Union(fields) => {
            matches!(fields.as_slice(), [only] if is_scalar_or_wrapper(&only.layout))
        }
    }
}

/// How many wasm parameters C takes for it, at most.
pub fn parameter_count(layout: &Layout) -> u64 {
    singleton(layout).map_or(1, wasm_values)
}

/// Whether C passes it as several `v128` parameters.
pub fn is_wide_vector(layout: &Layout) -> bool {
    singleton(layout).is_some_and(|it| matches!(it.ty, Type::Vector { .. }) && it.size > V128_BYTES)
}

/// The alignment of the buffer in which C returns it. A wrapper is returned as its scalar, which may need less.
pub fn result_buffer_align(layout: &Layout) -> u64 {
    singleton(layout).map_or(layout.align, |scalar| scalar.align.min(layout.align))
}

/// The scalar or vector that C passes in place of the type: the only thing in it, with no padding around.
fn singleton(layout: &Layout) -> Option<&Layout> {
    let only = match &layout.parts {
        Parts::Leaf => return Some(layout),
        Parts::Array { element, .. } => element,
        Parts::Enum { tag, .. } if layout.fields().all(|field| field.layout.size == 0) => tag,
        Parts::Enum { .. } => return None,
        Parts::Struct(fields) | Parts::Union(fields) => {
            let mut nonempty = fields.iter().filter(|field| field.layout.size > 0);
            &nonempty.next().filter(|_| nonempty.next().is_none())?.layout
        }
    };
    singleton(only).filter(|scalar| scalar.size == layout.size)
}

fn wasm_values(scalar: &Layout) -> u64 {
    scalar.size.div_ceil(if matches!(scalar.ty, Type::Vector { .. }) { V128_BYTES } else { 8 })
}
