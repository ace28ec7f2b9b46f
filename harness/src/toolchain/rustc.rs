//! rustc.

use std::ffi::OsStr;
use std::path::Path;

use semver::Version;

use super::compiler::{Compiler, MODULE_FILE, Request, Setup, leading_version, linker_flags, require_wasm32};
use super::{Diagnostic, Language, ToolError};
use crate::process::CommandLine;

pub static RUSTC: Compiler = Compiler {
    name: "rustc",
    language: Language::Rust,
    emitter: &crate::probe::Rust,
    source_file: "probe.rs",
    remedy: "run `rustup target add wasm32-unknown-unknown`, or `ci/setup` in a checkout of wasm-abi",
    version_argument: "--version",
    recognise,
    inspect,
    flags,
    // Vectors in `extern "C"` and `f128` are unstable.
    environment: &[("RUSTC_BOOTSTRAP", "1")],
    diagnostic,
};

/// In order of preference.
const TARGETS: [&str; 2] = ["wasm32-unknown-unknown", "wasm32-wasip1"];

fn recognise(text: &str) -> Option<Version> {
    text.lines().find_map(|line| leading_version(line.strip_prefix("rustc ")?))
}

/// `SYSROOT/lib/rustlib/TRIPLE/lib` shows the target in force, even one that a wrapper chose.
fn inspect(command: &CommandLine) -> Result<Setup, ToolError> {
    let answer = RUSTC.query(command, &["--print", "target-libdir"])?.stdout;
    let libraries = Path::new(answer.lines().last().unwrap_or_default());
    let folders: Vec<_> = libraries.ancestors().collect();
    let [_, target, rustlib, _, sysroot, ..] = folders.as_slice() else {
        return Err(RUSTC.unfit(command, "does not answer `--print target-libdir` as rustc does"));
    };

    let in_force = name_of(target);
    let sets_target = in_force.starts_with("wasm") || has_option(command.arguments(), "--target");
    let wanted = if sets_target {
        require_wasm32(command, in_force)?;
        &[in_force][..]
    } else {
        &TARGETS
    };
    let Some(triple) = wanted.iter().find(|triple| rustlib.join(triple).join("lib").is_dir()) else {
        return Err(RUSTC.unfit(command, format!("has no library for {}", wanted.join(" or "))));
    };

    // rustup picks a toolchain by the current folder, and probes are built in another.
    let is_from_rustup = sysroot.parent().is_some_and(|parent| parent.ends_with("toolchains"));
    let pin = is_from_rustup.then(|| ("RUSTUP_TOOLCHAIN", name_of(sysroot).to_owned()));
    let environment = Vec::from_iter(pin);
    let program = Some(sysroot.join("bin/rustc"));
    Ok(Setup { triple: (*triple).to_owned(), sets_target, program, environment, ..Setup::default() })
}

/// The last `-C` of a name wins, but a repeated long option is refused, so ours give way.
fn flags(request: &Request) -> Vec<String> {
    let own = request.own_flags;
    let mut flags = Vec::new();
    if !request.setup.sets_target {
        flags.push(format!("--target={}", request.setup.triple));
    }
    let options = [
        ("--edition", "2021"),
        ("--crate-type", "cdylib"),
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
    flags.push(format!("-Clink-args={}", linker_flags(request.job)));
    flags.extend_from_slice(own);
    flags.extend([RUSTC.source_file, "-o", MODULE_FILE].map(String::from));
    flags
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
