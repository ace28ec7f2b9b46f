//! `check` on .NET assemblies. The DLLs in `dotnet/` are built from the C# beside them by `dotnet/csc`.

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

/// The words of a file that start with one of the prefixes, sorted.
fn named(file: &str, prefixes: &[&str]) -> Vec<String> {
    let text = fs::read_to_string(fixture(file)).unwrap();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_named = |word: &&str| prefixes.iter().any(|prefix| word.starts_with(prefix) && word != prefix);
    Vec::from_iter(BTreeSet::from_iter(words.filter(is_named).map(str::to_owned)))
}

fn suggestion(finding: &Value) -> Option<&str> {
    let mut notes = finding["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap());
    Some(notes.find(|note| note.starts_with(SUGGESTION))?.split_once(":\n")?.1)
}

#[rstest]
#[case::mono(&[], &["odd_enum64"])]
#[case::coreclr(&["--runtime", "coreclr"], &[])]
fn the_sample_gives_exactly_its_answers(#[case] flags: &[&str], #[case] warned: &[&str]) {
    let run = check(&fixture("native.h"), &fixture("Native.dll"), flags).exits(1);
    assert_eq!(run.subjects("findings"), named("native.h", &["bad_"]));
    assert_eq!(run.subjects("warnings"), warned);
    assert_eq!(run.skips(), [""; 0]);
    assert_eq!(run.report()["target"], "wasm32-unknown-emscripten");
    run.says("`bad_long` (`Native::bad_long`)").says("static extern int bad_long(CLong a);");
}

#[test]
fn idioms_pass_and_faults_are_reported_with_their_fixes() {
    let run = check(&fixture("idioms.h"), &fixture("Idioms.dll"), &[]).exits(1);
    let expected = [named("idioms.h", &["bad_", "hopeless_"]), vec!["labs".to_owned()]].concat();
    assert_eq!(run.subjects("findings"), expected);
    let warned = run.subjects("warnings").into_iter().filter(|name| !name.starts_with("bad_"));
    assert_eq!(Vec::from_iter(warned), named("Idioms.cs", &["odd_"]));
    for finding in run.findings() {
        let is_hopeless = finding["subject"].as_str().unwrap().starts_with("hopeless_");
        assert_eq!(suggestion(&finding).is_none(), is_hopeless, "{finding:#}");
    }
    assert_eq!(
        run.skips(),
        [
            "unseen_by_value: `ConsoleColor` is defined in System.Console.dll, which is not beside the assembly",
            "unseen_target: the target of argument 0 (`a`) was not compared: `Color` is defined in \
             System.Drawing.Primitives.dll, which is not beside the assembly",
            "kernel32: no header declares this library's `Sleep`, `GetLastError`",
            "libc: no header declares this library's `getpid`",
        ]
    );
    assert!(!run.stdout.contains("App.Idioms::Sound"), "only one of the overloads is wrong");
    run.says("(`App.Idioms::Unsound`)")
        .says("the offset of `value` of `Tagged` is 8 in C and 4 in C#")
        .says("`value` of `struct Link` is `long` (4 bytes) in C and `long` (8 bytes) in C#");
}

#[test]
fn without_runtime_marshalling_types_are_passed_as_they_are() {
    let run = check(&fixture("unmarshalled.h"), &fixture("Unmarshalled.dll"), &[]).exits(1);
    assert_eq!(run.verdicts(), ["bad_count: signature", "bad_reference: rejected"]);
    run.says("(`Unmarshalled::Count`)").says("runtime marshalling is disabled");
}

#[test]
fn the_runtime_decides_a_layout() {
    let header = "typedef struct { char a; __int128 b; } Wide; void bad_wide_field(Wide *);";
    let header = Sandbox::with("wide.h", header);
    let run = |runtime| {
        header.json(&["check", "--opt", "0", "wide.h", &fixture("Idioms.dll"), "--runtime", runtime])
    };
    run("mono").exits(1).says("is 16 in C and 8 in C#");
    run("coreclr").exits(0);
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
    #[values("Idioms", "Native", "Other", "Types", "Unmarshalled")] name: &str,
) {
    let sandbox = Sandbox::with(&format!("{name}.cs"), fs::read(fixture(&format!("{name}.cs"))).unwrap());
    let reference = format!("-reference:{}", fixture("Other.dll"));
    compile(&sandbox, name, &Vec::from_iter((name == "Types").then_some(reference.as_str())));
    let [built, kept] =
        [&sandbox.path(""), Path::new(FIXTURES)].map(|it| fs::read(it.join(format!("{name}.dll"))));
    assert!(built.unwrap() == kept.unwrap(), "run `./csc -out:{name}.dll {name}.cs` in {FIXTURES}");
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

#[rstest]
#[case::by_default(&[])]
#[case(&["--target", "wasm32-wasip2"])]
#[case(&["--target", "wasm32-wasip1-threads"])]
fn a_libc_header_that_refuses_other_targets_changes_no_verdict(#[case] flags: &[&str]) {
    let sandbox = Sandbox::with(
        "sysroot/include/wasm32-wasip1/picky.h",
        "#ifndef __wasi__\n#error WASI only\n#endif\n",
    );
    let (header, assembly) = (fixture("native.h"), fixture("Native.dll"));
    let sysroot = format!("--sysroot={}", sandbox.path("sysroot").display());
    let run = check(&header, &assembly, &[flags, &["--", &sysroot, "-include", "picky.h"]].concat()).exits(1);
    assert_eq!(run.subjects("findings"), named("native.h", &["bad_"]));
}
