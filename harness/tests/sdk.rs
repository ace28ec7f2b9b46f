//! wasi-sdk's headers and libclang are used, however it is found. A folder of its shape stands in for it.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rstest::rstest;

use crate::support::{Run, Sandbox, found};
use crate::targets::{UNKNOWN, WASIP1, command};

const SDK: &str = "wasi sdk é";

/// A copy of the real driver, since only that reads the `clang.cfg` beside it.
fn install(sandbox: &Sandbox) -> PathBuf {
    let plan = Run::of(Command::new(found("clang")).args(["-###", "-E", "-x", "c", "-"])).stderr;
    let step = shlex::split(plan.lines().find(|line| line.starts_with(" \"")).unwrap()).unwrap();
    let resources = step.iter().skip_while(|word| *word != "-resource-dir").nth(1).unwrap();
    let sdk = sandbox.path("").canonicalize().unwrap().join(SDK);
    let config = format!("--sysroot=<CFGDIR>/../share/wasi-sysroot\n-resource-dir={resources}");
    sandbox.write(&format!("{SDK}/bin/clang.cfg"), config);
    // Were it open for writing here while another test forks, running it would fail as busy.
    Run::of(Command::new("cp").arg(&step[0]).arg(sdk.join("bin/clang"))).exits(0);
    symlink(found("wasm linker"), sdk.join("bin/wasm-ld")).unwrap();
    fs::create_dir(sdk.join("lib")).unwrap();
    let libraries = Path::new(&step[0]).parent().unwrap().join("../lib").read_dir().unwrap();
    let is_needed = |name: &str| name.starts_with("libLLVM.") || name.starts_with("libclang-cpp");
    for library in libraries.flatten().filter(|it| is_needed(&it.file_name().to_string_lossy())) {
        symlink(library.path(), sdk.join("lib").join(library.file_name())).unwrap();
    }
    symlink(found("libclang"), sdk.join("lib/libclang.so")).unwrap();
    sandbox
        .write(&format!("{SDK}/share/wasi-sysroot/include/wasm32-wasip1/time.h"), "typedef short clock_t;");
    sdk
}

fn point_at(sdk: &Path, way: &str, sandbox: &Sandbox, command: &mut Command) {
    let (clang, sysroot) = (sdk.join("bin/clang"), sdk.join("share/wasi-sysroot"));
    let path = env::var_os("PATH").unwrap();
    let on_path = |folder| env::join_paths([folder].into_iter().chain(env::split_paths(&path))).unwrap();
    for variable in ["CC_wasm32_wasip1", "WASI_SDK_PATH", "WASI_SYSROOT", "LIBCLANG_PATH"] {
        command.env_remove(variable);
    }
    match way {
        "variable" => command.env("WASI_SDK_PATH", sdk),
        "PATH" => command.env("PATH", on_path(sdk.join("bin"))),
        "link on PATH" => {
            fs::create_dir_all(sandbox.path("local/bin")).unwrap();
            let _ = symlink(clang, sandbox.path("local/bin/clang"));
            command.env("PATH", on_path(sandbox.path("local/bin")))
        }
        "wrapper" => {
            sandbox.script("cc", &format!("exec '{}' \"$@\"", clang.display()));
            command.env("CC_wasm32_wasip1", sandbox.path("cc"))
        }
        "sysroot variable" => command.env("WASI_SYSROOT", sysroot).env("CC_wasm32_wasip1", found("clang")),
        _ => command.env("CC_wasm32_wasip1", found("clang")).args(["--", "--sysroot"]).arg(sysroot),
    };
}

#[rstest]
fn its_headers_are_used_and_its_libclang_goes_with_its_clang(
    #[values("variable", "PATH", "link on PATH", "wrapper", "sysroot variable", "sysroot flag")] way: &str,
) {
    let sandbox = Sandbox::with(
        "api.h",
        "#include <time.h>\n_Static_assert(sizeof(clock_t) == 2, \"\");\nvoid f(clock_t);",
    );
    let sdk = install(&sandbox);
    let check = |target| {
        let mut command = command(&sandbox, &["check", "api.h", "--opt", "0", "--target", target]);
        point_at(&sdk, way, &sandbox, &mut command);
        Run::of(&mut command)
    };
    assert_eq!(check(UNKNOWN).exits(0).coverage(), (1, 1));

    fs::remove_file(sdk.join("lib/libclang.so")).unwrap();
    fs::write(sdk.join("lib/libclang.so"), "damaged").unwrap();
    match way.starts_with("sysroot") {
        // The system's clang has its own.
        true => check(WASIP1).exits(0),
        false => check(WASIP1).exits(2).says(&format!("{SDK}/lib/libclang.so")),
    };
}

#[test]
fn doctor_shows_its_parts_unless_another_libclang_is_named() {
    let sandbox = Sandbox::new();
    let sdk = install(&sandbox);
    let mut doctor = command(&sandbox, &["doctor"]);
    point_at(&sdk, "PATH", &sandbox, &mut doctor);
    let are_its_own = |doctor: &mut Command| {
        let report = Run::of(doctor).exits(0).report();
        [0, 2, 3].map(|row| report["tools"][row]["path"].as_str().unwrap().contains(SDK))
    };
    assert_eq!(are_its_own(&mut doctor), [true; 3]);
    assert_eq!(are_its_own(doctor.env("LIBCLANG_PATH", found("libclang"))), [true, false, true]);
}

#[test]
fn the_library_uses_the_libclang_of_its_clang_too() {
    let sandbox = Sandbox::with("api.h", "void f(int);");
    let sdk = install(&sandbox);
    fs::remove_file(sdk.join("lib/libclang.so")).unwrap();
    fs::write(sdk.join("lib/libclang.so"), "damaged").unwrap();
    let clang = shlex::try_quote(sdk.join("bin/clang").to_str().unwrap()).unwrap().into_owned();
    let result = wasm_abi::Check::new().path(sandbox.path("api.h")).toolchain(clang).run();
    let blames_its_own =
        result.is_err_and(|error| error.to_string().contains(&format!("{SDK}/lib/libclang.so")));
    assert_eq!(blames_its_own, env::var_os("LIBCLANG_PATH").is_none());
}

#[test]
fn without_libclang_the_error_says_how_to_get_it() {
    let sandbox = Sandbox::with("api.h", "void f(int);");
    sandbox.write("ffi.rs", "extern \"C\" { fn f(x: i32); }");
    let mut check = command(&sandbox, &["check", "api.h", "--bindings", "ffi.rs"]);
    Run::of(check.env("LIBCLANG_PATH", sandbox.path(""))).exits(2).says("apt install libclang1-22");
}
