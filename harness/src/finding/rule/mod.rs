//! The rules that findings are reported under. Each is one row of the table in `table.rs`.

mod table;

use std::fmt;

use super::Kind;
pub use table::Rule;

pub struct Definition {
    /// What users write. It never changes.
    pub id: &'static str,
    pub group: Group,
    /// The usual kind of its findings. `Warning` makes it a warning by default, and any other an error.
    pub kind: Kind,
    /// One sentence, without a full stop.
    pub summary: &'static str,
    /// How a difference between declarations is worded. `wording::differences` lists the placeholders.
    pub title: &'static str,
    pub cause: &'static str,
}

/// What a rule is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Declarations,
    Calls,
    Binaries,
    Encoders,
    Engines,
    Roots,
    Toolchains,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.definition().id)
    }
}
