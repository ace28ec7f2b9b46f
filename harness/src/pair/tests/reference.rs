//! The built-in cases against `c-reference/reference.h` and `reference.c`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use rstest::rstest;
use syn::visit::Visit;
use syn::{Expr, ExprIndex, ExprLit, Lit};

use super::{CLANG, RUSTC, TARGET, c_reference, cases, clang_with, quoted};
use crate::call::{CallError, Guest, Host, PairRunner, Raw, number};
use crate::casefile::{built_in_sources, read_cases};
use crate::model::{Measures, Subject};
use crate::pair::measures::Reported;
use crate::pair::{Batch, Builds, Built, build};
use crate::probe::{Function, Lowering, MAILBOX, Probe, caller_name};
use crate::toolchain::{Job, Toolchain};
use crate::toolset::Toolset;
use crate::wasm::{Import, Interface};

/// What a reference function does to the bytes of its value.
type Model = fn(&mut [u8]);

/// A built-in case, its function in `reference.c`, and the offset and size of what is not padding.
const FUNCTIONS: [(&str, &str, usize, usize, Model); 13] = [
    ("Int128", "int128_triple", 0, 16, triple),
    ("PaddedInt128", "padded_int128_triple", 0, 16, triple),
    ("ShiftedInt128", "shifted_int128_triple", 16, 16, triple),
    ("AlignedInt128", "aligned_int128_triple", 0, 16, triple),
    ("Vector64", "vector64_scan", 0, 8, scan),
    ("Vector128", "vector128_scan", 0, 16, scan),
    ("Vector256", "vector256_scan", 0, 32, scan),
    ("Vector512", "vector512_scan", 0, 64, scan),
    ("PaddedVector128", "padded_vector128_scan", 0, 16, scan),
    ("PaddedVector256", "padded_vector256_scan", 0, 32, scan),
    ("ShiftedVector128", "shifted_vector128_scan", 16, 16, scan),
    ("AlignedVector128", "aligned_vector128_scan", 0, 16, scan),
    ("Guid", "guid_swap_bytes", 0, 16, swap_bytes),
];

fn triple(bytes: &mut [u8]) {
    let tripled = number(bytes).wrapping_mul(3);
    bytes.copy_from_slice(&tripled.to_le_bytes());
}

fn scan(bytes: &mut [u8]) {
    let mut sum = 0u32;
    for lane in bytes.chunks_mut(4) {
        sum = sum.wrapping_add(number(lane) as u32);
        lane.copy_from_slice(&sum.to_le_bytes());
    }
}

fn swap_bytes(bytes: &mut [u8]) {
    [0..4, 4..6, 6..8].into_iter().for_each(|field| bytes[field].reverse());
}

fn distinct_bytes(len: u64) -> Vec<u8> {
    (0x81..=0xff).take(len as usize).collect()
}

/// The probe of a built-in case. A declared function has no arrangement.
fn built_in(name: &str, arrangement: Option<&str>) -> Probe<'static> {
    static SUBJECTS: LazyLock<Vec<Subject>> = LazyLock::new(|| {
        built_in_sources().iter().flat_map(|source| read_cases(source, TARGET).unwrap().subjects).collect()
    });
    let subject = SUBJECTS.iter().find(|subject| subject.name == name).expect(name);
    let probes = Probe::all_of(subject, &mut Lowering::new(TARGET));
    probes
        .into_iter()
        .find(|probe| probe.call.arrangement.map(|it| it.to_string()).as_deref() == arrangement)
        .unwrap()
}

fn in_and_out(name: &str) -> Probe<'static> {
    built_in(name, Some("in and out"))
}

const GENERATED: usize = 0;
const WRITTEN: usize = 1;

/// A generated module and `reference.c` over one memory.
struct Meeting {
    functions: Vec<Function>,
    generated: Built,
    written: Arc<Interface>,
    bench: PairRunner,
}

/// Hands the caller's wasm values to an export of `reference.c`, untouched.
struct Forward(&'static str);

impl Host for Forward {
    fn call(&mut self, guest: &mut Guest, _: &Import, args: &[Raw]) -> Result<Vec<Raw>, CallError> {
        guest.call(WRITTEN, self.0, args, None)
    }
}

impl Meeting {
    fn new(probes: Vec<Probe>, toolchain: &Toolchain, opt: u8) -> Meeting {
        let (batches, _) = Batch::plan(probes, &mut Lowering::new(TARGET));
        let [batch] = batches.as_slice() else { panic!("the probes must fit one batch") };
        // The second module only makes room for `reference.c`.
        let toolset = Toolset::of(&[toolchain.clone(), CLANG.clone()]);
        let Builds { arena, mut modules } = build(batch, &toolset, opt).unwrap();
        let generated = modules.remove(GENERATED);

        let flags = format!("-fvisibility=default -Wl,--export-dynamic -I{}", quoted(&c_reference()));
        let job = Job { source: "#include <reference.c>\n", opt, data_base: arena.data_base(WRITTEN) };
        let wasm = clang_with(&flags).build(&job, tempfile::tempdir().unwrap().path()).unwrap();
        let written = Arc::new(Interface::read(&wasm).unwrap());

        let engine = toolset.engine;
        let modules = [(generated.wasm.as_ref().unwrap(), &generated.interface), (&wasm, &written)]
            .map(|(wasm, interface)| Some(Arc::new(engine.load(wasm, interface.clone()).unwrap())));
        let mut bench = PairRunner::new(&engine, arena, &modules).unwrap();
        let functions: Vec<_> = batch.entries.iter().map(|entry| entry.function.clone()).collect();
        let stacks = arena.stacks(&functions[0], 0);
        bench.guest().set_stack_pointer(GENERATED, stacks.caller.end).unwrap();
        bench.guest().set_stack_pointer(WRITTEN, stacks.callee.end).unwrap();
        Meeting { functions, generated, written, bench }
    }

    fn types_agree(&self, index: usize, function: &str) -> bool {
        let written = Some(self.written.export_type(function).expect(function));
        self.generated.import_type(index) == written && self.generated.export_type(index) == written
    }

    /// Runs a generated caller against a function of `reference.c`, and returns the result's bytes.
    fn call(&mut self, index: usize, function: &'static str, args: &[Vec<u8>]) -> Vec<u8> {
        let (places, mut guest) = (&self.functions[index], self.bench.guest());
        places.params.iter().zip(args).for_each(|(place, bytes)| guest.write(place.sent, bytes).unwrap());
        guest
            .call(GENERATED, &caller_name(index), &[], Some(Rc::new(RefCell::new(Forward(function)))))
            .unwrap();
        places
            .result
            .iter()
            .flat_map(|place| guest.read(place.seen(), place.layout.size).unwrap().to_vec())
            .collect()
    }

    /// Whether calling `function` does to the value of that row of [`FUNCTIONS`] what its model does.
    fn computes(&mut self, row: usize, function: &'static str) -> bool {
        let (.., offset, size, model) = FUNCTIONS[row];
        let mut value = distinct_bytes(self.functions[row].params[0].layout.size);
        let result = self.call(row, function, std::slice::from_ref(&value));
        model(&mut value[offset..][..size]);
        result[offset..][..size] == value[offset..][..size]
    }
}

fn meeting_of_all(toolchain: &Toolchain, opt: u8) -> Meeting {
    Meeting::new(FUNCTIONS.iter().map(|(name, ..)| in_and_out(name)).collect(), toolchain, opt)
}

fn row_of(case: &str) -> usize {
    FUNCTIONS.iter().position(|(name, ..)| *name == case).unwrap()
}

#[rstest]
fn generated_c_has_the_wasm_types_and_results_of_the_written_c(#[values(0, 2)] opt: u8) {
    let mut meeting = meeting_of_all(&CLANG, opt);
    for (row, (name, function, ..)) in FUNCTIONS.into_iter().enumerate() {
        assert!(meeting.types_agree(row, function), "{name}");
        assert!(meeting.computes(row, function), "{name}");
    }
}

#[test]
fn the_wrong_function_shows_in_its_wasm_type_or_its_result() {
    let mut meeting = meeting_of_all(&CLANG, 0);
    let padded = row_of("PaddedInt128");
    assert!(!meeting.types_agree(padded, "int128_triple"));
    assert!(!meeting.types_agree(row_of("Vector256"), "vector512_scan"));
    assert!(meeting.types_agree(padded, "shifted_int128_triple"));
    assert!(!meeting.computes(padded, "shifted_int128_triple"));
}

/// rustc's caller passes each wide vector as several `v128` parameters.
#[rstest]
fn the_mixed_call_reaches_the_written_c(#[values(&*CLANG, &*RUSTC)] toolchain: &Toolchain) {
    let mut meeting = Meeting::new(vec![built_in("mixed", None)], toolchain, 0);
    assert!(meeting.types_agree(0, "mixed"));
    let bytes = distinct_bytes(104);
    let args = [0..8, 8..24, 24..40, 40..104].map(|range| bytes[range].to_vec());
    meeting.call(0, "mixed", &args);
    let mut guest = meeting.bench.guest();
    for (variable, sent) in ["mixed_a", "mixed_b", "mixed_c", "mixed_d"].into_iter().zip(args) {
        let address = guest.address_of(WRITTEN, variable).unwrap().unwrap();
        assert_eq!(guest.read(address, sent.len() as u64).unwrap(), sent, "{variable}");
    }
}

#[test]
fn equality_reads_both_halves_through_its_pointers() {
    let cases = cases(r#"extern "C" { fn equal(a: i64, left: *const i128, right: *const i128) -> i32; }"#);
    let mut meeting = Meeting::new(Probe::all_of(&cases.subjects[0], &mut Lowering::new(TARGET)), &CLANG, 0);
    assert!(meeting.types_agree(0, "int128_equal"));
    let addresses = [MAILBOX / 4, MAILBOX / 2];
    let [left, right] = addresses.map(|address| (address as u32).to_le_bytes().to_vec());
    let args = [distinct_bytes(8), left, right];
    for (other, expected) in [(7u128, 1), (6, 0), (7 | 1 << 127, 0)] {
        meeting.bench.guest().write(addresses[0], &7u128.to_le_bytes()).unwrap();
        meeting.bench.guest().write(addresses[1], &other.to_le_bytes()).unwrap();
        assert_eq!(number(&meeting.call(0, "int128_equal", &args)), expected);
    }
}

/// The layouts that bindgen asserts, each fact in the form `["Size of T"][size_of::<T>() - 16usize]`.
#[derive(Default)]
struct Facts(BTreeMap<String, Measures>);

impl Facts {
    fn of_header(flags: &[&str]) -> Facts {
        let bindings = bindgen::builder()
            .header(c_reference().join("reference.h").to_str().unwrap())
            .clang_args(["--target=wasm32-wasip1", "-ffreestanding", "-fvisibility=default"])
            .clang_args(flags)
            .allowlist_file(r".*reference\.h")
            .generate()
            .unwrap();
        let mut facts = Facts::default();
        facts.visit_file(&syn::parse_file(&bindings.to_string()).unwrap());
        facts
    }
}

impl Visit<'_> for Facts {
    fn visit_expr_index(&mut self, fact: &ExprIndex) {
        let (Expr::Array(label), Expr::Binary(difference)) = (&*fact.expr, &*fact.index) else { return };
        let Expr::Lit(ExprLit { lit: Lit::Str(label), .. }) = &label.elems[0] else { return };
        let Expr::Lit(ExprLit { lit: Lit::Int(value), .. }) = &*difference.right else { return };
        let (label, value) = (label.value(), value.base10_parse().unwrap());
        let (what, path) = label.rsplit_once(' ').unwrap();
        let (name, field) = path.split_once("::").unwrap_or((path, ""));
        let measures =
            self.0.entry(name.to_owned()).or_insert(Measures { size: 0, align: 0, offsets: vec![] });
        match what {
            "Size of" => measures.size = value,
            "Alignment of" => measures.align = value,
            _ => measures.offsets.extend((field != "padding").then_some(value)),
        }
    }
}

/// The structs of the header that differ from our prediction, and from the generated C.
fn differing(facts: &Facts, toolchain: &Toolchain) -> [Vec<String>; 2] {
    assert_eq!(facts.0.len(), FUNCTIONS.len());
    let probe = |name: &String| match name.strip_prefix("Beside") {
        Some(held) => built_in(held, Some("beside another field")),
        None => in_and_out(name),
    };
    let mut meeting = Meeting::new(facts.0.keys().map(probe).collect(), toolchain, 0);
    let compiled = Reported::read(&mut meeting.bench.guest(), GENERATED, &meeting.generated.types, TARGET);
    [Reported::default(), compiled.unwrap().unwrap()].map(|ours| {
        let pairs = facts.0.iter().zip(&meeting.functions);
        let differing = pairs.filter(|((_, fact), function)| ours.of(&function.params[0].layout) != **fact);
        differing.map(|((name, _), _)| name.clone()).collect()
    })
}

#[test]
fn predicted_and_generated_layouts_are_those_that_bindgen_states() {
    assert_eq!(differing(&Facts::of_header(&[]), &CLANG), [[""; 0]; 2]);
}

#[test]
fn a_layout_that_differs_on_either_side_shows() {
    const FLAG: &str = "-fpack-struct=16";
    let repacked =
        ["AlignedInt128", "AlignedVector128", "BesideVector256", "BesideVector512", "PaddedVector256"];
    assert_eq!(differing(&Facts::of_header(&[FLAG]), &CLANG), [repacked; 2]);
    // Generated C aligns the struct and not its field, which packing leaves alone.
    assert_eq!(differing(&Facts::of_header(&[]), &clang_with(FLAG)), [&[], &repacked[2..]]);
}
