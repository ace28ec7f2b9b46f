//! The types that a source file declares, their names in it, and what it reports of their layout.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{Layout, Measures, Parts, Type};

/// Identifies a type without walking it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKey {
    /// The address of its declaration.
    Named(usize),
    Leaf(Type),
    Array(Box<TypeKey>, u64),
}

/// Each type comes after those it holds.
#[derive(Debug, Default)]
pub struct TypeTable {
    types: Vec<Arc<Layout>>,
    indices: HashMap<TypeKey, usize>,
}

impl TypeKey {
    pub fn of(layout: &Layout) -> TypeKey {
        match (&layout.ty, &layout.parts) {
            (Type::Named(decl), _) => TypeKey::Named(Arc::as_ptr(decl).addr()),
            (_, Parts::Array { element, len }) => TypeKey::Array(Box::new(TypeKey::of(element)), *len),
            (leaf, _) => TypeKey::Leaf(leaf.clone()),
        }
    }
}

impl TypeTable {
    pub fn of<'a>(layouts: impl IntoIterator<Item = &'a Arc<Layout>>) -> TypeTable {
        let mut table = TypeTable::default();
        layouts.into_iter().for_each(|layout| table.add(layout));
        table
    }

    fn add(&mut self, layout: &Arc<Layout>) {
        let key = TypeKey::of(layout);
        if self.indices.contains_key(&key) {
            return;
        }
        match &layout.parts {
            Parts::Array { element, .. } => self.add(element),
            Parts::Enum { tag, .. } if tag.decl().is_some() => self.add(tag),
            _ => {}
        }
        layout.fields().for_each(|field| self.add(&field.layout));
        self.indices.insert(key, self.types.len());
        self.types.push(layout.clone());
    }

    pub fn types(&self) -> impl ExactSizeIterator<Item = &Arc<Layout>> {
        self.types.iter()
    }

    /// The types that a source reports on. An array's layout follows from its element's.
    pub fn measured(&self) -> impl Iterator<Item = &Arc<Layout>> {
        self.types().filter(|layout| !matches!(layout.parts, Parts::Array { .. }))
    }

    /// How many numbers the report holds: size, alignment and offsets, type after type.
    pub fn report_len(&self) -> usize {
        self.measured().map(|layout| 2 + Measures::fields(layout).count()).sum()
    }

    /// An identifier that is no keyword or library name in any language, whatever the user called the type.
    pub fn name(&self, layout: &Layout) -> String {
        let index = self.indices.get(&TypeKey::of(layout)).unwrap_or(&usize::MAX);
        let hint = layout.decl().map_or("", |decl| &decl.name);
        let hint: String = hint.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
        format!("T{index}_{hint}").trim_end_matches('_').to_owned()
    }
}
