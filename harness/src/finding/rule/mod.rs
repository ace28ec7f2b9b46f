//! The rules that findings are reported under. Each is one row of the table in `table.rs`.

mod example;
mod level;
mod table;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};

use super::Kind;
use crate::model::{Error, Result, format_err};
pub use level::{Level, Levels};
pub use table::Rule;

/// The Jaro-Winkler similarity from which a name is taken for a misspelt rule.
const MIN_LIKENESS: f64 = 0.8;

pub struct Definition {
    /// What users write. It never changes.
    pub id: &'static str,
    pub group: Group,
    /// The usual kind of its findings. `Warning` makes it a warning by default, and any other an error.
    pub kind: Kind,
    /// One sentence, without a full stop.
    pub summary: &'static str,
    /// What usually mends it, without a last full stop.
    pub fix: &'static str,
    /// How a difference between declarations is worded. `wording::differences` lists the placeholders.
    pub title: &'static str,
    pub cause: &'static str,
}

/// What a rule is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Declarations,
    Calls,
    Binaries,
    Encoders,
    Engines,
    Roots,
    Toolchains,
}

impl Group {
    pub fn heading(self) -> &'static str {
        match self {
            Group::Declarations => "Declarations",
            Group::Calls => "Calls",
            Group::Binaries => "Built binaries",
            Group::Encoders => "Encoders",
            Group::Engines => "Engines",
            Group::Roots => "GC roots",
            Group::Toolchains => "Toolchains",
        }
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(id: &str) -> Result<Rule> {
        let likeness = |rule: &Rule| strsim::jaro_winkler(&id.to_lowercase(), rule.definition().id);
        if let Some(&rule) = Rule::ALL.iter().find(|rule| rule.definition().id == id) {
            return Ok(rule);
        }
        let nearest = Rule::ALL.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let error = match nearest.filter(|rule| likeness(rule) >= MIN_LIKENESS) {
            Some(nearest) => format_err!("there is no rule `{id}`, and the nearest is `{nearest}`"),
            None => format_err!("there is no rule `{id}`"),
        };
        Err(error.with_remedy(match id {
            "warning" | "warnings" => {
                "`--deny-warnings` fails on any warning, and `wasm-abi rules` lists the rules"
            }
            _ => "`wasm-abi rules` lists them",
        }))
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Rule, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.definition().id)
    }
}
