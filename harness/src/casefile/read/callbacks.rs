//! The function-pointer types that subjects and variables reach, each as a call of its own.
//!
//! Only what C can see is followed: fields, pointers, arrays and the parameters of other callbacks, but
//! no type that is skipped, and nothing inside `PhantomData` or `Vec`.

use syn::spanned::Spanned;

use super::cfg;
use super::declarations::is_managed;
use super::error::{Stop, gather, skip};
use super::items::{CaseItemKind, CaseItems, ItemId, Namespace, name_of};
use super::library::LibraryItem;
use super::measured;
use super::mentions;
use super::names::{Meaning, Names};
use super::resolver::Resolver;
use crate::model::limits::{Limit, MAX_WASM_PARAMS};
use crate::model::{Callback, Cases, LibraryType, Location, Result, Signature, Skipped};

/// What one item's own syntax holds.
struct ItemContents<'a> {
    id: ItemId,
    items: &'a CaseItems<'a>,
    /// Each with the names that lead to it, such as `::on_close`.
    pointers: Vec<(String, &'a syn::TypeFnPtr)>,
    mentioned: Vec<ItemId>,
}

/// `visible` are the items that C can see, and `is_root` marks those that a finding may name.
pub fn add(
    cases: &mut Cases,
    resolver: &mut Resolver,
    visible: &[ItemId],
    is_root: &[bool],
    names: &[String],
) -> Result<()> {
    let items = resolver.items;
    let contents: Vec<_> = visible.iter().map(|&id| ItemContents::of(id, items, &resolver.names)).collect();
    let mut holders = vec![Vec::new(); items.all.len()];
    for it in &contents {
        it.mentioned.iter().for_each(|&inner| holders[inner].push(it.id));
    }
    for ItemContents { id, pointers, .. } in contents.into_iter().filter(|it| !it.pointers.is_empty()) {
        let reaches = mentions::closure(vec![id], &holders);
        let roots = visible.iter().filter(|&&root| reaches[root] && is_root[root]);
        let reached_by: Vec<_> = roots.map(|&root| (names[root].clone(), items.location(root))).collect();
        for (path, pointer) in pointers.into_iter().filter(|_| !reached_by.is_empty()) {
            let name = format!("{}{path}", names[id]);
            let signature = match resolver.within(id, |resolver| resolver.callback(pointer))? {
                _ if has_rust_abi(pointer) => None,
                Ok(signature) => Some(signature),
                Err(reason) => {
                    let reason = format!("the callback is not called: {reason}");
                    cases.skipped.push(Skipped { subject: name, reason });
                    continue;
                }
            };
            let location = Location { source: items.source(id).clone(), span: pointer.span().byte_range() };
            cases.callbacks.push(Callback { name, location, signature, reached_by: reached_by.clone() });
        }
    }
    Ok(())
}

impl<'a> ItemContents<'a> {
    fn of(id: ItemId, items: &'a CaseItems<'a>, names: &Names) -> ItemContents<'a> {
        let mut it = ItemContents { id, items, pointers: Vec::new(), mentioned: Vec::new() };
        let item = &items.all[id];
        match item.kind {
            CaseItemKind::Struct(syntax) => it.fields(&syntax.fields, "", names),
            CaseItemKind::Union(syntax) => it.fields(&syntax.fields.named, "", names),
            CaseItemKind::Enum(syntax) => {
                for variant in syntax.variants.iter().filter(|it| cfg::is_on(&it.attrs, items.target)) {
                    it.fields(&variant.fields, &format!("::{}", name_of(&variant.ident)), names);
                }
            }
            CaseItemKind::Alias(syntax) => it.ty(&syntax.ty, "", names),
            CaseItemKind::Variable(ty) => it.ty(ty, "", names),
            CaseItemKind::Function { signature, .. } => {
                for (index, input) in signature.inputs.iter().enumerate() {
                    match input {
                        syn::FnArg::Typed(param) if cfg::is_on(&param.attrs, items.target) => {
                            let name =
                                if let syn::Pat::Ident(it) = &*param.pat { Some(&it.ident) } else { None };
                            it.ty(&param.ty, &member("", name, index), names);
                        }
                        syn::FnArg::Typed(_) => {}
                        syn::FnArg::Receiver(_) => it.path(&syn::parse_quote!(Self), names),
                    }
                }
                it.result(&signature.output, "", names);
                item.marks.variadic.iter().flatten().for_each(|ty| it.ty(ty, "::...", names));
            }
            CaseItemKind::Opaque | CaseItemKind::Constant(_) => {}
        }
        it
    }

    fn fields(&mut self, fields: impl IntoIterator<Item = &'a syn::Field>, path: &str, names: &Names) {
        let target = self.items.target;
        for (index, field) in fields.into_iter().filter(|it| cfg::is_on(&it.attrs, target)).enumerate() {
            self.ty(&field.ty, &member(path, field.ident.as_ref(), index), names);
        }
    }

    fn result(&mut self, output: &'a syn::ReturnType, path: &str, names: &Names) {
        if let syn::ReturnType::Type(_, ty) = output {
            self.ty(ty, &format!("{path}::return"), names);
        }
    }

    fn path(&mut self, path: &syn::Path, names: &Names) {
        if let Meaning::Item(id) = names.find(self.id, path, Namespace::Types) {
            self.mentioned.push(id);
        }
    }

    fn ty(&mut self, ty: &'a syn::Type, path: &str, names: &Names) {
        match ty {
            syn::Type::Paren(it) => self.ty(&it.elem, path, names),
            syn::Type::Ptr(it) => self.ty(&it.elem, path, names),
            syn::Type::Reference(it) => self.ty(&it.elem, path, names),
            syn::Type::Array(it) => self.ty(&it.elem, path, names),
            syn::Type::Path(it) if it.qself.is_none() => {
                match (names.find(self.id, &it.path, Namespace::Types), mentions::arguments(&it.path).next())
                {
                    (
                        Meaning::Library(
                            LibraryItem::Option | LibraryItem::NonNull | LibraryItem::Wrapper { .. },
                        ),
                        Some(syn::GenericArgument::Type(inner)),
                    ) => self.ty(inner, path, names),
                    (Meaning::Item(id), _) => self.mentioned.push(id),
                    _ => {}
                }
            }
            syn::Type::FnPtr(it) => {
                self.pointers.push((path.to_owned(), it));
                if !has_rust_abi(it) {
                    for (index, param) in it.inputs.iter().enumerate() {
                        self.ty(&param.ty, &member(path, param.name.as_ref().map(|it| &it.0), index), names);
                    }
                    self.result(&it.output, path, names);
                }
            }
            _ => {}
        }
    }
}

impl Resolver<'_> {
    fn callback(&mut self, syntax: &syn::TypeFnPtr) -> Result<Signature, Stop> {
        let managed = is_managed(syntax.abi.as_ref())?;
        let result = match &syntax.output {
            syn::ReturnType::Type(_, ty) if !matches!(**ty, syn::Type::Never(_)) => Some(&**ty),
            _ => None,
        };
        let target = self.items.target;
        let inputs = syntax.inputs.iter().filter(|it| cfg::is_on(&it.attrs, target)).map(|it| &it.ty);
        let mut params = gather(inputs.chain(result).map(|ty| self.passed(ty)).collect::<Vec<_>>())?;
        let result =
            result.and_then(|_| params.pop()).filter(|result| result.ty.library() != Some(LibraryType::Unit));
        let fixed = syntax.variadic.as_ref().map(|_| params.len());
        match fixed {
            Some(1..) if !managed => params.extend(gather(Signature::PROMOTED.map(|ty| self.leaf(ty)))?),
            Some(_) => return skip("a variadic function needs the C ABI and a named parameter"),
            None => {}
        }
        let types = params.iter().map(|param| param.ty.clone());
        let native = Signature::native(types, result.as_ref().map(|result| result.ty.clone()));
        let signature = Signature { managed, fixed, is_callback: true, ..native };
        if measured::wasm_params(&signature, &params, result.as_ref()) > MAX_WASM_PARAMS {
            return skip(format!("it is past the limit of {}", Limit::WasmParams));
        }
        Ok(signature)
    }
}

fn has_rust_abi(pointer: &syn::TypeFnPtr) -> bool {
    let is_rust = |name: &syn::LitStr| name.value().to_lowercase().starts_with("rust");
    pointer.abi.as_ref().is_none_or(|abi| abi.name.as_ref().is_some_and(is_rust))
}

fn member(path: &str, name: Option<&syn::Ident>, index: usize) -> String {
    format!("{path}::{}", name.map_or_else(|| index.to_string(), name_of))
}
