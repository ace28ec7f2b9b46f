//! Tests of the runner, which starts itself in a scratch package that holds one folder.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use libtest_mimic::Trial;
use tempfile::TempDir;

use crate::{RULES, TOPICS};

const PLANTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/tests/runner/wrong_verdicts");
const HEADER: &str = "void ok_planted(int);";

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 4] = [
        ("an_update_cannot_accept_a_wrong_verdict", an_update_cannot_accept_a_wrong_verdict),
        ("other_output_fails_until_it_is_updated", other_output_fails_until_it_is_updated),
        ("the_example_of_a_rule_must_show_that_rule", the_example_of_a_rule_must_show_that_rule),
        ("a_folder_that_cannot_be_checked_fails", a_folder_that_cannot_be_checked_fails),
    ];
    let trial = |(name, test): (&str, fn())| {
        Trial::test(format!("runner::{name}"), move || {
            test();
            Ok(())
        })
    };
    tests.map(trial).into()
}

struct Package {
    root: TempDir,
    folder: PathBuf,
}

impl Package {
    fn with_folder_in(parent: &str) -> Package {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join(parent).join("planted");
        fs::create_dir_all(&folder).unwrap();
        Package { root, folder }
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.join(name), text).unwrap();
    }

    /// `update` is the value of `INSTA_UPDATE`. The error is the runner's output.
    fn run(&self, update: &str) -> Result<(), String> {
        let mut runner = Command::new(env::current_exe().unwrap());
        runner.args(["--skip", "runner::", "--skip", "rule_table::"]).current_dir(&self.root);
        let output = runner.env("INSTA_UPDATE", update).env_remove("INSTA_FORCE_PASS").output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(text.contains("running 1 test"), "{text}");
        if output.status.success() { Ok(()) } else { Err(text) }
    }

    #[track_caller]
    fn fails_with(&self, update: &str, words: &str) {
        let output = self.run(update).unwrap_err();
        assert!(output.contains(words), "no {words:?} in\n{output}");
    }
}

fn an_update_cannot_accept_a_wrong_verdict() {
    let package = Package::with_folder_in(TOPICS);
    let read = |name| fs::read_to_string(format!("{PLANTED}/{name}")).unwrap();
    package.write("api.h", &read("api.h"));
    package.write("ffi.rs", &read("ffi.rs"));
    let output = package.run("always").unwrap_err();
    let faults = output.lines().filter_map(|line| Some(line.split_once("--opt 0: ")?.1));
    assert_eq!(Vec::from_iter(faults), Vec::from_iter(read("faults.txt").lines()), "{output}");
    assert!(!package.folder.join("expected.snap").exists());
}

fn other_output_fails_until_it_is_updated() {
    let package = Package::with_folder_in(TOPICS);
    package.write("api.h", HEADER);
    package.write("expected.snap", "---\nsource: planted\n---\nsomething else\n");
    package.fails_with("no", "1 of 1 functions");
    package.run("always").unwrap();
    package.run("no").unwrap();
}

fn the_example_of_a_rule_must_show_that_rule() {
    let package = Package::with_folder_in(RULES);
    package.write("api.h", HEADER);
    package.fails_with("always", "no finding names the rule `planted`");
}

fn a_folder_that_cannot_be_checked_fails() {
    let package = Package::with_folder_in(TOPICS);
    package.fails_with("always", "no header and no case file");
    package.write("api.h", "void ok_planted(no_such_type x);");
    package.fails_with("always", "unknown type name");
    package.write("args", "refused: 'other words'");
    package.fails_with("always", "must refuse with");
    package.write("args", "fine: f");
    package.fails_with("always", "neither an option nor a known key");
}
