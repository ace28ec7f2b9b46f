//! Planted faults, each of which one check must catch. These run the reference compiler.

mod snapshots;

use std::sync::{Arc, LazyLock};

use super::Options;
use crate::casefile::read_cases;
use crate::encoding::compiler::Passing;
use crate::encoding::{Dialect, ENCODERS, Encode, Refusal, compiler};
use crate::finding::{Finding, Kind, Outcome};
use crate::known::{Known, Report};
use crate::model::{Cases, Layout, Origin, Signature, Source, Target, ValueType};
use crate::toolchain::{self, Toolchain};

static CLANG: LazyLock<Toolchain> = LazyLock::new(|| toolchain::reference(None).unwrap());

const WIDE: &str = r#"extern "managed" { fn wide(a: i64, x: i128, p: *mut i32); }"#;

fn cases(text: &str) -> Cases {
    let source = Source { name: "test.rs".to_owned(), text: text.to_owned(), origin: Origin::BuiltIn };
    read_cases(&Arc::new(source), Target::WASM32).unwrap()
}

fn gate(text: &str, dialect: Dialect, encoders: &[(&str, Encode)]) -> Outcome {
    super::run(
        &cases(text).into(),
        &Options {
            dialect,
            interop: false,
            toolset: &crate::toolset::Toolset::of(std::slice::from_ref(&CLANG)),
            encoders,
        },
    )
    .unwrap()
}

/// The findings when all three encoders have the same fault.
fn all_faulty(text: &str, faulty: Encode) -> Vec<Finding> {
    gate(text, Dialect::Aligned, &ENCODERS.map(|(name, _)| (name, faulty))).findings
}

fn with_replaced(signature: &Signature, from: &str, to: &str) -> Result<String, Refusal> {
    compiler::encode(signature, Target::WASM32, Dialect::Aligned).map(|string| string.replace(from, to))
}

/// The findings about strings. Running a thunk may add others.
fn messages(findings: &[Finding], kind: Kind) -> Vec<&str> {
    findings.iter().filter(|finding| finding.kind == kind).map(|finding| &*finding.message).collect()
}

#[test]
fn sound_encoders_pass() {
    let outcome = gate(WIDE, Dialect::Aligned, &ENCODERS);
    assert!(outcome.findings.is_empty(), "{:?}", outcome.findings);
    assert_eq!(outcome.signatures[0].string, "vll2ip");
}

#[test]
fn the_encoder_that_differs_is_named_in_any_position() {
    for position in 0..3 {
        let mut encoders = ENCODERS;
        encoders[position].1 = |signature, _, _| with_replaced(signature, "l2", "A16");
        let outcome = gate(WIDE, Dialect::Aligned, &encoders);
        let [finding] = &outcome.findings[..] else { panic!("{:?}", outcome.findings) };
        assert_eq!(finding.cause, format!("the `{}` encoder differs from the others", encoders[position].0));
        assert!(finding.notes.contains(&format!("{}: `vlA16ip`", encoders[position].0)));
        assert_eq!(outcome.signatures[0].string, "vll2ip");
    }
}

#[test]
fn a_known_difference_from_clang_does_not_excuse_an_encoder_that_differs() {
    let failed = |encoders: &[(&str, Encode)]| {
        let outcome = gate(r#"extern "C" { fn short(x: Simd<i32, 2>); }"#, Dialect::Aligned, encoders);
        Report::new(outcome, &Known::built_in(), false).exit_code()
    };
    let mut encoders = ENCODERS;
    assert_eq!(failed(&encoders), 0);
    encoders[1].1 = |signature, _, _| with_replaced(signature, "l", "d");
    assert_eq!(failed(&encoders), 1);
}

#[test]
fn clang_catches_a_fault_that_all_three_share() {
    let findings = all_faulty(WIDE, |signature, _, _| with_replaced(signature, "l2", "A16"));
    let finding = findings.iter().find(|finding| finding.kind == Kind::Encoder).unwrap();
    assert!(finding.message.starts_with("the string of `wide` implies a wasm type that clang"));
    assert_eq!(finding.notes[1], "`vlA16ip` implies (i32 i64 i32 i32 i32) -> ()");
    assert_eq!(finding.notes[2], "clang emits (i32 i64 i64 i64 i32 i32) -> ()");
}

#[test]
fn a_string_outside_the_grammar_is_a_finding() {
    let findings = all_faulty(WIDE, |signature, _, _| with_replaced(signature, "l2", "l10"));
    assert!(
        messages(&findings, Kind::Encoder)[0]
            .contains("`vll10ip`, a malformed signature string at character 4")
    );
}

#[test]
fn stand_ins_must_encode_back() {
    let text = r#"extern "C" { fn unsigned(x: u128); }"#;
    let findings = all_faulty(text, |signature, _, _| match signature.to_string().contains("i128") {
        true => with_replaced(signature, "l2", "A16"),
        false => with_replaced(signature, "", ""),
    });
    assert_eq!(
        messages(&findings, Kind::Encoder),
        ["the stand-ins for `unsigned` do not encode back to `vl2`"]
    );
}

#[test]
fn two_separate_slots_have_the_right_wasm_type_and_the_wrong_frame() {
    let findings = all_faulty(WIDE, |signature, _, _| with_replaced(signature, "l2", "ll"));
    assert_eq!(messages(&findings, Kind::Encoder), [""; 0]);
    let expected = "`wide` does not have the frame that its string `vlllip` describes";
    assert_eq!(messages(&findings, Kind::Collision), [expected]);
}

#[test]
fn ten_slots_are_refused_alike() {
    let outcome = gate(r#"extern "C" { fn huge(x: Simd<u8, 256>); }"#, Dialect::Aligned, &ENCODERS);
    let expected = "`huge` has no string: a parameter of 16 slots cannot be encoded: the count is one digit";
    assert_eq!(messages(&outcome.findings, Kind::Encoder), [expected]);
    assert!(outcome.signatures.is_empty());
}

#[test]
fn a_collision_names_both_in_either_order() {
    let types = "#[repr(C)] struct Longs([i64; 4]); #[repr(C)] struct Wides(i128, i128);";
    let [longs, wides] = ["fn longs(a: i64, x: Longs);", "fn wides(a: i64, x: Wides);"];
    for functions in [[longs, wides], [wides, longs]] {
        let text = format!("{types} extern \"managed\" {{ {} }}", functions.concat());
        let findings = gate(&text, Dialect::MultiSlot, &ENCODERS).findings;
        let expected = "`wides` and `longs` share the string `vlS32p`, but not a frame";
        assert_eq!(messages(&findings, Kind::Collision), [expected]);
        assert!(gate(&text, Dialect::Aligned, &ENCODERS).findings.is_empty());
    }
}

#[test]
fn two_that_both_depart_from_the_string_name_each_other() {
    let text = r#"
        #[repr(C)] struct Loose(i64, i64);
        #[repr(C, align(16))] struct Strict(i64, i64);
        extern "C" {
            fn first(a: i64, x: Strict, b: i64, y: Loose);
            fn second(a: i64, x: Strict, b: i64, y: Strict);
        }"#;
    let findings = gate(text, Dialect::MultiSlot, &ENCODERS).findings;
    let expected = ["`first` and `second`", "`second` and `first`"]
        .map(|both| format!("{both} share the string `vlS16lS16`, but not a frame"));
    assert_eq!(messages(&findings, Kind::Collision), expected);
}

#[test]
fn one_string_with_two_wasm_types_is_a_collision() {
    let text = r#"extern "C" { fn short(x: Simd<i32, 2>); fn long(x: i64); }"#;
    let findings = gate(text, Dialect::Aligned, &ENCODERS).findings;
    assert_eq!(
        messages(&findings, Kind::Collision),
        ["`short` and `long` share the string `vl`, but not a wasm type"]
    );
}

#[test]
fn a_context_does_not_collide_with_a_first_argument() {
    let text = r#"extern "managed" { #[hidden(context)] fn generic(x: i128); fn plain(c: i32, x: i128); }"#;
    let outcome = gate(text, Dialect::Aligned, &ENCODERS);
    assert!(outcome.findings.is_empty(), "{:?}", outcome.findings);
    let rows: Vec<_> = outcome.signatures.iter().map(|row| (&*row.string, &*row.offsets)).collect();
    assert_eq!(rows, [("vil2p", &[16][..]), ("vil2p", &[0, 16])]);
}

#[test]
fn types_at_the_limits_raise_no_alarm() {
    let mut text = "#[repr(C)] struct Largest([u8; 1048576]); #[repr(C)] struct N1(i128);".to_owned();
    text.extend((2..=64).map(|level| format!("#[repr(C)] struct N{level}(N{});", level - 1)));
    text += r#"extern "C" { fn inner(x: N63); }"#;
    let outcome = gate(&text, Dialect::Aligned, &ENCODERS);
    assert!(outcome.findings.is_empty(), "{:?}", messages(&outcome.findings, Kind::Encoder));
    assert_eq!(outcome.signatures.len(), 3);
}

/// A change of the format on which all three encoders could agree.
#[test]
fn encoding_an_8_aligned_struct_as_a_is_a_collision() {
    let text = "#[repr(C)] struct Loose(i64, i64); #[repr(C, align(16))] struct Strict(i64, i64);";
    let findings = all_faulty(text, |signature, _, _| with_replaced(signature, "lS16", "lA16"));
    let expected = "`Loose` and `Strict` share the string `vlA16ip`, but not a frame";
    assert_eq!(messages(&findings, Kind::Collision), [expected]);
}

/// A managed probe writes its result buffer out. If an encoder decided when, the probe would repeat its fault.
#[test]
fn a_result_that_the_encoders_misclassify_is_caught() {
    let text = r#"
        #[repr(C)] struct Wrapper(f32);
        #[repr(C)] struct Pair(i32, i32);
        extern "managed" { fn wrapper() -> Wrapper; fn pair() -> Pair; }"#;
    assert!(all_faulty(text, compiler::encode).is_empty());
    let faults: [(Encode, _, _); 2] = [
        (
            |it, target, dialect| compiler::encode_with(it, target, dialect, misses_wrappers),
            "wrapper",
            "(i32 i32) -> f32",
        ),
        (
            |it, target, dialect| compiler::encode_with(it, target, dialect, packs_pairs),
            "pair",
            "(i32 i32 i32) -> ()",
        ),
    ];
    for (faulty, subject, emitted) in faults {
        let findings = all_faulty(text, faulty);
        let is_caught =
            |it: &Finding| it.subject == subject && it.notes.contains(&format!("clang emits {emitted}"));
        assert!(findings.iter().any(is_caught), "{findings:?}");
    }
}

fn misses_wrappers(layout: &Layout) -> Passing {
    if layout.decl().is_some() { Passing::Pointer } else { compiler::classify(layout) }
}

fn packs_pairs(layout: &Layout) -> Passing {
    if layout.size == 8 { Passing::Single(ValueType::I64) } else { compiler::classify(layout) }
}

/// All three give the same wrong key, so only the wasm type or a run can show it.
#[test]
fn a_wrong_unboxing_key_is_caught() {
    let text = r#"extern "managed" { #[hidden(this = struct, context)] fn f(x: i32) -> i128; }"#;
    assert!(gate(text, Dialect::Aligned, &ENCODERS).findings.is_empty());
    let faults: [(Encode, &str); 4] = [
        (|it, _, _| with_replaced(it, "UG", "UT"), "a malformed signature string"),
        (|it, _, _| with_replaced(it, "UG", "U"), "and so calls (i32 i32 i32 i32 i32) -> ()"),
        (|it, _, _| with_replaced(it, "UG", "UM"), "corrupted in the unboxing thunk for `UM"),
        (|it, _, _| with_replaced(it, "vr", "v"), "in the unboxing thunk for `UGviiiii`"),
    ];
    for (faulty, words) in faults {
        let findings = all_faulty(text, faulty);
        assert!(matches!(&findings[..], [it] if it.message.contains(words)), "{words}: {findings:?}");
    }
}

#[test]
fn each_of_two_twins_has_its_finding() {
    let text = r#"
        #[repr(C)] struct A(i32, ()); #[repr(C)] struct B(i32, ()); #[repr(C)] struct C(i32, i32);
        extern "C" { fn a(x: A); fn b(x: B); fn c(x: C); }"#;
    let findings = gate(text, Dialect::Aligned, &ENCODERS).findings;
    assert_eq!(Vec::from_iter(findings.iter().map(|it| &*it.subject)), ["a", "b"]);
}

#[test]
fn a_twin_keeps_the_roles_of_its_own_parameters() {
    let text = r#"extern "managed" {
        fn declared(this: *mut u8, context: *mut u8, x: i32);
        #[hidden(this = struct, context)] fn hidden(x: i32);
    }"#;
    assert!(gate(text, Dialect::Aligned, &ENCODERS).findings.is_empty());
    let findings = all_faulty(text, |it, _, _| with_replaced(it, "UG", "UM"));
    assert_eq!(Vec::from_iter(findings.iter().map(|it| &*it.subject)), ["hidden"]);
}
