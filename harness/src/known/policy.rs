//! What the user has said about how findings count.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::verdict::level_of;
use super::{Known, Report, record};
use crate::finding::{Level, Levels, Outcome};
use crate::model::Result;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub known: Vec<PathBuf>,
    /// It counts as one of `known`, but need not exist yet.
    pub write_known: Option<PathBuf>,
    pub levels: Levels,
    /// Those that hold in one package alone, by its name.
    pub package_levels: BTreeMap<String, Levels>,
    pub strict: bool,
    pub denies_warnings: bool,
}

impl Policy {
    /// Runs a suite and judges its outcome. A bad file is refused before the work starts.
    pub fn judge(&self, suite: impl FnOnce(&Known) -> Result<Outcome>) -> Result<Report> {
        let destination = self.write_known.as_deref().map(record::destination).transpose()?;
        let unwritten = destination.filter(|path| !path.exists());
        let mut known = self.load(unwritten)?;
        let mut outcome = suite(&known)?;
        // A run that checks nothing probably has the wrong inputs, and its warnings would be excused for good.
        if let Some(path) = self.write_known.as_ref().filter(|_| outcome.checks == 0) {
            outcome.remarks.push(format!("{} was not written, since nothing was checked", path.display()));
        } else if let Some(path) = &self.write_known {
            let is_allowed =
                |finding| level_of(finding, &self.levels, &self.package_levels) == Some(Level::Allow);
            let faults = known.unrecorded(&outcome).into_iter().filter(|(it, _)| !is_allowed(it));
            let added = record::append(path, faults)?;
            outcome.remarks.push(format!("entries added to {}: {added}", path.display()));
            if !self.known.iter().any(|other| same_file::is_same_file(other, path).unwrap_or(false)) {
                outcome
                    .remarks
                    .push("later runs use the file only if `--known` or Cargo.toml names it".to_owned());
            }
            known = self.load(None)?;
        }
        let report =
            Report::new(outcome, &known, self.strict).with_levels(&self.levels, &self.package_levels);
        Ok(Report { denies_warnings: self.denies_warnings, ..report })
    }

    /// A file that is named twice is read once.
    fn load(&self, unwritten: Option<PathBuf>) -> Result<Known> {
        let mut seen = HashSet::<PathBuf>::from_iter(unwritten);
        let mut paths = Vec::from_iter(self.known.iter().chain(&self.write_known).cloned());
        paths.retain(|path| seen.insert(record::real_path(path).unwrap_or_else(|_| path.clone())));
        Known::load(&paths)
    }
}
