//! Why a call did not return: a fault of the code under test, or a failure of the harness.

use crate::model::{Error, Result};

const BAD_POINTER: &str = "it passes a bad pointer";

/// A fault of the code under test, which becomes a finding.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trap {
    /// Time is counted in instructions, so a busy machine raises no false alarm.
    #[error("it does not return")]
    OutOfTime,
    #[error("{0}")]
    Other(String),
}

/// An access by the host. `?` makes it an internal error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {len} bytes at {address:#x} lie outside the memory")]
pub struct OutOfBounds {
    pub address: u64,
    pub len: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    #[error(transparent)]
    Trap(#[from] Trap),
    #[error(transparent)]
    Internal(#[from] Error),
}

impl Trap {
    pub fn undefined(import: &str) -> Trap {
        Trap::Other(format!("it calls `{import}`, which nothing defines"))
    }

    /// Whether an access went astray, as one does when a value is taken for an address.
    pub fn is_bad_access(&self) -> bool {
        let out_of_bounds = wasmtime::Trap::MemoryOutOfBounds.to_string();
        matches!(self, Trap::Other(text) if *text == out_of_bounds || text.starts_with(BAD_POINTER))
    }

    /// For an access through an address that the code under test chose.
    pub fn bad_pointer(access: OutOfBounds) -> Trap {
        Trap::Other(format!("{BAD_POINTER}: {access}"))
    }
}

impl CallError {
    /// The trap to report, or the error that ends the run.
    pub fn into_trap(self) -> Result<Trap> {
        match self {
            CallError::Trap(trap) => Ok(trap),
            CallError::Internal(error) => Err(error),
        }
    }
}

impl From<OutOfBounds> for Error {
    fn from(access: OutOfBounds) -> Error {
        Error::internal(access)
    }
}

impl From<OutOfBounds> for CallError {
    fn from(access: OutOfBounds) -> CallError {
        CallError::Internal(access.into())
    }
}

impl From<wasmtime::Error> for Error {
    fn from(error: wasmtime::Error) -> Error {
        Error::internal(format_args!("the engine failed: {error:#}"))
    }
}

impl From<wasmtime::Error> for CallError {
    fn from(error: wasmtime::Error) -> CallError {
        match (error.downcast_ref::<CallError>(), error.downcast_ref::<wasmtime::Trap>()) {
            (Some(from_host), _) => from_host.clone(),
            (_, Some(wasmtime::Trap::OutOfFuel)) => Trap::OutOfTime.into(),
            (_, Some(trap)) => Trap::Other(trap.to_string()).into(),
            _ => Error::from(error).into(),
        }
    }
}
