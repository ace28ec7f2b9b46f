//! Instrumenting one function.
//!
//! Before an access, its operands are put aside in locals, and the shadow is read at the same address and
//! width. The two memories have one size, so an access out of bounds traps as it did before.
//!
//! Wasm cannot read below the top of its operand stack. A replay therefore copies each `i32` into a local as
//! it is pushed, and before each call offers those copies and the function's own locals to `hold`.

use std::collections::HashMap;

use wasm_encoder::reencode::Reencode;
use wasm_encoder::{BlockType, Encode, Function, InstructionSink, MemArg, ValType};
use wasmparser::{FuncValidator, Operator, ValidatorResources, WasmFeatures};

use super::error::diverged;
use super::heap::Region;
use super::program::DefinedFunction;
use super::rewrite::ProgramIndices;
use super::{atomics, instruction};
use crate::model::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// No hooks and no checks.
    Plain,
    /// The runtime's own code, which is not checked but may grow the memory.
    Exempt,
    Checked,
    /// A replay that stops when this is freed, and knows who holds it then.
    Replay(Region),
}

/// Indices of what the glue defines; see `prelude.wat`.
pub struct Helpers {
    pub shadow: u32,
    pub held: u32,
    pub grown: u32,
    pub scan: u32,
    pub hold: u32,
    pub touched: u32,
}

/// What an added local is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LocalUse {
    /// An operand of the current instruction, by position.
    Operand(u32),
    /// A copy of the operand stack at this height.
    Copy(u32),
    /// The count of holders before a call.
    Held,
}

struct Instrumenter<'a> {
    validator: FuncValidator<&'a ValidatorResources>,
    indices: &'a mut ProgramIndices,
    helpers: &'a Helpers,
    code: Vec<u8>,
    added: Vec<ValType>,
    roles: HashMap<(LocalUse, ValType), u32>,
}

pub fn instrument(
    body: &DefinedFunction,
    indices: &mut ProgramIndices,
    helpers: &Helpers,
    mode: Mode,
) -> Result<Function> {
    let mut validator = body.validator(WasmFeatures::empty());
    let mut locals = Vec::new();
    for group in body.code.get_locals_reader()? {
        let (count, ty) = group?;
        validator.define_locals(body.code.range().start, count, ty)?;
        locals.push((count, indices.val_type(ty)?));
    }
    let mut instrumenter = Instrumenter {
        validator,
        indices,
        helpers,
        code: Vec::new(),
        added: Vec::new(),
        roles: HashMap::new(),
    };
    for operator in body.code.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = operator?;
        instrumenter.translate(&operator, offset, mode)?;
    }
    locals.extend(instrumenter.added.iter().map(|&ty| (1, ty)));
    let mut function = Function::new(locals);
    function.raw(instrumenter.code);
    Ok(function)
}

impl Instrumenter<'_> {
    fn translate(&mut self, operator: &Operator, offset: usize, mode: Mode) -> Result<()> {
        // A binary is at most 1 GiB.
        let site = offset as i32;
        let is_reachable = self.is_reachable();
        let (pops, pushes) = match operator.operator_arity(&self.validator.visitor(offset)) {
            Some(arity) => arity,
            None if is_reachable => return Err(diverged()),
            None => (0, 0),
        };
        let is_replay = matches!(mode, Mode::Replay(_));
        let is_call = matches!(
            operator,
            Operator::Call { .. } | Operator::CallIndirect { .. } | Operator::CallRef { .. }
        );
        let holds = is_replay && is_call && is_reachable;

        if mode == Mode::Checked && is_reachable {
            self.check(operator, pops, site)?;
        }
        if holds {
            self.offer_holders(pops, site);
        }
        if !instruction::is_atomic(operator) {
            self.indices.instruction(operator.clone())?.encode(&mut self.code);
        } else if is_reachable {
            let operands = self.put_aside(pops)?;
            let old = [ValType::I32, ValType::I64].map(|ty| self.local(LocalUse::Operand(pops), ty));
            atomics::lower(operator, &operands, old, &mut InstructionSink::new(&mut self.code));
        } else {
            self.sink().unreachable();
        }
        self.validator.op(offset, operator)?;

        let Helpers { held, grown, .. } = *self.helpers;
        if holds {
            let before = self.local(LocalUse::Held, ValType::I32);
            self.sink().local_get(before).global_set(held);
        }
        if mode != Mode::Plain && matches!(operator, Operator::MemoryGrow { mem: 0 }) {
            self.sink().call(grown);
        }
        if is_replay && self.is_reachable() {
            self.copy_pushed(pushes)?;
        }
        Ok(())
    }

    fn is_reachable(&self) -> bool {
        self.validator.get_control_frame(0).is_some_and(|frame| !frame.unreachable)
    }

    fn sink(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code)
    }

    fn local(&mut self, role: LocalUse, ty: ValType) -> u32 {
        *self.roles.entry((role, ty)).or_insert_with(|| {
            self.added.push(ty);
            self.validator.len_locals() + self.added.len() as u32 - 1
        })
    }

    /// Moves the top of the stack into locals, and returns those from the bottom up.
    fn put_aside(&mut self, count: u32) -> Result<Vec<u32>> {
        let mut locals = Vec::new();
        for depth in 0..count {
            let ty = self.validator.get_operand_type(depth as usize).flatten().ok_or_else(diverged)?;
            let ty = self.indices.val_type(ty)?;
            let local = self.local(LocalUse::Operand(depth), ty);
            self.sink().local_set(local);
            locals.push(local);
        }
        locals.reverse();
        Ok(locals)
    }

    fn put_back(&mut self, locals: &[u32]) {
        for &local in locals {
            self.sink().local_get(local);
        }
    }

    fn check(&mut self, operator: &Operator, pops: u32, site: i32) -> Result<()> {
        let memarg = instruction::memarg(operator).filter(|memarg| memarg.memory == 0);
        // The operands at which a range starts. The source is read first.
        let starts: &[usize] = match *operator {
            Operator::MemoryCopy { dst_mem: 0, src_mem: 0 } => &[1, 0],
            Operator::MemoryCopy { src_mem: 0, .. } => &[1],
            Operator::MemoryCopy { dst_mem: 0, .. }
            | Operator::MemoryFill { mem: 0 }
            | Operator::MemoryInit { mem: 0, .. } => &[0],
            _ if memarg.is_some() => &[],
            _ => return Ok(()),
        };
        let operands = self.put_aside(pops)?;
        let scan = self.helpers.scan;
        for &start in starts {
            self.sink().local_get(operands[start]).local_get(operands[2]).i32_const(site).call(scan);
        }
        if let Some(memarg) = memarg {
            self.check_access(operands[0], memarg, site);
        }
        self.put_back(&operands);
        Ok(())
    }

    fn check_access(&mut self, address: u32, memarg: wasmparser::MemArg, site: i32) {
        let Helpers { shadow, touched, .. } = *self.helpers;
        let at = MemArg { offset: memarg.offset, align: 0, memory_index: shadow };
        let width = 1 << memarg.max_align;
        let mut sink = self.sink();
        sink.local_get(address);
        match width {
            1 => sink.i32_load8_u(at),
            2 => sink.i32_load16_u(at),
            4 => sink.i32_load(at),
            8 => sink.i64_load(at).i64_const(0).i64_ne(),
            _ => sink.v128_load(at).v128_any_true(),
        };
        sink.if_(BlockType::Empty);
        sink.local_get(address).i32_const(memarg.offset as i32).i32_add();
        // The host does not return, and saying so spares the engine from saving registers.
        sink.i32_const(width).i32_const(site).call(touched).unreachable().end();
    }

    fn is_i32(&self, depth: u32) -> bool {
        self.validator.get_operand_type(depth as usize) == Some(Some(wasmparser::ValType::I32))
    }

    fn copy_pushed(&mut self, pushes: u32) -> Result<()> {
        let height = self.validator.operand_stack_height();
        let Some(deepest) = (0..pushes.min(height)).rfind(|&depth| self.is_i32(depth)) else { return Ok(()) };
        let operands = self.put_aside(deepest + 1)?;
        for (&operand, depth) in operands.iter().zip((0..=deepest).rev()) {
            self.sink().local_get(operand);
            if self.is_i32(depth) {
                let copy = self.local(LocalUse::Copy(height - 1 - depth), ValType::I32);
                self.sink().local_tee(copy);
            }
        }
        Ok(())
    }

    /// A local's slot is its index, and an operand's is the complement of its height. The call's own
    /// arguments are left to the callee.
    fn offer_holders(&mut self, arguments: u32, site: i32) {
        let Helpers { held, hold, .. } = *self.helpers;
        let before = self.local(LocalUse::Held, ValType::I32);
        self.sink().global_get(held).local_set(before);
        for local in 0..self.validator.len_locals() {
            if self.validator.get_local_type(local) == Some(wasmparser::ValType::I32) {
                self.sink().local_get(local).i32_const(site).i32_const(local.cast_signed()).call(hold);
            }
        }
        let height = self.validator.operand_stack_height();
        for depth in arguments..height {
            if self.is_i32(depth) {
                let slot = height - 1 - depth;
                let copy = self.local(LocalUse::Copy(slot), ValType::I32);
                self.sink().local_get(copy).i32_const(site).i32_const(!slot.cast_signed()).call(hold);
            }
        }
    }
}
