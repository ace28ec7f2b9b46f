//! .NET assemblies: their methods, and the layouts of the types that those pass. Nothing here needs .NET.
//!
//! ```text
//! App.dll --> read --> Assembly --> Layouts --> Layout       as managed code holds a type
//!                                      ^   '--> NativeCall   as a P/Invoke passes its values
//!     framework.txt, Other.dll --> loader
//! ```
//!
//! [`Assembly::open`] decodes the whole file at once, so every sign of damage is an error there.
//! It gives each [`Method`] with its token and [`Signature`], whose [`Type`]s are only names.
//!
//! A [`Build`] is the assemblies of a DLL, a folder or a package, and [`Sources`] finds their methods in C#.
//!
//! [`Layouts`] finds what a name stands for, and lays it out as one [`Runtime`] would. A [`LayoutError`] is
//! about one type, and is the reason to skip the methods that pass it.
//!
//! ```text
//! let assembly = Assembly::open(path)?;
//! let mut layouts = Layouts::new(&assembly, Runtime::CoreClr, 4);
//! for method in assembly.methods.iter().filter(|method| method.arity == (0, 0)) {
//!     match &method.import {
//!         Some(_) => layouts.native_call(method),
//!         None => method.signature.params.iter().map(|ty| layouts.managed(ty)),
//!     }
//! }
//! ```
//!
//! A [`Layout`] is at most `MAX_NESTING` deep, and has at most `MAX_FIELDS` fields when it is written out in
//! full, so a walk over one may recurse. Pointers are not followed until they are asked for.

mod build;
mod csharp;
mod definition;
mod error;
#[cfg(any(test, fuzzing))]
mod exercise;
mod files;
mod framework;
mod generated;
mod instances;
mod layout;
mod libraries;
mod loader;
mod marshal;
mod method;
mod package;
mod passing;
mod placement;
mod read;
mod sources;
#[cfg(test)]
mod tests;
mod types;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use build::Build;
pub use csharp::{CSharpMethod, Spelled, identifier};
pub use definition::{Arrangement, Category, Definition, Field};
pub use error::LayoutError;
#[cfg(any(test, fuzzing))]
pub use exercise::exercise;
use files::Files;
pub use instances::Instance;
pub use layout::{Layout, Layouts, Placed, Pointee, Runtime, Shape, View};
pub use libraries::{Presence, SelectedImports};
pub use marshal::NativeCall;
pub use method::{
    CharSet, Delegate, Import, LibraryImport, MarshalAs, Method, NativeType, OwnerKind, Parameter, Platform,
};
pub use sources::Sources;
pub use types::{Convention, Named, Primitive, Signature, Type, TypeName};

use crate::model::{Error, FileKind, Result, bail};

#[derive(Debug, Default)]
pub struct Assembly {
    /// As the user gave it. The assemblies that this one refers to are looked for beside it.
    pub path: PathBuf,
    /// Its simple name, such as `System.Private.CoreLib`.
    pub name: Arc<str>,
    /// In the order of their tokens.
    pub methods: Vec<Arc<Method>>,
    /// Whether it has `[assembly: DisableRuntimeMarshalling]`.
    pub disables_marshalling: bool,
    files: Files,
    /// Empty if it has none.
    embedded_pdb: Vec<u8>,
    pdb_id: Option<Vec<u8>>,
    /// Those that its code makes.
    delegates: Vec<Delegate>,
    /// By their full names.
    definitions: HashMap<String, Arc<Definition>>,
    /// The assembly to which each forwarded type has moved, by the type's full name.
    forwards: HashMap<String, Arc<str>>,
    /// The generic types that its code names, with their arguments as written.
    named_types: Vec<Arc<Named>>,
    /// The same for generic methods, and for the methods of other assemblies' generic types.
    named_methods: Vec<Instance>,
}

impl Assembly {
    pub fn open(path: &Path) -> Result<Assembly> {
        Assembly::open_in(&Files::Disk, path)
    }

    fn open_in(files: &Files, path: &Path) -> Result<Assembly> {
        match Assembly::parse(&files.read(path).map_err(|error| Error::unreadable(path, error))?) {
            Ok(assembly) => Ok(Assembly { path: path.to_owned(), files: files.clone(), ..assembly }),
            Err(cause) => bail!("cannot read {} as a .NET assembly: {cause}", path.display()),
        }
    }

    /// With no path, it finds no other assemblies.
    pub fn parse(bytes: &[u8]) -> Result<Assembly> {
        read::assembly(bytes)
    }

    /// Whether a path is meant as an assembly, by its extension.
    pub fn is_named_by(path: &Path) -> bool {
        FileKind::of(path) == Some(FileKind::Assembly)
    }

    /// Whether a name is that of one of the framework's types, and not a namesake's.
    pub fn takes_from_framework(&self, name: &TypeName) -> bool {
        match name.assembly == self.name {
            true => *self.name == *framework::CORE_LIBRARY,
            false => framework::has_assembly(&name.assembly),
        }
    }

    /// Its P/Invokes.
    pub fn imports(&self) -> impl Iterator<Item = (&Arc<Method>, &Import)> {
        self.methods.iter().filter_map(|method| Some((method, method.import.as_ref()?)))
    }

    /// Its P/Invokes and its exports.
    pub fn linked(&self) -> impl Iterator<Item = &Arc<Method>> {
        self.methods.iter().filter(|method| method.import.is_some() || method.export.is_some())
    }

    fn method(&self, token: u32) -> Option<&Arc<Method>> {
        self.methods.get(self.methods.binary_search_by_key(&token, |method| method.token).ok()?)
    }
}
