//! Stands before a build script.
//!
//! Here the environment is complete, with all that Cargo's configuration adds. Each run starts from an empty
//! `OUT_DIR` and a clean copy of the package. If the script fails because its C does not compile, it is run again
//! with those errors hidden from it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use super::attempt::{Attempt, instruction, is_error};
use super::compiler::{CompilerRun, Compilers, Leniency};
use super::real_compiler::{configured, variables_for};
use super::{Shim, ShimSettings, in_folder, variable};
use crate::package::build_files::BuildFiles;
use crate::package::copy::{PackageCopy, is_hidden};
use crate::package::folder::{SHIMS, under};
use crate::package::manifest::is_named;
use crate::package::notes::{self, ScriptEnd, ScriptNote};
use crate::package::rustc_run::files_in_dep_info;
use crate::package::watch::Watch;
use crate::package::{git, mirror, published, secrets};
use crate::process::quote;

/// The name of the real program, beside the shim.
const REAL: &str = "wasm-abi-real-script";

/// How many linked folders a script may compile into. Each costs one more run.
const MAX_REFUSED_FOLDERS: usize = 8;

/// In this order: the usual names, those of LLVM being the only ones that know wasm on every system.
const ARCHIVERS: [(&str, [&str; 2]); 2] = [("AR", ["llvm-ar", "ar"]), ("RANLIB", ["llvm-ranlib", "ranlib"])];

struct Script<'a> {
    settings: &'a ShimSettings,
    program: PathBuf,
    copy: PackageCopy,
    repositories: Vec<PathBuf>,
    secrets: Vec<PathBuf>,
    /// Variables that name the user's folders, each with the copy.
    paths: Vec<(&'a str, PathBuf)>,
    out_dir: PathBuf,
    is_for_wasm: bool,
}

/// Puts the shim in the place of a script that has just been compiled. Cargo compares the file's time with others, so
/// it is no link.
pub fn replace(program: &Path) -> io::Result<()> {
    let real = program.with_file_name(REAL);
    if cfg!(not(unix)) {
        return Err(io::Error::new(
            io::ErrorKind::Unsupported,
            "build scripts are run only on Unix; on Windows, use WSL",
        ));
    }
    fs::rename(program, &real)?;
    // A shell would drop the variables that have hyphens in their names.
    fs::write(program, format!("#!/usr/bin/env {}\n", Shim::BuildScript.name()))?;
    fs::set_permissions(program, real.metadata()?.permissions())
}

pub fn run(settings: &ShimSettings, words: &[String]) -> io::Result<i32> {
    let script_folder =
        words.first().and_then(|it| Path::new(it).parent()).ok_or(io::ErrorKind::InvalidInput)?;
    let (package, out_dir) = (settings.package()?, PathBuf::from(variable("OUT_DIR")));
    let mut copy = PackageCopy::beside_script(script_folder, &package.folder);
    let local = Some(package.folder.as_path()).filter(|it| !published::is_in_registry(it));
    let build_files = BuildFiles::of(sources_in(script_folder), local, &copy.root);
    copy.neighbours = local.map(|it| build_files.neighbours(it, &copy.root)).unwrap_or_default();
    let is_for_wasm = variable("TARGET") == settings.triple;
    let paths = local.into_iter().flat_map(|folder| build_files.paths_above(folder));
    let paths = paths.map(|(name, path)| (name, under(&copy.root, &path))).collect();
    let (program, linked) = (script_folder.join(REAL), copy.linked());
    let repositories = copy.repositories(&linked);
    let secrets = linked.into_iter().filter(|it| secrets::is_lent(it)).collect();
    let mut script = Script { settings, program, copy, repositories, secrets, paths, out_dir, is_for_wasm };
    // One program may be run for the host and for wasm, in one copy.
    let turn = File::create(script_folder.join("wasm-abi-turn"))?;
    turn.lock()?;

    let started = SystemTime::now();
    let (attempt, end) = script.until_it_ends()?;
    script.copy.forget(&script.repositories)?;
    let has_failed = matches!(end, ScriptEnd::Failed(_));
    let is_essential = settings.essential.iter().any(|spec| is_named(spec, &package.name, &package.version));
    let remarks = BTreeSet::from_iter(attempt.runs.iter().filter_map(|run| run.remark.clone()));
    let note = ScriptNote {
        package,
        copy: script.copy.clone(),
        out_dir: script.out_dir.clone(),
        compiled: attempt.compilations(&settings.folder),
        remarks: Vec::from_iter(remarks),
        reads_profile: build_files.reads_profile(),
        end,
    };
    let (step, said) = (script.out_dir.to_string_lossy(), String::from_utf8_lossy(&attempt.output.stdout));
    // Its crate often compiles without it, and then so do those that depend on it.
    if has_failed && (is_essential || !is_for_wasm) {
        notes::write(&notes::path_in(&settings.folder.failed_scripts(), &step), &note)?;
        let is_shown = |line: &&str| {
            instruction(line).map_or(is_error(line), |(key, _)| ["warning", "error"].contains(&key))
        };
        said.lines().filter(is_shown).try_for_each(|line| writeln!(io::stdout(), "{line}"))?;
        io::stderr().write_all(&attempt.output.stderr)?;
        return Ok(1);
    }
    mirror::remove(&script.shims())?;
    notes::write(&ScriptNote::path_beside(&script.out_dir), &note)?;
    let outputs = vec![script_folder.to_owned()];
    let mut watch = Watch { outputs, is_for_one_run: has_failed, ..script.watch(&attempt, &said) };
    watch.variables.extend(build_files.variables().map(str::to_owned));
    watch.save(&step, started, &settings.folder)?;

    tell_cargo(&said).map(|()| 0)
}

/// Cargo saves what a script prints, and the values of the variables that it declares. Both may be secrets.
fn tell_cargo(said: &str) -> io::Result<()> {
    let unneeded = ["warning", "error", "rerun-if-changed", "rerun-if-env-changed"];
    let is_needed = |line: &&str| instruction(line).is_some_and(|(key, _)| !unneeded.contains(&key));
    let mut stdout = io::stdout();
    writeln!(stdout, "cargo:rerun-if-env-changed=WASM_ABI_WATCHES_THE_FILES")?;
    said.lines().filter(is_needed).try_for_each(|line| writeln!(stdout, "{line}"))?;
    stdout.flush()
}

/// Those of the script that was compiled into `folder`.
fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let listings = paths.filter(|it| it.extension().is_some_and(|it| it == "d")).flat_map(fs::read_to_string);
    listings.flat_map(|listing| Vec::from_iter(files_in_dep_info(&listing))).collect()
}

impl Script<'_> {
    fn shims(&self) -> PathBuf {
        ScriptNote::folder_beside(&self.out_dir).join(SHIMS)
    }

    /// A script that fails in every way is reported as it failed with the real compiler.
    fn until_it_ends(&mut self) -> io::Result<(Attempt, ScriptEnd)> {
        let real = self.within_copies(&Leniency::None)?;
        if real.has_succeeded() {
            return Ok((real, ScriptEnd::Built));
        }
        let mut reason = real.reason();
        if real.runs.iter().any(|run| run.error.is_some()) {
            for leniency in [Leniency::ExceptProbes(real.survived()), Leniency::ExceptCompilingProbes] {
                let lenient = self.within_copies(&leniency)?;
                let first_error =
                    lenient.runs.iter().find(|run| run.is_hidden).and_then(|run| run.error.clone());
                if lenient.has_succeeded() {
                    return Ok((lenient, first_error.map_or(ScriptEnd::Built, ScriptEnd::Lenient)));
                }
                if matches!(leniency, Leniency::ExceptCompilingProbes) && lenient.reason() != reason {
                    reason = format!("{reason}; with the compiler's errors hidden: {}", lenient.reason());
                }
            }
        }
        Ok((real, ScriptEnd::Failed(reason)))
    }

    /// A linked folder that the script compiles into is copied, for another run.
    fn within_copies(&mut self, leniency: &Leniency) -> io::Result<Attempt> {
        for _ in 0..MAX_REFUSED_FOLDERS {
            let attempt = self.attempt(leniency.clone())?;
            // A hidden folder, such as `~/.cache`, is no part of the project.
            let is_new = |it: &&PathBuf| !is_hidden(it) && !self.copy.originals().any(|old| old == *it);
            match attempt.refused_folder().filter(is_new) {
                Some(folder) => self.copy.neighbours.push(folder.clone()),
                None => return Ok(attempt),
            }
        }
        self.attempt(leniency.clone())
    }

    fn attempt(&self, leniency: Leniency) -> io::Result<Attempt> {
        for folder in [&self.out_dir, &ScriptNote::folder_beside(&self.out_dir)] {
            mirror::remove(folder)?;
            fs::create_dir_all(folder)?;
        }
        self.copy.restore(&self.repositories)?;
        let (mut command, folder) = (Command::new(&self.program), self.copy.folder());
        in_folder(&mut command, &folder).current_dir(&folder).env("PWD", &folder).envs(self.paths.clone());
        if self.is_for_wasm {
            self.give_compilers(&mut command, leniency)?;
        }
        let output = secrets::lend(&self.secrets, &self.copy.root, || {
            let output = command.env("RUST_BACKTRACE", "0").output();
            mirror::make_removable(&self.copy.root);
            mirror::make_removable(&self.out_dir);
            output
        })?;
        let mut runs: Vec<CompilerRun> =
            notes::read_all(&Compilers::runs_in(&self.shims())).into_iter().map(|(_, run)| run).collect();
        runs.sort_by_key(|run| run.started);
        Ok(Attempt { output, runs })
    }

    fn give_compilers(&self, command: &mut Command, leniency: Leniency) -> io::Result<()> {
        let (shims, triple) = (self.shims(), self.settings.triple.as_str());
        let (settings, copy) = (self.settings.clone(), self.copy.clone());
        let compilers = Compilers {
            settings,
            copy,
            configured: ["CC", "CXX"].map(|it| configured(it, triple)),
            leniency,
        };
        notes::write(&Compilers::path_in(&shims), &compilers)?;
        let launcher = Shim::Launcher.install(&shims)?;
        for (tool, language, shim) in [("CC", "C", Shim::C), ("CXX", "CXX", Shim::Cpp)] {
            let shim = shim.install(&shims)?;
            command.envs(variables_for(tool, triple).map(|name| (name, &shim)));
            command.env(format!("CMAKE_{language}_COMPILER_LAUNCHER"), &launcher);
        }
        // `cc` would look for Emscripten's own, and Emscripten need not be installed.
        for (tool, names) in ARCHIVERS.into_iter().filter(|(tool, _)| configured(tool, triple).is_none()) {
            if let Some(program) = names.into_iter().find_map(|name| which::which(name).ok()) {
                command.envs(variables_for(tool, triple).map(|name| (name, &program)));
            }
        }
        // On wasm, bindgen drops every function of hidden visibility.
        if variable("BINDGEN_EXTRA_CLANG_ARGS").is_empty() {
            let libc = Vec::from_iter(self.settings.clang.libc_flags[0].iter().map(|flag| quote(flag)));
            command.env(
                "BINDGEN_EXTRA_CLANG_ARGS",
                format!("-fvisibility=default -nostdlibinc {}", libc.join(" ")),
            );
        }
        Ok(())
    }

    fn watch(&self, attempt: &Attempt, said: &str) -> Watch {
        let instructions = || said.lines().filter_map(instruction);
        let values = |wanted| instructions().filter(move |(key, _)| *key == wanted).map(|(_, value)| value);
        let declared = values("rerun-if-changed").map(|path| self.copy.folder().join(path));
        let declared =
            Vec::from_iter(declared.chain(self.repositories.iter().flat_map(|path| git::state_of(path))));
        let read = BTreeSet::from_iter(attempt.runs.iter().flat_map(|run| &run.inputs));
        let outside = |path: &PathBuf| {
            let original = self.settings.folder.original(&path.canonicalize().unwrap_or(path.clone()))?;
            (!original.starts_with(&self.copy.original) || original.is_file() || git::is_within(&original))
                .then_some(original)
        };
        let (mut trees, mut files): (BTreeSet<_>, BTreeSet<_>) =
            declared.iter().filter_map(outside).partition(|it| it.is_dir());
        trees.extend(self.copy.originals().cloned());
        files.extend(read.iter().copied().filter_map(outside));
        // A link on the way may come to lead elsewhere.
        let as_named = declared.iter().chain(read).filter_map(|path| self.settings.folder.original(path));
        files.extend(as_named.filter(|path| path.ancestors().any(Path::is_symlink)));
        // Running the scripts of pure Rust again would rebuild most of a graph, so only the variables that they name count.
        let is_native = !attempt.runs.is_empty()
            || !variable("CARGO_MANIFEST_LINKS").is_empty()
            || instructions().any(|(key, _)| key.starts_with("rustc-link-"));
        let is_users = !published::is_in_registry(&self.copy.original);
        Watch {
            files,
            trees,
            variables: values("rerun-if-env-changed").map(str::to_owned).collect(),
            is_users,
            reads_environment: (is_native && self.is_for_wasm) || is_users,
            ..Watch::default()
        }
    }
}
