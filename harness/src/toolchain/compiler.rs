//! The table of supported compilers.
//!
//! A new compiler is a [`Compiler`] in `COMPILERS`. A new language also needs an [`Emitter`] in `probe`. The two files
//! named `zig.rs` show both. Since modules share a memory with the host and each other, a module must:
//!
//! - keep its data at the job's `data_base`, within 4 KiB beyond the table of layouts;
//! - have the stack pointer as its first mutable global;
//! - export `layouts`, as the table or as a function that returns its address;
//! - import nothing but its memory, `host.consume` and its peers.
//!
//! An error that names no line of the function that causes it costs a bisection. Before you record a finding as
//! known, confirm it with a few lines that do not come from the generator.

use std::path::{self, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use semver::Version;

use super::cache::{Moment, RealCommand, is_binary};
use super::clang::DriverPlan;
use super::flag_files::Syntax;
use super::libc::SearchPaths;
use super::rust_library::RustLibrary;
use super::{Diagnostic, Job, Language, ToolError, Toolchain, clang, rustc, zig};
use crate::model::Target;
use crate::probe::{Emitter, LAYOUTS};
use crate::process::{self, CommandLine, Output};

/// Recognition tries these in order.
static COMPILERS: [&Compiler; 3] = [&clang::CLANG, &rustc::RUSTC, &zig::ZIG];

const REMEDY: &str = "name a compiler that is installed (`wasm-abi doctor` shows what there is)";
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

/// The file that every compiler is told to write.
pub const MODULE_FILE: &str = "probe.wasm";
pub const OBJECT_FILE: &str = "probe.o";

/// All that is particular to one compiler.
#[derive(Debug)]
pub struct Compiler {
    pub name: &'static str,
    pub language: Language,
    pub emitter: &'static dyn Emitter,
    pub source_file: &'static str,
    /// How to get one that can make wasm.
    pub remedy: &'static str,
    /// The argument that makes it print its version.
    pub version_argument: &'static str,
    /// Its version, if the text is this compiler's version output.
    pub recognise: fn(&str) -> Option<Version>,
    /// How it reads a file of flags.
    pub flag_files: Syntax,
    /// Finds out, without compiling, whether and how the command can make wasm.
    pub inspect: fn(&CommandLine, Inquiry) -> Result<Setup, ToolError>,
    /// The flags that build a job, with the command's own among them.
    pub flags: fn(&Request) -> Vec<String>,
    /// The command that makes the module, where the compiler has stopped at [`OBJECT_FILE`].
    pub link: fn(&Request) -> Option<CommandLine>,
    /// What a build runs and reads in the end, for the cache. `None` where that cannot be known.
    pub real_command: fn(&Toolchain, Moment) -> Option<RealCommand>,
    /// What a build needs in its environment.
    pub environment: &'static [(&'static str, &'static str)],
    /// The error on one line of its output, if there is one.
    pub diagnostic: fn(&str) -> Option<Diagnostic>,
}

/// What a compiler is inspected for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inquiry {
    /// It takes this unless its command sets another. With none, it prefers wasip1.
    pub target: Option<Target>,
    /// Whether another compiler has ruled wasip1 out. A clang is then spared a second inspection.
    pub prefers_unknown: bool,
    /// Whether answers may come from the cache folder, and go into it.
    pub uses_cache: bool,
}

impl Inquiry {
    pub fn of(target: Option<Target>) -> Inquiry {
        Inquiry { target, ..Inquiry::default() }
    }
}

/// What one installation of a compiler said about itself.
#[derive(Clone, Debug)]
pub struct Setup {
    pub target: Target,
    /// The compiler's own name for that target, or for a variant of it.
    pub triple: String,
    /// Whether the command chooses that target by itself.
    pub sets_target: bool,
    /// The version, if it came up, which saves asking.
    pub version: Option<Version>,
    /// The compiler itself, behind any wrapper or proxy, if it came up.
    pub program: Option<PathBuf>,
    /// Whether the command runs `program` with no wrapper on the way.
    pub is_direct: bool,
    /// What clang would run for a probe.
    pub plan: Option<Arc<DriverPlan>>,
    /// Where clang has said that it looks for headers.
    pub search_paths: SearchPaths,
    /// The linker, if it is a separate install.
    pub linker: Option<PathBuf>,
    /// Rust's library, where it has to be built from source.
    pub library: Option<RustLibrary>,
    /// Variables that keep the command the same compiler in any folder.
    pub environment: Vec<(&'static str, String)>,
}

impl Setup {
    /// For a command that builds for `triple`, if that is supported.
    pub fn new(command: &CommandLine, triple: &str, sets_target: bool) -> Result<Setup, ToolError> {
        let unsupported = || ToolError::Target { command: command.to_string(), triple: triple.to_owned() };
        Ok(Setup {
            target: Target::of_triple(triple).ok_or_else(unsupported)?,
            triple: triple.to_owned(),
            sets_target,
            version: None,
            program: None,
            is_direct: false,
            plan: None,
            search_paths: SearchPaths::default(),
            linker: None,
            library: None,
            environment: Vec::new(),
        })
    }
}

/// What the flags of one build depend on.
pub struct Request<'a> {
    pub job: &'a Job<'a>,
    pub version: &'a Version,
    pub setup: &'a Setup,
    pub own_flags: &'a [String],
}

impl Compiler {
    /// The compiler that `command` probably runs, going by the name of a binary. A script may be anything.
    pub fn guess(command: &CommandLine) -> Option<&'static Compiler> {
        let program = which::which(command.program()).ok().filter(|it| is_binary(it))?;
        let name = program.file_name()?.to_str()?;
        COMPILERS.into_iter().find(|compiler| name.starts_with(compiler.name))
    }

    /// Which compiler `command` runs, by its own account.
    pub fn identify(command: &CommandLine) -> Result<(&'static Compiler, Version), ToolError> {
        let mut first_answer = None;
        for alike in COMPILERS.chunk_by(|a, b| a.version_argument == b.version_argument) {
            let Some(asked) = alike.first() else { continue };
            let answer = asked.ask_version(command, REMEDY)?;
            let found = alike.iter().find_map(|&compiler| Some((compiler, (compiler.recognise)(&answer)?)));
            if let Some(found) = found {
                return Ok(found);
            }
            first_answer.get_or_insert(answer);
        }
        let expected = COMPILERS.map(|compiler| compiler.name).join(" or ");
        let said = first_line(&first_answer.unwrap_or_default());
        Err(ToolError::Unknown { command: command.to_string(), expected, said, remedy: REMEDY })
    }

    /// The version of a command that should run this compiler.
    pub fn version_of(&self, command: &CommandLine) -> Result<Version, ToolError> {
        let answer = self.ask_version(command, self.remedy)?;
        (self.recognise)(&answer).ok_or_else(|| ToolError::Unknown {
            command: command.to_string(),
            expected: self.name.to_owned(),
            said: first_line(&answer),
            remedy: self.remedy,
        })
    }

    /// A version subcommand cannot follow flags, so they are left out for it. `@FILE` is left out too, since
    /// it is read later.
    fn ask_version(&self, command: &CommandLine, remedy: &'static str) -> Result<String, ToolError> {
        let is_flag = self.version_argument.starts_with('-');
        let before = if is_flag { command.arguments() } else { self.split(command).0 };
        let before = before.iter().filter(|word| !word.starts_with('@')).cloned().collect();
        Ok(ask(&command.with_arguments(before), &[self.version_argument], remedy)?.text())
    }

    /// Splits the arguments into those that reach the compiler, as in `nice -n 5 clang` or
    /// `rustc +nightly`, and the compiler's own flags.
    pub fn split<'a>(&self, command: &'a CommandLine) -> (&'a [String], &'a [String]) {
        let is_flag = |word: &String| word.starts_with(['-', '@']);
        let is_named = |word: &str| {
            let is_setting = word.split(path::is_separator).next().is_some_and(|start| start.contains('='));
            !is_setting && word.rsplit(path::is_separator).next().is_some_and(|file| file.contains(self.name))
        };
        let arguments = command.arguments();
        let compiler = match is_named(command.program()) {
            true => 0,
            false => arguments.iter().position(|word| !is_flag(word) && is_named(word)).unwrap_or(0),
        };
        let launcher = arguments.iter().skip(compiler).take_while(|word| !is_flag(word)).count();
        arguments.split_at(compiler + launcher)
    }

    /// The error for a command that runs but cannot make wasm.
    pub fn unfit(&self, command: &CommandLine, problem: impl Into<String>) -> ToolError {
        ToolError::Unfit { command: command.to_string(), problem: problem.into(), remedy: self.remedy }
    }

    /// Asks a question that any working installation answers with success.
    pub fn query(&self, command: &CommandLine, arguments: &[&str]) -> Result<Output, ToolError> {
        let output = ask(command, arguments, self.remedy)?;
        if output.status.success() {
            return Ok(output);
        }
        let text = output.text();
        let complaint = text.lines().find(|line| line.contains("error")).unwrap_or(&text);
        Err(self.unfit(command, format!("does not work ({}): {:?}", output.status, first_line(complaint))))
    }
}

/// How long one run of a compiler may take.
pub fn time_limit() -> Result<Duration, ToolError> {
    let Some(text) = std::env::var_os("WASM_ABI_TIMEOUT").filter(|text| !text.is_empty()) else {
        return Ok(DEFAULT_TIME_LIMIT);
    };
    let text = text.to_string_lossy();
    let limit = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.filter(|limit| !limit.is_zero()).ok_or_else(|| ToolError::Timeout(text.into_owned()))
}

/// What wasm-ld needs to make a module that shares its memory.
///
/// The host sets the stack pointer, so the linker's stack is a token. It fits below any `data_base`,
/// which leaves the data in place whether or not the linker puts the stack first.
pub fn linker_flags(job: &Job) -> String {
    format!(
        "--import-memory --global-base={} -zstack-size=16 --export=__stack_pointer --export-if-defined={LAYOUTS}",
        job.data_base
    )
}

/// The release that `text` starts with. A suffix such as `-nightly` is dropped, because version ranges
/// never match one.
pub fn leading_version(text: &str) -> Option<Version> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.parse().ok()
}

fn ask(command: &CommandLine, arguments: &[&str], remedy: &'static str) -> Result<Output, ToolError> {
    process::run(command.command().args(arguments), time_limit()?)
        .map_err(|error| ToolError::Run { error, remedy })
}

/// The start of a program's output, short enough to quote.
pub fn first_line(text: &str) -> String {
    text.trim().lines().next().unwrap_or_default().chars().take(200).collect()
}
