//! Crates that need the registry: published ones, and small ones that build with `cc`, CMake or autoconf.

use std::fs;
use std::process::Command;

use rstest::rstest;

use super::{check, manifest};
use crate::support::{Run, Sandbox, found};

/// A manifest is stored under another name, since `cargo install --git` reads every one in the repository.
fn sample(name: &str) -> Sandbox {
    let sandbox = Sandbox::with_inputs(&format!("crates/{name}"));
    for entry in walkdir::WalkDir::new(sandbox.path("")).into_iter().flatten() {
        if entry.file_name() == "manifest.toml" {
            fs::copy(entry.path(), entry.path().with_file_name("Cargo.toml")).unwrap();
        }
    }
    sandbox
}

fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    crate::targets::run(sandbox, &[&["check", "--opt", "0"], args].concat())
}

#[rstest]
#[case("try-compile", "Cargo.toml", 1)]
#[case("cmake", "Cargo.toml --target wasm32-wasip1", 0)]
#[case("hidden-define", "Cargo.toml", 1)]
#[case("config-cc", "Cargo.toml --target wasm32-unknown-unknown", 1)]
#[case("config-target", "Cargo.toml", 1)]
#[case("definition", "Cargo.toml", 1)]
#[case("cxx-only", "Cargo.toml", 0)]
#[case("two-crates", "Cargo.toml", 1)]
#[case("features", "renamed/Cargo.toml -p foo-sys --features wide", 1)]
#[case("features", "transitive/Cargo.toml -p foo-sys --features wide", 1)]
#[ignore = "needs crates from the registry, and CMake"]
fn a_sample_has_its_verdict(#[case] name: &str, #[case] args: &str, #[case] code: i32) {
    let run = run(&sample(name), &Vec::from_iter(args.split(' '))).exits(code);
    assert_eq!(run.subjects("findings"), Vec::from_iter((code == 1).then_some("f")));
    assert!(run.subjects("warnings").is_empty());
}

#[test]
#[ignore = "needs crates from the registry, and autoconf"]
fn configure_finds_the_functions_of_libc() {
    let sandbox = sample("autoconf");
    Run::of(Command::new("autoconf").current_dir(sandbox.path(""))).exits(0);
    run(&sandbox, &["Cargo.toml", "--deny-warnings"]).exits(0);
    let configure = fs::read_to_string(sandbox.path("configure")).unwrap();
    sandbox.write("configure", configure.replace("\"strlen\"", "\"fork\""));
    assert_eq!(run(&sandbox, &["Cargo.toml"]).exits(1).verdicts(), ["f: signature"]);
}

#[test]
#[ignore = "needs crates from the registry, and CMake"]
fn the_compiler_and_flags_of_a_cmake_toolchain_file_count() {
    let sandbox = sample("cmake");
    sandbox.write("a.c", "#ifdef NARROW\nvoid f(int *x) {}\n#else\nvoid f(long long *x) {}\n#endif");
    sandbox.write("src/lib.rs", "extern \"C\" { fn f(x: &i32); }");
    sandbox.write(
        ".cargo/config.toml",
        "[env]\nCMAKE_TOOLCHAIN_FILE = { value = 'wasm.cmake', relative = true }",
    );
    for (name, code) in [("NARROW", 0), ("OTHER", 1)] {
        let compiler =
            format!("set(CMAKE_C_COMPILER {})\nset(CMAKE_C_COMPILER_TARGET wasm32)", found("clang"));
        sandbox.write("wasm.cmake", format!("{compiler}\nadd_compile_definitions({name})"));
        assert!(run(&sandbox, &["Cargo.toml"]).exits(code).skips().is_empty());
    }
}

#[rstest]
#[case::bzip2("bzip2-sys", "0.1.13", "static", 7, &[])]
#[case::zstd("zstd-sys", "2.2.1", "experimental,seekable", 225, &[])]
#[case::blst("blst", "0.3.17", "portable", 215, &["the alignment of the target of the result is 4"])]
#[case::libgit2("libgit2-sys", "0.19.0", "vendored", 730, &["git_credential_sign_cb", "is `mode_t` (4 bytes) in C and `u16` (2 bytes) in Rust", "lenient-build"])]
#[ignore = "needs crates from the registry"]
fn a_published_crate_goes_through_whole(
    #[case] name: &str,
    #[case] version: &str,
    #[case] features: &str,
    #[case] functions: u64,
    #[case] faults: &[&str],
) {
    let sandbox =
        Sandbox::with("Cargo.toml", manifest("app", &format!("[dependencies]\n{name} = \"={version}\"")));
    sandbox.write("src/lib.rs", "");
    let args =
        ["Cargo.toml", "--package", name, "--features", features, "--target", "wasm32-unknown-unknown"];
    let run = check(&sandbox, &args).exits(i32::from(!faults.is_empty()));
    assert_eq!(run.coverage(), (functions, functions));
    faults.iter().fold(run, |run, fault| run.says(fault));
}
