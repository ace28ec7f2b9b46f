//! Cargo's configuration, and the environment that build scripts will see.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::error::{answer_of, default_cargo};
use crate::model::{Result, Target, format_err};

/// How the names start of the variables that differ between two shells or two CI jobs, and say nothing about a build.
const VOLATILE: &str = "_ OLDPWD PWD SHLVL TERM COLUMNS LINES SSH_ TMUX WINDOWID DISPLAY XDG_SESSION DBUS_ \
                        GITHUB_ RUNNER_ ACTIONS_ INVOCATION_ID JOURNAL_STREAM SYSTEMD_ CI_ HOSTNAME NEXTEST_ \
                        CARGO_MAKEFLAGS MAKEFLAGS WASM_ABI_";

/// It may hold tokens, so it is never saved or shown.
pub struct CargoConfig(Value);

impl CargoConfig {
    /// Cargo itself is asked, so that every file, `include` and variable counts as it does in a build.
    pub fn of(manifest: &Path) -> Result<CargoConfig> {
        let mut cargo = Command::new(default_cargo());
        // With `-C`, rustup does not look for another toolchain in the package's folder.
        cargo.args(["-Zunstable-options", "-C"]).arg(manifest.with_file_name("")).env("RUSTC_BOOTSTRAP", "1");
        let answer = answer_of(cargo.args(["config", "get", "--format=json", "--color=never"]))?;
        answer
            .map(CargoConfig)
            .map_err(|complaint| format_err!("Cargo cannot read its configuration\n{complaint}"))
    }

    /// The first, where it names several.
    pub fn wasm_target(&self) -> Result<Option<Target>> {
        let of_variable = env::var("CARGO_BUILD_TARGET").ok().map(Value::from);
        let value = of_variable.as_ref().unwrap_or(&self.0["build"]["target"]);
        let triples = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
        let parse = |triple: &str| {
            triple.parse().map_err(|list| {
                format_err!("Cargo's configuration builds for {triple}, but {list}; choose one with --target")
            })
        };
        triples.filter_map(Value::as_str).find(|triple| triple.starts_with("wasm")).map(parse).transpose()
    }

    /// Changes when a variable does that a build script may read.
    pub fn digest_of_environment(&self, added: &[(&str, &str)]) -> String {
        let is_volatile = |name: &str| VOLATILE.split_whitespace().any(|start| name.starts_with(start));
        let lasting = env::vars_os().filter(|(name, _)| !is_volatile(&name.to_string_lossy()));
        let all = format!("{:?}", (BTreeMap::from_iter(lasting), &self.0["env"], added));
        blake3::hash(all.as_bytes()).to_string()
    }
}
