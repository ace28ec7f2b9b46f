//! wasm-ld's symbol table.
//!
//! The linker reads its inputs once, in order. An object file is linked at once. A member of an archive only
//! *offers* its definitions, and is pulled in when a strong reference meets the first offer of a name, in either order.
//! Among linked definitions, a strong one replaces a weak one. Otherwise the first stays.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::site::Site;
use crate::wasm::Unit;

pub struct Linking<'a, 'base> {
    units: &'a [Unit<'a>],
    /// The link that this one extends.
    base: Option<&'base Linking<'a, 'base>>,
    table: HashMap<&'a str, SymbolState<'a>>,
    /// The positions of the units that it linked, without those of its base.
    pub linked: BTreeSet<usize>,
}

/// A name that has only weak references needs no entry, since those pull in nothing.
#[derive(Clone, Copy)]
enum SymbolState<'a> {
    Wanted,
    Offered(Site<'a>),
    Defined(Site<'a>),
}

impl<'a> Linking<'a, '_> {
    /// `roots` are asked for at the end, as by `--export` or `--undefined`.
    pub fn of(units: &'a [Unit<'a>], roots: &[&str]) -> Self {
        let mut link = Linking { units, base: None, table: HashMap::new(), linked: BTreeSet::new() };
        let none = HashSet::new();
        for (position, unit) in units.iter().enumerate().filter(|(_, unit)| unit.is_object) {
            if !unit.is_member() || link.offer(position) {
                link.add(position, &none);
            }
        }
        for root in roots {
            if let Some(SymbolState::Offered(site)) = link.entry(root) {
                link.add(site.position, &none);
            }
        }
        link
    }

    /// The link of a program that also uses `member`. The members in `left_out` are not pulled in.
    pub fn with<'this>(&'this self, member: usize, left_out: &HashSet<usize>) -> Linking<'a, 'this> {
        let mut link =
            Linking { units: self.units, base: Some(self), table: HashMap::new(), linked: BTreeSet::new() };
        link.add(member, left_out);
        link
    }

    /// The linked definition of a name, or else the one that a reference to it would pull in.
    pub fn definition(&self, name: &str) -> Option<Site<'a>> {
        match self.entry(name)? {
            SymbolState::Wanted => None,
            SymbolState::Offered(site) | SymbolState::Defined(site) => Some(site),
        }
    }

    pub fn has(&self, position: usize) -> bool {
        self.linked.contains(&position) || self.base.is_some_and(|base| base.has(position))
    }

    fn entry(&self, name: &str) -> Option<SymbolState<'a>> {
        self.table.get(name).copied().or_else(|| self.base?.entry(name))
    }

    /// Offers a member's definitions, and says whether one is wanted already.
    fn offer(&mut self, member: usize) -> bool {
        Site::definitions(self.units, member).any(|site| {
            matches!(
                self.table.entry(site.symbol.name).or_insert(SymbolState::Offered(site)),
                SymbolState::Wanted
            )
        })
    }

    /// A member that is pulled in is read before the next symbol of the unit that pulled it in.
    fn add(&mut self, position: usize, left_out: &HashSet<usize>) {
        self.linked.insert(position);
        let mut reading = vec![Site::all(self.units, position)];
        while let Some(sites) = reading.last_mut() {
            let Some(site) = sites.next() else {
                reading.pop();
                continue;
            };
            let pulled =
                self.add_symbol(site).filter(|member| !self.has(*member) && !left_out.contains(member));
            if let Some(member) = pulled {
                self.linked.insert(member);
                reading.push(Site::all(self.units, member));
            }
        }
    }

    /// Returns the member that the symbol pulls in.
    fn add_symbol(&mut self, site: Site<'a>) -> Option<usize> {
        let symbol = site.symbol;
        let entry = match self.entry(symbol.name) {
            Some(SymbolState::Defined(first)) if symbol.is_weak || !first.symbol.is_weak => return None,
            _ if symbol.is_defined => SymbolState::Defined(site),
            _ if symbol.is_weak => return None,
            Some(SymbolState::Offered(offer)) => return Some(offer.position),
            Some(_) => return None,
            None => SymbolState::Wanted,
        };
        self.table.insert(symbol.name, entry);
        None
    }
}
