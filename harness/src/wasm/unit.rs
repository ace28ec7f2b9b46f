//! What one module or object file defines and uses.
//!
//! An object file is a binary with a `linking` section, whose symbol table names its functions.
//! A module has only its imports and exports, and perhaps a `name` section.

use std::collections::HashSet;
use std::sync::Arc;

use semver::Version;
use wasmparser::{
    BinaryReader, CustomSectionReader, Import, KnownCustom, Linking, LinkingSectionReader, Name, Operator,
    RelocSectionReader, RelocationType, SymbolFlags, SymbolInfo,
};

use super::sections::{ModuleError, Sections};
use crate::finding::Tool;

/// A linked module lists every tool that built a part of it, and each finding carries the list.
const MAX_PRODUCERS: usize = 8;

pub struct Unit<'a> {
    /// A path, or `lib.a(member.o)`.
    pub file: String,
    pub container: Container<'a>,
    pub is_object: bool,
    pub sections: Sections<'a>,
    pub definitions: Vec<Definition<'a>>,
    pub references: Vec<Reference<'a>>,
    /// Whether it has a global data symbol, for which a linker may take it from its archive.
    pub defines_data: bool,
    /// Every function that has a name, local ones included.
    pub names: Vec<(&'a str, u32)>,
    /// Never empty, so that a known divergence has a toolchain to name.
    pub producers: Vec<Arc<Tool>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container<'a> {
    File {
        stem: &'a str,
    },
    /// Of the archive at this position among the inputs.
    Member {
        archive: usize,
    },
}

/// An export, or a global symbol.
pub struct Definition<'a> {
    pub name: &'a str,
    pub function: u32,
    pub is_weak: bool,
    /// By its own object file.
    pub is_called: bool,
}

/// An import, or an undefined symbol.
pub struct Reference<'a> {
    /// The symbol, which may differ from the name that it is imported under.
    pub name: &'a str,
    pub function: u32,
    pub import: Import<'a>,
    /// Where only its address is taken, its type may be a placeholder.
    pub is_called: bool,
}

impl<'a> Unit<'a> {
    pub fn read(file: &str, wasm: &'a [u8], container: Container<'a>) -> Result<Unit<'a>, ModuleError> {
        let sections = Sections::read(wasm)?;
        let linking = sections.custom.iter().find(|section| section.name() == "linking");
        let linking = linking.map(|section| LinkingSectionReader::new(reader(section))).transpose()?;
        let mut unit = Unit {
            file: file.to_owned(),
            container,
            is_object: linking.is_some(),
            producers: producers(&sections),
            sections,
            definitions: Vec::new(),
            references: Vec::new(),
            defines_data: false,
            names: Vec::new(),
        };
        match linking {
            Some(linking) => unit.read_object(linking)?,
            None => unit.read_module()?,
        }
        // An unreadable body must not pass for one that is no stub.
        for (function, body) in (unit.sections.imports.len() as u32..).zip(&unit.sections.bodies) {
            unit.sections.type_of(function)?;
            body.get_operators_reader()?.read()?;
        }
        let defined = unit.definitions.iter().map(|it| it.function);
        for function in defined.chain(unit.references.iter().map(|it| it.function)) {
            unit.sections.type_of(function)?;
        }
        Ok(unit)
    }

    fn read_object(&mut self, linking: LinkingSectionReader<'a>) -> Result<(), ModuleError> {
        let called = called_symbols(&self.sections)?;
        for subsection in linking {
            let Linking::SymbolTable(symbols) = subsection? else { continue };
            for (index, symbol) in (0..).zip(symbols) {
                let symbol = symbol?;
                if let SymbolInfo::Data { flags, symbol: Some(_), .. } = symbol {
                    self.defines_data |= !flags.contains(SymbolFlags::BINDING_LOCAL);
                }
                let SymbolInfo::Func { flags, index: function, name } = symbol else { continue };
                let is_called = called.contains(&index);
                if flags.contains(SymbolFlags::UNDEFINED) {
                    let import = self.sections.imports.get(function as usize);
                    let import = *import.ok_or(ModuleError::NoFunction(function))?;
                    let name = name.unwrap_or(import.name);
                    self.names.push((name, function));
                    self.references.push(Reference { name, function, import, is_called });
                } else if let Some(name) = name {
                    self.names.push((name, function));
                    if !flags.contains(SymbolFlags::BINDING_LOCAL) {
                        let is_weak = flags.contains(SymbolFlags::BINDING_WEAK);
                        self.definitions.push(Definition { name, function, is_weak, is_called });
                    }
                }
            }
        }
        Ok(())
    }

    fn read_module(&mut self) -> Result<(), ModuleError> {
        // A file that is cut between two sections is still well-formed.
        if !self.sections.has_content {
            return Err(ModuleError::EndsEarly("imports and functions"));
        } else if self.sections.imports_linear_memory {
            return Err(ModuleError::EndsEarly("symbol table"));
        }
        for (function, &import) in (0..).zip(&self.sections.imports) {
            self.references.push(Reference { name: import.name, function, import, is_called: true });
        }
        for &(name, function) in &self.sections.exports {
            self.definitions.push(Definition { name, function, is_weak: false, is_called: false });
        }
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

    pub fn is_member(&self) -> bool {
        matches!(self.container, Container::Member { .. })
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
fn called_symbols(sections: &Sections<'_>) -> Result<HashSet<u32>, ModuleError> {
    let mut called = HashSet::new();
    let Some(section) = sections.custom.iter().find(|section| section.name() == "reloc.CODE") else {
        for body in &sections.bodies {
            for operator in body.get_operators_reader()? {
                if matches!(operator?, Operator::Call { .. } | Operator::ReturnCall { .. }) {
                    return Err(ModuleError::EndsEarly("relocations"));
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

/// The tools in the `producers` section. It is only advice, so what is unreadable there is left out.
fn producers(sections: &Sections<'_>) -> Vec<Arc<Tool>> {
    let tool = |name: &str, version: &str| {
        // Such as "Debian clang" and "22.1.8 (1~deb12u1)".
        let name = name.rsplit(' ').next().unwrap_or_default().to_owned();
        let version = version.split(' ').next().and_then(|version| version.parse().ok());
        Arc::new(Tool::new(name, version.unwrap_or(Version::new(0, 0, 0)), None))
    };
    let fields = sections.custom.iter().filter_map(|section| match section.as_known() {
        KnownCustom::Producers(fields) => Some(fields.into_iter().map_while(Result::ok)),
        _ => None,
    });
    let tools = fields.flatten().filter(|field| field.name == "processed-by");
    let tools = tools.flat_map(|field| field.values.into_iter().map_while(Result::ok)).take(MAX_PRODUCERS);
    let tools: Vec<_> = tools.map(|entry| tool(entry.name, entry.version)).collect();
    if tools.is_empty() { vec![tool("unknown", "")] } else { tools }
}
