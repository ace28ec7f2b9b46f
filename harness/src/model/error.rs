//! The one error type, for all that ends in exit code 2. A failure has a type of its own only where code
//! matches on it.

use std::path::Path;
use std::{fmt, io};

use super::Location;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// It displays as `message; remedy`, without the location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    remedy: Option<&'static str>,
    location: Option<Box<Location>>,
}

/// An [`Error`] whose message is written as for `format!`.
macro_rules! format_err {
    ($($message:tt)*) => { $crate::model::Error::new(format_args!($($message)*)) };
}

/// Returns a [`format_err!`].
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::model::format_err!($($message)*).into()) };
}

pub(crate) use {bail, format_err};

impl Error {
    pub fn new(message: impl fmt::Display) -> Error {
        Error { message: message.to_string(), remedy: None, location: None }
    }

    pub fn unreadable(path: &Path, error: io::Error) -> Error {
        format_err!("cannot read {}: {error}", path.display())
    }

    pub fn unwritable(path: &Path, error: io::Error) -> Error {
        format_err!("cannot write to {}: {error}", path.display())
    }

    /// A failure of wasm-abi itself, which says nothing about the code under test.
    pub fn internal(problem: impl fmt::Display) -> Error {
        format_err!("internal error: {problem}")
    }

    /// An internal error: something that an earlier stage should have made is not there.
    pub fn missing(what: impl fmt::Display) -> Error {
        Error::internal(format_args!("{what} is missing"))
    }

    pub fn at(self, location: impl Into<Option<Location>>) -> Error {
        Error { location: location.into().map(Box::new), ..self }
    }

    /// Adds what the user can do about it.
    pub fn with_remedy(self, remedy: &'static str) -> Error {
        Error { remedy: Some(remedy), ..self }
    }

    pub fn location(&self) -> Option<&Location> {
        self.location.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.remedy.map_or(Ok(()), |remedy| write!(f, "; {remedy}"))
    }
}

impl std::error::Error for Error {}
