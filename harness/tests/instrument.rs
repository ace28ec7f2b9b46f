//! `wasm-abi instrument`. Most tests run a module both ways, as it was and as its copy.

mod debug_info;
mod files;
mod generated;
mod hosts;
mod programs;

use std::fs;
use std::process::Command;

use rstest::rstest;
use wasmtime::{Config, Engine, Instance, Module, Store, Trap, WasmBacktrace};

use crate::support::{Run, Sandbox, found};
use crate::traps::Program;

const SAMPLE_FLAGS: &str = "--target=wasm32 -nostdlib -O1 -g -Wl,--no-entry -Wl,--export=run";

/// A folder with the samples and the other inputs.
fn sandbox() -> Sandbox {
    let dir = Sandbox::with_inputs("traps");
    dir.copy("inputs/instrument", "");
    dir
}

/// Runs a program, whose arguments hold no spaces.
fn run(dir: &Sandbox, program: &str, args: &str) -> Run {
    Run::of(Command::new(program).args(args.split_whitespace()).current_dir(dir.path("")))
}

fn clang(dir: &Sandbox, args: &str) {
    run(dir, &found("clang"), args).exits(0);
}

fn instrument(dir: &Sandbox, module: &str, copy: &str) -> Run {
    dir.run(&["instrument", module, "-o", copy])
}

fn read(dir: &Sandbox, file: &str) -> Vec<u8> {
    fs::read(dir.path(file)).unwrap()
}

/// A module and its copy.
fn both(wat: &str) -> [Vec<u8>; 2] {
    let dir = Sandbox::with("app.wasm", wat::parse_str(wat).unwrap_or_else(|error| panic!("{error}\n{wat}")));
    instrument(&dir, "app.wasm", "copy.wasm").exits(0);
    ["app.wasm", "copy.wasm"].map(|file| read(&dir, file))
}

fn engine() -> Engine {
    Engine::new(Config::new().cranelift_opt_level(wasmtime::OptLevel::None)).unwrap()
}

fn start(wasm: &[u8]) -> (Store<()>, Instance) {
    let mut store = Store::new(&engine(), ());
    let module = Module::new(store.engine(), wasm).unwrap();
    let instance = Instance::new(&mut store, &module, &[]).unwrap();
    (store, instance)
}

/// The kind of a trap, and the names in its trace from the top.
fn trace(error: &wasmtime::Error) -> (Trap, Vec<String>) {
    let frames = error.downcast_ref::<WasmBacktrace>().unwrap().frames();
    let names = frames.iter().map(|frame| frame.func_name().unwrap_or("?").to_owned());
    (*error.downcast_ref().unwrap(), names.collect())
}

fn trace_of_run(wasm: &[u8]) -> (Trap, Vec<String>) {
    let (mut store, instance) = start(wasm);
    trace(&instance.get_typed_func::<(), i32>(&mut store, "run").unwrap().call(&mut store, ()).unwrap_err())
}

/// The frames that a sample's first line calls for, down to its caller. `is_open` says whether the host can reach
/// the table.
fn answer(sample: &str, is_open: bool) -> Vec<String> {
    let Program { caller, callee, expected, actual, .. } = Program::new(sample);
    let added = match callee.zip(actual) {
        Some((callee, actual)) => mismatch(&callee, &actual, &expected, is_open),
        None => vec![NULL.to_owned(), format!("[wasm-abi] called as {expected}")],
    };
    [added, vec![caller]].concat()
}

/// In an engine's own words, with one frame on each line.
#[track_caller]
fn assert_frames(trace: &str, frames: &[impl AsRef<str>]) {
    let lines = Vec::from_iter(trace.lines());
    let is_here =
        |lines: &[&str]| lines.iter().zip(frames).all(|(line, frame)| line.contains(frame.as_ref()));
    let frames = Vec::from_iter(frames.iter().map(AsRef::as_ref));
    assert!(lines.windows(frames.len()).any(is_here), "no {frames:#?} in\n{trace}");
}

const NULL: &str = "[wasm-abi] bad indirect call: the pointer is null";
const OUT_OF_RANGE: &str = "[wasm-abi] bad indirect call: the pointer is out of range";
const UNKNOWN: &str = "[wasm-abi] indirect call to another module, or to a slot that was set later";

fn mismatch(callee: &str, actual: &str, expected: &str, is_open: bool) -> Vec<String> {
    let (unless, probably) = if is_open { (", unless the slot was replaced", "probably ") } else { ("", "") };
    vec![
        format!("[wasm-abi] bad indirect call{unless}"),
        format!("[wasm-abi] {probably}to {callee}"),
        format!("[wasm-abi] defined as {actual}"),
        format!("[wasm-abi] called as {expected}"),
    ]
}

#[rstest]
fn a_sample_explains_its_own_trap(
    #[values("method_table", "destructor_result", "null_hook")] sample: &str,
    #[values("", "-Wl,--export-table")] flags: &str,
) {
    let dir = sandbox();
    clang(&dir, &format!("{SAMPLE_FLAGS} {flags} {sample}.c -o app.wasm"));
    instrument(&dir, "app.wasm", "copy.wasm").exits(0).says("exported as wasm_abi_slot");
    let [(trap, before), after] = ["app.wasm", "copy.wasm"].map(|file| trace_of_run(&read(&dir, file)));
    let frames = [answer(&format!("{sample}.c"), !flags.is_empty()), before[1..].to_vec()].concat();
    assert_eq!(after, (trap, frames));
}

#[rstest]
#[case("legacy")]
#[case("v0")]
fn a_transmuted_rust_function_is_named_as_its_source_names_it(#[case] mangling: &str) {
    let dir = sandbox();
    let flags =
        "-O --edition 2024 --crate-type cdylib --target wasm32-unknown-unknown -Clink-arg=--no-demangle";
    let mangling = if mangling == "v0" { "-Csymbol-mangling-version=v0" } else { "" };
    run(&dir, &found("rustc"), &format!("{flags} {mangling} transmute.rs -o app.wasm")).exits(0);
    instrument(&dir, "app.wasm", "copy.wasm").exits(0);
    let (trap, frames) = trace_of_run(&read(&dir, "copy.wasm"));
    assert_eq!(trap, Trap::BadSignature);
    assert_eq!(frames[..5], answer("transmute.rs", false));
}

/// Slot 0 recurses through itself, and slot 1 does so by tail calls. Slots 2 and 3 are for the host to set.
const RECURSION: &str = r#"(module
    (type $t (func (param i32 i32) (result i32)))
    (table (export "table") 4 funcref) (elem (i32.const 0) $deep $tail $other)
    (func $other)
    (func $deep (export "deep") (type $t)
        (if (i32.eqz (local.get 0)) (then unreachable))
        (call_indirect (type $t) (i32.sub (local.get 0) (i32.const 1)) (local.get 1) (local.get 1)))
    (func $tail (export "tail") (type $t)
        (if (i32.eqz (local.get 0)) (then (return (i32.const 7))))
        (return_call_indirect (type $t) (i32.sub (local.get 0) (i32.const 1)) (local.get 1) (local.get 1))))"#;

fn recurse(wasm: &[u8], function: &str, slot: i32, depth: i32) -> wasmtime::Result<i32> {
    let engine = Engine::new(Config::new().wasm_backtrace_max_frames(std::num::NonZero::new(10_000)))?;
    let mut store = Store::new(&engine, ());
    let instance = Instance::new(&mut store, &Module::new(&engine, wasm)?, &[])?;
    let function = instance.get_func(&mut store, function).unwrap();
    instance.get_table(&mut store, "table").unwrap().set(&mut store, slot as u64, function.into())?;
    function.typed::<(i32, i32), i32>(&store)?.call(&mut store, (depth, slot))
}

#[rstest]
#[case::own_slot(0, 0)]
#[case::added_slot(3, 2 * 256)]
fn recursion_gains_few_frames_or_none(#[case] slot: i32, #[case] added: usize) {
    let frames = both(RECURSION).map(|wasm| trace(&recurse(&wasm, "deep", slot, 3000).unwrap_err()).1.len());
    assert_eq!(frames, [3001, 3001 + added]);
}

#[rstest]
fn tail_calls_do_not_grow_the_stack(#[values(1, 2, 3)] slot: i32) {
    assert_eq!(both(RECURSION).map(|wasm| recurse(&wasm, "tail", slot, 1_000_000).unwrap()), [7, 7]);
}

#[test]
fn a_wasi_command_still_links_in_wasmtime_and_gives_its_slot() {
    let wat = r#"(module (table 9 funcref) (func (export "_start") (call_indirect (i32.const 7))))"#;
    let [_, copy] = both(wat);
    let (mut store, instance) = start(&copy);
    instance.get_typed_func::<(), ()>(&mut store, "_start").unwrap().call(&mut store, ()).unwrap_err();
    let slot = instance.get_typed_func::<(), i32>(&mut store, "wasm_abi_slot").unwrap();
    assert_eq!(slot.call(&mut store, ()).unwrap(), 7);

    let mut links = |wasm: &[u8]| {
        let module = Module::new(store.engine(), wasm).unwrap();
        wasmtime::Linker::new(module.engine()).module(&mut store, "", &module).is_ok()
    };
    assert!(links(&copy));
    let with_global = r#"(module (global (export "g") i32 (i32.const 0)) (func (export "_start")))"#;
    assert!(!links(&wat::parse_str(with_global).unwrap()), "wasmtime now accepts a global, so export one");
}
