//! Engines other than the embedded one, and the features that it is built without.

use rstest::rstest;

use super::debug_info::{Code, assert_same_dwarf};
use super::{SAMPLE_FLAGS, UNKNOWN, answer, assert_frames, clang, instrument, mismatch, read, run, sandbox};
use crate::support::{Sandbox, extra};
use crate::traps::{Engine, emcc};

/// Emscripten's, which has wasm64, GC, `try_table` and JSPI.
pub fn new_node() -> String {
    extra("emscripten/bin/node")
}

/// The manual's script, as `callee.cjs`.
fn write_recipe(dir: &Sandbox) {
    let manual = include_str!("../../../docs/traps.md");
    dir.write("callee.cjs", manual.split("```js\n").nth(1).unwrap().split("```").next().unwrap());
}

/// The copy goes in a folder of its own, with the same JavaScript.
fn drop_in(dir: &Sandbox) {
    dir.write("copy/app.js", read(dir, "app.js"));
    instrument(dir, "app.wasm", "copy/app.wasm").exits(0);
}

#[rstest]
#[ignore = "needs node, chromium and wasmtime 32"]
fn every_engine_shows_the_frames(#[values("method_table", "destructor_result", "null_hook")] sample: &str) {
    let dir = sandbox();
    clang(&dir, &format!("{SAMPLE_FLAGS} {sample}.c -o app.wasm"));
    instrument(&dir, "app.wasm", "copy.wasm").exits(0);
    for engine in [Engine::Node, Engine::NewNode, Engine::Chromium, Engine::Wasmtime] {
        assert_frames(
            &engine.trace(&dir, "copy.wasm").replace("&gt;", ">"),
            &answer(&format!("{sample}.c"), false),
        );
    }
}

#[rstest]
#[case("method_table", "-O0 -gsource-map")]
#[case("null_hook", "-O0 -gseparate-dwarf")]
#[case("destructor_result", "-O2 --emit-symbol-map -fno-inline")]
#[case("method_table", "-O2 -gsource-map")]
#[ignore = "needs emscripten and chromium"]
fn an_emscripten_build_takes_its_copy(#[case] sample: &str, #[case] flags: &str) {
    let dir = sandbox();
    emcc(&dir, &format!("{flags} {sample}.c"));
    drop_in(&dir);
    // wasm-opt may inline the caller.
    for engine in [Engine::Node, Engine::Chromium] {
        let trace = engine.trace(&dir, "copy/app.wasm").replace("&gt;", ">");
        assert_frames(&trace, answer(&format!("{sample}.c"), true).split_last().unwrap().1);
    }
    dir.write("copy.wasm", read(&dir, "copy/app.wasm"));
    if flags.contains("-gsource-map") {
        let [original, copy] = Code::of(&["app.wasm", "copy.wasm"].map(|file| read(&dir, file)));
        assert_eq!(
            copy.segments(&read(&dir, "copy/app.wasm.map")),
            original.segments(&read(&dir, "app.wasm.map"))
        );
    } else if flags.contains("-gseparate-dwarf") {
        assert!(assert_same_dwarf(&dir, "app.wasm.debug.wasm", ["row"])[0] > 10);
    }
}

#[test]
#[ignore = "needs emscripten"]
fn asyncify_unwinds_through_the_added_frames() {
    let dir = sandbox();
    emcc(&dir, "-O1 -sASYNCIFY -sEXPORTED_RUNTIME_METHODS=wasmTable -sALLOW_TABLE_GROWTH sleeper.c");
    drop_in(&dir);
    dir.write("main.cjs", "require(process.argv[2])().then((app) => app._run())");
    let [before, after] =
        ["./app.js", "./copy/app.js"].map(|it| run(&dir, "node", &format!("main.cjs {it}")).exits(0).stdout);
    assert_eq!([before, after], ["42\n43\n44\n"; 2]);
}

/// Runs a script of `features/` on a module and on its copy. Both must print the same, and then trap.
fn both_ways(feature: &str, output: &str, frames: &[String]) {
    let dir = sandbox();
    dir.write("app.wasm", wat::parse_file(dir.path(&format!("features/{feature}.wat"))).unwrap());
    instrument(&dir, "app.wasm", "copy.wasm").exits(0);
    let [before, after] = ["app.wasm", "copy.wasm"]
        .map(|module| run(&dir, &new_node(), &format!("features/run.cjs {feature} {module}")).exits(1));
    assert_eq!([before.stdout, after.stdout], [output; 2], "{}", after.stderr);
    assert!(before.stderr.contains("function signature mismatch"), "{}", before.stderr);
    assert_frames(&after.stderr, frames);
}

#[rstest]
#[ignore = "needs emscripten's node"]
fn exceptions_reach_the_same_handlers(#[values("try", "try_table")] feature: &str) {
    let output = "caught 5, escaped\n".repeat(3);
    both_ways(feature, &output, &mismatch("other", "() -> ()", "(i32) -> i32", true));
}

#[test]
#[ignore = "needs emscripten's node"]
fn gc_types_match_as_the_engine_has_it() {
    let frames = mismatch("twin", "(i32) -> i32, type 4", "(i32) -> i32, type 0", true);
    both_ways("gc", "1 2 3 direct\ntrue\n", &frames);
}

#[test]
#[ignore = "needs emscripten's node"]
fn each_thread_checks_its_own_calls() {
    both_ways("threads", "800000\n", &mismatch("other", "() -> ()", "(i64) -> ()", false));
}

#[test]
#[ignore = "needs emscripten's node"]
fn suspended_calls_keep_their_values() {
    both_ways("jspi", "11 22 33 44\n", &mismatch("other", "() -> ()", "(i32) -> i32", true));
}

#[test]
#[ignore = "needs node"]
fn the_manuals_recipe_names_another_modules_callee() {
    let dir = sandbox();
    write_recipe(&dir);
    let library = r#"(module (import "env" "__indirect_function_table" (table 2 funcref))
        (elem (i32.const 1) $blur) (func $blur (export "blur") (param i32 f32)))"#;
    let main = r#"(module (import "env" "__indirect_function_table" (table 2 funcref))
        (func (export "run") (call_indirect (param i32) (i32.const 7) (i32.const 1))))"#;
    dir.write("library.wasm", wat::parse_str(library).unwrap());
    dir.write("main.wasm", wat::parse_str(main).unwrap());
    instrument(&dir, "main.wasm", "copy.wasm").exits(0);
    let host = r#"const env = { __indirect_function_table: new WebAssembly.Table({ element: "anyfunc", initial: 2 }) };
        const load = (file) => WebAssembly.instantiate(require("fs").readFileSync(file), { env });
        load("library.wasm").then(() => load("copy.wasm")).then((it) => it.instance.exports.run());"#;
    let at_once = "const made = (code, imports) => Promise.resolve({ instance: new WebAssembly.Instance(new WebAssembly.Module(code), imports) });";
    for host in [host.to_owned(), format!("{at_once}{}", host.replace("WebAssembly.instantiate", "made"))] {
        dir.write("app.js", host);
        let run = run(&dir, "node", "--require ./callee.cjs app.js")
            .exits(1)
            .says("callee: blur, with 2 parameters");
        assert_frames(&run.stderr, &[UNKNOWN, "[wasm-abi] called as (i32) -> ()", "run"]);
    }
    dir.write(
        "app.js",
        "WebAssembly.instantiate(Buffer.from('\\0asm\\x01\\0\\0\\0')).then(() => { throw Error('its own') })",
    );
    assert!(
        !run(&dir, "node", "--require ./callee.cjs app.js")
            .exits(1)
            .says("Error: its own")
            .stderr
            .contains("TypeError")
    );
}
