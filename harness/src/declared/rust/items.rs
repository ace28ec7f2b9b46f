//! The items of a crate that C may know: functions, variables and constants.

use std::collections::HashSet;

use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Attribute, FnArg, Ident, ReceiverKind, Token, Type, parse_quote};

use super::syntax::{Detached, Plain, attribute, string_in, type_name};
use super::text::text;
use crate::declared::front_end::{Item, ItemKind, Param, Scope};
use crate::package::is_wasm_bindgen_glue;

pub struct Items {
    pub list: Vec<Item>,
    /// One for each item.
    pub spellings: Vec<WrittenTypes>,
    /// The name of a type and of a method of it.
    pub methods: HashSet<(String, String)>,
    /// The associated constants that have the type which they belong to.
    pub own_constants: Vec<usize>,
    has_libc_stand_in: bool,
}

/// An item's types as the crate writes them.
pub struct WrittenTypes {
    /// The part that declares it, after which its words mean the same.
    pub part: usize,
    pub form: Form,
}

pub enum Form {
    Function(Signature),
    /// A type is asked about as a variable that has it.
    Variable {
        ty: String,
    },
    Constant {
        ty: String,
        value: String,
    },
}

pub struct Signature {
    /// Such as `extern "C"`.
    pub abi: String,
    pub params: Vec<String>,
    pub result: Option<String>,
    pub is_variadic: bool,
}

impl Items {
    pub fn new(has_libc_stand_in: bool) -> Items {
        Items {
            list: Vec::new(),
            spellings: Vec::new(),
            methods: HashSet::new(),
            own_constants: Vec::new(),
            has_libc_stand_in,
        }
    }

    pub fn add_foreign(&mut self, part: usize, block: &syn::ItemForeignMod, item: &syn::ForeignItem) {
        let scope = import_module(&block.attrs).map_or(Scope::Declared, Scope::Imported);
        let symbol = |attributes| attribute(attributes, "link_name").as_ref().and_then(string_in);
        match item {
            syn::ForeignItem::Fn(it) => {
                self.function(part, &it.sig, Some(&block.abi), None, (symbol(&it.attrs), scope))
            }
            syn::ForeignItem::Static(it) => {
                self.variable(part, &it.ident, &it.ty, (symbol(&it.attrs), scope))
            }
            _ => {}
        }
    }

    /// Within a body, only what is exported can concern C.
    pub fn add(&mut self, part: usize, item: &syn::Item, is_in_body: bool) {
        if let Some(name) = type_for_c(item).filter(|_| !is_in_body) {
            let form = Form::Variable { ty: name.to_string() };
            self.push(
                part,
                name,
                ItemKind::Type { is_alias: matches!(item, syn::Item::Type(_)) },
                form,
                (None, Scope::Declared),
            );
        }
        match item {
            syn::Item::Fn(it) => match export(&it.attrs) {
                (_, Scope::Private) if is_in_body => {}
                (_, Scope::Private) if it.sig.abi.is_none() => {
                    self.function(part, &it.sig, None, None, (None, Scope::Internal));
                }
                linkage => self.function(part, &it.sig, it.sig.abi.as_ref(), None, linkage),
            },
            syn::Item::Static(it) if export(&it.attrs).1 == Scope::Exported => {
                self.variable(part, &it.ident, &it.ty, export(&it.attrs));
            }
            _ if is_in_body => {}
            syn::Item::Const(it) => {
                let form = Form::Constant { ty: self.spell(&it.ty, None, None), value: it.ident.to_string() };
                self.push(part, &it.ident, ItemKind::Constant, form, (None, Scope::Declared))
                    .symbols
                    .extend(names_before_bindgen(&it.ident.unraw().to_string(), type_name(&it.ty)));
            }
            syn::Item::Enum(it)
                if it.generics.params.is_empty() && it.variants.iter().all(|it| it.fields.is_empty()) =>
            {
                // The values of any other enum are not meant for C.
                let is_for_c = attribute(&it.attrs, "repr").is_some()
                    || it.variants.iter().any(|it| it.discriminant.is_some());
                for syn::Variant { ident, .. } in &it.variants {
                    let form = Form::Constant {
                        ty: "i128".to_owned(),
                        value: format!("{}::{ident} as i128", it.ident),
                    };
                    self.push(part, ident, ItemKind::Enumerator, form, (None, Scope::Declared))
                        .symbols
                        .extend(is_for_c.then(|| format!("{}_{}", it.ident.unraw(), ident.unraw())));
                }
            }
            _ => {}
        }
    }

    pub fn add_member(&mut self, part: usize, owner: &syn::ItemImpl, member: &syn::ImplItem) {
        let (self_ty, is_concrete) = (&*owner.self_ty, owner.generics.params.is_empty());
        match member {
            syn::ImplItem::Fn(it) => {
                self.methods.extend(type_name(self_ty).map(|ty| (ty, it.sig.ident.unraw().to_string())));
                if is_concrete && let linkage @ (_, Scope::Exported) = export(&it.attrs) {
                    self.function(part, &it.sig, it.sig.abi.as_ref(), Some(self_ty), linkage);
                }
            }
            syn::ImplItem::Const(it) if is_concrete => {
                let value = format!("<{}>::{}", self.spell(self_ty, None, None), it.ident);
                let form = Form::Constant { ty: self.spell(&it.ty, None, Some(self_ty)), value };
                let (name, owner_name) = (type_name(&it.ty), type_name(self_ty));
                if name == owner_name || name.is_some_and(|name| name == "Self") {
                    self.own_constants.push(self.list.len());
                }
                self.push(part, &it.ident, ItemKind::Enumerator, form, (None, Scope::Declared))
                    .symbols
                    .extend(owner_name.map(|owner| format!("{owner}_{}", it.ident.unraw())));
            }
            _ => {}
        }
    }

    fn function(
        &mut self,
        part: usize,
        signature: &syn::Signature,
        abi: Option<&syn::Abi>,
        self_ty: Option<&Type>,
        linkage: (Option<String>, Scope),
    ) {
        if is_wasm_bindgen_glue(&signature.ident.to_string()) {
            return;
        }
        let spell = |ty: &Type| self.spell(ty, Some(&signature.generics), self_ty);
        let param = |input: &FnArg| match input {
            FnArg::Typed(syn::PatType { pat, ty, .. }) => match &**pat {
                syn::Pat::Ident(it) => (Param { name: it.ident.unraw().to_string(), len: None }, spell(ty)),
                _ => (Param::default(), spell(ty)),
            },
            FnArg::Receiver(receiver) => (
                Param::default(),
                spell(&match &receiver.kind {
                    ReceiverKind::Reference(_, _, mutability) => parse_quote!(&#mutability Self),
                    ReceiverKind::Typed(_, ty) => (**ty).clone(),
                    _ => parse_quote!(Self),
                }),
            ),
        };
        let (names, params) = signature.inputs.iter().map(param).unzip();
        let result = match &signature.output {
            syn::ReturnType::Type(_, ty) if !matches!(**ty, Type::Never(_)) => Some(spell(ty)),
            _ => None,
        };
        let form = Signature { abi: text(abi), params, result, is_variadic: signature.variadic.is_some() };
        self.push(
            part,
            &signature.ident,
            ItemKind::Function { params: names },
            Form::Function(form),
            linkage,
        );
    }

    fn variable(&mut self, part: usize, name: &Ident, ty: &Type, linkage: (Option<String>, Scope)) {
        self.push(part, name, ItemKind::Variable, Form::Variable { ty: self.spell(ty, None, None) }, linkage);
    }

    fn push(
        &mut self,
        part: usize,
        name: &Ident,
        kind: ItemKind,
        form: Form,
        linkage: (Option<String>, Scope),
    ) -> &mut Item {
        let (name, (symbol, scope)) = (name.unraw().to_string(), linkage);
        self.spellings.push(WrittenTypes { part, form });
        let symbols = vec![symbol.unwrap_or_else(|| name.clone())];
        self.list.push_mut(Item { name, symbols, import: None, location: None, kind, scope })
    }

    fn spell(&self, ty: &Type, generics: Option<&syn::Generics>, self_ty: Option<&Type>) -> String {
        let lifetimes =
            generics.into_iter().flat_map(syn::Generics::lifetimes).map(|it| it.lifetime.ident.clone());
        let mut ty = ty.clone();
        Detached { lifetimes: lifetimes.collect(), self_ty }.visit_type_mut(&mut ty);
        Plain { has_libc_stand_in: self.has_libc_stand_in }.visit_type_mut(&mut ty);
        text(ty)
    }
}

/// What C may call a constant of type `ty`. bindgen starts an enumerator with the name of its enum, or of the
/// struct around an unnamed enum, and ends a word of Rust's with an underscore.
fn names_before_bindgen(name: &str, ty: Option<String>) -> Vec<String> {
    let owner = ty
        .as_deref()
        .map(|ty| ty.rsplit_once("__bindgen_ty_").filter(|it| is_number(it.1)).map_or(ty, |it| it.0));
    let short = owner.and_then(|owner| name.strip_prefix(owner)?.strip_prefix('_'));
    let is_reserved = |word: &str| {
        let is_primitive =
            word.strip_prefix(['i', 'u', 'f']).is_some_and(|bits| is_number(bits) || bits == "size");
        is_primitive || ["str", "bool", "gen"].contains(&word) || syn::parse_str::<Ident>(word).is_err()
    };
    let is_escaped = short.unwrap_or(name).strip_suffix('_').is_some_and(is_reserved);
    let unescaped =
        [name].into_iter().chain(short).filter_map(|it| it.strip_suffix('_').filter(|_| is_escaped));
    short.into_iter().chain(unescaped).map(str::to_owned).collect()
}

fn is_number(text: &str) -> bool {
    text.parse::<u32>().is_ok()
}

/// The name of an alias, or of a type that asks for a layout, unless it needs type arguments.
fn type_for_c(item: &syn::Item) -> Option<&Ident> {
    let (name, generics, attributes) = match item {
        syn::Item::Struct(it) => (&it.ident, &it.generics, Some(&it.attrs)),
        syn::Item::Union(it) => (&it.ident, &it.generics, Some(&it.attrs)),
        syn::Item::Enum(it) => (&it.ident, &it.generics, Some(&it.attrs)),
        syn::Item::Type(it) => (&it.ident, &it.generics, None),
        _ => return None,
    };
    let is_concrete = generics.lifetimes().count() == generics.params.len();
    (is_concrete && attributes.is_none_or(|it| attribute(it, "repr").is_some())).then_some(name)
}

/// The symbol of a definition, if that is not its name, and whether it has one.
fn export(attributes: &[Attribute]) -> (Option<String>, Scope) {
    let symbol = attribute(attributes, "export_name").as_ref().and_then(string_in);
    let is_exported = symbol.is_some() || attribute(attributes, "no_mangle").is_some();
    (symbol, if is_exported { Scope::Exported } else { Scope::Private })
}

/// `env` is where the linker looks anyway.
fn import_module(attributes: &[Attribute]) -> Option<String> {
    let links = attributes.iter().filter(|attribute| attribute.path().is_ident("link"));
    let settings =
        links.filter_map(|it| it.parse_args_with(Punctuated::<syn::Meta, Token![,]>::parse_terminated).ok());
    let mut modules = settings.flatten().filter(|setting| setting.path().is_ident("wasm_import_module"));
    modules.find_map(|setting| string_in(&setting)).filter(|module| module != "env")
}
