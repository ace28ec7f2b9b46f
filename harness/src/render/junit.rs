//! The report for CI servers: a suite for each file, and a test case for each subject.

use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};

use super::diagnostic::printable_lines;
use super::human::{grouped, rule_and_path, stale_title};
use super::matrix::{Matrix, Row, RowState};
use super::overview::{heading, summary};
use super::position::Positions;
use crate::finding::Rule;
use crate::known::{Judged, NOTHING_CHECKED, Report};
use crate::model::Location;

/// Names the report, and the suite of subjects that have no file.
const NAME: &str = "wasm-abi";

/// A name, and the name and content of each case.
type Suite<'a> = (&'a str, Vec<(String, Markup)>);

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (matrix, positions) = (Matrix::of(report), &mut Positions::default());
    let mut suites = Vec::new();
    for file in grouped(&matrix.rows, |row| row.file) {
        let case = |row: &&Row| (row.subject.to_owned(), status(row, report.denies_warnings, positions));
        suites.push((file.first.file.unwrap_or(NAME), file.all.iter().map(case).collect()));
    }
    if !report.stale.is_empty() {
        let cases = report.stale.iter().map(|entry| {
            let title = stale_title(entry);
            let details = format!("{}\n{}", positions.name(&entry.location), entry.reason);
            let status =
                if report.strict { failure("stale", &title, &details) } else { skip(&title, &details) };
            (entry.names().join(", "), status)
        });
        suites.push(("stale known divergences", cases.collect()));
    }
    if report.checked_nothing() {
        suites.push(whole_run(failure("error", NOTHING_CHECKED, "")));
    } else if suites.is_empty() {
        // A search lists no subject that passes, and servers take an empty report for a broken one.
        suites.push(whole_run(html! {}));
    }
    let properties = html! { properties {
        property name="tools" value=(attribute(&report.tools.join(", "))) {}
        @if let Some(target) = report.target { property name="target" value=(target.triple) {} }
    } };
    let lines = [&heading(&report.tools, report.target)[..], &report.remarks, &summary(report, &matrix)];
    serialize(&suites, [properties, html! { system-out { (text(&lines.concat().join("\n"))) } }], out)
}

pub fn write_error(message: &str, location: Option<&Location>, out: &mut dyn Write) -> io::Result<()> {
    let place = location.map(|location| Positions::default().name(location)).unwrap_or_default();
    serialize(&[whole_run(failure("error", message, &place))], Default::default(), out)
}

fn status(row: &Row, denies_warnings: bool, positions: &mut Positions) -> Markup {
    let (state, causes) = (row.state(), row.causes());
    let details = causes.iter().map(|group| evidence(group.first, group.all.len(), positions));
    let details = Vec::from_iter(details).join("\n");
    match causes.first().map(|group| group.first) {
        // JUnit has no status for a warning, and one of a call that traps must not look like a pass.
        Some(Judged { finding, .. })
            if state == RowState::Warning
                && !denies_warnings
                && matches!(finding.rule, Rule::IndirectCall | Rule::UnnamedStub) =>
        {
            skip(&format!("warning: {}", finding.message), &details)
        }
        Some(_) if state == RowState::Warning && !denies_warnings => {
            html! { system-out { (text(&details)) } }
        }
        Some(Judged { entry: Some(it), excused: true, .. }) => {
            skip(&format!("known: {}", it.reason), &details)
        }
        Some(Judged { finding, .. }) => failure(&finding.kind.to_string(), &finding.message, &details),
        None if state == RowState::Skipped => skip(&row.skips.join("; "), ""),
        None => html! {},
    }
}

fn evidence(Judged { finding, entry, .. }: &Judged, checks: usize, positions: &mut Positions) -> String {
    let mut lines = vec![format!("{}: {}", finding.kind, finding.message)];
    lines.extend(finding.location.as_ref().map(|location| positions.name(location)));
    lines.extend(
        finding.related.as_ref().map(|(location, label)| format!("{}: {label}", positions.name(location))),
    );
    lines.extend([&finding.cause].into_iter().chain(&finding.notes).chain(&finding.listing).cloned());
    lines.push(rule_and_path(finding));
    lines.extend(entry.as_ref().map(|entry| format!("this is a known fault: {}", entry.reason)));
    lines.extend((checks > 1).then(|| format!("{checks} checks fail this way")));
    lines.retain(|line| !line.is_empty());
    lines.join("\n").replace('\n', "\n  ")
}

fn whole_run(status: Markup) -> Suite<'static> {
    (NAME, vec![("run".to_owned(), status)])
}

fn failure(ty: &str, message: &str, details: &str) -> Markup {
    html! { failure message=(attribute(message)) type=(ty) { (text(details)) } }
}

fn skip(message: &str, details: &str) -> Markup {
    html! { skipped message=(attribute(message)) { (text(details)) } }
}

/// `before` and `after` go around the cases of the first suite. Several readers require a time, and
/// subjects are built and run in batches, so each has 0.
fn serialize(suites: &[Suite], [before, after]: [Markup; 2], out: &mut dyn Write) -> io::Result<()> {
    let count = |suite: &Suite, start| suite.1.iter().filter(|(_, it)| it.0.starts_with(start)).count();
    let total = |start| suites.iter().map(|suite| count(suite, start)).sum::<usize>();
    let xml = html! {
        testsuites name=(NAME) tests=(total("")) skipped=(total("<skipped")) failures=(total("<failure"))
            errors="0" time="0" {
            @for (index, all @ (suite, cases)) in suites.iter().enumerate() {
                "\n" testsuite name=(attribute(suite)) tests=(cases.len()) skipped=(count(all, "<skipped"))
                    errors="0" failures=(count(all, "<failure")) time="0" {
                    @if index == 0 { (before) }
                    @for (name, status) in cases {
                        "\n" testcase name=(attribute(name)) classname=(attribute(suite)) time="0" { (status) }
                    }
                    @if index == 0 { "\n" (after) }
                }
            }
        }
    };
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}", xml.0)
}

/// A reader turns a bare newline in an attribute into a space.
fn attribute(value: &str) -> Markup {
    PreEscaped(html! { (text(value)) }.0.replace('\n', "&#10;"))
}

/// XML has no way to write most control characters, or U+FFFE and U+FFFF.
fn text(text: &str) -> String {
    let lines: Vec<_> = printable_lines(text).collect();
    lines.join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}").replace('\t', " ")
}
