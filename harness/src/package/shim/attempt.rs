//! One run of a build script, and what its output says.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::process::Output;
use std::time::SystemTime;

use super::compiler::CompilerRun;
use crate::package::folder::BuildFolder;
use crate::package::notes::Compilation;

pub struct Attempt {
    pub output: Output,
    /// In the order in which they started.
    pub runs: Vec<CompilerRun>,
}

impl Attempt {
    pub fn has_succeeded(&self) -> bool {
        self.output.status.success() && self.refused_folder().is_none() && self.own_error().is_none()
    }

    /// That of `cargo::error=`.
    fn own_error(&self) -> Option<String> {
        let said = String::from_utf8_lossy(&self.output.stdout);
        let errors = said.lines().filter(|line| line.starts_with("cargo::")).filter_map(instruction);
        errors.into_iter().find(|(key, _)| *key == "error").map(|(_, message)| message.to_owned())
    }

    pub fn refused_folder(&self) -> Option<&PathBuf> {
        self.runs.iter().find_map(|run| run.refused_folder.as_ref())
    }

    /// Those whose texts the script has changed or removed afterwards have no `inputs`.
    pub fn compilations(&self, folder: &BuildFolder) -> Vec<Compilation> {
        let (mut all, mut hashes) =
            (Vec::from_iter(self.runs.iter().flat_map(|it| it.compiled.clone())), HashMap::new());
        for compiled in &mut all {
            let now = compiled.digest_of_inputs(&folder.target(), &mut hashes);
            compiled.inputs.take_if(|before| *before != now);
        }
        all
    }

    /// The commands that failed alone, after which the script went on to another. They asked a question.
    pub fn survived(&self) -> BTreeSet<String> {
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
    pub fn reason(&self) -> String {
        let of_compiler = self.runs.last().filter(|run| !run.is_probe).and_then(|run| run.error.clone());
        match self.refused_folder() {
            Some(folder) => {
                format!("it compiles into {}, and wasm-abi writes nothing there", folder.display())
            }
            None => of_compiler.or_else(|| self.own_error()).unwrap_or_else(|| self.last_words()),
        }
    }

    /// A panic often says only that a tool has failed, and the tool has said why.
    fn last_words(&self) -> String {
        let [stderr, stdout] =
            [&self.output.stderr, &self.output.stdout].map(|it| String::from_utf8_lossy(it));
        let lines =
            || stderr.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("note: "));
        let of_panic = lines().skip_while(|line| !line.contains("panicked at")).nth(1);
        match (lines().chain(stdout.lines()).find(|line| is_error(line)), of_panic) {
            (Some(of_tool), Some(of_panic)) if of_tool != of_panic => format!("{of_tool}; {of_panic}"),
            (of_tool, _) => {
                let said = of_tool.or(of_panic).or(lines().next_back());
                said.map_or_else(|| self.output.status.to_string(), str::to_owned)
            }
        }
    }
}

/// Reads `cargo:KEY=VALUE`, with one colon or two.
pub fn instruction(line: &str) -> Option<(&str, &str)> {
    line.trim().strip_prefix("cargo:")?.trim_start_matches(':').split_once('=')
}

/// As compilers, configure, CMake and the shell write one.
pub fn is_error(line: &str) -> bool {
    let line = line.trim();
    ["error: ", "CMake Error", ": not found", "command not found"].iter().any(|it| line.contains(it))
        && !line.starts_with("cargo:")
}
