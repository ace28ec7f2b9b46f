//! Compiled pairs on each engine, and clang's multi-value options.

use serde_json::Value;

use crate::support::{Sandbox, found};

const EXPERIMENTAL: &str = "-mmultivalue -Xclang -target-abi -Xclang experimental-mv";

const CALLS: &str = r#"
    #[repr(C)] struct Mixed(i32, f64, Simd<f32, 4>, u8, i64);
    extern "C" { fn wide(x: i128) -> i128; fn mixed(a: Mixed, b: Mixed) -> Mixed; fn plain(x: i32) -> f64; }"#;

fn clang(flags: &str) -> String {
    format!("{} {flags}", found("clang"))
}

#[test]
fn built_in_cases_give_one_report_on_every_engine() {
    let sandbox = Sandbox::new();
    let report = |engine| -> Value { sandbox.json(&["check", "--engine", engine]).exits(0).report() };
    let cranelift = report("cranelift");
    assert!(cranelift["summary"]["known"].as_u64().unwrap() > 0);
    assert!(report("winch") == cranelift && report("pulley") == cranelift);
}

#[test]
fn multivalue_alone_changes_no_signature() {
    let args = ["check", "--opt", "0", "--toolchain", &clang(""), "--toolchain", &clang("-mmultivalue")];
    let run = Sandbox::new().json(&args).exits(0);
    assert!(run.findings().iter().all(|finding| finding["kind"] != "signature"));
}

#[test]
fn experimental_abi_agrees_with_itself_on_every_engine() {
    let sandbox = Sandbox::with("ffi.rs", CALLS);
    for engine in ["cranelift", "winch", "pulley"] {
        sandbox.run(&["check", "ffi.rs", "--engine", engine, "--toolchain", &clang(EXPERIMENTAL)]).exits(0);
    }
}

#[test]
fn experimental_abi_has_two_known_faults_in_the_built_in_cases() {
    let run = Sandbox::new().run(&["check", "--strict", "--toolchain", &clang(EXPERIMENTAL)]).exits(0);
    run.says("spreads a union as its largest member").says("spreads a variadic struct");
}

#[test]
fn experimental_abi_is_reported_against_the_default_one() {
    let args = ["check", "ffi.rs", "--toolchain", &clang(""), "--toolchain", &clang(EXPERIMENTAL)];
    let run = Sandbox::with("ffi.rs", CALLS).json(&args).exits(1);
    assert_eq!(run.verdicts(), ["mixed: signature", "wide: signature"]);
    run.says("(i64 i64) -> (i64 i64)");
}
