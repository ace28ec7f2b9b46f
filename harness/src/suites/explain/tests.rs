use super::explain;
use crate::casefile::read_type;
use crate::model::{Scalar, Shape, Subject, Target, Type};
use crate::toolchain;
use crate::toolset::Toolset;

#[test]
fn a_type_that_has_no_layout_is_an_error_and_no_empty_answer() {
    let shape = Shape::Type(Type::array(Scalar::U64.into(), u64::MAX));
    let subject = Subject { shape, ..read_type("u8", &[], Target::WASM32).unwrap() };
    let error = explain(&subject, &Toolset::of(&[toolchain::reference(None).unwrap()])).unwrap_err();
    assert!(error.to_string().starts_with("no probe can be built for `u8`"), "{error}");
}
