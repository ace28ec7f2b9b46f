//! What clang makes of a header's items.

use std::collections::{BTreeMap, HashMap};

use super::Header;
use super::mentions::mentions;
use crate::declared::DeclaredError;
use crate::declared::dwarf::{DebugInfo, Declaration};
use crate::declared::front_end::{Measured, Measurement, Unmeasured};
use crate::declared::graph::{Kind, Node, Record, Ty, TypeId, Types};
use crate::declared::outline::{Insertion, Outline};
use crate::declared::survey::{ask, variable};
use crate::model::Scalar;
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

/// Levels of pointers and arrays that a type's name shows.
const MAX_NAME_DEPTH: usize = 8;

pub fn run(header: &Header, wanted: &[usize]) -> Result<Measured, DeclaredError> {
    let (clang, mut outline) = (header.toolchain.with_flags(OBJECT_WITH_TYPES), header.outline.clone());
    let unreadable = DeclaredError::debug_info(&clang);
    let answers =
        ask(&clang, &mut outline, wanted.iter().map(|&key| (key, question(header, key))).collect())?;
    let is_stand_in = |name: &str| header.stand_in.as_ref().is_some_and(|it| it.names.contains(name));
    let info = DebugInfo::with_stand_ins(&answers.object, &is_stand_in).map_err(&unreadable)?;

    let mut items = HashMap::new();
    for &key in wanted {
        let item = &header.items.list[key];
        let measurement = match answers.refused.get(&key) {
            Some(message) if item.is_constant() => {
                Err(Unmeasured::Skipped(format!("in C it is not a constant: {message}")))
            }
            Some(message) => Err(Unmeasured::Skipped(format!("C cannot use it: {message}"))),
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
    name(&mut types, &declarations);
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
        Some((id.index(), Insertion { after: header.last_declaration, text, mentions: mentions(spelling) }))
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

fn name(types: &mut Types, declarations: &[Declaration]) {
    for id in types.ids() {
        let spelling = spelling(types.get(id), declarations);
        let name = derived_name(types.get(id), declarations, MAX_NAME_DEPTH);
        let node = types.node_mut(id);
        (node.name, node.spelling) = (name.unwrap_or_default(), spelling);
    }
    // An unnamed struct is spelled through the field that has it as its type.
    let mut pending: Vec<TypeId> = types.ids().filter(|&id| types.get(id).is_record()).collect();
    while let Some(owner) = pending.pop() {
        let Some(outer) = types.get(owner).node().spelling.clone() else { continue };
        for field in types.get(owner).fields() {
            let (mut ty, mut path) = (types.get(field.ty), format!("(({outer} *)0)->{}", field.name));
            while let Some(inner) = ty.element().or(ty.pointee()).filter(|_| path.len() < 4096) {
                (ty, path) = (inner, path + "[0]");
            }
            if ty.is_record() && ty.node().spelling.is_none() {
                let id = ty.id;
                types.node_mut(id).spelling = Some(format!("__typeof__({path})"));
                pending.push(id);
            }
        }
    }
}

fn spelling(ty: Ty, declarations: &[Declaration]) -> Option<String> {
    let Declaration { name, typedef, .. } = &declarations[ty.id.index()];
    let tagged = |keyword: &str| (!name.is_empty()).then(|| format!("{keyword} {name}"));
    let own = match ty.kind() {
        // What it points to has no bearing on how it is passed.
        Kind::Pointer(_) => Some("void *".to_owned()),
        Kind::Void => Some("void".to_owned()),
        Kind::Record(Record { is_union, .. }) => tagged(if *is_union { "union" } else { "struct" }),
        Kind::Incomplete => tagged("struct"),
        Kind::Enum(_) => tagged("enum"),
        Kind::Storage if name.contains("nullptr") => Some("__typeof__(nullptr)".to_owned()),
        Kind::Scalar(_) | Kind::Storage => {
            Some(name.clone()).filter(|it| !it.is_empty() && !it.ends_with("_BitInt") && it != "complex")
        }
        Kind::Array { element, is_vector: false, .. } if !name.is_empty() => Some(format!(
            "{} _Complex",
            match ty.to(*element).scalar()? {
                Scalar::F32 => "float",
                Scalar::F64 => "double",
                Scalar::F128 => "long double",
                Scalar::I8 => "char",
                Scalar::I16 => "short",
                Scalar::I32 => "int",
                _ => "long long",
            }
        )),
        _ => None,
    };
    own.or_else(|| typedef.clone()).or_else(|| match ty.kind() {
        Kind::Array { element, is_vector: true, .. } => Some(format!(
            "{} __attribute__((vector_size({})))",
            spelling(ty.to(*element), declarations)?,
            ty.size()
        )),
        Kind::Enum(_) => Some(format!(
            "{} __attribute__((mode({})))",
            if ty.scalar()?.is_signed() { "int" } else { "unsigned" },
            mode(ty.size())?
        )),
        _ => None,
    })
}

/// GCC's name for an integer of that size.
fn mode(size: u64) -> Option<&'static str> {
    [(1, "QI"), (2, "HI"), (4, "SI"), (8, "DI")]
        .into_iter()
        .find(|(bytes, _)| *bytes == size)
        .map(|(_, mode)| mode)
}

fn derived_name(ty: Ty, declarations: &[Declaration], depth: usize) -> Option<String> {
    let inner = |id: TypeId| derived_name(ty.to(id), declarations, depth.checked_sub(1)?);
    let Declaration { name, typedef, .. } = &declarations[ty.id.index()];
    match ty.kind() {
        Kind::Pointer(pointer) if ty.to(pointer.target).prototype().is_some() => typedef.clone(),
        Kind::Pointer(pointer) => Some(format!("{} *", inner(pointer.target)?).replace("* *", "**")),
        Kind::Array { element, len, is_vector: false } if name.is_empty() => {
            let element = inner(*element)?;
            let (base, dimensions) = element.split_at(element.find('[').unwrap_or(element.len()));
            Some(format!("{base}[{}]{dimensions}", if *len == 0 { String::new() } else { len.to_string() }))
        }
        Kind::Enum(_) if name.is_empty() => typedef.clone(),
        Kind::Scalar(scalar) if typedef.is_some() && !scalar.is_float() => typedef.clone(),
        _ => spelling(ty, declarations),
    }
}
