//! The functions that a probe module imports and exports.

use std::collections::HashMap;

use wasmparser::{ExternalKind, FuncType, Parser, Payload, TypeRef, ValType};

use crate::shape::{ValueType, WasmType};

#[derive(Debug, Default)]
pub struct Interface {
    /// In the order of their function indices.
    pub imports: Vec<Import>,
    /// With their function indices.
    pub exports: HashMap<String, (u32, WasmType)>,
    import_indices: HashMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    pub module: String,
    pub name: String,
    pub ty: WasmType,
}

#[derive(Debug, thiserror::Error)]
pub enum ModuleError {
    #[error("{0}")]
    Malformed(#[from] wasmparser::BinaryReaderError),
    #[error("`{0}` has no type made of numbers and vectors")]
    Untyped(String),
}

impl Interface {
    pub fn read(wasm: &[u8]) -> Result<Interface, ModuleError> {
        let mut interface = Interface::default();
        let mut types: Vec<Option<WasmType>> = Vec::new();
        let mut functions: Vec<u32> = Vec::new();
        let type_at = |types: &[Option<WasmType>], index: Option<u32>, name: &str| {
            let ty = index.and_then(|index| types.get(index as usize)?.clone());
            ty.ok_or_else(|| ModuleError::Untyped(name.to_owned()))
        };
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::TypeSection(section) => {
                    for ty in section.into_iter_err_on_gc_types() {
                        types.push(wasm_type(&ty?));
                    }
                }
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        let TypeRef::Func(index) = import.ty else { continue };
                        let (module, name) = (import.module.to_owned(), import.name.to_owned());
                        let ty = type_at(&types, Some(index), &name)?;
                        interface.import_indices.insert(name.clone(), functions.len());
                        interface.imports.push(Import { module, name, ty });
                        functions.push(index);
                    }
                }
                Payload::FunctionSection(section) => {
                    functions.extend(section.into_iter().collect::<Result<Vec<_>, _>>()?);
                }
                Payload::ExportSection(section) => {
                    for export in section {
                        let export = export?;
                        if export.kind == ExternalKind::Func {
                            let ty =
                                type_at(&types, functions.get(export.index as usize).copied(), export.name)?;
                            interface.exports.insert(export.name.to_owned(), (export.index, ty));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(interface)
    }

    pub fn import_type(&self, name: &str) -> Option<&WasmType> {
        Some(&self.imports.get(*self.import_indices.get(name)?)?.ty)
    }

    pub fn export_type(&self, name: &str) -> Option<&WasmType> {
        self.exports.get(name).map(|(_, ty)| ty)
    }
}

fn wasm_type(ty: &FuncType) -> Option<WasmType> {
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
