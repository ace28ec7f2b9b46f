//! How a type crosses a call, whatever the dialect.
//!
//! A type is peeled one exact wrapper at a time, and each level is first asked whether it takes several
//! slots. What remains is a single wasm value or an ordinary aggregate.

use super::measure::{Extent, Measurer};
use crate::model::{Body, Decl, Lane, Scalar, Type};

const I64_BYTES: u64 = 8;
const V128_BYTES: u64 = 16;

/// The type arguments that make a generic vector a vector.
const LANES: [Scalar; 15] = [
    Scalar::I8,
    Scalar::U8,
    Scalar::I16,
    Scalar::U16,
    Scalar::I32,
    Scalar::U32,
    Scalar::I64,
    Scalar::U64,
    Scalar::Isize,
    Scalar::Usize,
    Scalar::CChar,
    Scalar::CLong,
    Scalar::CUlong,
    Scalar::F32,
    Scalar::F64,
];

/// The type of one wasm parameter.
#[derive(Clone, Copy)]
pub enum Slot {
    I32,
    I64,
    F32,
    F64,
    V128,
}

#[derive(Clone, Copy)]
pub enum Passing {
    /// The type has no bytes.
    Nothing,
    Single(Slot),
    Multiple {
        slot: Slot,
        slots: u64,
    },
    /// An ordinary aggregate, behind a pointer.
    Indirect,
}

pub fn classify(ty: &Type, measurer: &mut Measurer) -> Passing {
    let Extent { size, align } = measurer.measure(ty);
    if size == 0 {
        return Passing::Nothing;
    }
    match v128_count(ty, measurer) {
        0 => {}
        1 => return Passing::Single(Slot::V128),
        slots => return Passing::Multiple { slot: Slot::V128, slots },
    }
    if is_intrinsic(ty) && align == size {
        let (slot, width) =
            if starts_with_v128(ty, measurer) { (Slot::V128, V128_BYTES) } else { (Slot::I64, I64_BYTES) };
        if size > width {
            return Passing::Multiple { slot, slots: size / width };
        }
    }
    match ty {
        Type::Scalar(Scalar::F32) => Passing::Single(Slot::F32),
        Type::Scalar(Scalar::F64) => Passing::Single(Slot::F64),
        Type::Scalar(_) | Type::Pointer(_) | Type::Vector { .. } => Passing::Single(match size {
            V128_BYTES => Slot::V128,
            I64_BYTES => Slot::I64,
            _ => Slot::I32,
        }),
        // To reflection, an inline array is a struct whose one field is the element.
        Type::Array { element, len: 1 } => classify(element, measurer),
        Type::Array { .. } => Passing::Indirect,
        Type::Named(decl) => match only_content(decl) {
            Some(content) if measurer.measure(&content).size == size => classify(&content, measurer),
            _ => Passing::Indirect,
        },
    }
}

/// How many `v128`s a generic vector fills, and 0 for any other type.
fn v128_count(ty: &Type, measurer: &mut Measurer) -> u64 {
    let Type::Named(decl) = ty else { return 0 };
    let Extent { size, align } = measurer.measure(ty);
    let has_lanes = matches!(decl.attributes.lane, Some(Lane::Scalar(lane)) if LANES.contains(&lane));
    if has_lanes && align == size { size / V128_BYTES } else { 0 }
}

/// Leaves out the generic vectors, which have a rule of their own.
fn is_intrinsic(ty: &Type) -> bool {
    match ty {
        Type::Scalar(scalar) => matches!(scalar, Scalar::I128 | Scalar::U128 | Scalar::F128),
        Type::Vector { .. } => true,
        Type::Named(decl) => decl.attributes.intrinsic && decl.attributes.lane.is_none(),
        Type::Pointer(_) | Type::Array { .. } => false,
    }
}

/// Whether first fields and array elements lead to a vector that fills a `v128`.
fn starts_with_v128(ty: &Type, measurer: &mut Measurer) -> bool {
    match ty {
        Type::Scalar(_) | Type::Pointer(_) => false,
        Type::Vector { .. } => measurer.measure(ty).size >= V128_BYTES,
        Type::Array { element, .. } => starts_with_v128(element, measurer),
        Type::Named(_) if v128_count(ty, measurer) > 0 => true,
        Type::Named(decl) => match &decl.body {
            Body::Struct(fields) | Body::Union(fields) => {
                fields.first().is_some_and(|first| starts_with_v128(&first.ty, measurer))
            }
            // Every enum layout starts with the tag.
            Body::Enum(_) => false,
        },
    }
}

/// The only field of a struct or union, or the integer of an enum without fields.
fn only_content(decl: &Decl) -> Option<Type> {
    match &decl.body {
        Body::Struct(fields) | Body::Union(fields) => match fields.as_slice() {
            [only] => Some(only.ty.clone()),
            _ => None,
        },
        Body::Enum(body) => (!body.has_fields()).then(|| body.tag().into()),
    }
}
