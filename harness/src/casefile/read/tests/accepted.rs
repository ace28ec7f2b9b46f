use rstest::rstest;

use super::{read, source, subjects};
use crate::casefile::read_type;
use crate::model::{Shape, Target};

#[rstest]
#[case("::std::os::raw::c_char", "c_char")]
#[case("libc::size_t", "usize")]
#[case("core::arch::wasm32::v128", "Simd<i32, 4>")]
#[case("Int", "i32")]
#[case("*mut libc::FILE", "*mut c_void")]
#[case("Option<NonNull<u8>>", "Option<&c_void>")]
#[case("Option<unsafe extern \"C\" fn(x: Int, ...)>", "Option<extern \"C\" fn()>")]
#[case("Option<core::num::NonZeroU16>", "u16")]
#[case("MaybeUninit<Cell<f32>>", "f32")]
#[case("Simd<u8, LANES>", "Simd<u8, 8>")]
#[case("Simd<u8, { (!0u8 as usize + 1) / size_of::<u64>() }>", "Simd<u8, 32>")]
#[case("Simd<u8, { u8::MAX as usize - 251 }>", "Simd<u8, 4>")]
#[case("colour::Type", "u32")]
#[case("Renamed", "u32")]
fn spellings(#[case] written: &str, #[case] meant: &str) {
    let text = format!(
        "use core::ffi::{{self, c_int as Int}}; use self::colour::Type as Renamed;
         unsafe extern \"C-unwind\" {{ pub safe fn f(x: {written}, y: Renamed) -> !; }}
         const LANES: usize = 1 << SHIFT; const SHIFT: u32 = 3;
         mod colour {{ use super::*; pub type Type = ffi::c_uint; }}"
    );
    assert_eq!(subjects(&text), [format!("f: fn({meant}, u32)")]);
}

#[test]
fn types_that_no_checked_function_reaches_are_subjects() {
    let text = r#"
        #[repr(C)] #[derive(Clone)] pub struct Node<'a> { next: *mut Self, größe: &'a Größe }
        #[repr(C)] struct Größe(u8);
        #[repr(C)] struct Outer(Inner);
        extern { fn r#type(node: *const Node) -> (); fn printf(first: Inner, rest: &[u8]); static X: u8; }
        #[repr(C)] struct Inner(u8);
        impl Node<'_> { fn less(a: u8) -> bool { a < 3 } extern "C" fn get(&self, b: Self) {} }
        const _: () = { ["size"][size_of::<Inner>() - 1]; };
        #[cfg(windows)] type Long = i32;
        #[cfg(not(windows))] type Long = i64;
        mod a { type Same = u8; } mod b { type Same = u16; }"#;
    let expected = ["Outer: Outer", "type: fn(*mut c_void)", "Inner: Inner", "get: fn(&c_void, Node)"];
    assert_eq!(subjects(text), [&expected[..], &["Long: i64", "a::Same: u8", "b::Same: u16"]].concat());
}

#[rstest]
#[case("struct S(u8);", "no `repr(C)`")]
#[case("#[repr(C)] struct S<T>(T);", "generic")]
#[case("#[repr(C)] struct S(Vec<S>);", "`Vec`")]
#[case("#[repr(C)] struct S(char);", "`char`")]
#[case("#[repr(C)] struct S((u8, u8));", "tuple")]
#[case("#[repr(C)] struct S(*const T); struct T(u8, [u8]);", "fat pointer")]
#[case("#[repr(C)] struct S(Option<Cell<&'static u8>>);", "`Option`")]
#[case("#[repr(C)] struct S(#[cfg(feature = \"x\")] u8);", "`cfg`")]
#[case("#[repr(C)] enum S {}", "no variants")]
#[case("fn S() {}", "Rust's own ABI")]
#[case("extern { fn S(x: T); } #[repr(transparent)] struct T([u8; 2]);", "array")]
#[case("extern { fn S(...); }", "variadic")]
fn skipped_with_the_reason(#[case] text: &str, #[case] reason: &str) {
    let cases = read(text).unwrap();
    assert!(cases.subjects.is_empty());
    assert_eq!(cases.skipped[0].subject, "S");
    assert!(cases.skipped[0].reason.contains(reason), "{:?}", cases.skipped);
}

#[cfg(feature = "run")]
#[test]
fn a_byte_order_mark_and_crlf_leave_locations_right() {
    let text = "\u{feff}/// é\r\n#[repr(C)]\r\nstruct Été(u8);\r\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    for source in [crate::model::Source::load(file.path()).unwrap(), source(text)] {
        let location = &crate::casefile::read_cases(&source, Target::WASM32).unwrap().subjects[0].location;
        assert_eq!(&source.text[location.span.clone()], "Été");
        assert_eq!(location.line_and_column(), (3, 8));
    }
}

#[rstest]
#[case("Simd<i32,  8>", "Simd<i32, 8>", "Simd<i32, 8>")]
#[case("T", "T", "u8")]
#[case("U", "U", "f32")]
#[case("struct P(U); struct Q(P, f64);", "Q", "Q")]
fn a_type_by_itself(#[case] text: &str, #[case] name: &str, #[case] spelling: &str) {
    let scope = [source("type T = u8;"), source("type T = u16; type U = f32;")];
    let subject = read_type(text, &scope, Target::WASM32).unwrap();
    assert_eq!(subject.name, name);
    assert!(matches!(subject.shape, Shape::Type(ty) if ty.to_string() == spelling));
}
