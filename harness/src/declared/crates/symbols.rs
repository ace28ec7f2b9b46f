//! Every definition and every use of a symbol, in the crates of a graph and in their objects.

use std::collections::{BTreeSet, HashMap};
use std::ptr;

use super::member::Crate;
use crate::declared::front_end::{FrontEnd, Item, Scope};
use crate::model::{Location, Result};
use crate::package::{Graph, NativeKind, NativeSymbol, Package, PackageId};

/// A place that declares, calls or defines a symbol.
#[derive(Clone, Copy)]
pub enum Site<'a> {
    /// With the position of its item.
    Rust(&'a Crate<'a>, usize),
    /// With the package that links the object. The C library has none.
    Object(Option<&'a Package>, &'a NativeSymbol),
}

pub struct Symbols<'a> {
    definitions: HashMap<Key<'a>, Vec<Site<'a>>>,
    /// Those of objects come first.
    uses: HashMap<Key<'a>, Vec<Site<'a>>>,
}

/// A name, with the wasm module that it is imported from.
type Key<'a> = (Option<&'a str>, &'a str);

impl<'a> Symbols<'a> {
    pub fn of(graph: &'a Graph, crates: impl Iterator<Item = &'a Crate<'a>>) -> Symbols<'a> {
        let natives = graph.packages.iter().map(|it| (Some(it), &it.native)).chain([(None, &graph.libc)]);
        let objects =
            natives.flat_map(|(owner, native)| native.symbols.iter().map(move |it| Site::Object(owner, it)));
        let mut symbols = Symbols { definitions: HashMap::new(), uses: HashMap::new() };
        for site in objects.chain(crates.flat_map(Site::all_in)) {
            let sites = if site.is_definition() { &mut symbols.definitions } else { &mut symbols.uses };
            sites.entry(site.key()).or_default().push(site);
        }
        symbols
    }

    /// Those that the linker may give to `user`: strong before weak, and the C library's last. Being in one
    /// package gives no claim, since a program has one definition for all.
    pub fn definitions_for(&self, user: Site<'a>) -> Vec<Site<'a>> {
        let all = self
            .definitions
            .get(&user.key())
            .into_iter()
            .flatten()
            .copied()
            .filter(|it| it.is_linked_with(user));
        let rank = |site: &Site| (site.package().is_none(), site.is_weak());
        let best = all.clone().map(|site| rank(&site)).min();
        all.filter(|site| Some(rank(site)) == best).collect()
    }

    /// Whether C that a package links defines it.
    pub fn is_in_object(&self, symbol: &'a str) -> bool {
        self.definitions
            .get(&(None, symbol))
            .into_iter()
            .flatten()
            .any(|it| matches!(it, Site::Object(Some(_), _)))
    }

    /// The packages that may give `user` its definition, if there are several.
    pub fn rivals_for(&self, user: Site<'a>) -> BTreeSet<&'a PackageId> {
        let strong = self.definitions_for(user).into_iter().filter(|it| !it.is_weak());
        let packages = BTreeSet::from_iter(strong.filter_map(Site::package).map(|it| &it.id));
        if packages.len() > 1 { packages } else { BTreeSet::new() }
    }

    /// All the declarations and calls of its symbol in a program with `site`, which may be among them.
    pub fn uses_beside(&self, site: Site<'a>) -> impl Iterator<Item = Site<'a>> {
        self.uses.get(&site.key()).into_iter().flatten().copied().filter(move |it| it.is_linked_with(site))
    }
}

impl<'a> Site<'a> {
    pub fn all_in(krate: &'a Crate<'a>) -> impl Iterator<Item = Site<'a>> {
        krate.bindings.linked_items().map(move |(position, _)| Site::Rust(krate, position))
    }

    pub fn item(self) -> Option<&'a Item> {
        if let Site::Rust(krate, position) = self { krate.bindings.items().get(position) } else { None }
    }

    pub fn key(self) -> Key<'a> {
        match self {
            Site::Rust(krate, position) => krate.bindings.items()[position].key(),
            Site::Object(_, symbol) => (symbol.module.as_deref(), &symbol.name),
        }
    }

    pub fn is_definition(self) -> bool {
        match self {
            Site::Rust(..) => self.item().is_some_and(|item| item.scope == Scope::Exported),
            Site::Object(_, symbol) => symbol.is_defined,
        }
    }

    fn is_weak(self) -> bool {
        matches!(self, Site::Object(_, symbol) if symbol.is_weak)
    }

    pub fn package(self) -> Option<&'a Package> {
        match self {
            Site::Rust(krate, _) => Some(krate.package),
            Site::Object(package, _) => package,
        }
    }

    pub fn location(self) -> Option<&'a Location> {
        self.item()?.location.as_ref()
    }

    pub fn is(self, other: Site) -> bool {
        matches!((self, other), (Site::Rust(one, at), Site::Rust(two, other_at)) if ptr::addr_eq(one, two) && at == other_at)
    }

    pub fn is_in_package_of(self, other: Site) -> bool {
        self.package().map(|it| &it.id) == other.package().map(|it| &it.id)
    }

    /// What wasm has there, or why that is not known.
    pub fn kind(self) -> Result<Result<NativeKind, &'a str>> {
        Ok(match self {
            Site::Rust(..) if !self.item().is_some_and(Item::is_function) => Ok(NativeKind::Data),
            Site::Rust(krate, position) => krate.wasm_type(position)?.cloned().map(NativeKind::Function),
            Site::Object(_, symbol) => Ok(symbol.kind.clone()),
        })
    }

    /// `None` for the C library, which every program has.
    fn programs(self) -> Option<&'a BTreeSet<usize>> {
        match self {
            Site::Rust(krate, _) => Some(&krate.note.programs),
            Site::Object(package, _) => Some(&package?.crates.first()?.programs),
        }
    }

    fn is_linked_with(self, other: Site) -> bool {
        self.programs()
            .zip(other.programs())
            .is_none_or(|(own, others)| ptr::eq(own, others) || !own.is_disjoint(others))
    }
}
