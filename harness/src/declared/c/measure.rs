//! What clang makes of a header's items.

use std::collections::{BTreeMap, HashMap};

use super::mentions::mentions;
use super::{Header, cpp, names};
use crate::declared::DeclaredError;
use crate::declared::dwarf::DebugInfo;
use crate::declared::front_end::{FrontEnd, Measured, Measurement, Unmeasured};
use crate::declared::graph::{Kind, Node, TypeId, Types};
use crate::declared::outline::{Insertion, Outline};
use crate::declared::survey::{ask, variable};
use crate::toolchain::Toolchain;

/// They come after the user's flags, and undo those that would put the types elsewhere.
const OBJECT_WITH_TYPES: [&str; 7] = [
    "-c",
    "-g",
    "-gdwarf-4",
    "-fstandalone-debug",
    "-fno-lto",
    "-gno-split-dwarf",
    "-fno-debug-types-section",
];

pub fn run(header: &Header, wanted: &[usize]) -> Result<Measured, DeclaredError> {
    let (clang, mut outline) = (header.toolchain.with_flags(OBJECT_WITH_TYPES), header.outline.clone());
    let unreadable = DeclaredError::debug_info(&clang);
    let questions = wanted.iter().map(|&key| (key, question(header, key))).collect();
    let answers = match header.is_cpp {
        true => cpp::survey(header, &clang, &mut outline, questions)?,
        false => ask(&clang, &mut outline, questions)?,
    };
    let is_stand_in = |name: &str| header.stand_in.as_ref().is_some_and(|it| it.names.contains(name));
    let info = DebugInfo::with_stand_ins(&answers.object, &is_stand_in).map_err(&unreadable)?;

    let mut items = HashMap::new();
    let language = header.language();
    for &key in wanted {
        let item = &header.items.list[key];
        let measurement = match answers.refused.get(&key) {
            Some(message) if item.is_constant() => {
                Err(Unmeasured::Skipped(format!("in {language} it is not a constant: {message}")))
            }
            Some(message) => Err(Unmeasured::Skipped(format!("{language} cannot use it: {message}"))),
            None if item.is_constant() => {
                let found = info.variable(key, &item.name).map_err(&unreadable)?;
                let value =
                    found.address.and_then(|address| info.data.value(info.types.get(found.ty), address));
                Ok(Measurement { ty: found.ty, value })
            }
            None => Ok(Measurement { ty: info.pointee(key, &item.name).map_err(&unreadable)?, value: None }),
        };
        items.insert(key, measurement);
    }
    let DebugInfo { mut types, declarations, .. } = info;
    names::name(&mut types, &declarations, header.is_cpp);
    if header.is_cpp {
        cpp::translate(&mut types);
        if !cpp::returns_this(&answers.object).map_err(|error| DeclaredError::survey(&clang, error))? {
            let structors = items.iter_mut().filter(|(key, _)| header.items.operands[**key].may_return_this);
            for Measurement { ty, .. } in structors.flat_map(|(_, measurement)| measurement) {
                *ty = cpp::without_result(&mut types, *ty);
            }
        }
    }
    align(&mut types, header, &clang, &mut outline)?;
    // A constant that is made from libc's gets a type of its own, which says so.
    for &key in
        wanted.iter().filter(|&&key| header.stand_in.is_some() && header.items.list[key].is_constant())
    {
        let mentions = mentions(&outline.text_with(&question(header, key)));
        if let Some(Ok(Measurement { ty, .. })) = items.get_mut(&key)
            && mentions.iter().any(|name| is_stand_in(name))
        {
            *ty = types.add(Node { is_stand_in: true, ..types.get(*ty).node().clone() });
        }
    }
    Ok(Measured { types, items, outline })
}

fn question(header: &Header, key: usize) -> Insertion {
    let (operand, variable) = (&header.items.operands[key].text, variable(key));
    match header.items.list[key].is_constant() {
        true if header.is_cpp => header.using(key, cpp::constant(&variable, operand)),
        true => header.using(key, format!("__typeof__(({operand})) {variable} = {operand};\n")),
        false => header.using(key, format!("__typeof__({operand}) *{variable};\n")),
    }
}

/// clang's debug information has an alignment only where one was written, so the others are asked for.
fn align(
    types: &mut Types,
    header: &Header,
    clang: &Toolchain,
    outline: &mut Outline,
) -> Result<(), DeclaredError> {
    let ids: Vec<TypeId> = types.ids().collect();
    let question = |&id: &TypeId| {
        let ty = types.get(id);
        let is_wanted = ty.is_record() || matches!(ty.kind(), Kind::Array { is_vector: true, .. });
        let spelling = ty.node().spelling.as_ref().filter(|_| is_wanted)?;
        let text = format!("char {}[_Alignof({spelling})];\n", variable(id.index()));
        Some((id.index(), header.after_declarations(text)))
    };
    let questions: BTreeMap<_, _> = ids.iter().filter_map(question).collect();
    if questions.is_empty() {
        return Ok(());
    }
    let asked: Vec<usize> = questions.keys().copied().collect();
    let answers = ask(clang, outline, questions)?;
    let info = DebugInfo::read(&answers.object).map_err(DeclaredError::debug_info(clang))?;
    for key in asked {
        let node = types.node_mut(ids[key]);
        match answers.refused.contains_key(&key) {
            // A struct that is defined in a parameter list cannot be named outside it.
            true => node.spelling = None,
            false => {
                let array = info.variable(key, &node.name).map_err(DeclaredError::debug_info(clang))?;
                node.align = Some(info.types.get(array.ty).size());
            }
        }
    }
    Ok(())
}
