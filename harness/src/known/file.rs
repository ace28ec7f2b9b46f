//! The stored form of known divergences.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use semver::VersionReq;
use serde::Deserialize;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserializer};
use toml::Spanned;

use super::{Divergence, Scope, ToolPattern};
use crate::finding::Kind;
use crate::known::rules::Rule;
use crate::model::{Location, Source, SourceError};
use crate::stored::{self, StoredError};

/// The newest format that this release reads.
const FORMAT: u64 = 1;

/// Why a file of known divergences cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum KnownError {
    #[error(transparent)]
    Unreadable(#[from] SourceError),
    #[error(transparent)]
    Stored(#[from] StoredError),
    #[error("{problem}")]
    Invalid { problem: EntryProblem, location: Location },
}

/// What is wrong at one place in the file.
#[derive(Debug, thiserror::Error)]
pub enum EntryProblem {
    #[error("a divergence needs either `covers` or `subject`, and not both")]
    Scope,
    #[error(
        "a divergence with `covers` needs a `toolchain`, unless its only kinds are `encoder` and `collision`"
    )]
    NoToolchain,
    #[error("`versions` and `variant` need a `toolchain` to apply to")]
    NothingToNarrow,
    #[error("a divergence needs a `reason` that is not empty")]
    NoReason,
}

impl KnownError {
    pub fn location(&self) -> Option<&Location> {
        match self {
            KnownError::Invalid { location, .. } => Some(location),
            KnownError::Stored(error) => Some(error.location()),
            KnownError::Unreadable(_) => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KnownFile {
    #[serde(rename = "format")]
    _format: Option<u64>,
    #[serde(default)]
    divergence: Vec<Spanned<StoredDivergence>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredDivergence {
    kind: OneOrMore<Kind>,
    toolchain: Option<String>,
    versions: Option<VersionReq>,
    variant: Option<String>,
    covers: Option<OneOrMore<Rule>>,
    subject: Option<OneOrMore<String>>,
    reason: String,
}

pub fn parse(source: &Arc<Source>) -> Result<Vec<Arc<Divergence>>, KnownError> {
    let document: KnownFile = stored::parse(source, FORMAT)?;
    let entry = |divergence: Spanned<StoredDivergence>| {
        let location = Location { source: source.clone(), span: divergence.span() };
        let entry = divergence.into_inner().into_entry(location.clone());
        entry.map(Arc::new).map_err(|problem| KnownError::Invalid { problem, location })
    };
    document.divergence.into_iter().map(entry).collect()
}

impl StoredDivergence {
    fn into_entry(self, location: Location) -> Result<Divergence, EntryProblem> {
        let StoredDivergence {
            kind: OneOrMore(kinds),
            toolchain,
            versions,
            variant,
            covers,
            subject,
            reason,
        } = self;
        let scope = match (covers, subject) {
            (Some(OneOrMore(rules)), None) => Scope::Rules(rules),
            (None, Some(OneOrMore(subjects))) => Scope::Subjects(subjects),
            _ => return Err(EntryProblem::Scope),
        };
        let tool_pattern = match toolchain {
            Some(name) => Some(ToolPattern { name, versions, variant }),
            None if matches!(scope, Scope::Rules(_))
                && kinds.iter().any(|kind| !matches!(kind, Kind::Encoder | Kind::Collision)) =>
            {
                return Err(EntryProblem::NoToolchain);
            }
            None if versions.is_some() || variant.is_some() => return Err(EntryProblem::NothingToNarrow),
            None => None,
        };
        if reason.trim().is_empty() {
            return Err(EntryProblem::NoReason);
        }
        Ok(Divergence { kinds, tool_pattern, scope, reason: reason.trim().to_owned(), location })
    }
}

/// A name or a list of names. An untagged enum would lose the error that lists the valid ones.
struct OneOrMore<T>(Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMoreVisitor(PhantomData)).map(OneOrMore)
    }
}

struct OneOrMoreVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for OneOrMoreVisitor<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name or a list of at least one")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Vec<T>, E> {
        Ok(vec![T::deserialize(StrDeserializer::<E>::new(name))?])
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, names: A) -> Result<Vec<T>, A::Error> {
        let names = Vec::deserialize(SeqAccessDeserializer::new(names))?;
        if names.is_empty() { Err(de::Error::invalid_length(0, &self)) } else { Ok(names) }
    }
}
