//! A stand-in for the file system, in which a few paths are ours and the rest are symbolic links.
//!
//! The folders above those paths are mirrored too, so that `../vendor` and any `.cargo/config.toml` lead where they did.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::folder::under;

/// Makes the mirror under `root`, or brings it up to date. The caller fills in the paths that are `own`.
pub fn link_around(root: &Path, own: &[PathBuf]) -> io::Result<()> {
    let folders = BTreeSet::from_iter(own.iter().flat_map(|path| path.ancestors().skip(1)));
    let is_linked = |path: &Path| !folders.contains(path) && !own.iter().any(|it| it == path);
    for &folder in &folders {
        let mirrored = under(root, folder);
        fs::create_dir_all(&mirrored)?;
        for entry in fs::read_dir(&mirrored)? {
            let path = entry?.path();
            let original = folder.join(path.file_name().unwrap_or_default());
            if is_linked(&original) != path.is_symlink() || !path.exists() {
                remove(&path)?;
            }
        }
        // A folder above the workspace may not be readable.
        for original in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let link = under(root, &original);
            if is_linked(&original) && !link.is_symlink() {
                symlink(&original, &link)?;
            }
        }
    }
    Ok(())
}

/// It follows no link, not even if `folder` is one.
pub fn walk(folder: &Path) -> WalkDir {
    WalkDir::new(folder).follow_root_links(false)
}

/// A script may copy a tree that is read-only, which only root could then remove.
#[cfg(unix)]
pub fn make_removable(tree: &Path) {
    use std::os::unix::fs::PermissionsExt;
    for folder in walk(tree).into_iter().flatten().filter(|it| it.file_type().is_dir()) {
        if let Some(mode) =
            folder.metadata().ok().map(|it| it.permissions().mode()).filter(|it| it & 0o200 == 0)
        {
            // It may be another user's, as when a container made it.
            let _ = fs::set_permissions(folder.path(), fs::Permissions::from_mode(mode | 0o700));
        }
    }
}

#[cfg(not(unix))]
pub fn make_removable(_: &Path) {}

/// Whatever is there, without following a link.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Whether a change to the place of `original` under `root` would go through a link, and so reach the user's files.
pub fn is_behind_a_link(root: &Path, original: &Path) -> bool {
    original.ancestors().skip(1).any(|folder| under(root, folder).is_symlink())
}

/// Puts a link in the place of the copy of `original`, unless a script has removed or replaced its folder.
pub fn link_back(root: &Path, original: &Path) -> io::Result<()> {
    let copy = under(root, original);
    let has_its_folder = copy.parent().is_some_and(Path::is_dir) && !is_behind_a_link(root, original);
    if has_its_folder { link(original, &copy) } else { Ok(()) }
}

/// Replaces whatever is at `link`, unless that is right already.
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    if link.read_link().is_ok_and(|found| found == target) {
        return Ok(());
    }
    remove(link)?;
    symlink(target, link)
}

#[cfg(unix)]
pub fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

#[cfg(windows)]
pub fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if original.is_dir() { symlink_dir(original, link) } else { symlink_file(original, link) }
}
