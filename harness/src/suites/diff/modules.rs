//! Which module's export an import gets.
//!
//! Modules are joined by a host that we cannot see, so the import's module name is all the evidence.

use std::collections::HashMap;

use super::site::Site;
use crate::wasm::{Container, Unit};

/// The module name that toolchains give an import for which none was asked.
const DEFAULT_MODULE: &str = "env";

/// Modules are named by their positions.
#[derive(Default)]
pub struct Modules<'a> {
    exports: HashMap<(usize, &'a str), Site<'a>>,
    /// The modules that export a name, in order.
    exporters: HashMap<&'a str, Vec<usize>>,
    by_stem: HashMap<&'a str, usize>,
    /// The module that supplies all that a unit imports under one module name, if there is one.
    suppliers: HashMap<(usize, &'a str), Option<usize>>,
}

impl<'a> Modules<'a> {
    pub fn new(units: &'a [Unit<'a>]) -> Modules<'a> {
        let mut modules = Modules::default();
        for (position, unit) in units.iter().enumerate().filter(|(_, unit)| !unit.is_object) {
            if let Container::File { stem } = unit.container {
                modules.by_stem.entry(stem).or_insert(position);
            }
            for site in Site::definitions(units, position) {
                if modules.exports.insert((position, site.symbol.name), site).is_none() {
                    modules.exporters.entry(site.symbol.name).or_default().push(position);
                }
            }
        }
        for (position, unit) in units.iter().enumerate() {
            for import in &unit.sections.imports {
                let key = (position, import.module);
                let first = || modules.first_export(import.name, Some(position)).map(|site| site.position);
                let supplier = modules.suppliers.get(&key).copied().unwrap_or_else(first);
                let supplier = supplier.filter(|&it| modules.exports.contains_key(&(it, import.name)));
                modules.suppliers.insert(key, supplier);
            }
        }
        modules
    }

    /// What an undefined function gets. `symbol` is the object files' definition of its name.
    pub fn supply(&self, reference: Site<'a>, symbol: Option<Site<'a>>) -> Option<Site<'a>> {
        let (importer, import) = (reference.position, reference.import()?);
        let export = |exporter: usize| self.exports.get(&(exporter, import.name)).copied();
        match self.by_stem.get(module_stem(import.module)).filter(|&&named| named != importer) {
            Some(&named) => export(named),
            None if import.module == DEFAULT_MODULE => {
                self.first_export(import.name, Some(importer)).or(symbol)
            }
            None if belongs_to_host(import.module) => None,
            None => export((*self.suppliers.get(&(importer, import.module))?)?),
        }
    }

    /// The first export of that name by any module but the importer.
    pub fn first_export(&self, name: &str, importer: Option<usize>) -> Option<Site<'a>> {
        let (&name, exporters) = self.exporters.get_key_value(name)?;
        let exporter = exporters.iter().copied().find(|&exporter| Some(exporter) != importer)?;
        self.exports.get(&(exporter, name)).copied()
    }
}

/// `./lib.wasm` and `lib` both name the file `lib.wasm`.
fn module_stem(module: &str) -> &str {
    module.strip_suffix(".wasm").and_then(|path| path.rsplit('/').next()).unwrap_or(module)
}

/// WASI's own names, and interface names such as `wasi:io/poll` and `wasm:js-string`.
fn belongs_to_host(module: &str) -> bool {
    module == "wasi" || module.starts_with("wasi_") || module.contains(':')
}
