//! `check` on a header with the user's own bindings.

use std::collections::BTreeSet;
use std::process::Command;

use rstest::rstest;

use crate::support::{Run, Sandbox};

const SAMPLE: [&str; 2] = [include_str!("headers/sample/api.h"), include_str!("headers/sample/ffi.rs")];

fn sandbox(header: &str, bindings: &str) -> Sandbox {
    let sandbox = Sandbox::with("api.h", header);
    sandbox.write("ffi.rs", bindings);
    sandbox
}

fn check(sandbox: &Sandbox, more: &[&str]) -> Run {
    sandbox.json(&[&["check", "--opt", "0", "api.h", "--bindings", "ffi.rs"], more].concat())
}

/// The words of a text that start with `prefix`.
fn named(text: &str, prefix: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with(prefix) && *word != prefix).map(str::to_owned).collect()
}

#[test]
fn the_sample_gives_exactly_its_answers() {
    let [header, bindings] = SAMPLE;
    let run = check(&sandbox(header, bindings), &[]).exits(1);
    assert_eq!(run.subjects("findings"), Vec::from_iter(named(header, "bad_")));
    let warned = run.subjects("warnings").into_iter().filter(|name| !name.starts_with("bad_"));
    assert_eq!(BTreeSet::from_iter(warned), named(bindings, "odd_"));
    assert_eq!(run.skips(), ["api.h: ffi.rs does not use `odd_misspelt`"]);
    let (checked, declared) = run.coverage();
    assert_eq!(declared - checked, 1);
    run.says("the nearest name in C is `odd_misspelt`");
}

#[test]
fn mistakes_in_bindings_are_reported_and_matters_of_style_are_not() {
    let bindings = format!("\u{feff}{}", include_str!("headers/ffi.rs").replace('\n', "\r\n"));
    let header = include_str!("headers/api.h");
    let run = check(&sandbox(header, &bindings), &[]).exits(1);
    assert_eq!(run.subjects("findings"), Vec::from_iter(named(header, "bad_")));
    assert_eq!(run.subjects("warnings"), ["only_in_rust"]);
    assert_eq!(
        run.skips(),
        [
            "describe: the bindings export it, and no header declares it",
            "api.h: ffi.rs does not use `only_in_c`, `only_on_windows`"
        ]
    );
}

#[rstest]
#[case::swapped(
    "void f(int width, int height);",
    r#"extern "C" { fn f(height: i32, width: i32); }"#,
    "swapped"
)]
#[case::vec("void f(const int *all);", r#"extern "C" { fn f(all: &Vec<i32>); }"#, "points to the collection")]
#[case::static_constant(
    "static const int LIMIT = 3; void g(void);",
    r#"extern "C" { static LIMIT: i32; fn g(); }"#,
    "so a use of it does not link"
)]
#[case::switched_off(
    "void g(void);\n#ifdef NARROW\n#else\n# if defined(EXTRA) /* why */\n/* f(1) */\nint f(int);\n# endif\n#endif\n",
    r#"extern "C" { fn f(n: i32) -> i32; fn g(); }"#,
    "which is within `#if defined(EXTRA)`"
)]
#[case::function_like_macro(
    "void g(void);\n#define f(n) ((n) + 1)\n",
    r#"extern "C" { fn f(n: i32) -> i32; fn g(); }"#,
    "in C it is a macro"
)]
#[case::not_exported(
    "int f(int); void g(void);",
    r#"pub extern "C" fn f(n: i32) -> i32 { n } #[no_mangle] pub extern "C" fn g() {}"#,
    "but not exported"
)]
#[case::foreign_assertions(
    "struct S { long a; }; void f(struct S *);",
    r#"#[repr(C)] pub struct S { a: isize }
    const _: () = { ["Size of S"][core::mem::size_of::<S>() - 8usize]; };
    extern "C" { fn f(s: *mut S); }"#,
    "generated for another target"
)]
fn a_warning_fails_the_run_only_on_request(
    #[case] header: &str,
    #[case] bindings: &str,
    #[case] words: &str,
) {
    let sandbox = sandbox(header, bindings);
    assert_eq!(check(&sandbox, &[]).exits(0).says(words).subjects("warnings").len(), 1);
    check(&sandbox, &["--deny-warnings"]).exits(1);
}

#[rstest]
#[case::newtype_of_void(
    "struct Ctx { double a, b; }; void f(struct Ctx *);",
    r#"#[repr(C)] pub struct Ctx(core::ffi::c_void); extern "C" { fn f(ctx: *mut Ctx); }"#
)]
#[case::variants_that_differ_in_case(
    "enum Mode { MODE_RGBA, MODE_rgbA }; void f(enum Mode);",
    r#"#[repr(C)] pub enum Mode { MODE_RGBA, MODE_rgbA } extern "C" { fn f(mode: Mode); }"#
)]
#[case::a_namesake_that_is_no_definition(
    "long random(void); void f(void);",
    r#"fn random(bytes: &mut [u8]) {} #[no_mangle] pub extern "C" fn f() {}"#
)]
fn an_idiom_of_published_crates_is_accepted(#[case] header: &str, #[case] bindings: &str) {
    assert_eq!(check(&sandbox(header, bindings), &["--deny-warnings"]).exits(0).coverage(), (1, 1));
}

#[rstest]
#[case::swapped_variants_that_differ_in_case(
    "enum Mode { MODE_RGBA, MODE_rgbA }; void f(enum Mode);",
    r#"#[repr(C)] pub enum Mode { MODE_rgbA, MODE_RGBA } extern "C" { fn f(mode: Mode); }"#,
    "f"
)]
#[case::system_function(
    "#include <stdlib.h>",
    r#"extern "C" { #[link_name = "llabs"] fn f(n: i32) -> i32; }"#,
    "llabs"
)]
#[case::export_name(
    "int f(long long);",
    r#"#[export_name = "f"] pub extern "C" fn g(n: i32) -> i32 { n }"#,
    "f"
)]
#[case::rust_abi(
    "struct P { int x, y; }; int f(struct P);",
    "#[repr(C)] pub struct P { x: i32, y: i32 } #[no_mangle] pub fn f(p: P) -> i32 { p.x }",
    "f"
)]
#[case::callback_variable(
    "extern int (*hook)(long long);",
    r#"extern "C" { static hook: Option<extern "C" fn(i32) -> i32>; }"#,
    "hook"
)]
#[case::macro_value(
    "#define A 3\n#define B (A << 2 | sizeof(int))",
    "pub const A: u8 = 3; pub const B: u32 = 14;",
    "B"
)]
#[case::setter(
    "struct B { unsigned a : 4, b : 4; int n; }; void f(struct B *);",
    r#"#[repr(C)] pub struct B { bits: [u8; 4], n: i32 }
    impl B { pub fn a(&self) -> u32 { (self.bits[0] & 15) as u32 } pub fn set_a(&mut self, a: u32) { self.bits[0] = a as u8 } }
    extern "C" { fn f(b: *mut B); }"#,
    "f"
)]
fn a_planted_fault_is_an_error_on_its_c_name(
    #[case] header: &str,
    #[case] bindings: &str,
    #[case] subject: &str,
) {
    assert_eq!(check(&sandbox(header, bindings), &[]).exits(1).subjects("findings"), [subject]);
}

#[test]
fn a_finding_shows_both_declarations_and_names_the_wrong_type() {
    let header = "struct A { int x; }; struct B { double y, z; };\nvoid f(struct B *b);\n";
    let bindings = "#[repr(C)] pub struct A { x: i32 }\nextern \"C\" { fn f(b: *mut A); }\n";
    let run = sandbox(header, bindings).run(&["check", "api.h", "--bindings", "ffi.rs"]).exits(1);
    run.says("api.h:2:6")
        .says("ffi.rs:2:17")
        .says("Rust names the wrong type")
        .says("`struct B` (16 bytes) in C and `A`");
}

#[test]
fn an_integer_is_named_as_the_header_names_it() {
    let header = "#include <stdint.h>\ntypedef uint32_t mode;\nvoid f(unsigned a, mode b);\n";
    let run = check(&sandbox(header, "extern \"C\" { fn f(a: u32, b: u64); }"), &[]).exits(1);
    run.says("is `mode` (4 bytes) in C and `u64` (8 bytes) in Rust");
}

#[test]
#[ignore = "needs Node"]
fn every_reproducer_of_the_sample_shows_its_fault() {
    let sandbox = sandbox(SAMPLE[0], SAMPLE[1]);
    check(&sandbox, &["--out", "found"]).exits(1);
    let folders = std::fs::read_dir(sandbox.path("found")).unwrap().map(|entry| entry.unwrap().path());
    let scripts =
        Vec::from_iter(folders.map(|folder| folder.join("run.sh")).filter(|script| script.exists()));
    assert!(scripts.len() > 15, "{scripts:?}");
    for script in scripts {
        Run::of(Command::new("sh").arg(script)).exits(1);
    }
}

#[rstest]
#[case::extension("a.hpp", &[])]
#[case::flag("a.h", &["--", "-x", "c++"])]
#[case::contents("a.h", &[])]
fn cpp_is_refused(#[case] name: &str, #[case] flags: &[&str]) {
    let sandbox = Sandbox::with(name, "namespace n { int f(int &a); }\n");
    sandbox.run(&[&["check", name], flags].concat()).exits(2).says("is C++, which cannot be checked yet");
}

#[test]
fn a_result_in_maybe_uninit_may_lack_a_variant() {
    let header = "enum E { A, B }; enum E ok_result(void); enum E bad_result(void); void bad_out(enum E *);";
    let bindings = r#"use core::mem::MaybeUninit;
        #[repr(C)] enum E { A }
        extern "C" { fn ok_result() -> MaybeUninit<E>; fn bad_result() -> E; fn bad_out(e: *mut MaybeUninit<E>); }"#;
    assert_eq!(
        check(&sandbox(header, bindings), &[]).exits(1).subjects("findings"),
        ["bad_out", "bad_result"]
    );
}
