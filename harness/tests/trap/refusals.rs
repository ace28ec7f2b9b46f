//! What `trap` cannot explain exits 2, and says why.

use std::process::Command;

use rstest::rstest;

use super::{assembled, trap, trapped};
use crate::support::{Run, extra};
use crate::traps::{Engine, Program, clang};

const MISMATCH: &str = "RuntimeError: null function or function signature mismatch";
const MODULE: &str = r#"(table funcref (elem $other)) (func $other (result i32) unreachable)
    (func $bad (call_indirect (i32.const 0))) (func $run (export "run") (call $bad) (drop (call $other)))"#;

#[rstest]
#[case::fits("bad (a.wasm:wasm-function[1]:BAD) at run (a.wasm:wasm-function[2]:RUN)", None)]
#[case::other_module_between("a.wasm:BAD at f (b.wasm:wasm-function[70]:0x999) at a.wasm:RUN", None)]
#[case::index("a.wasm:wasm-function[3]:BAD", Some("function 3, which the module does not define"))]
#[case::huge_index("a.wasm:wasm-function[99999999999]:BAD", Some("which the module does not define"))]
#[case::outside_the_code("a.wasm:0x9999", Some("no function is at 0x9999"))]
#[case::within_an_instruction("a.wasm:BAD+1", Some("no instruction of `bad` starts at"))]
#[case::in_another_function("a.wasm:wasm-function[2]:BAD", Some("no instruction of `run` starts at"))]
#[case::another_instruction("a.wasm:BAD-2", Some("`bad` makes no indirect call there"))]
#[case::name("draw (a.wasm:wasm-function[1]:BAD)", Some("it has `draw` where the module has `bad`"))]
#[case::caller("a.wasm:BAD at a.wasm:RUN+2", Some("`run` does not call `bad` at"))]
#[case::caller_without_offsets(
    "a.wasm:wasm-function[1] at a.wasm:wasm-function[0]",
    Some("`other` does not call `bad`")
)]
#[case::mapped_top("draw (shapes.zig:3:1) at a.wasm:BAD", Some("a source map has replaced it"))]
#[case::other_module_on_top("b.wasm:wasm-function[70]:0x999 at a.wasm:BAD", Some("the trap is in `b.wasm`"))]
fn a_trace_must_fit_the_module(#[case] frames: &str, #[case] refusal: Option<&str>) {
    let dir = assembled(MODULE);
    let real = Engine::Embedded.trace(&dir, "app.wasm");
    let mut offsets = real.split("0x").skip(1).map(|it| i64::from_str_radix(&it[..2], 16).unwrap());
    let (bad, run) = (offsets.next().unwrap(), offsets.next().unwrap());
    let places = [("BAD+1", bad + 1), ("BAD-2", bad - 2), ("BAD", bad), ("RUN+2", run + 2), ("RUN", run)];
    let frames =
        places.iter().fold(frames.to_owned(), |text, (word, at)| text.replace(word, &format!("{at:#x}")));
    let run = trap(&dir, &format!("{MISMATCH}\n at {}", frames.replace(" at ", "\n at ")));
    match refusal {
        Some(words) => assert_eq!(run.exits(2).says(words).stdout, ""),
        None => _ = run.exits(0).says("`other`, defined as () -> i32").says("called from `run`"),
    }
}

#[test]
#[ignore = "needs emscripten's wasm-opt"]
fn a_copy_that_was_optimised_is_refused() {
    let Program { dir, .. } = Program::new("method_table.c").with_clang("-O1");
    dir.run(&["instrument", "app.wasm", "-o", "copy.wasm"]).exits(0);
    let mut optimise = Command::new(extra("emscripten/bin/wasm-opt"));
    Run::of(optimise.args(["-O2", "-g", "copy.wasm", "-o", "app.wasm"]).current_dir(dir.path(""))).exits(0);
    trap(&dir, &Engine::Embedded.trace(&dir, "app.wasm")).exits(2).says("optimised after `instrument`");
}

#[test]
fn the_trace_of_another_build_is_refused() {
    let program = Program::new("method_table.c").with_clang("-O1");
    let trace = Engine::Embedded.trace(&program.dir, "app.wasm");
    for other in ["method_table.c -O0", "method_table.c -O1 -Wl,--export=scene", "null_hook.c -O1"] {
        clang(&program.dir, other);
        trap(&program.dir, &trace).exits(2).says("the trace is not from app.wasm");
    }
}

#[rstest]
#[case::abort(
    "volatile int n; int run(void) { if (!n) __builtin_trap(); return 1; }",
    "`run` reached an `unreachable` instruction at app.c:1"
)]
#[case::memory(
    "int run(void) { return *(volatile int *)-8; }",
    "another kind: \"wasm trap: out of bounds memory access\""
)]
#[case::recursion(
    "int run(void); int (*volatile p)(void) = run; int run(void) { return p() + 1; }",
    "call stack exhausted"
)]
fn a_trap_of_another_kind_is_named(#[case] source: &str, #[case] words: &str) {
    let (dir, trace) = trapped(source, "-O1 -g");
    trap(&dir, &trace).exits(2).says(words);
}

#[rstest]
#[case("", "no stack trace of wasm")]
#[case("wasm-ld: warning: function signature mismatch: f", "no stack trace of wasm")]
#[case("Uncaught RuntimeError: indirect call to null\n at main (app.js:1:2)", "but no frame of wasm")]
#[case("LinkError: imported function does not match the expected type", "`wasm-abi diff` compares")]
fn a_text_without_frames_is_refused(#[case] text: &str, #[case] words: &str) {
    trap(&assembled(MODULE), text).exits(2).says(words);
}

#[test]
fn other_inputs_are_refused() {
    let dir = Program::new("null_hook.c").with_clang("-c -o app.o").with_clang("").dir;
    dir.write("invalid.wasm", wat::parse_str("(module (func (result i32)))").unwrap());
    dir.write("component.wasm", b"\0asm\x0d\0\x01\0");
    for (args, words) in [
        ("app.o", "it is an object file"),
        ("invalid.wasm", "invalid WebAssembly"),
        ("component.wasm", "it is a component"),
        ("app.wasm absent.txt", "cannot read absent.txt"),
        ("app.wasm --format junit", "must be `human` or `json`"),
    ] {
        dir.run(&Vec::from_iter(format!("trap {args}").split(' '))).exits(2).says(words);
    }
}
