//! Has rustc expand a crate or a file of bindings, and check it as its author would.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::probes::LIBC;
use super::{Expansion, Flavour};
use crate::declared::DeclaredError;
use crate::declared::error::location_in;
use crate::finding::{Finding, Rule};
use crate::model::{Error, Source};
use crate::package::{CrateNote, files_in_dep_info};
use crate::process::Output;
use crate::toolchain::{ToolError, Toolchain};

const PARTIAL_STD: &str = "rustc has no library for this target, and the one built from rust-src has only the \
                           parts of `std` that are in `core` and `alloc`; install the real one with `rustup target add`";

pub fn file(path: &Path, rustc: &Toolchain) -> Result<Expansion, DeclaredError> {
    let root = Source::load_rust(path)?;
    let scratch = tempfile::tempdir().map_err(unwritable)?;
    let [source, libc] =
        ["libc.rs", "liblibc.rmeta"].map(|name| scratch.path().join(name).display().to_string());
    fs::write(&source, format!("#![no_std]\n{LIBC}")).map_err(unwritable)?;
    let built = rustc
        .run_front_end(&[&source, "--crate-type=rlib", "--emit=metadata", "-o", &libc].map(String::from))?;
    if let Some(error) = errors(&built).first() {
        return Err(DeclaredError::survey(rustc, error));
    }
    let flags = [&root.name, "--crate-name=bindings", "--crate-type=rlib", &format!("--extern=libc={libc}")];
    let run = |action: &[&str]| {
        rustc.run_front_end(&Vec::from_iter(flags.iter().chain(action).map(|it| (*it).to_owned())))
    };
    let (expanded, checked) = rayon::join(
        || run(&["-Zunpretty=expanded"]),
        || run(&["--emit=metadata,dep-info", &format!("--out-dir={}", scratch.path().display())]),
    );
    let (name, expanded, checked) = (root.name.clone(), expanded?, checked?);
    let warnings = failed_assertions(&name, rustc, &errors(&checked))?;
    if let Some(error) = errors(&expanded).first() {
        return Err(DeclaredError::refused(rustc, &name, error));
    }
    let listing = fs::read_to_string(scratch.path().join("bindings.d")).map_err(unwritable)?;
    let (files, dialect) =
        (loaded(files_in_dep_info(&listing)), Flavour { is_2015: false, has_libc_stand_in: true });
    Ok(Expansion { name, text: expanded.stdout, files, dialect, warnings })
}

/// Cargo's build has done the expanding.
pub fn krate(note: &CrateNote, rustc: &Toolchain) -> Result<Expansion, DeclaredError> {
    // A package may have a library and several binaries.
    let binary = note.run.root.as_ref().filter(|_| note.run.is_binary());
    let name = binary.map_or(note.package.name.clone(), |it| Source::short_path(it).display().to_string());
    let warnings = failed_assertions(&name, rustc, &note.errors)?;
    let path = note.expansion();
    let text = fs::read_to_string(&path).map_err(|error| Error::internal(Error::unreadable(&path, error)))?;
    let files = loaded(note.files.iter().map(|path| Source::short_path(path)));
    Ok(Expansion {
        name,
        text,
        files,
        dialect: Flavour { is_2015: note.run.is_2015(), has_libc_stand_in: false },
        warnings,
    })
}

fn unwritable(error: std::io::Error) -> ToolError {
    ToolError::Io { path: std::env::temp_dir(), error }
}

/// Layout assertions that were generated for another target fail on this one. They cost a warning, since the
/// comparison says which layouts are really wrong. Any other error is the user's to mend first.
fn failed_assertions(
    name: &str,
    rustc: &Toolchain,
    errors: &[String],
) -> Result<Vec<Finding>, DeclaredError> {
    let is_assertion = |error: &&str| {
        let is_in_unnamed_constant = location_in(error).is_some_and(|at| {
            let line = at.source.text[..at.span.start].rsplit('\n').next();
            line.is_some_and(|line| line.contains("const _"))
        });
        error.contains("error[E0080]") || is_in_unnamed_constant
    };
    let (assertions, others): (Vec<&str>, Vec<&str>) =
        errors.iter().map(String::as_str).partition(is_assertion);
    match (assertions.first(), others.first()) {
        (None, None) => Ok(Vec::new()),
        (Some(first), None) => {
            let message =
                format!("{name} does not compile for {}, because its layout assertions fail", rustc.target());
            Ok(vec![Finding {
                cause: "the assertions were probably generated for another target; the check goes on without them".to_owned(),
                notes: vec![format!("{} failed, and the first is {first}", assertions.len())],
                location: location_in(first),
                tools: vec![rustc.tool.clone()],
                ..Finding::new(name, Rule::LayoutAssertion, message)
            }])
        }
        (_, Some(error)) if rustc.has_partial_std() && error.contains("`std") => {
            Err(DeclaredError::refused(rustc, name, format!("{error}\n{PARTIAL_STD}")))
        }
        (_, Some(error)) => Err(DeclaredError::refused(rustc, name, *error)),
    }
}

/// A file that is not text was included as bytes, and declares nothing.
fn loaded(paths: impl Iterator<Item = PathBuf>) -> Vec<Arc<Source>> {
    paths.filter_map(|path| Source::load(&path).ok()).collect()
}

/// A run that has failed has at least one.
fn errors(output: &Output) -> Vec<String> {
    let is_error = |line: &&str| line.starts_with("error") || line.contains(": error");
    let lines = output.stderr.lines().filter(is_error).filter(|line| !line.contains("aborting due to"));
    match Vec::from_iter(lines.map(str::to_owned)) {
        _ if output.status.success() => Vec::new(),
        errors if errors.is_empty() => vec![output.stderr.trim().to_owned()],
        errors => errors,
    }
}
