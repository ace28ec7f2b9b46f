//! What each step of a build depends on, so that no verdict depends on an earlier run.
//!
//! Cargo runs a script again only for the files and variables that it declares, and misses a file that is
//! replaced by an older one. So each step leaves a watch, and its output is removed once an input has changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::copy::{self, Treatment};
use super::environment::Environment;
use super::folder::BuildFolder;
use super::{mirror, notes};
use crate::cache_store::stamp;

#[derive(Default, Serialize, Deserialize)]
pub struct Watch {
    /// A folder among these counts for the names in it.
    pub files: BTreeSet<PathBuf>,
    /// These count with all that is in them.
    pub trees: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
    /// Whether it may read variables that it does not name.
    pub reads_environment: bool,
    /// The user's files may be edited and given their old times. A registry's may be unpacked again, as in CI.
    pub is_users: bool,
    /// Set for a step that has failed, since a tool that it lacked may be installed by the next run.
    pub is_for_one_run: bool,
    /// Without these, Cargo takes the step again.
    pub outputs: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    watch: Watch,
    /// `None` if it has expired already, as when an input changed while the step ran.
    of_files: Option<String>,
    /// `None` until the build has ended. A step cannot tell the user's variables from Cargo's.
    of_variables: Option<String>,
}

impl Watch {
    /// `step` tells it from others.
    pub fn save(self, step: &str, started: SystemTime, folder: &BuildFolder) -> io::Result<()> {
        let (inputs, during) = (self.inputs(folder), started..SystemTime::now());
        let has_changed = |path: &PathBuf| {
            let modified =
                fs::metadata(path).ok().filter(|it| it.is_file()).and_then(|it| it.modified().ok());
            modified.is_some_and(|time| during.contains(&time))
        };
        let of_files =
            (!self.is_for_one_run && !inputs.iter().any(has_changed)).then(|| self.of_files(&inputs));
        let saved = Saved { watch: self, of_files, of_variables: None };
        notes::write(&notes::path_in(&folder.watches(), step), &saved)
    }

    /// Notes the variables of the steps that have just been taken.
    pub fn complete_all(folder: &BuildFolder, environment: &Environment) -> io::Result<()> {
        for (path, saved) in notes::read_all::<Saved>(&folder.watches()) {
            if saved.of_variables.is_none() {
                notes::write(
                    &path,
                    &Saved { of_variables: Some(saved.watch.of_variables(environment)), ..saved },
                )?;
            }
        }
        Ok(())
    }

    /// Removes the output of every step whose inputs have changed.
    pub fn expire_all(folder: &BuildFolder, environment: &Environment) -> io::Result<()> {
        for (path, Saved { watch, of_files, of_variables }) in notes::read_all(&folder.watches()) {
            if of_variables != Some(watch.of_variables(environment))
                || of_files != Some(watch.of_files(&watch.inputs(folder)))
            {
                watch.outputs.iter().chain([&path]).try_for_each(|path| mirror::remove(path))?;
            }
        }
        Ok(())
    }

    fn inputs(&self, folder: &BuildFolder) -> Vec<PathBuf> {
        let entries = self.trees.iter().flat_map(|tree| copy::contents(tree, &folder.0));
        // A folder's time changes with what is left out of it, such as `target`.
        let files = entries
            .filter(|(entry, treatment)| *treatment != Treatment::LeftOut && !entry.file_type().is_dir());
        self.files.iter().cloned().chain(files.map(|(entry, _)| entry.into_path())).collect()
    }

    fn of_variables(&self, environment: &Environment) -> String {
        environment.digest(&self.variables, self.reads_environment)
    }

    fn of_files(&self, files: &[PathBuf]) -> String {
        let stamps = files.iter().map(|path| (stamp(path), self.is_users.then(|| identity(path))));
        blake3::hash(format!("{:?}", Vec::from_iter(stamps)).as_bytes()).to_string()
    }
}

/// Its inode, and the time of its last change, which no program can set back.
#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).ok().map(|it| (it.ino(), it.ctime(), it.ctime_nsec()))
}

#[cfg(not(unix))]
fn identity(_: &Path) -> Option<(u64, i64, i64)> {
    None
}
