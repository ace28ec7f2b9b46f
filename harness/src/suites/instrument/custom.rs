//! The custom sections that the rewrite would make wrong, other than DWARF's.

use wasm_encoder::{CustomSection, Encode, NameMap, Section};
use wasmparser::BinaryReader;

use super::additions::{Additions, encoded};
use super::checks::Checks;
use super::module::Module;
use super::rewrite::Code;
use crate::model::{Result, format_err};
use crate::wasm::FunctionNames;

/// What the added code uses. All are part of WebAssembly 2.0.
const FEATURES: [&str; 3] = ["multivalue", "mutable-globals", "reference-types"];

const FUNCTION_NAMES: u8 = 1;
/// Labels are numbered by their order in a function, which the added blocks upset.
const LABEL_NAMES: u8 = 3;

pub fn section(name: &str, data: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    CustomSection { name: name.into(), data: data.into() }.append_to(&mut bytes);
    bytes
}

/// The `name` section. A function that had no name there gains one if it makes an indirect call, or if a symbol
/// map has it. To repeat the name of every export would add several percent to a large module.
pub fn names(
    module: &Module<'_>,
    named: &[(&str, u32)],
    names: &FunctionNames<'_>,
    additions: &Additions,
) -> Result<Vec<u8>> {
    let mut is_named = vec![names.symbol_map.is_some(); module.contents.functions.len()];
    let callers =
        module.contents.bodies.iter().filter(|body| !body.sites.is_empty()).map(|body| body.function);
    for function in named.iter().map(|&(_, function)| function).chain(callers) {
        if let Some(is_named) = is_named.get_mut(function as usize) {
            *is_named = true;
        }
    }
    let mut functions = NameMap::new();
    for (function, _) in (0..).zip(is_named).filter(|&(function, is)| is && names.get(function).is_some()) {
        functions.append(function, &shortened(&names.display(function)));
    }
    for (function, name) in &additions.names {
        functions.append(*function, &shortened(name));
    }
    let functions = encoded(&functions);
    let mut subsections = vec![(FUNCTION_NAMES, &functions[..])];
    let mut reader = BinaryReader::new(module.custom_section("name").unwrap_or_default(), 0);
    while !reader.eof() {
        let (id, size) = (reader.read_u8()?, reader.read_var_u32()?);
        let data = reader.read_bytes(size as usize)?;
        if id != FUNCTION_NAMES && id != LABEL_NAMES {
            subsections.push((id, data));
        }
    }
    subsections.sort_by_key(|&(id, _)| id);
    Ok(subsections.iter().flat_map(|&(id, data)| [vec![id], encoded(data)]).flatten().collect())
}

/// A template's name can be far longer demangled, and wasmtime reads no names after one of over 100,000 bytes.
fn shortened(name: &str) -> String {
    const MAX_BYTES: usize = 4096;
    if name.len() <= MAX_BYTES {
        name.to_owned()
    } else {
        format!("{}...", &name[..name.floor_char_boundary(MAX_BYTES)])
    }
}

/// The `target_features` section, from which wasm-opt learns what a module may use.
pub fn target_features(data: &[u8]) -> Result<Vec<u8>> {
    let (mut reader, mut features) = (BinaryReader::new(data, 0), Vec::new());
    for _ in 0..reader.read_var_u32()? {
        features.push((reader.read_u8()?, reader.read_string()?));
    }
    features.retain(|(_, name)| !FEATURES.contains(name));
    features.extend(FEATURES.map(|name| (b'+', name)));
    let mut bytes = encoded(&features.len());
    for (prefix, name) in features {
        bytes.push(prefix);
        name.encode(&mut bytes);
    }
    Ok(bytes)
}

/// A `metadata.code.` section, such as the branch hints. Each of its items is at an offset in a function.
pub fn code_metadata(data: &[u8], module: &Module<'_>, code: &Code, checks: &Checks) -> Result<Vec<u8>> {
    let (mut reader, bodies) = (BinaryReader::new(data, 0), &module.contents.bodies);
    let moved = |offset: usize| code.moves.new_offset((offset - code.original.start) as u64);
    let count = reader.read_var_u32()?;
    let mut bytes = encoded(&count);
    for _ in 0..count {
        let (function, items) = (reader.read_var_u32()?, reader.read_var_u32()?);
        let body = bodies.binary_search_by_key(&function, |body| body.function);
        let body = &bodies[body.map_err(|_| format_err!("function {function} has no code"))?];
        bytes.extend([encoded(&function), encoded(&items)].concat());
        for _ in 0..items {
            let offset = body.range.start + reader.read_var_u32()? as usize;
            let site = body.sites.binary_search_by_key(&offset, |site| site.range.start);
            let check = site.map_or(0, |site| checks.around(&body.sites[site])[0].len());
            (moved(offset) - moved(body.range.start) + check as u64).encode(&mut bytes);
            let size = reader.read_var_u32()?;
            reader.read_bytes(size as usize)?.encode(&mut bytes);
        }
    }
    Ok(bytes)
}
