//! `run.sh`, and the part of the README that describes it.

use super::SoloProbe;
use crate::finding::{File, Finding, Reproducer};
use crate::toolchain::{Job, Recipe};

/// One source file and the command that compiles it.
pub struct CompileUnit {
    pub source: File,
    pub command: String,
}

pub struct ShellScript {
    pub sources: Vec<File>,
    pub commands: String,
    /// What the exit code means, in a paragraph.
    pub verdict: String,
    /// The variables that replace compilers.
    pub variables: &'static [&'static str],
}

pub const EXIT_CODES: &str =
    "It exits with 1 while the fault is there, 0 once it is gone, and 2 if it cannot tell.";

impl CompileUnit {
    /// `output` is a file name, whose stem also names the source and the variable.
    pub fn new(side: &SoloProbe, output: &str, opt: u8, data_base: u64) -> CompileUnit {
        let variable = output.split('.').next().unwrap_or_default().to_uppercase();
        CompileUnit::with_variable(side, output, &variable, opt, data_base)
    }

    /// A second source for `COMPILER`.
    pub fn control(side: &SoloProbe, data_base: u64) -> CompileUnit {
        CompileUnit::with_variable(side, "control.wasm", "COMPILER", 0, data_base)
    }

    fn with_variable(side: &SoloProbe, output: &str, variable: &str, opt: u8, data_base: u64) -> CompileUnit {
        let SoloProbe { toolchain, source, .. } = side;
        let stem = output.split('.').next().unwrap_or_default();
        let extension = toolchain.source_file().rsplit('.').next().unwrap_or_default();
        let name = format!("{stem}.{extension}");
        let recipe = Recipe { variable, source: &name, output };
        let command = toolchain.recipe(&Job { source: &source.text, opt, data_base }, &recipe);
        CompileUnit { source: File::new(name, &source.text), command }
    }
}

impl ShellScript {
    /// Builds a caller and a callee, and has Node do with them what `call` says.
    pub fn joining(units: [CompileUnit; 2], call: String, verdict: String) -> ShellScript {
        let builds: String = units.iter().map(|unit| format!("{} || exit 2\n\n", unit.command)).collect();
        let commands = format!(
            "{builds}command -v node >/dev/null || {{ echo 'needs Node' >&2; exit 2; }}\nnode run.mjs\n"
        );
        let mut sources = Vec::from(units.map(|unit| unit.source));
        sources.extend([File::new("run.mjs", include_str!("run.mjs")), File::new("call.json", call)]);
        ShellScript { sources, commands, verdict, variables: &["CALLER", "CALLEE"] }
    }

    pub fn into_reproducer(self, finding: &Finding) -> Reproducer {
        let ShellScript { mut sources, commands, verdict, variables } = self;
        let variables: Vec<_> = variables.iter().map(|name| format!("`{name}`")).collect();
        let usage = format!(
            "\n## Reproducing it\n\nRun `sh run.sh`. {verdict}\n\n\
             To try another compiler, set {} to its command. The commands are:\n\n{}",
            variables.join(" or "),
            commands
                .lines()
                .map(|line| format!("    {line}").trim_end().to_owned() + "\n")
                .collect::<String>(),
        );
        let script = format!("#!/bin/sh\n# See README.md.\ncd \"$(dirname \"$0\")\" || exit 2\n\n{commands}");
        sources.push(File::new("run.sh", script));
        Reproducer::new(finding, &usage, sources)
    }
}
