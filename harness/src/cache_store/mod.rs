//! The cache: one store, with one limit on its size.
//!
//! An entry is a file, named by a hash and opening with a checksum, or a folder that a run leases. Runs may
//! share the store and may be killed. Whatever goes wrong here is a miss, which costs time but never a result.

mod lease;
#[cfg(test)]
mod tests;
mod trim;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use blake3::{Hash, OUT_LEN};

pub use lease::Lease;

pub const MAX_BYTES: u64 = 4 << 30;

/// Each entry counts as at least this, which bounds their number too.
const BLOCK: u64 = 64 << 10;

/// One of the store's folders. Nothing else under its root is touched, since toolchains are installed there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// What compilers say about themselves.
    Answers,
    /// What compilers made of probes.
    Builds,
    /// wasmtime's machine code.
    Code,
    /// What libclang and bindgen make of preprocessed text.
    Libclang,
    /// Rust's library, in a folder for each rustc and target.
    Libraries,
    /// All that Cargo writes, in a folder for each workspace and rustc.
    Crates,
}

const SECTIONS: [Section; 6] = [
    Section::Answers,
    Section::Builds,
    Section::Code,
    Section::Libclang,
    Section::Libraries,
    Section::Crates,
];

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    max_bytes: u64,
    /// How much this run may write before it trims the store. Trimming lists every file, so it is done
    /// at the first write and seldom after.
    allowance: Arc<AtomicU64>,
}

impl Store {
    pub fn new(root: PathBuf, max_bytes: u64) -> Store {
        Store { root, max_bytes, allowance: Arc::default() }
    }

    pub fn folder(&self, section: Section) -> PathBuf {
        self.root.join(match section {
            Section::Answers => "wasm-abi-answers",
            Section::Builds => "wasm-abi-builds",
            Section::Code => "wasm-abi-code",
            Section::Libclang => "wasm-abi-bindings",
            Section::Libraries => "wasm-abi-libraries",
            Section::Crates => "wasm-abi-crates",
        })
    }

    pub fn get(&self, section: Section, key: &Hash) -> Option<Vec<u8>> {
        let path = self.folder(section).join(key.to_string());
        let entry = fs::read(&path).ok()?;
        let (stored, value) = entry.split_at_checked(OUT_LEN)?;
        let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        (checksum(key, value) == *stored).then(|| value.to_vec())
    }

    pub fn put(&self, section: Section, key: &Hash, value: &[u8]) {
        let size = BLOCK.max((OUT_LEN + value.len()) as u64);
        let spend = |left: u64| left.checked_sub(size);
        if write(&self.folder(section), key, value).is_ok()
            && self.allowance.try_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_err()
        {
            self.trim();
        }
    }
}

/// The entry appears by a rename, so no run reads a part of it.
fn write(folder: &Path, key: &Hash, value: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(checksum(key, value).as_bytes())?;
    file.write_all(value)?;
    file.persist(folder.join(key.to_string()))?;
    Ok(())
}

/// A file's path, size and time: a part of a key that changes with the file, and is had without reading it.
pub fn stamp(path: &Path) -> String {
    format!("{path:?} {:?}", fs::metadata(path).ok().map(|it| (it.len(), it.modified().ok())))
}

/// It covers the key too, so that an intact entry under the wrong name counts as damaged.
fn checksum(key: &Hash, value: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), value)
}
