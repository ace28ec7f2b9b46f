//! No `cfg` may drop an item or a `repr` in silence.

use rstest::rstest;

use super::{assert_refused, read, subjects};
use crate::model::{Layouts, Shape, Target, View};

#[rstest]
#[case("true", true)]
#[case("false", false)]
#[case("any(true)", true)]
#[case("all(false, unix)", false)]
#[case("not(all(false))", true)]
#[case("any(1 + 1)", true)]
#[case("not(all(1 + 1))", true)]
fn an_item_is_left_out_only_if_its_condition_is_false(#[case] condition: &str, #[case] is_read: bool) {
    let found = subjects(&format!("type A = u8; #[cfg({condition})] type B = u16;"));
    assert_eq!(found.len(), 1 + usize::from(is_read), "{found:?}");
}

#[rstest]
#[case("true", 9)]
#[case("any(false, true)", 9)]
#[case("false", 16)]
fn a_literal_condition_decides_a_repr(#[case] condition: &str, #[case] size: u64) {
    let cases =
        read(&format!("#[repr(C)] #[cfg_attr({condition}, repr(packed))] struct S(u8, u64);")).unwrap();
    let Shape::Type(ty) = &cases.subjects[0].shape else { panic!("{:?}", cases.subjects) };
    assert_eq!(Layouts::new(Target::WASM32, View::Compiled).of(ty).unwrap().size, size);
}

#[test]
fn a_malformed_cfg_attr_is_bad_input() {
    assert_refused("#[repr(C)] #[cfg_attr(all() repr(packed))] struct S(u8, u64);", "expected `,`");
}

#[rstest]
#[case::items("#[cfg(unix)] type L = i64; #[cfg(target_family = \"wasm\")] type L = i32;")]
#[case::negated("#[cfg(unix)] type L = i64; #[cfg(not(unix))] type L = i32;")]
#[case::systems(
    "#[cfg(target_os = \"emscripten\")] type L = i64; #[cfg(target_os = \"wasi\")] type L = i32;"
)]
#[case::over_a_feature(
    "#[cfg(feature = \"x\")] type L = i64; #[cfg(target_arch = \"wasm32\")] type L = i32;"
)]
#[case::imports(
    "#[cfg(unix)] use i::I as L; #[cfg(not(unix))] use core::ffi::c_int as L; mod i { type I = i64; }"
)]
#[case::item_and_import("#[cfg(unix)] type L = i64; #[cfg(not(unix))] use core::ffi::c_int as L;")]
#[case::globs(
    "#[cfg(unix)] use a::*; #[cfg(not(unix))] use b::*; mod a { type L = i64; } mod b { type L = i32; }"
)]
#[case::modules("use m::L; #[cfg(unix)] mod m { type L = i64; } #[cfg(not(unix))] mod m { type L = i32; }")]
#[case::alone("#[cfg(unix)] type L = i32;")]
fn the_declaration_for_the_target_gets_the_name(#[case] text: &str) {
    assert_eq!(subjects(&format!("extern {{ fn f(a: L); }} {text}"))[0], "f: fn(i32)");
}

#[test]
fn a_macro_call_is_listed_and_a_definition_is_not() {
    let text = "macro_rules! a { () => {} } a!(); extern { b!(); } impl T { c!(); } #[cfg(windows)] d!();";
    let skipped = read(text).unwrap().skipped;
    assert_eq!(Vec::from_iter(skipped.iter().map(|it| &it.subject)), ["a!", "b!", "c!"]);
}
