//! What `trap` finds, as data. These are the fields of its JSON.

use serde::Serialize;

use super::trace::Fault;
use crate::wasm::SourceLine;

#[derive(Serialize)]
pub struct Answer {
    /// There is at least one.
    pub traps: Vec<Trap>,
    pub remarks: Vec<String>,
}

#[derive(Serialize)]
pub struct Trap {
    /// The engine's, if the trace has it.
    pub message: Option<String>,
    #[serde(flatten)]
    pub cause: Cause,
    /// The frames of this module below the bad call.
    pub callers: Vec<Place>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Cause {
    IndirectCall {
        /// All that the engine's message allows.
        faults: &'static [Fault],
        /// Best first. There are several only if the trace has no offset.
        calls: Vec<BadCall>,
        /// How many more calls the function has.
        other_calls: usize,
    },
    Stub {
        call: Option<Place>,
        stub: StubKind,
        /// What the stub stands in for.
        callee: Option<Callee>,
        expected: String,
    },
    /// The trace is of a copy from `instrument`.
    Instrumented {
        call: Option<Place>,
        /// The names of the frames that the copy adds, innermost first.
        report: Vec<String>,
    },
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StubKind {
    /// wasm-ld's, for a function that another object file defines with another type.
    Linker,
    /// LLVM's, for a call through a cast.
    Compiler,
    Undefined,
    /// One of wasm-ld's, probably.
    Unnamed,
}

#[derive(Serialize)]
pub struct Place {
    pub function: String,
    pub index: u32,
    pub offset: Option<usize>,
    /// The line, then that of each call through which it was inlined.
    pub source: Vec<SourceLine>,
}

#[derive(Serialize)]
pub struct BadCall {
    #[serde(flatten)]
    pub place: Place,
    pub expected: String,
    /// The likeliest, best first.
    pub callees: Vec<Callee>,
    /// How many functions have evidence as good as the best has.
    pub tied: usize,
    /// How many functions in the table have another type.
    pub mismatched: usize,
    /// Whether a null pointer was followed to the call.
    pub has_null: bool,
    /// Whether the pointer may be what an import returned, as from `dlsym`.
    pub is_from_host: bool,
    /// Whether the table may also hold functions that the module does not list.
    pub is_table_open: bool,
    /// Some of the functions of the right type that reach the call, which tell which pointer it is.
    pub sound_callees: Vec<String>,
}

#[derive(Serialize)]
pub struct Callee {
    /// None for a null pointer.
    pub function: Option<String>,
    pub index: Option<u32>,
    #[serde(rename = "type")]
    pub ty: Option<String>,
    pub source: Option<SourceLine>,
    pub evidence: Evidence,
}

/// Why a callee is suspected, with the strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// A stub has its name.
    Named,
    /// Its address is followed to the call, through the arguments of the calls in the trace.
    OnStack,
    Followed,
    /// The same, but so are numbers that are no pointers, and it may be one of those.
    AmongNumbers,
    /// Its address is stored at the offset that the call loads from, but perhaps in another object.
    SameField,
    /// No indirect call has its type.
    Uncallable,
    /// It is only of another type.
    InTable,
}
