//! One function, called with every round of values between one pair of modules.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use super::arena::Arena;
use super::crossing::{Crossing, Observed, beyond_red_zone, unrestored};
use super::engine::{Engine, Runnable};
use super::error::{CallError, Trap};
use super::fault::{Effect, Fault, Mismatch};
use super::machine::{Guest, Machine};
use super::poison::{Snapshot, first_unpoisoned};
use super::travel::Travel;
use super::values::{Value, rounds};
use crate::model::{Error, Result};
use crate::probe::{Function, Place, Role, callee_name, caller_name};

/// Instructions for one call: thousands of times what any probe needs. A limit in seconds would raise false alarms
/// on a busy machine.
const FUEL: u64 = 1_000_000;
const FUEL_PER_BYTE: u64 = 200;

/// A function with its values, which serve every pair.
pub struct Exercise {
    pub function: Function,
    pub caller: String,
    pub callee: String,
    pub rounds: Vec<Vec<Value>>,
}

/// The modules of one batch. After each check the memory is as it was before.
pub struct PairRunner {
    machine: Machine,
    arena: Arena,
    pristine: Snapshot,
    harmed: BTreeSet<Role>,
}

impl Exercise {
    /// `index` is the function's position in its batch.
    pub fn new(index: usize, function: Function) -> Result<Rc<Exercise>> {
        let rounds = rounds(&function.places().map(|place| &*place.layout).collect::<Vec<_>>())?;
        Ok(Rc::new(Exercise { function, caller: caller_name(index), callee: callee_name(index), rounds }))
    }

    /// In the order of [`Function::places`].
    pub fn values(&self, round: usize) -> Result<&[Value]> {
        self.rounds
            .get(round)
            .map(Vec::as_slice)
            .ok_or_else(|| Error::missing(format!("round {round} of values")))
    }

    fn placed(&self, round: usize) -> Result<impl Iterator<Item = (&Place, &Value)>> {
        Ok(self.function.places().zip(self.values(round)?))
    }
}

impl PairRunner {
    pub fn new(engine: &Engine, arena: Arena, modules: &[Option<Arc<Runnable>>]) -> Result<PairRunner> {
        let mut machine = Machine::new(engine, arena.pages, modules)?;
        let pristine = Snapshot::of(machine.guest().memory());
        Ok(PairRunner { machine, arena, pristine, harmed: BTreeSet::new() })
    }

    pub fn guest(&mut self) -> Guest<'_> {
        self.machine.guest()
    }

    /// The values that the last check found wrong or mishandled, in any round.
    pub fn harmed(&self) -> &BTreeSet<Role> {
        &self.harmed
    }

    /// The most informative fault. A wrong value comes first, since it explains a trap or a stray write.
    pub fn check(&mut self, exercise: &Rc<Exercise>, caller: usize, callee: usize) -> Result<Option<Fault>> {
        let (mut wrong, mut trapped, mut broken) = (None, None, None);
        self.harmed.clear();
        for round in 0..exercise.rounds.len() {
            let Some(fault) = self.round(exercise, round, caller, callee)? else { continue };
            self.restore();
            match fault {
                Fault::Value(mismatch, _) => wrong = wrong.or(Some(Fault::Value(mismatch, trapped.clone()))),
                Fault::Trap(Trap::OutOfTime) => return Ok(Some(fault)),
                Fault::Trap(trap) => trapped = trapped.or(Some(trap)),
                Fault::Effect(effect) => broken = broken.or(Some(effect)),
            }
        }
        if wrong.is_some() {
            return Ok(wrong);
        }
        let stray = (self.pristine.first_change(self.machine.guest().memory()))
            .map(|address| Effect::StrayWrite { address, place: self.arena.describe(address) });
        if stray.is_some() {
            self.restore();
        }
        Ok(trapped.map(Fault::Trap).or(broken.or(stray).map(Fault::Effect)))
    }

    /// How a caller passes its values, with no callee behind it.
    pub fn watch(&mut self, exercise: &Rc<Exercise>, caller: usize) -> Result<Option<Travel>> {
        let (_, seen) = self.call(exercise, 0, caller, None)?;
        self.restore();
        Ok(seen.travel)
    }

    /// Runs one round. If it passes, the memory that the call was allowed to change is poisoned again.
    fn round(
        &mut self,
        exercise: &Rc<Exercise>,
        round: usize,
        caller: usize,
        callee: usize,
    ) -> Result<Option<Fault>> {
        let (trap, seen) = self.call(exercise, round, caller, Some(callee))?;
        if let Some(trap) = trap {
            return Ok(Some(Fault::Trap(trap)));
        }
        if seen.calls != 1 {
            return Ok(Some(Fault::Effect(Effect::NotCalledOnce(seen.calls))));
        }
        let stacks = self.arena.stacks(&exercise.function, round);
        let mut guest = self.machine.guest();
        let (mut effects, mut wrong) = (seen.effects, None);
        effects.extend(unrestored(&mut guest, caller, "caller", stacks.caller.end)?);
        for (place, value) in exercise.placed(round)? {
            let size = place.layout.size;
            let received = guest.read(place.seen(), size)?;
            if let Some(offset) = value.first_difference(received)? {
                let mismatch =
                    Mismatch { role: place.role, sent: value.clone(), received: received.to_vec(), offset };
                self.harmed.insert(place.role);
                wrong.get_or_insert(Fault::Value(mismatch, None));
            }
            let change_at = |address| value.first_difference(guest.read(address, size)?);
            if place.tests_copy && change_at(place.kept())?.or(change_at(place.sent)?).is_some() {
                effects.push(Effect::NotCopied { role: place.role });
            }
            for address in [place.sent, place.seen(), place.kept()] {
                guest.poison(address..address + size)?;
            }
        }
        // The margins are checked now, because a later round would poison them again and hide a stray write.
        for margin in stacks.margins() {
            let bytes = guest.read(margin.start, margin.end - margin.start)?;
            if let Some(offset) = first_unpoisoned(bytes) {
                let address = margin.start + offset;
                effects.push(Effect::StrayWrite { address, place: self.arena.describe(address) });
            }
        }
        let callers_lowest = seen.callers_lowest.min(guest.lowest_stack_pointer(caller)?);
        for (side, stack, lowest) in
            [("caller", &stacks.caller, callers_lowest), ("callee", &stacks.callee, seen.callees_lowest)]
        {
            effects.extend(beyond_red_zone(&guest, &exercise.function, side, stack, lowest)?);
        }
        guest.poison(stacks.caller)?;
        guest.poison(stacks.callee)?;
        self.harmed.extend(effects.iter().filter_map(Effect::role));
        Ok(wrong.or(effects.into_iter().next().map(Fault::Effect)))
    }

    fn call(
        &mut self,
        exercise: &Rc<Exercise>,
        round: usize,
        caller: usize,
        callee: Option<usize>,
    ) -> Result<(Option<Trap>, Observed)> {
        let (arena, stacks) = (self.arena, self.arena.stacks(&exercise.function, round));
        let mut guest = self.machine.guest();
        exercise.placed(round)?.try_for_each(|(place, value)| guest.write(place.sent, &value.bytes))?;
        guest.set_stack_pointer(caller, stacks.caller.end)?;
        guest.refuel(FUEL + FUEL_PER_BYTE * exercise.function.bytes())?;

        let seen = Observed::default();
        let crossing = Crossing { exercise: exercise.clone(), round, arena, stacks, caller, callee, seen };
        let crossing = Rc::new(RefCell::new(crossing));
        let returned = guest.call(caller, &exercise.caller, &[], Some(crossing.clone()));
        let seen = std::mem::take(&mut crossing.borrow_mut().seen);
        Ok((returned.err().map(CallError::into_trap).transpose()?, seen))
    }

    fn restore(&mut self) {
        self.pristine.restore(self.machine.guest().memory_mut());
    }
}
