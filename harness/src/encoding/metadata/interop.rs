//! The build task's rule for interop signatures: no multi-slot type, bare or exactly wrapped.

use super::measure::Measurer;
use super::passing::{Passing, classify};
use crate::model::{Signature, Target};

const REASON: &str = "interop signatures allow neither a multi-slot type nor a wrapper that it fills exactly";

/// Where a signature breaks the `WASM0068` rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InteropError {
    /// The declared parameter at `index`, counted from 0, is multi-slot.
    #[error("WASM0068: parameter {index} has a type of {slots} slots: {REASON}")]
    Parameter { index: usize, slots: u64 },
    /// The result is multi-slot.
    #[error("WASM0068: the result has a type of {slots} slots: {REASON}")]
    Result { slots: u64 },
}

/// Refuses the first multi-slot parameter, or else a multi-slot result. A padded wrapper is an ordinary
/// struct, and passes.
pub fn check_interop(signature: &Signature, target: Target) -> Result<(), InteropError> {
    let mut measurer = Measurer::new(target);
    for (index, ty) in signature.params.iter().enumerate() {
        if let Passing::Multiple { slots, .. } = classify(ty, &mut measurer) {
            return Err(InteropError::Parameter { index, slots });
        }
    }
    if let Some(ty) = &signature.result
        && let Passing::Multiple { slots, .. } = classify(ty, &mut measurer)
    {
        return Err(InteropError::Result { slots });
    }
    Ok(())
}
