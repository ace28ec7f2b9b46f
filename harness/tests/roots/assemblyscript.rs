//! The built-in profile, against real releases of AssemblyScript.

use std::path::Path;
use std::process::Command;

use rstest::rstest;

use crate::support::{Run, Sandbox, extra};

const DEBUG: &[&str] = &["--debug"];
const OPTIMISED: &[&str] = &["-O3", "--debug"];

fn compile(sample: &str, version: &str, flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut asc = Command::new(extra(&format!("assemblyscript-{version}/node_modules/.bin/asc")));
    asc.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/tests/roots"));
    Run::of(asc.arg(format!("{sample}.ts")).args(flags).arg("-o").arg(sandbox.path("module.wasm"))).exits(0);
    sandbox
}

fn roots(sandbox: &Sandbox, export: &str) -> Run {
    sandbox.run(&["roots", "module.wasm", "--profile", "assemblyscript", "--invoke", export])
}

#[rstest]
#[case("alias_loop", "0.25.1", DEBUG, "local `older` of `alias_loop/main`")]
#[case("alias_loop", "0.25.1", OPTIMISED, "local 0 of `alias_loop/main`")]
#[case("nested_args", "0.27.7", DEBUG, "operand-stack slot 1 of `nested_args/main`")]
#[case("nested_args", "0.27.7", OPTIMISED, "local 0 of `nested_args/main`")]
#[ignore = "needs AssemblyScript 0.25.1 and 0.27.7"]
fn a_hole_is_caught(
    #[case] sample: &str,
    #[case] version: &str,
    #[case] flags: &[&str],
    #[case] holder: &str,
) {
    let run = roots(&compile(sample, version, flags), "main").exits(1).says("error[root]");
    let run = run.says("class 4, from allocation 1").says(&format!("held by {holder}"));
    assert_eq!(run.stdout.matches("held by").count(), 1, "{}", run.stdout);
}

#[rstest]
#[case("alias_loop", "0.25.2", 10)]
#[case("nested_args", "0.27.8", 321)]
#[case("ok_collections", "0.28.20", 227_126_253)]
#[ignore = "needs AssemblyScript 0.25.2, 0.27.8 and 0.28.20"]
fn a_release_without_the_hole_passes(
    #[case] sample: &str,
    #[case] version: &str,
    #[case] result: i32,
    #[values(DEBUG, OPTIMISED)] flags: &[&str],
) {
    roots(&compile(sample, version, flags), "main").exits(0).says(&format!("returns {result}, as it does"));
}

#[rstest]
#[ignore = "needs AssemblyScript 0.28.20"]
fn the_standard_library_has_two_holes(#[values(DEBUG, OPTIMISED)] flags: &[&str]) {
    let library = compile("library", "0.28.20", flags);
    for export in [
        "strings",
        "arrays",
        "sorting",
        "sorting_few_with_a_comparator_that_allocates",
        "maps_and_sets",
        "typed_arrays",
        "closures",
        "classes",
        "numbers",
    ] {
        let run = roots(&library, export).exits(0);
        assert!(!run.stdout.contains("nothing was ever freed"), "{export}");
    }
    roots(&library, "encoding_a_uri_that_grows")
        .exits(1)
        .says("of `~lib/rt/itcms/__renew`")
        .says("uri/encode");
    roots(&library, "sorting_many_with_a_comparator_that_allocates")
        .exits(1)
        .says("error[root]")
        .says("mergeRuns");
    roots(&library, "aborts").exits(1).says("error[trap]").says("with \"Index out of range\"");
}

#[test]
#[ignore = "needs AssemblyScript 0.28.20"]
fn a_build_without_names_is_refused() {
    roots(&compile("alias_loop", "0.28.20", &[]), "main")
        .exits(2)
        .says("`~lib/rt/itcms/__new`")
        .says("`--debug`");
}
