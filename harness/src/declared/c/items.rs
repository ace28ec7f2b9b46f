//! A header's functions, variables and constants, each once.

use std::collections::HashMap;

use super::preprocess::{Line, Macro};
use crate::declared::front_end::{Item, ItemKind, Scope};
use crate::libclang::{Function, Kind, Name};

#[derive(Default)]
pub struct Items {
    pub list: Vec<Item>,
    /// One for each item.
    pub operands: Vec<Operand>,
    /// By name, or by symbol where the name may be overloaded.
    positions: HashMap<String, usize>,
}

/// How generated code refers to an item.
pub struct Operand {
    /// An expression, or a type, for `__typeof__`.
    pub text: String,
    pub is_noreturn: bool,
}

impl Items {
    /// A later declaration may add a prototype or a label, or bring a system's function into the header.
    pub fn declare(&mut self, line: &Line, declared: Name) {
        let is_overloadable = matches!(declared.kind, Kind::Function(Function { ty: Some(_), .. }));
        let key = if is_overloadable { declared.symbol() } else { &declared.name };
        let Name { name, kind, is_static, symbols, .. } = &declared;
        let item_kind = match kind {
            Kind::Function(_) => ItemKind::Function { params: Vec::new() },
            Kind::Variable => ItemKind::Variable,
            Kind::Constant => ItemKind::Constant,
            Kind::Enumerator => ItemKind::Enumerator,
        };
        let (item, operand) = self.entry(key, name, line, item_kind);
        if *is_static && !item.is_constant() && item.scope == Scope::Declared {
            item.scope = Scope::Private;
        }
        if !symbols.is_empty() && item.symbols.first() != symbols.first() {
            item.symbols.splice(..1, symbols.iter().cloned());
        }
        let Kind::Function(Function { params, ty, is_noreturn, import, export_name }) = declared.kind else {
            return;
        };
        if item.params().is_empty() || params.iter().any(|it| !it.name.is_empty()) {
            item.kind = ItemKind::Function { params };
        }
        item.symbols.extend(export_name.into_iter().chain(import.iter().map(|it| it.name.clone())));
        item.import = import.or(item.import.take());
        *operand = Operand { text: ty.unwrap_or(declared.name), is_noreturn };
    }

    /// A macro without parameters may be a constant. clang says whether it is.
    pub fn define(&mut self, defined @ Macro { name, line, .. }: &Macro, expansion: Option<&String>) {
        if defined.may_be_constant() && !self.positions.contains_key(name) {
            self.entry(name, name, line, ItemKind::Constant).1.text = expansion.unwrap_or(name).clone();
        }
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Item) -> bool) {
        let all = self.list.drain(..).zip(self.operands.drain(..));
        (self.list, self.operands) = all.filter(|(item, _)| is_kept(item)).unzip();
    }

    fn entry(&mut self, key: &str, name: &str, line: &Line, kind: ItemKind) -> (&mut Item, &mut Operand) {
        let scope = if line.is_system { Scope::System } else { Scope::Declared };
        let position = *self.positions.entry(key.to_owned()).or_insert(self.list.len());
        match self.list.get_mut(position) {
            None => {
                let (location, name) = (line.locate(name), name.to_owned());
                self.operands.push(Operand { text: name.clone(), is_noreturn: false });
                self.list.push(Item {
                    symbols: vec![name.clone()],
                    name,
                    import: None,
                    location,
                    kind,
                    scope,
                });
            }
            Some(item) if item.scope == Scope::System && !line.is_system => {
                (item.location, item.scope) = (line.locate(name), scope);
            }
            Some(_) => {}
        }
        (&mut self.list[position], &mut self.operands[position])
    }
}
