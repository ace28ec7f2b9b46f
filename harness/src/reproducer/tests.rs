//! Reproducers of real and planted faults, saved and run.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::save;
use crate::check::{self, Options};
use crate::report::{Finding, Kind};
use crate::shape::{Target, read_paths};
use crate::toolchain;

const WORD: &str = "#[repr(C)] union Word { signed: i32, unsigned: u32 }";

fn findings(case: &str, commands: &[String]) -> Vec<Finding> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ffi.rs");
    fs::write(&file, case).unwrap();
    let toolchains = &toolchain::select(commands).unwrap();
    let options =
        Options { toolchains, opts: &[0], engine: None, keep: None, reproducers: true, progress: &|_, _| {} };
    check::run(&read_paths(&[file], Target::WASM32).unwrap(), &options).unwrap().findings
}

/// The exit code and the output of the first reproducer of that kind.
fn run(findings: &[Finding], kind: Kind, variables: &[(&str, &str)]) -> (i32, String) {
    let finding =
        findings.iter().find(|it| it.kind == kind).unwrap_or_else(|| panic!("no {kind}: {findings:#?}"));
    let out = tempfile::Builder::new().prefix("it's here ").tempdir().unwrap();
    let script = save(finding, out.path()).unwrap().join("run.sh");
    assert!(!fs::read_to_string(&script).unwrap().contains("wasm-abi "));
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::split_paths(&path).filter(|folder| !folder.join("wasm-abi").exists());
    let mut command = Command::new("sh");
    command.arg(script).env("PATH", std::env::join_paths(path).unwrap()).envs(variables.iter().copied());
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

#[track_caller]
fn assert_run((code, output): (i32, String), expected: i32, words: &str) {
    assert!(code == expected && output.contains(words), "exit {code}:\n{output}");
}

fn names(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    std::collections::BTreeSet::from_iter(names).into_iter().collect()
}

#[test]
#[ignore = "needs node"]
fn rustc_passes_a_union_its_own_way() {
    let findings = findings(WORD, &[]);
    assert_run(run(&findings, Kind::Value, &[]), 1, "WRONG argument 0: sent ");
    assert_run(run(&findings, Kind::Signature, &[]), 1, "does not match");
    assert_run(run(&findings, Kind::Value, &[("CALLEE", "no-such-compiler")]), 2, "not found");
}

#[test]
fn one_folder_serves_every_finding_of_a_cause_and_is_never_overwritten() {
    let (findings, out) = (findings(WORD, &[]), tempfile::tempdir().unwrap());
    let folder = save(&findings[0], out.path()).unwrap();
    assert_eq!(
        names(&folder),
        ["README.md", "call.json", "callee.rs", "caller.c", "case.rs", "run.mjs", "run.sh"]
    );
    fs::write(folder.join("README.md"), "mine").unwrap();
    findings.iter().for_each(|finding| drop(save(finding, out.path()).unwrap()));
    assert_eq!(fs::read_to_string(folder.join("README.md")).unwrap(), "mine");
    let causes = std::collections::HashSet::<_>::from_iter(findings.iter().map(|it| (it.kind, &it.cause)));
    assert!(causes.len() < findings.len());
    assert_eq!(names(out.path()).len(), causes.len());
}
