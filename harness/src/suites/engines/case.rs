//! One description of a call, from which both the modules and the right answers follow.

use super::exit::Exit;
use crate::model::{ValueType, WasmType};

/// The simplest comes first, as in each `ALL` below.
pub const TYPES: [ValueType; 5] =
    [ValueType::I32, ValueType::I64, ValueType::F32, ValueType::F64, ValueType::V128];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Case {
    pub signature: WasmType,
    pub route: Route,
    pub source: ValueSource,
    pub nesting: Nesting,
    pub exit: Exit,
    /// Operands that lie on the stack beneath the call, and are checked after it.
    pub live: Vec<Operand>,
    /// Operands that lie beneath the results until the branch drops them, which forces the results to move.
    pub dropped: Vec<Operand>,
    /// Signalling NaNs, and negative integers that fit an immediate, instead of arbitrary bits.
    pub edge_values: bool,
}

/// How the function that has the signature is reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Route {
    #[default]
    FromHost,
    Direct,
    Table,
    AcrossModules,
    IntoHost,
}

/// Where the arguments and the results come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ValueSource {
    #[default]
    Constants,
    /// Each result is a parameter of its type, last first. One that has none is a constant.
    Parameters,
    Memory,
}

/// A further call that the results pass through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Nesting {
    #[default]
    None,
    /// They become the arguments of a function that returns them in another order.
    Permuted,
    /// A function between caller and callee returns them as its own.
    Forwarded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub ty: ValueType,
    pub held: Held,
}

/// What put an operand on the stack, which decides where a baseline compiler keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Held {
    Constant,
    Local,
    /// In a register, until a call, a block or too many others spill it.
    Loaded,
    /// By an earlier call. Neighbours are results of the same one.
    Returned,
}

impl Route {
    pub const ALL: [Route; 5] =
        [Route::FromHost, Route::Direct, Route::Table, Route::AcrossModules, Route::IntoHost];
}

impl ValueSource {
    pub const ALL: [ValueSource; 3] = [ValueSource::Constants, ValueSource::Parameters, ValueSource::Memory];
}

impl Nesting {
    pub const ALL: [Nesting; 3] = [Nesting::None, Nesting::Permuted, Nesting::Forwarded];
}

impl Held {
    pub const ALL: [Held; 4] = [Held::Constant, Held::Local, Held::Loaded, Held::Returned];
}

impl Case {
    /// Removes the parts that would not change the generated code.
    pub fn tidied(mut self) -> Case {
        if !self.exit.drops() {
            self.dropped.clear();
        }
        if self.route == Route::FromHost && self.nesting == Nesting::Forwarded {
            self.nesting = Nesting::None;
        }
        self
    }
}
