//! Has rustc expand a file of bindings, and check it as its author would.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::probes::LIBC;
use super::{Dialect, Expansion};
use crate::declared::DeclaredError;
use crate::declared::error::location_in;
use crate::finding::{Finding, Kind};
use crate::model::Source;
use crate::process::Output;
use crate::toolchain::{ToolError, Toolchain};

const PARTIAL_STD: &str = "rustc has no library for this target, and the one built from rust-src has only the \
                           parts of `std` that are in `core` and `alloc`; install the real one with `rustup target add`";

pub fn file(path: &Path, rustc: &Toolchain) -> Result<Expansion, DeclaredError> {
    let root = Source::load(path)?;
    let unwritable = |error| ToolError::Io { path: std::env::temp_dir(), error };
    let scratch = tempfile::tempdir().map_err(unwritable)?;
    let inside = |name: &str| scratch.path().join(name).display().to_string();
    let run = |input: &str, crate_name: &str, flags: &[&str]| {
        let common = [input, "--crate-name", crate_name, "--crate-type=rlib"];
        rustc.run_front_end(&Vec::from_iter(common.iter().chain(flags).map(|flag| (*flag).to_owned())))
    };

    let (libc_source, libc) = (inside("libc.rs"), inside("liblibc.rmeta"));
    fs::write(&libc_source, format!("#![no_std]\n{LIBC}")).map_err(unwritable)?;
    let built = run(&libc_source, "libc", &["--emit=metadata", "-o", &libc])?;
    if !built.status.success() {
        return Err(DeclaredError::survey(rustc, first_error(&built)));
    }

    let (libc, folder) = (format!("--extern=libc={libc}"), inside(""));
    let (expanded, checked) = rayon::join(
        || run(&root.name, "bindings", &[&libc, "-Zunpretty=expanded"]),
        || run(&root.name, "bindings", &[&libc, "--emit=metadata,dep-info", "--out-dir", &folder]),
    );
    let (expanded, checked) = (expanded?, checked?);
    let warnings = failed_assertions(&root.name, rustc, &checked)?;
    if !expanded.status.success() {
        return Err(DeclaredError::refused(rustc, &root.name, first_error(&expanded)));
    }
    let listing = fs::read_to_string(inside("bindings.d")).map_err(unwritable)?;
    let dialect = Dialect { is_2015: false, has_libc_stand_in: true };
    Ok(Expansion {
        name: root.name.clone(),
        text: expanded.stdout,
        files: files_in(&listing, Path::new("")),
        dialect,
        warnings,
    })
}

/// Layout assertions that were generated for another target fail on this one. They cost a warning, since the
/// comparison says which layouts are really wrong. Any other error is the user's to mend first.
pub fn failed_assertions(
    name: &str,
    rustc: &Toolchain,
    checked: &Output,
) -> Result<Vec<Finding>, DeclaredError> {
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
                ..Finding::new(name, Kind::Warning, message)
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
pub fn files_in(listing: &str, folder: &Path) -> Vec<Arc<Source>> {
    let paths =
        listing.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'));
    // A file that is not text was included as bytes, and declares nothing.
    paths.filter_map(|path| Source::load(&folder.join(path.replace("\\ ", " "))).ok()).collect()
}

fn errors(output: &Output) -> impl Iterator<Item = &str> {
    let is_error = |line: &&str| line.starts_with("error") || line.contains(": error");
    output.stderr.lines().filter(is_error).filter(|line| !line.contains("aborting due to"))
}

pub fn first_error(output: &Output) -> &str {
    errors(output).next().unwrap_or(output.stderr.trim())
}
