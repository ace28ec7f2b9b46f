//! Measured types, read from the debug information of a wasm object file. LLVM's text format would be
//! simpler to read, but it changes between releases.
//!
//! The file needs no linking. Where a relocation points into the same file, LLVM already writes the
//! value that it has there.

mod entries;
mod reader;
mod values;

use std::collections::HashMap;

use wasmparser::{DataKind, Operator, Parser, Payload};

pub use values::Data;

use super::graph::{TypeId, Types};
use super::survey::VARIABLE_PREFIX;
use entries::Entries;
use reader::DwarfReader;

/// How the names of the members start that stand for base classes.
pub const BASE: &str = "_base";

/// The answers to a survey. Its types have no names yet: those depend on the language.
pub struct DebugInfo<'a> {
    pub types: Types,
    /// For each type, in the order of their ids.
    pub declarations: Vec<Declaration>,
    /// By the key of the question.
    pub variables: HashMap<usize, Variable>,
    pub data: Data<'a>,
}

/// What the debug information says of where a type was declared.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub name: String,
    /// The typedef that names it directly.
    pub typedef: Option<String>,
    /// The namespaces and classes around it, outermost first.
    pub path: Vec<String>,
    pub type_arguments: Vec<TypeId>,
    pub is_member_pointer: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub ty: TypeId,
    pub address: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum DwarfError {
    #[error("it is not valid wasm: {0}")]
    Wasm(#[from] wasmparser::BinaryReaderError),
    #[error("its debug information is malformed: {0}")]
    Malformed(#[from] gimli::Error),
    #[error("its debug information refers to an entry at {0:#x}, which does not exist")]
    Dangling(usize),
    #[error("its debug information has a type that wasm-abi cannot read: {0}")]
    Unknown(String),
    #[error("it has no debug information for `{0}`")]
    Missing(String),
}

impl<'a> DebugInfo<'a> {
    pub fn read(object: &'a [u8]) -> Result<DebugInfo<'a>, DwarfError> {
        DebugInfo::with_stand_ins(object, &|_| false)
    }

    /// `is_stand_in` is asked about each typedef, and about each tag as `struct NAME`.
    pub fn with_stand_ins(
        object: &'a [u8],
        is_stand_in: &dyn Fn(&str) -> bool,
    ) -> Result<DebugInfo<'a>, DwarfError> {
        let (mut sections, mut segments) = (HashMap::new(), Vec::new());
        for payload in Parser::new(0).parse_all(object) {
            match payload? {
                Payload::CustomSection(section) => _ = sections.insert(section.name(), section.data()),
                Payload::DataSection(section) => {
                    for segment in section {
                        let segment = segment?;
                        let DataKind::Active { offset_expr, .. } = segment.kind else { continue };
                        match offset_expr.get_operators_reader().read()? {
                            Operator::I32Const { value } => {
                                segments.push((value.cast_unsigned().into(), segment.data))
                            }
                            Operator::I64Const { value } => {
                                segments.push((value.cast_unsigned(), segment.data))
                            }
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }

        let entries = Entries::read(&sections)?;
        let (mut reader, mut variables) = (DwarfReader::new(&entries, is_stand_in), HashMap::new());
        for entry in entries.with_tag(gimli::DW_TAG_variable) {
            if let Some(key) = entry.name.strip_prefix(VARIABLE_PREFIX).and_then(|key| key.parse().ok()) {
                variables.insert(key, Variable { ty: reader.type_of(entry.ty)?, address: entry.address });
            }
        }
        let (types, declarations) = reader.finish()?;
        Ok(DebugInfo { types, declarations, variables, data: Data::new(segments) })
    }

    pub fn variable(&self, key: usize, name: &str) -> Result<Variable, DwarfError> {
        self.variables.get(&key).copied().ok_or_else(|| DwarfError::Missing(name.to_owned()))
    }

    /// The type that a question's variable points to.
    pub fn pointee(&self, key: usize, name: &str) -> Result<TypeId, DwarfError> {
        let pointee = self.types.get(self.variable(key, name)?.ty).pointee();
        pointee.map(|ty| ty.id).ok_or_else(|| DwarfError::Missing(name.to_owned()))
    }
}
