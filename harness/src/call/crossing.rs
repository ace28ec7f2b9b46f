//! The moment between caller and callee, at which the host sees and guards the call.

use std::ops::Range;
use std::rc::Rc;

use super::arena::{Arena, GUARD, RED_ZONE, STACK_ALIGN, Stacks};
use super::error::{CallError, OutOfBounds, Trap};
use super::exercise::Exercise;
use super::fault::Effect;
use super::machine::{Guest, Host, Raw};
use super::poison::{first_change, first_unpoisoned};
use super::travel::{How, Travel};
use crate::model::{Result, ValueType};
use crate::probe::{Function, PEER, Place};
use crate::wasm::Import;

/// One round of one pair.
pub struct Crossing {
    pub exercise: Rc<Exercise>,
    pub round: usize,
    pub arena: Arena,
    pub stacks: Stacks,
    pub caller: usize,
    /// Without one, the call is only watched.
    pub callee: Option<usize>,
    pub seen: Observed,
}

#[derive(Default)]
pub struct Observed {
    pub calls: usize,
    /// Only of a call that is watched.
    pub travel: Option<Travel>,
    pub effects: Vec<Effect>,
    /// The lowest value of the caller's stack pointer before the call.
    pub callers_lowest: Option<u64>,
    /// The lowest value of the callee's.
    pub callees_lowest: Option<u64>,
}

impl Host for Crossing {
    fn call(&mut self, guest: &mut Guest, import: &Import, args: &[Raw]) -> Result<Vec<Raw>, CallError> {
        if import.module != PEER {
            return Err(Trap::undefined(&import.name).into());
        }
        self.seen.calls += 1;
        let exercise = self.exercise.clone();
        let function = &exercise.function;
        let travel = Travel::observe(function, exercise.values(self.round)?, &import.ty, args, guest);
        let Some(callee) = self.callee else {
            self.seen.travel = Some(travel);
            return Ok(vec![0; import.ty.results.len()]);
        };

        let stack_pointer = guest.stack_pointer(self.caller)?.unwrap_or(self.stacks.caller.end);
        if !stack_pointer.is_multiple_of(STACK_ALIGN) {
            self.seen.effects.push(Effect::StackMisaligned { excess: stack_pointer % STACK_ALIGN });
        }
        let address_in = |index: usize| args.get(index).map(|&raw| raw as u64);
        let buffer = function.result.as_ref().zip(travel.buffer.and_then(address_in));
        let mut pointed_to = Vec::from_iter(buffer);
        for (place, how) in function.params.iter().zip(&travel.params).filter(|_| travel.is_complete) {
            match how {
                How::Pointer(index) => pointed_to.extend(address_in(*index).map(|address| (place, address))),
                How::Direct(slots) => {
                    self.check_extension(place, import.ty.params.get(slots.start), args.get(slots.start))
                }
                How::Nothing => {}
            }
        }
        for &(place, address) in &pointed_to {
            guest.read(address, place.layout.size).map_err(Trap::bad_pointer)?;
        }
        self.check_pointers(&pointed_to, stack_pointer);

        let mut args = args.to_vec();
        let guarded = buffer.map(|(place, _)| self.arena.result_buffer(place.layout.align));
        if let Some((arg, guarded)) = travel.buffer.and_then(|index| args.get_mut(index)).zip(guarded) {
            *arg = guarded.into();
        }
        let caller_stack = guest.read(self.stacks.caller.start, span(&self.stacks.caller))?.to_vec();

        self.seen.callers_lowest = guest.lowest_stack_pointer(self.caller)?;
        guest.set_stack_pointer(callee, self.stacks.callee.end)?;
        let results = guest.call(callee, &exercise.callee, &args, None)?;
        self.seen.effects.extend(unrestored(guest, callee, "callee", self.stacks.callee.end)?);
        self.seen.callees_lowest = guest.lowest_stack_pointer(callee)?;
        guest.set_stack_pointer(self.caller, stack_pointer)?;

        if travel.is_complete {
            self.check_caller_stack(guest, caller_stack, &pointed_to[buffer.iter().len()..])?;
        }
        if let Some(((place, original), guarded)) = buffer.zip(guarded) {
            self.deliver_result(guest, place.layout.size, guarded, original)?;
        } else if let Some(place) = &function.result {
            self.check_extension(place, import.ty.results.first(), results.first());
        }
        Ok(results)
    }
}

impl Crossing {
    fn check_extension(&mut self, place: &Place, slot: Option<&ValueType>, raw: Option<&Raw>) {
        let (Some(integer), Some(ValueType::I32), Some(&raw)) = (place.layout.integer(), slot, raw) else {
            return;
        };
        let Some(spare_bits @ 1..) = 32u64.checked_sub(8 * place.layout.size) else { return };
        let high = (raw as u32) << spare_bits;
        let extended = if integer.is_signed() {
            (high.cast_signed() >> spare_bits).cast_unsigned()
        } else {
            high >> spare_bits
        };
        if raw != extended.into() {
            self.seen.effects.push(Effect::NotExtended { role: place.role, raw, extended: extended.into() });
        }
    }

    fn check_pointers(&mut self, pointed_to: &[(&Place, u64)], stack_pointer: u64) {
        let mut by_address = pointed_to.to_vec();
        by_address.sort_by_key(|&(_, address)| address);
        let followers = by_address.iter().skip(1).map(|&(_, address)| address).chain([u64::MAX]);
        let stack = &self.stacks.caller;
        for (&(place, address), following) in by_address.iter().zip(followers) {
            let (role, size) = (place.role, place.layout.size);
            let align = self.exercise.function.pointer_align(place);
            if !address.is_multiple_of(align) {
                self.seen.effects.push(Effect::Misaligned { role, align, excess: address % align });
            }
            let leaves_frame =
                stack.contains(&address) && (address < stack_pointer || address + size > stack.end);
            if leaves_frame || address + size > following {
                self.seen.effects.push(Effect::NotReserved { role, size });
            }
        }
    }

    /// The callee owns the arguments that it was pointed to, and nothing else of the caller's.
    fn check_caller_stack(
        &mut self,
        guest: &Guest,
        mut expected: Vec<u8>,
        arguments: &[(&Place, u64)],
    ) -> Result<()> {
        let start = self.stacks.caller.start;
        for &(place, address) in arguments.iter().filter(|(_, address)| *address >= start) {
            let copy = expected.get_mut((address - start) as usize..).unwrap_or_default();
            copy.iter_mut().zip(guest.read(address, place.layout.size)?).for_each(|(old, new)| *old = *new);
        }
        if let Some(offset) = first_change(&expected, guest.read(start, span(&self.stacks.caller))?) {
            self.seen
                .effects
                .push(Effect::StrayWrite { address: start + offset, place: "in the caller's stack" });
        }
        Ok(())
    }

    fn deliver_result(
        &mut self,
        guest: &mut Guest,
        size: u64,
        guarded: u64,
        original: u64,
    ) -> Result<(), OutOfBounds> {
        let result = guest.read(guarded, size)?.to_vec();
        guest.poison(guarded..guarded + size)?;
        let around = guest.read(guarded - GUARD, size + 2 * GUARD)?;
        if let Some(offset) = first_unpoisoned(around) {
            self.seen.effects.push(Effect::BufferOverrun { size, offset: offset as i64 - GUARD as i64 });
        }
        guest.write(original, &result)
    }
}

pub fn unrestored(guest: &mut Guest, module: usize, side: &'static str, top: u64) -> Result<Option<Effect>> {
    let moved = guest.stack_pointer(module)?.map_or(0, |now| now as i64 - top as i64);
    Ok((moved != 0).then_some(Effect::StackNotRestored { side, moved }))
}

/// `lowest` is the lowest value that the side's stack pointer had, if it has one.
///
/// The limit is on the size of a frame. One that holds an over-aligned value is then rounded down to
/// that alignment, so it may start below the 128 bytes.
pub fn beyond_red_zone(
    guest: &Guest,
    function: &Function,
    side: &'static str,
    stack: &Range<u64>,
    lowest: Option<u64>,
) -> Result<Option<Effect>, OutOfBounds> {
    let lowest = lowest.unwrap_or(stack.end);
    let aligns = function.places().map(|place| place.layout.align).filter(|&align| align <= RED_ZONE);
    let align = aligns.fold(STACK_ALIGN, u64::max);
    let limit = lowest.saturating_sub(RED_ZONE) / align * align;
    let unused = guest.read(stack.start, limit.saturating_sub(stack.start))?;
    let beyond = |offset: u64| Effect::BeyondRedZone { side, depth: lowest - (stack.start + offset) };
    Ok(first_unpoisoned(unused).map(beyond))
}

fn span(range: &Range<u64>) -> u64 {
    range.end - range.start
}
