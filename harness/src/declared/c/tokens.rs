//! The tokens of preprocessed C, as far as they matter for finding declarations.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    /// A number, a character or a string.
    Literal,
    /// One character.
    Punctuation,
    /// A whole line that starts with `#`.
    Pragma,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub class: Class,
    pub span: Range<usize>,
    /// The index of the token after it, or for an opening bracket, after the one that closes it.
    pub next: usize,
}

pub fn tokens(text: &str) -> Vec<Token> {
    let (bytes, mut tokens, mut open) = (text.as_bytes(), Vec::<Token>::new(), Vec::<usize>::new());
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\' | 0x80..);
    let mut start = 0;
    while let Some(&first) = bytes.get(start) {
        let rest = &bytes[start..];
        let until = |ends: &dyn Fn(usize, u8) -> bool| {
            (1..rest.len()).find(|&n| ends(n, rest[n])).unwrap_or(rest.len())
        };
        let (class, len) = match first {
            _ if first.is_ascii_whitespace() => {
                start += 1;
                continue;
            }
            b'#' if start == 0 || bytes[start - 1] == b'\n' => {
                (Class::Pragma, until(&|_, byte| byte == b'\n'))
            }
            b'"' | b'\'' => (Class::Literal, quoted_len(rest)),
            // C23 separates digits with apostrophes.
            b'0'..=b'9' => {
                let continues = |n: usize| rest.get(n + 1).is_some_and(u8::is_ascii_alphanumeric);
                (
                    Class::Literal,
                    until(&|n, byte| !(is_word(byte) || byte == b'.' || (byte == b'\'' && continues(n)))),
                )
            }
            _ if is_word(first) => (Class::Word, until(&|_, byte| !is_word(byte))),
            _ => (Class::Punctuation, 1),
        };
        let index = tokens.len();
        tokens.push(Token { class, span: start..start + len, next: index + 1 });
        match first {
            b'(' | b'[' | b'{' => open.push(index),
            b')' | b']' | b'}' => open.pop().into_iter().for_each(|opener| tokens[opener].next = index + 1),
            _ => {}
        }
        start += len;
    }
    tokens
}

/// One that is never closed, as a macro may have it, ends with its line.
fn quoted_len(text: &[u8]) -> usize {
    let mut len = 1;
    while let Some(&byte) = text.get(len).filter(|&&byte| byte != b'\n') {
        len += if byte == b'\\' && text.get(len + 1).is_some_and(u8::is_ascii) { 2 } else { 1 };
        if byte == text[0] {
            break;
        }
    }
    len
}
