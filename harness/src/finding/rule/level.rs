//! What a finding under a rule counts as.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Rule;
use crate::finding::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// It is only counted.
    Allow,
    Warn,
    Deny,
}

/// The levels that the user has set.
pub type Levels = BTreeMap<Rule, Level>;

impl Kind {
    pub fn default_level(self) -> Level {
        if self == Kind::Warning { Level::Warn } else { Level::Deny }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
