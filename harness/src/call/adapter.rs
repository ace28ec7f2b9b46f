//! Rewrites a module so that it has one import and one export of our own.
//!
//! An engine compiles a trampoline for each export and each imported type, and for small functions
//! those cost more than the functions do. So exports are reached through one `dispatch(index)`, and
//! imports become stubs that call one `relay(stub)`. Raw values pass through the wire, a strip of
//! memory with one cell for each.
//!
//! The module's own code gets one addition: after each move of the stack pointer, a call to `track`,
//! which keeps its lowest value for the check of the red zone.
//!
//! Probes of different types often compile to the same instructions. Of functions that are the same once
//! they call stubs, one is kept.

use std::collections::{BTreeMap, HashMap};

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, EntityType, ExportKind, ExportSection, Function, FunctionSection,
    GlobalType, ImportSection, InstructionSink, Module, TypeSection, ValType,
};
use wasmparser::{ExternalKind, FunctionBody, Operator, Parser, Payload};

use super::arena::{WIRE, WIRE_CELL};
use crate::model::{ValueType, WasmType};
use crate::probe::CONSUME;
use crate::wasm::{Import, Interface, address_const, encoded, load, memory_type, store};

pub const DISPATCH: &str = "dispatch";
pub const STACK_POINTER: &str = "stack pointer";
pub const LOWEST_STACK_POINTER: &str = "lowest stack pointer";

/// What `consume` leaves in a parameter.
const OVERWRITTEN: i32 = 0xdd;

/// The function index of `relay`. The stubs follow, then the module's own functions, `track` and `dispatch`.
const RELAY: u32 = 0;

/// How a module's imports and exports are reached once it is rewritten.
pub struct Numbering {
    /// The first import that each stub stands for. Imports of one module and type share a stub.
    pub stubs: Vec<Import>,
    stub_of_import: Vec<u32>,
    /// The exported functions with their types, in order. `dispatch` takes a position in this list.
    pub exports: Vec<(u32, WasmType)>,
}

struct Adapter<'a> {
    numbering: &'a Numbering,
    /// Identical functions are merged. For each defined function, this is the position of the copy that is
    /// kept.
    positions: Vec<u32>,
    /// For each defined function, whether it is the copy that is kept.
    is_kept: Vec<bool>,
    first_added_type: u32,
    dispatch: u32,
    address: ValueType,
    stack: Option<StackGlobals>,
}

#[derive(Clone, Copy)]
struct StackGlobals {
    pointer: u32,
    /// The global that the adapter adds, to record the stack pointer's lowest value.
    lowest: u32,
}

type Rewritten<T> = Result<T, reencode::Error>;

impl Numbering {
    pub fn of(interface: &Interface) -> Numbering {
        let (mut stubs, mut shared) = (Vec::new(), HashMap::new());
        let mut stub_of_import = Vec::new();
        for import in &interface.imports {
            stub_of_import.push(*shared.entry((&import.module, &import.ty)).or_insert_with(|| {
                stubs.push(import.clone());
                stubs.len() as u32 - 1
            }));
        }
        let exports = BTreeMap::from_iter(interface.exports.values().cloned()).into_iter().collect();
        Numbering { stubs, stub_of_import, exports }
    }
}

pub fn adapt(wasm: &[u8], numbering: &Numbering, address: ValueType) -> Rewritten<Vec<u8>> {
    let (positions, is_kept) = (Vec::new(), Vec::new());
    let mut adapter =
        Adapter { numbering, positions, is_kept, first_added_type: 0, dispatch: 0, address, stack: None };
    (adapter.positions, adapter.is_kept) = adapter.find_repeats(wasm)?;
    let mut module = Module::new();
    adapter.parse_core_module(&mut module, Parser::new(0), wasm)?;
    Ok(module.finish())
}

impl Reencode for Adapter<'_> {
    type Error = std::convert::Infallible;

    fn function_index(&mut self, index: u32) -> Rewritten<u32> {
        Ok(self.moved(index))
    }

    fn parse_type_section(
        &mut self,
        types: &mut TypeSection,
        section: wasmparser::TypeSectionReader,
    ) -> Rewritten<()> {
        reencode::utils::parse_type_section(self, types, section)?;
        self.first_added_type = types.len();
        types.ty().function([ValType::I32], []);
        for Import { ty, .. } in &self.numbering.stubs {
            types
                .ty()
                .function(ty.params.iter().copied().map(encoded), ty.results.iter().copied().map(encoded));
        }
        types.ty().function([], []);
        Ok(())
    }

    fn parse_import_section(
        &mut self,
        imports: &mut ImportSection,
        _: wasmparser::ImportSectionReader,
    ) -> Rewritten<()> {
        imports.import("host", "relay", EntityType::Function(self.first_added_type));
        imports.import("host", "memory", memory_type(self.address));
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: wasmparser::FunctionSectionReader,
    ) -> Rewritten<()> {
        for stub in 1..=self.numbering.stubs.len() as u32 {
            functions.function(self.first_added_type + stub);
        }
        for (ty, _) in section.into_iter().zip(&self.is_kept).filter(|(_, is_kept)| **is_kept) {
            functions.function(ty?);
        }
        functions.function(self.first_added_type + self.numbering.stubs.len() as u32 + 1);
        functions.function(self.first_added_type);
        self.dispatch = functions.len();
        Ok(())
    }

    /// Linkers make the stack pointer the first mutable global that holds an address, and not all of them
    /// will export it.
    fn parse_global_section(
        &mut self,
        globals: &mut wasm_encoder::GlobalSection,
        section: wasmparser::GlobalSectionReader,
    ) -> Rewritten<()> {
        let address = GlobalType { val_type: encoded(self.address), mutable: true, shared: false };
        let mut pointer = None;
        for global in section {
            let global = global?;
            if self.global_type(global.ty)? == address {
                pointer.get_or_insert(globals.len());
            }
            self.parse_global(globals, global)?;
        }
        self.stack = pointer.map(|pointer| StackGlobals { pointer, lowest: globals.len() });
        let zero =
            if self.address == ValueType::I64 { ConstExpr::i64_const(0) } else { ConstExpr::i32_const(0) };
        globals.global(address, &zero);
        Ok(())
    }

    fn parse_export_section(
        &mut self,
        exports: &mut ExportSection,
        section: wasmparser::ExportSectionReader,
    ) -> Rewritten<()> {
        for export in section {
            let export = export?;
            if export.kind == ExternalKind::Global {
                self.parse_export(exports, export)?;
            }
        }
        exports.export(DISPATCH, ExportKind::Func, self.dispatch);
        if let Some(StackGlobals { pointer, lowest }) = self.stack {
            exports.export(STACK_POINTER, ExportKind::Global, pointer);
            exports.export(LOWEST_STACK_POINTER, ExportKind::Global, lowest);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: wasmparser::CodeSectionReader,
    ) -> Rewritten<()> {
        for (import, index) in self.numbering.stubs.iter().zip(0..) {
            let is_consume = (import.module.as_str(), import.name.as_str()) == CONSUME;
            code.function(&if is_consume { consume() } else { stub(index, &import.ty, self.address) });
        }
        for (body, _) in section.into_iter().zip(self.is_kept.clone()).filter(|(_, is_kept)| *is_kept) {
            code.function(&self.rewritten(&body?)?);
        }
        code.function(&self.tracker());
        code.function(&self.dispatcher());
        Ok(())
    }

    fn parse_custom_section(&mut self, _: &mut Module, _: wasmparser::CustomSectionReader) -> Rewritten<()> {
        Ok(())
    }
}

impl Adapter<'_> {
    /// Gives `positions` and `is_kept`. Until then, each function counts as kept.
    fn find_repeats(&mut self, wasm: &[u8]) -> Rewritten<(Vec<u32>, Vec<bool>)> {
        let (mut types, mut firsts, mut found) = (Vec::new(), HashMap::new(), Vec::new());
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::FunctionSection(section) => types = section.into_iter().collect::<Result<_, _>>()?,
                Payload::CodeSectionEntry(body) => {
                    let key = (types.get(found.len()).copied(), self.rewritten(&body)?.into_raw_body());
                    let next = firsts.len() as u32;
                    let position = *firsts.entry(key).or_insert(next);
                    found.push((position, position == next));
                }
                _ => {}
            }
        }
        Ok(found.into_iter().unzip())
    }

    fn rewritten(&mut self, body: &FunctionBody) -> Rewritten<Function> {
        let mut function = self.new_function_with_parsed_locals(body)?;
        for operator in body.get_operators_reader()? {
            let operator = operator?;
            let moves_stack = matches!((&operator, self.stack),
                (Operator::GlobalSet { global_index }, Some(stack)) if *global_index == stack.pointer);
            function.instruction(&self.instruction(operator)?);
            if moves_stack {
                function.instructions().call(self.dispatch - 1);
            }
        }
        Ok(function)
    }

    fn moved(&self, function: u32) -> u32 {
        let Numbering { stubs, stub_of_import, .. } = self.numbering;
        let own = || {
            let own = function - stub_of_import.len() as u32;
            stubs.len() as u32 + self.positions.get(own as usize).copied().unwrap_or(own)
        };
        RELAY + 1 + stub_of_import.get(function as usize).copied().unwrap_or_else(own)
    }

    fn tracker(&self) -> Function {
        let mut function = Function::new([]);
        let mut code = function.instructions();
        if let Some(StackGlobals { pointer, lowest }) = self.stack {
            code.global_get(pointer).global_get(lowest).global_get(pointer).global_get(lowest);
            if self.address == ValueType::I64 {
                code.i64_lt_u()
            } else {
                code.i32_lt_u()
            };
            code.select().global_set(lowest);
        }
        code.end();
        function
    }

    fn dispatcher(&self) -> Function {
        let mut function = Function::new_with_locals_types(SCRATCH.map(encoded));
        let mut code = function.instructions();
        let exports = self.numbering.exports.iter().map(|(index, ty)| (self.moved(*index), ty));
        let arms = Vec::from_iter(BTreeMap::from_iter(exports.clone()));
        let arm_of = |(target, _)| arms.partition_point(|&(other, _)| other < target) as u32;
        let count = arms.len() as u32;
        for _ in 0..=count {
            code.block(BlockType::Empty);
        }
        code.local_get(0).br_table(exports.map(arm_of), count);
        for &(target, ty) in &arms {
            code.end();
            load_all(&mut code, self.address, &ty.params);
            code.call(target);
            for (cell, &result) in ty.results.iter().enumerate().rev() {
                let local = 1 + SCRATCH.iter().take_while(|&&ty| ty != result).count() as u32;
                code.local_set(local);
                store_local(&mut code, self.address, cell, result, local);
            }
            code.return_();
        }
        code.end().unreachable().end();
        function
    }
}

/// The locals of `dispatch`, after its parameter.
const SCRATCH: [ValueType; 5] =
    [ValueType::I32, ValueType::I64, ValueType::F32, ValueType::F64, ValueType::V128];

fn stub(index: i32, ty: &WasmType, address: ValueType) -> Function {
    let mut function = Function::new([]);
    let mut code = function.instructions();
    for (cell, &param) in ty.params.iter().enumerate() {
        store_local(&mut code, address, cell, param, cell as u32);
    }
    code.i32_const(index).call(RELAY);
    load_all(&mut code, address, &ty.results);
    code.end();
    function
}

fn consume() -> Function {
    let (to, from, size) = (0, 1, 2);
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.local_get(to).local_get(from).local_get(size).memory_copy(0, 0);
    code.local_get(from).i32_const(OVERWRITTEN).local_get(size).memory_fill(0).end();
    function
}

fn load_all(code: &mut InstructionSink, address: ValueType, types: &[ValueType]) {
    for (cell, &ty) in types.iter().enumerate() {
        address_const(code, address, 0);
        load(code, ty, wire(cell));
    }
}

fn store_local(code: &mut InstructionSink, address: ValueType, cell: usize, ty: ValueType, local: u32) {
    address_const(code, address, 0);
    store(code.local_get(local), ty, wire(cell));
}

fn wire(cell: usize) -> u64 {
    WIRE + cell as u64 * WIRE_CELL
}
