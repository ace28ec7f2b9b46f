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

pub use interop::check_interop;

use self::measure::{Extent, Measurer};
use self::passing::{Passing, Slot, classify};
use super::{Dialect, Refusal};
use crate::model::{DotnetLayout, Pointer, Signature, Target, Type};

/// The alignment that every argument has in the argument area, and all that `S` promises.
const AREA_ALIGN: u64 = 8;

/// The signature string of a call, or the refusal of its first parameter that cannot be encoded.
pub fn encode(signature: &Signature, target: Target, dialect: Dialect) -> Result<String, Refusal> {
    let mut measurer = Measurer::new(target);
    let mut string = match &signature.result {
        Some(ty) => result_token(ty, &mut measurer),
        None => "v".to_owned(),
    };
    if signature.hidden.this {
        string.push('T');
    }
    if signature.hidden.context {
        string.push_str(&parameter_token(&Type::Pointer(Pointer::Raw), &mut measurer, dialect)?);
    }
    if signature.hidden.continuation {
        string.push('a');
    }
    for ty in &signature.params {
        string.push_str(&parameter_token(ty, &mut measurer, dialect)?);
    }
    if signature.managed {
        string.push('p');
    }
    Ok(string)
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
