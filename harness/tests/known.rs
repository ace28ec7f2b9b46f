//! A known divergence excuses its own fault, and no other in the same call.

use rstest::rstest;

use crate::support::{Run, Sandbox, found};

const KNOWN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cases/known.toml");
const TYPES: &str = "#[repr(C)] union Word { a: i32, b: u32 } #[repr(C)] union Real { a: f32, b: f32 }
    #[repr(u8)] enum Empty { A(()), B }";

fn judged(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.json(&[args, &["--known", KNOWN]].concat())
}

fn cases(function: &str) -> Sandbox {
    Sandbox::with(
        "ffi.rs",
        format!("{TYPES} extern {{ fn all(a: Word, b: Real, c: Empty); fn {function}; }}"),
    )
}

/// The edit plants a second fault, in the `i64`.
#[rstest]
#[case::signature(
    "rustc",
    "f(a: Real, b: i64)",
    "s/a1: i64/a1: f64/g; s/\\*\\(mut\\|const\\) i64/*\\1 f64/g; s/: i64/: f64/g"
)]
#[case::value("rustc", "f(a: Word, b: i64)", "/fn callee_1/s/{$/{ let a1 = a1 ^ 1;/")]
#[case::trap("rustc", "f(a: Word, b: i64)", "/fn caller_1/s/{$/{ core::arch::wasm32::unreachable();/")]
#[case::rejected("rustc", "f(a: Simd<i32, 8>, b: i64)", "/fn callee_1/s/{$/{ unknown();/")]
#[case::before_the_variadic("clang", "f(a: i32, b: i64, ...)", "/callee_1(.*{$/s/{$/{ a1 ^= 1;/")]
fn a_second_fault_is_not_excused(#[case] compiler: &str, #[case] function: &str, #[case] edit: &str) {
    let sandbox = cases(function);
    let listed = if function.contains("...") { "#[variadic(Simd<i32, 2>, i32)] fn f" } else { "fn f" };
    sandbox.write("ffi.rs", std::fs::read_to_string(sandbox.path("ffi.rs")).unwrap().replace("fn f", listed));
    for (edit, code) in [("", 0), (edit, 1)] {
        let script = format!("[ -f probe.* ] && sed -i '{edit}' probe.*\nexec '{}' \"$@\"", found(compiler));
        let faulty = sandbox.script("faulty", &script);
        let toolchains = ["--toolchain", &found("clang"), "--toolchain", &faulty];
        let run =
            judged(&sandbox, &[&["check", "ffi.rs", "--opt", "0", "--no-cache"], &toolchains[..]].concat());
        assert!(!run.exits(code).findings().is_empty());
    }
}

/// The union makes the signatures differ, so the layouts that differ too are part of that one finding.
#[rstest]
#[case::known("Vector", 0)]
#[case::unknown("Plain", 1)]
#[case::both(r"\(Vector\|Plain\)", 1)]
fn a_layout_fault_beside_a_known_signature_needs_its_own_entry(#[case] realigned: &str, #[case] code: i32) {
    let types = "#[repr(C)] struct Vector(u8, Simd<i32, 4>); #[repr(C)] struct Plain(u8, u16);";
    let sandbox =
        Sandbox::with("ffi.rs", format!("{TYPES} {types} extern {{ fn f(a: Real, b: Vector, c: Plain); }}"));
    let entry =
        "[[divergence]]\nkind = 'layout'\ntoolchain = 'rustc'\ncovers = 'vector-field'\nreason = 'planted'";
    sandbox.write("known.toml", format!("{}\n{entry}", std::fs::read_to_string(KNOWN).unwrap()));
    let edit = format!("/struct T[0-9]*_{realigned} /s/repr(C)/repr(C, align(32))/");
    let script = format!("[ -f probe.rs ] && sed -i '{edit}' probe.rs\nexec '{}' \"$@\"", found("rustc"));
    let toolchains = ["--toolchain", &found("clang"), "--toolchain", &sandbox.script("faulty", &script)];
    let args = [&["check", "ffi.rs", "--opt", "0", "--known", "known.toml"], &toolchains[..]].concat();
    let verdicts = sandbox.json(&args).exits(code).verdicts();
    assert_eq!(Vec::from_iter(verdicts.iter().filter(|it| it.starts_with("f:"))), ["f: signature"]);
}

#[rstest]
#[case(r#"{"id":0,"refused":"too wide"}"#, 0)]
#[case(r#"{"id":0,"string":"garbage"}"#, 1)]
fn ten_slots_do_not_excuse_an_outside_encoder(#[case] answer: &str, #[case] code: i32) {
    let sandbox = Sandbox::with("ffi.rs", "extern { fn f(a: Simd<i32, 64>); }");
    let encoder = sandbox.script("encoder", &format!("while read -r line; do echo '{answer}'; done"));
    judged(&sandbox, &["encode", "ffi.rs", "--encoder", &encoder]).exits(code);
}

/// clang takes the union's value for an address, and overwrites the two bytes there.
#[test]
fn a_union_of_all_ones_harms_no_other_argument() {
    let source = "#[repr(C)] struct First(i32); #[repr(C)] union Half { a: i16, b: i16 }
        extern { fn f(first: First, half: Half); }";
    let run = judged(&Sandbox::with("ffi.rs", source), &["check", "ffi.rs", "--opt", "0"]);
    assert_eq!(run.exits(0).verdicts(), ["f: value"]);
}
