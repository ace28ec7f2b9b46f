//! C# identifiers for the names of a case file.

use std::collections::HashSet;

/// What the file itself declares or uses without a namespace.
const RESERVED: &str = "Cases StructCases T System LayoutKind StructLayout FieldOffset InlineArray \
    UnmanagedCallersOnly nint nuint";

/// Hands out each name once.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn fresh(&mut self, wanted: &str) -> String {
        // C# has no letter outside UTF-16's single units. A leading `_` is kept for fields.
        let is_letter = |it: char| it.is_alphanumeric() && it.len_utf16() == 1;
        let mut name = wanted.replace(|it| !is_letter(it), "_");
        if !name.starts_with(char::is_alphabetic) {
            name.insert(0, 'N');
        }
        let is_reserved = |name: &str| RESERVED.split(' ').any(|it| it == name.trim_end_matches("Attribute"));
        let stem = name.clone();
        for number in 2.. {
            if !is_reserved(&name) && self.0.insert(name.clone()) {
                break;
            }
            name = format!("{stem}_{number}");
        }
        // Every keyword is in lower case, and there are more with each release.
        if name.bytes().all(|it| it.is_ascii_lowercase()) { format!("@{name}") } else { name }
    }
}
