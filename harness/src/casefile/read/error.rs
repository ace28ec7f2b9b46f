//! Why a file is bad input, and why a valid item is skipped.

use std::sync::Arc;

use proc_macro2::Span;

use crate::model::limits::Limit;
use crate::model::{Error, Location, Source};

/// Bad input. It displays as its cause, without the location.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct CaseError {
    cause: Box<CaseProblem>,
    location: Option<Location>,
}

#[derive(Debug, thiserror::Error)]
pub enum CaseProblem {
    #[error(transparent)]
    Other(#[from] Error),
    #[error("{name} is empty of cases: it declares no type and no function")]
    Empty { name: String },
    #[error("syntax error: {0}")]
    Syntax(String),
    #[error("unknown type `{0}`")]
    UnknownType(String),
    #[error("unknown constant `{0}`")]
    UnknownConstant(String),
    #[error("`{0}` is declared more than once")]
    Duplicate(String),
    #[error("`{0}` is recursive: it contains itself")]
    Recursive(String),
    /// An attribute that is misspelt, misplaced or malformed.
    #[error("bad attribute: {0}")]
    Attribute(String),
    /// It parses, but breaks a rule of the language.
    #[error("{0}")]
    Invalid(String),
    #[error("{what} is past the limit of {limit}")]
    Limit { what: String, limit: Limit },
    /// A type that a file would list as skipped was asked for by itself.
    #[error("`{name}` cannot be checked: {reason}")]
    Unchecked { name: String, reason: Arc<str> },
}

impl CaseError {
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }
}

impl From<CaseProblem> for CaseError {
    fn from(cause: CaseProblem) -> CaseError {
        CaseError { cause: Box::new(cause), location: None }
    }
}

impl From<Error> for CaseError {
    fn from(error: Error) -> CaseError {
        CaseProblem::from(error).into()
    }
}

impl CaseProblem {
    pub(super) fn at(self, span: Span) -> SpannedError {
        SpannedError { cause: Box::new(self), span }
    }
}

/// A cause at a span. Turning a span into bytes takes a scan, so that waits until the fault is final.
#[derive(Debug)]
pub(super) struct SpannedError {
    cause: Box<CaseProblem>,
    span: Span,
}

impl SpannedError {
    pub fn invalid(span: Span, message: impl Into<String>) -> SpannedError {
        CaseProblem::Invalid(message.into()).at(span)
    }

    pub fn limit(span: Span, what: impl Into<String>, limit: Limit) -> SpannedError {
        CaseProblem::Limit { what: what.into(), limit }.at(span)
    }

    pub fn within(self, source: &Arc<Source>) -> CaseError {
        let mut span = self.span.byte_range();
        if self.span.source_text().is_none() {
            // syn has no span for the end of the input.
            let end = source.text.trim_end().len();
            span = end..end;
        }
        CaseError { cause: self.cause, location: Some(Location { source: source.clone(), span }) }
    }
}

/// Why a piece of syntax has no value.
#[derive(Debug)]
pub(super) enum Stop {
    /// It is valid, but has no C counterpart, for this reason.
    Skip(Arc<str>),
    Bad(SpannedError),
}

impl From<SpannedError> for Stop {
    fn from(fault: SpannedError) -> Stop {
        Stop::Bad(fault)
    }
}

pub(super) fn skip<T>(reason: impl Into<Arc<str>>) -> Result<T, Stop> {
    Err(Stop::Skip(reason.into()))
}

/// Like `collect`, but goes on to the end, so that a skip never hides bad input.
pub(super) fn gather<T>(results: impl IntoIterator<Item = Result<T, Stop>>) -> Result<Vec<T>, Stop> {
    let (mut values, mut stop) = (Vec::new(), None);
    for result in results {
        match (result, &stop) {
            (Ok(value), _) => values.push(value),
            (Err(first), None) | (Err(first @ Stop::Bad(_)), Some(Stop::Skip(_))) => stop = Some(first),
            (Err(_), Some(_)) => {}
        }
    }
    stop.map_or(Ok(values), Err)
}

impl From<CaseError> for Error {
    fn from(error: CaseError) -> Error {
        Error::new(&error).at(error.location)
    }
}
