//! Structs and unions written as instances of a few generic ones.
//!
//! rustc spends longer on checking a type and its `Clone` than on the functions that pass it. A generic type is
//! checked once, and its instances are laid out and passed as if they had been written out.

use std::collections::BTreeSet;

use super::{may_pass_as_wide_vector, record_fields, repr};
use crate::model::{Body, Layout, Parts};
use crate::probe::TypeTable;

/// A source with fewer types, such as a reproducer's, declares each in full so that it is easy to read.
const MIN_TYPES: usize = 128;

/// rustc walks an instance as a tree, which can be exponentially larger than its declarations.
const MAX_PARTS: usize = 48;

/// What is left of a struct or union without the types of its fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Template {
    keyword: &'static str,
    repr: String,
    fields: Vec<String>,
}

pub fn declarations(types: &TypeTable) -> String {
    let templates: BTreeSet<_> = types.types().filter_map(|layout| Some(split(types, layout)?.0)).collect();
    templates.iter().map(Template::declaration).collect()
}

/// `None` for a type that is declared in full.
pub fn instance(types: &TypeTable, layout: &Layout) -> Option<String> {
    let (template, arguments) = split(types, layout)?;
    Some(format!("type {} = {}<{}>;\n", types.name(layout), template.name(), arguments.join(", ")))
}

fn split(types: &TypeTable, layout: &Layout) -> Option<(Template, Vec<String>)> {
    let decl = layout.decl().filter(|_| types.types().len() >= MIN_TYPES && is_small(layout))?;
    let keyword = match decl.body {
        // The error should have the name of the type.
        _ if may_pass_as_wide_vector(layout) => return None,
        // The other fields must be known to be empty.
        _ if decl.attributes.transparent && layout.fields().count() > 1 => return None,
        Body::Struct(_) => "struct",
        Body::Union(_) => "union",
        _ => return None,
    };
    let (fields, arguments) = record_fields(types, decl, layout).into_iter().unzip();
    Some((Template { keyword, repr: repr(decl), fields }, arguments))
}

fn is_small(layout: &Layout) -> bool {
    let mut pending = vec![layout];
    for _ in 0..MAX_PARTS {
        let Some(part) = pending.pop() else { return true };
        pending.extend(part.fields().map(|field| &*field.layout));
        if let Parts::Array { element, .. } = &part.parts {
            pending.push(element);
        }
    }
    false
}

impl Template {
    fn name(&self) -> String {
        let repr = self.repr.replace(|it: char| !it.is_ascii_alphanumeric(), "");
        format!("{}_{repr}_{}", self.keyword, self.fields.concat())
    }

    fn declaration(&self) -> String {
        let Template { keyword, repr, .. } = self;
        let list = |item: fn(&String) -> String| self.fields.iter().map(item).collect::<Vec<_>>().join(", ");
        let (params, bounds) = (list(|field| format!("T{field}")), list(|field| format!("T{field}: Copy")));
        let (name, fields) = (self.name(), list(|field| format!("{field}: T{field}")));
        // A bound is checked at each use, and only a union needs one.
        let generics = if *keyword == "union" { &bounds } else { &params };
        format!(
            "#[repr({repr})] {keyword} {name}<{generics}> {{ {fields} }}\n\
             impl<{bounds}> Copy for {name}<{params}> {{}} \
             impl<{bounds}> Clone for {name}<{params}> {{ fn clone(&self) -> Self {{ *self }} }}\n"
        )
    }
}
