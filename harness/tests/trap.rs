//! `wasm-abi trap`, on the traces of real engines.

mod lines;
mod refusals;

use std::fs::File;

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox};
use crate::traps::{Engine, Program, clang, emcc};

fn trap(dir: &Sandbox, trace: &str) -> Run {
    dir.write("trace.txt", trace);
    dir.run(&["trap", "app.wasm", "trace.txt"])
}

/// The one trap of a trace.
fn answer(dir: &Sandbox, trace: &str) -> Value {
    dir.write("trace.txt", trace);
    let report = dir.json(&["trap", "app.wasm", "trace.txt"]).exits(0).report();
    assert_eq!(report["traps"].as_array().unwrap().len(), 1, "{report:#}");
    report["traps"][0].clone()
}

/// A folder with `app.wasm`, and its trace.
fn trapped(source: &str, flags: &str) -> (Sandbox, String) {
    let dir = Sandbox::with("app.c", source);
    clang(&dir, &format!("app.c {flags}"));
    let trace = Engine::Embedded.trace(&dir, "app.wasm");
    (dir, trace)
}

fn assembled(fields: &str) -> Sandbox {
    Sandbox::with("app.wasm", wat::parse_str(format!("(module {fields})")).unwrap())
}

fn callees(call: &Value) -> Vec<&str> {
    call["callees"].as_array().unwrap().iter().map(|it| it["function"].as_str().unwrap_or("null")).collect()
}

#[track_caller]
fn assert_explained(program: &Program, trace: &str) {
    let trap = answer(&program.dir, trace);
    let (call, context) = (&trap["calls"][0], format!("{trace}\n{trap:#}"));
    assert_eq!(
        [&call["function"], &call["expected"]],
        [&json!(program.caller), &json!(program.expected)],
        "{context}"
    );
    let source = &call["source"][0];
    assert_eq!([&source["file"], &source["line"]], [&json!(program.file), &json!(program.line)], "{context}");
    assert!(source["text"].as_str().unwrap().ends_with("// traps"), "{context}");
    if trap["faults"] == json!(["null"]) {
        assert_eq!(program.callee, None, "{context}");
    } else {
        let best = call["callees"].get(0).unwrap_or_else(|| panic!("{context}"));
        assert_eq!(
            [&best["function"], &best["type"]],
            [&json!(program.callee), &json!(program.actual)],
            "{context}"
        );
    }
}

/// As Safari would print it.
fn without_offsets(message: &str, functions: &[&str]) -> String {
    let frames = functions.iter().map(|it| format!("<?>.wasm-function[{it}]@[wasm code]\n"));
    format!(
        "RuntimeError: {message} (evaluating 'run()')\n{}wasm-stub@[wasm code]",
        String::from_iter(frames)
    )
}

#[rstest]
fn the_samples_are_explained(
    #[values("method_table.c", "destructor_result.c", "null_hook.c")] file: &str,
    #[values("-O0", "-O1")] flags: &str,
) {
    let program = Program::new(file).with_clang(&format!("-g {flags}"));
    let trace = Engine::Embedded.trace(&program.dir, "app.wasm");
    assert_explained(&program, &trace);
    // V8 does not tell a null pointer from one of the wrong type.
    let frames = trace.split("Caused by").next().unwrap();
    assert_explained(&program, &format!("RuntimeError: function signature mismatch\n{frames}"));
    let message = ["call_indirect to a null table entry", "call_indirect to a signature that does not match"]
        [program.callee.iter().len()];
    assert_explained(&program, &without_offsets(message, &[&program.caller, "run"]));
}

#[test]
fn wasm64_is_explained() {
    let program = Program::new("method_table.c").with_clang("-g -O1 --target=wasm64");
    let (expected, actual) = ("(i64 i32) -> i32".to_owned(), Some("(i64) -> i32".to_owned()));
    let trace = Engine::Embedded.trace(&program.dir, "app.wasm");
    assert_explained(&Program { expected, actual, ..program }, &trace);
}

#[rstest]
fn a_transmuted_pointer_is_explained(#[values("0", "2")] level: &str) {
    let program = Program::new("transmute.rs").with_rustc(&format!("-g -Copt-level={level}"));
    assert_explained(&program, &Engine::Embedded.trace(&program.dir, "app.wasm"));
}

#[rstest]
#[ignore = "needs Node, Chromium and wasmtime 32"]
fn every_engine_is_understood(
    #[values("method_table.c", "destructor_result.c", "null_hook.c", "transmute.rs")] file: &str,
) {
    let program = Program::new(file);
    let program =
        if file.ends_with(".c") { program.with_clang("-g -O1") } else { program.with_rustc("-g -O") };
    for engine in [Engine::Node, Engine::NewNode, Engine::Wasmtime, Engine::Chromium] {
        assert_explained(&program, &engine.trace(&program.dir, "app.wasm"));
    }
}

#[rstest]
#[case("destructor_result.c", "-O0 -g")]
#[case("null_hook.c", "-O0 -gsource-map")]
#[case("method_table.c", "-O1 -gseparate-dwarf")]
#[case("method_table.c", "-O2 -gsource-map --emit-symbol-map")]
#[ignore = "needs Emscripten and Chromium"]
fn emscripten_builds_are_explained(#[case] file: &str, #[case] flags: &str) {
    // wasm-opt inlines a function with one caller, whatever its attributes.
    let exports = format!("-sEXPORTED_FUNCTIONS=_run,_{}", Program::new(file).caller);
    let program = Program::new(file).with_emcc(&format!("{flags} {exports}"));
    for engine in [Engine::NewNode, Engine::Chromium] {
        assert_explained(&program, &engine.trace(&program.dir, "app.wasm"));
    }
}

#[test]
#[ignore = "needs Emscripten"]
fn dwarf_at_o2_gives_the_right_line_or_none() {
    let exports = "-sEXPORTED_FUNCTIONS=_run,_draw_all";
    let program = Program::new("method_table.c").with_emcc("-O2 -g -c -o app.o");
    emcc(&program.dir, &format!("app.o -g {exports}"));
    assert_explained(&program, &Engine::NewNode.trace(&program.dir, "app.wasm"));
    // This runs wasm-opt, and npm's build of it leaves DWARF as it was.
    emcc(&program.dir, &format!("app.o -g -O2 {exports}"));
    let run = trap(&program.dir, &Engine::NewNode.trace(&program.dir, "app.wasm")).exits(0);
    let run = run.says("`dot_draw`, defined as").says("its DWARF is of other code");
    assert!(!run.stdout.contains("method_table.c"), "{run:?}");
}

#[rstest]
#[case::through_dyn_call("(void *)step", "-sDYNCALLS", "`step`, defined as (i32) -> i32")]
#[case::null_in_javascript("0", "", "the pointer is null")]
#[ignore = "needs Emscripten"]
fn a_call_through_invoke_is_followed(#[case] pointer: &str, #[case] flags: &str, #[case] words: &str) {
    let source = format!(
        "#include <setjmp.h>
        int step(int a) {{ return a; }}
        jmp_buf back; void (*volatile hook)(double) = {pointer};
        void run(void) {{ if (!setjmp(back)) hook(1); }}"
    );
    let dir = Sandbox::with("app.c", source);
    emcc(&dir, &format!("app.c -g {flags}"));
    trap(&dir, &Engine::NewNode.trace(&dir, "app.wasm"))
        .exits(0)
        .says("as (f64) -> ()")
        .says("app.c:4")
        .says(words);
}

#[test]
fn the_report_reads_from_the_call_to_its_callers() {
    let program = Program::new("method_table.c").with_clang("-g -O1");
    let trace = program.dir.write("trace", Engine::Embedded.trace(&program.dir, "app.wasm"));
    let run = Run::of(program.dir.command().args(["trap", "app.wasm"]).stdin(File::open(trace).unwrap()));
    let expected = "\
`draw_all` calls a function pointer as (i32 i32) -> i32
  at method_table.c:29:16
      ink += shapes[i].methods->draw(&shapes[i], scale); // traps
likely callee:
  `dot_draw`, defined as (i32) -> i32 at method_table.c:17
      its address reaches this call
of the right type, the pointer may hold `square_draw`

to be sure, run a copy from `wasm-abi instrument`, whose own trace names the callee

called from `run` at method_table.c:34:24
";
    assert_eq!(run.exits(0).stdout, expected);
}

#[rstest]
fn the_callers_in_the_trace_choose_among_pointers(#[values("-O0", "-O2")] level: &str) {
    let source = "typedef int (*Order)(int, int); volatile int mode = 1;
        int by_size(int a) { return a; } int by_name(int a) { return -a; } int by_date(int a) { return ~a; }
        #define OPAQUE __attribute__((noinline))
        OPAQUE int compare(Order order) { return order(1, 2) + 1; }
        OPAQUE int sort(Order order) { return compare(order) + 1; }
        int run(void) { return mode == 0 ? sort((Order)by_size) + 1 : mode == 1 ? sort((Order)by_name) * 3 : compare((Order)by_date); }";
    let (dir, trace) = trapped(source, level);
    assert_eq!(callees(&answer(&dir, &trace)["calls"][0]), ["by_name"]);
    let top = Vec::from_iter(trace.lines().filter(|line| !line.contains("!sort") && !line.contains("!run")))
        .join("\n");
    assert_eq!(callees(&answer(&dir, &top)["calls"][0]).len(), 3);
}

#[test]
fn a_method_of_an_object_on_the_heap_comes_before_other_functions() {
    let source = "struct methods { void (*close)(void); int (*read)(int); }; struct file { int id; const struct methods *methods; };
        void a(void) {} void read_pipe(long long n) {} void near(int n) {} void (*volatile others[])(int) = { near };
        const struct methods pipe = { a, (void *)read_pipe };
        #define OPAQUE __attribute__((noinline))
        OPAQUE struct file *allocate(void) { return (void *)(__builtin_wasm_memory_grow(0, 1) * 65537); }
        OPAQUE int use(struct file *it) { return it->methods->read(1) + 1; }
        int run(void) { struct file *it = allocate(); it->methods = &pipe; others[0](1); return use(it); }";
    let (dir, trace) = trapped(source, "-O1");
    let call = &answer(&dir, &trace)["calls"][0];
    assert_eq!((callees(call)[0], &call["callees"][0]["evidence"]), ("read_pipe", &json!("same-field")));
}

#[test]
fn a_number_that_equals_an_address_is_not_taken_for_certain() {
    let dir = assembled(
        r#"(table funcref (elem $other $f)) (func $other (param f64)) (func $f (param f32))
        (func $fire (param i32) (call_indirect (local.get 0)))
        (func (export "count") (call $fire (i32.const 1)) (call $fire (i32.const 500)))"#,
    );
    let call = &answer(&dir, &without_offsets("call_indirect to a signature that does not match", &["fire"]))
        ["calls"][0];
    assert_eq!(
        (callees(call), &call["callees"][0]["evidence"]),
        (vec!["f", "other"], &json!("among-numbers"))
    );
}

#[test]
fn many_candidates_lead_to_instrument() {
    let functions =
        String::from_iter((0..9).map(|n| format!("(func $f{n} (param {}))", "i32 ".repeat(9 - n))));
    let dir = assembled(&format!(
        r#"{functions} (table (export "table") funcref (elem 0 1 2 3 4 5 6 7 8))
        (func (export "run") (call_indirect (i32.clz (i32.const -1))))"#
    ));
    let trace = Engine::Embedded.trace(&dir, "app.wasm");
    trap(&dir, &trace)
        .exits(0)
        .says("9 functions in the table have another type, too many to tell")
        .says("wasm-abi instrument")
        .says("the table is open");
    assert_eq!(callees(&answer(&dir, &trace)["calls"][0]), ["f8", "f7", "f6", "f5", "f4"]);
}

#[rstest]
#[case::out_of_range(
    "(table 1 funcref) (func $bad (call_indirect (i32.const 7)))",
    "out of the table's range"
)]
#[case::second_table(
    "(table funcref (elem $run)) (table funcref (elem $f)) (func $f (param f32)) (func $bad (call_indirect 1 (i32.const 0)))",
    "`f`, defined as (f32) -> ()"
)]
#[case::tail_calls(
    "(table funcref (elem $f)) (func $f (param f32)) (func $bad (return_call $last)) (func $last (return_call_indirect (i32.const 0)))",
    "`last` calls a function pointer as () -> ()"
)]
fn any_indirect_call_is_explained(#[case] fields: &str, #[case] words: &str) {
    let dir = assembled(&format!(r#"{fields} (func $run (export "run") (call $bad))"#));
    trap(&dir, &Engine::Embedded.trace(&dir, "app.wasm")).exits(0).says(words).says("called from `run`");
}

#[test]
fn types_of_the_gc_proposal_and_exceptions_are_read() {
    let dir = assembled(
        "(type $s (struct)) (tag) (table funcref (elem $right $wrong))
        (func $right (param (ref null $s))) (func $wrong (param (ref null $s) i32))
        (func $bad (param i32) (block (try_table (catch_all 0) (call_indirect (param (ref null $s)) (ref.null $s) (local.get 0)))))",
    );
    let trap = answer(&dir, &without_offsets("call_indirect to a signature that does not match", &["2"]));
    assert_eq!(callees(&trap["calls"][0]), ["wrong"]);
}

#[test]
fn a_side_module_names_a_function_of_another_module() {
    let source = "int outside(int); void (*volatile hook)(double); void run(void) { hook = (void *)outside; hook(1); }";
    let dir = Sandbox::with("app.c", source);
    clang(&dir, "app.c -O1 --target=wasm32-unknown-emscripten -fPIC -c -o app.o");
    clang(&dir, "app.o -Wl,-shared,--experimental-pic,--unresolved-symbols=import-dynamic");
    let trace = without_offsets("call_indirect to a signature that does not match", &["run"]);
    trap(&dir, &trace).exits(0).says("`outside`, of another module");
}

#[rstest]
#[case::linker(
    "int f(int);",
    "b.c -g -Wl,--export=f",
    "`run` calls `f` as (i32) -> i32, but it is defined as (i64) -> i32 at b.c:1"
)]
#[case::dropped(
    "int f(int);",
    "b.c",
    "`run` calls `f` as (i32) -> i32, but it is defined with another signature"
)]
#[case::stripped("int f(int);", "b.c -Wl,--strip-all", "probably reaches one of wasm-ld's stubs")]
#[case::weak(
    "__attribute__((weak)) int f(int);",
    "",
    "`run` calls `f` as (i32) -> i32, but nothing defines it"
)]
#[case::cast(
    "int g(double a) { return a; }\n#define f ((int (*)(int))g)\n",
    "",
    "LLVM sent the call to a stub"
)]
fn a_stub_is_explained(#[case] declaration: &str, #[case] flags: &str, #[case] words: &str) {
    let dir = Sandbox::with("app.c", format!("{declaration} int run(void) {{ return f(1); }}"));
    dir.write("b.c", "int f(long long a) { return a; }");
    clang(&dir, &format!("app.c {flags}"));
    trap(&dir, &Engine::Embedded.trace(&dir, "app.wasm")).exits(0).says(words);
}

#[test]
fn the_trace_of_an_instrumented_copy_is_read_with_either_module() {
    let program = Program::new("method_table.c").with_clang("-g -O1");
    program.dir.run(&["instrument", "app.wasm", "-o", "copy.wasm"]).exits(0);
    let trace = Engine::Embedded.trace(&program.dir, "copy.wasm");
    trap(&program.dir, &trace)
        .exits(0)
        .says("`draw_all` makes a bad")
        .says("dot_draw")
        .says("pass the copy itself");
    program
        .dir
        .run(&["trap", "copy.wasm", "trace.txt"])
        .exits(0)
        .says("dot_draw")
        .says("at method_table.c:29:16");
}

#[test]
fn each_different_trace_is_explained_once() {
    let dir = assembled(
        "(table funcref (elem $a)) (func $a (call_indirect (param i32) (i32.const 0) (i32.const 0)))
        (func $b (call_indirect (param f64) (f64.const 0) (i32.const 0)))",
    );
    let log = ["a", "b", "a", "absent"]
        .map(|it| without_offsets("call_indirect to a signature that does not match", &[it]));
    let run = trap(&dir, &log.join("\n")).exits(0).says("another trace was not explained").says("`absent`");
    assert_eq!(run.stdout.matches("calls a function pointer").count(), 2, "{run:?}");
}

#[rstest]
#[case::wrong_type(0, "probably to wrong")]
#[case::set_later(1, "to another module")]
fn the_trace_of_a_copy_with_an_open_table_is_read(#[case] slot: u32, #[case] words: &str) {
    let dir = assembled(&format!(
        r#"(table (export "table") 2 funcref) (elem (i32.const 0) $wrong) (func $wrong (param i32))
        (func $run (export "run") (table.set (i32.const 1) (ref.func $wrong)) (call_indirect (i32.const {slot})))"#
    ));
    dir.run(&["instrument", "app.wasm", "-o", "copy.wasm"]).exits(0);
    trap(&dir, &Engine::Embedded.trace(&dir, "copy.wasm")).exits(0).says(words);
    dir.run(&["trap", "copy.wasm", "trace.txt"]).exits(0).says("`run` makes a bad").says(words);
}

#[test]
fn a_pointer_from_the_host_is_not_taken_for_null() {
    let dir = assembled(
        r#"(import "env" "dlsym" (func $dlsym (result i32))) (table (export "table") 1 funcref)
        (func $bad (param i32) (call_indirect (select (call $dlsym) (i32.const 0) (local.get 0))))"#,
    );
    let trace = without_offsets("function signature mismatch", &["bad"]);
    assert!(callees(&answer(&dir, &trace)["calls"][0]).is_empty());
    trap(&dir, &trace).says("the pointer comes from the host");
}

#[rstest]
#[case::closed("", "the pointer is probably null, since")]
#[case::open(r#"(export "table")"#, "the table is open")]
fn a_table_with_no_wrong_function_leaves_null_unless_it_is_open(#[case] export: &str, #[case] words: &str) {
    let index = if export.is_empty() { "local.get 0" } else { "i32.const 0" };
    let dir =
        assembled(&format!("(table {export} 1 funcref) (func $bad (param i32) (call_indirect ({index})))"));
    trap(&dir, &without_offsets("function signature mismatch", &["bad"])).exits(0).says(words);
}

#[test]
fn a_function_that_a_table_starts_full_of_is_a_suspect() {
    let dir = assembled(
        r#"(type $list (array i8)) (table 4 funcref (ref.func $wrong)) (func $wrong (param (ref null $list)))
        (func (export "run") (call_indirect (i32.const 3)))"#,
    );
    let trace = "RuntimeError: function signature mismatch\n at a.wasm:wasm-function[1]";
    trap(&dir, trace).exits(0).says("`wrong`, defined as ((ref null 0)) -> ()");
}
