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

/// The loose name of a struct or union, if it has one.
pub fn record_name(ty: Ty) -> Option<String> {
    let is_record = matches!(ty.kind(), Kind::Record(_) | Kind::Incomplete);
    Some(loosely(base_name(ty))).filter(|name| is_record && !name.is_empty())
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

/// Whether a field's name says that it holds nothing.
pub fn is_padding(name: &str) -> bool {
    let name = loosely(name);
    ["pad", "reserved", "unused", "spare"].iter().any(|word| name.starts_with(word))
}
