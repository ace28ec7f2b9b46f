//! The functions that a probe module imports and exports.

use std::collections::HashMap;

use wasmparser::{FuncType, ValType};

use super::sections::Sections;
use crate::model::{Result, ValueType, WasmType, format_err};

#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// In the order of their function indices.
    pub imports: Vec<Import>,
    /// With their function indices.
    pub exports: HashMap<String, (u32, WasmType)>,
    /// The address at which its static data ends.
    pub data_end: u64,
    has_memory64: bool,
    import_indices: HashMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    pub module: String,
    pub name: String,
    pub ty: WasmType,
}

impl Interface {
    pub fn read(wasm: &[u8]) -> Result<Interface> {
        let sections = Sections::read(wasm)?;
        let type_of = |function: u32, name: &str| {
            wasm_type(sections.type_of(function)?)
                .ok_or_else(|| format_err!("`{name}` takes or returns a reference type"))
        };
        let Sections { data_end, has_memory64, .. } = sections;
        let mut interface = Interface { data_end, has_memory64, ..Interface::default() };
        for (function, import) in (0..).zip(&sections.imports) {
            let (module, name) = (import.module.to_owned(), import.name.to_owned());
            let ty = type_of(function, &name)?;
            interface.import_indices.insert(name.clone(), interface.imports.len());
            interface.imports.push(Import { module, name, ty });
        }
        for &(name, function) in &sections.exports {
            interface.exports.insert(name.to_owned(), (function, type_of(function, name)?));
        }
        Ok(interface)
    }

    /// The type of an address in its memory.
    pub fn address_type(&self) -> ValueType {
        if self.has_memory64 { ValueType::I64 } else { ValueType::I32 }
    }

    /// Gives the import or export called `existing` one more name.
    pub fn alias(&mut self, name: String, existing: &str) {
        self.import_indices.extend(self.import_indices.get(existing).map(|&index| (name.clone(), index)));
        self.exports.extend(self.exports.get(existing).map(|export| (name, export.clone())));
    }

    pub fn import_type(&self, name: &str) -> Option<&WasmType> {
        Some(&self.imports.get(*self.import_indices.get(name)?)?.ty)
    }

    pub fn export_type(&self, name: &str) -> Option<&WasmType> {
        self.exports.get(name).map(|(_, ty)| ty)
    }
}

/// `None` if it has a reference type.
pub fn wasm_type(ty: &FuncType) -> Option<WasmType> {
    let value_type = |ty: &ValType| match ty {
        ValType::I32 => Some(ValueType::I32),
        ValType::I64 => Some(ValueType::I64),
        ValType::F32 => Some(ValueType::F32),
        ValType::F64 => Some(ValueType::F64),
        ValType::V128 => Some(ValueType::V128),
        ValType::Ref(_) => None,
    };
    let list = |types: &[ValType]| types.iter().map(value_type).collect::<Option<_>>();
    Some(WasmType { params: list(ty.params())?, results: list(ty.results())? })
}
