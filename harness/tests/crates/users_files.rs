//! A run changes none of the user's files, and keeps no secret.

use std::fs;
use std::os::unix::fs::PermissionsExt;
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
    ] {
        sandbox.write(&format!("repo/{name}"), "the user's");
    }
    sandbox.write("repo/.cargo/config.toml", "[env]\nROOT = { value = '', relative = true }");
    std::os::unix::fs::symlink("../third", sandbox.path("repo/sys/linked")).unwrap();
    let before = contents(sandbox.path("repo"));
    check(&sandbox, &["repo/sys/Cargo.toml", "--deny-warnings"]).exits(0);
    assert_eq!(contents(sandbox.path("repo")), before);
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

#[rstest]
fn a_script_that_updates_a_submodule_leaves_the_repository_as_it_was(
    #[values("repo", "worktree")] checkout: &str,
    #[values(".", "sys")] package: &str,
) {
    let sandbox = Sandbox::with("all/vendor/a.h", "");
    let folder = format!("all/repo/{package}/").replace("./", "");
    add_c(&sandbox, folder.trim_end_matches('/'), BY_MACRO, NARROW);
    add_shell(&sandbox, &folder, "git -c protocol.file.allow=always submodule update --init; git tag built");
    let commit = "init, add -A, commit -m first";
    git(&sandbox, "all/vendor", commit);
    git(&sandbox, "all/repo", &format!("init, submodule add ../vendor, {commit}, worktree add ../worktree"));
    git(&sandbox, "all/worktree", "submodule update --init");
    let before = contents(sandbox.path("all"));
    check(&sandbox, &[&format!("all/{checkout}/{package}/Cargo.toml")]).exits(0);
    assert!(contents(sandbox.path("all")) == before);
}

/// Each of these gives the checkout `all/work` a `.git` that only leads to git's files.
#[rstest]
#[case::a_link("mv repo/.git store; mv repo work; ln -s ../store work/.git")]
#[case::a_link_to_another_checkout("cp -r repo/. work; rm -rf work/.git; ln -s $PWD/repo/.git work/.git")]
#[case::a_separate_folder("git clone --separate-git-dir store repo work")]
#[case::a_bare_repository("git clone --bare repo bare; git -C bare worktree add ../work")]
fn gits_files_stay_as_they_were_wherever_they_lie(#[case] prepare: &str) {
    let sandbox = tagging_repository(prepare);
    let before = contents(sandbox.path("all"));
    check(&sandbox, &["all/work/sys/Cargo.toml", "--deny-warnings"]).exits(0);
    assert!(contents(sandbox.path("all")) == before);
}

/// Here git's files are only linked, so the script's tag is made.
#[rstest]
#[case::in_a_linked_folder(
    "cp -r repo work; rm -rf work/.git; mkdir work/sys/.cache; mv repo work/sys/.cache
    echo gitdir: .cache/repo/.git > work/sys/.git"
)]
#[case::around_the_checkout("git clone --bare repo bare; git -C bare worktree add in; ln -s bare/in work")]
fn nothing_is_lost_of_a_repository_that_cannot_be_copied(#[case] prepare: &str) {
    let sandbox = tagging_repository(prepare);
    let before = contents(sandbox.path("all"));
    check(&sandbox, &["all/work/sys/Cargo.toml", "--deny-warnings"]).exits(0);
    let mut after = contents(sandbox.path("all"));
    after.retain(|path, _| !path.ends_with("tags/built"));
    assert!(after == before);
}

fn tagging_repository(prepare: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "all/repo/sys", BY_MACRO, NARROW);
    add_shell(&sandbox, "all/repo/sys", "git log; git tag built");
    git(&sandbox, "all/repo", "init, add -A, commit -m first");
    Run::of(Command::new("sh").args(["-ec", prepare]).current_dir(sandbox.path("all"))).exits(0);
    sandbox
}

#[test]
fn a_script_has_the_repositorys_configuration() {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "é \"q/sys", BY_MACRO, NARROW);
    let commands =
        "test $(git config my.key) = users; git config my.key own; test $(git config my.key) = own";
    add_shell(&sandbox, "é \"q/sys", &format!("{commands}; git rev-parse --verify refs/heads/config"));
    git(
        &sandbox,
        "é \"q",
        "init --object-format=sha256, add -A, commit -m a, branch config, config my.key users",
    );
    let before = contents(sandbox.path("é \"q"));
    check(&sandbox, &["é \"q/sys/Cargo.toml", "--deny-warnings"]).exits(0);
    assert!(contents(sandbox.path("é \"q")) == before);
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
    sandbox.write(".env.local", "hunter2");
    for package in ["sys", "app"] {
        sandbox.write(&format!("{package}/fetch.sh"), ". ../.env.local; git submodule update");
        for name in [".env", ".env.production.local", ".npmrc", ".cargo/config.toml"] {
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
