//! Whatever cannot be checked exits 2 and names the cause.

use rstest::rstest;

use crate::support::{Run, Sandbox, found};

#[rstest]
#[case::syntax("#[repr(C)]\nstruct A { x: i32 y: u8 }", "ffi.rs:2:")]
#[case::unknown_type("#[repr(C)] struct A(Missing);", "Missing")]
#[case::recursive("#[repr(C)] struct A([B; 1]); #[repr(C)] struct B(A);", "itself")]
#[case::oversized("#[repr(C)] struct A([u8; 1048577]);", "1 MiB")]
#[case::over_nested(&format!("#[repr(C)] struct A({}u8{});", "[".repeat(100_000), "; 1]".repeat(100_000)), "64 levels")]
#[case::too_many_parameters(&format!("extern \"C\" {{ fn f({}); }}", "_: i128, ".repeat(501)), "1,000")]
#[case::too_much_text(&" ".repeat((16 << 20) + 1), "16 MiB")]
#[case::empty("", "ffi.rs")]
#[case::only_skipped("struct NoRepr(u8);", "nothing was checked")]
fn bad_case_file(#[case] text: &str, #[case] cause: &str) {
    let sandbox = Sandbox::with("ffi.rs", text);
    sandbox.run(&["check", "ffi.rs"]).exits(2).says(cause);
    assert!(sandbox.json(&["check", "ffi.rs"]).exits(2).report()["error"]["message"].is_string());
}

#[rstest]
#[case::missing_file(&["check", "absent.rs"], "absent.rs")]
#[case::empty_folder(&["check", "."], "holds no file")]
#[case::missing_compiler(&["check", "--toolchain", "no-such-compiler"], "no-such-compiler")]
#[case::missing_known_file(&["check", "--known", "absent.toml"], "absent.toml")]
#[case::unknown_level(&["check", "--opt", "7"], "--opt")]
fn bad_arguments(#[case] args: &[&str], #[case] cause: &str) {
    let run = Sandbox::new().json(args).exits(2).says(cause);
    assert_eq!(run.report()["schema"], 1);
}

#[test]
fn no_compiler_at_all() {
    let sandbox = Sandbox::new();
    Run::of(sandbox.command().arg("check").env("WASI_SDK_PATH", sandbox.path("absent")))
        .exits(2)
        .says("wasi-sdk");
}

#[test]
fn compiler_that_builds_nothing_is_no_finding() {
    let clang = format!("{} -Wl,--no-such-flag", found("clang"));
    Sandbox::new()
        .run(&["check", "--toolchain", &clang])
        .exits(2)
        .says("cannot build probes")
        .says("--no-such-flag");
}

#[rstest]
fn a_file_of_another_kind_is_named_and_not_read(
    #[values(
        "check FILE",
        "check api.h --bindings FILE",
        "encode FILE",
        "encode FILE --emit-csharp Cases.cs",
        "explain A --in FILE",
        "search --known FILE",
        "engines --known FILE",
        "diff FILE",
        "trap FILE",
        "trap app.wasm FILE",
        "instrument FILE -o copy.wasm",
        "roots FILE --profile assemblyscript --invoke run",
        "roots app.wasm --profile FILE --invoke run"
    )]
    command: &str,
) {
    let sandbox = Sandbox::with("api.h", "int f(void);");
    sandbox.write("app.wasm", wat::parse_str("(module (func))").unwrap());
    for (file, kind) in [("a.c", "C source code"), ("a.JS", "JavaScript"), ("a.wit", "a WIT interface")] {
        // It would pass as Rust.
        sandbox.write(file, "extern \"C\" { fn f(); }");
        let run = sandbox.run(&Vec::from_iter(command.replace("FILE", file).split(' ')));
        run.exits(2).says(&format!("{file}: it is {kind}, not "));
    }
}

#[test]
fn header_is_no_case_file_for_encode() {
    Sandbox::with("api.h", "int f(void);").run(&["encode", "api.h"]).exits(2).says("only `check` reads");
}

#[rstest]
fn a_case_file_may_have_any_other_name(#[values("cases", "cases.txt", "cases.rs.in")] file: &str) {
    Sandbox::with(file, "#[repr(C)] struct A(u8);").run(&["encode", file, "--emit-csharp", "A.cs"]).exits(0);
}
