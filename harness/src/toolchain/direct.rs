//! Using a compiler on text that is not a probe.

use super::compiler::time_limit;
use super::{ToolError, Toolchain};
use crate::process::{self, Output};

impl Toolchain {
    /// The same tool, with more flags of its own.
    pub fn with_flags(&self, flags: impl IntoIterator<Item = impl ToString>) -> Toolchain {
        let mut arguments = self.command.arguments().to_vec();
        arguments.extend(flags.into_iter().map(|flag| flag.to_string()));
        Toolchain { command: self.command.with_arguments(arguments), ..self.clone() }
    }

    /// Runs a clang in the current folder, for the target of its probes and without the host's headers.
    pub fn run_front_end(&self, flags: &[String], input: &str) -> Result<Output, ToolError> {
        let (launcher, own_flags) = self.compiler.split(&self.command);
        let mut command = self.command.with_arguments(launcher.to_vec()).command();
        command.arg(format!("--target={}", self.setup.triple));
        command.args(["-nostdlibinc", "-msimd128", "-w", "-fno-caret-diagnostics", "-fno-color-diagnostics"]);
        command.args(own_flags).args(flags).env_remove("CPATH").env_remove("C_INCLUDE_PATH");
        process::run_with_input(&mut command, input.as_bytes(), time_limit()?)
            .map_err(|error| ToolError::Run { error, remedy: self.compiler.remedy })
    }
}
