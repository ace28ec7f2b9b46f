//! The function table and the static data, as they are when a module starts.

use std::collections::{BTreeMap, HashMap};

use wasmparser::{
    ConstExpr, DataKind, Element, ElementItems, ElementKind, ExternalKind, Operator, Parser, Payload, Result,
    TypeRef,
};

#[derive(Default)]
pub struct FunctionTable<'a> {
    /// The function at each index of the first table, which is the one that compilers use for pointers.
    pub entries: HashMap<u64, u32>,
    /// Whether the host can call and change the entries.
    pub is_shared: bool,
    /// By address.
    segments: BTreeMap<u64, &'a [u8]>,
}

impl<'a> FunctionTable<'a> {
    pub fn read(wasm: &'a [u8]) -> Result<FunctionTable<'a>> {
        let mut table = FunctionTable::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        table.is_shared |= matches!(import?.ty, TypeRef::Table(_));
                    }
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        table.is_shared |= export.kind == ExternalKind::Table && export.index == 0;
                    }
                }
                Payload::ElementSection(elements) => {
                    elements.into_iter().try_for_each(|element| table.add_entries(element?))?;
                }
                Payload::DataSection(segments) => {
                    for segment in segments {
                        let segment = segment?;
                        if let DataKind::Active { memory_index: 0, offset_expr } = segment.kind {
                            table.segments.extend(constant(&offset_expr).map(|start| (start, segment.data)));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(table)
    }

    fn add_entries(&mut self, element: Element<'_>) -> Result<()> {
        let ElementKind::Active { table_index: None | Some(0), offset_expr } = element.kind else {
            return Ok(());
        };
        let Some(start) = constant(&offset_expr) else { return Ok(()) };
        let function = |item: ConstExpr<'_>| match item.get_operators_reader().read() {
            Ok(Operator::RefFunc { function_index }) => Some(function_index),
            _ => None,
        };
        let functions: Result<Vec<_>> = match element.items {
            ElementItems::Functions(items) => items.into_iter().map(|item| item.map(Some)).collect(),
            ElementItems::Expressions(_, items) => items.into_iter().map(|item| item.map(function)).collect(),
        };
        let numbered = (0..).zip(functions?);
        self.entries.extend(numbered.filter_map(|(at, function)| Some((start.checked_add(at)?, function?))));
        Ok(())
    }

    /// The integer of `size` bytes that the static data has at an address.
    pub fn word(&self, address: u64, size: usize) -> Option<u64> {
        let (start, segment) = self.segments.range(..=address).next_back()?;
        let bytes = segment.get(usize::try_from(address - start).ok()?..)?;
        // wasm-opt drops the zeros at the end of a segment.
        Some(bytes.iter().take(size).rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    }
}

fn constant(expression: &ConstExpr<'_>) -> Option<u64> {
    let mut operators = expression.get_operators_reader();
    match (operators.read().ok()?, operators.read().ok()?) {
        (Operator::I32Const { value }, Operator::End) => Some(value.cast_unsigned().into()),
        (Operator::I64Const { value }, Operator::End) => Some(value.cast_unsigned()),
        _ => None,
    }
}
