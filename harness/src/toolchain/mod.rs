//! Finding and running compilers.
//!
//! A [`Toolchain`] is a command that has said which compiler it is and has shown that it can make
//! wasm. It turns the source of a probe into a freestanding module that imports `env.memory`, keeps
//! its data where the host asks, and exports `__stack_pointer`, so that several can share a memory.
//!
//! All that is particular to one compiler is its [`Compiler`] entry, in a file of its own.

mod build;
mod cache;
mod clang;
mod compiler;
mod direct;
mod discover;
mod error;
mod recipe;
mod rustc;
mod survey;
#[cfg(test)]
mod tests;
mod zig;

use std::sync::Arc;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use semver::Version;

use crate::process::CommandLine;
pub use build::{BuildError, Diagnostic, Job};
use cache::Cache;
pub use compiler::time_limit;
use compiler::{Compiler, Setup};
use discover::Environment;
pub use error::ToolError;
pub use recipe::Recipe;
pub use survey::{Requirement, Status, libclang, survey, wasi_headers};

use crate::finding::Tool;
use crate::model::Target;
use crate::probe::Emitter;

/// The language that a toolchain compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Rust,
    Zig,
}

/// A compiler that can build probes.
#[derive(Clone, Debug)]
pub struct Toolchain {
    pub tool: Arc<Tool>,
    pub language: Language,
    pub target: Target,
    compiler: &'static Compiler,
    command: CommandLine,
    setup: Setup,
    cache: Option<Cache>,
}

/// The toolchains of one run, with the reference first and no two tools alike.
///
/// No commands give the discovered clang and rustc. A lone command that is not a clang is compared
/// with the discovered clang.
pub fn select(commands: &[String]) -> Result<Vec<Toolchain>, ToolError> {
    if commands.is_empty() {
        let environment = Environment::of_process();
        let (clang, rustc) = rayon::join(|| environment.clang(), || environment.rustc());
        return Ok(vec![clang?, rustc?]);
    }
    // Collected in two steps, so that the error reported is always that of the first bad command.
    let given: Vec<_> = commands.par_iter().map(|command| Toolchain::from_command(command)).collect();
    let mut toolchains = given.into_iter().collect::<Result<Vec<_>, _>>()?;
    if matches!(toolchains.as_slice(), [lone] if lone.language != Language::C) {
        toolchains.insert(0, reference(None)?);
    }
    tell_apart(&mut toolchains, |_, toolchain| toolchain.command.to_string());
    tell_apart(&mut toolchains, |index, toolchain| format!("{} #{}", toolchain.command, index + 1));
    Ok(toolchains)
}

/// The given toolchain, or else the discovered clang.
pub fn reference(command: Option<&str>) -> Result<Toolchain, ToolError> {
    command.map_or_else(|| Environment::of_process().clang(), Toolchain::from_command)
}

/// Gives a new variant to each toolchain whose tool is also another's.
fn tell_apart(toolchains: &mut [Toolchain], variant: impl Fn(usize, &Toolchain) -> String) {
    let tools: Vec<_> = toolchains.iter().map(|toolchain| Arc::clone(&toolchain.tool)).collect();
    for (index, toolchain) in toolchains.iter_mut().enumerate() {
        if tools.iter().filter(|&tool| *tool == toolchain.tool).count() > 1 {
            let variant = variant(index, toolchain);
            Arc::make_mut(&mut toolchain.tool).variant = Some(variant);
        }
    }
}

impl Toolchain {
    /// The toolchain that `command` runs, whatever the program is called.
    pub fn from_command(command: &str) -> Result<Toolchain, ToolError> {
        let command = CommandLine::parse(command)?;
        let (compiler, version) = Compiler::identify(&command)?;
        let setup = (compiler.inspect)(&command)?;
        Ok(Toolchain::new(compiler, version, &command, setup))
    }

    /// Like [`Toolchain::from_command`], but in fewer processes, since the kind is expected.
    fn of_kind(compiler: &'static Compiler, command: &CommandLine) -> Result<Toolchain, ToolError> {
        let setup = (compiler.inspect)(command)?;
        let version = match &setup.version {
            Some(version) => version.clone(),
            None => compiler.version_of(command)?,
        };
        Ok(Toolchain::new(compiler, version, command, setup))
    }

    fn new(compiler: &'static Compiler, version: Version, command: &CommandLine, setup: Setup) -> Toolchain {
        let (_, flags) = compiler.split(command);
        let variant = (!flags.is_empty()).then(|| flags.join(" "));
        Toolchain {
            tool: Arc::new(Tool::new(compiler.name, version, variant)),
            language: compiler.language,
            target: Target::WASM32,
            compiler,
            command: command.with_absolute_paths(),
            setup,
            cache: None,
        }
    }

    /// What writes probes in its language.
    pub fn emitter(&self) -> &'static dyn Emitter {
        self.compiler.emitter
    }

    /// The command as it was given or discovered, without the flags that build a probe.
    pub fn command(&self) -> &CommandLine {
        &self.command
    }
}
