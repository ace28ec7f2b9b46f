//! Raising: all that a thunk can know, read from the string alone.
//!
//! ```text
//! signature = result ["T"] [context] ["a"] parameter* ["p"]
//! result    = v | i | l | f | d | V | S<size>
//! parameter = i | l | f | d | V | l<slots> | V<slots> | S<size> | A<size> | e
//! ```
//!
//! A context is written like a pointer, so it shows only before an `a`. Anywhere else it is read as the
//! first argument, which has the same place in the wasm type and in the frame.

mod key;
mod parse;
mod stand_ins;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;

pub use key::{ContextSource, UnboxingKey};
pub use parse::RaiseError;
pub use stand_ins::StandIns;

use super::{AREA_ALIGN, Frame};
use crate::model::{Target, ValueType, WasmType};

/// A well-formed signature string, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Raised {
    /// In the order of the string, so the result comes first.
    pub tokens: Vec<Lexeme>,
    pub target: Target,
}

/// A token in its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lexeme {
    pub role: Role,
    pub token: Token,
    /// In bytes of the string, which is ASCII.
    pub span: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Result,
    This,
    Context,
    Continuation,
    Argument(usize),
    /// The closing `p`.
    Managed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token {
    /// `e`, or `v` as a result.
    Empty,
    /// `i`, `l`, `f`, `d` or `V`. `T` and `a` are a pointer's.
    Single(ValueType),
    /// Such as `l2`.
    MultiSlot { slot: ValueType, count: u64 },
    /// `S<size>`, or `A<size>` if it is aligned above 8.
    Struct { size: u64, aligned: bool },
    /// `p`.
    Managed,
}

impl Raised {
    pub fn parse(string: &str, target: Target) -> Result<Raised, RaiseError> {
        Ok(Raised { tokens: parse::tokens(string, target)?, target })
    }

    pub fn result(&self) -> Token {
        self.tokens.first().map_or(Token::Empty, |result| result.token)
    }

    pub fn has(&self, role: Role) -> bool {
        self.tokens.iter().any(|lexeme| lexeme.role == role)
    }

    pub fn arguments(&self) -> impl DoubleEndedIterator<Item = Token> {
        let arguments = self.tokens.iter().filter(|lexeme| matches!(lexeme.role, Role::Argument(_)));
        arguments.map(|lexeme| lexeme.token)
    }

    /// Each wasm parameter, with what it carries. `Role::Result` is the result buffer, and
    /// `Role::Managed` is both the stack pointer, which comes first, and the entry point, which comes last.
    pub fn wasm_params(&self) -> Vec<(Role, ValueType)> {
        let pointer = self.target.address_type();
        let mut params = Vec::new();
        for Lexeme { role, token, .. } in self.in_area() {
            params.extend(token.slots(self.target).map(|slot| (*role, slot)));
        }
        if matches!(self.result(), Token::Struct { .. }) {
            params.insert(usize::from(self.has(Role::This)), (Role::Result, pointer));
        }
        if self.has(Role::Managed) {
            params.insert(0, (Role::Managed, pointer));
            params.push((Role::Managed, pointer));
        }
        params
    }

    pub fn wasm_type(&self) -> WasmType {
        let params = self.wasm_params().into_iter().map(|(_, slot)| slot).collect();
        let results = if let Token::Single(slot) = self.result() { vec![slot] } else { Vec::new() };
        WasmType { params, results }
    }

    /// The argument area that the string stands for.
    pub fn frame(&self) -> Frame {
        let mut frame = Frame::default();
        for Lexeme { role, token, .. } in self.in_area() {
            frame.push(*role, Some(*token), token.size(), token.align());
        }
        frame
    }

    fn in_area(&self) -> impl Iterator<Item = &Lexeme> {
        self.tokens.iter().filter(|lexeme| !matches!(lexeme.role, Role::Result | Role::Managed))
    }
}

impl Token {
    /// Bytes in the value, as far as the token tells: a narrow integer counts as an `i32`.
    pub fn size(self) -> u64 {
        match self {
            Token::Empty | Token::Managed => 0,
            Token::Single(slot) => slot.size(),
            Token::MultiSlot { slot, count } => slot.size() * count,
            Token::Struct { size, .. } => size,
        }
    }

    /// The alignment that the token promises.
    fn align(self) -> u64 {
        match self {
            Token::Struct { aligned: true, .. } => AREA_ALIGN,
            Token::Struct { aligned: false, .. } => 1,
            _ => self.size(),
        }
    }

    /// The wasm parameters that it takes.
    pub fn slots(self, target: Target) -> impl ExactSizeIterator<Item = ValueType> {
        let pointer = target.address_type();
        let (slot, count) = match self {
            Token::Empty => (pointer, 0),
            Token::Single(slot) => (slot, 1),
            Token::MultiSlot { slot, count } => (slot, count as usize),
            Token::Struct { .. } => (pointer, 1),
            Token::Managed => (pointer, 2),
        };
        std::iter::repeat_n(slot, count)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Role::Result => f.pad("result"),
            Role::This => f.pad("this"),
            Role::Context => f.pad("context"),
            Role::Continuation => f.pad("continuation"),
            Role::Argument(index) => f.pad(&format!("argument {index}")),
            Role::Managed => f.pad("managed call"),
        }
    }
}
