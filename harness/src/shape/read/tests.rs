use std::collections::HashSet;

use crate::shape::{Origin, Shape, Signature, Source, Target, built_in_sources, case_text, read_cases};
use std::sync::Arc;

#[test]
fn built_in_cases_read_back_from_their_printed_form() {
    let mut names = HashSet::new();
    for file in built_in_sources() {
        let cases = read_cases(&file, Target::WASM32).unwrap();
        assert_eq!(cases.skipped, []);
        for subject in cases.subjects {
            let signature = match subject.shape {
                Shape::Function(signature) => signature,
                Shape::Type(ty) => Signature::native([ty.clone()], Some(ty)),
            };
            let text = case_text(&subject.name.to_lowercase(), &signature);
            let again = read_cases(
                &Arc::new(Source { name: "a.rs".into(), text, origin: Origin::User }),
                Target::WASM32,
            )
            .unwrap();
            assert!(matches!(&again.subjects[0].shape, Shape::Function(read) if *read == signature));
            assert!(names.insert(subject.name));
        }
    }
    assert!(names.len() >= 100);
}
