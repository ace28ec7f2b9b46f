//! A symbol, with the unit that has it.

use wasmparser::{FuncType, Import};

use super::cause::type_text;
use crate::wasm::{Symbol, SymbolKind, Unit};

#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The unit's position among all units.
    pub position: usize,
    pub unit: &'a Unit<'a>,
    pub symbol: &'a Symbol<'a>,
}

impl<'a> Site<'a> {
    /// The symbols of one unit, in order.
    pub fn all(units: &'a [Unit<'a>], position: usize) -> impl Iterator<Item = Site<'a>> {
        let sites =
            move |unit: &'a Unit<'a>| unit.symbols.iter().map(move |symbol| Site { position, unit, symbol });
        units.get(position).into_iter().flat_map(sites)
    }

    pub fn definitions(units: &'a [Unit<'a>], position: usize) -> impl Iterator<Item = Site<'a>> {
        Site::all(units, position).filter(|site| site.symbol.is_defined)
    }

    /// Its wasm signature, if it is a function.
    pub fn signature(self) -> Option<&'a FuncType> {
        let SymbolKind::Function(function) = self.symbol.item else { return None };
        self.unit.sections.type_of(function).ok()
    }

    /// What an undefined function is imported as.
    pub fn import(self) -> Option<&'a Import<'a>> {
        let SymbolKind::Function(function) = self.symbol.item else { return None };
        self.unit.sections.imports.get(function as usize)
    }

    pub fn is_like(self, other: Site<'_>) -> bool {
        match (self.signature(), other.signature()) {
            (None, None) => self.symbol.item == other.symbol.item,
            (ours, theirs) => ours == theirs,
        }
    }

    /// Such as `(i32) -> i64 in main.o`, or `data in lib.a(table.o)`.
    pub fn described(self) -> String {
        let what = match self.symbol.item {
            SymbolKind::Function(_) => &self.signature().map(type_text).unwrap_or_default(),
            SymbolKind::Data => "data",
            SymbolKind::Global => "a global",
            SymbolKind::Table => "a table",
            SymbolKind::Tag => "a tag",
        };
        format!("{what} in {}", self.unit.file)
    }
}
