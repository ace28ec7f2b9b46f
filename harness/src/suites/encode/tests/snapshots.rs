//! What the reference compiler and the encoders say about each built-in shape.
//!
//! A snapshot shows a change. The tables below it state what is right, so that accepting a snapshot
//! cannot accept a fault.

use std::fs;
use std::path::PathBuf;

use rstest::rstest;

use super::{CLANG, cases};
use crate::encoding::{Dialect, ENCODERS};
use crate::finding::Arrangement;
use crate::finding::Outcome;
use crate::model::{Shape, Target};
use crate::probe::{Lowering, Probe};
use crate::suites::encode::{Compiled, Encoders, Options, calls};

const HEADER: [&str; 8] = ["shape", "size", "align", "fields", "string", "clang", "managed frame", "offsets"];

/// A row for each subject. For a type, `string` and `clang` are those of `T f(T)`, and the last two
/// columns those of the managed `fn(i64, T, *mut i32)`.
fn rows(text: &str) -> Vec<[String; 8]> {
    let cases = cases(text);
    let options = Options {
        dialect: Dialect::Aligned,
        interop: false,
        toolset: &crate::toolset::Toolset::of(std::slice::from_ref(&CLANG)),
        encoders: &ENCODERS,
    };
    let (mut lowering, mut outcome) = (Lowering::new(Target::WASM32), Outcome::default());
    let is_echo = |probe: &Probe| {
        probe.call.arrangement == Some(Arrangement::InAndOut) && !probe.call.signature.managed
    };
    let subjects =
        cases.subjects.iter().filter(|subject| calls::outside_the_format(subject, Target::WASM32).is_none());
    let mut probes: Vec<_> = subjects.flat_map(|it| calls::of(it, &mut lowering)).collect();
    probes.retain(|probe| calls::is_listed(probe) || is_echo(probe));

    let mut encoders = Encoders::new(&options);
    let encoded: Vec<_> = probes.iter().filter_map(|probe| encoders.encode(probe, &mut outcome)).collect();
    let faults: Vec<_> =
        outcome.findings.iter().map(|it| format!("{}: {:?}", it.message, it.notes)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let built = encoded.iter().map(|call| call.probe.clone()).collect();
    let compiled = Compiled::build(built, options.toolset, &mut lowering, &mut outcome).unwrap();

    let numbers = |numbers: Vec<u64>| numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(" ");
    let by_subject = encoded.chunk_by(|a, b| a.probe.subject.name == b.probe.subject.name);
    let rows = by_subject.map(|calls| {
        let (framed, call) = (&calls[0], calls.last().unwrap());
        let subject = call.probe.subject;
        let [size, align, fields, frame] = match &subject.shape {
            Shape::Function(_) => Default::default(),
            Shape::Type(ty) => {
                let layout = lowering.declared.of(ty).unwrap();
                let fields = numbers(layout.fields().map(|field| field.offset).collect());
                [layout.size.to_string(), layout.align.to_string(), fields, framed.string.clone()]
            }
        };
        let clang = compiled.emitted(call).unwrap().unwrap().to_string();
        let offsets = numbers(framed.frame.offsets());
        [subject.name.clone(), size, align, fields, call.string.clone(), clang, frame, offsets]
    });
    rows.collect()
}

/// Leaves out the columns that no row fills.
fn table(rows: &[[String; 8]]) -> String {
    let mut lines = vec![String::new(); rows.len() + 1];
    for (column, title) in HEADER.into_iter().enumerate() {
        let cells = || rows.iter().map(|row| row[column].as_str());
        let Some(width) = cells().map(str::len).max().filter(|&width| width > 0) else { continue };
        for (line, cell) in lines.iter_mut().zip([title].into_iter().chain(cells())) {
            *line += &format!("{cell:width$}  ", width = width.max(title.len()));
        }
    }
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}

#[rstest]
fn case_file(#[files("cases/*.rs")] path: PathBuf) {
    let table = table(&rows(&fs::read_to_string(&path).unwrap()));
    let name = path.file_stem().unwrap().to_str().unwrap();
    insta::with_settings!({
        snapshot_path => concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots"),
        prepend_module_to_snapshot => false,
        omit_expression => true,
        description => "If a change here is meant, accept it with `cargo insta review`.",
    }, { insta::assert_snapshot!(name, table) });
}

/// Declares each shape as `T0`, `T1` and so on, and gives their rows.
fn rows_of<'a>(shapes: impl Iterator<Item = &'a str>) -> Vec<[String; 8]> {
    rows(
        &shapes
            .enumerate()
            .map(|(index, shape)| shape.replace("$", &format!("T{index}")))
            .collect::<String>(),
    )
}

const GUID: &str = "#[repr(C)] struct $(u32, u16, u16, [u8; 8]);";

/// Measured with clang 14, 19 and 22, which agree.
#[test]
fn clang_passes_each_kind_of_type_as_measured() {
    let expected = [
        ("type $ = i128;", "(i32 i64 i64) -> ()"),
        ("#[repr(C)] struct $(i128);", "(i32 i64 i64) -> ()"),
        (GUID, "(i32 i32) -> ()"),
        ("#[repr(C)] struct $(i64, i64);", "(i32 i32) -> ()"),
        ("type $ = Simd<i32, 2>;", "(v128) -> v128"),
        ("type $ = Simd<i32, 4>;", "(v128) -> v128"),
        ("#[repr(C)] struct $(Simd<i32, 4>);", "(v128) -> v128"),
        ("type $ = Simd<i32, 8>;", "(i32 v128 v128) -> ()"),
        ("type $ = Simd<i32, 16>;", "(i32 v128 v128 v128 v128) -> ()"),
        ("#[repr(C)] struct $(Simd<i32, 8>);", "(i32 v128 v128) -> ()"),
        ("#[repr(C)] struct $(Simd<i32, 4>, Simd<i32, 4>);", "(i32 i32) -> ()"),
        ("#[repr(C, align(32))] struct $(i128);", "(i32 i32) -> ()"),
        ("#[repr(C)] union $ { a: i32, b: u32 }", "(i32 i32) -> ()"),
        ("#[repr(C)] union $ { a: i32, b: f32 }", "(i32 i32) -> ()"),
        ("#[repr(C)] struct $;", "() -> ()"),
    ];
    let rows = rows_of(expected.iter().map(|row| row.0));
    let found: Vec<_> = expected.iter().zip(&rows).map(|((shape, _), row)| (*shape, &*row[5])).collect();
    assert_eq!(found, expected);
}

/// The figures of dotnet/runtime, for the managed `fn(i64, T, *mut i32)`.
#[test]
fn managed_frames_are_those_of_the_format() {
    let expected = [
        ("type $ = Simd<i32, 4>;", "vlVip", "0 16 32"),
        ("type $ = i128;", "vll2ip", "0 16 32"),
        ("#[repr(C, align(16))] #[intrinsic(c = i128)] struct $(u64, u64);", "vll2ip", "0 16 32"),
        ("type $ = Simd<i32, 8>;", "vlV2ip", "0 16 48"),
        ("type $ = Simd<i32, 16>;", "vlV4ip", "0 16 80"),
        (GUID, "vlS16ip", "0 8 24"),
        ("#[repr(C)] struct $(i64, i64, i64, i64);", "vlS32ip", "0 8 40"),
        ("#[repr(C)] #[intrinsic(c = Simd<i32, 2>)] struct $(u64);", "vllip", "0 8 16"),
    ];
    let rows = rows_of(expected.iter().map(|row| row.0));
    let found: Vec<_> =
        expected.iter().zip(&rows).map(|((shape, ..), row)| (*shape, &*row[6], &*row[7])).collect();
    assert_eq!(found, expected);
}
