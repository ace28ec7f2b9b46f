//! Using a compiler on text that is not a probe.

use super::compiler::time_limit;
use super::rust_library::RustLibrary;
use super::{Language, ToolError, Toolchain};
use crate::process::{self, Output};

impl Toolchain {
    /// The same tool, with more flags of its own.
    pub fn with_flags(&self, flags: impl IntoIterator<Item = impl ToString>) -> Toolchain {
        let mut arguments = self.command.arguments().to_vec();
        arguments.extend(flags.into_iter().map(|flag| flag.to_string()));
        Toolchain { command: self.command.with_arguments(arguments), ..self.clone() }
    }

    /// The same tool, with one more variable in its environment.
    pub fn with_variable(mut self, name: &'static str, value: impl ToString) -> Toolchain {
        self.setup.environment.push((name, value.to_string()));
        self
    }

    /// Runs the compiler in the current folder, for the target of its probes and without the host's headers.
    pub fn run_front_end(&self, flags: &[String]) -> Result<Output, ToolError> {
        let (launcher, own_flags) = self.compiler.split(&self.command);
        let mut command = self.command.with_arguments(launcher.to_vec()).command();
        if self.language == Language::C || !self.setup.sets_target {
            command.arg(format!("--target={}", self.setup.triple));
        }
        let ours: &[&str] = match self.language {
            Language::Rust => &["--edition=2021", "--error-format=short", "--cap-lints=allow"],
            _ => &["-nostdlibinc", "-w", "-fno-caret-diagnostics", "-fno-color-diagnostics"],
        };
        // rustc refuses a long option that is given twice.
        let is_unset =
            |flag: &&&str| !own_flags.iter().any(|own| own.split('=').next() == flag.split('=').next());
        command.args(self.setup.library.iter().map(RustLibrary::search_flag));
        command.args(ours.iter().filter(is_unset)).args(own_flags).args(flags);
        command.envs(self.environment()).env_remove("CPATH").env_remove("C_INCLUDE_PATH");
        process::run(&mut command, time_limit()?)
            .map_err(|error| ToolError::Run { error, remedy: self.compiler.remedy })
    }
}
