//! The C that a crate's symbols are compared with, and what the report must say of how it was read.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{self, PathBuf};

use super::Run;
use super::member::Crate;
use super::symbols::Site;
use crate::declared::c::{Header, Library, Wanted};
use crate::declared::error::location_in;
use crate::declared::front_end::Scope;
use crate::declared::{ComparisonRequest, DeclaredError, reading};
use crate::finding::{Finding, Outcome, Rule};
use crate::model::{FileKind, files_in};
use crate::package::{CFile, Package};
use crate::toolchain::HeaderFlags;

/// A package's C, with the user's settings for it.
struct CSide {
    files: Vec<CFile>,
    named: Vec<PathBuf>,
    flags: Vec<String>,
}

impl<'a> Run<'a> {
    /// The headers that were named for its package, or else those that its build compiles.
    pub(super) fn own_headers(
        &self,
        krate: &'a Crate<'a>,
        outcome: &mut Outcome,
    ) -> Result<Library, DeclaredError> {
        let package = krate.package;
        let side = self.c_side(package, outcome)?;
        let is_own = |site: &Site<'a>| {
            let definitions = self.symbols.definitions_for(*site);
            site.is_definition()
                || definitions.iter().any(|it| it.is_in_package_of(*site))
                || definitions.iter().all(|it| it.package().is_none())
        };
        let symbols = Site::all_in(krate).filter(is_own).map(|site| site.key().1).collect();
        self.read(package, &side, &Wanted { symbols, is_own: true }, outcome)
    }

    /// For the symbols in `open`: the headers of the other packages whose C defines or calls them.
    pub(super) fn other_headers(
        &self,
        krate: &Crate,
        open: &[Site<'a>],
        outcome: &mut Outcome,
    ) -> Result<Vec<Header>, DeclaredError> {
        let mut headers = Vec::new();
        for package in
            self.graph.packages.iter().filter(|it| it.id != krate.package.id && !it.c_files.is_empty())
        {
            let is_there = |site: &&Site<'a>| {
                let others = match site.is_definition() {
                    true => self.symbols.uses_beside(**site).collect(),
                    false => self.symbols.definitions_for(**site),
                };
                let is_in_package =
                    |it: &Site| it.item().is_none() && it.package().is_some_and(|it| it.id == package.id);
                // No object says what a file that has not compiled defines.
                let may_be_there = others.is_empty()
                    && !site.is_definition()
                    && package.c_files.iter().any(|it| it.object.is_none());
                may_be_there || others.iter().any(is_in_package)
            };
            let symbols = HashSet::from_iter(open.iter().filter(is_there).map(|site| site.key().1));
            if !symbols.is_empty() {
                let mut caveats = Outcome::default();
                let side = self.c_side(package, &mut caveats)?;
                let found =
                    self.read(package, &side, &Wanted { symbols, is_own: false }, &mut caveats)?.headers;
                if !found.is_empty() && !self.checks(package) {
                    outcome.merge(caveats);
                }
                headers.extend(found);
            }
        }
        Ok(headers)
    }

    fn c_side(&self, package: &Package, outcome: &mut Outcome) -> Result<CSide, DeclaredError> {
        let settings = self.project.settings_of(&package.id)?;
        let named = match self.request.headers {
            given @ [_, ..] if package.is_selected => given.to_vec(),
            _ => files_in(&settings.headers, &FileKind::HEADERS)?,
        };
        let flags = HeaderFlags::read(&[&settings.clang_flags, self.request.clang_flags].concat())?;
        let mut files = package.c_files.clone();
        outcome.remarks.extend(CFile::remove_refused_flags(&mut files, self.clang)?);
        outcome.remarks.extend(package.remarks.iter().cloned().chain(flags.remarks));
        Ok(CSide { files, named, flags: flags.words })
    }

    fn read(
        &self,
        package: &Package,
        CSide { files, named, flags }: &CSide,
        wanted: &Wanted,
        outcome: &mut Outcome,
    ) -> Result<Library, DeclaredError> {
        let library = match &named[..] {
            [] => Library::find((&package.folders, files), wanted, self.clang, flags)?,
            headers => {
                let is_configured =
                    |path: &&PathBuf| CFile::including(path, files).is_some_and(|it| !it.flags.is_empty());
                let remark =
                    |path: &PathBuf| format!("{} is read with the build script's flags", path.display());
                outcome.remarks.extend(headers.iter().filter(is_configured).map(remark));
                let request = ComparisonRequest { headers, clang_flags: flags, ..*self.request };
                Library {
                    headers: reading::headers(&request, files, self.clang, self.toolset)?,
                    ..Library::default()
                }
            }
        };
        reading::add_caveats(outcome, &library.headers, self.clang);
        self.describe(package, &library, outcome);
        Ok(library)
    }

    fn describe(&self, package: &Package, library: &Library, outcome: &mut Outcome) {
        let Library { headers, used, missing, switched_off, .. } = library;
        if !used.is_empty() {
            let used =
                &used.iter().map(|name| self.graph.paths.in_sentence(name, &package.id.folder)).collect();
            outcome
                .remarks
                .push(format!("the C side is {}, as the build script compiles it", by_folder(used)));
        }
        let left_out = |(flag, symbols)| {
            format!(
                "the C build leaves these out, so they were checked without its `{flag}`: {}",
                list(symbols)
            )
        };
        outcome.remarks.extend(switched_off.iter().map(left_out));

        let as_empty = (!missing.is_empty())
            .then(|| format!("these includes were not found, and were read as empty: {}", list(missing)));
        let Some(error) = package.hidden_error().filter(|_| !headers.is_empty()) else {
            return outcome.remarks.extend(as_empty);
        };
        let (name, target) = (&package.id.name, self.clang.target());
        let message =
            format!("the C of `{name}` does not compile for {target}, so it was read past its errors");
        let effect = "the build may have configured it otherwise than one that works, and not all its objects were compared";
        outcome.record(Finding {
            cause: format!("the first is {error}"),
            notes: as_empty.into_iter().chain([effect.to_owned()]).collect(),
            location: location_in(error),
            tools: vec![self.clang.tool.clone()],
            ..Finding::new(name, Rule::LenientBuild, message)
        });
    }

    /// Why none of a package's functions has a counterpart.
    pub(super) fn lack_of_c(&self, package: &Package) -> String {
        let (name, target, native) = (&package.id.name, self.clang.target(), &package.native);
        let has_c = !package.c_files.is_empty() || !native.is_empty();
        let mut crates =
            self.crates.iter().filter(|(note, _)| note.package == package.id).flat_map(|(_, read)| read);
        let declares =
            crates.any(|it| it.bindings.linked_items().any(|(_, item)| item.scope != Scope::Exported));
        match (native.unread.first(), native.missing.first()) {
            _ if !declares && has_c => format!("`{name}` declares no foreign function for {target}"),
            _ if !declares && self.graph.packages.iter().any(|it| it.may_have_c() && it.may_be_linked()) => {
                format!(
                    "neither `{name}` nor a crate that it links declares a function of their C for {target}"
                )
            }
            _ if !declares => format!(
                "the build of `{name}` for {target} compiles no C, nor does that of a crate that it links"
            ),
            (Some(unread), _) => format!("`{name}` links {}, but {}", unread.subject, unread.reason),
            _ if has_c => {
                format!("the C that `{name}` compiles for {target} declares none of the crate's functions")
            }
            (_, Some(library)) => format!(
                "the build of `{name}` for {target} compiles no C, and links the system's `{library}`"
            ),
            _ => format!(
                "the build of `{name}` for {target} compiles no C, and no crate that it links defines a function of it"
            ),
        }
    }
}

fn list(names: &BTreeSet<String>) -> String {
    Vec::from_iter(names.iter().map(String::as_str)).join(", ")
}

/// Such as `include/{a.h, b.h}, src/c.h`.
fn by_folder(names: &BTreeSet<String>) -> String {
    let mut folders = BTreeMap::<&str, Vec<&str>>::new();
    for name in names {
        let (folder, file) = name.split_at(name.rfind(path::is_separator).map_or(0, |at| at + 1));
        folders.entry(folder).or_default().push(file);
    }
    let list = |(folder, files): (&str, Vec<&str>)| match files.len() > 1 && !folder.is_empty() {
        true => format!("{folder}{{{}}}", files.join(", ")),
        false => format!("{folder}{}", files.join(", ")),
    };
    Vec::from_iter(folders.into_iter().map(list)).join(", ")
}
