//! Stands before a build script.
//!
//! Here the environment is complete, with all that Cargo's configuration adds. Each run starts from an empty
//! `OUT_DIR` and a clean copy of the package. If the script fails because its C does not compile, it is run again
//! with those errors hidden from it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::SystemTime;

use super::compiler::{CompilerRun, Compilers, Leniency};
use super::real_compiler::{configured, variables_for};
use super::{Shim, ShimSettings, in_folder, variable};
use crate::package::copy::PackageCopy;
use crate::package::folder::SHIMS;
use crate::package::manifest::is_named;
use crate::package::notes::{self, ScriptEnd, ScriptNote};
use crate::package::watch::Watch;
use crate::package::{mirror, published};
use crate::process::quote;

/// The name of the real program, beside the shim.
const REAL: &str = "wasm-abi-real-script";

/// How many folders outside its package a script may compile into. Each costs one more run.
const MAX_OUTSIDE_FOLDERS: usize = 8;

/// In this order: the usual names, those of LLVM being the only ones that know wasm on every system.
const ARCHIVERS: [(&str, [&str; 2]); 2] = [("AR", ["llvm-ar", "ar"]), ("RANLIB", ["llvm-ranlib", "ranlib"])];

struct Script<'a> {
    settings: &'a ShimSettings,
    program: PathBuf,
    copy: PackageCopy,
    out_dir: PathBuf,
    is_for_wasm: bool,
}

struct Attempt {
    output: Output,
    /// In the order in which they started.
    runs: Vec<CompilerRun>,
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
    let copy = PackageCopy::beside_script(script_folder, &package.folder);
    let is_for_wasm = variable("TARGET") == settings.triple;
    let script = Script { settings, program: script_folder.join(REAL), copy, out_dir, is_for_wasm };
    // One program may be run for the host and for wasm, in one copy.
    let turn = File::create(script_folder.join("wasm-abi-turn"))?;
    turn.lock()?;

    let started = SystemTime::now();
    let (attempt, end) = script.until_it_ends()?;
    let has_failed = matches!(end, ScriptEnd::Failed(_));
    let is_essential = settings.essential.iter().any(|spec| is_named(spec, &package.name, &package.version));
    let note = ScriptNote {
        package,
        copy: script.copy.clone(),
        out_dir: script.out_dir.clone(),
        compiled: attempt.runs.iter().flat_map(|run| run.compiled.clone()).collect(),
        remarks: Vec::from_iter(BTreeSet::from_iter(
            attempt.runs.iter().filter_map(|run| run.remark.clone()),
        )),
        end,
    };
    let (step, said) = (script.out_dir.to_string_lossy(), String::from_utf8_lossy(&attempt.output.stdout));
    // Its crate often compiles without it, and then so do those that depend on it.
    if has_failed && (is_essential || !is_for_wasm) {
        notes::write(&notes::path_in(&settings.folder.failed_scripts(), &step), &note)?;
        let warnings = said
            .lines()
            .filter(|line| instruction(line).is_some_and(|(key, _)| ["warning", "error"].contains(&key)));
        warnings.into_iter().try_for_each(|line| writeln!(io::stdout(), "{line}"))?;
        io::stderr().write_all(&attempt.output.stderr)?;
        return Ok(1);
    }
    mirror::remove(&script.shims())?;
    notes::write(&ScriptNote::path_beside(&script.out_dir), &note)?;
    let outputs = vec![script_folder.to_owned()];
    let watch = Watch { outputs, is_for_one_run: has_failed, ..script.watch(&attempt, &said) };
    watch.save(&step, started, &settings.folder, &settings.environment)?;

    // Cargo saves what a script prints, which may be its environment. The watch has taken over its files.
    let is_needed = |line: &&str| {
        instruction(line).is_some_and(|(key, _)| !["warning", "error", "rerun-if-changed"].contains(&key))
    };
    let mut stdout = io::stdout();
    writeln!(stdout, "cargo:rerun-if-env-changed=WASM_ABI_WATCHES_THE_FILES")?;
    said.lines().filter(is_needed).try_for_each(|line| writeln!(stdout, "{line}"))?;
    stdout.flush().map(|()| 0)
}

impl Script<'_> {
    fn shims(&self) -> PathBuf {
        ScriptNote::folder_beside(&self.out_dir).join(SHIMS)
    }

    /// A script that fails in every way is reported as it failed with the real compiler.
    fn until_it_ends(&self) -> io::Result<(Attempt, ScriptEnd)> {
        let mut outside = Vec::new();
        let real = self.within_copies(Leniency::None, &mut outside)?;
        if real.has_succeeded() {
            return Ok((real, ScriptEnd::Built));
        }
        if real.runs.iter().any(|run| run.error.is_some()) {
            for leniency in [Leniency::ExceptProbes(real.survived()), Leniency::ExceptCompilingProbes] {
                let lenient = self.within_copies(leniency, &mut outside)?;
                let first_error =
                    lenient.runs.iter().find(|run| run.is_hidden).and_then(|run| run.error.clone());
                if lenient.has_succeeded() {
                    return Ok((lenient, first_error.map_or(ScriptEnd::Built, ScriptEnd::Lenient)));
                }
            }
        }
        let reason = real.reason();
        Ok((real, ScriptEnd::Failed(reason)))
    }

    /// Each of the user's folders that the script compiles into is added to `outside`, and copied for another run.
    fn within_copies(&self, leniency: Leniency, outside: &mut Vec<PathBuf>) -> io::Result<Attempt> {
        loop {
            let attempt = self.attempt(leniency.clone(), outside)?;
            // A hidden folder, such as `~/.cache`, is no part of the project.
            let is_project =
                |folder: &Path| !folder.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
            match attempt.refused_folder().filter(|it| is_project(it) && !outside.contains(it)) {
                Some(folder) if outside.len() < MAX_OUTSIDE_FOLDERS => outside.push(folder.clone()),
                _ => return Ok(attempt),
            }
        }
    }

    fn attempt(&self, leniency: Leniency, outside: &[PathBuf]) -> io::Result<Attempt> {
        for folder in [&self.out_dir, &ScriptNote::folder_beside(&self.out_dir)] {
            mirror::remove(folder)?;
            fs::create_dir_all(folder)?;
        }
        self.copy.restore(outside)?;
        let (mut command, folder) = (Command::new(&self.program), self.copy.folder());
        in_folder(&mut command, &folder).current_dir(&folder).env("PWD", &folder);
        if self.is_for_wasm {
            self.give_compilers(&mut command, leniency)?;
        }
        let output = command.env("RUST_BACKTRACE", "0").output()?;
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
            command.env("BINDGEN_EXTRA_CLANG_ARGS", format!("-fvisibility=default {}", libc.join(" ")));
        }
        Ok(())
    }

    fn watch(&self, attempt: &Attempt, said: &str) -> Watch {
        let instructions = || said.lines().filter_map(instruction);
        let declared = instructions().filter(|(key, _)| *key == "rerun-if-changed");
        let declared = declared.map(|(_, path)| self.copy.folder().join(path));
        let read = attempt.runs.iter().flat_map(|run| run.inputs.iter().cloned());
        let outside = |path: PathBuf| {
            let original = self.settings.folder.original(&path.canonicalize().unwrap_or(path))?;
            (!original.starts_with(&self.copy.original) || original.is_file()).then_some(original)
        };
        let (mut trees, mut files): (BTreeSet<_>, BTreeSet<_>) =
            declared.filter_map(outside).partition(|it| it.is_dir());
        trees.insert(self.copy.original.clone());
        files.extend(BTreeSet::from_iter(read).into_iter().filter_map(outside));
        // Running the scripts of pure Rust again would rebuild most of a graph, so Cargo's list counts for those.
        let is_native = !attempt.runs.is_empty()
            || !variable("CARGO_MANIFEST_LINKS").is_empty()
            || instructions().any(|(key, _)| key.starts_with("rustc-link-"));
        let is_users = !published::is_in_registry(&self.copy.original);
        Watch {
            files,
            trees,
            reads_environment: (is_native && self.is_for_wasm) || is_users,
            ..Watch::default()
        }
    }
}

impl Attempt {
    fn has_succeeded(&self) -> bool {
        self.output.status.success() && self.refused_folder().is_none() && self.own_error().is_none()
    }

    /// That of `cargo::error=`.
    fn own_error(&self) -> Option<String> {
        let said = String::from_utf8_lossy(&self.output.stdout);
        let errors = said.lines().filter(|line| line.starts_with("cargo::")).filter_map(instruction);
        errors.into_iter().find(|(key, _)| *key == "error").map(|(_, message)| message.to_owned())
    }

    fn refused_folder(&self) -> Option<&PathBuf> {
        self.runs.iter().find_map(|run| run.refused_folder.as_ref())
    }

    /// The commands that failed alone, after which the script went on to another. They asked a question.
    fn survived(&self) -> BTreeSet<String> {
        let (mut survived, mut busy_until) = (BTreeSet::new(), SystemTime::UNIX_EPOCH);
        for (run, next) in self.runs.iter().zip(self.runs.iter().skip(1)) {
            if run.error.is_some() && busy_until <= run.started && run.ended <= next.started {
                survived.insert(run.command.clone());
            }
            busy_until = busy_until.max(run.ended);
        }
        survived
    }

    /// One line on why the script failed.
    fn reason(&self) -> String {
        let said = String::from_utf8_lossy(&self.output.stderr);
        let lines =
            || said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("note: "));
        let of_panic = lines().skip_while(|line| !line.contains("panicked at")).nth(1);
        match (
            self.refused_folder(),
            self.runs.last().filter(|run| !run.is_probe).and_then(|run| run.error.as_ref()),
        ) {
            (Some(folder), _) => {
                format!("it compiles into {}, and wasm-abi writes nothing there", folder.display())
            }
            (_, Some(error)) => error.clone(),
            _ if let Some(error) = self.own_error() => error,
            _ => {
                of_panic.or(lines().next_back()).map_or_else(|| self.output.status.to_string(), str::to_owned)
            }
        }
    }
}

/// Reads `cargo:KEY=VALUE`, with one colon or two.
fn instruction(line: &str) -> Option<(&str, &str)> {
    line.trim().strip_prefix("cargo:")?.trim_start_matches(':').split_once('=')
}
