use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::Section::{Answers, Builds, Code, Crates, Libclang, Libraries};
use super::{BLOCK, Lease, Store};

/// A store that keeps as many blocks when it is trimmed.
fn store_of(blocks: u64) -> (TempDir, Store) {
    let root = tempfile::tempdir().unwrap();
    let store = Store::new(root.path().to_owned(), blocks * BLOCK * 16 / 15 + 1);
    (root, store)
}

fn bytes_in(folder: &Path) -> u64 {
    let files = walkdir::WalkDir::new(folder).into_iter().map(|it| it.unwrap().metadata().unwrap());
    files.filter(|it| it.is_file()).map(|it| it.len()).sum()
}

fn fill(lease: &Lease, blocks: u64) -> PathBuf {
    fs::create_dir_all(lease.folder().join("target")).unwrap();
    let path = lease.folder().join("target/file");
    File::create(&path).unwrap().set_len(blocks * BLOCK).unwrap();
    path
}

fn age(path: &Path, seconds: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
}

/// The test runs again under a limit on the size of files, so the system kills it within its write.
#[test]
#[cfg(unix)]
fn a_run_that_is_killed_while_writing_leaves_no_entry() {
    const FOLDER: &str = "WASM_ABI_TEST_STORE";
    let (key, value) = (blake3::hash(b"key"), [7; 4096]);
    if let Some(folder) = std::env::var_os(FOLDER) {
        return Store::new(folder.into(), 4 * BLOCK).put(Builds, &key, &value);
    }
    let (root, store) = store_of(2);
    let mut rerun = std::process::Command::new("sh");
    rerun.args(["-c", r#"ulimit -c 0 && ulimit -f 1 && exec "$0" --exact "$1""#]);
    rerun.arg(std::env::current_exe().unwrap()).arg(std::thread::current().name().unwrap());
    let killed = rerun.env(FOLDER, root.path()).output().unwrap();
    assert_eq!(killed.status.code(), None, "{killed:?}");

    let names = Vec::from_iter(store.folder(Builds).read_dir().unwrap().map(|it| it.unwrap().file_name()));
    assert!(matches!(&names[..], [partial] if partial.to_str().unwrap().starts_with(".tmp")), "{names:?}");
    assert_eq!(store.get(Builds, &key), None);
    store.put(Builds, &key, &value);
    assert_eq!(store.get(Builds, &key).unwrap(), value);
}

#[test]
fn the_least_recently_used_goes_first_whatever_its_section() {
    let (_root, store) = store_of(2);
    let key = blake3::hash(b"key");
    for (section, seconds) in [(Builds, 200), (Code, 100)] {
        store.put(section, &key, b"value");
        age(&store.folder(section).join(key.to_string()), seconds);
    }
    store.get(Builds, &key).unwrap();
    store.put(Answers, &key, b"value");
    assert_eq!([Builds, Code, Answers].map(|it| store.get(it, &key).is_some()), [true, false, true]);
}

#[test]
fn all_sections_share_one_limit() {
    let (root, store) = store_of(30);
    for round in 0..20 {
        for section in [Answers, Builds, Code, Libclang] {
            store.put(section, &blake3::hash(&[round]), &vec![0; BLOCK as usize]);
            assert!(bytes_in(root.path()) <= store.max_bytes);
        }
        for section in [Libraries, Crates] {
            fill(&Lease::exclusive(Some(&store), section, &round.to_string()).unwrap(), 4);
            assert!(bytes_in(root.path()) <= store.max_bytes);
        }
    }
    assert!(bytes_in(root.path()) > store.max_bytes / 2);
    assert!(store.folder(Crates).read_dir().unwrap().count() < 20, "a lock goes with its folder");
}

#[test]
fn a_folder_past_the_limit_stays_while_it_is_leased_and_then_goes_alone() {
    let (root, store) = store_of(4);
    let (key, toolchain) = (blake3::hash(b"key"), root.path().join("rustc"));
    File::create(&toolchain).unwrap().set_len(100 * BLOCK).unwrap();
    let [first, second] = [(); 2].map(|()| Lease::shared(Some(&store), Libraries, "large").unwrap());
    let file = fill(&first, 100);
    drop(first);
    assert!(file.exists());

    fs::remove_file(&file).unwrap();
    store.put(Builds, &key, b"value");
    age(&store.folder(Builds).join(key.to_string()), 100);
    fill(&second, 100);
    drop(second);
    assert!(!file.exists() && store.get(Builds, &key).is_some() && toolchain.exists());
}

/// The store has no room, so each thread removes the folder for which the others wait.
#[test]
fn an_exclusive_lease_has_one_holder_even_while_folders_are_removed() {
    let (_root, store) = store_of(0);
    let work = || {
        for _ in 0..50 {
            let lease = Lease::exclusive(Some(&store), Crates, "contested").unwrap();
            assert!(matches!(lease, Lease::Cached { .. }));
            let mark = lease.folder().join("held");
            File::create_new(&mark).unwrap();
            std::thread::yield_now();
            fs::remove_file(mark).unwrap();
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
}
