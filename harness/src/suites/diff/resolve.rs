//! Which definition each symbol gets.
//!
//! The *program* is what wasm-ld would link from the inputs alone. A *spare* member is one that it leaves out, but
//! would pull in for an export or for another program. Each spare member is resolved in a link that adds it to the program.

use std::collections::{HashMap, HashSet};

use super::link::Linking;
use super::modules::Modules;
use super::site::Site;
use crate::wasm::Unit;

pub struct SymbolResolver<'a> {
    units: &'a [Unit<'a>],
    program: Linking<'a, 'a>,
    modules: Modules<'a>,
}

/// A reference to a symbol, or a definition that another overrides, so that its callers reach the other.
#[derive(Clone, Copy)]
pub struct Resolution<'a> {
    pub from: Site<'a>,
    /// The definition that it gets, if an input has one.
    pub to: Option<Site<'a>>,
}

impl<'a> SymbolResolver<'a> {
    /// `roots` are names that something outside the inputs asks for.
    pub fn new(units: &'a [Unit<'a>], roots: &[&str]) -> SymbolResolver<'a> {
        SymbolResolver { units, program: Linking::of(units, roots), modules: Modules::new(units) }
    }

    /// What a caller outside the inputs gets for a name: a symbol of the object files, or else a module's export.
    pub fn definition(&self, name: &str) -> Option<Site<'a>> {
        self.program.definition(name).or_else(|| self.modules.first_export(name, None))
    }

    /// The symbols that the inputs use and do not themselves define.
    pub fn references(&self) -> impl Iterator<Item = Site<'a>> {
        let sites = (0..self.units.len()).flat_map(|position| Site::all(self.units, position));
        sites.filter(|site| !site.symbol.is_defined)
    }

    pub fn is_spare(&self, position: usize) -> bool {
        self.is_left_out(position) && !self.is_overridden(position)
    }

    /// Whether it is a member that no reference can pull in.
    pub fn is_overridden(&self, position: usize) -> bool {
        let mut definitions = Site::definitions(self.units, position).peekable();
        let loses =
            |site: Site<'_>| self.definition(site.symbol.name).is_some_and(|it| it.position != position);
        self.is_left_out(position) && definitions.peek().is_some() && definitions.all(loses)
    }

    /// Whether it is an archive member that the program does not use.
    pub fn is_left_out(&self, position: usize) -> bool {
        self.units.get(position).is_some_and(|unit| unit.is_object) && !self.program.has(position)
    }

    /// Each once, in the order of the inputs.
    pub fn bindings(&self) -> Vec<Resolution<'a>> {
        let present = (0..self.units.len()).filter(|&position| !self.is_left_out(position));
        let sites = present.flat_map(|position| Site::all(self.units, position));
        let mut bindings: Vec<_> = sites.filter_map(|site| self.bind(site, &self.program)).collect();
        bindings.extend(self.spare_bindings());
        bindings.sort_by_key(|binding| binding.from.position);
        bindings
    }

    fn spare_bindings(&self) -> Vec<Resolution<'a>> {
        let spare: Vec<_> = (0..self.units.len()).filter(|&position| self.is_spare(position)).collect();
        let rivals = self.rivals(&spare);
        let (mut bindings, mut bound) = (Vec::new(), HashSet::new());
        let (mut visited, mut settled) = (HashSet::<usize>::new(), HashSet::new());
        for member in spare {
            if visited.contains(&member) {
                continue;
            }
            let link = self.program.with(member, &settled);
            for site in link.linked.iter().flat_map(|&position| Site::all(self.units, position)) {
                let binding = self.bind_spare(site, &link);
                bindings.extend(binding.filter(|Resolution { from, to }| {
                    bound.insert((from.position, from.symbol.name, to.map(|to| to.position)))
                }));
            }
            visited.extend(&link.linked);
            // If no rival was linked, these members resolve the same way in every link, and need no second
            // visit.
            if !link.linked.iter().any(|position| rivals.contains(position)) {
                settled.extend(link.linked);
            }
        }
        bindings
    }

    /// The members that define a name which another of them defines with another type.
    fn rivals(&self, members: &[usize]) -> HashSet<usize> {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for site in members.iter().flat_map(|&member| Site::definitions(self.units, member)) {
            by_name.entry(site.symbol.name).or_default().push(site);
        }
        let contested =
            by_name.into_values().filter(|sites| sites.iter().any(|site| !site.is_like(sites[0])));
        contested.flatten().map(|site| site.position).collect()
    }

    fn bind(&self, from: Site<'a>, link: &Linking<'a, '_>) -> Option<Resolution<'a>> {
        let symbol = link.definition(from.symbol.name);
        let to = match (from.unit.is_object, from.symbol.is_defined) {
            (false, true) => return None,
            (true, true) => Some(symbol.filter(|winner| winner.position != from.position)?),
            (true, false) => symbol.or_else(|| self.modules.supply(from, None)),
            (false, false) => self.modules.supply(from, symbol),
        };
        Some(Resolution { from, to })
    }

    fn bind_spare(&self, site: Site<'a>, link: &Linking<'a, '_>) -> Option<Resolution<'a>> {
        let linked = self.program.definition(site.symbol.name).filter(|it| self.program.has(it.position));
        match linked.filter(|_| site.symbol.is_defined) {
            None => self.bind(site, link),
            Some(weak) if weak.symbol.is_weak && !site.symbol.is_weak => {
                Some(Resolution { from: weak, to: Some(site) })
            }
            // A program may reuse a name from a part of a library that it does not need.
            Some(_) => self.bind(site, link).filter(|_| site.symbol.is_weak && site.symbol.is_called),
        }
    }
}
