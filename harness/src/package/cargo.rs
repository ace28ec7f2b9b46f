//! Runs `cargo check` for wasm, once, with the shims in place.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use super::environment::Environment;
use super::error::{answer_of, default_cargo, run_cargo};
use super::folder::{BuildFolder, CACHE_TAG, under};
use super::manifest::{Described, Metadata, is_named};
use super::shim::{self, DefaultClang, ShimSettings};
use super::watch::Watch;
use super::{Graph, Project, features, mirror, published};
use crate::cache_store::{Lease, Section, Store, stamp};
use crate::model::{Error, Result, format_err};
use crate::process::Output;
use crate::toolchain::Toolchain;

const LOCK_FILE: &str = "Cargo.lock";

#[derive(Clone, Copy)]
pub struct BuildRequest<'a> {
    pub clang: &'a Toolchain,
    pub rustc: &'a Toolchain,
    /// With none, a temporary folder is used.
    pub cache: Option<&'a Store>,
    /// The C side is known, and may be a system's library.
    pub has_headers: bool,
    /// Told how many of Cargo's steps are done, and how many there are.
    pub progress: &'a dyn Fn(u64, u64),
}

pub(super) struct Cargo<'a> {
    pub project: &'a Project,
    pub request: BuildRequest<'a>,
    pub folder: BuildFolder,
    variables: Vec<(&'static str, PathBuf)>,
    /// The user's own, or a stand-in beside which Cargo may write a lock file.
    manifest: PathBuf,
    /// The features that the selected dependencies get through that stand-in.
    of_dependencies: Vec<&'a str>,
}

impl Project {
    pub fn build(&self, request: BuildRequest) -> Result<Graph> {
        let BuildRequest { clang, rustc, cache, .. } = request;
        let libc = clang.libc(&[])?;
        let compilers = [clang, rustc].map(|it| (it.command(), stamp(it.program()), it.target()));
        let identity = format!(
            "{:?}",
            (&self.workspace, compilers, rustc.dependency_flags(), libc.folders(), shim::SOURCES)
        );
        let lease =
            Lease::exclusive(cache, Section::Crates, &blake3::hash(identity.as_bytes()).to_hex()[..16])?;
        let unwritable = |error| Error::unwritable(lease.folder(), error);
        let folder = BuildFolder(lease.folder().canonicalize().map_err(unwritable)?);

        let libc = libc.kept_in(&folder.0.join("libc")).map_err(unwritable)?;
        let defaults = [
            Some(("CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS", "fallback")),
            // Nothing is linked, so the host's library does no harm.
            request.has_headers.then_some(("PKG_CONFIG_ALLOW_CROSS", "1")),
            request.has_headers.then_some((shim::EXPANDS_ALL, "1")),
        ];
        let defaults =
            Vec::from_iter(defaults.into_iter().flatten().filter(|(name, _)| env::var_os(name).is_none()));
        let settings = ShimSettings {
            folder: folder.clone(),
            triple: rustc.target().triple.to_owned(),
            rustc_flags: rustc.dependency_flags(),
            lacks_libc: !rustc.target().has_libc(),
            clang: DefaultClang::of(clang, &libc, rustc),
            essential: self.selection.packages.first().filter(|_| !self.selection.is_several()).cloned(),
        };
        let environment = self.config.environment(&defaults);
        let mut variables = Vec::from(prepare(&settings, &environment).map_err(unwritable)?);
        variables.extend(defaults.into_iter().map(|(name, value)| (name, value.into())));

        let is_members =
            |name: &str| name.contains('/') || self.own().is_some_and(|it| it.features.contains_key(name));
        let has_dependency = self.selected_dependencies().next().is_some();
        let of_dependencies = self.selection.feature_names().filter(|name| {
            has_dependency
                && !is_members(name)
                && !self.selected_members().any(|it| it.features.contains_key(*name))
        });
        let (manifest, of_dependencies) = (self.manifest.clone(), of_dependencies.collect());
        let mut cargo = Cargo { project: self, request, folder, variables, manifest, of_dependencies };
        let output = cargo.check_without_writing_the_lock()?;
        Watch::complete_all(&cargo.folder, &environment).map_err(unwritable)?;
        Graph::read(&cargo, &output, lease)
    }
}

/// Leaves in the folder only what a new build would make.
fn prepare(settings: &ShimSettings, environment: &Environment) -> io::Result<[(&'static str, PathBuf); 3]> {
    let folder = &settings.folder;
    // What build scripts make may have secrets in it, as it may in the user's own `target`.
    #[cfg(unix)]
    fs::set_permissions(&folder.0, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    // The cache may lie in a package, as it often does in CI.
    fs::write(folder.0.join(".gitignore"), "*")?;
    fs::write(folder.0.join(CACHE_TAG), "Signature: 8a477f597d28d172789f06886806bc55")?;
    mirror::remove(&folder.failed_crates())?;
    mirror::remove(&folder.failed_scripts())?;
    Watch::expire_all(folder, environment)?;
    settings.install()
}

impl Cargo<'_> {
    fn check_without_writing_the_lock(&mut self) -> Result<Output> {
        let Project { workspace, is_published, .. } = self.project;
        if workspace.join(LOCK_FILE).exists() && !is_published && self.of_dependencies.is_empty() {
            let output = self.check()?;
            if output.status.success() || !output.stderr.contains("--locked") {
                return Ok(output);
            }
        }
        self.manifest = self.stand_in().map_err(|error| Error::unwritable(&self.folder.0, error))?;
        if !self.of_dependencies.is_empty() {
            self.add_features()?;
        }
        self.check()
    }

    /// Its lock file starts from the user's each time, so an earlier run's choice of versions does not last.
    fn stand_in(&self) -> io::Result<PathBuf> {
        let Project { workspace, manifest, selection, .. } = self.project;
        if let Some(own) = self.project.own().filter(|_| self.project.is_published) {
            let folder = self.folder.0.join("dependent");
            mirror::remove(&folder.join(LOCK_FILE))?;
            return published::write_dependent(own, selection, &self.of_dependencies, &folder);
        }
        let edited = self.member_to_edit().filter(|_| !self.of_dependencies.is_empty());
        let own = [workspace.join(LOCK_FILE)].into_iter().chain(edited.map(|it| it.manifest_path.clone()));
        let (own, root) = (Vec::from_iter(own), self.folder.mirror());
        mirror::link_around(&root, &own)?;
        for path in &own {
            mirror::remove(&under(&root, path))?;
            // An outdated lock file still holds most of the versions that the user builds with.
            fs::read(path).map_or(Ok(()), |text| fs::write(under(&root, path), text))?;
        }
        Ok(under(&root, manifest))
    }

    fn member_to_edit(&self) -> Option<&Described> {
        self.project.own().or(self.project.members.first())
    }

    fn add_features(&self) -> Result<()> {
        let specs = Vec::from_iter(self.project.selected_dependencies());
        let is_there =
            |graph: &[Described], spec: &str| graph.iter().any(|it| is_named(spec, &it.name, &it.version));
        let graph = match self.describe_all(self.feature_flags())? {
            // To ask for a feature of an optional dependency turns that on.
            Ok(graph) if !specs.iter().all(|spec| is_there(&graph, spec)) => {
                self.describe_all(vec!["--all-features".to_owned()])?
            }
            described => described,
        };
        let graph =
            graph.map_err(|complaint| format_err!("Cargo cannot resolve the dependencies\n{complaint}"))?;
        let path = match self.member_to_edit() {
            Some(member) if !self.project.is_published => under(&self.folder.mirror(), &member.manifest_path),
            _ => self.manifest.clone(),
        };
        let member =
            graph.iter().find(|it| it.manifest_path == path).ok_or_else(|| Error::missing("the member"))?;
        let text = features::manifest_with(member, &specs, &self.of_dependencies, &graph)?;
        fs::write(&path, text).map_err(|error| Error::unwritable(&path, error))
    }

    /// Every package that the workspace needs for the target, or Cargo's complaint.
    pub fn describe_all(&self, features: Vec<String>) -> Result<Result<Vec<Described>, String>> {
        let mut cargo = self.command("metadata");
        cargo.args(["--format-version=1", "--filter-platform", self.request.rustc.target().triple]);
        Ok(answer_of::<Metadata>(cargo.args(features))?.map(|it| it.packages))
    }

    /// Each package that is linked for the target, as `NAME vVERSION ...|FEATURES`.
    pub fn list_linked(&self) -> Result<Output> {
        let mut cargo = self.for_selection("tree");
        run_cargo(cargo.args(["--edges=normal,no-proc-macro", "--prefix=none", "--format={p}|{f}"]), &|_| {})
    }

    fn check(&self) -> Result<Output> {
        let mut cargo = self.for_selection("check");
        cargo.args(["--keep-going", "--message-format=json-render-diagnostics"]);
        cargo.args(self.project.selection.profile.iter().map(|name| format!("--profile={name}")));
        // The binaries of a dependency are not linked.
        if self.project.is_published || self.project.selected_members().next().is_none() {
            cargo.arg("--lib");
        }
        cargo.env("CARGO_TERM_PROGRESS_WHEN", "always").env("CARGO_TERM_PROGRESS_WIDTH", "80");
        run_cargo(&mut cargo, &|said| {
            if let Some((done, total)) = latest_counts(said) {
                (self.request.progress)(done, total);
            }
        })
    }

    fn for_selection(&self, subcommand: &str) -> Command {
        let (mut cargo, features) = (self.command(subcommand), self.feature_flags());
        cargo.args(["--target", self.request.rustc.target().triple]);
        let spec = |member: &Described| format!("{}@{}", member.name, member.version);
        // Cargo takes a member's features only if that member is built too.
        let own = self
            .project
            .own()
            .filter(|_| !features.is_empty() && self.project.selected_members().next().is_none());
        let specs = self.project.selection.packages.iter().cloned().chain(own.map(spec));
        cargo.args(specs.map(|spec| format!("--package={spec}"))).args(features);
        cargo
    }

    pub fn feature_flags(&self) -> Vec<String> {
        let selection = &self.project.selection;
        let names = selection.feature_names().filter(|name| !self.of_dependencies.contains(name));
        let switches = [
            (selection.no_default_features, "--no-default-features"),
            (selection.all_features, "--all-features"),
        ];
        let switches = switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.to_owned());
        let flags = names.map(|name| format!("--features={name}")).chain(switches);
        flags.filter(|_| !self.project.is_published).collect()
    }

    fn command(&self, subcommand: &str) -> Command {
        let (rustc, target) = (self.request.rustc.program(), self.folder.target());
        // A Cargo that is newer than its rustc may pass flags that rustc does not know.
        let own_cargo =
            Some(rustc.with_file_name(format!("cargo{EXE_SUFFIX}"))).filter(|cargo| cargo.is_file());
        let mut cargo = Command::new(own_cargo.unwrap_or_else(default_cargo));
        // The folder decides which `.cargo/config.toml` applies.
        cargo.current_dir(self.project.manifest.parent().unwrap_or(Path::new(".")));
        cargo.args([subcommand, "--color=never", "--manifest-path"]).arg(&self.manifest);
        if self.manifest == self.project.manifest {
            cargo.arg("--locked");
        }
        cargo
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_BUILD_BUILD_DIR", &target)
            .env("CARGO_INCREMENTAL", "0");
        // `cargo test` gives a test the `OUT_DIR` of its own package.
        cargo.env("RUSTC", rustc).env("RUSTC_WORKSPACE_WRAPPER", "").env_remove("OUT_DIR");
        cargo.envs(self.variables.iter().cloned());
        cargo
    }
}

/// Cargo's own bar reads `Building [===>    ] 12/43: NAME`.
fn latest_counts(said: &str) -> Option<(u64, u64)> {
    said.rsplit("] ").find_map(|rest| {
        let (done, total) = rest.split([':', ' ']).next()?.split_once('/')?;
        done.parse().ok().zip(total.parse().ok())
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn progress_is_read_from_the_last_of_cargos_bars() {
        let said = "Building [>  ] 1/43: a\r    Building [=> ] 12/43: b(build)  \r\x1b[K   Checking c v1.0.0 (x/[y] a/b)\n";
        assert_eq!([said, "   Updating index"].map(super::latest_counts), [Some((12, 43)), None]);
    }
}
