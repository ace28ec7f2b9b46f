//! The copy of a package in which its build script runs, so that what it writes beside its sources stays ours.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{io, iter};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::folder::{CACHE_TAG, COPY, under};
use super::git::{self, GIT};
use super::mirror::{self, link};
use super::{published, secrets};

/// A larger file is linked, unless the build names it.
const MAX_COPIED_FILE: u64 = 32 << 20;

/// What other tools keep, which is large.
const OF_TOOLS: [&str; 9] =
    [GIT, ".hg", ".jj", ".svn", ".venv", ".direnv", ".cache", ".idea", "node_modules"];
/// A virtual environment has it, whatever its name.
const PYTHONS_MARK: &str = "pyvenv.cfg";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackageCopy {
    /// It stands for the root of the file system.
    pub root: PathBuf,
    pub original: PathBuf,
    /// The files and folders outside the package that are copied too. The others are linked.
    pub neighbours: Vec<PathBuf>,
}

/// What a copy has for one of a package's files or folders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Copied,
    Linked,
    /// Git's objects, which it reads where they are.
    Borrowed,
    LeftOut,
}

impl PackageCopy {
    /// Each build of a script has its own, since `env!("CARGO_MANIFEST_DIR")` puts the path into the program.
    pub fn beside_script(script_folder: &Path, original: &Path) -> PackageCopy {
        PackageCopy { root: script_folder.join(COPY), original: original.to_owned(), neighbours: Vec::new() }
    }

    pub fn folder(&self) -> PathBuf {
        under(&self.root, &self.original)
    }

    /// The user's files and folders that it has copies of.
    pub fn originals(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.original].into_iter().chain(&self.neighbours)
    }

    /// Undoes what a script has done to it. A file that is right is not touched, because rustc may be reading it for
    /// the host.
    pub fn restore(&self, repositories: &[PathBuf]) -> io::Result<()> {
        let gits_files = self.gits_files(repositories);
        let all = || self.originals().chain(&gits_files);
        // A published package cannot count on its neighbours, of which a registry's folder has thousands.
        if !published::is_in_registry(&self.original) {
            let outside =
                all().filter(|path| !self.originals().any(|it| it != *path && path.starts_with(it)));
            mirror::link_around(&self.root, &Vec::from_iter(outside.cloned()))?;
        }
        all().try_for_each(|folder| self.synchronise(folder))
    }

    /// The user's files and folders, among those that it has copies of, for which it has links.
    pub fn linked(&self) -> Vec<PathBuf> {
        let within = self.originals().flat_map(|folder| contents(folder, &self.root));
        within.filter(|(_, treatment)| *treatment == Treatment::Linked).map(|it| it.0.into_path()).collect()
    }

    /// Each `.git` that a script may meet. `linked` has those in the package and its neighbours.
    pub fn repositories(&self, linked: &[PathBuf]) -> Vec<PathBuf> {
        let within = linked.iter().chain(self.originals()).cloned();
        let above = self.original.ancestors().map(|folder| folder.join(GIT));
        let mut all = git::repositories(within.filter(|it| it.ends_with(GIT)).chain(above));
        all.retain(|it| it.starts_with(&self.original) || !published::is_in_registry(&self.original));
        all
    }

    /// Puts links in the place of their copies, since git may have written an address with a token there.
    pub fn forget(&self, repositories: &[PathBuf]) -> io::Result<()> {
        self.gits_files(repositories).iter().try_for_each(|path| mirror::link_back(&self.root, path))
    }

    /// What is copied of them. A bare repository may also hold its checkouts, of any size.
    fn gits_files(&self, repositories: &[PathBuf]) -> Vec<PathBuf> {
        let of = |it: &PathBuf| if self.original.starts_with(it) { git::parts(it) } else { vec![it.clone()] };
        repositories.iter().flat_map(of).collect()
    }

    /// The user's folder that a write to `output` would change, if `output` lies outside the copy.
    pub fn users_folder_of(&self, output: &Path) -> Option<PathBuf> {
        // What shares only the root with the package, as `/tmp` does, is no part of the user's project.
        let is_near = |folder: &&Path| folder.parent().and_then(Path::parent).is_some();
        let linked = output.ancestors().filter(|folder| under(&self.root, folder).is_symlink()).last();
        let own = output
            .ancestors()
            .find(|folder| self.originals().any(|it| it == folder) || published::is_in_registry(folder));
        linked.filter(is_near).or(own).map(Path::to_owned)
    }

    fn synchronise(&self, folder: &Path) -> io::Result<()> {
        if mirror::is_behind_a_link(&self.root, folder) {
            return Ok(());
        }
        let (mut kept, mut borrowed) = (BTreeSet::new(), Vec::new());
        for (entry, treatment) in contents(folder, &self.root) {
            let (path, copy) = (entry.path(), under(&self.root, entry.path()));
            match treatment {
                Treatment::Copied => self.copy(&entry, &copy)?,
                Treatment::Borrowed => {
                    borrowed.push((path.to_owned(), copy));
                    continue;
                }
                Treatment::Linked => link(path, &copy)?,
                // A script may write into `target`.
                Treatment::LeftOut if entry.file_type().is_dir() => self.copy(&entry, &copy)?,
                Treatment::LeftOut => continue,
            }
            kept.insert(copy);
        }
        let found = mirror::walk(&under(&self.root, folder)).contents_first(true).into_iter().flatten();
        found.filter(|it| !kept.contains(it.path())).try_for_each(|it| mirror::remove(it.path()))?;
        borrowed.iter().try_for_each(|(objects, copy)| git::borrow(objects, copy))
    }

    fn copy(&self, entry: &DirEntry, copy: &Path) -> io::Result<()> {
        let (original, found) = (entry.metadata()?, fs::symlink_metadata(copy).ok());
        if original.is_symlink() {
            let target = entry.path().read_link()?;
            return link(&if target.is_absolute() { under(&self.root, &target) } else { target }, copy);
        }
        let is_right = found.is_some_and(|found| match original.is_dir() {
            true => found.is_dir(),
            false => {
                found.is_file()
                    && (found.len(), found.modified().ok()) == (original.len(), original.modified().ok())
            }
        });
        if is_right {
            return Ok(());
        }
        mirror::remove(copy)?;
        if original.is_dir() {
            return fs::create_dir_all(copy);
        }
        if entry.file_name() == GIT {
            let folder = under(&self.root, &git::folder_of(entry.path()));
            return fs::write(copy, format!("{}{}\n", git::POINTER, folder.display()));
        }
        if git::is_configuration(entry.path()) {
            return fs::write(copy, git::including(entry.path()));
        }
        // make compares times, and would run autoconf again. A file that cannot be read is left for the build to report.
        fs::copy(entry.path(), copy).map_or_else(
            |_| link(entry.path(), copy),
            |_| File::open(copy)?.set_modified(original.modified()?),
        )
    }
}

/// All that is in `folder`, in order, without what lies in folders that are not copied. `ours` is a path in the cache.
pub fn contents(folder: &Path, ours: &Path) -> impl Iterator<Item = (DirEntry, Treatment)> {
    let mut entries = mirror::walk(folder).sort_by_file_name().into_iter();
    iter::from_fn(move || {
        let entry = entries.find_map(Result::ok)?;
        let treatment = treatment(&entry, ours);
        if entry.file_type().is_dir() && treatment != Treatment::Copied {
            entries.skip_current_dir();
        }
        Some((entry, treatment))
    })
}

/// Those in `folder` itself of which a script can get a copy.
pub fn entries(folder: &Path, ours: &Path) -> impl Iterator<Item = PathBuf> {
    let all = WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name().into_iter().flatten();
    all.filter(move |it| {
        treatment(it, ours) == Treatment::Copied || secrets::is_lent(it.path()) || is_large(it.path())
    })
    .map(DirEntry::into_path)
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub fn is_large(file: &Path) -> bool {
    file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() > MAX_COPIED_FILE)
}

fn treatment(entry: &DirEntry, ours: &Path) -> Treatment {
    let (path, kind, is_chosen) = (entry.path(), entry.file_type(), entry.depth() == 0);
    match kind.is_dir() {
        _ if git::holds_objects(path) => Treatment::Borrowed,
        _ if is_chosen && (kind.is_dir() || path.ends_with(GIT)) => Treatment::Copied,
        true if ours.starts_with(path) => Treatment::LeftOut,
        _ if OF_TOOLS.iter().any(|name| path.ends_with(name)) || secrets::are_in(path) => Treatment::Linked,
        true if git::holds_large_files(path) || path.join(PYTHONS_MARK).exists() => Treatment::Linked,
        // Cargo puts this file into its `target`.
        true if path.join(CACHE_TAG).exists() => Treatment::LeftOut,
        false if !kind.is_file() && !kind.is_symlink() => Treatment::LeftOut,
        false if !is_chosen && is_large(path) => Treatment::Linked,
        _ => Treatment::Copied,
    }
}
