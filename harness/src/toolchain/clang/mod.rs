//! clang, the reference compiler.

mod dry_run;
mod flag;
mod flags;
mod link;
mod plan;

use std::path::Path;
use std::sync::Arc;

use semver::Version;

use super::cache::{Moment, RealCommand, has_any};
use super::compiler::{
    Compiler, Inquiry, MODULE_FILE, OBJECT_FILE, Request, Setup, leading_version, linker_flags,
};
use super::flag_files::Syntax;
use super::{Diagnostic, Job, Language, ToolError, Toolchain};
use crate::model::Target;
use crate::process::CommandLine;
use dry_run::{VERBOSE, dry_run};
pub use flag::{ClangFlag, Purpose};
pub use flags::{HeaderFlags, may_set_target};
pub use plan::DriverPlan;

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
    link: link::link,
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

/// One dry run prints the version, the target, the linker and all that the cache must know.
fn inspect(command: &CommandLine, inquiry: Inquiry) -> Result<Setup, ToolError> {
    let asked = inquiry.target;
    let target = asked.unwrap_or(if inquiry.prefers_unknown { Target::UNKNOWN } else { Target::WASIP1 });
    let mut plan = dry_run(command, Some(target), inquiry.uses_cache)
        .map_err(|error| foreign_target(command).unwrap_or(error))?;
    let has_target_flag =
        ClangFlag::all(CLANG.split(command).1).iter().any(|it| it.purpose == Purpose::Target);
    // Our flag must not undo a wrapper's or a configuration's choice, unless that is one of our own defaults.
    let is_named_for_target =
        Path::new(command.program()).file_name().is_some_and(|it| it.to_string_lossy().starts_with("wasm"));
    let may_have_default = plan.may_configure_target() || plan.is_behind_wrapper() || is_named_for_target;
    if asked.is_none() && !has_target_flag && may_have_default {
        let has_other_target = |plan: &DriverPlan| {
            let triple = plan.triple().filter(|triple| triple.starts_with("wasm"));
            triple.is_some_and(|it| !matches!(Target::of_triple(it), Some(Target::WASIP1 | Target::UNKNOWN)))
        };
        plan = dry_run(command, None, false).ok().filter(has_other_target).unwrap_or(plan);
    }

    let triple = plan.triple().ok_or_else(|| CLANG.unfit(command, "does not answer `-###` as clang does"))?;
    // A wrapper that forces the default target does not count as choosing it, which would make us build
    // rustc's library for it.
    let is_ours =
        Target::of_triple(triple).is_some_and(|it| it == target || it == asked.unwrap_or(Target::WASIP1));
    let setup = Setup::new(command, triple, has_target_flag || !is_ours)?;
    let linker = plan.linker().ok_or_else(|| CLANG.unfit(command, "has no wasm linker (wasm-ld)"))?;
    let program = plan.programs().into_iter().next();
    let (version, is_direct) = (recognise(&plan.text), !plan.is_behind_wrapper());
    Ok(Setup { version, program, is_direct, plan: Some(Arc::new(plan)), linker: Some(linker), ..setup })
}

/// The error for a command whose own target is not supported. clang refuses the flags of a probe for such a target.
fn foreign_target(command: &CommandLine) -> Option<ToolError> {
    let (launcher, own_flags) = CLANG.split(command);
    let arguments = [launcher, &[format!("--target={}", Target::WASIP1)], own_flags].concat();
    let answer = CLANG.query(&command.with_arguments(arguments), &["-print-target-triple"]).ok()?;
    Setup::new(command, answer.stdout.lines().next()?, true).err()
}

fn probe_flags(job: &Job) -> String {
    // Without bulk memory, copying a struct calls a `memcpy` that nothing defines.
    format!(
        "-O{} -nostdlib -ffreestanding -msimd128 -mbulk-memory -mmutable-globals -w \
         -ferror-limit=0 -fno-caret-diagnostics -fno-color-diagnostics -fno-crash-diagnostics \
         -Wl,--no-entry,--error-limit=0,{}",
        job.opt,
        linker_flags(job).replace(' ', ","),
    )
}

fn flags(request: &Request) -> Vec<String> {
    let ours = format!("--target={} {}", request.setup.target, probe_flags(request.job));
    // clang runs any wasm-opt that it finds on optimised output, which would hide what clang itself emitted.
    let can_refuse_wasm_opt = request.version.major >= FIRST_WITH_NO_WASM_OPT;
    let mut flags = Vec::from_iter(can_refuse_wasm_opt.then(|| "--no-wasm-opt".to_owned()));
    let ours = Vec::from_iter(ours.split(' ').map(String::from));
    for flag in ClangFlag::all(&[&ours, request.own_flags].concat()) {
        match &flag.words[..] {
            // The driver runs wasm-opt only when it sees an optimisation level, so hand that past it.
            [level] if level.starts_with("-O") && !can_refuse_wasm_opt => {
                flags.extend(["-Xclang".to_owned(), level.clone()])
            }
            [word] if word == "-pthread" => flags.extend(PTHREAD.map(String::from)),
            _ => flags.extend(flag.words),
        }
    }
    let output: &[&str] =
        if link::is_separate(request) { &["-c", "-o", OBJECT_FILE] } else { &["-o", MODULE_FILE] };
    flags.extend([CLANG.source_file].iter().chain(output).map(|word| (*word).to_owned()));
    flags
}

/// A dry run shows what configuration files and variables add, and which linker is found.
fn real_command(clang: &Toolchain, moment: Moment) -> Option<RealCommand> {
    let plan = match clang.setup.plan.clone().filter(|_| clang.setup.is_direct)? {
        plan if plan.command == clang.command && moment == Moment::BeforeBuilds => plan,
        plan => {
            let target = if plan.command == clang.command { plan.target } else { Some(clang.target()) };
            Arc::new(dry_run(&clang.command, target, true).ok()?)
        }
    };
    let (mut programs, words) = (plan.programs(), plan.steps.concat());
    // The dry run lacks `--no-wasm-opt`, which older releases do not know.
    if clang.tool.version.major >= FIRST_WITH_NO_WASM_OPT
        && !has_any(clang.command.arguments(), &["--wasm-opt"])
    {
        programs.retain(|program| !plan::is_optimiser(program));
    }
    // These name a temporary file or the current folder, and a probe is built in another.
    let outputs = Vec::from_iter(plan.outputs());
    let is_lasting =
        |word: &&String| !outputs.contains(&word.as_str()) && !word.contains("-compilation-dir=");
    let arguments = Vec::from_iter(words.iter().filter(is_lasting).filter(|it| *it != VERBOSE).cloned());
    let is_known = programs.iter().all(|it| it.is_absolute()) && !has_any(&arguments, &READS_MORE);
    (is_known && !programs.is_empty()).then_some(RealCommand { programs, arguments, library: None })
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
