//! Function pointers of the wrong type, in linked modules.

use rstest::rstest;

use super::{CLANG, compile, diff, link, module, tool};
use crate::support::{Run, Sandbox, found};
use crate::traps::Program;

/// `step` is not a `Scale`, and `twice` is.
const PRELUDE: &str = "typedef double (*Scale)(double);
    struct Object { int id; Scale scale; };
    #define OPAQUE __attribute__((noinline))
    int total; void *malloc(unsigned long); void pause(void);
    int step(int a) { return total += a; }
    double twice(double a) { return a + a; }";
const IN_VARIABLE: &str = "Scale volatile p = GIVEN; int run(int i) { return p(1); }";
const USE: &str = "OPAQUE int use(struct Object *it) { return it->scale(1); }";
const UNCALLABLE: &str = "no indirect call has the function's type";
const UNSATISFIABLE: &str = "no table entry has the call's";

/// A folder with `app.wasm`.
fn program(source: &str, flags: &str, link_flags: &str) -> Sandbox {
    let dir = Sandbox::new();
    compile(&dir, "app", &format!("{PRELUDE}\n{source}"), flags);
    link(&dir, &format!("app.o -o app.wasm -Wl,--allow-undefined {flags} {link_flags}"));
    dir
}

fn faulty(source: &str) -> String {
    source.replace("GIVEN", "(Scale)step")
}

fn report(dir: &Sandbox) -> Run {
    diff(dir, "--format json app.wasm").exits(0)
}

#[rstest]
#[case::variable(IN_VARIABLE)]
#[case::local("int run(int i) { Scale volatile p = GIVEN; return p(1); }")]
#[case::parameter("OPAQUE int apply(Scale p) { return p(1); } int run(int i) { return apply(GIVEN); }")]
#[case::result("OPAQUE Scale get(int i) { return i ? GIVEN : 0; } int run(int i) { return get(i)(1); }")]
#[case::argument_of_an_indirect_call(
    "int apply(Scale p, int n) { return p(n); } int (*volatile outer)(Scale, int) = apply;
    int run(int i) { return outer(GIVEN, i); }"
)]
#[case::setter(
    "Scale p; OPAQUE void set(Scale f) { p = f; } int run(int i) { set(GIVEN); pause(); return p(1); }"
)]
#[case::branch("int run(int i) { Scale p = GIVEN; if (i) { pause(); p = twice; } return p(1); }")]
#[case::array("Scale all[] = { twice, twice, GIVEN }; int run(int i) { return all[i](1); }")]
#[case::stepped_through(
    "Scale all[] = { twice, twice, GIVEN }; int run(int i) { int sum = 0; Scale *p = all; while (i--) sum += (*p++)(1); return sum; }"
)]
#[case::registered(
    "Scale all[8]; OPAQUE void add(Scale f) { all[total++] = f; } int run(int i) { add(GIVEN); return all[i](1); }"
)]
#[case::array_of_structs(
    "struct Object all[] = { { 1, twice }, { 2, GIVEN } }; int run(int i) { return all[i].scale(1); }"
)]
#[case::static_object(&format!("{USE} struct Object it = {{ 1, GIVEN }}; int run(int i) {{ return use(&it); }}"))]
#[case::stack_object(&format!("{USE} int run(int i) {{ struct Object it = {{ 1, GIVEN }}; return use(&it); }}"))]
#[case::heap_object(
    &format!("{USE} int run(int i) {{ struct Object *it = malloc(16); it->scale = GIVEN; return use(it); }}")
)]
fn a_wrong_pointer_is_followed_to_its_call_and_a_right_one_is_quiet(#[case] source: &str) {
    for flags in ["-O0", "-O2", "-O2 --target=wasm64"] {
        let run = report(&program(&faulty(source), flags, "")).says(UNCALLABLE);
        assert_eq!(run.subjects("warnings"), ["step"], "{flags}");
        let run = report(&program(&source.replace("GIVEN", "twice"), flags, ""));
        assert!(run.subjects("warnings").is_empty(), "{flags}: {run:?}");
    }
}

const PIC: &str = "-O2 -fPIC --target=wasm32-unknown-emscripten";
const SHARED: &str = "-Wl,-shared,--experimental-pic,--unresolved-symbols=import-dynamic";

#[rstest]
#[case::exported("-O2", "-Wl,--export-table")]
#[case::imported("-O2", "-Wl,--import-table")]
#[case::passive_data("-O2 -matomics -mbulk-memory", "-Wl,--shared-memory,--max-memory=131072")]
#[case::through_the_got(&format!("{PIC} -fvisibility=default"), SHARED)]
#[case::from_the_table_base(&format!("{PIC} -fvisibility=hidden"), SHARED)]
#[case::with_an_internal_got(&format!("{PIC} -fvisibility=default"), &format!("{SHARED},-Bsymbolic"))]
fn a_pointer_is_followed_however_the_module_is_linked(#[case] flags: &str, #[case] link_flags: &str) {
    let in_array = "Scale all[] = { twice, twice, GIVEN }; int run(int i) { return all[i](1); }";
    let passed =
        "OPAQUE int apply(Scale p) { return p(1); } int run(int i) { return apply(i ? GIVEN : twice); }";
    for source in [IN_VARIABLE, in_array, &format!(r#"__attribute__((visibility("hidden"))) {passed}"#)] {
        for (given, warnings) in [("(Scale)step", &["step"][..]), ("twice", &[])] {
            let dir = Sandbox::new();
            compile(&dir, "app", &format!("{PRELUDE}\n{}", source.replace("GIVEN", given)), flags);
            link(&dir, &format!("app.o -o app.wasm {link_flags}"));
            assert_eq!(report(&dir).says("1 of 1").subjects("warnings"), warnings, "{source}");
        }
    }
}

#[test]
fn a_pointer_to_a_function_of_another_module_is_compared_with_it() {
    let dir = Sandbox::new();
    compile(&dir, "app", "int f(int); int (*volatile p)(int) = f; int run(void) { return p(1); }", PIC);
    link(&dir, &format!("app.o -o app.wasm {SHARED}"));
    module(&dir, "good.wasm", r#"(func (export "f") (param i32) (result i32) unreachable)"#);
    module(&dir, "bad.wasm", r#"(func (export "f") (param i64))"#);
    diff(&dir, "--deny-warnings app.wasm good.wasm").exits(0);
    diff(&dir, "--deny-warnings app.wasm bad.wasm")
        .exits(1)
        .says("`f` is defined as (i64) -> () in bad.wasm");
}

#[rstest]
fn a_module_that_traps_is_never_summed_up_as_passed(
    #[values("method_table.c", "destructor_result.c", "null_hook.c")] file: &str,
    #[values("-O0", "-O1 -Wl,--export-table")] flags: &str,
) {
    let Program { dir, callee, .. } = Program::new(file).with_clang(flags);
    assert_eq!(report(&dir).subjects("warnings"), Vec::from_iter(callee));
    for format in ["human", "github", "html", "junit"] {
        let run = diff(&dir, &format!("--format {format} app.wasm")).says("1 skipped");
        assert!(!run.stdout.contains("passed") && !run.stdout.contains(">No mismatches"), "{run:?}");
        assert_eq!(
            run.stdout.matches("<testcase").count(),
            run.stdout.matches("<skipped").count(),
            "{run:?}"
        );
    }
}

#[rstest]
#[case::at_once("int run(int i) { return hook(i); }", true)]
#[case::in_a_callee(
    "OPAQUE int inner(int i) { total++; return hook(i); } int run(int i) { total = i; return inner(i); }",
    true
)]
#[case::only_sometimes("int run(int i) { if (i) __builtin_trap(); return 1; }", false)]
fn an_export_that_always_traps_is_not_a_pass(#[case] source: &str, #[case] traps: bool) {
    let dir = program(&format!("static int (*hook)(int); {source}"), "-O2", "");
    assert_eq!(report(&dir).subjects("skipped").iter().any(|it| *it == "run"), traps);
    assert_eq!(diff(&dir, "--format html app.wasm").stdout.contains(">No mismatches"), !traps);
}

#[rstest]
#[case::never_runs("", 0)]
#[case::exported(r#"(export "outer")"#, 1)]
fn a_shared_offset_is_no_evidence_in_a_function_that_cannot_run(
    #[case] export: &str,
    #[case] warnings: usize,
) {
    let dir = Sandbox::new();
    let fields = format!(
        r#"(memory 1) (table funcref (elem $used $unused $invoke $outer)) (func $used) (func $unused (param f32))
        (func $outer {export} (param i32 i32) (call_indirect (param i32) (local.get 0) (local.get 1)))
        (func $invoke (param i32) (call_indirect (param f64) (f64.const 0) (i32.load offset=16 (local.get 0))))
        (func (export "run") (param i32) (i32.store offset=16 (local.get 0) (i32.const 1)) (call_indirect (i32.const 0)))"#
    );
    module(&dir, "app.wasm", &fields);
    assert_eq!(report(&dir).subjects("warnings").len(), warnings);
}

#[test]
fn a_subtype_satisfies_a_call() {
    let dir = Sandbox::new();
    let fields = r#"(type $s (struct)) (type $base (sub (func (param (ref null $s))))) (type $any (sub $base (func (param anyref))))
        (table funcref (elem $f)) (func $f (type $any)) (func (call_indirect (type $base) (ref.null $s) (i32.const 0)))"#;
    module(&dir, "app.wasm", fields);
    assert!(report(&dir).says("1 of 1").subjects("warnings").is_empty());
}

#[test]
fn names_are_demangled_and_subjects_stay_as_they_were() {
    let dir = Sandbox::new();
    let code = "(table funcref (elem 0)) (func NAME (param i32)) (func (call_indirect (i32.const 0)))";
    module(&dir, "app.wasm", &code.replace("NAME", "$_ZN3geo4stepEi"));
    assert_eq!(report(&dir).says("`geo::step(int)` is defined").subjects("warnings"), ["_ZN3geo4stepEi"]);
    module(&dir, "app.wasm", &code.replace("NAME", ""));
    dir.write("app.js.symbols", "0:_RNvCs1_3app4step\n1:run");
    assert_eq!(report(&dir).says("`app::step` is defined").subjects("warnings"), ["function 0"]);
}

#[test]
fn a_warning_names_both_sides_and_can_be_denied_or_excused() {
    let dir = program(&faulty(IN_VARIABLE), "-O2", "");
    diff(&dir, "--deny-warnings app.wasm")
        .exits(1)
        .says("`step` is defined as (i32) -> i32 in app.wasm, but `run` may call it through a pointer as (f64) -> f64")
        .says("indirect calls followed to a function in app.wasm: 1 of 1");
    dir.write("known.toml", "[[divergence]]\nkind = 'warning'\nsubject = 'step'\nreason = 'never called'");
    diff(&dir, "--deny-warnings --strict --known known.toml app.wasm").exits(0);
}

#[test]
fn a_stripped_module_is_followed_too() {
    let run = report(&program(&faulty(IN_VARIABLE), "-O2", "-Wl,--strip-all")).says("stubs cannot be seen");
    assert_eq!(run.subjects("warnings"), ["function 0"]);
}

#[test]
fn a_call_that_no_entry_satisfies_is_enough() {
    let source = "int (*volatile right)(int) = step; Scale volatile wrong = (Scale)step;
        OPAQUE int other(void) { return right(1); } int run(int i) { return other() + wrong(1); }";
    let run = report(&program(source, "-O2", "")).says(UNSATISFIABLE);
    assert!(!run.stdout.contains(UNCALLABLE), "{run:?}");
}

#[rstest]
#[case::unused_method_and_unset_hook(
    "struct { int (*unused)(int); Scale used; } volatile it = { step, twice }; void (*volatile hook)(void);
    int run(int i) { if (hook) hook(); return it.used(1); }"
)]
#[case::only_an_unset_hook(
    "void (*volatile hook)(void); void *run(int i) { if (hook) hook(); return step; }"
)]
#[case::array_before_other_hooks(
    "void a(void) {} void b(void) {} struct { Scale all[2]; void (*hooks[2])(void); } api = { { twice, twice }, { a, b } };
    int run(int i) { return api.all[i](1); }"
)]
#[case::cast_back(
    "void (*volatile any)(void) = (void (*)(void))step; int run(int i) { return ((int (*)(int))any)(i); }"
)]
#[case::cast_chosen_by_a_tag(
    "void *volatile any = step; int run(int i) { return i ? ((int (*)(int))any)(i) : ((Scale)any)(1); }"
)]
#[case::number_that_equals_an_index(
    "int (*volatile right)(int) = step; union { long flag; Scale scale; void (*stop)(void); } volatile slot;
    OPAQUE void fire(int tag) { if (tag == 1) slot.scale(1); if (tag == 2) slot.stop(); }
    int run(int tag) { slot.flag = 1; fire(tag); return right(1); }"
)]
#[case::offset_that_many_objects_share(
    &format!(
        "{USE} void a(void) {{}} void b(void) {{}} void c(void) {{}} void d(void) {{}}
        OPAQUE void keep(void *f) {{ ((struct Object *)malloc(8))->scale = f; }}
        int run(int i) {{ keep(step); keep(a); keep(b); keep(c); keep(d); void (*volatile p)(void) = a; p();
            return use(malloc(8)); }}"
    )
)]
fn sound_idioms_are_quiet(#[case] source: &str) {
    for flags in ["-O0", "-O2"] {
        let run = report(&program(source, flags, "")).says("indirect calls followed");
        assert!(run.subjects("warnings").is_empty(), "{flags}: {run:?}");
    }
}

#[rstest]
#[case::closed("(table 1 funcref)", 1)]
#[case::exported(r#"(table (export "table") 1 funcref)"#, 0)]
#[case::imported(r#"(import "env" "table" (table 1 funcref))"#, 0)]
fn an_index_from_the_host_is_judged_only_in_a_closed_table(#[case] table: &str, #[case] warnings: usize) {
    let dir = Sandbox::new();
    let code = r#"(func $step (param i32)) (elem (i32.const 0) $step)
        (func (export "run") (param i32) (call_indirect (local.get 0)))"#;
    module(&dir, "app.wasm", &format!("{table} {code}"));
    let run = report(&dir).says(["1 could not be followed, in `run`", "any table entry"][warnings]);
    assert_eq!(run.subjects("warnings").len(), warnings);
}

#[rstest]
fn rusts_std_is_quiet_around_a_transmuted_pointer(#[values("0", "3")] level: &str) {
    let source = r#"#[no_mangle] extern "C" fn step(a: i64) -> i64 { a + 1 }
        static mut SCALE: extern "C" fn(f64) -> f64 = unsafe { std::mem::transmute(step as *const ()) };
        fn main() {
            let lengths: std::collections::HashMap<_, _> = std::env::args().map(|it| (it.len(), it)).collect();
            let error: Box<dyn std::error::Error> = std::fs::read("absent").unwrap_err().into();
            println!("{lengths:#?} {error} {}", unsafe { (&raw const SCALE).read_volatile()(1.0) });
        }"#;
    let dir = Sandbox::with("app.rs", source);
    let flags = format!("--target=wasm32-unknown-unknown --edition=2021 -Copt-level={level} app.rs");
    tool(&dir, &found("rustc"), &flags);
    assert_eq!(report(&dir).subjects("warnings"), ["step"]);
}

#[rstest]
#[ignore = "needs Debian's wasi-libc"]
fn wasi_libc_is_quiet_around_a_wrong_comparator(#[values("-O0", "-O2")] level: &str) {
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        long long order(const int *a, const int *b) { return *a - *b; }
        int main(int count, char **words) {
            qsort(words, count, 4, (int (*)(const void *, const void *))order);
            return printf("%s", words[0]);
        }"#;
    let dir = Sandbox::with("app.c", source);
    let libc =
        "-isystem /usr/include/wasm32-wasi -nostdlib /usr/lib/wasm32-wasi/crt1.o /usr/lib/wasm32-wasi/libc.a";
    // Without compiler-rt, the helpers of `long double` stay imports.
    tool(
        &dir,
        &CLANG,
        &format!("--target=wasm32-wasip1 {level} app.c {libc} -Wl,--allow-undefined -o app.wasm"),
    );
    assert_eq!(report(&dir).subjects("warnings"), ["order"]);
}

#[test]
fn a_slot_that_the_module_replaces_is_not_blamed() {
    let dir = Sandbox::new();
    let wat = r#"(module (table 2 funcref) (elem (i32.const 1) $wrong) (elem $new func $right) (func $right) (func $wrong (param f32))
        (func (export "run") (table.init $new (i32.const 1) (i32.const 0) (i32.const 1)) (call_indirect (i32.const 1))))"#;
    dir.write("app.wasm", wat::parse_str(wat).unwrap());
    diff(&dir, "--deny-warnings app.wasm").exits(0).says("the module writes to its table");
}
