//! Rules as users meet them: `wasm-abi rules`, levels, and the formats that name them.

use std::fs;

use rstest::rstest;

use crate::support::{Run, Sandbox};

/// `diff` finds the error `link-signature` in `f`, and the warning `indirect-call` in `step`.
fn modules() -> Sandbox {
    let app = r#"(module (import "env" "f" (func (param i32))) (table 2 2 funcref) (elem (i32.const 1) $step)
        (func $step (param f32)) (func $run (call_indirect (i32.const 1))))"#;
    let sandbox = Sandbox::with("app.wasm", wat::parse_str(app).unwrap());
    sandbox.write("lib.wasm", wat::parse_str(r#"(module (func (export "f") (param i64)))"#).unwrap());
    sandbox
}

fn diff(sandbox: &Sandbox, flags: &str) -> Run {
    sandbox.run(&Vec::from_iter(format!("diff app.wasm lib.wasm {flags}").split_whitespace()))
}

#[test]
fn a_rule_is_listed_and_explained_with_its_example() {
    let sandbox = Sandbox::new();
    sandbox.run(&["rules"]).exits(0).says("  deny  A field lies at two offsets").says("GC roots:");
    let run = sandbox.run(&["rules", "type-size"]).exits(0).says("type-size (deny by default)");
    run.says("The usual fix:")
        .says("  | void bad_seek(long offset);")
        .says("$ wasm-abi check api.h --bindings ffi.rs");
    sandbox.run(&["rules", "layout"]).exits(0).says("For `clang`, write the one");
    for rule in sandbox.json(&["rules"]).report()["rules"].as_array().unwrap() {
        assert!(
            rule["example"]["files"][0].is_object() && rule["example"]["commands"][0].is_string(),
            "{rule}"
        );
    }
}

#[rstest]
#[case(&["rules", "type_size"])]
#[case(&["diff", "a.o", "--allow", "typesize"])]
#[case(&["engines", "--deny", "trap,Type-Sise", "--format", "json"])]
fn an_unknown_rule_is_refused_with_the_nearest(#[case] args: &[&str]) {
    Sandbox::new().run(args).exits(2).says("the nearest is `type-size`");
}

#[rstest]
#[case("all", "there is no rule `all`; `wasm-abi rules` lists them")]
#[case("warnings", "there is no rule `warnings`; `--deny-warnings` fails on any warning")]
fn no_rule_is_suggested_for_a_name_that_is_like_none(#[case] name: &str, #[case] words: &str) {
    Sandbox::new().run(&["check", "--deny", name]).exits(2).says(words);
}

#[test]
fn a_mistake_in_the_arguments_is_one_whole_annotation() {
    let run = Sandbox::new().run(&["check", "--format", "github", "--target", "x\n::warning::y"]).exits(2);
    assert_eq!((run.stdout.lines().count(), run.stderr.as_str()), (1, ""));
    run.says("x%0A::warning::y").says("wasm32-wasip2");
}

#[test]
fn every_cause_is_annotated_before_one_is_repeated() {
    let sandbox = Sandbox::with("api.h", "void a(long *); void b(long *); int c(void);");
    sandbox.write("ffi.rs", "extern \"C\" { fn a(_: *mut i64); fn b(_: *mut i64); fn c(); }");
    let run = sandbox.run(&["check", "api.h", "--bindings", "ffi.rs", "--opt=0", "--format=github"]).exits(1);
    let errors = run.stdout.lines().filter(|line| line.starts_with("::error"));
    assert_eq!(Vec::from_iter(errors.map(|line| line.split('`').nth(1).unwrap())), ["a", "c", "b"]);
}

#[test]
fn the_summary_counts_a_denied_subject_that_was_not_checked() {
    let sandbox = Sandbox::with("api.h", "void f(void);");
    sandbox.write("ffi.rs", "extern \"C\" { fn f(); fn absent(); }");
    let run = sandbox.run(&["check", "api.h", "--bindings", "ffi.rs", "--opt=0", "--deny=not-in-header"]);
    run.exits(1).says("1 function: 1 passed, 0 failed; 1 other subject failed");
}

#[test]
fn the_end_of_a_report_names_every_rule_of_a_known_fault() {
    let sandbox = Sandbox::with("word.rs", "#[repr(C)] union Word { signed: i32, unsigned: u32 }");
    let run = sandbox.run(&["check", "word.rs", "--opt=0"]).exits(1);
    run.says("the error at the top is under `value` and `signature`").says("`--write-known FILE`");
}

#[rstest]
fn every_format_names_the_rule_and_the_path(
    #[values("human", "json", "junit", "html", "github")] format: &str,
) {
    let run = diff(&modules(), &format!("--format {format}")).exits(1);
    run.says("link-signature").says("indirect-call").says(match format {
        "json" => "\"path\": \"parameter 0\"",
        "html" => ", path <code>parameter 0</code>",
        _ => ", path `parameter 0`",
    });
}

#[rstest]
#[case("", 1, &["f"], &["step"])]
#[case("--allow link-signature", 0, &[], &["step"])]
#[case("--warn link-signature", 0, &[], &["f", "step"])]
#[case("--warn link-signature --allow indirect-call --deny-warnings", 1, &[], &["f"])]
#[case("--allow link-signature,indirect-call --deny-warnings", 0, &[], &[])]
#[case("--allow link-signature --deny indirect-call", 1, &["step"], &[])]
#[case("--deny link-signature --allow link-signature", 0, &[], &["step"])]
#[case("--allow link-signature --warn link-signature --deny link-signature", 1, &["f"], &["step"])]
fn the_last_flag_sets_a_level(
    #[case] flags: &str,
    #[case] exit: i32,
    #[case] errors: &[&str],
    #[case] warnings: &[&str],
) {
    let run = diff(&modules(), &format!("--format json {flags}")).exits(exit);
    assert_eq!(run.subjects("findings"), errors);
    assert_eq!(run.subjects("warnings"), warnings);
    let summary = &run.report()["summary"];
    assert_eq!(summary["failed"], errors.len());
    assert_eq!(summary["allowed"], 2 - errors.len() - warnings.len());
}

#[test]
fn the_end_of_a_report_names_the_rules_of_its_errors() {
    let sandbox = modules();
    diff(&sandbox, "").says("the error at the top is under `link-signature`;");
    diff(&sandbox, "--deny indirect-call").says("error[indirect-call]").says("the 2 errors at the top");
    diff(&sandbox, "--allow signature").exits(1).says("have other rules, such as `link-signature`");
    diff(&sandbox, "--write-known known.toml").exits(0).says(", under `link-signature` and `indirect-call`");
}

#[test]
fn an_entry_matches_its_kind_at_any_level() {
    let sandbox = modules();
    let entry =
        |kind, subject| format!("[[divergence]]\nkind = '{kind}'\nsubject = '{subject}'\nreason = 'r'\n");
    sandbox.write("known.toml", entry("signature", "f") + &entry("warning", "step"));
    let run =
        |flags| diff(&sandbox, &format!("--known known.toml --strict --deny-warnings {flags}")).exits(0);
    run("--warn link-signature --deny indirect-call").says("0 failed, 1 known");
    run("--allow link-signature").says(", 1 allowed (link-signature)");
}

#[test]
fn the_manifest_sets_levels_and_the_command_line_wins() {
    let package = "[package]\nname = 'seek'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n\
                   [package.metadata.wasm-abi]\nheaders = ['api.h']\nknown = 'known.toml'\n\
                   [package.metadata.wasm-abi.rules]\n";
    let sandbox = Sandbox::with("Cargo.toml", format!("{package}type-size = 'allow'"));
    sandbox.write("api.h", "void seek(long *offset);");
    sandbox.write("src/lib.rs", "extern \"C\" { pub fn seek(offset: *mut i64); }");
    let check = |more: &[&str]| sandbox.run(&[&["check", "Cargo.toml", "--opt", "0"], more].concat());
    // The file that the manifest names does not exist until now.
    check(&["--write-known", "./known.toml"]).exits(0).says("1 allowed (type-size)");
    assert_eq!(fs::read_to_string(sandbox.path("known.toml")).unwrap(), "format = 1\n");
    check(&["--deny", "type-size"]).exits(1).says("rule `type-size`, path `argument 0, target`");

    sandbox.write("Cargo.toml", format!("{package}type-sise = 'allow'"));
    check(&[]).exits(2).says("the nearest is `type-size`").says("Cargo.toml:10:1");
    sandbox.write("Cargo.toml", format!("{package}type-size = 'off'"));
    check(&[]).exits(2).says("`allow`, `warn`, `deny`");
}

#[test]
fn the_library_sets_levels() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/rules/type-kind");
    let check =
        || wasm_abi::Check::new().path(format!("{example}/api.h")).bindings(format!("{example}/ffi.rs"));
    assert!(check().deny("type-kind").allow("type-kind").deny_warnings(true).run().unwrap().passed());
    assert!(check().warn("type-kind").run().unwrap().passed());
    assert!(!check().allow("type-kind").deny("type-kind").run().unwrap().passed());
    assert!(check().allow("kind").run().unwrap_err().to_string().contains("there is no rule `kind`"));
}

#[test]
fn one_cause_is_shown_once_with_the_functions_that_reach_it() {
    let header = "struct S { int a, b; };\nvoid by_value(struct S); void by_pointer(struct S *);\nvoid two(long, long);";
    let sandbox = Sandbox::with("api.h", header);
    let bindings = "#[repr(C)] pub struct S { a: i64 }\n\
                    extern \"C\" { fn by_value(s: S); fn by_pointer(s: *mut S); fn two(a: i64, b: i64); }";
    sandbox.write("ffi.rs", bindings);
    let run = sandbox.run(&["check", "api.h", "--bindings", "ffi.rs"]).exits(1).says("also: `by_");
    assert_eq!(run.stdout.matches("`a` of `struct S` is").count(), 1, "{}", run.stdout);
    assert_eq!(run.stdout.matches("]: `two`").count(), 2, "{}", run.stdout);
    assert!(!run.stdout.contains("more check"), "{}", run.stdout);
}

#[test]
fn annotations_have_paths_from_the_repository_and_hold_only_text() {
    let sandbox = Sandbox::with("repo/.git/HEAD", "");
    sandbox.write("repo/sys/vendor/.git", "gitdir: elsewhere");
    sandbox.write(
        "repo/sys/vendor/api.h",
        "#define TEXT \"100%0A ##[error]\\n::stop-commands::x\"\nvoid f(void);",
    );
    sandbox.write(
        "repo/sys/a,b: é.rs",
        "extern \"C\" { fn f(); fn absent(); }\npub const TEXT: &[u8; 2] = b\"a\\0\";",
    );
    let check = |bindings: &str| {
        let mut command = sandbox.command();
        command.current_dir(sandbox.path("repo/sys")).env("GITHUB_WORKSPACE", sandbox.path(""));
        Run::of(command.args(["check", "vendor/api.h", "--opt=0", "--format=github", "--bindings", bindings]))
    };
    let run = check("a,b: é.rs").exits(1).says("100%250A ##[error]");
    let starts = Vec::from_iter(run.stdout.lines().map(|line| line.split("::").nth(1).unwrap()));
    let expected = [
        "error file=sys/a%2Cb%3A é.rs,line=2,col=11,title=wasm-abi%3A constant-value",
        "warning file=sys/a%2Cb%3A é.rs,line=1,col=25,title=wasm-abi%3A not-in-header",
        "notice title=wasm-abi",
    ];
    assert_eq!(starts, expected);

    let run = check("no\n::warning::such.rs").exits(2).says("no%0A::warning::such.rs");
    assert_eq!((run.stdout.lines().count(), run.stderr.as_str()), (1, ""));
}
