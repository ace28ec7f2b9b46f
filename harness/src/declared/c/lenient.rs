//! Preprocesses a C file that need not compile for wasm, for the declarations in it that do.

use std::fs;
use std::path::{Component, Path};

use crate::declared::DeclaredError;
use crate::toolchain::{ToolError, Toolchain};

pub struct Lenient {
    /// With line markers.
    pub marked: String,
    /// The includes that were not found, and were read as empty.
    pub missing: Vec<String>,
}

/// Only a missing include stops clang's preprocessor. It goes on after `#error`.
pub fn preprocess(
    path: &Path,
    clang: &Toolchain,
    flags: &[String],
    is_cpp: bool,
) -> Result<Lenient, DeclaredError> {
    let name = path.display().to_string();
    let run = |action: &[&str]| {
        let own = ["-ferror-limit=0", "-x", if is_cpp { "c++" } else { "c" }, &name]
            .into_iter()
            .chain(action.iter().copied());
        clang.run_front_end(&[flags, &Vec::from_iter(own.map(String::from))].concat())
    };
    let unwritable = |error| ToolError::Io { path: std::env::temp_dir(), error };
    let stubs = tempfile::tempdir().map_err(unwritable)?;
    let (search_stubs, mut missing) = (format!("-idirafter{}", stubs.path().display()), Vec::new());
    loop {
        let output = run(&["-E", "-dD", &search_stubs])?;
        let Some(fatal) = output.stderr.lines().find(|line| line.contains("fatal error: ")) else {
            return match output.status.success() || !output.stdout.is_empty() {
                true => Ok(Lenient { marked: output.stdout, missing }),
                false => Err(DeclaredError::refused(clang, &name, output.stderr.trim())),
            };
        };
        let include = missing_include(fatal).filter(|include| !missing.iter().any(|known| known == include));
        let include = include.ok_or_else(|| DeclaredError::refused(clang, &name, fatal))?;
        let stub = stubs.path().join(include);
        stub.parent()
            .map(fs::create_dir_all)
            .transpose()
            .and_then(|_| fs::write(&stub, ""))
            .map_err(unwritable)?;
        missing.push(include.to_owned());
    }
}

/// Reads `a.c:1:10: fatal error: 'sys/b.h' file not found`. A stub for `../b.h` would lie outside its folder.
pub fn missing_include(error: &str) -> Option<&str> {
    let (include, _) = error.split_once("fatal error: '")?.1.rsplit_once("' file not found")?;
    Path::new(include)
        .components()
        .all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
        .then_some(include)
}
