//! A failure of the harness is an error, and a fault of the code under test is a finding.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::error::OutOfBounds;
use super::{Arena, Backend, CallError, Engine, Exercise, Fault, Guest, Host};
use super::{PairRunner, Raw, Trap};
use crate::model::{Error, Scalar, Signature, Target, Type, format_err};
use crate::probe::{Function, Lowering, PEER, callee_name, caller_name, import_name};
use crate::wasm::{Import, Interface};

fn lowered(signature: &Signature) -> Function {
    Lowering::new(Target::WASM32).lower(signature).unwrap()
}

fn takes_an_int() -> Function {
    lowered(&Signature::native([Scalar::I32.into()], None))
}

/// One module, whose caller passes `argument` to a callee with that body. Module 1 is absent.
fn runner(arena: Arena, argument: &str, body: &str) -> PairRunner {
    let (import, caller, callee) = (import_name(0), caller_name(0), callee_name(0));
    let wasm = wat::parse_str(format!(
        r#"(module
            (import "{PEER}" "{import}" (func $peer (param i32)))
            (import "env" "memory" (memory 1))
            (func (export "{caller}") (call $peer {argument}))
            (func (export "{callee}") (param i32) {body}))"#
    ))
    .unwrap();
    let engine = Engine::of(Backend::quickest()).unwrap();
    let module = engine.load(&wasm, Arc::new(Interface::read(&wasm).unwrap())).unwrap();
    PairRunner::new(&engine, arena, &[Some(Arc::new(module)), None]).unwrap()
}

fn arena_for(function: &Function) -> Arena {
    Arena::new([function].into_iter(), 1, 0)
}

fn sound_runner() -> PairRunner {
    let function = takes_an_int();
    let (sent, seen) = (function.params[0].sent, function.params[0].seen());
    let body = format!("(i32.store (i32.const {seen}) (local.get 0))");
    runner(arena_for(&function), &format!("(i32.load (i32.const {sent}))"), &body)
}

#[test]
fn an_access_out_of_bounds_is_an_error() {
    let mut runner = sound_runner();
    let mut guest = runner.guest();
    let end = guest.memory().len() as u64;
    assert_eq!(guest.read(end - 4, 4).map(<[u8]>::len), Ok(4));
    for address in [end - 3, u64::MAX - 4] {
        let error = Some(OutOfBounds { address, len: 4 });
        assert_eq!(guest.read(address, 4).err(), error);
        assert_eq!(guest.write(address, &[0; 4]).err(), error);
        assert_eq!(guest.poison(address..address + 4).err(), error);
    }
}

#[test]
fn a_value_whose_place_is_outside_the_memory_does_not_pass() {
    let (mut runner, mut function) = (sound_runner(), takes_an_int());
    let mut check = |function: &Function| runner.check(&Exercise::new(0, function.clone()).unwrap(), 0, 0);
    assert!(matches!(check(&function), Ok(None)));
    function.params[0].room = 1 << 30;
    assert!(check(&function).unwrap_err().to_string().ends_with("lie outside the memory"));
}

#[test]
fn a_missing_module_is_not_blamed_on_the_code() {
    let exercise = Exercise::new(0, takes_an_int()).unwrap();
    // A missing callee is noticed within the call, so the error has to pass through the engine.
    for (caller, callee) in [(1, 0), (0, 1)] {
        let checked = sound_runner().check(&exercise, caller, callee);
        assert_eq!(checked.err(), Some(Error::missing("module 1")));
    }
    assert!(sound_runner().watch(&exercise, 1).is_err());
}

#[test]
fn a_missing_round_is_an_error() {
    let exercise = Exercise::new(0, takes_an_int()).unwrap();
    assert_eq!(exercise.values(0).map(<[_]>::len), Ok(1));
    assert!(exercise.values(exercise.rounds.len()).is_err());
}

#[test]
fn a_wrong_number_of_wasm_values_is_an_error() {
    struct ReturnsOne;
    impl Host for ReturnsOne {
        fn call(&mut self, _: &mut Guest, _: &Import, _: &[Raw]) -> Result<Vec<Raw>, CallError> {
            Ok(vec![0])
        }
    }
    let mut runner = sound_runner();
    let arity = |given, expected| {
        Err(format_err!("internal error: {given} wasm values were given where {expected} are expected")
            .into())
    };
    assert_eq!(runner.guest().call(0, &callee_name(0), &[], None), arity(0, 1));
    let host = Rc::new(RefCell::new(ReturnsOne));
    assert_eq!(runner.guest().call(0, &caller_name(0), &[], Some(host)), arity(1, 0));
}

#[test]
fn a_pointer_that_runs_past_the_memory_is_the_callers_fault() {
    let pair = Type::tuple("Pair", [Scalar::I64.into(), Scalar::I64.into()]);
    for signature in [Signature::native([pair.clone()], None), Signature::native([], Some(pair))] {
        let function = lowered(&signature);
        let arena = arena_for(&function);
        let mut runner = runner(arena, &format!("(i32.const {})", (arena.pages << 16) - 8), "");
        let fault = runner.check(&Exercise::new(0, function).unwrap(), 0, 0);
        let Ok(Some(Fault::Trap(Trap::Other(words)))) = &fault else { panic!("{fault:?}") };
        assert!(words.starts_with("it passes a bad pointer: the 16 bytes at"), "{words}");
    }
}

#[test]
fn functions_are_merged_only_if_they_do_the_same() {
    let wasm = wat::parse_str(
        r#"(module
            (import "env" "memory" (memory 1))
            (table funcref (elem $one $two $again))
            (func $one (export "one") (result i32) (i32.const 1))
            (func $again (export "again") (result i32) (i32.const 1))
            (func $two (export "two") (result i32) (i32.const 2))
            (func (export "narrow") (param i32) (result i32) (local.get 0))
            (func (export "wide") (param i64) (result i64) (local.get 0))
            (func (export "sum") (result i32) (i32.add (call $again) (call $two)))
            (func (export "slot") (param i32) (result i32) (call_indirect (result i32) (local.get 0))))"#,
    )
    .unwrap();
    let engine = Engine::of(Backend::quickest()).unwrap();
    let module = engine.load(&wasm, Arc::new(Interface::read(&wasm).unwrap())).unwrap();
    let mut runner = PairRunner::new(&engine, arena_for(&takes_an_int()), &[Some(Arc::new(module))]).unwrap();
    let mut guest = runner.guest();
    let mut call = |name, args: &[Raw]| guest.call(0, name, args, None).unwrap()[0];

    assert_eq!(["one", "again", "two", "sum"].map(|name| call(name, &[])), [1, 1, 2, 3]);
    assert_eq!(["narrow", "wide"].map(|name| call(name, &[1 << 40 | 7])), [7, 1 << 40 | 7]);
    assert_eq!([0, 1, 2].map(|slot| call("slot", &[slot])), [1, 2, 1]);
}
