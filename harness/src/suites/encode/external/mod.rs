//! Other people's encoders, compared with the built-in ones.

mod details;
mod difference;
mod name;
mod protocol;

use std::fmt;

use super::agreement::Answer;
use super::request::{Reply, Request};
use super::{Encoders, Methods, Options, blame, calls, finding, record};
use crate::encoding::Raised;
use crate::finding::{Blame, Finding, Outcome, Rule};
use crate::model::{Skipped, Target};
use crate::probe::Probe;
use crate::toolchain::ToolError;
use details::{Details, Tally};
use protocol::{ProtocolFailure, Session};

/// Characters of an external encoder's text that a finding quotes.
const MAX_QUOTE: usize = 200;
/// Lines of a program's standard error that a finding quotes.
const MAX_STDERR_LINES: usize = 8;

pub struct ExternalEncoder {
    /// Short, since every finding repeats it.
    name: String,
    implementation: Implementation,
}

enum Implementation {
    /// As the user wrote it.
    Command(String),
    Function(Box<dyn Fn(&Request) -> Reply + Send + Sync>),
}

/// What came of asking one encoder about some calls.
#[derive(Default)]
pub struct Comparison {
    /// A check for each call that it answered, and a line for each subject that it skipped.
    pub outcome: Outcome,
    pub breakdown: Option<Breakdown>,
    /// A remark on what its replies left out.
    pub omissions: Option<String>,
}

/// A program stopped keeping to the protocol, so the calls after that went unanswered.
pub struct Breakdown {
    /// Its subject is the command, so that a known divergence for one function cannot excuse all the
    /// unanswered calls.
    pub finding: Finding,
    /// The subject of the first unanswered call.
    pub at: Option<String>,
    /// The subjects of all of them. The report names these even if the finding is allowed or known.
    pub unanswered: Vec<Skipped>,
    pub is_hang: bool,
}

impl ExternalEncoder {
    pub fn function(
        name: String,
        encode: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> ExternalEncoder {
        ExternalEncoder { name, implementation: Implementation::Function(Box::new(encode)) }
    }

    /// It gets a name that none of the `others` has.
    pub fn command(command: String, others: &[ExternalEncoder]) -> ExternalEncoder {
        let mut name = name::short(&command);
        if others.iter().any(|other| other.name == name) {
            name += &format!(" #{}", others.len() + 1);
        }
        ExternalEncoder { name, implementation: Implementation::Command(command) }
    }

    pub fn commands(commands: &[String]) -> Vec<ExternalEncoder> {
        let mut encoders = Vec::new();
        for command in commands {
            encoders.push(ExternalEncoder::command(command.clone(), &encoders));
        }
        encoders
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// There is a request for each probe, in the same order.
    pub(super) fn compare(
        &self,
        probes: &[Probe],
        requests: impl Iterator<Item = Request> + Send + 'static,
        methods: &Methods,
        options: &Options,
    ) -> Result<Comparison, ToolError> {
        let (encoders, mut outcome) = (Encoders::new(options), Outcome::default());
        let mut tally = Tally::default();
        let mut judge = |probe: &Probe, reply| {
            let (theirs, details) = match reply {
                Reply::String(string) => (Ok(string), Details::default()),
                Reply::Detailed { string, offsets, unboxing_key } => {
                    (Ok(string), Details { offsets, unboxing_key })
                }
                Reply::Refused(reason) => (Err(reason), Details::default()),
                Reply::Skipped(reason) => {
                    let reason =
                        format!("the encoder `{}` cannot express it: {}", self.name, clipped(&reason));
                    let skipped = |name: &str| Skipped { subject: name.to_owned(), reason: reason.clone() };
                    return outcome.skipped.extend(methods.names(probe.subject).into_iter().map(skipped));
                }
            };
            let (answers, target) = (encoders.ask(&probe.call.signature), options.toolset.target());
            let finding = answers.majority().and_then(|ours| self.wrong_answer(probe, ours, &theirs, target));
            let compare_details = || {
                let string = theirs.as_ref().ok()?;
                tally.count(&details, &probe.call.signature);
                details
                    .wrong_offsets(&self.name, probe, string, target)
                    .or_else(|| details.wrong_key(&self.name, probe, &encoders))
            };
            record(&mut outcome, finding.or_else(compare_details));
        };
        let breakdown = match &self.implementation {
            Implementation::Function(encode) => {
                probes.iter().zip(requests).for_each(|(probe, request)| judge(probe, encode(&request)));
                None
            }
            Implementation::Command(command) => {
                let mut session = Session::start(command, requests)?;
                let answered = probes.iter().try_for_each(|probe| session.reply().map(|it| judge(probe, it)));
                let failure = answered.and_then(|()| session.end()).err();
                failure.map(|failure| self.breakdown(command, &failure, session, probes, methods))
            }
        };
        outcome.skipped.dedup();
        Ok(Comparison { outcome, breakdown, omissions: tally.remark(&self.name) })
    }

    /// The outcome of a run in which it skipped every request: nothing was checked, whatever else was.
    pub fn skipped_all(&self, outcome: Outcome) -> Outcome {
        let remarks = vec![format!("the encoder `{}` skipped every request", self.name)];
        Outcome { tools: vec![self.to_string()], skipped: outcome.skipped, remarks, ..Outcome::default() }
    }

    fn wrong_answer(
        &self,
        probe: &Probe,
        ours: &Answer,
        theirs: &Result<String, String>,
        target: Target,
    ) -> Option<Finding> {
        let (encoder, name) = (&self.name, &probe.subject.name);
        let (message, fault) = match (ours, theirs) {
            (Ok(ours), Ok(theirs)) if ours == theirs => return None,
            (Err(_), Err(_)) => return None,
            (Ok(ours), Ok(theirs)) => (
                format!("`{name}` is `{ours}`, but `{encoder}` says `{}`", clipped(theirs)),
                difference::describe(ours, theirs),
            ),
            (Ok(ours), Err(reason)) => (
                format!("`{name}` is `{ours}`, but `{encoder}` refuses it: {}", clipped(reason)),
                "refuses a call that has a string".to_owned(),
            ),
            (Err(refusal), Ok(theirs)) => (
                format!("`{encoder}` says `{}` for `{name}`, but {refusal}", clipped(theirs)),
                "gives a string for a call that has none".to_owned(),
            ),
        };
        let raise = |string: &String| Raised::parse(string, target).ok();
        let blame = match (ours.as_ref().ok().and_then(raise), theirs.as_ref().map(raise)) {
            (Some(ours), Ok(Some(theirs))) => blame::of_tokens(&ours, &theirs, &probe.call.signature),
            (_, Err(_)) => Vec::new(),
            _ => vec![Blame::ELSEWHERE],
        };
        Some(Finding {
            blame,
            ..finding(probe, Rule::Encoder, message, format!("the encoder `{encoder}` {fault}"))
        })
    }

    fn breakdown(
        &self,
        command: &str,
        failure: &ProtocolFailure,
        session: Session,
        probes: &[Probe],
        methods: &Methods,
    ) -> Breakdown {
        let answered = session.answered();
        let next = probes.get(answered);
        let mut notes = vec![format!("it answered {answered} of {} requests", probes.len())];
        notes.extend(next.map(|probe| format!("the next was {}", calls::describe(probe))));
        notes.extend(failure.line().map(|line| format!("it wrote: {}", clipped(line.trim_end()))));
        let stderr = session.stderr_tail();
        let lines: Vec<_> = stderr.lines().filter(|line| !line.trim().is_empty()).collect();
        let tail = lines.iter().skip(lines.len().saturating_sub(MAX_STDERR_LINES));
        notes.extend(tail.map(|line| format!("stderr: {}", clipped(line))));
        let message = format!("the encoder `{}` {failure}", self.name);
        let reason = format!("the encoder `{}` stopped before it answered", self.name);
        let names = probes.iter().skip(answered).flat_map(|probe| methods.names(probe.subject));
        let unanswered = names.map(|name| Skipped { subject: name.to_owned(), reason: reason.clone() });
        Breakdown {
            unanswered: unanswered.collect(),
            finding: Finding { notes, ..Finding::new(command, Rule::Encoder, message) },
            at: next.map(|probe| probe.subject.name.clone()),
            is_hang: matches!(failure, ProtocolFailure::Hung(_)),
        }
    }
}

/// As a report's heading lists it.
impl fmt::Display for ExternalEncoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the encoder `{}`", self.name)?;
        match &self.implementation {
            Implementation::Command(command) if *command != self.name => write!(f, " ({command})"),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for ExternalEncoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn clipped(text: &str) -> String {
    let mut characters = text.chars();
    let start: String = characters.by_ref().take(MAX_QUOTE).collect();
    if characters.next().is_some() { start + "..." } else { start }
}
