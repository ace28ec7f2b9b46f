//! What the archives and objects that a crate links define and call.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::notes::CrateNote;
use crate::model::{FileKind, Skipped, WasmType};
use crate::wasm::{InputContents, InputFile, SymbolKind, Unit, wasm_type};

#[derive(Default)]
pub struct Native {
    pub symbols: Vec<NativeSymbol>,
    /// The libraries that are asked for, and that no folder of the build has.
    pub missing: Vec<String>,
    /// The files and members that have no wasm signatures to read.
    pub unread: Vec<Skipped>,
    /// What each object defines, by its hash.
    pub(super) objects: HashMap<String, BTreeSet<String>>,
}

pub struct NativeSymbol {
    pub name: String,
    /// The wasm module that it is imported from, if that is not the linker's to choose.
    pub module: Option<String>,
    pub kind: NativeKind,
    /// If not, it is called.
    pub is_defined: bool,
    pub is_weak: bool,
    /// The source file that it is from, or else the archive with its member.
    pub origin: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NativeKind {
    Function(WasmType),
    Data,
}

impl Native {
    /// `sources` names the source of each object that the build has compiled, by the object's hash.
    pub(super) fn linked_by(crates: &[CrateNote], sources: &HashMap<&str, &Path>) -> Native {
        let (mut files, mut missing) = (BTreeSet::new(), BTreeSet::new());
        for note in crates {
            let folders = note.run.values("-L").chain(note.run.values("-Clink-arg=-L"));
            let folders = Vec::from_iter(folders.filter_map(search_folder));
            let libraries = note.run.values("-l").chain(note.run.values("-Clink-arg=-l"));
            for library in libraries.chain(note.linked.iter().map(String::as_str)) {
                let (name, file) = archive_name(library);
                match folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file()) {
                    Some(path) => files.insert(path),
                    None => missing.insert(name.to_owned()),
                };
            }
            let arguments = note.run.values("-Clink-arg=").map(PathBuf::from);
            files.extend(
                arguments.filter(|path| FileKind::of(path) == Some(FileKind::Object) && path.is_file()),
            );
        }
        let mut native = Native { missing: Vec::from_iter(missing), ..Native::default() };
        for file in files {
            let members = InputFile::read(&file).ok().and_then(|it| it.members_of_thin_archive());
            members.unwrap_or(vec![file]).iter().for_each(|file| native.add_file(file, sources));
        }
        native
    }

    pub(super) fn of_archive(path: &Path) -> Native {
        let mut native = Native::default();
        native.add_file(path, &HashMap::new());
        native
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.unread.is_empty()
    }

    fn add_file(&mut self, path: &Path, sources: &HashMap<&str, &Path>) {
        let read = InputFile::read(path).and_then(|file| {
            let InputContents { units, skipped } = InputContents::of(std::slice::from_ref(&file))?;
            units.iter().for_each(|unit| self.add_unit(unit, sources));
            Ok(skipped)
        });
        self.unread.extend(read.unwrap_or_else(|error| {
            vec![Skipped {
                subject: path.display().to_string(),
                reason: format!("its symbols were not read: {error}"),
            }]
        }));
    }

    fn add_unit(&mut self, unit: &Unit, sources: &HashMap<&str, &Path>) {
        let hash = blake3::hash(unit.wasm).to_string();
        let origin: Arc<str> =
            sources.get(&*hash).map_or(unit.file.clone(), |it| it.display().to_string()).into();
        let defines = self.objects.entry(hash).or_default();
        // A function whose address alone is taken may have a placeholder for its type.
        for symbol in unit.symbols.iter().filter(|symbol| symbol.is_defined || symbol.is_called) {
            let (kind, import) = match symbol.item {
                SymbolKind::Function(index)
                    if let Ok(Some(ty)) = unit.sections.type_of(index).map(wasm_type) =>
                {
                    (NativeKind::Function(ty), unit.sections.imports.get(index as usize))
                }
                SymbolKind::Data => (NativeKind::Data, None),
                _ => continue,
            };
            if symbol.is_defined {
                defines.insert(symbol.name.to_owned());
            }
            let import = import.filter(|import| import.module != "env");
            self.symbols.push(NativeSymbol {
                name: import.map_or(symbol.name, |import| import.name).to_owned(),
                module: import.map(|import| import.module.to_owned()),
                kind,
                is_defined: symbol.is_defined,
                is_weak: symbol.is_weak,
                origin: origin.clone(),
            });
        }
    }
}

/// Reads the value of rustc's `-L [KIND=]PATH`.
fn search_folder(value: &str) -> Option<&Path> {
    match value.split_once('=') {
        Some(("dependency" | "crate" | "framework", _)) => None,
        Some(("native" | "all", path)) => Some(Path::new(path)),
        _ => Some(Path::new(value)),
    }
}

/// Reads the value of rustc's `-l [KIND[:MODIFIERS]=]NAME[:RENAME]`, and gives the name with its file.
fn archive_name(value: &str) -> (&str, String) {
    let (kind, names) = value.split_once('=').unwrap_or(("", value));
    let name = names.rsplit(':').next().unwrap_or(names);
    (name, if kind.contains("+verbatim") { name.to_owned() } else { format!("lib{name}.a") })
}
