//! One string must mean one frame and one wasm type.
//!
//! Of two calls that share a string and differ, at least one departs from what the string raises to.
//! That one gets the finding, and names the other. The order in which they were met plays no part.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::{Compiled, Encoded, blame, calls, finding, record};
use crate::encoding::Frame;
use crate::finding::{Blame, Finding, Outcome, Rule};
use crate::model::{Type, WasmType};

/// How many of the structs that share a string a finding names.
const MAX_NAMED: usize = 8;

/// The calls that share a string, declared functions first and then by name.
struct SameString<'a> {
    calls: Vec<&'a Encoded<'a>>,
    /// What the string raises to.
    frame: Frame,
    wasm_type: WasmType,
}

/// A subset of the calls that share a string, large enough to hold a differing partner for each call that has
/// one.
struct Partners<'a> {
    /// A call that matches the string comes first.
    candidates: Vec<&'a Encoded<'a>>,
}

pub fn check(calls: &[Encoded], compiled: &Compiled, outcome: &mut Outcome) {
    let emitted = |call: &Encoded| compiled.emitted(call).and_then(Result::ok);
    let frames_differ = |a: &Encoded, b: &Encoded| !a.frame.coincides_with(&b.frame);
    let types_differ = |a: &Encoded, b: &Encoded| emitted(a).zip(emitted(b)).is_some_and(|(a, b)| a != b);

    let mut by_string = HashMap::new();
    for (string, same_string) in SameString::of(calls) {
        let SameString { calls, frame, wasm_type } = same_string;
        let of_frames = Partners::among(&calls, |call| call.frame.coincides_with(&frame), frames_differ);
        let of_types = Partners::among(&calls, |call| emitted(call) == Some(&wasm_type), types_differ);
        let conforms =
            |call: &&Encoded| call.frame.coincides_with(&frame) && emitted(call) == Some(&wasm_type);
        let structs = structs_passed(string, calls.iter().copied().filter(conforms));
        by_string.insert(string, (frame, of_frames, wasm_type, of_types, structs));
    }
    for call in calls {
        let (frame, of_frames, wasm_type, of_types, structs) = &by_string[&*call.string];
        let mut finding = if !call.frame.coincides_with(frame) {
            Some(in_frames(call, frame, of_frames.against(call, frames_differ)))
        } else {
            // With no partner this is no collision, and the check against the compiler has reported it.
            emitted(call).filter(|own| *own != wasm_type).and_then(|own| {
                let partner = of_types.against(call, types_differ)?;
                Some(in_wasm_types([(call, own), (partner, emitted(partner)?)], compiled))
            })
        };
        finding.iter_mut().for_each(|finding| finding.notes.extend(structs.clone()));
        record(outcome, finding);
    }
}

/// A note listing the structs that the calls pass, the commonest first. A single struct needs none, since the
/// partner's call shows it.
fn structs_passed<'a>(string: &str, calls: impl Iterator<Item = &'a Encoded<'a>>) -> Option<String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for ty in calls.flat_map(|call| &call.probe.call.signature.params) {
        if let Type::Named(decl) = ty {
            *counts.entry(&decl.name).or_default() += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let mut names = Vec::from_iter(counts.iter().take(MAX_NAMED).map(|(name, _)| format!("`{name}`")));
    names.extend((counts.len() > MAX_NAMED).then(|| format!("and {} more", counts.len() - MAX_NAMED)));
    (counts.len() > 1)
        .then(|| format!("the calls that `{string}` describes correctly pass {}", names.join(", ")))
}

impl<'a> SameString<'a> {
    fn of(calls: &'a [Encoded<'a>]) -> HashMap<&'a str, SameString<'a>> {
        let mut sorted: Vec<_> = calls.iter().collect();
        sorted.sort_by_key(|call| (call.probe.call.arrangement.is_some(), &call.probe.subject.name));
        let mut by_string = HashMap::new();
        for call in sorted {
            let (calls, raised) = (Vec::new(), &call.raised);
            let new = || SameString { calls, frame: raised.frame(), wasm_type: raised.wasm_type() };
            by_string.entry(&*call.string).or_insert_with(new).calls.push(call);
        }
        by_string
    }
}

impl<'a> Partners<'a> {
    fn among(
        calls: &[&'a Encoded<'a>],
        conforms: impl Fn(&Encoded) -> bool,
        differ: impl Fn(&Encoded, &Encoded) -> bool,
    ) -> Partners<'a> {
        let first = calls.iter().find(|call| conforms(call)).or(calls.first());
        let second = first.and_then(|first| calls.iter().find(|call| differ(first, call)));
        Partners { candidates: first.into_iter().chain(second).copied().collect() }
    }

    fn against(
        &self,
        call: &Encoded,
        differ: impl Fn(&Encoded, &Encoded) -> bool,
    ) -> Option<&'a Encoded<'a>> {
        self.candidates.iter().copied().find(|other| differ(call, other))
    }
}

fn in_frames(call: &Encoded, raised: &Frame, partner: Option<&Encoded>) -> Finding {
    let (name, string) = (&call.probe.subject.name, &call.string);
    let message = match partner.map(|partner| &partner.probe.subject.name) {
        Some(other) => format!("`{name}` and `{other}` share the string `{string}`, but not a frame"),
        None => format!("`{name}` does not have the frame that its string `{string}` describes"),
    };
    let mut finding = finding(call.probe, Rule::Collision, message, cause(&call.frame, raised, call));
    finding.blame = blame::of_frames(&call.frame, raised, &call.probe.call.signature);
    finding.notes.push(format!("its frame has {}", places(&call.frame)));
    if let Some(partner) = partner {
        finding.notes.push(calls::describe(partner.probe));
        finding.notes.push(format!("its frame has {}", places(&partner.frame)));
    }
    finding.notes.push(format!("a thunk made from `{string}` uses {}", places(raised)));
    finding
}

fn in_wasm_types(both: [(&Encoded, &WasmType); 2], compiled: &Compiled) -> Finding {
    let [(call, own), (partner, other)] = both;
    let message = format!(
        "`{}` and `{}` share the string `{}`, but not a wasm type",
        call.probe.subject.name, partner.probe.subject.name, call.string
    );
    let compiler = &compiled.tool.name;
    let cause = format!("{compiler} passes two types differently that have the same token");
    let mut finding = finding(call.probe, Rule::Collision, message, cause);
    finding.notes.extend([
        format!("{compiler} emits {own}"),
        calls::describe(partner.probe),
        format!("{compiler} emits {other}"),
    ]);
    let blame = vec![Blame::Difference([own.clone(), call.raised.wasm_type()])];
    Finding { tools: vec![compiled.tool.clone()], blame, ..finding }
}

/// Names the first token that is out of place, which the calls with one fault have in common.
fn cause(real: &Frame, raised: &Frame, call: &Encoded) -> String {
    let mut pairs = real.entries.iter().zip(&raised.entries);
    let astray = pairs.find(|(real, raised)| (real.offset, real.size) != (raised.offset, raised.size));
    let described = astray.and_then(|(real, raised)| {
        let lexeme = call.raised.tokens.iter().find(|lexeme| lexeme.role == raised.role)?;
        let what = if real.size == raised.size { "alignment" } else { "size" };
        Some(format!(
            "the token `{}` does not carry the type's {what}",
            call.string.get(lexeme.span.clone())?
        ))
    });
    described.unwrap_or_else(|| "the string does not have one token for each parameter".to_owned())
}

fn places(frame: &Frame) -> String {
    let offsets: Vec<_> = frame.entries.iter().map(|entry| entry.offset.to_string()).collect();
    format!("offsets [{}] and {} bytes", offsets.join(", "), frame.size)
}
