//! The encoders against each other, and against the stand-ins that their string raises to.
//!
//! No finding here names a tool, so that no known fault of a compiler can excuse it.

use super::{Encoded, Options, finding, record, skip};
use crate::encoding::{Dialect, Encode, Frame, Raised, Refusal, StandIns, UnboxingKey};
use crate::finding::{Blame, Finding, Outcome, Rule};
use crate::model::{Signature, Target};
use crate::probe::Probe;

pub type Answer = Result<String, Refusal>;

/// The encoders, with the structs that they have met.
pub struct Encoders<'a> {
    encoders: &'a [(&'a str, Encode)],
    target: Target,
    dialect: Dialect,
    stand_ins: StandIns,
}

/// Each encoder's name and answer.
pub struct Answers<'a>(Vec<(&'a str, Answer)>);

impl<'a> Encoders<'a> {
    pub fn new(options: &'a Options<'a>) -> Encoders<'a> {
        Encoders::of(options.encoders, options.toolset.target(), options.dialect)
    }

    pub fn of(encoders: &'a [(&'a str, Encode)], target: Target, dialect: Dialect) -> Encoders<'a> {
        Encoders { encoders, target, dialect, stand_ins: StandIns::default() }
    }

    pub fn ask(&self, signature: &Signature) -> Answers<'a> {
        let ask = |&(name, encode): &(&'a str, Encode)| (name, encode(signature, self.target, self.dialect));
        Answers(self.encoders.iter().map(ask).collect())
    }

    /// Checks a call. If the encoders differ, it goes on with the string that most of them gave.
    pub fn encode<'p>(&mut self, probe: &'p Probe<'p>, outcome: &mut Outcome) -> Option<Encoded<'p>> {
        let (signature, target) = (&*probe.call.signature, self.target);
        let name = &probe.subject.name;
        let answers = self.ask(signature);
        let disagreement = answers.disagreement(probe);
        let mut fail = |message, cause: &str, blame| {
            let agreed = || Finding { blame: vec![blame], ..finding(probe, Rule::Encoder, message, cause) };
            let finding = disagreement.clone().unwrap_or_else(agreed);
            record(outcome, Some(finding));
            None
        };
        let string = match answers.majority()? {
            Ok(string) => string.clone(),
            Err(refusal) => {
                return fail(
                    format!("`{name}` has no string: {refusal}"),
                    "all the encoders refuse it for the same reason",
                    if matches!(refusal, Refusal::TooManySlots { .. }) {
                        Blame::NoString
                    } else {
                        Blame::ELSEWHERE
                    },
                );
            }
        };
        let raised = match Raised::parse(&string, target) {
            Ok(raised) => raised,
            Err(error) if error.is_limit() && disagreement.is_none() => {
                skip(outcome, probe.subject, error.flaw);
                return None;
            }
            Err(error) => {
                let message = format!("`{name}` is encoded as `{string}`, a {error}");
                return fail(
                    message,
                    "the encoders agree on a string that is outside the grammar",
                    Blame::ELSEWHERE,
                );
            }
        };
        let frame = Frame::of(signature, target).map_err(|error| skip(outcome, probe.subject, error)).ok()?;
        self.stand_ins.meet(signature, &raised);
        let mut call = Encoded { probe, string, raised, frame, unboxing: None };
        let key_fault = self.add_unboxing_key(&mut call);
        record(outcome, disagreement.or_else(|| self.round_trip(&call)).or(key_fault));
        Some(call)
    }

    /// A stub must call its method with the wasm type of the method's string, which the compiler then confirms.
    fn add_unboxing_key(&self, call: &mut Encoded) -> Option<Finding> {
        let (probe, expected) = (call.probe, call.raised.wasm_type());
        let answers = self.ask(&probe.call.signature.unboxing_stub()?);
        let fault = match answers.majority()? {
            Err(refusal) => Some(format!("has no key: {refusal}")),
            Ok(text) => match UnboxingKey::parse(text, self.target) {
                Err(error) => Some(format!("has the key `{text}`, a {error}")),
                Ok(key) if key.method_type(self.target) != expected => Some(format!(
                    "has the key `{text}`, and so calls {}, but `{}` implies {expected}",
                    key.method_type(self.target),
                    call.string
                )),
                Ok(key) => {
                    call.unboxing = Some((text.clone(), key));
                    None
                }
            },
        };
        answers.disagreement(probe).or_else(|| {
            let message = format!("the unboxing stub of `{}` {}", probe.subject.name, fault?);
            let cause = "the encoders agree on a key whose stub cannot call the method";
            Some(Finding { blame: vec![Blame::ELSEWHERE], ..finding(probe, Rule::Encoder, message, cause) })
        })
    }

    /// Tries the structs that were met and made-up ones, so that the verdict does not depend on the order.
    fn round_trip(&self, call: &Encoded) -> Option<Finding> {
        let Encoded { probe, string, raised, .. } = call;
        [&self.stand_ins, &StandIns::default()].into_iter().find_map(|stand_ins| {
            let signature = stand_ins.signature(raised);
            let answers = self.ask(&signature);
            answers.0.iter().find(|(_, answer)| answer.as_ref() != Ok(string))?;
            let message =
                format!("the stand-ins for `{}` do not encode back to `{string}`", probe.subject.name);
            let cause = "a thunk that is compiled from the stand-ins would get another name";
            let mut finding = finding(probe, Rule::Encoder, message, cause);
            finding.notes.push(format!("the stand-ins: {signature}"));
            finding.notes.extend(answers.notes());
            finding.blame.push(Blame::ELSEWHERE);
            Some(finding)
        })
    }
}

impl Answers<'_> {
    /// The most common answer, and the earliest of equally common ones.
    pub fn majority(&self) -> Option<&Answer> {
        let answers = || self.0.iter().map(|(_, answer)| answer);
        answers().rev().max_by_key(|&answer| answers().filter(|&other| other == answer).count())
    }

    fn disagreement(&self, probe: &Probe) -> Option<Finding> {
        let majority = self.majority()?;
        let minority: Vec<_> = self.0.iter().filter(|(_, answer)| answer != majority).collect();
        let cause = match minority.as_slice() {
            [] => return None,
            [(name, _)] => format!("the `{name}` encoder differs from the others"),
            _ => "no two encoders agree".to_owned(),
        };
        let message = format!("the encoders disagree on `{}`", probe.subject.name);
        let mut finding = finding(probe, Rule::Encoder, message, cause);
        finding.notes.extend(self.notes());
        finding.blame.push(Blame::ELSEWHERE);
        Some(finding)
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, answer)| match answer {
            Ok(string) => format!("{name}: `{string}`"),
            Err(refusal) => format!("{name} refuses: {refusal}"),
        })
    }
}
