//! The report for scripts. Within a schema, fields are only ever added.

use std::io::{self, Write};

use serde::Serialize;

use super::position::{Position, Positions};
use crate::finding::{Coverage, Kind, PackageRow, SignatureRow};
use crate::known::{Divergence, Judged, NOTHING_CHECKED, Report, Summary};
use crate::model::{Location, Target};

const SCHEMA: u32 = 1;

#[derive(Default, Serialize)]
struct Document<'a> {
    schema: u32,
    target: Option<&'static str>,
    summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Coverage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    packages: Option<&'a [PackageRow]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shapes: Option<u64>,
    findings: Vec<FindingRow<'a>>,
    warnings: Vec<FindingRow<'a>>,
    skipped: Vec<SkippedRow<'a>>,
    signatures: &'a [SignatureRow],
    stale: Vec<StaleRow<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    remarks: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ErrorRow<'a>>,
}

#[derive(Serialize)]
struct FindingRow<'a> {
    subject: &'a str,
    kind: Kind,
    rule: &'static str,
    path: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    package: Option<&'a str>,
    known: bool,
    message: &'a str,
    cause: Option<&'a str>,
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    listing: Option<&'a str>,
    reason: Option<&'a str>,
    #[serde(flatten)]
    position: FilePosition<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    related: Option<Related<'a>>,
    arrangement: Option<String>,
    toolchains: Vec<String>,
    opt: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shapes: Option<u64>,
}

#[derive(Serialize)]
struct Related<'a> {
    label: &'a str,
    #[serde(flatten)]
    position: FilePosition<'a>,
}

#[derive(Serialize)]
struct SkippedRow<'a> {
    subject: &'a str,
    reason: &'a str,
}

#[derive(Serialize)]
struct StaleRow<'a> {
    kinds: &'a [Kind],
    covers: Vec<String>,
    rule: Option<&'static str>,
    path: Option<&'a str>,
    reason: &'a str,
    #[serde(flatten)]
    position: FilePosition<'a>,
}

#[derive(Serialize)]
struct ErrorRow<'a> {
    message: &'a str,
    #[serde(flatten)]
    position: FilePosition<'a>,
}

#[derive(Default, Serialize)]
struct FilePosition<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let positions = &mut Positions::default();
    let [findings, warnings] = [false, true].map(|is_warning| {
        let judged = report.findings.iter().filter(|judged| judged.is_warning() == is_warning);
        judged.map(|judged| FindingRow::new(judged, positions)).collect()
    });
    let document = Document {
        schema: SCHEMA,
        target: report.target.map(|target| target.triple),
        coverage: report.coverage,
        packages: report.packages.as_deref(),
        summary: report.summary,
        shapes: report.shapes,
        findings,
        warnings,
        skipped: report
            .skipped
            .iter()
            .map(|it| SkippedRow { subject: &it.subject, reason: &it.reason })
            .collect(),
        signatures: &report.signatures,
        stale: report.stale.iter().map(|entry| StaleRow::new(entry, positions)).collect(),
        remarks: &report.remarks,
        error: report
            .checked_nothing()
            .then(|| ErrorRow { message: NOTHING_CHECKED, position: FilePosition::default() }),
    };
    write_object(&document, out)
}

pub fn write_error(message: &str, location: Option<&Location>, out: &mut dyn Write) -> io::Result<()> {
    let error = ErrorRow { message, position: FilePosition::new(location, &mut Positions::default()) };
    write_object(&Document { schema: SCHEMA, error: Some(error), ..Document::default() }, out)
}

/// The object of a command that reports no findings: the fields of `answer`, and every list empty but
/// `signatures`. Each of those was checked to be well formed.
pub fn write_answer(
    answer: &impl Serialize,
    signatures: &[SignatureRow],
    target: impl Into<Option<Target>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Answered<'a, T> {
        #[serde(flatten)]
        document: Document<'a>,
        #[serde(flatten)]
        answer: T,
    }
    let summary = Summary { checks: signatures.len() as u64, ..Summary::default() };
    let target = target.into().map(|target| target.triple);
    let document = Document { schema: SCHEMA, target, summary, signatures, ..Document::default() };
    write_object(&Answered { document, answer }, out)
}

fn write_object(object: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, object)?;
    writeln!(out)
}

impl<'a> FindingRow<'a> {
    fn new(Judged { finding, entry, excused, .. }: &'a Judged, positions: &mut Positions) -> FindingRow<'a> {
        FindingRow {
            subject: &finding.subject,
            kind: finding.kind,
            rule: finding.rule.definition().id,
            path: &finding.path,
            package: finding.package.as_deref(),
            known: *excused,
            message: &finding.message,
            cause: Some(finding.cause.as_str()).filter(|cause| !cause.is_empty()),
            notes: &finding.notes,
            listing: finding.listing.as_deref(),
            reason: entry.as_ref().map(|entry| entry.reason.as_str()),
            position: FilePosition::new(finding.location.as_ref(), positions),
            related: (finding.related.as_ref()).map(|(location, label)| Related {
                label,
                position: FilePosition::new(Some(location), positions),
            }),
            arrangement: finding.call.as_ref().and_then(|call| call.arrangement).map(|it| it.to_string()),
            toolchains: finding.tools.iter().map(ToString::to_string).collect(),
            opt: finding.opt,
            shapes: finding.shapes,
        }
    }
}

impl<'a> StaleRow<'a> {
    fn new(entry: &'a Divergence, positions: &mut Positions) -> StaleRow<'a> {
        let position = FilePosition::new(Some(&entry.location), positions);
        StaleRow {
            kinds: &entry.kinds,
            covers: entry.names(),
            rule: entry.rule.map(|rule| rule.definition().id),
            path: entry.path.as_deref(),
            reason: &entry.reason,
            position,
        }
    }
}

impl<'a> FilePosition<'a> {
    fn new(location: Option<&'a Location>, positions: &mut Positions) -> FilePosition<'a> {
        let Some(location) = location else { return FilePosition::default() };
        let Position { line, column } = positions.of(location);
        FilePosition { file: Some(&location.source.name), line: Some(line), column: Some(column) }
    }
}
