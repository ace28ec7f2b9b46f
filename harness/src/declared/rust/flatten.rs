//! A crate as an outline, in which each item is one part and needs only what it mentions.
//!
//! Modules stay around their items, so that every name resolves as it did. A body that declares functions
//! becomes a `const _: () = { ... };` for the same reason.

use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{ImplItem, Item, UseTree, parse_quote};

use super::items::Items;
use super::probes::LIBC;
use super::syntax::{Plain, attribute, prelude, type_name, widen};
use super::text::{member, mentions, text};
use crate::declared::outline::Part;
use crate::probe::RustWriter;

/// What expanded macros such as `offset_of!` and `assert!` need, by the words that they leave behind.
const FEATURES: [(&str, &str); 2] =
    [("builtin", "builtin_syntax"), ("panicking", "panic_internals, const_format_args")];

#[derive(Clone, Copy, Debug, Default)]
pub struct Flavour {
    pub is_2015: bool,
    pub has_libc_stand_in: bool,
}

pub struct Flattener {
    pub parts: Vec<Part>,
    pub items: Items,
    dialect: Flavour,
    /// How many bodies lie around the current item.
    bodies: usize,
}

impl Flattener {
    pub fn run(file: &syn::File, mut dialect: Flavour) -> Flattener {
        dialect.has_libc_stand_in &=
            !file.items.iter().any(|it| matches!(it, Item::Mod(it) if it.ident == "libc"));
        let items = Items::new(dialect.has_libc_stand_in);
        let mut flat = Flattener { parts: Vec::new(), items, dialect, bodies: 0 };
        let is_kept =
            |it: &&syn::Attribute| ["feature", "recursion_limit"].iter().any(|name| it.path().is_ident(name));
        let attributes =
            file.attrs.iter().filter(is_kept).map(text).filter(|it| !it.contains("prelude_import"));
        flat.parts.extend(attributes.map(|it| Part::always(it + "\n")));
        for (word, features) in FEATURES {
            let text = format!("#![feature({features})]\n");
            flat.parts.push(Part { text, goes_with: Some(word.to_owned()), ..Part::default() });
        }
        flat.parts.push(Part::always(format!("mod wasm_abi {{\n{}", RustWriter::helpers())));
        let libc = dialect.has_libc_stand_in.then(|| format!("pub mod libc {{\n{LIBC}}}\n"));
        flat.parts.extend(libc.map(|text| Part {
            text,
            declares: vec!["libc".to_owned()],
            ..Part::default()
        }));
        flat.parts.push(Part::always("}\n"));

        // rustc prints the `extern crate` that it added, and will add one for `std` again.
        let first_crate = file.items.iter().position(|item| matches!(item, Item::ExternCrate(_)));
        let has_injected = file.items.iter().any(is_prelude_import);
        for (index, item) in file.items.iter().enumerate() {
            match item {
                Item::ExternCrate(it) if it.ident == "std" && it.rename.is_none() && dialect.is_2015 => {}
                Item::ExternCrate(_) if has_injected && Some(index) == first_crate && !dialect.is_2015 => {}
                item => flat.visit_item(item),
            }
        }
        // Derived impls say `::core`, which in the 2015 edition is an item of the root.
        let is_core =
            |item: &Item| matches!(item, Item::ExternCrate(it) if it.ident == "core" && it.rename.is_none());
        if dialect.is_2015 && !file.items.iter().any(is_core) {
            flat.add(
                quote!(
                    extern crate core;
                ),
                vec!["core".to_owned()],
            );
        }
        flat
    }

    /// Returns its index.
    fn add(&mut self, tokens: impl ToTokens, declares: Vec<String>) -> usize {
        let text = text(tokens) + "\n";
        self.parts.push(Part { mentions: mentions(&text), text, declares, ..Part::default() });
        self.parts.len() - 1
    }

    fn plain(&self, item: &Item) -> Item {
        let mut item = item.clone();
        Plain { has_libc_stand_in: self.dialect.has_libc_stand_in }.visit_item_mut(&mut item);
        item
    }

    fn add_named(&mut self, item: &Item, name: &syn::Ident) -> usize {
        self.add(self.plain(item), vec![name.unraw().to_string()])
    }

    fn add_use(&mut self, item: &syn::ItemUse, path: &[&syn::Ident], tree: &UseTree) {
        let (leaf, name) = match tree {
            UseTree::Path(inner) => {
                return self.add_use(item, &[path, &[&inner.ident]].concat(), &inner.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(item, path, tree));
            }
            UseTree::Name(it) if it.ident == "self" => (quote!({ self }), path.last().copied()),
            UseTree::Rename(it) if it.ident == "self" => (quote!({ #it }), Some(&it.rename)),
            UseTree::Name(it) => (quote!(#it), Some(&it.ident)),
            UseTree::Rename(it) => (quote!(#it), Some(&it.rename)),
            UseTree::Glob(_) => (quote!(*), None),
        };
        let first = path.first().map_or_else(|| text(&leaf), ToString::to_string);
        let prelude = prelude();
        let is_libc = self.dialect.has_libc_stand_in && first.split(' ').next() == Some("libc");
        let root = if is_libc { quote!(#prelude::) } else { item.leading_colon.to_token_stream() };
        let visibility = &item.vis;
        let names = Vec::from_iter(name.map(|name| name.unraw().to_string()));
        let index = self.add(quote!(#visibility use #root #(#path::)* #leaf;), names);
        self.parts[index].is_always_needed = name.is_none();
    }

    /// Its functions are never run, so they lose their bodies, with all that those would need.
    fn add_trait_impl(&mut self, item: &syn::ItemImpl, of_trait: &syn::Path) {
        let mut item = item.clone();
        for member in &mut item.items {
            if let ImplItem::Fn(function) = member {
                function.block = parse_quote!({ loop {} });
            }
        }
        let name = of_trait.segments.last().map(|last| last.ident.to_string());
        let is_copy = matches!(name.as_deref(), Some("Copy" | "Clone"));
        let goes_with = if is_copy { type_name(&item.self_ty) } else { name };
        let index = self.add(self.plain(&Item::Impl(item)), Vec::new());
        self.parts[index].goes_with = goes_with;
    }

    fn add_inherent_impl(&mut self, item: &syn::ItemImpl) {
        let empty = syn::ItemImpl { items: Vec::new(), ..item.clone() };
        for original in &item.items {
            let mut copy = original.clone();
            let (ImplItem::Const(syn::ImplItemConst { vis, ident, .. })
            | ImplItem::Fn(syn::ImplItemFn { vis, sig: syn::Signature { ident, .. }, .. })) = &mut copy
            else {
                continue;
            };
            widen(vis);
            let name = member(&ident.unraw().to_string());
            let index = self.add(
                self.plain(&Item::Impl(syn::ItemImpl { items: vec![copy], ..empty.clone() })),
                vec![name],
            );
            self.items.add_member(index, &empty, original);
        }
    }
}

impl Visit<'_> for Flattener {
    fn visit_item(&mut self, item: &Item) {
        let is_in_body = self.bodies > 0;
        match item {
            _ if is_prelude_import(item) => return,
            Item::Mod(module) => {
                let (mut visibility, name) = (module.vis.clone(), &module.ident);
                widen(&mut visibility);
                self.parts.push(Part::always(format!("{} {{\n", text(quote!(#visibility mod #name)))));
                visit::visit_item(self, item);
                return self.parts.push(Part::always("}\n"));
            }
            Item::Use(it) => self.add_use(it, &[], &it.tree),
            Item::ExternCrate(syn::ItemExternCrate { vis, ident, rename, .. }) => {
                let name = rename.as_ref().map_or(ident, |(_, name)| name);
                if self.dialect.has_libc_stand_in && ident == "libc" {
                    let prelude = prelude();
                    self.add(quote!(#vis use #prelude::libc as #name;), vec![name.to_string()]);
                } else {
                    self.add_named(item, name);
                }
            }
            Item::ForeignMod(block) => {
                let empty = syn::ItemForeignMod {
                    items: Vec::new(),
                    unsafety: Some(parse_quote!(unsafe)),
                    ..block.clone()
                };
                for foreign in &block.items {
                    let (syn::ForeignItem::Fn(syn::ForeignItemFn {
                        sig: syn::Signature { ident, .. }, ..
                    })
                    | syn::ForeignItem::Static(syn::ForeignItemStatic { ident, .. })
                    | syn::ForeignItem::Type(syn::ForeignItemType { ident, .. })) = foreign
                    else {
                        continue;
                    };
                    let alone = syn::ItemForeignMod { items: vec![foreign.clone()], ..empty.clone() };
                    let index = self.add_named(&Item::ForeignMod(alone), ident);
                    self.items.add_foreign(index, &empty, foreign);
                }
            }
            Item::Impl(it) => match &it.trait_ {
                Some((of_trait, _)) => self.add_trait_impl(it, of_trait),
                None => self.add_inherent_impl(it),
            },
            Item::Const(it) if it.ident == "_" => {}
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. })
            | Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Union(syn::ItemUnion { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Type(syn::ItemType { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. }) => {
                let index = self.add_named(item, ident);
                self.items.add(index, item, is_in_body);
            }
            // Macros have done their work.
            _ => return,
        }
        visit::visit_item(self, item);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let (parts, items) = (self.parts.len(), self.items.list.len());
        self.parts.push(Part::always("const _: () = {\n"));
        self.bodies += 1;
        visit::visit_block(self, block);
        self.bodies -= 1;
        self.parts.push(Part::always("};\n"));
        if self.items.list.len() == items {
            self.parts.truncate(parts);
        }
    }
}

fn is_prelude_import(item: &Item) -> bool {
    matches!(item, Item::Use(it) if attribute(&it.attrs, "prelude_import").is_some())
}
