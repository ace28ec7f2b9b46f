//! Reads a test's folder: its inputs, the names in them, and its `args` file.

use std::fs;
use std::path::{Path, PathBuf};

use crate::intent::{Intent, Intents};

/// In an argument, the folder that `ci/setup-extras` installs into.
pub const EXTRAS: &str = "{extras}";

const HEADERS: [&str; 2] = ["h", "hpp"];
const SOURCES: [&str; 6] = ["h", "hpp", "c", "cpp", "rs", "cs"];
const MANIFEST: &str = "Cargo.toml";

pub struct Folder {
    pub path: PathBuf,
    /// The stem of a C# file that has no assembly beside it.
    pub unbuilt: Option<String>,
    pub runs: Vec<Run>,
}

/// One run of `check`.
#[derive(Clone)]
pub struct Run {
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
        let args = match (&headers[..], &others[..]) {
            _ if files.iter().any(|name| name == MANIFEST) => vec![MANIFEST.to_owned()],
            ([], []) => return Err("the folder has no header and no case file".to_owned()),
            ([], inputs) | (inputs, []) => inputs.to_vec(),
            (_, [bindings]) => [headers, vec!["--bindings".to_owned(), bindings.clone()]].concat(),
            _ => return Err(format!("the folder has more than one file of bindings: {others:?}")),
        };

        let has_args = files.iter().any(|name| name == "args");
        let text = if has_args { fs::read_to_string(path.join("args")).unwrap() } else { String::new() };
        let runs = runs(&text, Run { args, intents, golden: Vec::new(), refusal: Vec::new() })?;
        let unbuilt = assembly.filter(|stem| !files.contains(&format!("{stem}.dll")));
        Ok(Folder { path: path.to_owned(), unbuilt, runs })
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

/// A line of options starts a run. A `KEY: WORDS` line is about the run above it, or else about all runs.
fn runs(text: &str, mut common: Run) -> Result<Vec<Run>, String> {
    let mut runs = Vec::new();
    for line in text.lines() {
        let words = shlex::split(line).ok_or(format!("args: a quote is not closed in `{line}`"))?;
        let Some((first, rest)) = words.split_first() else { continue };
        if first.starts_with('-') {
            runs.push(with_options(&common, &words));
            continue;
        }
        let run = runs.last_mut().unwrap_or(&mut common);
        match first.strip_suffix(':').map(|key| (key, Intent::named(key))) {
            Some(("golden", _)) => run.golden.extend_from_slice(rest),
            Some(("refused", _)) if !rest.is_empty() => run.refusal.extend_from_slice(rest),
            Some((_, Some(intent))) => run.intents.extend(rest.iter().map(|name| (name.clone(), intent))),
            _ => return Err(format!("args: `{line}` starts with neither an option nor a known key")),
        }
    }
    if runs.is_empty() {
        runs.push(with_options(&common, &[]));
    }
    Ok(runs)
}

fn with_options(common: &Run, options: &[String]) -> Run {
    let mut run = common.clone();
    // One level halves the builds, and a declaration means the same at every level.
    if !options.iter().any(|word| word.starts_with("--opt")) {
        run.args.extend(["--opt".to_owned(), "0".to_owned()]);
    }
    run.args.extend_from_slice(options);
    run
}
