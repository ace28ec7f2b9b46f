//! What a case file asks to have checked.

use super::{Location, Signature, Type};

/// The subjects of one file.
#[derive(Clone, Debug, Default)]
pub struct Cases {
    pub subjects: Vec<Subject>,
    pub callbacks: Vec<Callback>,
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

/// A function-pointer type, where it is written.
#[derive(Clone, Debug)]
pub struct Callback {
    /// Such as `Ops::on_close`.
    pub name: String,
    pub location: Location,
    /// `None` if the function has Rust's own ABI.
    pub signature: Option<Signature>,
    /// The subjects and variables that lead to it. There is at least one.
    pub reached_by: Vec<(String, Location)>,
}

/// Something valid that cannot be checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Skipped {
    pub subject: String,
    pub reason: String,
}
