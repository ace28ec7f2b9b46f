//! What `clang -###` prints: the commands that it would run, once wrappers, response files and
//! configuration files have all had their say.

use std::path::{Path, PathBuf};

use crate::model::Target;
use crate::process::{CommandLine, program_file};
use crate::toolchain::cache::is_same_program;

/// The option that names the linker which `wasm-component-ld` runs.
pub const WASM_LD_PATH: &str = "--wasm-ld-path";

#[derive(Debug)]
pub struct DriverPlan {
    /// The command that was asked, without our flags.
    pub command: CommandLine,
    /// The target that our flags asked for.
    pub target: Option<Target>,
    pub text: String,
    /// The compiler proper comes first.
    pub steps: Vec<Vec<String>>,
}

impl DriverPlan {
    pub fn read(command: &CommandLine, text: String) -> DriverPlan {
        let steps = text.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect();
        DriverPlan { command: command.clone(), target: None, text, steps }
    }

    pub fn triple(&self) -> Option<&str> {
        self.text.lines().find_map(|line| line.strip_prefix("Target: "))
    }

    pub fn programs(&self) -> Vec<PathBuf> {
        self.steps.iter().filter_map(|step| program_of(step)).collect()
    }

    /// The files that the steps write.
    pub fn outputs(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().flat_map(|step| values_in(step, "-o"))
    }

    /// `wasm-opt` may follow it.
    pub fn link_step(&self) -> Option<&[String]> {
        self.steps
            .iter()
            .map(Vec::as_slice)
            .rfind(|step| program_of(step).is_some_and(|it| !is_optimiser(&it)))
    }

    /// clang prints a bare name when its search has failed.
    pub fn linker(&self) -> Option<PathBuf> {
        program_of(self.link_step()?).filter(|linker| linker.components().count() > 1 && linker.is_file())
    }

    /// Whether a configuration file may name a target, itself or through another file.
    pub fn may_configure_target(&self) -> bool {
        let may_name_one = |text: String| ["target", "@", "--config"].iter().any(|it| text.contains(it));
        let mut files = self.text.lines().filter_map(|line| line.strip_prefix("Configuration file: "));
        files.any(|file| std::fs::read_to_string(file).ok().is_none_or(may_name_one))
    }

    /// Whether it read a configuration file, or was built to look for them outside its own folder.
    pub fn mentions_configuration(&self) -> bool {
        self.text.to_lowercase().contains("configuration file")
    }

    pub fn is_behind_wrapper(&self) -> bool {
        !self.programs().first().is_some_and(|program| is_same_program(self.command.program(), program))
    }

    /// The command of the compiler proper, `clang -cc1`.
    pub fn front_end(&self) -> &[String] {
        self.steps.first().map_or(&[], Vec::as_slice)
    }

    /// What follows each use of one of its options.
    pub fn values<'a>(&'a self, option: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
        values_in(self.front_end(), option)
    }
}

fn values_in<'a>(step: &'a [String], option: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
    step.windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_str())
}

/// A probe is no component, so wasm-ld runs in place of `wasm-component-ld`.
fn program_of(step: &[String]) -> Option<PathBuf> {
    let program = values_in(step, WASM_LD_PATH).next().or(step.first().map(String::as_str))?;
    Some(program_file(program.as_ref()))
}

pub fn is_optimiser(program: &Path) -> bool {
    program.file_stem().is_some_and(|name| name == "wasm-opt")
}
