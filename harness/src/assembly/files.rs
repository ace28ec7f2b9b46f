//! Where an assembly and the files beside it are read from.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Bytes in one file, and in all that is unpacked from one. `System.Private.CoreLib.dll` has 15 MiB.
pub const MAX_FILE: u64 = 256 << 20;

#[derive(Clone, Debug, Default)]
pub enum Files {
    #[default]
    Disk,
    /// Those of a package, by paths that start with the package's own.
    Unpacked(Arc<HashMap<PathBuf, Vec<u8>>>),
}

impl Files {
    pub fn has(&self, path: &Path) -> bool {
        match self {
            Files::Disk => !matches!(path.try_exists(), Ok(false)),
            Files::Unpacked(files) => files.contains_key(path),
        }
    }

    pub fn read(&self, path: &Path) -> io::Result<Cow<'_, [u8]>> {
        if let Files::Unpacked(files) = self {
            return files.get(path).map(Cow::from).ok_or(ErrorKind::NotFound.into());
        }
        let mut bytes = Vec::new();
        if File::open(path)?.take(MAX_FILE + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE {
            return Err(io::Error::other(format!("it is past the limit of {} MiB", MAX_FILE >> 20)));
        }
        Ok(bytes.into())
    }
}
