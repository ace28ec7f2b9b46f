//! The gate as a library.

use std::path::PathBuf;

use super::request::{Reply, Request};
use super::{ExternalEncoder, Input, Options};
use crate::encoding::{Dialect, ENCODERS};
use crate::known::{self, Known};
use crate::model;
use crate::suites::api::{Error, Report};
use crate::toolset::{Need, Settings, Toolset};

/// What `wasm-abi encode` does, for a `#[test]` to call. It needs the same clang.
///
/// ```no_run
/// use wasm_abi::request::Request;
/// use wasm_abi::{Dialect, Gate};
///
/// # fn my_encoder(_: &Request) -> Result<String, String> { Ok("v".to_owned()) }
/// let report = Gate::new()
///     .cases("tests/signatures.rs")
///     .dialect(Dialect::Aligned)
///     .encoder("mine", |request: &Request| my_encoder(request))
///     .encoder_command("dotnet run --project tools/Encoder")
///     .run()?;
/// assert!(report.passed(), "{report}");
/// # Ok::<(), wasm_abi::Error>(())
/// ```
#[derive(Debug, Default)]
#[must_use = "a gate does nothing until it is run"]
pub struct Gate {
    paths: Vec<PathBuf>,
    dialect: Dialect,
    interop: bool,
    toolchain: Option<String>,
    external_encoders: Vec<ExternalEncoder>,
    known: Vec<PathBuf>,
    strict: bool,
}

impl Gate {
    /// A gate on the built-in cases, in the `aligned` dialect, with the three built-in encoders.
    pub fn new() -> Gate {
        Gate::default()
    }

    /// Adds a case file, a folder of them, or a .NET assembly. The built-in cases run only if none is added.
    pub fn cases(mut self, path: impl Into<PathBuf>) -> Gate {
        self.paths.push(path.into());
        self
    }

    /// Chooses the generation of the format.
    pub fn dialect(self, dialect: Dialect) -> Gate {
        Gate { dialect, ..self }
    }

    /// Whether to refuse multi-slot types and their exact wrappers, with `WASM0068`.
    pub fn interop(self, interop: bool) -> Gate {
        Gate { interop, ..self }
    }

    /// Sets the reference compiler, with its flags, in place of the clang found.
    pub fn toolchain(self, command: impl Into<String>) -> Gate {
        Gate { toolchain: Some(command.into()), ..self }
    }

    /// Adds an encoder, which gives a call's string or the reason why it has none.
    pub fn encoder(
        self,
        name: impl Into<String>,
        encode: impl Fn(&Request) -> Result<String, String> + Send + Sync + 'static,
    ) -> Gate {
        self.partial_encoder(name, move |request| encode(request).map_or_else(Reply::Refused, Reply::String))
    }

    /// Adds an encoder that may skip the requests that it cannot express. If it skips them all, the gate fails.
    pub fn partial_encoder(
        mut self,
        name: impl Into<String>,
        encode: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Gate {
        self.external_encoders.push(ExternalEncoder::function(name.into(), encode));
        self
    }

    /// Adds a program that speaks the JSON lines of `--encoder`. The command is split as a shell would.
    pub fn encoder_command(mut self, command: impl Into<String>) -> Gate {
        self.external_encoders.push(ExternalEncoder::command(command.into(), &self.external_encoders));
        self
    }

    /// Adds a file of known divergences.
    pub fn known(mut self, path: impl Into<PathBuf>) -> Gate {
        self.known.push(path.into());
        self
    }

    /// Whether to fail when a known divergence no longer happens.
    pub fn strict(self, strict: bool) -> Gate {
        Gate { strict, ..self }
    }

    /// Runs every check. A disagreement is no error: see [`Report::passed`].
    pub fn run(&self) -> Result<Report, Error> {
        self.report().map(Report).map_err(Error::new)
    }

    fn report(&self) -> model::Result<known::Report> {
        let known = Known::load(&self.known)?;
        let settings =
            Settings { commands: self.toolchain.as_slice(), need: Need::Reference, ..Settings::default() };
        let toolset = Toolset::new(&settings)?;
        let input = Input::read(&self.paths, toolset.target())?;
        let options =
            Options { dialect: self.dialect, interop: self.interop, toolset: &toolset, encoders: &ENCODERS };
        let outcome = super::run_with(&input, &options, &self.external_encoders)?;
        Ok(known::Report::new(outcome, &known, self.strict))
    }
}
