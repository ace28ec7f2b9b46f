//! Generated calls, through the real C# compiler and back.

use std::collections::HashMap;
use std::fs;
use std::process::Command;
use std::sync::Arc;

use super::translate;
use crate::assembly::Assembly;
use crate::casefile::read_cases;
use crate::encoding::{Dialect, Frame, compiler};
use crate::model::{Cases, Generator, Origin, Shape, Source, Target, case_text};
use crate::suites::encode::Methods;

const TARGET: Target = Target::WASM32;

#[test]
#[ignore = "needs the .NET SDK"]
fn generated_calls_keep_their_strings_and_frames() {
    let (mut generator, mut cases) = (Generator::new(22, TARGET).with_dotnet_types(true), Cases::default());
    let mut texts = Vec::new();
    for index in 0..3000 {
        texts.push(case_text(&format!("f{index}"), &generator.signature()));
        let source = Source { name: "case.rs".to_owned(), text: texts[index].clone(), origin: Origin::User };
        cases.subjects.extend(read_cases(&Arc::new(source), TARGET).unwrap().subjects);
    }
    let (text, outcome) = translate(&cases, Dialect::Aligned);
    assert!(outcome.signatures.len() > 400, "{}", outcome.signatures.len());

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Cases.cs"), text).unwrap();
    let mut csc = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/harness/tests/dotnet/csc"));
    let output = csc.current_dir(&folder).args(["-out:Cases.dll", "Cases.cs"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));

    let (mut methods, mut read_back) = (Methods::default(), HashMap::new());
    for subject in methods.add(&Assembly::open(&folder.path().join("Cases.dll")).unwrap(), TARGET).unwrap() {
        let Shape::Function(signature) = &subject.shape else { unreachable!() };
        let string = compiler::encode(signature, TARGET, Dialect::Aligned).unwrap();
        let call = (string, Frame::of(signature, TARGET).unwrap().offsets());
        read_back.extend(methods.names(&subject).into_iter().map(|name| (name.to_owned(), call.clone())));
    }
    let differences = String::from_iter(outcome.signatures.into_iter().filter_map(|row| {
        let index: usize =
            row.subject.split("::f").nth(1).unwrap().trim_end_matches(" (async)").parse().unwrap();
        let (emitted, read) = ((row.string, row.offsets), read_back.get(&row.subject));
        (read != Some(&emitted)).then(|| format!("{emitted:?} became {read:?}:\n{}\n", texts[index]))
    }));
    assert!(differences.is_empty(), "{differences}");
}
