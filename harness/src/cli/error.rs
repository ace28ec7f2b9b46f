//! Every reason for exit code 2.

use super::resources::ResourceError;
use crate::casefile::{CaseError, InputError};
use crate::known::KnownError;
use crate::model::{Location, SourceError};
use crate::pair::CheckError;
use crate::suites::encode::ReadError;
use crate::suites::engines::EngineError;
use crate::suites::explain::MalformedString;
use crate::suites::roots::RootsError;
use crate::suites::{check, diff};
use crate::toolset::ToolsetError;
use crate::wasm::BinaryError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Other(#[from] crate::model::Error),
    #[error(transparent)]
    Case(#[from] CaseError),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    GateInput(#[from] ReadError),
    #[error(transparent)]
    Binary(#[from] BinaryError),
    #[error(transparent)]
    Diff(#[from] diff::Error),
    #[error(transparent)]
    Known(#[from] KnownError),
    #[error(transparent)]
    Toolset(#[from] ToolsetError),
    #[error(transparent)]
    CheckSuite(#[from] check::Error),
    #[error(transparent)]
    Check(#[from] CheckError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Roots(#[from] RootsError),
    #[error(transparent)]
    String(#[from] MalformedString),
    #[error(transparent)]
    Resource(#[from] ResourceError),
    #[error("this command reports no findings, so `--format` must be `human` or `json`")]
    Format,
    #[error("cannot write the report: {0}")]
    Output(std::io::Error),
}

impl Error {
    pub fn location(&self) -> Option<Location> {
        match self {
            Error::Other(error) => error.location().cloned(),
            Error::Case(error) | Error::Input(InputError::Case(error)) => error.location().cloned(),
            Error::GateInput(error) => error.location().cloned(),
            Error::Known(error) => error.location().cloned(),
            Error::Roots(error) => error.location().cloned(),
            Error::String(error) => Some(error.location.clone()),
            Error::CheckSuite(error) => error.location(),
            _ => None,
        }
    }
}
