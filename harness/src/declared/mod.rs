//! The pair check for the functions of a C header.
//!
//! ```text
//! api.h --clang -E--> unit --------------------> C side -----.
//!                      '--bindgen--> bindings -> Rust side ---+--> a plan for each function --> check
//!                     or the user's ffi.rs ---'
//! ```
//!
//! A side is real text under one compiler, with the types that this compiler finds in it. Nothing is
//! translated from one side to another: they meet in the comparison of their types, and in the call.

mod bindings;
mod bitfields;
mod compare;
mod debug_info;
mod emit;
mod error;
mod layouts;
mod plan;
mod side;
mod types;
mod unit;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use bindings::Bindings;
pub use error::DeclaredError;

use crate::finding::{Call, Outcome};
use crate::model::{Shape, Skipped, Subject};
use crate::pair::{self, Batch, CheckError, Entry, Options};
use crate::probe::Probe;
use crate::toolchain::{Language, Toolchain};
use crate::toolset::Toolset;
use layouts::Layouts;
use plan::{Plan, Plans};
use side::{Declarations, Side};
use unit::{CFunction, Unit};

pub struct Headers<'a> {
    pub files: &'a [PathBuf],
    /// The paths as the user gave them. A header that only a folder brought in may be without functions.
    pub named: &'a [PathBuf],
    pub clang_flags: &'a [String],
    /// In place of bindgen's.
    pub bindings: Option<&'a Path>,
}

/// What carries over from one header to the next.
#[derive(Default)]
struct Progress {
    outcome: Outcome,
    /// Each function with its file, since one header may include another.
    done: HashSet<(String, PathBuf)>,
    /// The user's functions, by position, and whether a header has declared each.
    bound: BTreeMap<usize, bool>,
}

pub fn check(headers: &Headers, toolset: &Toolset, options: &Options) -> Result<Outcome, DeclaredError> {
    let bindings = headers.bindings.map(Bindings::read).transpose()?.map(Arc::new);
    let is_usable = |toolchain: &Toolchain| [Language::C, Language::Rust].contains(&toolchain.language);
    let (toolchains, others): (Vec<_>, Vec<_>) = toolset.toolchains().iter().cloned().partition(is_usable);
    let has = |toolchains: &[Toolchain], language| toolchains.iter().any(|it| it.language == language);
    if headers.bindings.is_some() && !has(&toolchains, Language::Rust) {
        return Err(DeclaredError::NoRustc);
    }

    let mut progress = Progress::default();
    for file in headers.files {
        for other in &others {
            let reason = format!("not checked with {}: headers are checked between C and Rust", other.tool);
            progress.skip(&file.display().to_string(), reason);
        }
        progress.check(&sides(file, headers, &bindings, &toolchains)?, toolset, options)?;
    }
    for (position, _) in std::mem::take(&mut progress.bound).into_iter().filter(|(_, is_bound)| !is_bound) {
        if let Some(function) = bindings.as_ref().and_then(|it| it.functions.get(position)) {
            progress.skip(&function.name, "the bindings declare it, and no header does".to_owned());
        }
    }
    Ok(progress.outcome)
}

/// In the order of the toolchains.
fn sides(
    file: &Path,
    headers: &Headers,
    bindings: &Option<Arc<Bindings>>,
    toolchains: &[Toolchain],
) -> Result<Vec<Side>, DeclaredError> {
    let name = file.display().to_string();
    let (clangs, rustcs): (Vec<_>, Vec<_>) = toolchains.iter().partition(|it| it.language == Language::C);
    let units: Vec<_> = clangs.par_iter().map(|clang| Unit::read(file, clang, headers.clang_flags)).collect();
    let units = units.into_iter().collect::<Result<Vec<_>, _>>()?;
    let Some(reference) = units.first().filter(|unit| !unit.functions.is_empty()) else {
        let is_named = headers.named.iter().any(|path| path == file);
        return if is_named { Err(DeclaredError::NoFunctions(file.to_owned())) } else { Ok(Vec::new()) };
    };
    let mut rust_sides = Vec::new();
    if !rustcs.is_empty() {
        let generate = || Bindings::generate(file, reference).map(Arc::new);
        let bindings = bindings.clone().map_or_else(generate, Ok)?;
        rust_sides =
            rustcs.par_iter().map(|rustc| Side::of_bindings(&name, bindings.clone(), rustc)).collect();
    }
    let c_sides = units.into_iter().map(|unit| Side::of_header(&name, unit));
    let mut sides = c_sides.chain(rust_sides).collect::<Result<Vec<_>, _>>()?;
    sides.sort_by_key(|side| toolchains.iter().position(|it| it.tool == side.toolchain.tool));
    Ok(sides)
}

impl Progress {
    fn check(&mut self, sides: &[Side], toolset: &Toolset, options: &Options) -> Result<(), CheckError> {
        let Some((first, others)) = sides.split_first() else { return Ok(()) };
        let (subjects, plans): (Vec<_>, Vec<_>) = self.plan(sides).into_iter().unzip();
        let parts = plans.chunks(Batch::MAX_FUNCTIONS).zip(subjects.chunks(Batch::MAX_FUNCTIONS));
        let sets = parts.enumerate().map(|(number, (plans, subjects))| {
            let entries = subjects.iter().zip(plans).map(|(subject, plan)| entry(subject, plan)).collect();
            Plans { number, sides, plans, entries }
        });
        let toolset =
            toolset.with_toolchains(first.toolchain.clone(), others.iter().map(|it| it.toolchain.clone()));
        self.outcome.merge(pair::check(&sets.collect::<Vec<_>>(), &toolset, options)?);
        Ok(())
    }

    /// Each function of the first C side gives a plan for each Rust declaration of it, or is skipped.
    fn plan(&mut self, sides: &[Side]) -> Vec<(Subject, Plan)> {
        let mut layouts: Vec<_> = sides.iter().map(|side| Layouts::new(side.toolchain.target)).collect();
        let indices: Vec<_> = sides.iter().map(index).collect();
        let rust = sides.iter().zip(&indices).find_map(|(side, index)| Some((side.bindings()?, index)));
        if let Some((Bindings { file: Some(_), .. }, index)) = rust {
            index.values().flatten().for_each(|&position| _ = self.bound.entry(position).or_default());
        }

        let mut planned = Vec::new();
        for function in sides.iter().find_map(Side::unit).into_iter().flat_map(|unit| &unit.functions) {
            let file = Path::new(&function.location.source.name);
            if !self
                .done
                .insert((function.name.clone(), file.canonicalize().unwrap_or_else(|_| file.to_owned())))
            {
                continue;
            }
            let in_rust = match rust {
                Some((_, index)) => find(index, function).iter().copied().map(Some).collect(),
                None => vec![None],
            };
            for position in in_rust.iter().flatten() {
                self.bound.entry(*position).and_modify(|is_bound| *is_bound = true);
            }
            if function.is_static {
                self.skip(&function.name, "it is static, so it has no symbol to call".to_owned());
                continue;
            }
            if let Some((bindings, _)) = rust.filter(|_| in_rust.is_empty()) {
                let reason = bindings.file.as_ref().map(|file| format!("{file} does not declare it"));
                self.skip(&function.name, reason.unwrap_or_else(|| "bindgen leaves it out".to_owned()));
            }
            for in_rust in in_rust {
                let position = |(side, index): (&Side, _)| {
                    if side.is_c() { find(index, function).first().copied() } else { in_rust }
                };
                let positions: Vec<_> = sides.iter().zip(&indices).map(position).collect();
                match Plan::new(sides, &mut layouts, &positions) {
                    Ok(plan) => {
                        let (name, location) = (function.name.clone(), function.location.clone());
                        planned.push((
                            Subject { name, location, shape: Shape::Function(plan.signature()) },
                            plan,
                        ));
                    }
                    Err(reason) => self.skip(&function.name, reason),
                }
            }
        }
        planned
    }

    fn skip(&mut self, subject: &str, reason: String) {
        self.outcome.skipped.push(Skipped { subject: subject.to_owned(), reason });
    }
}

/// The positions of a side's functions, by symbol.
type Index<'a> = HashMap<&'a str, Vec<usize>>;

fn index(side: &Side) -> Index<'_> {
    let symbols: Vec<&str> = match &side.declarations {
        Declarations::Header(unit) => unit.functions.iter().map(|it| it.symbol.as_str()).collect(),
        Declarations::Bindings(bindings) => bindings.functions.iter().map(|it| it.symbol.as_str()).collect(),
    };
    let mut index = Index::new();
    for (position, symbol) in
        symbols.into_iter().enumerate().filter(|(it, _)| side.prototypes.contains_key(it))
    {
        index.entry(symbol).or_default().push(position);
    }
    index
}

fn find<'a>(index: &'a Index, function: &CFunction) -> &'a [usize] {
    index
        .get(function.symbol.as_str())
        .or_else(|| index.get(function.name.as_str()))
        .map_or(&[], Vec::as_slice)
}

fn entry<'a>(subject: &'a Subject, plan: &Plan) -> Entry<'a> {
    let call = Call { arrangement: None, signature: Arc::new(plan.signature()) };
    Entry {
        probe: Probe { subject, call },
        function: plan.function(),
        slots: None,
        caption: subject.name.clone(),
    }
}
