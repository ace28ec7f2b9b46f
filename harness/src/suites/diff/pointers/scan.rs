//! Reads the code once, in the order of its text, with a symbolic value for each operand and local.

use std::collections::HashSet;

use wasmparser::{
    FuncValidator, FuncValidatorAllocations, FunctionBody, MemArg, Operator, OperatorsReader, Parser, Result,
    ValidPayload, Validator, ValidatorResources, WasmFeatures, WasmModuleResources,
};

use super::flow::{Address, DataFlow, FIRST_DATA, FlowSlot, FlowValue, IndirectCall};
use super::locals::Locals;
use super::startup::relocators;
use super::table::{Entry, FunctionTable, MEMORY_BASE};
use super::trace::Tracer;
use crate::wasm::Unit;

/// How much of a copied object is followed, in bytes.
const MAX_COPIED: u64 = 256;

/// The arguments of direct calls are kept only for the `watched` functions.
pub fn scan(unit: &Unit<'_>, table: &FunctionTable<'_>, watched: &HashSet<u32>) -> Result<DataFlow> {
    let (mut flow, mut allocations) = (DataFlow::default(), FuncValidatorAllocations::default());
    flow.imports = unit.sections.defined().start;
    flow.entered.extend(unit.sections.exports.iter().map(|&(_, function)| function));
    let relocators = Vec::from_iter(relocators(unit));
    let mut module = Validator::new_with_features(WasmFeatures::all());
    for payload in Parser::new(0).parse_all(unit.wasm) {
        let ValidPayload::Func(function, body) = module.payload(&payload?)? else { continue };
        // What it writes is in the static data already, and it would make every word look like an object's start.
        if relocators.contains(&function.index) {
            continue;
        }
        let validator = function.into_validator(allocations);
        let (function, positions) = (validator.index(), 0..validator.len_locals());
        let parameters =
            positions.map(|position| FlowValue::Read(FlowSlot::Parameter { function, position }));
        let locals = Locals::new(parameters.collect(), &body)?;
        let is_watched = watched.contains(&function);
        let mut scanner =
            Scanner { flow: &mut flow, unit, table, is_watched, validator, stack: Vec::new(), locals };
        scanner.scan(&body)?;
        allocations = scanner.validator.into_allocations();
    }
    pass_to_sole_callees(unit, table, &mut flow);
    Ok(flow)
}

/// An indirect call that is followed to one function alone passes its arguments as a direct call does. musl's
/// `qsort` hands on its comparator in this way.
fn pass_to_sole_callees(unit: &Unit<'_>, table: &FunctionTable<'_>, flow: &mut DataFlow) {
    let mut passed = Vec::new();
    for (call, targets) in Tracer::new(flow, table).of_all_calls() {
        if let [Entry::Function(function)] = Vec::from_iter(targets.followed)[..]
            && unit.sections.type_of(function).is_ok_and(|ty| *ty == call.signature)
        {
            let operands = flow.arguments.get(&call.offset).and_then(|it| it.split_last());
            let arguments = (0..).zip(operands.map_or(&[][..], |(_index, arguments)| arguments));
            passed.extend(
                arguments.map(|(position, &value)| (FlowSlot::Parameter { function, position }, value)),
            );
        }
    }
    passed.into_iter().for_each(|(slot, value)| flow.write(slot, value));
}

struct Scanner<'a> {
    flow: &'a mut DataFlow,
    unit: &'a Unit<'a>,
    table: &'a FunctionTable<'a>,
    is_watched: bool,
    /// It knows the types, and the height of the stack.
    validator: FuncValidator<ValidatorResources>,
    stack: Vec<FlowValue>,
    locals: Locals,
}

impl Scanner<'_> {
    fn scan(&mut self, body: &FunctionBody<'_>) -> Result<()> {
        let mut reader = body.get_binary_reader();
        self.validator.read_locals(&mut reader)?;
        for operator in OperatorsReader::new(reader).into_iter_with_offsets() {
            let (operator, offset) = operator?;
            let is_reachable = self.validator.get_control_frame(0).is_some_and(|frame| !frame.unreachable);
            let (pops, _) = operator.operator_arity(&self.validator.visitor(offset)).unwrap_or_default();
            let kept = self.stack.len().saturating_sub(pops as usize);
            let result = if is_reachable { self.apply(&operator, kept, offset) } else { None };
            self.stack.truncate(kept);
            self.stack.extend(result);
            self.locals.follow(&operator, offset, is_reachable, self.flow);
            self.validator.op(offset, &operator)?;
            self.stack.resize(self.validator.operand_stack_height() as usize, FlowValue::Unknown);
        }
        Ok(())
    }

    /// The result of an operator whose operands start at `first` on the stack.
    fn apply(&mut self, operator: &Operator<'_>, first: usize, offset: usize) -> Option<FlowValue> {
        let function = self.validator.index();
        let operand = |at: usize| self.stack.get(first + at).copied().unwrap_or(FlowValue::Unknown);
        let (left, right, third) = (operand(0), operand(1), operand(2));
        match *operator {
            Operator::I32Const { value } => return Some(self.constant(i64::from(value).cast_unsigned())),
            Operator::I64Const { value } => return Some(self.constant(value.cast_unsigned())),
            Operator::GlobalGet { global_index } => {
                if let Some(&Some(value)) = self.table.globals.get(global_index as usize) {
                    return Some(self.constant(value));
                }
                let frame = FlowValue::Known(Address { frame: Some(function), offset: 0 });
                return (global_index == self.table.stack_pointer).then_some(frame);
            }
            Operator::LocalGet { local_index } => return self.locals.get(local_index),
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                self.locals.set(local_index, left);
                return matches!(operator, Operator::LocalTee { .. }).then_some(left);
            }
            Operator::I32WrapI64 | Operator::I64ExtendI32U => return Some(left),
            Operator::I32Add | Operator::I64Add => return Some(self.sum(left, right)),
            Operator::I32Sub | Operator::I64Sub => {
                return Some(self.sum(left, FlowValue::constant(right.as_constant()?.wrapping_neg())));
            }
            Operator::I32Mul | Operator::I64Mul => return right.as_constant().map(FlowValue::Multiple),
            Operator::I32Shl | Operator::I64Shl => {
                return Some(FlowValue::Multiple(1 << (right.as_constant()? % 64)));
            }
            Operator::Select => return Some(self.flow.either(left, right)),
            Operator::I32Load { memarg } => return self.load(left, memarg, 4),
            Operator::I64Load { memarg } => return self.load(left, memarg, 8),
            Operator::I64Store { memarg: MemArg { memory: 0, offset, .. } } if self.pointer_size() == 4 => {
                self.store_halves(left, offset, right);
            }
            Operator::I32Store { memarg } | Operator::I64Store { memarg } if memarg.memory == 0 => {
                self.store(left, memarg.offset, right);
            }
            Operator::MemoryCopy { dst_mem: 0, src_mem: 0 } => self.copy(left, right, third.as_constant()?),
            Operator::Call { function_index: callee } | Operator::ReturnCall { function_index: callee } => {
                self.flow.entered.insert(callee);
                if self.is_watched {
                    self.keep_operands(first, offset);
                }
                for (position, &argument) in (0..).zip(&self.stack[first..]) {
                    self.flow.write(FlowSlot::Parameter { function: callee, position }, argument);
                }
                let (_, results) = operator.operator_arity(&self.validator.visitor(offset))?;
                return (results == 1).then_some(FlowValue::Read(FlowSlot::Result { function: callee }));
            }
            Operator::Return => self.flow.write(FlowSlot::Result { function }, left),
            Operator::End if self.validator.control_stack_height() == 1 => {
                self.flow.write(FlowSlot::Result { function }, left);
            }
            Operator::CallIndirect { type_index, table_index: table }
            | Operator::ReturnCallIndirect { type_index, table_index: table } => {
                self.keep_operands(first, offset);
                let signature = self.unit.sections.function_type(type_index)?.clone();
                self.flow.calls.push(IndirectCall {
                    caller: function,
                    offset,
                    table,
                    signature,
                    index: *self.stack.last()?,
                });
            }
            Operator::TableSet { table }
            | Operator::TableGrow { table }
            | Operator::TableFill { table }
            | Operator::TableInit { table, .. }
            | Operator::TableCopy { dst_table: table, .. } => _ = self.flow.changed_tables.insert(table),
            _ => {}
        }
        None
    }

    fn keep_operands(&mut self, first: usize, offset: usize) {
        self.flow.arguments.insert(offset, self.stack[first..].to_vec());
    }

    /// Position-independent code has no constant for an object's address, only for its distance from the base.
    fn refer(&mut self, base: FlowValue, offset: u64) {
        if base.as_constant() == Some(MEMORY_BASE) {
            self.flow.constants.insert(MEMORY_BASE.wrapping_add(offset));
        }
    }

    fn constant(&mut self, number: u64) -> FlowValue {
        self.flow.constants.insert(number);
        FlowValue::constant(number)
    }

    fn sum(&mut self, left: FlowValue, right: FlowValue) -> FlowValue {
        match (left, right) {
            (FlowValue::Unknown, _) | (_, FlowValue::Unknown) => FlowValue::Unknown,
            (FlowValue::Known(address), FlowValue::Known(Address { frame: None, offset }))
            | (FlowValue::Known(Address { frame: None, offset }), FlowValue::Known(address)) => {
                self.refer(FlowValue::Known(address), offset);
                self.refer(FlowValue::constant(offset), address.offset);
                FlowValue::Known(address.plus(offset))
            }
            _ => FlowValue::Sum(self.flow.keep(left), self.flow.keep(right)),
        }
    }

    fn load(
        &mut self,
        base: FlowValue,
        MemArg { offset, memory, .. }: MemArg,
        size: u8,
    ) -> Option<FlowValue> {
        self.flow.constants.insert(offset);
        self.refer(base, offset);
        (memory == 0).then(|| FlowValue::Load { base: self.flow.keep(base), offset, size })
    }

    fn store(&mut self, base: FlowValue, offset: u64, value: FlowValue) {
        match base {
            FlowValue::Known(address) => self.flow.write(FlowSlot::Memory(address.plus(offset)), value),
            _ => {
                self.flow.write(FlowSlot::Field(self.flow.field(base, offset)), value);
                // Any element of a static array counts as its first, which every indexed load may read.
                let start = self.flow.array_start(base).map(|start| start.plus(offset));
                if let Some(start) = start.filter(|it| it.frame.is_none() && it.offset >= FIRST_DATA) {
                    self.flow.write(FlowSlot::Memory(start), value);
                }
            }
        }
    }

    /// Compilers initialise and copy two fields at once.
    fn store_halves(&mut self, target: FlowValue, start: u64, value: FlowValue) {
        for at in [0, 4] {
            let half = match (value, value.as_constant()) {
                (FlowValue::Load { base, offset, .. }, _) => {
                    FlowValue::Load { base, offset: offset + at, size: 4 }
                }
                (_, Some(both)) => FlowValue::constant(both >> (8 * at) & u64::from(u32::MAX)),
                _ => FlowValue::Unknown,
            };
            self.store(target, start + at, half);
        }
    }

    fn copy(&mut self, target: FlowValue, source: FlowValue, length: u64) {
        if self.flow.array_start(target).is_some() {
            let (base, size) = (self.flow.keep(source), self.pointer_size());
            for offset in (0..length.min(MAX_COPIED)).step_by(size.into()) {
                self.store(target, offset, FlowValue::Load { base, offset, size });
            }
        }
    }

    fn pointer_size(&self) -> u8 {
        if self.validator.resources().memory_at(0).is_some_and(|memory| memory.memory64) { 8 } else { 4 }
    }
}
