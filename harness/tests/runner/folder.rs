//! Reads a test's folder: its inputs, the names in them, and its `args` file.
//!
//! A folder holds a header, a header with a `.rs` or `.cs` file of bindings, a case file or a crate. C# without its
//! `.dll` needs the .NET SDK, so that test is ignored by default. Each folder costs compiler runs, so prefer adding
//! to a topic's. Tests that change files or tools between runs are written in Rust, with sources from `inputs/`.
//!
//! `args` adds options, and verdicts that a prefix cannot give:
//!
//! ```text
//! bad: llabs                        # before the first run, so it holds for all
//! --target wasm32-wasip1            # a line of options is one run, at --opt 0 unless it says otherwise
//! --target wasm64-unknown-unknown
//! bad: ok_long                      # for the run above
//! golden: clang rustc               # its generated sources are expected output too
//! --target x86
//! refused: 'the targets are'        # exit 2, with these words
//! $ clang --target=wasm32 -c lib.c  # builds an input before all runs; each `.wat` becomes a `.wasm` by itself
//! $ wasm-abi diff main.wasm lib.o   # a run of any command
//! ```
//!
//! In an option, `clang` is the clang that was found, `{package}` the repository, and `{extras}` the folder of
//! `ci/setup-extras`, which makes the test ignored.

use std::fs;
use std::path::{Path, PathBuf};

use crate::intent::{Intent, Intents};

/// In an argument, the folder that `ci/setup-extras` installs into.
pub const EXTRAS: &str = "{extras}";

const HEADERS: [&str; 2] = ["h", "hpp"];
const SOURCES: [&str; 7] = ["h", "hpp", "c", "cpp", "rs", "cs", "wat"];
const MANIFEST: &str = "Cargo.toml";

pub struct Folder {
    pub path: PathBuf,
    /// The stem of a C# file that has no assembly beside it.
    pub unbuilt: Option<String>,
    /// Commands that build the inputs, such as objects for `diff`.
    pub steps: Vec<Vec<String>>,
    pub runs: Vec<Run>,
}

/// One run of `wasm-abi`.
#[derive(Clone, Default)]
pub struct Run {
    pub subcommand: String,
    pub args: Vec<String>,
    pub intents: Intents,
    /// The tools whose generated source is kept as a golden file.
    pub golden: Vec<String>,
    /// If there are any, the run must end with exit 2 and an error that has them all.
    pub refusal: Vec<String>,
}

impl Folder {
    pub fn read(path: &Path) -> Result<Folder, String> {
        let entries = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().file_name());
        let mut files = Vec::from_iter(entries.map(|name| name.into_string().unwrap()));
        files.sort();
        let with = |extensions: &[&str]| {
            let matches = |name: &&String| name.rsplit_once('.').is_some_and(|it| extensions.contains(&it.1));
            Vec::from_iter(files.iter().filter(matches).cloned())
        };

        let (headers, mut others) = (with(&HEADERS), with(&["rs", "cs"]));
        let mut intents = Intents::new();
        for entry in walkdir::WalkDir::new(path).follow_links(true) {
            let file = entry.map_err(|error| error.to_string())?.into_path();
            if file.extension().is_some_and(|it| SOURCES.iter().any(|source| it == *source)) {
                intents.extend(Intent::of_names_in(&String::from_utf8_lossy(&fs::read(file).unwrap())));
            }
        }
        let assembly = others.iter().find_map(|name| name.strip_suffix(".cs")).map(str::to_owned);
        others.iter_mut().for_each(|name| *name = name.replace(".cs", ".dll"));
        let inputs = match (&headers[..], &others[..]) {
            _ if files.iter().any(|name| name == MANIFEST) => Ok(vec![MANIFEST.to_owned()]),
            ([], []) => Err("the folder has no header and no case file".to_owned()),
            ([], inputs) | (inputs, []) => Ok(inputs.to_vec()),
            (_, [bindings]) => Ok([headers, vec!["--bindings".to_owned(), bindings.clone()]].concat()),
            _ => Err(format!("the folder has more than one file of bindings: {others:?}")),
        };

        let has_args = files.iter().any(|name| name == "args");
        let text = if has_args { fs::read_to_string(path.join("args")).unwrap() } else { String::new() };
        let unbuilt = assembly.filter(|stem| !files.contains(&format!("{stem}.dll")));
        let mut folder = Folder { path: path.to_owned(), unbuilt, steps: Vec::new(), runs: Vec::new() };
        folder.read_args(&text, &inputs, Run { intents, ..Run::default() })?;
        Ok(folder)
    }

    /// A line of options starts a run of `check` on `inputs`, and `$ wasm-abi` any other run. A `KEY: WORDS` line
    /// is about the run above it, or else about all runs.
    fn read_args(
        &mut self,
        text: &str,
        inputs: &Result<Vec<String>, String>,
        mut common: Run,
    ) -> Result<(), String> {
        for line in text.lines() {
            let words = shlex::split(line).ok_or(format!("args: a quote is not closed in `{line}`"))?;
            match &words[..] {
                [] => {}
                [first, ..] if first.starts_with('-') => {
                    self.runs.push(check(&common, inputs.clone()?, &words))
                }
                [first, program, subcommand, args @ ..] if first == "$" && program == "wasm-abi" => {
                    self.runs.push(Run {
                        subcommand: subcommand.clone(),
                        args: args.to_vec(),
                        ..common.clone()
                    });
                }
                [first, step @ ..] if first == "$" && !step.is_empty() => self.steps.push(step.to_vec()),
                [first, rest @ ..] => {
                    let run = self.runs.last_mut().unwrap_or(&mut common);
                    match first.strip_suffix(':').map(|key| (key, Intent::named(key))) {
                        Some(("golden", _)) => run.golden.extend_from_slice(rest),
                        Some(("refused", _)) if !rest.is_empty() => run.refusal.extend_from_slice(rest),
                        Some((_, Some(intent))) => {
                            run.intents.extend(rest.iter().map(|name| (name.clone(), intent)))
                        }
                        _ => {
                            return Err(format!(
                                "args: `{line}` starts with neither an option nor a known key"
                            ));
                        }
                    }
                }
            }
        }
        if self.runs.is_empty() {
            self.runs.push(check(&common, inputs.clone()?, &[]));
        }
        Ok(())
    }

    /// Why it runs only with `--ignored`.
    pub fn need(&self) -> Option<&'static str> {
        let uses_extras = self.runs.iter().flat_map(|run| &run.args).any(|word| word.contains(EXTRAS));
        match self.unbuilt {
            Some(_) => Some("needs the .NET SDK"),
            None => uses_extras.then_some("needs ci/setup-extras"),
        }
    }
}

fn check(common: &Run, mut args: Vec<String>, options: &[String]) -> Run {
    // One level halves the builds, and a declaration means the same at every level.
    if !options.iter().any(|word| word.starts_with("--opt")) {
        args.extend(["--opt".to_owned(), "0".to_owned()]);
    }
    args.extend_from_slice(options);
    Run { subcommand: "check".to_owned(), args, ..common.clone() }
}
