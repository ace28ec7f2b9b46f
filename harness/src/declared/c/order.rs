//! Headers that need those before them. Each header is read alone first, since two may conflict.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Header;
use super::tokens::words;
use crate::declared::DeclaredError;

/// Whether a header failed alone, or has a condition on a macro of an earlier header that it does not include.
pub fn needs_earlier(alone: &Result<Header, DeclaredError>, earlier: &[Header]) -> bool {
    let header = match alone {
        _ if earlier.is_empty() => return false,
        Ok(header) => header,
        Err(error) => return matches!(error, DeclaredError::Refused { .. }),
    };
    // Its include guard may happen to be that of another header.
    let guard = directives(header).take(2).find_map(|line| words(line.strip_prefix("define")?).next());
    let conditions = directives(header).filter(|line| line.starts_with("if") || line.starts_with("elif"));
    let tested = HashSet::<&str>::from_iter(conditions.flat_map(words).filter(|&word| Some(word) != guard));
    let defines_one = |other: &&Header| {
        directives(other)
            .filter_map(|line| words(line.strip_prefix("define")?).next())
            .any(|it| tested.contains(it))
    };
    let real = |name: &str| Path::new(name).canonicalize().ok();
    let is_included = |other: &Header| header.files.iter().any(|file| real(&file.name) == real(&other.name));
    !earlier.iter().filter(defines_one).all(is_included)
}

/// The flags that put these headers before the one that is read.
pub fn flags_to_include(earlier: &[PathBuf]) -> Vec<String> {
    earlier.iter().flat_map(|path| ["-include".to_owned(), path.display().to_string()]).collect()
}

/// Those of its own file, without their `#`.
fn directives(header: &Header) -> impl Iterator<Item = &str> {
    let lines = header.files.first().into_iter().flat_map(|file| file.text.lines());
    lines.filter_map(|line| Some(line.trim_start().strip_prefix('#')?.trim_start()))
}
