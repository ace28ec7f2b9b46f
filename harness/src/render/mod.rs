//! The output formats. Each is a view of a [`Report`].

mod diagnostic;
mod github;
mod html;
mod human;
mod json;
mod junit;
mod matrix;
mod overview;
mod position;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

pub use diagnostic::printable_line;
pub use human::write_heading;
pub use json::write_answer;
pub use overview::counted;

use crate::known::Report;
use crate::model::Location;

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
    /// Workflow commands, which annotate a pull request
    Github,
}

impl Report {
    pub fn write(&self, format: Format, out: &mut dyn Write, colour: bool) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        match format {
            Format::Human => human::write(self, &mut out, colour)?,
            Format::Json => json::write(self, &mut out)?,
            Format::Junit => junit::write(self, &mut out)?,
            Format::Html => html::write(self, &mut out)?,
            Format::Github => github::write(self, &mut out)?,
        }
        out.flush()
    }
}

/// Says why a command could not run: on `err` for people, and in any other format on `out`.
pub fn write_error(
    message: &str,
    location: Option<&Location>,
    format: Format,
    out: &mut dyn Write,
    err: &mut dyn Write,
    colour: bool,
) -> io::Result<()> {
    if format == Format::Github {
        // The runner reads commands from both streams, and the form for people is not escaped.
        return github::write_error(message, location, out);
    }
    // A closed stream must not silence the other.
    let for_people = human::write_error(message, location, err, colour);
    match format {
        Format::Human | Format::Github => for_people,
        Format::Json => json::write_error(message, location, out).and(for_people),
        Format::Junit => junit::write_error(message, location, out).and(for_people),
        Format::Html => html::write_error(message, location, out).and(for_people),
    }
}
