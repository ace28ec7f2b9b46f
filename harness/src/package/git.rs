//! Git's own files. A script gets copies, since even `git submodule update` notes there where the sources lie.

use std::fs;
use std::path::{Path, PathBuf};

pub const GIT: &str = ".git";
/// How the file starts that a submodule or a worktree has in the place of the folder.
pub const POINTER: &str = "gitdir: ";

/// Git reads these settings, and all of `[extensions]`, before it follows an include.
const LAYOUT_KEYS: [&str; 3] = ["repositoryformatversion", "bare", "worktree"];

/// The folder that the `.git` at `path` is, or points to.
pub fn folder_of(path: &Path) -> PathBuf {
    let text = fs::read_to_string(path).unwrap_or_default();
    let pointed =
        text.strip_prefix(POINTER).and_then(|it| path.with_file_name(it.trim()).canonicalize().ok());
    pointed.unwrap_or(path.to_owned())
}

/// Each `.git` of `found` that exists, and each that one of those points into.
pub fn repositories(found: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let with_main = |path: PathBuf| {
        [folder_of(&path).ancestors().find(|it| it.ends_with(GIT)).map(Path::to_owned), Some(path)]
    };
    let mut all = Vec::from_iter(found.filter(|path| path.exists()).flat_map(with_main).flatten());
    all.sort();
    all.dedup();
    all
}

/// What changes with a commit or a tag, by which a script may choose a version.
pub fn state_of(path: &Path) -> [PathBuf; 3] {
    ["HEAD", "packed-refs", "refs"].map(|name| folder_of(path).join(name))
}

/// Whether a folder holds the bulk of a repository, to which git only adds.
pub fn is_store(path: &Path) -> bool {
    is_within(path) && (path.ends_with("objects") || path.ends_with("lfs"))
}

pub fn is_within(path: &Path) -> bool {
    path.iter().any(|name| name == GIT)
}

pub fn is_configuration(path: &Path) -> bool {
    let may_be_a_branch = path.iter().skip_while(|name| *name != GIT).any(|name| name == "refs");
    (path.ends_with("config") || path.ends_with("config.worktree")) && is_within(path) && !may_be_a_branch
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
