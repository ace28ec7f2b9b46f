//! Zig, with its LLVM back end or its own.

use std::path::PathBuf;

use semver::Version;

use super::cache::{Moment, RealCommand, has_any, is_same_program};
use super::compiler::{Compiler, Inquiry, MODULE_FILE, Request, Setup, leading_version};
use super::discover::Environment;
use super::flag_files::Syntax;
use super::{Diagnostic, Language, ToolError, Toolchain};
use crate::model::Target;
use crate::process::CommandLine;

pub static ZIG: Compiler = Compiler {
    name: "zig",
    language: Language::Zig,
    emitter: &crate::probe::Zig,
    source_file: "probe.zig",
    remedy: "install Zig 0.14 or later (`pip install ziglang` provides `python3 -m ziglang`)",
    version_argument: "version",
    recognise,
    flag_files: Syntax::Words,
    inspect,
    flags,
    link: |_| None,
    real_command,
    // In the scratch folder. Otherwise Zig writes into any project that it finds above that folder.
    environment: &[("ZIG_LOCAL_CACHE_DIR", ".zig-cache")],
    diagnostic,
};

/// Before this, Zig's own linker copies the data to address 0 of an imported memory, and overruns it.
const FIRST_TO_FILL_IMPORTED_MEMORY: Version = Version::new(0, 17, 0);

/// Zig prints the number and nothing else.
fn recognise(text: &str) -> Option<Version> {
    text.lines().find(|line| Version::parse(line).is_ok()).and_then(leading_version)
}

/// Every Zig can make wasm, so there is nothing to ask it.
fn inspect(command: &CommandLine, inquiry: Inquiry) -> Result<Setup, ToolError> {
    let chosen = command.arguments().iter().skip_while(|word| *word != "-target").nth(1);
    let asked = inquiry.target.unwrap_or(Target::WASIP1);
    let ours = match asked {
        _ if asked.is_wasi() => "wasm32-wasi",
        Target::EMSCRIPTEN => "wasm32-emscripten",
        Target::WASM64 => "wasm64-freestanding",
        _ => "wasm32-freestanding",
    };
    let setup = Setup::new(command, chosen.map_or(ours, String::as_str), chosen.is_some())?;
    // Zig has one name for every WASI target.
    let target = if asked.is_wasi() && setup.target.is_wasi() { asked } else { setup.target };
    // With an empty cache, Zig spends most of a second on its standard library in every build.
    let cache = Environment::of_process().cache.unwrap_or_default().join("zig-cache");
    let environment = vec![("ZIG_GLOBAL_CACHE_DIR", cache.display().to_string())];
    Ok(Setup { target, environment, ..setup })
}

/// The last of two flags wins.
fn flags(request: &Request) -> Vec<String> {
    let mode = if request.job.opt == 0 { "Debug" } else { "ReleaseFast" };
    // Exporting a memory works too, since the host puts the shared memory before it, at index 0.
    let has_old_linker = request.version < &FIRST_TO_FILL_IMPORTED_MEMORY
        && request.own_flags.iter().any(|flag| flag == "-fno-llvm");
    let memory = if has_old_linker { "--export-memory" } else { "--import-memory" };
    let ours = format!(
        "build-exe -target {} -mcpu=generic+simd128+bulk_memory -O{mode} -fllvm -fno-entry -rdynamic \
         -fstrip -fno-compiler-rt -fno-ubsan-rt -fno-reference-trace --color off \
         {memory} --global-base={} --stack 16",
        request.setup.triple, request.job.data_base
    );
    let files = [ZIG.source_file.to_owned(), format!("-femit-bin={MODULE_FILE}")];
    ours.split(' ').map(String::from).chain(request.own_flags.iter().cloned()).chain(files).collect()
}

/// `zig env` names the compiler and its library, as JSON or, from 0.15, as ZON.
fn real_command(zig: &Toolchain, _: Moment) -> Option<RealCommand> {
    let (launcher, own_flags) = ZIG.split(&zig.command);
    let about = ZIG.query(&zig.command.with_arguments(launcher.to_vec()), &["env"]).ok()?.stdout;
    let path = |key: &str| {
        let words = shlex::split(about.lines().find(|line| line.contains(key))?.trim_end_matches(','))?;
        words.last().map(PathBuf::from)
    };
    let (program, library) = (path("zig_exe")?, Some(path("std_dir")?));
    let is_known = is_same_program(zig.command.program(), &program)
        && !has_any(own_flags, &["-L", "-l", "-M", "--zig-lib-dir"]);
    is_known.then(|| RealCommand { programs: vec![program], arguments: own_flags.to_vec(), library })
}

/// Reads `probe.zig:3:7: error: MESSAGE`, with or without the place.
fn diagnostic(line: &str) -> Option<Diagnostic> {
    let (place, message) = line.split_once("error: ")?;
    (!place.contains("note: ")).then(|| Diagnostic::at(place, ZIG.source_file, message))
}
