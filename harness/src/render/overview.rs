//! The lines that start and end every report: what was compared, and how it went.

use std::collections::HashSet;

use super::matrix::{Matrix, Row, RowState};
use crate::finding::{CheckKind, Coverage, PackageRow, Trial};
use crate::known::{Report, Summary};
use crate::model::Target;

/// Binaries may name any number of producers.
const MAX_TOOLS: usize = 12;

pub fn heading(tools: &[String], target: Option<Target>) -> [String; 2] {
    let mut names: Vec<_> = tools.iter().take(MAX_TOOLS).cloned().collect();
    match tools.len() {
        0 => names.push("none named".to_owned()),
        count if count > MAX_TOOLS => names.push(format!("and {} more", count - MAX_TOOLS)),
        _ => {}
    }
    let target = target.map_or("any (this command compiles no source)", |target| target.triple);
    [format!("tools: {}", names.join(", ")), format!("target: {target}")]
}

/// The count of checks comes last.
pub fn summary(report: &Report, matrix: &Matrix) -> Vec<String> {
    let subjects = match report.generated {
        Some(count) => Some(format!("{} tried", counted(count, "generated function"))),
        None => subjects(report, matrix),
    };
    let totals = report.coverage.map(coverage).into_iter().chain(subjects).chain([checks(report)]);
    packages(report).into_iter().chain(totals).collect()
}

/// Such as "zstd-sys 2.2.1  225 of 225 functions checked, with errors in 1 declaration".
fn packages(report: &Report) -> Vec<String> {
    let rows = report.packages.as_deref().unwrap_or_default();
    let title = |row: &PackageRow| format!("{} {}", row.name, row.version);
    let width = rows.iter().map(|row| title(row).chars().count()).max().unwrap_or_default();
    let line = |row: &PackageRow| {
        let Coverage { declared, checked } = row.coverage;
        let errors =
            report.findings.iter().filter(|it| !it.excused && !it.is_warning()).map(|it| &it.finding);
        let failed = errors.filter(|it| it.package.as_ref() == Some(&row.name)).map(|it| &it.subject);
        let failed = failed.filter(|subject| row.subjects.contains(*subject));
        let state = match (&row.reason, HashSet::<&String>::from_iter(failed).len()) {
            (Some(reason), 0) => format!("not checked: {reason}"),
            (_, 0) => format!("{checked} of {} checked", counted(declared as u64, "function")),
            (_, failed) => {
                format!(
                    "{checked} of {} checked, with errors in {}",
                    counted(declared as u64, "function"),
                    counted(failed as u64, "declaration")
                )
            }
        };
        format!("{:width$}  {state}", title(row))
    };
    rows.iter().map(line).collect()
}

fn coverage(Coverage { declared, checked }: Coverage) -> String {
    match (checked, declared) {
        (0, 1) => "the bindings' one function was not checked".to_owned(),
        (_, 1) => "the bindings' one function was checked".to_owned(),
        (1, _) => format!("1 of the bindings' {declared} functions was checked"),
        _ => format!("{checked} of the bindings' {declared} functions were checked"),
    }
}

/// Such as "3 functions and 1 type: 3 passed, 1 failed".
fn subjects(report: &Report, matrix: &Matrix) -> Option<String> {
    let tried: Vec<&Row> = matrix.rows.iter().filter(|row| row.is_tried).collect();
    let counts = Trial::NOUNS.map(|noun| (tried.iter().filter(|row| row.noun == noun).count() as u64, noun));
    let nouns = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun));
    let nouns = Vec::from_iter(nouns);
    let nouns = match nouns.split_last()? {
        (only, []) => only.clone(),
        (last, others) => format!("{} and {last}", others.join(", ")),
    };
    let count = |state| tried.iter().filter(|row| row.state() == state).count();
    // Nothing in a binary is run, and a program whose signatures match may still trap.
    let verb =
        if report.trials.iter().any(|it| it.check == CheckKind::Binaries) { "matched" } else { "passed" };
    let mut line = format!("{nouns}: {} {verb}, {} failed", count(RowState::Pass), count(RowState::Failed));
    let rarer = [
        (RowState::Warning, "with a warning"),
        (RowState::Known, "with a known fault"),
        (RowState::Skipped, "not run"),
    ];
    for (state, words) in rarer.into_iter().filter(|(state, _)| count(*state) > 0) {
        line += &format!(", {} {words}", count(state));
    }
    // As when a rule about declarations that have no counterpart is denied.
    if let others @ 1.. =
        matrix.rows.iter().filter(|it| !it.is_tried && it.state() == RowState::Failed).count()
    {
        line += &format!("; {} failed", counted(others as u64, "other subject"));
    }
    Some(line)
}

fn checks(report: &Report) -> String {
    let Summary { checks, failed, known, skipped, allowed } = report.summary;
    let mut line = format!("{}: {failed} failed, {known} known, {skipped} skipped", counted(checks, "check"));
    if let warnings @ 1.. = report.new_warnings() {
        line += &format!(", {}", counted(warnings as u64, "warning"));
    }
    if allowed > 0 {
        let rules = Vec::from_iter(report.allowed.keys().map(ToString::to_string));
        line += &format!(", {allowed} allowed ({})", rules.join(", "));
    }
    if let stale @ 1.. = report.stale.len() {
        line += &format!(", {stale} stale");
    }
    line
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
