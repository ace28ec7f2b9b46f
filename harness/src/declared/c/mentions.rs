//! The names that a piece of C uses, which decide the declarations that it needs.

use std::collections::HashSet;

use super::tokens::{is_word, tokens};

/// The identifiers of some text. Tags have a namespace of their own, so they come as `struct NAME`.
pub fn mentions(text: &str) -> Vec<String> {
    let (mut words, mut tags) = (HashSet::new(), HashSet::new());
    // Where attributes follow the keyword, any later word of the declaration may be the tag.
    let (mut follows_keyword, mut follows_attribute) = (false, false);
    for (_, token) in tokens(text) {
        let may_be_attribute = matches!(token, "[" | "alignas") || token.starts_with("__");
        follows_attribute =
            (follows_attribute && !matches!(token, "{" | ";")) || (follows_keyword && may_be_attribute);
        if is_word(token) && (follows_keyword || follows_attribute) {
            tags.insert(token);
        }
        if is_word(token) && !follows_keyword {
            words.insert(token);
        }
        follows_keyword = matches!(token, "struct" | "union" | "enum");
    }
    words.into_iter().map(str::to_owned).chain(tags.into_iter().map(tag)).collect()
}

pub fn tag(name: &str) -> String {
    format!("struct {name}")
}
