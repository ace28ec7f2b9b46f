//! `check`: case files, headers with their bindings, and Cargo packages.

mod api;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use api::Check;

use crate::assembly::{Assembly, Build, Runtime};
use crate::casefile::{is_header, read_paths};
use crate::declared::{self, Against, Stage};
use crate::finding::Outcome;
use crate::known::Policy;
use crate::model::{Error, FileKind, Result, Target, View, bail, files_in};
use crate::package::{Project, Selection, is_manifest};
use crate::pair;
use crate::toolchain::{HeaderFlags, Language};
use crate::toolset::{Need, Settings, Toolset};

/// What a folder stands for.
const SOURCES: [FileKind; 3] = [FileKind::Rust, FileKind::CHeader, FileKind::CppHeader];

/// What the user named.
pub struct CheckRequest<'a> {
    /// Case files, headers, folders and a `Cargo.toml`. With none, the built-in cases are checked.
    pub paths: &'a [PathBuf],
    pub bindings: Option<&'a Path>,
    pub selection: &'a Selection,
    pub runtime: Option<Runtime>,
    pub clang_flags: &'a [String],
}

/// A request with its folders opened, its files sorted by kind, and a package's own settings added.
pub struct Inputs<'a> {
    paths: &'a [PathBuf],
    against: Against,
    clang_flags: HeaderFlags,
    /// With those of the package.
    all_clang_flags: Vec<String>,
    headers: Vec<PathBuf>,
    case_files: Vec<PathBuf>,
}

impl<'a> Inputs<'a> {
    pub fn of(request: CheckRequest<'a>) -> Result<Inputs<'a>> {
        let CheckRequest { paths, selection, .. } = request;
        let is_bindings = |path: &Path| is_manifest(path) || is_build(path);
        let among_paths = paths.iter().map(PathBuf::as_path).filter(|path| is_bindings(path));
        let mut all_bindings = among_paths.chain(request.bindings);
        let bindings = all_bindings.next();
        if let Some((first, second)) = bindings.zip(all_bindings.find(|other| Some(*other) != bindings)) {
            let or_folder = if Assembly::is_named_by(first) { ", or pass their folder" } else { "" };
            let (first, second) = (first.display(), second.display());
            bail!("{first} and {second} are both bindings; check them one at a time{or_folder}");
        }
        let others = Vec::from_iter(paths.iter().filter(|path| Some(path.as_path()) != bindings).cloned());
        let files = files_in(&others, &SOURCES)?.into_iter();
        let (headers, mut case_files): (Vec<_>, Vec<_>) = files.partition(|file| is_header(file));
        case_files.iter().try_for_each(|it| FileKind::require(&[FileKind::Rust], "Rust or a header", it))?;

        let package =
            bindings.filter(|path| is_manifest(path)).map(|path| Project::of(path, selection)).transpose()?;
        if package.is_none() && selection.needs_manifest() {
            bail!(
                "--package, --deps, --workspace and the flags for features and profiles need a Cargo.toml, as in `wasm-abi check Cargo.toml`"
            );
        }
        let clang_flags = HeaderFlags::read(request.clang_flags)?;
        let of_package = HeaderFlags::read(package.as_ref().map_or(&[], Project::clang_flags))?;
        let all_clang_flags = [&of_package.words[..], &clang_flags.words].concat();
        let has_c_side = !headers.is_empty() || package.is_some();
        let assembly = match bindings.filter(|path| path.is_dir() || is_build(path)) {
            Some(path) => Some((Build::open(path)?, request.runtime.unwrap_or_default())),
            None if request.runtime.is_some() => {
                bail!("--runtime needs a .NET assembly, as in `wasm-abi check api.h --bindings App.dll`")
            }
            None => None,
        };
        if let Some((assembly, _)) = assembly.as_ref().filter(|_| !has_c_side) {
            let dll = assembly.path.display();
            bail!(
                "a .NET assembly needs a C header to be compared with, as in `wasm-abi check api.h --bindings {dll}`\n\
                 with only a built library, use `wasm-abi diff {dll} libfoo.a`"
            );
        }
        if !has_c_side && bindings.is_some() {
            bail!("--bindings needs a C header among the paths, as in `wasm-abi check api.h`");
        }
        if !has_c_side && !request.clang_flags.is_empty() {
            bail!("`--` with flags for clang needs a C header among the paths, as in `wasm-abi check api.h`");
        }
        // The bindings are no case file, though a folder may hold them.
        if let Some(Ok(bindings)) = bindings.map(Path::canonicalize) {
            case_files.retain(|file| !file.canonicalize().is_ok_and(|file| file == bindings));
        }
        // Nor are the sources of a crate.
        case_files.retain(|file| package.is_none() || paths.contains(file));
        let against = match (package, assembly, bindings) {
            (Some(package), ..) => Against::Package(package.into()),
            (_, Some((assembly, runtime)), _) => Against::Assembly(assembly.into(), runtime),
            (.., Some(path)) => Against::File(path.to_owned()),
            _ => Against::Bindgen,
        };
        Ok(Inputs { paths, against, clang_flags, all_clang_flags, headers, case_files })
    }

    /// Adds the packages' known divergences, and their levels for the rules that have none yet.
    pub fn with_settings(&self, mut policy: Policy) -> Policy {
        let Some(project) = self.package() else { return policy };
        for (name, settings) in &project.member_settings {
            policy.known.extend(settings.known.clone());
            let unset = settings.rules.iter().filter(|(rule, _)| !policy.levels.contains_key(rule));
            policy.package_levels.insert(name.clone(), unset.map(|(&rule, &level)| (rule, level)).collect());
        }
        for settings in &project.settings {
            policy.known.extend(settings.known.clone());
            for (&rule, &level) in &settings.rules {
                policy.levels.entry(rule).or_insert(level);
            }
        }
        policy
    }

    /// Adds what the inputs ask of the toolset.
    pub fn complete(&'a self, settings: Settings<'a>) -> Result<Settings<'a>> {
        let project = self.package().filter(|_| settings.target.is_none());
        let of_package = project.map(Project::target).transpose()?.flatten();
        let configured = project.filter(|_| of_package.is_none()).map(Project::configured_target);
        Ok(Settings {
            need: match self.has_c_side() {
                true if self.has_assembly() && self.case_files.is_empty() => Need::Clang,
                true => Need::PairsWithClang,
                false => Need::Pairs,
            },
            // .NET links a browser's native code with Emscripten.
            target: settings.target.or(of_package).or(self.has_assembly().then_some(Target::EMSCRIPTEN)),
            default_target: configured.transpose()?.flatten(),
            clang_flags: &self.all_clang_flags,
            ..settings
        })
    }

    pub fn check(&self, toolset: &Toolset, options: &pair::Options, stage: Stage) -> Result<Outcome> {
        let Inputs { paths, against, clang_flags, headers, case_files, .. } = self;
        let has_cases = !self.has_c_side() || !case_files.is_empty();
        let cases =
            has_cases.then(|| read_paths(case_files, toolset.target(), View::Compiled)).transpose()?;
        let mut outcome = Outcome::default();
        if self.has_c_side() {
            let request = declared::ComparisonRequest {
                headers,
                named: paths,
                clang_flags: &clang_flags.words,
                against,
                stage,
            };
            outcome = declared::check(&request, toolset, options)?;
            outcome.remarks.extend_from_slice(&clang_flags.remarks);
        }
        if let Some(cases) = cases {
            outcome.merge(pair::check_cases(&cases, toolset, options)?);
            let remark = "the flags after `--` are not used for case files; put them in --toolchain for that";
            outcome.remarks.extend((!clang_flags.words.is_empty()).then(|| remark.to_owned()));
        }
        let takes_part = |language| !self.has_c_side() || language != Language::Zig;
        // An assembly is itself the other side.
        if !self.has_assembly() || has_cases {
            outcome.findings.extend(toolset.lone_compiler(takes_part));
        }
        Ok(outcome)
    }

    pub fn has_c_side(&self) -> bool {
        !self.headers.is_empty() || self.package().is_some()
    }

    fn package(&self) -> Option<&Project> {
        if let Against::Package(package) = &self.against { Some(package) } else { None }
    }

    fn has_assembly(&self) -> bool {
        matches!(self.against, Against::Assembly(..))
    }
}

/// A `.wasm` file is taken for Webcil, to say what to pass.
fn is_build(path: &Path) -> bool {
    FileKind::of(path) == Some(FileKind::Module) || Build::is_named_by(path, &SOURCES)
}

/// Each in a folder of its own under `out`.
pub fn save_reproducers(outcome: &mut Outcome, out: &Path) -> Result<()> {
    let reproducers = outcome.findings.iter().filter_map(|finding| finding.reproducer.as_ref());
    let folders = reproducers.map(|reproducer| reproducer.save(out)).collect::<Result<HashSet<_>, _>>();
    let count = folders.map_err(|error| Error::unwritable(out, error))?.len();
    outcome.remarks.extend((count > 0).then(|| format!("reproducers in {}: {count}", out.display())));
    Ok(())
}
