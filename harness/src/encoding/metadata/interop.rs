//! The build task's rule for interop signatures: no multi-slot type, bare or exactly wrapped.

use super::measure::Measurer;
use super::passing::{Passing, classify};
use crate::model::{Result, Signature, Target, bail};

const REASON: &str = "interop signatures allow neither a multi-slot type nor a wrapper that it fills exactly";

/// Refuses the first multi-slot parameter, or else a multi-slot result. A padded wrapper is an ordinary
/// struct, and passes.
pub fn check_interop(signature: &Signature, target: Target) -> Result<()> {
    let mut measurer = Measurer::new(target);
    for (index, ty) in signature.params.iter().enumerate() {
        if let Passing::Multiple { slots, .. } = classify(ty, &mut measurer) {
            bail!("WASM0068: parameter {index} has a type of {slots} slots: {REASON}");
        }
    }
    if let Some(ty) = &signature.result
        && let Passing::Multiple { slots, .. } = classify(ty, &mut measurer)
    {
        bail!("WASM0068: the result has a type of {slots} slots: {REASON}");
    }
    Ok(())
}
