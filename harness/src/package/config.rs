//! Cargo's configuration.

use std::env;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::environment::Environment;
use super::error::{answer_of, default_cargo};
use crate::model::{Result, Target, format_err};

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

    /// `added` is what wasm-abi sets for Cargo.
    pub fn environment(&self, added: &[(&str, &str)]) -> Environment {
        Environment::of(self.0["env"].to_string(), added)
    }
}
