//! Which declaration of C's each binding stands for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::compare::loosely;
use super::front_end::{FrontEnd, Item, ItemKind, Scope};
use super::graph::Ty;
use crate::finding::{Side, Sides};
use crate::model::Skipped;

/// The positions of two items that stand for each other.
pub type Match = Sides<usize>;

/// Who wrote the bindings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// One text serves all the headers, and may name what system headers declare.
    User,
    /// Each header has a text of its own.
    Tool,
}

/// Goes through the headers of a run. One may include another, and no declaration is matched twice.
pub struct Matcher {
    author: Author,
    done: HashSet<(Identity, Option<usize>)>,
    real_paths: HashMap<String, PathBuf>,
}

/// A name, whether it is a type's, and the file and the offset at which it is declared.
type Identity = (String, bool, Option<(PathBuf, usize)>);

impl Matcher {
    pub fn new(author: Author) -> Matcher {
        Matcher { author, done: HashSet::new(), real_paths: HashMap::new() }
    }

    pub fn matches(&mut self, header: &dyn FrontEnd, bindings: &dyn FrontEnd) -> Vec<Match> {
        let index = Index::new(header.items(), self.author);
        let mut matches = Vec::new();
        for (bound, item) in bindings.items().iter().enumerate() {
            let Some(declared) = index.counterpart(item) else { continue };
            let key =
                (self.identity(&header.items()[declared]), (self.author == Author::User).then_some(bound));
            if self.done.insert(key) {
                matches.push(Sides::new(declared, bound));
            }
        }
        matches.sort();
        matches
    }

    /// The header's functions and variables that a tool's text lacks.
    pub fn left_out(&mut self, header: &dyn FrontEnd, bindings: &dyn FrontEnd) -> Vec<Skipped> {
        let mut skipped = Vec::new();
        for (position, item) in header.items().iter().enumerate() {
            let reason = match item.scope {
                Scope::Declared if let Some(reason) = bindings.omission(position, item) => reason,
                Scope::Private if item.is_function() => {
                    "it is static, so it has no symbol to call".to_owned()
                }
                _ => continue,
            };
            let key = (self.identity(item), None);
            if self.done.insert(key) {
                skipped.push(Skipped { subject: item.name.clone(), reason });
            }
        }
        skipped
    }

    fn identity(&mut self, item: &Item) -> Identity {
        let place = item.location.as_ref().map(|location| {
            let name = &location.source.name;
            let real = || Path::new(name).canonicalize().unwrap_or_else(|_| name.into());
            (self.real_paths.entry(name.clone()).or_insert_with(real).clone(), location.span.start)
        });
        (item.name.clone(), item.is_type(), place)
    }
}

/// The items of one side that take part, each once.
pub fn items_of<'a>(matches: impl IntoIterator<Item = &'a Match>, side: Side) -> Vec<usize> {
    Vec::from_iter(BTreeSet::from_iter(matches.into_iter().map(|it| it[side])))
}

/// Whether two constants that were matched may have nothing to do with each other.
///
/// A system header defines thousands, such as `PAGE_SIZE` and `EOF`. Those count for bindings that call the
/// system's functions and give the constant C's type. A variant with a short name, such as `MAX`, belongs to its type.
pub fn may_only_share_a_name(items: Sides<&Item>, types: Sides<Ty>, binds_system: bool) -> bool {
    let (c, bound) = items.split();
    match c.scope {
        Scope::System => !binds_system || types.map(|ty| ty.unwrapped().scalar()).differ(),
        _ => c.kind == ItemKind::Constant && bound.kind == ItemKind::Enumerator && !c.name.contains('_'),
    }
}

struct Index<'a> {
    items: &'a [Item],
    /// Functions and variables by symbol, and by name where no symbol is the same.
    linked: HashMap<&'a str, usize>,
    /// By module and name.
    imports: HashMap<(&'a str, &'a str), usize>,
    constants: HashMap<&'a str, usize>,
    /// The headers' own constants by their loose names, or `None` for a name that several have.
    loose: HashMap<String, Option<usize>>,
    /// The headers' own types, by name and by whether they are aliases.
    types: HashMap<(&'a str, bool), Option<usize>>,
}

impl<'a> Index<'a> {
    fn new(items: &'a [Item], author: Author) -> Index<'a> {
        let (mut linked, mut imports, mut constants) = (HashMap::new(), HashMap::new(), HashMap::new());
        let mut aliases = HashMap::<_, BTreeSet<usize>>::new();
        let mut types = HashMap::new();
        let is_visible = |item: &Item| {
            item.scope == Scope::Declared || (item.scope == Scope::System && author == Author::User)
        };
        for (position, item) in items.iter().enumerate().filter(|(_, item)| is_visible(item)) {
            if item.is_constant() {
                constants.insert(item.name.as_str(), position);
                for alias in item.symbols.iter().filter(|alias| **alias != item.name) {
                    aliases.entry(alias.as_str()).or_default().insert(position);
                }
            } else if let ItemKind::Type { is_alias } = item.kind {
                let names = BTreeSet::from_iter(item.symbols.iter().chain([&item.name]));
                for name in names.into_iter().filter(|_| item.scope == Scope::Declared) {
                    types
                        .entry((name.as_str(), is_alias))
                        .and_modify(|twice| *twice = None)
                        .or_insert(Some(position));
                }
            } else {
                linked.entry(item.name.as_str()).or_insert(position);
                linked.extend(item.symbols.iter().map(|symbol| (symbol.as_str(), position)));
                imports
                    .extend(item.import.iter().map(|it| ((it.module.as_str(), it.name.as_str()), position)));
            }
        }
        // Without their namespaces, two constants of C++'s may have one name.
        for (alias, positions) in aliases.into_iter().filter(|(_, positions)| positions.len() == 1) {
            for position in positions {
                constants.entry(alias).or_insert(position);
            }
        }
        let mut loose = HashMap::new();
        for (name, &position) in constants.iter().filter(|(_, it)| items[**it].scope == Scope::Declared) {
            loose.entry(loosely(name)).and_modify(|twice| *twice = None).or_insert(Some(position));
        }
        Index { items, linked, imports, constants, loose, types }
    }

    fn counterpart(&self, item: &Item) -> Option<usize> {
        let (symbol, aliases) = item.symbols.split_first()?;
        let enumerator = |name: &String| {
            let is_meant = |it: &Item| it.kind == ItemKind::Enumerator || it.scope == Scope::Declared;
            self.constants.get(name.as_str()).copied().filter(|&position| is_meant(&self.items[position]))
        };
        match (&item.kind, &item.scope) {
            (_, Scope::Private | Scope::Internal) => None,
            (ItemKind::Constant, _) => {
                self.constants.get(symbol.as_str()).copied().or_else(|| aliases.iter().find_map(enumerator))
            }
            (ItemKind::Enumerator, _) => {
                // With the name of its type, as `Filter::Nearest` is `FILTER_NEAREST`.
                enumerator(symbol).or_else(|| aliases.iter().find_map(|it| *self.loose.get(&loosely(it))?))
            }
            (&ItemKind::Type { is_alias }, _) => [is_alias, !is_alias]
                .into_iter()
                .find_map(|it| self.types.get(&(symbol.as_str(), it)).copied())?,
            (_, Scope::Imported(module)) => self.imported(module, symbol),
            _ => self.linked.get(symbol.as_str()).copied(),
        }
    }

    /// A header may describe a host's functions without naming their module, but libc's are not the host's.
    fn imported(&self, module: &str, name: &str) -> Option<usize> {
        let may_be_meant = |it: &Item| {
            it.scope == Scope::Declared && it.import.as_ref().is_none_or(|it| it.module == module)
        };
        let namesake = self.linked.get(name).filter(|&&position| may_be_meant(&self.items[position]));
        self.imports.get(&(module, name)).or(namesake).copied()
    }
}
