//! Function pointers in case files.

use rstest::rstest;

use crate::support::{Run, Sandbox};

const WORD: &str = "#[repr(C)] union Word { signed: i32, unsigned: u32 }";

fn check(text: &str) -> Run {
    Sandbox::with("ffi.rs", text).json(&["check", "ffi.rs", "--opt", "0"])
}

#[test]
fn a_fault_in_a_callback_is_reported_on_all_that_reaches_it() {
    let text = r#"
        type OnWord = Option<unsafe extern "C" fn(word: Word)>;
        #[repr(C)] struct Ops { next: *mut Ops, on_word: [OnWord; 2] }
        #[repr(C)] struct Unused(extern "C" fn(Word));
        extern "C" {
            fn parameter(callback: extern "C" fn(Word));
            fn result() -> OnWord;
            fn field(ops: *const Ops);
            fn nested(outer: extern "C" fn(inner: OnWord));
            static VARIABLE: Ops;
            fn sound(callback: extern "C" fn(*mut Word, i64, ...) -> f32);
        }"#;
    let run = check(&format!("{WORD}{text}")).exits(1).says("`field` reaches a callback that is corrupted");
    let expected = ["Unused", "VARIABLE", "field", "nested", "parameter", "result"];
    assert_eq!(run.verdicts(), expected.map(|name| format!("{name}: value")));
    let callers = run.findings().into_iter().filter(|it| it["subject"] == "parameter");
    assert_eq!(callers.count(), 2, "clang calls rustc, and rustc calls clang");
}

#[rstest]
#[case("extern { fn f(callback: fn(i32)); }")]
#[case("#[repr(C)] struct Ops(Option<extern \"Rust\" fn()>); extern { fn f(ops: &Ops); }")]
fn a_pointer_to_a_rust_function_is_an_error(#[case] text: &str) {
    assert_eq!(check(text).exits(1).says("has Rust's ABI").verdicts(), ["f: signature"]);
}

#[test]
fn a_rust_function_that_c_cannot_see_is_no_error() {
    let text = "struct Opaque(fn()); #[repr(C)] struct Marked(u8, PhantomData<fn()>); static HOOK: fn() = g;
        extern { fn f(a: *mut Opaque, b: Marked, c: *mut Vec<fn()>); }";
    check(text).exits(0);
}

#[test]
fn a_callback_that_cannot_be_called_is_listed() {
    let run = check("extern { fn f(text: extern fn(&str), foreign: extern fn(other::Type)); }").exits(0);
    run.says("f::text").says("fat pointer").says("f::foreign").says("unknown type");
}
