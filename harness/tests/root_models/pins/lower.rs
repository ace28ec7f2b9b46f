//! Lowers programs to wasm functions, and appends those to the compiled runtime.
//!
//! A variable is a wasm local, and has one word in its method's frame, which is its pin slot. An
//! address-taken variable has no local: that word is the variable. A move only copies a local, which the
//! collector can no more see than an alias that the compiler keeps to itself.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::LazyLock;

use wasm_encoder::reencode::{Error, Reencode, utils};
use wasm_encoder::{BlockType, Function, InstructionSink, MemArg, Module, ValType};
use wasm_encoder::{CodeSection, ExportKind, ExportSection, FunctionSection, TypeSection};
use wasmparser::{CodeSectionReader, ExportSectionReader, FunctionSectionReader, Parser, TypeSectionReader};

use super::Policy;
use super::program::{Block, MIX, PASSES, Statement, VARIABLES, Variable};
use crate::suites::roots::models::compile;
use crate::suites::roots::program::Program;

static WASM: LazyLock<Vec<u8>> = LazyLock::new(|| compile(&[include_str!("runtime.c")]));
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let program = Program::read(&WASM).unwrap();
    let [alloc, enter, leave] = ["gc_alloc", "enter", "leave"].map(|name| program.function(name).unwrap().0);
    let types = program.types.as_ref();
    Runtime {
        alloc,
        enter,
        leave,
        functions: types.function_count(),
        types: types.core_type_count_in_module(),
    }
});

// Every method takes its variables, `p` and the digest, and returns the digest. Its other locals follow.
const POINTER: u32 = VARIABLES as u32;
const DIGEST: u32 = POINTER + 1;
const PARAMETERS: u32 = DIGEST + 1;
const FRAME: u32 = PARAMETERS;
const VALUE: u32 = FRAME + 1;
const FIRST_COUNTER: u32 = VALUE + 1;
const MAX_NESTED_LOOPS: u32 = 4;
const WORD: u8 = 4;

/// Three indices of functions, and two counts.
struct Runtime {
    alloc: u32,
    enter: u32,
    leave: u32,
    functions: u32,
    types: u32,
}

pub struct Lowered {
    policy: Policy,
    methods: Vec<Function>,
    /// The outermost method of each program.
    entries: Vec<u32>,
    /// In the code, however often each runs.
    pub pin_stores: usize,
}

impl Lowered {
    pub fn new(programs: &[Block], policy: Policy) -> Lowered {
        let mut lowered = Lowered { policy, methods: Vec::new(), entries: Vec::new(), pin_stores: 0 };
        lowered.entries = programs.iter().map(|program| lowered.add_method(&[], program)).collect();
        lowered
    }

    /// Its `main` runs the programs in turn, and returns the result of each.
    pub fn module(mut self) -> Vec<u8> {
        let mut module = Module::new();
        self.parse_core_module(&mut module, Parser::new(0), &WASM).unwrap();
        module.finish()
    }

    fn next_function(&self) -> u32 {
        RUNTIME.functions + self.methods.len() as u32
    }

    fn add_method(&mut self, arguments: &[Variable], body: &Block) -> u32 {
        let mut definitions: HashMap<_, _> = arguments.iter().map(|&argument| (argument, 1)).collect();
        let mut address_taken = Vec::new();
        for (statement, is_in_loop) in body.flattened() {
            if let Some(target) = statement.target() {
                let counts_twice = is_in_loop && self.policy == Policy::NeededMovesCountingPasses;
                *definitions.entry(target).or_default() += if counts_twice { 2 } else { 1 };
            }
            if let Statement::Address(variable) = *statement {
                address_taken.push(variable);
            }
        }
        let function = Function::new([(FIRST_COUNTER + MAX_NESTED_LOOPS - PARAMETERS, ValType::I32)]);
        let pins_arguments = self.policy != Policy::UnpinnedArguments;
        let mut method = Method { lowered: self, function, definitions, address_taken, assigned: Vec::new() };
        method.code().i32_const(VARIABLES.into()).call(RUNTIME.enter).local_set(FRAME);
        for &argument in arguments {
            method.code().local_get(argument.into());
            method.assign(argument, pins_arguments);
        }
        method.block(body, FIRST_COUNTER);
        method.code().local_get(FRAME).call(RUNTIME.leave).local_get(DIGEST).end();
        let function = method.function;
        self.methods.push(function);
        self.next_function() - 1
    }
}

struct Method<'a> {
    lowered: &'a mut Lowered,
    function: Function,
    /// An argument's arrival is one.
    definitions: HashMap<Variable, u32>,
    address_taken: Vec<Variable>,
    /// By the code so far.
    assigned: Vec<Variable>,
}

impl Method<'_> {
    fn code(&mut self) -> InstructionSink<'_> {
        self.function.instructions()
    }

    fn pins_move_from(&self, source: Variable) -> bool {
        match self.lowered.policy {
            Policy::SkipMoves => false,
            Policy::NeededMoves | Policy::NeededMovesCountingPasses | Policy::NeededMovesWithPhis => {
                self.definitions[&source] > 1 || self.address_taken.contains(&source)
            }
            Policy::AllMoves | Policy::UnpinnedArguments => true,
        }
    }

    fn read(&mut self, variable: Variable) {
        if self.address_taken.contains(&variable) {
            self.code().local_get(FRAME).i32_load(word(variable));
        } else {
            self.code().local_get(variable.into());
        }
    }

    /// Takes the value from the operand stack.
    fn assign(&mut self, variable: Variable, is_pinned: bool) {
        self.assigned.push(variable);
        if self.address_taken.contains(&variable) {
            self.code().local_set(VALUE).local_get(FRAME).local_get(VALUE).i32_store(word(variable));
        } else {
            self.code().local_set(variable.into());
            if is_pinned {
                self.pin(variable);
            }
        }
    }

    fn pin(&mut self, variable: Variable) {
        self.code().local_get(FRAME).local_get(variable.into()).i32_store(word(variable));
        self.lowered.pin_stores += 1;
    }

    /// Takes what to add from the operand stack.
    fn mix(&mut self) {
        self.code().local_get(DIGEST).i32_const(MIX).i32_mul().i32_add().local_set(DIGEST);
    }

    /// `counter` is the local for its loops.
    fn block(&mut self, block: &Block, counter: u32) {
        for statement in &block.0 {
            match *statement {
                Statement::New(target) => {
                    self.code().i32_const(MIX);
                    self.mix();
                    self.code().i32_const(WORD.into()).call(RUNTIME.alloc).local_tee(VALUE);
                    self.code().local_get(DIGEST).i32_store(word(0)).local_get(VALUE);
                    self.assign(target, true);
                }
                Statement::Move(target, source) => {
                    self.read(source);
                    self.assign(target, self.pins_move_from(source));
                }
                Statement::Address(variable) => {
                    self.code()
                        .local_get(FRAME)
                        .i32_const((variable * WORD).into())
                        .i32_add()
                        .local_set(POINTER);
                }
                Statement::Store(source) => {
                    self.code().local_get(POINTER);
                    self.read(source);
                    self.code().i32_store(word(0));
                }
                Statement::Use(source) => {
                    self.read(source);
                    self.code().i32_load(word(0));
                    self.mix();
                }
                Statement::Call(ref arguments, ref body) => {
                    for variable in 0..VARIABLES {
                        if arguments.contains(&variable) {
                            self.read(variable);
                        } else {
                            self.code().i32_const(0);
                        }
                    }
                    let callee = self.lowered.add_method(arguments, body);
                    self.code().local_get(POINTER).local_get(DIGEST).call(callee).local_set(DIGEST);
                }
                Statement::Loop(ref body) => {
                    self.code().i32_const(PASSES).local_set(counter).loop_(BlockType::Empty);
                    if self.lowered.policy == Policy::NeededMovesWithPhis {
                        self.pin_phis(body);
                    }
                    self.block(body, counter + 1);
                    self.code().local_get(counter).i32_const(1).i32_sub().local_tee(counter).br_if(0).end();
                }
            }
        }
    }

    /// In SSA form, a variable that is assigned both before a loop and in it has a phi at the loop's head.
    fn pin_phis(&mut self, body: &Block) {
        let targets: Vec<_> =
            body.flattened().iter().filter_map(|(statement, _)| statement.target()).collect();
        for variable in (0..VARIABLES).filter(|variable| targets.contains(variable)) {
            if self.assigned.contains(&variable) && !self.address_taken.contains(&variable) {
                self.pin(variable);
            }
        }
    }
}

fn word(index: u8) -> MemArg {
    MemArg { offset: (index * WORD).into(), align: WORD.ilog2(), memory_index: 0 }
}

/// Copies the runtime, with the methods and then `main` at the end of each section.
impl Reencode for Lowered {
    type Error = Infallible;

    fn parse_type_section(&mut self, types: &mut TypeSection, own: TypeSectionReader) -> Result<(), Error> {
        utils::parse_type_section(self, types, own)?;
        types.ty().function([ValType::I32; PARAMETERS as usize], [ValType::I32]);
        types.ty().function([], vec![ValType::I32; self.entries.len()]);
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        own: FunctionSectionReader,
    ) -> Result<(), Error> {
        utils::parse_function_section(self, functions, own)?;
        for _ in &self.methods {
            functions.function(RUNTIME.types);
        }
        functions.function(RUNTIME.types + 1);
        Ok(())
    }

    fn parse_export_section(
        &mut self,
        exports: &mut ExportSection,
        own: ExportSectionReader,
    ) -> Result<(), Error> {
        exports.export("main", ExportKind::Func, self.next_function());
        utils::parse_export_section(self, exports, own)
    }

    fn parse_code_section(&mut self, code: &mut CodeSection, own: CodeSectionReader) -> Result<(), Error> {
        utils::parse_code_section(self, code, own)?;
        let mut main = Function::new([]);
        for &entry in &self.entries {
            for _ in 0..PARAMETERS {
                main.instructions().i32_const(0);
            }
            main.instructions().call(entry);
        }
        main.instructions().end();
        for function in self.methods.iter().chain([&main]) {
            code.function(function);
        }
        Ok(())
    }
}
