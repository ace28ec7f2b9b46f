//! What the host knows of a run: the objects, the collections and, in a replay, the holders.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use super::profile::Fields;
use super::verdict::{Figures, Object};
use crate::model::{Result, bail, format_err};

/// A range of the program's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub start: u32,
    pub len: u32,
}

impl Region {
    fn end(self) -> u64 {
        u64::from(self.start) + u64::from(self.len)
    }
}

/// An access to a freed object.
#[derive(Debug)]
pub struct FreedAccess {
    pub site: u32,
    pub address: u32,
    pub width: u32,
    pub object: Object,
}

/// A value that points into the watched object across the call at `site`. `body` numbers the slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HeldSlot {
    pub site: u32,
    pub slot: i32,
}

#[derive(Clone, Copy)]
struct Allocation {
    number: u64,
    size: u32,
}

pub struct HeapState {
    pub figures: Figures,
    /// From the outermost frame in. Entries past the program's own count are stale.
    pub held: Vec<HeldSlot>,
    fields: Fields,
    every: NonZeroU64,
    /// How many collections are under way.
    collecting: u32,
    /// By the pointer that was returned.
    allocations: BTreeMap<u32, Allocation>,
    /// By the start of the extent.
    freed: BTreeMap<u32, Object>,
}

impl HeapState {
    pub fn new(fields: Fields, every: NonZeroU64) -> HeapState {
        HeapState {
            figures: Figures::default(),
            held: Vec::new(),
            fields,
            every,
            collecting: 0,
            allocations: BTreeMap::new(),
            freed: BTreeMap::new(),
        }
    }

    /// Whether to collect first. A collector that allocates is not entered twice.
    pub fn allocating(&mut self) -> bool {
        self.figures.allocations += 1;
        self.collecting == 0 && self.figures.allocations % self.every == 0
    }

    pub fn returned(&mut self, pointer: u32, size: u32) -> Result<()> {
        if pointer == 0 {
            return Ok(());
        }
        if self.freed_within(Region { start: pointer, len: size.max(1) }).is_some() {
            bail!(
                "the runtime allocated at {pointer:#x}, over an object that it had freed; the profile must keep freed memory \
                 from being reused"
            );
        }
        self.allocations.insert(pointer, Allocation { number: self.figures.allocations, size });
        Ok(())
    }

    pub fn collecting(&mut self) {
        self.figures.collections += u64::from(self.collecting == 0);
        self.collecting = self.collecting.saturating_add(1);
    }

    pub fn collected(&mut self) {
        self.collecting = self.collecting.saturating_sub(1);
    }

    pub fn is_allocated(&self, pointer: u32) -> bool {
        self.allocations.contains_key(&pointer)
    }

    pub fn size(&self, pointer: u32, memory: &[u8]) -> Result<u32> {
        let Some(allocation) = self.allocations.get(&pointer) else {
            let error = format_err!("the runtime freed {pointer:#x}, which no allocation returned");
            return Err(
                error.with_remedy("check `alloc.function`, `free.pointer` and `free.offset` in the profile")
            );
        };
        match self.fields.size_at {
            None => Ok(allocation.size),
            size_at => field(memory, pointer, size_at).ok_or_else(|| {
                format_err!("the size of the object at {pointer:#x} lies outside the memory")
                    .with_remedy("check `object.size_at` in the profile")
            }),
        }
    }

    /// A sweep may meet a quarantined object again, and the first time counts.
    pub fn free(&mut self, extent: Region, memory: &[u8]) -> Result<()> {
        let Region { start, len } = extent;
        if extent.end() > memory.len() as u64 {
            bail!("the profile quarantines {len} bytes at {start:#x}, which is past the end of memory");
        }
        if len == 0 || self.freed.get(&start).is_some_and(|object| object.extent.len >= len) {
            return Ok(());
        }
        let allocation = self.allocations.range(start..).next().filter(|it| u64::from(*it.0) < extent.end());
        let address = allocation.map_or(start, |(&pointer, _)| pointer);
        let object = Object {
            address,
            size: self.size(address, memory).unwrap_or(len),
            class: allocation.and_then(|_| field(memory, address, self.fields.class_at)),
            allocation: allocation.map(|(_, allocation)| allocation.number),
            collection: (self.collecting > 0).then_some(self.figures.collections),
            freed_at: self.figures.allocations,
            extent,
        };
        self.freed.insert(start, object);
        self.figures.freed += 1;
        Ok(())
    }

    /// The first freed object that overlaps.
    pub fn freed_within(&self, extent: Region) -> Option<&Object> {
        let before = self.freed.range(..=extent.start).next_back().map(|(_, object)| object);
        let after = self.freed.range(extent.start..).next().map(|(_, object)| object);
        (before.filter(|object| object.extent.end() > extent.start.into()))
            .or(after.filter(|object| u64::from(object.extent.start) < extent.end()))
    }

    /// Like `freed_within`, for a range that the shadow memory marks as freed. It also finds an enclosing
    /// object that starts before nested ones.
    pub fn touched(&self, extent: Region) -> Option<&Object> {
        let mut earlier = self.freed.range(..=extent.start).rev().map(|(_, object)| object);
        self.freed_within(extent).or_else(|| earlier.find(|object| object.extent.end() > extent.start.into()))
    }
}

/// A 32-bit field at an offset from a pointer.
pub fn field(memory: &[u8], pointer: u32, offset: Option<i32>) -> Option<u32> {
    let bytes = memory.get(pointer.checked_add_signed(offset?)? as usize..)?;
    bytes.first_chunk().copied().map(u32::from_le_bytes)
}

#[cfg(test)]
mod tests {
    use super::{Fields, HeapState, NonZeroU64};

    /// With a size of 0 instead, nothing would be quarantined and every access would pass.
    #[test]
    fn a_size_field_outside_the_memory_is_an_error() {
        let size = |size_at| {
            let mut heap = HeapState::new(Fields { size_at: Some(size_at), class_at: None }, NonZeroU64::MIN);
            heap.returned(4, 0).unwrap();
            heap.size(4, &[7, 0, 0, 0, 0, 0, 0, 0])
        };
        assert_eq!(size(-4).unwrap(), 7);
        assert!(
            [-8, 1].into_iter().all(|at| size(at).unwrap_err().to_string().contains("at 0x4 lies outside"))
        );
    }
}
