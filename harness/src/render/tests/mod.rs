mod overview;
mod warnings;

use std::sync::Arc;

use rstest::rstest;
use serde_json::{Value, json};

use super::position::Positions;
use super::{Format, write_error};
use crate::finding::{Arrangement, Call, CheckKind, Finding, Kind, Outcome, Rule, SignatureRow, Tool, Trial};
use crate::known::tests::load;
use crate::known::{Known, Report};
use crate::model::{
    Attributes, Body, Field, Location, Origin, Scalar, Signature, Skipped, Source, Target, Type,
};

const TEXT: &str = "#[repr(C)]\r\nunion Word { signed: i32, unsigned: u32 }\r\n";

fn tool(name: &str, version: &str) -> Arc<Tool> {
    Arc::new(Tool::new(name, version.parse().unwrap(), None))
}

fn at(text: &str, span: std::ops::Range<usize>, origin: Origin) -> Location {
    Location { source: Arc::new(Source { name: "ffi.rs".into(), text: text.into(), origin }), span }
}

/// rustc's union fault, if `second` is an integer.
fn word(origin: Origin, second: Scalar) -> Finding {
    let members = Field::numbered([Scalar::I32.into(), second.into()]);
    let ty = Type::named("Word", Body::Union(members), Attributes::default());
    Finding {
        cause: "clang takes a pointer and rustc passes the value".into(),
        notes: vec!["argument 0: sent 11, received 00".into()],
        location: Some(at(TEXT, 18..22, origin)),
        call: Some(Call {
            arrangement: Some(Arrangement::Alone),
            signature: Arc::new(Signature::native([ty], None)),
        }),
        tools: vec![tool("rustc", "1.96.0"), tool("clang", "22.1.8")],
        opt: Some(2),
        ..Finding::new("Word", Rule::Value, "`Word` is corrupted")
    }
}

/// The outcome in which the finding's function was tried and passed.
fn passing(Finding { subject, location, call, tools, .. }: Finding) -> Outcome {
    let trial = Trial { subject, location, call, tools: tools.into(), check: CheckKind::Pairs };
    Outcome { target: Some(Target::WASM32), checks: 1, trials: vec![trial], ..Outcome::default() }
}

fn failing(findings: impl IntoIterator<Item = Finding>) -> Outcome {
    let mut outcome = Outcome::default();
    for finding in findings {
        outcome.merge(Outcome { findings: vec![finding.clone()], ..passing(finding) });
    }
    outcome
}

fn strict_exit(outcome: Outcome, known: &Known) -> u8 {
    Report::new(outcome, known, true).exit_code()
}

fn written(report: &Report, format: Format) -> String {
    let mut out = Vec::new();
    report.write(format, &mut out, false).unwrap();
    String::from_utf8(out).unwrap()
}

fn json_of(report: &Report) -> Value {
    serde_json::from_str(&written(report, Format::Json)).unwrap()
}

fn error(message: &str, location: &Location, format: Format) -> (String, String) {
    let (mut out, mut err) = (Vec::new(), Vec::new());
    write_error(message, Some(location), format, &mut out, &mut err, false).unwrap();
    (String::from_utf8(out).unwrap(), String::from_utf8(err).unwrap())
}

#[test]
fn a_built_in_entry_excuses_its_own_fault_alone() {
    let exit =
        |finding| strict_exit(failing([word(Origin::BuiltIn, Scalar::U32), finding]), &Known::built_in());
    let fault = word(Origin::BuiltIn, Scalar::U32);
    let by = |name, version| Finding { tools: vec![tool(name, version)], ..fault.clone() };
    assert_eq!(exit(Finding { location: None, ..fault.clone() }), 0);
    assert_eq!(exit(by("rustc", "1.96.0-nightly")), 0);
    assert_eq!(exit(by("rustc", "2.0.0")), 1);
    assert_eq!(exit(by("zig", "0.17.1")), 1);
    assert_eq!(exit(Finding { kind: Kind::Layout, ..fault.clone() }), 1);
    assert_eq!(exit(Finding { call: None, ..fault.clone() }), 1);
    assert_eq!(exit(word(Origin::BuiltIn, Scalar::F32)), 1);
}

#[test]
fn a_known_fault_fails_in_a_users_file_until_a_known_file_excuses_it() {
    let outcome = || failing([word(Origin::User, Scalar::U32)]);
    let report = Report::new(outcome(), &Known::built_in(), false);
    assert_eq!(report.exit_code(), 1);
    assert!(written(&report, Format::Human).contains("this is a known fault: rustc passes"));
    assert_eq!(json_of(&report)["findings"][0]["known"], false);
    assert_eq!(strict_exit(outcome(), &load(include_str!("../../../../cases/known.toml")).unwrap()), 0);
}

#[rstest]
#[case("subject = ['other', 'Word']", 0)]
#[case("subject = 'other'", 1)]
#[case("subject = 'Word'\nvariant = '-fno-llvm'", 0)]
#[case("subject = 'Word'\nvariant = '-fllvm'", 1)]
#[case("subject = 'Word'\nversions = '<0.17'", 1)]
fn a_users_entry_is_as_narrow_as_its_keys(#[case] keys: &str, #[case] exit: u8) {
    let known =
        load(&format!("[[divergence]]\nkind = 'value'\ntoolchain = 'zig'\nreason = 'r'\n{keys}")).unwrap();
    let zig = Tool { variant: Some("-O2 -fno-llvm".into()), ..Tool::clone(&tool("zig", "0.17.1")) };
    let finding = Finding { tools: vec![Arc::new(zig)], ..word(Origin::User, Scalar::F32) };
    assert_eq!(strict_exit(failing([finding.clone()]), &known), exit);
    assert_eq!(strict_exit(passing(finding), &known), 1 - exit, "stale exactly where it would excuse");
}

#[test]
fn an_entry_is_stale_only_if_it_had_its_chance() {
    let (known, fault) = (Known::built_in(), word(Origin::BuiltIn, Scalar::U32));
    let lenient = Report::new(passing(fault.clone()), &known, false);
    assert_eq!(lenient.exit_code(), 0);
    assert!(written(&lenient, Format::Human).contains("\n\nwarning[stale]"));
    assert_eq!(json_of(&lenient)["stale"][0]["covers"], json!(["union-of-one-scalar"]));
    assert_eq!(strict_exit(passing(fault.clone()), &known), 1);

    assert_eq!(strict_exit(passing(word(Origin::User, Scalar::U32)), &known), 0);
    assert_eq!(strict_exit(passing(word(Origin::BuiltIn, Scalar::F32)), &known), 0);
    for alone in &fault.tools {
        assert_eq!(strict_exit(passing(Finding { tools: vec![alone.clone()], ..fault.clone() }), &known), 0);
    }
    let mut other_suite = passing(fault);
    other_suite.trials[0].check = CheckKind::Encoders;
    assert_eq!(strict_exit(other_suite, &known), 0);
}

#[test]
fn checking_nothing_is_no_pass() {
    let report = Report::new(Outcome::default(), &Known::built_in(), false);
    assert_eq!(report.exit_code(), 2);
    assert!(written(&report, Format::Human).contains("nothing was checked"));
    assert_eq!(json_of(&report)["error"]["message"], "nothing was checked");
}

fn mixed_report() -> Report {
    let fault = word(Origin::User, Scalar::F32);
    let reversed = Finding { tools: fault.tools.iter().rev().cloned().collect(), ..fault.clone() };
    let others = ('A'..='G').map(|name| Finding { subject: name.into(), ..fault.clone() });
    let rest = [reversed, word(Origin::BuiltIn, Scalar::U32), Finding::new("f", Rule::Trap, "`f` traps")];
    let mut outcome = failing([fault.clone(), fault.clone()].into_iter().chain(others).chain(rest));
    outcome.skipped =
        ["P", "Q"].map(|name| Skipped { subject: name.into(), reason: "generic".into() }).into();
    outcome.signatures.push(SignatureRow {
        token: None,
        is_repeat: false,
        unboxing_key: None,
        subject: "f".into(),
        string: "vll2".into(),
        params: vec!["i64".into(); 3],
        results: Vec::new(),
        offsets: vec![0, 16],
    });
    let mut known = Known::built_in();
    known.entries.truncate(1);
    Report::new(outcome, &known, false)
}

#[test]
fn people_get_one_diagnostic_for_each_cause() {
    let reason = &Known::built_in().entries[0].reason;
    let expected = format!(
        "\
tools: rustc 1.96.0, clang 22.1.8
target: wasm32-wasip1

error[value]: `Word` is corrupted
 --> ffi.rs:2:7
  |
2 | union Word {{ signed: i32, unsigned: u32 }}
  |       ^^^^
  |
  = clang takes a pointer and rustc passes the value
  = argument 0: sent 11, received 00
  = 2 more checks of `Word` fail the same way
  = also: `A`, `B`, `C`, `D`, `E`,
          `F` and `G`
  = rule `value`

error[trap]: `f` traps
 |
 = rule `trap`

subject  string  wasm type            offsets
f        vll2    (i64 i64 i64) -> ()  0 16

known: 1 check of `Word`, under `value`
       {reason}
skipped: `P` and `Q`: generic

note: the 2 errors at the top are under `value` and `trap`; `wasm-abi rules RULE` gives the usual fix
1 function and 8 types: 0 passed, 9 failed
12 checks: 11 failed, 1 known, 2 skipped
"
    );
    let text = written(&mixed_report(), Format::Human);
    assert!(text == expected, "{text}");
}

#[test]
fn a_long_table_is_left_out_beside_errors() {
    let mut report = mixed_report();
    report.signatures = vec![report.signatures[0].clone(); 6000];
    let text = written(&report, Format::Human);
    assert!(
        text.lines().count() < 40 && text.contains("`--format json` lists the 6000 signatures"),
        "{text}"
    );
    report.summary.failed = 0;
    assert_eq!(written(&report, Format::Human).matches("vll2").count(), 6000);
}

#[test]
fn scripts_get_every_finding() {
    let document = json_of(&mixed_report());
    assert_eq!(document["schema"], 1);
    assert_eq!(
        document["summary"],
        json!({ "checks": 12, "failed": 11, "known": 1, "skipped": 2, "allowed": 0 })
    );
    assert_eq!(document["findings"].as_array().unwrap().len(), 12);
    let first = json!({
        "subject": "Word", "kind": "value", "rule": "value", "path": "", "known": false, "message": "`Word` is corrupted",
        "cause": "clang takes a pointer and rustc passes the value", "reason": null,
        "notes": ["argument 0: sent 11, received 00"], "file": "ffi.rs", "line": 2, "column": 7,
        "arrangement": "alone", "toolchains": ["rustc 1.96.0", "clang 22.1.8"], "opt": 2,
    });
    assert_eq!(document["findings"][0], first);
    assert_eq!(document["skipped"][1], json!({ "subject": "Q", "reason": "generic" }));
    assert_eq!(document["signatures"][0]["offsets"], json!([0, 16]));
}

#[test]
fn an_error_under_json_is_still_one_object() {
    let location = at(TEXT, 18..22, Origin::User);
    let (out, err) = error("bad\nname", &location, Format::Json);
    let expected = json!({
        "schema": 1, "summary": { "checks": 0, "failed": 0, "known": 0, "skipped": 0, "allowed": 0 },
        "target": null, "findings": [], "warnings": [], "skipped": [], "signatures": [], "stale": [],
        "error": { "message": "bad\nname", "file": "ffi.rs", "line": 2, "column": 7 },
    });
    assert_eq!(serde_json::from_str::<Value>(&out).unwrap(), expected);
    assert!(err.starts_with("error: bad\n       name\n --> ffi.rs:2:7\n"), "{err}");
    assert_eq!(error("bad\nname", &location, Format::Human), (String::new(), err));
}

#[test]
fn long_lines_and_control_characters_are_tamed() {
    let noise = "é\u{1b}[2J\u{9b}\u{202e}\0".repeat(10_000);
    for (repeats, place) in [(0, "ffi.rs:1:1\n"), (100, "ffi.rs:1:801\n"), (1000, "ffi.rs:1:8001\n")] {
        let start = repeats * noise.len() / 10_000;
        let (_, err) = error(&noise, &at(&noise, start..noise.len(), Origin::User), Format::Human);
        assert!(err.len() < 3000 && err.contains(place), "{err}");
        assert!(!err.contains(|c: char| c == '\u{202e}' || (c.is_control() && c != '\n')));
    }
}

#[test]
fn any_span_can_be_shown() {
    for text in ["", "\n", "é\r\n\n\t漢"] {
        for (start, len) in (0..12).flat_map(|start| (0..4).map(move |len| (start, len))) {
            let (_, err) = error("bad", &at(text, start..start + len, Origin::User), Format::Human);
            assert!(err.contains("--> ffi.rs:"), "{err}");
        }
    }
}

#[test]
fn the_index_gives_the_same_positions_as_counting() {
    let text = format!("{}{}\n", "a é\r\n".repeat(100), "漢".repeat(141));
    let (start, mut positions) = (at(&text, 0..0, Origin::User), Positions::default());
    for offset in (0..=text.len()).filter(|&offset| text.is_char_boundary(offset)) {
        let location = Location { span: offset..offset, ..start.clone() };
        let position = positions.of(&location);
        assert_eq!((position.line, position.column), location.line_and_column());
    }
}

#[test]
fn many_findings_on_one_huge_line_are_all_placed() {
    let end = at(&"x".repeat(16 << 20), (16 << 20) - 1..16 << 20, Origin::User);
    let finding = Finding { location: Some(end), ..word(Origin::User, Scalar::U32) };
    let report = Report::new(failing(vec![finding; 10_000]), &Known::built_in(), false);
    assert_eq!(written(&report, Format::Json).matches("\"column\": 16777216").count(), 10_000);
    assert!(written(&report, Format::Human).len() < 2000);
}

#[rstest]
fn a_listing_is_an_indented_block_known_or_not(#[values(Origin::BuiltIn, Origin::User)] origin: Origin) {
    let finding = Finding { listing: Some("struct A;\n\nstruct B;\n".into()), ..word(origin, Scalar::U32) };
    let text = written(&Report::new(failing([finding]), &Known::built_in(), false), Format::Human);
    assert!(text.contains("        struct A;\n    ") && text.contains("        struct B;\n"), "{text}");
}
