//! Reads case files, which are Rust items.
//!
//! ```text
//! text --> items --> resolver --> subjects, and what is skipped
//!            |          |
//!          names    declarations, expressions, constants, measured
//! ```
//!
//! Every item ends one of three ways: it has a value, it is valid but skipped for a reason, or it
//! is bad input and the whole file is refused.

mod attributes;
mod callbacks;
mod cfg;
mod constants;
mod declarations;
mod error;
mod expressions;
mod items;
mod library;
mod measured;
mod mentions;
mod names;
mod resolver;
#[cfg(feature = "run")]
mod syntax;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;

use error::Stop;
use items::{CaseItemKind, CaseItems, ItemId, Namespace};
use names::Meaning;
use resolver::{ItemValue, Resolver};

use crate::model::{
    Cases, Error, Location, Origin, Result, Shape, Skipped, Source, Subject, Target, View, format_err,
};

/// Enough for an unoptimised syn on the longest chain allowed. Only what is touched takes memory.
const PARSER_STACK: usize = 256 << 20;

/// The subjects of a file, in file order, as the encoders see them.
pub fn read_cases(source: &Arc<Source>, target: Target) -> Result<Cases> {
    read_cases_in(View::Declared, source, target)
}

/// Compilers see a wrapper such as `MaybeUninit`, and the encoders only what it holds.
pub fn read_cases_in(view: View, source: &Arc<Source>, target: Target) -> Result<Cases> {
    on_parser_thread(source, || {
        let files = [(source.clone(), text::parse(source)?)];
        let items = CaseItems::collect(&files, target)?;
        let cases = cases(&items, view)?;
        if cases.subjects.is_empty() && cases.callbacks.is_empty() && cases.skipped.is_empty() {
            return Err(no_cases(source));
        }
        Ok(cases)
    })
}

/// Reads a type expression, or declarations of which the last type is meant and `repr(C)` is implied.
/// Other names come from the first file of `scope` that has them.
pub fn read_type(text: &str, scope: &[Arc<Source>], target: Target) -> Result<Subject> {
    let source = Arc::new(Source { name: "<type>".to_owned(), text: text.to_owned(), origin: Origin::User });
    on_parser_thread(&source, || {
        let (file, expression) = inline(&source)?;
        let mut files = vec![(source.clone(), file)];
        for source in scope {
            files.push((source.clone(), text::parse(source)?));
        }
        let mut items = CaseItems::collect(&files, target)?;
        let own = (0..items.all.len()).take_while(|&id| Arc::ptr_eq(items.source(id), &source)).count();
        for marks in items.all.iter_mut().take(own).map(|item| &mut item.marks) {
            marks.c |= !(marks.rust || marks.transparent || marks.tag.is_some());
        }
        let mut resolver = Resolver::new(&items, View::Declared);
        let types: Vec<_> = (0..own).filter(|&id| items.all[id].is_type()).collect();
        let mut meant = *types.last().ok_or_else(|| no_cases(&source))?;
        if let Some(syn::Type::Path(ty)) = &expression
            && mentions::arguments(&ty.path).next().is_none()
            && let Meaning::Item(declared) = resolver.names.find(meant, &ty.path, Namespace::Types)
        {
            meant = declared;
        } else {
            types.iter().try_for_each(|&id| resolver.resolve(id).map(drop))?;
        }
        let location = items.location(meant);
        let name = match expression {
            Some(_) if meant < own => text.split_whitespace().collect::<Vec<_>>().join(" "),
            _ => items.all[meant].name.clone(),
        };
        let outcome = match resolver.resolve(meant)? {
            Ok(ItemValue::Type(it)) => Ok(ItemValue::Type(it.wrapped())),
            other => other,
        };
        match shape(&items, meant, &name, outcome)? {
            Ok(shape) => Ok(Subject { name, location, shape }),
            Err(reason) => Err(format_err!("`{name}` cannot be checked: {reason}")),
        }
    })
}

fn no_cases(source: &Source) -> Error {
    format_err!("{} is empty of cases: it declares no type and no function", source.name)
}

/// Parses the text of `read_type`. An expression becomes a file of one alias.
fn inline(source: &Arc<Source>) -> Result<(syn::File, Option<syn::Type>)> {
    let start = |error: &Error| error.location().map(|location: &Location| location.span.start);
    match text::parse::<syn::Type>(source) {
        Ok(ty) => {
            // No one can write this name by accident, since it is reserved for the implementation.
            let name = syn::Ident::new("__explained", syn::spanned::Spanned::span(&ty));
            Ok((syn::parse_quote!(type #name = #ty;), Some(ty)))
        }
        // The reading that got further is the one that was meant.
        Err(as_type) => match text::parse(source) {
            Ok(file) => Ok((file, None)),
            Err(as_file) => Err(if start(&as_type) > start(&as_file) { as_type } else { as_file }),
        },
    }
}

fn cases(items: &CaseItems, view: View) -> Result<Cases> {
    let mut resolver = Resolver::new(items, view);
    let mut outcomes = Vec::new();
    let (mut visible, mut is_root) = (Vec::new(), vec![false; items.all.len()]);
    for (id, item) in items.all.iter().enumerate() {
        match item.kind {
            // A constant is evaluated only if a type needs it.
            CaseItemKind::Constant(_) => {}
            CaseItemKind::Variable(_) => {
                visible.extend((!item.shadowed).then_some(id));
                is_root[id] = true;
            }
            _ => {
                let outcome = resolver.resolve(id)?;
                visible.extend(outcome.is_ok().then_some(id));
                outcomes.push((id, outcome));
            }
        }
    }
    let checked = outcomes.iter().filter(|(_, outcome)| matches!(outcome, Ok(ItemValue::Function(_))));
    let reached = mentions::closure(checked.map(|(id, _)| *id).collect(), &resolver.mentions);
    let names = names::subject_names(items);
    let mut cases = Cases::default();
    for (id, outcome) in outcomes {
        if reached[id] && matches!(outcome, Ok(ItemValue::Type(_))) {
            continue;
        }
        let name = names[id].clone();
        is_root[id] = true;
        match shape(items, id, &name, outcome)? {
            Ok(shape) => cases.subjects.push(Subject { name, location: items.location(id), shape }),
            Err(reason) => cases.skipped.push(Skipped { subject: name, reason: reason.to_string() }),
        }
    }
    callbacks::add(&mut cases, &mut resolver, &visible, &is_root, &names)?;
    let reason = "macros are not expanded, so what it declares is not checked";
    cases
        .skipped
        .extend(items.macros.iter().map(|name| Skipped { subject: name.clone(), reason: reason.to_owned() }));
    Ok(cases)
}

/// An item as a subject, or the reason to skip it.
fn shape(
    items: &CaseItems,
    id: ItemId,
    name: &str,
    outcome: Result<ItemValue, Arc<str>>,
) -> Result<Result<Shape, Arc<str>>> {
    Ok(match outcome {
        Ok(ItemValue::Function(signature)) => Ok(Shape::Function(signature)),
        Ok(ItemValue::Type(it)) => {
            match it.check_passable(&format!("`{name}`"), || items.all[id].ident.span()) {
                Ok(()) => Ok(Shape::Type(it.ty)),
                Err(Stop::Skip(reason)) => Err(reason),
                Err(Stop::Bad(fault)) => return Err(fault.within(items.source(id))),
            }
        }
        Ok(ItemValue::Constant(_)) => Err("it is a constant".into()),
        Err(reason) => Err(reason),
    })
}

/// A thread of its own gives syn a known stack, and frees the copy of the text that spans refer to.
fn on_parser_thread<T: Send>(source: &Source, read: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(PARSER_STACK).spawn_scoped(scope, read);
        let thread = thread.map_err(|error| format_err!("cannot read {}: {error}", source.name))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
