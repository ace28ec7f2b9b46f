//! Compares each reference with its definition, and looks for the mismatches that are already linked.

mod cause;
mod link;
mod modules;
mod pointers;
mod recorder;
mod resolve;
mod site;
mod symbols;
mod traces;
mod wasi;

use std::path::PathBuf;

use crate::finding::Outcome;
use crate::wasm::{BinaryError, Contents, Input};
use recorder::Recorder;
use resolve::Resolver;

const CAVEAT: &str = "equal signatures prove nothing about meaning: one side's i32 may be a pointer and the \
    other's a value; `wasm-abi check` runs the calls";
/// The one name that wasm-ld asks for by default.
const ENTRY_POINT: &str = "_start";

pub fn diff(paths: &[PathBuf]) -> Result<Outcome, BinaryError> {
    let inputs = paths.iter().map(|path| Input::read(path)).collect::<Result<Vec<_>, _>>()?;
    let Contents { units, skipped } = Contents::of(&inputs)?;
    let resolver = Resolver::new(&units, &[ENTRY_POINT]);
    let mut recorder = Recorder::default();
    recorder.outcome.skipped = skipped;
    symbols::check(&resolver, &mut recorder);
    for (position, unit) in units.iter().enumerate() {
        if resolver.is_overridden(position) {
            recorder.skip(&unit.file, "other inputs override all that it defines, so it is never linked");
        } else {
            let is_valid = traces::check_validity(unit, &mut recorder)?;
            traces::check_stubs(unit, &mut recorder);
            if is_valid && !unit.is_object {
                pointers::check(unit, &mut recorder).map_err(|error| unit.malformed(error))?;
            }
        }
    }
    recorder.outcome.remarks.push(CAVEAT.to_owned());
    Ok(recorder.outcome)
}
