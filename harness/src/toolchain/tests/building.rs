use std::fs;
use std::process::Command;

use rstest::rstest;
use tempfile::tempdir;
use wasmtime::{Engine, Linker, Memory, MemoryType, Module, Store};

use super::{Environment, as_command, discovered, is_rerun_with, script, with_flags, wrapper};
use crate::toolchain::{BuildError, Diagnostic, Job, Language, Toolchain};

const C: &str = r#"
struct Big { char bytes[999]; };
__attribute__((export_name("copy"))) void copy(struct Big *to, struct Big *from) { *to = *from; }
__attribute__((import_module("peer"), import_name("next"))) int next(void);
static int datum = 7;
__attribute__((export_name("address"))) char *address(void) { return (char *)&datum + next(); }
"#;

const RUST: &str = r#"#![no_std]
#![feature(repr_simd)]
#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
#[link(wasm_import_module = "peer")] unsafe extern "C" { fn next() -> usize; }
static mut DATUM: i32 = 7;
#[unsafe(no_mangle)] unsafe extern "C" fn address() -> usize { unsafe { &raw mut DATUM as usize + next() } }
"#;

fn job(language: Language, opt: u8) -> Job<'static> {
    Job { source: if language == Language::C { C } else { RUST }, opt, data_base: 1024 }
}

fn build(toolchain: &Toolchain, job: &Job) -> Result<Vec<u8>, BuildError> {
    toolchain.build(job, tempdir().unwrap().path())
}

fn refusal(toolchain: &Toolchain, source: &str) -> Vec<Diagnostic> {
    match build(toolchain, &Job { source, ..job(toolchain.language, 0) }) {
        Err(BuildError::Refused { diagnostics }) => diagnostics,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

fn assert_shares_memory(toolchain: &Toolchain) {
    for (opt, data_base) in [(0, 1024), (2, 3 << 16)] {
        let bytes = build(toolchain, &Job { data_base, ..job(toolchain.language, opt) }).unwrap();
        let mut store = Store::new(&Engine::default(), ());
        let module = Module::new(store.engine(), bytes).unwrap();
        let memory = Memory::new(&mut store, MemoryType::new(4, None)).unwrap();
        let mut linker = Linker::new(store.engine());
        linker.define(&store, "env", "memory", memory).unwrap().func_wrap("peer", "next", || 0).unwrap();
        let instance = linker.instantiate(&mut store, &module).unwrap();

        let stack_pointer = instance.get_global(&mut store, "__stack_pointer").unwrap();
        stack_pointer.set(&mut store, (4 << 16).into()).unwrap();
        let address = instance.get_typed_func::<(), u32>(&mut store, "address").unwrap();
        let address = address.call(&mut store, ()).unwrap();
        assert!((data_base..data_base + 1024).contains(&address.into()), "data is at {address}");
        assert_eq!(memory.data(&store)[address as usize], 7);
    }
}

/// Checks with a `wasm-opt` that always fails, where clang looks first.
fn assert_skips_wasm_opt(clang: &str) {
    let folder = tempdir().unwrap();
    script(folder.path(), "wasm-opt", "exit 1");
    let toolchain = Toolchain::from_command(&format!("{clang} -O3 -B{}", as_command(folder.path()))).unwrap();
    build(&toolchain, &job(Language::C, 2)).unwrap();
}

#[rstest]
fn a_module_shares_its_memory(#[values(Language::C, Language::Rust)] language: Language) {
    assert_shares_memory(&discovered(language));
}

#[test]
fn wasm_opt_is_never_run() {
    assert_skips_wasm_opt(&discovered(Language::C).command.to_string());
}

#[test]
#[ignore = "needs clang 19 and rustc 1.88 from ci/setup-extras"]
fn older_compilers_build_the_same_kind_of_module() {
    let rustc = Environment::of_process().cache.unwrap().join("rust-1.88.0/bin/rustc");
    assert_shares_memory(&Toolchain::from_command(&as_command(&rustc)).unwrap());
    let clang = Toolchain::from_command("clang-19").unwrap();
    assert_shares_memory(&clang);
    assert_skips_wasm_opt("clang-19");
    let source = "#ifndef __OPTIMIZE__\n#error not optimised\n#endif\n";
    build(&clang, &Job { source, ..job(Language::C, 2) }).unwrap();
    assert_eq!(refusal(&clang, source)[0].line, Some(2));
}

#[rstest]
fn the_command_text_builds_the_same_module(#[values(Language::C, Language::Rust)] language: Language) {
    let folder = tempfile::Builder::new().prefix("é b").tempdir().unwrap();
    let program = wrapper(folder.path(), "it's mine", language, "");
    let (toolchain, job) = (Toolchain::from_command(&as_command(&program)).unwrap(), job(language, 2));
    let built = toolchain.build(&job, folder.path()).unwrap();
    let module = folder.path().join("probe.wasm");
    fs::remove_file(&module).unwrap();
    let mut shell = Command::new("sh");
    assert!(
        shell.arg("-c").arg(toolchain.command_text(&job)).current_dir(&folder).status().unwrap().success()
    );
    assert!(fs::read(module).unwrap() == built);
}

#[rstest]
#[case(Language::C, "-O2")]
#[case(Language::Rust, "-C opt-level=2")]
fn own_optimisation_level_wins(#[case] language: Language, #[case] flags: &str) {
    let toolchain = with_flags(language, flags);
    assert_eq!(toolchain.tool.variant.as_deref(), Some(flags));
    let overridden = build(&toolchain, &job(language, 0)).unwrap();
    assert!(overridden.len() < build(&discovered(language), &job(language, 0)).unwrap().len());
}

#[test]
fn flags_that_rustc_takes_once_replace_ours() {
    let triple = discovered(Language::Rust).setup.triple;
    let toolchain = with_flags(Language::Rust, &format!("--target {triple} --edition=2024 -O"));
    build(&toolchain, &job(Language::Rust, 0)).unwrap();
    let keyword_since_2024 = format!("{RUST}fn gen() {{}}\n");
    assert_eq!(refusal(&toolchain, &keyword_since_2024)[0].line, Some(7));
}

#[rstest]
#[case(Language::C, "void f#(void) { nowhere#; }\n")]
#[case(Language::Rust, "fn f#() { nowhere#; }\n")]
fn every_error_is_reported_with_its_line(#[case] language: Language, #[case] template: &str) {
    let mut source = job(language, 0).source.to_owned();
    let lines = source.lines().count() + 1..source.lines().count() + 31;
    source.extend(lines.clone().map(|line| template.replace('#', &line.to_string())));
    let diagnostics = refusal(&discovered(language), &source);
    assert_eq!(diagnostics.len(), lines.len());
    for (line, diagnostic) in lines.zip(diagnostics) {
        assert_eq!(diagnostic.line, Some(line));
        assert!(diagnostic.message.contains(&format!("nowhere{line}")), "{diagnostic:?}");
    }
}

#[test]
fn a_link_error_names_no_temporary_file() {
    let source = r#"void absent(void); __attribute__((export_name("f"))) void f(void) { absent(); }"#;
    let expected = Diagnostic { line: None, message: "undefined symbol: absent".into() };
    assert_eq!(refusal(&discovered(Language::C), source), [expected]);
}

#[test]
fn a_crash_is_a_refusal() {
    let crash = refusal(&discovered(Language::C), "#pragma clang __debug crash\n");
    assert!(crash.iter().all(|error| error.line.is_none() && !error.message.contains('/')), "{crash:?}");

    let folder = tempdir().unwrap();
    let program = wrapper(folder.path(), "cc", Language::C, "case $* in *probe.c*) kill -KILL $$; esac");
    let killed = refusal(&Toolchain::from_command(&as_command(&program)).unwrap(), "");
    assert_eq!(killed, [Diagnostic { line: None, message: "clang crashed (signal: 9 (SIGKILL))".into() }]);
}

#[test]
fn a_hang_ends_at_the_time_limit() {
    // The limit also holds for the questions that identify the compiler, which a busy machine slows.
    let start = std::time::Instant::now();
    with_flags(Language::C, "");
    let limit = 1.0 + 3.0 * start.elapsed().as_secs_f64();
    if is_rerun_with(&[("WASM_ABI_TIMEOUT", &limit.to_string())]) {
        let folder = tempdir().unwrap();
        let program = wrapper(folder.path(), "cc", Language::C, "case $* in *probe.c*) exec sleep 600; esac");
        let toolchain = Toolchain::from_command(&as_command(&program)).unwrap();
        assert!(matches!(build(&toolchain, &job(Language::C, 0)), Err(BuildError::TimedOut)));
    }
}

#[test]
fn an_earlier_module_does_not_pass_for_a_new_one() {
    let folder = tempdir().unwrap();
    discovered(Language::C).build(&job(Language::C, 0), folder.path()).unwrap();
    let program = wrapper(folder.path(), "cc", Language::C, "case $* in *probe.c*) exit 0; esac");
    let idle = Toolchain::from_command(&as_command(&program)).unwrap();
    let error = idle.build(&job(Language::C, 0), folder.path()).unwrap_err();
    assert!(error.to_string().contains("wrote no module"), "{error}");
}
