//! From a file to tokens that are safe to parse.
//!
//! syn recurses once for each level of the syntax tree, and so does dropping the tree. The lexer
//! does not, so the tree's height is bounded on the tokens first.

use std::sync::Arc;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use super::error::SpannedError;
use crate::model::limits::{Limit, MAX_BRACKETS, MAX_CHAIN};
use crate::model::{Result, Source};

pub fn parse<T: syn::parse::Parse>(source: &Arc<Source>) -> Result<T> {
    Source::check_length(&source.name, source.text.len())?;
    let tokens = source.text.parse::<TokenStream>().map_err(|error| {
        let message = "an unmatched bracket, an unclosed quote or comment, or a stray character";
        SpannedError::syntax(error.span(), message).within(source)
    })?;
    height(tokens.clone(), 0).map_err(|fault| fault.within(source))?;
    syn::parse2(tokens).map_err(|error| SpannedError::syntax(error.span(), &error).within(source))
}

/// Bounds the height of the tree that `tokens` parse to: any token of a chain may add a level.
fn height(tokens: TokenStream, brackets: usize) -> Result<usize, SpannedError> {
    let (mut chain, mut height_so_far) = (Chain::default(), 0);
    for token in tokens {
        chain.push(&token);
        if let TokenTree::Group(group) = &token {
            if brackets == MAX_BRACKETS {
                return Err(SpannedError::limit(group.span_open(), "this bracket", Limit::Brackets));
            }
            chain.tallest_group = chain.tallest_group.max(height(group.stream(), brackets + 1)?);
        }
        height_so_far = height_so_far.max(chain.length + chain.tallest_group);
        if height_so_far > MAX_CHAIN {
            return Err(SpannedError::limit(token.span(), "this type or expression", Limit::Chain));
        }
    }
    Ok(height_so_far)
}

/// The tokens since the last point at which the parser is surely back in a flat list.
#[derive(Default)]
struct Chain {
    length: usize,
    tallest_group: usize,
    /// The length at each `<` that may be open. A comma inside one goes back only that far.
    angles: Vec<usize>,
    /// The same for the last `|` that may have begun a closure.
    closure: usize,
    previous: Previous,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Previous {
    #[default]
    Other,
    /// A literal or parentheses, after which `<` and `|` are operators.
    Value,
    /// A capitalised name, so no keyword.
    Name,
    Block,
    /// The `#` or `#!` of an attribute.
    Hash,
    /// `<<`, which has opened twice, unless a literal shows it to be a shift.
    TwoAngles,
    /// Punctuation that the next token continues.
    Joined(char),
}

impl Chain {
    fn push(&mut self, token: &TokenTree) {
        let previous = std::mem::take(&mut self.previous);
        match token {
            // Attributes, and so doc comments, are a flat list.
            TokenTree::Group(group)
                if previous == Previous::Hash && group.delimiter() == Delimiter::Bracket =>
            {
                return;
            }
            TokenTree::Punct(mark) if mark.as_char() == '!' && previous == Previous::Hash => {
                self.previous = Previous::Hash;
                return;
            }
            TokenTree::Punct(mark) if mark.as_char() == '#' => {
                if previous == Previous::Block {
                    *self = Chain::default();
                }
                self.previous = Previous::Hash;
                return;
            }
            TokenTree::Punct(mark) => {
                self.punctuate(mark.as_char(), previous);
                if mark.spacing() == Spacing::Joint {
                    self.previous = Previous::Joined(mark.as_char());
                }
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                self.previous = Previous::Block
            }
            TokenTree::Group(_) => self.previous = Previous::Value,
            TokenTree::Literal(_) => {
                if previous == Previous::TwoAngles {
                    self.angles.truncate(self.angles.len().saturating_sub(2));
                }
                self.previous = Previous::Value;
            }
            TokenTree::Ident(word) => {
                if previous == Previous::Block && !["else", "as", "in"].iter().any(|joins| word == joins) {
                    *self = Chain::default();
                }
                if previous != Previous::Joined('\'') && word.to_string().starts_with(char::is_uppercase) {
                    self.previous = Previous::Name;
                }
            }
        }
        self.length += 1;
    }

    fn punctuate(&mut self, mark: char, previous: Previous) {
        match (previous, mark) {
            (_, ';') | (Previous::Joined('='), '>') => *self = Chain::default(),
            (_, ',') => match self.angles.last().copied().unwrap_or(0).max(self.closure) {
                0 => *self = Chain::default(),
                open => self.length = open,
            },
            (Previous::Value, '<' | '|') | (Previous::Name, '|') | (Previous::Joined('-'), '>') => {}
            // If the first half of `<<` did not open, it was an operator, and so is this.
            (Previous::Joined('<'), '<') if self.angles.last() != Some(&self.length) => {}
            (Previous::Joined('<'), '<') => {
                self.angles.push(self.length + 1);
                self.previous = Previous::TwoAngles;
            }
            (_, '<') => self.angles.push(self.length + 1),
            (_, '>') => drop(self.angles.pop()),
            (_, '|') => self.closure = self.length + 1,
            _ => {}
        }
    }
}
