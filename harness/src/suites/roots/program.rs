//! The module under test, validated, with its names. A *site* is an instruction's offset in the file.

use std::collections::HashMap;

use wasmparser::types::Types;
use wasmparser::{
    BinaryReaderError, CompositeInnerType, ExternalKind, FuncToValidate, FuncType, FuncValidator,
    FuncValidatorAllocations, FunctionBody, GlobalType, KnownCustom, Name, NameSectionReader, Operator,
    Parser, Payload, ValidPayload, Validator, ValidatorResources, WasmFeatures,
};

use crate::model::{Result, bail, format_err};
use crate::wasm::one_line;

pub struct Program<'a> {
    pub wasm: &'a [u8],
    pub types: Types,
    pub bodies: Vec<DefinedFunction<'a>>,
    /// Whether it shares a memory or has an atomic instruction.
    pub uses_threads: bool,
    /// By the name section, or else by an export.
    pub function_names: HashMap<u32, &'a str>,
    /// Of functions only.
    pub exports: HashMap<&'a str, u32>,
    functions: HashMap<&'a str, u32>,
    globals: HashMap<&'a str, u32>,
    locals: HashMap<(u32, u32), &'a str>,
}

pub struct DefinedFunction<'a> {
    pub code: FunctionBody<'a>,
    pub function: FuncToValidate<ValidatorResources>,
}

impl DefinedFunction<'_> {
    pub fn validator(&self, without: WasmFeatures) -> FuncValidator<&ValidatorResources> {
        let FuncToValidate { ref resources, index, ty, features } = self.function;
        let features = features.difference(without);
        FuncToValidate { resources, index, ty, features }.into_validator(FuncValidatorAllocations::default())
    }
}

impl<'a> Program<'a> {
    pub fn read(wasm: &'a [u8]) -> Result<Program<'a>> {
        let malformed = |error| format_err!("truncated, malformed or invalid WebAssembly: {error}");
        let mut validator = Validator::new();
        let (mut bodies, mut exports, mut names, mut types) = (Vec::new(), Vec::new(), None, None);
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload.map_err(malformed)?;
            match validator.payload(&payload).map_err(malformed)? {
                ValidPayload::Func(function, code) => bodies.push(DefinedFunction { code, function }),
                ValidPayload::End(all) => types = Some(all),
                _ => {}
            }
            match payload {
                Payload::ExportSection(section) => {
                    exports = section.into_iter().collect::<Result<_, _>>().map_err(malformed)?
                }
                Payload::CustomSection(section) => {
                    if let KnownCustom::Name(section) = section.as_known() {
                        names = Some(section);
                    }
                }
                _ => {}
            }
        }
        let types = types.ok_or_else(|| format_err!("the module has no end"))?;
        if types.as_ref().memory_count() == 0 {
            bail!("the module has no memory, so it has no collector to check");
        }
        let memory = types.as_ref().memory_at(0);
        if memory.memory64 {
            bail!("the module has a 64-bit memory, which `roots` does not support");
        }
        let mut program = Program {
            wasm,
            types,
            bodies,
            uses_threads: memory.shared,
            function_names: HashMap::new(),
            exports: HashMap::new(),
            functions: HashMap::new(),
            globals: HashMap::new(),
            locals: HashMap::new(),
        };
        program.validate_bodies().map_err(malformed)?;
        // As in engines, a damaged name section costs only names.
        let _ = names.map(|section| program.read_names(section));
        for export in exports {
            program.add_name(export.kind, export.index, export.name);
            if export.kind == ExternalKind::Func {
                program.exports.insert(export.name, export.index);
            }
        }
        Ok(program)
    }

    fn validate_bodies(&mut self) -> Result<(), BinaryReaderError> {
        for body in &self.bodies {
            if body.validator(WasmFeatures::THREADS).validate(&body.code).is_err() {
                body.validator(WasmFeatures::empty()).validate(&body.code)?;
                self.uses_threads = true;
            }
        }
        Ok(())
    }

    fn read_names(&mut self, section: NameSectionReader<'a>) -> Result<(), BinaryReaderError> {
        for subsection in section {
            let (kind, names) = match subsection? {
                Name::Function(names) => (ExternalKind::Func, names),
                Name::Global(names) => (ExternalKind::Global, names),
                Name::Local(functions) => {
                    for function in functions {
                        let function = function?;
                        for local in function.names {
                            let local = local?;
                            self.locals.insert((function.index, local.index), local.name);
                        }
                    }
                    continue;
                }
                _ => continue,
            };
            for naming in names {
                let naming = naming?;
                self.add_name(kind, naming.index, naming.name);
            }
        }
        Ok(())
    }

    /// The first to take a name keeps it. Nothing validates the indices of a name section.
    fn add_name(&mut self, kind: ExternalKind, index: u32, name: &'a str) {
        match kind {
            ExternalKind::Func if index < self.types.as_ref().function_count() => {
                self.functions.entry(name).or_insert(index);
                self.function_names.entry(index).or_insert(name);
            }
            ExternalKind::Global if index < self.types.as_ref().global_count() => {
                self.globals.entry(name).or_insert(index);
            }
            _ => {}
        }
    }

    pub fn function(&self, name: &str) -> Option<(u32, &FuncType)> {
        let index = *self.functions.get(name)?;
        match &self.types.as_ref().get(self.types.as_ref().core_function_at(index))?.composite_type.inner {
            CompositeInnerType::Func(ty) => Some((index, ty)),
            _ => None,
        }
    }

    pub fn global(&self, name: &str) -> Option<(u32, GlobalType)> {
        self.globals.get(name).map(|&index| (index, self.types.as_ref().global_at(index)))
    }

    pub fn name(&self, function: u32) -> String {
        self.function_names
            .get(&function)
            .map_or_else(|| format!("function {function}"), |name| one_line(name))
    }

    pub fn local_name(&self, function: u32, local: u32) -> Option<String> {
        // Binaryen names a nameless local by its index.
        self.locals
            .get(&(function, local))
            .filter(|name| name.parse::<u32>().is_err())
            .map(|name| one_line(name))
    }

    pub fn body_at(&self, site: u32) -> Option<&DefinedFunction<'a>> {
        self.bodies.get(self.bodies.partition_point(|body| body.code.range().end <= site as usize))
    }

    pub fn function_at(&self, site: u32) -> Option<u32> {
        self.body_at(site).map(|body| body.function.index)
    }

    pub fn operator_at(&self, site: u32) -> Result<Operator<'a>> {
        let rest = self.wasm.get(site as usize..).unwrap_or_default();
        Ok(wasmparser::OperatorsReader::new(wasmparser::BinaryReader::new(rest, site as usize)).read()?)
    }
}
