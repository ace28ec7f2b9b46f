//! A check between a caller and a callee that failed, as data. `wording` turns it into sentences.

use std::sync::Arc;

use super::{Effect, How, Mismatch, Trap, Travel};
use crate::finding::{Blame, Call, Tool};
use crate::model::{Layout, Measures, ValueType, WasmType};
use crate::probe::Role;

#[derive(Clone, Debug)]
pub struct Failure {
    pub symptom: Symptom,
    pub call: Call,
    /// The caller's, then the callee's.
    pub tools: [Arc<Tool>; 2],
    pub opt: u8,
    /// The caller's import and the callee's export.
    pub wasm_types: [Option<WasmType>; 2],
    /// How each of the two passes the values when it is the caller, in the order of the run's toolchains.
    pub passing: Option<[Passing; 2]>,
    /// The values that went wrong, as far as that is known.
    pub roles: Vec<Role>,
    pub blame: Vec<Blame>,
}

#[derive(Clone, Debug)]
pub enum Symptom {
    Rejected {
        tool: Arc<Tool>,
        error: String,
        split: Option<SplitVectors>,
    },
    /// With the layouts that explain it, if the compilers reported them.
    Signature(Option<Disagreement>),
    Layout(Option<Disagreement>),
    /// With other values, the same call may have trapped.
    Value {
        mismatch: Mismatch,
        layout: Option<Arc<Layout>>,
        trap: Option<Trap>,
    },
    Effect(Effect),
    Trap(Trap),
}

/// What became of a rejected function once its wide vectors were split into `v128` parameters.
#[derive(Clone, Debug)]
pub struct SplitVectors {
    pub tool: Arc<Tool>,
    pub wasm_type: WasmType,
    pub reference: Arc<Tool>,
    pub agrees: bool,
}

/// The innermost type on which two compilers disagree.
#[derive(Clone, Debug)]
pub struct Disagreement {
    pub layout: Arc<Layout>,
    /// The caller's, then the callee's.
    pub measures: [Measures; 2],
}

/// How one compiler was seen to pass each parameter and then the result.
#[derive(Clone, Debug)]
pub struct Passing {
    pub tool: Arc<Tool>,
    pub values: Vec<(Role, Convention)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Convention {
    Nothing,
    Pointer,
    Direct(Vec<ValueType>),
    ResultBuffer,
    Returned(Vec<ValueType>),
}

impl Passing {
    /// `roles` are those of the function's parameters.
    pub fn new(
        tool: &Arc<Tool>,
        roles: impl Iterator<Item = Role>,
        ty: &WasmType,
        travel: &Travel,
    ) -> Passing {
        let param = |how: &How| match how {
            How::Nothing => Convention::Nothing,
            How::Pointer(_) => Convention::Pointer,
            How::Direct(slots) => {
                Convention::Direct(ty.params.get(slots.clone()).unwrap_or_default().to_vec())
            }
        };
        let result = match travel.buffer {
            Some(_) => Convention::ResultBuffer,
            None => Convention::Returned(ty.results.clone()),
        };
        let values = roles.zip(travel.params.iter().map(param)).chain([(Role::Result, result)]);
        Passing { tool: tool.clone(), values: values.collect() }
    }

    /// The values that the two pass in different ways.
    pub fn differences<'p>(
        [first, second]: &'p [Passing; 2],
    ) -> impl Iterator<Item = (Role, [&'p Convention; 2])> {
        let differs = |(role, one): &'p (Role, Convention)| {
            let (_, other) = second.values.iter().find(|(it, other)| it == role && other != one)?;
            Some((*role, [one, other]))
        };
        first.values.iter().filter_map(differs)
    }
}
