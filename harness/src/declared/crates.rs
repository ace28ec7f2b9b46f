//! A Cargo package as bindings, and the C side that its build gives.

use std::collections::{BTreeMap, BTreeSet};

use super::c::Library;
use super::rust::Bindings;
use super::{Checker, DeclaredError, Headers, reading};
use crate::finding::Outcome;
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
    let mut remarks = vec![format!("the C side is {}, as the build script compiles it", by_folder(used))];
    if !missing.is_empty() {
        remarks.push(format!("these includes were not found, and were read as empty: {}", list(missing)));
    }
    let left_out = |(flag, symbols)| {
        format!("the C build leaves these out, so they were checked without its `{flag}`: {}", list(symbols))
    };
    remarks.extend(switched_off.iter().map(left_out));
    remarks
}

/// Such as `include/{a.h, b.h}, src/c.h`.
fn by_folder(names: &BTreeSet<String>) -> String {
    let mut folders = BTreeMap::<&str, Vec<&str>>::new();
    for name in names {
        let (folder, file) = name.split_at(name.rfind(std::path::is_separator).map_or(0, |at| at + 1));
        folders.entry(folder).or_default().push(file);
    }
    let list = |(folder, files): (&str, Vec<&str>)| match files.len() > 1 && !folder.is_empty() {
        true => format!("{folder}{{{}}}", files.join(", ")),
        false => format!("{folder}{}", files.join(", ")),
    };
    Vec::from_iter(folders.into_iter().map(list)).join(", ")
}
