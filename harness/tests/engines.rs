//! `wasm-abi engines`

use std::fs;

use rstest::rstest;

use crate::support::{Run, Sandbox, extra, with_time_limit};

/// A stand-in engine, `mock 1.2.3`. It sees through the trivial file's wrong assertion, and then does `fault`.
fn mock(sandbox: &Sandbox, fault: &str) -> String {
    let honest = r#"[ "$1" = --version ] && exec echo mock 1.2.3
        grep -qF '(invoke "run0") (i32.const 0x00000000)' "$1" && exit 1"#;
    sandbox.script("mock engine", &format!("{honest}\n{fault}\nexit 0"));
    "'./mock engine'".to_owned()
}

const BREAKS_TABLES: &str = r#"grep -q call_indirect "$1" && echo "bad table in $1" && exit 1"#;
const TABLE_FAULT: &str = "() -> (), called through a table";

fn known(subject: &str) -> String {
    let engine = "kind = 'engine'\ntoolchain = 'mock engine'\nversions = '=1.2'";
    format!("[[divergence]]\n{engine}\nsubject = '{subject}'\nreason = 'planted'")
}

#[test]
fn the_embedded_engines_pass_a_default_run() {
    let summary = &Sandbox::new().json(&["engines", "--strict"]).exits(0).report()["summary"];
    let engines = 3 - summary["skipped"].as_u64().unwrap();
    assert_eq!(summary["checks"], 400 * 5 * engines);
}

#[test]
fn no_signatures_is_no_pass() {
    Sandbox::new().run(&["engines", "--count", "0"]).exits(2).says("nothing was checked");
}

#[rstest]
#[case("false", "cannot pass a trivial file")]
#[case("true", "passes a file with a wrong assertion")]
#[case("./absent", "cannot run")]
#[case("", "the command is empty")]
fn a_runner_that_judges_nothing_is_refused(#[case] runner: &str, #[case] words: &str) {
    Sandbox::new().run(&["engines", "--runner", runner]).exits(2).says(words);
}

#[rstest]
#[case(BREAKS_TABLES, TABLE_FAULT, "bad table in cases.wast")]
#[case(r#"grep -q '(br_if 0' "$1" && kill -SEGV $$"#, "() -> (), by br_if", "SIGSEGV")]
#[case(r#"grep -q '"f64" .*nan:' "$1" && exit 3"#, "(f64) -> (), with edge values", "status: 3")]
fn a_planted_fault_is_shrunk_merged_and_saved(
    #[case] fault: &str,
    #[case] subject: &str,
    #[case] words: &str,
) {
    let sandbox = Sandbox::new();
    let args = ["engines", "--count", "24", "--out", "out", "--runner", &mock(&sandbox, fault)];
    let run = sandbox.json(&args).exits(1).says(words).says("cases shrink to this one");
    assert_eq!(run.verdicts(), [format!("{subject}: engine")]);

    let files = fs::read_dir(sandbox.path("out")).unwrap().map(|file| file.unwrap().path());
    let saved: Vec<_> = files.filter(|path| path.to_string_lossy().contains("out/failure-")).collect();
    assert_eq!(saved.len(), 1);
    assert!(fs::read_to_string(&saved[0]).unwrap().contains(&format!(";; {subject}\n")));
}

#[test]
fn a_failure_is_printed_as_wat_and_later_cases_that_contain_it_are_left_out() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["engines", "--count", "40", "--runner", &mock(&sandbox, BREAKS_TABLES)])
        .exits(1)
        .says(&format!("error[engine]: mock engine 1.2.3 fails on `{TABLE_FAULT}`"))
        .says("(call_indirect (i32.const 0))")
        .says("left out 24 cases")
        .says("176 checks: 1 failed");
}

const LACKS_SIMD: &str = r#"grep -q v128 "$1" && echo "no SIMD here" && exit 1"#;

#[test]
fn a_runner_without_simd_is_tested_on_the_rest() {
    let sandbox = Sandbox::with("known.toml", known("() -> (v128)"));
    let run = |fault: &str| {
        let runner = mock(&sandbox, &format!("{LACKS_SIMD}\n{fault}"));
        sandbox.json(&["engines", "--count", "16", "--known", "known.toml", "--strict", "--runner", &runner])
    };
    let sound = run("").exits(0);
    assert_eq!((sound.checks(), sound.findings().len()), (16 * 5, 0));
    let [skip] = &sound.skips()[..] else { panic!("{sound:?}") };
    assert!(skip.starts_with("v128: mock engine 1.2.3 refuses") && skip.contains("no SIMD here"), "{skip}");
    assert_eq!(run(BREAKS_TABLES).exits(1).verdicts(), [format!("{TABLE_FAULT}: engine")]);
}

#[test]
fn a_runner_that_corrupts_every_vector_does_not_pass_for_one_without_simd() {
    let sandbox = Sandbox::new();
    let runner = mock(&sandbox, r#"grep -q 'assert_return (invoke "run[0-9]*") .*v128' "$1" && exit 1"#);
    let run = sandbox.json(&["engines", "--count", "4", "--runner", &runner]).exits(1);
    assert!(run.verdicts().contains(&"() -> (v128): engine".to_owned()), "{run:?}");
}

#[test]
fn a_hang_is_a_finding() {
    let sandbox = Sandbox::new();
    let (_, limit) = with_time_limit(|| {
        sandbox.run(&["engines", "--count", "1", "--runner", &mock(&sandbox, "")]).exits(0)
    });
    let runner = mock(&sandbox, r#"grep -q call_indirect "$1" && exec sleep 600"#);
    let mut command = sandbox.command();
    command.args(["engines", "--count", "1", "--runner", &runner]).env("WASM_ABI_TIMEOUT", limit);
    Run::of(&mut command).exits(1).says(&format!("`{TABLE_FAULT}`")).says("did not finish");
}

#[test]
fn a_fault_that_needs_several_cases_in_one_file_is_not_lost() {
    let sandbox = Sandbox::new();
    let runner = mock(&sandbox, r#"grep -q '"run4"' "$1" && exit 1"#);
    sandbox.run(&["engines", "--count", "1", "--runner", &runner]).exits(1).says("5 cases in one file");
}

#[test]
fn a_known_divergence_excuses_its_own_cause_and_hides_no_other() {
    let sandbox = Sandbox::with("known.toml", known(TABLE_FAULT));
    let run = |fault: &str| {
        let runner = mock(&sandbox, fault);
        sandbox.run(&["engines", "--count", "24", "--known", "known.toml", "--strict", "--runner", &runner])
    };
    run(BREAKS_TABLES).exits(0).says("120 checks: 0 failed, 1 known, 0 skipped");
    run(&format!("{BREAKS_TABLES}\ngrep -q '^ *else' \"$1\" && exit 1")).exits(1).says("1 failed, 1 known");
    run("").exits(1).says("no longer happens");
}

#[test]
fn out_gets_every_case_and_overwrites_nothing() {
    let sandbox = Sandbox::with("out/seed5-0000.wast", "mine");
    let args = ["engines", "--seed", "5", "--count", "9", "--out", "out", "--runner", &mock(&sandbox, "")];
    sandbox.run(&args).exits(0);
    sandbox.run(&args).exits(0);
    let read = |name| fs::read_to_string(sandbox.path(name)).unwrap();
    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 3);
    assert_eq!(read("out/seed5-0000.wast"), "mine");
    let wast = read("out/seed5-0000.2.wast") + &read("out/seed5-0001.wast");
    assert_eq!(wast.matches("(assert_return (invoke \"run").count(), 9 * 5);
    sandbox.run(&["engines", "--out", "out/seed5-0000.wast"]).exits(2).says("cannot write into");
}

fn wasmtime_32(compiler: &str) -> Run {
    let runner = format!("'{}' wast -Ccompiler={compiler}", extra("wasmtime-32.0.0/bin/wasmtime"));
    Sandbox::new().json(&["engines", "--count", "200", "--runner", &runner])
}

/// bytecodealliance/wasmtime#10613
#[test]
#[ignore = "needs wasmtime 32.0.0"]
fn the_br_table_fault_of_winch_32_is_found_and_shrunk() {
    let verdicts = wasmtime_32("winch").exits(1).says("wasmtime 32.0.0 (wast -Ccompiler=winch)").verdicts();
    let smallest = "() -> (i32 i32), by br_table to an outer block, dropping (local:i32): engine";
    assert!(verdicts.iter().any(|verdict| verdict == smallest), "{verdicts:#?}");
}

#[test]
#[ignore = "needs wasmtime 32.0.0"]
fn cranelift_32_passes_the_same_files() {
    assert_eq!(wasmtime_32("cranelift").exits(0).report()["summary"]["checks"], 1000);
}

/// An entry's case is always tried, and `--strict` fails if it passes.
#[rstest]
#[case::singlepass("--singlepass", 0, "0 failed, 2 known")]
#[case::cranelift("--cranelift", 1, "no longer happens")]
#[ignore = "needs wasmer 7.0.1"]
fn wasmer_7_has_two_faults_in_singlepass_alone(#[case] flag: &str, #[case] code: i32, #[case] words: &str) {
    let entry = |subject| {
        format!(
            "[[divergence]]\nkind = 'engine'\ntoolchain = 'wasmer'\nsubject = '{subject}'\nreason = 'real'\n"
        )
    };
    let subjects = ["() -> (i32 i32), called across modules", "() -> (i32), around a loop"];
    let runner = format!("'{}' wast {flag}", extra("wasmer-7.0.1/bin/wasmer"));
    Sandbox::with("known.toml", subjects.map(entry).concat())
        .run(&["engines", "--count", "2", "--known", "known.toml", "--strict", "--runner", &runner])
        .exits(code)
        .says(words);
}
