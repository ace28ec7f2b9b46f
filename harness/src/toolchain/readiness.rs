//! Which targets this machine can build for, for `doctor`. Nothing is built to find out.

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use serde::Serialize;

use super::ToolError;
use super::compiler::Inquiry;
use super::discover::Environment;
use crate::model::Target;

#[derive(Debug, Serialize)]
pub struct Readiness {
    pub triple: &'static str,
    pub status: TargetStatus,
    /// Where Rust's library comes from and whether libc's headers stand in, or how to get what is missing.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TargetStatus {
    Ready,
    Missing,
}

/// The target of a run that asks for none, and the state of each target.
pub fn targets() -> (Target, Vec<Readiness>) {
    let default = Environment::of_process().rustc().map_or(Target::UNKNOWN, |rustc| rustc.target());
    let readiness = |&target: &Target| {
        let (status, detail) = match describe(target) {
            Ok(detail) => (TargetStatus::Ready, detail),
            Err(error) => (TargetStatus::Missing, error.to_string()),
        };
        Readiness { triple: target.triple, status, detail }
    };
    (default, Target::ALL.par_iter().map(readiness).collect())
}

fn describe(target: Target) -> Result<String, ToolError> {
    let environment = Environment { inquiry: Inquiry::of(Some(target)), ..Environment::of_process() };
    let clang = environment.clang()?;
    let rustc = environment.rustc()?;
    let library = match &rustc.setup.library {
        None => "has its library",
        Some(library) if library.is_built() => "has a library built from rust-src",
        Some(_) => "builds a library from rust-src on first use",
    };
    let lacks_headers = target.has_libc() && clang.libc(&[]).is_ok_and(|libc| libc.stand_in.is_some());
    let headers = if lacks_headers { "; wasip1's libc headers stand in" } else { "" };
    Ok(format!("{} {library}{headers}", rustc.tool))
}
