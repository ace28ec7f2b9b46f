//! What users have stored from each release still works: its files are accepted, and its JSON keys remain.
//!
//! The fixtures in `released/` are never regenerated. `casefile`'s own tests read the stored case files.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rstest::rstest;
use serde_json::Value;

use crate::support::{Run, Sandbox, found};

static CLANG: LazyLock<String> = LazyLock::new(|| found("clang"));

fn folder(release: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/tests/released").join(release)
}

fn sandbox(release: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["cases", "examples", "inputs", "profiles"] {
        symlink(folder(release).join(name), sandbox.path(name)).unwrap();
    }
    sandbox
}

/// Its manifest is stored under another name, since `cargo package` leaves out a folder with a `Cargo.toml`.
fn add_crate(sandbox: &Sandbox) {
    let stored = folder("1349842").join("crate");
    for file in ["include/api.h", "include/count.h", "src/lib.rs", "wasm-abi-known.toml"] {
        sandbox.write(&format!("crate/{file}"), fs::read(stored.join(file)).unwrap());
    }
    sandbox.write("crate/Cargo.toml", fs::read(stored.join("manifest.toml")).unwrap());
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

fn stored(release: &str, name: &str) -> String {
    fs::read_to_string(folder(release).join("reports").join(name)).unwrap()
}

#[rstest]
fn every_json_key_is_kept(#[values("ab3d169", "1349842")] release: &str) {
    for line in stored(release, "commands.txt").lines().filter(|line| !line.starts_with('#')) {
        let words = shlex::split(line).unwrap();
        let (name, code) = (words[0].as_str(), words[1].parse().unwrap());
        let args = words[2..].iter().map(|word| word.replace("CLANG", &shlex::try_quote(&CLANG).unwrap()));

        let sandbox = sandbox(release);
        let mut command = sandbox.command();
        match name {
            "diff" => clang(&sandbox, "-c inputs/caller.c inputs/callee.c"),
            "roots" => link_lost_root(&sandbox),
            "crate" => add_crate(&sandbox),
            "no-tools" => _ = command.env_clear().env("PATH", ""),
            _ => {}
        }
        let new = Run::of(command.args(args).args(["--format", "json"])).exits(code).report();
        let old: Value = serde_json::from_str(&stored(release, &format!("{name}.json"))).unwrap();
        assert_eq!(lost_keys(&old, &new), [""; 0], "{name}: {new:#}");
        assert_eq!(new["schema"], old["schema"]);
    }
}

#[test]
fn a_key_that_is_renamed_or_changes_its_type_is_caught() {
    let old = stored("ab3d169", "check.json");
    let new = old.replace("\"toolchains\"", "\"tools\"").replace("\"opt\": 0", "\"opt\": \"0\"");
    let lost = lost_keys(&serde_json::from_str(&old).unwrap(), &serde_json::from_str(&new).unwrap());
    assert_eq!(lost[..2], [".findings[].opt: number", ".findings[].toolchains"]);
}

/// The profile is read in full before its hooks are looked for in the module.
#[rstest]
fn the_assemblyscript_profile_is_accepted(#[values("ab3d169", "1349842")] release: &str) {
    let sandbox = sandbox(release);
    link_lost_root(&sandbox);
    let args = ["roots", "lost_root.wasm", "--profile", "profiles/assemblyscript.toml", "--invoke", "run"];
    sandbox.run(&args).exits(2).says("`~lib/rt/");
}

/// This tests the protocol. The stored encoder's strings need only be right for `wide.rs`.
#[rstest]
#[ignore = "needs python3"]
fn the_example_encoder_is_understood(#[values("ab3d169", "1349842")] release: &str) {
    let sandbox = sandbox(release);
    let checks = |more: &[&str]| {
        let run = sandbox.json(&[&["encode", "cases/wide.rs", "--known", "cases/known.toml"], more].concat());
        run.exits(0).report()["summary"]["checks"].as_u64().unwrap()
    };
    assert!(checks(&["--encoder", "python3 examples/encoder.py"]) > checks(&[]) + 1);
}

include!("released/1349842/check_example.rs");

/// The example reads the current folder, which all tests share, so this test starts itself again in the crate.
#[test]
fn the_documented_use_of_check_follows_the_stored_settings() {
    const IS_IN_CRATE: &str = "WASM_ABI_TEST_IS_IN_CRATE";
    if std::env::var_os(IS_IN_CRATE).is_some() {
        return bindings_are_right_on_wasm().unwrap();
    }
    let sandbox = Sandbox::new();
    add_crate(&sandbox);
    let example = || {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--exact", "released::the_documented_use_of_check_follows_the_stored_settings"]);
        test.env(IS_IN_CRATE, "1").env("WASM_ABI_CACHE", sandbox.path(".cache"));
        Run::of(test.current_dir(sandbox.path("crate")))
    };
    example().exits(0).says("1 passed");
    sandbox.write("crate/wasm-abi-known.toml", "");
    example().exits(101).says("`excused` has different wasm signatures");
}
