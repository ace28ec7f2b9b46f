//! Other people's encoders, compared with the built-in ones.

use std::fmt;

use super::agreement::Answer;
use super::protocol::{ProtocolFailure, Session};
use super::request::Request;
use super::{Encoders, Options, blame, calls, finding, record};
use crate::encoding::Raised;
use crate::finding::{Blame, Finding, Kind, Outcome};
use crate::model::Target;
use crate::probe::Probe;
use crate::toolchain::ToolError;

/// A string, or the reason why the call has none.
pub type Reply = Result<String, String>;

pub enum ExternalEncoder {
    /// As the user wrote it.
    Command(String),
    Function {
        name: String,
        encode: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    },
}

impl fmt::Debug for ExternalEncoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ExternalEncoder::Command(name) | ExternalEncoder::Function { name, .. }) = self;
        name.fmt(f)
    }
}

/// Characters of an external encoder's text that a finding quotes.
const MAX_QUOTE: usize = 200;
/// Lines of a program's standard error that a finding quotes.
const MAX_STDERR_LINES: usize = 8;

pub fn check(
    external_encoders: &[ExternalEncoder],
    probes: &[Probe],
    options: &Options,
) -> Result<Outcome, ToolError> {
    let (encoders, mut outcome) = (Encoders::new(options), Outcome::default());
    let (target, dialect) = (options.toolset.target(), options.dialect);
    for encoder in external_encoders {
        let (ExternalEncoder::Command(name) | ExternalEncoder::Function { name, .. }) = encoder;
        outcome.tools.push(format!("the encoder `{name}`"));
        let calls: Vec<_> =
            probes.iter().map(|it| (it.subject.name.clone(), it.call.signature.clone())).collect();
        let requests = calls
            .into_iter()
            .map(move |(subject, signature)| Request::new(&subject, &signature, target, dialect));
        let mut compare = |name: &str, probe: &Probe, reply: Reply| {
            let answers = encoders.ask(&probe.call.signature);
            record(
                &mut outcome,
                answers.majority().and_then(|ours| difference(name, probe, ours, &reply, target)),
            );
        };
        match encoder {
            ExternalEncoder::Function { name, encode } => {
                probes
                    .iter()
                    .zip(requests)
                    .for_each(|(probe, request)| compare(name, probe, encode(&request)));
            }
            ExternalEncoder::Command(command) => {
                let mut session = Session::start(command, requests)?;
                let answered =
                    probes.iter().try_for_each(|probe| session.reply().map(|it| compare(command, probe, it)));
                let failure = answered.and_then(|()| session.end()).err();
                record(
                    &mut outcome,
                    failure.map(|failure| protocol_finding(command, &failure, session, probes)),
                );
            }
        }
    }
    Ok(outcome)
}

fn difference(
    encoder: &str,
    probe: &Probe,
    ours: &Answer,
    theirs: &Reply,
    target: Target,
) -> Option<Finding> {
    let name = &probe.subject.name;
    let (message, fault) = match (ours, theirs) {
        (Ok(ours), Ok(theirs)) if ours == theirs => return None,
        (Err(_), Err(_)) => return None,
        (Ok(ours), Ok(theirs)) => (
            format!("`{name}` is `{ours}`, but `{encoder}` says `{}`", clipped(theirs)),
            "gives another string",
        ),
        (Ok(ours), Err(reason)) => (
            format!("`{name}` is `{ours}`, but `{encoder}` refuses it: {}", clipped(reason)),
            "refuses a call that has a string",
        ),
        (Err(refusal), Ok(theirs)) => (
            format!("`{encoder}` says `{}` for `{name}`, but {refusal}", clipped(theirs)),
            "gives a string for a call that has none",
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
        ..finding(probe, Kind::Encoder, message, format!("the encoder `{encoder}` {fault}"))
    })
}

/// Its subject is the command, so that excusing a function cannot excuse all that went unanswered after it.
fn protocol_finding(command: &str, failure: &ProtocolFailure, session: Session, probes: &[Probe]) -> Finding {
    let answered = session.answered();
    let mut notes = vec![format!("it answered {answered} of {} requests", probes.len())];
    notes.extend(probes.get(answered).map(|probe| format!("the next was {}", calls::describe(probe))));
    notes.extend(failure.line().map(|line| format!("it wrote: {}", clipped(line.trim_end()))));
    let stderr = session.stderr_tail();
    let lines: Vec<_> = stderr.lines().filter(|line| !line.trim().is_empty()).collect();
    let tail = lines.iter().skip(lines.len().saturating_sub(MAX_STDERR_LINES));
    notes.extend(tail.map(|line| format!("stderr: {}", clipped(line))));
    Finding { notes, ..Finding::new(command, Kind::Encoder, format!("the encoder `{command}` {failure}")) }
}

fn clipped(text: &str) -> String {
    let mut characters = text.chars();
    let start: String = characters.by_ref().take(MAX_QUOTE).collect();
    if characters.next().is_some() { start + "..." } else { start }
}
