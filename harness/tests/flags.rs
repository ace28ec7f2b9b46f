//! Compilers' flags: none is dropped, and ordinary ones work.

use rstest::rstest;

use crate::support::{Run, Sandbox, found};

fn against(case: &str, toolchains: [&str; 2]) -> Run {
    let args = ["check", "ffi.rs", "--toolchain", toolchains[0], "--toolchain", toolchains[1]];
    Sandbox::with("ffi.rs", case).json(&args)
}

#[rstest]
#[case::plain("#[repr(C)] enum E { A, B = 200 }")]
#[case::tag_beside_padding("#[repr(C)] enum E { A(u32), B }")]
#[case::aligned("#[repr(C, align(4))] enum E { A = -1, B }")]
fn short_enums_differ_from_rusts_and_agree_with_each_other(#[case] declaration: &str) {
    let case = format!(
        "{declaration} #[repr(u32)] enum Fixed {{ A }} extern {{ fn f(e: E) -> E; fn g(e: Fixed); }}"
    );
    let short = format!("{} -fshort-enums", found("clang"));
    assert_eq!(against(&case, [&short, &found("rustc")]).exits(1).verdicts(), ["f: layout"]);
    against(&case, [&short, &format!("{short} -g")]).exits(0);
}
