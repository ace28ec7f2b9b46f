//! Writes the finding for a check that failed.

use std::sync::Arc;

use super::Conflict;
use crate::call::{Effect, How, Mismatch, Trap, Travel};
use crate::finding::{ByteMap, Finding, Kind, Tool};
use crate::model::{Layout, Parts, ValueType, WasmType};
use crate::probe::{Function, Probe};

/// One function, between one caller and one callee.
pub struct FindingBuilder<'a> {
    pub probe: &'a Probe<'a>,
    /// The caller, then the callee.
    pub tools: [&'a Arc<Tool>; 2],
    pub opt: u8,
}

/// How one side was seen to pass the values.
pub struct ObservedPassing<'a> {
    pub tool: Arc<Tool>,
    pub ty: Option<&'a WasmType>,
    pub travel: Option<Travel>,
}

impl FindingBuilder<'_> {
    pub fn rejected(&self, tool: &Arc<Tool>, error: &str) -> Finding {
        let message = format!("{tool} cannot compile `{}`", self.probe.subject.name);
        let finding = self.finding(Kind::Rejected, message, without_quotations(error));
        Finding { tools: vec![tool.clone()], notes: vec![format!("{}: {error}", tool.name)], ..finding }
    }

    pub fn signature(
        &self,
        passing: &[ObservedPassing; 2],
        import: Option<&WasmType>,
        export: Option<&WasmType>,
    ) -> Finding {
        let [caller, callee] = self.tools;
        let message =
            format!("`{}` has different wasm signatures in {caller} and {callee}", self.probe.subject.name);
        let cause = difference(passing).unwrap_or_else(|| {
            "the compilers lower the parameters or the result to different wasm types".to_owned()
        });
        let note = |tool, verb, ty: Option<&WasmType>| Some(format!("{tool} {verb} {}", ty?));
        let notes = [note(caller, "imports", import), note(callee, "exports", export)]
            .into_iter()
            .flatten()
            .collect();
        Finding { notes, ..self.finding(Kind::Signature, message, cause) }
    }

    pub fn conflict(&self, Conflict { cause, notes, byte_map }: Conflict) -> Finding {
        let [caller, callee] = self.tools;
        let message = format!("`{}` has different layouts in {caller} and {callee}", self.probe.subject.name);
        Finding { notes, byte_map, ..self.finding(Kind::Layout, message, cause) }
    }

    pub fn value(
        &self,
        passing: &[ObservedPassing; 2],
        function: &Function,
        mismatch: &Mismatch,
        trap: Option<Trap>,
    ) -> Finding {
        let explained = difference(passing)
            .map(|cause| format!("{cause}; the wasm signatures match, so the linker does not warn"));
        let cause = explained.unwrap_or_else(|| {
            "the wasm signatures match, but the bytes received differ from those sent".to_owned()
        });
        let mut finding = self.finding(Kind::Value, self.in_call("is corrupted in"), cause);

        let Mismatch { role, sent, received, offset } = mismatch;
        let place = function.places().find(|place| place.role == *role);
        finding.byte_map = place.map(|it| {
            Arc::new(ByteMap::of_value(role.to_string(), &it.layout, &sent.bytes, &sent.mask, received))
        });
        let path = place.map(|place| path_to(&place.layout, *offset as u64)).unwrap_or_default();
        let field = if path.is_empty() {
            path
        } else {
            format!(", first wrong byte in `{}`", path.trim_start_matches('.'))
        };
        finding.notes.push(format!("{role}{field}{}", mismatch.bytes()));
        finding.notes.extend(trap.map(|trap| format!("with other test values the call traps: {trap}")));
        finding.notes.extend(passing[0].ty.map(|ty| format!("both have the wasm signature {ty}")));
        finding
    }

    pub fn effect(&self, effect: &Effect) -> Finding {
        let finding =
            self.finding(Kind::Effect, self.in_call("breaks an ABI rule in"), effect.rule().to_owned());
        Finding { notes: vec![effect.to_string()], ..finding }
    }

    pub fn trap(&self, passing: &[ObservedPassing; 2], trap: &Trap) -> Finding {
        let finding = self.finding(Kind::Trap, self.in_call("traps in"), trap.to_string());
        Finding { notes: Vec::from_iter(difference(passing)), ..finding }
    }

    fn in_call(&self, verb: &str) -> String {
        let [caller, callee] = self.tools;
        format!("`{}` {verb} a call from {caller} to {callee}", self.probe.subject.name)
    }

    fn finding(&self, kind: Kind, message: String, cause: String) -> Finding {
        Finding {
            cause,
            location: Some(self.probe.subject.location.clone()),
            call: Some(self.probe.call.clone()),
            tools: self.tools.map(Arc::clone).to_vec(),
            opt: Some(self.opt),
            ..Finding::new(&self.probe.subject.name, kind, message)
        }
    }
}

/// The first way in which two sides treat a value differently.
fn difference([first, second]: &[ObservedPassing; 2]) -> Option<String> {
    let (firsts, seconds) = (conventions(first)?, conventions(second)?);
    let (one, other) = firsts.iter().zip(&seconds).find(|(one, other)| one != other)?;
    let have_same_name = first.tool.name == second.tool.name;
    let name = |tool: &Tool| if have_same_name { tool.to_string() } else { tool.label() };
    let (first, second) = (name(&first.tool), name(&second.tool));
    Some(match one.0 == other.0 {
        true => format!(
            "{first} {} as {} and {second} as {}",
            one.0,
            ValueType::list(one.1),
            ValueType::list(other.1)
        ),
        false => format!("{first} {} and {second} {}", one.0, other.0),
    })
}

/// How a side passes each parameter and then the result, in words and as wasm types.
fn conventions<'a>(passing: &ObservedPassing<'a>) -> Option<Vec<(&'static str, &'a [ValueType])>> {
    let (ty, travel) = passing.ty.zip(passing.travel.as_ref())?;
    let param = |how: &How| match how {
        How::Nothing => ("passes nothing", &[][..]),
        How::Pointer(_) => ("passes a pointer", &[][..]),
        How::Direct(slots) => ("passes the value", ty.params.get(slots.clone()).unwrap_or_default()),
    };
    let result = if travel.buffer.is_some() { "returns through a buffer" } else { "returns the value" };
    Some(travel.params.iter().map(param).chain([(result, ty.results.as_slice())]).collect())
}

/// The field at an offset, such as `.points[2].x`. It stops at a union or an enum.
fn path_to(layout: &Layout, offset: u64) -> String {
    match &layout.parts {
        Parts::Array { element, .. } if element.size > 0 => {
            format!("[{}]{}", offset / element.size, path_to(element, offset % element.size))
        }
        Parts::Struct(fields) => (fields.iter())
            .find(|field| (field.offset..field.offset + field.layout.size).contains(&offset))
            .map(|field| format!(".{}{}", field.name, path_to(&field.layout, offset - field.offset)))
            .unwrap_or_default(),
        _ => String::new(),
    }
}

/// A compiler's message without the generated names in it, so that similar rejections group together.
fn without_quotations(message: &str) -> String {
    message.replace("n't ", "n’t ").split(['`', '\'']).step_by(2).collect::<Vec<_>>().join("…")
}
