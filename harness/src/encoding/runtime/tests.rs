//! Strings for declared types. Tests that start from bytes are in [`bytes`].

mod bytes;

use super::encode;
use crate::encoding::{Dialect, Refusal};
use crate::model::Scalar::{F32, F64, F128, I8, I16, I32, I64, I128, U8, U64, Usize};
use crate::model::{
    Attributes, Body, Enum, EnumRepr, Field, Hidden, Pointer, Scalar, Signature, Target, Type, Variant,
};

const WASM64: Target = Target { pointer_size: 8, ..Target::WASM32 };

fn simd(lane: Scalar, lanes: u32) -> Type {
    Type::Vector { lane, lanes }
}

fn fields<T: Into<Type>>(types: impl IntoIterator<Item = T>) -> Vec<Field> {
    Field::numbered(types.into_iter().map(Into::into))
}

fn record<T: Into<Type>>(attributes: Attributes, types: impl IntoIterator<Item = T>) -> Type {
    Type::named("Record", Body::Struct(fields(types)), attributes)
}

fn plain<T: Into<Type>>(types: impl IntoIterator<Item = T>) -> Type {
    record(Attributes::default(), types)
}

fn empty() -> Type {
    Type::tuple("Empty", [])
}

fn union<T: Into<Type>>(attributes: Attributes, types: impl IntoIterator<Item = T>) -> Type {
    Type::named("Union", Body::Union(fields(types)), attributes)
}

fn enumeration(repr: EnumRepr, align: u64, variants: &[&[Type]]) -> Type {
    let variant = |(index, types): (usize, &&[Type])| Variant {
        name: format!("V{index}"),
        discriminant: index as i128,
        fields: fields(types.to_vec()),
    };
    let variants = variants.iter().enumerate().map(variant).collect();
    Type::named("Enum", Body::Enum(Enum { repr, variants }), aligned(align))
}

fn aligned(align: u64) -> Attributes {
    Attributes { align: Some(align), ..Attributes::default() }
}

fn intrinsic(align: u64) -> Attributes {
    Attributes { intrinsic: true, ..aligned(align) }
}

fn packed(cap: u64) -> Attributes {
    Attributes { packed: Some(cap), ..Attributes::default() }
}

fn sized(size: u64) -> Attributes {
    Attributes { size: Some(size), ..Attributes::default() }
}

fn encoded(signature: &Signature) -> String {
    encode(signature, Target::WASM32, Dialect::Aligned).unwrap()
}

/// `fn(T) -> T`, which shows the result's token and then the parameter's.
fn echo(ty: impl Into<Type>) -> Signature {
    let ty = ty.into();
    Signature::native([ty.clone()], Some(ty))
}

#[track_caller]
fn check(ty: impl Into<Type>, expected: &str) {
    assert_eq!(encoded(&echo(ty)), expected);
}

#[test]
fn scalars_have_their_tokens_and_sizes() {
    let bare = Signature::native(Scalar::ALL.map(Type::from), None);
    assert_eq!(encoded(&bare), "viiiiiiilll2l2iiiiifdl2");
    let after_a_byte = Signature::native(Scalar::ALL.map(|scalar| plain([U8, scalar])), None);
    assert_eq!(encoded(&after_a_byte), "vS2S2S2S4S4S8S8S16S16A32A32S8S8S2S8S8S8S16A32");
}

#[test]
fn vectors_go_by_their_size() {
    check(simd(I8, 1), "ii");
    check(simd(F32, 1), "ii");
    check(simd(F32, 2), "ll");
    check(simd(I32, 4), "VV");
    check(simd(I128, 1), "VV");
    check(simd(I32, 8), "S32V2");
    check(simd(F64, 8), "S64V4");
    check(simd(I8, 128), "S128V8");
}

#[test]
fn several_slots_need_an_intrinsic_type() {
    check(record(intrinsic(16), [U64, U64]), "S16l2");
    check(record(aligned(16), [U64, U64]), "S16A16");
}

#[test]
fn several_slots_need_alignment_equal_to_size() {
    check(record(intrinsic(4), [F32; 4]), "S16S16");
    check(record(intrinsic(16), [U64; 4]), "S32A32");
    check(record(intrinsic(32), [U64; 4]), "S32l4");
}

#[test]
fn several_slots_need_more_than_one_slot() {
    check(record(intrinsic(8), [U64]), "ll");
    check(record(intrinsic(8), [F32, F32]), "S8S8");
    check(record(intrinsic(16), [simd(I32, 4)]), "VV");
    check(record(intrinsic(16), [Type::array(simd(I32, 4), 1)]), "VV");
}

#[test]
fn the_first_leaf_decides_the_slot() {
    let vector = || simd(I32, 4);
    check(record(intrinsic(32), [vector(), I64.into()]), "S32V2");
    check(record(intrinsic(32), [I64.into(), vector()]), "S32l4");
    check(record(intrinsic(32), [plain([Type::array(vector(), 2)])]), "S32V2");
    check(record(intrinsic(32), [empty(), vector()]), "S32l4");
    check(record(intrinsic(16), [simd(I32, 2), simd(I32, 2)]), "S16l2");
    check(record(intrinsic(32), [enumeration(EnumRepr::C, 1, &[&[vector()]])]), "S32l4");
}

#[test]
fn ten_slots_or_more_are_refused_as_a_parameter() {
    let wide = Signature::native([I32.into(), plain([simd(I32, 64)]), simd(I32, 128)], None);
    for dialect in [Dialect::MultiSlot, Dialect::Aligned] {
        assert_eq!(encode(&wide, Target::WASM32, dialect), Err(Refusal::TooManySlots { slots: 16 }));
    }
    assert_eq!(encode(&wide, Target::WASM32, Dialect::SizeOnly).unwrap(), "viS256S512");
    assert_eq!(encoded(&Signature::native([], Some(simd(I32, 64)))), "S256");
}

#[test]
fn an_exact_wrapper_is_its_field() {
    check(plain([plain([F32])]), "ff");
    check(plain([plain([I128])]), "S16l2");
    check(union(aligned(8), [F64]), "dd");
    check(record(sized(16), [F128]), "S16l2");
}

#[test]
fn a_padded_wrapper_is_an_aggregate() {
    let shifted = Field { name: "value".into(), ty: I128.into(), offset: Some(16) };
    check(Type::named("Shifted", Body::Struct(vec![shifted]), Attributes::default()), "S32A32");
    check(record(sized(48), [I128]), "S48A48");
    check(record(aligned(32), [I128]), "S32A32");
    check(record(aligned(8), [F32]), "S8S8");
    check(union(sized(12), [F32]), "S12S12");
}

#[test]
fn only_a_sole_field_is_looked_through() {
    check(plain([F32.into(), empty()]), "S4S4");
    check(plain([Type::array(F32.into(), 1)]), "ff");
    check(union(Attributes::default(), [I32, I32]), "S4S4");
}

#[test]
fn a_wrapped_aggregate_takes_the_outer_alignment() {
    check(record(aligned(16), [plain([I64, I64])]), "S16A16");
    check(record(packed(8), [plain([I128, I128])]), "S32S32");
}

#[test]
fn fields_are_placed_as_in_c() {
    check(plain([I8, I32, I8]), "S12S12");
    check(plain([I8.into(), Type::array(I16.into(), 100)]), "S202S202");
    check(plain([I8.into(), Type::array(I64.into(), 0)]), "S8S8");
    check(union(Attributes::default(), [Type::array(I8.into(), 5), I32.into()]), "S8S8");
}

#[test]
fn packing_caps_the_alignment_of_fields() {
    check(record(packed(1), [I8, I64]), "S9S9");
    check(record(packed(2), [I8, I64, I8]), "S12S12");
    check(record(packed(8), [I8, I16]), "S4S4");
    check(record(packed(1), [I128]), "S16l2");
}

#[test]
fn any_type_of_size_zero_is_empty() {
    check(empty(), "ve");
    check(plain([Type::array(I128.into(), 0)]), "ve");
    check(record(intrinsic(32), [empty()]), "ve");
}

#[test]
fn an_enum_without_fields_is_its_tag_unless_padded() {
    check(enumeration(EnumRepr::C, 1, &[&[], &[]]), "ii");
    check(enumeration(EnumRepr::Primitive(U64), 8, &[&[]]), "ll");
    check(enumeration(EnumRepr::Primitive(I128), 1, &[&[]]), "S16l2");
    check(enumeration(EnumRepr::C, 16, &[&[]]), "S16A16");
}

#[test]
fn an_enum_with_fields_follows_its_repr() {
    let variants: &[&[Type]] = &[&[U8.into(), I16.into()], &[], &[U8.into()]];
    check(enumeration(EnumRepr::C, 1, variants), "S8S8");
    check(enumeration(EnumRepr::CWithTag(U8), 1, variants), "S6S6");
    check(enumeration(EnumRepr::Primitive(U8), 1, variants), "S4S4");
    check(enumeration(EnumRepr::C, 1, &[&[empty()]]), "S4S4");
}

#[test]
fn each_dialect_adds_its_tokens() {
    let params = [I128.into(), simd(I32, 8), plain([I128; 2]), plain([I64; 4]), simd(I32, 4), empty()];
    let signature = Signature::native(params, Some(plain([I128; 2])));
    let encoded_in = |dialect| encode(&signature, Target::WASM32, dialect).unwrap();
    assert_eq!(encoded_in(Dialect::SizeOnly), "S32S16S32S32S32Ve");
    assert_eq!(encoded_in(Dialect::MultiSlot), "S32l2V2S32S32Ve");
    assert_eq!(encoded_in(Dialect::Aligned), "S32l2V2A32S32Ve");
}

#[test]
fn hidden_parameters_come_first_and_the_entry_point_last() {
    let call = |managed, this, context, continuation| {
        encoded(&Signature { managed, hidden: Hidden { this, context, continuation }, ..echo(F64) })
    };
    assert_eq!(call(true, false, false, false), "ddp");
    assert_eq!(call(false, true, false, false), "dTd");
    assert_eq!(call(false, false, true, false), "did");
    assert_eq!(call(false, false, false, true), "dad");
    assert_eq!(call(true, true, true, true), "dTiadp");
}

#[test]
fn the_target_decides_the_size_of_pointers() {
    let pointer = Type::Pointer(Pointer::Raw);
    let mut signature = Signature::native([Scalar::CLong.into(), plain([U8, Usize])], Some(pointer));
    signature.hidden.context = true;
    let encoded_for = |target| encode(&signature, target, Dialect::Aligned);
    assert_eq!(encoded_for(Target::WASM32).unwrap(), "iiiS8");
    assert_eq!(encoded_for(WASM64).unwrap(), "lllS16");
    let refusal = Refusal::Malformed("no wasm target has pointers of 0 bytes".into());
    assert_eq!(encoded_for(Target { pointer_size: 0, ..Target::WASM32 }), Err(refusal));
}

#[test]
fn a_shared_declaration_is_visited_once() {
    let doubled = |ty: Type, _| union(Attributes::default(), [ty.clone(), ty]);
    check((0..63).fold(I32.into(), doubled), "S4S4");
}
