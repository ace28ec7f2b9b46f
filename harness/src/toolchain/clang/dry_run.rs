//! Asking clang what it would run for a probe.

use std::env;
use std::path::PathBuf;

use super::{CLANG, Plan, probe_flags};
use crate::cache_store::stamp;
use crate::model::Target;
use crate::process::CommandLine;
use crate::toolchain::ToolError;
use crate::toolchain::cache::{ANY_JOB, Answers};

/// Where clang looks for its linker, after its own folder.
const SEARCH_PATHS: [&str; 2] = ["COMPILER_PATH", "PATH"];

/// With the flags of a probe, since what a configuration file adds may depend on them.
pub fn dry_run(command: &CommandLine, target: Option<Target>, uses_cache: bool) -> Result<Plan, ToolError> {
    let (launcher, own_flags) = CLANG.split(command);
    let (target_flag, ours) = (target.map(|target| format!("--target={target}")), probe_flags(&ANY_JOB));
    let mut arguments = Vec::from_iter(target_flag.as_deref().into_iter().chain(ours.split(' ')));
    arguments.extend(own_flags.iter().map(String::as_str).chain(["-###", "-x", "c", "-"]));

    // A flag may point clang to any folder.
    let memory = (uses_cache && command.arguments().is_empty()).then(|| memory_of(command, &arguments));
    let memory = memory.flatten();
    if let Some((answers, question)) = &memory {
        if let Some(text) = answers.get(question) {
            return Ok(Plan::read(command, text));
        }
        // It then names any other folder that it searches for configuration files.
        arguments.push("-v");
    }
    let plan =
        Plan::read(command, CLANG.query(&command.with_arguments(launcher.to_vec()), &arguments)?.text());
    if let Some((answers, question)) = memory
        && !plan.is_behind_wrapper()
        && !plan.mentions_configuration()
    {
        answers.put(&question, &plan.text);
    }
    Ok(plan)
}

/// The question holds all that a clang with no flags and no configuration goes by. A folder's time changes
/// when a configuration file or a linker appears in it.
fn memory_of(command: &CommandLine, arguments: &[&str]) -> Option<(Answers, String)> {
    let program = which::which(command.program()).ok()?;
    let homes = [program.clone(), program.canonicalize().ok()?].map(|it| it.with_file_name(""));
    let searched = SEARCH_PATHS.into_iter().filter_map(env::var_os);
    let searched = searched.flat_map(|paths| Vec::<PathBuf>::from_iter(env::split_paths(&paths)));
    let folders = String::from_iter(homes.into_iter().chain(searched).map(|folder| stamp(&folder)));
    let (here, variables) = (env::current_dir().ok()?, Vec::from_iter(env::vars_os()));
    Some((Answers::of(&program, &[], None)?, format!("{arguments:?} {here:?} {variables:?} {folders}")))
}
