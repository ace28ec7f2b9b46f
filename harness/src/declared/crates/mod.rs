//! The packages of one Cargo build, each against its C, and all against each other.
//!
//! ```text
//!                    .--> its own C, another crate's C, or a definition in Rust --> types and calls
//! a crate's symbol --+
//!                    '--> the object or crate that defines it, or its other users --> wasm signatures
//! ```

mod c_side;
mod definitions;
mod leftovers;
mod member;
mod obstacle;
mod one_crate;
mod signatures;
mod symbols;

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::coverage::Functions;
use super::unmatched::listed;
use super::{ComparisonRequest, DeclaredError};
use crate::finding::{Kind, Outcome, PackageRow, Sides};
use crate::model::{Error, Result, bail};
use crate::package::{BuildRequest, CrateNote, Graph, Package, Project};
use crate::pair::Options;
use crate::toolchain::Toolchain;
use crate::toolset::Toolset;
use member::Crate;
use obstacle::Obstacle;
use symbols::Symbols;

/// What all the packages of a run share.
struct Run<'a> {
    project: &'a Project,
    request: &'a ComparisonRequest<'a>,
    graph: &'a Graph,
    crates: &'a [(&'a CrateNote, Result<Crate<'a>, Error>)],
    symbols: Symbols<'a>,
    clang: &'a Toolchain,
    rustc: &'a Toolchain,
    toolset: &'a Toolset,
    options: Options<'a>,
    /// Whether the packages that are not selected are checked too.
    is_whole: bool,
}

/// What became of one package, or of one of its crates.
#[derive(Default)]
struct Checked {
    outcome: Outcome,
    functions: Functions,
    obstacle: Option<Obstacle>,
}

pub fn check(
    project: &Project,
    request: &ComparisonRequest,
    toolchains: Sides<&Toolchain>,
    toolset: &Toolset,
    options: &Options,
) -> Result<Outcome> {
    let ((clang, rustc), stage) = (toolchains.split(), request.stage);
    let mut settings = project.settings.iter().chain(project.member_settings.iter().map(|(_, it)| it));
    let has_headers = !request.headers.is_empty() || settings.any(|it| !it.headers.is_empty());
    let progress = &|done, total| stage("steps of Cargo's build", done, total);
    let graph =
        project.build(BuildRequest { clang, rustc, cache: toolset.cache.as_ref(), has_headers, progress })?;

    let mut is_whole = project.selection.has_dependencies;
    let lacks_a_side = |it: &Package| {
        let is_built = !it.crates.is_empty() && !it.has_failed();
        !it.may_have_c() || (is_built && !it.crates.iter().any(|note| note.may_have_symbols))
    };
    for package in graph.packages.iter().filter(|it| it.is_selected && lacks_a_side(it)) {
        is_whole |= request.headers.is_empty() && project.settings_of(&package.id)?.headers.is_empty();
    }
    let notes =
        graph.packages.iter().flat_map(|package| package.crates.iter().map(move |note| (package, note)));
    let is_needed = |(package, note): &(&Package, &CrateNote)| {
        let is_wanted =
            note.may_have_symbols || !note.errors.is_empty() || (package.is_selected && has_headers);
        is_wanted && package.script_failure().is_none()
    };
    let read = |&(package, note): &_| match Crate::read(package, note, rustc) {
        Err(error) if !error.is_of_input() => Err(graph.paths.in_error(&error.into())),
        read => Ok((note, read.map_err(Error::from))),
    };
    let crates = Vec::from_iter(notes.filter(is_needed)).par_iter().map(read).collect::<Result<Vec<_>>>()?;
    let symbols = Symbols::of(&graph, crates.iter().filter_map(|(_, read)| read.as_ref().ok()));

    let is_alone = !is_whole && !project.selection.is_several();
    stage("functions", 0, 0);
    let options = if is_alone { *options } else { Options { progress: &|_, _| {}, ..*options } };
    let run = Run {
        project,
        request,
        graph: &graph,
        crates: &crates,
        symbols,
        clang,
        rustc,
        toolset,
        options,
        is_whole,
    };
    run.outcome(is_alone).map_err(|error| graph.paths.in_error(&error))
}

impl Run<'_> {
    /// A package whose script has failed is always reported, since the others were built without its answers.
    fn checks(&self, package: &Package) -> bool {
        package.is_selected
            || package.script_failure().is_some()
            || (self.is_whole && package.may_be_linked())
    }

    fn outcome(&self, is_alone: bool) -> Result<Outcome> {
        let packages = Vec::from_iter(self.graph.packages.iter().filter(|it| self.checks(it)));
        let (done, total) = (AtomicU64::new(0), packages.len() as u64);
        let check = |&package: &_| {
            let checked = self.check_package(package, is_alone)?;
            if !is_alone {
                (self.request.stage)("packages", done.fetch_add(1, Ordering::Relaxed) + 1, total);
            }
            Ok((package, checked))
        };
        let results =
            packages.par_iter().map(check).collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
        if !self.project.selection.is_several() {
            self.require_some_c(&results)?;
        }

        let (mut all, mut functions, mut rows) = (Outcome::default(), Functions::default(), Vec::new());
        for (package, Checked { mut outcome, functions: own, obstacle }) in results {
            let (name, version) = (&package.id.name, package.id.version.clone());
            let reason = obstacle.map(|obstacle| self.report(package, obstacle, &mut outcome));
            if !own.is_empty() || reason.is_some() {
                let subjects = outcome.findings.iter().map(|it| it.subject.clone()).collect();
                rows.push(PackageRow {
                    name: name.clone(),
                    version,
                    coverage: own.coverage(),
                    reason,
                    subjects,
                });
            }
            outcome.findings.iter_mut().for_each(|finding| finding.package = Some(name.clone()));
            for remark in outcome.remarks.iter_mut().filter(|_| !is_alone) {
                *remark = format!("{name}: {remark}");
            }
            self.graph.paths.in_outcome(&mut outcome, &package.id.folder);
            all.merge(outcome);
            functions.merge(own);
        }
        let remark = |names| format!("these dependencies have C too, and `--deps` would check them: {names}");
        all.remarks.extend(self.unchecked_c().map(remark));
        let by_profile =
            listed(packages.iter().filter(|it| it.reads_profile()).map(|it| it.id.name.as_str()));
        if !by_profile.is_empty() && self.project.selection.profile.is_none() {
            all.remarks.push(format!(
                "{by_profile} may be built otherwise for a release, which `--release` would check"
            ));
        }
        rows.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(Outcome { coverage: Some(functions.coverage()), packages: (!is_alone).then_some(rows), ..all })
    }

    /// A list of the linked packages that have C and are not checked.
    fn unchecked_c(&self) -> Option<String> {
        let unchecked =
            self.graph.packages.iter().filter(|it| !self.checks(it) && it.may_be_linked() && it.may_have_c());
        Some(listed(unchecked.map(|it| it.id.name.as_str()))).filter(|names| !names.is_empty())
    }

    /// A package that was named alone and was not checked is an error, unless it has stood for the C that it links.
    fn require_some_c(&self, results: &[(&Package, Checked)]) -> Result<()> {
        let Some((package, checked)) = results.iter().find(|(package, _)| package.is_selected) else {
            let (specs, target) = (self.project.selection.packages.join(", "), self.clang.target());
            bail!("`{specs}` has no library or binary that is built for {target}");
        };
        let has_other_c = |(other, checked): &(&Package, Checked)| {
            !other.is_selected && other.may_have_c() && checked.outcome.checks > 0
        };
        let has_news = |(_, Checked { outcome, obstacle, .. }): &(&Package, Checked)| {
            outcome.checks > 0
                || !outcome.findings.is_empty()
                || matches!(obstacle, Some(Obstacle::Fatal { .. }))
        };
        match &checked.obstacle {
            _ if results.iter().any(has_other_c) => Ok(()),
            Some(Obstacle::Fatal { error, .. })
                if checked.outcome.findings.iter().all(|it| it.kind == Kind::Warning) =>
            {
                Err(error.clone())
            }
            _ if results.iter().any(has_news) => Ok(()),
            _ if let Some(names) = self.unchecked_c() => {
                bail!("{}\n`--deps` would check the C of {names}", self.lack_of_c(package))
            }
            _ => Err(DeclaredError::NoCSide { cause: self.lack_of_c(package) }.into()),
        }
    }

    fn check_package(&self, package: &Package, is_alone: bool) -> Result<Checked> {
        let mut all = Checked::default();
        if package.crates.is_empty() || package.script_failure().is_some() {
            return Ok(Checked { obstacle: Some(self.unbuilt(package)), ..all });
        }
        let has_library = package.crates.iter().any(|note| !note.run.is_binary());
        for (note, read) in self.crates.iter().filter(|(note, _)| note.package == package.id) {
            let Checked { outcome, functions, obstacle } = match read {
                Ok(krate) => self.check_crate(krate, is_alone)?,
                Err(error) => {
                    Checked { obstacle: Some(self.unreadable(package, error)), ..Checked::default() }
                }
            };
            all.outcome.merge(outcome);
            all.functions.merge(functions);
            match obstacle {
                // A library's package may have a tool that is only for the host.
                Some(Obstacle::Fatal { reason, .. }) if is_alone && has_library && note.run.is_binary() => {
                    all.outcome.skip(note.run.crate_name(), format!("this binary was not checked: {reason}"));
                }
                obstacle => all.obstacle = all.obstacle.or(obstacle),
            }
        }
        self.check_calls_of_objects(package, &mut all.outcome)?;
        Ok(all)
    }
}
