//! clang, the reference compiler.

mod flags;
mod plan;

use std::fs;

use semver::Version;

use super::cache::{RealCommand, has_any, is_same_program};
use super::compiler::{Compiler, MODULE_FILE, Request, Setup, leading_version, linker_flags};
use super::flag_files::Syntax;
use super::{Diagnostic, Job, Language, ToolError, Toolchain};
use crate::model::Target;
use crate::process::CommandLine;
pub use flags::HeaderFlags;
pub use plan::Plan;

pub static CLANG: Compiler = Compiler {
    name: "clang",
    language: Language::C,
    emitter: &crate::probe::C,
    source_file: "probe.c",
    remedy: "install wasi-sdk and set WASI_SDK_PATH, or install clang and lld of one version \
             (`apt install clang-22 lld-22`)",
    version_argument: "--version",
    recognise,
    flag_files: Syntax::WordsAndConfig,
    inspect,
    flags,
    link: |_| None,
    real_command,
    environment: &[],
    diagnostic,
};

/// Before this, `--no-wasm-opt` is unknown, or (in 19) skips the link as well.
const FIRST_WITH_NO_WASM_OPT: u64 = 20;

/// What `-pthread` means to the compiler. To the linker it means a memory that is shared between threads.
const PTHREAD: [&str; 4] = ["-matomics", "-msign-ext", "-Xclang", "-pthread"];

/// Options of the compiler proper and of the linker that read files which they do not name.
const READS_MORE: [&str; 8] =
    ["@", "-include", "-imacros", "-fpass-plugin", "-fmodules", "-ivfsoverlay", "-l", "--library"];

fn recognise(text: &str) -> Option<Version> {
    leading_version(text.split_once("clang version ")?.1)
}

/// One dry run prints the version, the target and the linker's command.
fn inspect(command: &CommandLine, asked: Option<Target>) -> Result<Setup, ToolError> {
    let target = asked.unwrap_or(Target::WASIP1);
    let mut plan = dry_run(command, Some(target))?;
    let own_flags = CLANG.split(command).1;
    let has_target_flag = own_flags.iter().any(|flag| flag.starts_with("--target") || flag == "-target");
    // Our flag must not undo a wrapper's or a configuration's choice of another ABI.
    let may_have_default = plan.is_configured() || plan.is_behind_wrapper(command);
    if asked.is_none() && !has_target_flag && may_have_default {
        let has_other_abi = |plan: &Plan| {
            let triple = plan.triple().filter(|triple| triple.starts_with("wasm"));
            triple.is_some_and(|it| !Target::of_triple(it).is_some_and(|own| own.has_abi_of(target)))
        };
        plan = dry_run(command, None).ok().filter(has_other_abi).unwrap_or(plan);
    }

    let triple = plan.triple().ok_or_else(|| CLANG.unfit(command, "does not answer `-###` as clang does"))?;
    let setup = Setup::new(command, triple, has_target_flag || Target::of_triple(triple) != Some(target))?;
    let linker = plan.linker().ok_or_else(|| CLANG.unfit(command, "has no wasm linker (wasm-ld)"))?;
    let program = plan.programs().into_iter().next();
    Ok(Setup { version: recognise(&plan.text), program, linker: Some(linker), ..setup })
}

fn dry_run(command: &CommandLine, target: Option<Target>) -> Result<Plan, ToolError> {
    let (launcher, own_flags) = CLANG.split(command);
    let target_flag = target.map(|target| format!("--target={target}"));
    let mut arguments = Vec::from_iter(target_flag.iter().chain(own_flags).map(String::as_str));
    arguments.extend(["-###", "-nostdlib", "-x", "c", "-"]);
    Ok(Plan::read(CLANG.query(&command.with_arguments(launcher.to_vec()), &arguments)?.text()))
}

fn flags(request: &Request) -> Vec<String> {
    // Without bulk memory, copying a struct calls a `memcpy` that nothing defines.
    let ours = format!(
        "--target={} -O{} -nostdlib -ffreestanding -msimd128 -mbulk-memory -mmutable-globals -w \
         -ferror-limit=0 -fno-caret-diagnostics -fno-color-diagnostics -fno-crash-diagnostics \
         -Wl,--no-entry,--error-limit=0,{}",
        request.setup.target,
        request.job.opt,
        linker_flags(request.job).replace(' ', ","),
    );
    let can_refuse_wasm_opt = request.version.major >= FIRST_WITH_NO_WASM_OPT;
    let mut flags = Vec::from_iter(can_refuse_wasm_opt.then(|| "--no-wasm-opt".to_owned()));
    for flag in ours.split(' ').chain(request.own_flags.iter().map(String::as_str)) {
        // The driver runs wasm-opt only when it sees an optimisation level, so hand that past it.
        let is_forwarded = flags.last().is_some_and(|previous| previous.starts_with("-X"));
        if !can_refuse_wasm_opt && flag.starts_with("-O") && !is_forwarded {
            flags.push("-Xclang".to_owned());
        }
        match flag {
            "-pthread" if !is_forwarded => flags.extend(PTHREAD.map(String::from)),
            _ => flags.push(flag.to_owned()),
        }
    }
    flags.extend([CLANG.source_file, "-o", MODULE_FILE].map(String::from));
    flags
}

/// A dry run shows what configuration files and variables add, and which linker is found.
fn real_command(clang: &Toolchain, job: &Job) -> Option<RealCommand> {
    let is_wrapped = !is_same_program(clang.command.program(), clang.setup.program.as_ref()?);
    let build = clang.steps(job).next().filter(|_| !is_wrapped)?;
    let scratch = tempfile::tempdir().ok()?;
    fs::write(scratch.path().join(CLANG.source_file), job.source).ok()?;
    let dry_run = build.with_arguments([build.arguments(), &["-###".to_owned()]].concat());
    let output = clang.run_step(&dry_run, scratch.path()).ok().filter(|it| it.status.success())?;
    let plan = Plan::read(output.text());

    let (programs, mut arguments) = (plan.programs(), plan.steps.concat());
    let temporary = scratch.path().file_name()?.to_str()?;
    arguments.retain(|word| !word.contains(temporary));
    let is_known = !programs.is_empty() && !has_any(&arguments, &READS_MORE);
    is_known.then_some(RealCommand { programs, arguments, library: None })
}

/// Reads `probe.c:3:7: error: MESSAGE`, and the same from the driver, the back end and the linker.
fn diagnostic(line: &str) -> Option<Diagnostic> {
    let (place, message) = line.split_once("error: ")?;
    let is_remark = place.contains("note: ") || place.contains("warning: ");
    if is_remark || message.starts_with("linker command failed with exit code") {
        return None;
    }
    // The linker names the driver's temporary object file.
    let message = message.split_once(".o: ").map_or(message, |(_, rest)| rest);
    Some(Diagnostic::at(place, CLANG.source_file, message))
}
