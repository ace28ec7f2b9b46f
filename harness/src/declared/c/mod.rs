//! The front end for C and C++ headers.
//!
//! ```text
//! api.h --clang -E--> code and macros --libclang--> items, outline --clang -g--> types and values
//! ```

mod absent;
mod bindgen;
mod cpp;
mod items;
mod lenient;
mod library;
mod macros;
mod measure;
mod mentions;
mod names;
pub mod order;
mod preprocess;
mod probes;
mod public;
mod reading;
mod split;
mod stand_in;
mod tokens;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::DeclaredError;
use super::front_end::{Absence, FrontEnd, Item, Measured, ProbeRequest, Quantity, Scope, Written};
use super::graph::Types;
use super::outline::{Insertion, Outline, Part};
use crate::casefile::is_cpp_header;
use crate::libclang::Libclang;
use crate::model::Source;
use crate::model::limits::MAX_FIELDS;
use crate::probe::{CWriter, Namespace};
use crate::toolchain::{ClangFlag, Libc, Purpose, Toolchain};
pub use bindgen::Generated;
use items::Items;
pub use library::{Library, Wanted};
use macros::marked;
use mentions::mentions;
use preprocess::{HeaderFile, Line, Preprocessed};
use reading::{Depth, Reading};
use stand_in::StandIn;

/// Probes name private types and members too.
const CPP_FLAGS: [&str; 3] = ["-x", "c++", "-fno-access-control"];

/// A header as one clang reads it.
pub struct Header {
    name: String,
    /// With those of the user's flags that still matter after preprocessing.
    toolchain: Toolchain,
    libclang: Libclang,
    libclang_flags: Vec<String>,
    is_cpp: bool,
    items: Items,
    files: Vec<Arc<Source>>,
    /// The declarations, then the macros.
    outline: Outline,
    /// The parts before it serve the probes.
    first_declaration: usize,
    /// The last part that is a declaration, and the last of all.
    last_declaration: usize,
    last_macro: usize,
    /// The declarations whose types are too large to write out.
    monsters: Vec<usize>,
    stand_in: Option<StandIn>,
    /// Where libclang finds an error that clang does not.
    disagreement: Option<String>,
}

impl Header {
    pub fn read(path: &Path, clang: &Toolchain, user_flags: &[String]) -> Result<Header, DeclaredError> {
        let is_cpp = is_cpp(path, user_flags);
        let libc = clang.libc(user_flags)?;
        let file = HeaderFile::open(path, clang, user_flags, &libc, is_cpp)?;
        let text = Preprocessed::of(&file.preprocess()?, Path::to_owned);
        let reading = Reading::of(&path.display().to_string(), text, (clang, user_flags), Depth::All, is_cpp);
        if !reading.as_ref().is_ok_and(|it| it.is_accepted) {
            file.compile()?;
        }
        let mut reading = reading?;
        let disagreement = reading.error.take();
        Ok(Header { disagreement, ..Header::new(path, (clang, user_flags, &libc), reading, |_| true) })
    }

    /// The macros of those lines that are public may be constants.
    fn new(
        path: &Path,
        (clang, user_flags, libc): (&Toolchain, &[String], &Libc),
        Reading { text, declarations, expansions, libclang, libclang_flags, is_cpp, .. }: Reading,
        is_public: impl Fn(&Line) -> bool,
    ) -> Header {
        let stand_in = StandIn::of(&text, &declarations, libc, clang.target());
        let (mut parts, mut monsters) = (vec![Part::always(CWriter::prelude(Namespace::User))], Vec::new());
        if is_cpp {
            parts.push(Part::always(cpp::PRELUDE));
        }
        let (mut items, first_declaration) = (Items::default(), parts.len());
        for declaration in declarations {
            if declaration.fields > MAX_FIELDS {
                monsters.push(parts.len());
            }
            parts.push(declaration.part);
            declaration.names.into_iter().for_each(|name| items.declare(text.line_at(name.offset), name));
        }
        let last_declaration = parts.len() - 1;
        for defined in &text.macros {
            if is_public(&defined.line) {
                items.define(defined, expansions.get(&defined.name));
            }
            parts.push(defined.part());
        }
        Header {
            name: path.display().to_string(),
            toolchain: clang.after_preprocessing(user_flags).with_flags(if is_cpp {
                &CPP_FLAGS[..]
            } else {
                &[]
            }),
            libclang,
            libclang_flags,
            is_cpp,
            items,
            files: text.files,
            last_macro: parts.len() - 1,
            outline: Outline::new(parts),
            first_declaration,
            last_declaration,
            monsters,
            stand_in,
            disagreement: None,
        }
    }

    /// Whether it declares one, outside system headers.
    pub fn has_functions(&self) -> bool {
        self.items().iter().any(|it| it.is_function() && it.scope != Scope::System)
    }

    /// Whether the header itself tests for C++, and so may declare something else there.
    pub fn knows_of_cpp(&self) -> bool {
        self.files.first().is_some_and(|it| it.text.contains("__cplusplus"))
    }

    /// What the report must say of the libc and the libclang that it was read with.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let of_libc = self.stand_in.as_ref().map(|it| it.remark(self.toolchain.target()));
        of_libc.into_iter().chain(self.disagreement.clone())
    }

    fn after_declarations(&self, text: String) -> Insertion {
        Insertion { after: self.last_declaration, mentions: mentions(&text), text }
    }

    /// Source text that uses an item, placed where the item is in scope.
    fn using(&self, item: usize, text: String) -> Insertion {
        let (name, is_constant) = (&self.items()[item].name, self.items()[item].is_constant());
        let mut mentions = [mentions(name), mentions(&text)].concat();
        if is_constant {
            mentions.push(marked(name));
        }
        Insertion { after: if is_constant { self.last_macro } else { self.last_declaration }, text, mentions }
    }
}

impl FrontEnd for Header {
    fn name(&self) -> &str {
        &self.name
    }

    fn language(&self) -> &'static str {
        if self.is_cpp { "C++" } else { "C" }
    }

    fn toolchain(&self) -> &Toolchain {
        &self.toolchain
    }

    fn items(&self) -> &[Item] {
        &self.items.list
    }

    fn absences(&self, symbols: &HashSet<&str>) -> HashMap<String, Absence> {
        absent::explain(&self.files, symbols)
    }

    fn measure(&self, wanted: &[usize]) -> Result<Measured, DeclaredError> {
        measure::run(self, wanted)
    }

    fn write(&self, measured: &Measured, request: &ProbeRequest) -> Result<Option<Written>, String> {
        probes::write(self, &measured.types, request).map(Some)
    }

    fn excerpt(&self, types: &Types, item: usize, quantity: Option<&Quantity>) -> Option<Insertion> {
        probes::excerpt(self, types, item, quantity)
    }
}

/// `-x` decides, or else a standard of C++'s or the file's extension does.
fn is_cpp(path: &Path, flags: &[String]) -> bool {
    let flags = ClangFlag::all(flags);
    let language = flags.iter().rfind(|flag| flag.purpose == Purpose::Language);
    language.map_or(is_cpp_header(path) || flags.iter().any(ClangFlag::asks_for_cpp), ClangFlag::asks_for_cpp)
}
