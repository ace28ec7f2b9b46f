//! The types, functions, globals, table and exports that the copy gains. Each comes after the module's own,
//! so no index changes.

use std::collections::HashMap;

use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, Encode, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, InstructionSink, RefType, SectionId, TableSection, TableType,
    TypeSection, ValType,
};
use wasmparser::CompositeInnerType;

use super::module::Module;

/// How the name of each added function starts.
pub const ADDED_FRAME: &str = "[wasm-abi] ";

pub struct Additions {
    /// The table through which added functions reach each other.
    pub table: u32,
    /// Of the added functions, by index.
    pub names: Vec<(u32, String)>,
    first_type: u32,
    first_function: u32,
    first_global: u32,
    types: TypeSection,
    functions: FunctionSection,
    globals: GlobalSection,
    exports: ExportSection,
    code: CodeSection,
    elements: Vec<u32>,
    known_types: HashMap<(Vec<ValType>, Vec<ValType>), u32>,
}

impl Additions {
    pub fn to(module: &Module<'_>) -> Additions {
        let counts = module.types.as_ref();
        // Thousands of frames have this type, and one that is there already has a shorter index.
        let takes_nothing = |&index: &u32| {
            let ty = &counts[module.type_id(index)].composite_type;
            matches!(&ty.inner, CompositeInnerType::Func(it) if it.params().is_empty() && it.results().is_empty())
                && !ty.shared
        };
        let nothing = (0..counts.core_type_count_in_module()).find(takes_nothing);
        Additions {
            table: counts.table_count(),
            names: Vec::new(),
            first_type: counts.core_type_count_in_module(),
            first_function: counts.function_count(),
            first_global: counts.global_count(),
            types: TypeSection::new(),
            functions: FunctionSection::new(),
            globals: GlobalSection::new(),
            exports: ExportSection::new(),
            code: CodeSection::new(),
            elements: Vec::new(),
            known_types: HashMap::from_iter(nothing.map(|index| (Default::default(), index))),
        }
    }

    /// With the module's own, and its imports.
    pub fn function_count(&self) -> u32 {
        self.first_function + self.functions.len()
    }

    pub fn function_type(&mut self, params: &[ValType], results: &[ValType]) -> u32 {
        *self.known_types.entry((params.to_vec(), results.to_vec())).or_insert_with(|| {
            self.types.ty().function(params.iter().copied(), results.iter().copied());
            self.first_type + self.types.len() - 1
        })
    }

    /// `frame` is what a stack trace shows for it. It must not have the word "at", which starts a frame in V8.
    pub fn function(&mut self, frame: &str, ty: u32, locals: &[ValType], code: &[u8]) -> u32 {
        let index = self.function_count();
        let mut function = Function::new_with_locals_types(locals.iter().copied());
        function.raw(code.iter().copied()).instructions().end();
        self.functions.function(ty);
        self.code.function(&function);
        self.names.push((index, format!("{ADDED_FRAME}{frame}")));
        index
    }

    /// Mutable, and zero or null at first.
    pub fn global(&mut self, ty: ValType) -> u32 {
        self.number_global(ty, 0)
    }

    /// The same, but an integer is `value` at first.
    pub fn number_global(&mut self, val_type: ValType, value: i32) -> u32 {
        let first = match val_type {
            ValType::I32 => ConstExpr::i32_const(value),
            ValType::I64 => ConstExpr::i64_const(value.into()),
            ValType::F32 => ConstExpr::f32_const(0.0.into()),
            ValType::F64 => ConstExpr::f64_const(0.0.into()),
            ValType::V128 => ConstExpr::v128_const(0),
            ValType::Ref(reference) => ConstExpr::ref_null(reference.heap_type),
        };
        self.globals.global(GlobalType { val_type, mutable: true, shared: false }, &first);
        self.first_global + self.globals.len() - 1
    }

    pub fn export_global(&mut self, name: &str, global: u32) {
        self.exports.export(name, ExportKind::Global, global);
    }

    /// Exports a function that returns the global.
    pub fn export_getter(&mut self, name: &str, global: u32, ty: ValType) {
        let ty = self.function_type(&[], &[ty]);
        let getter = self.function("slot", ty, &[], &code(|code| _ = code.global_get(global)));
        self.exports.export(name, ExportKind::Func, getter);
    }

    /// Puts functions in the added table, and returns the slot of the first.
    pub fn place(&mut self, functions: impl IntoIterator<Item = u32>) -> i32 {
        let first = self.elements.len() as i32;
        self.elements.extend(functions);
        first
    }

    /// Each as a section of its own would hold it: a size, a count and the entries. They are in the order
    /// that a module must have them in.
    pub fn sections(&self) -> [(SectionId, Vec<u8>); 7] {
        let size = self.elements.len() as u64;
        let (mut tables, mut elements) = (TableSection::new(), ElementSection::new());
        let element_type = RefType::FUNCREF;
        tables.table(TableType {
            element_type,
            table64: false,
            minimum: size,
            maximum: Some(size),
            shared: false,
        });
        elements.active(
            Some(self.table),
            &ConstExpr::i32_const(0),
            Elements::Functions((&self.elements).into()),
        );
        [
            (SectionId::Type, encoded(&self.types)),
            (SectionId::Function, encoded(&self.functions)),
            (SectionId::Table, encoded(&tables)),
            (SectionId::Global, encoded(&self.globals)),
            (SectionId::Export, encoded(&self.exports)),
            (SectionId::Element, encoded(&elements)),
            (SectionId::Code, encoded(&self.code)),
        ]
    }
}

pub fn encoded(item: &(impl Encode + ?Sized)) -> Vec<u8> {
    let mut bytes = Vec::new();
    item.encode(&mut bytes);
    bytes
}

/// The bytes of some instructions.
pub fn code(write: impl FnOnce(&mut InstructionSink<'_>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut InstructionSink::new(&mut bytes));
    bytes
}
