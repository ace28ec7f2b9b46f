//! P/Invokes against built libraries.

use std::fs;

use rstest::rstest;

use super::{compile, diff, module};
use crate::dotnet::fixture;
use crate::support::Sandbox;

fn with_assembly(name: &str) -> Sandbox {
    Sandbox::with("App.dll", fs::read(fixture(name)).unwrap())
}

/// A body for every function of a header.
fn definitions(header: &str) -> String {
    let text = fs::read_to_string(fixture(header)).unwrap();
    let define = |line: &str| match line.starts_with("typedef") {
        true => format!("{line}\n"),
        false => format!("{}\n", line.replacen(");", ") { __builtin_trap(); }", 1)),
    };
    text.lines().map(define).collect()
}

/// Its other faults leave the wasm signatures equal.
#[rstest]
#[case::mono("", &["odd_enum64"])]
#[case::coreclr("--runtime coreclr ", &[])]
fn the_sample_has_the_mismatches_that_trap(#[case] flags: &str, #[case] warned: &[&str]) {
    let dir = with_assembly("Native.dll");
    compile(&dir, "native", &definitions("native.h"), "");
    let run = diff(&dir, &format!("--format json {flags}App.dll native.o")).exits(1);
    let expected = ["bad_dropped_result", "bad_empty", "bad_int128", "bad_invented_result", "bad_long"];
    assert_eq!(run.subjects("findings"), expected);
    assert_eq!(run.subjects("warnings"), warned);
    assert_eq!(run.coverage(), (26, 26));
    run.says(
        "`bad_long` (`Native::bad_long`) is called as (i64) -> i32, but defined as (i32) -> i32 in native.o",
    )
    .says("static extern int bad_long(int a);")
    .says("static extern int bad_empty(int a);")
    .says("static extern int bad_dropped_result(int a);")
    .says("static extern void bad_invented_result(int a);");
}

#[test]
fn a_wasm64_library_has_wider_pointers() {
    let dir = with_assembly("Native.dll");
    compile(&dir, "native", &definitions("native.h"), "--target=wasm64");
    let expected = ["bad_dropped_result", "bad_empty", "bad_int128", "bad_invented_result", "bad_variadic"];
    assert_eq!(diff(&dir, "--format json App.dll native.o").exits(1).subjects("findings"), expected);
}

#[test]
fn each_overload_is_compared_and_other_libraries_take_a_line_each() {
    let dir = with_assembly("Idioms.dll");
    let source = "void bad_overloaded(void *a, long n) {} void hopeless_auto(void *a) {}
                  void unseen_by_value(int a) {} int ok_enum;";
    compile(&dir, "a", source, "");
    let run = diff(&dir, "--format json a.o App.dll").exits(1);
    assert_eq!(
        run.verdicts(),
        ["bad_overloaded: signature", "hopeless_auto: rejected", "ok_enum: signature"]
    );
    assert_eq!(run.findings().len(), 3, "only one of the overloads is wrong");
    assert!(run.subjects("warnings").contains(&"ok_list".to_owned()));
    assert_eq!(
        run.skips(),
        [
            "unseen_by_value: `ConsoleColor` is defined in System.Console.dll, which is not beside the assembly",
            "kernel32: no input defines this library's `Sleep`, `GetLastError`",
            "libc: no input defines this library's `abs`, `labs`, `getpid`",
        ]
    );
    run.says("static extern void Unsound(string data, int size);");
}

#[test]
fn a_module_offers_its_exports() {
    let dir = with_assembly("Idioms.dll");
    let abs = r#"(func (export "abs") (param i32) (result i32) unreachable)"#;
    module(&dir, "good.wasm", abs);
    module(&dir, "bad.wasm", &abs.replace("(result i32)", ""));
    diff(&dir, "App.dll good.wasm").exits(0).says("`labs` (`App.Idioms::labs`) is defined by no input");
    diff(&dir, "--deny-warnings App.dll good.wasm").exits(1);
    diff(&dir, "App.dll bad.wasm")
        .exits(1)
        .says("static extern void abs(int a);")
        .says("0 matched, 1 failed");
    dir.write(
        "known.toml",
        "[[divergence]]\nkind = 'signature'\ntoolchain = 'mono'\nsubject = 'abs'\nreason = 'Unused.'",
    );
    diff(&dir, "--known known.toml App.dll bad.wasm").exits(0);
}

#[rstest]
#[case::alone("App.dll", "needs a wasm binary")]
#[case::runtime_alone("--runtime mono a.o b.o", "--runtime needs a .NET assembly")]
#[case::only_the_binaries_meet("App.dll a.o b.o", "nothing was checked in App.dll")]
#[case::native("native.dll a.o", "native.dll as a .NET assembly: it is native code")]
fn an_assembly_that_is_not_checked_is_exit_2(#[case] arguments: &str, #[case] words: &str) {
    let dir = super::objects(&[super::CALLER, super::GOOD]);
    dir.write("App.dll", fs::read(fixture("Native.dll")).unwrap());
    dir.write("native.dll", b"\x7fELF\x02");
    diff(&dir, arguments).exits(2).says(words);
}

#[test]
fn exports_and_the_faults_of_mono_are_found_without_a_header() {
    let dir = with_assembly("Mono.dll");
    let source = "int ok_exported(void *, long, void *); void bad_exported_width(int);
                  void bad_generic(void *size) { bad_exported_width(ok_exported(0, 0, size)); }
                  void odd_lambda(void *f) {} void skipped_only_for_linux(int id) {}";
    compile(&dir, "a", source, "");
    let run = diff(&dir, "--format json App.dll a.o").exits(1);
    assert_eq!(run.subjects("findings"), ["bad_exported_width", "bad_generic"]);
    assert_eq!(run.coverage().0, 4);
    assert!(!run.subjects("skipped").iter().any(|it| it == "ok_exported"));
    run.says("is called as (i32) -> () in a.o, but defined as (i64) -> ()")
        .says("a lambda in `Desk.Interop.Native::Subscribe`")
        .says("C# exports it, and no input calls it");
}
