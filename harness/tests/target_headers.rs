//! Headers and bindings on each target, and the libc that they are read with.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use rstest::rstest;

use crate::support::{Run, Sandbox, extra, found};
use crate::targets::{EMSCRIPTEN, THREADS, UNKNOWN, WASIP1, WASIP2, WASM64, command, emscripten};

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

const ON_EMSCRIPTEN: [&str; 4] = ["--bindings", "ffi.rs", "--target", EMSCRIPTEN];

#[rstest]
#[case(WASM64, "own.h")]
#[case(WASIP2, "own.h")]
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

/// Shaped like wasi-libc, with names that it does not have.
fn write_refusing_sysroot(sandbox: &Sandbox) {
    let headers = [
        ("sys/edition.h", "#pragma once\n#ifndef __wasi__\n#error WASI only\n#endif\n#define __wasip1__"),
        ("sys/beside.h", "#include \"edition.h\""),
        ("narrow.h", "#if !defined(__wasm32__)\n#error\n#endif\n_Static_assert(sizeof(void *) == 4, \"\");"),
        ("alarm.h", "#ifndef _WASI_EMULATED_ALARM\n#error\n#else\ntypedef int alarm_t;\n#endif"),
        (
            "port.h",
            "#include <sys/edition.h>\n#if defined __wasip1__ && !defined __wasip2__\ntypedef int port_t;\n\
             #else\n#error unknown version\n#endif",
        ),
    ];
    for (name, text) in headers {
        sandbox.write(&format!("sys root/include/wasm32-wasip1/{name}"), format!("{text}\n"));
    }
}

#[rstest]
fn any_libc_header_stands_in_and_the_users_header_sees_the_real_target(
    #[values(UNKNOWN, EMSCRIPTEN, WASM64)] target: &str,
) {
    let header = "#include <sys/beside.h>\n#include <narrow.h>\n#include <alarm.h>\n#include <port.h>
        #if defined __wasi__ || defined __wasip1__ || defined _WASI_EMULATED_ALARM || defined _Static_assert
        #error a macro has leaked
        #endif
        #if defined __wasm32__ && defined __wasm64__
        #error the width has leaked
        #endif
        void f(port_t port, alarm_t alarm, int own);";
    let sandbox = pair(header, "extern \"C\" { fn f(port: i32, alarm: i32, own: i32); }");
    write_refusing_sysroot(&sandbox);
    let args = ["--bindings", "ffi.rs", "--deny-warnings", "--target", target, "--", "--sysroot=sys root"];
    assert_eq!(check(&sandbox, &args).exits(0).report()["coverage"]["checked"], 1);
    sandbox.write("ffi.rs", "extern \"C\" { fn f(port: i32, alarm: i32, own: i64); }");
    assert_eq!(check(&sandbox, &args).exits(1).verdicts(), ["f: signature"]);
}

#[rstest]
#[case(WASIP2, "defined __wasip1__", "wasm32-wasip2")]
#[case(THREADS, "!defined __wasip1__", "wasm32-wasip1-threads")]
#[case(THREADS, "!defined __wasip1__", "wasm32-wasi-threads")]
fn a_wasi_target_has_its_own_headers_or_else_wasip1s_stand_in(
    #[case] target: &str,
    #[case] is_other_version: &str,
    #[case] folder: &str,
) {
    let header = format!("#include <port.h>\n#if !defined __wasi__ || {is_other_version}\n#error\n#endif\n");
    let sandbox = pair(&format!("{header}void f(port_t port);"), "extern \"C\" { fn f(port: i64); }");
    write_refusing_sysroot(&sandbox);
    let check = || {
        let args = ["check", "api.h", "--opt", "0", "--bindings", "ffi.rs", "--target", target];
        Run::of(command(&sandbox, &args).env("WASI_SYSROOT", sandbox.path("sys root")))
    };
    assert_eq!(check().exits(0).says(&format!("stand in for those of {target}")).subjects("warnings"), ["f"]);

    sandbox.write("api.h", "#include <port.h>\nvoid f(port_t port);");
    let own = format!("sys root/include/{folder}/port.h");
    sandbox.write(&own, "typedef long long port_t;");
    let run = check().exits(0);
    assert_eq!((run.subjects("warnings"), run.stdout.contains("stand in")), (vec![], false));
    sandbox.write(&own, "typedef int port_t;");
    assert_eq!(check().exits(1).verdicts(), ["f: signature"]);
}

#[rstest]
fn the_installed_libc_stands_in_with_what_wasi_lacks(#[values(UNKNOWN, EMSCRIPTEN, WASM64)] target: &str) {
    let includes = ["stdio", "signal", "sys/socket", "sys/mman", "sys/resource"]
        .map(|it| format!("#include <{it}.h>\n"));
    let header = format!("{}int dump(FILE *file, sig_atomic_t stop, size_t len);", includes.concat());
    let run = check(&Sandbox::with("api.h", header), &["--target", target, "--deny-warnings"]).exits(0);
    assert_eq!(run.report()["coverage"]["checked"], 1);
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
    let sandbox = Sandbox::with_declarations("libc_stand_in");
    let header = std::fs::read_to_string(sandbox.path("api.h")).unwrap();
    sandbox.write("api.h", format!("#include <emscripten.h>\n{header}"));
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
    #[values(EMSCRIPTEN, WASM64, WASIP2, THREADS)] target: &str,
) {
    let sandbox = pair(header, &format!("#[repr(C)] {ty}\nextern \"C\" {{ fn f(t: {param}); }}"));
    check(&sandbox, &["--bindings", "ffi.rs", "--target", target, "--out", "out"]).exits(1);
    let folder = sandbox.path("out").read_dir().unwrap().next().unwrap().unwrap().path();
    let path = format!("{}:{}", extra("emscripten/bin"), env::var("PATH").unwrap());
    Run::of(Command::new("sh").arg(folder.join("run.sh")).env("PATH", path)).exits(1).says("WRONG");
}
