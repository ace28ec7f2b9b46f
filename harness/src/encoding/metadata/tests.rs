use rstest::rstest;

use super::{check_interop, encode};
use crate::encoding::{Dialect, Refusal};
use crate::model::Scalar::{self, F32, F64, F128, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128};
use crate::model::{
    Attributes, Body, Enum, EnumRepr, Field, Hidden, Pointer, Signature, Target, Type, Variant,
};

const WASM64: Target = Target { pointer_size: 8, ..Target::WASM32 };
const POINTER: Type = Type::Pointer(Pointer::Raw);

/// A list of types, in which a scalar stands for its type.
macro_rules! types {
    ($($ty:expr),*) => { Vec::<Type>::from([$(Type::from($ty)),*]) };
}

fn simd(lane: Scalar, lanes: u32) -> Type {
    Type::Vector { lane, lanes }
}

fn array(element: impl Into<Type>, len: u64) -> Type {
    Type::array(element.into(), len)
}

fn plain(fields: Vec<Type>) -> Type {
    Type::tuple("Plain", fields)
}

fn with(attributes: Attributes, fields: Vec<Type>) -> Type {
    Type::named("Struct", Body::Struct(Field::numbered(fields)), attributes)
}

fn union(attributes: Attributes, members: Vec<Type>) -> Type {
    Type::named("Union", Body::Union(Field::numbered(members)), attributes)
}

fn shifted(ty: impl Into<Type>, offset: u64) -> Type {
    let field = Field { name: "value".to_owned(), ty: ty.into(), offset: Some(offset) };
    Type::named("Shifted", Body::Struct(vec![field]), none())
}

fn enumeration(repr: EnumRepr, attributes: Attributes, variants: &[Vec<Type>]) -> Type {
    let variant = |(discriminant, fields): (i128, &Vec<Type>)| Variant {
        name: format!("V{discriminant}"),
        discriminant,
        fields: Field::numbered(fields.clone()),
    };
    let variants = (0..).zip(variants).map(variant).collect();
    Type::named("Enum", Body::Enum(Enum { repr, variants }), attributes)
}

fn none() -> Attributes {
    Attributes::default()
}

fn align(bytes: u64) -> Attributes {
    Attributes { align: Some(bytes), ..none() }
}

fn packed(bytes: u64) -> Attributes {
    Attributes { packed: Some(bytes), ..none() }
}

fn size(bytes: u64) -> Attributes {
    Attributes { size: Some(bytes), ..none() }
}

fn intrinsic(alignment: u64, fields: Vec<Type>) -> Type {
    with(Attributes { intrinsic: true, ..align(alignment) }, fields)
}

fn guid() -> Type {
    plain(types![U32, U16, U16, array(U8, 8)])
}

/// The string of `fn(T) -> T`, which shows the type's token as a result and then as a parameter.
fn echo(ty: impl Into<Type>, target: Target, dialect: Dialect) -> String {
    let ty = ty.into();
    encode(&Signature::native([ty.clone()], Some(ty)), target, dialect).unwrap()
}

#[track_caller]
fn assert_echo(ty: impl Into<Type>, expected: &str) {
    assert_eq!(echo(ty, Target::WASM32, Dialect::Aligned), expected);
}

#[rstest]
#[case::vector128(simd(I32, 4), "vlVip")]
#[case::int128(I128.into(), "vll2ip")]
#[case::decimal128(intrinsic(16, types![U64, U64]), "vll2ip")]
#[case::vector256(simd(I32, 8), "vlV2ip")]
#[case::vector512(simd(I32, 16), "vlV4ip")]
#[case::guid(guid(), "vlS16ip")]
#[case::four_longs(plain(types![I64, I64, I64, I64]), "vlS32ip")]
#[case::vector64(intrinsic(8, types![U64]), "vllip")]
fn encodes_the_reference_calls(#[case] ty: Type, #[case] expected: &str) {
    let signature = Signature { managed: true, ..Signature::native(types![I64, ty, POINTER], None) };
    assert_eq!(encode(&signature, Target::WASM32, Dialect::Aligned).unwrap(), expected);
}

#[rstest]
#[case(&[Scalar::Bool, I8, U8, Scalar::CChar], "ii", "S3S3")]
#[case(&[I16, U16], "ii", "S6S6")]
#[case(&[I32, U32, Scalar::Isize, Scalar::Usize, Scalar::CLong, Scalar::CUlong], "ii", "S12S12")]
#[case(&[I64, U64], "ll", "S24S24")]
#[case(&[F32], "ff", "S12S12")]
#[case(&[F64], "dd", "S24S24")]
#[case(&[I128, U128, F128], "S16l2", "S48A48")]
fn scalars_have_a_token_and_a_size(#[case] scalars: &[Scalar], #[case] bare: &str, #[case] three: &str) {
    for &scalar in scalars {
        assert_echo(scalar, bare);
        assert_echo(plain(types![array(scalar, 3)]), three);
    }
}

#[test]
fn a_short_vector_is_the_integer_of_its_size() {
    assert_echo(simd(U8, 2), "ii");
    assert_echo(simd(F32, 1), "ii");
    assert_echo(simd(F32, 2), "ll");
}

#[test]
fn a_multi_slot_type_is_intrinsic() {
    assert_echo(intrinsic(16, types![U64, U64]), "S16l2");
    assert_echo(with(align(16), types![U64, U64]), "S16A16");
    assert_echo(plain(types![array(I128, 1)]), "S16l2");
}

#[test]
fn a_multi_slot_type_is_aligned_to_its_size() {
    assert_echo(intrinsic(4, types![F32, F32, F32, F32]), "S16S16");
    assert_echo(intrinsic(16, types![I128, I128]), "S32A32");
    assert_echo(intrinsic(32, types![I128, I128]), "S32l4");
}

#[test]
fn a_multi_slot_type_is_wider_than_its_slot() {
    assert_echo(intrinsic(8, types![F32, F32]), "S8S8");
    assert_echo(intrinsic(8, types![F64]), "dd");
    assert_echo(intrinsic(16, types![simd(I32, 4)]), "VV");
}

#[rstest]
#[case::vector(types![simd(I32, 4), U64], "S32V2")]
#[case::wide_vector(types![simd(I32, 8)], "S32V2")]
#[case::short_vector(types![simd(I32, 2)], "S32l4")]
#[case::later_vector(types![POINTER, simd(I32, 4)], "S32l4")]
#[case::nested(types![plain(types![array(simd(I32, 4), 2)])], "S32V2")]
#[case::union(types![union(none(), types![simd(I32, 4), U64])], "S32V2")]
#[case::empty(types![plain(types![]), simd(I32, 4)], "S32l4")]
#[case::tag(types![enumeration(EnumRepr::C, none(), &[types![simd(I32, 4)]])], "S32l4")]
fn the_first_leaf_decides_the_slot(#[case] fields: Vec<Type>, #[case] expected: &str) {
    assert_echo(intrinsic(32, fields), expected);
}

#[test]
fn the_slot_count_is_one_digit() {
    assert_echo(simd(I64, 16), "S128V8");
    let signature = Signature::native([simd(I64, 32), simd(I64, 64)], None);
    for dialect in [Dialect::MultiSlot, Dialect::Aligned] {
        assert_eq!(encode(&signature, Target::WASM32, dialect), Err(Refusal::TooManySlots { slots: 16 }));
    }
    assert_eq!(encode(&signature, Target::WASM32, Dialect::SizeOnly).unwrap(), "vS256S512");
    let signature = Signature::native([], Some(simd(I64, 32)));
    assert_eq!(encode(&signature, Target::WASM32, Dialect::Aligned).unwrap(), "S256");
}

#[rstest]
#[case::nested(plain(types![plain(types![F32])]), "ff")]
#[case::union(union(none(), types![F64]), "dd")]
#[case::exact_size(with(size(16), types![I128]), "S16l2")]
#[case::exact_offset(shifted(I128, 0), "S16l2")]
#[case::exact_alignment(with(align(16), types![I128]), "S16l2")]
#[case::packed(with(packed(1), types![I128]), "S16l2")]
#[case::padded_by_size(with(size(32), types![I128]), "S32A32")]
#[case::padded_by_offset(shifted(I128, 16), "S32A32")]
#[case::padded_by_alignment(with(align(32), types![I128]), "S32A32")]
#[case::padded_inside(plain(types![with(size(8), types![F32])]), "S8S8")]
#[case::empty_neighbour(plain(types![F32, plain(types![])]), "S4S4")]
#[case::two_members(union(none(), types![I32, U32]), "S4S4")]
#[case::array(plain(types![array(F32, 2)]), "S8S8")]
#[case::raised_alignment(with(align(16), types![guid()]), "S16A16")]
#[case::lowered_alignment(with(packed(8), types![plain(types![I128, I128])]), "S32S32")]
#[case::outer_level_first(intrinsic(32, types![intrinsic(16, types![I128, I128])]), "S32l4")]
fn only_an_exact_wrapper_is_its_field(#[case] ty: Type, #[case] expected: &str) {
    assert_echo(ty, expected);
}

#[rstest]
#[case::empty(plain(types![]), "ve")]
#[case::aligned_empty(intrinsic(32, types![]), "ve")]
#[case::empty_array(plain(types![array(I128, 0)]), "ve")]
#[case::sized_empty(with(size(3), types![]), "S3S3")]
#[case::empty_array_aligns(plain(types![U8, array(U64, 0)]), "S8S8")]
#[case::inner_and_tail_padding(plain(types![U8, U32, U8]), "S12S12")]
#[case::weak_align(with(align(2), types![U64, U8]), "S16S16")]
#[case::packed_1(with(packed(1), types![U8, I128]), "S17S17")]
#[case::packed_4(with(packed(4), types![U8, U8, U64, U8]), "S16S16")]
#[case::union(union(none(), types![array(U8, 5), U32, U8]), "S8S8")]
#[case::packed_union(union(packed(2), types![array(U8, 5), U32]), "S6S6")]
#[case::sized_union(union(size(12), types![U32]), "S12S12")]
fn aggregates_have_the_c_layout(#[case] ty: Type, #[case] expected: &str) {
    assert_echo(ty, expected);
}

#[rstest]
#[case(EnumRepr::C, none(), "ii")]
#[case(EnumRepr::Primitive(U64), align(8), "ll")]
#[case(EnumRepr::Primitive(U128), none(), "S16l2")]
#[case(EnumRepr::Primitive(U8), align(4), "S4S4")]
fn an_enum_without_fields_is_its_integer_unless_padded(
    #[case] repr: EnumRepr,
    #[case] attributes: Attributes,
    #[case] expected: &str,
) {
    assert_echo(enumeration(repr, attributes, &[types![], types![]]), expected);
}

#[rstest]
#[case(EnumRepr::C, "S8S8")]
#[case(EnumRepr::CWithTag(U8), "S6S6")]
#[case(EnumRepr::Primitive(U8), "S4S4")]
fn an_enum_with_fields_is_an_aggregate(#[case] repr: EnumRepr, #[case] expected: &str) {
    assert_echo(enumeration(repr, none(), &[types![U8, U16], types![array(U8, 3)], types![]]), expected);
}

#[test]
fn an_empty_field_makes_an_enum_an_aggregate() {
    assert_echo(enumeration(EnumRepr::C, none(), &[types![plain(types![])]]), "S4S4");
}

#[rstest]
#[case(Dialect::SizeOnly, "S32S16VS32S32S16")]
#[case(Dialect::MultiSlot, "S32l2VV2S32S16")]
#[case(Dialect::Aligned, "S32l2VV2A32S16")]
fn each_dialect_adds_tokens(#[case] dialect: Dialect, #[case] expected: &str) {
    let params = types![I128, simd(I32, 4), simd(I32, 8), plain(types![I128, I128]), plain(types![I64, I64])];
    let signature = Signature::native(params, Some(simd(I32, 8)));
    assert_eq!(encode(&signature, Target::WASM32, dialect).unwrap(), expected);
}

#[rstest]
#[case(Hidden { this: true, ..Hidden::default() }, false, "dTf")]
#[case(Hidden { context: true, ..Hidden::default() }, false, "dif")]
#[case(Hidden { continuation: true, ..Hidden::default() }, false, "daf")]
#[case(Hidden { this: true, context: true, continuation: true }, true, "dTiafp")]
fn hidden_parameters_come_first(#[case] hidden: Hidden, #[case] managed: bool, #[case] expected: &str) {
    let signature = Signature { hidden, managed, ..Signature::native(types![F32], Some(F64.into())) };
    assert_eq!(encode(&signature, Target::WASM32, Dialect::Aligned).unwrap(), expected);
}

#[test]
fn pointers_have_the_size_of_the_target() {
    for ty in types![POINTER, Scalar::Isize, Scalar::Usize, Scalar::CLong, Scalar::CUlong] {
        assert_eq!(echo(plain(types![U8, ty.clone()]), WASM64, Dialect::Aligned), "S16S16");
        assert_eq!(echo(ty, WASM64, Dialect::Aligned), "ll");
    }
    let hidden = Hidden { this: true, context: true, continuation: true };
    let signature = Signature { hidden, ..Signature::default() };
    assert_eq!(encode(&signature, WASM64, Dialect::Aligned).unwrap(), "vTla");
}

#[test]
fn a_shared_declaration_is_measured_once() {
    // There are 2^60 paths to the leaf.
    let ty = (0..60).fold(Type::from(U8), |ty, _| union(none(), types![ty.clone(), ty]));
    assert_echo(ty, "S1S1");
}

#[rstest]
#[case::bare(I128.into(), 2)]
#[case::intrinsic(intrinsic(16, types![U64, U64]), 2)]
#[case::wrapped_twice(plain(types![plain(types![simd(I32, 16)])]), 4)]
#[case::exact_size(with(size(16), types![I128]), 2)]
#[case::exact_offset(shifted(I128, 0), 2)]
#[case::packed(with(packed(1), types![I128]), 2)]
#[case::too_many_slots(simd(I64, 32), 16)]
fn interop_refuses_multi_slot_types(#[case] ty: Type, #[case] slots: u64) {
    let refusal = |signature| check_interop(signature, Target::WASM32).unwrap_err().to_string();
    let everywhere = Signature::native(types![I32, ty.clone(), ty.clone()], Some(ty.clone()));
    assert!(refusal(&everywhere).starts_with(&format!("WASM0068: parameter 1 has a type of {slots} slots")));
    let returned = Signature::native(types![I32], Some(ty));
    assert!(refusal(&returned).starts_with(&format!("WASM0068: the result has a type of {slots} slots")));
}

#[rstest]
#[case::padded_by_size(with(size(32), types![I128]))]
#[case::padded_by_offset(shifted(I128, 16))]
#[case::padded_by_alignment(with(align(32), types![I128]))]
#[case::pair(plain(types![I128, I128]))]
#[case::one_slot(simd(I32, 4))]
#[case::empty(plain(types![]))]
fn interop_accepts_other_types(#[case] ty: Type) {
    assert_eq!(check_interop(&Signature::native([ty.clone()], Some(ty)), Target::WASM32), Ok(()));
}

#[rstest]
#[case(Signature::native(types![I128], None), "WASM0068: parameter 0 has a type of 2 slots")]
#[case(Signature::native([], Some(simd(I32, 16))), "WASM0068: the result has a type of 4 slots")]
fn an_interop_error_says_where_and_why(#[case] signature: Signature, #[case] place: &str) {
    assert_eq!(
        check_interop(&signature, Target::WASM32).unwrap_err().to_string(),
        format!(
            "{place}: interop signatures allow neither a multi-slot type nor a wrapper that it fills exactly"
        )
    );
}
