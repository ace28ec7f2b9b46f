//! Compilers that refuse, crash, hang or lay types out in their own way.

use std::process::Command;
use std::time::Instant;

use rstest::rstest;

use super::{CLANG, RUSTC, Wrapped, check, clang_with, told};
use crate::finding::{Finding, Kind};
use crate::pair::{CheckError, Options, check_cases};
use crate::probe::MAILBOX;
use crate::toolset::Toolset;

/// Runs `failure` whenever the source holds the function `cursed`.
fn assert_costs_one_function(failure: &str, words: &str) {
    let wrapped = Wrapped::new(&CLANG, &format!("if grep -q '^// cursed' probe.c; then {failure}; fi"));
    let text = r#"extern "C" { fn before(a: i8); fn after(a: f64) -> u16; fn cursed(a: i32); }"#;
    let outcome = wrapped.against_clang(text, &[0]).unwrap();
    assert_eq!((outcome.checks, outcome.findings.len()), (3 * 4, 3), "{:#?}", told(&outcome));
    for finding in &outcome.findings {
        assert_eq!((&*finding.subject, finding.kind), ("cursed", Kind::Rejected));
        assert_eq!(finding.tools, std::slice::from_ref(&wrapped.toolchain.tool));
        assert!(finding.notes[0].contains(words), "{:?}", finding.notes);
    }
}

#[rstest]
#[case::with_a_line("edit 's/void callee_2/no_such_type callee_2/'", "no_such_type")]
#[case::without_a_line("echo 'error: cannot select' >&2; exit 1", "cannot select")]
#[case::by_crashing("kill -KILL $$", "crashed")]
#[case::by_dropping_it("edit 's/\"callee_2\"/\"lost\"/'", "lacks the function")]
#[case::with_a_broken_module("echo broken >probe.wasm; exit 0", "not valid")]
fn a_refusal_costs_one_function(#[case] failure: &str, #[case] words: &str) {
    assert_costs_one_function(failure, words);
}

#[test]
fn a_hang_costs_one_function() {
    // The limit holds for the whole process, so the test runs again in one of its own.
    const RERUN: &str = "WASM_ABI_TEST_RERUN";
    if std::env::var_os(RERUN).is_some() {
        return assert_costs_one_function("exec sleep 600", "did not finish in time");
    }
    // A fixed limit would stop sound builds on a busy machine. This is more than all of them take together.
    let start = Instant::now();
    assert_costs_one_function("kill -KILL $$", "crashed");
    let limit = 1.0 + 2.0 * start.elapsed().as_secs_f64();
    let mut rerun = Command::new(std::env::current_exe().unwrap());
    rerun.args(["--exact", std::thread::current().name().unwrap()]);
    rerun.env(RERUN, "1").env("WASM_ABI_TIMEOUT", limit.to_string());
    let report = String::from_utf8(rerun.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}

#[test]
fn a_compiler_that_builds_nothing_is_an_error_and_no_finding() {
    let result = Wrapped::new(&CLANG, "exit 1").against_clang(r#"extern "C" { fn f(a: i8); }"#, &[0]);
    assert!(matches!(result, Err(CheckError::Unusable { .. })), "{result:?}");
}

#[test]
fn a_packing_compiler_differs_in_layout_and_agrees_with_itself() {
    let toolchains = [CLANG.clone(), clang_with("-fpack-struct=1")];
    let outcome = check("#[repr(C)] struct Gap { tag: u8, value: u64 }", &toolchains, &[0, 2]).unwrap();
    assert_eq!(outcome.skipped, []);
    assert_eq!(outcome.findings.len() as u64, outcome.checks / 2, "{:#?}", told(&outcome));
    for Finding { kind, tools, notes, .. } in &outcome.findings {
        assert_eq!(*kind, Kind::Layout);
        assert_ne!(tools[0], tools[1]);
        let [first, second] = if tools[0] == CLANG.tool { [8, 1] } else { [1, 8] };
        let note = format!("`Gap`, offset of `value`: {first} in {}, {second} in {}", tools[0], tools[1]);
        assert!(notes.contains(&note), "{notes:?}");
    }
}

#[rstest]
#[case::sound(String::new(), None)]
#[case::callee_swaps_slots(r"/fn callee_0/s/a0:\(.*\)a1:/a1:\1a0:/".to_owned(), Some(["clang", "rustc-slots"]))]
#[case::caller_repeats_a_slot(format!("s/({} as/({MAILBOX} as/", MAILBOX + 16), Some(["rustc-slots", "clang"]))]
fn split_vectors_are_checked_in_both_directions(#[case] edit: String, #[case] failing: Option<[&str; 2]>) {
    let text = r#"extern "C" { fn wide(a: Simd<i32, 8>) -> Simd<i32, 16>; }"#;
    let outcome = Wrapped::new(&RUSTC, &format!("edit '{edit}'")).against_clang(text, &[0]).unwrap();
    assert_eq!(outcome.checks, 4 + 2);

    let (rejected, others): (Vec<_>, Vec<_>) =
        outcome.findings.iter().partition(|it| it.kind == Kind::Rejected);
    let others = others.iter().map(|it| (it.kind, [it.tools[0].label(), it.tools[1].label()]));
    assert_eq!(
        Vec::from_iter(others),
        Vec::from_iter(failing.map(|pair| (Kind::Value, pair.map(str::to_owned))))
    );

    let verdict = if failing.is_some() { "does not agree" } else { "agrees" };
    let note = format!("(i32 v128 v128) -> (), which {verdict} with clang");
    assert_eq!(rejected.len(), 3);
    assert!(rejected.iter().all(|it| it.notes[1].contains(&note)), "{:#?}", told(&outcome));
}

/// Before 1.98, what rustc now refuses in a `transparent` struct was a lint, which probes do not run.
#[test]
fn markers_reach_rustc_as_they_were_written() {
    let text = r#"
        #[repr(transparent)] struct Marked(PhantomData<f32>, i64, (), [PhantomPinned; 2]);
        type Unit = ();
        extern "C" { fn f(a: Marked, b: PhantomData<u8>) -> PhantomPinned; #[variadic((), i32)] fn g(a: i32, ...); }"#;
    let fields = "f0: core::marker::PhantomData<u8>, f1: i64, f2: (), f3: [core::marker::PhantomPinned; 2],";
    let rustc = Wrapped::new(&RUSTC, &format!("grep -qF '{fields}' probe.rs || exit 1"));
    let outcome = rustc.against_clang(text, &[0, 2]).unwrap();
    assert!(outcome.checks > 0 && outcome.findings.is_empty(), "{:#?}", told(&outcome));
    assert_eq!(outcome.skipped, []);
}

#[test]
fn wrappers_reach_rustc_as_they_were_written() {
    let text = r#"
        #[repr(C, align(8))] struct Aligned(u8);
        #[repr(C, packed)] struct Packed(u8, ManuallyDrop<Aligned>, [MaybeUninit<u16>; 2]);
        extern "C" {
            fn f(a: MaybeUninit<Wrapping<i8>>, b: Option<NonZeroI8>, c: Option<NonNull<f32>>) -> Pin<NonNull<u8>>;
            fn g(a: Packed, b: Cell<MaybeUninit<()>>, c: Simd<Wrapping<u8>, 16>) -> MaybeUninit<Aligned>;
        }"#;
    let written = "(a0: MaybeUninit<Wrapping<i8>>, a1: Option<NonZero<i8>>, a2: Option<NonNull<c_void>>) -> Pin<NonNull<";
    let require = format!("sed 's/core::[a-z]*:://g' probe.rs | grep -qF '{written}' || exit 1");
    let outcome = Wrapped::new(&RUSTC, &require).against_clang(text, &[0, 2]).unwrap();
    assert_eq!((outcome.checks, told(&outcome)), (2 * 4 * 2, Vec::new()));
}

#[rstest]
#[case::by_its_syntax("edit 's/builtin # offset_of/builtin # gone/'")]
#[case::by_its_feature("edit 's/builtin_syntax/gone/'")]
#[case::by_crashing("if grep -q builtin_syntax probe.rs; then kill -KILL $$; fi")]
fn a_rustc_that_refuses_the_quick_form_gives_the_same_verdicts(#[case] refusal: &str) {
    let text =
        r#"#[repr(C)] struct S(u8, u64); extern "C" { fn f(a: S); fn g() -> S; fn wide(a: Simd<i32, 8>); }"#;
    let verdicts = |prelude| {
        let outcome = Wrapped::new(&RUSTC, prelude).against_clang(text, &[0]).unwrap();
        (outcome.checks, told(&outcome))
    };
    assert_eq!(verdicts(refusal), verdicts("true"));
}

/// A release that drops the quick form would otherwise only be slower, and nobody would notice.
#[test]
fn rustc_takes_the_quick_form() {
    let text = r#"#[repr(C)] struct S(u8, u64); extern "C" { fn f(a: S); fn g() -> S; }"#;
    let rustc = Wrapped::new(&RUSTC, "grep -q 'builtin # offset_of' probe.rs || exit 1");
    let outcome = rustc.against_clang(text, &[0]).unwrap();
    assert_eq!((outcome.checks, told(&outcome)), (2 * 4, Vec::new()));
}

/// In a large source, Rust's structs and unions are instances of generic ones.
#[test]
fn generic_types_give_the_verdicts_of_types_written_out() {
    let shapes = [
        "#[repr(C)] struct NAME(u8, [u16; 3], f64);",
        "#[repr(C)] struct NAME;",
        "#[repr(transparent)] struct NAME(f32);",
        "#[repr(transparent)] struct NAME(f32, ());",
        "#[repr(C)] union NAME { a: i32, b: u32 }",
        "#[repr(C, align(16))] union NAME { a: f64 }",
        "#[repr(C, packed(2))] struct NAME(u8, i128);",
        "#[repr(C)] #[layout(size = 24)] struct NAME(#[layout(offset = 8)] i32);",
        "#[repr(C)] struct NAME(Simd<i32, 8>);",
    ];
    let types = shapes.iter().enumerate().map(|(n, shape)| shape.replace("NAME", &format!("S{n}")));
    let small: String = types.collect();
    let ballast: String = (0..128).map(|n| format!("#[repr(C)] struct B{n}(u8);")).collect();
    let fields: String = (0..128).map(|n| format!("B{n},")).collect();
    let functions: String = (0..shapes.len()).map(|n| format!("fn f{n}(a: S{n}) -> S{n};")).collect();
    let verdicts = |more: &str, instances: &str| {
        let text = format!(
            r#"{small} {ballast} #[repr(C)] struct All({fields}); extern "C" {{ {functions} {more} }}"#
        );
        let mut cases = super::cases(&text);
        cases.subjects.retain(|subject| subject.name.starts_with('f'));
        let rustc = Wrapped::new(&RUSTC, &format!("{instances} grep -q '^type T' probe.rs || exit 1"));
        let toolset = Toolset::of(&[CLANG.clone(), rustc.toolchain.clone()]);
        let options = Options { opts: &[0], reproducers: false, progress: &|_, _| {} };
        let findings = check_cases(&cases, &toolset, &options).unwrap().findings;
        Vec::from_iter(findings.into_iter().map(|it| (it.subject, it.kind)))
    };
    let written_out = verdicts("", "!");
    assert!(written_out.iter().any(|it| it.0 == "f4") && written_out.iter().any(|it| it.0 == "f8"));
    assert_eq!(verdicts("fn fill(a: All);", ""), written_out);
}
