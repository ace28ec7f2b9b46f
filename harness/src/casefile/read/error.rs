//! Why a file is bad input, and why a valid item is skipped.

use std::fmt::Display;
use std::sync::Arc;

use proc_macro2::Span;

use crate::model::limits::Limit;
use crate::model::{Error, Location, Source};

/// An error at a span. Turning a span into bytes takes a scan, so that waits until the error is reported.
#[derive(Debug)]
pub(super) struct SpannedError {
    pub error: Error,
    pub span: Span,
}

impl SpannedError {
    pub fn invalid(span: Span, message: impl Into<String>) -> SpannedError {
        SpannedError { error: Error::new(message.into()), span }
    }

    pub fn limit(span: Span, what: impl Into<String>, limit: Limit) -> SpannedError {
        SpannedError::invalid(span, format!("{} is past the limit of {limit}", what.into()))
    }

    pub fn syntax(span: Span, problem: impl Display) -> SpannedError {
        SpannedError::invalid(span, format!("syntax error: {problem}"))
    }

    /// `kind` is "type" or "constant".
    pub fn unknown(span: Span, kind: &str, name: &str) -> SpannedError {
        SpannedError::invalid(span, format!("unknown {kind} `{name}`"))
    }

    pub fn duplicate(span: Span, name: &str) -> SpannedError {
        SpannedError::invalid(span, format!("`{name}` is declared more than once"))
    }

    pub fn within(self, source: &Arc<Source>) -> Error {
        let mut span = self.span.byte_range();
        if self.span.source_text().is_none() {
            // syn has no span for the end of the input.
            let end = source.text.trim_end().len();
            span = end..end;
        }
        self.error.at(Location { source: source.clone(), span })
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
