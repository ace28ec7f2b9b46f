use rstest::rstest;
use serde_json::json;

use super::{failing, json_of, passing, word, written};
use crate::finding::{Coverage, Finding, Outcome};
use crate::known::{Known, Report};
use crate::model::{Origin, Scalar};
use crate::render::Format;

fn report() -> Report {
    let fault = word(Origin::User, Scalar::F32);
    let function = |name: &str| passing(Finding { subject: name.into(), call: None, ..fault.clone() });
    let mut outcome = failing([fault.clone(), fault.clone()]);
    outcome.merge(Outcome { coverage: Some(Coverage { declared: 2, checked: 1 }), ..function("f") });
    outcome.merge(Outcome { coverage: Some(Coverage { declared: 3, checked: 1 }), ..function("g") });
    Report::new(outcome, &Known::built_in(), false)
}

#[rstest]
fn a_report_says_what_was_compared(#[values(Format::Human, Format::Junit, Format::Html)] format: Format) {
    let text = written(&report(), format).replace("&apos;", "'");
    for line in [
        "tools: rustc 1.96.0, clang 22.1.8",
        "target: wasm32-wasip1",
        "2 of the bindings' 5 functions were checked",
        "2 functions and 1 type: 2 passed, 1 failed",
    ] {
        assert!(text.contains(line), "no {line:?} in {text}");
    }
}

#[test]
fn json_has_the_target_and_the_coverage() {
    let document = json_of(&report());
    assert_eq!(document["target"], "wasm32-wasip1");
    assert_eq!(document["coverage"], json!({ "declared": 5, "checked": 2 }));
}

#[test]
fn a_subject_that_no_pair_ran_has_not_passed() {
    let finding = word(Origin::User, Scalar::F32);
    let mut outcome = passing(finding.clone());
    for caller in &finding.tools {
        outcome
            .untried
            .extend(finding.tools.iter().map(|callee| ("Word".into(), [caller.clone(), callee.clone()])));
    }
    let text = written(&Report::new(outcome, &Known::built_in(), false), Format::Human);
    assert!(text.contains("1 type: 0 passed, 0 failed, 1 not run"), "{text}");
}
