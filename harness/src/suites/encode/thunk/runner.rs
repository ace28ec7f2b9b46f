//! A compiler's module and a library of thunks over one memory.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use super::hosts::{COMPILED, Round, show, widened};
use super::library::export_name;
use super::{Library, Thunk};
use crate::call::{
    Arena, CallError, Engine, Exercise, Mismatch, PairRunner, Trap, Travel, Value, number, rounds,
};
use crate::encoding::{AREA_ALIGN, Frame};
use crate::model::{Error, Result};
use crate::pair::Built;
use crate::probe::{Function, Place, Role, callee_name, caller_name};

/// Instructions for one call: thousands of times what a probe and a thunk need.
const FUEL: u64 = 1_000_000;
const FUEL_PER_BYTE: u64 = 200;

pub struct ThunkRunner {
    modules: PairRunner,
    arena: Arena,
    pristine: Vec<u8>,
}

/// What went wrong first. It displays as its evidence.
#[derive(Debug)]
pub struct Failure {
    pub thunk: Thunk,
    pub symptom: Symptom,
}

#[derive(Debug)]
pub enum Symptom {
    Value(Mismatch),
    Trap(Trap),
}

impl ThunkRunner {
    /// `built` has the data of module 0 in `arena`.
    pub fn new(engine: &Engine, arena: Arena, built: &Built, library: &Library) -> Result<ThunkRunner> {
        let (compiled, thunks) = rayon::join(
            || built.wasm.as_ref().map(|wasm| engine.load(wasm, built.interface.clone())).transpose(),
            || library.load(engine),
        );
        let mut modules =
            PairRunner::new(engine, arena, &[compiled?.map(Arc::new), Some(Arc::new(thunks?))])?;
        let pristine = modules.guest().memory().to_vec();
        Ok(ThunkRunner { modules, arena, pristine })
    }

    /// Sends every round of values through each thunk. The function is at `index` in the compiler's module,
    /// and must have the wasm type of the string that the library knows as `thunks`. It may have a `stub` too.
    pub fn check(
        &mut self,
        index: usize,
        function: &Function,
        frame: &Frame,
        thunks: usize,
        stub: Option<usize>,
    ) -> Result<Option<Failure>> {
        let layouts: Vec<_> = function.places().map(|place| &*place.layout).collect();
        let (function, frame) = (Rc::new(function.clone()), Rc::new(frame.clone()));
        for (nth, mut values) in rounds(&layouts)?.into_iter().enumerate() {
            let stacks = self.arena.stacks(&function, nth);
            for (place, value) in function.places().zip(&mut values) {
                let address = match place.role {
                    // Area-to-call passes its own stack pointer, so no other value would do.
                    Role::StackPointer => stacks.callee.end,
                    // The header of the box goes before it.
                    Role::This if stub.is_some() => stacks.caller.start + AREA_ALIGN,
                    _ => continue,
                };
                value.bytes = address.to_le_bytes().into_iter().take(value.bytes.len()).collect();
            }
            let (function, frame, callee) = (function.clone(), frame.clone(), callee_name(index));
            let round = Rc::new(Round { function, frame, values, stacks, callee });
            if round.in_area().count() != round.area_values().count() {
                return Err(Error::missing("the frame offset of an argument"));
            }
            let of_string = Thunk::OF_A_STRING.map(|thunk| (thunk, thunks));
            for (thunk, number) in of_string.into_iter().chain(stub.map(|stub| (Thunk::Unboxing, stub))) {
                let symptom = match self.run(&round, thunk, index, export_name(thunk, number)) {
                    Ok(()) => self.compare(&round, thunk)?.map(Symptom::Value),
                    Err(error) => Some(Symptom::Trap(error.into_trap()?)),
                };
                if let Some(symptom) = symptom {
                    self.modules.guest().write(0, &self.pristine)?;
                    return Ok(Some(Failure { thunk, symptom }));
                }
            }
        }
        Ok(None)
    }

    /// How the compiler's caller passes its values.
    pub fn watch(&mut self, index: usize, function: &Function) -> Result<Option<Travel>> {
        self.modules.watch(&Exercise::new(index, function.clone())?, COMPILED)
    }

    /// Runs the thunk, which leaves each value as it was received at its `seen` address.
    fn run(&mut self, round: &Rc<Round>, thunk: Thunk, index: usize, name: String) -> Result<(), CallError> {
        let guest = &mut self.modules.guest();
        // Otherwise data left by an earlier thunk could hide a value that this one loses.
        guest.poison(round.stacks.caller.clone())?;
        guest.poison(round.stacks.callee.clone())?;
        for (place, value) in round.placed() {
            guest.poison(place.seen()..place.kept())?;
            guest.write(place.sent, &value.bytes)?;
        }
        guest.refuel(FUEL + FUEL_PER_BYTE * round.function.bytes())?;
        if thunk != Thunk::AreaToCall {
            return round.call_through(guest, &caller_name(index), name);
        }

        let area = round.stacks.caller.start.next_multiple_of(AREA_ALIGN);
        for ((place, value), offset) in round.in_area() {
            guest.write(area + offset, &widened(place, value).bytes)?;
        }
        let result = round.find(Role::Result);
        let buffer =
            self.arena.result_buffer(result.map_or(1, |(place, _)| place.layout.align).max(AREA_ALIGN));
        guest.poison(buffer..buffer + result.map_or(0, |(place, _)| place.room))?;
        let entry_point = round.find(Role::EntryPoint).map_or(0, |(_, value)| number(&value.bytes));
        round.call_thunk(guest, &name, &[entry_point, area.into(), buffer.into()])?;
        if let Some((place, value)) = result {
            show(guest, place, value, buffer)?;
        }
        Ok(())
    }

    fn compare(&mut self, round: &Round, thunk: Thunk) -> Result<Option<Mismatch>> {
        let guest = self.modules.guest();
        for (place, value) in round.placed() {
            let Some(sent) = expected(thunk, &round.function, place, value) else { continue };
            let received = guest.read(place.seen(), sent.bytes.len() as u64)?;
            if let Some(offset) = sent.first_difference(received)? {
                return Ok(Some(Mismatch { role: place.role, sent, received: received.to_vec(), offset }));
            }
        }
        Ok(None)
    }
}

/// `None` for what the thunk does not pass on.
fn expected(thunk: Thunk, function: &Function, place: &Place, value: &Value) -> Option<Value> {
    match (thunk, place.role) {
        (Thunk::CallToArea, Role::StackPointer) => None,
        (Thunk::CallToArea, Role::Result) => Some(value.clone()),
        // An integer to C may be a struct to the format, and then the callee fills the buffer itself.
        (_, Role::Result) if function.buffer.is_some() => Some(value.clone()),
        (Thunk::CallToArea, _) | (Thunk::AreaToCall, Role::Result) => Some(widened(place, value)),
        _ => Some(value.clone()),
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mismatch = match &self.symptom {
            Symptom::Value(mismatch) => mismatch,
            Symptom::Trap(trap) => {
                return write!(f, "through the {} thunk, the call fails: {trap}", self.thunk);
            }
        };
        write!(f, "through the {} thunk, {}{}", self.thunk, mismatch.role, mismatch.bytes())
    }
}
