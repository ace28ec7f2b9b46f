//! Models of two rules by which .NET has lost GC roots in wasm. `docs/root-models.md` has the results.
//!
//! Each model is a small runtime in C over `c-reference/collector.c`. It only makes wasm: whether a
//! reference is lost is for the [`RootChecker`] to say.
//!
//! They use private parts of the crate, so they are built as its unit tests, under `suites::roots::models`.

mod frames;
mod pins;

use std::sync::LazyLock;

use super::{Judgement, Options, Profile, RootChecker};
use crate::call::Backend;
use crate::toolchain::{self, Job};

const COLLECTOR: &str = include_str!("../../../c-reference/collector.c");
const PROFILE: &str = include_str!("../../../c-reference/collector.toml");
const STACK_BYTES: u64 = 8192;

/// One module of the collector and a runtime.
fn compile(runtime: &[&str]) -> Vec<u8> {
    let clang = toolchain::reference(None).unwrap().with_flags([format!("-Wl,-zstack-size={STACK_BYTES}")]);
    let source = format!("{COLLECTOR}{}", runtime.concat());
    let job = Job { source: &source, opt: 1, data_base: STACK_BYTES };
    clang.build(&job, tempfile::tempdir().unwrap().path()).unwrap()
}

fn judge(wasm: &[u8], options: &Options) -> Judgement {
    static CHECKER: LazyLock<(RootChecker, Profile)> = LazyLock::new(|| {
        (RootChecker::new(Backend::quickest()).unwrap(), Profile::parse("collector.toml", PROFILE).unwrap())
    });
    let (checker, profile) = &*CHECKER;
    checker.check(wasm, profile, options).unwrap().judgement
}
