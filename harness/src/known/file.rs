//! The stored form of known divergences.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use semver::VersionReq;
use serde::Deserialize;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserializer};
use toml::Spanned;

use super::{Covered, Divergence, ToolPattern};
use crate::finding::{Kind, Rule};
use crate::known::families::Family;
use crate::model::{Location, Result, Source, bail};
use crate::stored;

/// The newest format that this release reads.
const FORMAT: u64 = 1;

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
    kind: Option<OneOrMore<Kind>>,
    toolchain: Option<String>,
    versions: Option<VersionReq>,
    variant: Option<String>,
    covers: Option<OneOrMore<Family>>,
    subject: Option<OneOrMore<String>>,
    rule: Option<Rule>,
    path: Option<String>,
    reason: String,
}

pub fn parse(source: &Arc<Source>) -> Result<Vec<Arc<Divergence>>> {
    let document: KnownFile = stored::parse(source, FORMAT)?;
    let entry = |divergence: Spanned<StoredDivergence>| {
        let location = Location { source: source.clone(), span: divergence.span() };
        let entry = divergence.into_inner().into_entry(location.clone());
        entry.map(Arc::new).map_err(|problem| problem.at(location))
    };
    document.divergence.into_iter().map(entry).collect()
}

impl StoredDivergence {
    fn into_entry(self, location: Location) -> Result<Divergence> {
        let StoredDivergence { kind, toolchain, versions, variant, covers, subject, rule, path, reason } =
            self;
        let kinds = kind.map_or(Vec::new(), |OneOrMore(kinds)| kinds);
        match rule {
            None if kinds.is_empty() => bail!("a divergence needs a `kind` or a `rule`"),
            None if path.is_some() => bail!("a divergence with a `path` needs a `rule`"),
            Some(_) if subject.is_none() => bail!("a divergence with a `rule` needs a `subject`"),
            _ => {}
        }
        let scope = match (covers, subject) {
            (Some(OneOrMore(families)), None) => Covered::Families(families),
            (None, Some(OneOrMore(subjects))) => Covered::Subjects(subjects),
            _ => bail!("a divergence needs either `covers` or `subject`, and not both"),
        };
        let tool_pattern = match toolchain {
            Some(name) => Some(ToolPattern { name, versions, variant }),
            None if matches!(scope, Covered::Families(_))
                && kinds.iter().any(|kind| !matches!(kind, Kind::Encoder | Kind::Collision)) =>
            {
                bail!(
                    "a divergence with `covers` needs a `toolchain`, unless its only kinds are `encoder` and `collision`"
                );
            }
            None if versions.is_some() || variant.is_some() => {
                bail!("`versions` and `variant` need a `toolchain` to apply to")
            }
            None => None,
        };
        if reason.trim().is_empty() {
            bail!("a divergence needs a `reason` that is not empty");
        }
        Ok(Divergence { kinds, rule, path, tool_pattern, scope, reason: reason.trim().to_owned(), location })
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
