//! The `metadata.wasm-abi` tables of a package and of a workspace.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};

use crate::finding::Levels;
use crate::model::{Result, Source, Target};
use crate::stored;
use crate::toolchain::ClangFlag;

/// Its paths are written relative to the manifest, and are resolved when it is read.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct PackageSettings {
    pub headers: Vec<PathBuf>,
    pub clang_flags: Vec<String>,
    #[serde(deserialize_with = "target")]
    pub target: Option<Target>,
    pub known: Option<PathBuf>,
    pub rules: Levels,
}

/// Headers belong to one package, so a workspace names none.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WorkspaceSettings {
    #[serde(deserialize_with = "target")]
    target: Option<Target>,
    known: Option<PathBuf>,
    rules: Levels,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Table<T: Default> {
    metadata: Metadata<T>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata<T: Default> {
    #[serde(rename = "wasm-abi", alias = "wasm_abi")]
    settings: T,
}

/// They are read from the file rather than from Cargo, so that a mistake has a line.
impl PackageSettings {
    pub(super) fn of_package(manifest: &Path) -> Result<PackageSettings> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Manifest {
            package: Table<PackageSettings>,
        }
        let read: Manifest = stored::parse(&Source::load(&Source::short_path(manifest))?, u64::MAX)?;
        Ok(read.package.metadata.settings.resolved(manifest))
    }

    pub(super) fn of_workspace(manifest: &Path) -> Result<PackageSettings> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Manifest {
            workspace: Table<WorkspaceSettings>,
        }
        let read: Manifest = stored::parse(&Source::load(&Source::short_path(manifest))?, u64::MAX)?;
        let WorkspaceSettings { target, known, rules } = read.workspace.metadata.settings;
        Ok(PackageSettings { target, known, rules, ..PackageSettings::default() }.resolved(manifest))
    }

    fn resolved(self, manifest: &Path) -> PackageSettings {
        let short = Source::short_path(manifest);
        PackageSettings {
            headers: self.headers.iter().map(|header| short.with_file_name(header)).collect(),
            clang_flags: ClangFlag::join(ClangFlag::all_in(&manifest.with_file_name(""), &self.clang_flags)),
            known: self.known.map(|known| short.with_file_name(known)),
            ..self
        }
    }
}

fn target<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Target>, D::Error> {
    String::deserialize(deserializer)?.parse().map(Some).map_err(serde::de::Error::custom)
}
