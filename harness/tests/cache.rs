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
fn runs_may_share_the_cache() {
    let counted = Counted::new();
    let start = || {
        let args = ["check", "ffi.rs", "--opt", "0", "--toolchain", "sh ./cc"];
        counted.0.command().args(args).stdout(Stdio::null()).spawn().unwrap()
    };
    let [mut first, mut second] = [start(), start()];
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());

    assert_eq!(counted.builds(&["ffi.rs"]), 0);
}

/// The compiler ends by limiting the size of wasm-abi's files, so the system kills it within its next write.
#[test]
#[cfg(target_os = "linux")]
fn run_that_is_killed_while_writing_leaves_no_entry() {
    const LIMIT: u64 = 100;
    let counted = Counted::new();
    let limit = format!("case \"$*\" in *probe.c*) prlimit --pid $PPID --core=0 --fsize={LIMIT};; esac");
    counted.0.script("cc", &format!("'{}' \"$@\" || exit\n{limit}", found("clang")));
    let args = ["check", "ffi.rs", "--opt", "0", "--toolchain", "sh ./cc"];
    let killed = counted.0.command().args(args).output().unwrap();
    assert_eq!(killed.status.code(), None, "this needs `prlimit`, from util-linux: {killed:?}");

    let [partial] = &counted.entries()[..] else { panic!("{:?}", counted.entries()) };
    assert_eq!(fs::metadata(partial).unwrap().len(), LIMIT);
    assert!(partial.file_name().unwrap().to_str().unwrap().starts_with(".tmp"), "{partial:?} is an entry");
    counted.compile_with("");
    assert_eq!([counted.builds(&["ffi.rs"]), counted.builds(&["ffi.rs"])], [1, 0]);
}

#[test]
fn cached_refusal_gives_the_same_report_without_a_build() {
    let sandbox = Sandbox::with("ffi.rs", "extern \"C\" { fn wide(v: Simd<i32, 8>); }");
    let count = format!("case \"$*\" in *probe.rs*) echo >> '{}';; esac", sandbox.path("builds").display());
    let rustc = sandbox.script("rc", &format!("{count}\nexec '{}' \"$@\"", found("rustc")));
    let run = || {
        let log = sandbox.write("builds", "");
        let run = sandbox.json(&["check", "ffi.rs", "--opt", "0", "--toolchain", &rustc]).exits(1);
        assert_eq!(run.verdicts(), ["wide: rejected"]);
        (run.report(), fs::read(log).unwrap().len())
    };
    let [(first, first_builds), (second, second_builds)] = [run(), run()];
    assert_eq!((first_builds > 0, second_builds), (true, 0));
    assert_eq!(first, second);
}

#[test]
fn cache_that_cannot_be_written_is_no_error() {
    let sandbox = Sandbox::with("ffi.rs", CASE);
    Run::of(sandbox.command().args(["check", "ffi.rs"]).env("WASM_ABI_CACHE", sandbox.path("ffi.rs")))
        .exits(0);
}
