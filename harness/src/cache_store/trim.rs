//! Keeping the store within its limit, by removing what was used least recently.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use walkdir::WalkDir;

use super::lease::{self, LOCK};
use super::{BLOCK, SECTIONS, Store};

/// The least that a file takes on most disks.
const PAGE: u64 = 4 << 10;

struct StoredEntry {
    used: SystemTime,
    size: u64,
    path: PathBuf,
    is_folder: bool,
}

impl Store {
    /// Leaves a sixteenth free, for this run to fill. What killed runs have left ages out like any entry.
    pub(super) fn trim(&self) {
        let allowance = self.max_bytes / 16;
        self.allowance.store(allowance, Ordering::Relaxed);
        let listings = SECTIONS.into_iter().flat_map(|section| fs::read_dir(self.folder(section)));
        let mut entries = Vec::from_iter(listings.flatten().flatten().filter_map(StoredEntry::of));
        entries.sort_unstable_by_key(|entry| entry.used);
        let mut room = self.max_bytes - allowance;
        for StoredEntry { size, path, is_folder, .. } in entries.into_iter().rev() {
            let remove = || if is_folder { lease::remove(&path) } else { fs::remove_file(&path) };
            if size <= room || remove().is_err() {
                room = room.saturating_sub(size);
            }
        }
    }
}

impl StoredEntry {
    /// A folder and its lock are one entry, and either may be there alone.
    fn of(listed: fs::DirEntry) -> Option<StoredEntry> {
        let (path, metadata) = (listed.path(), listed.metadata().ok()?);
        let used = metadata.modified().ok()?;
        if metadata.is_dir() {
            let lock = fs::metadata(path.with_added_extension(LOCK));
            let files = WalkDir::new(&path).into_iter().flatten().flat_map(|file| file.metadata());
            let size = files.map(|file| file.len().max(PAGE)).fold(BLOCK, u64::saturating_add);
            let used = lock.and_then(|lock| lock.modified()).unwrap_or(used);
            Some(StoredEntry { used, size, path, is_folder: true })
        } else if path.extension().is_some_and(|it| it == LOCK) {
            let path = path.with_extension("");
            (!path.exists()).then_some(StoredEntry { used, size: BLOCK, path, is_folder: true })
        } else {
            Some(StoredEntry { used, size: metadata.len().max(BLOCK), path, is_folder: false })
        }
    }
}
