//! `search` with the real compilers. Flags that change clang's ABI serve as planted faults.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rstest::rstest;
use serde_json::Value;

use crate::support::{Run, Sandbox, extra, found, with_time_limit};

/// Lowers the alignment of every struct that holds a 64-bit value.
const PACKING: &str = "-fpack-struct=4";

/// `command` at one level, with clang against a clang that has `flags`.
fn planted(flags: &str, command: &str) -> Vec<String> {
    let clang = shlex::try_quote(&found("clang")).unwrap().into_owned();
    let toolchains = ["--toolchain", &clang, "--toolchain", &format!("{clang} {flags}")].map(String::from);
    command.split(' ').chain(["--opt", "0", "--format", "json"]).map(String::from).chain(toolchains).collect()
}

fn new_findings(run: &Run) -> Vec<Value> {
    run.findings().into_iter().filter(|finding| finding["known"] == false).collect()
}

/// On one line, and without the function's generated name.
fn case(finding: &Value) -> String {
    let text = finding["listing"].as_str().unwrap().replace(finding["subject"].as_str().unwrap(), "f");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Without the draft that a killed run may leave.
fn folders(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.path("out")).unwrap().map(Result::unwrap);
    entries.filter(|it| !it.file_name().to_str().unwrap().starts_with('.')).map(|it| it.path()).collect()
}

#[test]
fn planted_fault_is_shrunk_merged_and_saved() {
    let sandbox = Sandbox::new();
    let run = sandbox.run(&planted(PACKING, "search --count 40 --out out")).exits(1);
    let [finding] = &new_findings(&run)[..] else { panic!("{run:?}") };
    assert_eq!(case(finding), r#"#[repr(C)] struct Struct(i64); extern "C" { fn f(a0: Struct); }"#);
    assert!(finding["shapes"].as_u64().unwrap() >= 10, "{finding}");

    let folders = folders(&sandbox);
    assert_eq!(folders.len(), run.findings().len(), "known causes are saved too");
    let subject = finding["subject"].as_str().unwrap();
    let folder = folders.iter().find(|it| it.to_str().unwrap().contains(subject)).unwrap();
    fs::copy(folder.join("case.rs"), sandbox.path("case.rs")).unwrap();
    let again = sandbox.run(&planted(PACKING, "check case.rs")).exits(1);
    assert_eq!(again.findings()[0]["kind"], finding["kind"]);
    Run::of(Command::new("sh").arg(folder.join("run.sh"))).exits(1);
}

/// A search of clang against a clang with `flags`, which hangs on each source for which `condition` holds, and the
/// number of checks without a hang. `$state` names a file that the condition may keep.
fn hanging(condition: &str, flags: &str, count: &str) -> (Run, u64) {
    let search = |condition: &str, limit: &str| {
        let (sandbox, clang) = (Sandbox::new(), found("clang"));
        let state = sandbox.path("state");
        let hang = r#"echo >>"$state.hung"; exec sleep 600"#;
        let body = format!(
            "state={state:?}\nif [ -f probe.c ] && {{ {condition}; }}; then {hang}; fi\nexec {clang} {flags} \"$@\""
        );
        let mut command = sandbox.command();
        command.args(["search", "--count", count, "--opt", "0", "--format", "json", "--toolchain", &clang]);
        command.args(["--toolchain", &sandbox.script("wrapper", &body)]).env("WASM_ABI_TIMEOUT", limit);
        // A condition counts the builds, so they must come one at a time.
        let run = Run::of(command.env("RAYON_NUM_THREADS", "1"));
        assert_eq!(sandbox.path("state.hung").exists(), condition != "false", "{run:?}");
        run
    };
    let (sound, limit) = with_time_limit(|| search("false", ""));
    (search(condition, &limit), sound.checks())
}

#[rstest]
#[case::once(r#"mkdir "$state" 2>/dev/null"#, "2")]
#[case::once_on_a_lone_shape(r#"mkdir "$state" 2>/dev/null"#, "1")]
#[case::on_shapes_together("[ $(grep -o 'shape_[0-9a-f]*' probe.c | sort -u | wc -l) = 2 ]", "2")]
fn a_time_out_that_no_shape_causes_costs_no_check(#[case] condition: &str, #[case] count: &str) {
    let (run, checks) = hanging(condition, "", count);
    assert_eq!(run.exits(0).checks(), checks);
}

#[test]
fn a_shape_that_hangs_is_a_finding_and_the_others_are_checked() {
    let first_shape =
        r#"[ -f "$state" ] || grep -o -m1 'shape_[0-9a-f]*' probe.c >"$state"; grep -q -f "$state" probe.c"#;
    let (run, checks) = hanging(first_shape, "", "2");
    let run = run.exits(1).says("did not finish in time");
    let [finding] = &new_findings(&run)[..] else { panic!("{run:?}") };
    assert_eq!(finding["kind"], "rejected");
    assert_eq!(run.says("shape 0 of seed 0: a hang is not shrunk").checks(), checks);
}

#[test]
fn a_time_out_while_shrinking_loses_no_finding() {
    let third_build = r#"echo >>"$state"; [ $(wc -l <"$state") = 3 ]"#;
    let run = hanging(third_build, PACKING, "4").0.exits(1);
    let [finding] = &new_findings(&run)[..] else { panic!("{run:?}") };
    assert_eq!(case(finding), r#"#[repr(C)] struct Struct(i64); extern "C" { fn f(a0: Struct); }"#);
}

#[test]
fn skipped_shapes_are_counted_and_not_quoted() {
    let run = Sandbox::new().run(&["search", "--count", "30", "--opt", "0"]).exits(0);
    assert!(run.stdout.contains(" shape: ") || run.stdout.contains(" shapes: "), "{run:?}");
    assert!(!run.stdout.contains("shapes`") && !run.stdout.contains("shape`"), "{run:?}");
}

#[test]
fn new_fault_does_not_slide_into_a_known_one() {
    let entry = |scope: &str| {
        format!(
            "[[divergence]]\nkind = ['signature', 'value', 'trap']\ntoolchain = 'clang'\nreason = 'planted'\n{scope}\n"
        )
    };
    let bare_vectors = entry("covers = 'bare-vector'");
    let sandbox = Sandbox::with("known.toml", &bare_vectors);
    let search = planted("-mno-simd128", "search --exhaustive 1 --known known.toml");
    let run = sandbox.run(&search).exits(1).says("planted");
    let [finding] = &new_findings(&run)[..] else { panic!("{run:?}") };
    assert_eq!(case(finding), r#"#[repr(C)] struct Struct(Simd<i32, 4>); extern "C" { fn f(a0: Struct); }"#);

    // The name of the smallest form stands for every shape that shrinks to it.
    sandbox.write("known.toml", bare_vectors + &entry(&format!("subject = {}", finding["subject"])));
    sandbox.run(&search).exits(0);
}

#[test]
fn interrupted_run_keeps_whole_folders() {
    let sandbox = Sandbox::new();
    let args =
        ["search", "--count", "1000000000", "--opt", "0", "--out", "out", "--toolchain", &found("clang")];
    let mut search =
        sandbox.command().args(args).env("TMPDIR", sandbox.path("")).stderr(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(search.stderr.take().unwrap()).lines().next();
    search.kill().unwrap();
    search.wait().unwrap();

    let (line, folders) = (line.unwrap().unwrap(), folders(&sandbox));
    assert!(folders.iter().any(|it| line.contains(it.file_name().unwrap().to_str().unwrap())), "{line}");
    for folder in folders {
        assert!(
            ["README.md", "case.rs"].iter().all(|file| folder.join(file).is_file()),
            "{}",
            folder.display()
        );
    }
}

#[test]
fn clang_alone_finds_nothing_unknown_and_calls_nothing_stale() {
    let args = ["search", "--seed", "4", "--count", "200", "--strict", "--toolchain", &found("clang")];
    let run = Sandbox::new().run(&args).exits(0);
    run.says("searched 200 shapes from seed 4").says("fn shape_").says(" 0 failed");
}

/// A search found this false alarm: the result is a byte to C and a struct to the format.
#[test]
fn narrow_result_in_a_buffer_is_not_expected_to_be_widened() {
    let case = r#"#[repr(transparent)] struct Byte(u8, ()); extern "managed" { fn get() -> Byte; }"#;
    Sandbox::with("ffi.rs", case).run(&["encode", "ffi.rs"]).exits(0).says("S1p");
}

/// A search with the example encoder, after one edit to it.
fn with_encoder(old: &str, new: &str) -> (Sandbox, Command) {
    let example = include_str!("../../examples/encoder.py");
    assert!(example.contains(old), "{old}");
    let sandbox = Sandbox::with("mine.py", example.replace(old, new));
    let mut command = sandbox.command();
    command.args("search --count 60 --opt 0 --format json --out out".split(' '));
    command.args(["--encoder", "python3 mine.py", "--toolchain", &found("clang")]);
    (sandbox, command)
}

const ARRAY_OF_ONE: &str = r#"element if ty["len"] == 1"#;

#[test]
#[ignore = "needs python3"]
fn sound_encoder_passes() {
    let (_sandbox, mut search) = with_encoder(ARRAY_OF_ONE, ARRAY_OF_ONE);
    assert_eq!(new_findings(&Run::of(&mut search).exits(0)), [] as [Value; 0]);
}

#[rstest]
#[case::wrong_string(r#"element if False"#, "`mine.py` says `vS4`")]
#[case::crash(r#"1 // 0 if ty["len"] == 1"#, "ZeroDivisionError")]
#[ignore = "needs python3"]
fn encoder_fault_is_shrunk_and_saved(#[case] planted: &str, #[case] words: &str) {
    let (sandbox, mut search) = with_encoder(ARRAY_OF_ONE, planted);
    let run = Run::of(&mut search).exits(1).says(words);
    let [finding] = &new_findings(&run)[..] else { panic!("{run:?}") };
    assert_eq!(case(finding), r#"#[repr(C)] struct Struct([i32; 1]); extern "C" { fn f(a0: Struct); }"#);

    let subject = finding["subject"].as_str().unwrap();
    let folder = folders(&sandbox).into_iter().find(|it| it.to_str().unwrap().contains(subject)).unwrap();
    let case = folder.join("case.rs");
    sandbox.run(&["encode", case.to_str().unwrap(), "--encoder", "python3 mine.py"]).exits(1).says(words);
}

#[rstest]
#[case::hangs("exec sleep 600", 1, "timed out")]
#[case::always_crashes("exit 3", 1, "had broken down, and was not asked")]
#[case::skips_all(
    r#"n=0; while read -r _; do echo "{\"id\":$n,\"skipped\":\"no\"}"; n=$((n+1)); done"#,
    2,
    "every request"
)]
fn encoder_that_answers_nothing_never_passes(#[case] script: &str, #[case] code: i32, #[case] words: &str) {
    let sandbox = Sandbox::new();
    let mut search = sandbox.command();
    search.args(["search", "--count", "24", "--opt", "0", "--toolchain", &found("clang"), "--encoder"]);
    Run::of(search.arg(sandbox.script("encoder.sh", script))).exits(code).says(words);
}

#[test]
fn shards_add_up_to_the_run() {
    let clang = found("clang");
    let counts = |shard| {
        let args = ["search", "--count", "9", "--opt", "0", "--shard", shard, "--toolchain", &clang];
        let report = Sandbox::new().json(&args).exits(0).report();
        [&report["shapes"], &report["summary"]["checks"]].map(|count| count.as_u64().unwrap())
    };
    let [whole, first, second] = ["1/1", "1/2", "2/2"].map(counts);
    assert_eq!([whole[0], first[0], second[0]], [9, 5, 4]);
    assert_eq!(whole[1], first[1] + second[1]);
}

#[test]
#[ignore = "needs rustc 1.96.0"]
fn union_fault_is_found_in_500_shapes() {
    let args = ["search", "--seed", "7", "--count", "500", "--toolchain", &extra("rust-1.96.0/bin/rustc")];
    let findings = Sandbox::new().json(&args).exits(0).findings();
    let union = findings.iter().find(|it| it["reason"].as_str().unwrap().contains("121408")).unwrap();
    assert_eq!(case(union), r#"#[repr(C)] union Union { m0: i32, m1: i32 } extern "C" { fn f(a0: Union); }"#);
}

#[rstest]
#[case("--count 0", "0 is not in 1..")]
#[case("--exhaustive 7", "7 is not in 1..=6")]
#[case("--shard 0/2", "such as 2/4")]
#[case("--shard 3/2", "such as 2/4")]
#[case("--count 1 --shard 2/2", "nothing was checked")]
#[case("--count 1000000000 --out file/out", "cannot write to file/out")]
fn bad_request_is_refused_before_any_work(#[case] args: &str, #[case] words: &str) {
    let args: Vec<_> = ["search"].into_iter().chain(args.split(' ')).collect();
    Sandbox::with("file", "").run(&args).exits(2).says(words);
}

/// Nearly all of a search's time is the compilers'.
#[test]
fn each_compiler_builds_a_round_once_at_each_level() {
    let sandbox = Sandbox::new();
    let log = sandbox.path("log");
    let logging = |tool: &str| {
        let count = format!("grep -sh '^// shape_' probe.c probe.rs | sed 's/.*/{tool}/' | uniq -c");
        sandbox.script(tool, &format!("{count} >>'{}'\nexec '{}' \"$@\"", log.display(), found(tool)))
    };
    let mut search = sandbox.command();
    search.args(["search", "--count", "150", "--opt", "0"]).env("RAYON_NUM_THREADS", "2");
    search.args(["--toolchain", &logging("clang"), "--toolchain", &logging("rustc")]);
    Run::of(&mut search).exits(0).says("vector");

    // Smaller builds are for shrinking, and for the functions that rustc is likely to refuse.
    let log = fs::read_to_string(log).unwrap();
    let builds = log.lines().map(|line| line.trim().split_once(' ').unwrap());
    let mut whole = Vec::from_iter(builds.filter(|it| it.0.parse::<u32>().unwrap() >= 120).map(|it| it.1));
    whole.sort_unstable();
    assert_eq!(whole, ["clang", "rustc"], "{log}");
}

#[test]
fn a_call_without_a_string_is_shrunk() {
    let args = ["search", "--shard", "52/1000", "--opt", "0", "--toolchain", &found("clang")];
    let findings = Sandbox::new().json(&args).exits(0).findings();
    let unspelled = findings.iter().find(|it| it["reason"].as_str().unwrap().contains("one digit")).unwrap();
    assert_eq!(case(unspelled), r#"extern "C" { fn f(a0: Simd<u8, 256>); }"#);
}

#[test]
fn a_fault_in_indirect_calls_shrinks_to_a_callback() {
    let sandbox = Sandbox::new();
    let lose_target = "[ ! -f probe.c ] || sed -i.old 's/pointer = peer_[0-9]*;/& pointer = 0;/' probe.c";
    let clang = sandbox.script("cc", &format!("{lose_target}\nexec '{}' \"$@\"", found("clang")));
    let with_fault = |args: &[&str]| sandbox.json(&[args, &["--opt", "0", "--toolchain", &clang]].concat());
    let run = with_fault(&["search", "--count", "20"]).exits(1);
    let findings = new_findings(&run);
    let expected = r#"extern "C" { fn f(callback: extern "C" fn()); }"#;
    let finding = findings.iter().find(|it| case(it) == expected).unwrap_or_else(|| panic!("{run:?}"));
    assert_eq!(finding["kind"], "trap");
    sandbox.write("case.rs", finding["listing"].as_str().unwrap());
    with_fault(&["check", "case.rs"]).exits(1);
}
