//! Prints types and signatures in the case language.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use proc_macro2::{Ident, Span};
use quote::ToTokens;
use unicode_ident::{is_xid_continue, is_xid_start};

use super::{Body, Decl, Enum, EnumRepr, Field, Pointer, Scalar, Signature, Type};

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&type_text(self, &mut |decl| decl.name.clone()))
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let abi = if self.managed { "extern \"managed\" " } else { "" };
        let mut params: Vec<_> = self.params.iter().map(Type::to_string).collect();
        if let Some(fixed) = self.fixed.filter(|&fixed| fixed <= params.len()) {
            params.insert(fixed, "...".to_owned());
        }
        let params = commas(params);
        let result = self.result.as_ref().map(|ty| format!(" -> {ty}")).unwrap_or_default();
        f.pad(&format!("{}{abi}fn({params}){result}", hidden(self)))
    }
}

/// A case file that declares the function and its types, and reads back to an equal signature.
/// Only names may differ: one that Rust cannot write, or that two types share, is changed.
/// A callback is written as the only parameter of the function.
pub fn case_text(name: &str, signature: &Signature) -> String {
    let mut file = CasePrinter::default();
    let mut types = signature.params.iter().map(|ty| file.ty(ty));
    let fixed = types.by_ref().take(signature.fixed.unwrap_or(usize::MAX));
    let named = fixed.enumerate().map(|(index, ty)| format!("a{index}: {ty}"));
    let params = commas(named.chain(signature.fixed.map(|_| "...".to_owned())));
    let variadic = signature.fixed.map(|_| format!("#[variadic({})] ", commas(types))).unwrap_or_default();
    let result = signature.result.as_ref().map(|ty| format!(" -> {}", file.ty(ty))).unwrap_or_default();
    let abi = if signature.managed { "managed" } else { "C" };
    let (hidden, name) = (hidden(signature), identifier(name));
    if signature.is_callback && signature.fixed.is_none() {
        let callback = format!("extern \"{abi}\" fn({params}){result}");
        return format!("{}extern \"C\" {{\n    fn {name}(callback: {callback});\n}}\n", file.text);
    }
    format!("{}extern \"{abi}\" {{\n    {hidden}{variadic}fn {name}({params}){result};\n}}\n", file.text)
}

fn type_text(ty: &Type, name: &mut dyn FnMut(&Arc<Decl>) -> String) -> String {
    match ty {
        Type::Scalar(scalar @ Scalar::BitInt { bits, .. }) => format!("{}<{bits}>", scalar.name()),
        Type::Scalar(scalar) => scalar.name().to_owned(),
        Type::Pointer(Pointer::Raw) => "*mut c_void".to_owned(),
        Type::Pointer(Pointer::Reference) => "&c_void".to_owned(),
        Type::Pointer(Pointer::OptionalReference) => "Option<&c_void>".to_owned(),
        Type::Pointer(Pointer::Function) => "extern \"C\" fn()".to_owned(),
        Type::Pointer(Pointer::OptionalFunction) => "Option<extern \"C\" fn()>".to_owned(),
        Type::Vector { lane, lanes } => format!("Simd<{}, {lanes}>", lane.name()),
        Type::Array { element, len } => format!("[{}; {len}]", type_text(element, name)),
        Type::Named(decl) => name(decl),
    }
}

/// The declarations written so far, each after those it uses.
#[derive(Default)]
struct CasePrinter {
    text: String,
    by_address: HashMap<usize, String>,
    /// Equal declarations are written once, even if they are not shared.
    by_text: HashMap<(String, String, String), String>,
    taken: HashSet<String>,
}

impl CasePrinter {
    fn ty(&mut self, ty: &Type) -> String {
        type_text(ty, &mut |decl| self.declare(decl))
    }

    fn declare(&mut self, decl: &Arc<Decl>) -> String {
        let address = Arc::as_ptr(decl).addr();
        if let Some(name) = self.by_address.get(&address) {
            return name.clone();
        }
        if let Some(library) = decl.attributes.library {
            return library.path(decl.fields().next().map(|field| self.ty(&field.ty)));
        }
        let (keyword, body) = match &decl.body {
            Body::Struct(fields) if is_tuple(fields) => ("struct", self.fields(fields) + ";"),
            Body::Struct(fields) => ("struct", self.named_fields(fields)),
            Body::Union(members) => ("union", self.named_fields(members)),
            Body::Enum(body) => ("enum", self.variants(body)),
        };
        let text = (self.attributes(decl) + keyword, identifier(&decl.name), body);
        let name = self.by_text.get(&text).cloned().unwrap_or_else(|| {
            let (head, wanted, body) = &text;
            let name = self.fresh(wanted);
            self.text += &format!("{head} {name}{body}\n\n");
            self.by_text.insert(text, name.clone());
            name
        });
        self.by_address.insert(address, name.clone());
        name
    }

    fn fresh(&mut self, wanted: &str) -> String {
        let hides_ours = matches!(wanted, "Simd" | "BitInt" | "UBitInt" | "Option" | "c_void" | "core")
            || Scalar::ALL.iter().any(|it| it.name() == wanted);
        let mut name = if hides_ours { format!("{wanted}_") } else { wanted.to_owned() };
        while !self.taken.insert(name.clone()) {
            name = format!("{name}_{}", self.taken.len());
        }
        name
    }

    fn attributes(&mut self, decl: &Decl) -> String {
        let attributes = &decl.attributes;
        let mut repr = vec![match &decl.body {
            Body::Enum(Enum { repr: EnumRepr::Primitive(tag), .. }) => tag.name().to_owned(),
            Body::Enum(Enum { repr: EnumRepr::CWithTag(tag), .. }) => format!("C, {}", tag.name()),
            _ if attributes.transparent => "transparent".to_owned(),
            _ => "C".to_owned(),
        }];
        repr.extend(attributes.packed.map(|bound| format!("packed({bound})")));
        repr.extend(attributes.align.map(|align| format!("align({align})")));
        let mut text = format!("#[repr({})]\n", commas(repr));
        text.extend(attributes.size.map(|size| format!("#[layout(size = {size})]\n")));
        text.extend(attributes.dotnet_layout.map(|kind| format!("#[layout({})]\n", kind.name())));
        if attributes.intrinsic {
            let name = attributes.dotnet_name.as_ref().map(|name| format!("dotnet = {name:?}"));
            let counterpart = attributes.counterpart.as_ref().map(|ty| format!("c = {}", self.ty(ty)));
            let lane = attributes.lane.map(|lane| format!("lane = {}", lane.name()));
            text += &match commas(name.into_iter().chain(lane).chain(counterpart)) {
                keys if keys.is_empty() => "#[intrinsic]\n".to_owned(),
                keys => format!("#[intrinsic({keys})]\n"),
            };
        }
        text
    }

    fn variants(&mut self, body: &Enum) -> String {
        let mut text = " {\n".to_owned();
        let mut implied = 0;
        for variant in &body.variants {
            let value = match variant.discriminant {
                value if value == implied => String::new(),
                bits if body.tag() == Scalar::U128 => format!(" = {}", bits.cast_unsigned()),
                value => format!(" = {value}"),
            };
            text += &format!("    {}{}{value},\n", identifier(&variant.name), self.fields(&variant.fields));
            implied = variant.discriminant.wrapping_add(1);
        }
        text + "}"
    }

    fn fields(&mut self, fields: &[Field]) -> String {
        match fields {
            [] => String::new(),
            _ if is_tuple(fields) => {
                format!("({})", commas(fields.iter().map(|it| offset(it) + &self.ty(&it.ty))))
            }
            _ => self.named_fields(fields),
        }
    }

    fn named_fields(&mut self, fields: &[Field]) -> String {
        let field = |it: &Field| format!("{}{}: {}", offset(it), identifier(&it.name), self.ty(&it.ty));
        format!(" {{ {} }}", commas(fields.iter().map(field)))
    }
}

fn is_tuple(fields: &[Field]) -> bool {
    fields.iter().enumerate().all(|(index, field)| field.name == index.to_string())
}

fn offset(field: &Field) -> String {
    field.offset.map(|offset| format!("#[layout(offset = {offset})] ")).unwrap_or_default()
}

fn hidden(Signature { hidden, method, .. }: &Signature) -> String {
    let this = if method.is_of_struct { "this = struct" } else { "this" };
    let context = if method.has_method_context { "context = method" } else { "context" };
    let all = [(hidden.this, this), (hidden.context, context), (hidden.continuation, "continuation")];
    let names = commas(all.into_iter().filter(|(present, _)| *present).map(|(_, name)| name.to_owned()));
    if names.is_empty() { names } else { format!("#[hidden({names})] ") }
}

/// The nearest thing to `name` that is an identifier.
///
/// Nothing is lexed, because the lexer keeps every text until its thread ends.
fn identifier(name: &str) -> String {
    let plain = name.replace(|letter| !is_xid_continue(letter), "_");
    let starts_well = plain.starts_with(|letter| letter == '_' || is_xid_start(letter));
    if !starts_well || matches!(plain.as_str(), "_" | "self" | "Self" | "super" | "crate") {
        return format!("_{plain}_");
    }
    let is_keyword = syn::parse2::<Ident>(Ident::new(&plain, Span::call_site()).into_token_stream()).is_err();
    if is_keyword { format!("r#{plain}") } else { plain }
}

fn commas(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join(", ")
}
