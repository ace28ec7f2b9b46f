//! `wasm-abi encode`, and the same gate as a library.

use rstest::rstest;
use serde_json::{Value, json};
use wasm_abi::request::{Body, Reply, Request, Type};
use wasm_abi::{Dialect, Gate};

use crate::support::{Run, Sandbox};

const PROBE: &str = r#"
#[repr(C)] struct Guid { a: u32, b: u16, c: u16, d: [u8; 8] }
extern "managed" { fn probe(a: i64, x: Guid, p: *mut i32); }
"#;

const TWO: &str = r#"extern "C" { fn first(); fn second(x: i32); }"#;

fn messages(run: &Run, kind: &str) -> Vec<String> {
    let findings = run.findings().into_iter().filter(|it| it["kind"] == kind && it["known"] == false);
    findings.map(|it| it["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_built_in_cases_pass_and_every_known_difference_happens() {
    let run = Sandbox::new().json(&["encode", "--strict"]).exits(0);
    for verdict in ["Vector64: encoder", "OneByteEmpty: encoder", "PackedInt128: collision"] {
        assert!(run.verdicts().contains(&verdict.to_owned()), "{verdict}");
    }
    for sound in ["Int128:", "ArrayOfOneSingle:", "AutoTwoInt128:", "BoolOverInt128:"] {
        assert!(!run.verdicts().iter().any(|verdict| verdict.starts_with(sound)), "{sound}");
    }
}

#[rstest]
#[case(
    "multi-slot",
    "`managed_two_int128` and `managed_four_int64` share the string `vlS32ip`, but not a frame"
)]
#[case("size-only", "`managed_int128` and `managed_guid` share the string `vlS16ip`, but not a frame")]
fn an_older_dialect_collides(#[case] dialect: &str, #[case] message: &str) {
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/cases/managed_calls.rs");
    let run = Sandbox::new().json(&["encode", cases, "--dialect", dialect]).exits(1);
    assert!(messages(&run, "collision").contains(&message.to_owned()), "{}", run.stdout);
}

#[test]
fn each_subject_has_one_row() {
    let sandbox = Sandbox::with("ffi.rs", format!("{PROBE} type Wide = i128;"));
    let expected = json!([
        { "subject": "probe", "string": "vlS16ip", "offsets": [0, 8, 24],
          "params": ["i32", "i64", "i32", "i32", "i32"], "results": [] },
        { "subject": "Wide", "string": "vll2ip", "offsets": [0, 16, 32],
          "params": ["i32", "i64", "i64", "i64", "i32", "i32"], "results": [] },
    ]);
    assert_eq!(sandbox.json(&["encode", "ffi.rs"]).exits(0).report()["signatures"], expected);
}

#[test]
fn what_the_format_cannot_represent_is_skipped() {
    let text = r#"extern "C" { fn printf(f: *const u8, ...); fn odd(x: BitInt<7>); }"#;
    let run = Sandbox::with("ffi.rs", text).run(&["encode", "ffi.rs"]).exits(2);
    run.says("cannot represent a variadic call")
        .says("cannot represent a `BitInt`")
        .says("nothing was checked");
}

#[test]
fn interop_refuses_multi_slot_types_and_their_exact_wrappers() {
    let text = r#"
        #[repr(C)] struct Exact(i128);
        #[repr(C)] #[layout(size = 32)] struct Sized(i128);
        #[repr(C)] struct Shifted(#[layout(offset = 16)] i128);
        extern "C" {
            fn bare(x: Simd<i32, 8>);
            fn wrapped(x: Exact);
            fn returned() -> Exact;
            fn padded(x: Sized, y: Shifted, z: Simd<i32, 4>) -> Shifted;
        }"#;
    let sandbox = Sandbox::with("ffi.rs", text);
    sandbox.run(&["encode", "ffi.rs"]).exits(0);
    let run = sandbox.json(&["encode", "ffi.rs", "--interop"]).exits(1).says("WASM0068");
    assert_eq!(run.verdicts(), ["bare: rejected", "returned: rejected", "wrapped: rejected"]);
}

#[rstest]
#[ignore = "needs python3"]
fn the_example_encoder_agrees(#[values("aligned", "multi-slot", "size-only")] dialect: &str) {
    let sandbox = Sandbox::with("encoder.py", include_str!("../../examples/encoder.py"));
    sandbox.write("huge.rs", r#"extern "C" { fn huge(x: Simd<u8, 256>); }"#);
    let args = ["encode", concat!(env!("CARGO_MANIFEST_DIR"), "/cases"), "huge.rs", "--dialect", dialect];
    let without = sandbox.json(&args);
    let with = sandbox.json(&[&args[..], &["--encoder", "python3 encoder.py"]].concat());
    assert_eq!(with.findings(), without.findings());
    let checks = |run: &Run| run.report()["summary"]["checks"].as_u64().unwrap();
    assert!(checks(&with) > checks(&without) + 1000);
}

fn with_encoder(cases: &str, script: &str) -> Run {
    let sandbox = Sandbox::with("ffi.rs", cases);
    let encoder = sandbox.script("encoder.sh", script);
    sandbox.json(&["encode", "ffi.rs", "--encoder", &encoder])
}

const FIRST: &str = r#"echo '{"id":0,"string":"v"}'"#;
const SECOND: &str = r#"echo '{"id":1,"string":"vi"}'"#;

#[test]
fn a_reply_may_have_a_byte_order_mark_crlf_and_more_fields() {
    let script = r#"printf '\357\273\277{"id":0,"string":"v","skipped":false}\r\n{"id":1,"string":"vi","refused":null}'"#;
    with_encoder(TWO, script).exits(0);
}

#[rstest]
#[case::crash("echo 'out of cheese' >&2; exit 3", "crashed (exit status: 3)", "stderr: out of cheese")]
#[case::signal("FIRST; kill -KILL $$", "crashed (signal: 9", "the next was `second`")]
#[case::late_crash("FIRST; SECOND; exit 1", "crashed", "it answered 2 of 2")]
#[case::short("FIRST", "ended before it had answered", "it answered 1 of 2")]
#[case::garbage("yes hello", "it is not JSON", "it wrote: hello")]
#[case::binary(r"printf '\377\000\n'", "it is not JSON", "it answered 0 of 2")]
#[case::half_a_line(r#"printf '{"id":0,"str'"#, "it is not JSON", "it answered 0 of 2")]
#[case::no_id(r#"echo '{"string":"v"}'"#, "a numeric `id`", "it answered 0 of 2")]
#[case::echo("cat", "either `string` or `refused`", "it answered 0 of 2")]
#[case::out_of_step("SECOND", "its `id` is 1, and 0 was expected", "it answered 0 of 2")]
#[case::one_too_many("FIRST; SECOND; SECOND", "every request had been answered", "it answered 2 of 2")]
#[case::endless_line("cat /dev/zero", "more than 1 MiB", "it answered 0 of 2")]
#[case::noisy("seq 200000 >&2; exit 1", "crashed", "stderr: 200000")]
fn a_breakdown_is_one_finding(#[case] script: &str, #[case] message: &str, #[case] note: &str) {
    let run =
        with_encoder(TWO, &script.replace("FIRST", FIRST).replace("SECOND", SECOND)).exits(1).says(note);
    let [found] = &messages(&run, "encoder")[..] else { panic!("{}", run.stdout) };
    assert!(found.contains(message), "{found}");
}

#[test]
fn a_hang_is_one_finding() {
    let sandbox = Sandbox::with("ffi.rs", TWO);
    let encoder = sandbox.script("encoder.sh", &format!("{FIRST}; echo thinking >&2; sleep 600"));
    let args = ["encode", "ffi.rs", "--format", "json", "--encoder", &encoder];
    let run = Run::of(sandbox.command().args(args).env("WASM_ABI_TIMEOUT", "5")).exits(1);
    assert_eq!(run.says("no progress for 5s").says("stderr: thinking").findings().len(), 1);
}

#[test]
fn each_wrong_answer_is_a_finding() {
    let cases = format!(r#"{TWO} extern "C" {{ fn huge(x: Simd<u8, 256>); }}"#);
    let script =
        r#"echo '{"id":0,"string":"vp"}'; echo '{"id":1,"refused":"no"}'; echo '{"id":2,"string":"vV16"}'"#;
    let run =
        with_encoder(&cases, script).exits(1).says("says `vp`").says("refuses it: no").says("says `vV16`");
    assert_eq!(run.verdicts(), ["first: encoder", "huge: encoder", "second: encoder"]);
}

#[rstest]
#[case::string_alone("", 0, "no `offsets` for 1 call and no `unboxing_key` for 1 call")]
#[case::nulls(r#","offsets":null,"unboxing_key":null"#, 0, "no `offsets` for 1 call")]
#[case::both_right(r#","offsets":[8,16],"unboxing_key":"Uviiilli""#, 0, "")]
#[case::late(r#","offsets":[8,32]"#, 1, "`f` has the offsets [8, 16], but `encoder.sh` says [8, 32]")]
#[case::too_few(r#","offsets":[16]"#, 1, "one offset for each declared parameter")]
#[case::with_this(r#","offsets":[0,8,16]"#, 1, "one offset for each declared parameter")]
#[case::no_numbers(r#","offsets":[8,"16"]"#, 1, "its `offsets` are not a list")]
#[case::wrong_key(r#","unboxing_key":"Uviiili""#, 1, "has the unboxing key `Uviiilli`")]
fn offsets_and_a_key_are_compared_if_given(#[case] more: &str, #[case] code: i32, #[case] words: &str) {
    let cases = r#"extern "managed" { #[hidden(this = struct)] fn f(a: i32, b: i128); }"#;
    with_encoder(cases, &format!(r#"echo '{{"id":0,"string":"vTil2p"{more}}}'"#)).exits(code).says(words);
}

#[test]
fn what_an_encoder_cannot_express_is_skipped() {
    let skip = |id| format!(r#"echo '{{"id":{id},"skipped":"no such type"}}'"#);
    let report = with_encoder(TWO, &format!("{FIRST}; {}", skip(1))).exits(0).report();
    let reason = "the encoder `encoder.sh` cannot express it: no such type";
    assert_eq!(report["skipped"], json!([{ "subject": "second", "reason": reason }]));

    let run = with_encoder(TWO, &format!("{}; {}", skip(0), skip(1))).exits(2);
    assert_eq!(
        run.says("nothing was checked").says("skipped every request").report()["summary"]["skipped"],
        2
    );
}

#[test]
fn wrong_answers_are_grouped_by_how_they_differ() {
    let cases = r#"
        #[repr(C)] struct Two(i128, i128); #[repr(C)] struct Three(i128, i128, i128);
        extern "C" { fn two(x: Two); fn three(a: i32, x: Three); fn wide(x: i128); }"#;
    let sandbox = Sandbox::with("ffi.rs", cases);
    let reply = |(id, string)| format!(r#"echo '{{"id":{id},"string":"{string}"}}';"#);
    let script: String = ["vS32", "viS48", "vll"].into_iter().enumerate().map(reply).collect();
    let run =
        sandbox.run(&["encode", "ffi.rs", "--encoder", &sandbox.script("encoder.sh", &script)]).exits(1);
    assert_eq!(run.stdout.matches("error[encoder]").count(), 2, "{}", run.stdout);
    run.says("the encoder `encoder.sh` writes `S<size>` for a parameter that is `A<size>`")
        .says("also: `three`")
        .says("the encoder `encoder.sh` writes `l` for a parameter that is `l2`");
}

/// The one request for `cases`.
fn request_for(cases: &str) -> Value {
    let sandbox = Sandbox::with("ffi.rs", cases);
    let encoder = sandbox.script("encoder.sh", r#"cat > request; echo '{"id":0,"skipped":"only looking"}'"#);
    sandbox.run(&["encode", "ffi.rs", "--encoder", &encoder]).exits(2);
    serde_json::from_slice(&std::fs::read(sandbox.path("request")).unwrap()).unwrap()
}

#[test]
fn an_intrinsic_carries_its_dotnet_name() {
    let request = request_for(
        r#"#[repr(C)] #[intrinsic(dotnet = "System.Numerics.Vector2")] struct V(f32, f32);
        extern "C" { fn f(a: u128, b: Simd<f32, 8>, c: Simd<i128, 2>, d: Simd<u8, 2>, e: i32, f: V); }"#,
    );
    let names = Value::from_iter((0..5).map(|index| request["params"][index]["dotnet_name"].clone()));
    assert_eq!(
        names,
        json!(["System.UInt128", "System.Runtime.Intrinsics.Vector256<System.Single>", null, null, null])
    );
    assert_eq!(request["declarations"][0]["dotnet_name"], "System.Numerics.Vector2");
}

#[test]
fn a_dotnet_layout_is_sent_as_declared_and_under_the_rules_of_c() {
    let request =
        request_for(r#"#[layout(auto)] struct S { a: u8, b: i128, c: i16 } extern "C" { fn f(s: S); }"#);
    let places = |fields: &Value| {
        Value::from_iter(
            fields.as_array().unwrap().iter().map(|it| json!([it["name"], it["declared_offset"]])),
        )
    };
    let sent = &request["declarations"][0];
    assert_eq!([&sent["packed"], &sent["dotnet"]["layout"]], [&json!(8), &json!("auto")]);
    assert_eq!(places(&sent["fields"]), json!([["c", null], ["a", 2], ["b", 16]]));
    assert_eq!(places(&sent["dotnet"]["fields"]), json!([["a", null], ["b", null], ["c", null]]));
}

#[test]
fn an_encoder_that_cannot_start_is_an_error() {
    let run = Sandbox::with("ffi.rs", TWO).run(&["encode", "ffi.rs", "--encoder", "./absent --flag"]);
    run.exits(2).says("cannot run").says("absent");
}

/// Both directions carry more than a pipe holds.
#[rstest]
#[case::in_step("cat")]
#[case::all_at_once("cat > requests; cat requests")]
fn one_process_serves_a_large_run(#[case] read: &str) {
    let functions: String = (0..300).map(|index| format!("fn f{index:0500}();")).collect();
    let sandbox = Sandbox::with("ffi.rs", format!(r#"extern "C" {{ {functions} }}"#));
    let padding = " ".repeat(1000);
    let script =
        format!(r#"echo >> starts; ({read}) | sed 's/.*\("id":[0-9]*\).*/{{\1,"string":"v"}}{padding}/'"#);
    sandbox.run(&["encode", "ffi.rs", "--encoder", &sandbox.script("encoder.sh", &script)]).exits(0);
    assert_eq!(std::fs::read_to_string(sandbox.path("starts")).unwrap(), "\n");
}

#[test]
fn a_request_is_as_documented() {
    let sent = request_for(r#"#[repr(C)] struct Pair([u8; 2]); extern "managed" { fn f(x: Pair) -> i64; }"#);
    let documented =
        include_str!("../../docs/encoder-protocol.md").split("```json").nth(1).unwrap().split("```").next();
    assert_eq!(sent, serde_json::from_str::<Value>(documented.unwrap()).unwrap());
}

/// Enough of an encoder for `PROBE`. It takes every field for `field_size` bytes.
fn toy(request: &Request, field_size: usize) -> Result<String, String> {
    let token = |ty: &Type| match ty {
        Type::Scalar { name, .. } if name == "i64" => Ok("l".to_owned()),
        Type::Pointer => Ok("i".to_owned()),
        Type::Named { index, .. } => match &request.declarations[*index].body {
            Body::Struct { fields, .. } => Ok(format!("S{}", field_size * fields.len())),
            body => Err(format!("{body:?}")),
        },
        ty => Err(format!("{ty:?}")),
    };
    Ok(format!("v{}p", request.params.iter().map(token).collect::<Result<String, _>>()?))
}

#[test]
fn the_library_gates_a_closure() {
    let sandbox = Sandbox::with("ffi.rs", PROBE);
    let gate = Gate::new().cases(sandbox.path("ffi.rs")).dialect(Dialect::MultiSlot);
    let gate = gate.encoder("sound", |request| toy(request, 4));
    let report = gate.run().unwrap();
    assert!(report.passed(), "{report}");

    let report = gate.encoder("faulty", |request| toy(request, 8)).run().unwrap();
    assert!(!report.passed());
    assert!(report.to_string().contains("`probe` is `vlS16ip`, but `faulty` says `vlS32ip`"), "{report}");
    assert_eq!(serde_json::from_str::<Value>(&report.to_json()).unwrap()["summary"]["failed"], 1);
}

#[test]
fn a_closure_may_skip_some_requests_but_not_all() {
    let sandbox = Sandbox::with("ffi.rs", TWO);
    let passes = |answered: &'static str| {
        let encode = move |request: &Request| match request.subject == answered {
            true => Reply::String("v".to_owned()),
            false => Reply::Skipped("not yet".to_owned()),
        };
        Gate::new().cases(sandbox.path("ffi.rs")).partial_encoder("mine", encode).run().unwrap().passed()
    };
    assert_eq!([passes("first"), passes("second"), passes("neither")], [true, false, false]);
}

#[test]
fn the_library_takes_the_options_of_the_command() {
    let sandbox = Sandbox::with("ffi.rs", r#"extern "C" { fn wide(x: i128); }"#);
    let known =
        sandbox.write("known.toml", "[[divergence]]\nkind = 'encoder'\nsubject = 'wide'\nreason = 'old'");
    let gate = || Gate::new().cases(sandbox.path("ffi.rs"));
    let passes = |gate: Gate| gate.run().unwrap().passed();
    assert!(passes(gate().known(&known)));
    assert!(!passes(gate().known(&known).strict(true)));
    assert!(!passes(gate().interop(true)));
    assert!(!passes(gate().dialect(Dialect::SizeOnly)));
    assert!(!passes(gate().encoder_command("true")));
    assert!(gate().toolchain("./absent").run().is_err());
}

#[test]
fn a_library_error_points_into_the_file() {
    let sandbox = Sandbox::with("ffi.rs", r#"extern "C" { fn f(x: Unknown); }"#);
    let error = Gate::new().cases(sandbox.path("ffi.rs")).run().unwrap_err().to_string();
    assert!(error.contains("`Unknown`") && error.contains("ffi.rs:1:22"), "{error}");
}

#[test]
fn a_probe_that_the_compiler_does_not_export_does_not_pass() {
    let sandbox = Sandbox::with("ffi.rs", r#"extern "C" { fn f(a: i32); fn g(a: i64); }"#);
    let hide =
        r#"for word; do case $word in *probe.c) sed -i.old 's/callee_1/hidden/g' "$word";; esac; done"#;
    let clang = sandbox.script("cc", &format!("{hide}\nexec '{}' \"$@\"", crate::support::found("clang")));
    sandbox.run(&["encode", "ffi.rs", "--toolchain", &clang]).exits(1).says("rejects `g`");
}
