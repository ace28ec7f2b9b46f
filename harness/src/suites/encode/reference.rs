//! The wasm type that a string implies, against the one that the reference compiler emitted.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::twins::Outlines;
use super::{Encoded, finding, record};
use crate::call::Arena;
use crate::finding::{Blame, Finding, Kind, Outcome, Reproducer, Rule, SeenIn, Tool};
use crate::model::{Error, Result, WasmType};
use crate::pair::{Batch, Builds, Built, CheckError, build};
use crate::probe::{Function, Lowering, Probe};
use crate::reproducer::SoloProbe;
use crate::toolchain::Language;
use crate::toolset::Toolset;

/// Optimisation does not change an exported function's type.
pub const OPT: u8 = 0;

/// The reference compiler's builds of the calls.
pub struct Compiled<'a> {
    pub tool: Arc<Tool>,
    pub toolset: Toolset,
    pub builds: Vec<(Batch<'a>, Arena, Built)>,
    /// The build and the entry of each call, by its identity.
    places: HashMap<usize, (usize, usize)>,
    /// The calls that use another's entry, with the roles that they give to its parameters.
    twins: HashMap<usize, Function>,
}

impl<'a> Compiled<'a> {
    pub fn build(
        probes: Vec<Probe<'a>>,
        toolset: &Toolset,
        lowering: &mut Lowering,
        outcome: &mut Outcome,
    ) -> Result<Compiled<'a>, CheckError> {
        let (batches, skipped) = Batch::plan(probes, lowering);
        outcome.skipped.extend(skipped);
        let toolset = toolset.with_toolchains(toolset.reference().clone(), []);
        let built =
            batches.par_iter().map(|batch| build(batch, &toolset, OPT)).collect::<Result<Vec<_>, _>>()?;
        let mut places = HashMap::new();
        for (number, batch) in batches.iter().enumerate() {
            let entries = batch.entries.iter().enumerate();
            places.extend(entries.map(|(index, entry)| (identity(&entry.probe), (number, index))));
        }
        let builds = batches.into_iter().zip(built);
        let builds = builds.map(|(batch, Builds { arena, mut modules })| (batch, arena, modules.remove(0)));
        let tool = toolset.reference().tool.clone();
        Ok(Compiled { tool, toolset, builds: builds.collect(), places, twins: HashMap::new() })
    }

    pub fn build_twins_once(
        calls: &[Encoded<'a>],
        toolset: &Toolset,
        lowering: &mut Lowering,
        outcome: &mut Outcome,
    ) -> Result<Compiled<'a>, CheckError> {
        let (mut outlines, mut firsts) = (Outlines::default(), HashMap::new());
        let (mut built, mut twins) = (Vec::new(), Vec::new());
        for Encoded { probe, .. } in calls {
            // One that cannot be built has no twin, so that it is listed as skipped under its own name.
            let lowered = lowering.lower(&probe.call.signature).ok();
            match lowered.map(|it| (*firsts.entry(outlines.of(&it)).or_insert(identity(probe)), it)) {
                Some((first, function)) if first != identity(probe) => {
                    twins.push((identity(probe), first, function))
                }
                _ => built.push((*probe).clone()),
            }
        }
        let mut compiled = Compiled::build(built, toolset, lowering, outcome)?;
        for (twin, first, function) in twins {
            compiled.twins.insert(twin, function);
            compiled.places.extend(compiled.places.get(&first).map(|&place| (twin, place)));
        }
        Ok(compiled)
    }

    /// The call's index in `builds` and in that batch. `None` if it was too large to build.
    pub fn place(&self, call: &Encoded) -> Option<(usize, usize)> {
        self.places.get(&identity(call.probe)).copied()
    }

    pub fn function(&self, call: &Encoded) -> Option<&Function> {
        let (number, index) = self.place(call)?;
        self.twins
            .get(&identity(call.probe))
            .or(Some(&self.builds.get(number)?.0.entries.get(index)?.function))
    }

    /// The call's wasm type, or the compiler's error message.
    pub fn emitted(&self, call: &Encoded) -> Option<Result<&WasmType, &str>> {
        let (number, index) = self.place(call)?;
        let (.., built) = self.builds.get(number)?;
        built.rejection(index).map(Err).or_else(|| built.export_type(index).map(Ok))
    }

    pub fn check(&self, call: &Encoded, outcome: &mut Outcome) -> Result<()> {
        // A call that was too large to build is listed as skipped already.
        if self.place(call).is_none() {
            return Ok(());
        }
        let missing = || Error::missing(format!("the compiled probe of `{}`", call.probe.subject.name));
        let emitted = self.emitted(call).ok_or_else(missing)?;
        let (name, tool, implied) = (&call.probe.subject.name, &self.tool, call.raised.wasm_type());
        let finding = match emitted {
            Ok(emitted) if *emitted == implied => None,
            Ok(emitted) => {
                let message = format!("the string of `{name}` implies a wasm type that {tool} does not emit");
                let mut finding =
                    finding(call.probe, Rule::ImpliedType, message, cause(&tool.name, &implied, emitted));
                finding.notes.push(format!("`{}` implies {implied}", call.string));
                finding.notes.push(format!("{} emits {emitted}", tool.name));
                finding.blame.push(Blame::Difference([implied.clone(), emitted.clone()]));
                finding.wasm_types =
                    vec![(SeenIn::SignatureString, implied.clone()), (SeenIn::Reference, emitted.clone())];
                Some(finding)
            }
            Err(words) => {
                Some(finding(call.probe, Rule::Rejected, format!("{tool} rejects `{name}`"), words))
            }
        };
        let finding = finding.map(|finding| Finding { tools: vec![tool.clone()], opt: Some(OPT), ..finding });
        record(
            outcome,
            finding.map(|finding| Finding {
                reproducer: self.reproducer(call, &finding).map(Arc::new),
                ..finding
            }),
        );
        Ok(())
    }

    fn reproducer(&self, call: &Encoded, finding: &Finding) -> Option<Reproducer> {
        let side = SoloProbe::generated(self.toolset.reference(), self.function(call)?);
        match (finding.kind, side.toolchain.language) {
            (Kind::Rejected, _) => Some(Reproducer::of_refusal(finding, &side)),
            (_, Language::C) => Some(Reproducer::of_string(finding, &side, &call.raised.wasm_type())),
            _ => None,
        }
    }
}

/// Every call has a signature of its own, which the copies of its probe share.
fn identity(probe: &Probe) -> usize {
    Arc::as_ptr(&probe.call.signature).addr()
}

/// In words that fit every arrangement of a type.
fn cause(compiler: &str, implied: &WasmType, emitted: &WasmType) -> String {
    let values = |ty: &WasmType| ty.params.len() + ty.results.len();
    let difference = if values(implied) != values(emitted) {
        "how many wasm values a type takes"
    } else {
        "which wasm value carries a type"
    };
    format!("the format and {compiler} differ on {difference}")
}
