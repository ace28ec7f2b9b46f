//! What the shims write down for wasm-abi to read. No note holds the environment, which may have secrets.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{fs, io};

use blake3::Hash;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::copy::PackageCopy;
use super::rustc_run::RustcRun;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PackageId {
    pub name: String,
    pub version: String,
    /// The user's folder. It is empty for a dependency that Cargo did not get to.
    pub folder: PathBuf,
}

/// One library or binary, as rustc was given it for wasm.
#[derive(Serialize, Deserialize)]
pub struct CrateNote {
    pub package: PackageId,
    pub run: RustcRun,
    /// Its source files.
    pub files: Vec<PathBuf>,
    /// What rustc writes for it.
    pub metadata: PathBuf,
    /// Whether its sources, or those of a crate whose macros it may use, have the words that make a symbol.
    pub has_words_of_symbols: bool,
    /// Whether a file of it that may have symbols tests for one of Cargo's profiles.
    pub reads_profile: bool,
    /// False only if it declares no foreign item and exports none.
    pub may_have_symbols: bool,
    /// The libraries that its `#[link]` attributes name.
    pub linked: Vec<String>,
    /// Each as `FILE:LINE:COLUMN: error: MESSAGE`.
    pub errors: Vec<String>,
    /// Whether it builds only because the `libc` crate was built as for WASI.
    pub has_wasi_libc: bool,
    /// The numbers of the programs that link it.
    #[serde(skip)]
    pub programs: BTreeSet<usize>,
}

/// One run of a build script.
#[derive(Serialize, Deserialize)]
pub struct ScriptNote {
    pub package: PackageId,
    pub copy: PackageCopy,
    pub out_dir: PathBuf,
    pub compiled: Vec<Compilation>,
    pub end: ScriptEnd,
    /// What the report must say of the compiler that it was given.
    pub remarks: Vec<String>,
    pub reads_profile: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScriptEnd {
    Built,
    /// It went on only when the compiler's errors were hidden from it. This is the first.
    Lenient(String),
    /// For this reason.
    Failed(String),
}

/// One source file, as it reached the compiler.
#[derive(Clone, Serialize, Deserialize)]
pub struct Compilation {
    /// What relative paths start from.
    pub folder: PathBuf,
    pub source: PathBuf,
    pub words: Vec<String>,
    pub includes: Vec<PathBuf>,
    /// The hash of its object file, if it has one.
    pub object: Option<String>,
    /// A digest of its texts. `None` if the script has since changed them, so that they cannot be read as compiled.
    pub inputs: Option<String>,
}

impl Compilation {
    /// Of the texts that a script could change, as they are now. `hashes` keeps those that have been read.
    pub(super) fn digest_of_inputs(&self, ours: &Path, hashes: &mut HashMap<PathBuf, Hash>) -> String {
        let mut hasher = blake3::Hasher::new();
        for path in self.includes.iter().chain([&self.source]).filter(|path| path.starts_with(ours)) {
            let hash = || blake3::hash(&fs::read(path).unwrap_or_default());
            hasher.update(hashes.entry(path.clone()).or_insert_with(hash).as_bytes());
        }
        hasher.finalize().to_string()
    }
}

impl CrateNote {
    /// The file with its text, after rustc has expanded that.
    pub fn expansion(&self) -> PathBuf {
        self.metadata.with_extension("expanded")
    }

    pub(super) fn path_beside(metadata: &Path) -> PathBuf {
        metadata.with_extension("wasm-abi.json")
    }
}

impl ScriptNote {
    /// For all that one run of a script needs of ours.
    pub fn folder_beside(out_dir: &Path) -> PathBuf {
        out_dir.with_file_name("wasm-abi")
    }

    pub fn path_beside(out_dir: &Path) -> PathBuf {
        ScriptNote::folder_beside(out_dir).join("script.json")
    }
}

/// The file for a note that `key` tells from the others in `folder`.
pub fn path_in(folder: &Path, key: &str) -> PathBuf {
    folder.join(&blake3::hash(key.as_bytes()).to_hex()[..32])
}

/// It appears by a rename, so no part of it is ever read.
pub fn write(path: &Path, note: &impl Serialize) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&draft, serde_json::to_vec(note)?)?;
    draft.persist(path)?;
    Ok(())
}

pub fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

/// Each with its path, in no order.
pub fn read_all<T: DeserializeOwned>(folder: &Path) -> Vec<(PathBuf, T)> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter_map(|path| read(&path).ok().map(|note| (path, note))).collect()
}
