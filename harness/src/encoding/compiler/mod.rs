//! The encoder of an ahead-of-time compiler: it walks the laid-out type graph.

use std::iter;
use std::sync::Arc;

use super::{Dialect, Refusal};
use crate::model::{
    DotnetLayout, Hidden, Lane, Layout, Layouts, Parts, Pointer, Scalar, Signature, Target, Type, ValueType,
    View,
};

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
    let (result, hidden) = as_compiled(signature);
    let result = result.map(&mut lay_out).transpose()?;
    let params = signature.params.iter().map(lay_out).collect::<Result<Vec<_>, _>>()?;
    let tokens = params.iter().map(|layout| parameter_token(layout, dialect, classify));
    let tokens = tokens.collect::<Result<String, _>>()?;
    let pointer = target.address_type();
    if signature.method.is_unboxing_stub {
        let prefix = match (hidden.context, signature.method.has_method_context) {
            (false, _) => "U",
            (true, false) => "UG",
            (true, true) => "UM",
        };
        let result = result.map_or(Passing::Nothing, |layout| classify(&layout));
        let declared = params.iter().map(Arc::as_ref).map(classify);
        return Ok(prefix.to_owned() + &stub_type(result, hidden.continuation, declared, pointer, dialect));
    }
    let mut string = result.map_or_else(|| "v".to_owned(), |layout| result_token(&layout, classify));
    for (present, token) in
        [(hidden.this, 'T'), (hidden.context, letter(pointer)), (hidden.continuation, 'a')]
    {
        string.extend(present.then_some(token));
    }
    string += &tokens;
    string.extend(signature.managed.then_some('p'));
    Ok(string)
}

/// The result and the hidden parameters that a method's body is compiled with.
fn as_compiled(Signature { result, hidden, method, .. }: &Signature) -> (Option<&Type>, Hidden) {
    if method.is_string_constructor {
        return (Some(&Type::Pointer(Pointer::Raw)), Hidden::default());
    }
    let is_async_call = method.asynchrony.map(|it| it.is_variant || (it.has_flag && !it.returns_task));
    (result.as_ref(), Hidden { continuation: is_async_call.unwrap_or(hidden.continuation), ..*hidden })
}

/// The wasm type of an unboxing stub, as its key spells it.
fn stub_type(
    result: Passing,
    has_continuation: bool,
    declared: impl Iterator<Item = Passing>,
    pointer: ValueType,
    dialect: Dialect,
) -> String {
    let (mut spelled, has_buffer) = match result {
        Passing::Nothing => ("v".to_owned(), false),
        Passing::Single(slot) => (letter(slot).to_string(), false),
        Passing::MultiSlot { .. } | Passing::Pointer => ("vr".to_owned(), true),
    };
    // The stack pointer and the box come first, and the entry point last.
    let leading =
        iter::repeat_n(Passing::Pointer, 2 + usize::from(has_buffer) + usize::from(has_continuation));
    for passing in leading.chain(declared).chain([Passing::Pointer]) {
        let (slot, count) = match passing {
            Passing::Nothing => continue,
            Passing::Single(slot) => (slot, 1),
            Passing::MultiSlot { slot, count } if dialect != Dialect::SizeOnly => (slot, count),
            Passing::MultiSlot { .. } | Passing::Pointer => (pointer, 1),
        };
        spelled.extend(iter::repeat_n(letter(slot), count as usize));
    }
    spelled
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
        _ if is_simd(layout) => Passing::Single(ValueType::V128),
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
        Type::Named(decl) if decl.attributes.lane.is_some() => is_simd(layout),
        Type::Named(decl) => decl.attributes.intrinsic,
        ty => matches!(ty, Type::Scalar(_) | Type::Vector { .. }),
    }
}

/// Whether it is a generic vector that wasm has registers for. Any other is an ordinary struct.
pub fn is_simd(layout: &Layout) -> bool {
    let Some(Lane::Scalar(lane)) = layout.decl().and_then(|decl| decl.attributes.lane) else { return false };
    let is_number = !matches!(lane, Scalar::Bool | Scalar::I128 | Scalar::U128 | Scalar::F128);
    is_number && layout.size >= 16 && layout.align == layout.size
}

/// A type whose first leaf is a full vector is split into vectors, and any other into `i64`s.
fn own_slot(layout: &Layout) -> ValueType {
    match &layout.parts {
        Parts::Leaf if matches!(layout.ty, Type::Vector { .. }) && layout.size >= 16 => ValueType::V128,
        _ if is_simd(layout) => ValueType::V128,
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
