//! Merging a program and its glue into one module.
//!
//! ```text
//! functions   the host's | the program's | the glue's
//! the rest                 the program's | the glue's
//! ```

use std::borrow::Cow;
use std::collections::HashMap;
use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{
    CodeSection, DataCountSection, DataSection, ElementSection, ExportKind, ExportSection, FunctionSection,
    GlobalSection, ImportSection, MemorySection, MemoryType, Module, NameMap, NameSection, Section,
    StartSection, TableSection, TypeSection,
};
use wasmparser::{ExternalKind, Parser, Payload};

use super::body::{self, Helpers, Mode};
use super::error::diverged;
use super::exemptions::Exemptions;
use super::glue::{Glue, GlueImport, HOST, HOST_FUNCTIONS};
use super::heap::Region;
use super::profile::Profile;
use super::program::Program;
use crate::model::{Result, bail};

/// The export through which the host reads the program's memory.
pub const MEMORY: &str = "roots:memory";

type Mapped<T> = Result<T, reencode::Error>;

/// The module that runs in this mode. Unstressed, that is the original, unless the engine cannot run it.
pub fn runnable<'a>(program: &Program<'a>, profile: &Profile, mode: Mode) -> Result<Cow<'a, [u8]>> {
    match mode {
        Mode::Plain if !program.uses_threads => Ok(program.wasm.into()),
        _ => rewrite(program, profile, mode).map(Cow::Owned),
    }
}

pub fn rewrite(program: &Program, profile: &Profile, mode: Mode) -> Result<Vec<u8>> {
    let watched = if let Mode::Replay(extent) = mode { extent } else { Region::default() };
    let glue = Glue::new(program, profile, watched)?;
    let (mut added, exports) = GlueIndices::new(program, &glue)?;
    let export = |name: &str| exports.get(name).copied().ok_or_else(diverged);
    let helpers = Helpers {
        shadow: added.shadow,
        held: export("held")?,
        grown: export("grown")?,
        scan: export("scan")?,
        hold: export("hold")?,
        touched: export("touched")?,
    };
    let wrappers: HashMap<u32, u32> =
        exports.iter().filter_map(|(name, &wrapper)| Some((name.parse().ok()?, wrapper))).collect();
    let mut own = ProgramIndices { wrappers: if mode == Mode::Plain { HashMap::new() } else { wrappers } };
    for (link, index) in glue.functions.iter().zip(added.functions.iter_mut().skip(HOST_FUNCTIONS.len())) {
        *index = match *link {
            GlueImport::Hooked(function) => own.function_index(function)?,
            GlueImport::Bare(function) => moved(function),
        };
    }

    let mut sections = NewSections::default();
    sections.import_host(&mut added, &glue.wasm)?;
    sections.add_program(&mut own, program.wasm)?;
    let exemptions = Exemptions::new(program, profile);
    for body in &program.bodies {
        let is_exempt = exemptions.covers(body.function.index);
        let mode = if is_exempt && mode != Mode::Plain { Mode::Exempt } else { mode };
        sections.code.function(&body::instrument(body, &mut own, &helpers, mode)?);
    }
    sections.add_glue(&mut added, &glue.wasm)?;
    sections.exports.export(MEMORY, ExportKind::Memory, 0);
    Ok(sections.finish(program))
}

/// The new index of one of the program's functions.
fn moved(function: u32) -> u32 {
    function + HOST_FUNCTIONS.len() as u32
}

/// The inverse, where the index may be the program's.
pub fn unmoved(function: u32) -> Option<u32> {
    function.checked_sub(HOST_FUNCTIONS.len() as u32)
}

pub struct ProgramIndices {
    wrappers: HashMap<u32, u32>,
}

impl Reencode for ProgramIndices {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Mapped<u32> {
        Ok(self.wrappers.get(&function).copied().unwrap_or(moved(function)))
    }

    /// One thread has nobody to share with, and the engine is built without threads.
    fn memory_type(&mut self, ty: wasmparser::MemoryType) -> Mapped<MemoryType> {
        Ok(MemoryType { shared: false, ..reencode::utils::memory_type(self, ty) })
    }
}

/// The glue's indices in the rewritten module. Its imports are mapped one by one, and its definitions follow
/// the program's.
struct GlueIndices {
    functions: Vec<u32>,
    first_function: u32,
    globals: Vec<u32>,
    first_global: u32,
    first_type: u32,
    shadow: u32,
}

impl GlueIndices {
    /// Also returns the new index of each export. The links to the program's functions are left to fill in.
    fn new<'g>(program: &Program, glue: &'g Glue) -> Result<(GlueIndices, HashMap<&'g str, u32>)> {
        let types = program.types.as_ref();
        let mut indices = GlueIndices {
            functions: (0..).take(HOST_FUNCTIONS.len() + glue.functions.len()).collect(),
            first_function: moved(types.function_count()),
            globals: glue.globals.clone(),
            first_global: types.global_count(),
            first_type: types.core_type_count_in_module(),
            shadow: types.memory_count(),
        };
        let mut exports = HashMap::new();
        for payload in Parser::new(0).parse_all(&glue.wasm) {
            let Payload::ExportSection(section) = payload? else { continue };
            for export in section {
                let export = export?;
                let index = match export.kind {
                    ExternalKind::Global => indices.global_index(export.index)?,
                    _ => indices.function_index(export.index)?,
                };
                exports.insert(export.name, index);
            }
        }
        Ok((indices, exports))
    }
}

fn imported_or_after(imports: &[u32], first: u32, index: u32) -> Mapped<u32> {
    Ok(imports.get(index as usize).copied().unwrap_or_else(|| first + (index - imports.len() as u32)))
}

impl Reencode for GlueIndices {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Mapped<u32> {
        imported_or_after(&self.functions, self.first_function, function)
    }

    fn global_index(&mut self, global: u32) -> Mapped<u32> {
        imported_or_after(&self.globals, self.first_global, global)
    }

    fn memory_index(&mut self, memory: u32) -> Mapped<u32> {
        imported_or_after(&[0], self.shadow, memory)
    }

    fn type_index(&mut self, ty: u32) -> Mapped<u32> {
        Ok(self.first_type + ty)
    }
}

#[derive(Default)]
struct NewSections {
    types: TypeSection,
    imports: ImportSection,
    functions: FunctionSection,
    tables: TableSection,
    memories: MemorySection,
    globals: GlobalSection,
    exports: ExportSection,
    start: Option<StartSection>,
    elements: ElementSection,
    code: CodeSection,
    data: DataSection,
}

impl NewSections {
    fn import_host(&mut self, indices: &mut GlueIndices, glue: &[u8]) -> Result<()> {
        for payload in Parser::new(0).parse_all(glue) {
            let Payload::ImportSection(section) = payload? else { continue };
            for import in section.into_imports().take(HOST_FUNCTIONS.len()) {
                let import = import?;
                self.imports.import(HOST, import.name, indices.entity_type(import.ty)?);
            }
        }
        Ok(())
    }

    /// All but the code. Custom sections are dropped, since their offsets no longer hold.
    fn add_program(&mut self, indices: &mut ProgramIndices, wasm: &[u8]) -> Result<()> {
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(it) => indices.parse_import_section(&mut self.imports, it)?,
                Payload::TableSection(it) => indices.parse_table_section(&mut self.tables, it)?,
                Payload::ExportSection(it) => indices.parse_export_section(&mut self.exports, it)?,
                Payload::ElementSection(it) => indices.parse_element_section(&mut self.elements, it)?,
                Payload::DataSection(it) => indices.parse_data_section(&mut self.data, it)?,
                Payload::StartSection { func, .. } => {
                    self.start = Some(StartSection { function_index: indices.function_index(func)? });
                }
                Payload::TagSection(_) => {
                    bail!("the module has wasm exceptions, which `roots` does not support");
                }
                other => self.add_definitions(indices, other)?,
            }
        }
        Ok(())
    }

    fn add_glue(&mut self, indices: &mut GlueIndices, wasm: &[u8]) -> Result<()> {
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::CodeSectionEntry(body) => indices.parse_function_body(&mut self.code, body)?,
                other => self.add_definitions(indices, other)?,
            }
        }
        Ok(())
    }

    fn add_definitions(
        &mut self,
        indices: &mut impl Reencode<Error = Infallible>,
        payload: Payload,
    ) -> Mapped<()> {
        match payload {
            Payload::TypeSection(it) => indices.parse_type_section(&mut self.types, it),
            Payload::FunctionSection(it) => indices.parse_function_section(&mut self.functions, it),
            Payload::MemorySection(it) => indices.parse_memory_section(&mut self.memories, it),
            Payload::GlobalSection(it) => indices.parse_global_section(&mut self.globals, it),
            _ => Ok(()),
        }
    }

    fn finish(self, program: &Program) -> Vec<u8> {
        let mut functions = NameMap::new();
        for index in 0..program.types.as_ref().function_count() {
            program.function_names.get(&index).inspect(|name| functions.append(moved(index), name));
        }
        let mut names = NameSection::new();
        names.functions(&functions);

        let mut wasm = Module::new().finish();
        self.types.append_to(&mut wasm);
        self.imports.append_to(&mut wasm);
        self.functions.append_to(&mut wasm);
        self.tables.append_to(&mut wasm);
        self.memories.append_to(&mut wasm);
        self.globals.append_to(&mut wasm);
        self.exports.append_to(&mut wasm);
        self.start.inspect(|start| start.append_to(&mut wasm));
        self.elements.append_to(&mut wasm);
        DataCountSection { count: self.data.len() }.append_to(&mut wasm);
        self.code.append_to(&mut wasm);
        self.data.append_to(&mut wasm);
        names.append_to(&mut wasm);
        wasm
    }
}
