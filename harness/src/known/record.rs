//! Adds findings to a file of known divergences. Entries are only appended, so all that the file has stays.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{file, stable_subject};
use crate::finding::Finding;
use crate::model::{Error, Origin, Result, Source, bail, format_err};
use crate::stored::replace_file;

const REASON: &str = "recorded by --write-known";

/// Without links, for a file that may not exist yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    match (absolute.canonicalize(), absolute.parent().zip(absolute.file_name())) {
        (Err(error), Some((folder, name)))
            if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() =>
        {
            Ok(folder.canonicalize()?.join(name))
        }
        (real, _) => real,
    }
}

/// The file that would be replaced.
pub fn destination(path: &Path) -> Result<PathBuf> {
    let real = real_path(path).map_err(|error| Error::unwritable(path, error))?;
    match real.metadata() {
        Ok(it) if !it.is_file() => bail!("cannot write to {}: it is not a regular file", path.display()),
        Ok(it) if it.permissions().readonly() => bail!("cannot write to {}: it is read-only", path.display()),
        _ => Ok(real),
    }
}

/// Takes findings, each with one of its paths, and returns how many entries were added.
pub fn append<'a>(path: &Path, faults: impl Iterator<Item = (&'a Finding, &'a str)>) -> Result<usize> {
    let entries = BTreeSet::from_iter(
        faults.map(|(it, place)| (stable_subject(it.rule, &it.subject), it.rule.definition().id, place)),
    );
    let real = destination(path)?;
    let mut text = match fs::read_to_string(&real) {
        Ok(_) if entries.is_empty() => return Ok(0),
        Ok(text) => text,
        Err(error) if error.kind() == io::ErrorKind::NotFound => "format = 1\n".to_owned(),
        Err(error) => return Err(Error::unreadable(path, error)),
    };
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    if !text.is_empty() && !text.ends_with('\n') {
        text += newline;
    }
    for &(subject, rule, place) in &entries {
        text += &format!("{newline}[[divergence]]{newline}");
        for (key, value) in [("subject", subject), ("rule", rule), ("path", place), ("reason", REASON)] {
            text += &format!("{key} = {}{newline}", toml::Value::from(value));
        }
    }

    let name = path.display().to_string();
    Source::check_length(&name, text.len())?;
    let source = Source { name, text: text.trim_start_matches('\u{feff}').to_owned(), origin: Origin::User };
    file::parse(&Arc::new(source)).map_err(|error| {
        format_err!("cannot add to {}: {error}", path.display())
            .with_remedy("write its entries as `[[divergence]]` tables")
    })?;
    replace_file(&real, text.as_bytes()).map_err(|error| Error::unwritable(path, error))?;
    Ok(entries.len())
}
