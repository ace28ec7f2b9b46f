//! The front end for Rust bindings.
//!
//! ```text
//! ffi.rs --expand---.
//!                    +--flatten--> items, outline --measure--> types and values
//! api.h --bindgen---'
//! ```
//!
//! rustc decides what a crate declares, and what its types are. Probes repeat a declaration's own
//! words, in its own scope.

mod expand;
mod flatten;
mod items;
mod linked;
mod locate;
mod measure;
mod probes;
mod syntax;
mod text;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::DeclaredError;
use super::front_end::{FrontEnd, Item, ItemKind, Measured, ProbeRequest, Quantity, Written};
use super::graph::Types;
use super::outline::{Insertion, Outline};
use crate::finding::Finding;
use crate::model::{Origin, Source};
use crate::package::CrateNote;
use crate::toolchain::Toolchain;
use flatten::{Flattener, Flavour};
use items::{Items, WrittenTypes};

/// rustc recurses once for each struct in a chain of pointers.
const STACK_BYTES: usize = 256 << 20;

/// Rust declarations as one rustc reads them.
pub struct Bindings {
    name: String,
    toolchain: Toolchain,
    items: Vec<Item>,
    spellings: Vec<WrittenTypes>,
    methods: HashSet<(String, String)>,
    own_constants: Vec<usize>,
    outline: Outline,
    /// Whether rustc has accepted the whole. If not, an item that does not compile is at fault itself.
    is_accepted: bool,
    /// The declarations that bindgen cannot have, by their positions in the header, each with the reason.
    withheld: HashMap<usize, String>,
    /// Those that concern the bindings as a whole.
    pub warnings: Vec<Finding>,
}

/// A crate's text, with no macro, `cfg` or other file left in it.
pub struct Expansion {
    /// What messages call the bindings.
    pub name: String,
    pub text: String,
    /// The files that it was made from.
    pub files: Vec<Arc<Source>>,
    pub dialect: Flavour,
    pub warnings: Vec<Finding>,
}

impl Bindings {
    /// A file that is the root of a crate, with no dependency but the C types of `libc`.
    pub fn of_file(path: &Path, rustc: &Toolchain) -> Result<Bindings, DeclaredError> {
        Bindings::of_expansion(expand::file(path, rustc)?, rustc)
    }

    /// A crate that Cargo has compiled.
    pub fn of_crate(
        note @ CrateNote { run, .. }: &CrateNote,
        rustc: &Toolchain,
    ) -> Result<Bindings, DeclaredError> {
        // The hash keeps a cached probe from outliving a dependency.
        let hash = format!("--cfg=wasm_abi_dependencies=\"{}\"", run.hash_of_dependencies());
        let rustc = rustc.with_dependencies(&[run.context_flags(), vec![hash]].concat())?;
        Bindings::of_expansion(expand::krate(note, &rustc)?, &rustc)
    }

    /// `text` is bindgen's output, which rustc may refuse in part.
    pub fn of_generated(
        text: &str,
        withheld: HashMap<usize, String>,
        rustc: &Toolchain,
    ) -> Result<Bindings, DeclaredError> {
        let (name, text) = ("bindgen's output".to_owned(), text.to_owned());
        let expansion =
            Expansion { name, text, files: Vec::new(), dialect: Flavour::default(), warnings: Vec::new() };
        Ok(Bindings { is_accepted: false, withheld, ..Bindings::of_expansion(expansion, rustc)? })
    }

    fn of_expansion(expansion: Expansion, rustc: &Toolchain) -> Result<Bindings, DeclaredError> {
        let Expansion { name, text, files, dialect, warnings } = expansion;
        let source =
            Arc::new(Source { name: format!("the expansion of {name}"), text, origin: Origin::User });
        let flat = source.with_syntax(|syntax::Crate(file)| Flattener::run(&file, dialect));
        let Flattener { parts, items, .. } =
            flat.map_err(|error| DeclaredError::Expansion { name: name.clone(), error })?;
        let Items { list: mut items, spellings, methods, own_constants, .. } = items;
        locate::locate(&mut items, spellings.iter().map(|it| parts[it.part].text.as_str()), &files);
        let (toolchain, outline) =
            (rustc.clone().with_variable("RUST_MIN_STACK", STACK_BYTES), Outline::new(parts));
        Ok(Bindings {
            name,
            toolchain,
            items,
            spellings,
            methods,
            own_constants,
            outline,
            is_accepted: true,
            withheld: HashMap::new(),
            warnings,
        })
    }
}

impl FrontEnd for Bindings {
    fn name(&self) -> &str {
        &self.name
    }

    fn language(&self) -> &'static str {
        "Rust"
    }

    fn toolchain(&self) -> &Toolchain {
        &self.toolchain
    }

    fn items(&self) -> &[Item] {
        &self.items
    }

    fn omission(&self, position: usize, item: &Item) -> Option<String> {
        let reason = self.withheld.get(&position).cloned();
        reason.or_else(|| match item.kind {
            ItemKind::Enumerator => {
                Some("bindgen's output has no constant that is named after it".to_owned())
            }
            _ => item.has_symbol().then(|| "bindgen leaves it out".to_owned()),
        })
    }

    fn measure(&self, wanted: &[usize]) -> Result<Measured, DeclaredError> {
        measure::run(self, wanted)
    }

    fn write(&self, measured: &Measured, request: &ProbeRequest) -> Result<Option<Written>, String> {
        probes::write(self, &measured.types, request)
    }

    fn excerpt(&self, types: &Types, item: usize, quantity: Option<&Quantity>) -> Option<Insertion> {
        probes::excerpt(self, types, item, quantity)
    }
}
