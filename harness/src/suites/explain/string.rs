//! One signature string or unboxing key, token by token.

use std::sync::Arc;

use serde::Serialize;

use crate::encoding::{ContextSource, Frame, Lexeme, RaiseError, Raised, Role, Token, UnboxingKey};
use crate::finding::SignatureRow;
use crate::model::{Error, Location, Origin, Result, Source, Target, ValueType, WasmType};

/// The letters that the runtime puts before a string, to make the key of one of its thunks.
const PREFIXES: [(&str, &str); 2] = [
    ("M", "the runtime's key for the thunk from the interpreter to compiled code"),
    ("I", "the runtime's key for the thunk from compiled code to the interpreter"),
];

/// A well-formed signature string. It serialises as what its JSON has beyond other reports.
#[derive(Serialize)]
pub struct ParsedString<'a> {
    /// As it was given, perhaps with a prefix.
    #[serde(skip)]
    pub key: &'a str,
    #[serde(skip)]
    string: &'a str,
    #[serde(skip)]
    pub wasm_type: WasmType,
    /// An unboxing stub has none.
    #[serde(skip)]
    pub frame: Option<Frame>,
    pub tokens: Vec<TokenRow<'a>>,
}

#[derive(Serialize)]
pub struct TokenRow<'a> {
    pub token: &'a str,
    pub role: String,
    pub meaning: String,
    /// The wasm parameters that it takes.
    params: Vec<String>,
    /// In the argument area.
    offset: Option<u64>,
}

impl<'a> ParsedString<'a> {
    pub fn of(key: &'a str, target: Target) -> Result<ParsedString<'a>> {
        let prefix = PREFIXES.into_iter().find(|(letter, _)| key.starts_with(letter));
        let start = prefix.map_or(0, |(letter, _)| letter.len());
        let string = &key[start..];
        let located = |error: RaiseError| {
            let position = start + error.position;
            let source =
                Source { name: "<signature>".to_owned(), text: key.to_owned(), origin: Origin::User };
            let span = position..key.ceil_char_boundary(position + 1);
            let location = Location { source: Arc::new(source), span };
            Error::new(RaiseError { position, ..error }).at(location)
        };
        if key.starts_with('U') {
            return Ok(ParsedString::of_unboxing_key(key, UnboxingKey::parse(key, target).map_err(located)?));
        }
        let raised = Raised::parse(string, target).map_err(located)?;

        let (params, frame) = (raised.wasm_params(), raised.frame());
        let of_prefix = prefix.map(|(token, meaning)| TokenRow {
            token,
            role: "prefix".to_owned(),
            meaning: meaning.to_owned(),
            params: Vec::new(),
            offset: None,
        });
        let row = |lexeme: &Lexeme| TokenRow {
            token: string.get(lexeme.span.clone()).unwrap_or_default(),
            role: lexeme.role.to_string(),
            meaning: meaning(lexeme),
            params: params.iter().filter(|it| it.0 == lexeme.role).map(|it| it.1.to_string()).collect(),
            offset: frame.entries.iter().find(|entry| entry.role == lexeme.role).map(|entry| entry.offset),
        };
        let tokens = of_prefix.into_iter().chain(raised.tokens.iter().map(row)).collect();
        Ok(ParsedString { key, string, wasm_type: raised.wasm_type(), frame: Some(frame), tokens })
    }

    fn of_unboxing_key(key: &'a str, parsed: UnboxingKey) -> ParsedString<'a> {
        let (mut tokens, mut rest) = (Vec::new(), key);
        let mut add = |length, role: &str, meaning: &str, param: Option<&ValueType>| {
            let (token, after) = rest.split_at(length);
            let params = Vec::from_iter(param.map(ValueType::to_string));
            tokens.push(TokenRow {
                token,
                role: role.to_owned(),
                meaning: meaning.to_owned(),
                params,
                offset: None,
            });
            rest = after;
        };
        match parsed.context {
            None => add(1, "prefix", "the key of an unboxing stub", None),
            Some(ContextSource::Type) => {
                add(2, "prefix", "the key of an unboxing stub that adds the type's context", None)
            }
            Some(ContextSource::Method) => {
                add(2, "prefix", "the key of an unboxing stub that adds the method's context", None)
            }
        }
        let WasmType { params, results } = &parsed.wasm_type;
        match results.first() {
            Some(result) => add(1, "result", &format!("a wasm {result}"), None),
            None if parsed.has_buffer => add(2, "result", "returned through a buffer", None),
            None => add(1, "result", "none", None),
        }
        for (index, param) in params.iter().enumerate() {
            let meaning = match index {
                0 => "the stack pointer",
                1 => "the box",
                2 if parsed.has_buffer => "the result buffer",
                _ if index == params.len() - 1 => "the entry point",
                _ => &format!("a wasm {param}, which is passed on"),
            };
            add(1, &format!("parameter {index}"), meaning, Some(param));
        }
        ParsedString { key, string: key, wasm_type: parsed.wasm_type, frame: None, tokens }
    }

    pub fn row(&self) -> SignatureRow {
        let offsets = self.frame.as_ref().map(Frame::offsets).unwrap_or_default();
        SignatureRow::new(self.key, self.string, &self.wasm_type, offsets)
    }
}

fn meaning(Lexeme { role, token, .. }: &Lexeme) -> String {
    let words = match (role, *token) {
        (_, Token::Managed) => "the stack pointer comes first, and the entry point last",
        (Role::This | Role::Context | Role::Continuation, _) => "a hidden pointer",
        (Role::Result, Token::Empty) => "none",
        (_, Token::Empty) => "a struct of size 0, which is not passed",
        (_, Token::Single(ValueType::I32)) => "an integer of 32 bits or fewer, or a pointer",
        (_, Token::Single(ValueType::I64)) => "a 64-bit integer",
        (_, Token::Single(ValueType::F32)) => "a 32-bit float",
        (_, Token::Single(ValueType::F64)) => "a 64-bit float",
        (_, Token::Single(ValueType::V128)) => "a 128-bit vector",
        (_, Token::MultiSlot { slot, count }) => {
            return format!("{0} bytes, {0}-aligned, passed as {count} x {slot}", token.size());
        }
        (Role::Result, Token::Struct { size, .. }) => {
            return format!("{size} bytes, returned through a buffer");
        }
        (_, Token::Struct { size, aligned }) => {
            let aligned = if aligned { ", aligned above 8" } else { "" };
            return format!("a struct of {size} bytes{aligned}, passed by pointer");
        }
    };
    words.to_owned()
}
