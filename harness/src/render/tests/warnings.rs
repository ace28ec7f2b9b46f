use serde_json::json;

use super::{at, failing, json_of, passing, word, written};
use crate::finding::{Finding, Kind};
use crate::known::tests::load;
use crate::known::{Known, Report};
use crate::model::{Origin, Scalar};
use crate::render::Format;

const EXCUSE: &str = "[[divergence]]\nkind = 'warning'\nsubject = 'Word'\nreason = 'intended'";

fn warning() -> Finding {
    Finding {
        kind: Kind::Warning,
        message: "`Word` is signed in C only".into(),
        related: Some((at("\n\ntype Word = u32;", 7..11, Origin::User), "declared in Rust here".into())),
        ..word(Origin::User, Scalar::F32)
    }
}

fn report(known: &Known, denies_warnings: bool) -> Report {
    Report { denies_warnings, ..Report::new(failing([warning()]), known, true) }
}

#[test]
fn a_warning_is_shown_in_every_format_and_passes() {
    let report = report(&Known::built_in(), false);
    assert_eq!(report.exit_code(), 0);
    for format in [Format::Human, Format::Json, Format::Junit, Format::Html] {
        let text = written(&report, format);
        assert!(text.contains(" is signed in C only") && text.contains("declared in Rust here"), "{text}");
        assert!(!text.contains("<failure") && !text.contains("error["), "{text}");
    }
    let text = written(&report, Format::Human);
    assert!(text.contains("\nwarning: `Word`") && text.contains("3 | type Word = u32;"), "{text}");
    let summary =
        "1 type: 0 passed, 0 failed, 1 with a warning\n1 check: 0 failed, 0 known, 0 skipped, 1 warning\n";
    assert!(text.ends_with(summary), "{text}");
}

#[test]
fn json_lists_a_warning_apart_from_the_findings_even_if_it_is_denied() {
    let document = json_of(&report(&Known::built_in(), true));
    assert_eq!((&document["findings"], &document["summary"]["failed"]), (&json!([]), &json!(0)));
    assert_eq!(document["warnings"][0]["subject"], "Word");
    let related = json!({ "label": "declared in Rust here", "file": "ffi.rs", "line": 3, "column": 6 });
    assert_eq!(document["warnings"][0]["related"], related);
}

#[test]
fn a_denied_warning_fails_until_it_is_known() {
    let denied = report(&Known::built_in(), true);
    assert_eq!(denied.exit_code(), 1);
    assert!(written(&denied, Format::Junit).contains("<failure"));
    assert!(written(&denied, Format::Human).contains("error[warning]"));

    let known = load(EXCUSE).unwrap();
    let excused = report(&known, true);
    assert_eq!(excused.exit_code(), 0);
    assert_eq!(json_of(&excused)["warnings"][0]["known"], true);
    assert_eq!(Report::new(passing(warning()), &known, true).stale.len(), 1);
}

#[test]
fn a_warning_hides_no_failure_of_its_subject() {
    let outcome = || failing([warning(), word(Origin::User, Scalar::F32)]);
    for known in [Known::built_in(), load(EXCUSE).unwrap()] {
        let report = Report::new(outcome(), &known, false);
        assert_eq!(report.exit_code(), 1);
        assert!(written(&report, Format::Junit).contains("<failure message=\"`Word` is corrupted"));
    }
}
