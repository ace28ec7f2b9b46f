//! Source lines and names, from each place that may hold them.

use std::fs;

use rstest::rstest;
use serde_json::json;

use super::{answer, assembled, trap, trapped};
use crate::support::Sandbox;
use crate::traps::{Engine, clang};

const INLINED: &str = "int step(int a) { return a; } double (*volatile hook)(double) = (void *)step;
    static inline double inner(void) { return hook(1); }
    int run(void) { return inner(); }";
const BAD_CALL: &str =
    r#"(table funcref (elem 0)) (func (param i32)) (func (export "run") (call_indirect (i32.const 0)))"#;

/// A custom section that holds a short URL.
fn link(section: &str, url: &str) -> Vec<u8> {
    let contents = [&[section.len() as u8], section.as_bytes(), &[url.len() as u8], url.as_bytes()].concat();
    [&[0, contents.len() as u8][..], &contents].concat()
}

fn append(dir: &Sandbox, section: &[u8]) {
    dir.write("app.wasm", [&fs::read(dir.path("app.wasm")).unwrap(), section].concat());
}

#[test]
fn inlined_calls_are_shown() {
    let (dir, trace) = trapped(INLINED, "-O2 -g");
    trap(&dir, &trace).exits(0).says("at app.c:2:47, in `inner`").says("inlined at app.c:3:28, in `run`");
}

#[test]
fn separate_dwarf_is_read_if_it_is_of_this_build() {
    let (dir, trace) = trapped(INLINED, "-O2 -g");
    fs::rename(dir.path("app.wasm"), dir.path("app debug.wasm")).unwrap();
    clang(&dir, "app.c -O2 -g -Wl,--strip-debug");
    append(&dir, &link("external_debug_info", "https://example.invalid/v1/app%20debug.wasm?v=2"));
    trap(&dir, &trace).exits(0).says("at app.c:2:47");
    clang(&dir, "app.c -O0 -g -o other.wasm");
    fs::rename(dir.path("other.wasm"), dir.path("app debug.wasm")).unwrap();
    trap(&dir, &trace).exits(0).says("its DWARF was not used: its file is of another build");
    fs::remove_file(dir.path("app debug.wasm")).unwrap();
    trap(&dir, &trace).exits(0).says("`app debug.wasm` is not beside the module");
}

/// The bodies start at 0x36 and 0x39, and the call is at 0x3c.
#[rstest]
#[case::at_the_call("sDAAA,MACE,CACA", Some(2))]
#[case::earlier_in_the_function("sDAAA,GACE", Some(2))]
#[case::in_the_function_before("sDAAA", None)]
#[case::in_generated_code("sDAAA,GACE,C", None)]
#[case::malformed("sDAAA,!", None)]
fn a_source_map_gives_only_lines_of_the_same_function(#[case] mappings: &str, #[case] line: Option<u32>) {
    let dir = assembled(BAD_CALL);
    append(&dir, &link("sourceMappingURL", "maps/app.map"));
    let map = json!({"version": 3, "sources": ["é.c"], "sourcesContent": ["one\r\n  two\r\n"], "mappings": mappings});
    dir.write("maps/app.map", format!("\u{feff}{map}"));
    let call = &answer(&dir, &Engine::Embedded.trace(&dir, "app.wasm"))["calls"][0];
    assert_eq!(call["offset"], 0x3c);
    let expected =
        line.map(|line| json!({"function": null, "file": "é.c", "line": line, "column": 3, "text": "two"}));
    assert_eq!(call["source"], json!(Vec::from_iter(expected)));
}

#[test]
fn a_frame_that_the_console_has_mapped_is_found_by_its_line() {
    let source = "int step(int a) { return a; } double (*volatile hook)(double) = (void *)step;
        int run(void) { return hook(1)
            + hook(2); }";
    let (dir, _) = trapped(source, "-O1 -g");
    let trap = answer(
        &dir,
        "Uncaught RuntimeError: function signature mismatch\n$run @ app.c:3\n(anonymous) @ app.js:9",
    );
    assert_eq!(
        (trap["calls"].as_array().unwrap().len(), &trap["calls"][0]["source"][0]["line"]),
        (1, &json!(3))
    );
}

#[test]
fn a_symbol_map_names_a_stripped_module() {
    let dir = assembled(BAD_CALL);
    let trace = Engine::Embedded.trace(&dir, "app.wasm");
    trap(&dir, &trace).exits(0).says("`function 0`").says("has no function names");
    dir.write("names.txt", "0:_ZN3geo4drawEi\n1:main");
    dir.run(&["trap", "app.wasm", "trace.txt", "--symbol-map", "names.txt"])
        .exits(0)
        .says("`geo::draw(int)`, defined");
}
