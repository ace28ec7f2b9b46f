//! The functions of one wasm binary, by index. Bodies and custom sections are kept unread.

use std::ops::Range;

use wasmparser::{
    CompositeInnerType, CustomSectionReader, DataKind, ExternalKind, FuncType, FunctionBody, Import,
    Operator, Parser, Payload, TypeRef,
};

use crate::model::{Error, Result, format_err};

#[derive(Default)]
pub struct Sections<'a> {
    /// Of functions only, in the order of their indices.
    pub imports: Vec<Import<'a>>,
    pub imported_globals: Vec<Import<'a>>,
    pub imported_tables: Vec<Import<'a>>,
    pub imported_tags: Vec<Import<'a>>,
    /// With their function indices.
    pub exports: Vec<(&'a str, u32)>,
    pub bodies: Vec<FunctionBody<'a>>,
    pub custom: Vec<CustomSectionReader<'a>>,
    /// LLVM gives its object files this import, and the linker replaces it.
    pub imports_linear_memory: bool,
    /// Whether a memory that it imports or defines has 64-bit addresses.
    pub has_memory64: bool,
    /// Whether it only wraps a .NET assembly.
    pub is_webcil: bool,
    /// Whether it has more than a header and types.
    pub has_content: bool,
    /// The address at which its static data ends.
    pub data_end: u64,
    /// `None` for a struct or array type.
    types: Vec<Option<FuncType>>,
    /// The type index of each function.
    functions: Vec<u32>,
}

impl<'a> Sections<'a> {
    pub fn read(wasm: &'a [u8]) -> Result<Sections<'a>> {
        let mut sections = Sections::default();
        for payload in Parser::new(0).parse_all(wasm) {
            sections.add(payload?)?;
        }
        Ok(sections)
    }

    fn add(&mut self, payload: Payload<'a>) -> Result<()> {
        self.has_content |=
            !matches!(payload, Payload::Version { .. } | Payload::TypeSection(_) | Payload::End(_));
        match payload {
            Payload::TypeSection(section) => {
                for group in section {
                    self.types.extend(group?.into_types().map(|ty| match ty.composite_type.inner {
                        CompositeInnerType::Func(ty) => Some(ty),
                        _ => None,
                    }));
                }
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    let import = import?;
                    match import.ty {
                        TypeRef::Func(ty) | TypeRef::FuncExact(ty) => {
                            self.imports.push(import);
                            self.functions.push(ty);
                        }
                        TypeRef::Memory(memory) => {
                            self.imports_linear_memory |= import.name == "__linear_memory";
                            self.has_memory64 |= memory.memory64;
                        }
                        TypeRef::Global(_) => self.imported_globals.push(import),
                        TypeRef::Table(_) => self.imported_tables.push(import),
                        TypeRef::Tag(_) => self.imported_tags.push(import),
                    }
                }
            }
            Payload::FunctionSection(section) => {
                for ty in section {
                    self.functions.push(ty?);
                }
            }
            Payload::MemorySection(section) => {
                for memory in section {
                    self.has_memory64 |= memory?.memory64;
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    let export = export?;
                    self.is_webcil |= export.name == "webcilVersion";
                    if export.kind == ExternalKind::Func {
                        self.exports.push((export.name, export.index));
                    }
                }
            }
            Payload::DataSection(section) => {
                for segment in section {
                    let segment = segment?;
                    let DataKind::Active { offset_expr, .. } = segment.kind else { continue };
                    let start = match offset_expr.get_operators_reader().read()? {
                        Operator::I32Const { value } => value.cast_unsigned().into(),
                        Operator::I64Const { value } => value.cast_unsigned(),
                        _ => continue,
                    };
                    self.data_end = self.data_end.max(u64::saturating_add(start, segment.data.len() as u64));
                }
            }
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            Payload::CustomSection(section) => self.custom.push(section),
            _ => {}
        }
        Ok(())
    }

    pub fn type_of(&self, function: u32) -> Result<&FuncType> {
        let ty = self.functions.get(function as usize).and_then(|&ty| self.function_type(ty));
        ty.ok_or_else(|| format_err!("function {function} does not exist, or has no function type"))
    }

    pub fn function_type(&self, index: u32) -> Option<&FuncType> {
        self.types.get(index as usize)?.as_ref()
    }

    /// The indices of the functions that are not imported.
    pub fn defined(&self) -> Range<u32> {
        self.imports.len() as u32..(self.imports.len() + self.bodies.len()) as u32
    }

    /// An import has none.
    pub fn body_of(&self, function: u32) -> Option<&FunctionBody<'a>> {
        self.bodies.get((function as usize).checked_sub(self.imports.len())?)
    }
}

impl From<wasmparser::BinaryReaderError> for Error {
    fn from(error: wasmparser::BinaryReaderError) -> Error {
        Error::new(error)
    }
}
