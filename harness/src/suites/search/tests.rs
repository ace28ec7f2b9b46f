use std::collections::HashSet;
use std::sync::Arc;

use semver::Version;

use super::oracle::Oracle;
use super::{Shapes, Shard, exhaustive, simplify};
use crate::casefile::read_cases;
use crate::finding::{Call, Finding, Rule, Tool};
use crate::known::Known;
use crate::model::{
    Attributes, Body, Field, LibraryType, Origin, Scalar, Shape, Signature, Source, Target, Type, case_text,
};

fn all(shapes: Shapes) -> impl Iterator<Item = Signature> {
    (0..shapes.count()).map(move |number| shapes.nth(number, Target::WASM32))
}

fn seeded(seed: u64, count: u64) -> Shapes {
    Shapes::Seeded { seed, count, has_dotnet_types: false }
}

#[track_caller]
fn assert_valid(signature: &Signature) {
    let source = Source { name: "f.rs".to_owned(), text: case_text("f", signature), origin: Origin::BuiltIn };
    let source = Arc::new(source);
    let cases =
        read_cases(&source, Target::WASM32).unwrap_or_else(|error| panic!("{error}\n{}", source.text));
    assert!(cases.subjects.iter().any(|subject| subject.name == "f"), "{}", source.text);
}

/// Seeds are quoted in bug reports, so a change here breaks a promise.
#[test]
fn a_seed_gives_the_same_shapes_everywhere() {
    let digest = |seed| {
        let direct = |it| case_text("f", &Signature { is_callback: false, ..it });
        let text: String = all(seeded(seed, 500)).map(direct).collect();
        blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
    };
    assert_eq!([digest(0), digest(u64::MAX)], ["e47aacf3fef8d36f", "58b8a4550378a90a"]);
}

#[test]
fn generated_shapes_are_valid() {
    for has_dotnet_types in [false, true] {
        all(Shapes::Seeded { seed: 1, count: 1500, has_dotnet_types }).for_each(|it| assert_valid(&it));
    }
}

/// rustc 1.98 refuses an empty `repr(C)` struct beside the real field, and earlier releases only warn.
#[test]
fn transparent_structs_hold_each_kind_of_trivial_field_and_shrink_to_valid_rust() {
    let wrapper = |beside: Type| {
        let attributes = Attributes { transparent: true, ..Attributes::default() };
        let body = Body::Struct(Field::numbered([Scalar::I32.into(), beside]));
        Signature::native([Type::named("W", body, attributes)], None)
    };
    let empty = Type::tuple("Empty", []);
    for beside in [empty.clone(), Type::array(empty, 0)] {
        assert!(!simplify::suits_rustc(&wrapper(beside)));
    }
    let forms = simplify::smaller(&wrapper(LibraryType::PhantomData.empty()));
    assert!(forms.contains(&simplify::normalised(&wrapper(LibraryType::Unit.empty()))));
    assert!(forms.iter().all(simplify::suits_rustc));

    assert!(all(seeded(0, 3000)).all(|it| simplify::suits_rustc(&it)));
    let text: String = all(seeded(0, 3000)).map(|it| case_text("f", &it)).collect();
    for beside in ["()", "[(); 2]", "core::marker::PhantomData<u8>", "core::marker::PhantomPinned"] {
        assert!(text.contains(&format!(", {beside});")), "{beside}");
    }
}

#[test]
fn callbacks_are_generated_and_read_back_as_callbacks() {
    let toolset = crate::toolset::Toolset::of(&[crate::toolchain::reference(None).unwrap()]);
    let oracle = Oracle { toolset: &toolset, known: &Known::built_in(), encoders: &[] };
    let callbacks: Vec<_> = all(seeded(0, 500)).filter(|it| it.is_callback).collect();
    assert!((50..110).contains(&callbacks.len()), "{}", callbacks.len());
    for (signature, subject) in callbacks.iter().zip(oracle.generated_subjects(&callbacks).unwrap()) {
        let Shape::Function(read) = subject.unwrap().shape else { panic!("{signature}") };
        assert_eq!(&simplify::normalised(&read), signature);
    }
}

#[test]
fn exhaustive_shapes_are_valid_distinct_and_as_many_as_counted() {
    assert_eq!([1, 2, 3].map(exhaustive::count), [145, 4291, 130_753]);
    let shapes: HashSet<_> = all(Shapes::Exhaustive { leaves: 2 }).collect();
    assert_eq!(shapes.len(), 4291);
    shapes.iter().for_each(assert_valid);
}

#[test]
fn shards_partition_a_run() {
    for (count, of) in [(1, 1), (10, 3), (12, 4), (2, 5)] {
        let mut numbers: Vec<_> = (1..=of).flat_map(|number| Shard { number, of }.numbers(count)).collect();
        numbers.sort();
        assert_eq!(numbers, Vec::from_iter(0..count));
    }
    let last = Shard { number: u64::MAX, of: u64::MAX };
    assert_eq!(Vec::from_iter(last.numbers(u64::MAX)), [u64::MAX - 1]);
}

#[test]
fn smaller_forms_are_lighter_so_shrinking_ends() {
    for signature in all(seeded(2, 40)) {
        let weights: Vec<_> = simplify::smaller(&signature).iter().map(simplify::weight).collect();
        let is_smallest = signature == Signature::native([], None);
        assert_eq!(weights.is_empty(), is_smallest, "{signature}");
        assert!(weights.is_sorted(), "{signature}");
        assert!(weights.iter().all(|weight| *weight < simplify::weight(&signature)), "{signature}");
    }
}

/// At odds of 3% a shape, 500 shapes miss the fault less than once in a million.
#[test]
fn unions_of_like_scalars_are_common() {
    let rustc = Arc::new(Tool::new("rustc", Version::new(1, 96, 0), None));
    let finding = |signature| Finding {
        call: Some(Call { arrangement: None, signature: Arc::new(signature) }),
        tools: vec![rustc.clone()],
        ..Finding::new("f", Rule::Value, "")
    };
    let reaches_rustc = |it: &Signature| !it.types().any(|ty| ty.holds_bit_int());
    let findings: Vec<_> = all(seeded(3, 2000)).filter(reaches_rustc).map(finding).collect();
    let known = Known::built_in();
    let entries = known.matching_entries(&findings, Target::WASM32);
    let unions = entries.iter().flatten().filter(|id| known.entries[id.0].reason.contains("121408")).count();
    assert!(unions >= 100, "{unions} of 2000");
}

#[test]
fn an_invalid_shape_is_not_counted_as_searched() {
    let toolset = crate::toolset::Toolset::of(&[crate::toolchain::reference(None).unwrap()]);
    let oracle = Oracle { toolset: &toolset, known: &Known::built_in(), encoders: &[] };
    let takes = |ty| [Signature::native([ty], None)];
    assert!(oracle.generated_subjects(&takes(Scalar::U8.into())).is_ok());
    assert!(oracle.generated_subjects(&takes(Type::array(Scalar::U8.into(), 2))).is_err());
}
