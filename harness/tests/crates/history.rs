//! A verdict never depends on what was run before.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rstest::rstest;

use super::{add_c, add_crate, add_shell, check, depends_on, git, manifest};
use crate::support::{Run, Sandbox};

const STEPS: usize = 6;

/// Each file with the two texts that it may have. Any one change makes the crate wrong, and any other right again.
const EDITS: [(&str, [&str; 2]); 7] = [
    ("sys/build.txt", ["a.c -I../shared", "b.c -I../shared"]),
    ("sys/own.h", ["#define OWN 0", "#define OWN 1"]),
    ("shared/shared.h", ["#define SHARED 0", "#define SHARED 1"]),
    ("sys/src/count.rs", ["pub type Count = types::Count;", "pub type Count = types::Other;"]),
    (
        "types/src/lib.rs",
        ["pub type Count = i32; pub type Other = i64;", "pub type Count = i64; pub type Other = i32;"],
    ),
    (".cargo/config.toml", ["", "[env]\nCCC_OVERRIDE_OPTIONS = '#+-DCONFIGURED=1'"]),
    ("app/src/lib.rs", ["", "extern \"C\" { fn f() -> f32; }"]),
];

const RUNS: [&[&str]; 4] = [
    &["app/Cargo.toml"],
    &["app/Cargo.toml", "--deps"],
    &["app/Cargo.toml", "-p", "sys"],
    &["app/Cargo.toml", "-p", "sys", "--features", "unused"],
];

fn source(number: u8) -> String {
    format!(
        "#include \"own.h\"\n#include <shared.h>\n#if ({number} + OWN + SHARED + CONFIGURED) % 2\nlong long\n#else\nint\n#endif\n\
         f(void) {{ return 0; }}"
    )
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "sys", &source(0), "mod count; extern \"C\" { pub fn f() -> count::Count; }");
    sandbox.write("sys/b.c", source(1));
    sandbox.write(
        "sys/Cargo.toml",
        manifest("sys", &format!("{}\n[features]\nunused = []", depends_on(&["types"]))),
    );
    add_crate(&sandbox, "types", "", "");
    add_crate(&sandbox, "app", &depends_on(&["sys"]), "");
    EDITS.iter().for_each(|(name, texts)| _ = sandbox.write(name, texts[0]));
    sandbox
}

#[test]
fn every_edit_is_seen_even_with_an_old_time() {
    let sandbox = project();
    check(&sandbox, RUNS[0]).exits(0);
    for (count, (name, [_, text])) in EDITS.into_iter().enumerate() {
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30);
        File::open(sandbox.write(name, text)).unwrap().set_modified(long_ago).unwrap();
        assert_eq!(check(&sandbox, RUNS[0]).code, i32::from(count % 2 == 0), "after {name}");
    }
}

#[rstest]
fn a_cached_run_equals_one_without_the_cache(#[values(1, 2)] seed: u64) {
    let (sandbox, mut random) = (project(), ChaCha8Rng::seed_from_u64(seed));
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    for _ in 0..STEPS {
        for _ in 0..below(3) {
            let (name, texts) = EDITS[below(EDITS.len())];
            sandbox
                .write(name, texts[usize::from(fs::read_to_string(sandbox.path(name)).unwrap() == texts[0])]);
        }
        let args = RUNS[below(RUNS.len())];
        let (cached, fresh) = (check(&sandbox, args), check(&sandbox, &[args, &["--no-cache"]].concat()));
        assert!(cached.code < 2, "{cached:?}");
        assert_eq!((cached.code, cached.stdout), (fresh.code, fresh.stdout));
    }
}

/// The compiler sees only a copy, so no file of the user's is among those that it has read.
#[rstest]
#[case::a_neighbour("../vendor/a.c", "vendor/a.c")]
#[case::a_link("linked/a.c", "third/a.c")]
#[case::a_hidden_folder(".deps/a.c", "sys/.deps/a.c")]
#[case::a_file_of_secrets("../.env.local", ".env.local")]
fn an_edit_of_what_a_script_copies_is_seen(#[case] seen_as: &str, #[case] file: &str) {
    let sandbox = Sandbox::with("third/a.c", "");
    add_c(&sandbox, "sys", "", "extern \"C\" { fn f() -> i32; }");
    add_shell(&sandbox, "sys", &format!("cp {seen_as} a.c"));
    std::os::unix::fs::symlink("../third", sandbox.path("sys/linked")).unwrap();
    for (result, code) in [("int", 0), ("float", 1)] {
        sandbox.write(file, format!("{result} f(void) {{ return 0; }}"));
        check(&sandbox, &["sys/Cargo.toml"]).exits(code);
    }
}

#[test]
fn an_edit_that_keeps_a_files_size_and_time_is_seen() {
    let sandbox = project();
    for code in [0, 1] {
        let file = File::open(sandbox.write("sys/own.h", EDITS[1].1[code])).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        check(&sandbox, RUNS[0]).exits(code as i32);
    }
}

#[rstest]
#[case::a_neighbour("vendor", "cp ../vendor/a.c a.c")]
#[case::one_that_is_compiled("sys/node_modules/lib", "echo '#include \"node_modules/lib/a.c\"' > a.c")]
#[case::one_that_is_declared(
    "sys/node_modules/lib",
    "cp node_modules/lib/a.c .; echo cargo:rerun-if-changed=node_modules/lib"
)]
fn a_link_that_leads_elsewhere_is_seen(#[case] link: &str, #[case] commands: &str) {
    let sandbox = Sandbox::with("sys/node_modules/other", "");
    add_c(&sandbox, "sys", "", "extern \"C\" { fn f() -> i32; }");
    add_shell(&sandbox, "sys", commands);
    for result in ["int", "float"] {
        sandbox.write(&format!("{result}/a.c"), format!("{result} f(void) {{ return 0; }}"));
    }
    for (result, code) in [("float", 1), ("int", 0), ("float", 1)] {
        std::os::unix::fs::symlink(sandbox.path(result), sandbox.path(link)).unwrap();
        check(&sandbox, &["sys/Cargo.toml"]).exits(code);
        fs::remove_file(sandbox.path(link)).unwrap();
    }
}

#[test]
fn a_new_tag_is_seen() {
    let sandbox = project();
    add_shell(&sandbox, "sys", "if git describe --tags; then echo '#define OWN 1' > own.h; fi");
    git(&sandbox, "sys", "init, add -A, commit -m first");
    check(&sandbox, RUNS[0]).exits(0);
    git(&sandbox, "sys", "tag v1");
    check(&sandbox, RUNS[0]).exits(1);
}

#[test]
fn an_edit_in_a_crate_that_only_holds_the_sources_is_seen() {
    let sandbox = project();
    add_crate(&sandbox, "src", "", "pub const FOLDER: &str = env!(\"CARGO_MANIFEST_DIR\");");
    let dependencies = format!("{}\n[build-dependencies]\nsrc.path = '../src'", depends_on(&["types"]));
    sandbox.write("sys/Cargo.toml", manifest("sys", &dependencies));
    let script = fs::read_to_string(sandbox.path("sys/build.rs")).unwrap();
    let copy = "fn main() { fs::copy(format!(\"{}/own.h\", src::FOLDER), \"own.h\").unwrap();";
    sandbox.write("sys/build.rs", script.replace("fn main() {", copy));
    sandbox.write("sys/build.txt", "a.c");
    sandbox.write("sys/a.c", source(0).replace("#include <shared.h>", ""));
    for code in [0, 1] {
        sandbox.write("src/own.h", EDITS[1].1[code]);
        check(&sandbox, RUNS[0]).exits(code as i32);
    }
}

#[test]
fn an_edit_of_what_a_procedural_macro_reads_is_seen() {
    let sandbox = project();
    let read = "#[proc_macro] pub fn read(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
        std::fs::read_to_string(std::env::var(\"CARGO_MANIFEST_DIR\").unwrap() + \"/api.idl\").unwrap().parse().unwrap() }";
    add_crate(&sandbox, "idl", "[lib]\nproc-macro = true", read);
    add_crate(&sandbox, "app", &depends_on(&["sys", "idl"]), "idl::read!();");
    for (result, code) in [("i32", 0), ("f32", 1)] {
        sandbox.write("app/api.idl", format!("extern \"C\" {{ fn f() -> {result}; }}"));
        check(&sandbox, RUNS[0]).exits(code);
    }
}

#[test]
fn the_types_of_a_crate_without_symbols_are_checked_after_a_run_that_has_not_read_them() {
    let sandbox = project();
    sandbox.write("app/src/lib.rs", "#[repr(C)] pub struct Point { pub x: i32, pub y: i32 }");
    sandbox.write("api.h", "struct Point { int x; double y; };");
    check(&sandbox, RUNS[0]).exits(0);
    assert_eq!(
        check(&sandbox, &["api.h", "--bindings", "app/Cargo.toml"]).exits(1).subjects("findings"),
        ["Point"]
    );
}

#[test]
fn a_second_run_builds_nothing_unless_a_variable_has_changed() {
    let sandbox = project();
    let script = fs::read_to_string(sandbox.path("sys/build.rs")).unwrap();
    let count = format!(
        "fn main() {{ env::var(\"GITHUB_ACTIONS\").ok(); fs::write({0:?}, fs::read_to_string({0:?}).unwrap() + \"x\").unwrap();",
        sandbox.write(".cache/runs", "")
    );
    sandbox.write("sys/build.rs", script.replace("fn main() {", &count));
    let runs_after = |variable: &str| {
        Run::of(sandbox.command().args(["check", "--opt", "0", "app/Cargo.toml"]).env(variable, "1"))
            .exits(0);
        fs::read(sandbox.path(".cache/runs")).unwrap().len()
    };
    assert_eq!(["OLDPWD", "GITHUB_RUN_ID", "GITHUB_ACTIONS", "SYS_NO_VENDOR"].map(runs_after), [1, 1, 2, 3]);
}
