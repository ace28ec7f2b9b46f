//! Validating a module, and reading from it all that the rewrite needs.

use std::collections::HashSet;
use std::ops::Range;

use wasmparser::types::{CoreTypeId, Types};
use wasmparser::{
    BinaryReaderError, CompositeInnerType, Element, ExternalKind, FrameKind, FuncType, FuncValidator,
    FuncValidatorAllocations, FunctionBody, Operator, OperatorsReader, Parser, Payload, TypeRef,
    ValidPayload, Validator, ValidatorResources, WasmFeatures,
};

pub struct Module<'a> {
    pub wasm: &'a [u8],
    pub types: Types,
    pub contents: Contents<'a>,
}

#[derive(Default)]
pub struct Contents<'a> {
    pub sections: Vec<Section<'a>>,
    /// As the module writes them, with its own indices. `None` for a type that is not a function's.
    pub function_types: Vec<Option<FuncType>>,
    /// The type index of each function.
    pub functions: Vec<u32>,
    pub elements: Vec<Element<'a>>,
    pub bodies: Vec<Body>,
    pub export_names: HashSet<&'a str>,
    pub imported_tables: u32,
    pub exported_tables: HashSet<u32>,
    /// The tables in which the module's own code may replace a slot.
    pub written_tables: HashSet<u32>,
}

pub struct Section<'a> {
    pub id: u8,
    /// Of a custom section.
    pub name: Option<&'a str>,
    /// Where it is in the file, from its id on.
    pub whole: Range<usize>,
    /// The same, without its id, its size and its name.
    pub data: Range<usize>,
}

pub struct Body {
    pub function: u32,
    /// In the file, without its size.
    pub range: Range<usize>,
    pub sites: Vec<Site>,
}

/// One `call_indirect` or `return_call_indirect`.
pub struct Site {
    pub range: Range<usize>,
    pub call: Call,
    /// Whether it is a tail call that leaves an exception handler behind.
    pub leaves_handler: bool,
}

/// What calls must have in common to share a check.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    pub table: u32,
    pub ty: u32,
    pub is_tail: bool,
}

/// The first bytes of `try`, the indirect calls, `try_table`, `table.set`, and the group with the other writes to tables.
const NOTABLE_OPCODES: [u8; 6] = [0x06, 0x11, 0x13, 0x1f, 0x26, 0xfc];

impl<'a> Module<'a> {
    pub fn read(wasm: &'a [u8]) -> Result<Module<'a>, BinaryReaderError> {
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        let (mut contents, mut allocations) = (Contents::default(), FuncValidatorAllocations::default());
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload?;
            match validator.payload(&payload)? {
                ValidPayload::Func(function, body) => {
                    let mut function = function.into_validator(allocations);
                    contents.add_body(&mut function, &body, wasm)?;
                    allocations = function.into_allocations();
                }
                ValidPayload::End(types) => return Ok(Module { wasm, types, contents }),
                _ => contents.add_section(payload)?,
            }
        }
        Ok(Module { wasm, types: validator.end(wasm.len())?, contents })
    }

    /// A copy may be over one of the engines' limits. The functions that it has unchanged are not read again.
    pub fn validate_copy(&self, copy: &[u8]) -> Result<(), BinaryReaderError> {
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        let (mut originals, mut allocations) =
            (self.contents.bodies.iter(), FuncValidatorAllocations::default());
        for payload in Parser::new(0).parse_all(copy) {
            if let ValidPayload::Func(function, body) = validator.payload(&payload?)?
                && originals.next().is_none_or(|original| !original.sites.is_empty())
            {
                let mut function = function.into_validator(allocations);
                function.validate(&body)?;
                allocations = function.into_allocations();
            }
        }
        Ok(())
    }

    /// Types with different indices may be the same type, and then have the same id.
    pub fn type_id(&self, index: u32) -> CoreTypeId {
        self.types.as_ref().core_type_at_in_module(index)
    }

    /// The types as which a function of this type may be called: its own, and its supertypes.
    pub fn callable_as(&self, ty: u32) -> impl Iterator<Item = CoreTypeId> {
        std::iter::successors(Some(self.type_id(ty)), |&id| self.types.as_ref().supertype_of(id))
    }

    /// Whether a slot may come to hold something other than what the element segments put there.
    pub fn is_open(&self, table: u32) -> bool {
        let Contents { imported_tables, exported_tables, written_tables, .. } = &self.contents;
        table < *imported_tables || exported_tables.contains(&table) || written_tables.contains(&table)
    }

    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        self.contents.bodies.iter().flat_map(|body| &body.sites)
    }

    pub fn custom_section(&self, name: &str) -> Option<&'a [u8]> {
        let section = self.contents.sections.iter().find(|section| section.name == Some(name))?;
        self.wasm.get(section.data.clone())
    }
}

impl<'a> Contents<'a> {
    fn add_section(&mut self, payload: Payload<'a>) -> Result<(), BinaryReaderError> {
        let Some((id, range)) = payload.as_section() else { return Ok(()) };
        let start = self.sections.last().map_or(wasm_encoder::Module::HEADER.len(), |last| last.whole.end);
        let mut section = Section { id, name: None, whole: start..range.end, data: range };
        match payload {
            Payload::CustomSection(custom) => {
                section.name = Some(custom.name());
                section.data.start = custom.data_offset();
            }
            Payload::TypeSection(groups) => {
                for group in groups {
                    self.function_types.extend(group?.into_types().map(|ty| match ty.composite_type.inner {
                        CompositeInnerType::Func(ty) => Some(ty),
                        _ => None,
                    }));
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    match import?.ty {
                        TypeRef::Func(ty) | TypeRef::FuncExact(ty) => self.functions.push(ty),
                        TypeRef::Table(_) => self.imported_tables += 1,
                        _ => {}
                    }
                }
            }
            Payload::FunctionSection(types) => {
                for ty in types {
                    self.functions.push(ty?);
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    self.export_names.insert(export.name);
                    if export.kind == ExternalKind::Table {
                        self.exported_tables.insert(export.index);
                    }
                }
            }
            Payload::ElementSection(elements) => {
                self.elements = elements.into_iter().collect::<Result<_, _>>()?
            }
            _ => {}
        }
        self.sections.push(section);
        Ok(())
    }

    /// Finds the calls in the pass that validates, and decodes again only what may be one.
    fn add_body(
        &mut self,
        validator: &mut FuncValidator<ValidatorResources>,
        body: &FunctionBody<'a>,
        wasm: &[u8],
    ) -> Result<(), BinaryReaderError> {
        let (mut reader, mut sites) = (body.get_binary_reader(), Vec::new());
        // The height of the control stack in each block with a handler. Some may have ended since.
        let mut handlers = Vec::new();
        validator.read_locals(&mut reader)?;
        while !reader.eof() {
            let start = reader.original_position();
            let notable = NOTABLE_OPCODES.contains(&wasm[start]).then(|| reader.clone());
            reader.visit_operator(&mut validator.visitor(start))??;
            let Some(notable) = notable else { continue };
            let call = match OperatorsReader::new(notable).read()? {
                Operator::CallIndirect { type_index: ty, table_index: table } => {
                    Call { table, ty, is_tail: false }
                }
                Operator::ReturnCallIndirect { type_index: ty, table_index: table } => {
                    Call { table, ty, is_tail: true }
                }
                Operator::TableSet { table }
                | Operator::TableFill { table }
                | Operator::TableInit { table, .. }
                | Operator::TableCopy { dst_table: table, .. } => {
                    self.written_tables.insert(table);
                    continue;
                }
                Operator::Try { .. } | Operator::TryTable { .. } => {
                    handlers.push(validator.control_stack_height());
                    continue;
                }
                _ => continue,
            };
            while handlers.pop_if(|height| !has_handler(validator, *height)).is_some() {}
            let leaves_handler = call.is_tail && !handlers.is_empty();
            sites.push(Site { range: start..reader.original_position(), call, leaves_handler });
        }
        reader.finish_expression(&validator.visitor(reader.original_position()))?;
        self.bodies.push(Body { function: validator.index(), range: body.range(), sites });
        Ok(())
    }
}

fn has_handler(validator: &FuncValidator<ValidatorResources>, height: u32) -> bool {
    let depth = validator.control_stack_height().checked_sub(height);
    let block = depth.and_then(|depth| validator.get_control_frame(depth as usize));
    block.is_some_and(|it| matches!(it.kind, FrameKind::TryTable | FrameKind::LegacyTry))
}
