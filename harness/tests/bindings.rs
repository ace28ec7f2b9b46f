//! `check` on a header with the user's own bindings. What they declare is tested in `declarations/`.

use std::fs;
use std::process::Command;

use rstest::rstest;

use crate::support::{Run, Sandbox};

const CHECK: [&str; 6] = ["check", "--opt", "0", "api.h", "--bindings", "ffi.rs"];

#[test]
fn bindings_as_windows_saves_them_give_the_same_report_with_both_declarations() {
    let sandbox = Sandbox::with_declarations("handwritten");
    let clean = sandbox.run(&CHECK).exits(1).says("api.h:12:6").says("ffi.rs:46:8");
    let text = fs::read_to_string(sandbox.path("ffi.rs")).unwrap();
    sandbox.write("ffi.rs", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(sandbox.run(&CHECK).exits(1).stdout, clean.stdout);
}

#[test]
#[ignore = "needs Node"]
fn every_reproducer_of_the_sample_shows_its_fault() {
    let sandbox = Sandbox::with_declarations("sample");
    sandbox.run(&[&CHECK[..], &["--out", "found"]].concat()).exits(1);
    let folders = fs::read_dir(sandbox.path("found")).unwrap().map(|entry| entry.unwrap().path());
    let scripts =
        Vec::from_iter(folders.map(|folder| folder.join("run.sh")).filter(|script| script.exists()));
    assert!(scripts.len() > 15, "{scripts:?}");
    for script in scripts {
        Run::of(Command::new("sh").arg(script)).exits(1);
    }
}

#[rstest]
#[case::keyword("namespace n { int f(int &a); }\n")]
#[case::include("#include <cstdint>\nint f(std::int32_t a);\n")]
fn cpp_in_a_c_header_is_refused_with_the_flag_that_reads_it(#[case] text: &str) {
    let sandbox = Sandbox::with("a.h", text);
    sandbox.run(&["check", "a.h"]).exits(2).says("add `-- -x c++`");
    assert_eq!(sandbox.json(&["check", "a.h", "--opt", "0", "--", "-std=c++17"]).exits(0).coverage(), (1, 1));
}
