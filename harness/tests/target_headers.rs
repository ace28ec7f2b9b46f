//! Headers and bindings on each target, and the libc that they are read with.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use rstest::rstest;

use crate::support::{Run, Sandbox, extra, found};
use crate::targets::{EMSCRIPTEN, UNKNOWN, WASIP1, WASM64, command, emscripten};

/// Checks `api.h` with no Emscripten but one in `folders`.
fn check_with(sandbox: &Sandbox, folders: &[PathBuf], args: &[&str]) -> Run {
    let path = env::var_os("PATH").unwrap();
    let others = env::split_paths(&path).filter(|folder| !folder.join("emcc").exists());
    let mut command = command(sandbox, &[&["check", "api.h", "--opt", "0"], args].concat());
    Run::of(
        command
            .env("PATH", env::join_paths(folders.iter().cloned().chain(others)).unwrap())
            .env_remove("EMSDK"),
    )
}

fn check(sandbox: &Sandbox, args: &[&str]) -> Run {
    check_with(sandbox, &[], args)
}

fn pair(header: &str, bindings: &str) -> Sandbox {
    let sandbox = Sandbox::with("api.h", header);
    sandbox.write("ffi.rs", bindings);
    sandbox
}

fn warned(run: &Run) -> Vec<String> {
    let warnings = run.report()["warnings"].as_array().unwrap().clone();
    let mut subjects = Vec::from_iter(warnings.iter().map(|it| it["subject"].as_str().unwrap().to_owned()));
    subjects.sort();
    subjects.dedup();
    subjects
}

#[rstest]
fn a_header_gives_one_verdict_on_every_target(#[values(WASIP1, UNKNOWN, EMSCRIPTEN, WASM64)] target: &str) {
    let header = "#include <stdint.h>\n#include <stddef.h>
        typedef struct { uint8_t tag; size_t len; void *data; long sum; } Buffer;
        typedef union { unsigned id; int other; } Key;
        Buffer grow(Buffer buffer, void (*on_move)(Buffer *));
        int log_line(const char *format, ...);
        void take_key(Key key);";
    let run = check(&Sandbox::with("api.h", header), &["--target", target]).exits(1);
    // clang passes a pointer to the union, and on wasm64 that shows in the signature.
    let kind = if target == WASM64 { "signature" } else { "value" };
    assert_eq!((run.verdicts(), warned(&run)), (vec![format!("take_key: {kind}")], vec![]));
    assert_eq!(run.report()["coverage"]["checked"], 3);
    assert_eq!(run.stdout.contains("stand in"), [EMSCRIPTEN, WASM64].contains(&target));
}

#[rstest]
#[case::unsigned_long("unsigned long", "u32", WASM64)]
#[case::long_double("long double", "u128", EMSCRIPTEN)]
fn a_binding_fails_on_one_target_alone(
    #[case] c: &str,
    #[case] rust: &str,
    #[case] faulty: &str,
    #[values(WASIP1, UNKNOWN, EMSCRIPTEN, WASM64)] target: &str,
) {
    let sandbox = pair(
        &format!("struct S {{ char tag; {c} value; }};\nvoid put(struct S *s);"),
        &format!(
            "#[repr(C)] pub struct S {{ tag: std::os::raw::c_char, value: {rust} }}
             extern \"C\" {{ pub fn put(s: *mut S); }}"
        ),
    );
    let run = check(&sandbox, &["--bindings", "ffi.rs", "--target", target]).exits((target == faulty).into());
    assert_eq!(run.verdicts(), Vec::from_iter((target == faulty).then_some("put: layout")));
}

#[rstest]
fn both_sides_see_the_same_target(
    #[values(&[][..], &["--target", WASIP1], &["--target", UNKNOWN])] args: &[&str],
) {
    let sandbox = pair(
        "#include <time.h>\n#ifdef __wasi__\nvoid f(long long x);\n#else\nvoid f(int x);\n#endif",
        r#"extern "C" { #[cfg(target_os = "wasi")] fn f(x: i64); #[cfg(not(target_os = "wasi"))] fn f(x: i32); }"#,
    );
    check(&sandbox, &[&["--bindings", "ffi.rs", "--deny-warnings"], args].concat()).exits(0);
}

#[test]
fn a_target_among_clangs_flags_is_the_target_of_the_run() {
    let sandbox = pair("void f(long x);", "extern \"C\" { fn f(x: i32); }");
    let run = check(&sandbox, &["--bindings", "ffi.rs", "--", "--target=wasm64"]).exits(1);
    assert_eq!(run.report()["target"], WASM64);
    check(&sandbox, &["--target", UNKNOWN, "--", "--target=wasm64"]).exits(2).says("but the run is for");
    check(&sandbox, &["--", "-target", "x86_64-linux-gnu"]).exits(2).says("the supported targets are");
}

#[rstest]
#[case("#ifndef __wasi__\n#error WASI only\n#endif\nvoid f(long long x);")]
#[case("#ifdef __wasi__\nvoid f(long long x);\n#endif")]
fn a_header_that_is_only_for_wasi_is_checked_with_a_warning(#[case] header: &str) {
    let sandbox = pair(header, "extern \"C\" { fn f(x: i32); }");
    let rustc = format!("{} --target {UNKNOWN}", found("rustc"));
    let run = check(&sandbox, &["--bindings", "ffi.rs", "--toolchain", &rustc]).exits(1);
    assert_eq!(run.verdicts(), ["f: signature"]);
    let warning = run.report()["warnings"][0]["message"].to_string();
    assert!(warning.contains(WASIP1) && warning.contains(UNKNOWN), "{warning}");
    check(&sandbox, &["--target", UNKNOWN]).exits(2);
}

const CLOCKS: &str = "#include <errno.h>\n#include <fcntl.h>\n#include <stdint.h>\n#include <time.h>
    #define CREATE O_CREAT
    #define LIMIT UINT16_MAX
    typedef struct { char tag; clock_t start; int laps; } Timer;
    typedef struct { uint32_t id; struct tm *when; } Event;
    void by_value(clock_t ticks);
    void by_pointer(struct tm *time);
    void in_struct(Timer *timer);
    void beside(clock_t ticks, uint32_t count);
    void own_field(Event *event);";

/// As Emscripten's own headers have them. `wide` is the type of C's `uint32_t`s.
fn clock_bindings(wide: &str, limit: u32) -> String {
    format!(
        "pub const CREATE: i32 = 64;
         pub const LIMIT: u32 = {limit};
         #[repr(C)] pub struct tm {{ tm_sec: i32, tm_min: i32, tm_hour: i32, tm_mday: i32, tm_mon: i32, tm_year: i32,
             tm_wday: i32, tm_yday: i32, tm_isdst: i32, tm_gmtoff: i32, tm_zone: *const i8 }}
         #[repr(C)] pub struct Timer {{ tag: i8, start: i32, laps: i32 }}
         #[repr(C)] pub struct Event {{ id: {wide}, when: *mut tm }}
         extern \"C\" {{
             fn by_value(ticks: i32);
             fn by_pointer(time: *mut tm);
             fn in_struct(timer: *mut Timer);
             fn beside(ticks: i32, count: {wide});
             fn own_field(event: *mut Event);
         }}"
    )
}

const ON_EMSCRIPTEN: [&str; 4] = ["--bindings", "ffi.rs", "--target", EMSCRIPTEN];

#[test]
fn a_difference_in_a_libc_that_stands_in_is_a_warning_and_any_other_an_error() {
    let sandbox = pair(CLOCKS, &clock_bindings("u32", 65535));
    let run =
        check(&sandbox, &ON_EMSCRIPTEN).exits(0).says("stand in for those of wasm32-unknown-emscripten");
    assert_eq!(warned(&run), ["CREATE", "beside", "by_pointer", "by_value", "in_struct", "own_field"]);
    assert_eq!(run.report()["coverage"]["checked"], 3);
    assert_eq!(check(&sandbox, &["--bindings", "ffi.rs", "--target", UNKNOWN]).exits(1).verdicts().len(), 6);

    sandbox.write("ffi.rs", clock_bindings("u64", 255));
    let run = check(&sandbox, &ON_EMSCRIPTEN).exits(1);
    assert_eq!(run.verdicts(), ["LIMIT: value", "beside: layout", "own_field: layout"]);
}

#[rstest]
#[case(WASM64, "time.h")]
#[case(EMSCRIPTEN, "emscripten.h")]
fn a_libc_header_that_does_not_compile_asks_for_a_sysroot(#[case] target: &str, #[case] name: &str) {
    let sandbox = pair(&format!("#include <{name}>\nvoid f(clock_t x);"), "extern \"C\" { fn f(x: i64); }");
    let check =
        |flags: &[&str]| check(&sandbox, &[&["--bindings", "ffi.rs", "--target", target], flags].concat());
    check(&[]).exits(2).says("--sysroot");
    check(&["--", "--sysroot=own"]).exits(2).says("has no headers for");

    sandbox.write(&format!("own/include/{name}"), "typedef int clock_t;");
    let run = check(&["--", "--sysroot=own"]).exits(1);
    assert_eq!((run.verdicts(), run.stdout.contains("stand in")), (vec!["f: signature".to_owned()], false));
}

#[test]
fn limits_have_64_bits_on_wasm64() {
    let sandbox = pair("#include <stdint.h>\n#define NONE SIZE_MAX", "pub const NONE: usize = usize::MAX;");
    let args = ["--bindings", "ffi.rs", "--target", WASM64, "--deny-warnings"];
    check(&sandbox, &args).exits(0);
    sandbox.write("ffi.rs", "pub const NONE: usize = 0xffff_ffff;");
    assert_eq!(check(&sandbox, &args).exits(1).verdicts(), ["NONE: value"]);
}

#[test]
fn an_installed_emscripten_supplies_its_headers() {
    let sandbox = pair("#include <time.h>\nvoid f(clock_t x);", "extern \"C\" { fn f(x: i64); }");
    let home = emscripten(&sandbox);
    sandbox.write("emsdk/upstream/emscripten/cache/sysroot/include/time.h", "typedef int clock_t;");
    check(&sandbox, &ON_EMSCRIPTEN).exits(0);
    assert_eq!(check_with(&sandbox, &[home], &ON_EMSCRIPTEN).exits(1).verdicts(), ["f: signature"]);
}

#[test]
fn bindings_that_need_more_of_std_are_told_why_it_is_missing() {
    let sandbox = pair("void f(void);", "use std::fs::File;\nextern \"C\" { fn f(); }");
    check(&sandbox, &["--bindings", "ffi.rs", "--target", WASM64]).exits(2).says("only the parts of `std`");
}

#[test]
#[ignore = "needs Emscripten"]
fn the_real_emscripten_agrees_with_bindings_for_it() {
    let sandbox = pair(&format!("#include <emscripten.h>\n{CLOCKS}"), &clock_bindings("u32", 65535));
    let (bin, rustc) = ([PathBuf::from(extra("emscripten/bin"))], found("rustc"));
    let emcc = ["--toolchain", "emcc", "--toolchain", &rustc];
    for args in [&ON_EMSCRIPTEN[..], &emcc, &[&emcc[..], &["--bindings", "ffi.rs"]].concat()] {
        let report = check_with(&sandbox, &bin, &[args, &["--deny-warnings"]].concat()).exits(0).report();
        assert_eq!((&report["target"], &report["coverage"]["checked"]), (&EMSCRIPTEN.into(), &5.into()));
    }
}

#[rstest]
#[case::a_call("typedef union { int a; unsigned b; } T;\nvoid f(T t);", "union T { a: i32, b: u32 }", "T")]
#[case::a_size("typedef struct { long a; } T;\nvoid f(T *t);", "struct T { a: u16 }", "*mut T")]
#[ignore = "needs the Node that comes with Emscripten"]
fn a_reproducer_runs_on_each_target(
    #[case] header: &str,
    #[case] ty: &str,
    #[case] param: &str,
    #[values(EMSCRIPTEN, WASM64)] target: &str,
) {
    let sandbox = pair(header, &format!("#[repr(C)] {ty}\nextern \"C\" {{ fn f(t: {param}); }}"));
    check(&sandbox, &["--bindings", "ffi.rs", "--target", target, "--out", "out"]).exits(1);
    let folder = sandbox.path("out").read_dir().unwrap().next().unwrap().unwrap().path();
    let path = format!("{}:{}", extra("emscripten/bin"), env::var("PATH").unwrap());
    Run::of(Command::new("sh").arg(folder.join("run.sh")).env("PATH", path)).exits(1).says("WRONG");
}
