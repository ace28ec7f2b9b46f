//! One crate of the graph.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::declared::DeclaredError;
use crate::declared::rust::Bindings;
use crate::model::{Error, Result, WasmType};
use crate::package::{CrateNote, Package};
use crate::toolchain::Toolchain;

pub struct Crate<'a> {
    pub package: &'a Package,
    pub note: &'a CrateNote,
    pub bindings: Bindings,
    wasm_types: OnceLock<Result<HashMap<usize, Result<WasmType, String>>>>,
}

impl<'a> Crate<'a> {
    pub fn read(
        package: &'a Package,
        note: &'a CrateNote,
        rustc: &Toolchain,
    ) -> Result<Crate<'a>, DeclaredError> {
        Ok(Crate { package, note, bindings: Bindings::of_crate(note, rustc)?, wasm_types: OnceLock::new() })
    }

    /// That of the function at `position`, or why there is none. rustc is asked only if some symbol has a counterpart.
    pub fn wasm_type(&self, position: usize) -> Result<Result<&WasmType, &str>> {
        let all =
            self.wasm_types.get_or_init(|| Ok(self.bindings.wasm_types()?)).as_ref().map_err(Error::clone)?;
        Ok(all
            .get(&position)
            .map_or(Err("it is built into the compiler"), |it| it.as_ref().map_err(String::as_str)))
    }
}
