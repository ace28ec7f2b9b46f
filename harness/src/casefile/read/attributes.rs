//! `repr`, `layout`, `intrinsic`, `hidden` and `variadic`. Other attributes pass, unless they look like a typo.

use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Ident, LitInt, LitStr, Meta, Token};

use super::cfg::{self, Holds};
use super::error::SpannedError;
use crate::model::{DotnetLayout, Hidden, Lane, MethodTraits, Scalar, Target};

const OURS: [&str; 5] = ["repr", "layout", "intrinsic", "hidden", "variadic"];
/// rustc's own bound on `align` and `packed`.
const MAX_ALIGN: u64 = 1 << 29;

/// What attributes are attached to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AttributeSite {
    Struct,
    Union,
    Enum,
    StructField,
    Function,
    Other,
}

/// What the attributes of one place say.
#[derive(Default)]
pub struct Marks {
    pub c: bool,
    pub rust: bool,
    pub simd: bool,
    pub transparent: bool,
    pub tag: Option<Scalar>,
    pub packed: Option<u64>,
    pub align: Option<u64>,
    pub size: Option<u64>,
    pub offset: Option<u64>,
    pub intrinsic: bool,
    pub counterpart: Option<syn::Type>,
    /// An explicit layout counts as blittable here, since the fields are not read yet.
    pub dotnet_layout: Option<DotnetLayout>,
    pub dotnet_name: Option<String>,
    pub lane: Option<Lane>,
    pub hidden: Hidden,
    pub method: MethodTraits,
    pub variadic: Option<Vec<syn::Type>>,
    /// One of them stands in a `cfg_attr` that the target does not decide.
    pub undecided: bool,
}

impl Marks {
    pub fn read(
        attributes: &[Attribute],
        place: AttributeSite,
        target: Target,
    ) -> Result<Marks, SpannedError> {
        let mut marks = Marks::default();
        for attribute in attributes {
            let result = marks.add(&attribute.meta, place, target);
            result.map_err(|error| SpannedError::invalid(error.span(), format!("bad attribute: {error}")))?;
        }
        Ok(marks)
    }

    fn add(&mut self, meta: &Meta, place: AttributeSite, target: Target) -> syn::Result<()> {
        let Some(ident) = meta.path().get_ident() else { return Ok(()) };
        let refuse = |message: &str| Err(syn::Error::new(meta.span(), message));
        let name = ident.to_string();
        match (&*name, place) {
            ("repr", AttributeSite::Struct | AttributeSite::Union | AttributeSite::Enum) => {
                each_key(meta, |key| self.repr(key, place))?;
                self.conflict().map_or(Ok(()), refuse)
            }
            ("layout", AttributeSite::Struct | AttributeSite::Union) => {
                each_key(meta, |key| self.layout(key, place))?;
                self.conflict().map_or(Ok(()), refuse)
            }
            ("layout", AttributeSite::StructField) => {
                each_key(meta, |key| number(key, "offset", &mut self.offset))
            }
            ("intrinsic", AttributeSite::Struct) => {
                self.intrinsic = true;
                if !matches!(meta, Meta::Path(_)) {
                    each_key(meta, |key| self.intrinsic(key))?;
                }
                self.conflict().map_or(Ok(()), refuse)
            }
            ("hidden", AttributeSite::Function) => each_key(meta, |key| self.hidden(key)),
            ("variadic", AttributeSite::Function) => {
                let types = meta
                    .require_list()?
                    .parse_args_with(Punctuated::<syn::Type, Token![,]>::parse_terminated)?;
                self.variadic.get_or_insert_default().extend(types);
                Ok(())
            }
            ("repr", _) => refuse("`repr` belongs on a struct, a union or an enum"),
            ("layout", _) => refuse("`layout` belongs on a struct, a union or a field of a struct"),
            ("intrinsic", _) => refuse("`intrinsic` belongs on a struct"),
            ("hidden" | "variadic", _) => refuse(&format!("`{name}` belongs on a function")),
            ("cfg_attr", _) => {
                let (holds, inner) = cfg::conditional(meta.require_list()?, target)?;
                for meta in &inner {
                    match holds {
                        Holds::Yes => self.add(meta, place, target)?,
                        Holds::Maybe => self.undecided |= OURS.iter().any(|name| meta.path().is_ident(name)),
                        Holds::No | Holds::Elsewhere => {}
                    }
                }
                Ok(())
            }
            _ => match OURS.iter().find(|ours| one_slip_apart(&name.to_lowercase(), ours)) {
                Some(ours) => refuse(&format!("`{name}` is unknown; did you mean `{ours}`?")),
                None => Ok(()),
            },
        }
    }

    fn repr(&mut self, key: &ParseNestedMeta, place: AttributeSite) -> syn::Result<()> {
        let name = name_of(key);
        match (&*name, super::library::integer(&name)) {
            ("C", _) => self.c = true,
            ("Rust", _) => self.rust = true,
            ("simd", _) => self.simd = true,
            ("transparent", _) => self.transparent = true,
            ("align", _) => self.align = self.align.max(Some(alignment(key)?)),
            ("packed", _) if place == AttributeSite::Enum => {
                return Err(key.error("an enum cannot be `packed`"));
            }
            ("packed", _) => {
                let packed = if key.input.peek(syn::token::Paren) { alignment(key)? } else { 1 };
                once(key, &mut self.packed, packed)?;
            }
            (_, Some(tag)) if place == AttributeSite::Enum => once(key, &mut self.tag, tag)?,
            (_, Some(_)) => return Err(key.error(format!("`repr({name})` belongs on an enum"))),
            _ => {
                return Err(unknown(key, "repr", "`C`, `transparent`, `packed`, `align` or an integer type"));
            }
        }
        Ok(())
    }

    fn layout(&mut self, key: &ParseNestedMeta, place: AttributeSite) -> syn::Result<()> {
        let kinds = [DotnetLayout::Sequential, DotnetLayout::explicit(&[]), DotnetLayout::Auto];
        match kinds.into_iter().find(|kind| key.path.is_ident(kind.name())) {
            Some(kind) if place == AttributeSite::Struct => once(key, &mut self.dotnet_layout, kind),
            None if place == AttributeSite::Struct && !key.path.is_ident("size") => {
                Err(unknown(key, "layout", "`size = N`, `sequential`, `explicit` or `auto`"))
            }
            _ => number(key, "size", &mut self.size),
        }
    }

    fn conflict(&self) -> Option<&'static str> {
        let is_dotnet = self.dotnet_layout.is_some();
        let shaped =
            self.c || is_dotnet || self.tag.is_some() || self.packed.or(self.align).or(self.size).is_some();
        if self.packed.is_some() && self.align.is_some() {
            Some("`repr` cannot have both `packed` and `align`")
        } else if self.transparent && shaped {
            Some("`transparent` cannot stand beside another `repr` or a `layout`")
        } else if self.c && self.rust {
            Some("`repr` cannot be both `C` and `Rust`")
        } else if is_dotnet && (self.align.is_some() || self.intrinsic) {
            Some("a struct with one of .NET's layouts cannot have `align` or be `intrinsic`")
        } else if self.dotnet_layout == Some(DotnetLayout::Auto) && self.packed.or(self.size).is_some() {
            Some("a struct of `auto` layout cannot be `packed` or have a `size`")
        } else {
            None
        }
    }

    fn intrinsic(&mut self, key: &ParseNestedMeta) -> syn::Result<()> {
        match &*name_of(key) {
            "c" => once(key, &mut self.counterpart, key.value()?.parse()?),
            "dotnet" => once(key, &mut self.dotnet_name, key.value()?.parse::<LitStr>()?.value()),
            "lane" => {
                let name: Ident = key.value()?.parse()?;
                let mut lanes = Scalar::ALL.into_iter().map(Lane::Scalar).chain([Lane::Other]);
                let lane = lanes.find(|lane| name == lane.name());
                once(key, &mut self.lane, lane.ok_or_else(|| key.error("`lane` takes a scalar or `char`"))?)
            }
            _ => Err(unknown(key, "intrinsic", "`c = TYPE`, `lane = SCALAR` or `dotnet = \"NAME\"`")),
        }
    }

    fn hidden(&mut self, key: &ParseNestedMeta) -> syn::Result<()> {
        let flag = match &*name_of(key) {
            "this" => {
                self.method.is_of_struct = has_value(key, "struct")?;
                &mut self.hidden.this
            }
            "context" => {
                self.method.has_method_context = has_value(key, "method")?;
                &mut self.hidden.context
            }
            "continuation" => &mut self.hidden.continuation,
            _ => return Err(unknown(key, "hidden", "`this`, `context` or `continuation`")),
        };
        once(key, &mut std::mem::replace(flag, true).then_some(()), ())
    }
}

fn each_key(meta: &Meta, mut read: impl FnMut(&ParseNestedMeta) -> syn::Result<()>) -> syn::Result<()> {
    let list = meta.require_list()?;
    if list.tokens.is_empty() {
        return Err(syn::Error::new(meta.span(), "the parentheses are empty"));
    }
    list.parse_nested_meta(|key| read(&key))
}

/// Whether `= word` follows. Nothing else may.
fn has_value(key: &ParseNestedMeta, word: &str) -> syn::Result<bool> {
    let is_given = key.input.peek(Token![=]);
    if is_given && !Ident::parse_any(key.value()?).is_ok_and(|value| value == word) {
        return Err(key.error(format!("`{}` takes `= {word}`, or no value", name_of(key))));
    }
    Ok(is_given)
}

fn name_of(key: &ParseNestedMeta) -> String {
    super::items::path_text(&key.path)
}

fn unknown(key: &ParseNestedMeta, attribute: &str, expected: &str) -> syn::Error {
    key.error(format!("`{attribute}` takes {expected} here, not `{}`", name_of(key)))
}

fn once<T>(key: &ParseNestedMeta, slot: &mut Option<T>, value: T) -> syn::Result<()> {
    match slot.replace(value) {
        Some(_) => Err(key.error(format!("`{}` repeats what is already given", name_of(key)))),
        None => Ok(()),
    }
}

fn number(key: &ParseNestedMeta, name: &str, slot: &mut Option<u64>) -> syn::Result<()> {
    if !key.path.is_ident(name) {
        return Err(unknown(key, "layout", &format!("`{name} = N`")));
    }
    once(key, slot, key.value()?.parse::<LitInt>()?.base10_parse()?)
}

fn alignment(key: &ParseNestedMeta) -> syn::Result<u64> {
    let inner;
    syn::parenthesized!(inner in key.input);
    let value: u64 = inner.parse::<LitInt>()?.base10_parse()?;
    if !value.is_power_of_two() || value > MAX_ALIGN {
        return Err(key.error(format!("`{}` takes a power of two up to 2^29, not {value}", name_of(key))));
    }
    Ok(value)
}

/// Whether at most one letter was added, dropped, changed, or swapped with its neighbour.
fn one_slip_apart(written: &str, meant: &str) -> bool {
    let shared = written.bytes().zip(meant.bytes()).take_while(|(a, b)| a == b).count();
    match (written.as_bytes().split_at(shared).1, meant.as_bytes().split_at(shared).1) {
        ([a, b, rest @ ..], [c, d, other @ ..]) if (a, b, rest) == (d, c, other) => true,
        (whole @ [_, rest @ ..], other_whole @ [_, other @ ..]) => {
            rest == other || rest == other_whole || whole == other
        }
        (rest, other) => rest.len() + other.len() <= 1,
    }
}
