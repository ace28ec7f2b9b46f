//! A stand-in for a workspace, in which Cargo may write a `Cargo.lock`.
//!
//! It is made of symbolic links. The folders above the workspace are mirrored too, so that a path such as
//! `../vendor` and any `.cargo/config.toml` lead where they did.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

pub const LOCK_FILE: &str = "Cargo.lock";
/// Beside the mirror: the user's lock file as it was when it was copied.
const COPIED_LOCK_FILE: &str = "copied.lock";

/// Makes the mirror under `root`, or brings it up to date. Returns the stand-in for `workspace`.
pub fn update(workspace: &Path, root: &Path) -> io::Result<PathBuf> {
    let (mut real, mut mirrored) = (PathBuf::new(), root.to_owned());
    for component in workspace.components() {
        if let Component::Normal(name) = component {
            link_entries(&real, &mirrored, Path::new(name))?;
            mirrored.push(name);
        }
        real.push(component);
    }
    link_entries(&real, &mirrored, Path::new(LOCK_FILE))?;

    // An outdated lock file still holds most of the versions that the user builds with.
    let copied = root.with_file_name(COPIED_LOCK_FILE);
    if let Ok(lock) = fs::read(real.join(LOCK_FILE))
        && fs::read(&copied).ok().as_ref() != Some(&lock)
    {
        fs::write(mirrored.join(LOCK_FILE), &lock)?;
        fs::write(copied, lock)?;
    }
    Ok(mirrored)
}

/// A link that is already there stays, since Cargo would take a new one for a changed file.
fn link_entries(real: &Path, mirrored: &Path, except: &Path) -> io::Result<()> {
    fs::create_dir_all(mirrored)?;
    for entry in fs::read_dir(mirrored)? {
        let link = entry?.path();
        if link.is_symlink() && !link.exists() {
            fs::remove_file(link)?;
        }
    }
    // A folder above the workspace may not be readable.
    for entry in
        fs::read_dir(real).into_iter().flatten().flatten().filter(|entry| entry.file_name() != except)
    {
        match symlink(&entry.path(), &mirrored.join(entry.file_name())) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

#[cfg(unix)]
fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

#[cfg(windows)]
fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if original.is_dir() { symlink_dir(original, link) } else { symlink_file(original, link) }
}
