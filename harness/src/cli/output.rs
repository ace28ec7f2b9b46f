//! The terminal: reports, errors and the progress bar.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::judging::Judging;
use crate::finding::Outcome;
use crate::known::{Known, Report};
use crate::model::{Error, Result, bail};
use crate::render::{Format, write_error};

pub const CANNOT_RUN: u8 = 2;

pub struct Output {
    pub format: Format,
}

impl Output {
    /// Runs a suite and reports its outcome.
    pub fn report(&self, judging: &Judging, suite: impl FnOnce() -> Result<Outcome>) -> Result<ExitCode> {
        self.report_with(judging, |_| suite())
    }

    /// The same, for a suite that uses the known divergences itself.
    pub fn report_with(
        &self,
        judging: &Judging,
        suite: impl FnOnce(&Known) -> Result<Outcome>,
    ) -> Result<ExitCode> {
        self.show(&judging.policy().judge(suite)?)
    }

    pub fn show(&self, report: &Report) -> Result<ExitCode> {
        self.print(|out| report.write(self.format, out, has_colour(&io::stdout())))?;
        Ok(report.exit_code().into())
    }

    /// A reader that stops early, as `head` does, is no error.
    pub fn print(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match write(&mut io::stdout().lock()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                bail!("cannot write the report: {error}")
            }
            _ => Ok(()),
        }
    }

    pub fn fail(&self, error: &Error) -> ExitCode {
        let (mut out, mut err) = (io::stdout(), io::stderr());
        let colour = has_colour(&err);
        // There is nowhere left to report a failure to write.
        let _ = write_error(&error.to_string(), error.location(), self.format, &mut out, &mut err, colour);
        CANNOT_RUN.into()
    }
}

/// Help, the version, or a mistake in the arguments.
pub fn usage(usage: &clap::Error) -> ExitCode {
    if !usage.use_stderr() {
        let _ = usage.print();
        return ExitCode::SUCCESS;
    }
    let words: Vec<_> = std::env::args_os().collect();
    let format = words.windows(2).find_map(|pair| {
        let [before, word] = pair else { return None };
        let name =
            if before == "--format" { word.to_str()? } else { word.to_str()?.strip_prefix("--format=")? };
        <Format as clap::ValueEnum>::from_str(name, false).ok()
    });
    // GitHub's runner would obey a command in the arguments that the message quotes.
    if format != Some(Format::Github) {
        let _ = usage.print();
    }
    if let Some(format) = format {
        let text = usage.to_string();
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ").trim_end();
        let _ = write_error(message, None, format, &mut io::stdout(), &mut io::sink(), false);
    }
    CANNOT_RUN.into()
}

/// A bar on standard error. It shows on a terminal only, until it is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(unit: &'static str) -> Progress {
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {msg}")
            .unwrap_or(ProgressStyle::default_bar());
        Progress(
            ProgressBar::no_length()
                .with_style(style)
                .with_message(unit)
                .with_finish(ProgressFinish::AndClear),
        )
    }

    /// Takes how many more are done, and how many there are.
    pub fn advance(&self, done: u64, total: u64) {
        self.0.set_length(total);
        self.0.inc(done);
    }

    /// For another stage of the work, in which `done` is not added up.
    pub fn show(&self, unit: &'static str, done: u64, total: u64) {
        self.0.set_message(unit);
        self.0.set_length(total);
        self.0.set_position(done);
    }

    /// Writes a line above the bar, terminal or not. A closed stream does not stop the work.
    pub fn say(&self, line: &str) {
        let _ = self.0.suspend(|| writeln!(io::stderr(), "{line}"));
    }
}

pub fn progress_bar(unit: &'static str) -> impl Fn(u64, u64) + Sync {
    let progress = Progress::new(unit);
    move |done, total| progress.advance(done, total)
}

fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
