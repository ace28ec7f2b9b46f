//! Headers that are large, deep or oddly written.

use rstest::rstest;

use crate::support::{Run, Sandbox, found};

fn check(header: impl AsRef<[u8]>) -> Run {
    Sandbox::with("a.h", header).json(&["check", "--opt", "0", "a.h"])
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

#[test]
fn five_thousand_functions_pass() {
    let run = check(lines(5000, |n| format!("int f{n}(int a, const char *b, double c);"))).exits(0);
    assert_eq!((run.coverage(), run.checks()), ((5000, 5000), 5000 * 4));
}

#[rstest]
#[case::table(format!("const unsigned char table[] = {{ {} }};", "7,".repeat(200_000)))]
#[case::static_table(format!("static const unsigned char table[] = {{ {} }};", "7,".repeat(200_000)))]
#[case::inline_functions(lines(3000, |n| format!("static inline int g{n}(int a) {{ return a * {n} + (a >> 1); }}")))]
#[case::unused_structs(lines(10_000, |n| format!("struct U{n} {{ int a; double b; }};")))]
#[case::core("struct core { int a, b; }; struct std { struct core c; }; struct core g(struct std);".to_owned())]
fn what_else_a_header_holds_does_not_stop_its_functions(#[case] rest: String) {
    let (checked, declared) = check(rest + "\nint f(int);").exits(0).coverage();
    assert!(checked == declared && checked > 0);
}

#[test]
fn compilers_are_given_only_the_declarations_that_a_probe_needs() {
    let unused = lines(100, |n| format!("struct Unused{n} {{ int a; }};"));
    let sandbox = Sandbox::with("a.h", unused + "struct Used { int a, b; }; int f(struct Used);");
    sandbox.json(&["check", "--opt", "0", "--keep", "kept", "a.h"]).exits(0);
    let files = walkdir::WalkDir::new(sandbox.path("kept")).into_iter().map(Result::unwrap);
    let texts: String = files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
    assert!(texts.contains("struct Used") && !texts.contains("Unused"));
}

#[test]
fn callbacks_that_are_spelled_alike_are_compiled_once_and_all_run() {
    let fields = lines(20, |n| format!("int (*f{n})(struct Own{n} *, int);"));
    let header = lines(20, |n| format!("struct Own{n};"))
        + &format!("struct Table {{ {fields} }}; void f(struct Table *);");
    let sandbox = Sandbox::with("a.h", header);
    let run = sandbox.json(&["check", "--opt", "0", "--keep", "kept", "a.h"]).exits(0);
    assert_eq!(run.checks(), (1 + 20) * 4);
    let files = walkdir::WalkDir::new(sandbox.path("kept")).into_iter().map(Result::unwrap);
    let texts: String = files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
    assert!(texts.contains("caller_1") && !texts.contains("caller_2"));
}

#[test]
fn a_fault_at_the_end_of_a_long_chain_of_structs_is_found() {
    let end = "struct __attribute__((packed, aligned(8))) S0 { int tag; long long stamp; };\n";
    let chain = lines(3000, |n| format!("struct S{} {{ struct S{n} *next; }};", n + 1));
    assert_eq!(check(format!("{end}{chain}void f(struct S3000 *);")).exits(1).verdicts(), ["f: layout"]);
}

#[test]
fn a_circle_that_overflows_the_usual_stack_is_measured_and_compared() {
    let chain = lines(10_000, |n| format!("struct S{} {{ struct S{n} *next; int a; }};", n + 1));
    let end = "struct S0 { struct S10000 *first; };\n";
    let sandbox = Sandbox::with("a.h", format!("{end}{chain}void f(struct S10000 *);"));
    let run = sandbox.json(&["check", "--opt", "0", "a.h", "--toolchain", &found("clang")]).exits(0);
    assert!(run.checks() > 0);
}

#[test]
fn types_that_double_thirty_times_are_kept_from_bindgen() {
    let levels = lines(30, |n| format!("struct S{} {{ union {{ struct S{n} a, b; }} u; }};", n + 1));
    let run =
        check(format!("struct S0 {{ int x; }};\n{levels}void deep(struct S30); int fine(int);")).exits(0);
    let subjects = (21..=30).map(|n| format!("S{n}")).chain(["deep".to_owned()]);
    assert_eq!(run.subjects("skipped"), subjects.collect::<Vec<_>>());
    assert!(run.skips().iter().all(|skip| skip.contains(": it reaches a type that is past the limit")));
}

#[test]
fn a_header_past_the_limit_is_refused() {
    check(" ".repeat(33 << 20)).exits(2).says("a.h is past the limit of 32 MiB");
}

#[test]
fn latin_1_bytes_reach_clang_unchanged() {
    let sandbox = Sandbox::with(
        "a.h",
        b"#define NAME \"caf\xe9\"\nstruct S { char a[sizeof \"\xe9\xe9\"]; };\nvoid f(struct S *);",
    );
    let bindings = r#"pub const NAME: &[u8; 5] = b"caf\xe9\0";
        #[repr(C)] pub struct S { a: [i8; 3] }
        extern "C" { fn f(s: *mut S); }"#;
    sandbox.write("ffi.rs", bindings);
    assert_eq!(
        sandbox.json(&["check", "--opt", "0", "a.h", "--bindings", "ffi.rs"]).exits(0).checks(),
        4 + 1
    );
}
