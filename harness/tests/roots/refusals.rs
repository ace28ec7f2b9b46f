//! Each reason for exit code 2.

use rstest::rstest;

use super::{PROFILE, check, main_with, roots, sandbox};

#[rstest]
#[case(
    "\"collect\"",
    "\"sweep\"",
    "lacks what the profile hooks: `sweep`. Build it with its names kept (`--debug`"
)]
#[case("function = \"collect\"", "code = \"(call $a (global.get $b))\"", "hooks: `a`, `b`.")]
#[case("function = \"collect\"", "code = \"(i32.const 1)\"", "does not assemble: type mismatch")]
#[case("function = \"collect\"", "code = \"(i32.cnost 1)\"", "profile.toml:3:20")]
#[case("function = \"collect\"", "", "either `function` or `code`")]
#[case("\"collect\"", "\"free\"", "needs it to take no arguments")]
#[case("size = 0", "size = 1", "take an i32 as argument 1")]
#[case(", size = 0", "", "needs the object's size")]
#[case("size = 0", "sise = 0", "profile.toml:2:31")]
#[case("exempt", "format = 2\nnovelty", "in format 2")]
#[case("free = { function = \"free\" }", "", "nothing is ever quarantined")]
#[case("\"free\"", "\"free\", offset = 4", "freed 0x424, which no allocation returned")]
#[case(
    "\"free\"",
    "\"free\", instead = \"(global.set $next (i32.const 1056))\"",
    "over an object that it had freed"
)]
#[case(
    "\"free\"",
    "\"free\", instead = \"(call $quarantine (i32.const 8) (i32.const -1))\"",
    "past the end of memory"
)]
fn a_profile_that_does_not_fit(#[case] old: &str, #[case] new: &str, #[case] words: &str) {
    roots(&sandbox(&main_with("(call $setup)"), &PROFILE.replace(old, new)), &[]).exits(2).says(words);
}

#[rstest]
#[case(r#"(func (export "main"))"#, "no collection ran")]
#[case(r#"(func (export "other"))"#, "no function `main`; it exports `other`")]
#[case(r#"(func (export "main") (param i32))"#, "takes (i32)")]
#[case(
    r#"(import "a" "b" (func)) (import "c" "d" (global i32)) (func (export "main"))"#,
    "imports `a.b`, `c.d`"
)]
#[case(r#"(func (export "main") (i32.const 1))"#, "invalid WebAssembly: type mismatch")]
#[case(r#"(tag) (func (export "main"))"#, "wasm exceptions")]
fn a_module_that_cannot_be_judged(#[case] items: &str, #[case] words: &str) {
    check(items).exits(2).says(words);
}

#[test]
fn a_program_that_never_ends() {
    let sandbox = sandbox(&main_with("(call $setup) (loop (br 0))"), PROFILE);
    roots(&sandbox, &["--timeout", "1"]).exits(2).says("timed out after 1 s");
}

#[test]
fn files_that_cannot_be_used() {
    let sandbox = sandbox(&main_with("(call $setup)"), PROFILE);
    let wasm = std::fs::read(sandbox.path("module.wasm")).unwrap();
    roots(&sandbox, &["--emit", "module.wasm"]).exits(2).says("cannot write `module.wasm`");
    assert_eq!(std::fs::read(sandbox.path("module.wasm")).unwrap(), wasm);
    sandbox.write("module.wasm", &wasm[..40]);
    roots(&sandbox, &[]).exits(2).says("truncated");
    sandbox.write("module.wasm", "(module)");
    roots(&sandbox, &[]).exits(2).says("it is text");
    std::fs::remove_file(sandbox.path("profile.toml")).unwrap();
    roots(&sandbox, &[]).exits(2).says("the built-in profile is `assemblyscript`");
}

/// Each entry point reads the freed object.
#[rstest]
#[case::by_its_name(
    r#"(func $gc_test (export "gc_test") BODY)"#,
    "gc_test",
    "matches its function `gc_test`"
)]
#[case::by_its_export(r#"(func (export "gc_test") BODY)"#, "gc_test", "matches its function `gc_test`")]
#[case::renamed(r#"(func $gc_test (export "main") BODY)"#, "main", "matches its function `gc_test`")]
#[case::wrapped(
    r#"(func $gc_test BODY) (func $wrapper (export "gc_test") (call $gc_test))"#,
    "gc_test",
    "matches its function `gc_test`"
)]
#[case::hooked(r#"(func $step (export "step") BODY)"#, "step", "the profile hooks it")]
fn an_exempt_entry_point(#[case] items: &str, #[case] export: &str, #[case] words: &str) {
    let items = items.replace("BODY", "(call $setup) (drop (i32.load (global.get $garbage)))");
    let hook = if export == "step" { "[[hook]]\nbefore = 'step'\ncode = 'nop'" } else { "" };
    sandbox(&items, &format!("{PROFILE}{hook}"))
        .run(&["roots", "module.wasm", "--profile", "profile.toml", "--invoke", export])
        .exits(2)
        .says(&format!("`{export}` cannot be checked"))
        .says(words);
}
