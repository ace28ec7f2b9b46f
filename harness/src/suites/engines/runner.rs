//! An engine, as a command that takes a file and passes or fails it.
//!
//! The embedded engines are commands too: this program, started again. A compiler that panics, and
//! compiled code that crashes or loops, then cost one child, and no fuel check has to alter the code under test.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs, io};

use semver::Version;
use wasmtime::ModuleVersionStrategy;

use super::case::Case;
use super::emit;
use super::script::{Home, Script, spaced};
use super::value::WasmValue;
use crate::call::Backend;
use crate::finding::Tool;
use crate::model::{Error, Result, ValueType, WasmType, bail, format_err};
use crate::process::{self, CommandLine, RunError};
use crate::toolchain::time_limit;

/// Isolating and shrinking a hang meets it many times over, so after the first the time limit is this at most.
const LIMIT_AFTER_A_HANG: Duration = Duration::from_secs(5);
const MAX_LINES_SAID: usize = 12;

pub struct Runner {
    pub tool: Arc<Tool>,
    /// How it refused a module that only mentions a `v128`, if it did.
    pub lacks_simd: Option<Failure>,
    command: CommandLine,
    reads: InputFormat,
    limit: Duration,
    has_hung: AtomicBool,
}

enum InputFormat {
    Wast,
    Json,
}

#[derive(Clone, Debug)]
pub struct Failure {
    /// It was stopped at a limit.
    pub hung: bool,
    /// How it ended, and what it said.
    pub evidence: String,
}

impl Runner {
    pub fn embedded(backend: Backend) -> Result<Runner> {
        let program = env::current_exe().map_err(unprepared)?.display().to_string();
        let words = [program, "engines".to_owned(), "--replay".to_owned(), backend.to_string()];
        let command = CommandLine::from_words(words)?;
        let version = version_in(ModuleVersionStrategy::WasmtimeVersion.as_str());
        let tool = Tool::new("wasmtime", version, Some(backend.to_string()));
        Runner::new(tool, command, InputFormat::Json)
    }

    pub fn outside(text: &str) -> Result<Runner> {
        let command = CommandLine::parse(text)?;
        let asked =
            process::run(&mut command.with_arguments(vec!["--version".to_owned()]).command(), time_limit()?);
        let answer = asked.ok().filter(|output| output.status.success());
        let tool = Tool::new(
            command.program().rsplit(std::path::is_separator).next().unwrap_or_default().to_owned(),
            version_in(&answer.map(|output| output.text()).unwrap_or_default()),
            Some(command.arguments().join(" ")).filter(|arguments| !arguments.is_empty()),
        );
        Runner::new(tool, command, InputFormat::Wast)
    }

    /// Refuses a command whose exit code says nothing about the file.
    fn new(tool: Tool, command: CommandLine, reads: InputFormat) -> Result<Runner> {
        let (tool, limit) = (Arc::new(tool), time_limit()?);
        let mut runner =
            Runner { tool, lacks_simd: None, command, reads, limit, has_hung: AtomicBool::new(false) };
        let signature = WasmType { params: Vec::new(), results: vec![ValueType::I32] };
        let mut trivial = emit::script(&[Case { signature, ..Case::default() }]);
        let command = runner.command.to_string();
        if let Some(Failure { evidence, .. }) = runner.run_script(&trivial)? {
            bail!("`{command}` cannot pass a trivial file, given as its last argument: {evidence}");
        }
        runner.lacks_simd = runner.run_script(&with_unused_vector(&trivial))?;
        trivial.checks.iter_mut().for_each(|check| check.results = vec![WasmValue::I32(0)]);
        match runner.run_script(&trivial)? {
            Some(_) => Ok(runner),
            None => Err(format_err!(
                "`{command}` passes a file with a wrong assertion; a runner must then exit with a code other than 0"
            )),
        }
    }

    /// The nearest case that it can run. Most cases have a `v128` somewhere, so they are changed and not dropped.
    /// An `f64` takes a register of the same class.
    pub fn supported(&self, case: Case) -> Case {
        match self.lacks_simd {
            Some(_) => case.retyped(|ty| if ty == ValueType::V128 { ValueType::F64 } else { ty }),
            None => case,
        }
    }

    pub fn run(&self, cases: &[Case]) -> Result<Option<Failure>> {
        self.run_script(&emit::script(cases))
    }

    fn run_script(&self, script: &Script) -> Result<Option<Failure>> {
        let folder = tempfile::tempdir().map_err(|error| Error::new(RunError::in_temporary_folder(error)))?;
        let (name, text) = match self.reads {
            InputFormat::Wast => ("cases.wast", Ok(script.to_string())),
            InputFormat::Json => ("cases.json", serde_json::to_string(script).map_err(io::Error::from)),
        };
        let path = folder.path().join(name);
        text.and_then(|text| fs::write(&path, text)).map_err(unprepared)?;

        let has_hung = self.has_hung.load(Ordering::Relaxed);
        let limit = if has_hung { self.limit.min(LIMIT_AFTER_A_HANG) } else { self.limit };
        match process::run(self.command.command().arg(&path).env("RUST_BACKTRACE", "0"), limit) {
            Ok(output) if output.status.success() => Ok(None),
            Ok(output) => {
                let said = output.text().replace(&path.display().to_string(), name);
                let lines = said.lines().filter(|line| !line.trim().is_empty()).take(MAX_LINES_SAID);
                let said: String = lines.flat_map(|line| ["\n", line]).collect();
                Ok(Some(Failure { hung: false, evidence: format!("it ended with {}{said}", output.status) }))
            }
            Err(error @ (RunError::TimedOut { .. } | RunError::TooMuchOutput { .. })) => {
                self.has_hung.store(true, Ordering::Relaxed);
                Ok(Some(Failure { hung: true, evidence: error.to_string() }))
            }
            Err(error) => Err(Error::new(error)),
        }
    }
}

fn unprepared(error: io::Error) -> Error {
    format_err!("cannot prepare a run of an engine: {error}")
}

/// No vector is passed or returned, so that an engine which corrupts them is not taken for one that lacks them.
fn with_unused_vector(trivial: &Script) -> Script {
    let results = spaced(trivial.checks.iter().flat_map(|check| &check.results));
    let function = format!(r#"(func (export "run0") (result i32) (drop {}){results})"#, WasmValue::V128(0));
    Script {
        modules: vec![(Home::Main, format!("(module $main {function})"))],
        checks: trivial.checks.clone(),
    }
}

/// The first word that starts like a version, or else 0.0.0.
pub fn version_in(text: &str) -> Version {
    let version = |word: &str| {
        let mut numbers =
            word.trim_start_matches('v').split(['.', '-', '+']).map_while(|part| part.parse().ok());
        Some(Version::new(numbers.next()?, numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)))
    };
    text.split_whitespace().find_map(version).unwrap_or(Version::new(0, 0, 0))
}
