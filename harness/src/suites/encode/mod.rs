//! The encoder gate: what must be true before a signature string may name a thunk.
//!
//! ```text
//! subjects --> calls --> agreement --> one string each --+--> reference: the compiler's wasm type
//!                                                        +--> collision: one frame for one string
//!                                                        '--> thunks: every byte arrives
//! ```
//!
//! Each of those is one check of one call, and so gives at most one finding.

mod agreement;
mod api;
mod blame;
mod calls;
mod collision;
mod csharp;
mod external;
mod input;
mod methods;
mod reference;
pub mod request;
#[cfg(test)]
mod tests;
mod thunk;
mod thunks;
mod twins;

use std::ptr;
use std::sync::Arc;

use crate::encoding::{Dialect, ENCODERS, Encode, Frame, Raised, UnboxingKey, check_interop};
use crate::finding::{CheckKind, Finding, Outcome, Rule, SignatureRow, Trial};
use crate::model::{Cases, Error, Skipped, Subject};
use crate::pair::CheckError;
use crate::probe::{Lowering, Probe};
use crate::toolset::Toolset;
use agreement::Encoders;
pub use api::Gate;
pub use csharp::emit_csharp;
pub use external::{Breakdown, Comparison, ExternalEncoder};
pub use input::Input;
use methods::Methods;
use reference::Compiled;
pub use reference::OPT;
use request::Request;

pub struct Options<'a> {
    pub dialect: Dialect,
    /// Whether to refuse what an interop signature may not hold.
    pub interop: bool,
    /// Only its reference compiler is used.
    pub toolset: &'a Toolset,
    /// `ENCODERS`, unless a test plants a fault.
    pub encoders: &'a [(&'a str, Encode)],
}

impl<'a> Options<'a> {
    pub fn new(toolset: &'a Toolset) -> Options<'a> {
        Options { dialect: Dialect::default(), interop: false, toolset, encoders: &ENCODERS }
    }
}

/// A call that has a well-formed string.
struct Encoded<'a> {
    probe: &'a Probe<'a>,
    string: String,
    raised: Raised,
    /// Laid out from the real types.
    frame: Frame,
    /// The key of its unboxing stub, as text and taken apart, if that has the method's wasm type.
    unboxing: Option<(String, UnboxingKey)>,
}

/// Which calls the reference compiler is given.
#[derive(Clone, Copy)]
pub enum Building {
    /// Those that have a string.
    Encoded,
    /// All of them. For functions, the source is then that of the pair check, and one build can serve both.
    All,
}

pub fn run(input: &Input, options: &Options) -> Result<Outcome, CheckError> {
    run_building(input, options, Building::Encoded)
}

pub fn run_building(
    Input { cases, methods }: &Input,
    options: &Options,
    building: Building,
) -> Result<Outcome, CheckError> {
    let target = options.toolset.target();
    let mut lowering = Lowering::new(target);
    let mut outcome = Outcome { skipped: cases.skipped.clone(), ..Outcome::default() };
    let probes = probes(cases, &mut lowering, &mut outcome);

    if options.interop {
        // Any call of a case file may be an interop call. In an assembly, managed methods are not.
        let is_interop =
            |probe: &&Probe| !probe.call.signature.managed || methods.group(probe.subject).is_none();
        for probe in probes.iter().filter(is_interop) {
            let refusal = check_interop(&probe.call.signature, target).err();
            record(&mut outcome, refusal.map(|error| refused_in_interop(probe, &error)));
        }
    }
    let mut encoders = Encoders::new(options);
    let encoded: Vec<_> = probes.iter().filter_map(|probe| encoders.encode(probe, &mut outcome)).collect();

    let compiled = match building {
        Building::Encoded => {
            Compiled::build_twins_once(&encoded, options.toolset, &mut lowering, &mut outcome)?
        }
        Building::All => {
            let all = with_skipped(&probes, cases, &mut lowering);
            Compiled::build(all, options.toolset, &mut lowering, &mut outcome)?
        }
    };
    encoded.iter().try_for_each(|call| compiled.check(call, &mut outcome))?;
    collision::check(&encoded, &compiled, &mut outcome);
    thunks::check(&encoded, &compiled, &mut outcome)?;

    let listed = encoded.iter().filter(|call| calls::is_listed(call.probe));
    outcome.signatures = listed.flat_map(|call| rows(call, methods)).collect();
    let tools: Arc<[_]> = [options.toolset.reference().tool.clone()].into();
    outcome.trials.extend(probes.iter().map(|probe| Trial {
        subject: probe.subject.name.clone(),
        location: Some(probe.subject.location.clone()),
        call: Some(probe.call.clone()),
        tools: tools.clone(),
        check: CheckKind::Encoders,
    }));
    crate::reproducer::share(&mut outcome.findings);
    outcome.skipped.dedup();
    Ok(outcome)
}

/// [`run`], with other people's encoders too. They go first, so that one that cannot start costs no build.
pub fn run_with(
    input: &Input,
    options: &Options,
    external_encoders: &[ExternalEncoder],
) -> Result<Outcome, CheckError> {
    let mut theirs = Outcome::default();
    for encoder in external_encoders {
        let Comparison { mut outcome, breakdown, omissions } = compare(input, options, encoder)?;
        if outcome.checks == 0 && breakdown.is_none() && !outcome.skipped.is_empty() {
            return Ok(encoder.skipped_all(outcome));
        }
        if let Some(Breakdown { finding, unanswered, .. }) = breakdown {
            record(&mut outcome, Some(finding));
            outcome.skipped.extend(unanswered);
            outcome.skipped.dedup();
        }
        outcome.tools.push(encoder.to_string());
        outcome.remarks.extend(omissions);
        theirs.merge(outcome);
    }
    let mut outcome = run(input, options)?;
    outcome.merge(theirs);
    for Finding { path, call, blame, .. } in &mut outcome.findings {
        if let Some(call) = call {
            *path = crate::wording::of_blame(call, blame);
        }
    }
    input.methods.complete(&mut outcome);
    outcome.tools.extend(options.encoders.iter().map(|(name, _)| format!("the {name} encoder")));
    Ok(options.toolset.named_in(outcome))
}

/// One outside encoder against the built-in ones. No compiler takes part.
pub fn compare(
    Input { cases, methods }: &Input,
    options: &Options,
    encoder: &ExternalEncoder,
) -> Result<Comparison, CheckError> {
    let (target, dialect) = (options.toolset.target(), options.dialect);
    let probes = probes(cases, &mut Lowering::new(target), &mut Outcome::default());
    let call = |Probe { subject, call }: &Probe| {
        (subject.name.clone(), call.signature.clone(), methods.group(subject).cloned())
    };
    // Requests are large, so each is made only when it is sent.
    let requests =
        Vec::from_iter(probes.iter().map(call)).into_iter().map(move |(name, signature, group)| {
            let request = Request::new(&name, &signature, target, dialect);
            if let Some(group) = group { group.locate(request) } else { request }
        });
    Ok(encoder.compare(&probes, requests, methods, options)?)
}

fn probes<'a>(cases: &'a Cases, lowering: &mut Lowering, outcome: &mut Outcome) -> Vec<Probe<'a>> {
    let mut probes = Vec::new();
    for subject in &cases.subjects {
        match calls::outside_the_format(subject, lowering.target) {
            Some(reason) => skip(outcome, subject, reason),
            None => probes.extend(calls::of(subject, lowering)),
        }
    }
    probes
}

/// `probes`, with probes added for the subjects that have none, in the order of the subjects.
fn with_skipped<'a>(probes: &[Probe<'a>], cases: &'a Cases, lowering: &mut Lowering) -> Vec<Probe<'a>> {
    let mut groups = probes.chunk_by(|a, b| ptr::eq(a.subject, b.subject)).peekable();
    let of_subject = |subject: &'a Subject| match groups.next_if(|group| ptr::eq(group[0].subject, subject)) {
        Some(group) => group.to_vec(),
        None => Probe::all_of(subject, lowering),
    };
    cases.subjects.iter().flat_map(of_subject).collect()
}

/// Counts one check.
fn record(outcome: &mut Outcome, finding: Option<Finding>) {
    outcome.checks += 1;
    outcome.findings.extend(finding);
}

fn skip(outcome: &mut Outcome, subject: &Subject, reason: impl ToString) {
    outcome.skipped.push(Skipped { subject: subject.name.clone(), reason: reason.to_string() });
}

/// A finding about a call. Its first note is the call, since an arrangement is not written in any file.
fn finding(probe: &Probe, rule: Rule, message: String, cause: impl Into<String>) -> Finding {
    Finding {
        cause: cause.into(),
        notes: vec![calls::describe(probe)],
        location: Some(probe.subject.location.clone()),
        call: Some(probe.call.clone()),
        ..Finding::new(&probe.subject.name, rule, message)
    }
}

fn refused_in_interop(probe: &Probe, error: &Error) -> Finding {
    let message = format!("`{}` is refused with {error}", probe.subject.name);
    finding(probe, Rule::Rejected, message, "pass it by pointer, or in a struct that it does not fill")
}

fn row(Encoded { probe, string, raised, frame, unboxing }: &Encoded) -> SignatureRow {
    let row = SignatureRow::new(&probe.subject.name, string, &raised.wasm_type(), frame.offsets());
    SignatureRow { unboxing_key: unboxing.as_ref().map(|(key, _)| key.clone()), ..row }
}

/// One for each method that the call stands for, or else its own.
fn rows(call: &Encoded, methods: &Methods) -> Vec<SignatureRow> {
    let row = row(call);
    let Some(group) = methods.group(call.probe.subject) else { return vec![row] };
    let of_method = |(index, method): (usize, &methods::Member)| SignatureRow {
        subject: method.name.clone(),
        token: Some(method.token),
        is_repeat: index > 0,
        ..row.clone()
    };
    group.members.iter().enumerate().map(of_method).collect()
}
