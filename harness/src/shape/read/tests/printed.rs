use std::collections::HashSet;

use super::{read, subjects};
use crate::shape::{Scalar, Shape, Signature, Target, Type, built_in_sources, case_text, read_cases};

#[test]
fn built_in_cases_have_unique_names_and_read_back_from_their_printed_form() {
    let mut names = HashSet::new();
    for file in built_in_sources() {
        let cases = read_cases(&file, Target::WASM32).unwrap();
        assert_eq!(cases.skipped, []);
        for subject in cases.subjects {
            let signature = match subject.shape {
                Shape::Function(signature) => signature,
                Shape::Type(ty) => Signature::native([ty.clone()], Some(ty)),
            };
            let text = case_text("f", &signature);
            let again = read(&text).unwrap().subjects;
            assert!(matches!(&again[0].shape, Shape::Function(it) if *it == signature), "{text}");
            assert!(names.insert(subject.name));
        }
    }
    assert!(names.len() >= 100);
}

#[test]
fn names_that_clash_or_cannot_be_spelled_are_changed() {
    let named = |name, field: Scalar| Type::tuple(name, [field.into()]);
    let params =
        [("S", Scalar::U8), ("S", Scalar::F32), ("S", Scalar::U8), ("u8", Scalar::U8), ("a b", Scalar::U8)];
    let signature = Signature::native(params.map(|(name, field)| named(name, field)), None);
    assert_eq!(subjects(&case_text("fn", &signature)), ["fn: fn(S, S_1, S, u8_, a_b)"]);
}
