//! `check` on C headers: their paths, flags and toolchains. What they declare is tested in `declarations/`.

use std::collections::BTreeSet;

use rstest::rstest;

use crate::support::{Run, Sandbox, extra};

const KEY: &str = "typedef union { unsigned id; void *handle; } Key;\n";

/// At one optimisation level, so that a function makes 4 checks, or 2 if it is variadic.
fn check(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.json(&[&["check", "--opt", "0"], args].concat())
}

fn places(run: &Run) -> BTreeSet<String> {
    let place =
        |it: &serde_json::Value| format!("{}:{}:{}", it["file"].as_str().unwrap(), it["line"], it["column"]);
    run.findings().iter().map(place).collect()
}

#[test]
fn a_folder_may_mix_headers_and_case_files_and_each_function_counts_once() {
    let sandbox = Sandbox::with("lib/a.h", "#include \"lib/b.h\"\nint a(void);");
    sandbox.write("lib/b.h", "int b(void);");
    sandbox.write("lib/config.h", "#define NO_FUNCTIONS");
    sandbox.write("lib/case.rs", "extern \"C\" { fn c(x: i32); }");
    assert_eq!(check(&sandbox, &["lib"]).exits(0).checks(), 3 * 4);
}

#[test]
fn a_header_as_users_save_it_gives_the_same_result() {
    let name = "my \"déjà\" vu/it's.h";
    let text = format!("\u{feff}{}Key give(void);\r\n", KEY.replace('\n', "\r\n"));
    let sandbox = Sandbox::with(name, [text.as_bytes(), b"/* caf\xe9 */\r\n"].concat());
    assert_eq!(places(&check(&sandbox, &[name]).exits(1)), [format!("{name}:2:5")].into());
}

#[rstest]
#[case::syntax("int f(void);\nint g(oops x);", &["a.h"], "a.h:2:7: error: unknown type name 'oops'")]
#[case::host_header("#include <linux/types.h>\nint f(void);", &["a.h"], "a.h:1:10: fatal error: 'linux/types.h'")]
#[case::no_functions("#include <stdio.h>\nstruct s { int a; };", &["a.h"], "a.h declares no function")]
#[case::no_file("", &["b.h"], "cannot read b.h")]
#[case::bad_flag("int f(void);", &["a.h", "--", "--no-such-flag"], "--no-such-flag")]
#[case::bad_bindings("int f(void);", &["a.h", "--bindings", "ffi.rs"], "ffi.rs:2:15: error[E04")]
#[case::bindings_alone("", &["--bindings", "ffi.rs"], "--bindings needs a C header")]
#[case::flags_alone("", &["ffi.rs", "--", "-DX"], "needs a C header")]
fn bad_input_is_refused_with_its_cause(#[case] header: &str, #[case] args: &[&str], #[case] words: &str) {
    let sandbox = Sandbox::with("a.h", header);
    sandbox.write("ffi.rs", "extern \"C\" {\n    fn f() -> Oops;\n}\n");
    check(&sandbox, args).exits(2).says(words);
}

#[test]
fn a_compile_error_has_its_location() {
    let sandbox = Sandbox::with("a.h", "int fine(void);\r\nint broken(Oops value);\r\n");
    let error = sandbox.json(&["check", "a.h"]).exits(2).report()["error"].clone();
    assert_eq!((error["line"].as_u64(), error["column"].as_u64()), (Some(2), Some(12)), "{error}");
}

#[test]
#[ignore = "needs clang 19, rustc 1.88 and Zig"]
fn each_toolchain_reads_the_declarations_for_itself() {
    let sandbox = Sandbox::with("a.h", "typedef struct { long long a, b; } Two; int two(Two); int one(int);");
    let (rustc, zig) = (extra("rust-1.88.0/bin/rustc"), extra("zig-0.17.1/ziglang/zig"));
    let run =
        check(&sandbox, &["a.h", "--toolchain", "clang-19", "--toolchain", &rustc, "--toolchain", &zig])
            .exits(1);
    assert_eq!((run.verdicts(), run.checks()), (vec!["two: signature".to_owned()], 8));
    run.says("headers are checked between C and Rust");
}

/// The counts are those of Debian 12's SQLite 3.40 and Z3 4.8, and of LLVM 22. bindgen gives the wrong type to
/// the result of SQLite's `xDlSym`, which three functions reach.
#[rstest]
#[case::sqlite("/usr/include/sqlite3.h", 286, 3)]
#[case::libclang("/usr/lib/llvm-22/include/clang-c/Index.h", 366, 0)]
#[case::z3("/usr/include/z3.h", 703, 0)]
#[ignore = "needs libsqlite3-dev, libclang-22-dev and libz3-dev"]
fn a_real_header_goes_through_whole(#[case] path: &str, #[case] functions: u64, #[case] warnings: usize) {
    let run = check(&Sandbox::new(), &[path]).exits(0);
    assert_eq!(run.subjects("warnings").len(), warnings);
    assert_eq!((run.coverage(), run.skips()), ((functions, functions), vec![]));
}

/// The counts are those of Debian 12's Dear ImGui 1.86 and TinyXML-2 9.0.
#[rstest]
#[case::imgui("/usr/include/imgui/imgui.h", 519, 3, &["ImGui_TableGetSortSpecs: value"])]
#[case::tinyxml2("/usr/include/tinyxml2.h", 179, 6, &[])]
#[ignore = "needs libimgui-dev and libtinyxml2-dev"]
fn a_real_cpp_header_has_only_bindgens_faults(
    #[case] path: &str,
    #[case] functions: u64,
    #[case] destructors: usize,
    #[case] others: &[&str],
) {
    let run = check(&Sandbox::new(), &[path, "--", "-x", "c++"]).exits(1);
    let (of_destructors, rest): (Vec<_>, Vec<_>) =
        run.verdicts().into_iter().partition(|it| it.ends_with("_destructor: signature"));
    assert_eq!((run.coverage(), of_destructors.len()), ((functions, functions), destructors));
    assert_eq!(rest, others);
    assert!(run.subjects("warnings").is_empty());
}
