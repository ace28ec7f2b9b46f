//! A Cargo package as bindings, and the C side that its build gives.

use std::collections::BTreeSet;
use std::path::Path;

use super::c::Library;
use super::rust::Bindings;
use super::{Checker, DeclaredError, Headers, reading};
use crate::finding::Outcome;
use crate::model::Source;
use crate::package::{CFile, Package};
use crate::toolchain::Toolchain;

impl Checker<'_> {
    pub(super) fn against_package(
        self,
        headers: &Headers,
        package: &Package,
        [clang, rustc]: [&Toolchain; 2],
    ) -> Result<Outcome, DeclaredError> {
        let has_headers = !headers.files.is_empty();
        let build = package.build([clang, rustc], self.toolset.cache_folder.as_deref(), has_headers)?;
        let bindings = Bindings::of_crate(package.name(), &build.rustc_run, rustc)?;

        let (readings, remarks) = if has_headers {
            let built =
                headers.files.iter().filter(|path| !CFile::flags_for(path, &build.c_files).is_empty());
            let remarks =
                built.map(|path| format!("{} is read with the build script's flags", path.display()));
            (reading::read(headers, &build.c_files, clang, self.toolset)?, remarks.collect())
        } else {
            let library = Library::find(&build.c_files, &bindings, clang, headers.clang_flags)?;
            if library.used.is_empty() {
                let (name, target) = (package.name(), rustc.target());
                let cause = match build.c_files.len() {
                    0 => format!("the build of `{name}` for {target} compiles no C"),
                    _ => format!(
                        "the C that `{name}` compiles for {target} declares none of the crate's functions"
                    ),
                };
                return Err(DeclaredError::NoCSide { cause });
            }
            let remarks = describe(&library);
            (library.headers, remarks)
        };
        let mut outcome = Outcome { remarks, ..Outcome::default() };
        outcome.merge(reading::caveats(std::slice::from_ref(&readings), &[clang]));
        let compared = self.against_bindings(&readings, &bindings)?;
        outcome.findings.extend(bindings.warnings);
        outcome.merge(compared);
        Ok(outcome)
    }
}

fn describe(Library { used, missing, switched_off, .. }: &Library) -> Vec<String> {
    let list = |names: &BTreeSet<String>| Vec::from_iter(names.iter().map(String::as_str)).join(", ");
    let mut remarks =
        vec![format!("the C side is {}, as the build script compiles it", in_common_folder(used))];
    if !missing.is_empty() {
        remarks.push(format!("these includes were not found, and were read as empty: {}", list(missing)));
    }
    let left_out = |(flag, symbols)| {
        format!("the C build leaves these out, so they were checked without its `{flag}`: {}", list(symbols))
    };
    remarks.extend(switched_off.iter().map(left_out));
    remarks
}

/// Such as `include/{a.h, sys/b.h}`.
fn in_common_folder(names: &BTreeSet<String>) -> String {
    let paths = Vec::from_iter(names.iter().map(|name| Source::short_path(Path::new(name))));
    let is_shared = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder));
    let folder = paths
        .first()
        .and_then(|first| first.ancestors().find(is_shared))
        .filter(|it| paths.len() > 1 && it.parent().is_some());
    let within = paths
        .iter()
        .map(|path| folder.and_then(|it| path.strip_prefix(it).ok()).unwrap_or(path).display().to_string());
    let list = Vec::from_iter(within).join(", ");
    folder.map_or(list.clone(), |folder| format!("{}/{{{list}}}", folder.display()))
}
