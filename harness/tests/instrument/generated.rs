//! Generated modules, whose tables are called through and changed at random.

use std::collections::BTreeMap;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use wasmtime::{
    Engine, Extern, Global, GlobalType, Instance, Module, Mutability, Ref, RefType, Store, TableType, Trap,
    Val, ValType,
};

use super::{NULL, OUT_OF_RANGE, UNKNOWN, both, engine, mismatch, trace};

const TYPES: usize = 4;
const FUNCTIONS: usize = 8;
const SLOTS: usize = 90;
const BASE: usize = 3;

struct Random(ChaCha8Rng);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn values(&mut self, most: usize) -> Vec<&'static str> {
        let count = self.below(most + 1);
        (0..count)
            .map(|_| ["i32", "i64", "f32", "f64", "v128", "funcref", "(ref func)"][self.below(7)])
            .collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Private,
    Exported,
    Imported,
    Written,
}

struct Table {
    access: Access,
    address: &'static str,
    /// What the active segments put in each slot.
    first: Vec<Option<usize>>,
    now: Vec<Option<usize>>,
}

#[derive(PartialEq)]
struct Signature {
    params: Vec<&'static str>,
    results: Vec<&'static str>,
}

struct Program {
    wat: String,
    /// Some are equal. Function `n` has type `n % TYPES`.
    types: Vec<Signature>,
    tables: Vec<Table>,
}

impl Signature {
    fn shown(&self) -> String {
        match self.results[..] {
            [only] => format!("({}) -> {only}", self.params.join(" ")),
            _ => format!("({}) -> ({})", self.params.join(" "), self.results.join(" ")),
        }
    }
}

/// Values that differ from each other. The floats are signalling NaNs, which must keep their bits.
fn constants(types: &[&str], seed: usize) -> String {
    let constant = |(n, &ty): (usize, &&str)| match ty {
        "f32" | "f64" => format!("({ty}.const nan:{n:#x})"),
        "v128" => format!("(v128.const i64x2 {n} {seed})"),
        "funcref" if n % 2 == 0 => "(ref.null func)".to_owned(),
        "funcref" | "(ref func)" => "(ref.func $f0)".to_owned(),
        _ => format!("({ty}.const {n})"),
    };
    (seed + 1..).zip(types).map(constant).collect()
}

/// Appends the locals from `first` on to the log in memory.
fn logged(types: &[&str], first: usize) -> String {
    let log = |(local, &ty): (usize, &&str)| match ty {
        "funcref" | "(ref func)" => format!("(i32.store (call $next) (ref.is_null (local.get {local})))"),
        _ => format!("({ty}.store (call $next) (local.get {local}))"),
    };
    (first..).zip(types).map(log).collect()
}

fn generate(random: &mut Random) -> Program {
    let mut types =
        Vec::from_iter((1..TYPES).map(|_| Signature { params: random.values(4), results: random.values(2) }));
    types.push(Signature { params: types[0].params.clone(), results: types[0].results.clone() });
    let (mut imports, mut wat, mut tables) = (String::new(), String::new(), Vec::new());
    for (ty, Signature { params, results }) in types.iter().enumerate() {
        imports +=
            &format!("(type $t{ty} (func (param {}) (result {})))", params.join(" "), results.join(" "));
    }
    for function in 0..FUNCTIONS {
        let Signature { params, results } = &types[function % TYPES];
        wat += &format!(
            r#"(func $f{function} (export "f{function}") (type {}) (i32.store (call $next) (i32.const {function})) {} {})"#,
            function % TYPES,
            logged(params, 0),
            constants(results, 10 * function)
        );
    }
    for index in 0..1 + random.below(3) {
        let access = [Access::Private, Access::Exported, Access::Imported, Access::Written][random.below(4)];
        let access = if access == Access::Imported && index > 0 { Access::Exported } else { access };
        let address = if random.one_in(3) { "i64" } else { "i32" };
        let shape = format!("{address} {SLOTS} funcref");
        match access {
            Access::Imported => imports += &format!(r#"(import "" "" (table {shape}))"#),
            Access::Exported => wat += &format!(r#"(table (export "table{index}") {shape})"#),
            _ => wat += &format!("(table {shape})"),
        }
        let first = segments(random, index, address, &mut wat);
        wat += &callers(&types, index, address, access);
        tables.push(Table { access, address, now: first.clone(), first });
    }
    let all = String::from_iter((0..FUNCTIONS).map(|function| format!(" $f{function}")));
    let wat = format!(
        r#"(module {imports} (import "" "" (global $i32 i32)) (import "" "" (global $i64 i64))
            (memory (export "memory") 1) (global $end (mut i32) (i32.const 0))
            (func $next (result i32) (global.get $end) (global.set $end (i32.add (global.get $end) (i32.const 16))))
            (elem $passive func {all}) {wat} (elem declare func $f0))"#
    );
    Program { wat, types, tables }
}

/// They may overlap, lie far apart, or start at an imported global.
fn segments(random: &mut Random, table: usize, address: &str, wat: &mut String) -> Vec<Option<usize>> {
    let mut slots = vec![None; SLOTS];
    for _ in 0..random.below(5) {
        let start = [random.below(6), random.below(6), SLOTS - 12][random.below(3)];
        let (start, offset) = match random.below(4) {
            0 => (BASE, format!("(global.get ${address})")),
            1 => (BASE + start, format!("({address}.add (global.get ${address}) ({address}.const {start}))")),
            _ => (start, format!("({address}.const {start})")),
        };
        let (has_expressions, count) = (random.one_in(2), random.below(9));
        *wat += &format!(
            "(elem (table {table}) (offset {offset}) {}",
            if has_expressions { "funcref" } else { "func" }
        );
        for slot in &mut slots[start..start + count] {
            *slot = Some(random.below(FUNCTIONS)).filter(|_| !(has_expressions && random.one_in(5)));
            *wat += &match slot {
                Some(function) if has_expressions => format!(" (ref.func $f{function})"),
                Some(function) => format!(" $f{function}"),
                None => " (ref.null func)".to_owned(),
            };
        }
        *wat += ")";
    }
    slots
}

/// The exports that call through a table, and those that write to it.
fn callers(types: &[Signature], table: usize, address: &str, access: Access) -> String {
    let narrow = if address == "i32" { "i32.wrap_i64" } else { "" };
    let (slot, mut wat) = (format!("(local.get 0) {narrow}"), String::new());
    for (ty, Signature { params, results }) in types.iter().enumerate() {
        let (arguments, listed) = (constants(params, 100 + ty), results.join(" "));
        let keep = String::from_iter((1..=results.len()).rev().map(|local| format!("(local.set {local})")));
        for call in ["call_indirect", "return_call_indirect"] {
            let name = format!("{call}_{table}_{ty}");
            wat += &format!(
                r#"(func ${name} (param i64) (result {listed}) {arguments} {slot} {call} {table} (type {ty}))
                   (func (export "{name}") (param i64) (local {listed}) (call ${name} (local.get 0)) {keep} {})"#,
                logged(results, 1)
            );
        }
    }
    if access == Access::Written {
        wat += &format!(
            r#"(func (export "init{table}") (param i64 i32) {slot} (local.get 1) (i32.const 1) table.init {table} $passive)
               (func (export "clear{table}") (param i64) {slot} (ref.null func) table.set {table})
               (func (export "grow{table}") (ref.func $f1) ({address}.const 1) table.grow {table} drop)"#
        );
    }
    wat
}

struct Running {
    store: Store<()>,
    instance: Instance,
    imported: Option<wasmtime::Table>,
}

impl Running {
    fn new(engine: &Engine, wasm: &[u8], table: &Table) -> Running {
        let mut store = Store::new(engine, ());
        let ty = match table.address {
            "i64" => TableType::new64(RefType::FUNCREF, SLOTS as u64, None),
            _ => TableType::new(RefType::FUNCREF, SLOTS as u32, None),
        };
        let imported = (table.access == Access::Imported)
            .then(|| wasmtime::Table::new(&mut store, ty, Ref::Func(None)).unwrap());
        let mut imports = Vec::from_iter(imported.map(Extern::from));
        for (ty, base) in [(ValType::I32, Val::I32(BASE as i32)), (ValType::I64, Val::I64(BASE as i64))] {
            imports
                .push(Global::new(&mut store, GlobalType::new(ty, Mutability::Const), base).unwrap().into());
        }
        let instance = Instance::new(&mut store, &Module::new(engine, wasm).unwrap(), &imports).unwrap();
        Running { store, instance, imported }
    }

    fn call(&mut self, export: &str, arguments: &[Val]) -> Option<(Trap, Vec<String>)> {
        let function = self.instance.get_func(&mut self.store, export).unwrap();
        function.call(&mut self.store, arguments, &mut []).err().map(|error| trace(&error))
    }

    /// By the host if it can, and else by the module. The slot after the last is added.
    fn set(&mut self, index: usize, table: &Table, slot: usize, function: Option<usize>) {
        let (is_added, at) = (slot == table.now.len(), Val::I64(slot as i64));
        if table.access == Access::Written {
            let trap = match function {
                _ if is_added => self.call(&format!("grow{index}"), &[]),
                Some(function) => self.call(&format!("init{index}"), &[at, Val::I32(function as i32)]),
                None => self.call(&format!("clear{index}"), &[at]),
            };
            return assert_eq!(trap, None);
        }
        let Running { store, instance, imported } = self;
        let real = instance.get_table(&mut *store, &format!("table{index}")).or(*imported).unwrap();
        real.grow(&mut *store, is_added.into(), Ref::Func(None)).unwrap();
        let function = function.and_then(|function| instance.get_func(&mut *store, &format!("f{function}")));
        real.set(store, slot as u64, Ref::Func(function)).unwrap();
    }

    fn memory(&mut self) -> Vec<u8> {
        self.instance.get_memory(&mut self.store, "memory").unwrap().data(&self.store).to_vec()
    }
}

/// The kind of a call, and the frames that its trap must add. `None` if it must not trap.
fn expected(program: &Program, table: &Table, ty: usize, slot: usize) -> (&'static str, Option<Vec<String>>) {
    let (wanted, type_of) = (&program.types[ty], |function: usize| &program.types[function % TYPES]);
    let under =
        |frame: &str| Some(vec![frame.to_owned(), format!("[wasm-abi] called as {}", wanted.shown())]);
    let Some(&now) = table.now.get(slot) else { return ("out of range", under(OUT_OF_RANGE)) };
    let first = table.first.get(slot).copied().flatten();
    let looks_right = first.is_some_and(|function| type_of(function) == wanted);
    match (now, first) {
        (Some(function), _) if type_of(function) == wanted => match first {
            None => ("sound, added", None),
            _ if looks_right => ("sound", None),
            _ => ("sound, replaced", None),
        },
        _ if looks_right && table.access != Access::Written => ("spoilt by the host", Some(Vec::new())),
        (None, _) => ("null", under(NULL)),
        (Some(_), Some(first)) if !looks_right => {
            let is_open = table.access != Access::Private;
            assert!(is_open || now == Some(first));
            let frames = mismatch(&format!("f{first}"), &type_of(first).shown(), &wanted.shown(), is_open);
            (if is_open { "mismatch, open" } else { "mismatch, private" }, Some(frames))
        }
        _ => ("mismatch, unknown", under(UNKNOWN)),
    }
}

#[test]
fn a_copy_behaves_as_its_original_and_explains_each_trap() {
    let (engine, mut kinds) = (engine(), BTreeMap::<_, u32>::new());
    for seed in 0..30 {
        let random = &mut Random(ChaCha8Rng::seed_from_u64(seed));
        let mut program = generate(random);
        let [mut original, mut copy] =
            both(&program.wat).map(|wasm| Running::new(&engine, &wasm, &program.tables[0]));
        for step in 0..250 {
            let index = random.below(program.tables.len());
            let table = &mut program.tables[index];
            let slot = [random.below(12), random.below(12), SLOTS - 12 + random.below(16)][random.below(3)];
            if random.one_in(6) && table.access != Access::Private && slot <= table.now.len() {
                let function = Some(random.below(FUNCTIONS)).filter(|_| !random.one_in(5));
                let function = if slot == table.now.len() { Some(1) } else { function };
                [&mut original, &mut copy].into_iter().for_each(|it| it.set(index, table, slot, function));
                table.now.resize(table.now.len().max(slot + 1), None);
                table.now[slot] = function;
                continue;
            }
            // The low half of a 64-bit slot may look like a good one.
            let far = if table.address == "i64" { slot + (1 << 32) } else { u32::MAX as usize - slot };
            let (ty, slot) = (random.below(TYPES), if random.one_in(20) { far } else { slot });
            let export =
                format!("{}_{index}_{ty}", ["call_indirect", "return_call_indirect"][random.below(2)]);
            let [before, after] =
                [&mut original, &mut copy].map(|it| it.call(&export, &[Val::I64(slot as i64)]));
            let (kind, frames) = expected(&program, &program.tables[index], ty, slot);
            let context = format!("seed {seed}, step {step}: {export}({slot}) is {kind}");
            assert_eq!(before.is_some(), frames.is_some(), "{context}");
            let wanted = before.zip(frames).map(|((trap, own), added)| (trap, added, own[0].clone()));
            let after = after.map(|(trap, frames)| {
                let (added, own) = frames.split_at(frames.partition_point(|it| it.starts_with("[wasm-abi]")));
                (trap, added.to_vec(), own[0].clone())
            });
            assert_eq!(after, wanted, "{context}");

            let name = if index == 0 { "wasm_abi_slot".to_owned() } else { format!("wasm_abi_slot_{index}") };
            let left = copy.instance.get_global(&mut copy.store, &name).unwrap().get(&mut copy.store);
            assert_eq!(left.i64().unwrap_or_else(|| left.unwrap_i32().cast_unsigned().into()), slot as i64);
            *kinds.entry(kind).or_default() += 1;
        }
        assert!(original.memory() == copy.memory(), "seed {seed}");
    }
    assert!(kinds.len() == 9 && kinds.values().all(|&count| count >= 10), "{kinds:#?}");
}
