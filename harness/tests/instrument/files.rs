//! What is read, what is written, and what is refused.

use std::fs;

use rstest::rstest;
use wasmparser::{Parser, Payload};

use super::debug_info::{custom, url, with_custom};
use super::{both, clang, instrument, mismatch, read, sandbox, trace_of_run};
use crate::support::Sandbox;

/// It has no names.
const BAD: &str = r#"(module (table 1 funcref) (elem (i32.const 0) 0) (func (param i64))
    (func (result i32) (call_indirect (result i32) (i32.const 0))) (func (export "run") (result i32) (call 1)))"#;

fn bad() -> Vec<u8> {
    wat::parse_str(BAD).unwrap()
}

#[test]
fn a_symbol_map_names_a_stripped_module() {
    let dir = Sandbox::with("app.wasm", bad());
    let frames = |callee, callers: [&str; 2]| {
        [mismatch(callee, "(i64) -> ()", "() -> i32", false), callers.map(str::to_owned).to_vec()].concat()
    };
    dir.write("app.js.symbols", "0:stale\n");
    instrument(&dir, "app.wasm", "copy.wasm")
        .exits(0)
        .says("the symbol map is not used")
        .says("another build");
    assert_eq!(trace_of_run(&read(&dir, "copy.wasm")).1, frames("function 0", ["?", "?"]));

    dir.write("app.js.symbols", "0:_ZN3geo4drawEx\r\n1:paint\\28\\29\r\n2:main\r\n");
    instrument(&dir, "app.wasm", "copy.wasm").exits(0).says("names: from app.js.symbols");
    assert_eq!(trace_of_run(&read(&dir, "copy.wasm")).1, frames("geo::draw(long long)", ["paint()", "main"]));

    dir.write("names", "0:a\n1:b\n2:c");
    dir.run(&["instrument", "app.wasm", "-o", "copy.wasm", "--symbol-map", "names"]).exits(0);
    assert_eq!(trace_of_run(&read(&dir, "copy.wasm")).1, frames("a", ["b", "c"]));
    dir.run(&["instrument", "app.wasm", "-o", "names", "--symbol-map", "names"]).exits(2).says("overwrite");
    dir.run(&["instrument", "app.wasm", "-o", "x", "--symbol-map", "none"]).exits(2).says("cannot read none");
}

#[rstest]
fn no_input_is_overwritten(
    #[values("app.wasm", "./app.wasm", "soft", "hard", "app.map", "app")] output: &str,
) {
    let wasm = with_custom(bad(), "sourceMappingURL", &url("app.map"));
    let (dir, map) = (Sandbox::with("app.wasm", &wasm), r#"{"mappings":"A"}"#);
    dir.write("app.map", map);
    std::os::unix::fs::symlink("app.wasm", dir.path("soft")).unwrap();
    fs::hard_link(dir.path("app.wasm"), dir.path("hard")).unwrap();
    instrument(&dir, "app.wasm", output).exits(2).says("would overwrite the input");
    assert_eq!([read(&dir, "app.wasm"), read(&dir, "app.map")], [wasm, map.into()]);
    assert_eq!(fs::read_dir(dir.path("")).unwrap().count(), 4);
}

#[test]
fn only_a_source_map_is_replaced_by_one() {
    let dir = Sandbox::with("app.wasm", with_custom(bad(), "sourceMappingURL", &url("app.map")));
    dir.write("app.map", r#"{"mappings":"A"}"#);
    dir.write("copy.wasm.map", "a linker's map");
    instrument(&dir, "app.wasm", "copy.wasm").exits(2).says("copy.wasm.map exists, and is not a source map");
    dir.write("copy.wasm.map", "{}");
    instrument(&dir, "app.wasm", "copy.wasm").exits(0);
}

#[test]
fn a_module_that_waits_for_wasm_bindgen_gets_a_note() {
    let dir = Sandbox::with("app.wasm", with_custom(bad(), "__wasm_bindgen_unstable", &[]));
    instrument(&dir, "app.wasm", "copy.wasm").exits(0).says("instrument the `_bg.wasm` file");
}

#[test]
fn only_a_module_or_an_empty_file_is_replaced() {
    let dir = Sandbox::with("app.wasm", bad());
    dir.write("app.js", "run()");
    instrument(&dir, "app.wasm", "app.js").exits(2).says("app.js exists, and is not a WebAssembly module");
    assert_eq!(read(&dir, "app.js"), b"run()");
    for old in [Vec::new(), bad()] {
        dir.write("copy.wasm", old);
        instrument(&dir, "app.wasm", "copy.wasm").exits(0);
    }
}

#[rstest]
#[case::component(b"\0asm\x0d\0\x01\0".to_vec(), "it is a component")]
#[case::text(BAD.into(), "it is text")]
#[case::truncated(bad()[..bad().len() - 3].to_vec(), "truncated or malformed")]
#[case::invalid(wat::parse_str("(module (func (result i32)))").unwrap(), "invalid WebAssembly, which no engine will load: type mismatch")]
#[case::twice(both(BAD)[1].clone(), "it is instrumented already")]
#[case::twice_and_stripped(wat::parse_str(BAD.replace("run", "wasm_abi_slot")).unwrap(), "instrumented already")]
fn what_cannot_be_copied_is_refused_with_the_reason(#[case] bytes: Vec<u8>, #[case] reason: &str) {
    let dir = Sandbox::with("app.wasm", bytes);
    dir.write("copy.wasm", "earlier");
    instrument(&dir, "app.wasm", "copy.wasm").exits(2).says("app.wasm: ").says(reason);
    assert_eq!(read(&dir, "copy.wasm"), b"earlier");
}

#[test]
fn a_copy_that_engines_would_refuse_is_not_written() {
    const MAX_TABLES: usize = 100;
    let wat =
        format!("(module {} (func (call_indirect (i32.const 0))))", "(table 1 funcref)".repeat(MAX_TABLES));
    let dir = Sandbox::with("app.wasm", wat::parse_str(wat).unwrap());
    instrument(&dir, "app.wasm", "copy.wasm")
        .exits(2)
        .says("no engine would load its copy: tables count exceeds");
    assert!(!dir.path("copy.wasm").exists());
}

#[test]
fn an_object_file_is_refused() {
    let dir = sandbox();
    clang(&dir, "--target=wasm32 -c null_hook.c");
    instrument(&dir, "null_hook.o", "copy.wasm")
        .exits(2)
        .says("it is an object file; pass the linked module");
}

#[rstest]
#[case("missing/copy.wasm", "cannot write to missing/copy.wasm")]
#[case(".", "it is not a regular file")]
#[case("-", "not written to standard output")]
fn an_output_that_cannot_be_written_is_an_error(#[case] output: &str, #[case] reason: &str) {
    instrument(&Sandbox::with("app.wasm", bad()), "app.wasm", output).exits(2).says(reason);
}

#[test]
fn a_module_without_indirect_calls_is_copied_as_it_is() {
    let dir = Sandbox::with("app.wasm", wat::parse_str("(module (func))").unwrap());
    instrument(&dir, "app.wasm", "copy.wasm")
        .exits(0)
        .says("unchanged, since the module makes no indirect call");
    assert_eq!(read(&dir, "copy.wasm"), read(&dir, "app.wasm"));
}

#[rstest]
#[case(
    "sourceMappingURL",
    url("gone.map"),
    "the source map is left out: `gone.map` is not beside the module"
)]
#[case("sourceMappingURL", url("app.wasm"), "the source map is left out: app.wasm: expected value")]
#[case("external_debug_info", url("gone.wasm"), "the separate DWARF is left out: `gone.wasm` is not beside")]
#[case("build_id", url("1234"), "it would lead to the original's debug information")]
#[case("metadata.code.branch_hint", vec![1, 9, 0], "function 9 has no code")]
fn what_would_be_stale_is_left_out_and_named(#[case] name: &str, #[case] data: Vec<u8>, #[case] note: &str) {
    let dir = Sandbox::with("app.wasm", with_custom(bad(), name, &data));
    let report = dir.json(&["instrument", "app.wasm", "-o", "copy.wasm"]).exits(0).report();
    assert!(report["notes"][0].as_str().unwrap().contains(note), "{report}");
    assert_eq!((&report["calls"], &report["written"]), (&1.into(), &["copy.wasm"].into()));
    assert_eq!(custom(&read(&dir, "copy.wasm"), name), None);
}

#[test]
fn a_side_module_keeps_its_interface_and_the_order_of_its_sections() {
    let dir = sandbox();
    clang(&dir, "--target=wasm32-unknown-emscripten -mcpu=mvp -mmutable-globals -fPIC -O1 -c method_table.c");
    clang(
        &dir,
        "--target=wasm32 -nostdlib -shared -Wl,--no-entry,--experimental-pic,--export=run method_table.o -o app.wasm",
    );
    instrument(&dir, "app.wasm", "copy.wasm").exits(0);
    let modules = ["app.wasm", "copy.wasm"].map(|file| read(&dir, file));
    let [(imports, mut exports, mut customs), copy] = modules.each_ref().map(|wasm| {
        let (mut imports, mut exports, mut customs) = (Vec::new(), Vec::new(), Vec::new());
        for payload in Parser::new(0).parse_all(wasm) {
            match payload.unwrap() {
                Payload::ImportSection(it) => imports.extend(it.into_imports().map(Result::unwrap)),
                Payload::ExportSection(it) => exports.extend(it.into_iter().map(Result::unwrap)),
                Payload::CustomSection(it) => customs.push(it.name()),
                _ => {}
            }
        }
        (imports, exports, customs)
    });
    exports.extend(copy.1.iter().filter(|export| export.name == "wasm_abi_slot"));
    customs.insert(2, "wasm-abi.instrumented");
    assert_eq!((imports, exports, customs), copy);
    assert!(
        modules[1][8..].starts_with(&modules[0][8..][..2 + usize::from(modules[0][9])]),
        "dylink.0 is first"
    );
    let features =
        modules.each_ref().map(|wasm| String::from_utf8_lossy(custom(wasm, "target_features").unwrap()));
    assert_eq!(features.map(|it| it.contains("+\x0freference-types")), [false, true]);
}
