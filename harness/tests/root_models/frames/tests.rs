use std::ops::Range;

use rstest::rstest;
use wasmtime::{Engine, Instance, Memory, Module, Store};

use super::gc_info::{GcInfo, INTERIOR, PINNED, Slot};
use super::{Code, Rule, Thrower, WASM, run};
use crate::call::Backend;
use crate::model::{Generator, Target};
use crate::suites::roots::Judgement;

/// `MAX_ENTRIES` of `gc_info.c`.
const MAX_ENTRIES: usize = 8;

/// The frame of `method.c`.
fn frame(ranges: Option<&[Range<i32>]>) -> GcInfo {
    let slots = [8, 12].map(|offset| Slot { offset, flags: PINNED }).to_vec();
    GcInfo { code_length: 40, base_register: 2, ranges: ranges.map(<[_]>::to_vec), slots }
}

/// The frame of compiled code, which is never interruptible.
fn compiled(rule: Rule) -> GcInfo {
    frame((rule == Rule::Old).then_some(&[]))
}

/// Any other ending fails the test.
fn keeps_the_object(judgement: Judgement) -> bool {
    if let Judgement::Lost(lost) = judgement {
        assert_eq!(lost.access.function, "catch_handler");
        // The second collection is the filter's.
        assert_eq!((lost.object.allocation, lost.object.collection), (Some(1), Some(2)));
        return false;
    }
    // The filter, the finally and the catch ran in that order, and the object holds 42.
    assert_eq!(judgement, Judgement::Sound(vec!["12342".to_owned()]));
    true
}

#[rstest]
#[case(Rule::Old, Thrower::NestedFinally, false)]
#[case(Rule::New, Thrower::NestedFinally, true)]
#[case(Rule::Old, Thrower::Body, true)]
#[case(Rule::New, Thrower::Body, true)]
fn only_the_old_rule_loses_an_aborted_frame(
    #[case] rule: Rule,
    #[case] thrower: Thrower,
    #[case] keeps: bool,
) {
    assert_eq!(keeps_the_object(run(rule, Code::Compiled, thrower, &compiled(rule))), keeps);
}

/// The throw is at 30.
#[rstest]
#[case(0..40, true)]
#[case(30..31, true)]
#[case(0..30, false)]
#[case(31..40, false)]
fn a_frame_with_ranges_behaves_alike_under_both(#[case] range: Range<i32>, #[case] keeps: bool) {
    let info = frame(Some(&[range]));
    for rule in [Rule::Old, Rule::New] {
        assert_eq!(keeps_the_object(run(rule, Code::Interpreted, Thrower::NestedFinally, &info)), keeps);
    }
}

#[test]
fn a_slot_that_the_blob_leaves_out_is_lost() {
    let mut info = compiled(Rule::New);
    info.slots.remove(0);
    assert!(!keeps_the_object(run(Rule::New, Code::Compiled, Thrower::NestedFinally, &info)));
}

#[rstest]
#[case(Rule::Old, &[0x81, 0x40, 0x09, 0x40, 0x40, 0x10, 0xa1, 0x0c, 0x01], 65)]
#[case(Rule::New, &[0x81, 0x40, 0x09, 0x10, 0x10, 0x44, 0x28, 0x43], 63)]
fn known_blobs(#[case] rule: Rule, #[case] bytes: &[u8], #[case] bits: usize) {
    let blob = compiled(rule).encode();
    assert_eq!((&blob.bytes[..], blob.bits), (bytes, bits));
    assert_eq!(decoder()(bytes, rule == Rule::Old), (compiled(rule), bits));
}

#[test]
fn seeded_blobs_round_trip() {
    let mut decode = decoder();
    for info in (0..2000).map(seeded) {
        let blob = info.encode();
        assert_eq!(decode(&blob.bytes, info.ranges.is_some()), (info, blob.bits));
    }
}

#[test]
fn a_blob_is_two_bits_shorter_without_the_range_count() {
    for info in (0..200).map(seeded) {
        let bits = |ranges| GcInfo { ranges, ..info.clone() }.encode().bits;
        assert_eq!(bits(None) + 2, bits(Some(Vec::new())));
    }
}

fn seeded(seed: u64) -> GcInfo {
    let mut random = Generator::new(seed, Target::WASM32);
    let [range_count, slot_count] = [(); 2].map(|()| random.below(MAX_ENTRIES as u64 + 1));
    // Of every width, so that each count of groups comes up.
    let mut number = || {
        let width = random.below(26);
        random.below(1 << width) as i32
    };
    let mut end = 0;
    let ranges = Vec::from_iter((0..range_count).map(|_| {
        let start = end + number();
        end = start + number() + 1;
        start..end
    }));
    let slot = |_| Slot { offset: number() - number(), flags: PINNED | (number() & INTERIOR) };
    let slots = (0..slot_count).map(slot).collect();
    let ranges = seed.is_multiple_of(2).then_some(ranges);
    GcInfo { code_length: end + number(), base_register: number(), ranges, slots }
}

/// The decoder that collections use. It also gives the count of bits that it read.
fn decoder() -> impl FnMut(&[u8], bool) -> (GcInfo, usize) {
    let engine = Engine::new(&Backend::quickest().config().unwrap()).unwrap();
    let (module, mut store) = (Module::new(&engine, &*WASM).unwrap(), Store::new(&engine, ()));
    let ty = module.imports().next().unwrap().ty();
    let memory = Memory::new(&mut store, ty.unwrap_memory().clone()).unwrap();
    let instance = Instance::new(&mut store, &module, &[memory.into()]).unwrap();
    let decode = instance.get_typed_func::<(u32, u32, u32), ()>(&mut store, "decode").unwrap();
    // A new page takes the blob and, from its middle, the `struct gc_info`.
    let input = memory.data_size(&store);
    memory.grow(&mut store, 1).unwrap();
    let output = input.midpoint(memory.data_size(&store));
    move |bytes, has_ranges| {
        memory.write(&mut store, input, bytes).unwrap();
        decode.call(&mut store, (input as u32, has_ranges.into(), output as u32)).unwrap();
        let words = memory.data(&store)[output..].as_chunks().0.iter().copied().map(i32::from_le_bytes);
        let words = Vec::from_iter(words.take(5 + 4 * MAX_ENTRIES));
        let (&[bits, code_length, base_register, range_count, slot_count], rest) =
            words.split_first_chunk().unwrap();
        let (ranges, slots) = rest.as_chunks::<2>().0.split_at(MAX_ENTRIES);
        let ranges = ranges[..range_count as usize].iter().map(|&[start, end]| start..end).collect();
        let slots =
            slots[..slot_count as usize].iter().map(|&[offset, flags]| Slot { offset, flags }).collect();
        (GcInfo { code_length, base_register, ranges: has_ranges.then_some(ranges), slots }, bits as usize)
    }
}
