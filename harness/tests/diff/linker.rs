//! Symbol resolution, with the real wasm-ld as the judge.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rstest::rstest;

use super::{BAD, CALLER, CLANG, GOOD, compile, diff, objects, tool};
use crate::support::{Run, Sandbox, found};

static LINKER: LazyLock<String> = LazyLock::new(|| found("wasm linker"));
const WEAK: &str = "__attribute__((weak)) int f(int a) { return a; }";
const WEAK_BAD: &str = "__attribute__((weak)) int f(long long a) { return a; }";
const G: &str = "void g(void) {}";
const CALLS_BOTH: &str = "int f(int); void g(void); void run(void) { f(1); g(); }";
const LEFT_OUT: &str = "no object file pulls in";

/// The symbols that wasm-ld finds mismatched, or `None` if it stops early at a duplicate.
fn linker_mismatches(dir: &Sandbox, args: &str) -> Option<BTreeSet<String>> {
    let mut command = Command::new(&*LINKER);
    command
        .args(["--no-entry", "--allow-undefined", "--no-gc-sections", "--error-limit=0", "-o", "out.wasm"])
        .args(args.split(' '));
    let Run { code, stderr: said, .. } = Run::of(command.current_dir(dir.path("")));
    assert!(code == 0 || said.contains(" mismatch: ") || said.contains("duplicate symbol"), "{said}");
    let names = said.lines().filter_map(|line| Some(line.split_once(" mismatch: ")?.1.to_owned()));
    (!said.contains("duplicate symbol")).then(|| names.collect())
}

/// Makes an archive of each input such as `[a,b]`, and gives the names of all the files.
fn files(dir: &Sandbox, inputs: &str) -> String {
    let file = |input: &str| {
        let Some(members) = input.strip_prefix('[').and_then(|it| it.strip_suffix(']')) else {
            return format!("{input}.o");
        };
        let archive = format!("{}.a", members.replace(',', "-"));
        tool(dir, "ar", &format!("rcS {archive} {}.o", members.replace(',', ".o ")));
        archive
    };
    inputs.split(' ').map(file).collect::<Vec<_>>().join(" ")
}

#[rstest]
#[case::strong_member_replaces_weak_object(&[CALLS_BOTH, WEAK, &format!("{BAD} {G}")], "a b [c]", "(i64) -> i32 in c.a(c.o)")]
#[case::strong_member_replaces_weak_member(&[CALLS_BOTH, WEAK, &format!("{BAD} {G}")], "a [b] [c]", "(i64) -> i32 in c.a(c.o)")]
#[case::first_member_is_taken(&[CALLER, WEAK_BAD, GOOD], "a [b,c]", "(i64) -> i32 in b-c.a(b.o)")]
#[case::member_is_taken_before_a_later_object(&[CALLER, WEAK_BAD, GOOD], "[b] a c", "weakly defined as (i64) -> i32 in b.a(b.o)")]
#[case::data_pulls_in_a_member(
    &[&format!("{WEAK} extern int data; int run(void) {{ return f(data); }}")[..], &format!("int data; {BAD}")],
    "a [b]",
    "(i64) -> i32 in b.a(b.o)"
)]
#[case::two_imports(&[CALLER, "int f(long long); int other(void) { return f(1); }"], "a b", "but called as (i32) -> i32 in a.o")]
#[case::function_is_data(&[CALLER, "int f = 1;"], "a b", "but defined as data in b.o")]
#[case::data_is_a_function(&["extern int f; int run(void) { return f; }", GOOD], "b a", "`f` is used as data in a.o")]
fn what_the_linker_reports_is_an_error(#[case] sources: &[&str], #[case] inputs: &str, #[case] words: &str) {
    let dir = objects(sources);
    let files = files(&dir, inputs);
    assert_eq!(linker_mismatches(&dir, &files).unwrap(), ["f".to_owned()].into());
    let run = diff(&dir, &format!("--format json {files}")).exits(1).says(words);
    assert_eq!(run.verdicts(), ["f: signature"]);
    assert!(!run.stdout.contains(LEFT_OUT), "{run:?}");
}

#[rstest]
#[case::member_is_not_needed(&[CALLER, GOOD, &format!("{WEAK_BAD} {G}")], "a b [c]", 0)]
#[case::member_comes_too_late(&[CALLER, WEAK, BAD], "a [b,c]", 0)]
#[case::member_would_replace_a_weak_definition(&[CALLER, WEAK, &format!("{BAD} {G}")], "a b [c]", 1)]
#[case::weak_reference_pulls_in_nothing(&[&format!("__attribute__((weak)) {CALLER}"), BAD], "a [b]", 1)]
fn a_sound_link_passes(#[case] sources: &[&str], #[case] inputs: &str, #[case] warnings: usize) {
    let dir = objects(sources);
    let files = files(&dir, inputs);
    assert_eq!(linker_mismatches(&dir, &files).unwrap(), [].into());
    assert_eq!(diff(&dir, &format!("--format json {files}")).exits(0).subjects("warnings").len(), warnings);
}

#[test]
fn weak_references_must_agree_although_they_pull_in_nothing() {
    let other = "__attribute__((weak)) int f(long long); int other(void) { return f(1); }";
    let dir = objects(&[&format!("__attribute__((weak)) {CALLER}"), other, GOOD]);
    diff(&dir, &files(&dir, "[c] a b")).exits(1).says("but called as (i32) -> i32 in a.o");
}

#[test]
fn libraries_alone_conflict_only_where_one_member_needs_both() {
    let dir = objects(&[CALLS_BOTH, WEAK, &format!("{BAD} {G}"), CALLER]);
    let both = files(&dir, "[b,a] [c]");
    assert_eq!(linker_mismatches(&dir, &format!("--export=run {both}")).unwrap().len(), 1);
    diff(&dir, &both).exits(1).says("(i64) -> i32 in c.a(c.o)").says(LEFT_OUT);
    diff(&dir, &files(&dir, "[b,d] [c]")).exits(0);
}

struct Random(ChaCha8Rng);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    /// C that defines, calls or ignores each of a few functions, now and then with the wrong type.
    fn source(&mut self, number: usize) -> String {
        let (mut source, mut calls) = (String::new(), String::new());
        for name in ["f", "g", "h", "i", "j", "k"] {
            let ty = if self.below(5) == 0 { "long long" } else { "int" };
            let (attribute, body, is_called) = match self.below(12) {
                0 => ("", "{}", false),
                1 | 2 => ("__attribute__((weak))", "{}", self.below(2) == 0),
                3 => ("__attribute__((weak))", ";", true),
                4..=6 => ("", ";", true),
                _ => continue,
            };
            source += &format!("{attribute} void {name}({ty} a) {body}\n");
            calls += &if is_called { format!("{name}(1);") } else { String::new() };
        }
        format!("{source} void run{number}(void) {{ {calls} }}")
    }

    /// Distinct objects, most of them in archives.
    fn inputs(&mut self, objects: usize) -> String {
        let mut unused: Vec<_> = (0..objects).map(|number| number.to_string()).collect();
        let mut inputs = Vec::new();
        for _ in 0..2 + self.below(3) {
            let members = self.below(5).saturating_sub(1);
            let names: Vec<_> =
                (0..members.max(1)).map(|_| unused.swap_remove(self.below(unused.len()))).collect();
            inputs.push(if members == 0 { names.concat() } else { format!("[{}]", names.join(",")) });
        }
        inputs.join(" ")
    }
}

#[test]
fn random_links_have_the_mismatches_that_the_linker_reports() {
    const OBJECTS: usize = 30;
    let (dir, mut random) = (Sandbox::new(), Random(ChaCha8Rng::seed_from_u64(15)));
    let mut sources = String::new();
    for number in 0..OBJECTS {
        dir.write(&format!("{number}.c"), random.source(number));
        sources += &format!(" {number}.c");
    }
    tool(&dir, &CLANG, &format!("--target=wasm32 -c{sources}"));

    let (mut faulty, mut sound) = (0, 0);
    for _ in 0..150 {
        let files = files(&dir, &random.inputs(OBJECTS));
        let Some(expected) = linker_mismatches(&dir, &files) else { continue };
        let findings = diff(&dir, &format!("--format json {files}")).findings();
        let in_program = findings.iter().filter(|finding| !finding["notes"].to_string().contains(LEFT_OUT));
        let found: BTreeSet<_> = in_program.map(|it| it["subject"].as_str().unwrap().to_owned()).collect();
        assert!(found.is_superset(&expected), "{files}: {found:?}, but the linker has {expected:?}");
        // wasm-ld does not compare a reference that pulls in a member, and then writes an invalid module.
        let is_sound =
            expected.is_empty() && wasmparser::validate(&fs::read(dir.path("out.wasm")).unwrap()).is_ok();
        assert_eq!(found.is_empty(), is_sound, "{files}: {found:?}");
        *if is_sound { &mut sound } else { &mut faulty } += 1;
    }
    assert!(faulty >= 30 && sound >= 30, "{faulty} faulty links and {sound} sound ones");
}

#[rstest]
#[case::pointer("void step(int *); void (*p)(int *) = step;", "int step(int *a)", 1)]
#[case::in_code("void step(int *); void *get(void) { return step; }", "int step(int *a)", 1)]
#[case::right("int step(int *); int (*p)(int *) = step;", "int step(int *a)", 0)]
#[case::result_alone("double step(void); void *p = step;", "int step(void)", 1)]
#[case::no_prototype("int step(); void *p = step;", "int step(int *a)", 2)]
#[case::incomplete_type("struct S; int step(struct S); void *p = step;", "int step(int *a)", 2)]
fn an_address_is_compared_when_its_type_is_real(
    #[case] user: &str,
    #[case] defined: &str,
    #[case] code: i32,
) {
    let dir = objects(&[user, &format!("{defined} {{ return 0; }}")]);
    let words =
        ["1 check: 0 failed", "`step` is used through a pointer as", "may be a placeholder"][code as usize];
    diff(&dir, "a.o b.o").exits(code).says(words);
    compile(&dir, "a", user, "-O2 -fPIC");
    diff(&dir, "a.o b.o").exits(code).says(words);
}
