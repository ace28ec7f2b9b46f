//! What the text of a package's build says that it may use, beside what its compiler is seen to read.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::copy::{self, GIT, Treatment};

/// Those of make, CMake, autoconf, Meson and the shell. Their files may also have none.
const EXTENSIONS: [&str; 9] = ["sh", "mk", "cmake", "txt", "py", "in", "am", "ac", "build"];
/// How deep in a package they are looked for.
const MAX_DEPTH: usize = 2;

const SUBMODULE: &str = "submodule";
/// The ways in which a build leaves its folder.
const WAYS_UP: [&str; 10] =
    ["../", "/..", "\"..\"", " ..\n", " .. ", ".parent()", ".ancestors()", ".pop()", "dirname", SUBMODULE];
const REPOSITORY_MARKS: [&str; 4] = [GIT, ".hg", ".jj", ".svn"];
const PROJECT_MARKS: [&str; 5] = ["Cargo.toml", "Makefile", "CMakeLists.txt", "configure", "meson.build"];
/// How many folders above a package are looked at.
const MAX_LEVELS: usize = 4;

/// For all the neighbours of one script, with each file counted as at least a block.
const MAX_COPIED_BYTES: u64 = 256 << 20;
const BLOCK: u64 = 4096;

pub struct BuildFiles {
    text: String,
    /// Where the package's symbolic links lead.
    linked: Vec<PathBuf>,
}

impl BuildFiles {
    /// A package of a registry is whole, so only its script's `sources` are read. `ours` is a path in the cache.
    pub fn of(sources: Vec<PathBuf>, local_package: Option<&Path>, ours: &Path) -> BuildFiles {
        let (mut files, mut linked) = (sources, Vec::new());
        for (entry, _) in local_package.into_iter().flat_map(|folder| copy::contents(folder, ours)) {
            let is_for_a_tool =
                entry.path().extension().is_none_or(|it| EXTENSIONS.iter().any(|known| it == *known));
            if entry.path_is_symlink() {
                linked.extend(entry.path().canonicalize());
            } else if is_for_a_tool && entry.depth() <= MAX_DEPTH && copy::is_small(&entry) {
                files.push(entry.into_path());
            }
        }
        let texts = Vec::from_iter(files.iter().flat_map(fs::read_to_string));
        BuildFiles { text: texts.join("\n"), linked }
    }

    /// Every word that may be the name of a variable.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let words = self.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.filter(|word| word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase))
    }

    /// The files and folders outside `package` that its build may read or write, as far as they can be copied.
    /// What it links to or names comes first, and then the rest of its project.
    pub fn neighbours(&self, package: &Path, ours: &Path) -> Vec<PathBuf> {
        let has = |folder: &Path, marks: &[&str]| marks.iter().any(|mark| folder.join(mark).exists());
        let goes_up = WAYS_UP.iter().any(|it| self.text.contains(it));
        let above = Vec::from_iter(package.ancestors().skip(1).take(MAX_LEVELS).filter(|_| goes_up));
        let project =
            [package].into_iter().chain(above.iter().copied()).find(|it| has(it, &REPOSITORY_MARKS));
        let project = project.or(above.iter().copied().rfind(|it| has(it, &PROJECT_MARKS)));

        let names =
            BTreeSet::from_iter(self.text.split(|c: char| !c.is_alphanumeric() && !"._-+".contains(c)));
        let is_named =
            |path: &PathBuf| path.file_name().is_some_and(|it| names.contains(&*it.to_string_lossy()));
        // What shares only the root with the package, as `/usr` does, is no part of the user's project.
        let near =
            above.iter().filter(|folder| folder.parent().is_some()).flat_map(|it| copy::entries(it, ours));
        let (named, mut others): (Vec<_>, Vec<_>) = near.partition(is_named);
        others.retain(|path| {
            project.is_some_and(|project| path.starts_with(project)) && !copy::is_hidden(path)
        });

        let (mut chosen, mut room) = (Vec::<PathBuf>::new(), MAX_COPIED_BYTES);
        // A neighbour that is a link stands for what it leads to.
        for path in self.linked.iter().chain(&named).chain(&others).flat_map(|it| it.canonicalize()) {
            let overlaps = |other: &Path| path.starts_with(other) || other.starts_with(&path);
            if overlaps(package) || chosen.iter().any(|it| overlaps(it)) {
                continue;
            }
            let mut copied =
                copy::contents(&path, ours).filter(|(_, treatment)| *treatment == Treatment::Copied);
            let size = |entry: walkdir::DirEntry| entry.metadata().map_or(0, |it| it.len()).max(BLOCK);
            if let Some(left) = copied.try_fold(room, |left, (entry, _)| left.checked_sub(size(entry))) {
                room = left;
                chosen.push(path.clone());
            }
        }
        // A script that fetches a submodule writes there.
        let git = project.map(|it| it.join(GIT)).filter(|it| it.is_dir() && self.text.contains(SUBMODULE));
        chosen.into_iter().chain(git).collect()
    }
}
