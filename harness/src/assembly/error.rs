//! Why a type cannot be laid out.

use std::sync::Arc;

use super::Type;
use crate::model::limits::Limit;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    #[error("`{ty}` is defined in {assembly}.dll, which is not beside the assembly")]
    MissingAssembly { ty: Type, assembly: Arc<str> },
    #[error("`{ty}` is defined in another assembly: {cause}")]
    UnreadableAssembly { ty: Type, cause: Arc<str> },
    #[error("`{ty}` is not defined in {assembly}.dll")]
    Undefined { ty: Type, assembly: Arc<str> },
    #[error("`{0}` stands for a type argument")]
    Generic(Type),
    /// A runtime would refuse to load it.
    #[error("`{ty}` is not a valid type: {why}")]
    Invalid { ty: Type, why: &'static str },
    /// A runtime would throw at the call, so this is a fault of the declaration.
    #[error("`{ty}` cannot be marshalled: {why}")]
    Unmarshallable { ty: Type, why: &'static str },
    #[error("`{ty}` {why}")]
    Unsupported { ty: Type, why: &'static str },
    #[error("a type is past the limit of {0}")]
    PastLimit(Limit),
    #[error("its generic types expand past the limit")]
    Expansion,
}

impl LayoutError {
    /// Whether a runtime would throw. If not, the declaration may be sound.
    pub fn is_fault(&self) -> bool {
        matches!(self, LayoutError::Unmarshallable { .. } | LayoutError::Invalid { .. })
    }

    /// The same for every type, so that skipped methods can be counted by it.
    pub fn summary(&self) -> &'static str {
        match self {
            LayoutError::MissingAssembly { .. } => "a type's assembly is missing",
            LayoutError::UnreadableAssembly { .. } => "a type's assembly cannot be read",
            LayoutError::Undefined { .. } => "a type is not defined in its assembly",
            LayoutError::Generic(_) => "it is generic",
            LayoutError::Invalid { .. } => "a type is not valid",
            LayoutError::Unmarshallable { .. } => "a type cannot be marshalled",
            LayoutError::Unsupported { .. } => "a type is not supported",
            LayoutError::PastLimit(_) | LayoutError::Expansion => "a type is past a limit",
        }
    }
}
