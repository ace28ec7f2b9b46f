//! What the library's entry points return.

use std::{fmt, io};

use crate::render::{Format, write_error};
use crate::{known, model};

/// The verdict of a [`Check`](crate::Check) or a [`Gate`](crate::Gate). It displays as the command's report does.
#[derive(Debug)]
#[must_use = "a check that ran may still have failed"]
pub struct Report(pub(super) known::Report);

/// Why a check or a gate could not run: bad input, or a missing tool.
#[derive(thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Report {
    /// Whether something was checked, and there is no new mismatch.
    pub fn passed(&self) -> bool {
        self.0.exit_code() == 0
    }

    /// The object that `--format json` writes, with every finding and signature.
    pub fn to_json(&self) -> String {
        written(|out| self.0.write(Format::Json, out, false))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&written(|out| self.0.write(Format::Human, out, false)))
    }
}

impl Error {
    pub(super) fn new(error: model::Error) -> Error {
        let (message, location) = (error.to_string(), error.location());
        let text = written(|out| write_error(&message, location, Format::Human, &mut io::sink(), out, false));
        Error(text.trim_start_matches("error: ").trim_end().to_owned())
    }
}

/// `unwrap`, and `?` in a test, show this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn written(write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    // Writing to memory does not fail.
    let _ = write(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}
