//! The faults of the older dialects, shown by running.

use std::sync::Arc;

use super::{CLANG, TARGET, cases, mismatch, run};
use crate::call::{Arena, CallError, Engine, Guest, Host, PairRunner, Raw, number};
use crate::encoding::{Dialect, Frame, Raised, compiler};
use crate::model::{Shape, Signature};
use crate::probe::{Function, Role};
use crate::process::quote;
use crate::suites::encode::thunk::hosts::{COMPILED, THUNKS, shared};
use crate::suites::encode::thunk::library::export_name;
use crate::suites::encode::thunk::{Library, Thunk};
use crate::toolchain::{Job, Toolchain};
use crate::wasm::{Import, Interface};

/// `Halves` has the layout of `i128`, but every dialect passes it by pointer.
const COMPARISONS: &str = r#"
    #[repr(C)] struct Guid { a: u32, b: u16, c: u16, d: [u8; 8] }
    #[repr(C, align(16))] struct Halves(u64, u64);
    extern "C" {
        fn guids(leading: i64, left: Guid, right: Guid) -> i32;
        fn integers(leading: i64, left: i128, right: i128) -> i32;
        fn halves(leading: i64, left: Halves, right: Halves) -> i32;
    }"#;

const SOURCE: &str = "#include <reference.c>
int32_t int128_equal_by_value(int64_t leading, Int128 left, Int128 right) {
    return int128_equal(leading, &left, &right);
}
";

const VALUE: u128 = 0x0102_0304_0506_0708_1112_1314_1516_1718;

/// Makes an export of `reference.c` the target of a thunk.
struct Reference(&'static str);

impl Host for Reference {
    fn call(&mut self, guest: &mut Guest, _: &Import, args: &[Raw]) -> Result<Vec<Raw>, CallError> {
        guest.call(COMPILED, self.0, args, None)
    }
}

struct Experiment {
    library: Library,
    dialect: Dialect,
}

fn signature(name: &str) -> Signature {
    let subject = cases(COMPARISONS).subjects.into_iter().find(|subject| subject.name == name).unwrap();
    let Shape::Function(signature) = subject.shape else { panic!("{name} is no function") };
    signature
}

impl Experiment {
    fn with_guid_met_first(dialect: Dialect) -> Experiment {
        let mut experiment = Experiment { library: Library::default(), dialect };
        experiment.thunks_of("guids");
        experiment
    }

    fn thunks_of(&mut self, name: &str) -> usize {
        let string = compiler::encode(&signature(name), TARGET, self.dialect).unwrap();
        self.library.add(&string, &Raised::parse(&string, TARGET).unwrap())
    }

    /// What `target` says of two values, through the thunk for `name`, in the area that `name` really has.
    fn says_equal(&mut self, name: &str, target: &'static str, values: [u128; 2]) -> bool {
        let thunk = export_name(Thunk::AreaToCall, self.thunks_of(name));
        let arena = Arena::new([].into_iter(), 1, 0);
        let include = quote(concat!(env!("CARGO_MANIFEST_DIR"), "/c-reference"));
        let command = format!("{} -fvisibility=default -Wl,--export-dynamic -I{include}", CLANG.command());
        let job = Job { source: SOURCE, opt: 0, data_base: arena.data_base(COMPILED) };
        let scratch = tempfile::tempdir().unwrap();
        let wasm = Toolchain::from_command(&command).unwrap().build(&job, scratch.path()).unwrap();
        let interface = Arc::new(Interface::read(&wasm).unwrap());
        assert_eq!(interface.export_type(target), Some(&self.library.plans.last().unwrap().ty));

        let engine = Engine::of(crate::call::Backend::quickest()).unwrap();
        let modules = [engine.load(&wasm, interface), self.library.load(&engine)];
        let mut modules =
            PairRunner::new(&engine, arena, &modules.map(|it| Some(Arc::new(it.unwrap())))).unwrap();
        let (mut guest, stacks) = (modules.guest(), arena.stacks(&Function::EMPTY, 0));
        let (area, result) = (stacks.caller.start, arena.result_buffer(16));
        let offsets = Frame::of(&signature(name), TARGET).unwrap().offsets();
        guest.write(area + offsets[1], &values[0].to_le_bytes()).unwrap();
        guest.write(area + offsets[2], &values[1].to_le_bytes()).unwrap();
        guest.set_stack_pointer(COMPILED, stacks.callee.end).unwrap();
        guest
            .call(THUNKS, &thunk, &[0, area.into(), result.into()], Some(shared(Reference(target))))
            .unwrap();
        match number(guest.read(result, 4).unwrap()) {
            answer @ (0 | 1) => answer == 1,
            other => panic!("{target} returned {other:#x}"),
        }
    }
}

#[test]
fn under_size_only_equal_int128_values_differ() {
    let mut experiment = Experiment::with_guid_met_first(Dialect::SizeOnly);
    assert_eq!(experiment.thunks_of("integers"), experiment.thunks_of("guids"));
    assert!(!experiment.says_equal("integers", "int128_equal", [VALUE; 2]));
    // The same thunk and the same function, in the frame that the thunk was made for.
    assert!(experiment.says_equal("guids", "int128_equal", [VALUE; 2]));
}

#[test]
fn under_aligned_int128_values_compare_rightly() {
    for (name, target) in [("integers", "int128_equal_by_value"), ("halves", "int128_equal")] {
        let mut experiment = Experiment::with_guid_met_first(Dialect::Aligned);
        assert!(experiment.says_equal(name, target, [VALUE; 2]));
        assert!(!experiment.says_equal(name, target, [VALUE, VALUE ^ 1 << 127]));
    }
}

#[test]
fn under_multi_slot_two_int128_are_read_eight_bytes_off() {
    let text =
        r#"#[repr(C)] struct Two(i128, i128); extern "managed" { fn f(a: i64, x: Two, p: *mut i32); }"#;
    let (thunk, wrong) = mismatch(run(text, Dialect::MultiSlot, |_| {}));
    assert_eq!((thunk, wrong.role), (Thunk::AreaToCall, Role::Argument(1)));
    assert_eq!(wrong.received[8..], wrong.sent.bytes[..24]);
    assert!(run(text, Dialect::Aligned, |_| {}).is_none());
}
