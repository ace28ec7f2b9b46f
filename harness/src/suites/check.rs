//! `check`: case files, and headers with their bindings.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::casefile::{InputError, files_in, is_header, read_paths};
use crate::declared::{self, DeclaredError, Headers};
use crate::finding::Outcome;
use crate::pair::{self, CheckError};
use crate::toolset::{Need, Toolset};

const CPP_EXTENSIONS: [&str; 8] = ["hpp", "hh", "hxx", "h++", "cpp", "cc", "cxx", "c++"];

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
        refuse_cpp(&request)?;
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
        let cases = has_cases.then(|| read_paths(&self.case_files, toolset.target())).transpose()?;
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

/// Each in a folder of its own under `out`.
pub fn save_reproducers(outcome: &mut Outcome, out: &Path) -> Result<(), CheckError> {
    let reproducers = outcome.findings.iter().filter_map(|finding| finding.reproducer.as_ref());
    let folders = reproducers.map(|reproducer| reproducer.save(out)).collect::<Result<HashSet<_>, _>>();
    let count = folders.map_err(|error| CheckError::Io { path: out.to_owned(), error })?.len();
    outcome.remarks.extend((count > 0).then(|| format!("reproducers in {}: {count}", out.display())));
    Ok(())
}

fn refuse_cpp(request: &Request) -> Result<(), DeclaredError> {
    let is_cpp = |path: &&PathBuf| {
        path.extension().is_some_and(|found| CPP_EXTENSIONS.iter().any(|it| found.eq_ignore_ascii_case(it)))
    };
    let file = request.paths.iter().find(is_cpp).map(|path| path.display().to_string());
    let flags = request.clang_flags;
    let asks_for_cpp = |&index: &usize| {
        let is_language = flags[..index].last().is_some_and(|before| before == "-x");
        flags[index].contains("++")
            && (is_language || ["-x", "-std=", "--std="].iter().any(|it| flags[index].starts_with(it)))
    };
    let flag =
        (0..flags.len()).find(asks_for_cpp).map(|index| format!("a header that needs `{}`", flags[index]));
    file.or(flag).map_or(Ok(()), |what| Err(DeclaredError::Cpp(what)))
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
