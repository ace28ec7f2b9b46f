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
use std::path::{Path, PathBuf};

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

pub use dotnet::tool as runtime_tool;
pub use error::DeclaredError;

use crate::assembly::{Assembly, Runtime};
use crate::finding::{Coverage, Outcome};
use crate::model::Skipped;
use crate::package::Package;
use crate::pair::Options;
use crate::toolchain::{Language, Toolchain};
use crate::toolset::Toolset;
use c::Header;
use dotnet::PInvokes;
use front_end::FrontEnd;
use matching::{Author, Match, Matcher};
use rust::Bindings;
use sides::{Side, Sides};

pub struct Headers<'a> {
    pub files: &'a [PathBuf],
    /// The paths as the user gave them. A header that only a folder brought in may be without functions.
    pub named: &'a [PathBuf],
    pub clang_flags: &'a [String],
    /// In place of bindgen's.
    pub bindings: Option<&'a Path>,
    /// Set where `bindings` is a `Cargo.toml`. With no header, its build gives the C side.
    pub package: Option<&'a Package>,
    /// Set where `bindings` is a .NET assembly, with the runtime whose rules apply.
    pub assembly: Option<(&'a Assembly, Runtime)>,
}

/// What every comparison of a run shares.
#[derive(Clone, Copy)]
struct Checker<'a> {
    toolset: &'a Toolset,
    options: &'a Options<'a>,
}

/// Compares each clang with each rustc, and the first clang with the others.
pub fn check(headers: &Headers, toolset: &Toolset, options: &Options) -> Result<Outcome, DeclaredError> {
    let of = |language| Vec::from_iter(toolset.toolchains().iter().filter(|it| it.language == language));
    let (clangs, rustcs, checker) = (of(Language::C), of(Language::Rust), Checker { toolset, options });
    if headers.bindings.is_some() && headers.assembly.is_none() && rustcs.is_empty() {
        return Err(DeclaredError::NoRustc);
    }
    let outcomes = match headers.package {
        Some(package) => {
            let pairs = clangs.iter().flat_map(|clang| rustcs.iter().map(|rustc| [*clang, *rustc]));
            pairs.map(|pair| checker.against_package(headers, package, pair)).collect::<Result<_, _>>()?
        }
        None if let Some(assembly) = headers.assembly => clangs
            .iter()
            .map(|clang| checker.against_assembly(headers, assembly, clang))
            .collect::<Result<_, _>>()?,
        None => checker.of_files(headers, &clangs, &rustcs)?,
    };

    let mut outcome = Outcome::default();
    let (unused, second) = if headers.assembly.is_some() { (rustcs, "C#") } else { (Vec::new(), "Rust") };
    for other in unused.into_iter().chain(of(Language::Zig)) {
        let reason = format!("not checked with {}: headers are checked between C and {second}", other.tool);
        let skipped =
            |file: &PathBuf| Skipped { subject: file.display().to_string(), reason: reason.clone() };
        outcome.skipped.extend(headers.files.iter().map(skipped));
    }
    // Every pair of compilers has the same functions before it, and the least is what all of them checked.
    let coverage = outcomes.iter().filter_map(|it| it.coverage).min_by_key(|it| it.checked);
    outcomes.into_iter().for_each(|part| outcome.merge(part));
    let mut listed = HashSet::new();
    outcome.skipped.retain(|skipped| listed.insert(skipped.clone()));
    Ok(Outcome { coverage, ..outcome })
}

impl Checker<'_> {
    fn of_files(
        self,
        headers: &Headers,
        clangs: &[&Toolchain],
        rustcs: &[&Toolchain],
    ) -> Result<Vec<Outcome>, DeclaredError> {
        let read_bindings = |rustc: &&Toolchain| headers.bindings.map(|path| Bindings::of_file(path, rustc));
        let (readings, bindings): (Vec<_>, Vec<_>) = rayon::join(
            || clangs.par_iter().map(|clang| reading::read(headers, &[], clang, self.toolset)).collect(),
            || rustcs.par_iter().filter_map(read_bindings).collect(),
        );
        let readings = readings.into_iter().collect::<Result<Vec<_>, _>>()?;
        let bindings = bindings.into_iter().collect::<Result<Vec<_>, _>>()?;

        let mut outcomes = vec![reading::caveats(&readings, clangs)];
        for (position, reading) in readings.iter().enumerate() {
            for bindings in &bindings {
                outcomes.push(self.against_bindings(reading, bindings)?);
            }
            for rustc in rustcs.iter().filter(|_| bindings.is_empty()) {
                outcomes.push(self.against_bindgen(reading, rustc)?);
            }
            if position > 0 || (readings.len() == 1 && rustcs.is_empty()) {
                outcomes.push(self.between_clangs(&readings[0], reading)?);
            }
        }
        outcomes[0].findings.extend(bindings.into_iter().flat_map(|bindings| bindings.warnings));
        Ok(outcomes)
    }

    fn against_bindings(self, headers: &[Header], bindings: &dyn FrontEnd) -> Result<Outcome, DeclaredError> {
        let mut matcher = Matcher::new(Author::User);
        let headers =
            Vec::from_iter(headers.iter().map(|it| (it as &dyn FrontEnd, matcher.matches(it, bindings))));
        let (mut outcome, checked) = self.compare(&headers, bindings)?;
        outcome.merge(unmatched::of_bindings(&headers, bindings, &checked));
        Ok(outcome)
    }

    fn against_assembly(
        self,
        headers: &Headers,
        (assembly, runtime): (&Assembly, Runtime),
        clang: &Toolchain,
    ) -> Result<Outcome, DeclaredError> {
        let reading = reading::read(headers, &[], clang, self.toolset)?;
        let pinvokes = PInvokes::new(assembly, runtime, &reading, clang)?;
        let mut outcome = reading::caveats(std::slice::from_ref(&reading), &[clang]);
        outcome.merge(self.against_bindings(&reading, &pinvokes)?);
        Ok(pinvokes.complete(outcome))
    }

    fn against_bindgen(self, headers: &[Header], rustc: &Toolchain) -> Result<Outcome, DeclaredError> {
        let (mut matcher, mut outcome) = (Matcher::new(Author::Tool), Outcome::default());
        for header in headers {
            let extract = header.extract();
            let bindings = Bindings::of_generated(
                &rust::generate(header.name(), &extract.text, &extract.flags, self.toolset.cache.as_ref())?,
                rustc,
            )?;
            let matches = matcher.matches(header, &bindings);
            let declared = matches.iter().filter(|it| bindings.items()[it.items[1]].is_function()).count();
            let (part, checked) = self.compare(&[(header, matches)], &bindings)?;
            outcome.merge(Outcome { coverage: Some(Coverage { declared, checked: checked.len() }), ..part });
            let reason =
                |name: &String| extract.withheld.get(name).cloned().unwrap_or("bindgen leaves it out".into());
            outcome.skipped.extend(matcher.left_out(header, reason));
        }
        Ok(outcome)
    }

    fn between_clangs(self, first: &[Header], second: &[Header]) -> Result<Outcome, DeclaredError> {
        let (mut matcher, mut outcome) = (Matcher::new(Author::Tool), Outcome::default());
        for (first, second) in first.iter().zip(second) {
            outcome.merge(self.compare(&[(first, matcher.matches(first, second))], second)?.0);
            let reason = |_: &String| format!("it is not declared for {}", second.toolchain().tool);
            outcome.skipped.extend(matcher.left_out(first, reason));
        }
        Ok(outcome)
    }

    /// Also returns the functions of `other` that were checked.
    fn compare(
        self,
        headers: &[(&dyn FrontEnd, Vec<Match>)],
        other: &dyn FrontEnd,
    ) -> Result<(Outcome, HashSet<usize>), DeclaredError> {
        let headers = Vec::from_iter(headers.iter().filter(|(_, matches)| !matches.is_empty()));
        let (mut outcome, mut checked) = (Outcome::default(), HashSet::new());
        if headers.is_empty() {
            return Ok((outcome, checked));
        }
        let all_matches = headers.iter().flat_map(|(_, matches)| matches);
        let (theirs, ours): (_, Vec<_>) = rayon::join(
            || other.measure(&matching::items_of(all_matches, 1)),
            || {
                headers
                    .par_iter()
                    .map(|(header, matches)| header.measure(&matching::items_of(matches, 0)))
                    .collect()
            },
        );
        let theirs = Side { front_end: other, measured: &theirs? };
        for ((header, matches), measured) in headers.into_iter().zip(ours) {
            let sides = Sides([Side { front_end: *header, measured: &measured? }, theirs]);
            let verdict = verdict::of(sides, matches, self.toolset, self.options)?;
            outcome.merge(verdict.outcome);
            checked.extend(verdict.checked);
        }
        Ok((outcome, checked))
    }
}
