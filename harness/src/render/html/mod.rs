//! The report as one page that needs nothing else.
//!
//! The whole report is in the markup, and reads without scripts. The script only hides what the filters
//! leave out, by the `data-` attributes of each row and card.

mod bytes;
mod card;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::diagnostic::{printable_line, printable_lines};
use super::human::stale_title;
use super::matrix::{Matrix, Row, RowState};
use super::overview;
use super::position::Positions;
use crate::known::{NOTHING_CHECKED, Report};
use crate::model::Location;
use card::Cards;

const STATES: [RowState; 5] =
    [RowState::Failed, RowState::Warning, RowState::Known, RowState::Skipped, RowState::Pass];
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut matrix = Matrix::of(report);
    matrix.rows.sort_by_cached_key(|row| Reverse(row.state()));
    let (verdict, state) = match report.exit_code() {
        0 if report.new_warnings() > 0 => ("No new mismatches, but there are warnings", RowState::Warning),
        0 if report.summary.skipped > 0 && report.target.is_none() => {
            ("No new mismatches, but not all was checked", RowState::Skipped)
        }
        0 if report.summary.known > 0 => ("No new mismatches", RowState::Pass),
        0 => ("No mismatches", RowState::Pass),
        1 if report.summary.failed > 0 => ("Mismatches found", RowState::Failed),
        1 if report.denies_warnings && report.new_warnings() > 0 => {
            ("Warnings found, and denied", RowState::Failed)
        }
        1 => ("A known divergence no longer happens", RowState::Failed),
        _ => (NOTHING_CHECKED, RowState::Failed),
    };
    let (cards, positions) = (&mut Cards::default(), &mut Positions::default());
    let body = html! {
        script { "document.body.className = 'loading'" }
        header {
            (heading(verdict, state))
            p { @for it in overview::heading(&report.tools, report.target) { (line(&it)) br; } }
            p { @for it in overview::summary(report, &matrix) { (it) br; } }
            @for remark in &report.remarks { p { (prose(remark)) } }
            @for entry in &report.stale {
                p.notice {
                    b { "Stale: " } (prose(&stale_title(entry))) " (" (prose(&positions.name(&entry.location))) ")"
                }
            }
        }
        (filters(report, &matrix))
        section {
            h2 { "Subjects" }
            (table(&matrix))
            (remainder())
        }
        @if !report.findings.is_empty() {
            section {
                h2 { "Findings" }
                @for (number, row) in matrix.rows.iter().enumerate() {
                    @for (nth, group) in row.causes().iter().enumerate() {
                        (cards.card(&group.all, (nth == 0).then(|| anchor(number)), positions))
                    }
                }
                (remainder())
            }
        }
        script { (PreEscaped(include_str!("page.js"))) }
    };
    write_page(verdict, &body, out)
}

pub fn write_error(message: &str, location: Option<&Location>, out: &mut dyn Write) -> io::Result<()> {
    let title = "The command could not run";
    let body = html! {
        header {
            (heading(title, RowState::Failed))
            p.notice { (prose(message)) }
            @if let Some(location) = location { p { (prose(&Positions::default().name(location))) } }
        }
    };
    write_page(title, &body, out)
}

fn write_page(title: &str, body: &Markup, out: &mut dyn Write) -> io::Result<()> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "wasm-abi: " (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { (body) }
        }
    };
    writeln!(out, "{}", page.into_string())
}

fn heading(verdict: &str, state: RowState) -> Markup {
    html! {
        p.brand { "wasm-abi " (env!("CARGO_PKG_VERSION")) }
        h1 class=(state.name()) { (verdict) }
    }
}

fn filters(report: &Report, matrix: &Matrix) -> Markup {
    let kinds: BTreeSet<_> = report.findings.iter().map(|judged| judged.finding.kind).collect();
    let count = |state| matrix.rows.iter().filter(|row| row.state() == state).count();
    html! {
        form #filters role="search" {
            input type="search" name="text" aria-label="Text" placeholder="Filter by subject, file, rule or cause";
            select name="kind" aria-label="Kind" {
                option value="" { "Every kind" }
                @for kind in kinds { option { (kind.to_string()) } }
            }
            select name="state" aria-label="State" {
                option value="" { "Every state (" (matrix.rows.len()) ")" }
                @for state in STATES { option value=(state.name()) { (state.name()) " (" (count(state)) ")" } }
            }
        }
    }
}

fn table(matrix: &Matrix) -> Markup {
    html! {
        div.scroll { table.matrix {
            thead { tr {
                th { "Subject" }
                @for [caller, callee] in &matrix.columns {
                    th title="The caller, and below it the callee" { (line(&caller.to_string())) br; "→ " (line(&callee.to_string())) }
                }
                @if matrix.columns.is_empty() { th { "Result" } }
                th { "Notes" }
            } }
            tbody { @for (number, it) in matrix.rows.iter().enumerate() { (row(it, number, matrix.columns.len())) } }
        } }
    }
}

fn row(row: &Row, number: usize, columns: usize) -> Markup {
    let kinds: BTreeSet<_> = row.findings.iter().map(|judged| judged.finding.kind).collect();
    let kinds: Vec<_> = kinds.iter().map(ToString::to_string).collect();
    let causes: BTreeSet<_> =
        row.findings.iter().map(|it| line(&format!("{} {}", it.finding.rule, it.finding.cause))).collect();
    let notes: Vec<_> = kinds.iter().map(String::as_str).chain(row.skips.iter().copied()).collect();
    let cell = |state: RowState| html! { td class=(state.name()) { (state.name()) } };
    html! {
        tr data-state=(row.state().name()) data-kinds=(kinds.join(" ")) data-text=(Vec::from_iter(causes).join(" ")) {
            th {
                @if row.findings.is_empty() { code { (line(row.subject)) } }
                @else { a href={ "#" (anchor(number)) } { code { (line(row.subject)) } } }
                @if let Some(file) = row.file { " " small { (line(file)) } }
            }
            @if row.cells.is_empty() {
                td class=(row.state().name()) colspan=(columns.max(1)) { (row.state().name()) }
            } @else {
                @for column in 0..columns {
                    @if let Some(&state) = row.cells.get(&column) { (cell(state)) } @else { td {} }
                }
            }
            td.notes { (prose(&notes.join(", "))) }
        }
    }
}

/// The script says here how much of a section is shown.
fn remainder() -> Markup {
    html! { p.remainder { output {} " " button type="button" hidden { "Show all" } } }
}

fn anchor(row: usize) -> String {
    format!("subject-{row}")
}

/// Users' text, cut to size and cleared of control characters.
fn line(text: &str) -> String {
    printable_line(text)
}

fn block(text: &str) -> String {
    printable_lines(text).collect::<Vec<_>>().join("\n")
}

/// What stands between backticks is code.
fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in block(text).split('`').enumerate() {
            @if index % 2 == 0 { (part) } @else { code { (part) } }
        }
    }
}
