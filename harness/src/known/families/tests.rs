//! The shapes for rustc's families were compiled with rustc 1.96.0 and clang 22, as `T f(T)`.

use rstest::rstest;

use super::{Families, Family};
use crate::finding::{Blame, Kind};
use crate::model::{
    Attributes, Body, DotnetLayout, Enum, EnumRepr, Field, Pointer, Scalar, Signature, Target, Type,
    ValueType as W, Variant, WasmType,
};

const I32: Type = Type::Scalar(Scalar::I32);
const U32: Type = Type::Scalar(Scalar::U32);
const I64: Type = Type::Scalar(Scalar::I64);
const I128: Type = Type::Scalar(Scalar::I128);
const F32: Type = Type::Scalar(Scalar::F32);

fn vector(lanes: u32) -> Type {
    Type::Vector { lane: Scalar::I32, lanes }
}

fn record<const N: usize>(fields: [Type; N]) -> Type {
    Type::tuple("S", fields)
}

fn union<const N: usize>(members: [Type; N]) -> Type {
    Type::named("U", Body::Union(Field::numbered(members)), Attributes::default())
}

fn with<const N: usize>(attributes: Attributes, fields: [Type; N]) -> Type {
    Type::named("S", Body::Struct(Field::numbered(fields)), attributes)
}

fn packed<const N: usize>(to: u64, fields: [Type; N]) -> Type {
    with(Attributes { packed: Some(to), ..Attributes::default() }, fields)
}

fn aligned<const N: usize>(to: u64, fields: [Type; N]) -> Type {
    with(Attributes { align: Some(to), ..Attributes::default() }, fields)
}

fn intrinsic(align: u64, counterpart: Option<Type>) -> Type {
    with(Attributes { align: Some(align), intrinsic: true, counterpart, ..Attributes::default() }, [I64, I64])
}

fn sized(size: u64, body: Body) -> Type {
    Type::named("S", body, Attributes { size: Some(size), ..Attributes::default() })
}

/// Each variant has one field or none.
fn enumeration<const N: usize>(repr: EnumRepr, fields: [Option<Type>; N]) -> Type {
    let variant =
        |(field, n)| Variant { name: format!("V{n}"), discriminant: n, fields: Field::numbered(field) };
    let variants = fields.into_iter().zip(0..).map(variant).collect();
    Type::named("E", Body::Enum(Enum { repr, variants }), Attributes::default())
}

const BY_I32: EnumRepr = EnumRepr::Primitive(Scalar::I32);

fn empty_fields() -> Type {
    enumeration(BY_I32, [Some(record([])), None])
}

/// No variadic family covers a named parameter.
#[track_caller]
fn assert_variadic_extent(family: Family, covered: &[Type], spared: &[Type]) {
    let mut families = Families::new(Target::WASM32);
    for (types, expected) in [(covered, true), (spared, false)] {
        for (index, ty) in types.iter().enumerate() {
            let call = Signature::native([I32, ty.clone(), I32], Some(ty.clone()));
            let found = [Some(1), Some(2), None]
                .map(|fixed| families.covers(family, &Signature { fixed, ..call.clone() }));
            assert_eq!(found, [expected, false, false], "{family}, shape {index}");
        }
    }
}

#[track_caller]
fn assert_extent(family: Family, covered: &[Type], spared: &[Type]) {
    let mut families = Families::new(Target::WASM32);
    for (types, expected) in [(covered, true), (spared, false)] {
        for (index, ty) in types.iter().enumerate() {
            let as_param = families.covers(family, &Signature::native([I32, ty.clone()], None));
            let as_result = families.covers(family, &Signature::native([], Some(ty.clone())));
            assert_eq!((as_param, as_result), (expected, expected), "{family}, shape {index}");
        }
    }
}

#[test]
fn union_of_one_scalar() {
    let word = || union([I32, U32]);
    let covered = [
        word(),
        union([F32, F32]),
        union([I128, I128]),
        union([Scalar::Bool.into(), Scalar::U8.into()]),
        union([Type::Pointer(Pointer::Raw), I32]),
        union([vector(4), Type::Vector { lane: Scalar::F32, lanes: 4 }]),
        union([I32, U32, Type::array(F32, 0)]),
        union([record([I32, record([])]), Type::array(U32, 1)]),
        union([word()]),
        union([I32, empty_fields()]),
        record([Type::array(word(), 1), record([])]),
        packed(1, [word()]),
        (0..60).fold(I32, |inner, _| union([inner.clone(), inner])),
    ];
    let spared = [
        I32,
        union([I32]),
        union([I32, record([])]),
        union([record([]), record([])]),
        union([I32, F32]),
        union([I32, Scalar::I8.into()]),
        union([I128, Scalar::F128.into()]),
        union([vector(4), I128]),
        union([Type::array(Scalar::I16.into(), 2), U32]),
        union([record([I32, I32]), record([I32, I32])]),
        union([I32, U32, Type::array(I64, 0)]),
        record([word(), I32]),
        record([Type::array(word(), 2)]),
        aligned(8, [word()]),
        empty_fields(),
    ];
    assert_extent(Family::UnionOfOneScalar, &covered, &spared);
}

#[test]
fn wide_vector() {
    let covered = [
        vector(8),
        vector(16),
        packed(1, [vector(8)]),
        record([Type::array(vector(8), 1), record([])]),
        union([vector(8), vector(8)]),
    ];
    let spared = [
        vector(4),
        record([vector(4), vector(4)]),
        record([vector(8), vector(8)]),
        union([vector(8), I32]),
        aligned(64, [vector(8)]),
    ];
    assert_extent(Family::WideVector, &covered, &spared);
}

#[test]
fn short_vector() {
    let covered = [vector(1), vector(2), record([record([vector(2)])])];
    let spared = [
        I64,
        vector(4),
        record([vector(1), vector(1)]),
        union([vector(2), vector(2)]),
        aligned(8, [vector(1)]),
    ];
    assert_extent(Family::ShortVector, &covered, &spared);
}

#[test]
fn looked_through_wrapper() {
    let covered = [
        record([I32, record([])]),
        record([Type::array(record([vector(4), record([])]), 1)]),
        record([record([F32, Type::array(I32, 0)])]),
        union([I32, record([])]),
        enumeration(EnumRepr::C, [Some(record([])), None]),
        sized(1, Body::Struct(Vec::new())),
    ];
    let spared = [
        I32,
        empty_fields(),
        record([enumeration(EnumRepr::C, [None, None])]),
        sized(2, Body::Struct(Vec::new())),
        record([]),
        record([record([I32])]),
        record([record([]), record([])]),
        record([intrinsic(16, Some(I128))]),
        record([I32, Type::array(I64, 0)]),
        record([Type::array(I32, 1)]),
        record([Type::array(I32, 2)]),
        record([Type::array(record([I32, I32]), 1)]),
        record([union([I32, U32]), record([])]),
    ];
    assert_extent(Family::LookedThroughWrapper, &covered, &spared);
}

#[test]
fn one_byte_empty_struct() {
    let sequential = || Attributes { dotnet_layout: Some(DotnetLayout::Sequential), ..Attributes::default() };
    let empty = || with(sequential(), []);
    let covered = [empty(), with(sequential(), [empty(), empty()]), record([Type::array(empty(), 2)])];
    let spared = [record([]), sized(1, Body::Struct(Vec::new())), with(sequential(), [empty(), I32])];
    assert_extent(Family::OneByteEmptyStruct, &covered, &spared);
}

#[test]
fn packed_wrapper() {
    let covered = [
        packed(1, [I128]),
        packed(8, [record([vector(8)])]),
        record([packed(4, [vector(4)])]),
        packed(1, [intrinsic(16, None)]),
        packed(1, [Type::array(I128, 1)]),
    ];
    let spared = [
        record([I128]),
        packed(1, [I64]),
        packed(16, [vector(8)]),
        packed(1, [I128, I128]),
        packed(1, [aligned(16, [I64, I64])]),
        packed(1, [intrinsic(8, None)]),
        aligned(16, [packed(1, [I128])]),
    ];
    assert_extent(Family::PackedWrapper, &covered, &spared);
}

#[test]
fn enum_of_empty_fields() {
    let covered = [
        empty_fields(),
        record([empty_fields(), record([])]),
        enumeration(BY_I32, [Some(Type::array(F32, 0)), Some(record([]))]),
    ];
    let spared = [
        union([I32, U32]),
        enumeration(BY_I32, [None, None]),
        enumeration(BY_I32, [Some(record([]))]),
        enumeration(BY_I32, [Some(I32), None]),
        enumeration(BY_I32, [Some(Type::array(I64, 0)), None]),
        enumeration(EnumRepr::C, [Some(record([])), None]),
        record([empty_fields(), I32]),
    ];
    assert_extent(Family::EnumOfEmptyFields, &covered, &spared);
}

#[test]
fn ten_slots() {
    assert_extent(
        Family::TenSlots,
        &[vector(64), record([vector(64)])],
        &[vector(32), record([vector(32), vector(32)])],
    );
}

#[test]
fn one_byte_of_declared_padding_is_a_scalar_to_zig() {
    let padded = sized(1, Body::Union(Field::numbered([record([])])));
    assert_extent(Family::HiddenLoneScalar, &[padded], &[sized(1, Body::Struct(Vec::new())), empty_fields()]);

    let late = Field { name: "1".to_owned(), ty: record([]), offset: Some(1) };
    let fields = [Field::numbered([Type::array(I32, 0)]), vec![late]].concat();
    let covered = [Type::named("S", Body::Struct(fields), Attributes::default())];
    assert_extent(Family::PaddedLoneScalar, &covered, &[sized(8, Body::Struct(Field::numbered([I32])))]);
}

#[test]
fn variadic_aligned_empty() {
    let covered = [aligned(8, []), record([Type::array(I64, 0)])];
    assert_variadic_extent(
        Family::VariadicAlignedEmpty,
        &covered,
        &[record([]), aligned(4, []), aligned(8, [I32])],
    );

    let comes_last = Signature { fixed: Some(1), ..Signature::native([I32, I32, aligned(8, [])], None) };
    assert!(!Families::new(Target::WASM32).covers(Family::VariadicAlignedEmpty, &comes_last));
}

#[test]
fn variadic_packed_scalar() {
    let covered = [packed(1, [I64]), packed(4, [I64]), packed(8, [I128]), record([packed(2, [vector(4)])])];
    let spared = [
        I64,
        record([I64]),
        packed(1, [I32]),
        packed(8, [I64]),
        packed(1, [I64, I64]),
        packed(16, [vector(8)]),
    ];
    assert_variadic_extent(Family::VariadicPackedScalar, &covered, &spared);
}

#[test]
fn variadic_realigned_float() {
    let float = || Type::from(Scalar::F128);
    let covers = |target, ty| {
        let signature = Signature { fixed: Some(1), ..Signature::native([I32, ty], None) };
        Families::new(target).covers(Family::VariadicRealignedFloat, &signature)
    };
    for ty in [aligned(16, [float()]), record([Type::array(I128, 0), float()])] {
        assert!(covers(Target::EMSCRIPTEN, ty.clone()) && !covers(Target::WASM32, ty));
    }
    for ty in [float(), record([float()]), aligned(32, [float()]), aligned(16, [I128])] {
        assert!(!covers(Target::EMSCRIPTEN, ty));
    }
}

#[test]
fn variadic_wide_values() {
    let bit_int = |bits| Type::from(Scalar::BitInt { bits, signed: true });
    assert_variadic_extent(
        Family::VariadicInt128,
        &[I128, record([I128])],
        &[bit_int(128), record([I128, I128])],
    );
    assert_variadic_extent(
        Family::VariadicWideBitInt,
        &[bit_int(65), record([bit_int(128)])],
        &[bit_int(64), I128],
    );
    assert_variadic_extent(Family::VariadicOddVector, &[vector(2), record([vector(8)])], &[vector(4), I64]);
}

#[test]
fn union_with_gaps() {
    let gapped = || record([I32, I64]);
    assert_extent(
        Family::UnionWithGaps,
        &[union([I64, gapped()]), record([I32, Type::array(union([gapped(), I128]), 2)])],
        &[gapped(), union([gapped()]), union([I128, gapped()]), union([I32, record([I32, I32])])],
    );
}

#[test]
fn one_wide_lane() {
    let of = |lane, lanes| Type::Vector { lane, lanes };
    let covered = [of(Scalar::I128, 1), record([of(Scalar::F128, 1)])];
    assert_extent(Family::OneWideLane, &covered, &[I128, vector(4), of(Scalar::I64, 1), of(Scalar::I128, 2)]);
}

/// Each pair of lists is the wasm parameters of `fn(union of f32, i64, i32)` on the two sides.
#[rstest]
#[case(&[W::I32, W::I64, W::I32], &[W::F32, W::I64, W::I32], true)]
#[case(&[W::I32, W::I64, W::I32], &[W::F32, W::I32, W::I32], false)]
#[case(&[W::I32, W::I64, W::I32], &[W::F32, W::I32, W::I64, W::I32], false)]
#[case(&[W::I32, W::I64, W::I32], &[W::I64, W::I32], false)]
fn a_family_explains_only_the_slots_of_its_values(
    #[case] first: &[W],
    #[case] second: &[W],
    #[case] expected: bool,
) {
    let blame =
        Blame::Difference([first, second].map(|it| WasmType { params: it.to_vec(), results: Vec::new() }));
    let signature = Signature::native([union([F32, F32]), I64, I32], None);
    let found = Families::new(Target::WASM32).explain(
        &[Family::UnionOfOneScalar],
        &signature,
        Kind::Signature,
        &[blame],
    );
    assert_eq!(found, expected);
}

#[test]
fn a_variadic_fault_reaches_the_arguments_after_it_and_no_others() {
    let signature = Signature { fixed: Some(1), ..Signature::native([I32, I32, I128, I32], Some(I32)) };
    let mut families = Families::new(Target::WASM32);
    let explains =
        |index| families.explain(&[Family::VariadicInt128], &signature, Kind::Value, &[Blame::value(index)]);
    assert_eq!([0, 1, 2, 3, 4].map(explains), [false, false, true, true, false]);
}

/// On wasm64 rustc stores four bytes for this union, where clang reads a pointer of eight.
#[rstest]
#[case::variadic(1, [false, true, true, false])]
#[case::named(2, [false, true, false, false])]
fn any_fault_after_the_dots_displaces_what_follows(#[case] fixed: usize, #[case] expected: [bool; 4]) {
    let named = Signature::native([I32, union([I32, I32]), I32], Some(I32));
    let (signature, mut families) =
        (Signature { fixed: Some(fixed), ..named }, Families::new(Target::WASM32));
    let explains = |index| {
        families.explain(&[Family::UnionOfOneScalar], &signature, Kind::Value, &[Blame::value(index)])
    };
    assert_eq!([0, 1, 2, 3].map(explains), expected);
}
