//! What a host would refuse: a wrong import, and a module that does not validate.

use rstest::rstest;

use super::{compile, diff, module, objects, tool};
use crate::support::{Sandbox, found};

fn wasi_import(name: &str, ty: &str) -> String {
    format!(r#"(import "wasi_snapshot_preview1" "{name}" (func {ty}))"#)
}

#[rstest]
#[case("fd_seek", "(param i32 i64 i32 i32) (result i32)", 0, "1 check: 0 failed")]
#[case("proc_exit", "(param i32)", 0, "1 check: 0 failed")]
#[case("proc_exit", "(param i32) (result i32)", 1, "but WASI defines `proc_exit` as (i32) -> ()")]
#[case("fd_seek", "(param i32 i32 i32 i32) (result i32)", 1, "i32 versus i64 in parameter 1")]
#[case("fd_seek", "(param i32 i32 i32 i32 i32) (result i32)", 1, "without WASM_BIGINT")]
#[case("sock_open", "(param i32)", 2, "WASI preview 1 has no function of this name")]
fn an_import_meets_wasi(#[case] name: &str, #[case] ty: &str, #[case] code: i32, #[case] words: &str) {
    let dir = Sandbox::new();
    module(&dir, "app.wasm", &wasi_import(name, ty));
    diff(&dir, "app.wasm").exits(code).says(words);
}

#[test]
fn an_object_meets_wasi_under_its_import_name_and_with_its_pointer_size() {
    let source = |length: &str| {
        format!(
            r#"__attribute__((import_module("wasi_snapshot_preview1"), import_name("random_get")))
            int fill(void *, {length}); int run(void) {{ return fill(0, 0); }}"#
        )
    };
    let dir = objects(&[&source("long"), &source("long long")]);
    diff(&dir, "a.o").exits(0);
    diff(&dir, "b.o")
        .exits(1)
        .says("`fill` is called as (i32 i64) -> i32 in b.o, but WASI defines `random_get`");
    compile(&dir, "c", &source("long"), "--target=wasm64");
    diff(&dir, "c.o").exits(0);
}

#[rstest]
#[case(
    "(param f32 i32 i32 i32) (result i32)",
    "(param f32 i64 i32) (result i64)",
    "the caller has each i64 split"
)]
#[case("(param i64 i64)", "(param i32 i32 i32 i32)", "the definition has each i64 split")]
#[case("(param i32) (result i32)", "(param i32) (result i64)", "the caller has an i32 for an i64 result")]
fn a_split_i64_is_blamed_on_emscripten(#[case] imported: &str, #[case] exported: &str, #[case] words: &str) {
    let dir = Sandbox::new();
    module(&dir, "app.wasm", &format!(r#"(import "env" "f" (func {imported}))"#));
    module(&dir, "lib.wasm", &format!(r#"(func (export "f") {exported} unreachable)"#));
    let run = diff(&dir, "app.wasm lib.wasm").exits(1).says(words).says("remove -sWASM_BIGINT=0");
    assert!(!run.stdout.contains("`long`"), "{run:?}");
}

#[test]
fn between_objects_nothing_splits_an_i64() {
    let dir = objects(&["void f(int, int); void run(void) { f(1, 2); }", "void f(long long a) {}"]);
    assert!(!diff(&dir, "a.o b.o").exits(1).stdout.contains("WASM_BIGINT"));
}

#[rstest]
#[case(
    "(func $f (param i64)) (func $g (call $f (f64.const 1)))",
    1,
    "`f` is (i64) -> () in bad.wasm, but `g` calls it"
)]
#[case("(func $g (result i32) (f64.const 1))", 2, "bad.wasm: invalid WebAssembly in `g`")]
#[case("(func $g (call 7))", 2, "bad.wasm: invalid WebAssembly in `g`")]
#[case(r#"(func $g) (export "m" (memory 0))"#, 2, "bad.wasm: invalid WebAssembly, which no engine will load")]
fn an_invalid_module_does_not_pass(#[case] fields: &str, #[case] code: i32, #[case] words: &str) {
    let dir = Sandbox::new();
    module(&dir, "bad.wasm", fields);
    diff(&dir, "bad.wasm").exits(code).says(words);
}

/// LLVM turns `f64::cos` into a call of `cos`, after it has looked for mismatched calls.
#[test]
fn a_crate_that_takes_the_name_of_a_library_function_does_not_pass() {
    let source = r#"#[no_mangle] pub extern "C" fn cos(a: i64) -> i64 { a + 1 }
        #[no_mangle] pub extern "C" fn run(x: f64) -> f64 { x.cos() }"#;
    let dir = Sandbox::with("app.rs", source);
    tool(&dir, &found("rustc"), "--target=wasm32-unknown-unknown --crate-type=cdylib -O app.rs");
    assert_eq!(diff(&dir, "--format json app.wasm").exits(1).verdicts(), ["cos: signature"]);
}
