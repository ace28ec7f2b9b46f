//! Compares each reference with its definition, and looks for the mismatches that are already linked.

pub(super) mod cause;
mod link;
mod modules;
mod pinvokes;
pub(super) mod pointers;
mod recorder;
mod resolve;
mod site;
pub(super) mod stubs;
mod symbols;
mod trapping;
mod validity;
mod wasi;

use std::path::{Path, PathBuf};

use crate::assembly::{Assembly, Build, Runtime};
use crate::finding::Outcome;
use crate::model::{Result, bail};
use crate::wasm::{FunctionNames, InputContents, InputFile, Unit};
use recorder::Recorder;
use resolve::SymbolResolver;

const CAVEAT: &str = "equal signatures prove nothing about meaning: one side's i32 may be a pointer and the \
    other's a value; `wasm-abi check` runs the calls";
/// The one name that wasm-ld asks for by default.
const ENTRY_POINT: &str = "_start";

/// `runtime` is for the .NET assemblies among the paths.
pub fn diff(paths: &[PathBuf], runtime: Option<Runtime>) -> Result<Outcome> {
    let (builds, binaries): (Vec<_>, Vec<_>) = paths.iter().partition(|path| Build::is_named_by(path, &[]));
    let builds = builds.into_iter().map(|path| Build::open(path)).collect::<Result<Vec<_>, _>>()?;
    match builds.first() {
        Some(first) if binaries.is_empty() => {
            bail!(
                "a .NET assembly needs a wasm binary to be compared with, as in `wasm-abi diff {} libfoo.a`",
                first.path.display()
            );
        }
        None if runtime.is_some() => {
            bail!("--runtime needs a .NET assembly, as in `wasm-abi diff App.dll libfoo.a`")
        }
        _ => {}
    }
    let inputs = binaries.into_iter().map(|path| InputFile::read(path)).collect::<Result<Vec<_>, _>>()?;
    let InputContents { units, skipped } = InputContents::of(&inputs)?;
    if let Some(webcil) = units.iter().find(|unit| unit.sections.is_webcil) {
        bail!(
            "{}: it is a Webcil file, which wraps a .NET assembly; pass the DLL from the project's bin folder",
            webcil.file
        );
    }
    let assemblies = builds.iter().flat_map(|build| &build.assemblies);
    let entry_points = assemblies.clone().flat_map(Assembly::imports).map(|(_, it)| it.entry_point.as_str());
    let resolver = SymbolResolver::new(&units, &Vec::from_iter(entry_points.chain([ENTRY_POINT])));
    let mut recorder = Recorder::default();
    recorder.outcome.skipped = skipped;
    for build in &builds {
        recorder.outcome.merge(pinvokes::check(build, runtime.unwrap_or_default(), &resolver)?);
    }
    let exports = assemblies.flat_map(Assembly::linked).filter_map(|it| it.export.as_deref()).collect();
    symbols::check(&resolver, &exports, &mut recorder);
    for (position, unit) in units.iter().enumerate() {
        if resolver.is_overridden(position) {
            recorder.skip(&unit.file, "other inputs override all that it defines, so it is never linked");
        } else {
            check_code(unit, &resolver, &mut recorder)?;
        }
    }
    recorder.outcome.remarks.push(CAVEAT.to_owned());
    Ok(recorder.outcome)
}

/// What one binary shows by itself.
fn check_code(unit: &Unit<'_>, resolver: &SymbolResolver<'_>, recorder: &mut Recorder) -> Result<()> {
    let names = FunctionNames::read(unit, Path::new(&unit.file), None)?;
    recorder.outcome.remarks.extend(names.remark());
    let is_valid = validity::check(unit, &names, recorder)?;
    stubs::check(unit, &names, recorder).map_err(|error| unit.malformed(error))?;
    if is_valid && !unit.is_object {
        trapping::check(unit, &names, recorder).map_err(|error| unit.malformed(error))?;
        pointers::check(unit, &names, resolver, recorder).map_err(|error| unit.malformed(error))?;
    }
    Ok(())
}
