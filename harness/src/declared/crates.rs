//! A Cargo package as bindings, and the C side that its build gives.

use std::collections::{BTreeMap, BTreeSet};

use super::DeclaredError;
use super::c::{Header, Library};
use super::front_end::FrontEnd;
use super::rust::Bindings;
use crate::cache_store::Lease;
use crate::finding::Sides;
use crate::package::{Build, CFile, Mode, Package};
use crate::toolchain::Toolchain;
use crate::toolset::Toolset;

pub struct Crate {
    pub bindings: Bindings,
    pub c_files: Vec<CFile>,
    /// What the report must say of how it was built.
    pub remark: Option<String>,
    pub lease: Lease,
}

impl Crate {
    /// Many crates take only C's types from the `libc` crate. Where that is empty and they fail, WASI's
    /// stands in, as wasi-libc's headers do on the C side.
    pub fn build(
        package: &Package,
        toolchains: Sides<&Toolchain>,
        toolset: &Toolset,
        has_headers: bool,
    ) -> Result<Crate, DeclaredError> {
        let ((clang, rustc), name) = (toolchains.split(), package.name());
        let (target, mut mode) = (rustc.target(), Mode { has_headers, has_wasi_libc: false });
        loop {
            let Build { rustc_run, c_files, uses_libc, lease } =
                package.build([clang, rustc], toolset.cache.as_ref(), mode)?;
            match rustc_run.map_err(DeclaredError::from).and_then(|run| Bindings::of_crate(name, &run, rustc))
            {
                Err(DeclaredError::Other(_) | DeclaredError::Refused { .. })
                    if uses_libc && !target.has_libc() && !mode.has_wasi_libc =>
                {
                    mode.has_wasi_libc = true
                }
                bindings => {
                    let remark = mode.has_wasi_libc.then(|| {
                        format!("`{name}` does not build for {target}, where the `libc` crate is empty, so that was built as for WASI")
                    });
                    return Ok(Crate { bindings: bindings?, c_files, remark, lease });
                }
            }
        }
    }

    /// The headers that its build compiles, and that declare its functions.
    pub fn own_headers(
        &self,
        clang: &Toolchain,
        flags: &[String],
        remarks: &mut Vec<String>,
    ) -> Result<Vec<Header>, DeclaredError> {
        let library = Library::find(&self.c_files, &self.bindings, clang, flags)?;
        if library.used.is_empty() {
            let (name, target) = (self.bindings.name(), self.bindings.toolchain().target());
            let cause = match self.c_files.len() {
                0 => format!("the build of `{name}` for {target} compiles no C"),
                _ => format!(
                    "the C that `{name}` compiles for {target} declares none of the crate's functions"
                ),
            };
            return Err(DeclaredError::NoCSide { cause });
        }
        remarks.extend(describe(&library));
        Ok(library.headers)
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
