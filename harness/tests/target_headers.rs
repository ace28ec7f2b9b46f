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
#[case(WASIP2, "wasm32-wasip2")]
#[case(THREADS, "wasm32-wasip1-threads")]
#[case(THREADS, "wasm32-wasi-threads")]
fn a_wasi_target_has_its_own_headers_or_else_wasip1s_stand_in(#[case] target: &str, #[case] folder: &str) {
    let sandbox = Sandbox::with_declarations("libc_refusing");
    sandbox.write("api.h", [include_str!("inputs/wasi_version.h"), "void g(void);"].concat());
    sandbox.write("ffi.rs", "extern { fn f(port: i64); fn g(); }");
    let check = || {
        let args = ["check", "api.h", "--opt", "0", "--bindings", "ffi.rs", "--target", target];
        Run::of(command(&sandbox, &args).env("WASI_SYSROOT", sandbox.path("sys root")))
    };
    assert_eq!(check().exits(0).says(&format!("stand in for those of {target}")).subjects("warnings"), ["f"]);

    sandbox.write("api.h", "#include <port.h>\nvoid f(port_t port), g(void);");
    let own = format!("sys root/include/{folder}/port.h");
    sandbox.write(&own, "typedef long long port_t;");
    let run = check().exits(0);
    assert_eq!((run.subjects("warnings"), run.stdout.contains("stand in")), (vec![], false));
    sandbox.write(&own, "typedef int port_t;");
    assert_eq!(check().exits(1).verdicts(), ["f: signature"]);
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
