//! What the three encoders share besides their input: the question, and the ways to decline it.

/// A generation of the format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "run", derive(clap::ValueEnum, serde::Serialize), serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Dialect {
    /// No multi-slot tokens and no `A`.
    SizeOnly,
    /// Adds `l2`, `V2` and `V4`.
    MultiSlot,
    /// Adds `A` for a struct aligned above 8.
    #[default]
    Aligned,
}

/// Why a signature has no string.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The slot count is one digit.
    #[error("a parameter of {slots} slots cannot be encoded: the count is one digit")]
    TooManySlots { slots: u64 },
    /// The encoder could not read its input.
    #[error("malformed input: {0}")]
    Malformed(String),
}
