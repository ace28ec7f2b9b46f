//! Runs the command on a scratch copy of a folder.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, fs};

use libtest_mimic::Failed;
use tempfile::TempDir;

use crate::folder::{EXTRAS, Folder, Run};
use crate::report::{Report, checked_in_junit};

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
const KEPT: &str = "kept";

/// The one that the command finds, which may have a version in its name.
static CLANG: LazyLock<String> = LazyLock::new(|| {
    let doctor = answer(&["doctor"]);
    let mut tools = doctor["tools"].as_array().unwrap().iter();
    let clang = tools.find(|tool| tool["name"].as_str().unwrap().starts_with("clang")).unwrap();
    clang["path"].as_str().unwrap_or_else(|| panic!("{clang}")).to_owned()
});

pub struct Workspace<'a> {
    copy: TempDir,
    cache: &'a Path,
}

/// Empty but for the Rust libraries, which take long to build and are shared with the other tests.
pub fn new_cache() -> TempDir {
    let (cache, name) = (tempfile::tempdir().unwrap(), "wasm-abi-libraries");
    let libraries = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libraries").join(name);
    fs::create_dir_all(&libraries).unwrap();
    symlink(libraries, cache.path().join(name)).unwrap();
    cache
}

impl<'a> Workspace<'a> {
    pub fn new(folder: &Folder, cache: &'a Path) -> Result<Workspace<'a>, Failed> {
        let copy = tempfile::tempdir()?;
        let output = Command::new("cp").arg("-RL").arg(folder.path.join(".")).arg(copy.path()).output()?;
        if !output.status.success() {
            return Err(failure("cp", &output));
        }
        if let Some(stem) = &folder.unbuilt {
            let mut csc = Command::new(format!("{PACKAGE}/harness/tests/dotnet/csc"));
            let output =
                csc.current_dir(&copy).args([format!("-out:{stem}.dll"), format!("{stem}.cs")]).output()?;
            if !output.status.success() {
                return Err(failure("csc", &output));
            }
        }
        for path in fs::read_dir(&folder.path)?.flatten().map(|entry| copy.path().join(entry.file_name())) {
            if path.extension().is_some_and(|it| it == "wat") {
                fs::write(path.with_extension("wasm"), wat::parse_file(&path)?)?;
            }
        }
        for (program, args) in folder.steps.iter().filter_map(|step| step.split_first()) {
            let program = if program == "clang" { CLANG.as_str() } else { program.as_str() };
            let output = Command::new(program).args(args).current_dir(&copy).output()?;
            if !output.status.success() {
                return Err(failure(program, &output));
            }
        }
        Ok(Workspace { copy, cache })
    }

    pub fn check(&self, run: &Run) -> Result<Report, Failed> {
        let keep: &[&str] = if run.golden.is_empty() { &[] } else { &["--keep", KEPT] };
        let output = self.command(&[&["--format", "json"], keep].concat(), run).output()?;
        let Some(code @ (0 | 1)) = output.status.code() else { return Err(failure("wasm-abi", &output)) };
        // The cache now has every build, so the second run costs little.
        let junit = self.command(&["--format", "junit"], run).output()?;
        if junit.status != output.status {
            return Err(failure("wasm-abi, run again for JUnit,", &junit));
        }
        Ok(Report {
            code,
            denies_warnings: run.args.iter().any(|word| word == "--deny-warnings"),
            json: serde_json::from_slice(&output.stdout)?,
            checked: checked_in_junit(str::from_utf8(&junit.stdout)?),
        })
    }

    pub fn refuse(&self, run: &Run) -> Result<(), Failed> {
        let output = self.command(&[], run).output()?;
        let said = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
        if output.status.code() == Some(2) && run.refusal.iter().all(|words| said.contains(words)) {
            return Ok(());
        }
        Err(failure(&format!("wasm-abi must refuse with {:?}, but", run.refusal), &output))
    }

    /// The source of the one build that `--keep` saved for the tool.
    pub fn kept_source(&self, tool: &str) -> Result<String, Failed> {
        let mut sources = Vec::new();
        for entry in walkdir::WalkDir::new(self.copy.path().join(KEPT)).min_depth(2) {
            let path = entry?.into_path();
            let build = path.parent().and_then(Path::file_name).unwrap().to_str().unwrap();
            let is_source = path.extension().is_some_and(|it| it != "sh" && it != "wasm");
            if is_source && build.contains(&format!("-{tool}-")) {
                sources.push(path);
            }
        }
        match &sources[..] {
            [source] => Ok(self.without_machine(&fs::read_to_string(source)?)),
            _ => Err(format!("a golden file needs one build by {tool}, but there are {sources:?}").into()),
        }
    }

    /// Without this machine's paths and its tools' versions.
    pub fn without_machine(&self, text: &str) -> String {
        let text =
            text.replace(&format!("{}/", self.copy.path().display()), "").replace(PACKAGE, "{package}");
        let mut pieces = text.split(' ');
        let mut result = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match after_version(piece) {
                Some(rest) => result += rest,
                None => result += &format!(" {piece}"),
            }
        }
        result
    }

    fn command(&self, first: &[&str], run: &Run) -> Command {
        let expanded = |word: &String| match word.strip_prefix("clang") {
            Some(flags) if flags.is_empty() || flags.starts_with(' ') => format!("'{}'{flags}", *CLANG),
            _ => word.replace("{package}", PACKAGE).replace(EXTRAS, &extras()),
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_wasm-abi"));
        command.arg(&run.subcommand).args(first).args(run.args.iter().map(expanded));
        command.current_dir(&self.copy).env("WASM_ABI_CACHE", self.cache);
        // An installed Emscripten would supply other headers than a machine without one uses.
        let path = env::var_os("PATH").unwrap();
        let others = env::split_paths(&path).filter(|folder| !folder.join("emcc").exists());
        command.env("PATH", env::join_paths(others).unwrap()).env_remove("EMSDK");
        command
    }
}

/// The JSON of a command that reads no file.
pub fn answer(args: &[&str]) -> serde_json::Value {
    let output =
        Command::new(env!("CARGO_BIN_EXE_wasm-abi")).args(args).arg("--format=json").output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

/// What follows a version such as `22.1.8` or `1.99.0-nightly`, if the text starts with one.
fn after_version(text: &str) -> Option<&str> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !".-+".contains(c)).unwrap_or(text.len());
    let version = text[..end].trim_end_matches('.');
    semver::Version::parse(version).is_ok().then(|| &text[version.len()..])
}

fn extras() -> String {
    let home = || Path::new(&env::var_os("HOME").unwrap()).join(".cache");
    env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("wasm-abi").display().to_string()
}

fn failure(program: &str, Output { status, stdout, stderr }: &Output) -> Failed {
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(bytes));
    format!("{program} ended with {status}\n{stdout}{stderr}").into()
}
