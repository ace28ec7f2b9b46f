//! Building one probe.

use std::path::{MAIN_SEPARATOR, Path};
use std::time::Duration;
use std::{fs, io};

use super::compiler::{MODULE_FILE, OBJECT_FILE, Request, first_line, time_limit};
use super::{ToolError, Toolchain, allocators};
use crate::process::{self, CommandLine, Output, RunError};

/// How the names start that sanitizers and profilers call. Their absence says nothing about a function.
const INSTRUMENTATION: [&str; 8] = [
    "__asan_",
    "__ubsan_",
    "__sanitizer_",
    "__llvm_profile",
    "llvm_gc",
    "__cyg_profile",
    "mcount",
    "__sancov",
];

/// `-finstrument-functions` uses it, and only Emscripten's runtime has it.
const RETURN_ADDRESS: &str = "__builtin_return_address";

/// About a second of a compiler's time on an idle machine.
const BYTES_PER_TIME_LIMIT: usize = 256 << 10;

/// The cause of a finding on which a compiler hangs.
pub const TIMED_OUT: &str =
    "the compiler did not finish in time (WASM_ABI_TIMEOUT sets the limit, in seconds)";

/// One module to build.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    /// It marks its own exports and imports.
    pub source: &'a str,
    /// The optimisation level, from 0 to 3.
    pub opt: u8,
    /// The address of the module's data, at least 1024.
    pub data_base: u64,
}

/// One error from a compiler.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Diagnostic {
    /// The line of the probe's source, from 1.
    pub line: Option<usize>,
    pub message: String,
}

/// Why a job gave no module.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// The compiler rejected the source or crashed on it. There is at least one diagnostic.
    #[error("{}", diagnostics.first().map_or("the compiler failed", |first| &first.message))]
    Refused { diagnostics: Vec<Diagnostic> },
    /// The compiler was stopped at the time limit.
    #[error("{TIMED_OUT}")]
    TimedOut,
    /// The failure has nothing to do with the source.
    #[error(transparent)]
    Tool(#[from] ToolError),
}

impl Diagnostic {
    /// An error at `place`, which gives it a line if it reads `SOURCE_FILE:LINE:...`.
    pub(super) fn at(place: &str, source_file: &str, message: &str) -> Diagnostic {
        let mut parts = place.split(':');
        let is_in_probe = parts.next().is_some_and(|file| Path::new(file).ends_with(source_file));
        let line = parts.next().filter(|_| is_in_probe).and_then(|line| line.parse().ok());
        Diagnostic { line, message: message.trim().to_owned() }
    }
}

impl Toolchain {
    /// The job's module, from the cache or else built in a scratch folder.
    pub fn module(&self, job: &Job) -> Result<Vec<u8>, BuildError> {
        let build = || {
            let scratch =
                tempfile::tempdir().map_err(|error| ToolError::Io { path: std::env::temp_dir(), error })?;
            self.build(job, scratch.path())
        };
        self.cache.as_ref().map_or_else(build, |cache| cache.get_or_build(self, job, build))
    }

    /// Writes the job's source into `folder`, builds `probe.wasm` beside it and returns that.
    pub fn build(&self, job: &Job, folder: &Path) -> Result<Vec<u8>, BuildError> {
        let source = folder.join(self.compiler.source_file);
        let module = folder.join(MODULE_FILE);
        fs::write(&source, job.source).map_err(|error| ToolError::Io { path: source, error })?;
        // An earlier build's output must not pass for this one's.
        for path in [module.clone(), folder.join(OBJECT_FILE)] {
            if let Err(error) = fs::remove_file(&path)
                && error.kind() != io::ErrorKind::NotFound
            {
                return Err(ToolError::Io { path, error }.into());
            }
        }

        for step in self.steps(job) {
            let output = self.run_step(&step, folder, scaled(time_limit()?, job.source))?;
            if !output.status.success() {
                return Err(self.refusal(self.diagnostics(&output, folder)));
            }
        }
        let wasm = fs::read(&module).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => self.compiler.unfit(&self.command, "succeeded but wrote no module"),
            _ => ToolError::Io { path: module, error },
        })?;
        self.check_producer(&wasm)?;
        Ok(wasm)
    }

    /// The shell command that does what [`Toolchain::build`] does, from inside the folder.
    pub fn command_text(&self, job: &Job) -> String {
        let settings = self.environment().map(|(name, value)| format!("{name}={} ", process::quote(value)));
        let steps: Vec<_> = self.steps(job).map(|step| step.to_string()).collect();
        format!("{}{}", settings.collect::<String>(), steps.join(" &&\n"))
    }

    /// The name under which [`Toolchain::build`] writes the source.
    pub fn source_file(&self) -> &'static str {
        self.compiler.source_file
    }

    fn run_step(&self, step: &CommandLine, folder: &Path, limit: Duration) -> Result<Output, BuildError> {
        let mut command = step.command();
        command.envs(allocators::settings());
        // Windows reads the second.
        command.current_dir(folder).envs([("TMPDIR", folder), ("TMP", folder)]).envs(self.environment());
        process::run(&mut command, limit).map_err(|error| match error {
            RunError::TimedOut { .. } => BuildError::TimedOut,
            error => ToolError::Run { error, remedy: self.compiler.remedy }.into(),
        })
    }

    /// The compiler's command, and the linker's if that is separate.
    pub(super) fn steps(&self, job: &Job) -> impl Iterator<Item = CommandLine> {
        let (launcher, own_flags) = self.compiler.split(&self.command);
        let request = Request { job, version: &self.version, setup: &self.setup, own_flags };
        let compile = self.command.with_arguments([launcher, &(self.compiler.flags)(&request)].concat());
        [compile].into_iter().chain((self.compiler.link)(&request))
    }

    pub(super) fn environment(&self) -> impl Iterator<Item = (&str, &str)> {
        let particular = self.setup.environment.iter().map(|(name, value)| (*name, value.as_str()));
        self.compiler.environment.iter().copied().chain(particular)
    }

    fn refusal(&self, diagnostics: Vec<Diagnostic>) -> BuildError {
        let mut undefined = diagnostics.iter().filter_map(|it| it.message.strip_prefix("undefined symbol: "));
        let missing = undefined.find(|symbol| INSTRUMENTATION.iter().any(|start| symbol.starts_with(start)));
        let needs_return_address = diagnostics.iter().any(|it| it.message.contains(RETURN_ADDRESS));
        match missing.or(needs_return_address.then_some(RETURN_ADDRESS)) {
            Some(symbol) => {
                ToolError::Instrumented { command: self.command.to_string(), symbol: symbol.to_owned() }
                    .into()
            }
            None => BuildError::Refused { diagnostics },
        }
    }

    /// The errors of a failed build. A failure that names none, such as a crash, becomes one.
    fn diagnostics(&self, output: &Output, folder: &Path) -> Vec<Diagnostic> {
        let mut text = output.text();
        for folder in folder.canonicalize().iter().map(AsRef::as_ref).chain([folder]) {
            text = text.replace(&format!("{}{MAIN_SEPARATOR}", folder.display()), "");
        }
        let mut diagnostics: Vec<_> = text.lines().filter_map(self.compiler.diagnostic).collect();
        if diagnostics.is_empty() {
            // Compilers exit with 1 when they refuse their input.
            let verb = if output.status.code() == Some(1) { "failed" } else { "crashed" };
            let summary = format!("{} {verb} ({})", self.compiler.name, output.status);
            let said = first_line(&text);
            let message = if said.is_empty() { summary } else { format!("{summary}: {said}") };
            diagnostics.push(Diagnostic { line: None, message });
        }
        diagnostics
    }
}

/// A large batch gets longer, so that it is no likelier than a small one to run out of time on a busy machine.
fn scaled(limit: Duration, source: &str) -> Duration {
    limit.saturating_mul(source.len().div_ceil(BYTES_PER_TIME_LIMIT).max(1) as u32)
}

#[cfg(test)]
mod tests {
    use super::{Duration, scaled};

    #[test]
    fn the_time_limit_grows_with_the_source() {
        let seconds = |bytes| scaled(Duration::from_secs(60), &" ".repeat(bytes)).as_secs();
        assert_eq!([0, 256 << 10, 1 << 20].map(seconds), [60, 60, 240]);
    }
}
