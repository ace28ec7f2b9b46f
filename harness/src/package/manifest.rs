//! Which packages of a workspace are meant.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use super::config::CargoConfig;
use super::error::{answer_of, default_cargo};
use super::notes::PackageId;
use super::published;
use super::settings::PackageSettings;
use crate::model::{Result, Source, Target, bail, format_err};

/// What the user asked for, in Cargo's terms.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Members of the workspace or dependencies, each as `NAME` or `NAME@VERSION`.
    pub packages: Vec<String>,
    pub has_dependencies: bool,
    pub is_workspace: bool,
    pub features: Vec<String>,
    pub no_default_features: bool,
    pub all_features: bool,
    /// Cargo's. It is `dev` unless this names one.
    pub profile: Option<String>,
}

/// A manifest that the user has named, with its workspace.
pub struct Project {
    /// With `--workspace`, or with no `--package`, the packages are filled in.
    pub selection: Selection,
    /// Those that hold for the whole run, with the more particular first: a package's, then the workspace's.
    pub settings: Vec<PackageSettings>,
    /// Those of each selected member, by its name, where several packages are selected.
    pub member_settings: Vec<(String, PackageSettings)>,
    pub(super) manifest: PathBuf,
    pub(super) workspace: PathBuf,
    pub(super) members: Vec<Described>,
    pub(super) config: CargoConfig,
    /// Whether the manifest is that of a library which was unpacked from a registry.
    pub(super) is_published: bool,
}

/// The part of `cargo metadata` that is needed.
#[derive(Deserialize)]
pub(super) struct Metadata {
    pub workspace_root: PathBuf,
    pub packages: Vec<Described>,
}

/// A package, as Cargo describes it.
#[derive(Clone, Deserialize)]
pub(super) struct Described {
    pub name: String,
    pub version: String,
    pub manifest_path: PathBuf,
    pub features: BTreeMap<String, Vec<String>>,
    pub dependencies: Vec<Dependency>,
    targets: Vec<CrateKinds>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Dependency {
    pub name: String,
    pub rename: Option<String>,
    pub req: semver::VersionReq,
    pub source: Option<String>,
    pub registry: Option<String>,
    pub path: Option<PathBuf>,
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

    /// Whether any option was given that only Cargo can obey.
    pub fn needs_manifest(&self) -> bool {
        let names_features = !self.features.is_empty() || self.no_default_features || self.all_features;
        names_features || self.profile.is_some() || self.is_several() || !self.packages.is_empty()
    }

    pub fn is_several(&self) -> bool {
        self.has_dependencies || self.is_workspace || self.packages.len() > 1
    }
}

/// Whether `spec`, as `--package` takes it, names this version of this package. It may have only the start of one.
pub(super) fn is_named(spec: &str, name: &str, version: &str) -> bool {
    let (wanted, start) = spec.split_once('@').unwrap_or((spec, version));
    wanted == name
        && version.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '+']))
}

impl Project {
    pub fn of(named: &Path, selection: &Selection) -> Result<Project> {
        let has_banner = Source::load(named)?.text.starts_with(published::BANNER);
        let manifest = named.canonicalize().unwrap_or_else(|_| named.to_owned());
        let mut cargo = Command::new(default_cargo());
        cargo
            .args(["metadata", "--no-deps", "--format-version=1", "--color=never", "--manifest-path"])
            .arg(&manifest);
        let Metadata { workspace_root: workspace, packages: members } = answer_of(&mut cargo)?
            .map_err(|complaint| format_err!("Cargo cannot read {}\n{complaint}", manifest.display()))?;
        let mut project = Project {
            selection: selection.clone(),
            settings: Vec::new(),
            member_settings: Vec::new(),
            config: CargoConfig::of(&manifest)?,
            is_published: has_banner && members.iter().all(Described::has_library),
            manifest,
            workspace,
            members,
        };
        project.fill_in_packages(named)?;
        project.read_settings()?;
        Ok(project)
    }

    fn fill_in_packages(&mut self, named: &Path) -> Result<()> {
        let spec = |member: &Described| format!("{}@{}", member.name, member.version);
        let Selection { packages, has_dependencies, is_workspace, .. } = &self.selection;
        let added = match self.own() {
            _ if *is_workspace => self.members.iter().map(spec).collect(),
            _ if !packages.is_empty() => Vec::new(),
            Some(own) => vec![spec(own)],
            None if *has_dependencies => self.members.iter().map(spec).collect(),
            None => {
                let names = Vec::from_iter(self.members.iter().map(|member| member.name.as_str())).join(", ");
                let named = named.display();
                bail!(
                    "{named} is a workspace; pass --workspace, or choose one of its packages with --package: {names}"
                )
            }
        };
        self.selection.packages.extend(added);
        self.selection.packages.sort();
        self.selection.packages.dedup();
        Ok(())
    }

    fn read_settings(&mut self) -> Result<()> {
        let selected = Vec::from_iter(self.selected_members());
        let (main, others) = match &selected[..] {
            [only] if self.selection.packages.len() == 1 => (Some(*only), &[][..]),
            _ => (self.own(), &selected[..]),
        };
        let read = |member: &&Described| {
            Ok((member.name.clone(), PackageSettings::of_package(&member.manifest_path)?))
        };
        let member_settings = others.iter().map(read).collect::<Result<_>>()?;
        let mut settings =
            Vec::from_iter(main.map(|it| PackageSettings::of_package(&it.manifest_path)).transpose()?);
        settings.push(PackageSettings::of_workspace(&self.workspace.join("Cargo.toml"))?);
        (self.settings, self.member_settings) = (settings, member_settings);
        Ok(())
    }

    /// The one that the settings name. Members that are checked in one build must agree on it.
    pub fn target(&self) -> Result<Option<Target>> {
        let mut of_members = self.member_settings.iter().filter_map(|(name, it)| Some((name, it.target?)));
        let of_all = self.settings.iter().find_map(|settings| settings.target);
        let first = of_members.next().filter(|_| of_all.is_none());
        if let Some((one, target)) = first
            && let Some((other, own)) = of_members.find(|(_, own)| *own != target)
        {
            bail!("`{one}` is to be checked for {target}, and `{other}` for {own}; choose one with --target");
        }
        Ok(of_all.or(first.map(|(_, target)| target)))
    }

    /// `[build] target` in Cargo's configuration, if that is wasm.
    pub fn configured_target(&self) -> Result<Option<Target>> {
        self.config.wasm_target()
    }

    /// The flags of the one member that is selected, which may set the target too.
    pub fn clang_flags(&self) -> &[String] {
        let is_one_member = self.member_settings.is_empty() && self.selected_members().next().is_some();
        self.settings.first().filter(|_| is_one_member).map_or(&[], |settings| &settings.clang_flags)
    }

    /// Only a member's own settings are read. A dependency's are not the user's to trust.
    pub fn settings_of(&self, package: &PackageId) -> Result<PackageSettings> {
        let member = self.members.iter().find(|member| member.folder() == package.folder);
        member.map_or(Ok(PackageSettings::default()), |it| PackageSettings::of_package(&it.manifest_path))
    }

    pub(super) fn is_selected(&self, name: &str, version: &str) -> bool {
        self.selection.packages.iter().any(|spec| is_named(spec, name, version))
    }

    pub(super) fn selected_members(&self) -> impl Iterator<Item = &Described> {
        self.members.iter().filter(|member| self.is_selected(&member.name, &member.version))
    }

    pub(super) fn selected_dependencies(&self) -> impl Iterator<Item = &String> {
        let is_member = |spec: &str| self.members.iter().any(|it| is_named(spec, &it.name, &it.version));
        self.selection.packages.iter().filter(move |spec| !is_member(spec))
    }

    /// The package of the manifest that was named. A virtual workspace has none, unless it has just one member.
    pub(super) fn own(&self) -> Option<&Described> {
        let own = self.members.iter().find(|member| member.manifest_path == self.manifest);
        own.or(self.members.first().filter(|_| self.members.len() == 1))
    }
}

impl Described {
    pub fn folder(&self) -> PathBuf {
        let folder = self.manifest_path.with_file_name("");
        folder.canonicalize().unwrap_or(folder)
    }

    pub fn has_build_script(&self) -> bool {
        self.kinds().any(|kind| kind == "custom-build")
    }

    fn has_library(&self) -> bool {
        self.kinds().any(|kind| kind.ends_with("lib"))
    }

    fn kinds(&self) -> impl Iterator<Item = &String> {
        self.targets.iter().flat_map(|target| &target.kind)
    }
}
