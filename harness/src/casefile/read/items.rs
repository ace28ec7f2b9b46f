//! The items of parsed files, in file order, and the modules and imports that name them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use syn::ext::IdentExt;
use syn::{Attribute, ForeignItem, Ident, ImplItem, UseTree};

use super::attributes::{AttributeSite, Marks};
use super::cfg::{self, Holds};
use super::error::SpannedError;
use crate::model::{Location, Result, Source, Target};

/// An index into `Items::all`.
pub type ItemId = usize;
/// An index into `Items::modules`.
pub type ModuleId = usize;

pub struct Item<'a> {
    pub name: String,
    pub ident: &'a Ident,
    pub kind: CaseItemKind<'a>,
    pub marks: Marks,
    pub module: ModuleId,
    /// Another item has its name, under a `cfg` that suits the target as well or better.
    pub shadowed: bool,
}

#[derive(Clone, Copy)]
pub enum CaseItemKind<'a> {
    Struct(&'a syn::ItemStruct),
    Union(&'a syn::ItemUnion),
    Enum(&'a syn::ItemEnum),
    Alias(&'a syn::ItemType),
    /// `extern { type T; }`
    Opaque,
    Constant(&'a syn::ItemConst),
    /// A static that C can name. Only the callbacks that it reaches are checked.
    Variable(&'a syn::Type),
    Function {
        signature: &'a syn::Signature,
        abi: Option<&'a syn::Abi>,
        owner: Option<&'a syn::ItemImpl>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    Types,
    Values,
}

#[derive(Clone, Copy)]
pub enum NameTarget {
    Item(ItemId),
    Module(ModuleId),
}

pub struct CaseModule<'a> {
    pub source: &'a Arc<Source>,
    pub parent: Option<ModuleId>,
    /// `a::b::`, or nothing for a file.
    pub prefix: String,
    /// Each name, and whether its declaration is surely compiled.
    pub declared: HashMap<(Namespace, String), (NameTarget, Holds)>,
    pub imports: HashMap<String, (Vec<String>, Holds)>,
    /// Those that suit the target best come first.
    pub globs: Vec<(Vec<String>, Holds)>,
}

pub struct CaseItems<'a> {
    pub all: Vec<Item<'a>>,
    pub modules: Vec<CaseModule<'a>>,
    /// The top module of each file. The first may use the names of the rest.
    pub files: Vec<ModuleId>,
    /// The macros that are called where an item could stand.
    pub macros: Vec<String>,
    pub target: Target,
}

pub fn name_of(ident: &Ident) -> String {
    ident.unraw().to_string()
}

pub fn segments(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| name_of(&segment.ident)).collect()
}

pub fn path_text(path: &syn::Path) -> String {
    segments(path).join("::")
}

impl<'a> CaseItems<'a> {
    pub fn collect(files: &'a [(Arc<Source>, syn::File)], target: Target) -> Result<CaseItems<'a>> {
        let mut items =
            CaseItems { all: Vec::new(), modules: Vec::new(), files: Vec::new(), macros: Vec::new(), target };
        for (source, file) in files {
            let module = items.open(source, None, String::new());
            items.files.push(module);
            for item in &file.items {
                items.add(item, module, Holds::Yes).map_err(|fault| fault.within(source))?;
            }
        }
        items.settle_names();
        Ok(items)
    }

    /// Marks the items that have lost their name to another item, or to an import.
    fn settle_names(&mut self) {
        for CaseModule { declared, imports, globs, .. } in &mut self.modules {
            globs.sort_by_key(|(_, holds)| Reverse(*holds));
            let is_imported = |name| imports.get(name).is_some_and(|(_, holds)| *holds > Holds::Elsewhere);
            let lost: Vec<_> = declared
                .iter()
                .filter(|(key, it)| it.1 == Holds::Elsewhere && is_imported(&key.1))
                .map(|(key, _)| key.clone())
                .collect();
            declared.retain(|key, _| !lost.contains(key));
        }
        for (id, item) in self.all.iter_mut().enumerate() {
            let Some(namespace) = item.kind.namespace() else { continue };
            let winner = self.modules[item.module].declared.get(&(namespace, item.name.clone()));
            item.shadowed = !matches!(winner, Some((NameTarget::Item(winner), _)) if *winner == id);
        }
    }

    fn add_macro(&mut self, call: &syn::Macro, attributes: &[Attribute], module: ModuleId, outer: Holds) {
        if outer != Holds::No && cfg::enabled(attributes, self.target) != Holds::No {
            self.macros.push(format!("{}{}!", self.modules[module].prefix, path_text(&call.path)));
        }
    }

    pub fn source(&self, id: ItemId) -> &'a Arc<Source> {
        self.modules[self.all[id].module].source
    }

    pub fn location(&self, id: ItemId) -> Location {
        Location { source: self.source(id).clone(), span: self.all[id].ident.span().byte_range() }
    }

    fn open(&mut self, source: &'a Arc<Source>, parent: Option<ModuleId>, prefix: String) -> ModuleId {
        let (declared, imports, globs) = Default::default();
        self.modules.push(CaseModule { source, parent, prefix, declared, imports, globs });
        self.modules.len() - 1
    }

    fn add(&mut self, item: &'a syn::Item, module: ModuleId, outer: Holds) -> Result<(), SpannedError> {
        let target = self.target;
        let within = |attributes| outer.min(cfg::enabled(attributes, target));
        let (ident, attributes, kind) = match item {
            syn::Item::Struct(it) => (&it.ident, &it.attrs, CaseItemKind::Struct(it)),
            syn::Item::Union(it) => (&it.ident, &it.attrs, CaseItemKind::Union(it)),
            syn::Item::Enum(it) => (&it.ident, &it.attrs, CaseItemKind::Enum(it)),
            syn::Item::Type(it) => (&it.ident, &it.attrs, CaseItemKind::Alias(it)),
            syn::Item::Const(it) if it.ident != "_" => (&it.ident, &it.attrs, CaseItemKind::Constant(it)),
            syn::Item::Fn(syn::ItemFn { sig, attrs, .. }) => (
                &sig.ident,
                attrs,
                CaseItemKind::Function { signature: sig, abi: sig.abi.as_ref(), owner: None },
            ),
            syn::Item::Static(it) if it.attrs.iter().any(exports) => {
                (&it.ident, &it.attrs, CaseItemKind::Variable(&it.ty))
            }
            syn::Item::Macro(it) if it.ident.is_none() => {
                self.add_macro(&it.mac, &it.attrs, module, outer);
                return Ok(());
            }
            syn::Item::ForeignMod(block) => return self.add_foreign(block, module, within(&block.attrs)),
            syn::Item::Impl(block) => return self.add_methods(block, module, within(&block.attrs)),
            syn::Item::Mod(inner) => return self.add_module(inner, module, within(&inner.attrs)),
            syn::Item::Use(import) if within(&import.attrs) != Holds::No => {
                self.modules[module].import(&import.tree, &mut Vec::new(), within(&import.attrs));
                return Ok(());
            }
            syn::Item::Verbatim(tokens) => return Err(malformed(tokens)),
            _ => return Ok(()),
        };
        self.declare(ident, attributes, kind, module, outer)
    }

    fn add_foreign(
        &mut self,
        block: &'a syn::ItemForeignMod,
        module: ModuleId,
        holds: Holds,
    ) -> Result<(), SpannedError> {
        Marks::read(&block.attrs, AttributeSite::Other, self.target)?;
        block.items.iter().try_for_each(|item| match item {
            ForeignItem::Fn(it) => {
                let kind = CaseItemKind::Function { signature: &it.sig, abi: Some(&block.abi), owner: None };
                self.declare(&it.sig.ident, &it.attrs, kind, module, holds)
            }
            ForeignItem::Type(it) => self.declare(&it.ident, &it.attrs, CaseItemKind::Opaque, module, holds),
            ForeignItem::Static(it) => {
                self.declare(&it.ident, &it.attrs, CaseItemKind::Variable(&it.ty), module, holds)
            }
            ForeignItem::Macro(it) => {
                self.add_macro(&it.mac, &it.attrs, module, holds);
                Ok(())
            }
            ForeignItem::Verbatim(tokens) => Err(malformed(tokens)),
            _ => Ok(()),
        })
    }

    /// Of an `impl`, only the `extern` functions matter.
    fn add_methods(
        &mut self,
        block: &'a syn::ItemImpl,
        module: ModuleId,
        holds: Holds,
    ) -> Result<(), SpannedError> {
        block.items.iter().try_for_each(|item| match item {
            ImplItem::Fn(syn::ImplItemFn { sig, attrs, .. }) if sig.abi.is_some() => {
                let kind =
                    CaseItemKind::Function { signature: sig, abi: sig.abi.as_ref(), owner: Some(block) };
                self.declare(&sig.ident, attrs, kind, module, holds)
            }
            ImplItem::Macro(it) => {
                self.add_macro(&it.mac, &it.attrs, module, holds);
                Ok(())
            }
            _ => Ok(()),
        })
    }

    fn add_module(
        &mut self,
        inner: &'a syn::ItemMod,
        parent: ModuleId,
        holds: Holds,
    ) -> Result<(), SpannedError> {
        let Some((_, content)) = inner.content.as_ref().filter(|_| holds != Holds::No) else { return Ok(()) };
        let CaseModule { source, prefix, .. } = &self.modules[parent];
        let module = self.open(source, Some(parent), format!("{prefix}{}::", name_of(&inner.ident)));
        self.modules[parent].bind(Namespace::Types, &inner.ident, NameTarget::Module(module), holds)?;
        content.iter().try_for_each(|item| self.add(item, module, Holds::Yes))
    }

    fn declare(
        &mut self,
        ident: &'a Ident,
        attributes: &[Attribute],
        kind: CaseItemKind<'a>,
        module: ModuleId,
        outer: Holds,
    ) -> Result<(), SpannedError> {
        let holds = outer.min(cfg::enabled(attributes, self.target));
        if holds == Holds::No {
            return Ok(());
        }
        let place = match kind {
            CaseItemKind::Struct(_) => AttributeSite::Struct,
            CaseItemKind::Union(_) => AttributeSite::Union,
            CaseItemKind::Enum(_) => AttributeSite::Enum,
            CaseItemKind::Function { .. } => AttributeSite::Function,
            _ => AttributeSite::Other,
        };
        let marks = Marks::read(attributes, place, self.target)?;
        if let Some(namespace) = kind.namespace() {
            self.modules[module].bind(namespace, ident, NameTarget::Item(self.all.len()), holds)?;
        }
        self.all.push(Item { name: name_of(ident), ident, kind, marks, module, shadowed: false });
        Ok(())
    }
}

impl CaseItemKind<'_> {
    fn namespace(self) -> Option<Namespace> {
        match self {
            CaseItemKind::Function { owner: Some(_), .. } => None,
            CaseItemKind::Function { .. } | CaseItemKind::Constant(_) | CaseItemKind::Variable(_) => {
                Some(Namespace::Values)
            }
            _ => Some(Namespace::Types),
        }
    }
}

/// `no_mangle` or `export_name`, bare or inside `unsafe(...)`.
fn exports(attribute: &Attribute) -> bool {
    ["no_mangle", "export_name", "unsafe"].iter().any(|name| attribute.path().is_ident(name))
}

/// syn hands over as bare tokens what rustc would refuse, such as a function with no body.
fn malformed(tokens: &proc_macro2::TokenStream) -> SpannedError {
    let message = "this item is malformed; a function has a body outside an `extern` block, and none inside";
    SpannedError::syntax(syn::spanned::Spanned::span(tokens), message)
}

impl CaseModule<'_> {
    /// The declaration that suits the target best gets the name, and of equals the first.
    fn bind(
        &mut self,
        namespace: Namespace,
        ident: &Ident,
        binding: NameTarget,
        holds: Holds,
    ) -> Result<(), SpannedError> {
        let key = (namespace, name_of(ident));
        match self.declared.get(&key) {
            Some((_, Holds::Yes)) if holds == Holds::Yes => {
                return Err(SpannedError::duplicate(ident.span(), &key.1));
            }
            Some((_, earlier)) if *earlier >= holds => {}
            _ => drop(self.declared.insert(key, (binding, holds))),
        }
        Ok(())
    }

    fn import(&mut self, tree: &UseTree, path: &mut Vec<String>, holds: Holds) {
        let (original, rename) = match tree {
            UseTree::Name(it) => (&it.ident, None),
            UseTree::Rename(it) => (&it.ident, Some(name_of(&it.rename))),
            UseTree::Glob(_) => return self.globs.push((path.clone(), holds)),
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(tree, path, holds));
            }
            UseTree::Path(it) => {
                path.push(name_of(&it.ident));
                self.import(&it.tree, path, holds);
                path.pop();
                return;
            }
        };
        let mut full = path.clone();
        full.extend((original != "self").then(|| name_of(original)));
        // An import such as `use libc;` adds no name, so it is ignored.
        if let Some(name) = rename.or_else(|| full.last().cloned()).filter(|name| full.first() != Some(name))
            && self.imports.get(&name).is_none_or(|(_, earlier)| *earlier < holds)
        {
            self.imports.insert(name, (full, holds));
        }
    }
}

impl<'a> Item<'a> {
    pub fn is_type(&self) -> bool {
        self.kind.namespace() == Some(Namespace::Types)
    }

    /// Whether it has parameters other than lifetimes.
    pub fn is_generic(&self) -> bool {
        let generic = |generics: &syn::Generics| generics.lifetimes().count() < generics.params.len();
        match self.kind {
            CaseItemKind::Struct(it) => generic(&it.generics),
            CaseItemKind::Union(it) => generic(&it.generics),
            CaseItemKind::Enum(it) => generic(&it.generics),
            CaseItemKind::Alias(it) => generic(&it.generics),
            CaseItemKind::Opaque | CaseItemKind::Constant(_) | CaseItemKind::Variable(_) => false,
            CaseItemKind::Function { signature, owner, .. } => {
                generic(&signature.generics) || owner.is_some_and(|block| generic(&block.generics))
            }
        }
    }

    /// The name, after that of its `impl` if it has one.
    pub fn name_in_module(&self) -> String {
        match self.kind {
            CaseItemKind::Function { owner: Some(block), .. }
                if let syn::Type::Path(ty) = &*block.self_ty =>
            {
                format!("{}::{}", path_text(&ty.path), self.name)
            }
            _ => self.name.clone(),
        }
    }
}
