//! Which of an assembly's native libraries is the one being checked.
//!
//! A name says little: `sqlite3`, `e_sqlite3` and `__Internal` may all be one library. So a library is
//! checked if the other side has any of its entry points.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{Assembly, Method};
use crate::model::{Result, Skipped, bail};

/// How many entry points are listed when a library is skipped.
const MAX_NAMED: usize = 3;

/// What the other side knows of an entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Absent,
    /// Only a system header or the like declares it, which does not show that its library is the one being
    /// checked.
    Incidental,
    Present,
}

pub struct SelectedImports {
    /// The P/Invokes to check, in the order of their tokens.
    pub methods: Vec<Arc<Method>>,
    /// One for each other library.
    pub skipped: Vec<Skipped>,
}

impl Assembly {
    /// `absence` starts the reason to skip a library, as "no header declares" does.
    pub fn select(&self, presence: impl Fn(&str) -> Presence, absence: &str) -> Result<SelectedImports> {
        if self.imports().next().is_none() {
            bail!(
                "{} has no `DllImport` or `LibraryImport` method; pass the assembly that declares them",
                self.path.display()
            );
        }
        let present = self.imports().filter(|(_, it)| presence(&it.entry_point) == Presence::Present);
        let checked: HashSet<&str> = present.map(|(_, import)| import.library.as_str()).collect();
        let (mut methods, mut others) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (method, import) in self.imports() {
            if checked.contains(import.library.as_str()) || presence(&import.entry_point) != Presence::Absent
            {
                methods.push(method.clone());
            } else {
                others.entry(&import.library).or_default().push(import.entry_point.as_str());
            }
        }
        let skipped = |(library, entries): (&String, Vec<&str>)| {
            let named =
                Vec::from_iter(entries.iter().take(MAX_NAMED).map(|name| format!("`{name}`"))).join(", ");
            let more = entries.len().checked_sub(MAX_NAMED).filter(|&more| more > 0);
            let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
            Skipped { subject: library.clone(), reason: format!("{absence} this library's {named}{more}") }
        };
        Ok(SelectedImports { methods, skipped: others.into_iter().map(skipped).collect() })
    }
}
