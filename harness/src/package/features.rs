//! Features of a dependency. Cargo's command line reaches only those of the workspace's members, so the dependency
//! is added, with its features, to a copy of a member's manifest.

use toml::{Table, Value};

use super::manifest::{Dependency, Described, is_named};
use crate::model::{Result, Source, format_err};

/// A table that applies on every target, and that no one writes. So the entry replaces none.
const ON_EVERY_TARGET: &str = "cfg(all(all(), all()))";

/// The text of `member`'s manifest, in which each package that one of `specs` names has those of `features` that it
/// knows. `graph` is all that the workspace depends on.
pub fn manifest_with(
    member: &Described,
    specs: &[&String],
    features: &[&str],
    graph: &[Described],
) -> Result<String> {
    let named = graph.iter().filter(|it| specs.iter().any(|spec| is_named(spec, &it.name, &it.version)));
    let named = Vec::from_iter(named);
    if let Some(unknown) =
        features.iter().find(|it| !named.iter().any(|package| package.features.contains_key(**it)))
        && let Some(package) = named.first()
    {
        let known = Vec::from_iter(package.features.keys().map(String::as_str)).join(", ");
        let known =
            if known.is_empty() { "it has none".to_owned() } else { format!("its features are {known}") };
        return Err(format_err!("`{}` has no feature `{unknown}`; {known}", package.name));
    }

    let mut entries = Table::new();
    for package in named {
        let direct = member.dependencies.iter().find(|it| it.leads_to(package));
        let declared =
            direct.or_else(|| graph.iter().flat_map(|it| &it.dependencies).find(|it| it.leads_to(package)));
        let mut entry = declared.map(Dependency::source).unwrap_or_default();
        let own = features.iter().filter(|feature| package.features.contains_key(**feature));
        entry.insert("features".into(), Value::Array(own.map(|feature| Value::from(*feature)).collect()));
        entry.insert("default-features".into(), false.into());
        entry.insert("package".into(), package.name.as_str().into());
        if !entry.contains_key("path") && !entry.contains_key("git") {
            entry.insert("version".into(), format!("={}", package.version).into());
        }
        // A package has one name within another, and two versions of it need two.
        let fresh = format!("{}-{}", package.name, package.version.replace(['.', '+'], "-"));
        entries.insert(direct.map_or(fresh, |it| it.rename.clone().unwrap_or(it.name.clone())), entry.into());
    }

    let mut manifest: Table =
        Source::load(&member.manifest_path)?.text.parse().map_err(|error| format_err!("{error}"))?;
    if let Value::Table(targets) = manifest.entry("target").or_insert(Table::new().into()) {
        targets.insert(
            ON_EVERY_TARGET.into(),
            Table::from_iter([("dependencies".into(), entries.into())]).into(),
        );
    }
    Ok(manifest.to_string())
}

impl Dependency {
    fn leads_to(&self, package: &Described) -> bool {
        let has_version = package.version.parse().is_ok_and(|version| self.req.matches(&version));
        self.name == package.name && (has_version || self.req == semver::VersionReq::STAR)
    }

    /// The keys that say where it comes from. With none, that is the default registry.
    fn source(&self) -> Table {
        let mut keys = Vec::from_iter(self.path.iter().map(|path| ("path", path.display().to_string())));
        keys.extend(self.registry.iter().map(|index| ("registry-index", index.clone())));
        if let Some(address) = self.source.as_deref().and_then(|source| source.strip_prefix("git+")) {
            let (address, reference) = address.split_once('?').unwrap_or((address, ""));
            keys.push(("git", address.to_owned()));
            keys.extend(reference.split_once('=').map(|(key, name)| (key, name.replace("%2F", "/"))));
        }
        keys.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect()
    }
}
