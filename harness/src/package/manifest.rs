//! Which package is meant, and its `[package.metadata.wasm-abi]`.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Deserializer};

use super::error::{cargo_failed, complaint};
use super::published;
use crate::finding::Levels;
use crate::model::{Result, Source, Target, format_err};
use crate::toolchain::{ClangFlag, time_limit};
use crate::{process, stored};

/// What the user asked for, in Cargo's terms.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// A member of the workspace or a dependency, as `NAME` or `NAME@VERSION`.
    pub package: Option<String>,
    pub features: Vec<String>,
    pub no_default_features: bool,
    pub all_features: bool,
}

pub struct Package {
    /// As for `cargo --package`.
    pub spec: String,
    pub settings: PackageSettings,
    pub(super) selection: Selection,
    pub(super) manifest: PathBuf,
    pub(super) workspace: PathBuf,
    /// For a dependency: the member that `manifest` describes, if it describes one.
    pub(super) dependent: Option<WorkspaceMember>,
    /// Set if the package is an unpacked library from a registry.
    pub(super) published: Option<WorkspaceMember>,
    pub(super) is_binary: bool,
}

/// `[package.metadata.wasm-abi]`. Its paths are written relative to the manifest, and are resolved when it is
/// read.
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

/// The part of `cargo metadata --no-deps` that is needed.
#[derive(Deserialize)]
struct Workspace {
    workspace_root: PathBuf,
    packages: Vec<WorkspaceMember>,
}

#[derive(Clone, Deserialize)]
pub(super) struct WorkspaceMember {
    pub name: String,
    pub features: serde_json::Map<String, serde_json::Value>,
    pub manifest_path: PathBuf,
    targets: Vec<CrateKinds>,
}

#[derive(Clone, Deserialize)]
struct CrateKinds {
    kind: Vec<String>,
}

pub fn is_manifest(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == "Cargo.toml")
}

impl Selection {
    pub(super) fn feature_names(&self) -> impl Iterator<Item = &str> {
        self.features.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty())
    }

    pub fn names_features(&self) -> bool {
        !self.features.is_empty() || self.no_default_features || self.all_features
    }
}

impl Package {
    pub fn of(named: &Path, selection: &Selection) -> Result<Package> {
        let is_published = Source::load(named)?.text.starts_with(published::BANNER);
        let manifest = named.canonicalize().unwrap_or_else(|_| named.to_owned());
        let Workspace { workspace_root: workspace, packages: members } = Workspace::of(&manifest)?;
        let own = members.iter().find(|member| member.manifest_path == manifest);
        let own = own.or(members.first().filter(|_| members.len() == 1));
        let spec = selection.package.clone().or(own.map(|member| member.name.clone()));
        let names = || Vec::from_iter(members.iter().map(|member| member.name.as_str()));
        let spec = spec.ok_or_else(|| {
            format_err!(
                "{} is a workspace; choose one of its packages with --package: {}",
                named.display(),
                names().join(", ")
            )
        })?;

        let member = members.iter().find(|member| spec.split('@').next() == Some(&member.name));
        let mut settings = member.or(own).map(WorkspaceMember::settings).transpose()?.unwrap_or_default();
        if member.is_none() {
            // These settings describe the C side of the manifest's own package, and not that of a dependency.
            (settings.headers, settings.clang_flags) = Default::default();
        }
        let is_binary = member.map(WorkspaceMember::is_binary).transpose()?.unwrap_or(false);
        Ok(Package {
            is_binary,
            published: member.filter(|_| is_published && !is_binary).cloned(),
            dependent: own.filter(|_| member.is_none()).cloned(),
            selection: selection.clone(),
            spec,
            settings,
            manifest,
            workspace,
        })
    }

    pub fn name(&self) -> &str {
        self.spec.split('@').next().unwrap_or_default()
    }
}

impl Workspace {
    fn of(manifest: &Path) -> Result<Workspace> {
        let mut cargo = Command::new(default_cargo());
        cargo
            .args(["metadata", "--no-deps", "--format-version=1", "--color=never", "--manifest-path"])
            .arg(manifest);
        let output = process::run(&mut cargo, time_limit()?).map_err(cargo_failed)?;
        let unreadable = |message| format_err!("Cargo cannot read {}\n{message}", manifest.display());
        if !output.status.success() {
            return Err(unreadable(complaint(&output)));
        }
        serde_json::from_str(&output.stdout).map_err(|error| unreadable(error.to_string()))
    }
}

pub(super) fn default_cargo() -> PathBuf {
    std::env::var_os("CARGO").map_or("cargo".into(), PathBuf::from)
}

impl WorkspaceMember {
    fn is_binary(&self) -> Result<bool> {
        let kinds = || self.targets.iter().flat_map(|target| &target.kind);
        match kinds().any(|kind| kind.ends_with("lib")) {
            true => Ok(false),
            false if kinds().filter(|kind| *kind == "bin").count() == 1 => Ok(true),
            false => Err(format_err!(
                "`{}` has no library, and not exactly one binary, so there is no one crate to check",
                self.name
            )),
        }
    }

    /// From the file rather than from Cargo, so that a mistake has a line.
    fn settings(&self) -> Result<PackageSettings> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Manifest {
            package: PackageTable,
        }
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct PackageTable {
            metadata: Metadata,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "kebab-case")]
        struct Metadata {
            wasm_abi: PackageSettings,
        }

        let path = Source::short_path(&self.manifest_path);
        let manifest: Manifest = stored::parse(&Source::load(&path)?, u64::MAX)?;
        let PackageSettings { headers, clang_flags, target, known, rules } =
            manifest.package.metadata.wasm_abi;
        let folder = path.parent().unwrap_or(&path);
        Ok(PackageSettings {
            headers: headers.iter().map(|header| folder.join(header)).collect(),
            clang_flags: ClangFlag::join(ClangFlag::all_in(
                self.manifest_path.parent().unwrap_or(folder),
                &clang_flags,
            )),
            known: known.map(|known| folder.join(known)),
            target,
            rules,
        })
    }
}

fn target<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Target>, D::Error> {
    String::deserialize(deserializer)?.parse().map(Some).map_err(serde::de::Error::custom)
}
