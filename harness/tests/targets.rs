//! `--target`, and the libraries that are built for it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rstest::rstest;

use crate::support::{Run, Sandbox, extra, found};

pub const WASIP1: &str = "wasm32-wasip1";
pub const WASIP2: &str = "wasm32-wasip2";
pub const THREADS: &str = "wasm32-wasip1-threads";
pub const UNKNOWN: &str = "wasm32-unknown-unknown";
pub const EMSCRIPTEN: &str = "wasm32-unknown-emscripten";
pub const WASM64: &str = "wasm64-unknown-unknown";

const KNOWN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cases/known.toml");
const POINT: &str = include_str!("inputs/point_of_usize.rs");

/// A library takes long to build, so the tests share them.
fn shared_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("libraries")
}

/// The command with `--format json`, and without a cache of probes.
pub fn command(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.command();
    command.env("WASM_ABI_CACHE", shared_cache()).args(&args[..1]).args(["--format", "json"]);
    command.args((args[0] == "check").then_some("--no-cache")).args(&args[1..]);
    command
}

pub fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    Run::of(&mut command(sandbox, args))
}

fn has_memory64(module: &Path) -> bool {
    let types = wasmparser::validate(&fs::read(module).unwrap()).unwrap();
    types.as_ref().memory_at(0).memory64
}

#[rstest]
fn the_built_in_cases_pass(#[values(WASIP1, WASIP2, THREADS, EMSCRIPTEN, WASM64)] target: &str) {
    let sandbox = Sandbox::new();
    let run = run(&sandbox, &["check", "--target", target, "--keep", "kept", "--deny-warnings"]).exits(0);
    assert_eq!(run.report()["target"], target);
    // clang passes a pointer to the union, and on wasm64 that shows in the signature.
    let known = format!("Word: {}", if target == WASM64 { "signature" } else { "value" });
    assert!(run.verdicts().contains(&known), "rustc's known faults show on every target");

    let builds = fs::read_dir(sandbox.path("kept")).unwrap().map(|entry| entry.unwrap().path());
    let builds: Vec<_> = builds.filter(|folder| folder.join("probe.wasm").exists()).collect();
    assert!(builds.len() >= 4, "{builds:?}");
    for folder in builds {
        assert!(
            fs::read_to_string(folder.join("build.sh")).unwrap().contains(&format!("--target={target} "))
        );
        assert_eq!(has_memory64(&folder.join("probe.wasm")), target == WASM64);
    }
}

#[rstest]
fn a_search_finds_only_what_is_known(#[values(WASIP1, WASIP2, THREADS, EMSCRIPTEN, WASM64)] target: &str) {
    let run = run(&Sandbox::new(), &["search", "--target", target, "--count", "20", "--opt", "0"]).exits(0);
    assert_eq!(run.report()["target"], target);
    assert!(run.report()["summary"]["checks"].as_u64().unwrap() > 100, "{run:?}");
}

/// A pointer that is displaced traps, and on wasm64 a union that is passed by value is shorter than its pointer.
#[test]
fn a_known_fault_covers_the_variadic_arguments_that_it_displaces() {
    let cases = r#"#[repr(C)] struct Pair(i32, i32);
        #[repr(C)] union Word { a: i32, b: i32 }
        extern "C" {
            #[variadic(i32, BitInt<128>, i32, Pair)] fn wide(a: i32, ...);
            #[variadic(i64, Word, i32)] fn word(a: i32, ...);
        }"#;
    let run =
        run(&Sandbox::with("ffi.rs", cases), &["check", "ffi.rs", "--target", WASM64, "--known", KNOWN]);
    assert_eq!(run.exits(0).subjects("findings"), ["wide", "word"]);
}

#[rstest]
#[case(EMSCRIPTEN, &["log: value"])]
#[case(WASIP1, &[])]
fn clang_misreads_a_realigned_long_double_on_emscripten_alone(#[case] target: &str, #[case] found: &[&str]) {
    let cases = r#"#[repr(C, align(16))] struct Wide(f128);
        extern "C" { #[variadic(i32, Wide)] fn log(a: i32, ...); }"#;
    let args = ["check", "ffi.rs", "--target", target, "--known", KNOWN];
    assert_eq!(run(&Sandbox::with("ffi.rs", cases), &args).exits(0).verdicts(), found);
}

/// The pointer takes four bytes of the caller's frame, which moves the buffer to an odd multiple of 8.
#[rstest]
fn a_realigned_long_double_is_returned_at_the_alignment_of_a_long_double(
    #[values("#[repr(C, align(16))] struct Wide(f128);", "#[repr(C)] struct Wide([i128; 0], f128);")]
    ty: &str,
) {
    let cases = format!(r#"{ty} extern "C" {{ fn take(callback: extern "C" fn() -> Wide); }}"#);
    let run = run(&Sandbox::with("ffi.rs", cases), &["check", "ffi.rs", "--target", EMSCRIPTEN]).exits(0);
    assert_eq!(run.verdicts(), [""; 0]);
}

#[rstest]
#[case(UNKNOWN, "struct S(u8, f128, usize);", [0, 16, 32], "(i32 i32)")]
#[case(WASIP2, "struct S(u8, f128, usize);", [0, 16, 32], "(i32 i32)")]
#[case(THREADS, "struct S(u8, f128, usize);", [0, 16, 32], "(i32 i32)")]
#[case(EMSCRIPTEN, "struct S(u8, f128, usize);", [0, 8, 24], "(i32 i32)")]
#[case(EMSCRIPTEN, "struct S(u8, i128, usize);", [0, 16, 32], "(i32 i32)")]
#[case(WASM64, "struct S(u8, c_long, u8);", [0, 8, 16], "(i64 i64)")]
fn explain_shows_the_targets_layout(
    #[case] target: &str,
    #[case] ty: &str,
    #[case] offsets: [u64; 3],
    #[case] params: &str,
) {
    let report = run(&Sandbox::new(), &["explain", "--target", target, ty]).exits(0).report();
    assert_eq!(report["target"], target);
    assert_eq!([0, 1, 2].map(|field| report["layout"]["fields"][field]["offset"].as_u64().unwrap()), offsets);
    for compiler in [0, 1] {
        assert!(report["compilers"][compiler]["wasm_type"].as_str().unwrap().contains(params), "{report}");
    }
}

#[test]
fn a_fault_in_the_upper_half_of_a_pointer_shows_on_wasm64() {
    let sandbox = Sandbox::with("ffi.rs", "extern \"C\" { fn keep(p: usize); }");
    let truncate =
        r"[ ! -f probe.c ] || { sed 's/= a0;/= (unsigned)a0;/' probe.c >edited; mv edited probe.c; }";
    let clang = sandbox.script("cc", &format!("{truncate}\nexec {} \"$@\"", found("clang")));
    let check = |target| run(&sandbox, &["check", "ffi.rs", "--toolchain", &clang, "--target", target]);
    check(UNKNOWN).exits(0);
    assert_eq!(check(WASM64).exits(1).verdicts(), ["keep: value"]);
}

#[test]
fn the_default_is_one_target_and_builds_no_library() {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    let report = sandbox.json(&["check", "ffi.rs", "--keep", "kept", "--deny-warnings"]).exits(0).report();
    let flag = format!("--target={} ", report["target"].as_str().unwrap());
    for folder in fs::read_dir(sandbox.path("kept")).unwrap() {
        assert!(fs::read_to_string(folder.unwrap().path().join("build.sh")).unwrap().contains(&flag));
    }
    assert!(!sandbox.path(".cache/wasm-abi-libraries").exists());
    assert_eq!(sandbox.json(&["doctor"]).report()["target"], report["target"]);
}

#[rstest]
fn one_compilers_own_target_is_the_target_of_all(
    #[values(WASM64, WASIP2, THREADS)] target: &str,
    #[values("rustc", "clang", "wrapper")] chooser: &str,
) {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    let [first, second] = match chooser {
        "rustc" => [found("clang"), format!("{} --target {target}", found("rustc"))],
        "clang" => [format!("{} --target={target}", found("clang")), found("rustc")],
        _ => [
            sandbox.script("cc", &format!("exec {} --target={target} \"$@\"", found("clang"))),
            found("rustc"),
        ],
    };
    let args =
        ["check", "ffi.rs", "--opt", "0", "--deny-warnings", "--toolchain", &first, "--toolchain", &second];
    assert_eq!(run(&sandbox, &args).exits(0).report()["target"], target);
}

#[rstest]
fn a_miscompilation_shows_on_its_own_target_alone(
    #[values((WASIP2, "*wasip2*"), (THREADS, "*-threads*"))] faulty: (&str, &str),
    #[values(WASIP2, THREADS)] target: &str,
) {
    let sandbox = Sandbox::with("ffi.rs", "extern \"C\" { fn keep(x: u32); }");
    let truncate = r"[ ! -f probe.c ] || { sed 's/= a0;/= (short)a0;/' probe.c >edited; mv edited probe.c; }";
    let body = format!("case $* in {}) {truncate} ;; esac\nexec {} \"$@\"", faulty.1, found("clang"));
    let run =
        run(&sandbox, &["check", "ffi.rs", "--toolchain", &sandbox.script("cc", &body), "--target", target]);
    let is_faulty = target == faulty.0;
    assert_eq!(run.exits(is_faulty.into()).verdicts(), Vec::from_iter(is_faulty.then_some("keep: value")));
}

#[rstest]
fn a_linker_flag_counts_where_the_driver_does_not_link(#[values(WASIP2, THREADS)] target: &str) {
    let clang = format!("{} -Wl,--no-such-flag", found("clang"));
    let run =
        run(&Sandbox::with("ffi.rs", POINT), &["check", "ffi.rs", "--toolchain", &clang, "--target", target]);
    run.exits(2).says("unknown argument: --no-such-flag");
}

#[rstest]
#[case(WASIP1, "p1")]
#[case(THREADS, "p1")]
#[case(WASIP2, "p2")]
fn a_case_file_sees_the_version_of_wasi(#[case] target: &str, #[case] version: &str) {
    let cases = r#"#[repr(C)] union Word { a: i32, b: u32 }
        extern "C" {
            fn p1(#[cfg(all(target_os = "wasi", target_env = "p1"))] word: Word);
            fn p2(#[cfg(all(target_os = "wasi", target_env = "p2"))] word: Word);
        }"#;
    let run = run(&Sandbox::with("ffi.rs", cases), &["check", "ffi.rs", "--opt", "0", "--target", target]);
    assert_eq!(run.exits(1).subjects("findings"), [version]);
}

#[test]
fn two_targets_are_a_warning_if_they_have_one_abi_and_otherwise_an_error() {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    let check = |second: &str, more: &[&str]| {
        let [first, second] = [WASIP1, second].map(|target| format!("{} --target={target}", found("clang")));
        run(&sandbox, &[&["check", "ffi.rs", "--toolchain", &first, "--toolchain", &second], more].concat())
    };
    let warning = check(UNKNOWN, &[]).exits(0).report()["warnings"][0]["message"].to_string();
    assert!(warning.contains(&format!("builds for {WASIP1}")) && warning.contains(UNKNOWN), "{warning}");
    check(UNKNOWN, &["--target", WASIP1]).exits(2).says("but the run is for wasm32-wasip1");
    check(WASM64, &[]).exits(2).says("compiles for wasm64");
}

#[test]
fn an_unknown_target_is_refused_with_the_list() {
    Sandbox::new().run(&["check", "--target", "wasm32-wasi"]).exits(2).says(EMSCRIPTEN);
}

#[test]
fn doctor_shows_which_targets_are_ready() {
    let sandbox = Sandbox::new();
    let states = |command: &mut Command| {
        let report = Run::of(command.args(["doctor", "--format", "json"])).exits(0).report();
        [0, 1, 2, 3, 4, 5]
            .map(|n| format!("{} {}", report["targets"][n]["triple"], report["targets"][n]["status"]))
    };
    let state = |triple, status| format!("{triple:?} {status:?}");
    assert_eq!(
        states(&mut sandbox.command()),
        [WASIP1, UNKNOWN, EMSCRIPTEN, WASM64, WASIP2, THREADS].map(|it| state(it, "ready"))
    );
    assert!(!sandbox.path(".cache/wasm-abi-libraries").exists(), "doctor builds nothing");

    fs::create_dir_all(sandbox.path("rust/lib/rustlib/wasm32-unknown-unknown/lib")).unwrap();
    let libraries = sandbox.path("rust/lib/rustlib/host/lib");
    sandbox
        .script("rustc", &format!("[ $1 = --version ] && echo rustc 1.96.0 || echo {}", libraries.display()));
    let without_sources = || {
        let mut command = sandbox.command();
        command.env("RUSTC", sandbox.path("rustc"));
        command
    };
    let [wasip1, unknown, ..] = states(&mut without_sources());
    assert_eq!([wasip1, unknown], [state(WASIP1, "missing"), state(UNKNOWN, "ready")]);
    Run::of(without_sources().args(["check", "--target", WASM64]))
        .exits(2)
        .says("has no library for wasm64-unknown-unknown, and no rust-src")
        .says("rustup component add rust-src");
}

/// A rustc that copies the library's crates in place of compiling them, and logs each. `before` runs first.
fn copying_rustc(sandbox: &Sandbox, before: &str) -> String {
    run(sandbox, &["check", "ffi.rs", "--target", WASM64, "--keep", "kept"]).exits(0);
    let scripts = fs::read_dir(sandbox.path("kept")).unwrap().map(|it| it.unwrap().path().join("build.sh"));
    let words: Vec<_> =
        scripts.flat_map(|it| shlex::split(&fs::read_to_string(it).unwrap()).unwrap()).collect();
    let library = words.iter().find_map(|word| word.strip_prefix("-L")).unwrap();
    let (log, rustc) = (sandbox.path("log"), found("rustc"));
    let body = format!(
        r#"for word; do
    case $word in --crate-name=*) name=${{word#*=}} ;; esac
    [ "$previous" = --out-dir ] && out=$word
    previous=$word
done
[ -n "$out" ] || exec {rustc} "$@"
echo $name >>{log:?}
{before}
cp {library:?}/lib$name.rmeta "$out""#
    );
    sandbox.script("compiler", &body)
}

fn library_folders(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.path(".cache/wasm-abi-libraries")).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
}

#[test]
fn runs_that_race_build_the_library_once() {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    let rustc = copying_rustc(&sandbox, "sleep 0.3");
    let args = ["check", "ffi.rs", "--opt", "0", "--target", WASM64, "--toolchain", &rustc];
    let runs = [(); 3].map(|()| sandbox.command().args(args).stdout(Stdio::null()).spawn().unwrap());
    assert_eq!(runs.map(|mut run| run.wait().unwrap().code()), [Some(0); 3]);
    sandbox.run(&args).exits(0);
    assert_eq!(fs::read_to_string(sandbox.path("log")).unwrap(), "core\ncompiler_builtins\nalloc\nstd\n");
}

#[test]
fn a_library_that_was_interrupted_or_damaged_is_built_again() {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    let fatal = sandbox.write("fatal", "");
    let rustc = copying_rustc(&sandbox, &format!("[ $name = alloc ] && rm {fatal:?} && kill -KILL $PPID"));
    let args = ["check", "ffi.rs", "--no-cache", "--opt", "0", "--target", WASM64, "--toolchain", &rustc];
    assert_eq!(sandbox.command().args(args).output().unwrap().status.code(), None);
    sandbox.run(&args).exits(0);
    let [library] = &library_folders(&sandbox)[..] else { panic!("there is not one library") };
    assert!(!library.join("drafts").exists());

    fs::write(library.join("libcore.rmeta"), "").unwrap();
    sandbox.run(&args).exits(0);
    assert_eq!(fs::read_to_string(sandbox.path("log")).unwrap().matches("core").count(), 3);
}

#[test]
fn without_a_cache_that_can_be_written_each_run_builds_the_library() {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    let rustc = copying_rustc(&sandbox, "");
    let mut check = sandbox.command();
    check.args(["check", "ffi.rs", "--opt", "0", "--target", WASM64, "--toolchain", &rustc]);
    for _ in 0..2 {
        Run::of(check.env("WASM_ABI_CACHE", sandbox.path("ffi.rs"))).exits(0);
    }
    assert_eq!(fs::read_to_string(sandbox.path("log")).unwrap().matches("core").count(), 2);
}

#[test]
fn a_library_that_does_not_build_is_an_error() {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    let rustc = copying_rustc(&sandbox, "echo 'error: no room' >&2; exit 1");
    let run = sandbox.run(&["check", "ffi.rs", "--target", WASM64, "--toolchain", &rustc]);
    run.exits(2).says("cannot build `core` from rust-src").says("no room");
}

/// Behaves as Emscripten 6 does, around the discovered clang, except that like older releases it does not quote
/// the command that it shows. Returns the folder that holds `emcc`.
pub fn emscripten(sandbox: &Sandbox) -> PathBuf {
    let clang = sandbox.script("emsdk/upstream/bin/clang-99", &format!("exec {} \"$@\"", found("clang")));
    let sysroot = sandbox.path("emsdk/upstream/emscripten/cache/sysroot");
    fs::create_dir_all(sysroot.join("include/compat")).unwrap();
    let body = format!(
        r#"bits=32 flags=
for word in "$@" $EMCC_CFLAGS; do
    case $word in
    --version) echo 'emcc (Emscripten gcc/clang-like replacement + linker emulating GNU ld) 6.0.5'; exit ;;
    -sMEMORY64) bits=64 ;;
    -s*) echo "emcc: warning: linker setting ignored during compilation: '${{word#-s}}' [-Wunused]" >&2 ;;
    @*) flags="$flags $(cat "${{word#@}}")" ;;
    *) flags="$flags $word" ;;
    esac
done
own="-target wasm$bits-unknown-emscripten -fignore-exceptions -mllvm -enable-emscripten-sjlj --sysroot={} \
    -Xclang -iwithsysroot/include/compat"
case "$flags " in
*' --cflags '*) echo "$own"; exit ;;
*' -v '*) echo " {clang} $own$flags" >&2 ;;
esac
exec {clang} $own $flags"#,
        sysroot.display()
    );
    sandbox.script("emsdk/upstream/emscripten/emcc", &body);
    sandbox.path("emsdk/upstream/emscripten")
}

/// Each way to give `emcc` a flag that changes a layout.
fn assert_flags_reach_clang(sandbox: &Sandbox, emcc: &str) {
    sandbox.write("ffi.rs", "#[repr(C)] struct S(u8, f128);\nextern \"C\" { fn f(s: S); }");
    sandbox.write("flags.txt", "-fpack-struct");
    sandbox.write("pack.h", "#pragma pack(1)\n");
    sandbox.write("pragma.h", "_Pragma(PACK)\n");
    let check = |flags: &str, variable: &str| {
        let mut command = sandbox.command();
        command.args(["check", "ffi.rs", "--opt", "0", "--format", "json", "--toolchain"]);
        command.args([&format!("{emcc} {flags}"), "--toolchain", &found("rustc")]);
        Run::of(command.env("EMCC_CFLAGS", variable))
    };
    assert_eq!(check("-pthread -O2 -sASSERTIONS", "").exits(0).report()["target"], EMSCRIPTEN);
    for (flags, variable, shown) in [
        ("-fpack-struct", "", "(emcc -fpack-struct)"),
        ("-fpack-struct -sASSERTIONS", "", "-sASSERTIONS; not used: ASSERTIONS)"),
        ("", "-fpack-struct", "(emcc -fpack-struct)"),
        ("@flags.txt", "", "(emcc @flags.txt)"),
        ("-include pack.h", "", "(emcc -include pack.h)"),
        (r#"'-DPACK="pack(1)"' -include pragma.h"#, "", "pragma.h)"),
    ] {
        assert_eq!(check(flags, variable).exits(1).says(shown).verdicts(), ["f: layout"], "{flags}");
    }
    check("-sMEMORY64", "").exits(2).says("compiles for wasm64-unknown-emscripten");
    check("-fno-such-flag", "").exits(2).says("-fno-such-flag");
}

#[test]
fn emcc_is_a_toolchain_with_its_own_target_and_flags() {
    let sandbox = Sandbox::new();
    let emcc = emscripten(&sandbox).join("emcc").display().to_string();
    assert_flags_reach_clang(&sandbox, &emcc);
    run(&sandbox, &["check", "--toolchain", &emcc, "--target", WASM64])
        .exits(2)
        .says("but the run is for wasm64");
}

#[test]
#[ignore = "needs Emscripten"]
fn flags_reach_the_clang_of_the_real_emscripten() {
    let bin = extra("emscripten/bin");
    let path = format!("PATH={bin}:{}", std::env::var("PATH").unwrap());
    assert_flags_reach_clang(&Sandbox::new(), &shlex::try_join(["env", &path, "emcc"]).unwrap());
}

#[test]
fn an_emcc_that_hides_its_command_is_refused() {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    let body = format!(
        "[ \"$1\" = --version ] && echo 'emcc (Emscripten) 9' && exit\nexec {} \"$@\"",
        found("clang")
    );
    let run = sandbox.run(&["check", "ffi.rs", "--toolchain", &sandbox.script("emcc", &body)]);
    run.exits(2).says("does not show the command that it runs");
}

#[rstest]
fn a_compiler_that_is_another_one_in_the_build_folder_is_an_error(#[values("clang", "rustc")] name: &str) {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    let claim = if name == "clang" { "clang version 9.9.9" } else { "rustc 9.9.9" };
    let body = format!("[ \"$1\" = --version ] && echo {claim} && exit\nexec {} \"$@\"", found(name));
    let run = sandbox.run(&["check", "ffi.rs", "--toolchain", &sandbox.script("compiler", &body)]);
    run.exits(2).says(&format!("says that it is {name} 9.9.9, but its module was built by"));
}

#[test]
#[ignore = "needs rustup"]
fn a_linked_rustup_toolchain_builds_the_probes() {
    let sandbox = Sandbox::with("ffi.rs", POINT);
    let home = sandbox.path("rustup");
    for name in ["default-one", "mine"] {
        let log = sandbox.path(&format!("{name}.log"));
        sandbox.script(
            &format!("{name}/bin/rustc"),
            &format!("echo \"$*\" >>{log:?}\nexec {} \"$@\"", found("rustc")),
        );
        fs::create_dir(sandbox.path(name).join("lib")).unwrap();
        let mut rustup = Command::new("rustup");
        Run::of(rustup.env("RUSTUP_HOME", &home).args(["toolchain", "link", name]).arg(sandbox.path(name)))
            .exits(0);
    }
    Run::of(Command::new("rustup").env("RUSTUP_HOME", &home).args(["default", "default-one"])).exits(0);
    sandbox.write("rust-toolchain.toml", "[toolchain]\nchannel = \"mine\"\n");

    let proxy = which::which("rustup").unwrap().with_file_name("rustc");
    let mut command = sandbox.command();
    command.env("RUSTUP_HOME", &home).env_remove("RUSTUP_TOOLCHAIN");
    Run::of(command.args(["check", "ffi.rs", "--toolchain"]).arg(proxy)).exits(0);
    let has_built = |name| {
        fs::read_to_string(sandbox.path(&format!("{name}.log"))).is_ok_and(|log| log.contains("probe.rs"))
    };
    assert_eq!(["mine", "default-one"].map(has_built), [true, false]);
}
