//! The machine's trouble is not a finding, and an interrupted run leaves nothing behind.

use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::time::Duration;

use rstest::rstest;

use crate::support::{Run, Sandbox, found};

const CASE: &str = include_str!("inputs/pair/ffi.rs");
const CHECK: &[&str] = &["check", "ffi.rs", "--opt", "0", "--no-cache"];
const ENGINES: &[&str] = &["engines", "--count", "2"];

fn limited(limit: &str, args: &[&str]) -> Run {
    let sandbox = Sandbox::with("ffi.rs", CASE);
    sandbox.write("api.h", include_str!("inputs/pair/api.h"));
    let main = "(func (export \"main\") (call $setup))";
    let module = format!("(module {main} (memory 1) {})", include_str!("roots/collector.wat"));
    sandbox.write("gc.wasm", wat::parse_str(module).unwrap());
    sandbox.write("gc.toml", include_str!("roots/collector.toml"));
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"ulimit {limit} && exec "$@""#), "sh", env!("CARGO_BIN_EXE_wasm-abi")]);
    // As on a machine with many cores.
    shell.env("RAYON_NUM_THREADS", "32").env("WASM_ABI_CACHE", sandbox.path(".cache"));
    Run::of(shell.args(args).current_dir(sandbox.path("")))
}

#[rstest]
#[case(CHECK)]
#[case(ENGINES)]
#[case(&["check", "api.h", "--opt", "0"])]
#[case(&["encode", "ffi.rs"])]
#[case(&["search", "--count", "4", "--opt", "0"])]
#[case(&["explain", "u8"])]
#[case(&["roots", "gc.wasm", "--profile", "gc.toml", "--invoke", "main"])]
#[cfg(target_os = "linux")]
fn four_gigabytes_of_address_space_are_enough(#[case] args: &[&str]) {
    limited("-v 4000000", args).exits(0);
}

#[rstest]
fn few_file_descriptors_are_named_or_are_enough(#[values(CHECK, ENGINES)] args: &[&str]) {
    limited("-n 9", args).exits(2).says("ulimit -n");
    limited("-n 24", args).exits(0);
}

#[rstest]
fn a_missing_temporary_folder_is_named(#[values(CHECK, ENGINES, &["explain", "u8"])] args: &[&str]) {
    let sandbox = Sandbox::with("ffi.rs", CASE);
    let run = Run::of(sandbox.command().args(args).env("TMPDIR", sandbox.path("gone")));
    let run = run.exits(2).says("gone, which TMPDIR chooses");
    assert!(!run.stderr.contains("install"), "{}", run.stderr);
}

#[rstest]
fn a_relative_temporary_folder_works(#[values(CHECK, ENGINES)] args: &[&str]) {
    let sandbox = Sandbox::with("ffi.rs", CASE);
    fs::create_dir(sandbox.path("tmp")).unwrap();
    Run::of(sandbox.command().args(args).env("TMPDIR", "tmp")).exits(0);
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_compiler_that_runs_out_of_disk_has_rejected_nothing() {
    let sandbox = Sandbox::with("ffi.rs", CASE);
    let full = "grep -qs Pair probe.c && { echo 'error: No space left on device' >&2; exit 1; }";
    let clang = sandbox.script("cc", &format!("{full}\nexec '{}' \"$@\"", found("clang")));
    sandbox.run(&[CHECK, &["--toolchain", &clang]].concat()).exits(2).says("No space left");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_compiler_is_given_huge_pages_unless_the_user_has_set_its_allocator() {
    let sandbox = Sandbox::with("ffi.rs", CASE);
    let seen = sandbox.path("seen");
    let note = format!("test -f probe.c && echo \"$GLIBC_TUNABLES [$MALLOC_CONF]\" >'{}'", seen.display());
    let clang = sandbox.script("cc", &format!("{note}\nexec '{}' \"$@\"", found("clang")));
    let mut check = sandbox.command();
    check.args(CHECK).args(["--toolchain", &clang, "--toolchain", &found("rustc")]);
    Run::of(check.env_remove("GLIBC_TUNABLES").env("MALLOC_CONF", "")).exits(0);
    let seen = fs::read_to_string(seen).unwrap();
    assert!(seen.starts_with("glibc.malloc.hugetlb=1") && seen.ends_with(" []\n"), "{seen}");
}

#[rstest]
#[case::ctrl_c_reaches_the_group("INT", 2, "-")]
#[case::sigterm_reaches_one_process("TERM", 15, "")]
fn a_signal_leaves_no_compiler_and_no_folder(#[case] name: &str, #[case] number: i32, #[case] group: &str) {
    let sandbox = Sandbox::with("ffi.rs", CASE);
    let (record, tmp) = (sandbox.path("sleeper"), sandbox.path("tmp"));
    fs::create_dir(&tmp).unwrap();
    let hang =
        format!("case \"$*\" in *probe.c*) mktemp; sleep 600 & echo $! >'{}'; wait;; esac", record.display());
    let clang = sandbox.script("cc", &format!("{hang}\nexec '{}' \"$@\"", found("clang")));
    let mut command = sandbox.command();
    command.args(CHECK).args(["--toolchain", &clang]).env("TMPDIR", &tmp).process_group(0);
    let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let sleeper = loop {
        match fs::read_to_string(&record) {
            Ok(id) if id.ends_with('\n') => break id,
            _ => assert_eq!(run.try_wait().unwrap(), None),
        }
        std::thread::sleep(Duration::from_millis(10));
    };
    Run::of(Command::new("sh").args(["-c", &format!("kill -s {name} -- {group}{}", run.id())])).exits(0);

    let output = run.wait_with_output().unwrap();
    assert_eq!((output.status.signal(), output.stdout.len() + output.stderr.len()), (Some(number), 0));
    assert_eq!(fs::read_dir(&tmp).unwrap().count(), 0);
    // A killed process may linger as a zombie, or wait its turn to die.
    let state = Run::of(Command::new("ps").args(["-o", "stat=", "-p", sleeper.trim()])).stdout;
    assert!(!state.trim().starts_with(['S', 'T']), "the compiler's child is in state {state}");
}
