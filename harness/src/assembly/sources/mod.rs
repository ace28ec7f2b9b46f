//! Where C# declares a P/Invoke or an export.
//!
//! A PDB has lines only for code, which a P/Invoke lacks. So the PDB gives the source files, and the declaration is
//! looked for in those. Without them, it is written out as the one line of the DLL.

mod scan;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::MAX_FILE;
use super::read::pdb::{self, Document};
use super::{Assembly, Method};
use crate::model::limits::MAX_TEXT;
use crate::model::{Error, Location, Origin, Result, Source};
use scan::{Declared, Form};

/// The components at the end of a path by which a file is looked for.
const MAX_COMPONENTS: usize = 12;

/// The full name of the type, with dots, and the name of the method.
type MethodName = (String, String);

pub struct Sources {
    dll: String,
    declared: HashMap<MethodName, Vec<(Arc<Source>, Declared)>>,
    /// Why a PDB that is there is of no use, or which source is newer than the assembly.
    pub remark: Option<String>,
}

impl Sources {
    pub fn of(assembly: &Assembly) -> Sources {
        let dll = assembly.path.display().to_string();
        let mut sources = Sources { dll, declared: HashMap::new(), remark: None };
        sources.remark = sources.read_all(assembly);
        sources
    }

    /// Returns the remark.
    fn read_all(&mut self, assembly: &Assembly) -> Option<String> {
        let dll = assembly.path.display();
        let no_lines = |cause: &str| Some(format!("{dll} has no lines of C# to show, as {cause}"));
        let mut documents = match documents(assembly) {
            Ok(documents) => documents,
            Err(error) => return no_lines(&format!("its PDB cannot be read: {error}")),
        };
        documents
            .retain(|it| Path::new(&it.path).extension().is_some_and(|it| it.eq_ignore_ascii_case("cs")));
        if let Some(changed) = self.read(&documents, &assembly.path) {
            return Some(format!(
                "{dll} was built from another version of {changed}, so your edits since then were not checked"
            ));
        }
        let is_lost = !documents.is_empty() && assembly.linked().all(|method| self.find(method).is_none());
        no_lines("the source files that its PDB names were not found").filter(|_| is_lost)
    }

    pub fn locate(&self, method: &Method) -> Location {
        self.find(method).unwrap_or_else(|| method.location(&self.dll))
    }

    fn find(&self, method: &Method) -> Option<Location> {
        let form = match &method.import {
            Some(import) if import.library_import.is_some() || method.is_generated() => Form::Partial,
            Some(_) => Form::Extern,
            None => Form::Export,
        };
        let key = (as_written(&method.owner.full), method.source_name().to_owned());
        let (namesakes, declaration) = (self.declared.get(&key).into_iter().flatten(), method.declaration());
        let alike = namesakes.filter(|(_, it)| it.form == form && it.params.len() == method.params.len());
        // Overloads, and the branches of an `#if`, differ in their types. Of equals, the first is taken.
        let (source, found) = alike.rev().max_by_key(|(_, it)| it.likeness(&declaration))?;
        Some(Location { source: source.clone(), span: found.span.clone() })
    }

    /// Returns the first file that has changed since the build. Its lines would not show what was checked.
    fn read(&mut self, documents: &[Document], dll: &Path) -> Option<String> {
        let dll = std::path::absolute(dll).unwrap_or_default();
        let here = std::env::current_dir().unwrap_or_default();
        let roots = Vec::from_iter(dll.ancestors().skip(1).chain([here.as_path()]));
        let (mut allowance, mut changed) = (MAX_FILE as usize, None);
        for document in documents {
            let on_disk = find(&document.path, &roots).and_then(|path| {
                Some((Source::short_path(&path).display().to_string(), fs::read(path).ok()?))
            });
            let embedded =
                || Some((document.path.clone(), pdb::unpack(document.embedded.as_ref()?, MAX_TEXT).ok()?));
            for (name, bytes) in on_disk.into_iter().chain(std::iter::once_with(embedded).flatten()) {
                let Some(rest) = allowance.checked_sub(bytes.len()) else { return changed };
                allowance = rest;
                // It follows a byte-order mark, as Visual Studio also saves files as UTF-16.
                let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
                if !text.contains("Import") && !text.contains("UnmanagedCallersOnly") {
                    continue;
                }
                if document.has_contents(&bytes) {
                    self.add(Arc::new(Source { name, text, origin: Origin::User }));
                    break;
                }
                changed.get_or_insert(name);
            }
        }
        changed
    }

    fn add(&mut self, source: Arc<Source>) {
        for (owner, found) in scan::declarations(&source.text) {
            let name = source.text[found.span.clone()].to_owned();
            self.declared.entry((owner, name)).or_default().push((source.clone(), found));
        }
    }
}

/// The compiler puts such as `<File>F01AB__` before the name of a `file` type.
fn as_written(owner: &str) -> String {
    let parts = owner
        .split_once('<')
        .and_then(|(namespace, rest)| Some([namespace, rest.split_once('>')?.1.split_once("__")?.1]));
    parts.unwrap_or([owner, ""]).concat().replace('+', ".")
}

/// Those of the PDB in the assembly, or else of the one beside it.
fn documents(assembly: &Assembly) -> Result<Vec<Document>> {
    let beside = assembly.path.with_extension("pdb");
    let bytes = match assembly.embedded_pdb.strip_prefix(b"MPDB") {
        Some(packed) => Cow::from(pdb::unpack(packed, MAX_FILE)?),
        None if assembly.files.has(&beside) => assembly.files.read(&beside).map_err(Error::new)?,
        None => return Ok(Vec::new()),
    };
    pdb::documents(&bytes, assembly.pdb_id.as_deref())
}

/// The file itself, or else the longest end of its path that leads from one of the roots to a file. A build on
/// another machine has other folders, and one in CI often maps its root to `/_/`.
fn find(recorded: &str, roots: &[&Path]) -> Option<PathBuf> {
    let recorded = recorded.replace('\\', "/");
    let parts =
        Vec::from_iter(recorded.split('/').filter(|it| !["", ".", ".."].contains(it) && !it.contains(':')));
    let ends =
        (parts.len().saturating_sub(MAX_COMPONENTS)..parts.len()).map(|start| parts[start..].join("/"));
    // A path that starts with two slashes names another machine.
    let own = Some(PathBuf::from(&recorded)).filter(|it| it.is_absolute() && !recorded.starts_with("//"));
    let mut paths = own.into_iter().chain(ends.flat_map(|end| roots.iter().map(move |root| root.join(&end))));
    paths.find(|path| fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() <= MAX_TEXT))
}
