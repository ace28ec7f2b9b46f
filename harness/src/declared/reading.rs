//! Reads the headers of a run with one clang.

use std::path::PathBuf;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::c::Header;
use super::front_end::FrontEnd;
use super::{DeclaredError, Headers};
use crate::finding::{Finding, Kind, Outcome};
use crate::model::Target;
use crate::package::CFile;
use crate::toolchain::Toolchain;
use crate::toolset::Toolset;

/// Unless `--target` was given, a header that is only for WASI is read for that target, which has the same ABI.
/// `build` has the C files whose flags the headers may need.
pub fn read(
    headers: &Headers,
    build: &[CFile],
    clang: &Toolchain,
    toolset: &Toolset,
) -> Result<Vec<Header>, DeclaredError> {
    let may_move = !toolset.is_target_fixed && clang.target() == Target::UNKNOWN;
    let flags = |path: &PathBuf| [CFile::flags_for(path, build), headers.clang_flags].concat();
    let for_wasi = |path: &PathBuf| {
        let clang = clang.for_target(Target::WASIP1).ok().filter(|it| it.target() == Target::WASIP1)?;
        Header::read(path, &clang, &flags(path)).ok()
    };
    let read = |path: &PathBuf| {
        let header = match Header::read(path, clang, &flags(path)) {
            Ok(header) if may_move && !header.has_functions() => {
                for_wasi(path).filter(Header::has_functions).unwrap_or(header)
            }
            Err(error @ DeclaredError::Refused { .. }) if may_move => for_wasi(path).ok_or(error)?,
            header => header?,
        };
        match header.has_functions() || headers.bindings.is_some() || !headers.named.contains(path) {
            true => Ok(header),
            false => Err(DeclaredError::NoFunctions(path.clone())),
        }
    };
    headers.files.par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
}

/// What the report must say of how they were read.
pub fn caveats(readings: &[Vec<Header>], clangs: &[&Toolchain]) -> Outcome {
    let mut outcome = Outcome::default();
    for (headers, clang) in readings.iter().zip(clangs) {
        outcome.remarks.extend(headers.iter().filter_map(Header::remark));
        let moved = headers.iter().filter(|header| header.toolchain().target() != clang.target());
        outcome.findings.extend(moved.map(|header| {
            let (name, own, asked) = (header.name(), header.toolchain().target(), clang.target());
            let message =
                format!("{name} is only for {own}, so it is read for that target, and the rest for {asked}");
            Finding {
                cause: format!(
                    "the two have one ABI, but code that tests for the target may differ; pass --target {own}"
                ),
                tools: vec![clang.tool.clone()],
                ..Finding::new(name, Kind::Warning, message)
            }
        }));
    }
    outcome.remarks.dedup();
    outcome
}
