//! Which of a build's native libraries is the one being checked.
//!
//! A name says little: `sqlite3`, `e_sqlite3` and `__Internal` may all be one library. So a library is
//! checked if the other side has any of its entry points.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{Assembly, Build, Method, Platform};
use crate::model::Skipped;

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

#[derive(Default)]
pub struct SelectedImports<'a> {
    /// The P/Invokes and exports to check, in the order of their tokens.
    pub assemblies: Vec<(&'a Assembly, Vec<Arc<Method>>)>,
    /// One for each other assembly, each other library, and each method that is for other platforms.
    pub skipped: Vec<Skipped>,
}

impl Build {
    /// `absence` starts the reason to skip a library, as "no header declares" does.
    pub fn select(
        &self,
        platform: Platform,
        presence: impl Fn(&Method) -> Presence,
        absence: &str,
    ) -> SelectedImports<'_> {
        let present = self.assemblies.iter().flat_map(Assembly::imports);
        let present = present.filter(|(method, _)| presence(method) == Presence::Present);
        let checked: HashSet<&str> = present.map(|(_, import)| import.library.as_str()).collect();
        let is_in_checked = |it: &Method| it.import.as_ref().is_some_and(|it| checked.contains(&*it.library));
        let (mut selection, mut others) = (SelectedImports::default(), BTreeMap::<_, Vec<_>>::new());
        for assembly in &self.assemblies {
            // An output folder holds the framework too, whose P/Invokes would swamp the coverage.
            let takes_part = |it: &Arc<Method>| is_in_checked(it) || presence(it) == Presence::Present;
            if self.assemblies.len() > 1 && !assembly.linked().any(takes_part) {
                let entries = Vec::from_iter(assembly.linked().map(|it| it.entry_point()));
                selection
                    .skip(assembly.path.display(), format!("{absence} this assembly's {}", listed(&entries)));
                continue;
            }
            let mut methods = Vec::new();
            for method in assembly.linked() {
                match &method.import {
                    Some(import) if !is_in_checked(method) && presence(method) == Presence::Absent => {
                        others.entry(&import.library).or_default().push(import.entry_point.as_str());
                    }
                    _ if method.absent_from.contains(&platform) => {
                        let reason =
                            format!("the C# is marked as not for the platform \"{}\"", platform.name());
                        selection.skip(method.entry_point(), reason);
                    }
                    _ => methods.push(method.clone()),
                }
            }
            selection.assemblies.push((assembly, methods));
        }
        for (library, entries) in others {
            selection.skip(library, format!("{absence} this library's {}", listed(&entries)));
        }
        selection
    }
}

impl SelectedImports<'_> {
    /// The P/Invokes and exports of the assemblies that take part, whether or not they are checked.
    pub fn declared(&self) -> usize {
        self.assemblies.iter().map(|(assembly, _)| assembly.linked().count()).sum()
    }

    fn skip(&mut self, subject: impl ToString, reason: String) {
        self.skipped.push(Skipped { subject: subject.to_string(), reason });
    }
}

fn listed(entries: &[&str]) -> String {
    let named = Vec::from_iter(entries.iter().take(MAX_NAMED).map(|name| format!("`{name}`"))).join(", ");
    match entries.len().saturating_sub(MAX_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
