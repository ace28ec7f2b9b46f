//! Asking a compiler about declarations.
//!
//! Each question is a variable, named [`variable`], in an object file with debug information. The
//! answer is that variable's type, with the compiler's own sizes and offsets, and its bytes.

use std::collections::{BTreeMap, HashMap};

use super::DeclaredError;
use super::outline::{Insertion, LineOrigin, Outline};
use crate::toolchain::{BuildError, Job, Toolchain};

pub const VARIABLE_PREFIX: &str = "wasm_abi_survey_";

pub struct Answers {
    pub object: Vec<u8>,
    /// The questions that did not compile, each with the compiler's message.
    pub refused: HashMap<usize, String>,
}

pub fn variable(key: usize) -> String {
    format!("{VARIABLE_PREFIX}{key}")
}

/// Compiles the questions, leaving out whatever does not compile. `outline` is repaired on the way.
pub fn ask(
    compiler: &Toolchain,
    outline: &mut Outline,
    mut questions: BTreeMap<usize, Insertion>,
) -> Result<Answers, DeclaredError> {
    let mut refused = HashMap::new();
    loop {
        let (mut source, mut lines) = (String::new(), Vec::new());
        for (origin, text) in outline.render(questions.iter().map(|(key, question)| (*key, question))) {
            lines.extend(text.lines().map(|_| origin));
            source += &text;
        }
        // Nothing is linked, so the address is never used.
        let errors = match compiler.module(&Job { source: &source, opt: 0, data_base: 1024 }) {
            Ok(object) => return Ok(Answers { object, refused }),
            Err(BuildError::Refused { diagnostics }) => diagnostics,
            Err(BuildError::Tool(error)) => return Err(error.into()),
            Err(error) => return Err(DeclaredError::survey(compiler, error)),
        };

        let (mut parts, mut asked) = (BTreeMap::new(), BTreeMap::new());
        for error in errors.iter().rev() {
            match error.line.and_then(|line| lines.get(line.checked_sub(1)?)) {
                Some(LineOrigin::Part(index)) => parts.insert(*index, error.message.clone()),
                Some(LineOrigin::Insertion(key)) => asked.insert(*key, error.message.clone()),
                None => None,
            };
        }
        if parts.is_empty() && asked.is_empty() {
            return Err(DeclaredError::survey(compiler, BuildError::Refused { diagnostics: errors }));
        }
        let lost = outline.repair(parts);
        questions.retain(|key, question| {
            let own = asked.get(key).map(|message| outline.removal(&question.mentions).unwrap_or(message));
            let message =
                own.or_else(|| question.mentions.iter().find_map(|name| lost.get(name)).map(String::as_str));
            refused.extend(message.map(|message| (*key, message.to_owned())));
            message.is_none()
        });
    }
}
