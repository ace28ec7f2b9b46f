//! Counting the functions that were checked.

use std::collections::{HashMap, HashSet};

use super::front_end::{Item, Scope};
use crate::finding::Coverage;

/// The functions that some bindings declare or export, each once by its symbol, and whether it was checked.
#[derive(Default)]
pub struct Functions(HashMap<(Option<String>, String), bool>);

impl Functions {
    /// `checked` has positions. An export that was not checked counts only `with_all_exports`.
    pub fn of(items: &[Item], checked: &HashSet<usize>, with_all_exports: bool) -> Functions {
        let mut functions = Functions::default();
        let declarations = items.iter().filter(|it| it.is_function() && it.scope == Scope::Declared);
        let declared = HashSet::<_>::from_iter(declarations.map(Item::key));
        for (position, item) in items.iter().enumerate().filter(|(_, it)| it.is_linked() && it.is_function())
        {
            let ((module, symbol), is_checked) = (item.key(), checked.contains(&position));
            let key = (module.map(str::to_owned), symbol.to_owned());
            // A crate may declare what it exports itself.
            let is_counted = with_all_exports && !declared.contains(&item.key());
            if item.scope != Scope::Exported || is_checked || is_counted {
                *functions.0.entry(key).or_insert(true) &= is_checked;
            }
        }
        functions
    }

    pub fn merge(&mut self, other: Functions) {
        other.0.into_iter().for_each(|(key, is_checked)| *self.0.entry(key).or_insert(true) &= is_checked);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn coverage(&self) -> Coverage {
        Coverage { declared: self.0.len(), checked: self.0.values().filter(|it| **it).count() }
    }
}
