//! The cache of builds: a second run builds nothing, and gives the verdict of an uncached one.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rstest::rstest;

use crate::support::{Run, Sandbox, extra, found};

const CASE: &str = include_str!("inputs/pair/ffi.rs");
const HEADER: &str = include_str!("inputs/pair/api.h");
const BINDINGS: &str = include_str!("inputs/pair/api.rs");

const ON_CASES: &[&str] = &["ffi.rs"];
const ON_HEADER: &[&str] = &["api.h", "--bindings", "api.rs"];

struct Project(Sandbox);

impl Project {
    fn new() -> Project {
        let sandbox = Sandbox::with("ffi.rs", CASE);
        sandbox.write("api.h", HEADER);
        sandbox.write("api.rs", BINDINGS);
        Project(sandbox)
    }

    fn check(&self, inputs: &[&str], toolchains: &[&str]) -> Command {
        let mut command = self.0.command();
        command.args(["check", "--format", "json", "--opt", "0"]);
        command.args(toolchains.iter().flat_map(|it| ["--toolchain", it])).args(inputs);
        command
    }

    /// How many builds of a passing run go into the cache. Each is a new file.
    fn stored_by(&self, command: &mut Command) -> usize {
        let files = || HashSet::<_>::from_iter(self.entries().iter().map(|it| it.metadata().unwrap().ino()));
        let before = files();
        Run::of(command).exits(0);
        files().difference(&before).count()
    }

    /// The same, for clang alone.
    fn builds(&self, args: &[&str]) -> usize {
        self.stored_by(&mut self.check(args, &[&found("clang")]))
    }

    fn entries(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.0.path(".cache/wasm-abi-builds")).into_iter().flatten();
        entries.map(|it| it.unwrap().path()).collect()
    }
}

#[test]
fn second_run_builds_nothing_until_something_changes() {
    let project = Project::new();
    assert_eq!(project.builds(&["ffi.rs", "--no-cache"]), 0);
    Run::of(&mut project.check(&["ffi.rs", "--no-cache"], &[])).exits(0);
    assert!(!project.0.path(".cache").exists());
    assert_eq!([project.builds(ON_CASES), project.builds(ON_CASES)], [1, 0]);
    assert_eq!(project.builds(&["ffi.rs", "--opt", "1"]), 1, "level 0 is cached, and level 1 is not");
    project.0.write("ffi.rs", CASE.replace("u8", "u16"));
    assert_eq!(project.builds(ON_CASES), 1);
}

#[rstest]
fn both_compilers_are_cached(#[values(ON_CASES, ON_HEADER)] inputs: &[&str]) {
    let project = Project::new();
    let stored = |toolchains: &[&str]| project.stored_by(&mut project.check(inputs, toolchains));
    let (clang, rustc) = (found("clang"), found("rustc"));
    assert!(stored(&[&clang, &rustc]) >= 2);
    assert_eq!(stored(&[&clang, &rustc]), 0);
    assert!(stored(&[&format!("{clang} -fwrapv"), &rustc]) > 0);
    assert!(stored(&[&clang, &format!("{rustc} -Cforce-frame-pointers")]) > 0);
}

/// glibc's loader logs each program that starts. A wrapper could not count them, since it turns the cache off.
#[rstest]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_cached_run_starts_no_compiler(#[values(false, true)] are_named: bool) {
    let (project, named) = (Project::new(), [found("clang"), found("rustc")]);
    let mut check = project.check(ON_CASES, &if are_named { vec![&*named[0], &*named[1]] } else { vec![] });
    check.env("LD_DEBUG", "libs").env("LD_DEBUG_OUTPUT", project.0.path("logs/process"));
    let mut started = || {
        let logs = project.0.path("logs");
        fs::create_dir(&logs).unwrap();
        Run::of(&mut check).exits(0);
        let text = String::from_iter(
            logs.read_dir().unwrap().map(|it| fs::read_to_string(it.unwrap().path()).unwrap()),
        );
        fs::remove_dir_all(logs).unwrap();
        let programs = Vec::from_iter(text.lines().filter_map(|it| it.split_once("initialize program: ")));
        ["/clang", "/rustc"].map(|name| programs.iter().filter(|(_, program)| program.contains(name)).count())
    };
    assert!(started().iter().all(|&count| count > 1));
    assert_eq!(started(), [0, 0]);
}

#[test]
fn rustc_is_asked_again_when_a_variable_may_change_its_answer() {
    let project = Project::new();
    let mut check = project.check(ON_CASES, &[&found("rustc")]);
    Run::of(&mut check).exits(0);
    Run::of(check.env("RUSTC_OVERRIDE_VERSION_STRING", "9.9.9")).exits(2).says("says that it is rustc 9.9.9");
}

#[test]
fn what_a_wrapper_says_of_itself_is_not_remembered() {
    let project = Project::new();
    let wrapper = project.0.script("compiler", &format!("exec '{}' $MORE \"$@\"", found("rustc")));
    let mut check = project.check(ON_CASES, &[&wrapper]);
    Run::of(&mut check).exits(0);
    Run::of(check.env("MORE", "--sysroot=/absent")).exits(2).says("has no library for");
}

#[test]
#[ignore = "needs Zig"]
fn zig_is_cached() {
    let project = Project::new();
    for zig in ["0.14.0", "0.17.1"].map(|version| extra(&format!("zig-{version}/ziglang/zig"))) {
        let stored = || project.stored_by(&mut project.check(ON_CASES, &[&zig, &format!("env {zig}")]));
        assert_eq!([stored(), stored()], [1, 0]);
    }
}

#[test]
#[ignore = "needs rustup"]
fn rustups_proxy_is_cached_unless_it_leads_to_a_wrapper() {
    let (project, rustc) = (Project::new(), found("rustc"));
    let sysroot = Run::of(Command::new(&rustc).args(["--print", "sysroot"])).exits(0).stdout;
    project.0.script("rustup/toolchains/wrapped/bin/rustc", &format!("exec '{rustc}' \"$@\""));
    symlink(sysroot.trim(), project.0.path("rustup/toolchains/linked")).unwrap();
    let stored = |toolchain: &str| {
        let proxy = format!("rustc +{toolchain}");
        let mut command = project.check(ON_CASES, &[&proxy, &format!("env {}", found("clang"))]);
        project.stored_by(command.env("RUSTUP_HOME", project.0.path("rustup")))
    };
    assert_eq!([stored("wrapped"), stored("linked"), stored("linked")], [0, 1, 0]);
}

/// clang reads `clang.cfg` by itself, from its own folder or from this one.
#[rstest]
fn fault_in_a_changed_configuration_is_not_hidden(#[values(ON_CASES, ON_HEADER)] inputs: &[&str]) {
    let project = Project::new();
    project.0.write("etc/clang.cfg", "@more.cfg");
    let clang = format!("{} --config-user-dir={}", found("clang"), project.0.path("etc").display());
    let check = || project.check(inputs, &[&clang, &found("rustc")]);
    project.0.write("etc/more.cfg", "");
    assert!(project.stored_by(&mut check()) > 0);
    project.0.write("etc/more.cfg", "-fpack-struct");
    assert_eq!(Run::of(&mut check()).exits(1).verdicts(), ["pass: layout"]);
}

/// The copy stands for a clang whose folder the user can write to.
#[rstest]
#[case::configuration("clang.cfg", "-fpack-struct", 1, "layout")]
#[case::linker("wasm-ld", "#!/bin/sh\necho 'error: another linker'; exit 1", 2, "another linker")]
fn a_file_that_appears_beside_clang_is_noticed(
    #[case] name: &str,
    #[case] text: &str,
    #[case] code: i32,
    #[case] said: &str,
    #[values(false, true)] is_behind_a_link: bool,
) {
    let project = Project::new();
    let (clang, linker) = (fs::canonicalize(found("clang")).unwrap(), PathBuf::from(found("wasm linker")));
    let copy = project.0.write("llvm/bin/clang", "");
    fs::copy(&clang, &copy).unwrap();
    symlink(clang.ancestors().nth(2).unwrap().join("lib"), project.0.path("llvm/lib")).unwrap();
    let path = format!("{}:{}", linker.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut check = project.check(ON_CASES, &[copy.to_str().unwrap(), &found("rustc")]);
    // Debian's clang looks for a linker with a version in its name.
    let name = format!("llvm/bin/{}", name.replace("wasm-ld", linker.file_name().unwrap().to_str().unwrap()));
    if is_behind_a_link {
        symlink(project.0.path("later"), project.0.path(&name)).unwrap();
    }
    Run::of(check.env("PATH", path)).exits(0);

    let file = project.0.write(&name, text);
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
    Run::of(&mut check).exits(code).says(said);
}

#[test]
fn fault_in_a_file_that_a_configuration_includes_is_not_hidden() {
    let project = Project::new();
    let first = project.0.write("first.h", "#include \"second.h\"");
    project.0.write("etc/clang.cfg", format!("-include {}", first.display()));
    let clang = format!("{} --config-user-dir={}", found("clang"), project.0.path("etc").display());
    for (text, code) in [("", 0), ("#pragma pack(1)", 1)] {
        project.0.write("second.h", text);
        Run::of(&mut project.check(ON_CASES, &[&clang, &found("rustc")])).exits(code);
    }
}

/// The fault is an edit of the source, which no dry run shows.
#[rstest]
fn fault_behind_a_wrapper_is_not_hidden(
    #[values(("clang", "1s/^/_Pragma(\"pack(1)\") /"), ("rustc", "s/repr(C)/repr(C, packed)/"))] planted: (
        &str,
        &str,
    ),
    #[values(ON_CASES, ON_HEADER)] inputs: &[&str],
    #[values("variable", "inner wrapper")] through: &str,
) {
    let (project, (name, edit)) = (Project::new(), planted);
    let inner = |edit: &str| {
        let plant = format!("case \"$*\" in *' probe.'*) sed -i \"${{EDIT:-}}\"'{edit}' probe.[cr]*;; esac");
        project.0.script("inner", &format!("{plant}\nexec '{}' \"$@\"", found(name)))
    };
    let outer = project.0.script("outer", &format!("exec {} \"$@\"", inner("")));
    let mut check = project.check(inputs, &[&outer, &found(if name == "clang" { "rustc" } else { "clang" })]);
    Run::of(&mut check).exits(0);
    match through {
        "variable" => drop(check.env("EDIT", edit)),
        _ => drop(inner(edit)),
    }
    assert_eq!(Run::of(&mut check).exits(1).verdicts(), ["pass: layout"]);
}

#[test]
fn linker_that_is_a_script_runs_every_time() {
    let project = Project::new();
    let linker = project.0.path("bin/wasm-ld");
    project.0.script("bin/wasm-ld", &format!("exec '{}' \"$@\" $MORE", found("wasm linker")));
    let clang = format!("{} -fuse-ld={}", found("clang"), linker.display());
    Run::of(&mut project.check(ON_CASES, &[&clang])).exits(0);
    Run::of(project.check(ON_CASES, &[&clang]).env("MORE", "--no-such-option"))
        .exits(2)
        .says("no-such-option");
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
    let project = Project::new();
    project.builds(ON_CASES);
    for path in project.entries() {
        let mut entry = fs::read(&path).unwrap();
        damage(&mut entry);
        fs::write(path, entry).unwrap();
    }
    assert_eq!([project.builds(ON_CASES), project.builds(ON_CASES)], [1, 0]);
}

#[test]
fn runs_may_share_the_cache() {
    let project = Project::new();
    let start = || project.check(ON_CASES, &[&found("clang")]).stdout(Stdio::null()).spawn().unwrap();
    let [mut first, mut second] = [start(), start()];
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());

    assert_eq!(project.builds(ON_CASES), 0);
}

#[test]
fn cached_refusal_gives_the_same_report_without_a_build() {
    let project = Project::new();
    project.0.write("ffi.rs", "extern \"C\" { fn wide(v: Simd<i32, 8>); }");
    let run = || {
        let run = Run::of(&mut project.check(ON_CASES, &[])).exits(1);
        assert_eq!(run.verdicts(), ["wide: rejected"]);
        let entries =
            project.entries().into_iter().map(|it| (it.metadata().unwrap().ino(), fs::read(it).unwrap()));
        (run.report(), HashSet::<_>::from_iter(entries))
    };
    let first = run();
    assert!(first.1.iter().any(|(_, entry)| String::from_utf8_lossy(entry).contains("\"message\"")));
    assert!(first == run());
}

#[test]
fn cache_that_cannot_be_written_is_no_error() {
    let sandbox = Sandbox::with("ffi.rs", CASE);
    Run::of(sandbox.command().args(["check", "ffi.rs"]).env("WASM_ABI_CACHE", sandbox.path("ffi.rs")))
        .exits(0);
}

#[rstest]
#[case::machine_code("wasm-abi-code")]
#[case::libclangs_answers("wasm-abi-bindings")]
fn other_work_is_done_once_and_again_after_a_change_or_damage(#[case] folder: &str) {
    let project = Project::new();
    let entries = || {
        let entries = fs::read_dir(project.0.path(".cache").join(folder)).unwrap().flatten();
        HashSet::<_>::from_iter(entries.map(|it| (it.path(), it.metadata().unwrap().ino())))
    };
    let check = || Run::of(&mut project.check(&["api.h"], &[]));
    check().exits(0);
    let first = entries();
    check().exits(0);
    assert_eq!(entries(), first);

    for (path, _) in &first {
        let mut bytes = fs::read(path).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(path, bytes).unwrap();
    }
    check().exits(0);
    assert!(entries().is_disjoint(&first), "each damaged entry is replaced");

    project.0.write("api.h", "union Pair { int a; unsigned b; };\nvoid pass(union Pair pair);");
    assert_eq!(check().exits(1).subjects("findings"), ["pass"]);
}
