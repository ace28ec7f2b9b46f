//! Runs `wasm-abi` on each folder of users' code. `folder.rs` says what a folder holds.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a test's helpers fail by panicking"
)]

mod folder;
mod intent;
mod planted;
mod report;
mod rules;
mod workspace;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};

use folder::Folder;
use workspace::Workspace;

/// Relative to the package, which is where Cargo starts a test.
const TOPICS: &str = "harness/tests/declarations";
/// Each folder is the example of the rule that it is named after.
const RULES: &str = "rules";

fn main() -> ExitCode {
    let cache = workspace::new_cache();
    let mut trials = planted::trials();
    trials.push(rules::trial());
    for path in folders_in(TOPICS).into_iter().chain(folders_in(RULES)) {
        let name = path.file_name().unwrap().to_str().unwrap().to_owned();
        let rule = path.starts_with(RULES).then(|| name.clone());
        let name = if rule.is_some() { format!("{RULES}::{name}") } else { name };
        let (folder, cache) = (Folder::read(&path), cache.path().to_owned());
        let need = folder.as_ref().ok().and_then(Folder::need);
        let trial = Trial::test(name, move || test(&folder?, rule.as_deref(), &cache));
        trials.push(trial.with_ignored_flag(need.is_some()).with_kind(need.unwrap_or_default()));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn folders_in(root: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(root).into_iter().flatten();
    let mut folders = Vec::from_iter(entries.map(|it| it.unwrap().path()).filter(|path| path.is_dir()));
    folders.sort();
    folders
}

fn as_typed(words: &[String]) -> String {
    let quoted = |word: &String| if word.contains(' ') { format!("'{word}'") } else { word.clone() };
    Vec::from_iter(words.iter().map(quoted)).join(" ")
}

fn test(folder: &Folder, rule: Option<&str>, cache: &Path) -> Result<(), Failed> {
    let workspace = Workspace::new(folder, cache)?;
    let (mut expected, mut faults, mut probes) = (String::new(), Vec::new(), Vec::new());
    let (mut previous, mut shows_rule) = (String::new(), false);
    expected.extend(folder.steps.iter().map(|step| format!("$ {}\n", as_typed(step))));
    for run in &folder.runs {
        let command = format!("{} {}", run.subcommand, as_typed(&run.args));
        // An error quotes the compiler, so its text is not expected output.
        if !run.refusal.is_empty() {
            workspace.refuse(run)?;
            expected += &format!("$ wasm-abi {command}\nexit 2\n\n");
            continue;
        }
        let report = workspace.check(run)?;
        faults.extend(intent::faults(&run.intents, &report).iter().map(|it| format!("{command}: {it}")));
        shows_rule |= report.findings().any(|finding| Some(finding.rule.as_str()) == rule);
        for tool in &run.golden {
            probes.push((tool, workspace.kept_source(tool)?));
        }
        let body = workspace.without_machine(&report.body());
        let shown = if body == previous && !body.is_empty() { "the same as above\n" } else { &body };
        expected += &format!("$ wasm-abi {command}\n{}\n{shown}\n", report.summary());
        previous = body;
    }
    if let (Some(rule), false) = (rule, shows_rule) {
        faults.push(format!("no finding names the rule `{rule}`"));
    }
    // Before any snapshot, so that an update cannot record a wrong verdict.
    if !faults.is_empty() {
        return Err(format!("{}\n\n{expected}", faults.join("\n")).into());
    }

    insta::with_settings!({
        snapshot_path => std::path::absolute(&folder.path)?,
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!("expected", expected);
        for (tool, source) in probes {
            insta::assert_snapshot!(format!("probe_for_{tool}"), source);
        }
    });
    Ok(())
}
