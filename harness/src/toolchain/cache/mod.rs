//! Remembers what a compiler made of a source. No result is remembered: every check runs every time.
//!
//! The key is the source, the whole command and the identity of what that command really runs. A probe
//! includes nothing (the text of a header is in it, preprocessed), so its source covers every header.
//!
//! A wrapper may read any file or variable, change the source or the module, and answer a dry run
//! differently. So nothing is cached behind one.

mod answers;
mod identity;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use blake3::{Hash, Hasher};

use super::discover::{Environment, setting};
use super::{BuildError, Diagnostic, Job, Toolchain};
use crate::cache_store::{MAX_BYTES, Section, Store};
pub use answers::Answers;
pub use identity::{Moment, RealCommand, entries, has_any, is_binary, is_same_program};

const WASM_MAGIC: &[u8] = b"\0asm";

/// A compiler's identity does not depend on the job, so it is taken with this one.
pub const ANY_JOB: Job = Job { source: "", opt: 2, data_base: 1024 };

/// `None` for a command that cannot be cached.
type LazyIdentity = Arc<OnceLock<Option<Hash>>>;

#[derive(Clone, Debug)]
pub struct Cache {
    pub store: Store,
    /// By command, since a toolchain hands its cache on to those with more flags or another target.
    identities: Arc<Mutex<HashMap<String, LazyIdentity>>>,
}

/// The store in the user's cache folder.
pub fn store() -> Option<Store> {
    static STORE: LazyLock<Option<Store>> = LazyLock::new(|| {
        let root = setting("WASM_ABI_CACHE").or_else(|| Environment::of_process().cache)?;
        Some(Store::new(std::path::absolute(root).ok()?, MAX_BYTES))
    });
    STORE.clone()
}

impl Toolchain {
    fn identity(&self, moment: Moment) -> Option<Hash> {
        (self.compiler.real_command)(self, moment)?.identity()
    }

    /// The same toolchain, with its builds kept in the user's cache folder.
    pub fn cached(self) -> Toolchain {
        Toolchain { cache: store().map(|store| Cache { store, identities: Arc::default() }), ..self }
    }
}

impl Cache {
    fn identity(&self, toolchain: &Toolchain) -> Option<Hash> {
        let command = toolchain.command_text(&ANY_JOB);
        let identity = self.identities.lock().ok()?.entry(command).or_default().clone();
        *identity.get_or_init(|| toolchain.identity(Moment::BeforeBuilds))
    }

    pub fn get_or_build(
        &self,
        toolchain: &Toolchain,
        job: &Job,
        build: impl FnOnce() -> Result<Vec<u8>, BuildError>,
    ) -> Result<Vec<u8>, BuildError> {
        let Some(identity) = self.identity(toolchain) else { return build() };
        let command = format!("{} {}", toolchain.version, toolchain.command_text(job));
        let mut hasher = Hasher::new_keyed(identity.as_bytes());
        let key = hasher.update(command.as_bytes()).update(b"\0").update(job.source.as_bytes()).finalize();
        match self.store.get(Section::Builds, &key) {
            Some(wasm) if wasm.starts_with(WASM_MAGIC) => return Ok(wasm),
            Some(json) if let Ok(diagnostics) = serde_json::from_slice(&json) => {
                return Err(BuildError::Refused { diagnostics });
            }
            _ => {}
        }
        let built = build();
        // The compiler may have been rebuilt or configured anew while the run went on.
        let keep = |entry: &[u8]| {
            if toolchain.identity(Moment::AfterABuild) == Some(identity) {
                self.store.put(Section::Builds, &key, entry);
            }
        };
        // A crash or a time-out may be the machine's doing, but an error in a line will come again.
        let is_lasting = |diagnostic: &Diagnostic| diagnostic.line.is_some();
        match &built {
            Ok(wasm) => keep(wasm),
            Err(BuildError::Refused { diagnostics }) if diagnostics.iter().all(is_lasting) => {
                keep(&serde_json::to_vec(diagnostics).unwrap_or_default());
            }
            Err(_) => {}
        }
        built
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::fs;

    use super::{ANY_JOB, Cache, Environment, Store, Toolchain, WASM_MAGIC};

    #[test]
    fn a_build_during_which_the_compiler_changed_is_not_kept() {
        let [settings, folder] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let clang = Environment::of_process().clang().unwrap().command;
        let clang =
            Toolchain::from_command(&format!("{clang} --config-user-dir={}", settings.path().display()))
                .unwrap();
        let cache =
            Cache { store: Store::new(folder.path().to_owned(), 1 << 20), identities: Default::default() };
        let (builds, configuration) = (Cell::new(0), settings.path().join("clang.cfg"));
        let builds_after = |meanwhile: &dyn Fn()| {
            let build = || {
                builds.set(builds.get() + 1);
                meanwhile();
                Ok(WASM_MAGIC.to_vec())
            };
            cache.get_or_build(&clang, &ANY_JOB, build).unwrap();
            builds.get()
        };

        assert_eq!(builds_after(&|| fs::write(&configuration, "-fpack-struct").unwrap()), 1);
        fs::remove_file(&configuration).unwrap();
        assert_eq!([(); 2].map(|()| builds_after(&|| ())), [2, 2]);
    }
}
