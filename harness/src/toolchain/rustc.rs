//! rustc.

use std::cell::LazyCell;
use std::env::consts::EXE_SUFFIX;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use semver::Version;

use super::cache::{Answers, Moment, RealCommand, has_any, is_same_program};
use super::compiler::{
    Compiler, Inquiry, MODULE_FILE, OBJECT_FILE, Request, Setup, leading_version, linker_flags,
};
use super::discover::Environment;
use super::flag_files::Syntax;
use super::rust_library::RustLibrary;
use super::rustup::Launcher;
use super::{Diagnostic, Language, ToolError, Toolchain};
use crate::model::Target;
use crate::process::CommandLine;

pub static RUSTC: Compiler = Compiler {
    name: "rustc",
    language: Language::Rust,
    emitter: &crate::probe::Rust::PORTABLE,
    source_file: "probe.rs",
    remedy: "run `rustup target add wasm32-unknown-unknown` (for other targets, `rustup component add rust-src`), \
             or `ci/setup` in a checkout of wasm-abi",
    version_argument: "--version",
    recognise,
    flag_files: Syntax::Lines,
    inspect,
    flags,
    link,
    real_command,
    // Vectors in `extern "C"` and `f128` are unstable.
    environment: &[("RUSTC_BOOTSTRAP", "1")],
    diagnostic,
};

const RUST_LLD: &str = "rust-lld";

/// What `--print` calls the folder of the target's libraries.
const LIBRARIES: &str = "target-libdir";

/// Options that run or read files which they do not name in full.
const READS_MORE: [&str; 7] =
    ["-L", "-l", "--sysroot", "-Clinker", "linker", "-Zcodegen-backend", "codegen-backend"];

/// In order of preference.
const DEFAULT_TARGETS: [&str; 2] = [Target::WASIP1.triple, Target::UNKNOWN.triple];

fn recognise(text: &str) -> Option<Version> {
    text.lines().find_map(|line| leading_version(line.strip_prefix("rustc ")?))
}

/// `SYSROOT/lib/rustlib/TRIPLE/lib` shows the target in force, even one that a wrapper chose.
fn inspect(command: &CommandLine, inquiry: Inquiry) -> Result<Setup, ToolError> {
    let launcher = Launcher::new(command);
    let answers = inquiry.uses_cache.then(|| answers_of(&launcher.program()?, command)).flatten();
    let remembered = answers.as_ref().and_then(|it| it.get(LIBRARIES));
    let answer = match &remembered {
        Some(answer) => answer.clone(),
        None => RUSTC.query(command, &["--print", LIBRARIES])?.stdout,
    };
    let libraries = Path::new(answer.lines().last().unwrap_or_default());
    let folders: Vec<_> = libraries.ancestors().collect();
    let [_, in_force, rustlib, _, sysroot, ..] = folders.as_slice() else {
        return Err(RUSTC.unfit(command, "does not answer `--print target-libdir` as rustc does"));
    };

    // The sysroot in the answer shows whether the command is rustc itself or a wrapper.
    let program = sysroot.join(format!("bin/rustc{EXE_SUFFIX}"));
    let is_direct = LazyCell::new(|| launcher.program().is_some_and(|it| is_same_program(it, &program)));
    let answers = answers.filter(|_| *is_direct);
    if let (Some(answers), None) = (&answers, remembered) {
        answers.put(LIBRARIES, &answer);
    }

    let in_force = name_of(in_force);
    let sets_target = in_force.starts_with("wasm") || has_option(command.arguments(), "--target");
    let is_installed = |triple: &&str| rustlib.join(triple).join("lib").is_dir();
    let asked = if sets_target { Some(in_force) } else { inquiry.target.map(|target| target.triple) };
    let Some(triple) = asked.or_else(|| DEFAULT_TARGETS.into_iter().find(is_installed)) else {
        return Err(RUSTC.unfit(command, format!("has no library for {}", DEFAULT_TARGETS.join(" or "))));
    };

    let mut setup = Setup::new(command, triple, sets_target)?;
    setup.version = answers.map(|answers| remembered_version(command, &answers)).transpose()?;
    (setup.program, setup.is_direct) = (Some(program.clone()), *is_direct);
    setup.environment.extend(launcher.pin(sysroot));
    if !is_installed(&triple) {
        setup.library = Some(RustLibrary::of(command, sysroot, &setup)?);
    }
    // rustc cannot link a library that is only metadata. For Emscripten it would link with emcc, which
    // is slow and which a probe does not need.
    if setup.library.is_some() || setup.target == Target::EMSCRIPTEN || !setup.target.links_plain_module() {
        setup.linker = Some(linker(command, rustlib)?);
    }
    Ok(setup)
}

/// When rustc is run through a link, it uses the `rustlib` beside the link if there is one, so that folder is
/// part of the key.
fn answers_of(program: &Path, command: &CommandLine) -> Option<Answers> {
    Answers::of(program, command.arguments(), Some(program.ancestors().nth(2)?.join("lib/rustlib")))
}

fn remembered_version(command: &CommandLine, answers: &Answers) -> Result<Version, ToolError> {
    if let Some(Ok(version)) = answers.get(RUSTC.version_argument).map(|it| it.parse()) {
        return Ok(version);
    }
    RUSTC.version_of(command).inspect(|version| answers.put(RUSTC.version_argument, &version.to_string()))
}

/// The rust-lld that comes with it, or else clang's wasm-ld.
pub fn linker(command: &CommandLine, rustlib: &Path) -> Result<PathBuf, ToolError> {
    own_linker(rustlib)
        .or_else(|| Environment::of_process().clang().ok()?.setup.linker)
        .ok_or_else(|| RUSTC.unfit(command, "has no rust-lld, and no wasm-ld was found"))
}

fn own_linker(rustlib: &Path) -> Option<PathBuf> {
    let hosts = rustlib.read_dir().into_iter().flatten().flatten();
    hosts.filter_map(|host| which::which(host.path().join("bin").join(RUST_LLD)).ok()).min()
}

/// rustc has no configuration file, so unless there is a wrapper the command line is the whole command.
fn real_command(rustc: &Toolchain, _: Moment) -> Option<RealCommand> {
    let program = which::which(rustc.setup.program.as_ref()?).ok()?;
    let rustlib = program.ancestors().nth(2)?.join("lib/rustlib");
    let linker = rustc.setup.linker.clone().or_else(|| own_linker(&rustlib))?;
    let library = Some(rustlib.join(&rustc.setup.triple).join("lib"));
    // `-Ldependency` need not be in the identity: each `--extern` file holds the hashes of the crates found
    // through it.
    let mut arguments = rustc.command.arguments().to_vec();
    arguments.retain(|flag| !flag.starts_with("-Ldependency="));
    let is_known = !has_any(&arguments, &READS_MORE) && rustc.setup.is_direct;
    is_known.then(|| RealCommand { programs: vec![program, linker], arguments, library })
}

/// The last `-C` of a name wins, but a repeated long option is refused, so ours give way.
fn flags(request: &Request) -> Vec<String> {
    let own = request.own_flags;
    let mut flags = Vec::new();
    if !request.setup.sets_target {
        flags.push(format!("--target={}", request.setup.triple));
    }
    // For Emscripten, a `cdylib` hides its statics.
    let crate_type = if request.setup.target == Target::EMSCRIPTEN { "rlib" } else { "cdylib" };
    let options = [
        ("--edition", "2021"),
        ("--crate-type", crate_type),
        ("--error-format", "short"),
        ("--cap-lints", "allow"),
    ];
    let unset = options.iter().filter(|(name, _)| !has_option(own, name));
    flags.extend(unset.map(|(name, value)| format!("{name}={value}")));
    if !has_option(own, "-O") {
        flags.push(format!("-Copt-level={}", request.job.opt));
    }
    let codegen = [
        "panic=abort",
        "target-feature=+simd128",
        "debug-assertions=off",
        "overflow-checks=off",
        "strip=debuginfo",
        "codegen-units=1",
    ];
    flags.extend(codegen.map(|option| format!("-C{option}")));
    flags.extend(request.setup.library.iter().map(RustLibrary::search_flag));
    let output = if stops_at_object(request) {
        // The object must not need the `memcpy` of a library, or an Emscripten loader to place it.
        let options = ["--emit=obj", "-Ctarget-feature=+bulk-memory", "-Crelocation-model=static"];
        flags.extend(options.map(String::from));
        OBJECT_FILE
    } else {
        flags.push(format!("-Clink-args={}", linker_flags(request.job)));
        MODULE_FILE
    };
    flags.extend_from_slice(own);
    flags.extend([RUSTC.source_file, "-o", output].map(String::from));
    flags
}

/// A command that says what to emit gets just that.
fn stops_at_object(request: &Request) -> bool {
    request.setup.linker.is_some() && !has_option(request.own_flags, "--emit")
}

/// The library's own functions, such as those that panic, become imports. A call to one is a trap.
fn link(request: &Request) -> Option<CommandLine> {
    let linker = request.setup.linker.as_ref().filter(|_| stops_at_object(request))?;
    let flavor = if linker.file_stem() == Some(RUST_LLD.as_ref()) { "-flavor wasm" } else { "" };
    let ours = format!(
        "{flavor} -mwasm{} --no-entry --export-dynamic --allow-undefined --strip-debug {}",
        8 * request.setup.target.pointer_size,
        linker_flags(request.job)
    );
    let words = (ours.split_whitespace())
        .chain(linker_arguments(request.own_flags))
        .chain([OBJECT_FILE, "-o", MODULE_FILE])
        .map(String::from);
    CommandLine::from_words([linker.display().to_string()].into_iter().chain(words)).ok()
}

/// What `-C link-arg` and `-C link-args` would have given the linker.
fn linker_arguments(flags: &[String]) -> Vec<&str> {
    let options = flags.iter().map(|flag| flag.trim_start_matches("-C").trim_start_matches("--codegen="));
    let arguments = options.filter_map(|option| match option.split_once('=')? {
        ("link-arg", word) => Some(vec![word]),
        ("link-args", words) => Some(words.split_whitespace().collect()),
        _ => None,
    });
    arguments.flatten().collect()
}

/// Reads `probe.rs:3:7: error[E0308]: MESSAGE`, with or without the place and the code.
fn diagnostic(line: &str) -> Option<Diagnostic> {
    let (place, rest) = match line.strip_prefix("error") {
        Some(rest) => ("", rest),
        None => line.split_once(": error").filter(|(place, _)| !place.contains(": "))?,
    };
    let (_code, message) = rest.split_once(": ")?;
    (!message.starts_with("aborting due to")).then(|| Diagnostic::at(place, RUSTC.source_file, message))
}

fn has_option(flags: &[String], name: &str) -> bool {
    flags.iter().any(|flag| flag.split('=').next() == Some(name))
}

fn name_of(folder: &Path) -> &str {
    folder.file_name().and_then(OsStr::to_str).unwrap_or_default()
}
