//! Cuts preprocessed text at the declarations that libclang found in it.

use std::ops::Range;

use super::mentions::{mentions, tag};
use super::tokens::{is_word, tokens};
use crate::declared::outline::Part;
use crate::libclang::{Declared, Kind, Name, Presence};

/// One declaration at file scope, or one pragma.
#[derive(Debug, Default)]
pub struct Declaration {
    /// In C, a function's body is left out.
    pub part: Part,
    /// Where it starts in the text.
    pub offset: usize,
    pub names: Vec<Name>,
    /// The fields of the largest type that it defines, when that is written out in full.
    pub fields: u64,
}

impl Declaration {
    /// No other declaration needs the definition of a function that is not inline, and in C++ it has its body.
    pub fn leave_out_if_compiled(&mut self) {
        let is_compiled = |it: &Name| {
            matches!(it.kind, Kind::Function(_)) && it.is_defined && it.presence != Presence::Inline
        };
        if !self.names.is_empty() && self.names.iter().all(is_compiled) {
            self.part = Part::default();
        }
    }
}

struct Splitter<'a> {
    text: &'a str,
    is_cpp: bool,
    /// All before this has been dealt with.
    done: usize,
    declarations: Vec<Declaration>,
}

pub fn declarations(text: &str, found: Vec<Declared>, is_cpp: bool) -> Vec<Declaration> {
    let mut splitter = Splitter { text, is_cpp, done: 0, declarations: Vec::new() };
    let mut found = merged(found, text).into_iter().peekable();
    while let Some(declared) = found.next() {
        splitter.pass_over(declared.range.start);
        splitter.add(declared, found.peek().map_or(text.len(), |next| next.range.start));
    }
    splitter.pass_over(text.len());
    splitter.declarations
}

/// A name in C++ may be more than a word, as `~Widget` is.
fn words(names: &[String]) -> impl Iterator<Item = &str> {
    names.iter().flat_map(|name| tokens(name)).map(|(_, token)| token).filter(|token| is_word(token))
}

/// In `struct S { int a; } x, y;` libclang finds three.
fn merged(mut found: Vec<Declared>, text: &str) -> Vec<Declared> {
    found.retain(|it| text.get(it.range.clone()).is_some());
    found.sort_by_key(|it| it.range.start);
    let mut merged = Vec::<Declared>::new();
    for next in found {
        match merged.last_mut().filter(|last| next.range.start < last.range.end) {
            Some(last) => {
                if next.range.end > last.range.end {
                    (last.range.end, last.is_function) = (next.range.end, next.is_function);
                }
                last.is_used_unnamed |= next.is_used_unnamed;
                last.identifiers.extend(next.identifiers);
                last.tags.extend(next.tags);
                last.names.extend(next.names);
                last.fields = last.fields.max(next.fields);
            }
            None => merged.push(next),
        }
    }
    merged
}

impl<'a> Splitter<'a> {
    /// Between declarations lie pragmas, the braces of namespaces, bodies of functions, and what libclang could
    /// not read. Only what follows the last of those, such as `[[nodiscard]]`, belongs to the next declaration.
    fn pass_over(&mut self, end: usize) {
        for (offset, token) in self.tokens_in(self.done..end) {
            let kept = match token {
                _ if token.starts_with('#') => Some(token),
                "{" | "}" if self.is_cpp => Some(self.text[self.done..=offset].trim()),
                ";" | "}" => None,
                _ => continue,
            };
            let part = kept.map(|text| Part::always(format!("{text}\n")));
            self.declarations.extend(part.map(|part| Declaration { part, offset, ..Declaration::default() }));
            self.done = offset + token.len();
        }
    }

    /// `limit` is where the next one starts.
    fn add(&mut self, declared: Declared, limit: usize) {
        let (end, ending) = self.end_of(&declared, limit);
        let Declared { range, is_used_unnamed, identifiers, tags, mut names, fields, .. } = declared;
        if let Some(function) = names.last_mut().filter(|_| !ending.is_empty()) {
            function.is_defined = true;
        }
        let text = format!("{}{ending}\n", self.text[self.done..end].trim());
        let part = Part {
            declares: words(&identifiers).map(str::to_owned).chain(words(&tags).map(tag)).collect(),
            mentions: mentions(&text),
            // `#pragma pack` reaches beyond the declaration that holds it.
            is_always_needed: is_used_unnamed || text.contains("\n#pragma pack"),
            text,
            ..Part::default()
        };
        self.declarations.push(Declaration { part, offset: range.start, names, fields });
        self.done = end;
    }

    /// Where its text ends, and what takes the place of a body that is left out.
    fn end_of(&self, Declared { range, is_function, .. }: &Declared, limit: usize) -> (usize, &'static str) {
        let first = |mark| self.tokens_in(range.end..limit).find(|it| it.1 == mark).map(|(offset, _)| offset);
        let (semicolon, brace) = (first(";"), (*is_function && !self.is_cpp).then(|| first("{")).flatten());
        let has_body = *is_function && self.text[range.clone()].ends_with('}');
        // In the style of K&R, the parameters' types stand before the body.
        let is_old_style = |brace: usize| self.text[..brace].trim_end().ends_with(';');
        match (brace, semicolon) {
            (Some(brace), _) if is_old_style(brace) => (brace, " {}"),
            (Some(brace), _) if semicolon.is_none_or(|semicolon| brace < semicolon) => (brace, ";"),
            (_, Some(semicolon)) if !has_body || self.text[range.end..semicolon].trim().is_empty() => {
                (semicolon + 1, "")
            }
            _ => (range.end, ""),
        }
    }

    fn tokens_in(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        let start = range.start;
        tokens(&self.text[range]).map(move |(offset, token)| (start + offset, token))
    }
}
