//! Git's own files. A script gets copies, since even `git submodule update` notes there where the sources lie.

use std::path::{Path, PathBuf};
use std::{fs, io};

pub const GIT: &str = ".git";
const OBJECTS: &str = "objects";
/// How the file starts that a submodule or a worktree has in the place of the folder.
pub const POINTER: &str = "gitdir: ";

/// Git reads these settings, and all of `[extensions]`, before it follows an include.
const LAYOUT_KEYS: [&str; 3] = ["repositoryformatversion", "bare", "worktree"];

/// The folder that the `.git` at `path` is, or points to.
pub fn folder_of(path: &Path) -> PathBuf {
    let text = fs::read_to_string(path).unwrap_or_default();
    let pointed = text.strip_prefix(POINTER).map_or(path.to_owned(), |it| path.with_file_name(it.trim()));
    pointed.canonicalize().unwrap_or(path.to_owned())
}

/// Each `.git` of `found` that exists, and each repository that one of those points into.
pub fn repositories(found: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let with_main = |path: PathBuf| {
        [folder_of(&path).ancestors().filter(|it| is_gits(it)).last().map(Path::to_owned), Some(path)]
    };
    let mut all = Vec::from_iter(found.filter(|path| path.exists()).flat_map(with_main).flatten());
    all.sort();
    all.dedup();
    all
}

/// What git may write to in `repository`.
pub fn parts(repository: &Path) -> Vec<PathBuf> {
    let names = ["HEAD", "config", "logs", "modules", OBJECTS, "packed-refs", "refs", "shallow", "worktrees"];
    names.map(|name| repository.join(name)).into_iter().filter(|it| it.exists()).collect()
}

/// What changes with a commit or a tag, by which a script may choose a version.
pub fn state_of(path: &Path) -> [PathBuf; 3] {
    ["HEAD", "packed-refs", "refs"].map(|name| folder_of(path).join(name))
}

pub fn holds_objects(path: &Path) -> bool {
    is_one_of(path, &[OBJECTS])
}

pub fn holds_large_files(path: &Path) -> bool {
    is_one_of(path, &["lfs"])
}

pub fn is_configuration(path: &Path) -> bool {
    is_one_of(path, &["config", "config.worktree"])
}

pub fn is_within(path: &Path) -> bool {
    path.iter().any(|name| name == GIT)
}

fn is_one_of(path: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| path.ends_with(name)) && path.parent().is_some_and(is_gits)
}

/// The folder of a bare repository, a submodule or a worktree may have any name.
fn is_gits(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    folder.ends_with(GIT) || (has("HEAD") && (has(OBJECTS) || has("commondir")))
}

/// Makes `copy` a folder of objects from which git reads those in `objects`. Through a link, `git gc` would remove them.
pub fn borrow(objects: &Path, copy: &Path) -> io::Result<()> {
    ["info", "pack"].iter().try_for_each(|name| fs::create_dir_all(copy.join(name)))?;
    fs::write(copy.join("info/alternates"), objects.as_os_str().as_encoded_bytes())
}

/// What a copy has for the configuration at `path`. That may hold a token, as it does in CI, so it is only included.
pub fn including(path: &Path) -> String {
    let quoted = path.display().to_string().replace('\\', "\\\\").replace('"', "\\\"");
    let (mut text, mut section) = (format!("[include]\npath = \"{quoted}\"\n"), String::new());
    for line in String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).lines().map(str::trim) {
        let key = line.split('=').next().unwrap_or(line).trim().to_ascii_lowercase();
        if line.starts_with('[') {
            section = key;
        } else if section == "[extensions]" || (section == "[core]" && LAYOUT_KEYS.contains(&key.as_str())) {
            text += &format!("{section}\n{line}\n");
        }
    }
    text
}
