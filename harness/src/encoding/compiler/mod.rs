//! The encoder of an ahead-of-time compiler: it walks the laid-out type graph.

use super::{Dialect, Refusal};
use crate::model::{DotnetLayout, Layout, Layouts, Parts, Scalar, Signature, Target, Type, ValueType, View};

/// How a value crosses a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Nothing,
    Single(ValueType),
    MultiSlot { slot: ValueType, count: u64 },
    Pointer,
}

type Classify = fn(&Layout) -> Passing;

pub fn encode(signature: &Signature, target: Target, dialect: Dialect) -> Result<String, Refusal> {
    encode_with(signature, target, dialect, classify)
}

/// Tests plant a fault through `classify`.
pub fn encode_with(
    signature: &Signature,
    target: Target,
    dialect: Dialect,
    classify: Classify,
) -> Result<String, Refusal> {
    let mut layouts = Layouts::new(target, View::Declared);
    let mut lay_out = |ty: &Type| layouts.of(ty).map_err(|error| Refusal::Malformed(error.to_string()));
    let mut string = match &signature.result {
        Some(ty) => result_token(&*lay_out(ty)?, classify),
        None => "v".to_owned(),
    };
    let hidden = signature.hidden;
    let context = letter(target.address_type());
    for (present, token) in [(hidden.this, 'T'), (hidden.context, context), (hidden.continuation, 'a')] {
        string.extend(present.then_some(token));
    }
    for ty in &signature.params {
        string += &parameter_token(&*lay_out(ty)?, dialect, classify)?;
    }
    string.extend(signature.managed.then_some('p'));
    Ok(string)
}

fn result_token(layout: &Layout, classify: Classify) -> String {
    match classify(layout) {
        Passing::Nothing => "v".to_owned(),
        Passing::Single(slot) => letter(slot).to_string(),
        Passing::MultiSlot { .. } | Passing::Pointer => format!("S{}", layout.size),
    }
}

fn parameter_token(layout: &Layout, dialect: Dialect, classify: Classify) -> Result<String, Refusal> {
    Ok(match classify(layout) {
        Passing::Nothing => "e".to_owned(),
        Passing::Single(slot) => letter(slot).to_string(),
        Passing::MultiSlot { slot, count } if dialect != Dialect::SizeOnly => match count {
            ..10 => format!("{}{count}", letter(slot)),
            _ => return Err(Refusal::TooManySlots { slots: count }),
        },
        _ if dialect == Dialect::Aligned && layout.align > 8 && keeps_its_alignment(layout) => {
            format!("A{}", layout.size)
        }
        _ => format!("S{}", layout.size),
    })
}

/// A struct with auto layout, or a non-blittable explicit one, has only a pointer's alignment as an argument.
fn keeps_its_alignment(layout: &Layout) -> bool {
    !matches!(
        layout.dotnet_layout(),
        Some(DotnetLayout::Auto | DotnetLayout::Explicit { is_blittable: false })
    )
}

/// `layout` is in the declared view.
pub fn classify(layout: &Layout) -> Passing {
    if layout.size == 0 {
        return Passing::Nothing;
    }
    let slot = own_slot(layout);
    if is_intrinsic(layout) && layout.align == layout.size && layout.size > slot.size() {
        return Passing::MultiSlot { slot, count: layout.size / slot.size() };
    }
    match &layout.parts {
        Parts::Leaf => Passing::Single(leaf_type(layout)),
        Parts::Struct(fields) | Parts::Union(fields) => match fields.as_slice() {
            [only] if only.layout.size == layout.size => classify(&only.layout),
            _ => Passing::Pointer,
        },
        Parts::Enum { tag, .. } if layout.fields().next().is_none() && tag.size == layout.size => {
            classify(tag)
        }
        Parts::Array { element, .. } if element.size == layout.size => classify(element),
        Parts::Enum { .. } | Parts::Array { .. } => Passing::Pointer,
    }
}

/// All scalars count as intrinsic. That affects only the 128-bit ones, since the others fit in one slot.
fn is_intrinsic(layout: &Layout) -> bool {
    match &layout.ty {
        Type::Named(decl) => decl.attributes.intrinsic,
        ty => matches!(ty, Type::Scalar(_) | Type::Vector { .. }),
    }
}

/// A type whose first leaf is a full vector is split into vectors, and any other into `i64`s.
fn own_slot(layout: &Layout) -> ValueType {
    match &layout.parts {
        Parts::Leaf if matches!(layout.ty, Type::Vector { .. }) && layout.size >= 16 => ValueType::V128,
        Parts::Array { element, .. } => own_slot(element),
        Parts::Struct(fields) | Parts::Union(fields) => {
            fields.first().map_or(ValueType::I64, |first| own_slot(&first.layout))
        }
        Parts::Leaf | Parts::Enum { .. } => ValueType::I64,
    }
}

fn leaf_type(leaf: &Layout) -> ValueType {
    match (&leaf.ty, leaf.size) {
        (Type::Scalar(Scalar::F32), _) => ValueType::F32,
        (Type::Scalar(Scalar::F64), _) => ValueType::F64,
        (_, 16) => ValueType::V128,
        (_, 8) => ValueType::I64,
        _ => ValueType::I32,
    }
}

fn letter(slot: ValueType) -> char {
    match slot {
        ValueType::I32 => 'i',
        ValueType::I64 => 'l',
        ValueType::F32 => 'f',
        ValueType::F64 => 'd',
        ValueType::V128 => 'V',
    }
}
