//! The command with which Cargo would have compiled the crate.

use std::fs;
use std::path::{Path, PathBuf};

use super::SEPARATOR;

/// Options whose value Cargo gives as a word of its own.
const WITH_VALUE: [&str; 17] = [
    "--crate-name",
    "--crate-type",
    "--cfg",
    "--check-cfg",
    "--extern",
    "--out-dir",
    "--target",
    "--cap-lints",
    "--edition",
    "--sysroot",
    "-C",
    "-L",
    "-l",
    "-Z",
    "-A",
    "-W",
    "-D",
];

pub struct RustcRun {
    /// The crate's root file.
    pub root: PathBuf,
    /// Each as one word, such as `--cfg=feature="std"`.
    options: Vec<String>,
    pub variables: Vec<(String, String)>,
}

impl RustcRun {
    /// `None` if Cargo did not get as far as the crate.
    pub(super) fn read(notes: &Path) -> Option<RustcRun> {
        let [command, variables] =
            ["rustc", "variables"].map(|name| fs::read_to_string(notes.join(name)).ok());
        let (command, variables) = command.zip(variables)?;
        let variables = variables.split('\0').filter_map(|pair| pair.split_once('='));
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();

        let mut words = command.split(SEPARATOR);
        let (folder, mut root, mut options) = (Path::new(words.next()?), None, Vec::new());
        while let Some(word) = words.next() {
            match word {
                _ if WITH_VALUE.contains(&word) => {
                    options
                        .push([word, if word.starts_with("--") { "=" } else { "" }, words.next()?].concat());
                }
                _ if word.starts_with('-') => options.push(word.to_owned()),
                _ => root = root.or(Some(folder.join(word))),
            }
        }
        Some(RustcRun { root: root?, options, variables })
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|(found, _)| found == name).map(|(_, value)| value.as_str())
    }

    /// What any code of the crate needs: its edition and its dependencies.
    pub fn context_flags(&self) -> Vec<String> {
        let mut flags = self.options(&["--edition=", "--extern=", "-Ldependency=", "--sysroot="]);
        flags.extend(
            self.is_2015().then(|| "--edition=2015".to_owned()).filter(|flag| !self.options.contains(flag)),
        );
        flags
    }

    /// What decides which of its items exist.
    pub fn expansion_flags(&self) -> Vec<String> {
        self.options(&["--crate-name=", "--cfg=", "-Ctarget-feature=", "-Ctarget-cpu="])
    }

    pub fn is_2015(&self) -> bool {
        self.options(&["--edition="]).iter().all(|flag| flag.ends_with("2015"))
    }

    /// Changes when a dependency does. Their paths alone do not.
    pub fn hash_of_dependencies(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for flag in self.options(&["--extern="]) {
            hasher
                .update(&flag.splitn(3, '=').nth(2).and_then(|path| fs::read(path).ok()).unwrap_or_default());
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }

    fn options(&self, starts: &[&str]) -> Vec<String> {
        self.options
            .iter()
            .filter(|flag| starts.iter().any(|start| flag.starts_with(start)))
            .cloned()
            .collect()
    }
}
