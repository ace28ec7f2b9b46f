//! A direct call with the wrong arguments, which makes a binary invalid.

use super::cause::type_text;
use super::recorder::Recorder;
use crate::finding::Rule;
use crate::model::Result;
use crate::wasm::{BadCall, FunctionNames, Unit};

/// Returns whether the unit is valid.
pub fn check(unit: &Unit<'_>, names: &FunctionNames<'_>, recorder: &mut Recorder) -> Result<bool> {
    let bad_calls = unit.validate()?;
    for &BadCall { caller, callee, ref error } in &bad_calls {
        let name = unit.name_of(callee);
        let ty = unit.sections.type_of(callee).map(type_text).unwrap_or_default();
        let message = format!(
            "`{}` is {ty} in {}, but `{}` calls it with another signature",
            names.display(callee),
            unit.file,
            names.display(caller)
        );
        let notes = vec![
            format!("the binary is invalid, so no engine will load it: {error}"),
            "likely cause: it has the name of a library function that the compiler calls by itself"
                .to_owned(),
        ];
        recorder.report(&name, Rule::InvalidCall, String::new(), message, notes, &unit.producers);
        recorder.checked(&name, unit.producers.as_slice().into());
    }
    Ok(bad_calls.is_empty())
}
