//! `check` with Zig.

use std::collections::BTreeSet;
use std::fs;

use rstest::rstest;
use serde_json::Value;

use crate::support::{Run, Sandbox, extra, found};
use crate::targets::{EMSCRIPTEN, UNKNOWN, WASM64};

const POINT: &str = include_str!("inputs/point.rs");
const KNOWN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cases/known.toml");

fn zig(version: &str, flags: &str) -> String {
    let program = extra(&format!("zig-{version}/ziglang/zig"));
    format!("{} {flags}", shlex::try_quote(&program).unwrap())
}

fn finding(run: &Run, subject: &str, kind: &str) -> Value {
    let first = run.findings().into_iter().find(|it| it["subject"] == subject && it["kind"] == kind);
    first.unwrap_or_else(|| panic!("no {kind} finding for {subject} among {:?}", run.verdicts()))
}

#[rstest]
#[ignore = "needs zig 0.17.1"]
fn built_in_cases_show_only_known_divergences(#[values("", "-fno-llvm")] flags: &str) {
    let run = Sandbox::new().json(&["check", "--toolchain", &zig("0.17.1", flags)]).exits(0);
    let padded = finding(&run, "Int32PaddedByEmptyArray", "value");
    assert!(padded["cause"].as_str().unwrap().contains("clang passes a pointer and zig passes the value"));
    let lays_vectors_out_otherwise = run.verdicts().contains(&"Vector128: layout".to_owned());
    assert_eq!(lays_vectors_out_otherwise, flags == "-fno-llvm");
}

#[test]
#[ignore = "needs zig 0.14.0"]
fn built_in_cases_show_the_faults_of_an_old_release() {
    let run = Sandbox::new().json(&["check", "--opt", "0", "--toolchain", &zig("0.14.0", "")]).exits(1);
    let single = finding(&run, "WrappedSingle", "signature");
    assert_eq!(single["cause"], "clang passes the value as (f32) and zig as (i32)");
    let guid = finding(&run, "Guid", "effect");
    assert!(guid["notes"].to_string().contains("the caller's own variable changed"), "{guid}");
    assert_eq!([&single["known"], &guid["known"]], [false, false]);
}

#[rstest]
#[ignore = "needs zig 0.14.0 and 0.17.1"]
fn two_releases_run_side_by_side(#[values("", "-fno-llvm")] flags: &str) {
    let (new, old) = (zig("0.17.1", flags), zig("0.14.0", flags));
    let clang = found("clang");
    let toolchains = ["--toolchain", &clang, "--toolchain", &new, "--toolchain", &old];
    let args = [&["check", "ffi.rs", "--opt", "0"], &toolchains[..]].concat();
    let run = Sandbox::with("ffi.rs", POINT).json(&args).exits(1);
    assert_eq!(run.report()["summary"]["checks"], 9);
    assert_eq!(run.verdicts(), ["shift: effect"]);
    // Only a callee in C overwrites its parameter in place.
    let [only] = &run.findings()[..] else { panic!("{run:?}") };
    assert!(only["message"].as_str().unwrap().contains("from zig 0.14.0"), "{only}");
}

/// Each rule is held against Zig from both sides: it covers what fails, and nothing that passes.
#[rstest]
#[case::empty_array_first("#[repr(C)] struct T([u64; 0], u32);", true)]
#[case::empty_struct("#[repr(C)] struct E([u64; 0]); #[repr(C)] struct T(f32, E);", true)]
#[case::aligned_union("#[repr(C, align(8))] union T { a: u32 }", true)]
#[case::empty_payload("#[repr(C, u8)] enum T { A([u32; 0]), B }", true)]
#[case::empty_member("#[repr(C)] union T { z: (), a: f32 }", true)]
#[case::nested_arrays("#[repr(C)] struct T([[i8; 1]; 1]);", true)]
#[case::realigned("#[repr(C, packed)] struct P(u32); #[repr(C, align(4))] struct T(P);", true)]
#[case::vector_in_empty_array("#[repr(C)] struct T(u32, u32, [Simd<i32, 4>; 0]);", true)]
#[case::aligned_struct("#[repr(C, align(8))] struct T(u32, [u8; 0]);", false)]
#[case::declared_size("#[repr(C)] #[layout(size = 8)] struct T(u32);", false)]
#[case::padded_union("#[repr(C)] union T { a: u32, z: [u64; 0] }", false)]
#[case::one_array("#[repr(C)] struct T([f32; 1], ());", false)]
#[case::aligned_enum("#[repr(u8, align(4))] enum T { A, B }", false)]
#[case::repeated_tag("#[repr(u8)] enum T { A([u32; 0]), B }", false)]
#[case::transparent_vector("#[repr(transparent)] struct T(Simd<i32, 4>);", false)]
#[ignore = "needs zig 0.17.1"]
fn rules_cover_exactly_what_fails(#[case] types: &str, #[case] fails: bool) {
    let sandbox = Sandbox::with("ffi.rs", format!("{types} extern \"C\" {{ fn f(x: T) -> T; }}"));
    let args = ["check", "ffi.rs", "--opt", "0", "--known", KNOWN, "--toolchain", &zig("0.17.1", "")];
    // An entry that covers a shape which passes is stale, and so fails a strict run.
    let run = sandbox.json(&[&args[..], &["--strict"]].concat()).exits(0);
    assert_eq!(!run.findings().is_empty(), fails, "{run:?}");
}

#[test]
#[ignore = "needs zig 0.17.1"]
fn one_build_names_every_refused_function() {
    let case = r#"#[repr(C)] struct Inner(Simd<i32, 4>); #[repr(C)] struct Outer(u8, Inner);
        extern "C" { fn a(x: Inner); fn fine(x: i32); fn b() -> Inner; fn c(x: Outer); }"#;
    let sandbox = Sandbox::with("ffi.rs", case);
    let args = ["check", "ffi.rs", "--opt", "0", "--keep", "kept", "--toolchain", &zig("0.17.1", "")];
    assert_eq!(sandbox.json(&args).exits(1).verdicts(), ["a: rejected", "b: rejected", "c: rejected"]);
    let builds = fs::read_dir(sandbox.path("kept")).unwrap().count();
    assert_eq!(builds, 3, "one by clang, one refused, and one without the three");
}

/// `wrapped` is built as slots, so Zig's layout of the vector that `bare` declares is not its concern.
#[test]
#[ignore = "needs zig 0.17.1"]
fn verdict_does_not_depend_on_the_other_functions() {
    let case = r#"#[repr(C)] struct Wrapped(Simd<i32, 8>);
        extern "C" { fn wrapped(x: Wrapped); fn bare(x: Simd<i32, 8>); }"#;
    let args = ["check", "ffi.rs", "--opt", "0", "--toolchain", &zig("0.17.1", "-fno-llvm")];
    let run = Sandbox::with("ffi.rs", case).json(&args).exits(1);
    assert_eq!(run.verdicts(), ["bare: signature", "wrapped: rejected"]);
}

#[rstest]
#[ignore = "needs zig 0.17.1"]
fn zig_calls_a_variadic_function(#[values("", "-fno-llvm")] flags: &str) {
    let sandbox = Sandbox::with("ffi.rs", r#"extern "C" { fn log(level: i32, ...) -> i32; }"#);
    let run = sandbox.json(&["check", "ffi.rs", "--toolchain", &zig("0.17.1", flags)]).exits(0);
    let alone = sandbox.json(&["check", "ffi.rs", "--toolchain", &found("clang")]);
    let checks = |run: &Run| run.report()["summary"]["checks"].as_u64().unwrap();
    assert_eq!(checks(&run), 2 * checks(&alone));
}

#[rstest]
#[case("", &[])]
#[case("-fno-llvm", &["unnamed: value"])]
#[ignore = "needs zig 0.17.1"]
fn only_zigs_own_back_end_breaks_a_variadic_struct(#[case] flags: &str, #[case] verdicts: &[&str]) {
    let case = r#"#[repr(C)] struct Point(i32, i32);
        extern "C" { #[variadic(Point)] fn unnamed(n: i32, ...); fn named(p: Point, ...); }"#;
    let args = ["check", "ffi.rs", "--strict", "--known", KNOWN, "--toolchain", &zig("0.17.1", flags)];
    assert_eq!(Sandbox::with("ffi.rs", case).json(&args).exits(0).verdicts(), verdicts);
}

#[test]
#[ignore = "needs zig 0.17.1"]
fn what_zig_cannot_spell_is_skipped_with_the_reason() {
    let case = r#"#[repr(C, align(8))] struct Marker; extern "C" { fn mark(x: Marker); }"#;
    let args = ["check", "ffi.rs", "--toolchain", &zig("0.17.1", "")];
    Sandbox::with("ffi.rs", case).json(&args).exits(0).says("cannot align a struct that has no fields");
}

#[test]
#[ignore = "needs zig 0.17.1"]
fn python_launches_zig_and_nothing_is_left_in_the_project() {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    sandbox.write("build.zig", "");
    let packages = format!("PYTHONPATH={}", extra("zig-0.17.1"));
    let command = format!("env {} python3 -m ziglang -fno-llvm", shlex::try_quote(&packages).unwrap());
    // Zig looks for a project above the folder that it builds in.
    let mut check = sandbox.command();
    Run::of(check.env("TMPDIR", sandbox.path("")).args([
        "check",
        "ffi.rs",
        "--no-cache",
        "--toolchain",
        &command,
    ]))
    .exits(0);
    let names: BTreeSet<_> =
        fs::read_dir(sandbox.path("")).unwrap().map(|it| it.unwrap().file_name()).collect();
    assert_eq!(names, ["build.zig", "ffi.rs"].map(Into::into).into());
}

#[test]
#[ignore = "needs zig 0.17.1"]
fn another_target_is_refused() {
    let args = ["check", "--toolchain", &zig("0.17.1", "-target x86_64-linux")];
    Sandbox::new().run(&args).exits(2).says("the supported targets are");
}

#[rstest]
#[ignore = "needs zig 0.17.1"]
fn zig_builds_for_each_target(#[values(UNKNOWN, WASM64)] target: &str) {
    let args = ["check", "ffi.rs", "--opt", "0", "--target", target, "--toolchain", &zig("0.17.1", "")];
    assert_eq!(Sandbox::with("ffi.rs", POINT).json(&args).exits(0).report()["target"], target);
}

#[test]
#[ignore = "needs zig 0.17.1"]
fn zig_cannot_link_for_emscripten_and_says_why() {
    let args = ["check", "ffi.rs", "--target", EMSCRIPTEN, "--toolchain", &zig("0.17.1", "")];
    Sandbox::with("ffi.rs", POINT).json(&args).exits(2).says("unable to provide libc");
}
