//! The code around each indirect call.
//!
//! ```text
//! global.set $slot
//! (if (result i32) (i32.ne (global.get $slot) (global.get $last_good))  ;; one for each call
//!   (then (global.set $last_good (call $check)))  ;; leaves whether to explain
//!   (else (i32.const 0)))
//! if (type $t)
//!   call $explained  ;; makes the same call, from under frames whose names say what is wrong
//! else
//!   (call_indirect (type $t) (global.get $slot))
//! end
//! ```
//!
//! Most calls repeat their slot, and skipping the check for those is what keeps the copy fast where an engine
//! does not inline. A sound call of a known slot stays in its caller, so it gains no frame. Only the engine ever
//! judges a call: a slot that looks wrong may have been replaced, and then the call goes through.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{BlockType, InstructionSink, RefType, ValType};
use wasmparser::types::CoreTypeId;

use super::additions::{Additions, code};
use super::module::{Call, Module, Site};
use super::tables::{Common, Table, add_tables, function_type, signature};
use crate::model::{Error, Result, bail};
use crate::wasm::FunctionNames;

/// A call of a slot that is not known is usually sound, and a tail call must not grow the stack. So only this many
/// of those are under added frames at once, and deeper ones are made directly.
const MAX_NESTING: i32 = 256;

/// The last good slot of a call that has none. No table is that large, and a call of this slot merely goes
/// unexplained.
const NO_SLOT: i32 = -7919;

/// Engines limit the number of globals, so beyond this many, calls of one kind share a last good slot.
const MAX_CACHES: usize = 50_000;

/// What the calls of one kind use.
struct Check {
    address: ValType,
    slot: u32,
    check: u32,
    explained: u32,
}

pub struct Checks {
    by_call: BTreeMap<Call, Check>,
    /// The global with the last good slot of each call, by the call's offset.
    last_good: HashMap<usize, u32>,
    /// Those that are called through.
    pub tables: Vec<Table>,
}

impl Checks {
    pub fn add(module: &Module<'_>, names: &FunctionNames<'_>, additions: &mut Additions) -> Result<Checks> {
        let calls = BTreeSet::from_iter(module.sites().map(|site| site.call));
        let indices = Vec::from_iter(BTreeSet::from_iter(calls.iter().map(|call| call.table)));
        let types = module.types.as_ref();
        if calls.iter().any(|call| types[module.type_id(call.ty)].composite_type.shared) {
            bail!(
                "it calls shared functions, of the proposal shared-everything-threads, which is not supported"
            );
        }
        let (common, tables) = add_tables(module, &indices, names, additions)?;
        let mut accepted = HashMap::<_, Vec<_>>::new();
        for (class, &ty) in (1..).zip(&common.classes) {
            module.callable_as(ty).for_each(|id| accepted.entry(id).or_default().push(class));
        }
        let mut writer = Writer { module, common: &common, accepted, additions, stash: HashMap::new() };
        let mut by_call = BTreeMap::new();
        for table in &tables {
            let should_explain = writer.should_explain(table);
            for &call in calls.iter().filter(|call| call.table == table.index) {
                let (check, explained) =
                    (writer.check(call, table, should_explain), writer.explained(call, table)?);
                by_call.insert(call, Check { address: table.address, slot: table.slot, check, explained });
            }
        }
        let (mut last_good, mut latest) = (HashMap::new(), BTreeMap::new());
        for site in module.sites() {
            if last_good.len() < MAX_CACHES {
                latest.remove(&site.call);
            }
            let add = || additions.number_global(by_call[&site.call].address, NO_SLOT);
            last_good.insert(site.range.start, *latest.entry(site.call).or_insert_with(add));
        }
        Ok(Checks { by_call, last_good, tables })
    }

    /// What goes before a call's own instruction, and what after it.
    pub fn around(&self, site: &Site) -> [Vec<u8>; 2] {
        let Check { address, slot, check, explained } = self.by_call[&site.call];
        let last_good = self.last_good[&site.range.start];
        let before = code(|code| {
            code.global_set(slot).global_get(slot).global_get(last_good);
            if address == ValType::I64 {
                code.i64_ne()
            } else {
                code.i32_ne()
            };
            code.if_(BlockType::Result(ValType::I32)).call(check).global_set(last_good);
            code.else_().i32_const(0).end().if_(BlockType::FunctionType(site.call.ty));
            // A plain call keeps the caller in the trace, but would also keep its handlers in force.
            if site.leaves_handler {
                code.return_call(explained)
            } else {
                code.call(explained)
            };
            code.else_().global_get(slot);
        });
        [before, code(|code| _ = if site.call.is_tail { code.end().return_() } else { code.end() })]
    }
}

struct Writer<'a> {
    module: &'a Module<'a>,
    common: &'a Common,
    /// For each type of call, the classes of the functions that satisfy it.
    accepted: HashMap<CoreTypeId, Vec<i32>>,
    additions: &'a mut Additions,
    /// The globals that carry values past the frames, which have no parameters, by type and position.
    stash: HashMap<(ValType, usize), u32>,
}

impl Writer<'_> {
    fn accepted(&self, call: Call) -> impl Iterator<Item = i32> {
        self.accepted.get(&self.module.type_id(call.ty)).into_iter().flatten().copied()
    }

    /// Leaves whether the class in a local is known, and not accepted.
    fn is_mismatch(&self, call: Call, class: u32, code: &mut InstructionSink<'_>) {
        code.local_get(class).i32_const(0).i32_ne();
        for accepted in self.accepted(call) {
            code.local_get(class).i32_const(accepted).i32_ne().i32_and();
        }
    }

    /// Whether a mismatch counts towards [`MAX_NESTING`].
    fn may_loop(&self, call: Call) -> bool {
        call.is_tail && self.module.is_open(call.table)
    }

    /// A function that says whether to explain a call that is not known to be a mismatch.
    fn should_explain(&mut self, table: &Table) -> u32 {
        let body = code(|code| {
            code.global_get(self.common.nesting).i32_const(MAX_NESTING).i32_lt_u();
            table.is_out_of_range(code);
            code.i32_or().if_(BlockType::Result(ValType::I32)).i32_const(1).else_();
            table.is_null(code);
            code.end();
        });
        let ty = self.additions.function_type(&[], &[ValType::I32]);
        self.additions.function("check", ty, &[], &body)
    }

    /// A function that returns whether to explain the call, and then the slot if it is good.
    fn check(&mut self, call: Call, table: &Table, should_explain: u32) -> u32 {
        let (class, mut body) = (0, table.class.clone());
        let code = &mut InstructionSink::new(&mut body);
        code.local_set(class);
        if !self.module.contents.written_tables.contains(&table.index) {
            for accepted in self.accepted(call) {
                code.local_get(class).i32_const(accepted).i32_eq();
                code.if_(BlockType::Empty).i32_const(0).global_get(table.slot).return_().end();
            }
        }
        code.call(should_explain);
        if !self.may_loop(call) {
            self.is_mismatch(call, class, code);
            code.i32_or();
        }
        if table.address == ValType::I64 {
            code.i64_const(NO_SLOT.into())
        } else {
            code.i32_const(NO_SLOT)
        };
        let ty = self.additions.function_type(&[], &[ValType::I32, table.address]);
        self.additions.function("check", ty, &[ValType::I32], &body)
    }

    fn explained(&mut self, call: Call, table: &Table) -> Result<u32> {
        let Common { nothing, definitions, callee_frame, top_frame, nesting, .. } = *self.common;
        let ty = function_type(self.module, call.ty)?;
        let ([save_arguments, load_arguments], [save_results, load_results]) =
            (self.stashing(ty.params())?, self.stashing(ty.results())?);
        let count = ty.params().len() as u32;
        let (class, outer_nesting) = (count, count + 1);
        let arguments = code(|code| (0..count).for_each(|local| _ = code.local_get(local)));
        let real_call = code(|code| _ = code.global_get(table.slot).call_indirect(table.index, call.ty));
        let nest = code(|code| _ = code.local_get(outer_nesting).i32_const(1).i32_add().global_set(nesting));

        let verdict = match self.module.is_open(table.index) {
            true => "bad indirect call, unless the slot was replaced",
            false => "bad indirect call",
        };
        let top = self.additions.function(
            verdict,
            nothing,
            &[],
            &[&load_arguments[..], &real_call, &save_results].concat(),
        );
        let top = self.additions.place([top]);
        let words = "indirect call to another module, or to a slot that was set later";
        let unknown = self.additions.function(words, call.ty, &[], &[&arguments[..], &real_call].concat());

        let body = [
            &code(|code| {
                table.is_out_of_range(code);
                code.if_(BlockType::Empty).call(table.out_of_range).end();
                table.is_null(code);
                code.if_(BlockType::Empty).call(table.null).end();
                code.global_get(nesting).local_set(outer_nesting);
            })[..],
            &arguments,
            &table.class,
            &code(|code| {
                self.is_mismatch(call, class, code.local_set(class));
                code.if_(BlockType::FunctionType(call.ty));
            }),
            if self.may_loop(call) { &nest } else { &[] },
            &save_arguments,
            &table.position,
            &code(|code| {
                code.i32_const(table.callees).i32_add().global_set(callee_frame);
                code.i32_const(top).global_set(top_frame);
                code.local_get(class)
                    .i32_const(definitions)
                    .i32_add()
                    .call_indirect(self.additions.table, nothing);
            }),
            &load_results,
            &code(|code| _ = code.else_()),
            &nest,
            // Restoring the count, and not subtracting from it, makes up for calls that ended in an exception.
            &code(|code| _ = code.call(unknown).end().local_get(outer_nesting).global_set(nesting)),
        ]
        .concat();
        let frame = format!("called as {}", signature(self.module, call.ty)?);
        Ok(self.additions.function(&frame, call.ty, &[ValType::I32; 2], &body))
    }

    /// Instructions that move values from the operand stack to globals, and ones that move them back.
    fn stashing(&mut self, types: &[wasmparser::ValType]) -> Result<[Vec<u8>; 2]> {
        let (mut globals, mut load) = (Vec::new(), Vec::new());
        let load_code = &mut InstructionSink::new(&mut load);
        for (position, &ty) in types.iter().enumerate() {
            let ty = RoundtripReencoder.val_type(ty).map_err(Error::internal)?;
            let stored =
                if let ValType::Ref(it) = ty { ValType::Ref(RefType { nullable: true, ..it }) } else { ty };
            let global =
                *self.stash.entry((stored, position)).or_insert_with(|| self.additions.global(stored));
            globals.push(global);
            load_code.global_get(global);
            if stored != ty {
                load_code.ref_as_non_null();
            }
            // A reference that stayed here would keep its object alive.
            if let ValType::Ref(reference) = ty {
                load_code.ref_null(reference.heap_type).global_set(global);
            }
        }
        Ok([code(|code| globals.iter().rev().for_each(|&global| _ = code.global_set(global))), load])
    }
}
