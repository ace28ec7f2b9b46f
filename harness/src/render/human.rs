//! The report for people. The errors come first, and the summary last.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::io::{self, Write};
use std::sync::Arc;

use annotate_snippets::Level;

use super::diagnostic::{Diagnostic, Printer, printable_line};
use super::matrix::Matrix;
use super::overview::{counted, heading, summary};
use super::position::Positions;
use crate::finding::{self, Finding, Kind, PATH_SEPARATOR, SignatureRow};
use crate::known::{Divergence, Judged, NOTHING_CHECKED, Report};
use crate::model::{Location, Skipped, Target};
use crate::wasm::demangle;

/// Names in a list before "and 7 more".
const MAX_NAMES: usize = 5;
/// The same for the other subjects that have a cause.
const MAX_SUBJECTS: usize = 60;
/// More rows than this would scroll the errors out of sight.
const MAX_ROWS_BESIDE_ERRORS: usize = 40;
const MAX_NOTES: usize = 12;
const LINE_NUMBERS_IN_A_ROW: usize = 16;
/// A wider cell overhangs its column, so that one long row does not widen all the others.
const MAX_COLUMN: usize = 48;

pub fn write(report: &Report, out: &mut dyn Write, colour: bool) -> io::Result<()> {
    write_heading(&report.tools, report.target, out)?;
    let mut printer = Printer::new(out, colour);

    let (excused, new): (Vec<_>, Vec<_>) = report.findings.iter().partition(|judged| judged.excused);
    let mut by_cause = grouped(new, cause);
    by_cause.sort_by_key(|group| group.first.is_warning());
    let stale_groups = grouped(report.stale.iter().map(Arc::as_ref), stale_cause);
    let stale = stale_groups.iter().map(|group| stale(group, report.strict));
    let mut diagnostics = Vec::from_iter(by_cause.iter().map(|group| failure(group, report)).chain(stale));
    diagnostics.sort_by_key(|diagnostic| diagnostic.level != Level::ERROR);
    for diagnostic in diagnostics {
        printer.print(diagnostic)?;
        writeln!(printer.out)?;
    }

    let rows = report.signatures.iter().filter(|row| !row.is_repeat).count();
    let hides_table = report.summary.failed > 0 && rows > MAX_ROWS_BESIDE_ERRORS;
    if !hides_table {
        write_table(&report.signatures, printer.out)?;
    }

    let by_reason = grouped(excused, |judged| judged.entry.as_ref().map(|entry| &entry.reason));
    let skips = skips(report).into_iter().map(|line| Diagnostic::new(Level::NOTE.with_name("skipped"), line));
    let brief: Vec<_> = by_reason.iter().map(known).chain(skips).collect();
    if !brief.is_empty() {
        brief.into_iter().try_for_each(|diagnostic| printer.print(diagnostic))?;
        writeln!(printer.out)?;
    }

    if hides_table {
        printer
            .print(Diagnostic::new(Level::NOTE, format!("`--format json` lists the {rows} signatures")))?;
    }
    for remark in report.remarks.iter().chain(&pointer_to_errors(&by_cause, report.denies_warnings)) {
        printer.print(Diagnostic::new(Level::NOTE, remark))?;
    }
    if report.checked_nothing() {
        printer.print(Diagnostic::new(Level::ERROR, NOTHING_CHECKED))?;
    }
    let summary = summary(report, &Matrix::of(report));
    summary.iter().try_for_each(|line| writeln!(printer.out, "{}", printable_line(line)))
}

pub fn write_heading(tools: &[String], target: Option<Target>, out: &mut dyn Write) -> io::Result<()> {
    heading(tools, target).iter().try_for_each(|line| writeln!(out, "{}", printable_line(line)))?;
    writeln!(out)
}

pub fn write_error(
    message: &str,
    location: Option<&Location>,
    out: &mut dyn Write,
    colour: bool,
) -> io::Result<()> {
    Printer::new(out, colour).print(Diagnostic { location, ..Diagnostic::new(Level::ERROR, message) })
}

/// Items that share a key. `all` includes `first`.
pub struct Group<'a, T> {
    pub first: &'a T,
    pub all: Vec<&'a T>,
}

/// Groups in the order of their first items.
pub fn grouped<'a, T, K: Hash + Eq>(
    items: impl IntoIterator<Item = &'a T>,
    key: impl Fn(&'a T) -> K,
) -> Vec<Group<'a, T>> {
    let (mut groups, mut indices) = (Vec::new(), HashMap::new());
    for item in items {
        let index = *indices.entry(key(item)).or_insert_with(|| {
            groups.push(Group { first: item, all: Vec::new() });
            groups.len() - 1
        });
        groups[index].all.push(item);
    }
    groups
}

/// What findings share when they have one cause. The direction of the call is no part of it, nor is the kind: one
/// wrong struct changes the signature of one function and only the layout of another. A known fault is one cause
/// however it shows.
pub fn cause(Judged { finding, entry, level, .. }: &Judged) -> impl Hash + Eq {
    let mut tools: Vec<_> = finding.tools.iter().collect();
    tools.sort();
    tools.dedup();
    let cause = if finding.cause.is_empty() { &finding.message } else { &finding.cause };
    (*level, entry.as_ref().map(Arc::as_ptr).ok_or((finding.rule, cause, &finding.listing, tools)))
}

fn known<'a>(group: &Group<'a, Judged>) -> Diagnostic<'a> {
    let subjects = listed(group.all.iter().map(|judged| &judged.finding.subject));
    let reason = group.first.entry.as_ref().map_or("", |entry| &entry.reason);
    let rules = rules_of(group.all.iter().copied());
    let title = match group.all.iter().map(|judged| judged.finding.shapes).sum() {
        Some(shapes) => format!("{} like {subjects}, under {rules}\n{reason}", counted(shapes, "shape")),
        None => {
            let warnings = group.all.iter().filter(|judged| judged.is_warning()).count() as u64;
            let counts = [(group.all.len() as u64 - warnings, "check"), (warnings, "warning")];
            let counts =
                Vec::from_iter(counts.iter().filter(|it| it.0 > 0).map(|&(n, noun)| counted(n, noun)));
            format!("{} of {subjects}, under {rules}\n{reason}", counts.join(" and "))
        }
    };
    let listing = group.all.iter().find_map(|judged| judged.finding.listing.as_deref()).map(indented);
    Diagnostic::new(Level::NOTE.with_name("known"), title + &listing.unwrap_or_default())
}

fn rules_of<'a>(findings: impl Iterator<Item = &'a Judged>) -> String {
    listed(&Vec::from_iter(findings.map(|judged| judged.finding.rule.to_string())))
}

/// The end of a long report is what a terminal shows, so it points back to the errors.
fn pointer_to_errors(by_cause: &[Group<Judged>], denies_warnings: bool) -> Option<String> {
    let errors = by_cause.iter().filter(|group| denies_warnings || !group.first.is_warning());
    let subject = match errors.clone().count() {
        0 => return None,
        1 => "the error at the top is".to_owned(),
        count => format!("the {count} errors at the top are"),
    };
    let rules = rules_of(errors.flat_map(|group| group.all.iter().copied()));
    Some(format!("{subject} under {rules}; `wasm-abi rules RULE` gives the usual fix"))
}

/// A block to follow a line.
fn indented(listing: &str) -> String {
    listing.lines().filter(|line| !line.is_empty()).map(|line| format!("\n    {line}")).collect()
}

pub fn stale_title(entry: &Divergence) -> String {
    let rule = entry.rule.map(|rule| format!(" under `{rule}`")).unwrap_or_default();
    format!("the known divergence for {}{rule} no longer happens", listed(&entry.names()))
}

/// One line for each reason. A search has a count of shapes for each, and no names.
pub fn skips(report: &Report) -> Vec<String> {
    let line = |group: &Group<Skipped>| {
        let subjects = match report.shapes {
            Some(_) => group.first.subject.clone(),
            None => listed(group.all.iter().map(|skipped| &skipped.subject)),
        };
        format!("{subjects}: {}", group.first.reason)
    };
    grouped(&report.skipped, |skipped| &skipped.reason).iter().map(line).collect()
}

/// One mended struct leaves a stale entry for each function that reaches it, all with one rule and reason.
fn stale_cause(entry: &Divergence) -> impl Hash + Eq {
    let location = &entry.location;
    (&location.source.name, &entry.reason, entry.rule.ok_or(location.span.start))
}

fn stale<'a>(group: &Group<'a, Divergence>, strict: bool) -> Diagnostic<'a> {
    let entry = group.first;
    let mut notes = vec![entry.reason.clone()];
    if let Some(path) = entry.path.as_ref().filter(|path| !path.is_empty()) {
        notes.push(format!("its path is `{path}`"));
    }
    let mut positions = Positions::default();
    let lines = Vec::from_iter(group.all.iter().map(|it| positions.of(&it.location).line.to_string()));
    if lines.len() > 1 {
        let others = Vec::from_iter(group.all.iter().skip(1).flat_map(|it| it.names()));
        notes.push(format!("also: {}", listed(&others)));
        let rows = Vec::from_iter(lines.chunks(LINE_NUMBERS_IN_A_ROW).map(|row| row.join(", ")));
        notes.push(format!("remove the entries at lines {}", rows.join(",\n")));
    } else if entry.tool_pattern.is_some() {
        notes.push("remove the entry, or narrow its `versions`".to_owned());
    } else {
        notes.push("remove the entry".to_owned());
    }
    Diagnostic {
        level: if strict { Level::ERROR } else { Level::WARNING },
        code: Some("stale".to_owned()),
        title: stale_title(entry),
        location: Some(&entry.location),
        related: None,
        notes,
    }
}

fn failure<'a>(group: &Group<'a, Judged>, report: &Report) -> Diagnostic<'a> {
    let (Judged { finding, entry, .. }, denies_warnings) = (group.first, report.denies_warnings);
    let mut notes = Vec::new();
    notes.extend(Some(finding.cause.clone()).filter(|cause| !cause.is_empty()));
    notes.extend(finding.notes.iter().take(MAX_NOTES).cloned());
    if finding.notes.len() > MAX_NOTES {
        let hidden = counted((finding.notes.len() - MAX_NOTES) as u64, "more note");
        notes.push(format!("`--format json` has {hidden}"));
    }
    notes.extend(finding.listing.as_deref().map(|listing| format!("the case:{}", indented(listing))));
    notes.extend(finding.shapes.map(|shapes| format!("{} with this cause", counted(shapes, "shape"))));
    if let Some(entry) = entry {
        notes.push(format!("this is a known fault: {}", entry.reason));
        notes.push(
            "to accept it, record it with `--write-known FILE`, and then pass `--known FILE`".to_owned(),
        );
    }

    let subjects = group.all.iter().skip(1).map(|judged| &judged.finding.subject);
    let (same, others): (Vec<_>, Vec<_>) = subjects.partition(|subject| **subject == finding.subject);
    match same.len() {
        0 => {}
        // Two declarations differ alike in each direction and at each optimisation level.
        _ if finding.rule.definition().group == finding::Group::Declarations => {}
        more if group.first.is_warning() => {
            notes.push(format!(
                "`{}` has {} like this",
                finding.subject,
                counted(more as u64, "more warning")
            ));
        }
        1 => notes.push(format!("1 more check of `{}` fails the same way", finding.subject)),
        more => notes.push(format!("{more} more checks of `{}` fail the same way", finding.subject)),
    }
    if !others.is_empty() {
        notes.push(format!("also: {}", listed_up_to(MAX_SUBJECTS, others)));
    }
    // A subject that is a package names itself.
    if report.packages.is_some() && finding.package.as_ref() != Some(&finding.subject) {
        notes.push(format!("in {}", listed(group.all.iter().filter_map(|it| it.finding.package.as_ref()))));
    }
    notes.push(rule_and_path(finding));
    if group.first.level != finding.kind.default_level() {
        notes.push(format!("its level is set to `{}`", group.first.level));
    }
    let only_warns = group.first.is_warning() && !denies_warnings;
    if group.first.is_warning() && denies_warnings {
        notes.push("this warning is an error because of `--deny-warnings`".to_owned());
    }
    let code = match (group.first.level, finding.kind) {
        (finding::Level::Deny, Kind::Warning) => finding.rule.to_string(),
        (_, kind) => kind.to_string(),
    };
    Diagnostic {
        level: if only_warns { Level::WARNING } else { Level::ERROR },
        code: (!only_warns).then_some(code),
        title: finding.message.clone(),
        location: finding.location.as_ref(),
        related: finding.related.as_ref(),
        notes,
    }
}

/// Such as "rule `type-size`, path `argument 1, target`".
pub fn rule_and_path(finding: &Finding) -> String {
    let (rule, mut paths) = (finding.rule, finding.paths());
    let path = Vec::from_iter(paths.by_ref().take(MAX_NAMES)).join(PATH_SEPARATOR);
    match paths.count() {
        _ if path.is_empty() => format!("rule `{rule}`"),
        0 => format!("rule `{rule}`, path `{path}`"),
        more => format!("rule `{rule}`, path `{path}` and {more} more"),
    }
}

/// Such as "`A`, `B` and 7 more", each name once.
fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    listed_up_to(MAX_NAMES, names)
}

/// A long list takes several lines.
fn listed_up_to<'a>(limit: usize, names: impl IntoIterator<Item = &'a String>) -> String {
    let mut seen = HashSet::new();
    let mut distinct = names.into_iter().filter(|name| seen.insert(*name));
    let mut shown: Vec<_> =
        distinct.by_ref().take(limit).map(|name| format!("`{}`", demangle(name))).collect();
    let last = match distinct.count() {
        0 => shown.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    let lines = Vec::from_iter(shown.chunks(MAX_NAMES).map(|names| names.join(", ")));
    if lines.is_empty() { last } else { format!("{} and {last}", lines.join(",\n      ")) }
}

fn write_table(signatures: &[SignatureRow], out: &mut dyn Write) -> io::Result<()> {
    if signatures.is_empty() {
        return Ok(());
    }
    let cells = |row: &SignatureRow| {
        let wasm_type = format!("({}) -> ({})", row.params.join(" "), row.results.join(" "));
        let offsets = row.offsets.iter().map(u64::to_string).collect::<Vec<_>>().join(" ");
        let string = row
            .unboxing_key
            .as_ref()
            .map_or_else(|| row.string.clone(), |key| format!("{} {key}", row.string));
        [&row.subject, &string, &wasm_type, &offsets].map(|cell| printable_line(cell))
    };
    let mut rows = vec![["subject", "string", "wasm type", "offsets"].map(str::to_owned)];
    rows.extend(signatures.iter().filter(|row| !row.is_repeat).map(cells));
    let [first, second, third] = [0, 1, 2].map(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.filter(|&width| width <= MAX_COLUMN).max().unwrap_or_default()
    });
    for [subject, string, wasm_type, offsets] in &rows {
        let line = format!("{subject:first$}  {string:second$}  {wasm_type:third$}  {offsets}");
        writeln!(out, "{}", line.trim_end())?;
    }
    writeln!(out)
}
