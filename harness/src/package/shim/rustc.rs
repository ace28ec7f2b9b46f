//! Stands before rustc. It notes each crate that is built for wasm, and puts a shim in the place of each build script.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Output};
use std::time::SystemTime;
use std::{env, fs};

use serde::Deserialize;

use super::{EXPANDS_ALL, ShimSettings, command, exit_code, expansion, in_folder, script, variable};
use crate::package::copy::PackageCopy;
use crate::package::notes::{self, CrateNote, PackageId, ScriptNote};
use crate::package::published;
use crate::package::rustc_run::{RustcRun, files_in_dep_info};
use crate::package::watch::Watch;

/// With these the `libc` crate declares what it does on WASI, and is another crate than the plain one.
const AS_ON_WASI: [&str; 3] = ["--cfg=target_env=\"wasi\"", "-Cmetadata=wasi", "--emit=metadata"];
const WASI_SUFFIX: &str = "-wasi";

/// The options that say what rustc writes, and how.
const OUTPUTS: [&str; 3] = ["--emit=", "--json=", "--error-format="];

/// One crate that Cargo compiles.
struct Unit<'a> {
    settings: &'a ShimSettings,
    rustc: &'a str,
    run: RustcRun,
    package: PackageId,
    /// Where its build script has run, or will.
    copy: Option<PackageCopy>,
    out_dir: PathBuf,
    is_for_wasm: bool,
}

#[derive(Deserialize)]
struct Diagnostic {
    level: String,
    message: String,
    code: Option<Code>,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: usize,
    column_start: usize,
    is_primary: bool,
}

pub fn run(settings: &ShimSettings, words: &[String]) -> io::Result<i32> {
    let (rustc, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let run = RustcRun::of(arguments);
    let is_for_wasm = run.value("--target=").is_some();
    let is_from_script = env::var_os("CARGO_CFG_TARGET_ARCH").is_some();
    let Some(out_dir) = run.value("--out-dir=").filter(|_| !is_from_script).map(PathBuf::from) else {
        // A build script may try an unstable feature, and must not find that it works.
        let flags = settings.rustc_flags.iter().filter(|flag| is_for_wasm && !flag.starts_with("-Z"));
        return command(words).args(flags).status().map(exit_code);
    };
    // A lint that a crate denies says nothing about its ABI.
    let mut run = run.replacing(&["--cap-lints="], &["--cap-lints=allow"]);
    if is_for_wasm {
        run.options.extend_from_slice(&settings.rustc_flags);
    }
    let mut unit =
        Unit { settings, rustc, run, package: settings.package()?, copy: None, out_dir, is_for_wasm };
    let (started, is_script) = (SystemTime::now(), !is_for_wasm && unit.stem().starts_with("build_script_"));
    unit.move_into_copy(is_script)?;

    let (output, is_spared) =
        if is_for_wasm { unit.compile_and_note()? } else { (unit.command(&unit.run).output()?, false) };
    if output.status.success() {
        if is_script {
            script::replace(&unit.out_dir.join(unit.stem()))?;
        }
        unit.watch(is_spared).save(&unit.metadata().to_string_lossy(), started, &settings.folder)?;
    }
    io::stderr().write_all(&output.stderr)?;
    Ok(exit_code(output.status))
}

impl Unit<'_> {
    /// What the names of its outputs are made from.
    fn stem(&self) -> String {
        [self.run.crate_name(), self.run.value("-Cextra-filename=").unwrap_or_default()].concat()
    }

    fn metadata(&self) -> PathBuf {
        self.out_dir.join(format!("lib{}.rmeta", self.stem()))
    }

    /// A script may write Rust beside its sources, so the crate is compiled where the script has run.
    fn move_into_copy(&mut self, is_script: bool) -> io::Result<()> {
        if is_script {
            self.copy.insert(PackageCopy::beside_script(&self.out_dir, &self.package.folder)).restore(&[])?;
        } else if let Some(out_dir) = env::var_os("OUT_DIR") {
            // Cargo's configuration may give a script's answers without running it.
            let note = notes::read::<ScriptNote>(&ScriptNote::path_beside(out_dir.as_ref()));
            self.copy = note.ok().map(|note| note.copy);
        }
        if let Some(root) = &mut self.run.root {
            *root = path::absolute(&*root)?;
            if let Some((copy, within)) =
                self.copy.as_ref().zip(root.strip_prefix(variable("CARGO_MANIFEST_DIR")).ok())
            {
                *root = copy.folder().join(within);
            }
        }
        Ok(())
    }

    fn command(&self, run: &RustcRun) -> Command {
        let mut command = Command::new(self.rustc);
        command.args(&run.root).args(&run.options);
        if self.is_for_wasm {
            command.env("RUSTC_BOOTSTRAP", "1");
        }
        if let Some(copy) = &self.copy {
            in_folder(&mut command, &copy.folder());
        }
        command
    }

    /// The crate is expanded here, where its environment is at hand and need not be saved. Also returns whether it
    /// was spared that.
    fn compile_and_note(&mut self) -> io::Result<(Output, bool)> {
        let (mut output, mut has_wasi_libc) = (self.command(&self.run).output()?, false);
        if let Some(run) = self.with_wasi_libc().filter(|_| !output.status.success()) {
            let second = self.command(&run).output()?;
            if errors(&second).len() < errors(&output).len() {
                (self.run, output, has_wasi_libc) = (run, second, true);
            }
        }
        if self.settings.lacks_libc && self.package.name == "libc" {
            let name = format!("-Cextra-filename={}{WASI_SUFFIX}", self.stem().trim_start_matches("libc"));
            self.command(&self.run.replacing(&OUTPUTS, &[&AS_ON_WASI[..], &[&name]].concat())).output()?;
        }

        let texts = Vec::from_iter(self.files().iter().flat_map(fs::read_to_string));
        let declaring = Vec::from_iter(texts.iter().filter(|text| expansion::has_words_of_symbols(text)));
        let has_words_of_symbols = !declaring.is_empty() || self.may_get_symbols_from_macros();
        let is_needed = has_words_of_symbols || !output.status.success() || !variable(EXPANDS_ALL).is_empty();
        let mut expand = self.command(&self.run.replacing(&OUTPUTS[..1], &["-Zunpretty=expanded"]));
        let expanded = is_needed.then(|| expand.output()).transpose()?;
        let text = expanded.as_ref().map(|it| String::from_utf8_lossy(&it.stdout)).unwrap_or_default();
        let note = CrateNote {
            package: self.package.clone(),
            run: self.run.clone(),
            files: self.files(),
            metadata: self.metadata(),
            has_words_of_symbols,
            reads_profile: declaring.iter().any(|text| text.contains("debug_assertions")),
            may_have_symbols: expansion::may_have_symbols(&text),
            linked: expansion::linked_libraries(&text),
            errors: errors(expanded.as_ref().filter(|it| !it.status.success()).unwrap_or(&output)),
            has_wasi_libc,
            programs: BTreeSet::new(),
        };
        fs::write(note.expansion(), text.as_bytes())?;
        let path = match output.status.success() {
            true => CrateNote::path_beside(&self.metadata()),
            false => {
                notes::path_in(&self.settings.folder.failed_crates(), &self.metadata().to_string_lossy())
            }
        };
        notes::write(&path, &note)?;
        Ok((output, !is_needed))
    }

    /// A procedural macro has no note, and may write anything.
    fn may_get_symbols_from_macros(&self) -> bool {
        let of_dependency = |path| notes::read::<CrateNote>(&CrateNote::path_beside(path));
        self.run.dependencies().any(|path| of_dependency(path).ok().is_none_or(|it| it.has_words_of_symbols))
    }

    /// Many crates take only C's types from the `libc` crate. Where that is empty and they fail, WASI's
    /// stands in, as wasi-libc's headers do on the C side.
    fn with_wasi_libc(&self) -> Option<RustcRun> {
        let plain = self.run.value("--extern=libc=")?;
        let for_wasi = format!("{}{WASI_SUFFIX}.rmeta", plain.strip_suffix(".rmeta")?);
        let flag = Path::new(&for_wasi).exists().then(|| format!("--extern=libc={for_wasi}"))?;
        Some(self.run.replacing(&["--extern=libc="], &[&flag]))
    }

    fn files(&self) -> Vec<PathBuf> {
        let listing = fs::read_to_string(self.out_dir.join(format!("{}.d", self.stem()))).unwrap_or_default();
        files_in_dep_info(&listing).flat_map(path::absolute).collect()
    }

    fn watch(&self, is_spared: bool) -> Watch {
        let stem = self.stem();
        let names =
            ["rmeta", "rlib", env::consts::DLL_EXTENSION].map(|extension| format!("lib{stem}.{extension}"));
        let outputs = names.iter().chain([&stem]).map(|name| self.out_dir.join(name)).collect();
        let files = self.files().iter().filter_map(|file| self.settings.folder.original(file)).collect();
        // A macro, or a script that uses this crate, may read any file of the package, and need not tell Cargo.
        let is_users = !published::is_in_registry(&self.package.folder);
        let trees = BTreeSet::from_iter(is_users.then(|| self.package.folder.clone()));
        let variables = BTreeSet::from_iter(is_spared.then(|| EXPANDS_ALL.to_owned()));
        Watch { files, trees, variables, outputs, is_users, ..Watch::default() }
    }
}

/// Those of a run that failed, of which there is at least one.
fn errors(output: &Output) -> Vec<String> {
    let text = String::from_utf8_lossy(&output.stderr);
    let diagnostics = text.lines().filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok());
    let errors =
        diagnostics.filter(|it| it.level.starts_with("error") && !it.message.starts_with("aborting due to"));
    let line = |Diagnostic { message, code, spans, .. }| {
        let span = spans.iter().find(|span| span.is_primary);
        let place = span.map(|it| format!("{}:{}:{}: ", it.file_name, it.line_start, it.column_start));
        let code = code.map(|it| format!("[{}]", it.code));
        format!("{}error{}: {message}", place.unwrap_or_default(), code.unwrap_or_default())
    };
    match Vec::from_iter(errors.map(line)) {
        _ if output.status.success() => Vec::new(),
        errors if errors.is_empty() => vec![format!("error: rustc failed ({})", output.status)],
        errors => errors,
    }
}
