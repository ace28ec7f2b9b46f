//! `check` on Cargo packages. Those made here need no registry: their build scripts run the C compiler themselves.

mod graph;
mod history;
mod published;
mod real_build;
mod repositories;
mod users_files;

use std::collections::BTreeMap;
use std::path::PathBuf;

use rstest::rstest;

use crate::support::{Run, Sandbox};

const HEADER: &str = include_str!("../inputs/codec/include/codec.h");
const BINDINGS: &str = include_str!("../inputs/codec/src/ffi.rs");

fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{rest}\n")
}

/// The crate is named after the last part of `folder`.
fn add_crate(sandbox: &Sandbox, folder: &str, more_manifest: &str, rust: &str) {
    sandbox
        .write(&format!("{folder}/Cargo.toml"), manifest(folder.rsplit('/').next().unwrap(), more_manifest));
    sandbox.write(&format!("{folder}/src/lib.rs"), rust);
}

/// A crate whose build script compiles `a.c`, or whatever else `build.txt` says.
fn add_c(sandbox: &Sandbox, folder: &str, c: &str, rust: &str) {
    add_crate(sandbox, folder, "", rust);
    for (name, text) in
        [("build.rs", include_str!("../inputs/codec/build.rs")), ("build.txt", "a.c"), ("a.c", c)]
    {
        sandbox.write(&format!("{folder}/{name}"), text);
    }
}

/// Gives a crate of `add_c` a build script that first runs `commands` in the shell, with the tools in `CC` and `AR`.
fn add_shell(sandbox: &Sandbox, folder: &str, commands: &str) {
    let run = r#"fn main() {
        let tools = ["CC", "AR"].map(|it| (it, env::var(format!("{it}_{}", env::var("TARGET").unwrap())).unwrap()));
        assert!(Command::new("sh").args(["-e", "build.sh"]).envs(tools).status().unwrap().success());"#;
    sandbox.write(
        &format!("{folder}/build.rs"),
        include_str!("../inputs/codec/build.rs").replace("fn main() {", run),
    );
    sandbox.write(&format!("{folder}/build.sh"), commands);
}

/// Runs each of `commands`, which commas divide.
fn git(sandbox: &Sandbox, folder: &str, commands: &str) {
    for command in commands.split(", ") {
        let mut git = std::process::Command::new("git");
        let settings = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always"];
        git.args(settings.iter().flat_map(|it| ["-c", it])).args(command.split(' '));
        Run::of(git.current_dir(sandbox.path(folder))).exits(0);
    }
}

fn depends_on(names: &[&str]) -> String {
    names
        .iter()
        .fold("[dependencies]".to_owned(), |all, name| format!("{all}\n{name} = {{ path = '../{name}' }}"))
}

/// Puts a crate `codec-sys` into `folder`, whose `total` returns `result`. C's returns 64 bits.
fn add_codec(sandbox: &Sandbox, folder: &str, more_manifest: &str, result: &str) {
    sandbox.copy("inputs/codec", folder);
    sandbox.write(&format!("{folder}/Cargo.toml"), manifest("codec-sys", more_manifest));
    sandbox.write(&format!("{folder}/src/ffi.rs"), BINDINGS.replace("i64", result));
}

fn codec(more_manifest: &str, result: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    add_codec(&sandbox, "my códec", more_manifest, result);
    sandbox
}

const CODEC: &str = "my códec/Cargo.toml";

fn check(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.json(&[&["check", "--opt", "0"], args].concat())
}

fn contents(folder: PathBuf) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.clone(), std::fs::read(path).unwrap_or_default())).collect()
}

#[test]
fn a_crate_is_checked_where_the_cache_cannot_be_written() {
    let sandbox = codec("", "i32");
    let mut check = sandbox.command();
    check.args(["check", CODEC, "--opt", "0", "--format", "json"]).env("WASM_ABI_CACHE", sandbox.path(CODEC));
    assert_eq!(Run::of(&mut check).exits(1).subjects("findings"), ["total"]);
}

#[test]
fn the_cache_may_lie_in_the_package() {
    let sandbox = codec("", "i64");
    sandbox.write(
        "my códec/build.rs",
        include_str!("../inputs/codec/build.rs").replace("rerun-if-changed", "x"),
    );
    let mut check = sandbox.command();
    Run::of(check.args(["check", CODEC, "--opt", "0"]).env("WASM_ABI_CACHE", sandbox.path("my códec/cache")))
        .exits(0);
    let mut list = std::process::Command::new(env!("CARGO"));
    let files = Run::of(list.args(["package", "--list"]).current_dir(sandbox.path("my códec"))).exits(0);
    assert!(!files.stdout.contains("copy") && !files.stderr.contains("loop"), "{files:?}");
}

#[test]
fn cargos_target_folders_count_towards_the_limit_of_the_cache() {
    let sandbox = codec("", "i64");
    let folders = || {
        let entries = sandbox.path(".cache/wasm-abi-crates").read_dir().unwrap();
        Vec::from_iter(entries.map(|it| it.unwrap().path()).filter(|it| it.is_dir()))
    };
    // The file is sparse, so it takes no room.
    let grow =
        |folder: &PathBuf| std::fs::File::create(folder.join("target/large")).unwrap().set_len(3 << 30);
    check(&sandbox, &[CODEC]).exits(0);
    let [older] = &folders()[..] else { panic!("there is not one folder") };
    grow(older).unwrap();
    add_codec(&sandbox, "other", "", "i64");
    check(&sandbox, &["other/Cargo.toml"]).exits(0);
    assert!(older.exists());

    let newer = folders().into_iter().find(|it| it != older).unwrap();
    grow(&newer).unwrap();
    check(&sandbox, &["other/Cargo.toml"]).exits(0);
    assert_eq!(folders(), [newer]);
}

#[test]
fn a_crate_is_checked_with_its_build_flags_and_left_as_it_was() {
    let sandbox = codec("", "i64");
    let before = contents(sandbox.path("my códec"));
    let run = sandbox
        .run(&["check", CODEC, "--deny-warnings"])
        .exits(0)
        .says("the bindings' one function was checked");
    run.says("the C side is my códec/include/codec.h");
    assert_eq!(contents(sandbox.path("my códec")), before);

    sandbox.write("my códec/src/ffi.rs", BINDINGS.replace("i64", "i32"));
    sandbox.run(&["check", CODEC]).exits(1).says("error[signature]: `total`").says("my códec/src/ffi.rs:2:8");
}

#[test]
fn an_outdated_lock_file_is_not_rewritten() {
    let sandbox = codec("", "i64");
    sandbox.write("my códec/Cargo.lock", "version = 4\n");
    let before = contents(sandbox.path("my códec"));
    check(&sandbox, &[CODEC]).exits(0);
    assert_eq!(contents(sandbox.path("my códec")), before);
}

#[test]
fn a_published_crate_is_built_as_its_users_build_it() {
    let sandbox = codec("[dev-dependencies]\nunpublished = { path = \"../nowhere\" }", "i32");
    let packaged = std::fs::read_to_string(sandbox.path(CODEC)).unwrap();
    sandbox.write(CODEC, format!("# THIS FILE IS AUTOMATICALLY GENERATED BY CARGO\n{packaged}"));
    assert_eq!(check(&sandbox, &[CODEC]).exits(1).subjects("findings"), ["total"]);
}

#[test]
fn the_libc_crate_is_built_as_for_wasi_only_if_the_crate_needs_that() {
    let sandbox = codec("[dependencies]\nlibc = { path = \"../libc\" }", "i64");
    sandbox.write("libc/Cargo.toml", manifest("libc", ""));
    sandbox.write("libc/src/lib.rs", "#[cfg(target_env = \"wasi\")] pub type c_long = i32;");
    let args = [CODEC, "--target", "wasm32-unknown-unknown"];
    assert!(!check(&sandbox, &args).exits(0).stdout.contains("as for WASI"));
    sandbox.write("my códec/src/ffi.rs", "use libc::*; extern \"C\" { fn total(it: *mut u8) -> c_long; }");
    assert_eq!(check(&sandbox, &args).exits(1).says("as for WASI").subjects("findings"), ["total"]);
}

#[test]
fn a_build_script_does_not_find_unstable_features_working() {
    let sandbox = codec("", "i64");
    let script = std::fs::read_to_string(sandbox.path("my códec/build.rs")).unwrap();
    let probe = r#"fn main() {
        let var = |name| std::env::var(name).unwrap();
        let mut rustc = std::process::Command::new(var("RUSTC_WRAPPER"));
        rustc.args([&var("RUSTC"), "--target", &var("TARGET"), "--crate-type=lib", "--emit=metadata"]);
        let compiles = rustc.args(["--out-dir", &var("OUT_DIR"), "unstable.rs"]).status().unwrap().success();
        assert!(!compiles);"#;
    sandbox.write("my códec/unstable.rs", "#![feature(never_type)]");
    sandbox.write("my códec/build.rs", script.replace("fn main() {", probe));
    check(&sandbox, &[CODEC]).exits(0);
}

#[test]
fn cargo_decides_features_dependencies_and_generated_code() {
    let rest = "[features]\ndefault = [\"wide\"]\nwide = [\"types/wide\"]\n[dependencies]\ntypes = { path = \"../types\" }";
    let sandbox = codec(rest, "types::Count");
    sandbox.write("types/Cargo.toml", manifest("types", "[features]\nwide = []"));
    let types = |wide| include_str!("../inputs/count.rs").replace("i64", wide);
    sandbox.write("types/src/lib.rs", types("i64"));
    check(&sandbox, &[CODEC]).exits(0);
    check(&sandbox, &[CODEC, "--no-default-features"]).exits(1);
    check(&sandbox, &[CODEC, "--no-default-features", "--features", "wide"]).exits(0);
    // No cached build may outlive the dependency that it was made with.
    sandbox.write("types/src/lib.rs", types("f64"));
    check(&sandbox, &[CODEC]).exits(1);
}

#[test]
fn a_dependency_or_a_member_is_chosen_by_name() {
    let sandbox = Sandbox::with(
        "app/Cargo.toml",
        manifest("app", "[dependencies]\ncodec-sys = { path = \"../codec\" }"),
    );
    sandbox.write("app/src/main.rs", "compile_error!(\"this is not needed\");");
    add_codec(&sandbox, "codec", "", "i32");
    assert_eq!(
        check(&sandbox, &["app/Cargo.toml", "--package", "codec-sys"]).exits(1).subjects("findings"),
        ["total"]
    );
    check(&sandbox, &["app/Cargo.toml", "--package", "nothing"]).exits(2).says("`nothing`");

    sandbox.write("Cargo.toml", "[workspace]\nmembers = [\"app\", \"codec\"]\nresolver = \"2\"");
    check(&sandbox, &["Cargo.toml"])
        .exits(2)
        .says("pass --workspace, or choose one of its packages with --package: app, codec-sys");
    check(&sandbox, &["Cargo.toml", "--package", "codec-sys"]).exits(1);
}

#[test]
fn a_system_library_needs_its_header_from_the_command_or_the_manifest() {
    let sandbox = Sandbox::with("sys/Cargo.toml", manifest("system-sys", "").replace("2021", "2015"));
    sandbox.write("sys/src/lib.rs", "extern { pub fn total(codec: *mut ::std::os::raw::c_void) -> i32; }");
    sandbox.write("sys/include/codec.h", HEADER);
    check(&sandbox, &["sys/Cargo.toml"]).exits(2).says("compiles no C").says("--bindings Cargo.toml");
    check(&sandbox, &["sys/include/codec.h", "--bindings", "sys/Cargo.toml"]).exits(0);

    let settings = "[package.metadata.wasm-abi]\nheaders = [\"include/codec.h\"]\nclang-flags = [\"-DWIDE\"]\n\
                    target = \"wasm32-unknown-unknown\"\n";
    sandbox.write("sys/Cargo.toml", manifest("system-sys", settings));
    assert_eq!(check(&sandbox, &["sys/Cargo.toml"]).exits(1).report()["target"], "wasm32-unknown-unknown");
    sandbox.write(
        "sys/known.toml",
        "[[divergence]]\nkind = \"signature\"\nsubject = \"total\"\nreason = \"reported\"\n",
    );
    sandbox.write("sys/Cargo.toml", manifest("system-sys", &format!("{settings}known = \"known.toml\"")));
    check(&sandbox, &["sys/Cargo.toml"]).exits(0);
}

#[rstest]
#[case::the_crate("src/ffi.rs", "compile_error!(\"no wasm, please\");", "no wasm, please")]
#[case::its_build_script("build.rs", "fn main() { panic!(\"no wasm, please\") }", "no wasm, please")]
#[case::its_manifest("Cargo.toml", "[package", "Cargo cannot read")]
#[case::a_setting("Cargo.toml", &manifest("codec-sys", "[package.metadata.wasm-abi]\nheader = []"), "Cargo.toml:6:1")]
fn what_does_not_build_is_exit_2_with_its_message(
    #[case] file: &str,
    #[case] text: &str,
    #[case] words: &str,
) {
    let sandbox = codec("", "i64");
    sandbox.write(&format!("my códec/{file}"), text);
    sandbox.run(&["check", CODEC]).exits(2).says(words);
}

#[test]
fn the_library_gives_the_verdict_of_the_command() {
    let sandbox = Sandbox::with("api.h", HEADER);
    let bindings = sandbox.write("ffi.rs", "extern \"C\" { fn total(codec: *mut u8) -> i32; }");
    let check = || wasm_abi::Check::new().path(sandbox.path("api.h")).bindings(&bindings);
    assert!(check().run().unwrap().passed());
    let report = check().clang_flag("-DWIDE").run().unwrap();
    assert!(!report.passed() && report.to_string().contains("`total`"), "{report}");
    assert!(check().target("x86").run().unwrap_err().to_string().contains("the targets are"));
}

/// The `cc` crate passes `-pthread` for the target with threads.
#[rstest]
#[case("wasm32-wasip2", "", "i32", "i64")]
#[case("wasm32-wasip1-threads", "-pthread", "i64", "i32")]
fn the_manifest_may_name_any_wasi_target(
    #[case] target: &str,
    #[case] flag: &str,
    #[case] right: &str,
    #[case] wrong: &str,
) {
    for (result, code) in [(right, 0), (wrong, 1)] {
        let sandbox = codec(&format!("[package.metadata.wasm-abi]\ntarget = \"{target}\""), result);
        sandbox.write("my códec/build.txt", format!("c/codec.c -I include {flag}"));
        sandbox.write("my códec/include/codec.h", HEADER.replace("WIDE", "_REENTRANT"));
        let run = crate::targets::run(&sandbox, &["check", "--opt", "0", CODEC]).exits(code);
        assert_eq!(run.report()["target"], target);
        assert_eq!(run.verdicts(), Vec::from_iter((code == 1).then_some("total: signature")));
    }
}

#[rstest]
#[case::forwarded("-Xclang -fpack-struct=1", "take: layout")]
#[case::forwarded_in_one_word("-Xclang=-fpack-struct=1", "take: layout")]
#[case::response_file("@flags/packed.txt", "take: layout")]
#[case::configuration("--config flags/packed.txt", "take: layout")]
#[case::configuration_that_is_searched_for("--config-user-dir=flags --config=packed.txt", "take: layout")]
#[case::not_in_the_table("-mrelaxed-simd", "total: signature")]
#[case::not_in_the_table_with_a_value("-Xclang -target-feature -Xclang +relaxed-simd", "total: signature")]
#[case::long_standard("--std c99", "total: signature")]
#[case::long_macro("--define-macro=WIDE", "total: signature")]
#[case::long_macro_in_two_words("--define-macro WIDE", "total: signature")]
#[case::packed_macro("-Wp,-DOTHER,-DWIDE", "total: signature")]
#[case::forwarded_macro("-Xpreprocessor -D -Xpreprocessor WIDE", "total: signature")]
#[case::long_include("--include=flags/wide.h", "total: signature")]
#[case::forwarded_include("-Xclang -include -Xclang flags/wide.h", "total: signature")]
#[case::long_folder("--include-directory flags -include wide.h", "total: signature")]
fn a_flag_of_the_build_counts_however_it_is_written(#[case] flags: &str, #[case] verdict: &str) {
    assert_eq!(check(&built_with(flags), &[CODEC]).exits(1).verdicts(), [verdict]);
}

#[test]
fn a_flag_of_the_build_that_clang_refuses_is_named_and_the_others_count() {
    let sandbox = built_with("-msse2 -mrelaxed-simd -fno-such-flag its-value @absent.txt");
    let run = check(&sandbox, &[CODEC]).exits(1).says("`-fno-such-flag its-value -msse2 @");
    assert_eq!(run.says("absent.txt` is not used, since clang refuses it").verdicts(), ["total: signature"]);
}

#[test]
fn the_usual_flags_of_a_build_leave_a_sound_crate_passing_and_write_nothing() {
    let sandbox = built_with(
        "-O3 -g -gdwarf-4 -fPIC -ffunction-sections -fno-exceptions -fvisibility=hidden --target=wasm32 -Wall -flto \
         -x c -MD -MF a.d -Wp,-MMD,b.d --write-dependencies -save-temps -lm",
    );
    let files = || {
        Vec::from_iter(
            contents(sandbox.path("")).into_keys().filter(|it| !it.starts_with(sandbox.path(".cache"))),
        )
    };
    let before = files();
    let run = check(&sandbox, &[CODEC, "--deny-warnings"]).exits(0);
    assert_eq!((run.coverage(), run.stdout.contains("refuses"), files()), ((2, 2), false, before));
}

#[test]
fn a_file_of_flags_in_the_manifest_is_found_from_there() {
    let sandbox = built_with("");
    let settings = "[package.metadata.wasm-abi]\nclang-flags = [\"@flags/packed.txt\"]";
    sandbox.write(CODEC, manifest("codec-sys", settings));
    assert_eq!(check(&sandbox, &[CODEC]).exits(1).verdicts(), ["take: layout"]);
}

/// A crate that is sound unless its build's `flags` pack structs or widen `count`.
fn built_with(flags: &str) -> Sandbox {
    let sandbox = codec("", "i32");
    let write = |name: &str, text: &str| sandbox.write(&format!("my códec/{name}"), text);
    let widen = "#if __wasm_relaxed_simd__ || __STDC_VERSION__ == 199901\n#define WIDE\n#endif";
    let take = "struct pair { char a; long long b; };\nvoid take(struct pair *);";
    write("build.txt", &format!("c/codec.c -I include {flags}"));
    write("include/codec.h", &format!("{widen}\n{HEADER}{take}"));
    write("flags/packed.txt", "-fpack-struct");
    write("flags/wide.h", "#define WIDE");
    let functions = "fn total(it: *mut u8) -> i32; fn take(it: *mut pair);";
    write(
        "src/lib.rs",
        &format!("#[repr(C)] pub struct pair {{ a: i8, b: i64 }}\nextern \"C\" {{ {functions} }}"),
    );
    sandbox
}
