//! A folder of small files that shows one finding without wasm-abi, ready for a bug tracker.
//!
//! ```text
//! run.sh --> caller.rs --> caller.wasm --+
//!        \-> callee.c  --> callee.wasm --+--> run.mjs <-- call.json: the addresses and the values
//! ```
//!
//! The sources are the probes of that one function, and the addresses are those of a batch of one.

mod call;
mod declarations;
mod pair;
mod script;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

pub use declarations::Excerpt;
pub use pair::{CAPTION, Pair, SoloProbe};

use crate::finding::{File, Finding, Reproducer};
use crate::model::{Location, case_text};
use crate::process::Scratch;

/// Characters of a subject or a tool in a folder's name.
const MAX_NAME: usize = 40;

/// Leaves a finding's reproducer in `out`, or else its case file and a README. Returns the folder.
pub fn save(finding: &Finding, out: &Path) -> io::Result<PathBuf> {
    match &finding.reproducer {
        Some(reproducer) => reproducer.save(out),
        None => Reproducer::new(finding, "", Vec::new()).save(out),
    }
}

/// Makes one reproducer for all the findings that have the same key.
pub struct Reproducers<K> {
    are_wanted: bool,
    made: HashMap<K, Option<Arc<Reproducer>>>,
}

impl<K: Eq + Hash> Reproducers<K> {
    pub fn new(are_wanted: bool) -> Reproducers<K> {
        Reproducers { are_wanted, made: HashMap::new() }
    }

    pub fn attach(
        &mut self,
        key: K,
        finding: &mut Finding,
        make: impl FnOnce(&Finding) -> Option<Reproducer>,
    ) {
        if self.are_wanted {
            finding.reproducer = self.made.entry(key).or_insert_with(|| make(finding).map(Arc::new)).clone();
        }
    }
}

/// Gives all the findings of one subject, kind and cause the first reproducer among them.
pub fn share(findings: &mut [Finding]) {
    let mut first = HashMap::new();
    for Finding { subject, location, kind, cause, reproducer, .. } in findings {
        let place = location.as_ref().map(Location::key);
        let shared = first.entry((&*subject, place, *kind, &*cause)).or_insert(None);
        *shared = shared.take().or(reproducer.take());
        reproducer.clone_from(shared);
    }
}

impl Reproducer {
    /// Adds the README, which ends with `usage`, and the case file.
    fn new(finding: &Finding, usage: &str, others: Vec<File>) -> Reproducer {
        let call = finding.call.as_ref();
        let case = call.map(|call| case_text(&format!("call_{}", finding.subject), &call.signature));
        let tools: Vec<_> = finding.tools.iter().map(ToString::to_string).collect();
        let identity = format!("{}{}{tools:?}{case:?}", finding.subject, finding.cause);

        let mut words = vec![finding.kind.to_string(), portable(&finding.subject)];
        words.extend(finding.tools.iter().map(|it| portable(&format!("{}-{}", it.label(), it.version))));
        words.push(blake3::hash(identity.as_bytes()).to_hex().chars().take(6).collect());

        let mut files = vec![File::new("README.md", readme(finding, case.as_deref(), usage))];
        files.extend(case.map(|text| File::new("case.rs", text)));
        files.extend(others);
        Reproducer { name: words.join("-"), files }
    }

    /// The folder appears whole or not at all, and one that is already there is left as it is.
    pub fn save(&self, out: &Path) -> io::Result<PathBuf> {
        let folder = out.join(&self.name);
        if folder.exists() {
            return Ok(folder);
        }
        fs::create_dir_all(out)?;
        let draft = Scratch::new_in(out, ".draft-")?;
        for File { name, text } in &self.files {
            fs::write(draft.path().join(name), text)?;
        }
        match fs::rename(draft.path(), &folder) {
            Err(error) if !folder.is_dir() => Err(error),
            // Another shard may have been quicker.
            _ => Ok(folder),
        }
    }
}

fn readme(finding: &Finding, case: Option<&str>, usage: &str) -> String {
    let mut text = format!("# {}\n", finding.message);
    if let Some(case) = case {
        text += &format!("\n```rust\n{}\n```\n", case.trim());
    }
    let evidence = [&finding.cause].into_iter().chain(&finding.notes).chain(&finding.listing);
    let evidence: Vec<_> =
        evidence.flat_map(|note| note.lines()).map(|line| format!("    {line}\n")).collect();
    if !evidence.is_empty() {
        text += &format!("\n## Observed\n\n{}", evidence.concat());
    }
    if !finding.tools.is_empty() {
        text += "\n## Versions\n\n";
        text.extend(finding.tools.iter().map(|tool| format!("- {tool}\n")));
        text.extend(finding.opt.map(|opt| format!("- optimisation level {opt}\n")));
    }
    text + usage
}

/// What any file system takes in a name.
fn portable(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "-.".contains(c) { c } else { '_' };
    name.chars().take(MAX_NAME).map(safe).collect()
}
