//! Structs, unions, enums and functions.

use std::collections::HashSet;

use syn::spanned::Spanned;

use super::attributes::{AttributeSite, Marks};
use super::cfg::{self, Holds};
use super::constants::wrap;
use super::error::{SpannedError, Stop, gather, skip};
use super::items::{Item, name_of};
use super::measured::{self, SizedType};
use super::resolver::Resolver;
use crate::model::limits::{Limit, MAX_WASM_PARAMS};
use crate::model::{
    Attributes, Body, DotnetLayout, Enum, EnumRepr, Field, Hidden, Layouts, LibraryType, Scalar, Signature,
    Type, Variant, View,
};

/// Fields, and the measure of each.
type MeasuredFields = (Vec<Field>, Vec<SizedType>);

impl Resolver<'_> {
    pub fn structure(&mut self, item: &Item, syntax: &syn::ItemStruct) -> Result<SizedType, Stop> {
        let fields = self.fields(&syntax.fields, AttributeSite::StructField);
        let (fields, mut parts) = self.with_repr(item, fields)?;
        let mut optional = None;
        if item.marks.transparent {
            let mut real = parts.iter().filter(|part| !part.is_trivial());
            optional = real.next().and_then(|only| only.optional.clone());
            if real.next().is_some() || fields.iter().any(|field| field.offset.is_some()) {
                return Err(invalid(
                    item,
                    "is `transparent`, so it has one field that takes room, and no offsets",
                ));
            }
        }
        let counterpart = item.marks.counterpart.as_ref().map(|ty| self.ty(ty)).transpose()?;
        let attributes = Attributes {
            counterpart: counterpart.as_ref().map(|it| it.ty.clone()),
            dotnet_layout: dotnet_layout(item, &fields, &parts)?,
            ..attributes(item)
        };
        parts.extend(counterpart);
        let mut measured = self.named(item, Body::Struct(fields), attributes, &parts)?;
        measured.optional = optional;
        Ok(measured)
    }

    pub fn union(&mut self, item: &Item, syntax: &syn::ItemUnion) -> Result<SizedType, Stop> {
        let members = self.fields(&syntax.fields.named, AttributeSite::Other);
        let (members, parts) = self.with_repr(item, members)?;
        if members.is_empty() {
            return Err(invalid(item, "is a union with no members"));
        }
        self.named(item, Body::Union(members), attributes(item), &parts)
    }

    pub fn enumeration(&mut self, item: &Item, syntax: &syn::ItemEnum) -> Result<SizedType, Stop> {
        let target = self.items.target;
        let repr = match item.marks.tag {
            Some(tag) if item.marks.c => EnumRepr::CWithTag(tag),
            Some(tag) => EnumRepr::Primitive(tag),
            None => EnumRepr::C,
        };
        let mut body = Enum { repr, variants: Vec::new() };
        let tag = body.tag();
        let enabled = syntax.variants.iter().filter(|it| cfg::is_on(&it.attrs, target));
        let variants = gather(enabled.map(|variant| self.variant(variant, tag)));
        let (mut names, mut taken, mut parts) = (HashSet::new(), HashSet::new(), Vec::new());
        let mut next = Some(0);
        for (ident, given, (fields, measures)) in self.with_repr(item, variants)? {
            let name = name_of(ident);
            let refuse = |problem: String| {
                SpannedError::invalid(ident.span(), format!("the discriminant of `{name}` {problem}"))
            };
            let discriminant =
                given.or(next).ok_or_else(|| refuse(format!("does not fit in `{}`", tag.name())))?;
            if !names.insert(name.clone()) {
                return Err(SpannedError::duplicate(ident.span(), &name).into());
            }
            if !taken.insert(discriminant) {
                return Err(refuse(format!("is {discriminant}, like that of an earlier variant")).into());
            }
            next = successor(discriminant, tag).filter(|&next| wrap(next, tag, target) == next);
            body.variants.push(Variant { name, discriminant, fields });
            parts.extend(measures);
        }
        if body.variants.is_empty() {
            return skip(format!("`{}` has no variants, and so no values", item.name));
        }
        self.named(item, Body::Enum(body), attributes(item), &parts)
    }

    fn variant<'s>(
        &mut self,
        variant: &'s syn::Variant,
        tag: Scalar,
    ) -> Result<(&'s syn::Ident, Option<i128>, MeasuredFields), Stop> {
        let given = variant.discriminant.as_ref().map(|(_, expr)| self.evaluate_as(expr, tag));
        let fields = self.fields(&variant.fields, AttributeSite::Other)?;
        self.member_marks(&variant.attrs, AttributeSite::Other)?;
        Ok((&variant.ident, given.transpose()?, fields))
    }

    /// Skips a type that has no `repr`, and reports that reason in preference to any found in its contents.
    fn with_repr<T>(&self, item: &Item, contents: Result<T, Stop>) -> Result<T, Stop> {
        let Item { name, marks, .. } = item;
        let transparent_struct =
            marks.transparent && matches!(item.kind, super::items::CaseItemKind::Struct(_));
        match contents {
            Err(Stop::Bad(_)) => contents,
            _ if marks.simd => skip(format!("`{name}` is `repr(simd)`; write it as `Simd<T, N>`")),
            _ if marks.c || marks.tag.is_some() || marks.dotnet_layout.is_some() || transparent_struct => {
                contents
            }
            _ if marks.transparent => skip(format!("`{name}` is `transparent` but not a struct")),
            _ => skip(format!("`{name}` has no `repr(C)`, so its layout is Rust's own")),
        }
    }

    fn named(
        &mut self,
        item: &Item,
        body: Body,
        attributes: Attributes,
        parts: &[SizedType],
    ) -> Result<SizedType, Stop> {
        Ok(self.measurer.measure(Type::named(&item.name, body, attributes), parts, item.ident.span())?)
    }

    fn fields<'s>(
        &mut self,
        fields: impl IntoIterator<Item = &'s syn::Field>,
        place: AttributeSite,
    ) -> Result<MeasuredFields, Stop> {
        let target = self.items.target;
        let mut names = HashSet::new();
        let enabled = fields.into_iter().filter(|field| cfg::is_on(&field.attrs, target));
        let each = enabled.enumerate().map(|(index, field)| {
            let offset = self.member_marks(&field.attrs, place)?.offset;
            let name = field.ident.as_ref().map_or_else(|| index.to_string(), name_of);
            if !names.insert(name.clone()) {
                return Err(SpannedError::duplicate(field.ident.span(), &name).into());
            }
            let measured = self.ty(&field.ty)?;
            Ok((Field { name, ty: measured.ty.clone(), offset }, measured))
        });
        Ok(gather(each)?.into_iter().unzip())
    }

    /// The attributes of a field, variant or parameter.
    fn member_marks(&self, attributes: &[syn::Attribute], place: AttributeSite) -> Result<Marks, Stop> {
        let marks = Marks::read(attributes, place, self.items.target)?;
        if marks.undecided || cfg::enabled(attributes, self.items.target) == Holds::Maybe {
            return skip(format!("part of `{}` depends on a `cfg`", self.items.all[self.current].name));
        }
        Ok(marks)
    }

    pub fn function(
        &mut self,
        item: &Item,
        syntax: &syn::Signature,
        abi: Option<&syn::Abi>,
    ) -> Result<Signature, Stop> {
        let managed = is_managed(abi)?;
        let target = self.items.target;
        let inputs = syntax.inputs.iter().filter(|input| match input {
            syn::FnArg::Typed(it) => cfg::is_on(&it.attrs, target),
            syn::FnArg::Receiver(_) => true,
        });
        let result = match &syntax.output {
            syn::ReturnType::Type(_, ty) if !matches!(**ty, syn::Type::Never(_)) => Some(&**ty),
            _ => None,
        };
        let mut passed: Vec<_> = inputs.map(|input| self.parameter(input)).collect();
        passed.extend(result.map(|ty| self.passed(ty)));
        let mut params = gather(passed)?;
        let result =
            result.and_then(|_| params.pop()).filter(|result| result.ty.library() != Some(LibraryType::Unit));
        let fixed = syntax.variadic.as_ref().map(|_| params.len());
        match (fixed, &item.marks.variadic) {
            (None, None) => {}
            (None, Some(_)) => return Err(invalid(item, "lists `variadic` arguments, but has no `...`")),
            (Some(0), _) => return skip("a variadic function needs a named parameter before the `...`"),
            (Some(_), _) if managed || item.marks.hidden != Hidden::default() => {
                return Err(invalid(item, "is variadic, so it cannot be managed or have hidden parameters"));
            }
            (Some(_), None) => params.extend(gather(Signature::PROMOTED.map(|ty| self.leaf(ty)))?),
            (Some(_), Some(types)) => {
                params.extend(gather(types.iter().map(|ty| self.unpromoted(ty)).collect::<Vec<_>>())?)
            }
        }
        if syntax.asyncness.is_some() {
            return skip("an `async` function returns a future, which has no C counterpart");
        }
        let signature = Signature {
            params: params.iter().map(|param| param.ty.clone()).collect(),
            result: result.as_ref().map(|result| result.ty.clone()),
            managed,
            hidden: item.marks.hidden,
            method: item.marks.method,
            fixed,
            is_callback: false,
        };
        let count = measured::wasm_params(&signature, &params, result.as_ref());
        if count > MAX_WASM_PARAMS {
            let what = format!("`{}`, with {count},", item.name);
            return Err(SpannedError::limit(item.ident.span(), what, Limit::WasmParams).into());
        }
        Ok(signature)
    }

    fn parameter(&mut self, input: &syn::FnArg) -> Result<SizedType, Stop> {
        let receiver = match input {
            syn::FnArg::Receiver(receiver) => receiver,
            syn::FnArg::Typed(it) => {
                self.member_marks(&it.attrs, AttributeSite::Other)?;
                return self.passed(&it.ty);
            }
        };
        let span = receiver.self_token.span;
        match &receiver.kind {
            syn::ReceiverKind::Typed(_, ty) => self.passed(ty),
            syn::ReceiverKind::Value => self.passed(&syn::parse_quote_spanned!(span=> Self)),
            _ => self.passed(&syn::parse_quote_spanned!(span=> &Self)),
        }
    }

    /// A variadic argument. C would change the type of some on the way.
    fn unpromoted(&mut self, ty: &syn::Type) -> Result<SizedType, Stop> {
        let measured = self.passed(ty)?;
        if Layouts::new(self.items.target, View::Compiled)
            .of(&measured.ty)
            .is_ok_and(|layout| layout.is_promoted())
        {
            let problem = "C promotes this type when it is passed through `...`; list `i32` or `f64`";
            return Err(SpannedError::invalid(ty.span(), problem).into());
        }
        Ok(measured)
    }

    pub fn passed(&mut self, ty: &syn::Type) -> Result<SizedType, Stop> {
        let measured = self.ty(ty)?;
        measured.check_passable("this type", || ty.span())?;
        Ok(measured)
    }
}

pub fn is_managed(abi: Option<&syn::Abi>) -> Result<bool, Stop> {
    let Some(abi) = abi else { return skip("it has Rust's own ABI, not `extern \"C\"`") };
    let Some(literal) = &abi.name else { return Ok(false) };
    let name = literal.value();
    match name.trim_end_matches("-unwind") {
        "C" | "system" | "cdecl" => Ok(false),
        "managed" => Ok(true),
        "Rust" | "rust-call" | "rust-cold" | "rust-intrinsic" | "unadjusted" | "wasm" | "stdcall"
        | "fastcall" | "thiscall" | "vectorcall" | "win64" | "sysv64" | "aapcs" | "efiapi" => {
            skip(format!("the ABI {name:?} is not wasm's C ABI"))
        }
        _ => Err(SpannedError::invalid(
            literal.span(),
            format!("unknown ABI {name:?}; use \"C\" or \"managed\""),
        )
        .into()),
    }
}

fn successor(discriminant: i128, tag: Scalar) -> Option<i128> {
    match tag {
        Scalar::U128 => discriminant.cast_unsigned().checked_add(1).map(u128::cast_signed),
        _ => discriminant.checked_add(1),
    }
}

fn attributes(item: &Item) -> Attributes {
    let Marks { packed, align, transparent, size, intrinsic, lane, .. } = item.marks;
    let dotnet_name = item.marks.dotnet_name.clone();
    Attributes { packed, align, transparent, size, intrinsic, lane, dotnet_name, ..Attributes::default() }
}

fn dotnet_layout(item: &Item, fields: &[Field], parts: &[SizedType]) -> Result<Option<DotnetLayout>, Stop> {
    match item.marks.dotnet_layout {
        Some(DotnetLayout::Explicit { .. }) => {
            // Deciding blittability walks every field, so the limit on fields is checked first.
            parts.iter().try_for_each(|part| part.check_fields("a field", || item.ident.span()))?;
            Ok(Some(DotnetLayout::explicit(fields)))
        }
        Some(_) if fields.iter().any(|field| field.offset.is_some()) => {
            Err(invalid(item, "has an `offset`, which of .NET's layouts only `explicit` takes"))
        }
        kind => Ok(kind),
    }
}

fn invalid(item: &Item, problem: &str) -> Stop {
    SpannedError::invalid(item.ident.span(), format!("`{}` {problem}", item.name)).into()
}
