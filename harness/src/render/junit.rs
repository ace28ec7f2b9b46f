//! The report for CI servers: a suite for each file, and a test case for each subject.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};

use super::diagnostic::printable_line;
use super::human::{grouped, stale_title};
use super::matrix::{Matrix, Row, RowState};
use super::overview::{heading, summary};
use super::position::Positions;
use crate::known::{Judged, NOTHING_CHECKED, Report};
use crate::model::Location;

/// Names the report, and the suite of subjects that have no file.
const NAME: &str = "wasm-abi";

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (matrix, positions) = (Matrix::of(report), &mut Positions::default());
    let mut suites = Vec::new();
    for file in grouped(&matrix.rows, |row| row.file) {
        let cases = file.all.iter().map(|row| test_case(row, report.denies_warnings, positions));
        suites.push(suite(file.first.file.unwrap_or(NAME), cases));
    }
    if !report.stale.is_empty() {
        let cases = report.stale.iter().map(|entry| {
            let status = if report.strict { failure("stale") } else { TestCaseStatus::skipped() };
            let details = format!("{}\n{}", positions.name(&entry.location), entry.reason);
            TestCase::new(text(&entry.names().join(", ")), described(status, &stale_title(entry), &details))
        });
        suites.push(suite("stale known divergences", cases));
    }
    if report.checked_nothing() {
        suites.push(error(NOTHING_CHECKED, ""));
    } else if suites.is_empty() {
        // A search lists no subject that passes, and servers take an empty report for a broken one.
        suites.push(suite(NAME, [TestCase::new("run", TestCaseStatus::success())]));
    }
    if let Some(first) = suites.first_mut() {
        let lines = [&heading(&report.tools, report.target)[..], &report.remarks, &summary(report, &matrix)];
        first.set_system_out(text(&lines.concat().join("\n")));
        first.add_property(Property::new("tools", text(&report.tools.join(", "))));
        first.add_properties(report.target.map(|target| Property::new("target", target.triple)));
    }
    serialize(suites, out)
}

pub fn write_error(message: &str, location: Option<&Location>, out: &mut dyn Write) -> io::Result<()> {
    let place = location.map(|location| Positions::default().name(location));
    serialize(vec![error(message, &place.unwrap_or_default())], out)
}

fn test_case(row: &Row, denies_warnings: bool, positions: &mut Positions) -> TestCase {
    let causes = row.causes();
    let details: Vec<_> =
        causes.iter().map(|group| evidence(group.first, group.all.len(), positions)).collect();
    let only_warns = row.state() == RowState::Warning && !denies_warnings;
    let status = match causes.first().map(|group| group.first) {
        Some(_) if only_warns => TestCaseStatus::success(),
        Some(Judged { entry: Some(entry), excused: true, .. }) => {
            described(TestCaseStatus::skipped(), &format!("known: {}", entry.reason), &details.join("\n"))
        }
        Some(Judged { finding, .. }) => {
            described(failure(&finding.kind.to_string()), &finding.message, &details.join("\n"))
        }
        None if row.state() == RowState::Skipped => {
            described(TestCaseStatus::skipped(), &row.skips.join("; "), "")
        }
        None => TestCaseStatus::success(),
    };
    let mut case = TestCase::new(text(row.subject), status);
    // JUnit has no status for a warning.
    if only_warns {
        case.set_system_out(text(&details.join("\n")));
    }
    case
}

fn evidence(Judged { finding, entry, .. }: &Judged, checks: usize, positions: &mut Positions) -> String {
    let mut lines = vec![format!("{}: {}", finding.kind, finding.message)];
    lines.extend(finding.location.as_ref().map(|location| positions.name(location)));
    lines.extend(
        finding.related.as_ref().map(|(location, label)| format!("{}: {label}", positions.name(location))),
    );
    lines.extend([&finding.cause].into_iter().chain(&finding.notes).chain(&finding.listing).cloned());
    lines.extend(entry.as_ref().map(|entry| format!("this is a known fault: {}", entry.reason)));
    lines.extend((checks > 1).then(|| format!("{checks} checks fail this way")));
    lines.retain(|line| !line.is_empty());
    lines.join("\n").replace('\n', "\n  ")
}

fn error(message: &str, details: &str) -> TestSuite {
    suite(NAME, [TestCase::new("run", described(failure("error"), message, details))])
}

fn failure(ty: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_type(ty);
    status
}

fn described(mut status: TestCaseStatus, message: &str, details: &str) -> TestCaseStatus {
    status.set_message(text(message));
    if !details.is_empty() {
        status.set_description(text(details));
    }
    status
}

fn suite(name: &str, cases: impl IntoIterator<Item = TestCase>) -> TestSuite {
    let mut suite = TestSuite::new(text(name));
    for mut case in cases {
        case.set_classname(text(name));
        suite.add_test_case(case);
    }
    suite
}

fn serialize(suites: Vec<TestSuite>, out: &mut dyn Write) -> io::Result<()> {
    let xml = quick_junit::Report::new(NAME).add_test_suites(suites).to_string();
    out.write_all(xml.map_err(io::Error::other)?.as_bytes())
}

/// XML has no way to write most control characters, or U+FFFE and U+FFFF.
fn text(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(printable_line).collect();
    lines.join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}").replace('\t', " ")
}
