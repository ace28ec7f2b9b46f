//! The entries that are folders, for tools that write their own files.
//!
//! The folder `NAME` is guarded by a lock on the file `NAME.lock`, whose time is that of its last use. The
//! system releases a lock when the process ends, however it ends.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use same_file::Handle;
use tempfile::TempDir;

use super::{Section, Store};
use crate::model::{Error, Result};

pub(super) const LOCK: &str = "lock";

/// A folder that no run removes while this lives.
#[derive(Debug)]
pub enum Lease {
    Cached { folder: PathBuf, lock: File, store: Store },
    Temporary(TempDir),
}

impl Lease {
    /// Waits until no other run has the folder. Without a store that can be written, the folder is temporary.
    pub fn exclusive(store: Option<&Store>, section: Section, name: &str) -> Result<Lease> {
        Lease::new(store, section, name, File::lock)
    }

    /// Like [`Lease::exclusive`], but other runs may have the folder at the same time.
    pub fn shared(store: Option<&Store>, section: Section, name: &str) -> Result<Lease> {
        Lease::new(store, section, name, File::lock_shared)
    }

    fn new(
        store: Option<&Store>,
        section: Section,
        name: &str,
        take: fn(&File) -> io::Result<()>,
    ) -> Result<Lease> {
        let cached = |store: &Store| -> io::Result<Lease> {
            fs::create_dir_all(store.folder(section))?;
            let folder = store.folder(section).join(name);
            let lock = lock(&folder, take)?;
            lock.set_modified(SystemTime::now())?;
            fs::create_dir_all(&folder)?;
            // The folder may be there already, and belong to another user.
            tempfile::tempfile_in(&folder)?;
            Ok(Lease::Cached { folder, lock, store: store.clone() })
        };
        match store.map(cached) {
            Some(Ok(lease)) => Ok(lease),
            _ => tempfile::tempdir()
                .map(Lease::Temporary)
                .map_err(|error| Error::unwritable(&env::temp_dir(), error)),
        }
    }

    pub fn folder(&self) -> &Path {
        match self {
            Lease::Cached { folder, .. } => folder,
            Lease::Temporary(folder) => folder.path(),
        }
    }
}

/// Only now is it known how large the folder has grown.
impl Drop for Lease {
    fn drop(&mut self) {
        if let Lease::Cached { lock, store, .. } = self {
            let _ = lock.unlock();
            store.trim();
        }
    }
}

/// Does nothing to a folder that is leased.
pub(super) fn remove(folder: &Path) -> io::Result<()> {
    let _lock = lock(folder, |file| Ok(file.try_lock()?))?;
    // Cargo would trust what is left of a half-removed folder, so it loses its name first.
    let bin = tempfile::tempdir_in(folder.parent().unwrap_or(folder))?;
    if folder.exists() {
        fs::rename(folder, bin.path().join("removed"))?;
    }
    fs::remove_file(folder.with_added_extension(LOCK))
}

fn lock(folder: &Path, take: fn(&File) -> io::Result<()>) -> io::Result<File> {
    let path = folder.with_added_extension(LOCK);
    loop {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
        take(&file)?;
        // The run that had the lock may have removed the file, and a lock on that guards nothing.
        match Handle::from_path(&path) {
            Ok(current) if current == Handle::from_file(file.try_clone()?)? => return Ok(file),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
}
