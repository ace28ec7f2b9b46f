//! Users' own declarations: C headers, and the bindings that must agree with them.
//!
//! ```text
//! api.h --> front end --.                      .--> compare ----------------.
//!                        +--> match --> measure                              +--> findings
//! ffi.rs --> front end -'                      '--> plan --> the pair check -'
//! ```
//!
//! Nothing is translated from one language to the other. Each compiler measures its own side, and the
//! two meet in the comparison of their types, and in the calls.

mod c;
mod compare;
mod comparison;
mod coverage;
mod crates;
mod dotnet;
mod dwarf;
mod error;
mod findings;
mod front_end;
mod graph;
mod layouts;
mod matching;
mod outline;
mod plan;
mod probe_set;
mod reading;
mod runs;
mod rust;
mod sides;
mod survey;
mod unmatched;
mod verdict;

use std::collections::HashSet;
use std::path::PathBuf;

pub use dotnet::{RuntimeFaults, tool as runtime_tool};
pub use error::DeclaredError;
pub use front_end::Fault;

use crate::assembly::{Build, Runtime};
use crate::finding::{Kind, Outcome, Sides};
use crate::package::Project;
use crate::pair::Options;
use crate::toolchain::{Language, Toolchain};
use crate::toolset::Toolset;

#[derive(Clone, Copy)]
pub struct ComparisonRequest<'a> {
    pub headers: &'a [PathBuf],
    /// The paths as the user gave them. A header that only a folder brought in may be without functions.
    pub named: &'a [PathBuf],
    pub clang_flags: &'a [String],
    pub against: &'a Against,
    pub stage: Stage<'a>,
}

/// Told what is being counted, how many are done and how many there are, in the stages that only packages have.
pub type Stage<'a> = &'a (dyn Fn(&'static str, u64, u64) + Sync);

/// What the headers are compared with.
pub enum Against {
    Bindgen,
    /// A Rust file.
    File(PathBuf),
    /// With no header, its build gives the C side.
    Package(Box<Project>),
    /// With the runtime whose rules apply.
    Assembly(Box<Build>, Runtime),
}

pub fn check(
    request: &ComparisonRequest,
    toolset: &Toolset,
    options: &Options,
) -> Result<Outcome, DeclaredError> {
    let (mut outcome, mut coverages, mut caveats) = (Outcome::default(), Vec::new(), HashSet::new());
    for toolchains in toolchain_pairs(request, toolset)? {
        let mut compared = match request.against {
            Against::Package(project) => crates::check(project, request, toolchains, toolset, options)?,
            _ => {
                let (comparison, mut caveats) = reading::comparison(request, toolchains, toolset)?;
                caveats.merge(comparison.check(toolset, options)?);
                caveats
            }
        };
        // What concerns one compiler alone comes again with each of its partners.
        compared.findings.retain(|it| !caveats.contains(&(it.message.clone(), it.tools.clone())));
        let of_one_tool =
            compared.findings.iter().filter(|it| it.kind == Kind::Warning && it.tools.len() < 2);
        caveats.extend(of_one_tool.map(|it| (it.message.clone(), it.tools.clone())));
        coverages.extend(compared.coverage);
        outcome.merge(compared);
    }
    // Every pair of compilers has the same functions before it, and the least is what all of them checked.
    outcome.coverage = coverages.into_iter().min_by_key(|it| it.checked);

    let (language, name) = match request.against {
        Against::Assembly(..) => (Language::C, "C#"),
        _ => (Language::Rust, "Rust"),
    };
    for unused in toolset.toolchains().iter().filter(|it| ![Language::C, language].contains(&it.language)) {
        let reason = format!("not checked with {}: headers are checked between C and {name}", unused.tool);
        request.headers.iter().for_each(|path| outcome.skip(&path.display().to_string(), &reason));
    }
    outcome.dedup();
    Ok(outcome)
}

/// Each clang with each rustc, and on headers the first clang with the others.
fn toolchain_pairs<'t>(
    request: &ComparisonRequest,
    toolset: &'t Toolset,
) -> Result<Vec<Sides<&'t Toolchain>>, DeclaredError> {
    let of = |language| Vec::from_iter(toolset.toolchains().iter().filter(|it| it.language == language));
    let (clangs, rustcs) = (of(Language::C), of(Language::Rust));
    let with_rustcs =
        clangs.iter().flat_map(|&clang| rustcs.iter().map(move |&rustc| Sides::new(clang, rustc)));
    let is_alone = clangs.len() == 1 && rustcs.is_empty();
    let among_clangs = clangs.iter().skip(usize::from(!is_alone)).map(|&clang| Sides::new(clangs[0], clang));
    Ok(match request.against {
        // clang builds the probes that stand for the runtime, too.
        Against::Assembly(..) => clangs.iter().map(|&clang| Sides::new(clang, clang)).collect(),
        Against::File(_) | Against::Package(_) if rustcs.is_empty() => return Err(DeclaredError::NoRustc),
        Against::Package(_) => with_rustcs.collect(),
        Against::File(_) | Against::Bindgen => with_rustcs.chain(among_clangs).collect(),
    })
}
