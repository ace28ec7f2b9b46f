//! The programs that a finding is about.

use std::fmt;

use semver::Version;

/// A compiler, engine or encoder, as findings and known divergences name it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tool {
    /// Such as `clang` or `rustc`.
    pub name: String,
    pub version: Version,
    /// What sets it apart from another of that name and version, such as its flags.
    pub variant: Option<String>,
    /// The compiler rejected a wide vector, and was given a function with several `v128` parameters instead.
    pub splits_vectors: bool,
}

impl Tool {
    pub fn new(name: impl Into<String>, version: Version, variant: Option<String>) -> Tool {
        Tool { name: name.into(), version, variant, splits_vectors: false }
    }

    /// Its name in reports: `rustc`, or `rustc-slots` where it splits vectors.
    pub fn label(&self) -> String {
        format!("{}{}", self.name, if self.splits_vectors { "-slots" } else { "" })
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.label(), self.version)?;
        self.variant.iter().try_for_each(|variant| write!(f, " ({variant})"))
    }
}
