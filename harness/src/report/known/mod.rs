//! Known divergences: faults that are still run and reported, but do not fail a run.

mod file;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

use semver::{Version, VersionReq};

pub use file::KnownError;

use super::rules::Rule;
use super::{Kind, Party};
use crate::shape::{Location, Origin, Source};

/// The built-in entries, then those of each `--known` file.
#[derive(Clone, Debug)]
pub struct Known {
    pub(super) entries: Vec<Arc<Entry>>,
}

/// One `[[divergence]]`.
#[derive(Debug)]
pub struct Entry {
    pub kinds: Vec<Kind>,
    pub culprit: Option<Culprit>,
    pub scope: Scope,
    pub reason: String,
    pub location: Location,
}

/// The parties that an entry is about.
#[derive(Debug)]
pub struct Culprit {
    name: String,
    versions: Option<VersionReq>,
    variant: Option<String>,
}

#[derive(Debug)]
pub enum Scope {
    Rules(Vec<Rule>),
    Subjects(Vec<String>),
}

impl Known {
    #[expect(clippy::expect_used, reason = "the text is embedded, and the tests read it")]
    pub fn built_in() -> Known {
        let text = include_str!("../../../../cases/known.toml").to_owned();
        let source = Source { name: "cases/known.toml".to_owned(), text, origin: Origin::BuiltIn };
        Known { entries: file::parse(&Arc::new(source)).expect("cases/known.toml is valid") }
    }

    pub fn load(paths: &[PathBuf]) -> Result<Known, KnownError> {
        let mut known = Known::built_in();
        for path in paths {
            known.entries.extend(file::parse(&Source::load(path)?)?);
        }
        Ok(known)
    }

    /// The subjects that are known to fail in this way with one of these parties.
    pub fn subjects(&self, kind: Kind, parties: &[Arc<Party>]) -> impl Iterator<Item = &str> {
        let entries =
            self.entries.iter().filter(move |entry| entry.kinds.contains(&kind) && entry.involves(parties));
        let names = entries.flat_map(|entry| match &entry.scope {
            Scope::Subjects(names) => names.as_slice(),
            Scope::Rules(_) => &[],
        });
        names.map(String::as_str)
    }
}

impl Entry {
    /// A built-in entry has no say over a user's own files: there the fault breaks a real program.
    pub fn may_excuse(&self, location: Option<&Location>) -> bool {
        self.location.source.origin == Origin::User
            || location.is_none_or(|location| location.source.origin == Origin::BuiltIn)
    }

    pub fn involves(&self, parties: &[Arc<Party>]) -> bool {
        self.culprit.as_ref().is_none_or(|culprit| parties.iter().any(|party| culprit.is(party)))
    }

    /// The names of its rules or subjects.
    pub fn names(&self) -> Vec<String> {
        match &self.scope {
            Scope::Rules(rules) => rules.iter().map(Rule::to_string).collect(),
            Scope::Subjects(subjects) => subjects.clone(),
        }
    }
}

impl Culprit {
    pub fn is(&self, party: &Party) -> bool {
        // A range never matches a pre-release, but a nightly has the faults of its release.
        let release = Version::new(party.version.major, party.version.minor, party.version.patch);
        let has_variant = |text: &String| party.variant.as_ref().is_some_and(|it| it.contains(text));
        [party.name.as_str(), party.tool()].contains(&self.name.as_str())
            && self.versions.as_ref().is_none_or(|range| range.matches(&release))
            && self.variant.as_ref().is_none_or(has_variant)
    }
}
