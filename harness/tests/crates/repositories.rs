//! A script can use git, and the user's repository stays as it was.

use std::process::Command;

use rstest::rstest;

use super::real_build::{BY_MACRO, NARROW};
use super::{add_c, add_shell, check, contents, git};
use crate::support::{Run, Sandbox};

#[rstest]
#[case::a_new_object("git commit-tree -m new HEAD^{tree}")]
#[case::a_collection("git repack -ad; git gc --prune=now; git fsck")]
fn a_script_leaves_gits_objects_as_they_were(#[case] commands: &str) {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "é \"q/sys", BY_MACRO, NARROW);
    add_shell(&sandbox, "é \"q/sys", &format!("git config user.name a; git config user.email a; {commands}"));
    git(&sandbox, "é \"q", "init, add -A, commit -m first");
    let before = contents(sandbox.path("é \"q"));
    check(&sandbox, &["é \"q/sys/Cargo.toml", "--deny-warnings"]).exits(0);
    assert!(contents(sandbox.path("é \"q")) == before);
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
#[case::around_the_checkout("git clone --bare repo bare; git -C bare worktree add in; ln -s bare/in work")]
fn gits_files_stay_as_they_were_wherever_they_lie(#[case] prepare: &str) {
    let sandbox = tagging_repository(prepare);
    let before = contents(sandbox.path("all"));
    check(&sandbox, &["all/work/sys/Cargo.toml", "--deny-warnings"]).exits(0);
    assert!(contents(sandbox.path("all")) == before);
}

/// Here git's files are only linked, so the script's tag is made.
#[test]
fn nothing_is_lost_of_a_repository_in_a_linked_folder() {
    let sandbox = tagging_repository(
        "cp -r repo work; rm -rf work/.git; mkdir work/sys/.cache; mv repo work/sys/.cache
        echo gitdir: .cache/repo/.git > work/sys/.git",
    );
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
