use std::collections::BTreeSet;

use super::{MAX_CHOICES, Value, rounds};
use crate::call::arena::WIRE;
use crate::call::number;
use crate::casefile::read_type;
use crate::model::{Layout, Layouts, Parts, Placed, Scalar, Shape, Target, Type, View, format_err};

/// The values of the last type that `text` declares.
fn values_of(text: &str) -> Vec<Value> {
    let Shape::Type(ty) = read_type(text, &[], Target::WASM32).unwrap().shape else { panic!("{text}") };
    let layout = Layouts::new(Target::WASM32, View::Compiled).of(&ty).unwrap();
    rounds(&[&layout]).unwrap().concat()
}

fn numbers_of(text: &str) -> BTreeSet<u128> {
    values_of(text).iter().map(|value| number(&value.bytes)).collect()
}

fn live_bytes(value: &Value) -> usize {
    value.mask.iter().filter(|&&mask| mask != 0).count()
}

#[test]
fn bools_and_enums_take_every_valid_value_and_no_other() {
    assert_eq!(numbers_of("bool"), [0, 1].into());
    assert_eq!(numbers_of("#[repr(i8)] enum E { A = -2, B = 5, C }"), [5, 6, 0xfe].into());
    let flags = values_of("struct Flags([bool; 9]);").into_iter().flat_map(|value| value.bytes);
    assert_eq!(BTreeSet::from_iter(flags), [0, 1].into());
}

#[test]
fn only_a_pointer_that_may_be_null_is() {
    for text in ["&u8", "&mut u64", r#"extern "C" fn()"#] {
        assert!(numbers_of(text).iter().all(|address| (1..WIRE.into()).contains(address)), "{text}");
    }
    for text in ["Option<&u8>", r#"Option<extern "C" fn()>"#, "*mut u8"] {
        let addresses = numbers_of(text);
        assert!(addresses.contains(&0) && addresses.len() > 1, "{text}");
    }
}

#[test]
fn numbers_reach_their_extremes_and_both_kinds_of_nan() {
    assert!(numbers_of("i16").is_superset(&[0, 0x7fff, 0x8000, 0xffff].into()));
    let nans = numbers_of("f32").into_iter().filter(|&bits| f32::from_bits(bits as u32).is_nan());
    assert_eq!(BTreeSet::from_iter(nans.map(|bits| bits & 1 << 22 != 0)), [false, true].into());
}

#[test]
fn every_member_is_visited_however_deep() {
    let values = values_of(
        "union Inner { a: u8, b: u16, c: u32 }
         #[repr(u8)] enum Outer { Empty, Holds([Inner; 1]), Wide(u64) }",
    );
    let visited = values.iter().map(|value| (value.bytes[0], live_bytes(value) - 1));
    assert_eq!(BTreeSet::from_iter(visited), [(0, 0), (1, 1), (1, 2), (1, 4), (2, 8)].into());
}

#[test]
fn a_long_enum_is_sampled_from_its_first_variant_to_its_last() {
    let tags = |count: u64| {
        let variants: String = (0..count).map(|n| format!("V{n},")).collect();
        numbers_of(&format!("#[repr(u16)] enum Long {{ {variants} }}"))
    };
    assert_eq!(tags(MAX_CHOICES), (0..MAX_CHOICES.into()).collect());
    let sample = tags(1000);
    assert_eq!((sample.len() as u64, sample.first(), sample.last()), (MAX_CHOICES, Some(&0), Some(&999)));
}

#[test]
fn every_byte_counts_but_padding() {
    for value in values_of("struct Gap(u8, u16);") {
        let with_flipped = |index: usize| {
            let mut received = value.bytes.clone();
            received[index] ^= 1;
            value.first_difference(&received).unwrap()
        };
        assert_eq!([0, 1, 2, 3].map(with_flipped), [Some(0), None, Some(2), Some(3)]);
    }
}

#[test]
fn bytes_of_another_length_are_not_compared() {
    let value = values_of("u32").remove(0);
    for received in [0, 3, 5] {
        let bytes: Vec<u8> = value.bytes.iter().copied().cycle().take(received).collect();
        assert_eq!(
            value.first_difference(&bytes),
            Err(format_err!("internal error: a value of 4 bytes was compared with {received} bytes"))
        );
    }
}

#[test]
fn a_field_outside_its_struct_is_an_error() {
    let layout = Layouts::new(Target::WASM32, View::Compiled).of(&Scalar::U32.into()).unwrap();
    let parts = Parts::Struct(vec![Placed { name: "f".to_owned(), offset: 2, layout }]);
    let too_small = Layout { ty: Type::tuple("S", [Scalar::U32.into()]), size: 4, align: 2, parts };
    assert_eq!(
        rounds(&[&too_small]),
        Err(format_err!("internal error: 4 bytes at offset 2 lie outside a value of 4 bytes"))
    );
}
