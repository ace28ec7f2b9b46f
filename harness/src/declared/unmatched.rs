//! The declarations of a user's bindings that have no counterpart, and the coverage that results.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::front_end::{Absence, FrontEnd, Item, Scope};
use super::matching::Match;
use crate::finding::{Coverage, Finding, Kind, Outcome, Tool};
use crate::model::Skipped;

/// The unused functions of a header that are named.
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
    tools: Vec<Arc<Tool>>,
    outcome: Outcome,
}

/// `checked` has the positions of the bindings' functions that were checked.
pub fn of_bindings(
    headers: &[(&dyn FrontEnd, Vec<Match>)],
    bindings: &dyn FrontEnd,
    checked: &HashSet<usize>,
) -> Outcome {
    let matched: HashSet<usize> =
        headers.iter().flat_map(|(_, matches)| matches).map(|it| it.items[1]).collect();
    let used = headers
        .iter()
        .flat_map(|(header, matches)| matches.iter().map(|it| &header.items()[it.items[0]].name));
    let mut listed: HashSet<&String> = used.collect();
    let all = headers.iter().flat_map(|(header, _)| header.items());
    let unused: Vec<&Item> =
        all.clone().filter(|item| !item.is_constant() && listed.insert(&item.name)).collect();
    let tools = headers.iter().take(1).map(|(header, _)| *header).chain([bindings]);
    let items = bindings.items().iter().enumerate();
    let unmatched = items.filter(|(position, item)| !item.is_constant() && !matched.contains(position));
    let imported = unmatched.clone().filter(|(_, item)| item.scope == Scope::Declared);
    let symbols = imported.filter_map(|(_, item)| Some(item.symbols.first()?.as_str())).collect();
    let mut leftovers = Leftovers {
        bindings,
        absences: headers.iter().flat_map(|(header, _)| header.absences(&symbols)).collect(),
        by_name: unused.iter().map(|item| (item.name.as_str(), *item)).collect(),
        constants: all.filter(|item| item.is_constant()).map(|item| (item.name.as_str(), item)).collect(),
        unused,
        tools: tools.map(|it| it.toolchain().tool.clone()).collect(),
        outcome: Outcome::default(),
    };

    let has = |scope: Scope| bindings.items().iter().any(|item| item.is_function() && item.scope == scope);
    // Beside imports, a plain function with a name of C's is more likely a wrapper than a definition.
    let defines_for_c = has(Scope::Exported) || !has(Scope::Declared);
    for (_, item) in unmatched {
        match item.scope {
            Scope::Internal if !defines_for_c => {}
            Scope::Private | Scope::Internal => leftovers.not_exported(item),
            _ => leftovers.not_declared(item),
        }
    }
    leftovers.list_unused(headers);

    let is_counted =
        |item: &&Item| item.is_function() && !matches!(item.scope, Scope::Private | Scope::Internal);
    let declared = bindings.items().iter().filter(is_counted).count();
    Outcome { coverage: Some(Coverage { declared, checked: checked.len() }), ..leftovers.outcome }
}

impl Leftovers<'_> {
    fn not_exported(&mut self, item: &Item) {
        // A plain function with other parameters only happens to have the name.
        let is_alike = |it: &Item| item.scope != Scope::Internal || it.params().len() == item.params().len();
        let is_wanted = |it: &&Item| it.is_function() && it.scope == Scope::Declared && is_alike(it);
        let Some(ours) = self.by_name.get(item.name.as_str()).copied().filter(is_wanted) else { return };
        self.by_name.remove(item.name.as_str());
        let lack = if item.scope == Scope::Internal {
            "`#[unsafe(no_mangle)]` and `extern \"C\"`"
        } else {
            "`#[unsafe(no_mangle)]`"
        };
        let message = format!("`{}` is declared in C and defined in Rust, but not exported", item.name);
        self.warn(item, Some(ours), message, format!("C cannot link to a definition that lacks {lack}"));
    }

    fn not_declared(&mut self, item: &Item) {
        let symbol = item.symbols.first().unwrap_or(&item.name);
        let language = self.bindings.language();
        if let Some(ours) =
            self.by_name.remove(symbol.as_str()).or(self.constants.get(symbol.as_str()).copied())
        {
            let message = format!("`{symbol}` is declared in {language}, but C gives it no symbol");
            let kind =
                if ours.is_constant() { "a `static` constant, an enumerator or a macro" } else { "`static`" };
            return self.warn(
                item,
                Some(ours),
                message,
                format!("in C it is {kind}, so a use of it does not link"),
            );
        }
        let nearest = self.nearest(symbol);
        let mut skip =
            |reason: String| self.outcome.skipped.push(Skipped { subject: symbol.clone(), reason });
        match (&item.scope, nearest) {
            (Scope::Imported(module), _) => {
                skip(format!("it is imported from `{module}`, and no header declares it"))
            }
            (Scope::Exported, None) => skip("the bindings export it, and no header declares it".to_owned()),
            (_, nearest) => {
                let message = format!("`{symbol}` is declared in {language}, but in no header");
                let mut warning =
                    self.warning(item, None, message, "there is nothing to compare it with".into());
                match self.absences.remove(symbol) {
                    Some(Absence { location, cause }) => {
                        (warning.cause, warning.related) =
                            (cause, Some((location, "as C has it".to_owned())));
                    }
                    None => {
                        warning.notes.extend(nearest.map(|name| format!("the nearest name in C is `{name}`")))
                    }
                }
                self.outcome.findings.push(warning);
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

    fn warn(&mut self, theirs: &Item, ours: Option<&Item>, message: String, cause: String) {
        self.outcome.findings.push(self.warning(theirs, ours, message, cause));
    }

    fn warning(&self, theirs: &Item, ours: Option<&Item>, message: String, cause: String) -> Finding {
        let subject = ours.map_or(&theirs.name, |it| &it.name);
        Finding {
            cause,
            location: theirs.location.clone(),
            related: ours.and_then(|it| Some((it.location.clone()?, "as C declares it".to_owned()))),
            tools: self.tools.clone(),
            ..Finding::new(subject, Kind::Warning, message)
        }
    }

    fn list_unused(&mut self, headers: &[(&dyn FrontEnd, Vec<Match>)]) {
        let is_unused = |it: &&&Item| {
            it.is_function() && it.scope == Scope::Declared && self.by_name.contains_key(&*it.name)
        };
        let names =
            Vec::from_iter(self.unused.iter().filter(is_unused).map(|item| format!("`{}`", item.name)));
        let (named, others) = names.split_at(names.len().min(MAX_NAMED));
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let subject = match headers {
            [(only, _)] => only.name().to_owned(),
            [(first, _), ..] => format!("{} and others", first.name()),
            [] => return,
        };
        let reason = format!("{} does not use {}{more}", self.bindings.name(), named.join(", "));
        self.outcome.skipped.extend((!names.is_empty()).then_some(Skipped { subject, reason }));
    }
}
