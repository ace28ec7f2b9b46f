//! `check` as a library.

use std::path::PathBuf;

use super::{CheckRequest, Inputs};
use crate::finding::Level;
use crate::known::{self, Policy};
use crate::model::{self, Target};
use crate::package::Selection;
use crate::pair::Options;
use crate::suites::api::{Error, Report};
use crate::toolset::{Settings, Toolset};

const OPTIMISATION_LEVELS: [u8; 2] = [0, 2];

/// What `wasm-abi check` does, for a `#[test]` to call. It needs the same compilers.
///
/// ```no_run
/// let report = wasm_abi::Check::new().path("Cargo.toml").run()?;
/// assert!(report.passed(), "{report}");
/// # Ok::<(), wasm_abi::Error>(())
/// ```
#[derive(Debug, Default)]
#[must_use = "a check does nothing until it is run"]
pub struct Check {
    paths: Vec<PathBuf>,
    bindings: Option<PathBuf>,
    selection: Selection,
    clang_flags: Vec<String>,
    target: Option<String>,
    toolchains: Vec<String>,
    policy: Policy,
    levels: Vec<(String, Level)>,
}

impl Check {
    /// A check of the built-in cases, until a path is added.
    pub fn new() -> Check {
        Check::default()
    }

    /// Adds a `Cargo.toml`, a C header, a case file or a folder.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Check {
        self.paths.push(path.into());
        self
    }

    /// Sets what the headers are compared with, as `--bindings` does.
    pub fn bindings(self, path: impl Into<PathBuf>) -> Check {
        Check { bindings: Some(path.into()), ..self }
    }

    /// Adds a member of the workspace, or a dependency.
    pub fn package(mut self, name: impl Into<String>) -> Check {
        self.selection.packages.push(name.into());
        self
    }

    /// Whether all that the packages link is checked too, as with `--deps`.
    pub fn deps(mut self, deps: bool) -> Check {
        self.selection.has_dependencies = deps;
        self
    }

    /// Whether every member of the workspace is checked, as with `--workspace`.
    pub fn workspace(mut self, workspace: bool) -> Check {
        self.selection.is_workspace = workspace;
        self
    }

    /// Turns on Cargo features, which are separated by commas.
    pub fn features(mut self, list: impl Into<String>) -> Check {
        self.selection.features.push(list.into());
        self
    }

    /// Whether the crate's default features are on, as they are unless this says otherwise.
    pub fn default_features(mut self, are_on: bool) -> Check {
        self.selection.no_default_features = !are_on;
        self
    }

    /// Whether all of the crate's features are on.
    pub fn all_features(mut self, are_on: bool) -> Check {
        self.selection.all_features = are_on;
        self
    }

    /// Builds with this profile of Cargo's, such as `release`, and not with `dev`.
    pub fn profile(mut self, name: impl Into<String>) -> Check {
        self.selection.profile = Some(name.into());
        self
    }

    /// Adds a flag that clang needs to read the headers, such as `-Iinclude`.
    pub fn clang_flag(mut self, flag: impl Into<String>) -> Check {
        self.clang_flags.push(flag.into());
        self
    }

    /// Sets the triple that both sides are built for.
    pub fn target(self, triple: impl Into<String>) -> Check {
        Check { target: Some(triple.into()), ..self }
    }

    /// Adds a compiler with its flags, in place of the clang and rustc found.
    pub fn toolchain(mut self, command: impl Into<String>) -> Check {
        self.toolchains.push(command.into());
        self
    }

    /// Adds a file of known divergences.
    pub fn known(mut self, path: impl Into<PathBuf>) -> Check {
        self.policy.known.push(path.into());
        self
    }

    /// Whether a warning fails the check.
    pub fn deny_warnings(mut self, deny_warnings: bool) -> Check {
        self.policy.denies_warnings = deny_warnings;
        self
    }

    /// Only counts the findings of a rule. The last level that a rule is given wins, also over `Cargo.toml`.
    pub fn allow(self, rule: impl Into<String>) -> Check {
        self.level(rule.into(), Level::Allow)
    }

    /// Makes the findings of a rule warnings.
    pub fn warn(self, rule: impl Into<String>) -> Check {
        self.level(rule.into(), Level::Warn)
    }

    /// Makes the findings of a rule errors.
    pub fn deny(self, rule: impl Into<String>) -> Check {
        self.level(rule.into(), Level::Deny)
    }

    fn level(mut self, rule: String, level: Level) -> Check {
        self.levels.push((rule, level));
        self
    }

    /// Runs every check. A mismatch is no error: see [`Report::passed`].
    pub fn run(&self) -> Result<Report, Error> {
        self.report().map(Report).map_err(Error::new)
    }

    fn report(&self) -> model::Result<known::Report> {
        let target =
            self.target.as_deref().map(str::parse::<Target>).transpose().map_err(model::Error::new)?;
        let mut policy = self.policy.clone();
        for (rule, level) in &self.levels {
            policy.levels.insert(rule.parse()?, *level);
        }
        let request = CheckRequest {
            paths: &self.paths,
            bindings: self.bindings.as_deref(),
            selection: &self.selection,
            runtime: None,
            clang_flags: &self.clang_flags,
        };
        let inputs = Inputs::of(request)?;
        let settings =
            Settings { commands: &self.toolchains, target, uses_cache: true, ..Settings::default() };
        let options = Options { opts: &OPTIMISATION_LEVELS, reproducers: false, progress: &|_, _| {} };
        inputs.with_settings(policy).judge(|_| {
            let toolset = Toolset::new(&inputs.complete(settings)?)?;
            Ok(toolset.named_in(inputs.check(&toolset, &options, &|_, _, _| {})?))
        })
    }
}
