//! `wasm-abi diff`, on binaries that clang and rustc build.

mod assemblies;
mod hosts;
mod linker;
mod pointers;

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use rstest::rstest;

use crate::support::{Run, Sandbox, found};

static CLANG: LazyLock<String> = LazyLock::new(|| found("clang"));
const CALLER: &str = "int f(int); int run(void) { return f(1); }";
const GOOD: &str = "int f(int a) { return a; }";
const BAD: &str = "int f(long long a) { return a; }";
const CAVEAT: &str = "equal signatures prove nothing about meaning";

/// Runs a program, whose arguments hold no spaces.
fn tool(dir: &Sandbox, program: &str, args: &str) -> Run {
    Run::of(Command::new(program).args(args.split_whitespace()).current_dir(dir.path(""))).exits(0)
}

fn compile(dir: &Sandbox, name: &str, source: &str, flags: &str) {
    dir.write(&format!("{name}.c"), source);
    tool(dir, &CLANG, &format!("--target=wasm32 -w -c {name}.c {flags}"));
}

/// A folder with `a.o`, `b.o` and so on.
fn objects(sources: &[&str]) -> Sandbox {
    let dir = Sandbox::new();
    ('a'..).zip(sources).for_each(|(name, source)| compile(&dir, &name.to_string(), source, ""));
    dir
}

fn link(dir: &Sandbox, args: &str) -> Run {
    tool(dir, &CLANG, &format!("--target=wasm32 -nostdlib -Wl,--no-entry,--export=run {args}"))
}

fn module(dir: &Sandbox, name: &str, fields: &str) {
    dir.write(name, wat::parse_str(format!("(module {fields})")).unwrap());
}

fn diff(dir: &Sandbox, args: &str) -> Run {
    dir.run(&format!("diff {args}").split(' ').collect::<Vec<_>>())
}

#[test]
fn a_pass_says_how_little_it_proves() {
    let dir = objects(&[CALLER, GOOD]);
    diff(&dir, "a.o b.o").exits(0).says(CAVEAT).says("1 check: 0 failed");
    let report = diff(&dir, "--format json a.o b.o").exits(0).report();
    assert!(report["remarks"][0].as_str().unwrap().starts_with(CAVEAT));
    diff(&dir, "a.o").exits(2).says("nothing was checked").says("no input defines it");
}

#[rstest]
#[case("long long f(int)", "P f(int a)", "the definition uses a result buffer")]
#[case("P f(int)", "long long f(int a)", "the caller uses a result buffer")]
#[case("void f(P)", "void f(double a, double b)", "the definition has a flattened struct")]
#[case("void f(long)", "void f(long long a)", "i32 versus i64 in parameter 0")]
#[case("float f(int)", "double f(int a)", "f32 versus f64 in the result")]
#[case("V f(V)", "V f(V a)", "the caller takes a vector by lanes")]
#[case("void f(int)", "void f(void)", "different parameter counts, 0 for the definition and 1")]
#[case("void f(int)", "int f(int a)", "different result counts, 0 for the caller and 1")]
fn names_the_likely_cause(#[case] declared: &str, #[case] defined: &str, #[case] cause: &str) {
    let types = "typedef struct { double x, y; } P; typedef int V __attribute__((vector_size(16)));";
    let argument = declared.split(['(', ')']).nth(1).unwrap();
    let dir = objects(&[&format!("{types} {declared}; void run({argument} a) {{ f(a); }}")]);
    compile(&dir, "b", &format!("{types} {defined} {{}}"), "-msimd128");
    assert_eq!(diff(&dir, "--format json a.o b.o").exits(1).says(cause).verdicts(), ["f: signature"]);
}

#[rstest]
#[case::address_only(&["void f(void); void *run(void) { return f; }", GOOD], false)]
#[case::local(&[CALLER, "static void f(void) {} void g(void) { f(); }", GOOD], false)]
#[case::weak_reference(&["__attribute__((weak)) int f(int); int run(void) { return f(1); }", BAD], true)]
#[case::strong_wins(&[CALLER, "__attribute__((weak)) int f(int a) { return a; }", BAD], true)]
#[case::weak_replaced(&["__attribute__((weak)) int f(int a) { return a; } int run(void) { return f(1); }", BAD], true)]
#[case::import_name_is_no_symbol(
    &[r#"__attribute__((import_module("host"), import_name("f"))) int g(int); int run(void) { return g(1); }"#, BAD],
    false
)]
#[case::symbol_beats_import_name(
    &[r#"__attribute__((import_module("host"), import_name("g"))) int f(int); int run(void) { return f(1); }"#, BAD],
    true
)]
fn agrees_with_the_linker(#[case] sources: &[&str], #[case] is_faulty: bool) {
    let dir = objects(sources);
    let files = ["a.o", "b.o", "c.o"][..sources.len()].join(" ");
    assert_eq!(link(&dir, &files).stderr.contains("signature mismatch"), is_faulty);
    assert_eq!(!diff(&dir, &format!("--format json {files}")).findings().is_empty(), is_faulty);
}

#[test]
fn archives_are_searched_in_order_after_objects() {
    let dir = objects(&[CALLER, BAD, GOOD]);
    tool(&dir, "ar", "rc lib.a a.o b.o");
    tool(&dir, "ar", "rc good.a c.o");
    diff(&dir, "lib.a good.a")
        .exits(1)
        .says("`f` is called as (i32) -> i32 in lib.a(a.o), but defined as (i64) -> i32 in lib.a(b.o)");
    diff(&dir, "good.a lib.a").exits(0);
    diff(&dir, "lib.a c.o").exits(0);
    diff(&dir, "b.o c.o").exits(1).says("`f` is defined as (i32) -> i32 in c.o, but defined as (i64)");
}

#[test]
fn a_member_that_is_never_linked_raises_no_alarm() {
    let new_caller = "int f(long long); int run(void) { return f(1); }";
    let dir = objects(&[CALLER, GOOD, new_caller, BAD, &format!("int data = 1; {CALLER}")]);
    tool(&dir, "ar", "rc old.a a.o b.o");
    tool(&dir, "ar", "rc new.a c.o d.o");
    tool(&dir, "ar", "rc data.a e.o");
    diff(&dir, "new.a old.a").exits(0).says("`old.a(a.o)` and `old.a(b.o)`: other inputs override");
    diff(&dir, "new.a data.a").exits(1).says("data.a(e.o)");
}

#[test]
fn an_rlib_meets_c_and_its_index_shows_a_cut() {
    let dir = objects(&[GOOD]);
    let source = r#"#![no_std] extern "C" { fn f(a: i64) -> i32; }
        #[no_mangle] pub unsafe extern "C" fn run() -> i32 { f(1) }"#;
    dir.write("ffi.rs", source);
    tool(&dir, &found("rustc"), "--target=wasm32-unknown-unknown --crate-type=rlib ffi.rs");
    diff(&dir, "libffi.rlib a.o").exits(1).says("(i64) -> i32 in libffi.rlib(").says("0 skipped");
    let finding = &diff(&dir, "--format json libffi.rlib a.o").findings()[0];
    assert!(finding["toolchains"][0].as_str().unwrap().starts_with("rustc 1."), "{finding}");

    let rlib = fs::read(dir.path("libffi.rlib")).unwrap();
    let last_member = rlib.windows(6).rposition(|it| it == b"`\n\0asm").unwrap() - 58;
    for length in (1..rlib.len() - 1).step_by(97).chain([last_member]) {
        dir.write("cut.rlib", &rlib[..length]);
        diff(&dir, "cut.rlib a.o").exits(2).says("cut.rlib: ").says("truncated");
    }
}

#[test]
fn bitcode_is_skipped_in_an_archive_and_refused_alone() {
    let dir = objects(&[CALLER, GOOD]);
    compile(&dir, "lto", "void g(void) {}", "-flto");
    tool(&dir, "ar", "rcS lib.a a.o b.o lto.o");
    diff(&dir, "lib.a").exits(0).says("`lib.a(lto.o)`: it is LLVM bitcode");
    diff(&dir, "lto.o").exits(2).says("lto.o: it is LLVM bitcode");
}

#[test]
fn finds_the_stubs_in_a_linked_module() {
    let cast = "int f(int a) { return a; } int run(void) { return f(1) + ((int (*)(double))f)(1); }";
    let namesake = "int f_bitcast_invalid(void) { return 1; } int run(void) { return f_bitcast_invalid(); }";
    let dir = objects(&[CALLER, BAD, GOOD, cast, namesake]);
    link(&dir, "a.o b.o -o bad.wasm -Wl,--export=f");
    diff(&dir, "bad.wasm").exits(1).says("(i32) -> i32 in bad.wasm, but defined as (i64) -> i32");
    link(&dir, "a.o b.o -o dropped.wasm");
    diff(&dir, "dropped.wasm").exits(1).says("`signature_mismatch:f`, which traps");
    link(&dir, "d.o -o cast.wasm");
    for file in ["cast.wasm", "d.o"] {
        diff(&dir, file).exits(1).says("`f` is called as (f64) -> i32").says("f_bitcast_invalid");
    }
    for files in ["a.o c.o", "e.o"] {
        link(&dir, &format!("{files} -o good.wasm"));
        diff(&dir, "good.wasm").exits(0).says("1 check: 0 failed");
    }
    link(&dir, "a.o b.o -o bare.wasm -Wl,--strip-all");
    diff(&dir, "bare.wasm")
        .says("bare.wasm is stripped")
        .says("probably a stub that traps")
        .says("1 warning");
    dir.write("bare.js.symbols", "0:signature_mismatch:f\n1:run");
    diff(&dir, "bare.wasm").exits(1).says("`signature_mismatch:f`, which traps");
}

#[rstest]
#[case::tested_weak_function("__attribute__((weak)) int f(int); int run(void) { return f ? f(1) : 0; }")]
#[case::own_abort(
    "_Noreturn void die(void) { __builtin_trap(); } int run(int a) { if (a) die(); return 1; }"
)]
fn a_sound_stripped_module_has_no_stub_to_report(#[case] source: &str) {
    let dir = objects(&[source]);
    link(&dir, "a.o -o bare.wasm -Wl,--strip-all");
    diff(&dir, "--deny-warnings bare.wasm").exits(2).says("nothing was checked");
}

#[test]
fn a_mangled_symbol_is_demangled_in_the_message() {
    let dir = Sandbox::new();
    module(&dir, "a.wasm", r#"(import "env" "_Z4areai" (func (param i32)))"#);
    module(&dir, "b.wasm", r#"(func (export "_Z4areai"))"#);
    diff(&dir, "a.wasm b.wasm").exits(1).says("`area(int)` is imported").says("its symbol is `_Z4areai`");
    assert_eq!(diff(&dir, "--format json a.wasm b.wasm").subjects("findings"), ["_Z4areai"]);
}

#[rstest]
#[case(r#"(import "env" "f" (func (param funcref)))"#, 1)]
#[case(r#"(import "env" "f" (func (param externref)))"#, 0)]
#[case(r#"(import "./lib.wasm" "f" (func)) (import "./lib.wasm" "g" (func))"#, 1)]
#[case(r#"(import "other" "f" (func))"#, 0)]
#[case(r#"(import "peer" "f" (func))"#, 1)]
#[case(r#"(import "host" "f" (func)) (import "host" "g" (func))"#, 2)]
#[case(r#"(import "wasi_snapshot_preview1" "f" (func))"#, 2)]
#[case(r#"(import "env" "g" (func)) (func (export "g") (param i32))"#, 2)]
#[case(r#"(type (array i8)) (import "env" "indexed" (func (param (ref 0))))"#, 2)]
fn modules_meet_where_the_import_allows(#[case] fields: &str, #[case] code: i32) {
    let dir = Sandbox::new();
    module(&dir, "app.wasm", fields);
    let indexed = r#"(type (struct)) (type (array i8)) (func (export "indexed") (param (ref 1)))"#;
    module(&dir, "lib.wasm", &format!(r#"{indexed} (func (export "f") (param externref))"#));
    module(&dir, "other.wasm", r#"(func (export "f"))"#);
    diff(&dir, "app.wasm lib.wasm other.wasm").exits(code).says(CAVEAT);
}

#[test]
fn a_name_cannot_write_to_the_terminal() {
    let dir = Sandbox::new();
    module(&dir, "a.wasm", r#"(import "env" "f\n\1b[2J" (func))"#);
    module(&dir, "b.wasm", r#"(func (export "f\n\1b[2J") (param i32))"#);
    diff(&dir, "a.wasm b.wasm").exits(1).says(r"`f\n\u{1b}[2J` is imported");
    assert_eq!(diff(&dir, "--format json a.wasm b.wasm").findings()[0]["subject"], "f\n\x1b[2J");
}

#[test]
fn a_known_mismatch_is_excused_until_it_is_fixed() {
    let dir = objects(&[CALLER, BAD, GOOD]);
    let entry = "[[divergence]]\nkind = 'signature'\ntoolchain = 'clang'\nsubject = 'f'\nreason = 'unused'";
    dir.write("known.toml", entry);
    diff(&dir, "--known known.toml --strict a.o b.o").exits(0).says("1 known");
    diff(&dir, "--known known.toml --strict a.o c.o").exits(1).says("no longer happens");
}

#[test]
fn an_object_cut_at_any_byte_is_refused() {
    let dir = objects(&[CALLER, BAD]);
    let object = fs::read(dir.path("a.o")).unwrap();
    // Without its last, optional sections an object is whole, and still shows the fault.
    let starts_section = |at: usize, name: &[u8]| object.get(at + 7..).is_some_and(|it| it.starts_with(name));
    for length in 1..object.len() {
        dir.write("cut.o", &object[..length]);
        let run = diff(&dir, "cut.o b.o");
        if starts_section(length, b"producers") || starts_section(length, b"target_features") {
            run.exits(1);
        } else {
            run.exits(2).says("cut.o: ").says("truncated");
        }
    }
}

#[test]
fn other_files_are_refused_by_name_and_cause() {
    let dir = objects(&[GOOD]);
    compile(&dir, "elf", GOOD, "--target=x86_64-linux-gnu");
    tool(&dir, "ar", "rc elf.a elf.o");
    tool(&dir, "ar", "rcT thin.a a.o");
    dir.write("empty.o", "");
    dir.write("folder/component.wasm", b"\0asm\x0d\0\x01\0");
    fs::File::create(dir.path("huge.a")).unwrap().set_len((1 << 30) + 1).unwrap();
    for (file, cause) in [
        ("elf.o", ": it is an ELF file"),
        ("elf.a", "(elf.o): it is an ELF file"),
        ("thin.a", ": it is a thin archive"),
        ("a.c", ": it is C source code"),
        ("empty.o", ": it is empty"),
        ("folder", ": it is a folder"),
        ("folder/component.wasm", ": it is a component"),
        ("huge.a", ": it is over the limit of 1 GiB"),
        ("missing.o", ": cannot be read"),
    ] {
        diff(&dir, &format!("a.o {file}")).exits(2).says(&format!("{file}{cause}"));
    }
}

/// A module's bodies are read for stubs, and those of an object without relocations for calls.
#[rstest]
#[case::module(r#"(func $signature_mismatch:f unreachable nop nop)"#, [0x00, 0x01, 0x01])]
#[case::object(r#"(func i32.const 0 drop nop nop nop) (@custom "linking" "\02")"#, [0x01, 0x01, 0x01])]
fn a_body_that_cannot_be_decoded_is_an_error(#[case] fields: &str, #[case] code: [u8; 3]) {
    let mut wasm = wat::parse_str(format!("(module {fields})")).unwrap();
    let at = wasm.windows(4).position(|bytes| bytes == [code[0], code[1], code[2], 0x0b]).unwrap();
    wasm[at] = 0xff;
    let dir = objects(&[CALLER, GOOD]);
    dir.write("bad.wasm", wasm);
    diff(&dir, "a.o b.o bad.wasm").exits(2).says("bad.wasm: truncated or malformed WebAssembly");
}

#[test]
#[ignore = "needs Debian's wasi-libc"]
fn wasi_libc_agrees_with_itself_and_not_with_a_wrong_caller() {
    let libc = "/usr/lib/wasm32-wasi/libc.a";
    let dir = objects(&["int fseek(void *, long long, int); int run(void) { return fseek(0, 0, 0); }"]);
    let report = diff(&dir, &format!("--format json {libc}")).exits(0).report();
    assert!(report["summary"]["checks"].as_u64().unwrap() > 1000, "{report}");
    // Its imports are an independent copy of WASI's signatures.
    assert!(!report["skipped"].to_string().contains("wasi_snapshot_preview1"), "{report}");
    diff(&dir, &format!("a.o {libc}")).exits(1).says("libc.a(fseek.o)").says("i64 versus i32");
}
