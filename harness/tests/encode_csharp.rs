//! `wasm-abi encode --emit-csharp`

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use crate::dotnet::compile;
use crate::support::{Run, Sandbox};

const EMIT: [&str; 3] = ["encode", "--emit-csharp", "Cases.cs"];

fn calls(run: &Run) -> BTreeMap<String, [Value; 3]> {
    let call = |row: &Value| {
        (
            row["subject"].as_str().unwrap().to_owned(),
            ["string", "offsets", "unboxing_key"].map(|it| row[it].clone()),
        )
    };
    run.report()["signatures"].as_array().unwrap().iter().map(call).collect()
}

/// Returns the run that wrote the file.
fn round_trip(sandbox: &Sandbox, paths: &[&str]) -> Run {
    let emitted = sandbox.json(&[&EMIT, paths].concat()).exits(0);
    compile(sandbox, "Cases", &["-warnaserror", "-warn:9999"]);
    let read_back = sandbox.json(&["encode", "Cases.dll"]).exits(0);
    assert_eq!(read_back.skips(), [""; 0]);
    let read_back = calls(&read_back);
    for (subject, call) in calls(&emitted) {
        assert_eq!(read_back.get(&subject), Some(&call), "{subject}");
    }
    emitted
}

#[test]
#[ignore = "needs the .NET SDK"]
fn each_built_in_case_keeps_its_string_or_is_listed() {
    let sandbox = Sandbox::new();
    let emitted = round_trip(&sandbox, &[]);
    let (written, skipped) = (calls(&emitted), emitted.subjects("skipped"));
    assert!(written.len() > 2000 && skipped.len() < 35, "{} {skipped:?}", written.len());
    for (name, call) in calls(&sandbox.json(&["encode"])) {
        let method =
            written.iter().find(|(it, _)| it.trim_end_matches(" (async)").ends_with(&format!("::{name}")));
        assert!(method.map_or(skipped.contains(&name), |(_, written)| *written == call), "{name}");
    }
}

/// The SDK has no `Decimal128`, so a library with a name of the framework's declares it.
#[test]
#[ignore = "needs the .NET SDK"]
fn a_symbol_adds_the_methods_with_a_decimal128() {
    let sandbox = Sandbox::with("System.Newer.cs", "namespace System.Numerics; public struct Decimal128 {}");
    compile(&sandbox, "System.Newer", &[]);
    sandbox.write("ffi.rs", include_str!("../../cases/managed_calls.rs"));
    let emitted = sandbox.json(&[&EMIT[..], &["ffi.rs"]].concat()).exits(0);
    assert_eq!(emitted.subjects("skipped"), ["managed_decimal128"]);
    compile(&sandbox, "Cases", &["-define:DECIMAL128", "-reference:System.Newer.dll"]);
    let read_back = calls(&sandbox.json(&["encode", "Cases.dll"]).exits(0));
    assert_eq!(read_back["WasmAbi.Cases::managed_decimal128"][0], "vll2ip");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn any_name_compiles() {
    let text = r#"
        #[repr(C)] struct System(u8, i128); #[repr(C)] struct int(u8, [*mut u8; 2]); #[repr(C)] struct T(u8, u8);
        #[repr(C)] struct _0(u8, usize); #[repr(C)] struct nint(i64, i64); #[repr(C)] struct Größe([int; 2]);
        #[repr(C)] struct FieldOffsetAttribute(#[layout(offset = 2)] u8); #[repr(C)] enum class { A }
        extern "managed" {
            fn Cases(a: System, b: int, c: _0, d: nint, e: FieldOffsetAttribute);
            #[hidden(context)] fn void(a: T, b: Größe, c: class);
            #[hidden(continuation)] fn __arglist() -> *mut u8;
            fn 𐐀();
        }"#;
    let emitted = round_trip(&Sandbox::with("ffi.rs", text), &["ffi.rs"]);
    assert_eq!((calls(&emitted).len(), emitted.skips().len()), (4, 0));
}

#[test]
fn what_csharp_lacks_is_listed_and_no_compiler_is_needed() {
    let text = r#"
        #[repr(C)] #[intrinsic(dotnet = "System.X; class Y")] struct Odd(u8);
        extern "C" { fn plain(x: i64) -> f32; fn quad(x: f128); fn odd(x: Odd); #[hidden(this)] fn method(); }"#;
    let sandbox = Sandbox::with("ffi.rs", text);
    let run = Run::of(sandbox.command().env("PATH", "").args(EMIT).arg("ffi.rs")).exits(0);
    let written = fs::read_to_string(sandbox.path("Cases.cs")).unwrap();
    assert!(written.contains("[UnmanagedCallersOnly] static float @plain(long a0) => throw null; // fl\n"));
    for reason in ["C# has no `f128`", "names no type of .NET", "no native call with a hidden parameter"] {
        assert!(run.stdout.contains(reason) && written.contains(reason), "{reason}");
    }
}

#[test]
fn only_its_own_output_is_replaced() {
    let sandbox = Sandbox::with("ffi.rs", r#"extern "C" { fn f(); }"#);
    sandbox.write("quad.rs", r#"extern "C" { fn f(x: f128); }"#);
    let emit = |path| sandbox.run(&[&EMIT[..], &[path]].concat());
    emit("quad.rs").exits(2).says("nothing was checked");
    assert!(!sandbox.path("Cases.cs").exists());
    emit("App.dll").exits(2).says("is an assembly already");
    emit("ffi.rs").exits(0);
    emit("ffi.rs").exits(0);
    sandbox.write("Cases.cs", "class Mine {}");
    emit("ffi.rs").exits(2).says("did not write it");
    assert_eq!(fs::read_to_string(sandbox.path("Cases.cs")).unwrap(), "class Mine {}");
}
