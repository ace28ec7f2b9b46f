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

mod csharp;
mod definition;
mod error;
#[cfg(any(test, fuzzing))]
mod exercise;
mod framework;
mod instances;
mod layout;
mod libraries;
mod loader;
mod marshal;
mod method;
mod passing;
mod placement;
mod read;
#[cfg(test)]
mod tests;
mod types;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use csharp::{CSharpMethod, Spelled, identifier};
pub use definition::{Arrangement, Category, Definition, Field};
pub use error::LayoutError;
#[cfg(any(test, fuzzing))]
pub use exercise::exercise;
pub use instances::Instance;
pub use layout::{Layout, Layouts, Placed, Pointee, Runtime, Shape, View};
pub use libraries::{Presence, SelectedImports};
pub use marshal::NativeCall;
pub use method::{CharSet, Import, MarshalAs, Method, NativeType, OwnerKind, Parameter};
pub use types::{Convention, Named, Primitive, Signature, Type, TypeName};

use crate::model::{Error, Result, bail};

/// Bytes in one file. `System.Private.CoreLib.dll` has 15 MiB.
const MAX_FILE: u64 = 256 << 20;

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
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_FILE + 1).read_to_end(&mut bytes));
        read.map_err(|error| Error::unreadable(path, error))?;
        match Assembly::parse(&bytes) {
            Ok(assembly) => Ok(Assembly { path: path.to_owned(), ..assembly }),
            Err(cause) => bail!("cannot read {} as a .NET assembly: {cause}", path.display()),
        }
    }

    /// With no path, it finds no other assemblies.
    pub fn parse(bytes: &[u8]) -> Result<Assembly> {
        if bytes.len() as u64 > MAX_FILE {
            bail!("it is past the limit of {} MiB", MAX_FILE >> 20);
        }
        read::assembly(bytes)
    }

    /// Whether a path is meant as an assembly, by its extension.
    pub fn is_named_by(path: &Path) -> bool {
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("dll") || it.eq_ignore_ascii_case("exe"))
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
}
