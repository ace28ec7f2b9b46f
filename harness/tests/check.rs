//! `check` with the real compilers.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rstest::rstest;

use crate::support::{Run, Sandbox, extra, found};

const WORD: &str = include_str!("inputs/word.rs");
const POINT: &str = include_str!("inputs/point.rs");

/// Passed as a path, a case file is a user's, so the known divergences must be named.
#[rstest]
fn case_file_shows_only_known_divergences(#[files("cases/*.rs")] file: PathBuf) {
    let known = file.with_file_name("known.toml");
    let run =
        Sandbox::new().json(&["check", file.to_str().unwrap(), "--known", known.to_str().unwrap()]).exits(0);
    for skipped in run.report()["skipped"].as_array().unwrap() {
        assert!(skipped["reason"].as_str().unwrap().ends_with("Rust has no `_BitInt`"), "{skipped}");
    }
}

#[test]
#[ignore = "needs rustc 1.96.0"]
fn union_arrives_wrong_although_the_signatures_match() {
    let sandbox = Sandbox::with("ffi.rs", WORD);
    let args = ["check", "ffi.rs", "--toolchain", &extra("rust-1.96.0/bin/rustc")];
    let run = sandbox.json(&args).exits(1);
    assert_eq!(run.verdicts(), ["take: value"]);
    assert_eq!(run.findings().len(), 4, "both directions, at both levels");
    sandbox
        .run(&args)
        .says("clang passes a pointer and rustc passes the value")
        .says("ffi.rs:3:17")
        .says("121408");
}

#[test]
#[ignore = "needs rustc 1.96.0"]
fn known_file_excuses_a_users_fault_until_it_is_stale() {
    let sandbox = Sandbox::with("ffi.rs", WORD);
    sandbox.write(
        "known.toml",
        "[[divergence]]\nkind = 'value'\ntoolchain = 'rustc'\nsubject = 'take'\nreason = 'why'",
    );
    let args = ["check", "ffi.rs", "--toolchain", &extra("rust-1.96.0/bin/rustc"), "--known", "known.toml"];
    assert_eq!(sandbox.json(&args).exits(0).report()["summary"]["known"], 4);

    sandbox.write("ffi.rs", WORD.replace("unsigned: u32", "real: f32"));
    sandbox.run(&args).exits(0).says("no longer happens");
    sandbox.run(&[&args[..], &["--strict"]].concat()).exits(1);
}

#[test]
#[ignore = "needs rustc 1.88.0"]
fn old_struct_abi_is_reported() {
    let args = ["check", "ffi.rs", "--toolchain", &extra("rust-1.88.0/bin/rustc")];
    let run = Sandbox::with("ffi.rs", POINT).json(&args).exits(1);
    assert_eq!(run.verdicts(), ["shift: signature"]);
    run.says("imports (i32 i32) -> ()").says("exports (i32 i32 i32) -> ()");
}

#[test]
fn one_check_is_one_function_for_one_ordered_pair_at_one_level() {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    let checks = |args: &[&str]| sandbox.json(args).exits(0).report()["summary"]["checks"].clone();
    assert_eq!(checks(&["check", "ffi.rs"]), 8);
    assert_eq!(checks(&["check", "ffi.rs", "./ffi.rs", "--opt", "0,0"]), 4);
    assert_eq!(checks(&["check", ".", "--toolchain", &found("clang"), "--opt", "0,1,3"]), 3);
}

#[test]
fn file_as_windows_saves_it_gives_the_same_report() {
    let sandbox = Sandbox::with("clean.rs", POINT);
    sandbox.write("données d'été/a b.rs", format!("\u{feff}{}", POINT.replace('\n', "\r\n")));
    let report = |path| sandbox.json(&["check", path]).exits(0).report();
    assert_eq!(report("données d'été"), report("clean.rs"));
}

#[test]
fn value_of_the_largest_size_is_checked() {
    let text = "#[repr(C)] struct Big([u64; 131072]);\nextern \"C\" { fn big(a: Big, b: Big) -> Big; }";
    Sandbox::with("ffi.rs", text)
        .run(&["check", "ffi.rs"])
        .exits(0)
        .says("8 checks: 0 failed, 0 known, 0 skipped");
}

#[test]
fn kept_commands_rebuild_the_same_modules_and_overwrite_nothing() {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    for _ in 0..2 {
        sandbox.run(&["check", "ffi.rs", "--opt", "2", "--keep", "kept here"]).exits(0);
    }
    let folders: Vec<_> =
        fs::read_dir(sandbox.path("kept here")).unwrap().map(|it| it.unwrap().path()).collect();
    assert_eq!(folders.len(), 4);
    for folder in folders {
        let module = folder.join("probe.wasm");
        let kept = fs::read(&module).unwrap();
        fs::remove_file(&module).unwrap();
        Run::of(Command::new("sh").arg(folder.join("build.sh"))).exits(0);
        assert!(fs::read(&module).unwrap() == kept, "{}", folder.display());
    }
}

#[test]
fn doctor_says_how_to_get_what_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.run(&["doctor"]).exits(0).says("found    clang");
    Run::of(sandbox.command().arg("doctor").env_clear().env("PATH", "").env("HOME", sandbox.path("")))
        .exits(2)
        .says("rustup target add");
}

#[test]
fn arrangement_past_the_limit_on_wasm_parameters_is_left_out() {
    let args = ["check", "ffi.rs", "--opt", "0", "--toolchain", &found("clang")];
    let run = Sandbox::with("ffi.rs", "type Long = Simd<u64, 1024>;").json(&args).exits(0);
    assert_eq!(run.report()["summary"]["checks"], 8, "all but `repeated`");
}

#[test]
fn extension_may_be_in_upper_case() {
    let sandbox = Sandbox::with("include/API.H", "int twice(int x);");
    sandbox.run(&["check", "include", "--opt", "0"]).exits(0).says("4 checks");
}

/// From 128 types on, rustc is given instances of generic types, and each kind of row is in its table of layouts.
#[test]
fn in_a_large_batch_a_layout_fault_is_found_in_its_type_alone() {
    let mut text = String::new();
    for n in 0..30 {
        text += &format!(
            "#[repr(C)] struct S{n}(u8, u16, u8, u64);
             #[repr(C, packed(2))] struct P{n}(u8, S{n});
             #[repr(C)] union U{n} {{ a: P{n}, b: [f32; 9] }}
             #[repr(transparent)] struct W{n}(U{n});
             #[repr(u8)] enum E{n} {{ A(u16), B }}
             extern \"C\" {{ fn f{n}(a: W{n}, b: E{n}) -> S{n}; }}\n"
        );
    }
    let sandbox = Sandbox::with("ffi.rs", text);
    let check = |edit: &str| {
        let script = format!("[ -f probe.rs ] && sed -i '{edit}' probe.rs\nexec {} \"$@\"", found("rustc"));
        let (clang, rustc) = (found("clang"), sandbox.script("rustc.sh", &script));
        sandbox.json(&["check", "ffi.rs", "--opt", "0", "--toolchain", &clang, "--toolchain", &rustc])
    };
    assert_eq!(check("").exits(0).checks(), 30 * 4);

    let in_instance = check(r"s/\(_S17 = Generic[0-9]*<u8, \)u16/\1u32/").exits(1);
    assert_eq!(in_instance.verdicts(), ["f17: layout"]);
    in_instance.says("`S17`, offset of `1`: 2 in clang");
    assert_eq!(check(r"s/\(_E23 { v0 { f0: \)u16/\1u32/").exits(1).verdicts(), ["f23: layout"]);
    assert_eq!(
        check(r"s/packed(2))\] struct Generic/packed(1))] struct Generic/").exits(1).verdicts().len(),
        30
    );
}
