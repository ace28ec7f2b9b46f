//! The case files of earlier releases, which users may have copied.

use std::path::Path;

use rstest::rstest;

use crate::casefile::read_paths;
use crate::model::{Subject, Target, View};

#[rstest]
fn stored_case_files_have_the_same_subjects(#[values("ab3d169", "1349842")] release: &str) {
    let release = Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/tests/released").join(release);
    let cases = read_paths(&[release.join("cases")], Target::WASM32, View::Compiled).unwrap();
    let line = |subject: &Subject| {
        let file = Path::new(&subject.location.source.name).file_name().unwrap();
        format!("{} {}\n", file.display(), subject.name)
    };
    let mut lines: Vec<_> = cases.subjects.iter().map(line).collect();
    lines.sort();
    assert_eq!(lines.concat(), std::fs::read_to_string(release.join("subjects.txt")).unwrap());
    assert_eq!(cases.skipped, []);
}
