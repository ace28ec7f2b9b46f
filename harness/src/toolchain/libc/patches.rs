//! What wasip1's libc headers need where they stand in for another target's.
//!
//! A patch has the name of a header and is found before it. It sets the macros that the header tests, includes
//! the header, and restores them. So libc sees wasip1, and the user's code sees the real target.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::model::Target;

/// Each macro's name, with the rest of its definition. `None` leaves it undefined.
type Macros<'a> = BTreeMap<&'a str, Option<&'a str>>;

const AS_ON_WASIP1: [(&str, Option<&str>); 3] =
    [("__wasi__", Some(" 1")), ("__wasip1__", Some(" 1")), ("__wasip2__", None)];

/// wasi-libc has these limits for 32-bit pointers only.
const WASM64_LIMITS: (&str, &str) = (
    "bits/stdint.h",
    "#define INTPTR_MIN INT64_MIN\n#define INTPTR_MAX INT64_MAX\n#define UINTPTR_MAX UINT64_MAX\n\
     #define PTRDIFF_MIN INT64_MIN\n#define PTRDIFF_MAX INT64_MAX\n#define SIZE_MAX UINT64_MAX\n",
);

/// A folder of patches for those headers in `folder` that need one.
pub fn write(folder: &Path, target: Target) -> io::Result<TempDir> {
    let patches = tempfile::tempdir()?;
    // wasi-sdk keeps libc++ among libc's headers.
    let entries =
        WalkDir::new(folder).follow_links(true).into_iter().filter_entry(|it| it.file_name() != "c++");
    for entry in entries.flatten().filter(|entry| entry.file_type().is_file()) {
        // clang reports an unreadable header, if one is included.
        let (Ok(name), Ok(text)) = (entry.path().strip_prefix(folder), fs::read(entry.path())) else {
            continue;
        };
        if let Some(patch) = patch(name, &String::from_utf8_lossy(&text), target) {
            let file = patches.path().join(name);
            file.parent().map(fs::create_dir_all).transpose()?;
            fs::write(file, patch)?;
        }
    }
    Ok(patches)
}

pub fn copy(patches: &Path, folder: &Path) -> io::Result<()> {
    for entry in WalkDir::new(patches).min_depth(1) {
        let entry = entry?;
        let copy = folder.join(entry.path().strip_prefix(patches).map_err(io::Error::other)?);
        if entry.file_type().is_dir() { fs::create_dir(copy)? } else { _ = fs::copy(entry.path(), copy)? }
    }
    Ok(())
}

fn patch(name: &Path, text: &str, target: Target) -> Option<String> {
    let macros = macros_for(text, target);
    let has_limits = target.pointer_size == 8 && name == WASM64_LIMITS.0;
    if macros.is_empty() && !has_limits {
        return None;
    }
    let (mut before, mut after) = (String::new(), String::new());
    for (name, definition) in macros {
        before += &format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
        before.extend(definition.map(|definition| format!("#define {name}{definition}\n")));
        // `-dD` lists an `#undef`, and does not list what the pragma removes.
        after += &format!("#undef {name}\n#pragma pop_macro(\"{name}\")\n");
    }
    let limits = if has_limits { WASM64_LIMITS.1 } else { "" };
    Some(format!("{before}#include_next <{}>\n{after}{limits}", name.display()))
}

fn macros_for(text: &str, target: Target) -> Macros<'_> {
    let mut macros = Macros::new();
    // A header that is included with quotes may be found beside this one, without its own patch.
    let may_bypass_patch = directives(text).any(|(name, rest)| name == "include" && rest.starts_with('"'));
    // What WASI lacks, such as signals, is refused on every WASI target, but other targets may have it.
    if !target.is_wasi() {
        macros.extend(demanded(text).into_iter().map(|name| (name, Some(" 1"))));
    }
    // libc asserts the sizes that its types have with 32-bit pointers.
    if target.pointer_size == 8 && (may_bypass_patch || text.contains("_Static_assert")) {
        macros.insert("_Static_assert", Some("(...)"));
    }
    let tests_target = AS_ON_WASIP1.iter().any(|(name, _)| text.contains(name));
    if target != Target::WASIP1_THREADS && (may_bypass_patch || tests_target) {
        macros.extend(AS_ON_WASIP1);
    }
    macros
}

/// The macros without which the header stops at an `#error`.
fn demanded(text: &str) -> Vec<&str> {
    let errors = directives(text).zip(directives(text).skip(1)).filter(|(_, (name, _))| *name == "error");
    let names = errors.flat_map(|((name, condition), _)| match name {
        "ifndef" => Vec::from_iter(first_macro(condition)),
        "if" | "elif" => condition.split('!').skip(1).filter_map(first_macro).collect(),
        _ => Vec::new(),
    });
    names.collect()
}

/// `X` in `X`, `defined(X)` or `(defined X)`.
fn first_macro(text: &str) -> Option<&str> {
    let mut words = text.split([' ', '\t', '(']).filter(|word| !word.is_empty() && *word != "defined");
    let name = words.next()?.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    name.starts_with(|c: char| !c.is_ascii_digit()).then_some(name)
}

/// The name of each preprocessor directive, and the rest of its line.
fn directives(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| {
        let line = line.trim_start().strip_prefix('#')?.trim_start();
        let (name, rest) = line.split_at(line.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(line.len()));
        Some((name, rest.trim()))
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("#ifndef A // why\r\n#error no\r\n#endif", &["A"])]
    #[case("# if !defined(A) || !(defined B) || ! C\n/* why */\n#  error no", &["A", "B", "C"])]
    #[case("#if defined(A) && B != 4\n#error no", &[])]
    #[case::an_include_guard("#ifndef A\n#define A\n#ifdef B\n#error no", &[])]
    fn a_macro_is_demanded_if_its_absence_is_an_error(#[case] text: &str, #[case] names: &[&str]) {
        assert_eq!(super::demanded(text), names);
    }
}
