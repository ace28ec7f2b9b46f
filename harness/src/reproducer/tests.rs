//! Reproducers of real and planted faults, saved and run.

use std::fs;
use std::path::Path;
use std::process::Command;

use rstest::rstest;
use tempfile::TempDir;

use super::save;
use crate::casefile::read_paths;
use crate::encoding::{Dialect, ENCODERS};
use crate::finding::{Finding, Kind};
use crate::model::{Cases, Target, View};
use crate::pair::{self, Options};
use crate::suites::encode;
use crate::toolchain;
use crate::toolset::Toolset;

const WORD: &str = "#[repr(C)] union Word { signed: i32, unsigned: u32 }";

fn cases(case: &str) -> Cases {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ffi.rs");
    fs::write(&file, case).unwrap();
    read_paths(&[file], Target::WASM32, View::Compiled).unwrap()
}

fn found(name: &str) -> String {
    let defaults = toolchain::select(&Default::default()).unwrap();
    defaults.iter().find(|it| it.tool.name == name).unwrap().command().to_string()
}

/// A compiler that first edits its source with `sed`.
fn wrapper(name: &str, edit: &str) -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("wrapper.sh");
    let body = format!("for word; do case $word in *.c | *.rs) sed -i '{edit}' $word ;; esac; done");
    fs::write(&script, format!("{body}\nexec {} \"$@\"\n", found(name))).unwrap();
    (folder, format!("sh {}", script.display()))
}

fn findings(case: &str, commands: &[String]) -> Vec<Finding> {
    let toolchains =
        &toolchain::select(&toolchain::ToolchainChoice { commands, ..Default::default() }).unwrap();
    let options = Options { opts: &[0], reproducers: true, progress: &|_, _| {} };
    pair::check_cases(&cases(case), &Toolset::of(toolchains), &options).unwrap().findings
}

/// The exit code and the output of the first reproducer of that kind.
fn run(findings: &[Finding], kind: Kind, variables: &[(&str, &str)]) -> (i32, String) {
    let finding =
        findings.iter().find(|it| it.kind == kind).unwrap_or_else(|| panic!("no {kind}: {findings:#?}"));
    let out = tempfile::Builder::new().prefix("it's here ").tempdir().unwrap();
    let script = save(finding, out.path()).unwrap().join("run.sh");
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::split_paths(&path).filter(|folder| !folder.join("wasm-abi").exists());
    let mut command = Command::new("sh");
    command.arg(script).env("PATH", std::env::join_paths(path).unwrap()).envs(variables.iter().copied());
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

#[track_caller]
fn assert_run((code, output): (i32, String), expected: i32, words: &str) {
    assert!(code == expected && output.contains(words), "exit {code}:\n{output}");
}

fn names(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    std::collections::BTreeSet::from_iter(names).into_iter().collect()
}

#[test]
#[ignore = "needs node"]
fn rustc_passes_a_union_its_own_way() {
    let findings = findings(WORD, &[]);
    assert_run(run(&findings, Kind::Value, &[]), 1, "WRONG argument 0: sent ");
    assert_run(run(&findings, Kind::Signature, &[]), 1, "does not match");
    assert_run(run(&findings, Kind::Value, &[("CALLEE", "no-such-compiler")]), 2, "not found");
}

#[test]
fn one_folder_serves_every_finding_of_a_cause_and_is_never_overwritten() {
    let (findings, out) = (findings(WORD, &[]), tempfile::tempdir().unwrap());
    let folder = save(&findings[0], out.path()).unwrap();
    assert_eq!(
        names(&folder),
        ["README.md", "call.json", "callee.rs", "caller.c", "case.rs", "run.mjs", "run.sh"]
    );
    fs::write(folder.join("README.md"), "mine").unwrap();
    findings.iter().for_each(|finding| drop(save(finding, out.path()).unwrap()));
    assert_eq!(fs::read_to_string(folder.join("README.md")).unwrap(), "mine");
    let causes = std::collections::HashSet::<_>::from_iter(findings.iter().map(|it| (it.kind, &it.cause)));
    assert!(causes.len() < findings.len());
    assert_eq!(names(out.path()).len(), causes.len());
}

#[test]
#[ignore = "needs node"]
fn a_union_passes_once_rustc_is_given_one_that_it_passes_by_pointer() {
    // No release has the fix, so this rustc adds a member that makes it follow the C ABI.
    let (_folder, mended) = wrapper("rustc", r"s/\(union [A-Za-z0-9_]* {\)/\1 mended: f32,/");
    let findings = findings(WORD, &[]);
    for kind in [Kind::Value, Kind::Signature] {
        assert_run(run(&findings, kind, &[("CALLEE", &mended)]), 0, "ok ");
    }
}

#[test]
#[ignore = "needs node"]
fn rustc_refuses_a_wide_vector() {
    let findings = findings("extern \"C\" { fn f(a: Simd<i32, 8>); }", &[]);
    assert_run(run(&findings, Kind::Rejected, &[]), 1, "error");
    assert_run(run(&findings, Kind::Rejected, &[("COMPILER", "no-such-compiler")]), 2, "not found");
    let (_folder, narrowing) = wrapper("rustc", "s/; 8\\]/; 4]/");
    assert_run(run(&findings, Kind::Rejected, &[("COMPILER", &narrowing)]), 0, "");
}

#[test]
#[ignore = "needs node"]
fn a_flag_changes_a_layout() {
    let case = "#[repr(C)] struct P { a: u8, b: u32 } extern \"C\" { fn f(p: P); }";
    let findings = findings(case, &[found("clang"), format!("{} -fpack-struct=1", found("clang"))]);
    assert_run(
        run(&findings, Kind::Layout, &[]),
        1,
        "WRONG P, offset of b: 4 in the caller, 1 in the callee",
    );
    assert_run(run(&findings, Kind::Layout, &[("CALLEE_FLAGS", "")]), 0, "ok ");
}

#[test]
#[ignore = "needs node, and zig 0.14.0 and 0.17.1"]
fn an_old_zig_makes_no_copy() {
    let home = || Path::new(&std::env::var_os("HOME").unwrap()).join(".cache");
    let cache = std::env::var_os("XDG_CACHE_HOME").map_or_else(home, Into::into);
    let zig = |version| format!("{}/wasm-abi/zig-{version}/ziglang/zig", cache.display());
    let findings = findings("#[repr(C)] struct P(i32, i32); extern \"C\" { fn f(p: P); }", &[zig("0.14.0")]);
    assert_run(run(&findings, Kind::Effect, &[]), 1, "now holds dd dd");
    assert_run(run(&findings, Kind::Effect, &[("CALLER", &zig("0.17.1"))]), 0, "ok ");
}

/// Each edit plants a fault in the C of the second toolchain, which is the callee or else the caller.
#[rstest]
#[case::trap("fn f(a: i32);", r"s/callee_0(int a0) {/&__builtin_trap();/", Kind::Trap, 1, "unreachable")]
#[case::not_extended(
    "fn f(a: i8);",
    r"s/peer_0(signed char/peer_0(unsigned char/",
    Kind::Effect,
    1,
    "WRONG argument 0 travels as"
)]
#[case::misaligned(
    "fn f(a: P);",
    r"s/peer_0(\w* a0)/peer_0(void *)/; s/peer_0(a0)/char b[40]; peer_0(__builtin_memcpy(__builtin_align_up(b + 0, 8) + 4, \&a0, 16))/",
    Kind::Effect,
    1,
    "needs alignment 8"
)]
#[case::unseen(
    "fn f(a: i32);",
    r"s/callee_0(int a0) {/&*(volatile int *)64 = 0;/",
    Kind::Effect,
    2,
    "cannot observe"
)]
#[ignore = "needs node"]
fn a_planted_fault_shows(
    #[case] function: &str,
    #[case] edit: &str,
    #[case] kind: Kind,
    #[case] code: i32,
    #[case] words: &str,
) {
    let ((_folder, faulty), clang) = (wrapper("clang", edit), found("clang"));
    let types = if function.contains('P') { "#[repr(C)] struct P(u64, u64);" } else { "" };
    let findings = findings(&format!("{types} extern \"C\" {{ {function} }}"), &[clang.clone(), faulty]);
    assert_run(run(&findings, kind, &[]), code, words);
    let when_sound = if code == 2 { 2 } else { 0 };
    assert_run(run(&findings, kind, &[("CALLER", &clang), ("CALLEE", &clang)]), when_sound, "ok ");
}

#[test]
fn a_string_is_shown_beside_what_clang_emits() {
    let toolset = &Toolset::of(&[toolchain::reference(None).unwrap()]);
    let options = encode::Options { dialect: Dialect::Aligned, interop: false, toolset, encoders: &ENCODERS };
    let outcome = encode::run(&cases("extern \"C\" { fn f(a: Simd<i32, 2>); }").into(), &options).unwrap();
    assert_run(run(&outcome.findings, Kind::Encoder, &[]), 1, "the compiler emits (v128) -> ()");
    let (_folder, agreeing) =
        wrapper("clang", r"s/__attribute__((vector_size(.*)))/__attribute__((mode(DI)))/");
    assert_run(run(&outcome.findings, Kind::Encoder, &[("COMPILER", &agreeing)]), 0, "emits (i64) -> ()");
}

#[test]
fn a_compiler_without_the_wasm_target_cannot_tell_whether_it_refuses() {
    let findings = findings("extern \"C\" { fn f(a: Simd<i32, 8>); }", &[]);
    assert_run(run(&findings, Kind::Rejected, &[]), 1, "error");
    let without_libraries = format!("{} --sysroot=.", found("rustc"));
    assert_run(run(&findings, Kind::Rejected, &[("COMPILER", &without_libraries)]), 2, "can't find crate");
}
