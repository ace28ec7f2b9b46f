use std::collections::HashSet;

use clap::ValueEnum;
use rstest::rstest;
use wasmtime::{Engine, Module};

use super::case::{Case, Held, Nesting, Route, TYPES, ValueSource};
use super::emit::script;
use super::exit::Exit;
use super::replay::replay;
use super::runner::version_in;
use super::script::{Home, Script};
use super::value::{ValueStream, WasmValue};
use super::{embedded, generate};
use crate::call::Backend;
use crate::model::ValueType;
use crate::shrink::{Budget, Shrink, shrink};

fn cases(seed: u64, count: u32) -> Vec<Case> {
    (0..count).flat_map(|index| generate::cases(seed, index)).collect()
}

fn named(subject: &str) -> Case {
    Case::named(subject).unwrap_or_else(|| panic!("no case is named {subject}"))
}

fn complaint(script: &Script) -> String {
    format!("{:#}", replay(Backend::Cranelift, script).unwrap_err())
}

#[test]
fn the_three_engines_are_three_back_ends() {
    let compile = |backend: Backend, wat| {
        Module::new(&Engine::new(&backend.config().unwrap()).unwrap(), wat::parse_str(wat).unwrap())
    };
    let runnable = Backend::value_variants().iter().copied().filter(|it| it.try_on_this_host().is_ok());
    let mut machine_code = HashSet::new();
    for backend in runnable {
        let module = compile(backend, "(module (func (result i32 i64) i32.const 1 i64.const 2))").unwrap();
        assert!(machine_code.insert(module.text().to_vec()), "{backend} repeats another's code");
        assert_eq!(module.engine().is_pulley(), backend == Backend::Pulley);
        let tail_call = compile(backend, "(module (func return_call 0))");
        assert_eq!(tail_call.is_err(), backend == Backend::Winch, "only Winch lacks tail calls");
    }
    assert!(machine_code.len() == 3 || !cfg!(target_arch = "x86_64"));
}

#[test]
fn an_engine_that_the_host_cannot_run_is_skipped_with_the_reason() {
    let (runners, skipped) = embedded(|_| wasmtime::bail!("no AVX")).unwrap();
    assert!(runners.is_empty());
    assert_eq!(skipped.iter().map(|it| &it.subject).collect::<Vec<_>>(), ["cranelift", "winch", "pulley"]);
    assert_eq!(skipped[1].reason, "this host cannot run it: no AVX");
}

#[rstest]
fn two_hundred_signatures_cover_every_part(#[values(0, 1, u64::MAX)] seed: u64) {
    fn distinct<T: Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> usize {
        items.collect::<HashSet<_>>().len()
    }
    let all = cases(seed, 200);
    let several = || all.iter().filter(|case| case.signature.results.len() > 1);
    assert_eq!(distinct(several().map(|case| (case.route, case.exit))), Route::ALL.len() * Exit::ALL.len());
    assert_eq!(
        distinct(several().map(|case| (case.source, case.nesting))),
        ValueSource::ALL.len() * Nesting::ALL.len()
    );
    assert_eq!(distinct(several().flat_map(|case| &case.live)), Held::ALL.len() * TYPES.len());
    assert_eq!(distinct(several().flat_map(|case| &case.dropped)), Held::ALL.len() * TYPES.len());

    let wast = script(&all[..200]).to_string();
    let instructions =
        "call call_indirect import register block loop if else br br_if br_table return v128.load";
    let words: HashSet<_> = wast.split([' ', '\n', '(', ')']).collect();
    assert!(instructions.split(' ').all(|instruction| words.contains(instruction)));
}

#[test]
fn short_lists_are_exhausted_and_long_ones_reach_forty() {
    let signatures: Vec<_> = cases(0, 3000).into_iter().map(|case| case.signature).collect();
    let sides: [Vec<_>; 2] =
        [signatures.iter().map(|it| &it.params).collect(), signatures.iter().map(|it| &it.results).collect()];
    for lists in sides {
        let up_to = |length, count: usize| {
            let first = lists.iter().take(count * Route::ALL.len());
            first.filter(|list| list.len() <= length).collect::<HashSet<_>>().len()
        };
        assert_eq!((up_to(3, 312), up_to(4, 1562)), (156, 781));
        assert_eq!(lists.iter().map(|list| list.len()).collect::<HashSet<_>>(), (0..=40).collect());
    }
}

/// What wasmtime 32's Winch got wrong, in the terms of a case.
#[test]
fn every_seed_soon_has_a_br_table_that_moves_results() {
    let fault = named("() -> (i32 i32), by br_table to an outer block, dropping (local:i32)");
    for seed in 0..100 {
        let all = cases(seed, 200);
        assert!(all.iter().any(|case| case.exit == fault.exit && case.contains(&fault)), "seed {seed}");
    }
}

#[test]
fn a_seed_decides_the_cases() {
    assert_eq!(cases(7, 20), cases(7, 20));
    assert_ne!(cases(7, 20), cases(8, 20));
}

#[test]
fn a_subject_names_one_case() {
    for case in cases(0, 100) {
        assert_eq!(Case::named(&case.to_string()), Some(case));
    }
    for subject in ["", "Word", "() -> (i31)", "() -> (), by magic", "() -> (), dropping (local:i32)"] {
        assert_eq!(Case::named(subject), None);
    }
}

#[test]
fn constants_read_back_bit_for_bit() {
    for edge_values in [false, true] {
        let values = ValueStream::of(&Case { edge_values, ..Case::default() }).list(&TYPES.repeat(200));
        for value in values {
            let wasm = wat::parse_str(format!("(module (global {} {value}))", value.ty())).unwrap();
            match value {
                WasmValue::F32(bits) => assert_eq!(f32::from_bits(bits).is_nan(), edge_values),
                WasmValue::F64(bits) => assert_eq!(f64::from_bits(bits).is_nan(), edge_values),
                WasmValue::V128(_) => {}
                WasmValue::I32(_) | WasmValue::I64(_) => continue,
            }
            assert!(wasm.strip_suffix(&[0x0b]).unwrap().ends_with(&value.bytes()), "{value}");
        }
    }
}

#[rstest]
fn one_wrong_bit_is_caught_in_any_result_or_argument(#[values(0, 1, 2, 3, 4)] route: usize) {
    let flip = |value: &mut WasmValue| match value {
        WasmValue::I32(bits) | WasmValue::F32(bits) => *bits ^= 1 << 22,
        WasmValue::I64(bits) | WasmValue::F64(bits) => *bits ^= 1 << 51,
        WasmValue::V128(bits) => *bits ^= 1 << 127,
    };
    let case = named("(i32 i64 f32 f64 v128) -> (i64 f32 f64 v128), over (loaded:i32), with edge values");
    let right = script(&[Case { route: Route::ALL[route], ..case }]);
    replay(Backend::Cranelift, &right).unwrap();
    for index in 0..5 {
        let mut wrong = right.clone();
        flip(&mut wrong.checks[0].results[index]);
        flip(&mut wrong.checks[0].callee.arguments[index].1);
        let (expected, received) = (&wrong.checks[0], &right.checks[0]);
        let (arguments, results) =
            (|it: &super::script::Assertion| it.callee.arguments[index].1, &expected.results);
        assert_eq!(
            complaint(&wrong),
            format!(
                "argument {index}: expected {}, received {}\nresult {index}: expected {}, received {}",
                arguments(expected),
                arguments(received),
                results[index],
                received.results[index]
            )
        );
    }
}

#[test]
fn embedded_calls_into_the_host_do_not_use_the_stand_in() {
    let mut script = script(&[named("(f64) -> (i32 v128), called into the host")]);
    assert!(script.to_string().contains("(register \"host\" $host)"));
    script.modules.retain(|(home, _)| *home != Home::Host);
    replay(Backend::Cranelift, &script).unwrap();
    script.checks[0].callee.results[0] = WasmValue::I32(7);
    assert!(complaint(&script).contains("received (i32.const 0x00000007)"));
}

#[test]
fn a_branch_that_goes_the_wrong_way_is_caught() {
    for exit in Exit::ALL.into_iter().filter(|exit| exit.body().contains("global.get")) {
        // Its loop would never end.
        if matches!(exit, Exit::LoopBackEdge) {
            continue;
        }
        let mut script = script(&[Case { exit, ..named("() -> (i32 f64)") }]);
        replay(Backend::Cranelift, &script).unwrap();
        let wat = &mut script.modules[0].1;
        *wat = wat.replace("$one (mut i32) (i32.const 1)", "$one (mut i32) (i32.const 0)");
        *wat = wat.replace("$zero (mut i32) (i32.const 0)", "$zero (mut i32) (i32.const 1)");
        assert!(replay(Backend::Cranelift, &script).is_err(), "{exit:?}");
    }
}

#[test]
fn failures_of_one_cause_shrink_to_one_case() {
    let fails = |case: &Case| {
        case.route == Route::Table && case.signature.params.iter().skip(2).any(|&ty| ty == ValueType::F64)
    };
    let failures: Vec<_> = cases(0, 60).into_iter().filter(fails).collect();
    let budget = Budget { width: 1, questions: 3000 };
    let shrunk =
        shrink(failures.clone(), budget, |all| Ok::<_, ()>(all.iter().map(fails).collect())).unwrap();
    let smallest = named("(i32 i32 f64) -> (), called through a table");
    assert!(shrunk.len() > 5 && shrunk.iter().all(|case| *case == smallest), "{shrunk:?}");
    assert!(cases(0, 60).iter().all(|case| case.contains(&smallest) == fails(case)));
    assert_eq!(Case::default().smaller(), []);
}

#[rstest]
#[case("wasmtime 32.0.0 (d3054950c 2025-04-22)", "32.0.0")]
#[case("v22.3.1-nightly", "22.3.1")]
#[case("wasm3 version 0.5", "0.5.0")]
#[case("unknown option", "0.0.0")]
fn a_runner_has_the_version_that_it_prints(#[case] text: &str, #[case] version: &str) {
    assert_eq!(version_in(text).to_string(), version);
}
