//! Finding writes to memory, most of which holds poison.

use std::borrow::Cow;

/// What fills the memory that is not in use.
pub const POISON: u8 = 0xa5;

/// Small enough to stay in the processor's nearest cache, so that a comparison with it reads memory only once.
static POISONED: [u8; 4096] = [POISON; 4096];

/// Memory as it once was. Only the blocks that hold more than poison are copied.
pub struct Snapshot(Vec<Cow<'static, [u8]>>);

impl Snapshot {
    pub fn of(memory: &[u8]) -> Snapshot {
        let keep = |block: &[u8]| match &POISONED[..block.len()] {
            poison if poison == block => Cow::Borrowed(poison),
            _ => Cow::Owned(block.to_vec()),
        };
        Snapshot(memory.chunks(POISONED.len()).map(keep).collect())
    }

    pub fn first_change(&self, memory: &[u8]) -> Option<u64> {
        first_change_in_blocks(self.0.iter().map(AsRef::as_ref), memory)
    }

    pub fn restore(&self, memory: &mut [u8]) {
        memory.chunks_mut(POISONED.len()).zip(&self.0).for_each(|(block, old)| block.copy_from_slice(old));
    }
}

pub fn first_unpoisoned(bytes: &[u8]) -> Option<u64> {
    first_change_in_blocks(bytes.chunks(POISONED.len()).map(|block| &POISONED[..block.len()]), bytes)
}

pub fn first_change(before: &[u8], after: &[u8]) -> Option<u64> {
    // The whole comparison is many times quicker than the search, and nearly always enough.
    if before == after {
        return None;
    }
    Some(before.iter().zip(after).take_while(|(before, after)| before == after).count() as u64)
}

fn first_change_in_blocks<'a>(before: impl Iterator<Item = &'a [u8]>, after: &[u8]) -> Option<u64> {
    let mut blocks = before.zip(after.chunks(POISONED.len())).zip((0..).step_by(POISONED.len()));
    blocks.find_map(|((before, after), start)| Some(start + first_change(before, after)?))
}

#[cfg(test)]
mod tests {
    use super::{POISON, Snapshot, first_unpoisoned};

    #[test]
    fn a_write_is_found_in_any_block_and_undone() {
        let mut pristine = vec![POISON; 3 * 4096 + 5];
        assert_eq!(first_unpoisoned(&pristine), None);
        pristine[5000] = 7;
        assert_eq!(first_unpoisoned(&pristine), Some(5000));

        let snapshot = Snapshot::of(&pristine);
        assert_eq!(snapshot.first_change(&pristine), None);
        for (address, byte) in [(0, 0), (4095, 0), (4096, 0), (5000, POISON), (8192, 7), (3 * 4096 + 4, 0)] {
            let mut memory = pristine.clone();
            memory[address] = byte;
            assert_eq!(snapshot.first_change(&memory), Some(address as u64));
            snapshot.restore(&mut memory);
            assert_eq!(memory, pristine);
        }
    }
}
