//! A failure of wasm-abi itself is an error, and never a pass.

use super::{CLANG, TARGET, Wrapped, cases};
use crate::model::Target;
use crate::pair::{
    self, Agreement, Batch, CheckError, Entry, Included, Options, Participant, ProbeSet, Status,
};
use crate::probe::{Lowering, Probe, ProbeSource};
use crate::toolchain::Toolchain;
use crate::toolset::Toolset;

/// Leaves its last function out of the source.
struct Forgetful<'a>(Batch<'a>);

impl ProbeSet for Forgetful<'_> {
    fn name(&self) -> String {
        self.0.name()
    }

    fn entries(&self) -> &[Entry<'_>] {
        self.0.entries()
    }

    fn originals(&self) -> Vec<usize> {
        self.0.originals()
    }

    fn expected_data(&self, target: Target) -> u64 {
        self.0.expected_data(target)
    }

    fn status(&self, index: usize, toolchain: &Toolchain) -> Status {
        self.0.status(index, toolchain)
    }

    fn source(&self, module: usize, toolchain: &Toolchain, functions: &[Included]) -> ProbeSource {
        self.0.source(module, toolchain, &functions[..functions.len() - 1])
    }

    fn agree(&self, index: usize, pair: [&Participant; 2]) -> Agreement {
        self.0.agree(index, pair)
    }
}

#[test]
fn a_function_that_never_reaches_the_compiler_is_an_error() {
    let cases = cases(r#"extern "C" { fn kept(a: i8); fn lost(a: f64); }"#);
    let mut lowering = Lowering::new(TARGET);
    let probes = cases.subjects.iter().flat_map(|subject| Probe::all_of(subject, &mut lowering)).collect();
    let sets: Vec<_> = Batch::plan(probes, &mut lowering).0.into_iter().map(Forgetful).collect();
    let options = Options { opts: &[0], reproducers: false, progress: &|_, _| {} };
    let error = pair::check(&sets, &Toolset::of(std::slice::from_ref(&CLANG)), &options).unwrap_err();
    assert!(error.to_string().contains("lacks `lost`"), "{error}");
}

#[test]
fn a_table_of_layouts_outside_the_memory_is_an_error() {
    let moved = r#"edit 's/layouts/unused/g'
        echo '__attribute__((export_name("layouts"))) int layouts(void) { return 0x7ffffff0; }' >>probe.c"#;
    let text = r#"#[repr(C)] struct S(u8, u64); extern "C" { fn f(s: S); }"#;
    let result = Wrapped::new(&CLANG, moved).against_clang(text, &[0]);
    assert!(
        matches!(&result, Err(CheckError::Unusable { reason, .. }) if reason.contains("layouts")),
        "{result:?}"
    );
}
