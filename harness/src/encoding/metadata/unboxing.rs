//! The key of an unboxing stub, rewritten from the string of its method.

use crate::model::Signature;

/// `pointer` is the letter of a pointer.
pub fn key(signature: &Signature, string: &str, pointer: &str) -> String {
    let starts =
        Vec::from_iter(string.match_indices(char::is_alphabetic).map(|(at, _)| at).chain([string.len()]));
    let mut tokens = Vec::from_iter(starts.windows(2).map(|pair| string[pair[0]..pair[1]].split_at(1)));
    let mut key = "U".to_owned();
    if signature.hidden.context {
        key.push(if signature.method.has_method_context { 'M' } else { 'G' });
        // The stub supplies it. It follows the result and `this`.
        tokens.remove(1 + usize::from(signature.hidden.this));
    }
    for (index, token) in tokens.into_iter().enumerate() {
        key += &match token {
            // The stack pointer is the first parameter. The buffer and the box are pointers in either order.
            ("S", _) if index == 0 => format!("vr{pointer}{pointer}"),
            (letter, _) if index == 0 => format!("{letter}{pointer}"),
            ("e", _) => continue,
            ("T" | "a" | "S" | "A" | "p", _) => pointer.to_owned(),
            (letter, slots) => letter.repeat(slots.parse().unwrap_or(1)),
        };
    }
    key
}
