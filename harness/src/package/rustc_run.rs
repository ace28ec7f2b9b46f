//! The command with which Cargo compiles a crate.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Options whose value may be a word of its own.
const WITH_VALUE: &str = "--crate-name --crate-type --cfg --check-cfg --extern --out-dir --target --cap-lints \
                          --edition --sysroot --emit --error-format --json -C -L -l -Z -A -W -D";

/// How the names of wasm-bindgen's glue start.
const WASM_BINDGEN: [&str; 3] = ["__wbg_", "__wbindgen_", "__wasm_bindgen_"];

#[derive(Clone, Serialize, Deserialize)]
pub struct RustcRun {
    /// The crate's root file. A command that only asks rustc something has none.
    pub root: Option<PathBuf>,
    /// Each option as one word, such as `--cfg=feature="std"`.
    pub(super) options: Vec<String>,
}

impl RustcRun {
    pub(super) fn of(words: &[String]) -> RustcRun {
        let (mut words, mut run) = (words.iter(), RustcRun { root: None, options: Vec::new() });
        while let Some(word) = words.next() {
            if WITH_VALUE.split_whitespace().any(|option| option == word) {
                let joint = if word.starts_with("--") { "=" } else { "" };
                run.options.push([word.as_str(), joint, words.next().map_or("", |it| it.as_str())].concat());
            } else if run.root.is_none() && !word.starts_with('-') {
                run.root = Some(word.into());
            } else {
                run.options.push(word.clone());
            }
        }
        run
    }

    /// What any code of the crate needs: its edition, its dependencies, and the ABI that was chosen for it.
    pub fn context_flags(&self) -> Vec<String> {
        let starts = ["--edition=", "--extern=", "-Ldependency=", "--sysroot=", "-Zwasm-c-abi="];
        let is_needed = |flag: &&String| starts.iter().any(|start| flag.starts_with(start));
        let mut flags = Vec::from_iter(self.options.iter().filter(is_needed).cloned());
        if self.value("--edition=").is_none() {
            flags.push("--edition=2015".to_owned());
        }
        flags
    }

    pub fn is_2015(&self) -> bool {
        self.value("--edition=").is_none_or(|edition| edition == "2015")
    }

    pub fn is_binary(&self) -> bool {
        self.value("--crate-type=") == Some("bin")
    }

    pub fn crate_name(&self) -> &str {
        self.value("--crate-name=").unwrap_or_default()
    }

    /// Changes when a dependency does. Their paths alone do not.
    pub fn hash_of_dependencies(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for path in self.dependencies() {
            hasher.update(&fs::read(path).unwrap_or_default());
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }

    /// The files of their metadata.
    pub(super) fn dependencies(&self) -> impl Iterator<Item = &Path> {
        self.values("--extern=").filter_map(|it| Some(Path::new(it.split_once('=')?.1)))
    }

    /// What follows `start` in each option that has it.
    pub(super) fn values<'a>(&'a self, start: &'a str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter_map(move |flag| flag.strip_prefix(start))
    }

    pub(super) fn value<'a>(&'a self, start: &'a str) -> Option<&'a str> {
        self.values(start).last()
    }

    /// The same, with `added` in place of the options that start as one of `removed` does.
    pub(super) fn replacing(&self, removed: &[&str], added: &[&str]) -> RustcRun {
        let kept = self.options.iter().filter(|flag| !removed.iter().any(|start| flag.starts_with(start)));
        let options = kept.cloned().chain(added.iter().map(|flag| (*flag).to_owned())).collect();
        RustcRun { root: self.root.clone(), options }
    }
}

/// JavaScript is at the other end of such a function.
pub fn is_wasm_bindgen_glue(name: &str) -> bool {
    WASM_BINDGEN.iter().any(|start| name.starts_with(start))
}

/// rustc lists each on a line of its own, as `PATH:`.
pub fn files_in_dep_info(listing: &str) -> impl Iterator<Item = PathBuf> {
    let lines = listing.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.strip_suffix(':')).map(|path| path.replace("\\ ", " ").into())
}
