//! Calls that failed.

use std::sync::Arc;

use super::{Reached, Topic, paths, place};
use crate::call::{Convention, Disagreement, Failure, Mismatch, Passing, SplitVectors, Symptom};
use crate::finding::{ByteMap, Finding, Path, Rule, SeenIn, Tool};
use crate::model::{Layout, Measures, Parts, ValueType};
use crate::probe::Role;

/// The differing numbers of one type that are listed.
const MAX_MEASURES: usize = 4;

pub fn of_failure(topic: &Topic, failure: &Failure) -> Finding {
    let Failure { symptom, tools: [caller, callee], wasm_types: [import, export], .. } = failure;
    let subject = topic.as_subject();
    let between = |what: &str| format!("{subject} has different {what} in {caller} and {callee}");
    let in_call = |verb: &str| format!("{subject} {verb} a call from {caller} to {callee}");
    let (rule, message) = match symptom {
        Symptom::Rejected { tool, .. } => {
            (Rule::Rejected, format!("{tool} cannot compile {}", topic.as_object()))
        }
        Symptom::Signature(_) => (Rule::Signature, between("wasm signatures")),
        Symptom::Layout(_) => (Rule::Layout, between("layouts")),
        Symptom::Value { .. } => (Rule::Value, in_call("is corrupted in")),
        Symptom::Effect(_) => (Rule::Effect, in_call("breaks an ABI rule in")),
        Symptom::Trap(_) => (Rule::Trap, in_call("traps in")),
    };
    let roles = failure.roles.iter().filter(|_| !matches!(topic.reaches, Some(Reached::Bitfield(_))));
    let whole = topic.finding(rule, message, failure.call.arrangement.map(|it| it.to_string()));
    let seen = [(SeenIn::Import, import), (SeenIn::Export, export)];
    let mut finding = Finding {
        path: paths::of_values(&whole.path, roles.map(key)),
        call: Some(failure.call.clone()),
        blame: failure.blame.clone(),
        tools: failure.tools.to_vec(),
        opt: Some(failure.opt),
        wasm_types: seen.into_iter().filter_map(|(seen_in, ty)| Some((seen_in, ty.clone()?))).collect(),
        ..whole
    };

    let passing = passing(failure);
    match symptom {
        Symptom::Rejected { tool, error, split } => {
            (finding.cause, finding.tools) = (without_quotations(error), vec![tool.clone()]);
            finding.notes.push(format!("{}: {error}", tool.name));
            finding.notes.extend(split.as_ref().map(split_vectors));
        }
        Symptom::Signature(layouts) => {
            let otherwise = "the compilers lower the parameters or the result to different wasm types";
            finding.cause = passing.unwrap_or(otherwise.to_owned());
            finding.notes.extend(import.as_ref().map(|ty| format!("{caller} imports {ty}")));
            finding.notes.extend(export.as_ref().map(|ty| format!("{callee} exports {ty}")));
            layouts.iter().for_each(|layouts| add_layouts(&mut finding, layouts, &failure.tools));
        }
        Symptom::Layout(None) => {}
        Symptom::Layout(Some(layouts)) => {
            add_layouts(&mut finding, layouts, &failure.tools);
            finding.byte_map = Some(Arc::new(ByteMap::of_layouts(&layouts.layout, &layouts.measures)));
        }
        Symptom::Value { mismatch, .. } if let Some(Reached::Bitfield(path)) = topic.reaches => {
            add_bitfield(&mut finding, path, mismatch);
        }
        Symptom::Value { mismatch, layout, trap } => {
            finding.cause = match passing {
                Some(cause) => format!("{cause}; the wasm signatures match, so the linker does not warn"),
                None => "the wasm signatures match, but the bytes received differ from those sent".to_owned(),
            };
            add_bytes(&mut finding, mismatch, layout.as_deref());
            finding
                .notes
                .extend(trap.as_ref().map(|it| format!("with other test values the call traps: {it}")));
            finding.notes.extend(import.as_ref().map(|ty| format!("both have the wasm signature {ty}")));
        }
        Symptom::Effect(effect) => {
            finding.cause = effect.rule().to_owned();
            finding.notes.push(effect.to_string());
        }
        Symptom::Trap(trap) => {
            finding.cause = trap.to_string();
            finding.notes.extend(passing);
        }
    }
    finding
}

/// As a path has it.
fn key(role: &Role) -> String {
    role.to_string().trim_start_matches("the ").replace('`', "")
}

fn split_vectors(SplitVectors { tool, wasm_type, reference, agrees }: &SplitVectors) -> String {
    let verb = if *agrees { "agrees" } else { "does not agree" };
    format!(
        "with each wide vector split into `v128` parameters ({tool}), the signature is {wasm_type}, which {verb} \
         with {reference} in both directions"
    )
}

fn add_layouts(finding: &mut Finding, disagreement: &Disagreement, [caller, callee]: &[Arc<Tool>; 2]) {
    let Disagreement { layout, measures: [first, second] } = disagreement;
    let offsets = Measures::fields(layout).zip(first.offsets.iter().zip(&second.offsets));
    let whole = [("size", (&first.size, &second.size)), ("alignment", (&first.align, &second.align))];
    let notes = (whole.into_iter().map(|(what, numbers)| (what.to_owned(), numbers)))
        .chain(offsets.map(|(field, numbers)| (format!("offset of `{}`", field.name), numbers)))
        .filter(|(_, (first, second))| first != second)
        .map(|(what, (first, second))| {
            format!("`{}`, {what}: {first} in {caller}, {second} in {callee}", layout.ty)
        });
    finding.cause = "a size, alignment or offset differs".to_owned();
    finding.notes.extend(notes.take(MAX_MEASURES));
}

fn add_bytes(finding: &mut Finding, mismatch: &Mismatch, layout: Option<&Layout>) {
    let Mismatch { role, sent, received, offset } = mismatch;
    finding.byte_map =
        layout.map(|it| Arc::new(ByteMap::of_value(role.to_string(), it, &sent.bytes, &sent.mask, received)));
    let field = match layout.map(|layout| field_at(layout, *offset as u64)).unwrap_or_default() {
        none if none.is_empty() => none,
        field => format!(", first wrong byte in `{}`", field.trim_start_matches('.')),
    };
    finding.notes.push(format!("{role}{field}{}", mismatch.bytes()));
}

/// The probe of a bitfield passes its number first, and then the record that holds it.
fn add_bitfield(finding: &mut Finding, bitfield: &Path, Mismatch { role, sent, received, .. }: &Mismatch) {
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0i64, |sum, &byte| sum << 8 | i64::from(byte));
    let bitfield = place(bitfield);
    let (cause, note) = match role {
        Role::Argument(0) => (
            "the two sides read different numbers from a bitfield",
            format!("{bitfield}: set to {}, read as {}", number(&sent.bytes), number(received)),
        ),
        _ => ("setting a bitfield changes bits outside it", format!("the bitfield is {bitfield}")),
    };
    (finding.rule, finding.cause) = (Rule::BitfieldValue, cause.to_owned());
    finding.notes.push(note);
}

/// How the two compilers differ on the first value that they pass differently, preferring those that went wrong.
fn passing(failure: &Failure) -> Option<String> {
    let both @ [first, second] = failure.passing.as_ref()?;
    let (_, conventions) =
        Passing::differences(both).min_by_key(|(role, _)| !failure.roles.contains(role))?;
    let have_same_name = first.tool.name == second.tool.name;
    let [first, second] =
        [first, second].map(|it| if have_same_name { it.tool.to_string() } else { it.tool.label() });
    let [(verb, types), (other_verb, other_types)] = conventions.map(|convention| match convention {
        Convention::Nothing => ("passes nothing", &[][..]),
        Convention::Pointer => ("passes a pointer", &[][..]),
        Convention::Direct(types) => ("passes the value", &types[..]),
        Convention::ResultBuffer => ("returns through a buffer", &[][..]),
        Convention::Returned(types) => ("returns the value", &types[..]),
    });
    Some(match verb == other_verb {
        true => format!(
            "{first} {verb} as {} and {second} as {}",
            ValueType::list(types),
            ValueType::list(other_types)
        ),
        false => format!("{first} {verb} and {second} {other_verb}"),
    })
}

/// Such as `.points[2].x`. It stops at a union or an enum.
fn field_at(layout: &Layout, offset: u64) -> String {
    match &layout.parts {
        Parts::Array { element, .. } if element.size > 0 => {
            format!("[{}]{}", offset / element.size, field_at(element, offset % element.size))
        }
        Parts::Struct(fields) => (fields.iter())
            .find(|field| (field.offset..field.offset + field.layout.size).contains(&offset))
            .map(|field| format!(".{}{}", field.name, field_at(&field.layout, offset - field.offset)))
            .unwrap_or_default(),
        _ => String::new(),
    }
}

/// A compiler's message without the generated names in it, so that similar rejections group together.
fn without_quotations(message: &str) -> String {
    message.replace("n't ", "n’t ").split(['`', '\'']).step_by(2).collect::<Vec<_>>().join("…")
}
