//! `#[cfg]`, as far as the target decides it. Features and the operating system stay open.

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, Meta, MetaList, Token};

use crate::model::Target;

/// Ordered so that `all` is the minimum and `any` the maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    No,
    Maybe,
    Yes,
}

/// Whether something with these attributes is compiled.
pub fn enabled(attributes: &[Attribute], target: Target) -> Holds {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let each = conditions.map(|cfg| cfg.parse_args().map_or(Holds::Maybe, |meta| holds(&meta, target)));
    each.min().unwrap_or(Holds::Yes)
}

/// The attributes that a `cfg_attr` stands for, and whether they apply.
pub fn conditional(list: &MetaList, target: Target) -> (Holds, Vec<Meta>) {
    let mut parts = arguments(list);
    (parts.next().map_or(Holds::No, |condition| holds(&condition, target)), parts.collect())
}

fn arguments(list: &MetaList) -> impl Iterator<Item = Meta> {
    list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).unwrap_or_default().into_iter()
}

fn holds(condition: &Meta, target: Target) -> Holds {
    let name = condition.path().get_ident().map(ToString::to_string).unwrap_or_default();
    match condition {
        Meta::Path(_) if matches!(&*name, "test" | "doc" | "miri" | "windows") => Holds::No,
        Meta::Path(_) => Holds::Maybe,
        Meta::List(list) => {
            let each = arguments(list).map(|inner| holds(&inner, target));
            match &*name {
                "all" => each.min().unwrap_or(Holds::Yes),
                "any" => each.max().unwrap_or(Holds::No),
                "not" => match each.max() {
                    Some(Holds::Yes) => Holds::No,
                    Some(Holds::No) => Holds::Yes,
                    _ => Holds::Maybe,
                },
                _ => Holds::Maybe,
            }
        }
        Meta::NameValue(pair) => {
            let Expr::Lit(ExprLit { lit: Lit::Str(value), .. }) = &pair.value else { return Holds::Maybe };
            let (value, bits) = (value.value(), target.pointer_size * 8);
            let actual = match (&*name, &*value) {
                ("target_os", "unknown" | "wasi" | "emscripten") | ("target_family", "unix") => {
                    return Holds::Maybe;
                }
                ("target_os", _) => return Holds::No,
                ("target_arch", _) => format!("wasm{bits}"),
                ("target_pointer_width", _) => bits.to_string(),
                ("target_family", _) => "wasm".to_owned(),
                ("target_endian", _) => "little".to_owned(),
                _ => return Holds::Maybe,
            };
            if value == actual { Holds::Yes } else { Holds::No }
        }
    }
}
