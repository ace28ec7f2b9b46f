//! Which definition each reference resolves to.
//!
//! Between object files the symbol decides, as in wasm-ld, whatever it would be imported as.
//! Modules are joined by a host that we cannot see, so the import's module name is all the evidence.

use std::collections::HashMap;

use crate::wasm::{Container, Definition, Reference, Unit};

/// The module name that toolchains give an import for which none was asked.
const DEFAULT_MODULE: &str = "env";

/// A definition, and the index of its unit.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub unit: usize,
    pub definition: &'a Definition<'a>,
}

#[derive(Default)]
pub struct Resolver<'a> {
    /// The definition that wins, among object files.
    symbols: HashMap<&'a str, Found<'a>>,
    exports: HashMap<(usize, &'a str), Found<'a>>,
    /// The modules that export a name, in order.
    exporters: HashMap<&'a str, Vec<usize>>,
    by_stem: HashMap<&'a str, usize>,
    /// The module that supplies all that a unit imports under one module name, if there is one.
    suppliers: HashMap<(usize, &'a str), Option<usize>>,
}

impl<'a> Resolver<'a> {
    pub fn new(units: &'a [Unit<'a>]) -> Resolver<'a> {
        let mut resolver = Resolver::default();
        // A linker opens an archive only for what is still undefined, and takes the first that has it.
        let rank = |found: Found<'_>| match units.get(found.unit).map(|unit| unit.container) {
            Some(Container::Member { archive }) => (Some(archive), found.definition.is_weak),
            _ => (None, found.definition.is_weak),
        };
        for (index, unit) in units.iter().enumerate() {
            if let (false, Container::File { stem }) = (unit.is_object, unit.container) {
                resolver.by_stem.entry(stem).or_insert(index);
            }
            for definition in &unit.definitions {
                let found = Found { unit: index, definition };
                if unit.is_object {
                    let winner = resolver.symbols.entry(definition.name).or_insert(found);
                    if rank(found) < rank(*winner) {
                        *winner = found;
                    }
                } else if resolver.exports.insert((index, definition.name), found).is_none() {
                    resolver.exporters.entry(definition.name).or_default().push(index);
                }
            }
        }
        for (index, unit) in units.iter().enumerate() {
            for import in &unit.sections.imports {
                let key = (index, import.module);
                let first = || resolver.first_exporter(import.name, index);
                let supplier = resolver.suppliers.get(&key).copied().unwrap_or_else(first);
                let supplier = supplier.filter(|&it| resolver.exports.contains_key(&(it, import.name)));
                resolver.suppliers.insert(key, supplier);
            }
        }
        resolver
    }

    pub fn symbol(&self, name: &str) -> Option<Found<'a>> {
        self.symbols.get(name).copied()
    }

    /// What a reference of the unit at `index` resolves to.
    pub fn resolve(&self, index: usize, unit: &Unit<'_>, reference: &Reference<'a>) -> Option<Found<'a>> {
        let (module, name) = (reference.import.module, reference.import.name);
        let symbol = || self.symbol(reference.name);
        let export = |exporter: usize| self.exports.get(&(exporter, name)).copied();
        if unit.is_object && symbol().is_some() {
            return symbol();
        }
        match self.by_stem.get(module_stem(module)).filter(|&&named| named != index) {
            Some(&named) => export(named),
            None if module == DEFAULT_MODULE => {
                self.first_exporter(name, index).and_then(export).or_else(symbol)
            }
            None if belongs_to_host(module) => None,
            None => export((*self.suppliers.get(&(index, module))?)?),
        }
    }

    fn first_exporter(&self, name: &str, importer: usize) -> Option<usize> {
        self.exporters.get(name)?.iter().copied().find(|&exporter| exporter != importer)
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
