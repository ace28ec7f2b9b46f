//! The parts that the host plays: the interpreter, the helper, and the link between the two modules.

use std::cell::RefCell;
use std::rc::Rc;

use super::code::CLOBBERED;
use super::library::{HELPER, INTERPRETER};
use crate::call::{CallError, Guest, Host, Raw, SharedHost, Stacks, Trap, Value};
use crate::encoding::{AREA_ALIGN, Frame};
use crate::probe::{Function, PEER, Place, Role};
use crate::wasm::Import;

/// The positions of the two modules.
pub const COMPILED: usize = 0;
pub const THUNKS: usize = 1;

/// The interpreter widens a narrower integer to this many bytes.
const WIDENED: usize = 4;

/// One call with one round of values.
pub struct Round {
    pub function: Rc<Function>,
    /// Laid out from the real types.
    pub frame: Rc<Frame>,
    /// In the order of [`Function::places`].
    pub values: Vec<Value>,
    /// A thunk and the callee below it share the callee's stack.
    pub stacks: Stacks,
    pub callee: String,
}

/// Answers a thunk's imports.
struct InterpreterHost(Rc<Round>);

/// Answers a compiled caller's import with a thunk.
struct ThunkHost {
    round: Rc<Round>,
    thunk: String,
}

impl Round {
    pub fn placed(&self) -> impl Iterator<Item = (&Place, &Value)> {
        self.function.places().zip(&self.values)
    }

    pub fn find(&self, role: Role) -> Option<(&Place, &Value)> {
        self.placed().find(|(place, _)| place.role == role)
    }

    /// The values that are passed in the area.
    pub fn area_values(&self) -> impl Iterator<Item = (&Place, &Value)> {
        let is_outside = |role| matches!(role, Role::StackPointer | Role::EntryPoint | Role::Result);
        self.placed().filter(move |(place, _)| !is_outside(place.role))
    }

    /// Those values, each with its offset.
    pub fn in_area(&self) -> impl Iterator<Item = ((&Place, &Value), u64)> {
        self.area_values().zip(self.frame.entries.iter().map(|entry| entry.offset))
    }

    pub fn call_thunk(
        self: &Rc<Self>,
        guest: &mut Guest,
        name: &str,
        args: &[Raw],
    ) -> Result<Vec<Raw>, CallError> {
        let top = self.stacks.callee.end;
        guest.set_stack_pointer(THUNKS, top)?;
        let results = guest.call(THUNKS, name, args, Some(shared(InterpreterHost(self.clone()))))?;
        match guest.stack_pointer(THUNKS)? == Some(top) {
            true => Ok(results),
            false => Err(Trap::Other("it does not restore the stack pointer".to_owned()).into()),
        }
    }

    /// Runs a compiled caller, whose call goes to a thunk.
    pub fn call_through(
        self: &Rc<Self>,
        guest: &mut Guest,
        caller: &str,
        thunk: String,
    ) -> Result<(), CallError> {
        guest.set_stack_pointer(COMPILED, self.stacks.caller.end)?;
        guest.call(COMPILED, caller, &[], Some(shared(ThunkHost { round: self.clone(), thunk }))).map(drop)
    }

    /// Behaves as a compiled callee does: copies each argument to its `seen` address, and returns the result.
    fn interpret(
        &self,
        guest: &mut Guest,
        entry_point: Raw,
        area: u64,
        result: u64,
    ) -> Result<(), CallError> {
        if !area.is_multiple_of(AREA_ALIGN) {
            return Err(Trap::Other(format!("its area is not {AREA_ALIGN}-aligned")).into());
        }
        for ((place, value), offset) in self.in_area() {
            show(guest, place, value, area + offset)?;
        }
        if let Some((place, _)) = self.find(Role::EntryPoint) {
            guest.write(place.seen(), &entry_point.to_le_bytes())?;
        }
        if let Some((place, value)) = self.find(Role::Result) {
            guest.write(result, &widened(place, value).bytes).map_err(Trap::bad_pointer)?;
        }
        Ok(())
    }
}

impl Host for InterpreterHost {
    fn call(&mut self, guest: &mut Guest, import: &Import, args: &[Raw]) -> Result<Vec<Raw>, CallError> {
        let InterpreterHost(round) = self;
        let stack = &round.stacks.callee;
        let below_thunk = guest.stack_pointer(THUNKS)?.unwrap_or(stack.end).clamp(stack.start, stack.end);
        match (import.module.as_str(), args) {
            (INTERPRETER, &[entry_point, area, result]) => {
                round.interpret(guest, entry_point, area as u64, result as u64).map(|()| Vec::new())
            }
            (HELPER, _) => {
                guest.write(stack.start, &vec![CLOBBERED; (below_thunk - stack.start) as usize])?;
                Ok(Vec::new())
            }
            _ => {
                let callers = guest.stack_pointer(COMPILED)?;
                guest.set_stack_pointer(COMPILED, below_thunk)?;
                let results = guest.call(COMPILED, &round.callee, args, None);
                if let Some(callers) = callers {
                    guest.set_stack_pointer(COMPILED, callers)?;
                }
                results
            }
        }
    }
}

impl Host for ThunkHost {
    fn call(&mut self, guest: &mut Guest, import: &Import, args: &[Raw]) -> Result<Vec<Raw>, CallError> {
        if import.module != PEER {
            return Err(Trap::undefined(&import.name).into());
        }
        self.round.call_thunk(guest, &self.thunk, args)
    }
}

pub fn shared(host: impl Host + 'static) -> SharedHost {
    Rc::new(RefCell::new(host))
}

/// Copies a value that the interpreter was given to where it is compared.
pub fn show(guest: &mut Guest, place: &Place, value: &Value, address: u64) -> Result<(), CallError> {
    let received =
        guest.read(address, widened(place, value).bytes.len() as u64).map_err(Trap::bad_pointer)?.to_vec();
    Ok(guest.write(place.seen(), &received)?)
}

/// A value as the interpreter holds it. `i` does not tell a thunk how narrow an integer is, so a bare
/// one is already extended.
pub fn widened(place: &Place, value: &Value) -> Value {
    let mut value = value.clone();
    if let Some(integer) = place.layout.integer().filter(|_| value.bytes.len() < WIDENED) {
        let is_negative = integer.is_signed() && value.bytes.last().is_some_and(|byte| *byte >= 0x80);
        value.bytes.resize(WIDENED, if is_negative { 0xff } else { 0 });
        value.mask.resize(WIDENED, 0xff);
    }
    value
}
