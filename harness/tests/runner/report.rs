//! What a run reported, and the compact form of that which is the expected output.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

pub struct Report {
    pub code: i32,
    pub denies_warnings: bool,
    pub json: Json,
    /// The subjects that were tried, with or without a finding.
    pub checked: BTreeSet<String>,
}

#[derive(Deserialize)]
pub struct Json {
    target: Option<String>,
    summary: Summary,
    coverage: Option<Coverage>,
    findings: Vec<Finding>,
    warnings: Vec<Finding>,
    skipped: Vec<Skip>,
    #[serde(default)]
    remarks: Vec<String>,
}

#[derive(Deserialize)]
struct Summary {
    checks: u64,
}

#[derive(Deserialize)]
struct Coverage {
    declared: u64,
    checked: u64,
}

#[derive(Deserialize)]
pub struct Finding {
    pub subject: String,
    pub known: bool,
    pub rule: String,
    path: String,
    kind: String,
    message: String,
    cause: Option<String>,
    notes: Vec<String>,
    #[serde(flatten)]
    position: Position,
    related: Option<Position>,
}

#[derive(Deserialize)]
struct Position {
    file: Option<String>,
    line: Option<u64>,
    column: Option<u64>,
}

#[derive(Deserialize)]
struct Skip {
    subject: String,
    reason: String,
}

impl Finding {
    fn heading(&self) -> String {
        let known = if self.known { "known " } else { "" };
        let mut heading = format!("{}: {known}{} [{}]", self.subject, self.kind, self.rule);
        if !self.path.is_empty() {
            heading += &format!(" at ({})", self.path);
        }
        for position in [&self.position].into_iter().chain(&self.related) {
            if let Position { file: Some(file), line: Some(line), column: Some(column) } = position {
                // A system header's folder and lines depend on the machine.
                heading += &match file.rsplit_once('/').filter(|_| file.starts_with('/')) {
                    Some((_, name)) => format!(", <{name}>"),
                    None => format!(", {file}:{line}:{column}"),
                };
            }
        }
        heading
    }
}

impl Report {
    /// Warnings too.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.json.findings.iter().chain(&self.json.warnings)
    }

    pub fn must_fail(&self) -> bool {
        let denied = self.json.warnings.iter().filter(|_| self.denies_warnings);
        self.json.findings.iter().chain(denied).any(|it| !it.known)
    }

    pub fn has_error(&self, name: &str) -> bool {
        self.json.findings.iter().any(|it| it.subject == name && !it.known)
    }

    pub fn has_warning(&self, name: &str) -> bool {
        self.json.warnings.iter().any(|it| it.subject == name && !it.known)
    }

    pub fn has_known(&self, name: &str) -> bool {
        self.findings().any(|it| it.subject == name && it.known)
    }

    /// In whole or in part: `f::callback` is part of `f`, and the skip of a file names functions in its reason.
    pub fn has_skip(&self, name: &str) -> bool {
        let quoted = format!("`{name}`");
        self.json.skipped.iter().any(|it| {
            it.subject == name || it.subject.split("::").next() == Some(name) || it.reason.contains(&quoted)
        })
    }

    pub fn summary(&self) -> String {
        let Json { target, summary, coverage, .. } = &self.json;
        let functions = coverage.as_ref().map(|it| format!(", {} of {} functions", it.checked, it.declared));
        let target = target.as_ref().map(|it| format!(" on {it}")).unwrap_or_default();
        format!("exit {}{target}: {} checks{}", self.code, summary.checks, functions.unwrap_or_default())
    }

    /// Sorted, with the findings that share a heading and a cause shown once.
    pub fn body(&self) -> String {
        let mut groups = BTreeMap::<_, Vec<&Finding>>::new();
        for finding in self.findings() {
            groups.entry((finding.heading(), &finding.cause)).or_default().push(finding);
        }
        let mut lines = Vec::new();
        for ((heading, cause), group) in groups {
            lines.push(if group.len() > 1 { format!("{heading} ({} times)", group.len()) } else { heading });
            let first = group.iter().min_by_key(|it| &it.message).unwrap();
            let notes = first.notes.iter().filter(|note| !shows_bytes(note));
            let texts = [&first.message].into_iter().chain(cause).chain(notes);
            lines.extend(texts.flat_map(|text| text.lines()).map(|line| format!("    {line}")));
        }
        let skips = self.json.skipped.iter().map(|it| format!("{}: skipped, {}", it.subject, it.reason));
        lines.extend(BTreeSet::from_iter(skips));
        // Whether the other WASI targets have headers of their own depends on the machine.
        let remarks = self.json.remarks.iter().filter(|it| !it.contains("stand in for those of wasm32-wasi"));
        lines.extend(remarks.map(|remark| format!("remark: {}", without_folders(remark))));
        lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
    }
}

/// Where a libc is installed depends on the machine.
fn without_folders(remark: &str) -> String {
    Vec::from_iter(remark.split(' ').map(|word| if word.starts_with('/') { "{folder}" } else { word }))
        .join(" ")
}

/// A corrupted value is often an address or a leftover of the stack, which changes with the compiler.
fn shows_bytes(note: &str) -> bool {
    note.contains(": sent ")
}

/// JSON does not list what passed, but JUnit has a test case for every subject.
pub fn checked_in_junit(xml: &str) -> BTreeSet<String> {
    let cases = xml.split("<testcase name=\"").skip(1);
    let checked = cases.filter(|case| !case.contains("<skipped") || case.contains("message=\"known: "));
    checked.map(|case| case.split('"').next().unwrap().to_owned()).collect()
}
