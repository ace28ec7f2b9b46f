//! Finds the stack traces in a text that someone pasted.

mod frames;
mod messages;
mod text;

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

pub use frames::Frame;
pub use messages::{Fault, Message, TrapKind};

use frames::Form;

static SOURCE_PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.\w+:\d+"));

#[derive(Debug, Default)]
pub struct Trace {
    pub message: Option<Message>,
    /// Those of wasm, with the innermost first. There is at least one.
    pub frames: Vec<Frame>,
}

#[derive(Debug, Default)]
pub struct Pasted {
    /// Each different one once. Those of errors that are no bad call come last.
    pub traces: Vec<Trace>,
    /// The last message that had no frame of wasm.
    pub lone_message: Option<Message>,
}

#[derive(Default)]
struct Reader {
    pasted: Pasted,
    current: Trace,
    /// The place that a console shows beside a message. It stands in for a stack that is missing.
    beside_message: Option<Frame>,
    /// What has come since the last frame.
    gap: Gap,
}

/// What lies between a frame and the one above it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    Nothing,
    /// It may stand for frames that were left out.
    Text,
    /// Those of JavaScript, of another module, or of a language that a source map leads to.
    Frames,
    /// One of Emscripten's `invoke_*` functions, which call their first argument with the others.
    Invoke,
}

pub fn read(bytes: &[u8]) -> Pasted {
    let mut reader = Reader::default();
    for line in text::plain(bytes).lines() {
        // A log may put a whole stack on one line.
        for (number, part) in format!(" {line}").split(" at ").enumerate() {
            reader.add(part, number > 0);
        }
    }
    reader.finish_trace();
    let mut pasted = reader.pasted;
    // A console repeats a stack in a second form, and shows the stacks of other things that were logged.
    if pasted.traces.iter().any(|it| it.message.as_ref().is_some_and(|it| it.kind != TrapKind::Other)) {
        pasted.traces.retain(|trace| trace.message.is_some());
    }
    let mut seen = HashSet::new();
    pasted.traces.retain(|Trace { message, frames }| {
        // A name may start with a time.
        let place =
            |it: &Frame| (it.index, it.offset, it.line, it.name.clone().filter(|_| it.index.is_none()));
        seen.insert((message.as_ref().map(|it| it.text.clone()), Vec::from_iter(frames.iter().map(place))))
    });
    pasted.traces.sort_by_key(|trace| trace.message.as_ref().is_some_and(|it| it.kind == TrapKind::Other));
    pasted
}

impl Reader {
    fn add(&mut self, text: &str, follows_at: bool) {
        let Some((before, message, after)) = messages::find(text) else {
            let frames = frames::find(text, follows_at);
            if frames.is_empty() && text.contains(|c: char| c.is_alphabetic() || matches!(c, '.' | '…')) {
                self.gap = self.gap.max(match () {
                    () if text.contains("invoke_") => Gap::Invoke,
                    () if (follows_at || text.contains(" @ ")) && SOURCE_PLACE.is_match(text) => Gap::Frames,
                    () => Gap::Text,
                });
            }
            return frames.into_iter().for_each(|frame| self.add_frame(frame));
        };
        // Newer releases of wasmtime give the cause after the frames.
        let is_numbered = self.current.frames.first().is_some_and(|frame| frame.form == Form::Numbered);
        if is_numbered && self.current.message.is_none() && text.contains("wasm trap") {
            self.current.message = Some(message);
            return self.finish_trace();
        }
        self.finish_trace();
        self.current.message = Some(message);
        self.beside_message = frames::find(before, false).pop();
        for frame in frames::find(after, false) {
            match frame.index {
                Some(_) => self.add_frame(frame),
                None => self.beside_message = Some(frame),
            }
        }
    }

    fn add_frame(&mut self, frame: Frame) {
        if self.current.frames.last().is_some_and(|last| last.form != frame.form || frame.is_first) {
            self.finish_trace();
        }
        // What wasmtime says before its frames, such as "Error: failed to run", is not their cause.
        if frame.form == Form::Numbered {
            self.current.message.take_if(|it| it.kind == TrapKind::Other && !it.text.contains("wasm trap"));
        }
        self.current.frames.push(Frame { gap: std::mem::take(&mut self.gap), ..frame });
    }

    fn finish_trace(&mut self) {
        let mut trace = std::mem::take(&mut self.current);
        trace.frames.extend(self.beside_message.take().filter(|_| trace.frames.is_empty()));
        self.gap = Gap::Nothing;
        // Deno gives every frame the index 0.
        if trace.frames.iter().all(|frame| frame.index == Some(0) && frame.offset.is_some()) {
            trace.frames.iter_mut().for_each(|frame| frame.index = None);
        }
        if !trace.frames.is_empty() {
            self.pasted.traces.push(trace);
        } else if let Some(message) = trace.message {
            let lone = &mut self.pasted.lone_message;
            if message.kind != TrapKind::Other || lone.as_ref().is_none_or(|it| it.kind == TrapKind::Other) {
                *lone = Some(message);
            }
        }
    }
}

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}
