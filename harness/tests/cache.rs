//! The cache of builds, seen through a compiler that counts them.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use rstest::rstest;

use crate::support::{Run, Sandbox, found};

const CASE: &str = "#[repr(C)] struct Pair(u8, u64);\nextern \"C\" { fn pass(pair: Pair) -> Pair; }";

struct Counted(Sandbox);

impl Counted {
    fn new() -> Counted {
        let counted = Counted(Sandbox::with("ffi.rs", CASE));
        counted.compile_with("");
        counted
    }

    /// Rewrites the compiler under the same name and version.
    fn compile_with(&self, flags: &str) {
        let (log, clang) = (self.0.path("builds"), found("clang"));
        let count = format!("case \"$*\" in *probe.c*) echo >> '{}';; esac", log.display());
        self.0.script("cc", &format!("{count}\nexec '{clang}' \"$@\" {flags}"));
    }

    /// How many builds a run takes.
    fn builds(&self, args: &[&str]) -> usize {
        self.0.write("builds", "");
        self.0.run(&[&["check", "--opt", "0", "--toolchain", "sh ./cc"], args].concat()).exits(0);
        fs::read(self.0.path("builds")).unwrap().len()
    }

    fn entries(&self) -> Vec<PathBuf> {
        fs::read_dir(self.0.path(".cache/wasm-abi-builds")).unwrap().map(|it| it.unwrap().path()).collect()
    }
}

#[test]
fn second_run_builds_nothing_until_something_changes() {
    let counted = Counted::new();
    assert_eq!([counted.builds(&["ffi.rs"]), counted.builds(&["ffi.rs"])], [1, 0]);
    assert_eq!(counted.builds(&["ffi.rs", "--no-cache"]), 1);
    assert_eq!(counted.builds(&["ffi.rs", "--opt", "1"]), 1, "level 0 is cached, and level 1 is not");
    counted.0.write("ffi.rs", CASE.replace("u8", "u16"));
    assert_eq!(counted.builds(&["ffi.rs"]), 1);
}

#[test]
fn fault_in_a_changed_compiler_is_not_hidden() {
    let counted = Counted::new();
    let args = ["check", "ffi.rs", "--toolchain", &found("clang"), "--toolchain", "sh ./cc"];
    counted.0.run(&args).exits(0);
    counted.compile_with("-fpack-struct=1");
    assert_eq!(counted.0.json(&args).exits(1).verdicts(), ["pass: layout"]);
}

#[test]
fn fault_in_a_changed_include_is_not_hidden() {
    let sandbox = Sandbox::with("api.h", "#include \"types.h\"\nvoid take(Count count);");
    sandbox.write("ffi.rs", "extern \"C\" { pub fn take(count: i32); }");
    for (definition, code) in [("int", 0), ("long long", 1)] {
        sandbox.write("types.h", format!("typedef {definition} Count;"));
        sandbox.run(&["check", "api.h", "--bindings", "ffi.rs", "--opt", "0"]).exits(code);
    }
}

#[rstest]
#[case::emptied(|entry: &mut Vec<u8>| entry.clear())]
#[case::cut(|entry: &mut Vec<u8>| entry.truncate(100))]
#[case::one_bit(|entry: &mut Vec<u8>| entry[200] ^= 1)]
fn damaged_entry_is_rebuilt(#[case] damage: fn(&mut Vec<u8>)) {
    let counted = Counted::new();
    counted.builds(&["ffi.rs"]);
    for path in counted.entries() {
        let mut entry = fs::read(&path).unwrap();
        damage(&mut entry);
        fs::write(path, entry).unwrap();
    }
    assert_eq!([counted.builds(&["ffi.rs"]), counted.builds(&["ffi.rs"])], [1, 0]);
}

#[test]
fn runs_may_share_the_cache_and_one_may_be_killed() {
    let counted = Counted::new();
    let start = || {
        let args = ["check", "ffi.rs", "--opt", "0", "--toolchain", "sh ./cc"];
        counted.0.command().args(args).stdout(Stdio::null()).spawn().unwrap()
    };
    let [mut first, mut second, mut killed] = [start(), start(), start()];
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    counted.0.write(".cache/wasm-abi-builds/.tmp-half-written", "\0asm");
    assert_eq!(counted.builds(&["ffi.rs"]), 0);
}

#[test]
fn cached_refusal_gives_the_same_report() {
    let sandbox = Sandbox::with("ffi.rs", "extern \"C\" { fn wide(v: Simd<i32, 8>); }");
    let report = || sandbox.json(&["check", "ffi.rs", "--opt", "0"]).exits(1).report();
    assert_eq!(report(), report());
}

#[test]
fn cache_that_cannot_be_written_is_no_error() {
    let sandbox = Sandbox::with("ffi.rs", CASE);
    Run::of(sandbox.command().args(["check", "ffi.rs"]).env("WASM_ABI_CACHE", sandbox.path("ffi.rs")))
        .exits(0);
}
