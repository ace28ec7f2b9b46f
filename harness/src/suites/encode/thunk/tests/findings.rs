//! What the gate makes of a run that fails.

use super::{CLANG, cases};
use crate::encoding::{Dialect, ENCODERS, Encode, compiler};
use crate::finding::{Finding, Kind};
use crate::suites::encode::{Options, run};

fn only_finding(text: &str, dialect: Dialect, encoders: &[(&str, Encode)]) -> Finding {
    let options = Options {
        dialect,
        interop: false,
        toolset: &crate::toolset::Toolset::of(std::slice::from_ref(&CLANG)),
        encoders,
    };
    let [finding] = run(&cases(text).into(), &options).unwrap().findings.try_into().unwrap();
    finding
}

#[test]
fn a_collision_carries_the_bytes_and_is_reported_once() {
    let text = r#"#[repr(C)] struct Two(i128, i128); extern "C" { fn f(a: i64, x: Two); }"#;
    for dialect in [Dialect::SizeOnly, Dialect::MultiSlot] {
        let finding = only_finding(text, dialect, &ENCODERS);
        assert_eq!(finding.kind, Kind::Collision);
        let evidence = finding.notes.last().unwrap();
        assert!(evidence.starts_with("through the area-to-call thunk, argument 1: sent 19 1a"), "{evidence}");
        assert!(evidence.ends_with("received a5 a5 a5 a5 a5 a5 a5 a5 19 1a 1b 1c 1d 1e 1f 20"), "{evidence}");
    }
}

#[test]
fn a_short_size_has_the_right_frame_and_loses_a_byte() {
    let short: Encode = |signature, target, dialect| {
        compiler::encode(signature, target, dialect).map(|string| string.replace("S13", "S12"))
    };
    let text = r#"#[repr(C)] struct Odd([u8; 13]); extern "C" { fn f(x: Odd); }"#;
    let finding = only_finding(text, Dialect::Aligned, &[("short", short)]);
    assert_eq!(finding.kind, Kind::Value);
    assert_eq!(finding.message, "`f` is corrupted in the call-to-area thunk for `vS12`");
}

#[test]
fn a_value_that_the_string_takes_for_a_pointer_is_the_encoders_fault() {
    let text = r#"#[repr(C)] struct One(i32, ()); extern "C" { fn f(x: One); }"#;
    let finding = only_finding(text, Dialect::Aligned, &ENCODERS);
    assert_eq!(finding.kind, Kind::Encoder);
    assert!(finding.cause.ends_with("whether an i32 is a value or a pointer to it"), "{}", finding.cause);
}
