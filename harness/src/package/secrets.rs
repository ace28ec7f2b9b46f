//! The files in which users keep secrets. A cache may be saved and shared, so it has only links to them.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{io, iter};

use super::folder::under;
use super::mirror;

/// Each may have any ending, as in `.env.local`.
const NAMES: [&str; 14] = [
    ".env",
    ".envrc",
    ".dev.vars",
    ".secrets",
    ".cargo/config",
    ".cargo/credentials",
    ".git-credentials",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".yarnrc",
    ".aws",
    ".ssh",
];

pub fn are_in(path: &Path) -> bool {
    let shorter = |name: &PathBuf| name.extension().map(|_| name.with_extension(""));
    let mut names = iter::successors(Some(path.to_owned()), shorter);
    names.any(|it| NAMES.iter().any(|name| it.ends_with(name)))
        || path.extension().is_some_and(|it| it == "env")
}

/// Whether `path` is a link to secrets, whose own name may not tell.
pub fn lie_behind(path: &Path) -> bool {
    path.is_symlink() && (are_in(path) || are_in(&path.join("config")))
}

/// A folder of secrets is only linked.
pub fn is_lent(path: &Path) -> bool {
    are_in(path) && path.is_file()
}

/// While `script` runs, the links under `root` to `originals` lead to copies that have no name. So it cannot change
/// the user's files, and a run that is killed leaves nothing.
pub fn lend<T>(originals: &[PathBuf], root: &Path, script: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let mut open = Vec::new();
    for original in originals {
        let (Ok(mut secret), mut copy) = (File::open(original), tempfile::tempfile_in(root)?) else {
            continue;
        };
        if let Some(path) = path_while_open(&copy) {
            io::copy(&mut secret, &mut copy)?;
            mirror::link(&path, &under(root, original))?;
            open.push(copy);
        }
    }
    let result = script();
    originals.iter().try_for_each(|original| mirror::link_back(root, original))?;
    result
}

#[cfg(target_os = "linux")]
fn path_while_open(file: &File) -> Option<PathBuf> {
    use std::os::fd::AsRawFd;
    Some(PathBuf::from(format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())))
        .filter(|it| it.exists())
}

#[cfg(not(target_os = "linux"))]
fn path_while_open(_: &File) -> Option<PathBuf> {
    None
}
