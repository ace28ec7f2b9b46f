//! `wasm-abi encode` on .NET assemblies.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::dotnet::fixture;
use crate::support::{Run, Sandbox, extra};

/// Built from `Methods.cs` beside it.
const METHODS: &[u8] = include_bytes!("dotnet/Methods.dll");

fn sandbox() -> Sandbox {
    Sandbox::with("App.dll", METHODS)
}

fn rows(run: &Run) -> Vec<Value> {
    run.report()["signatures"].as_array().unwrap().clone()
}

#[test]
fn every_method_has_its_string() {
    let run = sandbox().json(&["encode", "App.dll"]).exits(1);
    let line =
        |row: &Value| format!("{} {} {}", row["subject"], row["string"], row["offsets"]).replace('"', "");
    let expected = [
        "App.Store::Wide vll2ip [0,16,32]",
        "App.Store::Keyed vlS16ip [0,8,24]",
        "App.Store::Keyed vlS16ip [0,8,24]",
        "App.Store::Pair vlS32ip [0,8,40]",
        "App.Store::Overlapping vlS16ip [0,8,24]",
        "App.Store::Scale VV2lp [0,32]",
        "App.Store::Nothing vS1p [0]",
        "App.Store::Read S3TS8S16p [8,16]",
        "store_flags iS12 [0]",
        "store_ratio iii [0,8]",
        "store_wide vl2 [0]",
        "store_empty vS1 [0]",
        "store_empty_too vS1 [0]",
        "App.Store::Exported fl [0]",
        "App.Store::Generic viip [8]",
        "App.Store::.ctor vTp []",
        "App.Box`1::Clear vip []",
    ];
    assert_eq!(Vec::from_iter(rows(&run).iter().map(line)), expected);
    let tokens = BTreeSet::from_iter(rows(&run).iter().map(|row| row["token"].as_u64().unwrap()));
    assert_eq!((tokens.len(), tokens.first()), (expected.len(), Some(&0x0600_0001)));
    // Only a P/Invoke meets C's empty struct, and each method of the signature has the finding.
    assert_eq!(run.subjects("findings"), ["store_empty", "store_empty_too"]);
    assert_eq!(run.report()["summary"]["skipped"], 2);
}

#[test]
fn equal_signatures_are_shown_once_and_skips_are_counted_by_reason() {
    let run = sandbox().run(&["encode", "App.dll"]).exits(1);
    assert_eq!(run.stdout.matches("App.Store::Keyed").count(), 1, "{}", run.stdout);
    run.says("17 methods with 15 distinct signatures")
        .says("1 method skipped: signature strings cannot represent a variadic call")
        .says("1 method skipped: a type's assembly is missing");
}

#[test]
fn size_only_gives_int128_and_guid_one_string() {
    let run = sandbox().run(&["encode", "App.dll", "--dialect", "size-only"]).exits(1);
    run.says("`App.Store::Wide` and `App.Store::Keyed` share the string `vlS16ip`, but not a frame");
}

#[test]
fn interop_judges_only_pinvokes() {
    let run = sandbox().json(&["encode", "App.dll", "--interop"]).exits(1);
    let rejected = Vec::from_iter(run.verdicts().into_iter().filter(|it| it.ends_with("rejected")));
    assert_eq!(rejected, ["store_wide: rejected"]);
}

#[test]
fn a_request_names_the_file_and_the_token() {
    let sandbox = sandbox();
    let script = r#"tee requests | sed 's/.*\("id":[0-9]*\).*/{\1,"skipped":"only looking"}/'"#;
    let run =
        sandbox.json(&["encode", "App.dll", "--encoder", &sandbox.script("encoder.sh", script)]).exits(2);
    assert!(run.skips().iter().any(|it| it.starts_with("store_empty_too: the encoder")), "{}", run.stdout);

    let requests = fs::read_to_string(sandbox.path("requests")).unwrap();
    assert_eq!(requests.lines().count(), 15);
    let first: Value = serde_json::from_str(requests.lines().next().unwrap()).unwrap();
    assert_eq!(fs::read(first["assembly"].as_str().unwrap()).unwrap(), METHODS);
    let name = &first["declarations"][0]["dotnet_name"];
    assert_eq!([&first["token"], name], [&json!(0x0600_0001), &json!("System.Int128")]);
}

#[test]
fn a_wrong_answer_is_a_finding_for_each_method_of_the_signature() {
    let sandbox = sandbox();
    let encoder = sandbox.script("encoder.sh", r#"sed 's/.*\("id":[0-9]*\).*/{\1,"string":"vTp"}/'"#);
    let run = sandbox.json(&["encode", "App.dll", "--encoder", &encoder]).exits(1);
    assert_eq!(
        run.findings().iter().filter(|it| it["message"].to_string().contains("encoder.sh")).count(),
        16
    );
}

#[test]
fn a_damaged_assembly_is_an_error() {
    let sandbox = Sandbox::with("App.dll", &METHODS[..METHODS.len() / 4]);
    sandbox.run(&["encode", "App.dll"]).exits(2).says("App.dll");
}

/// Each as `subject<TAB>string`, and then any unboxing key.
fn strings(run: &Run) -> BTreeSet<String> {
    let cells = |row: &Value| {
        Vec::from_iter(["subject", "string", "unboxing_key"].iter().filter_map(|it| row[it].as_str()))
            .join("\t")
    };
    rows(run).iter().map(cells).collect()
}

fn assert_has_strings(run: &Run, answers: &str) {
    let (strings, answers) = (strings(run), fs::read_to_string(fixture(answers)).unwrap());
    assert_eq!(answers.lines().find(|line| !strings.contains(*line)), None, "{strings:#?}");
}

#[test]
fn a_vector_is_one_only_if_its_lanes_are_numbers() {
    assert_has_strings(&Sandbox::new().json(&["encode", &fixture("Vectors.dll")]).exits(0), "Vectors.tsv");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn the_core_library_has_rules_of_its_own() {
    let sandbox = Sandbox::new();
    let flags =
        ["-out:System.Private.CoreLib.dll", "-runtimemetadataversion:v4.0.30319", &fixture("Core.cs")];
    Run::of(Command::new(fixture("csc")).current_dir(sandbox.path("")).args(flags)).exits(0);
    assert_has_strings(&sandbox.json(&["encode", "System.Private.CoreLib.dll"]).exits(0), "Core.tsv");
}

#[test]
fn generic_methods_async_variants_and_unboxing_stubs_are_checked() {
    let run = Sandbox::new().json(&["encode", &fixture("Entries.dll")]).exits(0);
    let answers = fs::read_to_string(fixture("Entries.tsv")).unwrap();
    assert_eq!(strings(&run), answers.lines().map(str::to_owned).collect());
    assert_eq!(run.skips(), [""; 0]);
}

/// An adapter that knows only `token` must not answer for the wrong entry.
#[test]
fn a_request_for_an_instantiation_has_a_variant_in_place_of_the_token() {
    let sandbox = Sandbox::with("App.dll", fs::read(fixture("Entries.dll")).unwrap());
    let script = r#"tee requests | sed 's/.*\("id":[0-9]*\).*/{\1,"skipped":"only looking"}/'"#;
    sandbox.run(&["encode", "App.dll", "--encoder", &sandbox.script("encoder.sh", script)]).exits(2);
    let requests = fs::read_to_string(sandbox.path("requests")).unwrap();
    let requests = Vec::from_iter(requests.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert!(requests.iter().all(|it| it["token"].is_u64() != it["variant"]["token"].is_u64()));
    let variant = |subject: &str| &requests.iter().find(|it| it["subject"] == subject).unwrap()["variant"];
    assert_eq!(variant("App.Tasks::Count (async)")["async"], true);
    assert_eq!(
        variant("App.Box`1::Get<double>")["type_arguments"],
        json!(["System.Double, System.Private.CoreLib"])
    );
    assert_eq!(
        variant("App.Tasks::Identity<Pair<__Canon>>")["method_arguments"],
        json!(["App.Pair`1[[System.__Canon, System.Private.CoreLib]], Entries"])
    );
}

fn core_library() -> String {
    let versions = fs::read_dir(extra("dotnet/lib/dotnet/shared/Microsoft.NETCore.App")).unwrap();
    let folder = versions.map(|entry| entry.unwrap().path()).max().unwrap();
    folder.join("System.Private.CoreLib.dll").to_str().unwrap().to_owned()
}

#[test]
#[ignore = "needs .NET and python3"]
fn the_core_library_passes_with_the_example_encoder() {
    let sandbox = Sandbox::with("encoder.py", include_str!("../../examples/encoder.py"));
    let run = sandbox.json(&["encode", &core_library(), "--encoder", "python3 encoder.py"]).exits(0);
    assert!(rows(&run).len() > 60_000);
    assert_eq!(run.skips(), [""; 0]);
}

#[test]
#[ignore = "needs .NET"]
fn the_core_library_has_int128_and_guid_share_a_size_only_string() {
    let run = Sandbox::new().json(&["encode", &core_library(), "--dialect", "size-only"]).exits(1);
    let has_both = |finding: &Value| {
        let notes = finding["notes"].to_string();
        finding["kind"] == "collision" && notes.contains("Int128") && notes.contains("Guid")
    };
    assert!(run.findings().iter().any(has_both));
}
