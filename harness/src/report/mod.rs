//! Findings, known divergences and the output formats.
//!
//! A suite returns an [`Outcome`] and passes no judgement. A [`Report`] holds that outcome against
//! the [`Known`] divergences, which decides the exit code, and each format is a view of the report.

mod byte_map;
mod diagnostic;
mod explanation;
mod finding;
mod html;
mod human;
mod json;
mod junit;
mod known;
mod matrix;
mod outcome;
mod position;
mod rules;
#[cfg(test)]
mod tests;
mod verdict;

use std::io::{self, Write};

pub use byte_map::ByteMap;
pub use explanation::{write_explanation, write_reading};
pub use finding::{Call, Finding, Kind, Party};
pub use json::write_answer;
pub use known::{Known, KnownError};
pub use outcome::{Outcome, SignatureRow, Trial};
pub use verdict::Report;

use crate::shape::Location;

/// How a report is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Diagnostics, grouped by cause
    #[default]
    Human,
    /// One JSON object, with every finding
    Json,
    /// XML for CI servers, with a test case for each subject
    Junit,
    /// One self-contained page, with byte maps and reproducers
    Html,
}

impl Report {
    pub fn write(&self, format: Format, out: &mut dyn Write, colour: bool) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        match format {
            Format::Human => human::write(self, &mut out, colour)?,
            Format::Json => json::write(self, &mut out)?,
            Format::Junit => junit::write(self, &mut out)?,
            Format::Html => html::write(self, &mut out)?,
        }
        out.flush()
    }
}

/// Says why a command could not run: on `err` for people, and in any other format on `out` as well.
pub fn write_error(
    message: &str,
    location: Option<&Location>,
    format: Format,
    out: &mut dyn Write,
    err: &mut dyn Write,
    colour: bool,
) -> io::Result<()> {
    // A closed stream must not silence the other.
    let for_people = human::write_error(message, location, err, colour);
    match format {
        Format::Human => for_people,
        Format::Json => json::write_error(message, location, out).and(for_people),
        Format::Junit => junit::write_error(message, location, out).and(for_people),
        Format::Html => html::write_error(message, location, out).and(for_people),
    }
}
