//! Remembers what a compiler made of a source. Only builds are remembered: every check runs every time.
//!
//! The key is the source, the whole command and the compiler's identity. A probe includes nothing (the
//! text of a header is in it, preprocessed), so its source covers every header.

mod store;

use std::path::{Path, PathBuf};
use std::{env, fs};

use blake3::{Hash, Hasher};

use super::discover::{Environment, setting};
use super::{BuildError, Diagnostic, Job, Toolchain};
use store::Store;

const MAX_BYTES: u64 = 256 << 20;

/// A wrapper script is known by its text, and anything larger or unreadable by its size and time.
const MAX_HASHED_FILE: u64 = 1 << 20;

/// A command with one of these reads files that the key cannot see, so it is not cached.
const READS_MORE: [&str; 12] = [
    "@",
    "-include",
    "--include",
    "-imacros",
    "--config",
    "-fplugin",
    "-fpass-plugin",
    "-L",
    "-l",
    "--extern",
    "--sysroot",
    "-Zcodegen-backend",
];

/// Variables that give a compiler more flags, or other libraries to run with.
const VARIABLES: [&str; 4] = ["CCC_OVERRIDE_OPTIONS", "LD_LIBRARY_PATH", "RUSTUP_TOOLCHAIN", "ZIG_LIB_DIR"];

/// The shared libraries that hold most of a compiler, and change when it is rebuilt.
const LIBRARIES: [&str; 4] = ["libLLVM", "libclang", "liblld", "librustc_driver"];

const WASM_MAGIC: &[u8] = b"\0asm";

#[derive(Clone, Debug)]
pub struct Cache {
    store: Store,
    identity: Hash,
}

/// The user's cache folder.
pub fn folder() -> Option<PathBuf> {
    std::path::absolute(setting("WASM_ABI_CACHE").or_else(|| Environment::of_process().cache)?).ok()
}

impl Toolchain {
    /// The same toolchain, with its builds kept in the user's cache folder.
    pub fn cached(self) -> Toolchain {
        let reads_more = |word: &String| READS_MORE.iter().any(|flag| word.starts_with(flag));
        let cache = folder().filter(|_| !self.command.arguments().iter().any(reads_more)).map(|root| Cache {
            store: Store { folder: root.join("wasm-abi-builds"), max_bytes: MAX_BYTES },
            identity: self.identity(),
        });
        Toolchain { cache, ..self }
    }

    /// Tells apart two builds of a compiler that print one version.
    fn identity(&self) -> Hash {
        let mut hasher = Hasher::new();
        let variables = VARIABLES.map(env::var_os);
        hasher
            .update(format!("{} {} {variables:?}", env!("CARGO_PKG_VERSION"), self.tool.version).as_bytes());
        let words = std::iter::once(self.command.program())
            .chain(self.command.arguments().iter().map(String::as_str));
        let named = words
            .filter_map(|word| which::which(word).ok().or_else(|| Some(word.rsplit('=').next()?.into())));
        let real =
            self.setup.program.iter().chain(&self.setup.linker).filter_map(|it| it.canonicalize().ok());
        for path in named.chain(real.flat_map(with_libraries)) {
            let Some(metadata) = fs::metadata(&path).ok().filter(fs::Metadata::is_file) else { continue };
            match metadata.len() {
                ..=MAX_HASHED_FILE if let Ok(bytes) = fs::read(&path) => hasher.update(&bytes),
                len => hasher
                    .update(format!("{} {len} {:?}", path.display(), metadata.modified().ok()).as_bytes()),
            };
        }
        hasher.finalize()
    }
}

impl Cache {
    pub fn get_or_build(
        &self,
        job: &Job,
        command: &str,
        build: impl FnOnce() -> Result<Vec<u8>, BuildError>,
    ) -> Result<Vec<u8>, BuildError> {
        let mut hasher = Hasher::new_keyed(self.identity.as_bytes());
        let key = hasher.update(command.as_bytes()).update(b"\0").update(job.source.as_bytes()).finalize();
        match self.store.get(&key) {
            Some(wasm) if wasm.starts_with(WASM_MAGIC) => return Ok(wasm),
            Some(json) if let Ok(diagnostics) = serde_json::from_slice(&json) => {
                return Err(BuildError::Refused { diagnostics });
            }
            _ => {}
        }
        let built = build();
        // A crash or a time-out may be the machine's doing, but an error in a line will come again.
        let is_lasting = |diagnostic: &Diagnostic| diagnostic.line.is_some();
        match &built {
            Ok(wasm) => self.store.put(&key, wasm),
            Err(BuildError::Refused { diagnostics }) if diagnostics.iter().all(is_lasting) => {
                self.store.put(&key, &serde_json::to_vec(diagnostics).unwrap_or_default());
            }
            Err(_) => {}
        }
        built
    }
}

fn with_libraries(program: PathBuf) -> Vec<PathBuf> {
    let folder = program.ancestors().nth(2).map(|home| home.join("lib"));
    let entries = folder.and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let is_shared = |path: &Path| path.extension().is_none_or(|extension| extension != "a");
    let is_part = |entry: &fs::DirEntry| {
        LIBRARIES.iter().any(|name| entry.file_name().to_string_lossy().starts_with(name))
    };
    let mut files: Vec<_> =
        entries.filter(is_part).map(|entry| entry.path()).filter(|path| is_shared(path)).collect();
    files.sort();
    files.push(program);
    files
}
