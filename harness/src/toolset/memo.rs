//! Builds that two suites of one run both need.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use crate::toolchain::{BuildError, Diagnostic, Job, Toolchain};

/// What each command made of each source: a module, or its errors.
#[derive(Default)]
pub struct Memo(Mutex<HashMap<(String, blake3::Hash), BuildResult>>);

type BuildResult = Result<Vec<u8>, Vec<Diagnostic>>;

impl Memo {
    pub fn module(&self, toolchain: &Toolchain, job: &Job) -> Result<Vec<u8>, BuildError> {
        let key = (toolchain.command_text(job), blake3::hash(job.source.as_bytes()));
        let builds = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = builds().get(&key).cloned();
        let built = match known.map_or_else(|| toolchain.module(job), |built| built.map_err(refused)) {
            Ok(wasm) => Ok(wasm),
            Err(BuildError::Refused { diagnostics }) => Err(diagnostics),
            Err(error) => return Err(error),
        };
        builds().insert(key, built.clone());
        built.map_err(refused)
    }
}

fn refused(diagnostics: Vec<Diagnostic>) -> BuildError {
    BuildError::Refused { diagnostics }
}
