//! Parsing what rustc prints, and taking from it all that would not compile a second time.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Visibility, parse_quote};

/// A crate, even if a function's body has syntax that only the standard library's macros may use.
pub struct Crate(pub syn::File);

impl Parse for Crate {
    fn parse(input: ParseStream) -> syn::Result<Crate> {
        let tokens: TokenStream = input.parse()?;
        syn::parse2(tokens.clone()).or_else(|_| syn::parse2(without_unreadable_bodies(tokens))).map(Crate)
    }
}

/// Such a body keeps only its `extern` blocks, and no longer compiles.
fn without_unreadable_bodies(tokens: TokenStream) -> TokenStream {
    let mut awaits_body = false;
    let salvage = |token: TokenTree| match token {
        TokenTree::Group(group) => {
            let is_body = group.delimiter() == Delimiter::Brace && std::mem::take(&mut awaits_body);
            let inner = Group::new(group.delimiter(), without_unreadable_bodies(group.stream()));
            if !is_body || syn::parse2::<syn::Block>(quote!(#inner)).is_ok() {
                return inner.into();
            }
            let blocks = extern_blocks(group.stream());
            Group::new(Delimiter::Brace, quote!(#blocks compile_error!("wasm-abi cannot read this body")))
                .into()
        }
        token => {
            awaits_body = matches!(&token, TokenTree::Ident(word) if word == "fn")
                || (awaits_body && !matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ';'));
            token
        }
    };
    tokens.into_iter().map(salvage).collect()
}

fn extern_blocks(tokens: TokenStream) -> TokenStream {
    let (tokens, mut blocks) = (Vec::from_iter(tokens), TokenStream::new());
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        blocks.extend(match &tokens[..index] {
            [.., TokenTree::Ident(word)] if word == "extern" => quote!(extern #group),
            [.., TokenTree::Ident(word), TokenTree::Literal(abi)] if word == "extern" => {
                quote!(extern #abi #group)
            }
            _ => extern_blocks(group.stream()),
        });
    }
    blocks
}

/// Leaves an item only the attributes that shape it, and lets the whole crate name it and its fields.
pub struct Plain {
    /// Whether `libc` means the stand-in, which a probe has as a module.
    pub has_libc_stand_in: bool,
}

impl VisitMut for Plain {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain(|attribute| ["repr", "derive"].iter().any(|name| attribute.path().is_ident(name)));
    }

    fn visit_item_struct_mut(&mut self, item: &mut syn::ItemStruct) {
        item.fields.iter_mut().for_each(|field| widen(&mut field.vis));
        widen(&mut item.vis);
        visit_mut::visit_item_struct_mut(self, item);
    }

    fn visit_item_union_mut(&mut self, item: &mut syn::ItemUnion) {
        item.fields.named.iter_mut().for_each(|field| widen(&mut field.vis));
        widen(&mut item.vis);
        visit_mut::visit_item_union_mut(self, item);
    }

    fn visit_item_enum_mut(&mut self, item: &mut syn::ItemEnum) {
        widen(&mut item.vis);
        visit_mut::visit_item_enum_mut(self, item);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        let mut names = path.segments.iter().map(|segment| &segment.ident);
        if self.has_libc_stand_in
            && path.segments.len() > 1
            && names.next().is_some_and(|first| first == "libc")
        {
            let segments = &path.segments;
            let prelude = prelude();
            *path = parse_quote!(#prelude::#segments);
        }
        visit_mut::visit_path_mut(self, path);
    }
}

/// The path of the module that every probe starts with.
pub fn prelude() -> TokenStream {
    let root = quote!(crate);
    quote!(#root::wasm_abi)
}

pub fn widen(visibility: &mut Visibility) {
    if !matches!(visibility, Visibility::Public(_)) {
        *visibility = parse_quote!(pub(crate));
    }
}

/// Makes a type fit to stand outside the function or `impl` that it was written in.
pub struct Detached<'a> {
    /// These become `'static`.
    pub lifetimes: Vec<syn::Ident>,
    pub self_ty: Option<&'a syn::Type>,
}

impl VisitMut for Detached<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if self.lifetimes.contains(&lifetime.ident) {
            *lifetime = parse_quote!('static);
        }
    }

    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        if let (syn::Type::Path(path), Some(self_ty)) = (&*ty, self.self_ty)
            && path.path.is_ident("Self")
        {
            *ty = self_ty.clone();
        }
        visit_mut::visit_type_mut(self, ty);
    }
}

/// The attribute of this name, inside any `unsafe(...)`.
pub fn attribute(attributes: &[Attribute], name: &str) -> Option<syn::Meta> {
    let inner = |attribute: &Attribute| match attribute.path().is_ident("unsafe") {
        true => attribute.parse_args().ok(),
        false => attribute.path().is_ident(name).then(|| attribute.meta.clone()),
    };
    attributes.iter().filter_map(inner).find(|meta| meta.path().is_ident(name))
}

/// The text in `name = "text"`, without the mark by which a symbol asks not to be mangled.
pub fn string_in(meta: &syn::Meta) -> Option<String> {
    let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) =
        &meta.require_name_value().ok()?.value
    else {
        return None;
    };
    Some(text.value().trim_start_matches('\u{1}').to_owned())
}

/// The last name of a path type, without its arguments.
pub fn type_name(ty: &syn::Type) -> Option<String> {
    use syn::ext::IdentExt;
    let syn::Type::Path(path) = ty else { return None };
    Some(path.path.segments.last()?.ident.unraw().to_string())
}
