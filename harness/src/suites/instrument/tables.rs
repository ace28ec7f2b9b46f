//! The code that knows what each slot of a table was given.
//!
//! Linear memory belongs to the program, so the added table serves as the array. For each known slot it holds a
//! function that returns a number for the slot's type, and one that is named after the slot's function.

use std::collections::HashMap;

use wasm_encoder::{InstructionSink, ValType};
use wasmparser::FuncType;

use super::additions::{Additions, code};
use super::module::Module;
use super::slots::{self, Run};
use crate::model::{Error, Result};
use crate::suites::diff::cause::type_text;
use crate::wasm::FunctionNames;

/// What the code for all tables shares.
pub struct Common {
    /// The type `() -> ()`.
    pub nothing: u32,
    /// The type `() -> i32`.
    number: u32,
    /// A type index for each type that a slot has. Its *class* is its position here plus one, and 0 is the class
    /// of a slot that is not known.
    pub classes: Vec<u32>,
    /// Where the frames "defined as" start in the added table, by class.
    pub definitions: i32,
    /// The global that tells "defined as" which frame to call.
    pub callee_frame: u32,
    /// The global that tells that frame which to call in turn.
    pub top_frame: u32,
    /// The global that counts the explained calls that are under way and may well be sound.
    pub nesting: u32,
}

/// The added code for one table.
pub struct Table {
    pub index: u32,
    /// The type of a slot.
    pub address: ValType,
    /// The global that holds the slot of the latest call.
    pub slot: u32,
    /// Functions that trap as a call of such a slot does.
    pub null: u32,
    pub out_of_range: u32,
    /// Where the frames that name callees start in the added table, by position.
    pub callees: i32,
    /// Instructions that leave the position of the slot among the known ones, counted from 1, or else 0.
    pub position: Vec<u8>,
    /// Instructions that leave its class.
    pub class: Vec<u8>,
}

pub fn add_tables(
    module: &Module<'_>,
    indices: &[u32],
    names: &FunctionNames<'_>,
    additions: &mut Additions,
) -> Result<(Common, Vec<Table>)> {
    let runs = indices.iter().map(|&table| slots::runs(module, table)).collect::<Result<Vec<_>>>()?;
    let type_of = |function: u32| module.contents.functions[function as usize];
    let (mut classes, mut class_of) = (Vec::new(), HashMap::new());
    for &function in runs.iter().flatten().flat_map(|run| &run.functions).flatten() {
        class_of.entry(module.type_id(type_of(function))).or_insert_with(|| {
            classes.push(type_of(function));
            classes.len()
        });
    }
    let common = Common::add(module, classes, additions)?;
    let numbers = Vec::from_iter((0..=common.classes.len() as i32).map(|class| {
        additions.function("check", common.number, &[], &code(|code| _ = code.i32_const(class)))
    }));

    let (mut tables, mut frames) = (Vec::new(), HashMap::new());
    let call_top = common.call_frame(common.top_frame, additions);
    for (&index, runs) in indices.iter().zip(&runs) {
        let known = || std::iter::once(&None).chain(runs.iter().flat_map(|run| &run.functions));
        let class = |function: &Option<u32>| function.map_or(0, |it| class_of[&module.type_id(type_of(it))]);
        let classes = additions.place(known().map(|function| numbers[class(function)]));
        // Wasm cannot compare two functions, so nothing can tell whether such a slot still holds its first.
        let words = if module.is_open(index) { "probably to" } else { "to" };
        let callees = Vec::from_iter(known().map(|function| {
            // The frame of a slot that is not known is never called.
            let Some(function) = *function else { return numbers[0] };
            *frames.entry((words, function)).or_insert_with(|| {
                additions.function(
                    &format!("{words} {}", names.display(function)),
                    common.nothing,
                    &[],
                    &call_top,
                )
            })
        }));
        let callees = additions.place(callees);

        let address = if module.types.as_ref().table_at(index).table64 { ValType::I64 } else { ValType::I32 };
        let slot = additions.global(address);
        let trap = code(|code| _ = code.global_get(slot).call_indirect(index, common.nothing).unreachable());
        let [null, out_of_range] = ["null", "out of range"].map(|fault| {
            additions.function(
                &format!("bad indirect call: the pointer is {fault}"),
                common.nothing,
                &[],
                &trap,
            )
        });
        let mut position = position(runs, slot, address);
        if runs.len() > 1 {
            let search = additions.function("check", common.number, &[], &position);
            position = code(|code| _ = code.call(search));
        }
        let look_up =
            code(|code| _ = code.i32_const(classes).i32_add().call_indirect(additions.table, common.number));
        let class = [&position[..], &look_up].concat();
        tables.push(Table { index, address, slot, null, out_of_range, callees, position, class });
    }
    Ok((common, tables))
}

impl Common {
    fn add(module: &Module<'_>, classes: Vec<u32>, additions: &mut Additions) -> Result<Common> {
        let [callee_frame, top_frame, nesting] = [(); 3].map(|()| additions.global(ValType::I32));
        let (nothing, number) =
            (additions.function_type(&[], &[]), additions.function_type(&[], &[ValType::I32]));
        let mut common =
            Common { nothing, number, classes, definitions: 0, callee_frame, top_frame, nesting };
        let (call_callee, mut frames) = (common.call_frame(callee_frame, additions), Vec::new());
        for &ty in &common.classes {
            frames.push(additions.function(
                &format!("defined as {}", signature(module, ty)?),
                nothing,
                &[],
                &call_callee,
            ));
        }
        common.definitions = additions.place(frames) - 1;
        Ok(common)
    }

    fn call_frame(&self, global: u32, additions: &Additions) -> Vec<u8> {
        code(|code| _ = code.global_get(global).call_indirect(additions.table, self.nothing))
    }
}

impl Table {
    pub fn is_out_of_range(&self, code: &mut InstructionSink<'_>) {
        code.global_get(self.slot).table_size(self.index);
        if self.address == ValType::I64 {
            code.i64_ge_u()
        } else {
            code.i32_ge_u()
        };
    }

    pub fn is_null(&self, code: &mut InstructionSink<'_>) {
        code.global_get(self.slot).table_get(self.index).ref_is_null();
    }
}

/// It has no branch, which would be one more to predict in every call.
fn position(runs: &[Run<'_>], slot: u32, address: ValType) -> Vec<u8> {
    let (mut bytes, mut first) = (code(|code| _ = code.i32_const(0)), 1);
    for run in runs {
        let length = run.functions.len() as i32;
        let [subtract, narrow, is_past_end] = match address {
            ValType::I64 => [
                code(|code| _ = code.i64_sub()),
                code(|code| _ = code.i32_wrap_i64()),
                code(|code| _ = code.i64_const(length.into()).i64_ge_u()),
            ],
            _ => [
                code(|code| _ = code.i32_sub()),
                Vec::new(),
                code(|code| _ = code.i32_const(length).i32_ge_u()),
            ],
        };
        let distance = [&code(|code| _ = code.global_get(slot)), run.offset, &subtract].concat();
        let add_first = code(|code| _ = code.i32_const(first).i32_add());
        bytes.extend([&distance[..], &narrow, &add_first, &distance, &is_past_end].concat());
        InstructionSink::new(&mut bytes).select();
        first += length;
    }
    bytes
}

pub fn function_type<'m>(module: &'m Module<'_>, ty: u32) -> Result<&'m FuncType> {
    let found = module.contents.function_types.get(ty as usize).and_then(Option::as_ref);
    found.ok_or_else(|| Error::missing(format_args!("function type {ty}")))
}

/// Such as `(i32 i32) -> i32`. With GC, types that read alike may differ, so those also show their index.
pub fn signature(module: &Module<'_>, ty: u32) -> Result<String> {
    let text = type_text(function_type(module, ty)?);
    let (types, id) = (module.types.as_ref(), module.type_id(ty));
    let is_plain = types[id].is_final
        && types.supertype_of(id).is_none()
        && types.rec_group_elements(types.rec_group_id_of(id)).len() == 1;
    Ok(if is_plain { text } else { format!("{text}, type {ty}") })
}
