//! The module that a trace is said to come from.

use std::ops::Range;

use wasmparser::{FunctionBody, Operator};

use super::answer::{Callee, Evidence, Place};
use crate::model::Result;
use crate::suites::diff::cause::type_text;
use crate::wasm::{FunctionNames, SourceLines, Unit, demangle};

pub struct Module<'a> {
    pub unit: &'a Unit<'a>,
    pub names: FunctionNames<'a>,
    pub lines: SourceLines<'a>,
}

/// As much of an instruction as a stack can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    Call(u32),
    IndirectCall,
    /// A call of a reference, or a switch of stacks.
    OtherCall,
    Unreachable,
    Other,
}

/// A function's instructions, with their offsets in the file.
#[derive(Default)]
pub struct Code {
    pub instructions: Vec<(usize, Instruction)>,
    /// Whether it may hand its frame to another function.
    pub has_tail_call: bool,
}

impl Module<'_> {
    pub fn functions(&self) -> Range<u32> {
        self.unit.sections.defined()
    }

    pub fn function_at(&self, offset: usize) -> Option<u32> {
        let bodies = &self.unit.sections.bodies;
        let position = bodies.partition_point(|body| body.range().end <= offset);
        bodies.get(position)?.range().contains(&offset).then(|| self.functions().start + position as u32)
    }

    /// An import has none.
    pub fn code(&self, function: u32) -> Result<Code> {
        let mut code = Code::default();
        let Some(body) = self.unit.sections.body_of(function) else { return Ok(code) };
        for operator in body.get_operators_reader()?.into_iter_with_offsets() {
            let (operator, offset) = operator?;
            let (instruction, is_tail) = match operator {
                Operator::Call { function_index } => (Instruction::Call(function_index), false),
                Operator::ReturnCall { function_index } => (Instruction::Call(function_index), true),
                Operator::CallIndirect { .. } => (Instruction::IndirectCall, false),
                Operator::ReturnCallIndirect { .. } => (Instruction::IndirectCall, true),
                Operator::CallRef { .. } | Operator::Resume { .. } | Operator::ResumeThrow { .. } => {
                    (Instruction::OtherCall, false)
                }
                Operator::ReturnCallRef { .. } => (Instruction::OtherCall, true),
                Operator::Unreachable => (Instruction::Unreachable, false),
                _ => (Instruction::Other, false),
            };
            code.instructions.push((offset, instruction));
            code.has_tail_call |= is_tail;
        }
        Ok(code)
    }

    pub fn place(&self, function: u32, offset: Option<usize>) -> Place {
        let body = self.unit.sections.body_of(function).map(FunctionBody::range);
        let source = offset.zip(body).map(|(offset, body)| self.lines.at(offset, &body)).unwrap_or_default();
        Place { function: self.names.display(function), index: function, offset, source }
    }

    pub fn callee(&self, function: u32, evidence: Evidence) -> Callee {
        let sections = &self.unit.sections;
        Callee {
            function: Some(self.names.display(function)),
            index: Some(function),
            ty: sections.type_of(function).ok().map(type_text),
            source: sections.body_of(function).and_then(|body| self.lines.start_of(&body.range())),
            evidence,
        }
    }

    /// The functions that a frame with nothing but this name may be in.
    pub fn functions_named(&self, text: &str) -> Vec<u32> {
        // What comes before a name is the module's name, Chrome's `$`, or a log's prefix.
        let length_in = |text: &str, name: &str| {
            let before = text.strip_suffix(name)?;
            (before.is_empty() || before.ends_with(['.', '$', ' '])).then_some(name.len())
        };
        let longest = |length: &dyn Fn(&str) -> Option<usize>| {
            let found =
                Vec::from_iter(self.functions().filter_map(|it| Some((length(self.names.get(it)?)?, it))));
            let most = found.iter().map(|&(length, _)| length).max();
            Vec::from_iter(found.into_iter().filter(|&(length, _)| Some(length) == most).map(|(_, it)| it))
        };
        let (as_written, plain) = (longest(&|name| length_in(text, name)), demangle(text));
        if as_written.is_empty() { longest(&|name| length_in(&plain, &demangle(name))) } else { as_written }
    }

    /// Engines demangle in their own ways and replace punctuation, so only the words are compared. A stripped
    /// module agrees with any name.
    pub fn may_be_named(&self, function: u32, text: &str) -> bool {
        let words = |text: &str| {
            Vec::from_iter(
                text.split(|c: char| !c.is_ascii_alphanumeric())
                    .filter(|it| !it.is_empty())
                    .map(str::to_owned),
            )
        };
        let given = words(text);
        let agrees = |name: &str| {
            [name, &demangle(name)].iter().any(|name| words(name).iter().all(|word| given.contains(word)))
        };
        let Unit { names, sections, .. } = self.unit;
        let own =
            names.get(names.partition_point(|&(_, it)| it < function)).filter(|&&(_, it)| it == function);
        let is_cut_short = text.contains('…') || text.ends_with("...");
        own.is_none_or(|(name, _)| agrees(name))
            || is_cut_short
            || sections.exports.iter().any(|&(name, it)| it == function && agrees(name))
    }
}
