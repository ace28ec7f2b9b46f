use std::convert::Infallible;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::Policy::{
    self, AllMoves, NeededMoves, NeededMovesCountingPasses, NeededMovesWithPhis, SkipMoves, UnpinnedArguments,
};
use super::lower::Lowered;
use super::program::Statement::{Address, Call, Loop, Move, New, Store, Use};
use super::program::{Block, Variable};
use crate::shrink::{Budget, Shrink, shrink};
use crate::suites::roots::models::judge;
use crate::suites::roots::{Judgement, Options, Storage};

const POLICIES: [Policy; 6] =
    [SkipMoves, NeededMoves, NeededMovesCountingPasses, NeededMovesWithPhis, AllMoves, UnpinnedArguments];
const SEEDS: u64 = 2000;
/// Failures of each policy that are shrunk, the shortest first.
const SHRUNK: usize = 10;

const ALIAS: Variable = 0;
const CURRENT: Variable = 1;
const OTHER: Variable = 2;

fn losers(program: &Block) -> Vec<Policy> {
    POLICIES.into_iter().filter(|policy| policy.loses_in(program)).collect()
}

fn alias_loop() -> Block {
    let body = vec![Move(ALIAS, CURRENT), New(OTHER), Store(OTHER), New(OTHER), Use(ALIAS)];
    Block(vec![New(CURRENT), Address(CURRENT), Loop(Block(body))])
}

#[test]
fn the_alias_loop_fails_only_when_moves_are_skipped() {
    assert_eq!(losers(&alias_loop()), [SkipMoves]);
}

#[test]
fn the_checker_names_the_alias_as_the_holder() {
    let judgement = judge(&Lowered::new(&[alias_loop()], SkipMoves).module(), &Options::invoking("main"));
    let Judgement::Lost(lost) = judgement else { panic!("{judgement:?}") };
    assert_eq!((lost.object.allocation, lost.object.collection), (Some(1), Some(3)));
    let places = Vec::from_iter(lost.holders.unwrap().into_iter().map(|holder| holder.storage));
    assert_eq!(places, [Storage::Local { index: ALIAS.into(), name: None }]);
}

#[test]
fn an_unpinned_argument_is_lost_once_the_callee_overwrites_the_original() {
    let callee = Block(vec![New(OTHER), Store(OTHER), New(OTHER), Use(CURRENT)]);
    let program = Block(vec![New(CURRENT), Address(CURRENT), Call(vec![CURRENT], callee)]);
    assert_eq!(losers(&program), [UnpinnedArguments]);
}

#[test]
fn a_chain_of_moves_needs_only_its_first_pinned() {
    let chain = [Move(OTHER, CURRENT), Move(ALIAS, OTHER)];
    let program = Block([&[New(CURRENT)][..], &chain, &[New(CURRENT), New(CURRENT), Use(ALIAS)]].concat());
    assert_eq!(losers(&program), [SkipMoves]);
    let programs = [program];
    assert_eq!([SkipMoves, NeededMoves, AllMoves].map(|it| pin_stores(&programs, it)), [3, 4, 5]);
}

#[test]
fn a_single_definition_in_a_loop_defeats_a_count_in_the_text() {
    let body = vec![New(CURRENT), New(OTHER), Use(ALIAS), Move(ALIAS, CURRENT)];
    let program = Block(vec![New(ALIAS), Loop(Block(body))]);
    assert_eq!(losers(&program), [SkipMoves, NeededMoves]);
    assert_eq!(NeededMoves.failures(&program.smaller()), []);
}

fn pin_stores(programs: &[Block], policy: Policy) -> usize {
    Lowered::new(programs, policy).pin_stores
}

fn shrunk(mut failures: Vec<Block>, policy: Policy) -> Vec<Block> {
    failures.sort_by_key(Block::size);
    failures.truncate(SHRUNK);
    let fail =
        |programs: &[Block]| Ok::<_, Infallible>(programs.iter().map(|it| policy.loses_in(it)).collect());
    let Ok(mut shrunk) = shrink(failures, Budget { width: 1, questions: 1000 }, fail);
    shrunk.sort_by_key(Block::size);
    shrunk
}

#[test]
fn seeded_programs() {
    let programs = Vec::from_iter((0..SEEDS).map(Block::seeded));
    let survey = |&policy: &Policy| {
        let failures = policy.failures(&programs);
        let is_sound = matches!(policy, NeededMovesCountingPasses | NeededMovesWithPhis | AllMoves);
        let (name, failed, pins) = (policy.name(), failures.len(), pin_stores(&programs, policy));
        let shrunk: String =
            shrunk(failures, policy).iter().map(|program| format!("    {program}\n")).collect();
        assert_eq!(failed == 0, is_sound, "{name} fails on {failed} programs\n{shrunk}");
        format!("{name}: {pins} pin stores, {failed} of {SEEDS} programs fail\n{shrunk}")
    };
    let report: String = POLICIES.par_iter().map(survey).collect();
    insta::with_settings!({
        snapshot_path => concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots"),
        prepend_module_to_snapshot => false,
        omit_expression => true,
        description => "If a change here is meant, accept it with `cargo insta review`, and update docs/root-models.md.",
    }, { insta::assert_snapshot!("pin_policies", report) });
}
