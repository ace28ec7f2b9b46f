//! Why a call did not return: a fault of the code under test, or a failure of the harness.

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

/// A failure of the harness. It says nothing about the code under test, so it ends the run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InternalError {
    #[error("internal error: {0}")]
    OutOfBounds(#[from] OutOfBounds),
    #[error("internal error: a value of {sent} bytes was compared with {received} bytes")]
    Length { sent: usize, received: usize },
    #[error("internal error: {size} bytes at offset {offset} lie outside a value of {len} bytes")]
    OutsideValue { offset: u64, size: u64, len: usize },
    #[error("internal error: {given} wasm values were given where {expected} are expected")]
    Arity { given: usize, expected: usize },
    #[error("internal error: {0} is missing")]
    Missing(String),
    #[error("internal error: the engine failed: {0}")]
    Engine(String),
}

/// An access by the host. `?` makes it an [`InternalError`].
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
    Internal(#[from] InternalError),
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
    pub fn into_trap(self) -> Result<Trap, InternalError> {
        match self {
            CallError::Trap(trap) => Ok(trap),
            CallError::Internal(error) => Err(error),
        }
    }
}

impl From<OutOfBounds> for CallError {
    fn from(access: OutOfBounds) -> CallError {
        CallError::Internal(access.into())
    }
}

impl From<wasmtime::Error> for InternalError {
    fn from(error: wasmtime::Error) -> InternalError {
        InternalError::Engine(format!("{error:#}"))
    }
}

impl From<wasmtime::Error> for CallError {
    fn from(error: wasmtime::Error) -> CallError {
        match (error.downcast_ref::<CallError>(), error.downcast_ref::<wasmtime::Trap>()) {
            (Some(from_host), _) => from_host.clone(),
            (_, Some(wasmtime::Trap::OutOfFuel)) => Trap::OutOfTime.into(),
            (_, Some(trap)) => Trap::Other(trap.to_string()).into(),
            _ => InternalError::from(error).into(),
        }
    }
}
