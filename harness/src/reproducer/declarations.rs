//! For two declarations that differ, whether or not a call would show it.

use super::SoloProbe;
use super::call::CallFile;
use super::script::{CompileUnit, EXIT_CODES, ShellScript};
use crate::call::Arena;
use crate::finding::{Finding, Reproducer, Sides};
use crate::probe::{Function, ProbeSource};
use crate::toolchain::Toolchain;

/// Room for one number, and for whatever constants a compiler keeps beside it.
const DATA_BYTES: u64 = 64 << 10;

const NO_SCRIPT: &str = "\n## Reproducing it\n\nNo one number shows this difference, so there is no script. \
    The two files have the declarations, with all that they need.\n";

/// A declaration with all that it needs.
pub struct Excerpt<'a> {
    pub toolchain: &'a Toolchain,
    pub text: String,
}

impl Reproducer {
    /// If `number` names one, each excerpt exports it as its table of layouts.
    pub fn of_declarations(finding: &Finding, excerpts: Sides<Excerpt>, number: Option<&str>) -> Reproducer {
        let function = &Function::EMPTY;
        let arena = Arena::new([function].into_iter(), 2, DATA_BYTES);
        let unit = |Excerpt { toolchain, text }, output, module| {
            let source = ProbeSource::of_pieces([(None, text)], Vec::new());
            CompileUnit::new(&SoloProbe { toolchain, function, source }, output, 0, arena.data_base(module))
        };
        let (first, second) = excerpts.split();
        let target = first.toolchain.target();
        let units = [unit(first, "caller.wasm", 0), unit(second, "callee.wasm", 1)];
        let Some(number) = number else {
            return Reproducer::new(finding, NO_SCRIPT, units.map(|unit| unit.source).into());
        };
        let verdict =
            format!("{EXIT_CODES}\n\nEach compiler works out {number}, and `run.mjs` compares the two.");
        ShellScript::joining(units, CallFile::of_number(&arena, number, target).to_json(), verdict)
            .into_reproducer(finding)
    }
}
