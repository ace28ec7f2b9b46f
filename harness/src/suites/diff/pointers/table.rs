//! A function table, the static data and the constant globals, as they are once a module has started.
//!
//! A position-independent module is laid out at made-up addresses, which other numbers are unlikely to equal.

use std::collections::{BTreeMap, HashMap};

use wasmparser::{
    ConstExpr, DataKind, Element, ElementKind, ExternalKind, Import, Operator, Parser, Payload, Result,
    TableInit, TypeRef,
};

use super::startup::{self, Evaluator};
use crate::wasm::{Unit, element_functions, only_operator};

pub const MEMORY_BASE: u64 = 0x4d3c_0000;
pub const TABLE_BASE: u64 = 0x6b1e_0000;
/// The slots that the dynamic linker gives to `GOT.func` imports, by the index of the global.
const GOT_BASE: u64 = 0x7a5c_0000;
/// Where the functions are put whose slots are not known.
const UNKNOWN_SLOTS: u64 = 1 << 63;
/// wasm-opt drops runs of zeros from segments. This many bytes after a segment still count as data.
const MAX_DROPPED_ZEROS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Entry<'a> {
    Function(u32),
    /// A function of another module, whose address is imported under this name.
    Foreign(&'a str),
}

#[derive(Default)]
pub struct FunctionTable<'a> {
    pub entries: HashMap<u64, Entry<'a>>,
    /// Whether the host can call and change the entries.
    pub is_shared: bool,
    /// The value of each global that is known and never changes.
    pub globals: Vec<Option<u64>>,
    /// By convention the first global, unless it is imported by name.
    pub stack_pointer: u32,
    /// By address.
    pub(super) segments: BTreeMap<u64, &'a [u8]>,
    /// The words of static data that relocation writes, if their values are known.
    pub(super) relocated: HashMap<u64, Option<u64>>,
}

impl<'a> FunctionTable<'a> {
    /// Compilers use table 0 for pointers.
    pub fn read(unit: &Unit<'a>, index: u32) -> Result<FunctionTable<'a>> {
        let is_shared = (index as usize) < unit.sections.imported_tables.len();
        let mut table = FunctionTable { is_shared, ..FunctionTable::default() };
        let (mut passive, mut start, mut exported_globals) = (Vec::new(), None, HashMap::new());
        unit.sections.imported_globals.iter().for_each(|import| table.import_global(import));
        for payload in Parser::new(0).parse_all(unit.wasm) {
            match payload? {
                Payload::GlobalSection(globals) => {
                    for global in globals {
                        let global = global?;
                        let value = table.constant(&global.init_expr);
                        table.globals.push(value.filter(|&it| !global.ty.mutable || it >= MEMORY_BASE));
                    }
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        table.is_shared |= export.kind == ExternalKind::Table && export.index == index;
                        if export.kind == ExternalKind::Global {
                            exported_globals.insert(export.name, export.index);
                        }
                    }
                }
                Payload::TableSection(tables) => {
                    let own = (index as usize).checked_sub(unit.sections.imported_tables.len());
                    if let Some(defined) = own.and_then(|own| tables.into_iter().nth(own))
                        && let TableInit::Expr(expression) = defined?.init
                        && let Some(Operator::RefFunc { function_index }) = only_operator(&expression)
                    {
                        table.entries.insert(UNKNOWN_SLOTS, Entry::Function(function_index));
                    }
                }
                Payload::StartSection { func, .. } => start = Some(func),
                Payload::ElementSection(elements) => {
                    elements.into_iter().try_for_each(|element| table.add_entries(element?, index))?;
                }
                Payload::DataSection(segments) => {
                    for segment in segments {
                        let segment = segment?;
                        passive.push(segment.data);
                        if let DataKind::Active { memory_index: 0, offset_expr } = segment.kind
                            && let Some(address) = table.constant(&offset_expr)
                        {
                            table.segments.insert(address, segment.data);
                        }
                    }
                }
                _ => {}
            }
        }
        table.resolve_got(unit, &exported_globals, index);
        startup::run(&mut table, unit, start, &passive)?;
        Ok(table)
    }

    fn import_global(&mut self, import: &Import<'_>) {
        let is_constant = matches!(import.ty, TypeRef::Global(ty) if !ty.mutable);
        if import.name == "__stack_pointer" {
            self.stack_pointer = self.globals.len() as u32;
        }
        self.globals.push(match import.name {
            "__memory_base" if is_constant => Some(MEMORY_BASE),
            "__table_base" | "__table_base32" if is_constant => Some(TABLE_BASE),
            _ => None,
        });
    }

    /// A symbol that the module exports is taken to resolve to the module's own definition.
    fn resolve_got(&mut self, unit: &Unit<'a>, exported_globals: &HashMap<&str, u32>, table: u32) {
        let functions = HashMap::<_, _>::from_iter(unit.sections.exports.iter().copied());
        let memory_base = if self.globals.contains(&Some(MEMORY_BASE)) { MEMORY_BASE } else { 0 };
        for (global, import) in unit.sections.imported_globals.iter().enumerate() {
            self.globals[global] = match import.module {
                "GOT.func" if table == 0 => {
                    let (slot, own) = (GOT_BASE + global as u64, functions.get(import.name));
                    self.entries
                        .insert(slot, own.map_or(Entry::Foreign(import.name), |&it| Entry::Function(it)));
                    Some(slot)
                }
                "GOT.mem" => (exported_globals.get(import.name))
                    .and_then(|&own| (*self.globals.get(own as usize)?)?.checked_add(memory_base)),
                _ => continue,
            };
        }
    }

    fn add_entries(&mut self, element: Element<'_>, table: u32) -> Result<()> {
        let ElementKind::Active { table_index, offset_expr } = element.kind else { return Ok(()) };
        if table_index.unwrap_or(0) != table {
            return Ok(());
        }
        // Where the offset is not known, the functions are still in the table, but no pointer leads to them.
        let start = self.constant(&offset_expr).unwrap_or(UNKNOWN_SLOTS + self.entries.len() as u64);
        let entry =
            |(at, function): (u64, Option<u32>)| Some((start.checked_add(at)?, Entry::Function(function?)));
        self.entries.extend((0..).zip(element_functions(element.items)?).filter_map(entry));
        Ok(())
    }

    fn constant(&self, expression: &ConstExpr<'_>) -> Option<u64> {
        let mut evaluator = Evaluator::default();
        for operator in expression.get_operators_reader() {
            match operator.ok()? {
                Operator::End => break,
                operator => evaluator.apply(&operator, &self.globals),
            }
        }
        evaluator.pop()
    }

    /// The integer of `size` bytes that the static data has at an address.
    pub fn word(&self, address: u64, size: usize) -> Option<u64> {
        if let Some(&value) = self.relocated.get(&address) {
            return value;
        }
        let (start, segment) = self.segments.range(..=address).next_back()?;
        let at =
            usize::try_from(address - start).ok().filter(|&at| at <= segment.len() + MAX_DROPPED_ZEROS)?;
        let bytes = segment.get(at..).unwrap_or_default();
        Some(bytes.iter().take(size).rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    }
}
