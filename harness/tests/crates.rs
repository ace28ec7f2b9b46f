//! `check` on Cargo packages. Those made here need no registry: their build scripts run the C compiler themselves.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rstest::rstest;

use crate::support::{Run, Sandbox};

const HEADER: &str = "#ifdef WIDE\ntypedef long long count;\n#else\ntypedef int count;\n#endif
    struct codec;\ncount total(struct codec *codec);\n";
/// It could not be compiled for wasm.
const SOURCE: &str =
    "#include <linux/futex.h>\n#include \"codec.h\"\nstruct codec { futex_t lock; double a, b; };
    count total(struct codec *codec) { return futex(codec->lock); }\n";

fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{rest}\n")
}

/// It compiles each file with its flags, as the `cc` crate would.
fn build_script(files: &[(&str, &str)]) -> String {
    format!(
        r#"fn main() {{
            let (target, out) = (std::env::var("TARGET").unwrap(), std::env::var("OUT_DIR").unwrap());
            for (file, flags) in {files:?} {{
                let mut cc = std::process::Command::new(std::env::var(format!("CC_{{target}}")).unwrap());
                cc.args(flags.split_whitespace()).args(["-o", &format!("{{out}}/{{}}.o", file.replace('/', "_")), "-c", file]);
                assert!(cc.status().unwrap().success());
            }}
        }}"#
    )
}

/// Puts a crate `codec-sys` into `folder`, whose `total` returns `result`. C's returns 64 bits.
fn add_codec(sandbox: &Sandbox, folder: &str, more_manifest: &str, result: &str) {
    let write = |name: &str, text: &str| sandbox.write(&format!("{folder}/{name}"), text);
    write("Cargo.toml", &manifest("codec-sys", more_manifest));
    write("build.rs", &build_script(&[("c/codec.c", "-I include -DWIDE")]));
    write("include/codec.h", HEADER);
    write("c/codec.c", SOURCE);
    write("src/lib.rs", "#[repr(C)] pub struct codec { dummy: i32 }\nmod ffi;\n");
    write(
        "src/ffi.rs",
        &format!("extern \"C\" {{\n    fn total(codec: *mut crate::codec) -> {result};\n}}\n"),
    );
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
fn a_crate_is_checked_with_its_build_flags_and_left_as_it_was() {
    let sandbox = codec("", "i64");
    let before = contents(sandbox.path("my códec"));
    let run =
        sandbox.run(&["check", CODEC, "--deny-warnings"]).exits(0).says("1 of the bindings' 1 function");
    run.says("the C side is my códec/include/codec.h").says("read as empty: linux/futex.h");
    assert_eq!(contents(sandbox.path("my códec")), before);

    sandbox
        .write("my códec/src/ffi.rs", "extern \"C\" {\n    fn total(codec: *mut crate::codec) -> i32;\n}\n");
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
fn cargo_decides_features_dependencies_and_generated_code() {
    let rest = "[features]\ndefault = [\"wide\"]\nwide = [\"types/wide\"]\n[dependencies]\ntypes = { path = \"../types\" }";
    let sandbox = codec(rest, "types::Count");
    sandbox.write("types/Cargo.toml", manifest("types", "[features]\nwide = []"));
    let types = |wide: &str| {
        format!(
            "#[cfg(feature = \"wide\")] pub type Count = {wide};\n#[cfg(not(feature = \"wide\"))] pub type Count = i32;"
        )
    };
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
        .says("choose one of its packages with --package: app, codec-sys");
    check(&sandbox, &["Cargo.toml", "--package", "codec-sys"]).exits(1);
}

#[test]
fn each_function_is_read_with_the_flags_and_macros_of_the_file_that_defines_it() {
    let sandbox = Sandbox::with("Cargo.toml", manifest("two", ""));
    sandbox.write("build.rs", build_script(&[("a.c", ""), ("b.c", "-DWIDE"), ("c.c", ""), ("d.cpp", "")]));
    sandbox.write("api.h", format!("{HEADER}count a(void), b(void), c(void);"));
    sandbox.write("a.c", "#include \"api.h\"\ncount a(void) { return 0; }");
    sandbox.write("b.c", "#include \"api.h\"\ncount b(void) { return 0; }");
    sandbox.write("c.c", "#define WIDE\n#include \"api.h\"\ncount c(void) { return 0; }");
    sandbox.write("wrapper.h", "float d(void);");
    sandbox
        .write("d.cpp", "extern \"C\" {\n#include \"wrapper.h\"\n}\nnamespace n {}\nfloat d() { return 0; }");
    sandbox
        .write("src/lib.rs", "extern \"C\" { fn a() -> i32; fn b() -> i64; fn c() -> i64; fn d() -> f64; }");
    let run = check(&sandbox, &["Cargo.toml"]).exits(1);
    assert_eq!((run.subjects("findings"), run.coverage()), (vec!["d".to_owned()], (4, 4)));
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

#[rstest]
#[case::bzip2("bzip2-sys", "0.1.13", "static", 6, &[])]
#[case::zstd("zstd-sys", "2.2.1", "experimental,seekable", 216, &[])]
#[case::libgit2("libgit2-sys", "0.19.0", "vendored", 730, &["git_credential_sign_cb", "git_refdb_mode_t"])]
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
