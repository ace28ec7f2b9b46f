//! `wasm-abi roots`, on small modules around a toy collector.

mod assemblyscript;
mod refusals;

use rstest::rstest;

use crate::support::{Run, Sandbox};

const PROFILE: &str = include_str!("roots/collector.toml");
/// What `$setup` frees.
const FREED: std::ops::Range<u32> = 1056..1088;

/// `items` come first, since they may be imports.
fn sandbox(items: &str, profile: &str) -> Sandbox {
    let memory = if items.contains("(memory 1") { "" } else { "(memory 1)" };
    let text = format!("(module {items} {memory} {})", include_str!("roots/collector.wat"));
    let sandbox = Sandbox::with("module.wasm", wat::parse_str(text).unwrap());
    sandbox.write("profile.toml", profile);
    sandbox
}

fn roots(sandbox: &Sandbox, more: &[&str]) -> Run {
    sandbox.run(&[&["roots", "module.wasm", "--profile", "profile.toml", "--invoke", "main"], more].concat())
}

fn check(items: &str) -> Run {
    roots(&sandbox(items, PROFILE), &[])
}

fn main_with(body: &str) -> String {
    format!("(func $main (export \"main\") {body})")
}

/// `@` stands for the address, less the offset of 8.
#[rstest]
#[case("i32.load8_s", 1, "(drop (i32.load8_s offset=8 @))")]
#[case("i64.load16_u", 2, "(drop (i64.load16_u offset=8 @))")]
#[case("f32.load", 4, "(drop (f32.load offset=8 align=1 @))")]
#[case("i64.store32", 4, "(i64.store32 offset=8 @ (i64.const 1))")]
#[case("f64.store", 8, "(f64.store offset=8 @ (f64.const 1))")]
#[case("v128.load", 16, "(drop (v128.load offset=8 @))")]
#[case("v128.store", 16, "(v128.store offset=8 @ (v128.const i64x2 1 2))")]
#[case("v128.load8x8_s", 8, "(drop (v128.load8x8_s offset=8 @))")]
#[case("v128.load16_splat", 2, "(drop (v128.load16_splat offset=8 @))")]
#[case("v128.load32_zero", 4, "(drop (v128.load32_zero offset=8 @))")]
#[case("v128.load64_lane", 8, "(drop (v128.load64_lane offset=8 1 @ (v128.const i64x2 1 2)))")]
#[case("v128.store8_lane", 1, "(v128.store8_lane offset=8 3 @ (v128.const i64x2 1 2))")]
#[case("i32.atomic.load8_u", 1, "(drop (i32.atomic.load8_u offset=8 @))")]
#[case("i64.atomic.rmw8.add_u", 1, "(drop (i64.atomic.rmw8.add_u offset=8 @ (i64.const 1)))")]
#[case("memory.fill", 21, "(memory.fill (i32.add @ (i32.const 8)) (i32.const 1) (i32.const 21))")]
#[case("memory.copy", 24, "(memory.copy (i32.add @ (i32.const 8)) (i32.const 0) (i32.const 24))")]
#[case("memory.copy", 5, "(memory.copy (i32.const 0) (i32.add @ (i32.const 8)) (i32.const 5))")]
#[case("memory.init", 3, "(memory.init 0 (i32.add @ (i32.const 8)) (i32.const 0) (i32.const 3))")]
fn an_access_fails_if_one_byte_of_it_is_freed(#[case] name: &str, #[case] width: u32, #[case] code: &str) {
    let body = format!("(param i32) (call $setup) {}", code.replace('@', "(local.get 0)"));
    let sandbox = sandbox(&format!("(data \"abc\") {}", main_with(&body)), PROFILE);
    let at = |address: u32| roots(&sandbox, &["--arg", &(address - 8).to_string()]);
    at(FREED.start - width).exits(0);
    at(FREED.end).exits(0);
    for address in [FREED.start - width + 1, FREED.end - 1] {
        at(address).exits(1).says(&format!("`{name}` of width {width} at {address:#x}"));
    }
}

#[test]
fn a_range_that_spans_the_object_fails_and_an_empty_one_does_not() {
    let fill = |start: u32, len: u32| {
        check(&main_with(&format!(
            "(call $setup) (memory.fill (i32.const {start}) (i32.const 0) (i32.const {len}))"
        )))
    };
    fill(1000, 200).exits(1).says("object: size 32 at 0x420, from allocation 2");
    fill(1060, 0).exits(0);
    fill(1000, 70_000)
        .exits(1)
        .says("error[trap]")
        .says("out of bounds")
        .says("the same without forced collections");
}

#[test]
fn the_finding_names_live_holders_only() {
    let run = check(
        r#"(func $make (drop (call $alloc (i32.const 4))))
           (func $read (param $it i32) (result i32) (i32.load (local.get $it)))
           (func $main (export "main") (result i32) (local $dead i32) (local $reset i32) (local $inner i32)
             (global.set $garbage (local.tee $dead (local.tee $reset (call $alloc (i32.const 8)))))
             (local.set $inner (i32.add (local.get $dead) (i32.const 4)))
             (loop $again
               (drop (call $read (local.get $inner)))
               (call $make)
               (local.set $reset (i32.const 1))
               (br_if $again (local.get $reset)))
             (i32.const 0))"#,
    );
    let run = run.exits(1).says("error[root]: `read` uses an object").says("called from `main`");
    let run =
        run.says("freed by collection 2, at allocation 2").says("freed during `collect` < `make` < `main`");
    let run = run.says("held by local `inner` of `main`, across a call to `make`");
    assert_eq!(run.stdout.matches("held by").count(), 1, "{}", run.stdout);
}

#[test]
fn a_holder_may_lie_under_a_block_on_the_operand_stack() {
    check(
        r#"(table funcref (elem $alloc))
           (func $pair (result i64 i32 f32)
             (global.set $garbage (call $alloc (i32.const 8)))
             (i64.const 0) (global.get $garbage) (f32.const 0))
           (func $main (export "main") (result i64 i32)
             (call $pair)
             (block (param f32) (drop) (drop (call_indirect (param i32) (result i32) (i32.const 4) (i32.const 0))))
             (i32.load))"#,
    )
    .exits(1)
    .says("held by operand-stack slot 1 of `main`, across an indirect call");
}

#[test]
fn a_reference_in_a_global_has_no_holder() {
    let sandbox = sandbox(&main_with("(call $setup) (drop (i32.load (global.get $garbage)))"), PROFILE);
    roots(&sandbox, &[]).exits(1).says("no live local or operand held it");
    assert_eq!(roots(&sandbox, &["--format", "json"]).verdicts(), ["main: root"]);
    sandbox.write(
        "known.toml",
        "[[divergence]]\nkind = \"root\"\ntoolchain = \"unknown\"\nsubject = \"main\"\nreason = \"globals are not scanned\"",
    );
    roots(&sandbox, &["--known", "known.toml"]).exits(0).says("1 known");
    roots(&sandbox, &["--known", "known.toml", "--strict", "--every", "2"]).exits(1);
}

#[test]
fn starts_growth_tables_and_tail_calls_keep_working() {
    let items = r#"(start $setup) (table funcref (elem $alloc))
        (func $new (param i32) (result i32) (return_call_indirect (param i32) (result i32) (local.get 0) (i32.const 0)))
        (func $gc_grow (drop (memory.grow (i32.const 1))))
        (func $main (export "main") (param $at i32) (result i32 i64)
          (call $gc_grow) (drop (memory.grow (i32.const 1)))
          (global.set $next (i32.const 140000))
          (global.set $garbage (call $new (i32.const 8)))
          (i64.store (call $new (i32.const 8)) (i64.const -7))
          (memory.size) (local.get $at) (block (param i32 i32) (result i32 i64) (i64.load)))"#;
    let sandbox = sandbox(items, PROFILE);
    let run = roots(&sandbox, &["--arg", "140008", "--emit", "out.wasm"]).exits(0);
    run.says("returns 3, -7, as it does without forced collections")
        .says("allocations: 5, collections: 5, objects freed: 2");
    wasmparser::validate(&std::fs::read(sandbox.path("out.wasm")).unwrap()).unwrap();
    roots(&sandbox, &["--arg", "140000"]).exits(1).says("from allocation 4");
}

#[test]
fn atomics_compute_what_they_would_on_one_thread() {
    let body = "(result i32 i32 i64 i32 i32 i64 i32 i32) (call $setup) (atomic.fence)
        (i32.atomic.store (i32.const 8) (i32.const 0x1ff))
        (i32.atomic.rmw8.add_u (i32.const 8) (i32.const 2))
        (i32.atomic.rmw8.cmpxchg_u (i32.const 8) (i32.const 0x701) (i32.const 5))
        (i64.atomic.rmw.cmpxchg (i32.const 8) (i64.const 0) (i64.const 9))
        (i32.atomic.rmw16.xchg_u (i32.const 8) (i32.const 12))
        (i32.atomic.rmw.sub (i32.const 8) (i32.const 2))
        (i64.atomic.load (i32.const 8))
        (memory.atomic.wait32 (i32.const 8) (i32.const 10) (i64.const 0))
        (memory.atomic.notify (i32.const 8) (i32.const 1))";
    check(&format!("(memory 1 1 shared) {}", main_with(body)))
        .exits(0)
        .says("returns 255, 1, 261, 261, 12, 10, 2, 0,");
}

#[test]
fn only_the_runtimes_own_functions_are_exempt() {
    let sandbox = sandbox(&main_with("(call $setup)"), &PROFILE.replace("gc_*", "gc_"));
    roots(&sandbox, &[]).exits(1).says("`gc_scrub` uses an object");
}

#[test]
fn the_report_counts_the_checked_functions_and_names_the_others() {
    check(&main_with("(call $setup)"))
        .exits(0)
        .says("functions checked: 2 of 6; exempt: `alloc`, `free`, `collect`, `gc_scrub`");
}

#[test]
fn every_spaces_the_collections_out() {
    let sandbox = sandbox(&main_with("(call $setup) (drop (i32.load (global.get $garbage)))"), PROFILE);
    roots(&sandbox, &["--every", "2"]).exits(0).says("collections: 1").says("nothing was ever freed");
    roots(&sandbox, &["--every", "3"]).exits(1).says("freed by collection 1, at allocation 3");
    roots(&sandbox, &["--every", "4"]).exits(2).says("no collection ran");
}

#[test]
fn a_trap_or_an_abort_is_no_lost_root() {
    let profile = format!(
        "{PROFILE}imports = {{ abort = [\"env.die\"], ignore = [\"log.*\"], message = \"c-string\" }}"
    );
    let items = r#"(import "env" "die" (func $die (param i32))) (import "log" "line" (func $log (result i32)))
        (export "memory" (memory 0)) (data (i32.const 16) "no luck\00")
        (func $main (export "main") (drop (call $log)) (call $die (i32.const 16)))"#;
    let run = roots(&sandbox(items, &profile), &[]).exits(1);
    run.says("error[trap]: `main` calls `env.die` with \"no luck\" in `main`")
        .says("the same without forced collections");
}

#[test]
fn an_ending_that_stress_changes_is_reported() {
    let items = "(global $ran (mut i32) (i32.const 0))";
    let hook = "[[hook]]\nbefore = \"collect\"\ncode = \"(global.set $ran (i32.const 1))\"";
    let run =
        |body| roots(&sandbox(&format!("{items} {}", main_with(body)), &format!("{PROFILE}{hook}")), &[]);
    run("(result i32) (call $setup) (global.get $ran)")
        .exits(1)
        .says("returns 1 with forced collections, but returns 0 without them");
    run("(call $setup) (if (global.get $ran) (then unreachable))")
        .exits(1)
        .says("error[trap]")
        .says("without forced collections, it returns");
}

#[test]
fn header_fields_and_a_replacement_for_free_come_from_the_profile() {
    let profile = r#"
        start = ["init", "absent"]
        alloc = { function = "new" }
        collect = { code = "(if (global.get $garbage) (then (drop (call $release (i32.const 0) (global.get $garbage)))))" }
        object = { size_at = -8, class_at = -4 }
        [free]
        function = "release"
        pointer = 1
        offset = 8
        instead = "(global.set $garbage (i32.const 0)) (local.get 1)"
    "#;
    let items = r#"
        (func (export "new") (result i32) (local $block i32)
          (i64.store (local.tee $block (call $alloc (i32.const 32))) (i64.const 0x700000014))
          (i32.add (local.get $block) (i32.const 8)))
        (func $release (param i32 i32) (result i32) unreachable)
        (func (export "init") (drop (call 0)) (global.set $garbage (i32.const 1024)))
        (func $main (export "main") (param i32) (result i32) (drop (call 0)) (drop (i32.load8_u (local.get 0))) (i32.const 0))"#;
    let sandbox = sandbox(items, &format!("\u{feff}{}", profile.replace('\n', "\r\n")));
    roots(&sandbox, &["--arg", "1051"]).exits(1).says("object: size 20 at 0x408, class 7, from allocation 1");
    roots(&sandbox, &["--arg", "1052"]).exits(0);
}
