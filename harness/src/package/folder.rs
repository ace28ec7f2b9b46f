//! The folder in which one workspace is built.

use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The name of the folder under which a package's copy has the package's own path. It is hidden, since
/// Cargo would follow its links if the cache lies in a package.
pub const COPY: &str = ".wasm-abi-copy";
/// Tells backups and other tools to leave a folder out.
pub const CACHE_TAG: &str = "CACHEDIR.TAG";
/// The name of each folder that holds shims.
pub const SHIMS: &str = "wasm-abi-shims";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildFolder(pub PathBuf);

impl BuildFolder {
    pub fn target(&self) -> PathBuf {
        self.0.join("target")
    }

    pub fn shims(&self) -> PathBuf {
        self.0.join(SHIMS)
    }

    /// Under it, the workspace has its own path.
    pub fn mirror(&self) -> PathBuf {
        self.0.join(".mirror")
    }

    pub fn watches(&self) -> PathBuf {
        self.0.join("watches")
    }

    /// The notes on the crates that have failed in this run. Cargo names only those that succeed.
    pub fn failed_crates(&self) -> PathBuf {
        self.0.join("failed-crates")
    }

    pub fn failed_scripts(&self) -> PathBuf {
        self.0.join("failed-scripts")
    }

    /// The user's file that `path` is, or is a copy of. `None` for one that the build made.
    pub fn original(&self, path: &Path) -> Option<PathBuf> {
        if !path.starts_with(&self.0) {
            return Some(path.to_owned());
        }
        let root = path.ancestors().find(|it| it.ends_with(COPY) || *it == self.mirror())?;
        Some(Path::new(MAIN_SEPARATOR_STR).join(path.strip_prefix(root).ok()?))
    }
}

/// Where the absolute `path` lies in a tree that stands for the whole file system.
pub fn under(root: &Path, path: &Path) -> PathBuf {
    let relative = path.components().skip_while(|it| matches!(it, Component::Prefix(_) | Component::RootDir));
    root.components().chain(relative).collect()
}
