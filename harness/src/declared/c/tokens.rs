//! Words and punctuation, told apart from the literals that may look like them.

/// Words, whole pragmas and single marks, each with its offset. Numbers and literals are left out.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        loop {
            let (start, rest) = (end, &text[end..]);
            let first = *rest.as_bytes().first()?;
            end += match first {
                b'#' if start == 0 || text[..start].ends_with('\n') => rest.find('\n').unwrap_or(rest.len()),
                b'"' | b'\'' => quoted_len(rest.as_bytes()),
                _ if is_in_word(first) => word_len(rest.as_bytes()),
                _ => 1,
            };
            if !(first.is_ascii_whitespace() || first.is_ascii_digit() || matches!(first, b'"' | b'\'')) {
                return Some((start, &text[start..end]));
            }
        }
    })
}

/// Of a file as it is written, so those of comments and literals are among them.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub fn is_word(token: &str) -> bool {
    token.bytes().next().is_some_and(is_in_word)
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\' | 0x80..)
}

/// A number may have apostrophes between its digits.
fn word_len(text: &[u8]) -> usize {
    let is_separator = |n: usize| {
        text[0].is_ascii_digit() && text[n] == b'\'' && text.get(n + 1).is_some_and(u8::is_ascii_alphanumeric)
    };
    (1..text.len()).find(|&n| !is_in_word(text[n]) && !is_separator(n)).unwrap_or(text.len())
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
