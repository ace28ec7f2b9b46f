//! `check`: case files, and headers with their bindings.

use std::path::{Path, PathBuf};

use crate::casefile::{InputError, files_in, is_header, read_paths};
use crate::declared::{self, DeclaredError, Headers};
use crate::finding::Outcome;
use crate::pair::{self, CheckError};
use crate::toolset::{Need, Toolset};

/// What the user named.
pub struct Request<'a> {
    /// Case files, headers and folders. With none, the built-in cases are checked.
    pub paths: &'a [PathBuf],
    pub bindings: Option<&'a Path>,
    pub clang_flags: &'a [String],
}

/// A request with its folders opened, and its files sorted by kind.
pub struct Inputs<'a> {
    request: Request<'a>,
    headers: Vec<PathBuf>,
    case_files: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Declared(#[from] DeclaredError),
    #[error(transparent)]
    Check(#[from] CheckError),
    #[error("{0} needs a C header among the paths, as in `wasm-abi check api.h`")]
    NoHeader(&'static str),
}

impl<'a> Inputs<'a> {
    pub fn of(request: Request<'a>) -> Result<Inputs<'a>, Error> {
        let (headers, mut case_files): (Vec<_>, Vec<_>) =
            files_in(request.paths, &["rs", "h"])?.into_iter().partition(|file| is_header(file));
        if headers.is_empty() && request.bindings.is_some() {
            return Err(Error::NoHeader("--bindings"));
        }
        if headers.is_empty() && !request.clang_flags.is_empty() {
            return Err(Error::NoHeader("`--` with flags for clang"));
        }
        // The bindings are no case file, though a folder may hold them.
        if let Some(Ok(bindings)) = request.bindings.map(Path::canonicalize) {
            case_files.retain(|file| !file.canonicalize().is_ok_and(|file| file == bindings));
        }
        Ok(Inputs { request, headers, case_files })
    }

    pub fn need(&self) -> Need {
        if self.headers.is_empty() { Need::Pairs } else { Need::PairsWithClang }
    }

    pub fn check(&self, toolset: &Toolset, options: &pair::Options) -> Result<Outcome, Error> {
        let Request { paths, bindings, clang_flags } = self.request;
        let has_cases = paths.is_empty() || !self.case_files.is_empty();
        let cases = has_cases.then(|| read_paths(&self.case_files, toolset.target)).transpose()?;
        let mut outcome = Outcome::default();
        if !self.headers.is_empty() {
            let headers = Headers { files: &self.headers, named: paths, clang_flags, bindings };
            outcome = declared::check(&headers, toolset, options)?;
        }
        if let Some(cases) = cases {
            outcome.merge(pair::check_cases(&cases, toolset, options)?);
        }
        Ok(outcome)
    }
}

impl Error {
    pub fn location(&self) -> Option<crate::model::Location> {
        match self {
            Error::Input(InputError::Case(error)) => error.location().cloned(),
            Error::Declared(error) => error.location(),
            _ => None,
        }
    }
}
