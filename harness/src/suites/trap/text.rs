//! The answer in words.

use std::io::{self, Write};

use super::answer::{Answer, BadCall, Callee, Cause, Evidence, Place, StubKind, Trap};
use super::callees::MAX_CALLEES;
use super::trace::Fault;
use crate::render::{counted, printable_line};
use crate::wasm::one_line;

const MAX_CALLERS: usize = 6;
const INSTRUMENT: &str =
    "to be sure, run a copy from `wasm-abi instrument`, whose own trace names the callee";

pub fn write_answer(answer: &Answer, out: &mut dyn Write) -> io::Result<()> {
    let mut paragraphs = Vec::from_iter(answer.traps.iter().flat_map(trap));
    paragraphs.push(answer.remarks.iter().map(|remark| format!("note: {remark}")).collect());
    for (number, lines) in paragraphs.iter().filter(|lines| !lines.is_empty()).enumerate() {
        if number > 0 {
            writeln!(out)?;
        }
        lines.iter().try_for_each(|line| writeln!(out, "{}", printable_line(line)))?;
    }
    Ok(())
}

/// Paragraphs of lines.
fn trap(Trap { message, cause, callers }: &Trap) -> Vec<Vec<String>> {
    let site = |title: String, call: Option<&Place>| {
        [title].into_iter().chain(call.into_iter().flat_map(place)).collect::<Vec<_>>()
    };
    let caller = |call: &Option<Place>| {
        call.as_ref().map_or("the program".to_owned(), |it| format!("`{}`", it.function))
    };
    let mut paragraphs = match cause {
        Cause::IndirectCall { faults, calls, other_calls } => {
            let mut paragraphs = Vec::new();
            if let Some(first) = calls.first().filter(|_| calls.len() > 1) {
                let (name, count) = (&first.place.function, calls.len() + other_calls);
                let shown =
                    if *other_calls > 0 { format!("; here are {}", calls.len()) } else { String::new() };
                paragraphs.push(vec![format!(
                    "the trace does not say which of the {count} indirect calls in `{name}` trapped{shown}"
                )]);
            }
            for call in calls {
                let title =
                    format!("`{}` calls a function pointer as {}", call.place.function, call.expected);
                paragraphs.push([site(title, Some(&call.place)), causes(call, faults)].concat());
            }
            paragraphs.push(advice(calls, faults, message.as_deref()));
            paragraphs
        }
        Cause::Stub { call, stub: kind, callee, expected } => {
            let (title, notes) = stub(*kind, callee.as_ref(), expected);
            vec![[site(format!("{} {title}", caller(call)), call.as_ref()), notes].concat()]
        }
        Cause::Instrumented { call, report } => {
            let mut lines = site(format!("{} makes a bad indirect call", caller(call)), call.as_ref());
            lines.push("the copy from `wasm-abi instrument` reports:".to_owned());
            lines.extend(report.iter().rev().map(|frame| format!("  {frame}")));
            if call.as_ref().is_none_or(|it| it.offset.is_none()) {
                lines.push(
                    "for the line of the call, pass the copy itself and a trace with offsets".to_owned(),
                );
            }
            vec![lines]
        }
    };
    let line = |it: &Place| match it.source.last() {
        Some(line) => format!("called from `{}` at {line}", it.function),
        None => format!("called from `{}`", it.function),
    };
    let mut lines = Vec::from_iter(callers.iter().take(MAX_CALLERS).map(line));
    if callers.len() > MAX_CALLERS {
        lines.push(format!("and {}", counted((callers.len() - MAX_CALLERS) as u64, "more frame")));
    }
    paragraphs.push(lines);
    paragraphs
}

fn place(Place { index, offset, source, .. }: &Place) -> Vec<String> {
    let mut lines = Vec::new();
    for (number, line) in source.iter().enumerate() {
        let name = line.function.as_ref().filter(|_| source.len() > 1).map(|name| one_line(name));
        lines.push(match (number, name) {
            (0, None) => format!("  at {line}"),
            (0, Some(name)) => format!("  at {line}, in `{name}`"),
            (_, None) => format!("  inlined at {line}"),
            (_, Some(name)) => format!("  inlined at {line}, in `{name}`"),
        });
        lines.extend(line.text.iter().filter(|_| number == 0).map(|text| format!("      {text}")));
    }
    lines.extend(offset.filter(|_| source.is_empty()).map(|it| format!("  at {it:#x}, in function {index}")));
    lines
}

fn causes(call: &BadCall, faults: &[Fault]) -> Vec<String> {
    let mut lines = match (faults, call.callees.len()) {
        ([Fault::Null], _) => vec!["the pointer is null: it was never set, or it was overwritten".to_owned()],
        ([Fault::OutOfRange], _) => {
            vec!["the pointer is out of the table's range: it is uninitialised or overwritten, or points to data".to_owned()]
        }
        ([Fault::WrongType, Fault::Null], 0) if !call.is_table_open => {
            vec![
                "the pointer is probably null, since the table has no function of another signature"
                    .to_owned(),
            ]
        }
        _ if call.is_from_host && call.is_table_open && !is_followed(call) => {
            let mut line = "the pointer comes from the host, as from `dlsym`, so the callee is probably in another module".to_owned();
            if !call.callees.is_empty() {
                line.push_str("; in this one, the likeliest are:");
            }
            vec![line]
        }
        (_, 0) => vec!["the module puts no function of another signature in the table".to_owned()],
        _ if call.tied > MAX_CALLEES && is_followed(call) => {
            vec![format!(
                "{} functions of other types reach this call, too many to tell; the likeliest are:",
                call.tied
            )]
        }
        _ if call.mismatched > MAX_CALLEES && call.callees[0].evidence > Evidence::Followed => {
            vec![format!(
                "{} functions in the table have another type, too many to tell; the likeliest are:",
                call.mismatched
            )]
        }
        _ if call.callees[0].evidence == Evidence::InTable => vec!["possible callees:".to_owned()],
        (_, 1) => vec!["likely callee:".to_owned()],
        _ => vec!["likely callees, best first:".to_owned()],
    };
    for Callee { function, ty, source, evidence, .. } in &call.callees {
        let Some(name) = function else {
            lines.extend(["  null", "      a null pointer reaches this call"].map(str::to_owned));
            continue;
        };
        let line = source.as_ref().map(|line| format!(" at {line}")).unwrap_or_default();
        lines.push(match ty {
            Some(ty) => format!("  `{name}`, defined as {ty}{line}"),
            None => format!("  `{name}`, of another module; `wasm-abi diff` on both compares its type"),
        });
        lines.extend(reason(*evidence).map(|reason| format!("      {reason}")));
    }
    let sound = Vec::from_iter(call.sound_callees.iter().map(|name| format!("`{name}`")));
    if !sound.is_empty() {
        lines.push(format!("of the right type, the pointer may hold {}", sound.join(", ")));
    }
    lines
}

/// Whether the address of a function was followed to the call.
fn is_followed(call: &BadCall) -> bool {
    call.callees.first().is_some_and(|it| it.function.is_some() && it.evidence <= Evidence::Followed)
}

fn reason(evidence: Evidence) -> Option<&'static str> {
    match evidence {
        Evidence::OnStack => Some("its address reaches this call through the calls in the trace"),
        Evidence::Followed => Some("its address reaches this call"),
        Evidence::AmongNumbers => {
            Some("its address seems to reach this call, but so do numbers that are no pointers")
        }
        Evidence::SameField => {
            Some("its address is stored at the offset that this call loads from, in some object")
        }
        Evidence::Uncallable => Some("no indirect call has its type"),
        Evidence::Named | Evidence::InTable => None,
    }
}

/// What else the trap may be, and how to be sure.
fn advice(calls: &[BadCall], faults: &[Fault], message: Option<&str>) -> Vec<String> {
    let mut lines = Vec::new();
    let Some(best) = calls.first().filter(|_| faults.contains(&Fault::WrongType)) else { return lines };
    let may_be_a_function = best.mismatched > 0 || best.is_table_open;
    match message {
        None => {
            lines.push("the trace has no message, so the pointer may also be null or out of range".to_owned())
        }
        Some(message)
            if may_be_a_function
                && faults.contains(&Fault::Null)
                && best.callees.iter().all(|it| it.function.is_some()) =>
        {
            lines.push(format!("the pointer may be null instead, for which V8 also says \"{message}\""));
        }
        Some(_) => {}
    }
    if !is_followed(best) && best.is_table_open {
        lines.push(
            "the table is open, so the callee may be a function that the host or another module added"
                .to_owned(),
        );
    }
    lines.push(INSTRUMENT.to_owned());
    lines
}

/// The end of the title, and the lines after the place.
fn stub(kind: StubKind, callee: Option<&Callee>, expected: &str) -> (String, Vec<String>) {
    let name = callee
        .and_then(|it| it.function.as_ref())
        .map_or("a function".to_owned(), |name| format!("`{name}`"));
    let line = callee.and_then(|it| it.source.as_ref()).map(|line| format!(" at {line}")).unwrap_or_default();
    let defined = callee.and_then(|it| it.ty.as_ref()).filter(|ty| *ty != expected);
    let but = match (kind, defined) {
        (StubKind::Undefined, _) => "but nothing defines it".to_owned(),
        (StubKind::Unnamed, _) => "and probably reaches one of wasm-ld's stubs, which trap".to_owned(),
        (_, Some(ty)) => format!("but it is defined as {ty}{line}"),
        (_, None) => "but it is defined with another signature".to_owned(),
    };
    let notes: &[&str] = match kind {
        StubKind::Linker => &[
            "wasm-ld sent the call to a stub that traps; correct the declaration, and link with `-Wl,--fatal-warnings`",
            "the linker's warning, or `wasm-abi diff` on the object files, shows both sides",
        ],
        StubKind::Compiler => {
            &["LLVM sent the call to a stub that traps; correct the cast or the declaration"]
        }
        StubKind::Undefined => &[
            "wasm-ld sent the call to a stub that traps; link the definition, or test a weak function's address first",
        ],
        StubKind::Unnamed => &[
            "such a stub stands in for a function that is defined with another signature, or not at all",
            "the linker's warnings, or a build that keeps its names, will say which",
        ],
    };
    (format!("calls {name} as {expected}, {but}"), notes.iter().map(ToString::to_string).collect())
}
