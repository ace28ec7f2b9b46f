//! The names that a piece of C uses, which decide the declarations that it needs.

use std::collections::HashSet;

use super::keywords::{ATTRIBUTES, QUALIFIERS, TYPE_WORDS};
use super::tokens::{Class, tokens};

/// The identifiers of some text. Tags have a namespace of their own, so they come as `struct NAME`.
pub fn mentions(text: &str) -> Vec<String> {
    let (tokens, mut names, mut index) = (tokens(text), HashSet::new(), 0);
    let mut is_tag = false;
    while let Some(token) = tokens.get(index) {
        let word = &text[token.span.clone()];
        index += 1;
        match token.class {
            Class::Word if matches!(word, "struct" | "union" | "enum") => is_tag = true,
            // Which word is the tag is not plain when attributes come first, so each may be.
            Class::Word if is_tag && ATTRIBUTES.contains(&word) => {
                let end = tokens.get(index).map_or(index, |it| it.next);
                let inner = tokens[index..end]
                    .iter()
                    .filter(|it| it.class == Class::Word)
                    .map(|it| &text[it.span.clone()]);
                names.extend(inner.flat_map(|word| [word.to_owned(), tag(word)]));
                index = end;
            }
            Class::Punctuation if is_tag && word == "[" => index = token.next,
            Class::Word if std::mem::take(&mut is_tag) => _ = names.insert(tag(word)),
            Class::Word if !TYPE_WORDS.contains(&word) && !QUALIFIERS.contains(&word) => {
                _ = names.insert(word.to_owned())
            }
            _ => is_tag = false,
        }
    }
    names.into_iter().collect()
}

pub fn tag(name: &str) -> String {
    format!("struct {name}")
}
