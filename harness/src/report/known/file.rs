//! The stored form of known divergences. A file that opens today must open in every later release.

use std::fs::File;
use std::io::{self, Read};
use std::marker::PhantomData;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, str};

use semver::VersionReq;
use serde::Deserialize;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserializer};
use toml::Spanned;

use super::{Culprit, Entry, Scope};
use crate::report::Kind;
use crate::report::rules::Rule;
use crate::shape::{Location, Origin, Source};

/// The newest format that this release reads.
const FORMAT: u64 = 1;

/// The same as for case text.
const MAX_BYTES: u64 = 16 << 20;

/// Why a file of known divergences cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum KnownError {
    #[error("cannot read `{path}`: {cause}")]
    Unreadable { path: String, cause: io::Error },
    #[error("`{path}` is past the limit of 16 MiB for a file of known divergences")]
    TooLarge { path: String },
    #[error("`{path}` is not UTF-8 text; save it as UTF-8")]
    NotUtf8 { path: String },
    #[error("{problem}")]
    Invalid { problem: Problem, location: Location },
}

/// What is wrong at one place in the file.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Toml(String),
    #[error("this file is in format {0}, but this release reads up to format {FORMAT}; upgrade wasm-abi")]
    LaterFormat(u64),
    #[error("a divergence needs either `covers` or `subject`, and not both")]
    Scope,
    #[error("a divergence needs a `toolchain`, unless its only kinds are `encoder` and `collision`")]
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
            _ => None,
        }
    }
}

/// Read first and alone, since a later format may have keys that this one refuses.
#[derive(Deserialize)]
struct Header {
    format: Option<Spanned<std::num::NonZeroU64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "format")]
    _format: Option<u64>,
    #[serde(default)]
    divergence: Vec<Spanned<Divergence>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Divergence {
    kind: OneOrMore<Kind>,
    toolchain: Option<String>,
    versions: Option<VersionReq>,
    variant: Option<String>,
    covers: Option<OneOrMore<Rule>>,
    subject: Option<OneOrMore<String>>,
    reason: String,
}

pub fn read(path: &Path) -> Result<Source, KnownError> {
    let name = path.display().to_string();
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Err(cause) => return Err(KnownError::Unreadable { path: name, cause }),
        Ok(len) if len as u64 > MAX_BYTES => return Err(KnownError::TooLarge { path: name }),
        Ok(_) => {}
    }
    let Ok(text) = str::from_utf8(&bytes) else { return Err(KnownError::NotUtf8 { path: name }) };
    Ok(Source { name, text: text.trim_start_matches('\u{feff}').to_owned(), origin: Origin::User })
}

pub fn parse(source: Source) -> Result<Vec<Arc<Entry>>, KnownError> {
    let source = Arc::new(source);
    let at = |span: Range<usize>| Location { source: source.clone(), span };
    let invalid = |problem, span| KnownError::Invalid { problem, location: at(span) };
    let malformed = |error: toml::de::Error| {
        invalid(Problem::Toml(error.message().to_owned()), error.span().unwrap_or_default())
    };

    let header: Header = toml::from_str(&source.text).map_err(malformed)?;
    if let Some(format) = header.format.filter(|format| format.get_ref().get() > FORMAT) {
        return Err(invalid(Problem::LaterFormat(format.get_ref().get()), format.span()));
    }
    let document: Document = toml::from_str(&source.text).map_err(malformed)?;
    let entry = |divergence: Spanned<Divergence>| {
        let span = divergence.span();
        let entry = divergence.into_inner().into_entry(at(span.clone()));
        entry.map(Arc::new).map_err(|problem| invalid(problem, span))
    };
    document.divergence.into_iter().map(entry).collect()
}

impl Divergence {
    fn into_entry(self, location: Location) -> Result<Entry, Problem> {
        let Divergence { kind: OneOrMore(kinds), toolchain, versions, variant, covers, subject, reason } =
            self;
        let scope = match (covers, subject) {
            (Some(OneOrMore(rules)), None) => Scope::Rules(rules),
            (None, Some(OneOrMore(subjects))) => Scope::Subjects(subjects),
            _ => return Err(Problem::Scope),
        };
        let culprit = match toolchain {
            Some(name) => Some(Culprit { name, versions, variant }),
            None if kinds.iter().any(|kind| !matches!(kind, Kind::Encoder | Kind::Collision)) => {
                return Err(Problem::NoToolchain);
            }
            None if versions.is_some() || variant.is_some() => return Err(Problem::NothingToNarrow),
            None => None,
        };
        if reason.trim().is_empty() {
            return Err(Problem::NoReason);
        }
        Ok(Entry { kinds, culprit, scope, reason: reason.trim().to_owned(), location })
    }
}

/// A name or a list of names. An untagged enum would lose the error that lists the valid ones.
struct OneOrMore<T>(Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Names(PhantomData)).map(OneOrMore)
    }
}

struct Names<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Names<T> {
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
