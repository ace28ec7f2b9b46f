//! The declarations of a user's bindings that have no counterpart.

use std::collections::{HashMap, HashSet};

use super::front_end::{Absence, FrontEnd, Item, Scope};
use super::matching::Match;
use crate::finding::{Difference, Fact, Finding, Outcome, Path, Rule, Sides};
use crate::wording::{Context, Topic};

/// The functions that a sentence names.
const MAX_NAMED: usize = 8;
/// Looking for a near name takes time for each name in the headers.
const MAX_SUGGESTIONS: usize = 100;
/// The most edits between a misspelt name and the right one.
const MAX_EDITS: usize = 3;

struct Leftovers<'a> {
    bindings: &'a dyn FrontEnd,
    /// C's functions and variables that nothing is matched with.
    unused: Vec<&'a Item>,
    by_name: HashMap<&'a str, &'a Item>,
    constants: HashMap<&'a str, &'a Item>,
    absences: HashMap<String, Absence>,
    context: Context<'a>,
    outcome: Outcome,
}

/// `explained` has the positions of the items that are dealt with elsewhere.
pub fn of_bindings(
    headers: &[(&dyn FrontEnd, Vec<Match>)],
    bindings: &dyn FrontEnd,
    explained: &HashSet<usize>,
) -> Outcome {
    let matched = headers.iter().flat_map(|(_, matches)| matches).map(|it| it.bindings);
    let matched: HashSet<usize> = matched.chain(explained.iter().copied()).collect();
    let used =
        headers.iter().flat_map(|(header, matches)| matches.iter().map(|it| &header.items()[it.reference]));
    let mut seen: HashSet<&String> = used.filter(|item| item.has_symbol()).map(|item| &item.name).collect();
    let all = headers.iter().flat_map(|(header, _)| header.items());
    let unused: Vec<&Item> =
        all.clone().filter(|item| item.has_symbol() && seen.insert(&item.name)).collect();
    let reference = headers.first().map_or(bindings, |(header, _)| *header);
    let items = bindings.items().iter().enumerate();
    let unmatched = items.filter(|(position, item)| item.has_symbol() && !matched.contains(position));
    let imported = unmatched.clone().filter(|(_, item)| item.scope == Scope::Declared);
    let symbols = imported.filter_map(|(_, item)| Some(item.symbols.first()?.as_str())).collect();
    let mut context = Context::between(Sides { reference, bindings });
    if headers.is_empty() {
        context.languages.reference = "C";
    }
    let mut leftovers = Leftovers {
        bindings,
        absences: headers.iter().flat_map(|(header, _)| header.absences(&symbols)).collect(),
        by_name: unused.iter().map(|item| (item.name.as_str(), *item)).collect(),
        constants: all.filter(|item| item.is_constant()).map(|item| (item.name.as_str(), item)).collect(),
        unused,
        context,
        outcome: Outcome::default(),
    };

    let has = |scope: Scope| bindings.items().iter().any(|item| item.is_function() && item.scope == scope);
    // Beside imports, a plain function with a name of C's is more likely a wrapper than a definition.
    let defines_for_c = has(Scope::Exported) || !has(Scope::Declared);
    for (position, item) in unmatched {
        match item.scope {
            Scope::Internal if !defines_for_c => {}
            Scope::Private | Scope::Internal => leftovers.not_exported(position),
            _ => leftovers.not_declared(position),
        }
    }
    leftovers.list_unused(headers);
    leftovers.outcome
}

impl Leftovers<'_> {
    fn not_exported(&mut self, position: usize) {
        let item = &self.bindings.items()[position];
        // A plain function with other parameters only happens to have the name.
        let is_alike = |it: &Item| item.scope != Scope::Internal || it.params().len() == item.params().len();
        // No attribute would give it the mangled name of a C++ function.
        let is_wanted = |it: &&Item| {
            it.is_function() && it.scope == Scope::Declared && is_alike(it) && !it.symbol().starts_with("_Z")
        };
        let Some(declared) = self.by_name.get(item.name.as_str()).copied().filter(is_wanted) else { return };
        self.by_name.remove(item.name.as_str());
        let lack = match item.scope {
            Scope::Internal => "`#[unsafe(no_mangle)]` and `extern \"C\"`",
            _ => "`#[unsafe(no_mangle)]`",
        };
        self.outcome.record(self.finding(position, Some(declared), Rule::NotExported, lack));
    }

    fn not_declared(&mut self, position: usize) {
        let item = &self.bindings.items()[position];
        let symbol = item.symbol();
        if let Scope::Imported(module) = &item.scope {
            return self
                .outcome
                .skip(&item.name, format!("it is imported from `{module}`, and no header declares it"));
        }
        if let Some(declared) = self.by_name.remove(symbol).or(self.constants.get(symbol).copied()) {
            let kind = if declared.is_constant() {
                "a `static` constant, an enumerator or a macro"
            } else {
                "`static`"
            };
            return self.outcome.record(self.finding(position, Some(declared), Rule::NoSymbol, kind));
        }
        match (&item.scope, self.nearest(symbol)) {
            (Scope::Exported, None) => {
                self.outcome.skip(symbol, "the bindings export it, and no header declares it")
            }
            _ if let Some(Absence { location, cause, .. }) = self.absences.remove(symbol) => {
                let related = Some((location, "as C has it".to_owned()));
                self.outcome
                    .record(Finding { related, ..self.finding(position, None, Rule::NotInHeader, &cause) });
            }
            (_, nearest) => {
                let notes = Vec::from_iter(nearest.map(|name| format!("the nearest name in C is `{name}`")));
                let cause = "there is nothing to compare it with";
                self.outcome
                    .record(Finding { notes, ..self.finding(position, None, Rule::NotInHeader, cause) });
            }
        }
    }

    fn nearest(&self, symbol: &str) -> Option<String> {
        let limit = MAX_EDITS.min(symbol.len() / 3);
        let names = self
            .unused
            .iter()
            .map(|item| &item.name)
            .filter(|_| self.outcome.findings.len() < MAX_SUGGESTIONS);
        let candidates = names.filter(|name| name.len().abs_diff(symbol.len()) <= limit);
        let distances =
            candidates.map(|name| (strsim::osa_distance(&name.to_lowercase(), &symbol.to_lowercase()), name));
        distances.filter(|(distance, _)| *distance <= limit).min().map(|(_, name)| name.clone())
    }

    /// `declared` is what C has of that name.
    fn finding(&self, position: usize, declared: Option<&Item>, rule: Rule, fact: &str) -> Finding {
        let item = &self.bindings.items()[position];
        let topic = Topic {
            name: &declared.unwrap_or(item).name,
            alias: self.bindings.alias(position).or(item
                .symbols
                .first()
                .filter(|it| declared.is_none() && **it != item.name)
                .cloned()),
            location: item.location.as_ref(),
            related: declared.and_then(|it| Some((it.location.as_ref()?, "as C declares it".to_owned()))),
            ..Topic::default()
        };
        let facts = Sides::new(Fact::text(fact), Fact::Nothing);
        self.context.of_difference(&topic, &Difference::new(rule, Path::default(), facts))
    }

    fn list_unused(&mut self, headers: &[(&dyn FrontEnd, Vec<Match>)]) {
        let is_unused = |it: &&&Item| {
            let is_left = self.by_name.contains_key(&*it.name) && !self.bindings.has_skipped(&it.name);
            it.is_function() && it.scope == Scope::Declared && is_left
        };
        let names = listed(self.unused.iter().filter(is_unused).map(|item| item.name.as_str()));
        let subject = match headers {
            [(only, _)] => only.name().to_owned(),
            [(first, _), ..] => format!("{} and others", first.name()),
            [] => return,
        };
        let reason = format!("{} does not use {names}", self.bindings.name());
        if !names.is_empty() {
            self.outcome.skip(&subject, reason);
        }
    }
}

/// Such as "`a`, `b` and 7 more".
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let named = Vec::from_iter(names.by_ref().take(MAX_NAMED).map(|name| format!("`{name}`"))).join(", ");
    match names.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
