//! A bounded folder of files, each named by a hash and opening with a checksum.
//!
//! An entry appears by a rename, so runs may share the folder and may be killed. Whatever goes wrong
//! here is a miss: the cache can cost time, but never a result.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blake3::{Hash, OUT_LEN};

/// Each entry counts as at least this, which bounds their number too.
const BLOCK: u64 = 64 << 10;

#[derive(Clone, Debug)]
pub struct Store {
    pub folder: PathBuf,
    pub max_bytes: u64,
}

impl Store {
    pub fn get(&self, key: &Hash) -> Option<Vec<u8>> {
        let path = self.folder.join(key.to_string());
        let entry = fs::read(&path).ok()?;
        let (stored, value) = entry.split_at_checked(OUT_LEN)?;
        let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        (checksum(key, value) == *stored).then(|| value.to_vec())
    }

    pub fn put(&self, key: &Hash, value: &[u8]) {
        let _ = self.write(key, value).and_then(|()| self.evict());
    }

    fn write(&self, key: &Hash, value: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(checksum(key, value).as_bytes())?;
        file.write_all(value)?;
        file.persist(self.folder.join(key.to_string()))?;
        Ok(())
    }

    /// Keeps what was used last. The temporary files of killed runs age out like any other.
    fn evict(&self) -> io::Result<()> {
        let stamp = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len().max(BLOCK), entry.path()))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.flatten().filter_map(stamp).collect();
        entries.sort_unstable();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > self.max_bytes {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// For a key: what changes when a file does, without reading it.
pub fn stamp(path: &Path) -> String {
    format!("{path:?} {:?}", fs::metadata(path).ok().map(|it| (it.len(), it.modified().ok())))
}

/// Keyed, so that a whole entry under another's name is damaged too.
fn checksum(key: &Hash, value: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), value)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::{Duration, SystemTime};

    use super::{BLOCK, Store};

    /// The test runs again under a limit on the size of files, so the system kills it within its write.
    #[test]
    #[cfg(unix)]
    fn a_run_that_is_killed_while_writing_leaves_no_entry() {
        const FOLDER: &str = "WASM_ABI_TEST_STORE";
        let (key, value) = (blake3::hash(b"key"), [7; 4096]);
        let store = |folder| Store { folder, max_bytes: 2 * BLOCK };
        if let Some(folder) = std::env::var_os(FOLDER) {
            return store(folder.into()).put(&key, &value);
        }
        let folder = tempfile::tempdir().unwrap();
        let mut rerun = std::process::Command::new("sh");
        rerun.args(["-c", r#"ulimit -c 0 && ulimit -f 1 && exec "$0" --exact "$1""#]);
        rerun.arg(std::env::current_exe().unwrap()).arg(std::thread::current().name().unwrap());
        let killed = rerun.env(FOLDER, folder.path()).output().unwrap();
        assert_eq!(killed.status.code(), None, "{killed:?}");

        let names = Vec::from_iter(folder.path().read_dir().unwrap().map(|it| it.unwrap().file_name()));
        assert!(
            matches!(&names[..], [partial] if partial.to_str().unwrap().starts_with(".tmp")),
            "{names:?}"
        );
        let store = store(folder.path().to_owned());
        assert_eq!(store.get(&key), None);
        store.put(&key, &value);
        assert_eq!(store.get(&key).unwrap(), value);
    }

    #[test]
    fn the_least_recently_used_goes_first() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store { folder: folder.path().to_owned(), max_bytes: 2 * BLOCK };
        let [a, b, c] = [b"a", b"b", b"c"].map(|name| blake3::hash(name));
        for (key, age) in [(a, 200), (b, 100)] {
            store.put(&key, b"value");
            let file = fs::File::open(folder.path().join(key.to_string())).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        store.get(&a).unwrap();
        store.put(&c, b"value");
        assert_eq!([a, b, c].map(|key| store.get(&key).is_some()), [true, false, true]);
    }
}
