//! Tokens as one line of readable text, and the names that such text mentions.

use std::collections::HashSet;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;

pub fn text(tokens: impl ToTokens) -> String {
    let mut text = String::new();
    print(tokens.into_token_stream(), &mut text);
    text
}

/// A space is left out only between punctuation and a word, so no two tokens can merge.
fn print(tokens: TokenStream, text: &mut String) {
    let mut previous: Option<TokenTree> = None;
    for token in tokens {
        let is_tight = match (&previous, &token) {
            (None, _) => true,
            (Some(TokenTree::Punct(mark)), _) if mark.spacing() == Spacing::Joint => true,
            (Some(TokenTree::Punct(mark)), TokenTree::Punct(next)) => {
                mark.as_char() == '>' && ",;".contains(next.as_char())
            }
            (Some(TokenTree::Punct(mark)), _) => "#.&!<*".contains(mark.as_char()) || text.ends_with("::"),
            (Some(TokenTree::Ident(word)), TokenTree::Punct(next)) => {
                ",;.:<>".contains(next.as_char())
                    && !["mut", "const", "as", "impl", "use"].iter().any(|it| word == it)
            }
            (_, TokenTree::Punct(next)) => ",;".contains(next.as_char()),
            (Some(TokenTree::Ident(_)), TokenTree::Group(group)) => {
                group.delimiter() == Delimiter::Parenthesis
            }
            _ => false,
        };
        text.extend((!is_tight).then_some(' '));
        match &token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Brace => ("{ ", " }"),
                };
                text.push_str(open);
                print(group.stream(), text);
                text.push_str(close);
            }
            other => text.push_str(&other.to_string()),
        }
        previous = Some(token);
    }
}

/// How an outline knows a method or an associated constant, apart from an item of the same name.
pub fn member(name: &str) -> String {
    format!(".{name}")
}

/// The names of the items that the text may refer to.
pub fn mentions(text: &str) -> Vec<String> {
    let is_word = |c: char| unicode_ident::is_xid_continue(c);
    let (mut names, mut end) = (HashSet::new(), 0);
    while let Some(start) = text[end..].find(is_word).map(|at| end + at) {
        end = text[start..].find(|c| !is_word(c)).map_or(text.len(), |len| start + len);
        let (before, word, after) = (text[..start].trim_end_matches("r#"), &text[start..end], &text[end..]);
        // A field or a parameter.
        if after.starts_with(':') && !after.starts_with("::") {
            continue;
        }
        let follows_dot = before.ends_with('.') && !before.ends_with("..");
        names.extend((!follows_dot).then(|| word.to_owned()));
        names.extend((follows_dot || before.ends_with("::")).then(|| member(word)));
    }
    names.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("#[repr(C)] pub struct A<'a> { next: *mut ::std::ffi::c_void, all: [&'a u8; 2] }")]
    #[case("const A: bool = 1 < <T as U>::B && ! !c || - - 1.0 == 2 .0 && r#type.len() > 0;")]
    fn text_reads_back_as_the_same_tokens(#[case] source: &str) {
        let tokens = |text: &str| text.parse::<proc_macro2::TokenStream>().unwrap();
        let words = |text: &str| syn::parse_str::<syn::Item>(text).map(super::text).unwrap();
        assert_eq!(words(&super::text(tokens(source))), words(source));
    }

    #[test]
    fn fields_are_no_mentions_and_methods_are_marked() {
        let mut names = super::mentions("a: B::c, d.e(), 0..F");
        names.sort();
        assert_eq!(names, [".c", ".e", "0", "B", "F", "c", "d"]);
    }
}
