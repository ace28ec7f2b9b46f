use std::collections::HashSet;

use super::{read, subjects};
use crate::casefile::{built_in_sources, read_cases};
use crate::model::{LibraryType, Scalar, Shape, Signature, Target, Type, case_text};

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

#[test]
fn markers_are_printed_as_markers_and_structs_of_their_names_as_structs() {
    let markers =
        [LibraryType::Unit, LibraryType::PhantomData, LibraryType::PhantomPinned].map(LibraryType::empty);
    let signature = Signature::native(markers.into_iter().chain([Type::tuple("PhantomData", [])]), None);
    let text = case_text("f", &signature);
    assert_eq!(text.matches("struct").count(), 1, "{text}");
    assert!(matches!(&read(&text).unwrap().subjects[0].shape, Shape::Function(it) if *it == signature));
}

#[test]
fn any_name_is_printed_as_one_that_reads_back() {
    for name in ["", "_", "0", "self", "Self", "crate", "type", "r#x", "Größe", "\u{301}", "a\"b\n"] {
        let text = case_text(name, &Signature::native([Type::tuple(name, [Scalar::U8.into()])], None));
        assert_eq!(subjects(&text).len(), 1, "{text}");
    }
}

/// A search prints and reads every shape, on threads that last as long as it does.
#[test]
fn printing_and_reading_leave_no_text_with_the_lexer() {
    let next_file = |work: fn()| {
        let lex = move || {
            work();
            syn::parse_str::<syn::Ident>("x").unwrap().span().file()
        };
        std::thread::spawn(lex).join().unwrap()
    };
    let round_trip = || drop(read(&case_text("f", &Signature::native([], None))).unwrap());
    assert_eq!(next_file(round_trip), next_file(|| {}));
    assert_ne!(next_file(|| drop(syn::parse_str::<syn::Ident>("y"))), next_file(|| {}));
}
