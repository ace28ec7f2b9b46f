//! Gives each item its value, once, in the order that their contents demand.
//!
//! Items may be used before they are declared, in chains of any length, so one item never recurses
//! into another. An attempt that meets an unfinished item notes it and carries on. The attempt is
//! then thrown away, and made again once everything it noted is done.

use std::sync::Arc;

use super::constants::Integer;
use super::error::{SpannedError, Stop, skip};
use super::items::{CaseItemKind, CaseItems, ItemId};
use super::measured::{SizedType, TypeSizer};
use super::mentions;
use super::names::Names;
use crate::model::{Result, Signature, View};

#[derive(Clone)]
pub enum ItemValue {
    Type(SizedType),
    Constant(Integer),
    Function(Signature),
}

#[derive(Clone)]
enum ResolveState {
    Untouched,
    /// Waiting for the items it contains.
    Waiting,
    Done(Result<ItemValue, Arc<str>>),
}

pub struct Resolver<'a> {
    pub items: &'a CaseItems<'a>,
    pub names: Names<'a>,
    /// Whom the types are read for.
    pub view: View,
    pub measurer: TypeSizer,
    pub unsized_items: Vec<bool>,
    /// The types that each finished item mentions.
    pub mentions: Vec<Vec<ItemId>>,
    /// The item being attempted.
    pub current: ItemId,
    states: Vec<ResolveState>,
    wanted: Vec<ItemId>,
}

impl<'a> Resolver<'a> {
    pub fn new(items: &'a CaseItems<'a>, view: View) -> Resolver<'a> {
        let names = Names::new(items);
        Resolver {
            items,
            unsized_items: mentions::unsized_items(items, &names),
            names,
            view,
            measurer: TypeSizer::new(items.target),
            mentions: vec![Vec::new(); items.all.len()],
            current: 0,
            states: vec![ResolveState::Untouched; items.all.len()],
            wanted: Vec::new(),
        }
    }

    /// The item's value, or the reason to skip it.
    pub fn resolve(&mut self, root: ItemId) -> Result<Result<ItemValue, Arc<str>>> {
        let items = self.items;
        let mut stack = Vec::new();
        loop {
            if let ResolveState::Done(outcome) = &self.states[root] {
                return Ok(outcome.clone());
            }
            let id = stack.pop().unwrap_or(root);
            match self.states[id] {
                ResolveState::Done(_) => continue,
                ResolveState::Waiting => {}
                ResolveState::Untouched => {
                    let mentions = mentions::of(id, items, &self.names);
                    self.mentions[id] = mentions.map_err(|fault| fault.within(items.source(id)))?;
                    self.states[id] = ResolveState::Waiting;
                }
            }
            let attempt = self.attempt(id);
            if let Some(&cycle) =
                self.wanted.iter().find(|&&it| matches!(self.states[it], ResolveState::Waiting))
            {
                let item = &items.all[cycle];
                return Err(SpannedError::invalid(
                    item.ident.span(),
                    format!("`{}` is recursive: it contains itself", item.name),
                )
                .within(items.source(cycle)));
            }
            match attempt {
                _ if !self.wanted.is_empty() => {
                    stack.extend([id].into_iter().chain(self.wanted.drain(..).rev()))
                }
                Ok(value) => self.states[id] = ResolveState::Done(Ok(value)),
                Err(Stop::Skip(reason)) => self.states[id] = ResolveState::Done(Err(reason)),
                Err(Stop::Bad(fault)) => return Err(fault.within(items.source(id))),
            }
        }
    }

    /// Reads more syntax in the scope of an item. It is no part of any value, so a fault in it is only a
    /// reason to skip it.
    pub fn within<T>(
        &mut self,
        id: ItemId,
        read: impl Fn(&mut Self) -> Result<T, Stop>,
    ) -> Result<Result<T, Arc<str>>> {
        loop {
            self.current = id;
            let attempt = read(self);
            if self.wanted.is_empty() {
                return Ok(attempt.map_err(|stop| match stop {
                    Stop::Skip(reason) => reason,
                    Stop::Bad(fault) => fault.within(self.items.source(id)).to_string().into(),
                }));
            }
            for wanted in std::mem::take(&mut self.wanted) {
                self.resolve(wanted).map(drop)?;
            }
        }
    }

    /// The value of an item that the current one contains.
    pub fn value(&mut self, id: ItemId) -> Result<ItemValue, Stop> {
        match &self.states[id] {
            ResolveState::Done(outcome) => outcome.clone().map_err(Stop::Skip),
            ResolveState::Untouched | ResolveState::Waiting => {
                self.wanted.push(id);
                skip("")
            }
        }
    }

    fn attempt(&mut self, id: ItemId) -> Result<ItemValue, Stop> {
        self.current = id;
        let item = &self.items.all[id];
        let name = &item.name;
        match item.kind {
            _ if item.shadowed => skip(format!("another `{name}`, under another `cfg`, is read instead")),
            _ if item.is_generic() => skip(format!("`{name}` is generic")),
            _ if item.marks.undecided => skip(format!("the layout of `{name}` depends on a `cfg_attr`")),
            CaseItemKind::Opaque => skip(format!("`{name}` is an extern type, of unknown size")),
            CaseItemKind::Variable(_) => skip("it is a variable"),
            CaseItemKind::Struct(it) => self.structure(item, it).map(ItemValue::Type),
            CaseItemKind::Union(it) => self.union(item, it).map(ItemValue::Type),
            CaseItemKind::Enum(it) => self.enumeration(item, it).map(ItemValue::Type),
            CaseItemKind::Alias(it) => self.ty(&it.ty).map(ItemValue::Type),
            CaseItemKind::Constant(it) => self.constant(it).map(ItemValue::Constant),
            CaseItemKind::Function { signature, abi, .. } => {
                self.function(item, signature, abi).map(ItemValue::Function)
            }
        }
    }
}
