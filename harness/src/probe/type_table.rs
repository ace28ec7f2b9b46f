//! The types that a source file declares, their names in it, and what it reports of their layout.

use std::collections::HashMap;
use std::sync::Arc;

use crate::shape::{Layout, Parts, Placed, Type};

/// Identifies a type without walking it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKey {
    /// The address of its declaration.
    Named(usize),
    Leaf(Type),
    Array(Box<TypeKey>, u64),
}

/// What a compiler is asked about a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measures {
    pub size: u64,
    pub align: u64,
    /// In the order of [`Measures::fields`].
    pub offsets: Vec<u64>,
}

/// Each type comes after those it holds.
#[derive(Debug, Default)]
pub struct TypeTable {
    types: Vec<Arc<Layout>>,
    indices: HashMap<TypeKey, usize>,
}

/// A member of a struct or union as it is written out.
pub enum Member<'a> {
    /// With its index, which names it.
    Field(usize, &'a Placed),
    /// Bytes that a declared size or offset adds.
    Padding(u64),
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

impl Measures {
    pub fn predicted(layout: &Layout) -> Measures {
        let offsets = Measures::fields(layout).map(|field| field.offset).collect();
        Measures { size: layout.size, align: layout.align, offsets }
    }

    /// The fields whose offsets are asked for. C has none in a transparent wrapper.
    pub fn fields(layout: &Layout) -> impl Iterator<Item = &Placed> {
        let transparent = layout.decl().is_some_and(|decl| decl.attributes.transparent);
        let has_offsets = !transparent && !matches!(layout.parts, Parts::Union(_));
        layout.fields().filter(move |_| has_offsets)
    }

    /// How generated source reaches those fields, such as `f0`, or `v1.f0` in a variant.
    pub fn paths(layout: &Layout) -> Vec<String> {
        match &layout.parts {
            Parts::Enum { variants, .. } => (variants.iter().enumerate())
                .flat_map(|(n, variant)| (0..variant.fields.len()).map(move |index| format!("v{n}.f{index}")))
                .collect(),
            _ => (0..Measures::fields(layout).count()).map(|index| format!("f{index}")).collect(),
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
        if let Parts::Array { element, .. } = &layout.parts {
            self.add(element);
        }
        layout.fields().for_each(|field| self.add(&field.layout));
        self.indices.insert(key, self.types.len());
        self.types.push(layout.clone());
    }

    pub fn types(&self) -> impl Iterator<Item = &Arc<Layout>> {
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

/// The members of a struct or union, with padding only where the language would not add it unasked.
pub fn members(layout: &Layout) -> Vec<Member<'_>> {
    let Some(decl) = layout.decl() else { return Vec::new() };
    let (mut members, mut end) = (Vec::new(), 0u64);
    for (index, field) in layout.fields().enumerate() {
        if field.offset > end.next_multiple_of(field.layout.align_within(decl)) {
            members.push(Member::Padding(field.offset - end));
        }
        members.push(Member::Field(index, field));
        end = end.max(field.offset + field.layout.size);
    }
    if layout.size > end.next_multiple_of(layout.align) {
        let start = if matches!(layout.parts, Parts::Union(_)) { 0 } else { end };
        members.push(Member::Padding(layout.size - start));
    }
    members
}
