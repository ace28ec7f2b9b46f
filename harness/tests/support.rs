//! Runs the binary in a scratch folder.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Instant;

use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder, which is the command's current folder.
pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, text: impl AsRef<[u8]>) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write(name, text);
        sandbox
    }

    /// A copy of one folder of `declarations/`.
    pub fn with_declarations(topic: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.copy(&format!("declarations/{topic}"), "");
        sandbox
    }

    /// A copy of one folder of `inputs/`.
    pub fn with_inputs(name: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.copy(&format!("inputs/{name}"), "");
        sandbox
    }

    /// Copies the contents of a folder of `harness/tests/`.
    pub fn copy(&self, from: &str, to: &str) {
        let from = Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/tests").join(from).join(".");
        fs::create_dir_all(self.path(to)).unwrap();
        Run::of(Command::new("cp").arg("-RL").arg(from).arg(self.path(to))).exits(0);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// A shell script, and the command that runs it.
    pub fn script(&self, name: &str, body: &str) -> String {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Were it open for writing here while another test forks, running it would fail as busy.
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
        Run::of(Command::new("sh").args(["-c", write]).arg(&path).arg(body)).exits(0);
        format!("sh {}", path.display())
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wasm-abi"));
        command.current_dir(self.0.path()).env("WASM_ABI_CACHE", self.path(".cache"));
        command
    }

    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Run {
        Run::of(self.command().args(args))
    }

    /// Runs with `--format json`, which goes after the subcommand.
    pub fn json(&self, args: &[&str]) -> Run {
        self.run(&[&args[..1], &["--format", "json"], &args[1..]].concat())
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code = output.status.code().unwrap_or_else(|| panic!("killed: {output:?}"));
        Run { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Run {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, words: &str) -> Run {
        let is_said = self.stdout.contains(words) || self.stderr.contains(words);
        assert!(is_said, "no {words:?} in\n{}\n{}", self.stdout, self.stderr);
        self
    }

    pub fn report(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    pub fn findings(&self) -> Vec<Value> {
        self.report()["findings"].as_array().unwrap().clone()
    }

    pub fn checks(&self) -> u64 {
        self.report()["summary"]["checks"].as_u64().unwrap()
    }

    /// Each as `subject: reason`.
    pub fn skips(&self) -> Vec<String> {
        let line =
            |it: &Value| format!("{}: {}", it["subject"].as_str().unwrap(), it["reason"].as_str().unwrap());
        self.report()["skipped"].as_array().unwrap().iter().map(line).collect()
    }

    /// The distinct subjects under `findings` or `warnings`, sorted.
    pub fn subjects(&self, key: &str) -> Vec<String> {
        let subject = |it: &Value| it["subject"].as_str().unwrap().to_owned();
        self.report()[key]
            .as_array()
            .unwrap()
            .iter()
            .map(subject)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// How many functions were checked, and how many the bindings declare.
    pub fn coverage(&self) -> (u64, u64) {
        let coverage = &self.report()["coverage"];
        (coverage["checked"].as_u64().unwrap(), coverage["declared"].as_u64().unwrap())
    }

    /// Each distinct `subject: kind`, sorted.
    pub fn verdicts(&self) -> Vec<String> {
        let verdict =
            |it: &Value| format!("{}: {}", it["subject"].as_str().unwrap(), it["kind"].as_str().unwrap());
        self.findings().iter().map(verdict).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// The result of a run in which nothing hangs, and a value for `WASM_ABI_TIMEOUT`. A fixed limit would stop sound
/// tools on a busy machine, and this one is well above what all of that run's tools took together.
pub fn with_time_limit(sound: impl FnOnce() -> Run) -> (Run, String) {
    let start = Instant::now();
    (sound(), (1.0 + 3.0 * start.elapsed().as_secs_f64()).to_string())
}

/// The path of a tool that `doctor` finds.
pub fn found(tool: &str) -> String {
    static REPORT: LazyLock<Value> = LazyLock::new(|| Sandbox::new().json(&["doctor"]).report());
    let row = REPORT["tools"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["name"].as_str().unwrap().starts_with(tool));
    row.unwrap()["path"].as_str().unwrap_or_else(|| panic!("{row:?}")).to_owned()
}

/// A program that `ci/setup-extras` puts in the cache folder.
pub fn extra(path: &str) -> String {
    let home = || Path::new(&std::env::var_os("HOME").unwrap()).join(".cache");
    let path =
        std::env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("wasm-abi").join(path);
    assert!(path.exists(), "{} is missing: run `ci/setup-extras`", path.display());
    path.to_str().unwrap().to_owned()
}

/// The document as Chromium holds it, once its scripts have run.
pub fn browse(sandbox: &Sandbox, file: &str, fragment: &str) -> String {
    let profile = tempfile::tempdir().unwrap();
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --dump-dom";
    let mut command = Command::new("timeout");
    command.args(["60", "chromium"]).args(flags.split(' '));
    command.args((profile.path().metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", profile.path().display()));
    Run::of(command.arg(format!("file://{}#{fragment}", sandbox.path(file).display()))).exits(0).stdout
}
