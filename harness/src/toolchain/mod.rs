//! Finding and running compilers.
//!
//! A [`Toolchain`] is a command that has said which compiler it is and has shown that it can make
//! wasm. It turns the source of a probe into a freestanding module that imports `env.memory`, keeps
//! its data where the host asks, and exports `__stack_pointer`, so that several can share a memory.
//!
//! All that is particular to one compiler is its [`Compiler`] entry, in a file of its own.

mod allocators;
mod build;
mod cache;
mod cargo;
mod clang;
mod compiler;
mod direct;
mod discover;
mod emscripten;
mod error;
mod flag_files;
mod libc;
mod libclang;
mod producers;
mod readiness;
mod recipe;
mod rust_library;
mod rustc;
mod rustup;
mod sdk;
mod select;
mod survey;
#[cfg(test)]
mod tests;
mod zig;

use std::path::Path;
use std::sync::Arc;

use semver::Version;

use crate::process::{CommandLine, with_absolute_path};
pub use build::{BuildError, Diagnostic, Job, TIMED_OUT};
use cache::Cache;
pub use cache::store as cache_store;
pub use clang::{ClangFlag, HeaderFlags, Purpose};
pub use compiler::time_limit;
use compiler::{Compiler, Inquiry, Setup};
pub use error::ToolError;
pub use libc::Libc;
pub use libclang::libclang_error;
pub use readiness::{Readiness, TargetStatus, targets};
pub use recipe::Recipe;
pub use select::{ToolchainChoice, reference, select};
pub use survey::{Requirement, Status, survey};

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
    compiler: &'static Compiler,
    /// The compiler's, even where `tool` is something that it stands for.
    version: Version,
    command: CommandLine,
    setup: Setup,
    cache: Option<Cache>,
}

impl Toolchain {
    /// The toolchain that `command` runs, whatever the program is called.
    #[cfg(test)]
    pub fn from_command(command: &str) -> Result<Toolchain, ToolError> {
        Toolchain::named(&CommandLine::parse(command)?, Inquiry::default())
    }

    /// With no target, it gets one that it can build for as it is installed.
    fn named(command: &CommandLine, inquiry: Inquiry) -> Result<Toolchain, ToolError> {
        if let Some(Ok(toolchain)) =
            Compiler::guess(command).map(|it| Toolchain::of_kind(it, command, inquiry))
        {
            return Ok(toolchain);
        }
        match Compiler::identify(command) {
            Ok((compiler, version)) => Toolchain::new(compiler, Some(version), command, inquiry),
            Err(ToolError::Unknown { said, .. }) if emscripten::is_banner(&said) => {
                emscripten::clang_of(command)
            }
            Err(error) => Err(error),
        }
    }

    /// Like [`Toolchain::named`], but in fewer processes, since the kind is expected.
    fn of_kind(
        compiler: &'static Compiler,
        command: &CommandLine,
        inquiry: Inquiry,
    ) -> Result<Toolchain, ToolError> {
        Toolchain::new(compiler, None, command, inquiry)
    }

    fn new(
        compiler: &'static Compiler,
        version: Option<Version>,
        given: &CommandLine,
        inquiry: Inquiry,
    ) -> Result<Toolchain, ToolError> {
        let (launcher, flags) = compiler.split(given);
        let variant = (!flags.is_empty()).then(|| flags.join(" "));
        let here = Path::new("");
        let flags = flag_files::expand(flags, compiler.flag_files, here)?;
        let command = given.with_arguments([launcher, &flags].concat());
        let setup = (compiler.inspect)(&command, inquiry)?;
        let version = match version.or_else(|| setup.version.clone()) {
            Some(version) => version,
            None => compiler.version_of(&command)?,
        };
        // Probes are built in another folder.
        let resolved = |words: &[String]| Vec::from_iter(words.iter().map(|it| with_absolute_path(it, here)));
        let flags = match compiler.language {
            Language::C => ClangFlag::join(ClangFlag::all_in(here, &flags)),
            _ => resolved(&flags),
        };
        Ok(Toolchain {
            tool: Arc::new(Tool::new(compiler.name, version.clone(), variant)),
            version,
            language: compiler.language,
            compiler,
            command: command.with_arguments([resolved(launcher), flags].concat()),
            setup,
            cache: None,
        })
    }

    /// The same compiler, for probes that follow the rules of another tool. Reports name that tool.
    pub fn standing_for(&self, tool: Tool) -> Toolchain {
        Toolchain { tool: Arc::new(tool), ..self.clone() }
    }

    /// What its probes are built for.
    pub fn target(&self) -> Target {
        self.setup.target
    }

    /// The same compiler for `target`, unless its command sets another.
    pub fn for_target(&self, target: Target) -> Result<Toolchain, ToolError> {
        if target == self.target() {
            return Ok(self.clone());
        }
        let inquiry = Inquiry { uses_cache: self.cache.is_some(), ..Inquiry::of(Some(target)) };
        Ok(Toolchain { setup: (self.compiler.inspect)(&self.command, inquiry)?, ..self.clone() })
    }

    /// Whether Rust's library is one that wasm-abi builds, whose `std` has only what `core` and `alloc` have.
    pub fn has_partial_std(&self) -> bool {
        self.setup.library.is_some()
    }

    /// Whether the two run one compiler with the same flags, however they were named.
    pub fn is_same_as(&self, other: &Toolchain) -> bool {
        let (own, other) = (self.command(), other.command());
        own.arguments() == other.arguments()
            && cache::is_same_program(own.program(), other.program().as_ref())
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
