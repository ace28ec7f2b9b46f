//! What one Cargo build has made of each package that it links for wasm.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use serde::Deserialize;

use super::cargo::Cargo;
use super::error::complaint;
use super::folder::under;
use super::native::Native;
use super::notes::{self, CrateNote, PackageId, ScriptEnd, ScriptNote};
use super::paths::UserPaths;
use super::{CFile, programs};
use crate::cache_store::Lease;
use crate::model::{Error, Result, Target, bail};
use crate::process::Output;

/// Parts of the names of the features that most often decide whether a package builds for wasm.
const PROMISING_FEATURES: [&str; 8] = ["bindgen", "wasm", "wasi", "js", "web", "vendor", "bundle", "static"];

pub struct Graph {
    /// The selected ones come last.
    pub packages: Vec<Package>,
    /// The target's C library, where there is one to read.
    pub libc: Native,
    pub paths: UserPaths,
    /// What Cargo said, if it could not build everything.
    pub complaint: Option<String>,
    /// The crates' dependencies lie in the build folder, so it must stay, and no other run may change it.
    _lease: Lease,
}

#[derive(Default)]
pub struct Package {
    pub id: PackageId,
    pub is_selected: bool,
    /// Its library and its binaries. There are none if Cargo did not get to them.
    pub crates: Vec<CrateNote>,
    pub c_files: Vec<CFile>,
    pub native: Native,
    /// The linked files that cannot be read as they were compiled.
    pub changed_sources: BTreeSet<String>,
    /// What its build was given to see, with its own folder first. Those are copies if it has a script.
    pub folders: Vec<PathBuf>,
    /// `None` if it has no script, or that has not run.
    pub script_end: Option<ScriptEnd>,
    pub remarks: Vec<String>,
    script_reads_profile: bool,
    /// The rest is known only where the build has failed.
    has_script: bool,
    unused_features: Vec<String>,
}

/// The lines of Cargo's output that name what it has built, or has found fresh.
#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Message {
    CompilerArtifact { filenames: Vec<PathBuf> },
    BuildScriptExecuted { out_dir: PathBuf },
}

impl Graph {
    pub(super) fn read(cargo: &Cargo, output: &Output, lease: Lease) -> Result<Graph> {
        let (crates, scripts) = notes_of(cargo, output)?;
        let mut packages = BTreeMap::<PackageId, Package>::new();
        for note in crates {
            packages.entry(note.package.clone()).or_default().crates.push(note);
        }
        let compiled = scripts.iter().flat_map(|script| &script.compiled);
        let sources =
            HashMap::from_iter(compiled.filter_map(|it| Some((it.object.as_deref()?, it.source.as_path()))));
        let for_wasm = cargo.folder.target().join(cargo.request.rustc.target().triple);
        let own_scripts = Vec::from_iter(scripts.iter().filter(|it| it.out_dir.starts_with(&for_wasm)));
        for script in &own_scripts {
            packages.entry(script.package.clone()).or_default();
        }
        for (id, package) in &mut packages {
            package.crates.sort_by_key(|note| (note.run.is_binary(), note.run.root.clone()));
            (package.id, package.folders) = (id.clone(), vec![id.folder.clone()]);
            package.native = Native::linked_by(&package.crates, &sources);
            package.add_scripts(&own_scripts);
        }

        let mut packages = Vec::from_iter(packages.into_values());
        let paths = UserPaths::new(&cargo.folder, &cargo.project.workspace, scripts.iter());
        let complaint = (!output.status.success()).then(|| paths.in_text(&complaint(output)));
        let needs_advice = complaint.is_some() || packages.iter().any(Package::has_failed);
        if needs_advice
            && !add_unreached(&mut packages, cargo)?
            && let Some(complaint) = &complaint
        {
            let names = cargo.project.selection.packages.iter().filter_map(|spec| spec.split('@').next());
            let names = Vec::from_iter(names).join("`, `");
            bail!("Cargo cannot build `{names}` for {}\n{complaint}", cargo.request.rustc.target());
        }
        packages
            .iter_mut()
            .for_each(|it| it.is_selected = cargo.project.is_selected(&it.id.name, &it.id.version));
        packages.sort_by_key(|package| (package.is_selected, package.id.clone()));
        programs::assign(&mut packages);
        let libc = cargo.request.rustc.libc_archive(cargo.request.clang);
        Ok(Graph {
            packages,
            libc: libc.map(|it| Native::of_archive(&it)).unwrap_or_default(),
            paths,
            complaint,
            _lease: lease,
        })
    }
}

fn notes_of(cargo: &Cargo, output: &Output) -> Result<(Vec<CrateNote>, Vec<ScriptNote>)> {
    let (folder, triple) = (&cargo.folder, cargo.request.rustc.target().triple);
    let mut crates =
        Vec::from_iter(notes::read_all(&folder.failed_crates()).into_iter().map(|(_, note)| note));
    let mut scripts =
        Vec::from_iter(notes::read_all(&folder.failed_scripts()).into_iter().map(|(_, note)| note));
    for message in output.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        match message {
            Message::CompilerArtifact { filenames } => {
                for metadata in filenames.iter().filter(|it| it.starts_with(folder.target().join(triple))) {
                    let path = CrateNote::path_beside(metadata);
                    crates.push(
                        notes::read(&path)
                            .map_err(|error| Error::internal(Error::unreadable(&path, error)))?,
                    );
                }
            }
            // Cargo's configuration may give a script's answers without running it.
            Message::BuildScriptExecuted { out_dir } => {
                scripts.extend(notes::read(&ScriptNote::path_beside(&out_dir)))
            }
        }
    }
    scripts.sort_by_key(|script: &ScriptNote| script.package.clone());
    Ok((crates, scripts))
}

/// Adds the packages that Cargo did not get to, and what advice needs. False if it could not even list them.
fn add_unreached(packages: &mut Vec<Package>, cargo: &Cargo) -> Result<bool> {
    let listed = cargo.list_linked()?;
    let described =
        cargo.describe_all(cargo.feature_flags())?.unwrap_or_else(|_| cargo.project.members.clone());
    for (package, features) in listed.stdout.lines().filter_map(|line| line.rsplit_once('|')) {
        let Some((name, rest)) = package.split_once(" v").filter(|_| !package.contains("(proc-macro)"))
        else {
            continue;
        };
        let version = rest.split(' ').next().unwrap_or(rest);
        let description = described.iter().find(|it| it.name == name && it.version == version);
        let position = packages.iter().position(|it| it.id.name == name && it.id.version == version);
        let package = match position {
            Some(position) => &mut packages[position],
            None => {
                let folder =
                    description.and_then(|it| cargo.folder.original(&it.folder())).unwrap_or_default();
                let id = PackageId { name: name.to_owned(), version: version.to_owned(), folder };
                packages.push_mut(Package { id, ..Package::default() })
            }
        };
        let is_unused =
            |name: &&String| *name != "default" && !features.split([',', ' ']).any(|it| it == *name);
        package.unused_features =
            description.iter().flat_map(|it| it.features.keys()).filter(is_unused).cloned().collect();
        package.has_script = description.is_none_or(|it| it.has_build_script());
    }
    Ok(listed.status.success())
}

impl Package {
    /// Its C files are those whose objects it links, whichever script has compiled them, and the rest of its own
    /// script's. Those have not compiled, or their objects have been changed on the way, as by `wasm-ld -r`.
    fn add_scripts(&mut self, scripts: &[&ScriptNote]) {
        let objects = &self.native.objects;
        let own = scripts.iter().find(|script| script.package == self.id);
        let defines = |hash: &Option<String>| objects.get(hash.as_ref()?);
        let all = scripts.iter().flat_map(|script| &script.compiled);
        let linked = Vec::from_iter(all.filter(|it| defines(&it.object).is_some()));
        let sources = HashSet::<&PathBuf>::from_iter(linked.iter().map(|it| &it.source));
        let own_files = own.iter().flat_map(|script| &script.compiled);
        let unknown = own_files.filter(|it| it.object.is_none() || !sources.contains(&it.source));
        let changed = linked.iter().filter(|it| it.inputs.is_none()).filter_map(|it| it.source.file_name());
        self.changed_sources = changed.map(|name| name.to_string_lossy().into_owned()).collect();
        let files = linked.into_iter().chain(unknown);
        self.c_files = files.filter_map(|it| CFile::of(it, defines(&it.object))).collect();
        self.c_files.sort();
        self.c_files.dedup();
        if let Some(script) = own {
            self.folders = script.copy.originals().map(|it| under(&script.copy.root, it)).collect();
            (self.remarks, self.script_reads_profile) = (script.remarks.clone(), script.reads_profile);
            self.script_end = Some(script.end.clone());
        }
    }

    /// Whether it has C, or a build script that has not shown that it has none.
    pub fn may_have_c(&self) -> bool {
        let is_unknown = match &self.script_end {
            Some(ScriptEnd::Failed(_)) => true,
            Some(_) => false,
            None => self.has_script && self.crates.is_empty(),
        };
        is_unknown || !self.c_files.is_empty() || !self.native.is_empty()
    }

    /// Whether another of Cargo's profiles may give it other C or other declarations.
    pub fn reads_profile(&self) -> bool {
        (self.script_reads_profile && self.may_have_c())
            || self.crates.iter().any(|note| note.reads_profile && note.may_have_symbols)
    }

    /// The first error that its build script was kept from seeing.
    pub fn hidden_error(&self) -> Option<&str> {
        if let Some(ScriptEnd::Lenient(error)) = &self.script_end { Some(error) } else { None }
    }

    /// Why its build script failed.
    pub fn script_failure(&self) -> Option<&str> {
        if let Some(ScriptEnd::Failed(reason)) = &self.script_end { Some(reason) } else { None }
    }

    /// False for one that Cargo has built only because the features of the workspace were set through it.
    pub fn may_be_linked(&self) -> bool {
        self.crates.is_empty() || self.crates.iter().any(|note| !note.programs.is_empty())
    }

    pub fn has_failed(&self) -> bool {
        self.script_failure().is_some() || self.crates.iter().any(|note| !note.errors.is_empty())
    }

    /// The targets and features with which a package that does not build for `target` may.
    pub fn advice(&self, target: Target) -> String {
        let others =
            [Target::WASIP1, Target::EMSCRIPTEN, Target::UNKNOWN].into_iter().filter(|it| *it != target);
        let targets = Vec::from_iter(others.take(2).map(|it| format!("`--target {it}`"))).join(" or ");
        let is_promising = |name: &&String| PROMISING_FEATURES.iter().any(|part| name.contains(part));
        let features = Vec::from_iter(self.unused_features.iter().filter(is_promising));
        match Vec::from_iter(features.iter().map(|name| format!("`{name}`"))).join(", ") {
            list if list.is_empty() => format!("try {targets}"),
            list => format!("try {targets}, or --features with one of `{}`'s: {list}", self.id.name),
        }
    }
}
