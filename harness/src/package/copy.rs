//! The copy of a package in which its build script runs, so that what it writes beside its sources stays ours.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::folder::{COPY, under};
use super::{mirror, published};

/// A larger file is data that a build only reads, and is linked.
const MAX_COPIED_FILE: u64 = 32 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackageCopy {
    /// It stands for the root of the file system.
    pub root: PathBuf,
    pub original: PathBuf,
}

/// What a copy has for one of a package's files or folders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Copied,
    Linked,
    LeftOut,
}

impl PackageCopy {
    /// Each build of a script has its own, since `env!("CARGO_MANIFEST_DIR")` puts the path into the program.
    pub fn beside_script(script_folder: &Path, original: &Path) -> PackageCopy {
        PackageCopy { root: script_folder.join(COPY), original: original.to_owned() }
    }

    pub fn folder(&self) -> PathBuf {
        under(&self.root, &self.original)
    }

    /// Undoes what a script has done to it. The folders in `also` are copied too. A file that is right is not
    /// touched, because rustc may be reading it for the host.
    pub fn restore(&self, also: &[PathBuf]) -> io::Result<()> {
        // A published package cannot count on its neighbours, of which a registry's folder has thousands.
        if !published::is_in_registry(&self.original) {
            let outside = also.iter().filter(|folder| !folder.starts_with(&self.original));
            mirror::link_around(&self.root, &Vec::from_iter(outside.chain([&self.original]).cloned()))?;
        }
        [&self.original].into_iter().chain(also).try_for_each(|folder| self.synchronise(folder))
    }

    /// The user's folder that a write to `output` would change, if `output` lies outside the copy.
    pub fn users_folder_of(&self, output: &Path) -> Option<PathBuf> {
        // What shares only the root with the package, as `/tmp` does, is no part of the user's project.
        let is_near = |folder: &&Path| folder.parent().and_then(Path::parent).is_some();
        let linked = output.ancestors().filter(|folder| under(&self.root, folder).is_symlink()).last();
        let own =
            output.ancestors().find(|folder| *folder == self.original || published::is_in_registry(folder));
        linked.filter(is_near).or(own).map(Path::to_owned)
    }

    fn synchronise(&self, folder: &Path) -> io::Result<()> {
        let mut kept = BTreeSet::new();
        for (entry, treatment) in contents(folder, &self.root) {
            let copy = under(&self.root, entry.path());
            match treatment {
                Treatment::Copied => self.copy(&entry, &copy)?,
                Treatment::Linked => link(entry.path(), &copy)?,
                Treatment::LeftOut => continue,
            }
            kept.insert(copy);
        }
        let found = WalkDir::new(under(&self.root, folder)).contents_first(true).into_iter().flatten();
        found.filter(|it| !kept.contains(it.path())).try_for_each(|it| mirror::remove(it.path()))
    }

    fn copy(&self, entry: &DirEntry, copy: &Path) -> io::Result<()> {
        let (original, found) = (entry.metadata()?, fs::symlink_metadata(copy).ok());
        if original.is_symlink() {
            let target = entry.path().read_link()?;
            return link(&if target.is_absolute() { under(&self.root, &target) } else { target }, copy);
        }
        let is_right = found.is_some_and(|found| match original.is_dir() {
            true => found.is_dir(),
            false => (found.len(), found.modified().ok()) == (original.len(), original.modified().ok()),
        });
        if is_right {
            return Ok(());
        }
        mirror::remove(copy)?;
        if original.is_dir() {
            return fs::create_dir_all(copy);
        }
        // make compares times, and would run autoconf again. A file that cannot be read is left for the build to report.
        fs::copy(entry.path(), copy).map_or_else(
            |_| link(entry.path(), copy),
            |_| File::open(copy)?.set_modified(original.modified()?),
        )
    }
}

/// All that is in `folder`, in order, without what lies in folders that are not copied. `ours` is a path in the cache.
pub fn contents(folder: &Path, ours: &Path) -> Vec<(DirEntry, Treatment)> {
    let (mut entries, mut found) = (WalkDir::new(folder).sort_by_file_name().into_iter(), Vec::new());
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        let treatment = treatment(&entry, ours);
        if entry.file_type().is_dir() && treatment != Treatment::Copied {
            entries.skip_current_dir();
        }
        found.push((entry, treatment));
    }
    found
}

fn treatment(entry: &DirEntry, ours: &Path) -> Treatment {
    let (path, kind) = (entry.path(), entry.file_type());
    // Such as `.git`.
    let is_hidden_folder = entry.depth() == 1 && entry.file_name().as_encoded_bytes().starts_with(b".");
    match kind.is_dir() {
        true if entry.depth() == 0 => Treatment::Copied,
        // Cargo puts this file into its `target`.
        true if ours.starts_with(path) || path.join("CACHEDIR.TAG").exists() => Treatment::LeftOut,
        true if is_hidden_folder || entry.file_name() == "node_modules" => Treatment::Linked,
        false if !kind.is_file() && !kind.is_symlink() => Treatment::LeftOut,
        false if entry.metadata().is_ok_and(|it| it.len() > MAX_COPIED_FILE) => Treatment::Linked,
        _ => Treatment::Copied,
    }
}

fn link(target: &Path, link: &Path) -> io::Result<()> {
    if link.read_link().is_ok_and(|found| found == target) {
        return Ok(());
    }
    mirror::remove(link)?;
    mirror::symlink(target, link)
}
