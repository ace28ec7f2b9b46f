//! Macros as parts of an outline, and those of them that an outline cannot follow.

use std::collections::{HashMap, HashSet};

use super::mentions::mentions;
use super::preprocess::Macro;
use super::tokens::tokens;
use crate::declared::outline::Part;
use crate::libclang::Macros;

/// A macro's name in an outline, which keeps a declaration from needing it.
pub fn marked(macro_name: &str) -> String {
    format!("#{macro_name}")
}

impl Macro {
    pub fn part(&self) -> Part {
        let words = mentions(&self.definition);
        let macros = Vec::from_iter(words.iter().map(|word| marked(word.trim_start_matches("struct "))));
        let (declares, mentions) = (vec![marked(&self.name)], [words, macros].concat());
        Part { text: self.text(), declares, mentions, ..Part::default() }
    }

    /// Whether it has no parameters, and an error in its use would stay on its own line.
    pub fn may_be_constant(&self) -> bool {
        let depth = tokens(&self.definition).try_fold(0usize, |depth, (_, token)| match token {
            "(" | "[" => Some(depth + 1),
            ")" | "]" => depth.checked_sub(1),
            "{" | "}" | ";" => None,
            _ => Some(depth),
        });
        self.definition.starts_with(' ') && !self.definition.trim().is_empty() && depth == Some(0)
    }

    fn text(&self) -> String {
        format!("#define {}{}\n", self.name, self.definition)
    }
}

/// A name that `##` makes is written nowhere, so the constants that lead to one must be expanded.
pub fn with_pasted_names(macros: &[Macro]) -> Macros {
    let mut users = HashMap::<&str, Vec<&Macro>>::new();
    for user in macros {
        tokens(&user.definition).for_each(|(_, token)| users.entry(token).or_default().push(user));
    }
    let mut pending = Vec::from_iter(macros.iter().filter(|it| it.definition.contains("##")));
    let (mut seen, mut to_expand) = (HashSet::new(), Vec::new());
    while let Some(defined) = pending.pop() {
        if seen.insert(&defined.name) {
            pending.extend(users.get(defined.name.as_str()).into_iter().flatten());
            if defined.may_be_constant() {
                to_expand.push(defined.name.clone());
            }
        }
    }
    match to_expand.is_empty() {
        true => Macros::default(),
        false => Macros { definitions: macros.iter().map(Macro::text).collect(), to_expand },
    }
}
