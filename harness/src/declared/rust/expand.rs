//! Has rustc expand a crate or a file of bindings, and check it as its author would.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::probes::LIBC;
use super::{Expansion, Flavour};
use crate::declared::DeclaredError;
use crate::declared::error::location_in;
use crate::finding::{Finding, Rule};
use crate::model::Source;
use crate::package::RustcRun;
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
    if !built.status.success() {
        return Err(DeclaredError::survey(rustc, first_error(&built)));
    }
    let flags = [root.name.clone(), "--crate-name=bindings".to_owned(), format!("--extern=libc={libc}")];
    expand(&root.name, rustc, &flags, &[], Flavour { is_2015: false, has_libc_stand_in: true })
}

/// `rustc` already has the crate's edition and dependencies.
pub fn krate(name: &str, run: &RustcRun, rustc: &Toolchain) -> Result<Expansion, DeclaredError> {
    let flags = [vec![with_short_folder(&run.root).display().to_string()], run.expansion_flags()].concat();
    expand(name, rustc, &flags, &run.variables, Flavour { is_2015: run.is_2015(), has_libc_stand_in: false })
}

/// `flags` name the root file and the crate.
fn expand(
    name: &str,
    rustc: &Toolchain,
    flags: &[String],
    variables: &[(String, String)],
    dialect: Flavour,
) -> Result<Expansion, DeclaredError> {
    let scratch = tempfile::tempdir().map_err(unwritable)?;
    let run = |action: &[String]| {
        rustc.run_front_end_with(&[flags, &["--crate-type=rlib".to_owned()], action].concat(), variables)
    };
    let (expanded, checked) = rayon::join(
        || run(&["-Zunpretty=expanded".to_owned()]),
        || run(&["--emit=metadata,dep-info".to_owned(), format!("--out-dir={}", scratch.path().display())]),
    );
    let (expanded, checked) = (expanded?, checked?);
    let warnings = failed_assertions(name, rustc, &checked)?;
    if !expanded.status.success() {
        return Err(DeclaredError::refused(rustc, name, first_error(&expanded)));
    }
    let outputs = fs::read_dir(scratch.path()).map_err(unwritable)?.flatten().map(|entry| entry.path());
    let listings =
        outputs.filter(|path| path.extension().is_some_and(|it| it == "d")).map(fs::read_to_string);
    let files = files_in(&listings.collect::<Result<String, _>>().map_err(unwritable)?);
    Ok(Expansion { name: name.to_owned(), text: expanded.stdout, files, dialect, warnings })
}

/// The file itself may be a link, and rustc looks for modules beside that.
fn with_short_folder(path: &Path) -> PathBuf {
    path.parent()
        .zip(path.file_name())
        .map_or(path.to_owned(), |(folder, file)| Source::short_path(folder).join(file))
}

fn unwritable(error: std::io::Error) -> ToolError {
    ToolError::Io { path: std::env::temp_dir(), error }
}

/// Layout assertions that were generated for another target fail on this one. They cost a warning, since the
/// comparison says which layouts are really wrong. Any other error is the user's to mend first.
fn failed_assertions(name: &str, rustc: &Toolchain, checked: &Output) -> Result<Vec<Finding>, DeclaredError> {
    let is_assertion = |error: &&str| {
        let is_in_unnamed_constant = location_in(error).is_some_and(|at| {
            let line = at.source.text[..at.span.start].rsplit('\n').next();
            line.is_some_and(|line| line.contains("const _"))
        });
        error.contains("error[E0080]") || is_in_unnamed_constant
    };
    let (assertions, others): (Vec<&str>, Vec<&str>) = errors(checked).partition(is_assertion);
    match (assertions.first(), others.first()) {
        _ if checked.status.success() => Ok(Vec::new()),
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
        (_, other) => {
            Err(DeclaredError::refused(rustc, name, other.copied().unwrap_or(checked.stderr.trim())))
        }
    }
}

/// The Rust files of a dep-info file, which lists each on a line of its own as `PATH:`.
fn files_in(listing: &str) -> Vec<Arc<Source>> {
    let paths =
        listing.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'));
    // A file that is not text was included as bytes, and declares nothing.
    paths.filter_map(|path| Source::load(Path::new(&path.replace("\\ ", " "))).ok()).collect()
}

fn errors(output: &Output) -> impl Iterator<Item = &str> {
    let is_error = |line: &&str| line.starts_with("error") || line.contains(": error");
    output.stderr.lines().filter(is_error).filter(|line| !line.contains("aborting due to"))
}

fn first_error(output: &Output) -> &str {
    errors(output).next().unwrap_or(output.stderr.trim())
}
