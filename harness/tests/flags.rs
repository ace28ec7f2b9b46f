//! Compilers' flags: none is dropped, and ordinary ones work.

use rstest::rstest;

use crate::support::{Run, Sandbox, found};
use crate::targets::{WASM64, run};

fn project() -> Sandbox {
    let sandbox = Sandbox::with_inputs("flags");
    sandbox.write("packed.txt", "-DUNUSED\r\n@inner.txt");
    sandbox
}

/// `flags` go after `--`.
fn with_bindings(sandbox: &Sandbox, flags: &str) -> Run {
    let args = ["check", "api.h", "--bindings", "api.rs", "--opt", "2", "--"];
    run(sandbox, &Vec::from_iter(args.into_iter().chain(flags.split_whitespace())))
}

/// `flags` are clang's own.
fn on_cases(sandbox: &Sandbox, flags: &str) -> Run {
    let clang = format!("{} {flags}", found("clang"));
    run(sandbox, &["check", "ffi.rs", "--opt", "2", "--toolchain", &clang, "--toolchain", &found("rustc")])
}

fn against(case: &str, toolchains: [&str; 2]) -> Run {
    let args = ["check", "ffi.rs", "--toolchain", toolchains[0], "--toolchain", toolchains[1]];
    Sandbox::with("ffi.rs", case).json(&args)
}

#[rstest]
#[case::plain("#[repr(C)] enum E { A, B = 200 }")]
#[case::tag_beside_padding("#[repr(C)] enum E { A(u32), B }")]
#[case::aligned("#[repr(C, align(4))] enum E { A = -1, B }")]
fn short_enums_differ_from_rusts_and_agree_with_each_other(#[case] declaration: &str) {
    let case = format!(
        "{declaration} #[repr(u32)] enum Fixed {{ A }} extern {{ fn f(e: E) -> E; fn g(e: Fixed); }}"
    );
    let short = format!("{} -fshort-enums", found("clang"));
    assert_eq!(against(&case, [&short, &found("rustc")]).exits(1).verdicts(), ["f: layout"]);
    against(&case, [&short, &format!("{short} -g")]).exits(0);
}

#[rstest]
#[case::direct("-fpack-struct")]
#[case::response_file("@packed.txt")]
#[case::configuration("--config etc/packed.cfg")]
#[case::configuration_that_is_searched_for("--config-user-dir=./etc --config=packed.cfg")]
#[case::forwarded("-Xclang -fpack-struct=1")]
#[case::forwarded_in_one_word("-Xclang=-fpack-struct=1")]
fn a_flag_counts_however_it_is_given(#[case] flags: &str) {
    let sandbox = project();
    assert_eq!(with_bindings(&sandbox, flags).exits(1).verdicts(), ["pass: layout"]);
    assert_eq!(on_cases(&sandbox, flags).exits(1).verdicts(), ["pass: layout"]);
}

#[test]
fn bindgen_sees_a_flag_from_a_file() {
    let sandbox =
        Sandbox::with("api.h", "enum E { A }; struct S { enum E e; char c; }; void f(struct S *s);");
    sandbox.write("flags.txt", "-Xclang -fshort-enums");
    assert_eq!(
        sandbox.json(&["check", "api.h", "--opt", "0", "--", "@flags.txt"]).exits(0).coverage(),
        (1, 1)
    );
}

/// bindgen must take the same `char` as clang, or its array has another length.
#[rstest]
fn bindgen_sees_a_flag_that_is_not_in_the_table(#[values("-funsigned-char", "--unsigned-char")] flag: &str) {
    let sandbox = Sandbox::with("api.h", "struct S { char a[(char)-1 < 0 ? 1 : 2]; };\nvoid f(struct S *s);");
    assert_eq!(sandbox.json(&["check", "api.h", "--opt", "0", "--", flag]).exits(0).coverage(), (1, 1));
}

#[rstest]
fn a_path_in_a_toolchains_flag_is_found_from_the_current_folder(
    #[values("-includepack.h", "--include=pack.h", "-Wp,-include,pack.h", "-isystem etc -include also.h")]
    flags: &str,
) {
    let sandbox = project();
    sandbox.write("pack.h", "#pragma pack(1)");
    sandbox.write("etc/also.h", "#pragma pack(1)");
    assert_eq!(on_cases(&sandbox, flags).exits(1).verdicts(), ["pass: layout"]);
}

#[test]
fn rustc_reads_its_flags_from_a_file() {
    let sandbox = project();
    sandbox.write("flags.txt", format!("--target\n{WASM64}\n"));
    let rustc = format!("{} @flags.txt", found("rustc"));
    let run = run(&sandbox, &["check", "ffi.rs", "--opt", "0", "--toolchain", &rustc]);
    assert_eq!(run.exits(0).report()["target"], WASM64);
}

#[rstest]
fn a_missing_file_of_flags_is_named(#[values("@absent.txt", "--config=./absent.txt")] flags: &str) {
    with_bindings(&project(), flags).exits(2).says("cannot read the flags in").says("absent.txt");
}

#[rstest]
#[case::stack_protector("-fstack-protector-strong")]
#[case::hidden("-fvisibility=hidden -Xclang -fvisibility=hidden")]
#[case::setjmp("-mllvm -wasm-enable-sjlj")]
#[case::tail_calls("-mtail-call")]
#[case::every_feature("-mcpu=bleeding-edge")]
#[case::a_release_build("-fPIC -flto -pthread -g -gsplit-dwarf -Wall -Werror -std=c99 -pedantic-errors")]
fn ordinary_flags_leave_sound_code_passing(#[case] flags: &str) {
    let sandbox = project();
    let args = Vec::from_iter(["check", "api.h", "--opt", "2", "--"].into_iter().chain(flags.split(' ')));
    assert_eq!(sandbox.json(&args).exits(0).coverage(), (2, 2));
    let run = on_cases(&sandbox, flags).exits(0);
    assert_eq!((run.skips(), run.checks() >= 8), (vec![], true));
}

#[test]
fn a_fault_shows_on_the_engine_that_has_tail_calls_and_a_named_engine_is_kept() {
    let sandbox = Sandbox::with("api.h", "void done(void);\nvoid f(float x);");
    sandbox.write("api.rs", "extern \"C\" { fn done(); fn f(x: u32); }");
    assert_eq!(with_bindings(&sandbox, "-mtail-call").exits(1).verdicts(), ["f: signature"]);
    let winch = ["check", "api.h", "--engine", "winch", "--", "-mtail-call"];
    sandbox.run(&winch).exits(2).says("cannot load");
}

#[rstest]
#[case("-include first.h")]
#[case("-Xclang -include -Xclang first.h")]
#[case("-Wp,-include,first.h")]
fn a_forced_include_is_read_once(#[case] flags: &str) {
    let sandbox = project();
    let (pair, functions) = include_str!("inputs/flags/api.h").split_once('\n').unwrap();
    sandbox.write("first.h", pair);
    sandbox.write("api.h", functions);
    assert_eq!(with_bindings(&sandbox, flags).exits(0).coverage(), (2, 2));
}

#[test]
fn flags_that_do_not_apply_are_named_and_write_nothing() {
    let sandbox = project();
    let run =
        with_bindings(&sandbox, "-O3 -fsanitize=undefined -c api.c -o api.o -MD -MF api.d -lm").exits(0);
    assert_eq!(run.coverage(), (2, 2));
    run.says("`-O3` is used only to read")
        .says("`-fsanitize=undefined` is used only to read")
        .says("`-c -o api.o -MD -MF api.d` is not used")
        .says("`api.c -lm` is not used");
    assert!(!sandbox.path("api.o").exists() && !sandbox.path("api.d").exists());
}

#[rstest]
fn a_missing_runtime_library_is_no_finding(
    #[values("-fsanitize-coverage=trace-pc", "-finstrument-functions")] flag: &str,
) {
    on_cases(&project(), flag).exits(2).says("from a runtime library");
}

#[rstest]
fn a_target_in_a_wrapper_or_a_file_is_the_target_of_the_run(
    #[values("sh cc", "CLANG @flags.txt")] clang: &str,
) {
    let sandbox = project();
    sandbox.script("cc", &format!("exec {} --target=wasm64 \"$@\"", found("clang")));
    sandbox.write("flags.txt", "--target=wasm64");
    let clang = clang.replace("CLANG", &found("clang"));
    let args = ["check", "ffi.rs", "--opt", "0", "--toolchain", &clang, "--toolchain", &found("rustc")];
    assert_eq!(run(&sandbox, &args).exits(0).report()["target"], WASM64);
}

#[rstest]
#[case(&["check", "api.h"])]
#[case(&["check", "ffi.rs"])]
#[case(&["search", "--count", "2"])]
fn a_compiler_that_meets_only_itself_is_a_warning(#[case] args: &[&str]) {
    let (sandbox, clang) = (project(), found("clang"));
    let with = |more: &[&str]| sandbox.json(&[args, &["--opt", "0", "--toolchain", &clang], more].concat());
    assert_eq!(with(&[]).exits(0).says("nothing was compared").subjects("warnings"), ["toolchains"]);
    with(&["--toolchain", &clang, "--deny-warnings"]).exits(1);
    with(&["--toolchain", &format!("{clang} -fwrapv"), "--deny-warnings"]).exits(0);
}

#[test]
fn bindings_that_no_rustc_would_read_are_an_error() {
    let args = ["check", "api.h", "--bindings", "api.rs", "--toolchain", &found("clang")];
    project().run(&args).exits(2).says("--toolchain rustc");
}
