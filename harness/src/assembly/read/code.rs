//! The bodies of methods (II.25.4), as far as they show where a value goes.

use super::cursor::Cursor;
use crate::model::Result;

const TINY_HEADER: u8 = 2;

/// A `u32` is a token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// `ldftn`, or `ldvirtftn`, which takes an object
    LoadFunction {
        method: u32,
        takes_object: bool,
    },
    New(u32),
    Call(u32),
    /// `calli`, with its signature
    CallIndirect(u32),
    Return,
    /// Its value or its address
    Load(Variable),
    Store(Variable),
    Duplicate,
    /// To offsets in the code. `throw` and its like have none.
    Branch {
        pops: usize,
        targets: Vec<usize>,
        falls_through: bool,
    },
    /// A store through a pointer or into an array, of the last value that it takes
    StoreIndirect {
        pops: usize,
    },
    /// A conversion is taken to leave its value on the stack.
    Other {
        pops: usize,
        pushes: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    /// `this` is the first.
    Argument(u16),
    Local(u16),
    Field(u32),
    Static(u32),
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

/// Each with its offset. Obfuscators leave code that is not valid, so what cannot be read ends the list and is no error.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = (usize, Instruction)> {
    let mut rest = Cursor::new(code, "");
    std::iter::from_fn(move || {
        let offset = code.len() - rest.rest.len();
        if rest.rest.is_empty() { None } else { Some((offset, instruction(&mut rest, code.len()).ok()?)) }
    })
}

/// The opcodes are those of III.1.2. `size` is that of all the code.
fn instruction(code: &mut Cursor, size: usize) -> Result<Instruction> {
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
    let bytes = code.take(operand_size)?;
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &it| number << 8 | u32::from(it));
    let (operand, next) = (number(bytes), size - code.rest.len());
    let target = |distance: &[u8]| match distance {
        [short] => next.wrapping_add_signed(short.cast_signed().into()),
        long => next.wrapping_add_signed(number(long).cast_signed() as isize),
    };
    let branch = |pops| Instruction::Branch {
        pops,
        targets: bytes.chunks(4).map(target).collect(),
        falls_through: pops > 0,
    };
    let other = |pops, pushes| Instruction::Other { pops, pushes };
    Ok(match opcode {
        0x02..=0x05 => Instruction::Load(Variable::Argument(opcode - 0x02)),
        0x06..=0x09 => Instruction::Load(Variable::Local(opcode - 0x06)),
        0x0a..=0x0d => Instruction::Store(Variable::Local(opcode - 0x0a)),
        0x0e | 0x0f | 0xfe09 | 0xfe0a => Instruction::Load(Variable::Argument(operand as u16)),
        0x10 | 0xfe0b => Instruction::Store(Variable::Argument(operand as u16)),
        0x11 | 0x12 | 0xfe0c | 0xfe0d => Instruction::Load(Variable::Local(operand as u16)),
        0x13 | 0xfe0e => Instruction::Store(Variable::Local(operand as u16)),
        0x7b | 0x7c => Instruction::Load(Variable::Field(operand)),
        0x7d => Instruction::Store(Variable::Field(operand)),
        0x7e | 0x7f => Instruction::Load(Variable::Static(operand)),
        0x80 => Instruction::Store(Variable::Static(operand)),
        0x25 => Instruction::Duplicate,
        0x28 | 0x6f => Instruction::Call(operand),
        0x29 => Instruction::CallIndirect(operand),
        0x2a => Instruction::Return,
        0x73 => Instruction::New(operand),
        0xfe06 | 0xfe07 => Instruction::LoadFunction { method: operand, takes_object: opcode == 0xfe07 },
        0x2b | 0x38 | 0x7a | 0xdc..=0xde | 0xfe11 | 0xfe1a => branch(0),
        0x2c | 0x2d | 0x39 | 0x3a | 0x45 => branch(1),
        0x2e..=0x37 | 0x3b..=0x44 => branch(2),
        0x51..=0x57 | 0x70 | 0x81 | 0xdf => Instruction::StoreIndirect { pops: 2 },
        0x9b..=0xa2 | 0xa4 => Instruction::StoreIndirect { pops: 3 },
        0x14..=0x23 | 0x72 | 0xd0 | 0xfe00 | 0xfe1c => other(0, 1),
        0x26 | 0xfe15 => other(1, 0),
        0x58..=0x64 | 0x8f..=0x9a | 0xa3 | 0xd6..=0xdb | 0xfe01..=0xfe05 => other(2, 1),
        0xfe17 | 0xfe18 => other(3, 0),
        _ => other(0, 0),
    })
}
