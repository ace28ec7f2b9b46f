//! The encoder that sees only declarations, as .NET's build task does through reflection.
//!
//! It measures each type from its fields and attributes (`measure`), decides how the type is passed
//! (`passing`), and writes its token here. It shares no size or classification code with the other encoders,
//! so that their agreement means something.

mod interop;
mod measure;
mod passing;
#[cfg(test)]
mod tests;
mod unboxing;

pub use interop::check_interop;

use self::measure::{Extent, Measurer};
use self::passing::{Passing, Slot, classify};
use super::{Dialect, Refusal};
use crate::model::{Asynchrony, DotnetLayout, Pointer, Signature, Target, Type};

/// The alignment that every argument has in the argument area, and all that `S` promises.
const AREA_ALIGN: u64 = 8;

/// The signature string of a call, or the refusal of its first parameter that cannot be encoded.
pub fn encode(signature: &Signature, target: Target, dialect: Dialect) -> Result<String, Refusal> {
    let mut measurer = Measurer::new(target);
    let is_factory = signature.method.is_string_constructor;
    let mut string = match &signature.result {
        _ if is_factory => result_token(&Type::Pointer(Pointer::Raw), &mut measurer),
        Some(ty) => result_token(ty, &mut measurer),
        None => "v".to_owned(),
    };
    if signature.hidden.this && !is_factory {
        string.push('T');
    }
    if signature.hidden.context {
        string.push_str(&parameter_token(&Type::Pointer(Pointer::Raw), &mut measurer, dialect)?);
    }
    if takes_continuation(signature) {
        string.push('a');
    }
    for ty in &signature.params {
        string.push_str(&parameter_token(ty, &mut measurer, dialect)?);
    }
    if signature.managed {
        string.push('p');
    }
    if signature.method.is_unboxing_stub {
        let pointer = result_token(&Type::Pointer(Pointer::Raw), &mut measurer);
        return Ok(unboxing::key(signature, &string, &pointer));
    }
    Ok(string)
}

/// Reflection shows only the entry that returns the task, whatever the method's flags say.
fn takes_continuation(signature: &Signature) -> bool {
    match signature.method.asynchrony {
        None => signature.hidden.continuation,
        Some(Asynchrony { returns_task: true, is_variant, .. }) => is_variant,
        Some(Asynchrony { has_flag, .. }) => has_flag,
    }
}

fn result_token(ty: &Type, measurer: &mut Measurer) -> String {
    match classify(ty, measurer) {
        Passing::Nothing => "v".to_owned(),
        Passing::Single(slot) => letter(slot).to_string(),
        Passing::Multiple { .. } | Passing::Indirect => format!("S{}", measurer.measure(ty).size),
    }
}

fn parameter_token(ty: &Type, measurer: &mut Measurer, dialect: Dialect) -> Result<String, Refusal> {
    let Extent { size, align } = measurer.measure(ty);
    match (classify(ty, measurer), dialect) {
        (Passing::Nothing, _) => Ok("e".to_owned()),
        (Passing::Single(slot), _) => Ok(letter(slot).to_string()),
        (Passing::Multiple { slot, slots }, Dialect::MultiSlot | Dialect::Aligned) => match slots {
            0..=9 => Ok(format!("{}{slots}", letter(slot))),
            10.. => Err(Refusal::TooManySlots { slots }),
        },
        (Passing::Indirect, Dialect::Aligned) if align > AREA_ALIGN && !is_marshalled_overlay(ty) => {
            Ok(format!("A{size}"))
        }
        (Passing::Multiple { .. } | Passing::Indirect, _) => Ok(format!("S{size}")),
    }
}

/// A non-blittable explicit struct has its usual alignment as a field, but a pointer's as an argument.
fn is_marshalled_overlay(ty: &Type) -> bool {
    let overlay = Some(DotnetLayout::Explicit { is_blittable: false });
    matches!(ty, Type::Named(decl) if decl.attributes.dotnet_layout == overlay)
}

fn letter(slot: Slot) -> char {
    match slot {
        Slot::I32 => 'i',
        Slot::I64 => 'l',
        Slot::F32 => 'f',
        Slot::F64 => 'd',
        Slot::V128 => 'V',
    }
}
