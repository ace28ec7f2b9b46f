//! Moving the code addresses in DWARF.
//!
//! The sections are patched, and not converted, so all that is not an address stays as its producer wrote it.

mod lines;
mod lists;
mod units;

use std::collections::HashSet;
use std::ops::Range;

use gimli::{Dwarf, EndianSlice, Format, LittleEndian, Reader, SectionId, Unit};

use super::edits::{Edits, Moves};
use crate::model::{Error, Result, format_err};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// The sections that hold code addresses, or offsets into one that may grow.
const PATCHED: [SectionId; 10] = [
    SectionId::DebugInfo,
    SectionId::DebugTypes,
    SectionId::DebugAddr,
    SectionId::DebugAranges,
    SectionId::DebugLine,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugLoc,
    SectionId::DebugLocLists,
    SectionId::DebugMacro,
];

pub struct Moved<'a> {
    /// All of DWARF's sections, by name.
    pub sections: Vec<(&'a str, Vec<u8>)>,
    /// Whether a unit continues in a `.dwo` file.
    pub is_split: bool,
}

pub fn moved<'a>(sections: &[(&'a str, &'a [u8])], moves: &Moves) -> Result<Moved<'a>> {
    let data =
        |id: SectionId| sections.iter().find(|(name, _)| *name == id.name()).map_or(&[][..], |it| it.1);
    let dwarf = Dwarf::load(|id| Ok::<_, Error>(Bytes::new(data(id), LittleEndian)))?;
    let mut patcher = Patcher {
        dwarf: &dwarf,
        moves,
        sections: PATCHED.map(|id| (id, Bytes::new(data(id), LittleEndian), Edits::of(data(id)))),
        references: Vec::new(),
        patched_lists: HashSet::new(),
    };
    let (mut units, mut type_units, mut is_split) = (dwarf.units(), dwarf.type_units(), false);
    while let Some(header) = units.next()? {
        is_split |= patcher.unit(SectionId::DebugInfo, header)?.dwo_id.is_some();
    }
    while let Some(header) = type_units.next()? {
        patcher.unit(SectionId::DebugTypes, header)?;
    }
    patcher.address_ranges()?;
    patcher.line_programs()?;
    patcher.list_tables()?;
    patcher.follow_growth()?;
    let mut patched = Vec::from_iter(patcher.sections.map(|(id, _, edits)| (id.name(), edits.finish())));
    let sections = sections.iter().map(|&(name, data)| match patched.iter().position(|it| it.0 == name) {
        Some(position) => (name, patched.swap_remove(position).1),
        None => (name, data.to_vec()),
    });
    Ok(Moved { sections: sections.collect(), is_split })
}

pub fn is_section(name: &str) -> bool {
    name.starts_with(".debug_")
}

/// A linker gives the code that it discarded the address 0, or one of the highest.
fn is_live(address: u64) -> bool {
    (1..1 << 31).contains(&address)
}

/// Some bytes of a section.
#[derive(Clone)]
struct Field(SectionId, Range<usize>);

/// A field that holds the distance between two offsets of a section that may grow.
struct Reference {
    field: Field,
    section: SectionId,
    span: Range<usize>,
}

struct Patcher<'a> {
    dwarf: &'a Dwarf<Bytes<'a>>,
    /// Of the code.
    moves: &'a Moves,
    sections: [(SectionId, Bytes<'a>, Edits); PATCHED.len()],
    references: Vec<Reference>,
    patched_lists: HashSet<(SectionId, usize)>,
}

/// A reader that knows where it is in its section.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    section: SectionId,
    whole: Bytes<'a>,
    rest: Bytes<'a>,
}

impl<'a> Cursor<'a> {
    fn offset(&self) -> usize {
        self.rest.offset_from(self.whole)
    }

    fn field<T>(&mut self, read: impl FnOnce(&mut Bytes<'a>) -> gimli::Result<T>) -> Result<(T, Field)> {
        let start = self.offset();
        Ok((read(&mut self.rest)?, Field(self.section, start..self.offset())))
    }
}

impl<'a> Patcher<'a> {
    fn new_address(&self, address: u64) -> u64 {
        if is_live(address) { self.moves.new_offset(address) } else { address }
    }

    /// A base of 0 makes an offset an address.
    fn new_offset(&self, base: u64, offset: u64) -> u64 {
        match base.checked_add(offset) {
            Some(address) if is_live(address) => self.new_address(address) - self.new_address(base),
            _ => offset,
        }
    }

    fn new_length(&self, start: u64, length: u64) -> u64 {
        if is_live(start) { self.new_offset(start, length) } else { length }
    }

    fn position(id: SectionId) -> Result<usize> {
        PATCHED.iter().position(|&it| it == id).ok_or_else(|| Error::missing(id.name()))
    }

    fn edits(&mut self, id: SectionId) -> Result<&mut Edits> {
        Ok(&mut self.sections[Self::position(id)?].2)
    }

    fn cursor(&self, section: SectionId, offset: usize) -> Result<Cursor<'a>> {
        let whole = self.sections[Self::position(section)?].1;
        let mut rest = whole;
        rest.skip(offset)?;
        Ok(Cursor { section, whole, rest })
    }

    fn set(&mut self, Field(section, bytes): Field, value: u64) -> Result<()> {
        let at = bytes.start;
        let is_set = self.edits(section)?.set_fixed(bytes, value);
        is_set.ok_or_else(|| format_err!("{value} does not fit the field at {at:#x} of {}", section.name()))
    }

    fn set_leb(&mut self, Field(section, bytes): Field, value: u64) -> Result<usize> {
        Ok(self.edits(section)?.set_leb(bytes, value))
    }

    /// Moves the address that is next, and returns what it was.
    fn address(&mut self, cursor: &mut Cursor<'a>, size: u8) -> Result<u64> {
        let (address, field) = cursor.field(|it| it.read_address(size))?;
        self.set(field, self.new_address(address))?;
        Ok(address)
    }

    /// The same, for an entry of `.debug_addr`. Those of data are never asked for.
    fn indexed_address(&mut self, unit: &Unit<Bytes<'a>>, index: usize) -> Result<u64> {
        let size = unit.encoding().address_size;
        let offset = unit.addr_base.0.saturating_add(index.saturating_mul(size.into()));
        self.address(&mut self.cursor(SectionId::DebugAddr, offset)?, size)
    }

    fn refer(&mut self, field: Field, section: SectionId, span: Range<usize>) {
        self.references.push(Reference { field, section, span });
    }

    /// Each part of a section that starts with its own length: where it starts, and what follows the length.
    fn contributions(&mut self, section: SectionId) -> Result<Vec<(usize, Format, Cursor<'a>)>> {
        let (mut cursor, mut all) = (self.cursor(section, 0)?, Vec::new());
        while !cursor.rest.is_empty() {
            let ((length, format), Field(_, bytes)) = cursor.field(Reader::read_initial_length)?;
            let rest = cursor.rest.split(length)?;
            let field = Field(section, bytes.end - usize::from(format.word_size())..bytes.end);
            self.refer(field, section, bytes.end..cursor.offset());
            all.push((bytes.start, format, Cursor { rest, ..cursor }));
        }
        Ok(all)
    }

    fn address_ranges(&mut self) -> Result<()> {
        for (start, format, mut set) in self.contributions(SectionId::DebugAranges)? {
            let (_version, _unit) = (set.rest.read_u16()?, set.rest.read_offset(format)?);
            let (size, _segment_size) = (set.rest.read_address_size()?, set.rest.read_u8()?);
            let header = set.offset() - start;
            set.rest.skip(header.next_multiple_of(2 * usize::from(size)) - header)?;
            while !set.rest.is_empty() {
                let address = self.address(&mut set, size)?;
                let (length, field) = set.field(|it| it.read_address(size))?;
                self.set(field, self.new_length(address, length))?;
            }
        }
        Ok(())
    }

    fn follow_growth(&mut self) -> Result<()> {
        let moves = self.sections.each_ref().map(|(_, _, edits)| edits.moves());
        for Reference { field, section, span } in std::mem::take(&mut self.references) {
            let [start, end] = [span.start, span.end].map(|it| it as u64);
            let moves = &moves[Self::position(section)?];
            self.set(field, moves.new_offset(end) - moves.new_offset(start))?;
        }
        Ok(())
    }
}

impl From<gimli::Error> for Error {
    fn from(error: gimli::Error) -> Error {
        Error::new(error)
    }
}
