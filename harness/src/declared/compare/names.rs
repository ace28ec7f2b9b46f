//! Names that two languages spell a little differently.

use crate::declared::graph::{Kind, Ty};
use crate::finding::Sides;

/// So that `itemCount` meets `item_count`, and `type` meets `type_`.
pub fn loosely(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// Without a keyword such as `struct`, and without type arguments.
pub fn base_name(ty: Ty<'_>) -> &str {
    let name = ty.node().name.split('<').next().unwrap_or_default();
    name.rsplit(' ').next().unwrap_or(name)
}

/// The loose name of a struct or union, if it has one. `gfx::Point` meets `gfx_Point`.
pub fn record_name(ty: Ty) -> Option<String> {
    let is_record = matches!(ty.kind(), Kind::Record(_) | Kind::Incomplete);
    Some(loosely(base_name(ty)).replace("::", "")).filter(|name| is_record && !name.is_empty())
}

/// Whether one name may be the other with a prefix or a suffix, as `z_stream_s` is `z_stream`.
pub fn are_related(types: Sides<Ty>) -> bool {
    matches!(types.map(record_name).split(), (Some(one), Some(other)) if one.contains(&other) || other.contains(&one))
}

/// The loose names without the words that all of them start with, so that `COLOUR_RED` meets `Red`.
pub fn without_common_prefix(names: &[&str]) -> Vec<String> {
    let first = names.first().copied().unwrap_or_default();
    let word_starts = first.char_indices().filter(|&(at, c)| {
        at > 0
            && (first[..at].ends_with('_') || (c.is_uppercase() && first[..at].ends_with(char::is_lowercase)))
    });
    let is_shared =
        |&end: &usize| names.iter().all(|name| name.len() > end && name.starts_with(&first[..end]));
    let end = word_starts.map(|(at, _)| at).take_while(is_shared).last().unwrap_or(0);
    names.iter().map(|name| loosely(&name[end..])).collect()
}

/// In lower case. A word ends at an underscore, and before a capital that follows a small letter.
pub fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), '_');
    for c in name.chars() {
        if c != '_' && (previous == '_' || (c.is_uppercase() && previous.is_lowercase())) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| c != '_') {
            word.extend(c.to_lowercase());
        }
        previous = c;
    }
    words
}

const PADDING: [&str; 5] = ["pad", "padding", "reserved", "unused", "spare"];

/// Whether a field's name suggests that it holds nothing. `padding_left` does too.
pub fn may_be_padding(name: &str) -> bool {
    let name = loosely(name);
    PADDING.iter().any(|word| name.starts_with(word))
}

/// Whether a field's name says only that it holds nothing, as `_pad0` does.
pub fn is_only_padding(name: &str) -> bool {
    PADDING.contains(&loosely(name).trim_end_matches(|c: char| c.is_ascii_digit()))
}
