//! A header's functions, variables, constants and types, each once.

use std::collections::HashMap;

use super::preprocess::{Line, Macro};
use crate::declared::front_end::{Item, ItemKind, Scope};
use crate::libclang::{Function, Kind, Name, Presence};

#[derive(Default)]
pub struct Items {
    pub list: Vec<Item>,
    /// One for each item.
    pub operands: Vec<Operand>,
    /// By name, or by symbol where the name may be overloaded.
    positions: HashMap<String, usize>,
}

/// How generated code refers to an item.
#[derive(Default)]
pub struct Operand {
    /// An expression, or a type, for `__typeof__`.
    pub text: String,
    pub is_noreturn: bool,
    pub may_return_this: bool,
    pub is_inline: bool,
}

impl Items {
    /// A later declaration may add a prototype or a label, or bring a system's function into the header.
    pub fn declare(&mut self, line: &Line, declared: Name) {
        let may_be_overloaded = matches!(declared.kind, Kind::Function(_)) && declared.operand.is_some();
        let key = match (&declared.kind, &declared.operand) {
            (Kind::Type { .. }, Some(spelling)) => &format!("type {spelling}"),
            _ if may_be_overloaded => declared.symbol(),
            _ => &declared.name,
        };
        let is_system = line.is_system || declared.presence == Presence::Incidental;
        let Name { name, kind, is_static, symbols, .. } = &declared;
        let item_kind = match kind {
            Kind::Function(_) => ItemKind::Function { params: Vec::new() },
            Kind::Variable => ItemKind::Variable,
            Kind::Constant => ItemKind::Constant,
            Kind::Enumerator => ItemKind::Enumerator,
            &Kind::Type { is_alias } => ItemKind::Type { is_alias },
        };
        let (item, operand) = self.entry(key, name, (line, is_system), item_kind);
        operand.text = declared.operand.clone().unwrap_or_else(|| name.clone());
        operand.is_inline |= declared.presence == Presence::Inline;
        if *is_static && !item.is_constant() && item.scope == Scope::Declared {
            item.scope = Scope::Private;
        }
        if !symbols.is_empty() && item.symbols.first() != symbols.first() {
            item.symbols.splice(..1, symbols.iter().cloned());
        }
        let Kind::Function(Function { params, may_return_this, is_noreturn, import, export_name }) =
            declared.kind
        else {
            return;
        };
        if item.params().is_empty() || params.iter().any(|it| !it.name.is_empty()) {
            item.kind = ItemKind::Function { params };
        }
        item.symbols.extend(export_name.into_iter().chain(import.iter().map(|it| it.name.clone())));
        item.import = import.or(item.import.take());
        (operand.is_noreturn, operand.may_return_this) = (is_noreturn, may_return_this);
    }

    /// A macro without parameters may be a constant. clang says whether it is.
    pub fn define(&mut self, defined @ Macro { name, line, .. }: &Macro, expansion: Option<&String>) {
        if defined.may_be_constant() && !self.positions.contains_key(name) {
            self.entry(name, name, (line, line.is_system), ItemKind::Constant).1.text =
                expansion.unwrap_or(name).clone();
        }
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Item) -> bool) {
        let all = self.list.drain(..).zip(self.operands.drain(..));
        (self.list, self.operands) = all.filter(|(item, _)| is_kept(item)).unzip();
    }

    fn entry(
        &mut self,
        key: &str,
        name: &str,
        (line, is_system): (&Line, bool),
        kind: ItemKind,
    ) -> (&mut Item, &mut Operand) {
        let scope = if is_system { Scope::System } else { Scope::Declared };
        let position = *self.positions.entry(key.to_owned()).or_insert(self.list.len());
        match self.list.get_mut(position) {
            None => {
                let (location, name) = (line.locate(last_word(name)), name.to_owned());
                self.operands.push(Operand { text: name.to_owned(), ..Operand::default() });
                self.list.push(Item {
                    symbols: vec![name.clone()],
                    name,
                    import: None,
                    location,
                    kind,
                    scope,
                });
            }
            Some(item) if item.scope == Scope::System && !is_system => {
                (item.location, item.scope) = (line.locate(last_word(name)), scope);
            }
            Some(_) => {}
        }
        (&mut self.list[position], &mut self.operands[position])
    }
}

/// As it is written within its class or its namespace.
fn last_word(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}
