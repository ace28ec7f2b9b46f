//! What a case file asks to have checked.

use std::ops::Range;
use std::sync::Arc;

use super::{Signature, Type};

/// The subjects of one file.
#[derive(Clone, Debug, Default)]
pub struct Cases {
    pub subjects: Vec<Subject>,
    pub skipped: Vec<Skipped>,
}

/// A declared function, or a type that no function of its file reaches.
#[derive(Clone, Debug)]
pub struct Subject {
    pub name: String,
    /// Where its name stands.
    pub location: Location,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// Checked as written.
    Function(Signature),
    /// Checked in the standard arrangements.
    Type(Type),
}

/// Something valid that cannot be checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Skipped {
    pub subject: String,
    pub reason: String,
}

/// A text that findings and errors point into.
#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
    pub origin: Origin,
}

/// Who wrote a source. The built-in known divergences excuse all but users' own files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    BuiltIn,
    User,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub source: Arc<Source>,
    /// In bytes of the source's text.
    pub span: Range<usize>,
}

#[cfg(test)]
impl Location {
    /// The line and the column in characters, both from 1.
    pub fn line_and_column(&self) -> (usize, usize) {
        let before = self.source.text.get(..self.span.start).unwrap_or_default();
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }
}
