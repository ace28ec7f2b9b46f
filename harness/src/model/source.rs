//! Users' files, and places in them.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::limits::{Limit, MAX_TEXT};
use super::{Error, FileKind, Result, bail, format_err};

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
    pub fn load(path: &Path) -> Result<Arc<Source>> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_TEXT + 1).read_to_end(&mut bytes));
        Source::check_length(&name, read.map_err(|error| Error::unreadable(path, error))?)?;
        let problem = match std::str::from_utf8(&bytes) {
            Ok(text) => {
                let text = text.trim_start_matches('\u{feff}').to_owned();
                return Ok(Arc::new(Source { name, text, origin: Origin::User }));
            }
            Err(_) if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => "UTF-16".to_owned(),
            Err(_) if bytes.contains(&0) => {
                let error = format_err!("{name} is a binary file");
                return Err(error.with_remedy("pass source code here; a .NET assembly's name ends in .dll"));
            }
            Err(error) => {
                let (valid, rest) = bytes.split_at(error.valid_up_to());
                let line = valid.split(|&byte| byte == b'\n').count();
                format!("not UTF-8: line {line} holds the byte {:#04x}", rest.first().unwrap_or(&0))
            }
        };
        Err(format_err!("{name} is {problem}").with_remedy("save the file as UTF-8"))
    }

    /// Reads a case file or a file of bindings, whose name may end in anything but another kind's extension.
    pub fn load_rust(path: &Path) -> Result<Arc<Source>> {
        FileKind::require(&[FileKind::Rust], "Rust", path)?;
        Source::load(path)
    }

    /// The real path of a file that a build named, from the current folder if it lies within.
    pub fn short_path(path: &Path) -> PathBuf {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let here = Path::new(".").canonicalize().ok().filter(|here| here.parent().is_some());
        here.and_then(|here| real.strip_prefix(here).ok().map(Path::to_owned)).unwrap_or(real)
    }

    pub fn check_length(name: &str, length: usize) -> Result<()> {
        if length as u64 > MAX_TEXT {
            bail!("{name} is past the limit of {}", Limit::Text);
        }
        Ok(())
    }
}

impl Location {
    /// Tells places apart without comparing whole texts.
    pub fn key(&self) -> (&str, Range<usize>) {
        (&self.source.name, self.span.clone())
    }

    /// The line and the column in characters, both from 1.
    #[cfg(test)]
    pub fn line_and_column(&self) -> (usize, usize) {
        let before = self.source.text.get(..self.span.start).unwrap_or_default();
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }
}
