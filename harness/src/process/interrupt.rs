//! Leaving nothing behind after Ctrl-C or SIGTERM.
//!
//! A handler only notes the signal. A thread then ends the children, removes the temporary folders, and
//! lets the signal end the process. Meanwhile other threads stop at their next dealing with a child, so
//! that its death is not taken for a compiler's crash.

use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::Duration;
use std::{env, fs, io, process, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::TempDir;

use super::tree;

const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// A thread may still be writing into a folder while it is removed.
const REMOVAL_ATTEMPTS: usize = 8;

/// The signal that has arrived, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// Held for reading while a child is started, so that the cleanup can block new children by locking it for
/// writing.
static STARTING: RwLock<()> = RwLock::new(());
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A temporary folder that is removed after a signal too.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new_in(parent: &Path, prefix: &str) -> io::Result<Scratch> {
        let mut folders = folders();
        let folder = tempfile::Builder::new().prefix(prefix).tempdir_in(parent)?;
        folders.push(folder.path().to_owned());
        Ok(Scratch(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.path());
        wait_if_interrupted();
        folders().retain(|folder| folder != self.path());
    }
}

/// For a program to call once. It returns the folder that holds all later temporary files, if one can
/// be made. If not, the first command that needs one says so.
pub fn clean_up_on_signals() -> io::Result<Option<Scratch>> {
    #[cfg(target_os = "linux")]
    tree::adopt_orphans();
    thread::Builder::new().spawn(watch)?;
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up()) {
        signal_hook::flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize)?;
    }
    let root = Scratch::new_in(&temporary_folder(), "wasm-abi-").ok();
    Ok(root.filter(|root| tempfile::env::override_temp_dir(root.path()).is_ok()))
}

/// The system's temporary folder, as an absolute path. An empty `TMPDIR` counts as unset.
pub fn temporary_folder() -> PathBuf {
    path::absolute(env::temp_dir()).unwrap_or_else(|_| "/tmp".into())
}

pub(super) fn start<T>(spawn: impl FnOnce() -> T) -> T {
    let _starting = STARTING.read();
    spawn()
}

pub(super) fn wait_if_interrupted() {
    while SIGNAL.load(Ordering::SeqCst) != 0 {
        thread::park();
    }
}

fn watch() {
    let signal = loop {
        match SIGNAL.load(Ordering::SeqCst) {
            0 => thread::sleep(POLL_INTERVAL),
            signal => break signal as i32,
        }
    };
    let (_no_more_children, folders) = (STARTING.write(), folders());
    tree::stop_descendants(process::id());
    for folder in folders.iter() {
        (0..REMOVAL_ATTEMPTS).find(|_| fs::remove_dir_all(folder).is_ok());
    }
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    process::exit(128 + signal);
}

/// SIGHUP, where Linux says that it is not ignored. A handler would undo `nohup`.
fn hang_up() -> Option<i32> {
    const SIGHUP: i32 = 1;
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    (u128::from_str_radix(ignored.trim(), 16).ok()? & 1 << (SIGHUP - 1) == 0).then_some(SIGHUP)
}

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}
