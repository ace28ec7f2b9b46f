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
