//! Putting the copy's standard sections together. What does not change is copied byte for byte.

use std::collections::HashMap;
use std::ops::Range;

use wasm_encoder::{Encode, SectionId};
use wasmparser::BinaryReader;

use super::additions::{Additions, encoded};
use super::checks::Checks;
use super::edits::{Edits, Moves};
use super::module::Module;
use crate::model::{Error, Result};

/// The order of the sections, which is not that of their ids.
const ORDER: [SectionId; 13] = [
    SectionId::Type,
    SectionId::Import,
    SectionId::Function,
    SectionId::Table,
    SectionId::Memory,
    SectionId::Tag,
    SectionId::Global,
    SectionId::Export,
    SectionId::Start,
    SectionId::Element,
    SectionId::DataCount,
    SectionId::Code,
    SectionId::Data,
];

/// The copy's code section.
pub struct Code {
    data: Vec<u8>,
    /// Where the original's is in its file. DWARF counts from its start.
    pub original: Range<usize>,
    /// Within the section. A call's offset leads to the start of its check, so that the two share a source line.
    pub moves: Moves,
}

impl Code {
    pub fn rewrite(module: &Module<'_>, checks: &Checks, additions: &Additions) -> Result<Code> {
        let section = module.contents.sections.iter().find(|section| section.id == SectionId::Code as u8);
        let original = section.ok_or_else(|| Error::missing("the code section"))?.data.clone();
        let within = |range: &Range<usize>| range.start - original.start..range.end - original.start;
        let bytes = &module.wasm[original.clone()];
        let (mut edits, (count, entries)) = (Edits::of(bytes), split_count(bytes)?);
        let [.., (_, added)] = additions.sections();
        let (added_count, added) = split_count(split_count(&added)?.1)?;
        let mut end = bytes.len() - entries.len();
        edits.set_leb(0..end, count + added_count);
        for body in &module.contents.bodies {
            let (range, mut growth) = (within(&body.range), 0);
            for site in &body.sites {
                let (call, [before, after]) = (within(&site.range), checks.around(site));
                growth += edits.replace(call.clone(), [&before[..], &bytes[call], &after].concat());
            }
            if growth > 0 {
                edits.set_leb(end..range.start, (range.len() + growth) as u64);
            }
            end = range.end;
        }
        let (moves, mut data) = (edits.moves(), edits.finish());
        data.extend(added);
        Ok(Code { data, original, moves })
    }
}

pub struct Assembled {
    pub wasm: Vec<u8>,
    /// Where the data of its code section starts.
    pub code_start: usize,
}

/// `replaced` has what takes the place of a custom section, by its offset. `after_standard` goes before those
/// at the end.
pub fn assemble(
    module: &Module<'_>,
    additions: &Additions,
    code: &Code,
    after_standard: &[u8],
    replaced: &HashMap<usize, Vec<u8>>,
) -> Result<Assembled> {
    let rank = |id: u8| ORDER.iter().position(|&it| it as u8 == id);
    let sections = &module.contents.sections;
    let last_standard = sections.iter().rposition(|section| section.name.is_none());
    let mut added = additions.sections().into_iter().map(|(id, bytes)| (id as u8, bytes)).peekable();
    let (mut wasm, mut code_start) = (wasm_encoder::Module::HEADER.to_vec(), 0);
    for (position, section) in sections.iter().enumerate() {
        if section.name.is_some() {
            wasm.extend(
                replaced.get(&section.whole.start).map_or(&module.wasm[section.whole.clone()], Vec::as_slice),
            );
            continue;
        }
        while let Some((id, missing)) = added.next_if(|&(id, _)| rank(id) < rank(section.id)) {
            wasm.push(id);
            wasm.extend(missing);
        }
        match added.next_if(|&(id, _)| id == section.id) {
            Some((id, _)) if id == SectionId::Code as u8 => {
                wasm.push(id);
                code.data.encode(&mut wasm);
                code_start = wasm.len() - code.data.len();
            }
            Some((id, more)) => {
                wasm.push(id);
                joined(&module.wasm[section.data.clone()], split_count(&more)?.1)?.encode(&mut wasm);
            }
            None => wasm.extend(&module.wasm[section.whole.clone()]),
        }
        if Some(position) == last_standard {
            wasm.extend(after_standard);
        }
    }
    Ok(Assembled { wasm, code_start })
}

/// One vector with the entries of two.
fn joined(first: &[u8], second: &[u8]) -> Result<Vec<u8>> {
    let ((count, entries), (more_count, more)) = (split_count(first)?, split_count(second)?);
    Ok([&encoded(&(count + more_count)), entries, more].concat())
}

/// A leading LEB128, and the rest.
fn split_count(bytes: &[u8]) -> Result<(u64, &[u8])> {
    let mut reader = BinaryReader::new(bytes, 0);
    Ok((reader.read_var_u32()?.into(), &bytes[reader.current_position()..]))
}
