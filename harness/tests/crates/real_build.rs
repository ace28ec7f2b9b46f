//! What build scripts are given, and what becomes of what they make.

use std::process::Command;

use rstest::rstest;

use super::{add_c, add_shell, check};
use crate::support::{Run, Sandbox, found};

const SYS: &str = "sys/Cargo.toml";
pub const BY_MACRO: &str =
    "#ifdef WIDE\nlong long f(void) { return 0; }\n#else\nint f(void) { return 0; }\n#endif";
pub const NARROW: &str = "extern \"C\" { pub fn f() -> i32; }";

/// It is sound unless its C is compiled with `WIDE`.
pub fn narrow() -> Sandbox {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "sys", BY_MACRO, NARROW);
    sandbox
}

#[rstest]
#[case::invalid_c("-c probe.c", "int p(void) { return absent; }", false)]
#[case::a_header_of_libc("-c probe.c", "#include <unistd.h>", true)]
#[case::a_header_of_the_host("-c probe.c", "#include <linux/futex.h>", false)]
#[case::a_function_of_libc(
    "probe.c -Werror",
    "#include <stdio.h>\nint main(void) { return printf(\"%f\", 1.0); }",
    true
)]
#[case::a_function_that_libc_lacks("probe.c", "int fork(void); int main(void) { return fork(); }", false)]
#[case::optimisation("-O2 -c probe.c", "#ifndef __OPTIMIZE__\n#error\n#endif", true)]
fn a_probe_gets_its_true_answer(
    #[case] flags: &str,
    #[case] probe: &str,
    #[case] succeeds: bool,
    #[values("", "#include <absent.h>\n")] obstacle: &str,
) {
    let sandbox = narrow();
    sandbox.write("sys/build.txt", format!("try {flags}\na.c"));
    sandbox.write("sys/probe.c", probe);
    sandbox.write("sys/a.c", format!("{obstacle}{BY_MACRO}"));
    let run = check(&sandbox, &[SYS]).exits(succeeds.into());
    assert_eq!(run.stdout.contains("lenient-build"), !obstacle.is_empty());
}

#[rstest]
#[case::a_compiler("[env]\nCC_wasm32_unknown_unknown = 'CLANG -DWIDE'")]
#[case::a_forced_compiler("[env]\nCC_wasm32-unknown-unknown = { value = 'CLANG -DWIDE', force = true }")]
#[case::a_compiler_for_all_targets("[env]\nCC = 'CLANG -DWIDE'")]
#[case::a_wrapper("[env]\nTARGET_CC = { value = 'wrapper', relative = true }")]
#[case::a_compiler_that_is_not_installed("[env]\nCC = 'no-such-clang -DWIDE'")]
#[case::a_variable_that_clang_reads("[env]\nCCC_OVERRIDE_OPTIONS = '#+-DWIDE'")]
fn cargos_configuration_counts(#[case] configuration: &str) {
    let (sandbox, args) = (narrow(), [SYS, "--target", "wasm32-unknown-unknown"]);
    sandbox.script("sys/wrapper", &format!("exec '{}' -DWIDE \"$@\"", found("clang")));
    check(&sandbox, &args).exits(0);
    // Beside the package, where no file of its own changes.
    sandbox.write(
        ".cargo/config.toml",
        configuration.replace("CLANG", &found("clang")).replace("'wrapper", "'sys/wrapper"),
    );
    assert_eq!(check(&sandbox, &args).exits(1).findings()[0]["rule"], "type-size");
}

#[rstest]
#[case("'wasm32-unknown-unknown'", Some("wasm32-unknown-unknown"))]
#[case("['x86_64-unknown-linux-gnu', 'wasm64-unknown-unknown']", Some("wasm64-unknown-unknown"))]
#[case("'wasm32v1-none'", None)]
fn the_configured_target_is_the_default(#[case] value: &str, #[case] target: Option<&str>) {
    let sandbox = narrow();
    sandbox.write("sys/.cargo/config.toml", format!("[build]\ntarget = {value}"));
    let run = crate::targets::run(&sandbox, &["check", "--opt", "0", SYS]);
    match target {
        Some(target) => assert_eq!(run.exits(0).report()["target"], target),
        None => _ = run.exits(2).says("builds for wasm32v1-none"),
    }
    assert_eq!(
        check(&sandbox, &[SYS, "--target", "wasm32-unknown-unknown"]).exits(0).report()["target"],
        "wasm32-unknown-unknown"
    );
}

#[test]
fn an_archive_that_no_script_compiles_gives_signatures_and_a_header_the_rest() {
    let sandbox =
        Sandbox::with("a.c", "int count; int f(void) { return 0; } void g(double *x) {} void h(void) {}");
    let run = |program: &str, args: &[&str]| {
        Run::of(Command::new(program).args(args).current_dir(sandbox.path(""))).exits(0)
    };
    add_c(
        &sandbox,
        "sys",
        "",
        "#[link(name = \"a\")] extern \"C\" { fn f() -> i64; fn g(x: &u8); fn count(); static h: i32; }",
    );
    run(&found("clang"), &["--target=wasm32", "-c", "a.c"]);
    run("ar", &["crs", "sys/liba.a", "a.o"]);
    sandbox.write(
        "sys/build.rs",
        "fn main() { println!(\"cargo:rustc-link-search={}\", env!(\"CARGO_MANIFEST_DIR\")) }",
    );
    let run = check(&sandbox, &[SYS]).exits(1).says("defined in sys/liba.a(a.o) as () -> i32");
    assert_eq!(run.subjects("findings"), ["count", "f", "h"]);
    assert!(run.skips().contains(
        &"g: only its wasm signature was compared; name its header to compare its types too".into()
    ));

    sandbox.write("api.h", "void g(double *x);");
    assert_eq!(check(&sandbox, &["api.h", "--bindings", SYS]).subjects("findings"), ["count", "f", "g", "h"]);
}

#[test]
fn an_archive_for_the_host_is_named_and_is_no_pass() {
    let sandbox = narrow();
    sandbox.write(
        "sys/liba.a",
        [&b"!<arch>\na.o/            0           0     0     644     4         `\n"[..], b"\x7fELF"].concat(),
    );
    let script = "fn main() { println!(\"cargo:rustc-link-lib=a\\ncargo:rustc-link-search={}\", env!(\"CARGO_MANIFEST_DIR\")) }";
    sandbox.write("sys/build.rs", script);
    check(&sandbox, &[SYS]).exits(2).says("sys/liba.a").says("it is an ELF file");
}

#[rstest]
#[case::a_thin_archive("$AR rcsT libb.a b.o; echo cargo:rustc-link-lib=static=b")]
#[case::an_argument_of_the_linker("$AR rcs libb.a b.o; echo cargo:rustc-link-arg=-lb")]
#[case::an_object_that_is_changed(
    "printf '\\000\\002\\001x' >> b.o; $AR rcs libb.a b.o; echo cargo:rustc-link-lib=static=b"
)]
fn types_and_signatures_are_compared_however_an_object_is_linked(#[case] link: &str) {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "sys", BY_MACRO, "extern \"C\" { fn f() -> i32; fn g(x: &u8); }");
    sandbox.write("sys/b.c", "void g(double *x) {}");
    add_shell(&sandbox, "sys", &format!("$CC -c b.c -o $OUT_DIR/b.o; cd $OUT_DIR; {link}"));
    let run = check(&sandbox, &[SYS]).exits(1);
    assert_eq!((run.verdicts(), run.skips()), (vec!["g: layout".to_owned()], vec![]));
    assert!(!run.stdout.contains("does not define"));
}

#[rstest]
fn a_definition_that_does_not_compile_is_compared_beside_its_header(
    #[values("a.c", "user.c\na.c")] files: &str,
    #[values("int", "long long")] result: &str,
) {
    let sandbox = narrow();
    sandbox.write("sys/build.txt", files);
    sandbox.write("sys/a.h", "int f(void);");
    sandbox.write("sys/user.c", "#include <absent.h>\n#include \"a.h\"\nint g(void) { return f(); }");
    sandbox.write("sys/a.c", format!("#include <missing.h>\n{result} f(void) {{ return 0; }}"));
    check(&sandbox, &[SYS]).exits(i32::from(result != "int")).says("missing.h");
}

#[test]
fn the_reason_for_a_failed_script_is_that_of_its_tool() {
    let sandbox = narrow();
    add_shell(&sandbox, "sys", "echo 'configure: error: no pthreads'; false");
    super::add_crate(&sandbox, "app", &super::depends_on(&["sys"]), "");
    for manifest in [SYS, "app/Cargo.toml"] {
        check(&sandbox, &[manifest]).exits(2).says("configure: error: no pthreads");
    }
}

/// As the `cxx` crate has it: a wrapper of one name on each side, and headers behind a link.
#[test]
fn a_bridge_to_cpp_gives_no_warning() {
    let sandbox = Sandbox::new();
    let rust = "#[repr(C)] pub struct Str(usize, usize); #[repr(C)] pub struct Opaque([*const u8; 0], ());
        extern \"C\" { fn bridge(s: &Str); } pub fn f(s: &Str) { unsafe { bridge(s) } } #[no_mangle] extern \"C\" fn back() {}";
    add_c(&sandbox, "sys", "", rust);
    sandbox.write("sys/build.txt", "a.cc -Ilinks");
    sandbox.write("sys/own/api.h", "#include \"str.h\"\nvoid f(const Str &);");
    sandbox.write(
        "sys/own/str.h",
        "struct Str { unsigned long at, len; }; class Opaque { Opaque() = delete; };",
    );
    sandbox.write("sys/a.cc", "#include \"sys/api.h\"\nextern \"C\" void bridge(const Str &s) { f(s); }");
    add_shell(&sandbox, "sys", "mkdir links; ln -s $PWD/own links/sys");
    assert_eq!(check(&sandbox, &[SYS, "--deny-warnings"]).exits(0).coverage().0, 1);
}

/// Debian's clang would find the host's headers first.
#[test]
fn bindgen_gets_the_headers_of_the_targets_libc() {
    let sandbox = narrow();
    sandbox.write("sys/api.h", "#include <stdint.h>\n#include <stdio.h>");
    let command = format!(
        "eval {} --target=wasm32-wasip1 $BINDGEN_EXTRA_CLANG_ARGS -I. -fsyntax-only api.h",
        found("clang")
    );
    add_shell(&sandbox, "sys", &command);
    check(&sandbox, &[SYS]).exits(0);
}

#[test]
fn a_static_function_does_not_hide_the_symbol_of_its_name() {
    let sandbox = Sandbox::new();
    let rust = "extern \"C\" { fn f(x: *mut f32); fn k(x: f64) -> f64; }";
    add_c(
        &sandbox,
        "sys",
        "static double f(double x) { return x; } double k(double x) { return f(x); }",
        rust,
    );
    sandbox.write("sys/b.c", "void f(double *x) {}");
    sandbox.write("sys/build.txt", "a.c\nb.c");
    assert_eq!(check(&sandbox, &[SYS]).exits(1).verdicts(), ["f: layout"]);
}

#[test]
fn an_import_from_a_module_does_not_meet_a_definition_in_c() {
    let sandbox = narrow();
    let import = "mod host { #[link(wasm_import_module = \"host\")] extern \"C\" { fn f(x: f64); } }";
    sandbox.write("sys/src/lib.rs", format!("{NARROW} {import}"));
    assert_eq!(check(&sandbox, &[SYS, "--deny-warnings"]).exits(0).coverage(), (1, 2));
}

#[rstest]
#[case::a_source("cp b.c c.c; $CC -c c.c -o $OUT_DIR/b.o; echo 'void g(float x) {}' > c.c")]
#[case::an_include(
    "echo '#define double double' > c.h; $CC -include c.h -c b.c -o $OUT_DIR/b.o; echo '#define double float' > c.h"
)]
fn a_file_that_is_changed_after_it_has_compiled_is_not_believed(#[case] commands: &str) {
    let sandbox = narrow();
    sandbox.write("sys/b.c", "void g(double x) {}");
    add_shell(&sandbox, "sys", &format!("{commands}; echo cargo:rustc-link-arg=$OUT_DIR/b.o"));
    for (ty, code) in [("f64", 0), ("f32", 1)] {
        sandbox.write("sys/src/lib.rs", format!("{NARROW} extern \"C\" {{ fn g(x: {ty}); }}"));
        check(&sandbox, &[SYS]).exits(code).says("the build changes or removes it");
    }
}

#[test]
fn the_public_header_may_lie_above_the_package() {
    let sandbox = Sandbox::with("repo/.git/HEAD", "");
    add_c(
        &sandbox,
        "repo/rust",
        "",
        "#[repr(C)] pub struct Key { bytes: [u8; 8] } extern \"C\" { fn f(it: *mut Key) -> bool; }",
    );
    sandbox.write("repo/rust/build.txt", "../src/a.c");
    sandbox.write("repo/src/a.c", "struct Parts { char a, b; }; int f(struct Parts *it) { return 0; }");
    sandbox.write("repo/api.h", "struct Key { unsigned char bytes[8]; }; _Bool f(struct Key *it);");
    let run = check(&sandbox, &["repo/rust/Cargo.toml", "--deny-warnings"]).exits(0);
    run.says("the C side is repo/api.h").says("`f`: the definition does not include the header");
}

#[rstest]
#[case::its_script(
    "sys/build.sh",
    "[ $PROFILE = debug ] || echo '#define WIDE' | cat - a.c > b.c && mv b.c a.c || true"
)]
#[case::its_rust(
    "sys/src/lib.rs",
    "extern \"C\" { #[cfg(debug_assertions)] fn f() -> i32; #[cfg(not(debug_assertions))] fn f(); }"
)]
fn a_build_that_tests_for_the_profile_is_named_and_can_be_checked_for_a_release(
    #[case] file: &str,
    #[case] text: &str,
) {
    let sandbox = narrow();
    add_shell(&sandbox, "sys", "");
    assert!(!check(&sandbox, &[SYS]).exits(0).stdout.contains("--release"));
    sandbox.write(file, text);
    check(&sandbox, &[SYS]).exits(0).says("`sys` may be built otherwise for a release");
    check(&sandbox, &[SYS, "--release"]).exits(1);
    assert!(!wasm_abi::Check::new().path(sandbox.path(SYS)).profile("release").run().unwrap().passed());
    check(&sandbox, &[SYS, "--profile", "absent"]).exits(2).says("profile `absent` is not defined");
}
