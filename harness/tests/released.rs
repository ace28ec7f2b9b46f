//! What users have stored from release ab3d169 still works: its files are accepted, and its JSON keys remain.
//!
//! The fixtures in `released/` are never regenerated. `casefile`'s own tests read the stored case files.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use rstest::rstest;
use serde_json::Value;

use crate::support::{Run, Sandbox, found};

const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/tests/released/ab3d169");
static CLANG: LazyLock<String> = LazyLock::new(|| found("clang"));

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for folder in ["cases", "examples", "inputs", "profiles"] {
        symlink(Path::new(RELEASE).join(folder), sandbox.path(folder)).unwrap();
    }
    sandbox
}

fn clang(sandbox: &Sandbox, args: &str) {
    let mut command = Command::new(&*CLANG);
    Run::of(command.arg("--target=wasm32").args(args.split(' ')).current_dir(sandbox.path(""))).exits(0);
}

fn link_lost_root(sandbox: &Sandbox) {
    clang(sandbox, "-nostdlib -Wl,--no-entry inputs/lost_root.c -o lost_root.wasm");
}

/// Such as `.findings[].opt`, and `.findings[].opt: number` unless it is null.
fn keys(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    found.insert(path.to_owned());
    let ty = match value {
        Value::Null => return,
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| keys(item, &format!("{path}[]"), found));
            "array"
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| keys(field, &format!("{path}.{key}"), found));
            "object"
        }
    };
    found.insert(format!("{path}: {ty}"));
}

fn lost_keys(old: &Value, new: &Value) -> Vec<String> {
    let [mut before, mut after] = [BTreeSet::new(), BTreeSet::new()];
    keys(old, "", &mut before);
    keys(new, "", &mut after);
    before.difference(&after).cloned().collect()
}

fn stored(name: &str) -> String {
    fs::read_to_string(Path::new(RELEASE).join("reports").join(name)).unwrap()
}

#[rstest]
fn every_json_key_is_kept(
    #[values(
        "check",
        "error",
        "encode",
        "search",
        "diff",
        "engines",
        "roots",
        "type",
        "signature",
        "doctor",
        "no-tools"
    )]
    name: &str,
) {
    let commands = stored("commands.txt");
    let line = commands.lines().find_map(|line| line.strip_prefix(&format!("{name} "))).unwrap();
    let words = shlex::split(line).unwrap();
    let args = words[1..].iter().map(|word| word.replace("CLANG", &shlex::try_quote(&CLANG).unwrap()));

    let sandbox = sandbox();
    let mut command = sandbox.command();
    match name {
        "diff" => clang(&sandbox, "-c inputs/caller.c inputs/callee.c"),
        "roots" => link_lost_root(&sandbox),
        "no-tools" => _ = command.env_clear().env("PATH", ""),
        _ => {}
    }
    let new =
        Run::of(command.args(args).args(["--format", "json"])).exits(words[0].parse().unwrap()).report();
    let old: Value = serde_json::from_str(&stored(&format!("{name}.json"))).unwrap();
    assert_eq!(lost_keys(&old, &new), [""; 0], "{new:#}");
    assert_eq!(new["schema"], old["schema"]);
}

#[test]
fn a_key_that_is_renamed_or_changes_its_type_is_caught() {
    let old = stored("check.json");
    let new = old.replace("\"toolchains\"", "\"tools\"").replace("\"opt\": 0", "\"opt\": \"0\"");
    let lost = lost_keys(&serde_json::from_str(&old).unwrap(), &serde_json::from_str(&new).unwrap());
    assert_eq!(lost[..2], [".findings[].opt: number", ".findings[].toolchains"]);
}

/// The profile is read in full before its hooks are looked for in the module.
#[test]
fn the_assemblyscript_profile_is_accepted() {
    let sandbox = sandbox();
    link_lost_root(&sandbox);
    let args = ["roots", "lost_root.wasm", "--profile", "profiles/assemblyscript.toml", "--invoke", "run"];
    sandbox.run(&args).exits(2).says("`~lib/rt/");
}

/// This tests the protocol. The stored encoder's strings need only be right for `wide.rs`.
#[test]
#[ignore = "needs python3"]
fn the_example_encoder_is_understood() {
    let sandbox = sandbox();
    let checks = |more: &[&str]| {
        let run = sandbox.json(&[&["encode", "cases/wide.rs", "--known", "cases/known.toml"], more].concat());
        run.exits(0).report()["summary"]["checks"].as_u64().unwrap()
    };
    assert!(checks(&["--encoder", "python3 examples/encoder.py"]) > checks(&[]) + 1);
}
