//! `wasm-abi explain`

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

fn explain(args: &[&str]) -> Run {
    Sandbox::new().run(&[&["explain"], args].concat())
}

#[test]
fn a_string_is_explained_with_no_compiler() {
    let sandbox = Sandbox::new();
    let run =
        Run::of(sandbox.command().env_clear().env("PATH", "").args(["explain", "--signature", "vll2ip"]));
    let expected = "\
vll2ip
  v   result        none
  l   argument 0    a 64-bit integer
  l2  argument 1    16 bytes, 16-aligned, passed as 2 x i64
  i   argument 2    an integer of 32 bits or fewer, or a pointer
  p   managed call  the stack pointer comes first, and the entry point last

wasm type: (i32 i64 i64 i64 i32 i32) -> ()

argument area: 40 bytes, 16-aligned
   0 +------------+
     | argument 0 |
   8 +------------+
     | padding    |
  16 +------------+
     | argument 1 |
  32 +------------+
     | argument 2 |
  40 +------------+
";
    assert_eq!(run.exits(0).stdout, expected);
}

#[test]
fn hidden_parameters_and_structs_are_named() {
    let run = explain(&["--signature", "S16TiaA32ep"]).exits(0);
    run.says("returned through a buffer")
        .says("| context ")
        .says("| argument 0, inline |")
        .says("not passed");
    explain(&["--signature", "v"]).exits(0).says("argument area: empty");
}

#[test]
fn json_has_an_offset_for_each_declared_parameter() {
    let report = Sandbox::new().json(&["explain", "--signature", "dTleS16p"]).exits(0).report();
    let expected = json!([{
        "subject": "dTleS16p", "string": "dTleS16p",
        "params": ["i32", "i32", "i64", "i32", "i32"], "results": ["f64"], "offsets": [8, 16, 16],
    }]);
    assert_eq!(report["signatures"], expected);
}

#[test]
fn a_key_of_the_runtime_is_its_prefix_and_a_string() {
    explain(&["--signature", "IiS8p"]).exits(0).says("I   prefix").says("to the interpreter");
    let report = Sandbox::new().json(&["explain", "--signature", "MS8ll2p"]).exits(0).report();
    assert_eq!(report["signatures"][0]["string"], "S8ll2p");
    let brief = |it: &Value| json!([it["token"], it["role"], it["params"], it["offset"]]);
    let expected = json!([
        ["M", "prefix", [], null],
        ["S8", "result", ["i32"], null],
        ["l", "argument 0", ["i64"], 0],
        ["l2", "argument 1", ["i64", "i64"], 16],
        ["p", "managed call", ["i32", "i32"], null],
    ]);
    assert_eq!(Value::from_iter(report["tokens"].as_array().unwrap().iter().map(brief)), expected);
}

#[rstest]
#[case::empty("", 1)]
#[case::prefix_alone("M", 2)]
#[case::two_prefixes("MIv", 2)]
#[case::after_a_prefix("Mvlxp", 4)]
#[case::unknown_letter("vlxp", 3)]
#[case::not_ascii("vlép", 3)]
#[case::line_break("vl\np", 3)]
#[case::ten_slots("vl10", 3)]
#[case::cut_short("vS", 3)]
#[case::after_the_end("vpi", 3)]
fn a_malformed_string_is_refused_at_its_character(#[case] string: &str, #[case] column: usize) {
    let run = Sandbox::new().json(&["explain", "--signature", string]).exits(2);
    assert_eq!(run.report()["error"]["column"], column);
    run.says(&format!("at character {column}:")).says(&format!("|{}^\n", " ".repeat(column)));
}

#[rstest]
#[case::both(&["i32", "--signature", "v"])]
#[case::neither(&[])]
fn it_takes_a_type_or_a_string(#[case] args: &[&str]) {
    explain(args).exits(2).says("Usage:");
}

#[test]
fn a_type_shows_its_layout_its_wasm_types_and_its_strings() {
    let run =
        explain(&["struct P(u8, f64);"]).exits(0).says("P: size 16, alignment 8").says("1..8   padding");
    run.says("clang").says("rustc").says("(i32 i32) -> ()").says("S16S16p");
}

#[test]
fn a_file_comes_before_the_built_in_cases() {
    let sandbox = Sandbox::with("own.rs", "#[repr(C)] struct Guid(u16);");
    let size = |args: &[&str]| sandbox.json(args).exits(0).report()["layout"]["size"].clone();
    assert_eq!(size(&["explain", "Guid"]), 16);
    assert_eq!(size(&["explain", "Guid", "--in", "own.rs"]), 2);
}

#[test]
fn an_array_is_passed_in_a_struct() {
    explain(&["[u8; 4]"]).exits(0).says("[u8; 4]: size 4, alignment 1").says("fn(Wrapped) -> Wrapped");
    explain(&["[u8; 2000000]"]).exits(2).says("1 MiB");
}

#[test]
fn an_unknown_type_is_bad_input() {
    explain(&["Nowhere"]).exits(2).says("Nowhere");
}

#[test]
fn a_compiler_has_a_signature_or_a_reason() {
    let rustc = |ty| Sandbox::new().json(&["explain", ty]).exits(0).report()["compilers"][1].clone();
    assert_eq!(rustc("i64")["wasm_type"], "(i64) -> i64");
    let bit_int = rustc("BitInt<7>");
    assert!(bit_int["rejected"].as_str().unwrap().contains("BitInt"), "{bit_int}");
}

#[test]
fn an_unboxing_key_is_read() {
    explain(&["--signature", "UGvriiili"]).exits(0).says("the type's context").says("the result buffer");
    let report = Sandbox::new().json(&["explain", "--signature", "Uiiili"]).exits(0).report();
    assert_eq!(report["signatures"][0]["params"], json!(["i32", "i32", "i64", "i32"]));
    explain(&["--signature", "Uvii"]).exits(2).says("expected a pointer");
}
