//! Structs and unions written as instances of a few generic ones.
//!
//! rustc spends longer on checking a type, its `Clone` and its offsets than on the functions that pass it. A
//! generic type is checked once, and its instances are laid out and passed as if they had been written out.

use std::collections::{BTreeMap, HashMap};

use super::{OffsetOf, may_pass_as_wide_vector, record_fields, repr};
use crate::model::{Body, Layout, Measures, Parts};
use crate::probe::{TypeKey, TypeTable};

/// A source with fewer types, such as a reproducer's, declares each in full so that it is easy to read.
const MIN_TYPES: usize = 128;

/// Fewer are compiled sooner in full.
const MIN_INSTANCES: usize = 3;

/// rustc walks an instance as a tree, which can be exponentially larger than its declarations.
const MAX_PARTS: usize = 48;

/// The constant that holds an instance's row of the table of layouts.
const ROW: &str = "LAYOUT";

/// The templates of one source.
#[derive(Default)]
pub struct Templates {
    declared: Vec<Template>,
    /// For each instance, the position of its template and its type arguments.
    instances: HashMap<TypeKey, (usize, Vec<String>)>,
}

/// What is left of a struct or union without the types of its fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Template {
    keyword: &'static str,
    repr: String,
    /// Each with the number of its type parameter. rustc checks every argument at every use of an instance,
    /// so fields of one type share a parameter.
    fields: Vec<(String, usize)>,
    /// The fields whose offsets are reported.
    measured: Vec<String>,
}

impl Templates {
    pub fn of(types: &TypeTable) -> Templates {
        let mut templates = Templates::default();
        if types.types().len() < MIN_TYPES {
            return templates;
        }
        let mut candidates = BTreeMap::<Template, Vec<_>>::new();
        for layout in types.types() {
            if let Some((template, arguments)) = split(types, layout) {
                candidates.entry(template).or_default().push((TypeKey::of(layout), arguments));
            }
        }
        for (template, instances) in candidates.into_iter().filter(|(_, it)| it.len() >= MIN_INSTANCES) {
            let number = templates.declared.len();
            templates
                .instances
                .extend(instances.into_iter().map(|(key, arguments)| (key, (number, arguments))));
            templates.declared.push(template);
        }
        templates
    }

    pub fn is_empty(&self) -> bool {
        self.declared.is_empty()
    }

    pub fn declarations(&self, offset_of: OffsetOf) -> String {
        self.declared.iter().enumerate().map(|(number, it)| it.declaration(number, offset_of)).collect()
    }

    /// `None` for a type that is declared in full.
    pub fn instance(&self, types: &TypeTable, layout: &Layout) -> Option<String> {
        let (number, arguments) = self.instances.get(&TypeKey::of(layout))?;
        Some(format!("type {} = Generic{number}<{}>;\n", types.name(layout), arguments.join(", ")))
    }

    /// The name of the type's constant with its row of the table of layouts, if it has one.
    pub fn row(&self, layout: &Layout) -> Option<&'static str> {
        self.instances.contains_key(&TypeKey::of(layout)).then_some(ROW)
    }
}

fn split(types: &TypeTable, layout: &Layout) -> Option<(Template, Vec<String>)> {
    let decl = layout.decl().filter(|decl| decl.attributes.library.is_none() && is_small(layout))?;
    let keyword = match decl.body {
        // The error should have the name of the type.
        _ if may_pass_as_wide_vector(layout) => return None,
        // The other fields must be known to be empty.
        _ if decl.attributes.transparent && layout.fields().count() > 1 => return None,
        Body::Struct(_) => "struct",
        Body::Union(_) => "union",
        _ => return None,
    };
    let (mut fields, mut arguments) = (Vec::new(), Vec::new());
    for (name, ty) in record_fields(types, decl, layout) {
        let earlier = arguments.iter().position(|argument| *argument == ty);
        fields.push((name, earlier.unwrap_or(arguments.len())));
        arguments.extend(earlier.is_none().then_some(ty));
    }
    Some((Template { keyword, repr: repr(decl), fields, measured: Measures::paths(layout) }, arguments))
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
    fn declaration(&self, number: usize, offset_of: OffsetOf) -> String {
        let Template { keyword, repr, .. } = self;
        let count = self.fields.iter().map(|(_, param)| param + 1).max().unwrap_or(0);
        let list = |bound: &str| (0..count).map(|n| format!("P{n}{bound}, ")).collect::<String>();
        let (params, bounds) = (list(""), list(": Copy"));
        let fields: String = self.fields.iter().map(|(name, param)| format!(" {name}: P{param},")).collect();
        // A bound is checked at each use, and only a union needs one.
        let generics = if *keyword == "union" { &bounds } else { &params };
        let ty = format!("Generic{number}<{params}>");
        let (len, row) = (2 + self.measured.len(), offset_of.row("Self", &self.measured));
        format!(
            "#[repr({repr})] {keyword} Generic{number}<{generics}> {{{fields} }}\n\
             impl<{bounds}> Copy for {ty} {{}} impl<{bounds}> Clone for {ty} {{ fn clone(&self) -> Self {{ *self }} }}\n\
             impl<{generics}> {ty} {{ const {ROW}: [usize; {len}] = [{row}]; }}\n"
        )
    }
}
