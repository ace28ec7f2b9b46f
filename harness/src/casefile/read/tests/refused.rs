use rstest::rstest;

use super::{assert_refused, read};
use crate::casefile::read_type;
use crate::model::Target;

#[rstest]
#[case("struct S { a u8 }", "syntax error", "u8")]
#[case("struct S", "syntax error", "")]
#[case("type T = *mut Missing;", "unknown type `Missing`", "Missing")]
#[case("#[repr(C)] struct S(String, core::ffi::c_itn);", "unknown type", "core::ffi::c_itn")]
#[case("type T = [u8; N];", "unknown constant", "N")]
#[case("type T = u8; struct T;", "more than once", "T")]
#[case("#[repr(C)] struct S { a: u8, a: u8 }", "more than once", "a")]
#[case("#[repr(C)] struct S(T); type T = [S; 0];", "contains itself", "S")]
#[case("const N: usize = N; type T = [u8; N];", "recursive", "N")]
#[case("type T = [u8; 1 / 0];", "divides by zero", "/")]
#[case("type T = [u8; 1 - 2];", "does not fit", "1 - 2")]
#[case("type T = Simd<u8, 3>;", "power of two", "3")]
#[case("#[repr(u8)] enum E { A = 255, B }", "does not fit", "B")]
#[case("#[repr(u8)] enum E { A = 1, B = 1 }", "earlier variant", "B")]
#[case("#[repr(C)] union U {}", "no members", "U")]
#[case("#[repr(transparent)] struct S(u8, u8);", "transparent", "S")]
#[case("#[repr(c)] struct S;", "not `c`", "c")]
#[case("#[repr(C, align(3))] struct S;", "power of two", "align(3)")]
#[case("#[repr(packed, align(2))] struct S;", "both", "repr(packed, align(2))")]
#[case("#[intrinsics] struct S;", "did you mean `intrinsic`", "intrinsics")]
#[case("#[layout(offset = 1)] struct S;", "`size = N`", "offset")]
#[case("#[layout(auto)] union U { a: u8 }", "`size = N`", "auto")]
#[case("#[layout(auto, explicit)] struct S;", "repeats", "explicit")]
#[case(
    "#[layout(auto, size = 8)] struct S;",
    "cannot be `packed` or have a `size`",
    "layout(auto, size = 8)"
)]
#[case("#[layout(auto)] #[intrinsic] struct S;", "or be `intrinsic`", "intrinsic")]
#[case("#[layout(sequential)] struct S(#[layout(offset = 4)] u8);", "only `explicit`", "S")]
#[case("#[layout(sequential, size = 6)] struct S(i32);", "not a multiple", "S")]
#[case("extern { #[hidden(that)] fn f(); }", "not `that`", "that")]
#[case("extern \"manged\" { fn f(); }", "unknown ABI", "\"manged\"")]
#[case("#[repr(C)] #[layout(size = 2)] #[intrinsic(c = u16)] struct S(u32);", "at least 4", "S")]
#[case("#[repr(C)] struct S(u32, #[layout(offset = 2)] u8);", "ends at 4", "S")]
fn with_cause_and_location(#[case] text: &str, #[case] cause: &str, #[case] at: &str) {
    assert_refused(text, cause);
    assert_eq!(&text[read(text).unwrap_err().location().unwrap().span.clone()], at);
}

#[rstest]
fn a_file_that_declares_nothing(#[values("", "// a comment", "use a::b; const N: u8 = 1;")] text: &str
) {
    assert_refused(text, "declares no type and no function");
}

#[cfg(feature = "run")]
#[rstest]
#[case(b"//\n// \xe9".to_vec(), "not UTF-8: line 2")]
#[case(b"\xff\xfes\0".to_vec(), "UTF-16")]
#[case(vec![b' '; (16 << 20) + 1], "16 MiB")]
fn a_file_that_cannot_be_loaded(#[case] bytes: Vec<u8>, #[case] cause: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    assert!(crate::model::Source::load(file.path()).unwrap_err().to_string().contains(cause));
}

#[rstest]
#[case("Missing", "unknown type `Missing`")]
#[case("String", "cannot be checked")]
#[case("Simd<u8,", "syntax error")]
#[case("", "declares no type")]
fn a_type_by_itself(#[case] text: &str, #[case] cause: &str) {
    let message = read_type(text, &[], Target::WASM32).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}
