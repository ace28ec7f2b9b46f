//! What a name's prefix promises. It is asserted apart from the expected output, which anyone can update.
//!
//! A name without a prefix may have no finding.

use std::collections::BTreeMap;

use crate::report::Report;

#[derive(Clone, Copy)]
pub enum Intent {
    /// An error.
    Bad,
    /// A warning or an error.
    Odd,
    /// In the report, with no error.
    Works,
    /// Checked in full, with nothing to report.
    Ok,
    /// Listed as skipped, with no finding.
    Skipped,
    /// Not in the report.
    Absent,
}

pub type Intents = BTreeMap<String, Intent>;

impl Intent {
    pub fn named(prefix: &str) -> Option<Intent> {
        match prefix {
            "bad" => Some(Intent::Bad),
            "odd" => Some(Intent::Odd),
            "works" => Some(Intent::Works),
            "ok" => Some(Intent::Ok),
            "skipped" => Some(Intent::Skipped),
            "absent" => Some(Intent::Absent),
            _ => None,
        }
    }

    /// It reads words and not declarations, so a name that the product overlooks is still found.
    pub fn of_names_in(text: &str) -> impl Iterator<Item = (String, Intent)> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter_map(|word| {
            let (prefix, _) = word.split_once('_').filter(|(_, rest)| !rest.is_empty())?;
            Some((word.to_owned(), Intent::named(prefix)?))
        })
    }
}

/// Each way in which the report breaks a promise.
pub fn faults(intents: &Intents, report: &Report) -> Vec<String> {
    let mut faults = Vec::new();
    for (name, intent) in intents {
        let (is_error, is_warning) = (report.has_error(name), report.has_warning(name));
        let (is_known, is_skipped) = (report.has_known(name), report.has_skip(name));
        let is_checked = report.checked.contains(name);
        let is_quiet = !is_error && !is_warning && !is_known;
        let (holds, promise) = match intent {
            Intent::Bad => (is_error, "must be an error"),
            Intent::Odd => (is_error || is_warning, "must be a warning or an error"),
            Intent::Works => (!is_error && (is_checked || is_skipped), "must be reached, with no error"),
            Intent::Ok => (is_quiet && is_checked && !is_skipped, "must be checked, with nothing to report"),
            Intent::Skipped => (is_quiet && is_skipped, "must be listed as skipped, with no finding"),
            Intent::Absent => (is_quiet && !is_checked && !is_skipped, "must not be in the report"),
        };
        let fate = match () {
            () if is_error => "is an error",
            () if is_warning => "is a warning",
            () if is_known => "is a known divergence",
            () if is_skipped => "is skipped",
            () if is_checked => "passes",
            () => "is not in the report",
        };
        if !holds {
            faults.push(format!("`{name}` {promise}, but {fate}"));
        }
    }
    for finding in report.findings().filter(|it| !it.known && !intents.contains_key(&it.subject)) {
        faults.push(format!("`{}` has a finding, but no prefix that allows one", finding.subject));
    }
    faults.dedup();

    let due = i32::from(report.must_fail());
    if report.code != due {
        faults.push(format!("the exit code must be {due}, but is {}", report.code));
    }
    faults
}
