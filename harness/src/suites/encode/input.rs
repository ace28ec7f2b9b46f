//! What the gate is given: case files, and assemblies.

use std::path::PathBuf;

use super::methods::Methods;
use crate::assembly::{Assembly, Build};
use crate::casefile::read_paths;
use crate::model::{Cases, FileKind, Result, Target, View, bail, files_in, format_err};

#[derive(Default)]
pub struct Input {
    pub cases: Cases,
    /// For the cases that came from assemblies, the methods that they represent.
    pub methods: Methods,
}

impl Input {
    /// With no paths, the built-in cases.
    pub fn read(paths: &[PathBuf], target: Target) -> Result<Input> {
        let (assemblies, others): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|path| Assembly::is_named_by(path) && !path.is_dir());
        let holds_assemblies = |path: &&PathBuf| {
            FileKind::of(path) == Some(FileKind::NuGetPackage)
                || (path.is_dir() && Build::is_named_by(path, &[FileKind::Rust]))
        };
        if let Some(build) = others.iter().find(holds_assemblies) {
            bail!("{} is neither a case file nor an assembly; pass each DLL to be checked", build.display());
        }
        let mut input = Input::default();
        if assemblies.is_empty() || !others.is_empty() {
            input.cases = read_paths(&others, target, View::Declared)?;
        }
        for path in files_in(&assemblies, &[])? {
            let subjects = input.methods.add(&Assembly::open(&path)?, target);
            input
                .cases
                .subjects
                .extend(subjects.map_err(|cause| format_err!("cannot check {}: {cause}", path.display()))?);
        }
        Ok(input)
    }
}

impl From<Cases> for Input {
    fn from(cases: Cases) -> Input {
        Input { cases, methods: Methods::default() }
    }
}
