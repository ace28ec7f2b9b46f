//! Sound thunks pass, and faults planted in each of the three are caught. These run clang.

mod dialects;
mod findings;

use std::sync::{Arc, LazyLock};

use rstest::rstest;

use super::plan::{Move, Payload, Plan};
use super::{Failure, Library, Symptom, Thunk, ThunkRunner};
use crate::call::Mismatch;
use crate::casefile::read_cases;
use crate::encoding::{Dialect, Frame, Raised, compiler};
use crate::model::{Cases, Error, Origin, Result, Source, Target};
use crate::pair::{Batch, Builds, build};
use crate::probe::{Lowering, Probe, Role};
use crate::toolchain::{self, Toolchain};
use crate::toolset::Toolset;

const TARGET: Target = Target::WASM32;

static CLANG: LazyLock<Toolchain> = LazyLock::new(|| toolchain::reference(None).unwrap());

/// Its wasm parameters: stack pointer, `this`, buffer, context, continuation, `a`, two for `b`, `c`, `d`,
/// entry point. The area holds all but the first, the third and the last.
const EVERYTHING: &str = r#"
    #[repr(C)] struct Odd([u8; 13]);
    extern "managed" {
        #[hidden(this, context, continuation)] fn everything(a: i64, b: i128, c: Odd, d: i8) -> Odd;
    }"#;

fn cases(text: &str) -> Cases {
    let source = Source { name: "case.rs".to_owned(), text: text.to_owned(), origin: Origin::User };
    read_cases(&Arc::new(source), TARGET).unwrap()
}

/// Runs the thunks of the one function in `text`, after `plant` has had their plan.
fn run(text: &str, dialect: Dialect, plant: impl FnOnce(&mut Plan)) -> Option<Failure> {
    try_run(text, dialect, plant, |_| {}).unwrap()
}

fn try_run(
    text: &str,
    dialect: Dialect,
    plant: impl FnOnce(&mut Plan),
    plant_in_frame: impl FnOnce(&mut Frame),
) -> Result<Option<Failure>> {
    let (cases, mut lowering) = (cases(text), Lowering::new(TARGET));
    let (batches, _) = Batch::plan(Probe::all_of(&cases.subjects[0], &mut lowering), &mut lowering);
    let (batch, toolset) = (&batches[0], Toolset::of(std::slice::from_ref(&CLANG)));
    let Builds { arena, mut modules } = build(batch, &toolset, 0).unwrap();
    let built = modules.remove(0);

    let signature = &batch.entries[0].probe.call.signature;
    let string = compiler::encode(signature, TARGET, dialect).unwrap();
    let mut library = Library::default();
    let thunks = library.add(&string, &Raised::parse(&string, TARGET).unwrap());
    assert_eq!(built.export_type(0), Some(&library.plans[thunks].ty));
    plant(&mut library.plans[thunks]);
    let mut runner = ThunkRunner::new(&toolset.engine, arena, &built, &library).unwrap();
    let mut frame = Frame::of(signature, TARGET).unwrap();
    plant_in_frame(&mut frame);
    runner.check(0, &batch.entries[0].function, &frame, thunks, None)
}

fn mismatch(failure: Option<Failure>) -> (Thunk, Mismatch) {
    match failure {
        Some(Failure { thunk, symptom: Symptom::Value(mismatch) }) => (thunk, mismatch),
        other => panic!("expected a wrong byte: {other:?}"),
    }
}

/// Where a fault that is planted in the moves of one thunk shows.
fn planted(thunk: Thunk, plant: impl FnOnce(&mut Vec<Move>)) -> Mismatch {
    let (caught, mismatch) = mismatch(run(EVERYTHING, Dialect::Aligned, |plan| match thunk {
        Thunk::AreaToCall => plant(&mut plan.loads),
        Thunk::CallToArea => plant(&mut plan.stores),
        Thunk::Import | Thunk::Unboxing => plant(&mut plan.restores),
    }));
    assert_eq!(caught, thunk);
    mismatch
}

fn of_param(moves: &mut [Move], param: u32) -> &mut Move {
    moves.iter_mut().find(|it| it.param == param).unwrap()
}

#[rstest]
#[case::everything(EVERYTHING)]
#[case::nothing(r#"extern "C" { fn f(); }"#)]
#[case::narrow(r#"extern "C" { fn f(a: i8, b: u16, c: bool) -> i16; }"#)]
#[case::floats(r#"extern "managed" { fn f(a: f32, b: f64, c: f128) -> f32; }"#)]
#[case::vectors(r#"extern "C" { fn f(a: i32, b: Simd<i32, 16>, c: Simd<f32, 4>) -> Simd<i32, 8>; }"#)]
#[case::empty(r#"#[repr(C)] struct E; extern "C" { #[hidden(context)] fn f(a: E, b: i128) -> E; }"#)]
fn sound_thunks_pass(#[case] text: &str) {
    let failure = run(text, Dialect::Aligned, |_| {});
    assert!(failure.is_none(), "{failure:?}");
}

/// In the import thunk, this is a slot that is not restored.
#[rstest]
fn a_dropped_slot_is_caught(
    #[values(Thunk::AreaToCall, Thunk::CallToArea, Thunk::Import)] thunk: Thunk,
    #[values((1, Role::This), (3, Role::Context), (4, Role::Continuation), (7, Role::Argument(1)))] slot: (
        u32,
        Role,
    ),
) {
    assert_eq!(planted(thunk, |moves| moves.retain(|it| it.param != slot.0)).role, slot.1);
}

#[rstest]
fn swapped_slots_are_caught(#[values(Thunk::AreaToCall, Thunk::CallToArea, Thunk::Import)] thunk: Thunk) {
    let Mismatch { role, sent, received, .. } = planted(thunk, |moves| {
        moves.iter_mut().filter(|it| matches!(it.param, 6 | 7)).for_each(|it| it.param ^= 1);
    });
    assert_eq!(role, Role::Argument(1));
    assert_eq!(received, [&sent.bytes[8..], &sent.bytes[..8]].concat());
}

#[rstest]
fn a_wrong_offset_is_caught(#[values(Thunk::AreaToCall, Thunk::CallToArea, Thunk::Import)] thunk: Thunk) {
    assert_eq!(planted(thunk, |moves| of_param(moves, 9).offset += 1).role, Role::Argument(3));
}

#[test]
fn a_short_struct_copy_is_caught() {
    let short = planted(Thunk::CallToArea, |moves| of_param(moves, 8).payload = Payload::Struct { size: 12 });
    assert_eq!((short.role, short.offset), (Role::Argument(2), 12));
}

#[rstest]
#[case(0, Role::StackPointer)]
#[case(7, Role::Argument(1))]
#[case(10, Role::EntryPoint)]
fn a_slot_that_is_not_saved_is_caught(#[case] param: u32, #[case] role: Role) {
    let failure = run(EVERYTHING, Dialect::Aligned, |plan| plan.saves.retain(|it| it.param != param));
    let (thunk, mismatch) = mismatch(failure);
    assert_eq!((thunk, mismatch.role), (Thunk::Import, role));
}

#[test]
fn a_lost_result_buffer_is_caught() {
    let (thunk, lost) = mismatch(run(EVERYTHING, Dialect::Aligned, |plan| plan.buffer = None));
    assert_eq!((thunk, lost.role), (Thunk::AreaToCall, Role::Result));
}

#[test]
fn a_struct_pointer_that_is_not_restored_traps() {
    let failure = run(EVERYTHING, Dialect::Aligned, |plan| plan.restores.retain(|it| it.param != 8));
    assert!(
        matches!(failure, Some(Failure { thunk: Thunk::Import, symptom: Symptom::Trap(_) })),
        "{failure:?}"
    );
}

#[test]
fn a_frame_that_leaves_an_argument_out_is_an_internal_error() {
    let text = r#"extern "C" { fn f(a: i32, b: i64); }"#;
    let checked = try_run(text, Dialect::Aligned, |_| {}, |frame| frame.entries.truncate(1));
    assert_eq!(checked.err(), Some(Error::missing("the frame offset of an argument")));
}
