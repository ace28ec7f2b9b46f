//! Which types each item mentions, by value or behind pointers.
//!
//! Laying out a type never looks behind a pointer. This pass does, to check the names there, to
//! find what functions reach, and to find the types whose pointers are fat.

use syn::spanned::Spanned;
use syn::visit::{self, Visit};

use super::cfg;
use super::error::SpannedError;
use super::items::{CaseItemKind, CaseItems, ItemId, Namespace, path_text};
use super::library::LibraryItem;
use super::names::{Meaning, Names};
use crate::model::limits::{Limit, MAX_NESTING};

pub fn of(id: ItemId, items: &CaseItems, names: &Names) -> Result<Vec<ItemId>, SpannedError> {
    let item = &items.all[id];
    let mut walk = MentionVisitor { id, items, names, depth: 0, found: Vec::new(), fault: None };
    match item.kind {
        CaseItemKind::Struct(it) => walk.visit_fields(&it.fields),
        CaseItemKind::Union(it) => walk.visit_fields_named(&it.fields),
        CaseItemKind::Enum(it) => it.variants.iter().for_each(|variant| walk.visit_variant(variant)),
        CaseItemKind::Alias(it) => walk.visit_type(&it.ty),
        CaseItemKind::Function { signature, abi: Some(_), .. } => walk.visit_signature(signature),
        CaseItemKind::Function { .. }
        | CaseItemKind::Opaque
        | CaseItemKind::Constant(_)
        | CaseItemKind::Variable(_) => {}
    }
    item.marks
        .counterpart
        .iter()
        .chain(item.marks.variadic.iter().flatten())
        .for_each(|ty| walk.visit_type(ty));
    walk.fault.map_or(Ok(walk.found), Err)
}

struct MentionVisitor<'a> {
    id: ItemId,
    items: &'a CaseItems<'a>,
    names: &'a Names<'a>,
    depth: usize,
    found: Vec<ItemId>,
    fault: Option<SpannedError>,
}

impl MentionVisitor<'_> {
    fn name(&mut self, path: &syn::Path) {
        match self.names.find(self.id, path, Namespace::Types) {
            Meaning::Item(id) => self.found.push(id),
            Meaning::Outside(outside) if outside.len() == 1 => {
                // A constant in `Simd<i32, LANES>` parses as a type.
                let constant = matches!(self.names.find(self.id, path, Namespace::Values), Meaning::Item(_));
                if !(constant && self.depth > 0 || self.items.all[self.id].is_generic()) {
                    self.fault = Some(SpannedError::unknown(path.span(), "type", &path_text(path)));
                }
            }
            _ => {}
        }
    }
}

impl<'ast> Visit<'ast> for MentionVisitor<'_> {
    fn visit_type(&mut self, ty: &'ast syn::Type) {
        if self.fault.is_some() {
            return;
        }
        if self.depth > MAX_NESTING {
            let item = &self.items.all[self.id];
            self.fault =
                Some(SpannedError::limit(item.ident.span(), format!("`{}`", item.name), Limit::Nesting));
            return;
        }
        if let syn::Type::Path(syn::TypePath { qself: None, path, .. }) = ty {
            self.name(path);
        }
        self.depth += 1;
        visit::visit_type(self, ty);
        self.depth -= 1;
    }

    fn visit_field(&mut self, field: &'ast syn::Field) {
        if cfg::is_on(&field.attrs, self.items.target) {
            self.visit_type(&field.ty);
        }
    }

    fn visit_variant(&mut self, variant: &'ast syn::Variant) {
        if cfg::is_on(&variant.attrs, self.items.target) {
            self.visit_fields(&variant.fields);
        }
    }

    fn visit_expr(&mut self, _: &'ast syn::Expr) {}
}

/// Marks `roots`, and everything that `edges` lead to from them.
pub fn closure(mut roots: Vec<ItemId>, edges: &[Vec<ItemId>]) -> Vec<bool> {
    let mut marked = vec![false; edges.len()];
    while let Some(id) = roots.pop() {
        if !std::mem::replace(&mut marked[id], true) {
            roots.extend(&edges[id]);
        }
    }
    marked
}

/// What decides whether a type has a size.
pub enum Tail {
    Sized,
    Unsized,
    Item(ItemId),
}

pub fn tail(user: ItemId, ty: &syn::Type, names: &Names) -> Tail {
    match ty {
        syn::Type::Slice(_) | syn::Type::TraitObject(_) => Tail::Unsized,
        syn::Type::Paren(inner) => tail(user, &inner.elem, names),
        syn::Type::Path(ty) => {
            match (names.find(user, &ty.path, Namespace::Types), arguments(&ty.path).next()) {
                (Meaning::Item(id), _) => Tail::Item(id),
                (Meaning::Library(LibraryItem::Unsized), _) => Tail::Unsized,
                (Meaning::Library(LibraryItem::Wrapper { .. }), Some(syn::GenericArgument::Type(inner))) => {
                    tail(user, inner, names)
                }
                _ => Tail::Sized,
            }
        }
        _ => Tail::Sized,
    }
}

/// For each item, whether it ends in a slice, a string or a trait object.
pub fn unsized_items(items: &CaseItems, names: &Names) -> Vec<bool> {
    let (mut roots, mut holders) = (Vec::new(), vec![Vec::new(); items.all.len()]);
    for (id, item) in items.all.iter().enumerate() {
        let last = match item.kind {
            CaseItemKind::Alias(it) => Some(&*it.ty),
            CaseItemKind::Struct(it) => it.fields.iter().last().map(|field| &field.ty),
            _ => None,
        };
        match last.map(|ty| tail(id, ty, names)) {
            Some(Tail::Unsized) => roots.push(id),
            Some(Tail::Item(inner)) => holders[inner].push(id),
            Some(Tail::Sized) | None => {}
        }
    }
    closure(roots, &holders)
}

/// The generic arguments of a path, without lifetimes.
pub fn arguments(path: &syn::Path) -> impl Iterator<Item = &syn::GenericArgument> {
    let list = match path.segments.last().map(|segment| &segment.arguments) {
        Some(syn::PathArguments::AngleBracketed(list)) => Some(&list.args),
        _ => None,
    };
    list.into_iter().flatten().filter(|argument| !matches!(argument, syn::GenericArgument::Lifetime(_)))
}
