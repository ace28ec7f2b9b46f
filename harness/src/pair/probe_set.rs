//! What the pair check needs from a set of functions, whether generated or declared by a user.

use super::Built;
use super::measures::Reported;
use crate::call::Disagreement;
use crate::model::Target;
use crate::probe::{Function, Probe, ProbeSource};
use crate::toolchain::Toolchain;

/// Functions that each toolchain builds as one module. They are named by their index in `entries`.
pub trait ProbeSet: Sync {
    /// What `--keep` calls its folders.
    fn name(&self) -> String;

    fn entries(&self) -> &[Entry<'_>];

    /// For each entry, the first one that has the same code. Only those are compiled.
    fn originals(&self) -> Vec<usize>;

    /// How many bytes of static data a module is likely to have. Too low a guess costs a second build.
    fn expected_data(&self, target: Target) -> u64;

    /// What is known of a function before it is built.
    fn status(&self, index: usize, toolchain: &Toolchain) -> Status;

    /// With no functions, a source that any working toolchain builds. `module` is that toolchain's position.
    fn source(&self, module: usize, toolchain: &Toolchain, functions: &[Included]) -> ProbeSource;

    /// The same probes in a form that compiles sooner. It is tried first, and its refusal is never a finding.
    fn quick_source(&self, _toolchain: &Toolchain, _functions: &[Included]) -> Option<ProbeSource> {
        None
    }

    /// Whether a caller and a callee mean the same bytes by a function's types.
    fn agree(&self, index: usize, pair: [&Participant; 2]) -> Agreement;
}

pub struct Entry<'a> {
    pub probe: Probe<'a>,
    pub function: Function,
    /// The same call with each wide vector as several `v128` parameters, for a compiler that refuses it.
    pub slots: Option<Function>,
    /// Names it in generated source.
    pub caption: String,
}

/// A function that goes into a source.
#[derive(Clone, Copy)]
pub struct Included<'a> {
    pub index: usize,
    /// What the names of its caller and callee end in: its index, or 0 in a reproducer.
    pub number: usize,
    pub caption: &'a str,
    pub function: &'a Function,
}

/// A rejection comes with the compiler's message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Built,
    /// Rejected as written, and built with its wide vectors as `v128` parameters.
    Respelled(String),
    Rejected(String),
    /// The language cannot express it, for this reason.
    Unspellable(String),
}

/// One toolchain's build of a set, loaded and ready to run.
pub struct Participant<'a> {
    /// The position of the toolchain, and of its module in the shared memory.
    pub module: usize,
    pub toolchain: &'a Toolchain,
    pub built: Built,
    pub(super) reported: Reported,
}

pub enum Agreement {
    /// Both lay the function out as its entry does.
    AsPlanned,
    /// Both lay it out like this.
    Otherwise(Function),
    /// They do not describe the same bytes. Users' declarations come with no layouts, as their types are compared.
    Conflict(Option<Disagreement>),
    /// It cannot be run between these two, for this reason.
    Unchecked(String),
    /// No real call goes this way round, and the two agree only in the other.
    Moot,
}

impl Participant<'_> {
    /// The function as this module has it.
    pub fn spelling<'e>(&self, index: usize, entry: &'e Entry) -> &'e Function {
        self.built.rejection(index).and(entry.slots.as_ref()).unwrap_or(&entry.function)
    }
}
