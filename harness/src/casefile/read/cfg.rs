//! `#[cfg]`, as far as the target decides it. Features stay open.

use cfg_expr::targets::Endian;
use cfg_expr::{Expression, Predicate, TargetPredicate};
use proc_macro2::{TokenStream, TokenTree};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, MetaList, Token};

use crate::model::Target;

/// Ordered so that `all` is the minimum and `any` the maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    No,
    /// Not on this target, but perhaps on another wasm target, as `unix` does on Emscripten.
    Elsewhere,
    Maybe,
    Yes,
}

/// Whether something with these attributes is compiled.
pub fn enabled(attributes: &[Attribute], target: Target) -> Holds {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let each = conditions.map(|cfg| cfg.parse_args().map_or(Holds::Maybe, |tokens| holds(&tokens, target)));
    each.min().unwrap_or(Holds::Yes)
}

/// Whether a field, variant or parameter with these attributes may be there.
pub fn is_on(attributes: &[Attribute], target: Target) -> bool {
    enabled(attributes, target) >= Holds::Maybe
}

/// The attributes that a `cfg_attr` stands for, and whether they apply.
pub fn conditional(list: &MetaList, target: Target) -> syn::Result<(Holds, Vec<Meta>)> {
    list.parse_args_with(|input: ParseStream| {
        let mut condition = TokenStream::new();
        while !input.is_empty() && !input.peek(Token![,]) {
            condition.extend([input.parse::<TokenTree>()?]);
        }
        input.parse::<Token![,]>()?;
        let attributes = Punctuated::<Meta, Token![,]>::parse_terminated(input)?;
        Ok((holds(&condition, target), attributes.into_iter().collect()))
    })
}

/// A condition that cannot be read must not switch an item off.
fn holds(condition: &TokenStream, target: Target) -> Holds {
    let Ok(expression) = Expression::parse(&condition.to_string()) else { return Holds::Maybe };
    let on_any_system = expression.eval(|predicate| decide(predicate, target));
    match expression.eval(|predicate| decide(predicate, target).or_else(|| decide_system(predicate, target)))
    {
        Some(true) => Holds::Yes,
        Some(false) if on_any_system.is_none() => Holds::Elsewhere,
        Some(false) => Holds::No,
        None => Holds::Maybe,
    }
}

/// What differs between wasm targets of one width.
fn decide_system(predicate: &Predicate, target: Target) -> Option<bool> {
    let (os, env) = match target {
        Target::WASIP1 | Target::WASIP1_THREADS => ("wasi", "p1"),
        Target::WASIP2 => ("wasi", "p2"),
        Target::EMSCRIPTEN => ("emscripten", ""),
        _ => ("unknown", ""),
    };
    match predicate {
        Predicate::Target(TargetPredicate::Os(it)) => Some(it.as_str() == os),
        Predicate::Target(TargetPredicate::Env(it)) => Some(it.as_str() == env),
        Predicate::Target(TargetPredicate::Vendor(it)) => Some(it.as_str() == "unknown"),
        Predicate::Target(TargetPredicate::Family(_unix)) => Some(os == "emscripten"),
        _ => None,
    }
}

fn decide(predicate: &Predicate, target: Target) -> Option<bool> {
    let bits = target.pointer_size * 8;
    match predicate {
        Predicate::Flag("true") => Some(true),
        Predicate::Test | Predicate::Flag("false" | "doc" | "miri") => Some(false),
        Predicate::Target(property) => match property {
            TargetPredicate::Os(os) if matches!(os.as_str(), "unknown" | "wasi" | "emscripten") => None,
            TargetPredicate::Os(_) => Some(false),
            TargetPredicate::Family(family) if family.as_str() == "unix" => None,
            TargetPredicate::Family(family) => Some(family.as_str() == "wasm"),
            TargetPredicate::Arch(arch) => Some(arch.as_str() == format!("wasm{bits}")),
            TargetPredicate::PointerWidth(width) => Some(u64::from(*width) == bits),
            TargetPredicate::Endian(endian) => Some(*endian == Endian::little),
            _ => None,
        },
        _ => None,
    }
}
