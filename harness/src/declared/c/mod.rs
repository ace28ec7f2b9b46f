//! The front end for C headers.
//!
//! ```text
//! api.h --preprocess--> code and macros --parse--> items, outline --measure--> types and values
//! ```

mod absent;
mod keywords;
mod lenient;
mod library;
mod measure;
mod mentions;
mod parse;
mod preprocess;
mod probes;
mod public;
mod stand_in;
mod tokens;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::DeclaredError;
use super::front_end::{Absence, FrontEnd, Item, ItemKind, Measured, ProbeRequest, Quantity, Scope, Written};
use super::graph::Types;
use super::outline::{Insertion, Outline, Part};
use crate::model::Source;
use crate::model::limits::{Limit, MAX_FIELDS};
use crate::probe::{CWriter, Namespace};
use crate::toolchain::{Libc, Toolchain};
pub use library::Library;
use mentions::mentions;
use parse::{Declaration, Name, Role};
use preprocess::{Line, Macro, Preprocessed};
use stand_in::StandIn;

/// A header as one clang reads it.
pub struct Header {
    name: String,
    /// With those of the user's flags that still matter after preprocessing.
    toolchain: Toolchain,
    items: Vec<Item>,
    files: Vec<Arc<Source>>,
    /// The declarations, then the macros. A macro's name is marked, so that no declaration needs it.
    outline: Outline,
    /// The last part that is a declaration, and the last of all.
    last_declaration: usize,
    last_macro: usize,
    /// The declarations whose types are too large to write out.
    monsters: Vec<usize>,
    stand_in: Option<StandIn>,
}

/// What bindgen is given.
pub struct Extract {
    pub text: String,
    pub flags: Vec<String>,
    /// The items that it must not see, each with the reason.
    pub withheld: HashMap<String, String>,
}

impl Header {
    pub fn read(path: &Path, clang: &Toolchain, user_flags: &[String]) -> Result<Header, DeclaredError> {
        let libc = clang.libc(user_flags)?;
        let text = Preprocessed::of(&preprocess::run(path, clang, user_flags, &libc)?, Path::to_owned);
        let declarations = parse::declarations(&text.code);
        Ok(Header::new(path, (clang, user_flags, &libc), &text, declarations, |_| true))
    }

    /// The macros of those lines that are public may be constants.
    fn new(
        path: &Path,
        (clang, user_flags, libc): (&Toolchain, &[String], &Libc),
        text: &Preprocessed,
        declarations: Vec<Declaration>,
        is_public: impl Fn(&Line) -> bool,
    ) -> Header {
        let stand_in = StandIn::of(text, &declarations, libc, clang.target());
        let (mut parts, mut monsters) = (vec![Part::always(CWriter::prelude(Namespace::User))], Vec::new());
        let mut items = Items::default();
        for declaration in declarations {
            monsters.extend((declaration.fields > MAX_FIELDS).then_some(parts.len()));
            parts.push(declaration.part);
            declaration.names.into_iter().for_each(|name| items.declare(text.line_at(name.offset), name));
        }
        let last_declaration = parts.len() - 1;
        for defined in &text.macros {
            if is_public(&defined.line) {
                items.define(defined);
            }
            parts.push(macro_part(defined));
        }
        Header {
            name: path.display().to_string(),
            toolchain: clang.after_preprocessing(user_flags),
            items: items.list,
            files: text.files.clone(),
            last_macro: parts.len() - 1,
            outline: Outline::new(parts),
            last_declaration,
            monsters,
            stand_in,
        }
    }

    /// Whether it declares one, outside system headers.
    pub fn has_functions(&self) -> bool {
        self.items.iter().any(|it| it.is_function() && it.scope != Scope::System)
    }

    /// What the report must say of the libc that it was read with.
    pub fn remark(&self) -> Option<String> {
        Some(self.stand_in.as_ref()?.remark(self.toolchain.target()))
    }

    /// The items outside system headers, with the declarations that they need and nothing else.
    pub fn extract(&self) -> Extract {
        // libclang writes a type out in full to find an offset, which for these would never end.
        let mut outline = self.outline.clone();
        let reason = format!("it reaches a type that is past the limit of {}", Limit::Fields);
        let mut withheld = outline.remove(self.monsters.iter().map(|&part| (part, reason.clone())));
        let own = self.items.iter().filter(|item| item.scope == Scope::Declared);
        let names: Vec<String> = own.flat_map(|item| [item.name.clone(), marked(&item.name)]).collect();
        withheld.retain(|name, _| !name.starts_with('#'));
        Extract { text: outline.text_for(&names), flags: self.toolchain.libclang_flags(), withheld }
    }
}

impl FrontEnd for Header {
    fn name(&self) -> &str {
        &self.name
    }

    fn language(&self) -> &'static str {
        "C"
    }

    fn toolchain(&self) -> &Toolchain {
        &self.toolchain
    }

    fn items(&self) -> &[Item] {
        &self.items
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

/// Each name once.
#[derive(Default)]
struct Items {
    list: Vec<Item>,
    positions: HashMap<String, usize>,
}

impl Items {
    /// A later declaration may add a prototype or a label, or bring a system's function into the header.
    fn declare(&mut self, line: &Line, declared: Name) {
        let Name { name, role, is_static, is_initialised, label, wasm_names, .. } = declared;
        let kind = match role {
            Role::Function(params) => ItemKind::Function { params },
            Role::Variable if is_static && is_initialised => ItemKind::Constant,
            Role::Variable => ItemKind::Variable,
            Role::Enumerator => ItemKind::Enumerator,
        };
        let is_private = is_static && kind != ItemKind::Constant;
        let item = self.entry(&name, line, kind.clone());
        if matches!(&kind, ItemKind::Function { params } if params.iter().any(|it| !it.name.is_empty())) {
            item.kind = kind;
        }
        if is_private && item.scope == Scope::Declared {
            item.scope = Scope::Private;
        }
        item.symbols.splice(..usize::from(label.is_some()), label);
        item.symbols.extend(wasm_names);
    }

    /// A macro without parameters may be a constant. clang says whether it is.
    fn define(&mut self, Macro { name, definition, line }: &Macro) {
        let is_expression = definition.starts_with(' ') && is_balanced(definition);
        if is_expression && !definition.trim().is_empty() && !self.positions.contains_key(name) {
            self.entry(name, line, ItemKind::Constant);
        }
    }

    fn entry(&mut self, name: &str, line: &Line, kind: ItemKind) -> &mut Item {
        let scope = if line.is_system { Scope::System } else { Scope::Declared };
        let position = *self.positions.entry(name.to_owned()).or_insert(self.list.len());
        let located =
            |kind, symbols| Item { name: name.to_owned(), symbols, location: line.locate(name), kind, scope };
        match self.list.get_mut(position) {
            None => self.list.push(located(kind, vec![name.to_owned()])),
            Some(item) if item.scope == Scope::System && !line.is_system => {
                *item = located(item.kind.clone(), std::mem::take(&mut item.symbols));
            }
            Some(_) => {}
        }
        &mut self.list[position]
    }
}

fn marked(macro_name: &str) -> String {
    format!("#{macro_name}")
}

fn macro_part(Macro { name, definition, .. }: &Macro) -> Part {
    let words = mentions(definition);
    let macros: Vec<String> = words.iter().map(|word| marked(word.trim_start_matches("struct "))).collect();
    Part {
        text: format!("#define {name}{definition}\n"),
        declares: vec![marked(name)],
        mentions: [words, macros].concat(),
        ..Part::default()
    }
}

/// Whether an error in it would stay on its own line.
fn is_balanced(text: &str) -> bool {
    let mut depth = 0usize;
    for token in tokens::tokens(text) {
        depth = match &text[token.span] {
            "(" | "[" => depth + 1,
            ")" | "]" if depth > 0 => depth - 1,
            ")" | "]" | "{" | "}" | ";" => return false,
            _ => depth,
        };
    }
    depth == 0
}
