//! Asking clang what it would run for a probe.

use std::env;
use std::path::{Path, PathBuf};

use super::{CLANG, DriverPlan, probe_flags};
use crate::cache_store::stamp;
use crate::model::Target;
use crate::process::CommandLine;
use crate::toolchain::ToolError;
use crate::toolchain::cache::{ANY_JOB, Answers, entries};

/// Where clang looks for its linker, after its own folder.
const SEARCH_PATHS: [&str; 2] = ["COMPILER_PATH", "PATH"];

/// With this, clang names any other folder that it searches for configuration files.
pub const VERBOSE: &str = "-v";

/// The cached dry run of a clang that has no flags and no configuration file.
struct Memory {
    answers: Answers,
    /// The cache's key: everything that affects the dry run. A folder's time changes when a file appears in
    /// it.
    question: String,
    /// The folder that clang is run from, and the one that it is in after links are resolved.
    homes: [PathBuf; 2],
}

/// With the flags of a probe, since what a configuration file adds may depend on them.
pub fn dry_run(
    command: &CommandLine,
    target: Option<Target>,
    uses_cache: bool,
) -> Result<DriverPlan, ToolError> {
    let (launcher, own_flags) = CLANG.split(command);
    let (target_flag, ours) = (target.map(|target| format!("--target={target}")), probe_flags(&ANY_JOB));
    let mut arguments = Vec::from_iter(target_flag.as_deref().into_iter().chain(ours.split(' ')));
    arguments.extend(own_flags.iter().map(String::as_str).chain(["-###", "-x", "c", "-"]));
    let read = |text| DriverPlan { target, ..DriverPlan::read(command, text) };

    // A flag may point clang to any folder.
    let memory = (uses_cache && command.arguments().is_empty()).then(|| Memory::of(command, &arguments));
    let memory = memory.flatten();
    if let Some(Memory { answers, question, .. }) = &memory {
        if let Some(text) = answers.get(question) {
            return Ok(read(text));
        }
        arguments.push(VERBOSE);
    }
    let plan = read(CLANG.query(&command.with_arguments(launcher.to_vec()), &arguments)?.text());
    if let Some(memory) = memory
        && !plan.is_behind_wrapper()
        && !plan.mentions_configuration()
        && !memory.may_change_unseen()
    {
        memory.answers.put(&memory.question, &plan.text);
    }
    Ok(plan)
}

impl Memory {
    fn of(command: &CommandLine, arguments: &[&str]) -> Option<Memory> {
        let program = which::which(command.program()).ok()?;
        let homes = [program.clone(), program.canonicalize().ok()?].map(|it| it.with_file_name(""));
        let folders = String::from_iter(searched(&homes).map(|folder| stamp(&folder)));
        let (here, variables) = (env::current_dir().ok()?, Vec::from_iter(env::vars_os()));
        let question = format!("{arguments:?} {here:?} {variables:?} {folders}");
        Some(Memory { answers: Answers::of(&program, &[], None)?, question, homes })
    }

    /// Whether clang has passed over a file, such as a dangling link, that may start to count while its
    /// folder stays as it is.
    fn may_change_unseen(&self) -> bool {
        let is_configuration = |file: PathBuf| file.extension().is_some_and(|it| it == "cfg");
        let is_unusable_tool = |file: PathBuf| is_wasm_tool(&file) && which::which(file).is_err();
        self.homes.iter().flat_map(|home| entries(home)).any(is_configuration)
            || searched(&self.homes).flat_map(|folder| entries(&folder)).any(is_unusable_tool)
    }
}

fn searched(homes: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let lists = SEARCH_PATHS.into_iter().filter_map(env::var_os);
    homes.iter().cloned().chain(lists.flat_map(|paths| Vec::from_iter(env::split_paths(&paths))))
}

fn is_wasm_tool(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    ["wasm-ld", "wasm-opt"].iter().any(|tool| name.contains(tool))
}
