//! From characters to tokens. A string that no signature could have is malformed.

use super::{Lexeme, Role, Token};
use crate::encoding::AREA_ALIGN;
use crate::model::limits::{Limit, MAX_VALUE, MAX_WASM_PARAMS};
use crate::model::{Target, ValueType};

/// Why a string is no signature.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed signature string at character {}: {flaw}", position + 1)]
pub struct RaiseError {
    /// The index of the offending character, or the string's length. All before it is ASCII, so it is a byte
    /// offset too.
    pub position: usize,
    pub flaw: Flaw,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("a string starts with its result, which is v, i, l, f, d, V or S<size>")]
    NoResult,
    #[error("a result of several slots is written S<size>")]
    MultiSlotResult,
    #[error("`{}` is not a parameter token; expected i, l, f, d, V, S<size>, A<size>, e or a closing p", .0.escape_debug())]
    NoParameter(char),
    #[error("`{0}` is out of place; the order is result, T, context, a, parameters")]
    Misplaced(char),
    #[error("nothing may follow `p`")]
    AfterEnd,
    #[error("expected a size")]
    NoSize,
    #[error("a size does not start with 0; an empty struct is e, or v as a result")]
    LeadingZero,
    #[error("the size of a struct that is aligned above 8 is a multiple of 16")]
    Unaligned,
    #[error("a slot count is one digit, and is 2, 4 or 8, since an alignment is a power of two")]
    SlotCount,
    #[error(
        "an unboxing key is U, UG or UM, then v, vr or the result, then the parameters; each is i, l, f, d or V"
    )]
    NoKey,
    #[error(
        "expected a pointer; a stub takes the stack pointer, the box and any buffer first, and its entry point last"
    )]
    NoPointer,
    #[error("this is past the limit of {0}")]
    Limit(Limit),
}

impl RaiseError {
    /// Whether the string is in the grammar as far as it was read, and only too large.
    pub fn is_limit(&self) -> bool {
        matches!(self.flaw, Flaw::Limit(_))
    }
}

pub fn tokens(string: &str, target: Target) -> Result<Vec<Lexeme>, RaiseError> {
    let pointer = Token::Single(target.address_type());
    let mut parser = StringParser { rest: string, position: 0, tokens: Vec::new(), wasm_params: 0, target };
    parser.read(Role::Result, StringParser::result)?;
    parser.marker('T', Role::This, pointer)?;
    let context = if pointer == Token::Single(ValueType::I64) { "la" } else { "ia" };
    if parser.rest.starts_with(context) {
        parser.read(Role::Context, StringParser::parameter)?;
    }
    parser.marker('a', Role::Continuation, pointer)?;
    let mut index = 0;
    while !parser.rest.is_empty() && !parser.rest.starts_with('p') {
        parser.read(Role::Argument(index), StringParser::parameter)?;
        index += 1;
    }
    parser.marker('p', Role::Managed, Token::Managed)?;
    if parser.rest.is_empty() { Ok(parser.tokens) } else { Err(Flaw::AfterEnd.at(parser.position)) }
}

struct StringParser<'a> {
    rest: &'a str,
    position: usize,
    tokens: Vec<Lexeme>,
    wasm_params: u64,
    target: Target,
}

impl<'a> StringParser<'a> {
    fn read(
        &mut self,
        role: Role,
        token: impl FnOnce(&mut Self) -> Result<Token, RaiseError>,
    ) -> Result<(), RaiseError> {
        let start = self.position;
        let token = token(self)?;
        if role != Role::Result || matches!(token, Token::Struct { .. }) {
            self.wasm_params += token.slots(self.target).len() as u64;
        }
        if self.wasm_params > MAX_WASM_PARAMS {
            return Err(Flaw::Limit(Limit::WasmParams).at(start));
        }
        self.tokens.push(Lexeme { role, token, span: start..self.position });
        Ok(())
    }

    /// An optional letter.
    fn marker(&mut self, letter: char, role: Role, token: Token) -> Result<(), RaiseError> {
        if !self.rest.starts_with(letter) {
            return Ok(());
        }
        self.read(role, |parser| {
            parser.take(1);
            Ok(token)
        })
    }

    fn result(&mut self) -> Result<Token, RaiseError> {
        match self.rest.chars().next() {
            Some('v') => {
                self.take(1);
                Ok(Token::Empty)
            }
            Some('i' | 'l' | 'f' | 'd' | 'V' | 'S') => match self.parameter()? {
                Token::MultiSlot { .. } => Err(Flaw::MultiSlotResult.at(1)),
                token => Ok(token),
            },
            _ => Err(Flaw::NoResult.at(0)),
        }
    }

    fn parameter(&mut self) -> Result<Token, RaiseError> {
        let (start, letter) = (self.position, self.rest.chars().next().unwrap_or_default());
        self.take(letter.len_utf8());
        match letter {
            'e' => Ok(Token::Empty),
            'i' => Ok(Token::Single(ValueType::I32)),
            'f' => Ok(Token::Single(ValueType::F32)),
            'd' => Ok(Token::Single(ValueType::F64)),
            'l' => self.slots(ValueType::I64),
            'V' => self.slots(ValueType::V128),
            'S' | 'A' => self.sized(letter == 'A'),
            'T' | 'a' => Err(Flaw::Misplaced(letter).at(start)),
            _ => Err(Flaw::NoParameter(letter).at(start)),
        }
    }

    fn slots(&mut self, slot: ValueType) -> Result<Token, RaiseError> {
        let start = self.position;
        let count = match self.digits() {
            "" => return Ok(Token::Single(slot)),
            "2" => 2,
            "4" => 4,
            "8" => 8,
            _ => return Err(Flaw::SlotCount.at(start)),
        };
        Ok(Token::MultiSlot { slot, count })
    }

    fn sized(&mut self, aligned: bool) -> Result<Token, RaiseError> {
        let (start, digits) = (self.position, self.digits());
        let flaw = match digits.parse::<u64>().unwrap_or(u64::MAX) {
            _ if digits.is_empty() => Flaw::NoSize,
            _ if digits.starts_with('0') => Flaw::LeadingZero,
            size if size > MAX_VALUE => Flaw::Limit(Limit::Value),
            size if aligned && !size.is_multiple_of(AREA_ALIGN) => Flaw::Unaligned,
            size => return Ok(Token::Struct { size, aligned }),
        };
        Err(flaw.at(start))
    }

    fn digits(&mut self) -> &'a str {
        self.take(self.rest.bytes().take_while(u8::is_ascii_digit).count())
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        self.rest = rest;
        self.position += taken.len();
        taken
    }
}

impl Flaw {
    pub(super) fn at(self, position: usize) -> RaiseError {
        RaiseError { position, flaw: self }
    }
}
