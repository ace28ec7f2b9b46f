//! What a path means, through modules, imports and globs. Visibility is not checked.

use std::collections::{HashMap, HashSet};

use super::items::{CaseItemKind, CaseItems, ItemId, ModuleId, NameTarget, Namespace, segments};
use super::library::{self, LibraryItem};
use crate::model::limits::MAX_NESTING;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    Item(ItemId),
    Library(LibraryItem),
    /// A member of a declared type, such as a variant or an associated constant.
    Associated,
    /// A path to something outside the file. A path of one segment is a name that was not found.
    Outside(Vec<String>),
}

pub struct Names<'a> {
    items: &'a CaseItems<'a>,
    /// The modules that each module takes every name from.
    globs: Vec<Vec<ModuleId>>,
    /// Every name that is declared or imported, so that other names need no search through globs.
    known: HashSet<&'a str>,
}

/// Where a path ends.
enum End {
    Module(ModuleId),
    Other(Meaning),
}

impl<'a> Names<'a> {
    pub fn new(items: &'a CaseItems<'a>) -> Names<'a> {
        let modules = items.modules.iter();
        let known = modules.flat_map(|it| it.declared.keys().map(|(_, name)| name).chain(it.imports.keys()));
        let mut names = Names { items, globs: Vec::new(), known: known.map(String::as_str).collect() };
        for (id, module) in items.modules.iter().enumerate() {
            let ends = module.globs.iter().map(|(path, _)| names.walk(id, path.clone(), Namespace::Types));
            let inner = ends.filter_map(|end| if let End::Module(it) = end { Some(it) } else { None });
            let mut globs: Vec<_> = inner.collect();
            if id == 0 {
                globs.extend(items.files.iter().skip(1));
            }
            names.globs.push(globs);
        }
        names
    }

    /// What `path` means where `user` is declared.
    pub fn find(&self, user: ItemId, path: &syn::Path, namespace: Namespace) -> Meaning {
        let item = &self.items.all[user];
        let mut path = segments(path);
        if path.first().is_some_and(|first| first == "Self") {
            match item.kind {
                _ if path.len() > 1 => return Meaning::Associated,
                CaseItemKind::Struct(_) | CaseItemKind::Union(_) | CaseItemKind::Enum(_) => {
                    return Meaning::Item(user);
                }
                CaseItemKind::Function { owner: Some(block), .. } => match &*block.self_ty {
                    syn::Type::Path(ty) => path = segments(&ty.path),
                    _ => return Meaning::Associated,
                },
                _ => {}
            }
        }
        match self.walk(item.module, path.clone(), namespace) {
            End::Other(meaning) => meaning,
            End::Module(_) => outside(path),
        }
    }

    fn walk(&self, mut module: ModuleId, mut rest: Vec<String>, namespace: Namespace) -> End {
        let modules = &self.items.modules;
        rest.reverse();
        let mut imports_followed = 0;
        // The file may be a module of a larger crate, whose other modules are not here to walk.
        let mut from_crate = false;
        while let Some(name) = rest.pop() {
            match &*name {
                "self" => {}
                "super" => {
                    from_crate |= modules[module].parent.is_none();
                    module = modules[module].parent.unwrap_or(module);
                }
                "crate" => {
                    from_crate = true;
                    module = std::iter::successors(Some(module), |&it| modules[it].parent)
                        .last()
                        .unwrap_or(module);
                }
                _ => {
                    let key = (if rest.is_empty() { namespace } else { Namespace::Types }, name);
                    let home = self.home(module, &key).unwrap_or(module);
                    match (modules[home].declared.get(&key), modules[home].imports.get(&key.1)) {
                        (Some((NameTarget::Module(inner), _)), _) => module = *inner,
                        (Some((NameTarget::Item(id), _)), _) if rest.is_empty() => {
                            return End::Other(Meaning::Item(*id));
                        }
                        (Some(_), _) => return End::Other(Meaning::Associated),
                        (None, Some((path, _))) if imports_followed < MAX_NESTING => {
                            imports_followed += 1;
                            module = home;
                            rest.extend(path.iter().rev().cloned());
                        }
                        _ if from_crate && !rest.is_empty() => {}
                        _ => {
                            rest.push(key.1);
                            rest.extend(from_crate.then(|| "crate".to_owned()));
                            rest.reverse();
                            return End::Other(outside(rest));
                        }
                    }
                }
            }
        }
        End::Module(module)
    }

    /// The nearest module that has the name: this one, or one that its globs lead to.
    fn home(&self, module: ModuleId, key: &(Namespace, String)) -> Option<ModuleId> {
        let has = |id: &ModuleId| {
            let module = &self.items.modules[*id];
            module.declared.contains_key(key) || module.imports.contains_key(&key.1)
        };
        if !self.known.contains(&*key.1) || has(&module) {
            return None;
        }
        let (mut queue, mut seen) = (std::collections::VecDeque::from([module]), HashSet::new());
        while let Some(next) = queue.pop_front() {
            let globs = self.globs.get(next).map_or(&[][..], Vec::as_slice);
            if let Some(home) = globs.iter().copied().find(has) {
                return Some(home);
            }
            queue.extend(globs.iter().filter(|&&id| seen.insert(id)));
        }
        None
    }
}

fn outside(path: Vec<String>) -> Meaning {
    library::find(&path).map_or(Meaning::Outside(path), Meaning::Library)
}

/// What reports call each item: its name, or its path where two items share a name.
pub fn subject_names(items: &CaseItems) -> Vec<String> {
    let mut uses = HashMap::<&str, usize>::new();
    for item in items.all.iter().filter(|item| !item.shadowed) {
        *uses.entry(&item.name).or_default() += 1;
    }
    let name = |item: &super::items::Item| match uses.get(&*item.name) {
        Some(1) => item.name.clone(),
        _ => format!("{}{}", items.modules[item.module].prefix, item.name_in_module()),
    };
    items.all.iter().map(name).collect()
}
