//! What the text of a package's build says that it may use, beside what its compiler is seen to read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::copy::{self, Treatment};
use super::folder::CACHE_TAG;
use super::git::GIT;
use super::secrets;

/// Those of make, CMake, autoconf, Meson and the shell. Their files may also have none.
const EXTENSIONS: [&str; 9] = ["sh", "mk", "cmake", "txt", "py", "in", "am", "ac", "build"];
/// How deep in a package they are looked for.
const MAX_DEPTH: usize = 2;

/// The ways in which a build leaves its folder.
const WAYS_UP: [&str; 11] = [
    "../",
    "/..",
    "\"..\"",
    " ..\n",
    " .. ",
    ".parent()",
    ".ancestors()",
    ".pop()",
    "dirname",
    "submodule",
    "--show-toplevel",
];
/// With one of these, a script may use files that it does not name.
const TOOLS: [&str; 7] = ["Command", "cc::", "cmake", "autotools", "make_cmd", "read_dir", "glob"];
const REPOSITORY_MARKS: [&str; 4] = [GIT, ".hg", ".jj", ".svn"];
const PROJECT_MARKS: [&str; 5] = ["Cargo.toml", "Makefile", "CMakeLists.txt", "configure", "meson.build"];
/// How many folders above a package are looked at.
const MAX_LEVELS: usize = 4;

/// For all the neighbours of one script, with each file counted as at least a block.
const MAX_COPIED_BYTES: u64 = 256 << 20;
const BLOCK: u64 = 4096;

pub struct BuildFiles {
    text: String,
    /// The package's symbolic links.
    links: Vec<PathBuf>,
}

impl BuildFiles {
    /// A package of a registry is whole, so only its script's `sources` are read. `ours` is a path in the cache.
    pub fn of(sources: Vec<PathBuf>, local_package: Option<&Path>, ours: &Path) -> BuildFiles {
        let (mut files, mut links) = (sources, Vec::new());
        for (entry, _) in local_package.into_iter().flat_map(|folder| copy::contents(folder, ours)) {
            let is_for_a_tool =
                entry.path().extension().is_none_or(|it| EXTENSIONS.iter().any(|known| it == *known));
            if entry.path_is_symlink() {
                links.push(entry.into_path());
            } else if entry.file_type().is_file()
                && is_for_a_tool
                && entry.depth() <= MAX_DEPTH
                && !copy::is_large(entry.path())
            {
                files.push(entry.into_path());
            }
        }
        let texts = Vec::from_iter(files.iter().flat_map(fs::read_to_string));
        BuildFiles { text: texts.join("\n"), links }
    }

    /// Every word that may be the name of a variable.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let words = self.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.filter(|word| word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase))
    }

    /// Whether it may build otherwise for another of Cargo's profiles. CMake defines `NDEBUG` for a release.
    pub fn reads_profile(&self) -> bool {
        self.text.contains("cmake")
            || self.variables().any(|it| ["PROFILE", "OPT_LEVEL"].contains(&it))
            || ["\"DEBUG\"", "$DEBUG"].iter().any(|it| self.text.contains(it))
    }

    /// The variables that it names and that lead into the folders around `package`, as Cargo's `relative = true` does.
    pub fn paths_above(&self, package: &Path) -> impl Iterator<Item = (&str, PathBuf)> {
        let project = project_of(package).unwrap_or(package);
        let is_cargos =
            |name: &str| name.starts_with("CARGO_MANIFEST_") || ["OUT_DIR", "PWD", "HOME"].contains(&name);
        let names = BTreeSet::from_iter(self.variables().filter(|name| !is_cargos(name)));
        let paths = names.into_iter().filter_map(|name| Some((name, PathBuf::from(env::var_os(name)?))));
        paths.filter(move |(_, path)| {
            path.starts_with(project)
                && path.is_dir()
                && !path.ancestors().any(|it| it.join(CACHE_TAG).exists())
        })
    }

    /// The files and folders outside `package` that its build may read or write, as far as they can be copied.
    /// What it links to or names comes first, and then the rest of its project.
    pub fn neighbours(&self, package: &Path, ours: &Path) -> Vec<PathBuf> {
        let goes_up =
            WAYS_UP.iter().any(|it| self.text.contains(it)) || self.paths_above(package).next().is_some();
        let above = Vec::from_iter(package.ancestors().skip(1).take(MAX_LEVELS).filter(|_| goes_up));
        let project = project_of(package);

        let names =
            BTreeSet::from_iter(self.text.split(|c: char| !c.is_alphanumeric() && !"._-+".contains(c)));
        let is_named =
            |path: &PathBuf| path.file_name().is_some_and(|it| names.contains(&*it.to_string_lossy()));
        // What shares only the root with the package, as `/usr` does, is no part of the user's project.
        let near =
            above.iter().filter(|folder| folder.parent().is_some()).flat_map(|it| copy::entries(it, ours));
        let (named, mut others): (Vec<_>, Vec<_>) = near.partition(is_named);
        let uses_tools = TOOLS.iter().any(|it| self.text.contains(it));
        others.retain(|path| {
            let is_projects = project.is_some_and(|project| path.starts_with(project));
            uses_tools && is_projects && !copy::is_hidden(path) && !copy::is_large(path)
        });

        let (mut chosen, mut room) = (Vec::<PathBuf>::new(), MAX_COPIED_BYTES);
        let mut has_room_for = |path: &Path| {
            let mut copied =
                copy::contents(path, ours).filter(|(_, treatment)| *treatment == Treatment::Copied);
            let size = |entry: walkdir::DirEntry| entry.metadata().map_or(0, |it| it.len()).max(BLOCK);
            let left = copied.try_fold(room, |left, (entry, _)| left.checked_sub(size(entry)));
            left.inspect(|left| room = *left).is_some()
        };
        for path in self.links.iter().chain(&named).chain(&others).flat_map(|it| with_target(it)) {
            let overlaps = |other: &Path| path.starts_with(other) || other.starts_with(&path);
            if !overlaps(package) && !chosen.iter().any(|it| overlaps(it)) && has_room_for(&path) {
                chosen.push(path);
            }
        }
        let folders = chosen.iter().map(PathBuf::as_path).chain([package]);
        let within = folders.flat_map(|it| copy::contents(it, ours).skip(1)).map(|it| it.0.into_path());
        let large =
            Vec::from_iter(within.filter(|it| is_named(it) && copy::is_large(it) && has_room_for(it)));
        [chosen, large].concat()
    }
}

/// A neighbour that is a link is copied with what it leads to.
fn with_target(path: &Path) -> impl Iterator<Item = PathBuf> {
    let target = path.canonicalize().ok().filter(|it| it != path && !secrets::lie_behind(path));
    target.into_iter().chain([path.to_owned()])
}

/// The repository that `package` is in, or else the outermost folder near it that has a build.
fn project_of(package: &Path) -> Option<&Path> {
    let has = |folder: &Path, marks: &[&str]| marks.iter().any(|mark| folder.join(mark).exists());
    let folders = || package.ancestors().take(1 + MAX_LEVELS);
    folders().find(|it| has(it, &REPOSITORY_MARKS)).or(folders().filter(|it| has(it, &PROJECT_MARKS)).last())
}
