//! Where a crate's files declare its items. rustc's expansion has no positions, so they are found by name.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::declared::front_end::Item;
use crate::model::{Location, Source};

/// Characters after a name by which two declarations of it, under different `cfg`s, are told apart.
const CONTEXT: usize = 160;
/// Declarations of one name that are told apart.
const MAX_CANDIDATES: usize = 16;

const KEYWORDS: [&str; 8] = ["fn", "static", "mut", "const", "struct", "union", "enum", "type"];

#[derive(Default)]
struct Occurrences {
    /// After a keyword such as `fn`.
    declarations: Vec<Location>,
    /// Such as an argument of the macro that declares it.
    first: Option<Location>,
}

/// `expansions` has the text of each item after expansion.
pub fn locate<'a>(items: &mut [Item], expansions: impl Iterator<Item = &'a str>, files: &[Arc<Source>]) {
    let names: HashSet<String> = items.iter().map(|item| item.name.clone()).collect();
    let mut found = HashMap::<&str, Occurrences>::new();
    for source in files {
        let mut previous = "";
        for (start, word) in words(&source.text) {
            if names.contains(word) {
                let here = || Location { source: source.clone(), span: start..start + word.len() };
                let occurrences = found.entry(word).or_default();
                occurrences.first.get_or_insert_with(here);
                if KEYWORDS.contains(&previous) && occurrences.declarations.len() < MAX_CANDIDATES {
                    occurrences.declarations.push(here());
                }
            }
            previous = word;
        }
    }
    for (item, expansion) in items.iter_mut().zip(expansions) {
        let Some(Occurrences { declarations, first }) = found.get(item.name.as_str()) else { continue };
        let distance = |location: &&Location| {
            let expanded =
                context(expansion.find(&format!(" {}", item.name)).map_or("", |at| &expansion[at..]));
            strsim::levenshtein(&expanded, &context(&location.source.text[location.span.start..]))
        };
        let best = if declarations.len() > 1 {
            declarations.iter().min_by_key(distance)
        } else {
            declarations.first()
        };
        item.location = best.or(first.as_ref()).cloned();
    }
}

/// Up to the end of the declaration's head, without spaces.
fn context(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).take_while(|c| !";{".contains(*c)).take(CONTEXT).collect()
}

/// The words outside line comments, each with its offset.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let code = text.lines().filter_map(|line| line.split("//").next());
    let words = code.flat_map(|line| line.split(|c| !unicode_ident::is_xid_continue(c)));
    words
        .filter(|word| !["", "r"].contains(word))
        .map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}
