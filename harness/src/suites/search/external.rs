//! Asks an outside encoder about many shapes, of which some may crash it.

use crate::finding::{Blame, Call, Finding, Outcome};
use crate::model::{Cases, Shape, Skipped, Subject};
use crate::pair::CheckError;
use crate::suites::encode::{self, Breakdown, Comparison, ExternalEncoder, Input};

const BREAKDOWN: &str = "the encoder stops keeping to the protocol at this call";

/// A crash is a finding on the shape that went unanswered, and the encoder is started again for the rest.
/// A hang would take too long to shrink, so its finding has no location and is the last.
pub fn ask(
    cases: Cases,
    gate: &encode::Options,
    encoder: &ExternalEncoder,
    max_starts: usize,
) -> Result<Outcome, CheckError> {
    let (mut input, mut all) = (Input::from(cases), Outcome::default());
    for _ in 0..max_starts {
        let Comparison { outcome, breakdown, .. } = encode::compare(&input, gate, encoder)?;
        all.merge(outcome);
        let Some(Breakdown { finding, at, is_hang, .. }) = breakdown else { return Ok(all) };
        all.checks += 1;
        let position = input.cases.subjects.iter().position(|subject| Some(&subject.name) == at.as_ref());
        let done = position.map_or(input.cases.subjects.len(), |position| position + 1);
        let culprit = input.cases.subjects.drain(..done).next_back().filter(|_| position.is_some());
        match culprit {
            Some(subject) if !is_hang => all.findings.push(on_shape(finding, subject)),
            culprit => {
                let listing = culprit.map(|subject| super::listing(&subject.location));
                all.findings.push(Finding { listing, ..finding });
                break;
            }
        }
        if input.cases.subjects.is_empty() {
            break;
        }
    }
    let unasked = |subject: Subject| Skipped { subject: subject.name, reason: not_asked(encoder) };
    all.skipped.extend(input.cases.subjects.into_iter().map(unasked));
    Ok(all)
}

pub fn is_breakdown(finding: &Finding) -> bool {
    finding.cause == BREAKDOWN
}

pub fn not_asked(encoder: &ExternalEncoder) -> String {
    format!("the encoder `{}` had broken down, and was not asked", encoder.name())
}

fn on_shape(finding: Finding, Subject { name, location, shape }: Subject) -> Finding {
    let call = match shape {
        Shape::Function(signature) => Some(Call { arrangement: None, signature: signature.into() }),
        Shape::Type(_) => None,
    };
    Finding {
        message: format!("at `{name}`, {}", finding.message),
        subject: name,
        cause: BREAKDOWN.to_owned(),
        location: Some(location),
        call,
        blame: vec![Blame::ELSEWHERE],
        ..finding
    }
}
