//! Known divergences: faults that are still run and reported, but do not fail a run.

mod families;
mod file;
mod policy;
mod record;
#[cfg(test)]
pub mod tests;
mod verdict;

use std::path::PathBuf;
use std::sync::Arc;

use semver::{Version, VersionReq};

pub use policy::Policy;
pub use verdict::{EntryId, Judged, NOTHING_CHECKED, Report, Summary};

use crate::finding::{Kind, PATH_SEPARATOR, Rule, Tool};
use crate::model::{Location, Origin, Result, Source};
use families::Family;

/// The built-in entries, then those of each `--known` file.
#[derive(Clone, Debug)]
pub struct Known {
    pub entries: Vec<Arc<Divergence>>,
}

/// One `[[divergence]]`.
#[derive(Debug)]
pub struct Divergence {
    /// Empty for any kind, which only an entry with a rule may be.
    pub kinds: Vec<Kind>,
    pub rule: Option<Rule>,
    pub path: Option<String>,
    pub tool_pattern: Option<ToolPattern>,
    pub scope: Covered,
    pub reason: String,
    pub location: Location,
}

/// The tools that an entry is about.
#[derive(Debug)]
pub struct ToolPattern {
    name: String,
    versions: Option<VersionReq>,
    variant: Option<String>,
}

#[derive(Debug)]
pub enum Covered {
    Families(Vec<Family>),
    Subjects(Vec<String>),
}

impl Known {
    #[expect(clippy::expect_used, reason = "the text is embedded, and the tests read it")]
    pub fn built_in() -> Known {
        let text = include_str!("../../../cases/known.toml").to_owned();
        let source = Source { name: "cases/known.toml".to_owned(), text, origin: Origin::BuiltIn };
        Known { entries: file::parse(&Arc::new(source)).expect("cases/known.toml is valid") }
    }

    pub fn load(paths: &[PathBuf]) -> Result<Known> {
        let mut known = Known::built_in();
        for path in paths {
            let source = Source::load(path).map_err(|error| match path.try_exists() {
                Ok(false) => error.with_remedy("correct the path, or create the file with `--write-known`"),
                _ => error,
            })?;
            known.entries.extend(file::parse(&source)?);
        }
        Ok(known)
    }

    /// The subjects that are known to break this rule with one of these tools.
    pub fn subjects(&self, rule: Rule, tools: &[Arc<Tool>]) -> impl Iterator<Item = &str> {
        let kind = rule.definition().kind;
        let entries =
            self.entries.iter().filter(move |entry| entry.is_about(rule, kind) && entry.involves(tools));
        let names = entries.flat_map(|entry| match &entry.scope {
            Covered::Subjects(names) => names.as_slice(),
            Covered::Families(_) => &[],
        });
        names.map(String::as_str)
    }
}

/// A subject as an entry with this rule holds it. Some are files, and the folder of a dependency has its version.
fn stable_subject(rule: Rule, subject: &str) -> &str {
    match rule {
        Rule::LayoutAssertion | Rule::WasiOnlyHeader => {
            subject.rsplit(std::path::is_separator).next().unwrap_or(subject)
        }
        _ => subject,
    }
}

impl Divergence {
    fn is_about(&self, rule: Rule, kind: Kind) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(&kind)) && self.rule.is_none_or(|own| own == rule)
    }

    fn has_path(&self, path: &str) -> bool {
        self.path.as_ref().is_none_or(|own| own.split(PATH_SEPARATOR).any(|it| it == path))
    }

    /// A built-in entry does not excuse a finding in a user's own file: there the fault breaks a real program.
    pub fn may_excuse(&self, location: Option<&Location>) -> bool {
        self.location.source.origin == Origin::User
            || location.is_none_or(|location| location.source.origin == Origin::BuiltIn)
    }

    pub fn involves(&self, tools: &[Arc<Tool>]) -> bool {
        self.tool_pattern.as_ref().is_none_or(|tool_pattern| tools.iter().any(|tool| tool_pattern.is(tool)))
    }

    /// The names of its families or subjects.
    pub fn names(&self) -> Vec<String> {
        match &self.scope {
            Covered::Families(families) => families.iter().map(Family::to_string).collect(),
            Covered::Subjects(subjects) => subjects.clone(),
        }
    }
}

impl ToolPattern {
    pub fn is(&self, tool: &Tool) -> bool {
        // A range never matches a pre-release, but a nightly has the faults of its release.
        let release = Version::new(tool.version.major, tool.version.minor, tool.version.patch);
        let has_variant = |text: &String| tool.variant.as_ref().is_some_and(|it| it.contains(text));
        (self.name == tool.name || self.name == tool.label())
            && self.versions.as_ref().is_none_or(|range| range.matches(&release))
            && self.variant.as_ref().is_none_or(has_variant)
    }
}
