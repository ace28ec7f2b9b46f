//! Users' files, and places in them.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::limits::{Limit, MAX_TEXT};

/// Why a file cannot be read as text.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("cannot read {name}: {error}")]
    Unreadable { name: String, error: std::io::Error },
    #[error("{name} is not UTF-8: line {line} holds the byte {byte:#04x}; save the file as UTF-8")]
    NotUtf8 { name: String, line: usize, byte: u8 },
    #[error("{name} is UTF-16; save the file as UTF-8")]
    Utf16 { name: String },
    #[error("{name} is past the limit of {}", Limit::Text)]
    TooLong { name: String },
}

/// A text that findings and errors point into.
#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
    pub origin: Origin,
}

/// Who wrote a source. The built-in known divergences excuse all but users' own files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    BuiltIn,
    User,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub source: Arc<Source>,
    /// In bytes of the source's text.
    pub span: Range<usize>,
}

impl Source {
    /// Reads a user's file, without its byte-order mark.
    pub fn load(path: &Path) -> Result<Arc<Source>, SourceError> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        if let Err(error) = File::open(path).and_then(|file| file.take(MAX_TEXT + 1).read_to_end(&mut bytes))
        {
            return Err(SourceError::Unreadable { name, error });
        }
        Source::check_length(&name, bytes.len())?;
        let cause = match std::str::from_utf8(&bytes) {
            Ok(text) => {
                let text = text.trim_start_matches('\u{feff}').to_owned();
                return Ok(Arc::new(Source { name, text, origin: Origin::User }));
            }
            Err(_) if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => SourceError::Utf16 { name },
            Err(error) => {
                let (valid, rest) = bytes.split_at(error.valid_up_to());
                let line = valid.split(|&byte| byte == b'\n').count();
                SourceError::NotUtf8 { name, line, byte: rest.first().copied().unwrap_or_default() }
            }
        };
        Err(cause)
    }

    /// The real path of a file that a build named, from the current folder if it lies within.
    pub fn short_path(path: &Path) -> PathBuf {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let here = Path::new(".").canonicalize().ok().filter(|here| here.parent().is_some());
        here.and_then(|here| real.strip_prefix(here).ok().map(Path::to_owned)).unwrap_or(real)
    }

    pub fn check_length(name: &str, length: usize) -> Result<(), SourceError> {
        if length as u64 > MAX_TEXT {
            return Err(SourceError::TooLong { name: name.to_owned() });
        }
        Ok(())
    }
}

#[cfg(test)]
impl Location {
    /// The line and the column in characters, both from 1.
    pub fn line_and_column(&self) -> (usize, usize) {
        let before = self.source.text.get(..self.span.start).unwrap_or_default();
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }
}
