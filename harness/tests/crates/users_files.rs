//! A run changes none of the user's files, and keeps no secret.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use rstest::rstest;

use super::real_build::{BY_MACRO, NARROW, narrow};
use super::{add_c, add_shell, check, contents, git};
use crate::support::{Run, Sandbox};

#[rstest]
#[case::beside_its_sources("\".\"")]
#[case::in_a_folder_that_is_compiled_in("env!(\"CARGO_MANIFEST_DIR\")")]
#[case::beside_its_package("\"../vendor\"")]
fn what_a_script_writes_stays_out_of_the_users_folders(#[case] folder: &str) {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "repo/sys", "", "mod made;");
    for name in ["repo/sys/a.c", "repo/vendor/a.c"] {
        sandbox.write(name, "long long f(void) { return 0; }");
    }
    sandbox.write("repo/sys/src/made.rs", "compile_error!(\"the script replaces this\");");
    let script = format!(
        r#"fn main() {{
            let (folder, target) = (std::fs::canonicalize({folder}).unwrap(), std::env::var("TARGET").unwrap());
            for (tool, args) in [("CC", ["-c", "a.c", "-w"]), ("AR", ["crs", "liba.a", "a.o"])] {{
                let program = std::env::var(format!("{{tool}}_{{target}}")).unwrap();
                assert!(std::process::Command::new(program).args(args).current_dir(&folder).status().unwrap().success());
            }}
            std::fs::write("src/made.rs", {NARROW:?}).unwrap();
            println!("cargo:rustc-link-search={{}}\ncargo:rustc-link-lib=static=a", folder.display());
        }}"#
    );
    sandbox.write("repo/sys/build.rs", script);
    let before = contents(sandbox.path("repo"));
    assert_eq!(check(&sandbox, &["repo/sys/Cargo.toml"]).exits(1).verdicts(), ["f: signature"]);
    assert_eq!(contents(sandbox.path("repo")), before);
}

#[rstest]
#[case::a_new_file("echo > ../vendor/config.h")]
#[case::an_old_file("echo > ../vendor/old.h; echo > ../top.h")]
#[case::a_removal("cd ../vendor; rm old.h")]
#[case::a_hidden_folder("echo > .made/old.h")]
#[case::files_of_secrets(
    "for it in .env .env.local ../.env.local; do grep user $it; echo own > $it; grep own $it; done"
)]
#[case::a_variable_of_cargos_configuration("echo > $ROOT/top.h")]
#[case::a_link("echo > linked/old.h")]
#[case::a_link_beside_the_package("echo > ../alias/old.h; $CC -w -c a.c -o ../alias/a.o")]
#[case::cargos_folder("echo > target/old.h")]
#[case::pythons_environments("grep user .venv/CACHEDIR.TAG venv/CACHEDIR.TAG | grep -c . | grep 2")]
#[case::a_folder_that_it_does_not_name("for it in ../v*; do echo > $it/old.h; done")]
#[case::a_preprocessed_file("$CC -E a.c -o ../vendor/a.i -MD -MF ../vendor/a.d")]
fn what_a_scripts_tools_write_stays_out_of_the_users_folders(#[case] commands: &str) {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "repo/sys", BY_MACRO, NARROW);
    add_shell(&sandbox, "repo/sys", commands);
    for name in [
        "vendor/old.h",
        "top.h",
        "sys/.made/old.h",
        "third/old.h",
        ".git/HEAD",
        "sys/.env",
        "sys/.env.local",
        ".env.local",
        "sys/target/CACHEDIR.TAG",
        "sys/.venv/CACHEDIR.TAG",
        "sys/venv/CACHEDIR.TAG",
        "sys/venv/pyvenv.cfg",
    ] {
        sandbox.write(&format!("repo/{name}"), "the user's");
    }
    sandbox.write("repo/.cargo/config.toml", "[env]\nROOT = { value = '', relative = true }");
    symlink("../third", sandbox.path("repo/sys/linked")).unwrap();
    symlink("third", sandbox.path("repo/alias")).unwrap();
    let before = contents(sandbox.path("repo"));
    check(&sandbox, &["repo/sys/Cargo.toml", "--deny-warnings"]).exits(0);
    assert_eq!(contents(sandbox.path("repo")), before);
}

#[rstest]
fn a_large_file_that_a_script_names_is_copied(
    #[values("big.bin", "../big.bin", "../data/big.bin")] name: &str,
) {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "repo/sys", BY_MACRO, NARROW);
    add_shell(&sandbox, "repo/sys", &format!("test -s {name}; echo > {name}"));
    let file = fs::File::create(sandbox.write(&format!("repo/sys/{name}"), "")).unwrap();
    file.set_len(33 << 20).unwrap();
    check(&sandbox, &["repo/sys/Cargo.toml"]).exits(0);
    assert_eq!(file.metadata().unwrap().len(), 33 << 20);
}

/// Only root could remove it, to run the script again or to make room.
#[test]
fn no_read_only_folder_is_left_in_the_cache() {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "sys", BY_MACRO, NARROW);
    add_shell(&sandbox, "sys", "cp -r src $OUT_DIR; chmod a-w src $OUT_DIR/src");
    check(&sandbox, &["sys/Cargo.toml"]).exits(0);
    let found = walkdir::WalkDir::new(sandbox.path(".cache")).into_iter().flatten();
    let copies = found.filter(|it| it.file_type().is_dir() && it.file_name() == "src");
    assert_eq!(Vec::from_iter(copies.map(|it| it.metadata().unwrap().permissions().readonly())), [false; 2]);
}

/// Such files become links again when the script ends.
#[rstest]
fn a_script_may_replace_a_folder_that_has_secrets(
    #[values(".env.example", ".git/HEAD")] file: &str,
    #[values("rm -r vendor", "rm -r vendor; ln -s node_modules/lib vendor")] commands: &str,
) {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "sys", BY_MACRO, NARROW);
    add_shell(&sandbox, "sys", commands);
    for folder in ["vendor", "node_modules/lib"] {
        sandbox.write(&format!("sys/{folder}/{file}"), folder);
    }
    let before = contents(sandbox.path("sys"));
    check(&sandbox, &["sys/Cargo.toml", "--deny-warnings"]).exits(0);
    assert_eq!(contents(sandbox.path("sys")), before);
}

#[test]
fn what_cannot_be_copied_does_not_stop_a_run() {
    let sandbox = narrow();
    let prepare = "mkfifo pipe; ln -s absent dangling; ln -s /dev/null device; mkdir ../other; ln -s $PWD/../other absolute; chmod a-w a.c";
    Run::of(Command::new("sh").args(["-ec", prepare]).current_dir(sandbox.path("sys"))).exits(0);
    check(&sandbox, &["sys/Cargo.toml", "--deny-warnings"]).exits(0);
}

#[test]
fn a_script_that_runs_no_tool_gets_a_copy_only_of_what_it_names() {
    let sandbox = narrow();
    super::add_crate(&sandbox, "app", &super::depends_on(&["sys"]), "");
    sandbox.write("app/build.rs", "fn main() { std::fs::write(\"../named/a\", \"\").unwrap() }");
    [".git/HEAD", "named/a", "large/a"].iter().for_each(|name| _ = sandbox.write(name, "the user's"));
    check(&sandbox, &["app/Cargo.toml"]).exits(0);
    let cached = Vec::from_iter(contents(sandbox.path(".cache")).into_keys());
    assert_eq!(["named/a", "large/a"].map(|name| cached.iter().any(|it| it.ends_with(name))), [true, false]);
}

/// The script kills the run and its own shim, so that nothing is cleaned up.
#[rstest]
fn no_secret_is_left_on_disk(#[values(false, true)] is_killed: bool) {
    let sandbox = narrow();
    let script = fs::read_to_string(sandbox.path("sys/build.rs")).unwrap();
    let dump = "fn main() { println!(\"cargo:rerun-if-env-changed=TOKEN\\n{:?}\", env::vars()); eprintln!(\"cargo:rerun-if-env-changed=TOKEN\\n{:?}\", env::vars());";
    sandbox.write("sys/build.rs", script.replace("fn main() {", dump));
    let kill = r#"fn main() {
        let kill = format!("kill -9 $RUN {}", std::os::unix::process::parent_id());
        std::process::Command::new("sh").args(["-c", &kill]).status().unwrap();
    }"#;
    super::add_crate(&sandbox, "app", &format!("links = 'app'\n{}", super::depends_on(&["sys"])), "");
    sandbox.write("sys/Cargo.toml", super::manifest("sys", "links = 'sys'"));
    sandbox.write("app/build.rs", if is_killed { kill } else { "fn main() {}" });
    sandbox.write(".cargo/config.toml", "[env]\nOTHER_TOKEN = 'hunter2'");
    sandbox.write("tmp/.keep", "");
    symlink(sandbox.write("kept/tokens", "hunter2"), sandbox.path(".env.local")).unwrap();
    symlink("../kept/tokens", sandbox.path("sys/.netrc")).unwrap();
    sandbox.write("kept/cargo/config.toml", "# hunter2");
    symlink("../../kept/cargo", sandbox.path("sys/src/.cargo")).unwrap();
    for package in ["sys", "app"] {
        sandbox.write(&format!("{package}/fetch.sh"), ". ../.env.local; git submodule update");
        for name in [".env", ".env.production.local", ".npmrc", ".cargo/config.toml", ".dev.vars", "prod.env"]
        {
            sandbox.write(&format!("{package}/{name}"), "# hunter2");
        }
        git(&sandbox, package, "init, remote add origin user:hunter2@nowhere:a, config core.askPass hunter2");
        git(&sandbox, package, "init --bare .git/modules/a, -C .git/modules/a config core.askPass hunter2");
    }

    let mut command = Command::new("sh");
    command.args(["-c", "RUN=$$ exec \"$0\" check app/Cargo.toml --opt 0", env!("CARGO_BIN_EXE_wasm-abi")]);
    command.current_dir(sandbox.path("")).env("TOKEN", "hunter2");
    let status = command
        .env("WASM_ABI_CACHE", sandbox.path("tmp/cache"))
        .env("TMPDIR", sandbox.path("tmp"))
        .output()
        .unwrap()
        .status;
    assert_eq!(status.code(), (!is_killed).then_some(0));
    let files = walkdir::WalkDir::new(sandbox.path("tmp"))
        .into_iter()
        .flatten()
        .filter(|it| it.file_type().is_file());
    for file in files {
        assert!(!fs::read(file.path()).unwrap_or_default().windows(7).any(|it| it == b"hunter2"), "{file:?}");
    }
    let mut builds = sandbox
        .path("tmp/cache/wasm-abi-crates")
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().metadata().unwrap());
    assert_eq!(builds.find(|it| it.is_dir()).unwrap().permissions().mode() & 0o077, 0);
}
