//! Workflow commands, with which GitHub Actions annotates a pull request.
//!
//! The runner obeys `##[...]` anywhere in a line that is no command itself, so users' text is only ever written
//! inside a command.

use std::collections::HashSet;
use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::diagnostic::printable_lines;
use super::human::{cause, grouped, rule_and_path, skips, stale_title};
use super::matrix::Matrix;
use super::overview::{heading, summary};
use super::position::{Position, Positions};
use crate::known::{Judged, NOTHING_CHECKED, Report};
use crate::model::{Location, Origin};

const NAME: &str = "wasm-abi";

struct Annotator<'a> {
    out: &'a mut dyn Write,
    root: PathBuf,
    positions: Positions,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut annotator = Annotator::new(out);
    let new = report.findings.iter().filter(|judged| !judged.excused);
    let groups = grouped(new, |judged| (&judged.finding.subject, cause(judged)));
    // GitHub shows only the first ten errors of a step, so every cause comes before any is repeated.
    let mut seen = HashSet::new();
    let mut findings = Vec::from_iter(groups.iter().map(|it| (!seen.insert(cause(it.first)), it.first)));
    findings.sort_by_key(|&(is_repeat, judged)| (is_repeat, judged.is_warning()));
    for (_, judged) in findings {
        annotator.finding(judged, report.denies_warnings)?;
    }
    for entry in &report.stale {
        let command = if report.strict { "error" } else { "warning" };
        annotator.annotate(command, "wasm-abi: stale", Some(&entry.location), &stale_title(entry))?;
    }
    if report.checked_nothing() {
        annotator.annotate("error", NAME, None, NOTHING_CHECKED)?;
    }
    let summary = summary(report, &Matrix::of(report));
    let skips = Vec::from_iter(skips(report).iter().map(|line| format!("skipped: {line}")));
    let lines = [&summary[..], &heading(&report.tools, report.target), &report.remarks, &skips];
    annotator.annotate("notice", NAME, None, &lines.concat().join("\n"))
}

pub fn write_error(message: &str, location: Option<&Location>, out: &mut dyn Write) -> io::Result<()> {
    let mut annotator = Annotator::new(out);
    let place = location.map(|it| format!("\n{}", annotator.positions.name(it))).unwrap_or_default();
    annotator.annotate("error", NAME, location, &format!("{message}{place}"))
}

impl<'a> Annotator<'a> {
    fn new(out: &'a mut dyn Write) -> Annotator<'a> {
        Annotator { out, root: repository_root(), positions: Positions::default() }
    }

    fn finding(&mut self, judged: &Judged, denies_warnings: bool) -> io::Result<()> {
        let Judged { finding, entry, .. } = judged;
        let mut lines = vec![finding.message.clone(), finding.cause.clone()];
        lines.extend(finding.notes.iter().chain(&finding.listing).cloned());
        lines.extend(entry.as_ref().map(|entry| format!("this is a known fault: {}", entry.reason)));
        lines.push(rule_and_path(finding));
        // The log shows no properties, so the places are in the message too.
        lines.extend(finding.location.as_ref().map(|it| self.positions.name(it)));
        lines.extend(
            finding.related.as_ref().map(|(it, label)| format!("{}: {label}", self.positions.name(it))),
        );
        lines.retain(|line| !line.is_empty());

        let mut locations = finding.location.iter().chain(finding.related.as_ref().map(|(it, _)| it));
        let location = locations.find(|it| self.file(it).is_some());
        let command = if judged.is_warning() && !denies_warnings { "warning" } else { "error" };
        self.annotate(command, &format!("{NAME}: {}", finding.rule), location, &lines.join("\n"))
    }

    fn annotate(
        &mut self,
        command: &str,
        title: &str,
        location: Option<&Location>,
        text: &str,
    ) -> io::Result<()> {
        let mut properties = String::new();
        if let Some((location, file)) = location.and_then(|it| Some((it, self.file(it)?))) {
            let Position { line, column } = self.positions.of(location);
            properties = format!("file={},line={line},col={column},", property(&file));
        }
        let text = Vec::from_iter(printable_lines(text)).join("\n");
        writeln!(self.out, "::{command} {properties}title={}::{}", property(title), data(&text))
    }

    /// From the root of the repository. A pull request shows no other file, nor one of a submodule.
    fn file(&self, location: &Location) -> Option<String> {
        let real = Path::new(&location.source.name).canonicalize().ok()?;
        let relative = real.strip_prefix(&self.root).ok()?;
        let is_in_submodule = real.ancestors().take_while(|folder| *folder != self.root).any(is_repository);
        let parts = Vec::from_iter(relative.iter().map(|part| part.to_string_lossy()));
        (location.source.origin == Origin::User && !is_in_submodule).then(|| parts.join("/"))
    }
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// In a workflow it is the outermost in the workspace: the checkout may lie in a folder, and the step in a submodule.
fn repository_root() -> PathBuf {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let workspace = env::var_os("GITHUB_WORKSPACE").and_then(|it| Path::new(&it).canonicalize().ok());
    let mut repositories = here.ancestors().filter(|folder| is_repository(folder));
    match workspace.as_deref().filter(|workspace| here.starts_with(workspace)) {
        Some(workspace) => repositories.filter(|it| it.starts_with(workspace)).last().unwrap_or(workspace),
        None => repositories.next().unwrap_or(&here),
    }
    .to_owned()
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
