//! The thunks of many strings in one module. A string gets its thunks once, whoever asks first.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use wasm_encoder::{
    CodeSection, ConstExpr, EntityType, ExportKind, ExportSection, FunctionSection, GlobalSection,
    GlobalType, ImportSection, Module, TypeSection,
};

use super::plan::{Payload, Plan};
use super::unboxing::Stub;
use super::{Thunk, code};
use crate::call::{Engine, How, Runnable, Travel};
use crate::encoding::{Raised, UnboxingKey};
use crate::model::{Result, Signature, ValueType, WasmType};
use crate::probe::PEER;
use crate::wasm::{Interface, encoded, memory_type};

/// The modules that thunks import from, besides [`PEER`], which has their targets.
pub const INTERPRETER: &str = "interpreter";
pub const HELPER: &str = "helper";

/// The type of the interpreter and of area-to-call: `(entry point, area, result)`.
const AREA_TYPE: u32 = code::INTERPRET;

#[derive(Default)]
pub struct Library {
    numbers: HashMap<String, usize>,
    pub(super) plans: Vec<Plan>,
    /// Each with its number.
    stubs: HashMap<Stub, usize>,
}

impl Library {
    /// Adds the string's thunks unless they are there, and returns their number.
    pub fn add(&mut self, string: &str, raised: &Raised) -> usize {
        *self.numbers.entry(string.to_owned()).or_insert_with(|| {
            self.plans.push(Plan::of(raised));
            self.plans.len() - 1
        })
    }

    /// The number of a method's unboxing stub. The key must suit the string whose number is `thunks`.
    pub fn add_stub(&mut self, thunks: usize, key: &UnboxingKey, signature: &Signature) -> usize {
        let next = self.stubs.len();
        *self.stubs.entry(Stub::new(thunks, key.clone(), signature)).or_insert(next)
    }

    /// Whether a caller was seen to pass pointers in other wasm parameters than the thunks expect.
    pub fn misreads(&self, number: usize, travel: &Travel) -> Vec<usize> {
        let Some(plan) = self.plans.get(number) else { return Vec::new() };
        let structs = plan.loads.iter().filter(|it| matches!(it.payload, Payload::Struct { .. }));
        let planned: BTreeSet<_> =
            structs.map(|it| it.param).chain(plan.buffer).map(|at| at as usize).collect();
        let pointers =
            travel.params.iter().filter_map(|how| if let How::Pointer(at) = how { Some(*at) } else { None });
        planned.symmetric_difference(&pointers.chain(travel.buffer).collect()).copied().collect()
    }

    pub(super) fn load(&self, engine: &Engine) -> Result<Runnable> {
        let wasm = self.module().finish();
        let interface = Interface::read(&wasm)?;
        engine.load(&wasm, Arc::new(interface))
    }

    /// Each imported function has a type of its own, with the same index.
    fn module(&self) -> Module {
        let address = self.plans.first().map_or(ValueType::I32, |plan| plan.address);
        let (mut types, mut imports) = (TypeSection::new(), ImportSection::new());
        types.ty().function([encoded(address); 3], []);
        imports.import(INTERPRETER, "interpret", EntityType::Function(code::INTERPRET));
        types.ty().function([], []);
        imports.import(HELPER, "resolve", EntityType::Function(code::RESOLVE));

        let (mut functions, mut exports) = (FunctionSection::new(), ExportSection::new());
        let mut bodies = CodeSection::new();
        let (first_target, imported) = (imports.len(), imports.len() + self.plans.len() as u32);
        let mut declare = |ty: &WasmType| {
            let [params, results] = [&ty.params, &ty.results].map(|list| list.iter().copied().map(encoded));
            types.ty().function(params, results);
            types.len() - 1
        };
        for (number, plan) in self.plans.iter().enumerate() {
            let target = declare(&plan.ty);
            imports.import(PEER, &format!("target {number}"), EntityType::Function(target));
            for (thunk, body) in Thunk::OF_A_STRING.into_iter().zip(code::bodies(plan, target)) {
                exports.export(&export_name(thunk, number), ExportKind::Func, imported + functions.len());
                functions.function(if thunk == Thunk::AreaToCall { AREA_TYPE } else { target });
                bodies.function(&body);
            }
        }
        let mut stubs = Vec::from_iter(&self.stubs);
        stubs.sort_by_key(|&(_, number)| number);
        for (stub, &number) in stubs {
            let (index, target) = (imported + functions.len(), first_target + stub.plan as u32);
            functions.function(declare(&stub.key.wasm_type)).function(target);
            bodies.function(&stub.body(address, target)).function(&stub.boxer(&self.plans[stub.plan], index));
            exports.export(&export_name(Thunk::Unboxing, number), ExportKind::Func, index + 1);
        }
        imports.import("env", "memory", memory_type(address));
        let mut globals = GlobalSection::new();
        let stack_pointer = GlobalType { val_type: encoded(address), mutable: true, shared: false };
        let zero = if address == ValueType::I64 { ConstExpr::i64_const(0) } else { ConstExpr::i32_const(0) };
        globals.global(stack_pointer, &zero);

        let mut module = Module::new();
        module.section(&types).section(&imports).section(&functions);
        module.section(&globals).section(&exports).section(&bodies);
        module
    }
}

pub fn export_name(thunk: Thunk, number: usize) -> String {
    format!("{thunk} {number}")
}
