//! What one module or object file defines and uses.
//!
//! An object file is a binary with a `linking` section, whose symbol table names its functions.
//! A module has only its imports and exports, and perhaps a `name` section.

use std::collections::HashSet;
use std::sync::Arc;

use semver::Version;
use wasmparser::{
    BinaryReader, CustomSectionReader, Import, KnownCustom, Linking, LinkingSectionReader, Name, Operator,
    Parser, Payload, RelocSectionReader, RelocationType, SymbolFlags, SymbolInfo,
};

use super::sections::Sections;
use crate::finding::Tool;
use crate::model::{Result, bail, format_err};

/// A linked module lists every tool that built a part of it, and each finding carries the list.
const MAX_PRODUCERS: usize = 8;

pub struct Unit<'a> {
    /// A path, or `lib.a(member.o)`.
    pub file: String,
    pub wasm: &'a [u8],
    pub container: Container<'a>,
    pub is_object: bool,
    pub sections: Sections<'a>,
    /// An object's global symbols in the order of its symbol table, or a module's imports and exports.
    pub symbols: Vec<Symbol<'a>>,
    /// Every function that has a name, local ones included, in the order of their indices.
    pub names: Vec<(&'a str, u32)>,
    /// Never empty, so that a known divergence has a toolchain to name.
    pub producers: Vec<Arc<Tool>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container<'a> {
    File { stem: &'a str },
    Archive,
}

pub struct Symbol<'a> {
    /// An undefined symbol may be imported under another name.
    pub name: &'a str,
    pub item: SymbolKind,
    pub is_defined: bool,
    pub is_weak: bool,
    /// Directly, by its own unit. A module's imports count as called.
    pub is_called: bool,
}

/// What a symbol names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    /// With its index.
    Function(u32),
    Data,
    Global,
    Table,
    Tag,
}

impl<'a> Unit<'a> {
    pub fn read(file: &str, wasm: &'a [u8], container: Container<'a>) -> Result<Unit<'a>> {
        let sections = Sections::read(wasm)?;
        let linking = sections.custom.iter().find(|section| section.name() == "linking");
        let linking = linking.map(|section| LinkingSectionReader::new(reader(section))).transpose()?;
        let mut unit = Unit {
            file: file.to_owned(),
            wasm,
            container,
            is_object: linking.is_some(),
            producers: producers(wasm),
            sections,
            symbols: Vec::new(),
            names: Vec::new(),
        };
        match linking {
            Some(linking) => unit.read_object(linking)?,
            None => unit.read_module()?,
        }
        unit.names.sort_by_key(|&(_, function)| function);
        // Each body is checked here, so that an unreadable one is not later taken for an ordinary function
        // rather than a stub.
        for (function, body) in (unit.sections.imports.len() as u32..).zip(&unit.sections.bodies) {
            unit.sections.type_of(function)?;
            body.get_operators_reader()?.read()?;
        }
        for symbol in &unit.symbols {
            if let SymbolKind::Function(function) = symbol.item {
                unit.sections.type_of(function)?;
            }
        }
        Ok(unit)
    }

    fn read_object(&mut self, linking: LinkingSectionReader<'a>) -> Result<()> {
        let called = called_symbols(&self.sections)?;
        for subsection in linking {
            let Linking::SymbolTable(symbols) = subsection? else { continue };
            for (index, symbol) in (0..).zip(symbols) {
                self.add_symbol(symbol?, called.contains(&index))?;
            }
        }
        Ok(())
    }

    fn add_symbol(&mut self, symbol: SymbolInfo<'a>, is_called: bool) -> Result<()> {
        let Sections { imports, imported_globals, imported_tables, imported_tags, .. } = &self.sections;
        // An undefined symbol with no name of its own has that of its import.
        let named = |name: Option<&'a str>, imports: &[Import<'a>], index: u32| {
            name.or_else(|| Some(imports.get(index as usize)?.name))
                .ok_or_else(|| format_err!("a symbol stands for import {index}, which does not exist"))
        };
        let (flags, item, name) = match symbol {
            SymbolInfo::Func { flags, index, name } => {
                (flags, SymbolKind::Function(index), named(name, imports, index)?)
            }
            SymbolInfo::Data { flags, name, .. } => (flags, SymbolKind::Data, name),
            SymbolInfo::Global { flags, index, name } => {
                (flags, SymbolKind::Global, named(name, imported_globals, index)?)
            }
            SymbolInfo::Table { flags, index, name } => {
                (flags, SymbolKind::Table, named(name, imported_tables, index)?)
            }
            SymbolInfo::Event { flags, index, name } => {
                (flags, SymbolKind::Tag, named(name, imported_tags, index)?)
            }
            SymbolInfo::Section { .. } => return Ok(()),
        };
        if let SymbolKind::Function(function) = item {
            self.names.push((name, function));
        }
        if !flags.contains(SymbolFlags::BINDING_LOCAL) {
            let is_defined = !flags.contains(SymbolFlags::UNDEFINED);
            let is_weak = flags.contains(SymbolFlags::BINDING_WEAK);
            self.symbols.push(Symbol { name, item, is_defined, is_weak, is_called });
        }
        Ok(())
    }

    fn read_module(&mut self) -> Result<()> {
        // A file that is cut between two sections is still well-formed.
        if !self.sections.has_content {
            bail!("it ends before its imports and functions");
        } else if self.sections.imports_linear_memory {
            bail!("it ends before its symbol table");
        }
        let symbol = |name, function, is_defined: bool| Symbol {
            name,
            item: SymbolKind::Function(function),
            is_defined,
            is_weak: false,
            is_called: !is_defined,
        };
        let Sections { imports, exports, .. } = &self.sections;
        self.symbols
            .extend((0..).zip(imports).map(|(function, import)| symbol(import.name, function, false)));
        self.symbols.extend(exports.iter().map(|&(name, function)| symbol(name, function, true)));
        for section in &self.sections.custom {
            let KnownCustom::Name(subsections) = section.as_known() else { continue };
            for subsection in subsections {
                let Name::Function(names) = subsection? else { continue };
                for naming in names {
                    self.names.push(naming.map(|it| (it.name, it.index))?);
                }
            }
        }
        Ok(())
    }

    /// Its own name, or else an export's or an import's, or else its index.
    pub fn name_of(&self, function: u32) -> String {
        let named = self.names.get(self.names.partition_point(|&(_, it)| it < function));
        let name = named.into_iter().chain(&self.sections.exports).find(|&&(_, it)| it == function);
        let imported = || Some(self.sections.imports.get(function as usize)?.name);
        name.map(|&(name, _)| name)
            .or_else(imported)
            .map_or_else(|| format!("function {function}"), str::to_owned)
    }

    pub fn is_member(&self) -> bool {
        self.container == Container::Archive
    }

    pub fn traps_at_once(&self, function: u32) -> bool {
        let first =
            self.sections.body_of(function).and_then(|body| body.get_operators_reader().ok()?.read().ok());
        matches!(first, Some(Operator::Unreachable))
    }
}

fn reader<'a>(section: &CustomSectionReader<'a>) -> BinaryReader<'a> {
    BinaryReader::new(section.data(), section.data_offset())
}

/// The indices of the symbols that are called directly, which is wasm-ld's test for a type that counts.
fn called_symbols(sections: &Sections<'_>) -> Result<HashSet<u32>> {
    let mut called = HashSet::new();
    let Some(section) = sections.custom.iter().find(|section| section.name() == "reloc.CODE") else {
        for body in &sections.bodies {
            for operator in body.get_operators_reader()? {
                if matches!(operator?, Operator::Call { .. } | Operator::ReturnCall { .. }) {
                    bail!("it ends before its relocations");
                }
            }
        }
        return Ok(called);
    };
    for relocation in RelocSectionReader::new(reader(section))?.entries() {
        let relocation = relocation?;
        if relocation.ty == RelocationType::FunctionIndexLeb {
            called.insert(relocation.index);
        }
    }
    Ok(called)
}

/// The name and version of each tool in the `producers` section. What is unreadable there is left out.
pub fn processed_by(wasm: &[u8]) -> impl Iterator<Item = (&str, &str)> {
    let sections = Parser::new(0).parse_all(wasm).map_while(Result::ok).filter_map(|payload| match payload {
        Payload::CustomSection(section) if let KnownCustom::Producers(fields) = section.as_known() => {
            Some(fields.into_iter().map_while(Result::ok))
        }
        _ => None,
    });
    let fields = sections.flatten().filter(|field| field.name == "processed-by");
    fields.flat_map(|field| field.values.into_iter().map_while(Result::ok)).map(|it| (it.name, it.version))
}

fn producers(wasm: &[u8]) -> Vec<Arc<Tool>> {
    let tool = |name: &str, version: &str| {
        // Such as "Debian clang" and "22.1.8 (1~deb12u1)".
        let name = name.rsplit(' ').next().unwrap_or_default().to_owned();
        let version = version.split(' ').next().and_then(|version| version.parse().ok());
        Arc::new(Tool::new(name, version.unwrap_or(Version::new(0, 0, 0)), None))
    };
    let tools = processed_by(wasm).take(MAX_PRODUCERS);
    let tools = Vec::from_iter(tools.map(|(name, version)| tool(name, version)));
    if tools.is_empty() { vec![tool("unknown", "")] } else { tools }
}
