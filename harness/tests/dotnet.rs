//! `check` on .NET assemblies. The DLLs in `dotnet/` are built from the C# beside them by `dotnet/csc`.
//! Their verdicts are tested in `declarations/`.

mod builds;
mod published;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use rstest::rstest;
use serde_json::Value;

use crate::support::{Run, Sandbox};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/tests/dotnet");
const SUGGESTION: &str = "this would be right";

pub fn fixture(name: &str) -> String {
    format!("{FIXTURES}/{name}")
}

/// Builds `NAME.dll` from `NAME.cs`.
pub fn compile(sandbox: &Sandbox, name: &str, flags: &[&str]) {
    let mut csc = Command::new(fixture("csc"));
    csc.current_dir(sandbox.path("")).arg(format!("-out:{name}.dll")).arg(format!("{name}.cs")).args(flags);
    Run::of(&mut csc).exits(0);
}

fn check(header: &str, assembly: &str, more: &[&str]) -> Run {
    Sandbox::new().json(&[&["check", "--opt", "0", header, "--bindings", assembly], more].concat())
}

fn suggestion(finding: &Value) -> Option<&str> {
    let mut notes = finding["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap());
    Some(notes.find(|note| note.starts_with(SUGGESTION))?.split_once(":\n")?.1)
}

#[test]
fn no_rustc_is_needed_and_a_path_may_have_any_name() {
    let sandbox = Sandbox::with("für dich/My App.DLL", fs::read(fixture("Native.dll")).unwrap());
    sandbox.write("one.h", "\u{feff}int ok_bool(int a);\r\n");
    let arguments = ["check", "--opt", "0", "one.h", "--bindings", "für dich/My App.DLL"];
    let run = Run::of(sandbox.command().env("RUSTC", "/nowhere/rustc").args(arguments));
    run.exits(0).says("1 of the bindings' 26 functions");
}

#[rstest]
#[case::alone(&["App.dll"], "needs a C header")]
#[case::runtime_alone(&["other.h", "--runtime", "mono"], "--runtime needs a .NET assembly")]
#[case::another_library(&["other.h", "App.dll"], "nothing was checked")]
#[case::no_imports(&["other.h", "Other.dll"], "has no `DllImport`")]
#[case::truncated(&["other.h", "--bindings", "cut.dll"], "cut.dll as a .NET assembly: it is truncated")]
#[case::text(&["other.h", "--bindings", "text.dll"], "does not start with `MZ`")]
#[case::missing(&["other.h", "--bindings", "missing.dll"], "cannot read missing.dll")]
fn what_cannot_be_checked_is_exit_2(#[case] arguments: &[&str], #[case] words: &str) {
    let (sandbox, bytes) =
        (Sandbox::with("other.h", "void other(void);"), fs::read(fixture("Native.dll")).unwrap());
    sandbox.write("App.dll", &bytes);
    sandbox.write("cut.dll", &bytes[..bytes.len() / 2]);
    sandbox.write("text.dll", "using System;");
    sandbox.write("Other.dll", fs::read(fixture("Other.dll")).unwrap());
    sandbox.run(&[&["check"], arguments].concat()).exits(2).says(words);
}

#[rstest]
#[ignore = "needs the .NET SDK"]
fn a_fixture_is_built_from_its_source(
    #[values("Entries", "Idioms", "Methods", "Mono", "Native", "Other", "Types", "Unmarshalled", "Vectors")]
    name: &str,
) {
    let sandbox = Sandbox::with(&format!("{name}.cs"), fs::read(fixture(&format!("{name}.cs"))).unwrap());
    let reference = format!("-reference:{}", fixture("Other.dll"));
    let flags: &[&str] = match name {
        "Types" => &[&reference],
        "Mono" => &["-debug:embedded"],
        _ => &[],
    };
    compile(&sandbox, name, flags);
    let [built, kept] =
        [&sandbox.path(""), Path::new(FIXTURES)].map(|it| fs::read(it.join(format!("{name}.dll"))));
    assert!(
        built.unwrap() == kept.unwrap(),
        "run `./csc -out:{name}.dll {name}.cs {}` in {FIXTURES}",
        flags.join(" ")
    );
}

/// Each suggestion gets a class of its own, in which the types that it declares hide the old ones.
#[rstest]
#[case("idioms.h", "Idioms")]
#[case("native.h", "Native")]
#[ignore = "needs the .NET SDK"]
fn every_suggestion_compiles_and_passes(#[case] header: &str, #[case] name: &str) {
    let source = fs::read_to_string(fixture(&format!("{name}.cs"))).unwrap();
    let (types, methods) = source.split_once("static unsafe class").unwrap();
    let run = check(&fixture(header), &fixture(&format!("{name}.dll")), &[]);
    let (mut fixed, mut done) = (types.to_owned(), BTreeSet::new());
    for finding in run.findings() {
        let subject = finding["subject"].as_str().unwrap().to_owned();
        let Some(text) = suggestion(&finding).filter(|_| done.insert(subject.clone())) else { continue };
        let class = match text.contains("static extern") {
            true => format!("[DllImport(\"a\", EntryPoint = \"{subject}\")] {text}"),
            false => format!(
                "{}\n{text}",
                methods.lines().find(|it| it.contains(&format!(" {subject}("))).unwrap()
            ),
        };
        fixed += &format!("static unsafe class Fixed_{subject} {{\n{class}\n}}\n");
    }
    let sandbox = Sandbox::with("Fixed.cs", fixed);
    compile(&sandbox, "Fixed", &[]);
    let run = sandbox.json(&["check", &fixture(header), "Fixed.dll", "--deny-warnings"]).exits(0);
    assert!(done.len() >= 7 && run.coverage() == (done.len() as u64, done.len() as u64), "{run:?}");
}

#[test]
#[ignore = "needs Node"]
fn every_reproducer_of_the_sample_shows_its_fault() {
    let sandbox = Sandbox::new();
    sandbox.run(&["check", &fixture("native.h"), &fixture("Native.dll"), "--out", "found"]).exits(1);
    let folders = fs::read_dir(sandbox.path("found")).unwrap().map(|entry| entry.unwrap().path());
    let scripts = Vec::from_iter(folders.map(|folder| folder.join("run.sh")).filter(|it| it.exists()));
    assert!(scripts.len() >= 8, "{scripts:?}");
    for script in scripts {
        Run::of(Command::new("sh").arg(script)).exits(1);
    }
}
