//! What a check found.

use std::time::Duration;

use super::heap::Region;

#[derive(Clone, Debug)]
pub struct RootsVerdict {
    pub judgement: Judgement,
    pub functions: Functions,
    /// Of the stressed run, up to where it stopped.
    pub figures: Figures,
    /// Of the same run, without compiling.
    pub time: Duration,
    pub unstressed_time: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// It touched nothing freed, and returned these values, as the original does.
    Sound(Vec<String>),
    Lost(Box<LostRoot>),
    /// It touched nothing freed, but trapped or aborted.
    Trapped {
        stressed: Ending,
        unstressed: Option<Ending>,
    },
    /// It touched nothing freed and returned, but the original ends otherwise.
    Differs {
        stressed: Ending,
        unstressed: Ending,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Returned(Vec<String>),
    /// `cause` goes after the program's name, as in "traps (integer divide by zero)".
    Trapped {
        cause: String,
        function: Option<String>,
    },
}

/// Those that the module defines, whether or not the run reached them.
#[derive(Clone, Debug)]
pub struct Functions {
    pub checked: usize,
    pub exempt: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    pub allocations: u64,
    pub collections: u64,
    pub freed: u64,
}

/// The first access to a freed object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LostRoot {
    pub access: Access,
    pub object: Object,
    /// What pointed into it as it was freed, and could still be read. `None` without a finished replay.
    pub holders: Option<Vec<Holder>>,
    /// The call stack at that moment, from the innermost function out.
    pub freed_in: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    pub instruction: String,
    pub width: u32,
    pub address: u32,
    pub function: String,
    /// From the innermost out.
    pub callers: Vec<String>,
    /// Of the instruction, in the original file.
    pub offset: u32,
}

/// Allocations and collections count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub address: u32,
    pub size: u32,
    pub class: Option<u32>,
    /// `None` for a range in which no allocation returned a pointer.
    pub allocation: Option<u64>,
    /// `None` if the runtime freed it outside the profile's `collect`.
    pub collection: Option<u64>,
    /// The last allocation that had begun when it was freed.
    pub freed_at: u64,
    /// What was quarantined, which may take in a header.
    pub extent: Region,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    pub function: String,
    pub storage: Storage,
    /// What the function was calling, unless the call is indirect.
    pub callee: Option<String>,
    /// Of that call, in the original file.
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Storage {
    Local {
        index: u32,
        name: Option<String>,
    },
    /// Counted from the bottom of the function's operand stack.
    Operand {
        slot: u32,
    },
}

impl Judgement {
    /// For a run that touched nothing freed.
    pub(super) fn of(stressed: Ending, unstressed: Option<Ending>) -> Judgement {
        match (stressed, unstressed) {
            (stressed @ Ending::Trapped { .. }, unstressed) => Judgement::Trapped { stressed, unstressed },
            (stressed, Some(unstressed)) if stressed != unstressed => {
                Judgement::Differs { stressed, unstressed }
            }
            (Ending::Returned(values), _) => Judgement::Sound(values),
        }
    }
}
