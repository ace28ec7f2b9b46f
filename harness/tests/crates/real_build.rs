//! What build scripts are given, and what becomes of what they make.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rstest::rstest;

use super::{add_c, add_shell, check, contents};
use crate::support::{Run, Sandbox, found};

const SYS: &str = "sys/Cargo.toml";
const BY_MACRO: &str =
    "#ifdef WIDE\nlong long f(void) { return 0; }\n#else\nint f(void) { return 0; }\n#endif";
const NARROW: &str = "extern \"C\" { pub fn f() -> i32; }";

/// It is sound unless its C is compiled with `WIDE`.
fn narrow() -> Sandbox {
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
#[case::beside_its_sources("\".\"")]
#[case::in_a_folder_that_is_compiled_in("env!(\"CARGO_MANIFEST_DIR\")")]
#[case::beside_its_package("\"../vendor\"")]
fn what_a_script_writes_stays_out_of_the_users_folders(#[case] folder: &str) {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "repo/sys", "", "mod made;");
    for name in ["repo/sys/a.c", "repo/vendor/a.c"] {
        sandbox.write(name, "long long f(void) { return 0; }");
    }
    sandbox.write("repo/sys/src/made.rs", "compile_error!(\"the script replaces this\");");
    let script = format!(
        r#"fn main() {{
            let (folder, target) = (std::fs::canonicalize({folder}).unwrap(), std::env::var("TARGET").unwrap());
            for (tool, args) in [("CC", ["-c", "a.c", "-w"]), ("AR", ["crs", "liba.a", "a.o"])] {{
                let program = std::env::var(format!("{{tool}}_{{target}}")).unwrap();
                assert!(std::process::Command::new(program).args(args).current_dir(&folder).status().unwrap().success());
            }}
            std::fs::write("src/made.rs", {NARROW:?}).unwrap();
            println!("cargo:rustc-link-search={{}}\ncargo:rustc-link-lib=static=a", folder.display());
        }}"#
    );
    sandbox.write("repo/sys/build.rs", script);
    let before = contents(sandbox.path("repo"));
    assert_eq!(check(&sandbox, &["repo/sys/Cargo.toml"]).exits(1).verdicts(), ["f: signature"]);
    assert_eq!(contents(sandbox.path("repo")), before);
}

#[rstest]
#[case::a_new_file("echo > ../vendor/config.h")]
#[case::an_old_file("echo > ../vendor/old.h; echo > ../top.h")]
#[case::a_removal("cd ../vendor; rm old.h")]
#[case::a_hidden_folder("echo > .made/old.h")]
#[case::a_submodule("cd $(dirname $PWD); echo > .git/HEAD # as `git submodule update` does")]
#[case::a_link("echo > linked/old.h")]
#[case::a_folder_that_it_does_not_name("for it in ../v*; do echo > $it/old.h; done")]
#[case::a_preprocessed_file("$CC -E a.c -o ../vendor/a.i -MD -MF ../vendor/a.d")]
fn what_a_scripts_tools_write_stays_out_of_the_users_folders(#[case] commands: &str) {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "repo/sys", BY_MACRO, NARROW);
    add_shell(&sandbox, "repo/sys", commands);
    for name in ["vendor/old.h", "top.h", "sys/.made/old.h", "third/old.h", ".git/HEAD"] {
        sandbox.write(&format!("repo/{name}"), "the user's");
    }
    std::os::unix::fs::symlink("../third", sandbox.path("repo/sys/linked")).unwrap();
    let before = contents(sandbox.path("repo"));
    check(&sandbox, &["repo/sys/Cargo.toml", "--deny-warnings"]).exits(0);
    assert_eq!(contents(sandbox.path("repo")), before);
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

/// The script kills the run, so that nothing is cleaned up.
#[rstest]
fn no_secret_is_left_on_disk(#[values(false, true)] is_killed: bool) {
    let sandbox = narrow();
    let script = fs::read_to_string(sandbox.path("sys/build.rs")).unwrap();
    let dump = "fn main() { println!(\"cargo:rerun-if-env-changed=TOKEN\\n{:?}\", env::vars()); eprintln!(\"cargo:rerun-if-env-changed=TOKEN\\n{:?}\", env::vars());";
    sandbox.write("sys/build.rs", script.replace("fn main() {", dump));
    let kill = "fn main() { std::process::Command::new(\"sh\").args([\"-c\", \"kill -9 $RUN\"]).status().unwrap(); }";
    super::add_crate(&sandbox, "app", &format!("links = 'app'\n{}", super::depends_on(&["sys"])), "");
    sandbox.write("sys/Cargo.toml", super::manifest("sys", "links = 'sys'"));
    sandbox.write("app/build.rs", if is_killed { kill } else { "fn main() {}" });
    sandbox.write(".cargo/config.toml", "[env]\nOTHER_TOKEN = 'hunter2'");
    sandbox.write("tmp/.keep", "");
    sandbox.write("sys/fetch.sh", "git submodule update");
    ["sys/.env", "sys/.git/config"].iter().for_each(|name| _ = sandbox.write(name, "hunter2"));

    let mut command = Command::new("sh");
    command.args(["-c", "RUN=$$ exec \"$0\" check app/Cargo.toml --opt 0", env!("CARGO_BIN_EXE_wasm-abi")]);
    command.current_dir(sandbox.path("")).env("TOKEN", "hunter2");
    let status = command
        .env("WASM_ABI_CACHE", sandbox.path("tmp/cache"))
        .env("TMPDIR", sandbox.path("tmp"))
        .output()
        .unwrap()
        .status;
    assert_eq!(status.code(), (!is_killed).then_some(0));
    let files = walkdir::WalkDir::new(sandbox.path("tmp"))
        .into_iter()
        .flatten()
        .filter(|it| it.file_type().is_file());
    for file in files {
        assert!(!fs::read(file.path()).unwrap_or_default().windows(7).any(|it| it == b"hunter2"), "{file:?}");
    }
    let mut builds = sandbox
        .path("tmp/cache/wasm-abi-crates")
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().metadata().unwrap());
    assert_eq!(builds.find(|it| it.is_dir()).unwrap().permissions().mode() & 0o077, 0);
}
