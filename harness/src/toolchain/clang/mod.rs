//! clang, the reference compiler.

mod plan;

use std::fs;

use semver::Version;

use super::cache::{RealCommand, has_any, is_same_program};
use super::compiler::{Compiler, MODULE_FILE, Request, Setup, leading_version, linker_flags};
use super::{Diagnostic, Job, Language, ToolError, Toolchain};
use crate::model::Target;
use crate::process::CommandLine;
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
    inspect,
    flags,
    link: |_| None,
    real_command,
    environment: &[],
    diagnostic,
};

/// Before this, `--no-wasm-opt` is unknown, or (in 19) skips the link as well.
const FIRST_WITH_NO_WASM_OPT: u64 = 20;

/// Options of the compiler proper and of the linker that read files which they do not name.
const READS_MORE: [&str; 8] =
    ["@", "-include", "-imacros", "-fpass-plugin", "-fmodules", "-ivfsoverlay", "-l", "--library"];

fn recognise(text: &str) -> Option<Version> {
    leading_version(text.split_once("clang version ")?.1)
}

/// One dry run prints the version, the target and, last, the linker's command.
fn inspect(command: &CommandLine, target: Option<Target>) -> Result<Setup, ToolError> {
    let (launcher, own_flags) = CLANG.split(command);
    let target = target.unwrap_or(Target::WASIP1);
    let target_flag = format!("--target={target}");
    let mut arguments = vec![target_flag.as_str()];
    arguments.extend(own_flags.iter().map(String::as_str));
    arguments.extend(["-###", "-nostdlib", "-x", "c", "-"]);
    let plan = Plan::read(CLANG.query(&command.with_arguments(launcher.to_vec()), &arguments)?.text());

    let triple = plan.triple().ok_or_else(|| CLANG.unfit(command, "does not answer `-###` as clang does"))?;
    let has_target_flag = own_flags.iter().any(|flag| flag.starts_with("--target") || flag == "-target");
    let setup = Setup::new(command, triple, has_target_flag || Target::of_triple(triple) != Some(target))?;
    let programs = plan.programs();
    let (program, linker) = (programs.first().cloned(), programs.last().cloned());
    // clang prints a bare name when its search has failed.
    let linker = linker.filter(|linker| linker.components().count() > 1 && linker.is_file());
    if linker.is_none() {
        return Err(CLANG.unfit(command, "has no wasm linker (wasm-ld)"));
    }
    Ok(Setup { version: recognise(&plan.text), program, linker, ..setup })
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
        flags.push(flag.to_owned());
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
