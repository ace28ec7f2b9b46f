mod building;
mod choosing;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::discover::Environment;
use super::{Language, Toolchain};
use crate::process::quote;

fn discovered(language: Language) -> Toolchain {
    let environment = Environment::of_process();
    let toolchain = if language == Language::C { environment.clang() } else { environment.rustc() };
    toolchain.unwrap_or_else(|error| panic!("{error}"))
}

fn with_flags(language: Language, flags: &str) -> Toolchain {
    Toolchain::from_command(&format!("{} {flags}", discovered(language).command)).unwrap()
}

/// Writes an executable shell script.
fn script(folder: &Path, name: &str, body: &str) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Were it open for writing here while another test forks, running it would fail as busy.
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
    assert!(Command::new("sh").args(["-c", write]).arg(&path).arg(body).status().unwrap().success());
    path
}

/// A script that runs `prelude` and then the discovered compiler.
fn wrapper(folder: &Path, name: &str, language: Language, prelude: &str) -> PathBuf {
    script(folder, name, &format!("{prelude}\nexec {} \"$@\"", discovered(language).command))
}

fn as_command(program: &Path) -> String {
    quote(program.to_str().unwrap()).into_owned()
}

/// Runs one test of this binary with variables set, which is not safe to do within a process.
/// Returns whether the caller is that run, and so should go on.
fn is_rerun_with(variables: &[(&str, &str)]) -> bool {
    const MARK: &str = "WASM_ABI_TEST_RERUN";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let mut rerun = Command::new(std::env::current_exe().unwrap());
    rerun.args(["--exact", "--include-ignored", std::thread::current().name().unwrap()]);
    let output = rerun.envs(variables.iter().copied()).env(MARK, "1").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
    false
}
