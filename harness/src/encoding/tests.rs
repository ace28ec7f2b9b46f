//! The three encoders and the raiser against each other, on generated signatures.

use std::collections::BTreeSet;
use std::sync::Arc;

use rstest::rstest;

use super::{Dialect, ENCODERS, Frame, Raised, Refusal, StandIns, UnboxingKey, compiler};
use crate::casefile::read_cases;
use crate::model::{
    Asynchrony, Generator, Hidden, Layout, Layouts, MethodTraits, Origin, Scalar, Shape, Signature, Source,
    Target, Type, View, case_text,
};

const SIGNATURES: usize = 10_000;
const DIALECTS: [Dialect; 3] = [Dialect::SizeOnly, Dialect::MultiSlot, Dialect::Aligned];

fn generated(count: usize, target: Target) -> Vec<Signature> {
    let mut generator = Generator::new(target.pointer_size, target).with_dotnet_types(true);
    (0..count).map(|_| generator.signature()).collect()
}

#[rstest]
fn the_encoders_agree_byte_for_byte(#[values(4, 8)] pointer_size: u64) {
    let target = Target { pointer_size, ..Target::WASM32 };
    let mut seen = BTreeSet::new();
    for signature in generated(SIGNATURES, target) {
        for dialect in DIALECTS {
            let [first, second, third] = ENCODERS.map(|(_, encode)| encode(&signature, target, dialect));
            assert!(
                first == second && second == third,
                "{dialect:?}: compiler {first:?}, runtime {second:?}, metadata {third:?}\n{}",
                case_text("f", &signature)
            );
            match first {
                Ok(string) => seen.extend(token_kinds(&string, target)),
                Err(refusal) => {
                    assert!(matches!(refusal, Refusal::TooManySlots { slots: 10.. }), "{refusal}");
                    seen.insert("refused".to_owned());
                }
            }
        }
    }
    // Agreement on a token that never came up would be no evidence.
    let seen = Vec::from_iter(seen).join(" ");
    assert_eq!(seen, "A S T V V2 V4 V8 a d e f i l l2 l4 l8 p refused v");
}

/// The tokens of a string, without their sizes.
fn token_kinds(string: &str, target: Target) -> Vec<String> {
    let tokens = Raised::parse(string, target).unwrap().tokens.into_iter().map(|lexeme| &string[lexeme.span]);
    tokens.map(|token| if token.starts_with(['S', 'A']) { &token[..1] } else { token }.to_owned()).collect()
}

#[rstest]
fn stand_ins_encode_back_in_any_order(#[values(4, 8)] pointer_size: u64) {
    let target = Target { pointer_size, ..Target::WASM32 };
    let mut signatures = generated(SIGNATURES, target);
    let mut shuffler = Generator::new(0, target);
    for dialect in [Dialect::SizeOnly, Dialect::MultiSlot, Dialect::Aligned, Dialect::Aligned] {
        for last in 1..signatures.len() {
            signatures.swap(last, shuffler.below(last as u64 + 1) as usize);
        }
        let mut stand_ins = StandIns::default();
        for signature in &signatures {
            let Ok(string) = compiler::encode(signature, target, dialect) else { continue };
            let raised = Raised::parse(&string, target).unwrap();
            stand_ins.meet(signature, &raised);
            let stand_in = stand_ins.signature(&raised);
            assert_eq!(compiler::encode(&stand_in, target, dialect).as_ref(), Ok(&string), "{stand_in}");
            if dialect == Dialect::Aligned {
                let [real, standing] = [signature, &stand_in].map(|it| Frame::of(it, target).unwrap());
                assert!(standing.coincides_with(&raised.frame()), "{string}");
                let is_sound = real.coincides_with(&standing) || has_packed_wrapper(signature, target);
                assert!(is_sound, "{string}\n{}", case_text("f", signature));
            }
        }
    }
}

/// The one collision that the `aligned` dialect leaves: passed by value, in 16 bytes or more, but aligned to less.
fn has_packed_wrapper(signature: &Signature, target: Target) -> bool {
    let is_packed = |layout: &Layout| {
        layout.size >= 16 && layout.align < 16 && compiler::classify(layout) != compiler::Passing::Pointer
    };
    let mut layouts = Layouts::new(target, View::Declared);
    signature.params.iter().any(|ty| is_packed(&layouts.of(ty).unwrap()))
}

/// Compilers and older outside encoders get such a declaration in place of one of .NET's layouts.
#[rstest]
fn a_dotnet_struct_restated_in_c_keeps_its_size_and_its_string(#[values(4, 8)] pointer_size: u64) {
    let target = Target { pointer_size, ..Target::WASM32 };
    let mut layouts = Layouts::new(target, View::Declared);
    let mut restated = 0;
    for ty in generated(3000, target).iter().flat_map(Signature::types) {
        let layout = layouts.of(ty).unwrap();
        if layout.dotnet_layout().is_none() {
            continue;
        }
        let in_c = Type::Named(Arc::new(layout.as_c_declaration(layout.argument_align())));
        let [ours, theirs] = [ty, &in_c].map(|ty| Signature::native([ty.clone()], Some(ty.clone())));
        let case = case_text("f", &ours);
        let c_layout = layouts.of(&in_c).unwrap_or_else(|error| panic!("{error}\n{case}"));
        assert_eq!((c_layout.size, c_layout.align), (layout.size, layout.argument_align()), "{case}");
        let [ours, theirs] = [ours, theirs].map(|it| compiler::encode(&it, target, Dialect::Aligned));
        assert_eq!(ours, theirs, "{case}");
        restated += 1;
    }
    assert!(restated > 300, "{restated}");
}

#[rstest]
fn generated_signatures_are_valid_cases(#[values(4, 8)] pointer_size: u64) {
    let target = Target { pointer_size, ..Target::WASM32 };
    for signature in generated(1000, target) {
        let text = case_text("f", &signature);
        let source = Arc::new(Source { name: "generated".to_owned(), text, origin: Origin::BuiltIn });
        let cases = read_cases(&source, target).unwrap_or_else(|error| panic!("{error}\n{}", source.text));
        let shapes: Vec<_> = cases.subjects.iter().map(|subject| &subject.shape).collect();
        assert!(matches!(shapes[..], [Shape::Function(read)] if *read == signature), "{}", source.text);
    }
}

/// Three encoders can agree and all be wrong, so each rule of the format is also held to a literal.
#[rstest]
#[case::multi_slot("#[repr(C, align(16))] #[intrinsic] struct T(u64, u64);", "S16l2")]
#[case::not_intrinsic("#[repr(C, align(16))] struct T(u64, u64);", "S16A16")]
#[case::not_aligned_to_its_size("#[repr(C)] #[intrinsic] struct T(f32, f32, f32, f32);", "S16S16")]
#[case::not_wider_than_its_slot("#[repr(C)] #[intrinsic] struct T(u64);", "ll")]
#[case::exact_wrapper("#[repr(C)] #[layout(size = 16)] struct T(i128);", "S16l2")]
#[case::padded_by_size("#[repr(C)] #[layout(size = 32)] struct T(i128);", "S32A32")]
#[case::padded_by_offset("#[repr(C)] struct T(#[layout(offset = 16)] i128);", "S32A32")]
#[case::padded_by_alignment("#[repr(C, align(32))] struct T(i128);", "S32A32")]
#[case::array_of_one("#[repr(C)] struct T([[f32; 1]; 1]);", "ff")]
#[case::array_of_one_multi_slot("#[repr(C)] struct T([i128; 1]);", "S16l2")]
#[case::array_of_two("#[repr(C)] struct T([f32; 2]);", "S8S8")]
#[case::one_byte_empty("#[layout(sequential)] struct T;", "S1S1")]
#[case::empty_takes_room("#[layout(sequential)] struct E; #[repr(C)] struct T(E, f64);", "S16S16")]
#[case::size_is_a_lower_bound("#[layout(sequential, size = 2)] struct T(i32);", "ii")]
#[case::auto_caps_alignment("#[layout(auto)] struct T(i128, i128);", "S32S32")]
#[case::auto_reorders("#[layout(auto)] struct T(u8, i64, u8);", "S16S16")]
#[case::auto_puts_structs_last("#[layout(auto)] struct T([u8; 1], i64, [u8; 1], i128);", "S32S32")]
#[case::auto_rounds_a_small_struct("#[layout(auto)] struct T(u8, u8, u8);", "S4S4")]
#[case::auto_rounds_to_a_pointer("#[layout(auto)] struct T(u16, u16, u16);", "S8S8")]
#[case::auto_of_structs_alone("#[layout(auto)] struct T([u8; 3], [u8; 3]);", "S6S6")]
#[case::auto_wrapper("#[layout(auto)] struct T(u8);", "ii")]
#[case::overlap("#[layout(explicit)] struct T(i64, #[layout(offset = 4)] i32);", "S8S8")]
#[case::misaligned("#[layout(explicit)] struct T(u8, #[layout(offset = 1)] i32);", "S8S8")]
#[case::blittable_overlap("#[layout(explicit)] struct T(u8, i128);", "S16A16")]
#[case::marshalled_overlap("#[layout(explicit)] struct T(bool, i128);", "S16S16")]
#[case::as_a_field("#[layout(explicit)] struct U(bool, i128); #[repr(C)] struct T(u8, U);", "S32A32")]
#[case::generic_vector("#[repr(C, align(16))] #[intrinsic(lane = f32)] struct T(u64, u64);", "VV")]
#[case::of_native_integers("#[repr(C, align(32))] #[intrinsic(lane = usize)] struct T([u64; 4]);", "S32V2")]
#[case::of_bool("#[repr(C, align(16))] #[intrinsic(lane = bool)] struct T(u64, u64);", "S16A16")]
#[case::of_char("#[repr(C, align(32))] #[intrinsic(lane = char)] struct T([u64; 4]);", "S32A32")]
#[case::of_int128("#[repr(C, align(16))] #[intrinsic(lane = i128)] struct T(u64, u64);", "S16A16")]
#[case::short_generic_vector("#[repr(C)] #[intrinsic(lane = f32)] struct T(u64);", "ll")]
#[case::unaligned_generic_vector("#[repr(C)] #[intrinsic(lane = f32)] struct T(u64, u64);", "S16S16")]
#[case::slots_of_generic_vectors(
    "#[repr(C, align(16))] #[intrinsic(lane = u8)] struct V(u64, u64); #[repr(C, align(32))] #[intrinsic] struct T(V, V);",
    "S32V2"
)]
#[case::eight_slots("type T = Simd<u8, 128>;", "S128V8")]
#[case::sixteen_slots("type T = Simd<u8, 256>;", "refused")]
fn each_encoder_keeps_the_rule(#[case] declaration: &str, #[case] string: &str) {
    assert_each_gives(&read(&format!("{declaration} extern {{ fn f(x: T) -> T; }}")), string);
}

fn read(text: &str) -> Signature {
    let source = Arc::new(Source { name: "case".to_owned(), text: text.to_owned(), origin: Origin::BuiltIn });
    let cases = read_cases(&source, Target::WASM32).unwrap();
    let Shape::Function(signature) = &cases.subjects[0].shape else { panic!("{cases:?}") };
    signature.clone()
}

#[track_caller]
fn assert_each_gives(signature: &Signature, string: &str) {
    for (name, encode) in ENCODERS {
        let encoded = encode(signature, Target::WASM32, Dialect::Aligned);
        assert_eq!(encoded.as_deref().unwrap_or("refused"), string, "{name}");
    }
}

/// The signature is left as declared, so each encoder must apply the rule itself.
#[rstest]
#[case::plain(false, [false, false, false], "vTip")]
#[case::string_constructor(true, [false, false, false], "iip")]
#[case::flagged(false, [true, false, false], "vTaip")]
#[case::flagged_with_a_task(false, [true, true, false], "vTip")]
#[case::variant(false, [false, true, true], "vTaip")]
#[case::flagged_variant(false, [true, true, true], "vTaip")]
fn each_encoder_finds_a_methods_hidden_parameters(
    #[case] is_string_constructor: bool,
    #[case] flags: [bool; 3],
    #[case] string: &str,
) {
    let [has_flag, returns_task, is_variant] = flags;
    let asynchrony = Some(Asynchrony { has_flag, returns_task, is_variant });
    let signature = Signature {
        managed: true,
        hidden: Hidden { this: true, ..Hidden::default() },
        method: MethodTraits { is_string_constructor, asynchrony, ..MethodTraits::default() },
        ..Signature::native([Scalar::I32.into()], None)
    };
    assert_each_gives(&signature, string);
}

#[rstest]
#[case("#[hidden(this = struct)] fn f(x: i64) -> i32;", "Uiiili")]
#[case("#[hidden(this = struct)] fn f() -> Pair;", "Uvriiii")]
#[case("#[hidden(this = struct, context)] fn f(x: Pair, y: i128) -> i128;", "UGvriiiilli")]
#[case("#[hidden(this = struct, context = method, continuation)] fn f(x: Simd<u8, 32>);", "UMviiiVVi")]
fn each_encoder_gives_the_unboxing_key(#[case] function: &str, #[case] key: &str) {
    let signature = read(&format!("extern \"managed\" {{ {function} }} #[repr(C)] struct Pair(i64, i64);"));
    assert_eq!(read(&case_text("f", &signature)), signature);
    assert_each_gives(&signature.unboxing_stub().unwrap(), key);
}

#[rstest]
fn a_stub_calls_its_method_with_the_type_of_its_string(#[values(4, 8)] pointer_size: u64) {
    let target = Target { pointer_size, ..Target::WASM32 };
    for (index, mut signature) in generated(2000, target).into_iter().enumerate() {
        (signature.managed, signature.hidden.this, signature.method.is_of_struct) = (true, true, true);
        signature.method.has_method_context = index % 2 == 0;
        let (stub, dialect) = (signature.unboxing_stub().unwrap(), DIALECTS[index % 3]);
        let [first, second, third] = ENCODERS.map(|(_, encode)| encode(&stub, target, dialect));
        assert!(first == second && second == third, "{:?}\n{signature}", [first, second, third]);
        let Ok(key) = first else { continue };
        let string = compiler::encode(&signature, target, dialect).unwrap();
        let called = UnboxingKey::parse(&key, target).unwrap().method_type(target);
        assert_eq!(called, Raised::parse(&string, target).unwrap().wasm_type(), "{key} {string}");
    }
}

#[rstest]
#[case("U", 1)]
#[case("UGMviii", 2)]
#[case("Uiriiii", 2)]
#[case("UviiS8i", 4)]
#[case("Uvié", 3)]
#[case("Uv", 2)]
#[case("Uvii", 4)]
#[case("Uvriii", 6)]
#[case("Uvlii", 2)]
#[case("Uviiid", 5)]
fn a_malformed_key_is_located(#[case] key: &str, #[case] position: usize) {
    assert_eq!(UnboxingKey::parse(key, Target::WASM32).unwrap_err().position, position);
}
