//! The bodies of methods (II.25.4), as far as they show which delegates reach which calls.

use super::cursor::Cursor;
use crate::model::Result;

const TINY_HEADER: u8 = 2;

/// A `u32` is a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// `ldftn` or `ldvirtftn`
    LoadFunction(u32),
    New(u32),
    Call(u32),
    Load(Variable),
    Store(Variable),
    Duplicate,
    Pop,
    /// `nop`, or the `brtrue` with which a compiler tests a delegate that it has cached
    Idle,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    Field(u32),
    Local(u16),
}

/// The code that follows a method's header.
pub fn of_body(mut body: Cursor<'_>) -> Result<&[u8]> {
    let first = body.u8()?;
    if first & 3 == TINY_HEADER {
        return body.take((first >> 2).into());
    }
    let (_flags_and_stack, size, _locals) = (body.take(3)?, body.u32()?, body.u32()?);
    body.take(size.into())
}

/// Obfuscators leave code that is not valid, so what cannot be read ends the list and is no error.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = Instruction> {
    let mut code = Cursor::new(code, "");
    std::iter::from_fn(move || if code.rest.is_empty() { None } else { instruction(&mut code).ok() })
}

/// The opcodes are those of III.1.2.
fn instruction(code: &mut Cursor) -> Result<Instruction> {
    let opcode = match code.u8()? {
        0xfe => 0xfe00 | u16::from(code.u8()?),
        only => only.into(),
    };
    let operand_size = match opcode {
        0x0e..=0x13 | 0x1f | 0x2b..=0x37 | 0xde | 0xfe12 | 0xfe19 => 1,
        0xfe09..=0xfe0e => 2,
        0x20 | 0x22 | 0x27..=0x29 | 0x38..=0x44 | 0x6f..=0x75 | 0x79 | 0x7b..=0x81 | 0x8c | 0x8d | 0x8f => 4,
        0xa3..=0xa5 | 0xc2 | 0xc6 | 0xd0 | 0xdd | 0xfe06 | 0xfe07 | 0xfe15 | 0xfe16 | 0xfe1c => 4,
        0x21 | 0x23 => 8,
        // `switch`
        0x45 => 4 * u64::from(code.u32()?),
        _ => 0,
    };
    let operand = code.take(operand_size)?.iter().rev().fold(0, |number, &it| number << 8 | u32::from(it));
    Ok(match opcode {
        0x00 | 0x2d | 0x3a => Instruction::Idle,
        0x06..=0x09 => Instruction::Load(Variable::Local(opcode - 0x06)),
        0x0a..=0x0d => Instruction::Store(Variable::Local(opcode - 0x0a)),
        0x11 | 0xfe0c => Instruction::Load(Variable::Local(operand as u16)),
        0x13 | 0xfe0e => Instruction::Store(Variable::Local(operand as u16)),
        0x25 => Instruction::Duplicate,
        0x26 => Instruction::Pop,
        0x28 => Instruction::Call(operand),
        0x73 => Instruction::New(operand),
        0x7b | 0x7e => Instruction::Load(Variable::Field(operand)),
        0x7d | 0x80 => Instruction::Store(Variable::Field(operand)),
        0xfe06 | 0xfe07 => Instruction::LoadFunction(operand),
        _ => Instruction::Other,
    })
}
