//! Range lists and location lists.

use gimli::{DwLle, Reader, SectionId, Unit};

use super::{Bytes, Cursor, Patcher};
use crate::model::{Result, bail};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Ranges,
    Locations,
}

impl<'a> Patcher<'a> {
    /// Returns the section that the list is in.
    pub(super) fn list(&mut self, unit: &Unit<Bytes<'a>>, list: List, offset: usize) -> Result<SectionId> {
        let has_kinds = unit.encoding().version >= 5;
        let section = match (list, has_kinds) {
            (List::Ranges, false) => SectionId::DebugRanges,
            (List::Ranges, true) => SectionId::DebugRngLists,
            (List::Locations, false) => SectionId::DebugLoc,
            (List::Locations, true) => SectionId::DebugLocLists,
        };
        if self.patched_lists.insert((section, offset)) {
            let cursor = self.cursor(section, offset)?;
            if has_kinds { self.entries(unit, list, cursor)? } else { self.pairs(unit, list, cursor)? }
        }
        Ok(section)
    }

    /// Up to DWARF 4.
    fn pairs(&mut self, unit: &Unit<Bytes<'a>>, list: List, mut cursor: Cursor<'a>) -> Result<()> {
        let (size, mut base) = (unit.encoding().address_size, unit.low_pc);
        loop {
            let (start, start_field) = cursor.field(|it| it.read_address(size))?;
            if start.count_ones() == 8 * u32::from(size) {
                base = self.address(&mut cursor, size)?;
                continue;
            }
            let (end, end_field) = cursor.field(|it| it.read_address(size))?;
            if (start, end) == (0, 0) {
                return Ok(());
            }
            self.set(start_field, self.new_offset(base, start))?;
            self.set(end_field, self.new_offset(base, end))?;
            if list == List::Locations {
                let length = cursor.rest.read_u16()?;
                cursor.rest.skip(length.into())?;
            }
        }
    }

    /// From DWARF 5 on.
    fn entries(&mut self, unit: &Unit<Bytes<'a>>, list: List, mut cursor: Cursor<'a>) -> Result<()> {
        let (size, mut base) = (unit.encoding().address_size, unit.low_pc);
        let number = |cursor: &mut Cursor<'a>| cursor.rest.read_uleb128_u32().map(|it| it as usize);
        loop {
            let mut kind = DwLle(cursor.rest.read_u8()?);
            // Range lists have the same kinds in the same order, but for this one.
            if list == List::Ranges && kind >= gimli::DW_LLE_default_location {
                kind.0 = kind.0.saturating_add(1);
            }
            match kind {
                gimli::DW_LLE_end_of_list => return Ok(()),
                gimli::DW_LLE_base_addressx => {
                    base = self.indexed_address(unit, number(&mut cursor)?)?;
                    continue;
                }
                gimli::DW_LLE_base_address => {
                    base = self.address(&mut cursor, size)?;
                    continue;
                }
                gimli::DW_LLE_startx_endx => {
                    self.indexed_address(unit, number(&mut cursor)?)?;
                    self.indexed_address(unit, number(&mut cursor)?)?;
                }
                gimli::DW_LLE_start_end => {
                    self.address(&mut cursor, size)?;
                    self.address(&mut cursor, size)?;
                }
                gimli::DW_LLE_startx_length | gimli::DW_LLE_start_length => {
                    let start = match kind {
                        gimli::DW_LLE_start_length => self.address(&mut cursor, size)?,
                        _ => self.indexed_address(unit, number(&mut cursor)?)?,
                    };
                    let (length, field) = cursor.field(Reader::read_uleb128)?;
                    self.set_leb(field, self.new_length(start, length))?;
                }
                gimli::DW_LLE_offset_pair => {
                    for _ in 0..2 {
                        let (offset, field) = cursor.field(Reader::read_uleb128)?;
                        self.set_leb(field, self.new_offset(base, offset))?;
                    }
                }
                gimli::DW_LLE_default_location => {}
                _ => bail!("a list in {} has an entry of an unknown kind", cursor.section.name()),
            }
            if list == List::Locations {
                let length = number(&mut cursor)?;
                cursor.rest.skip(length)?;
            }
        }
    }

    /// The offsets of the lists that are reached by index.
    pub(super) fn list_tables(&mut self) -> Result<()> {
        for section in [SectionId::DebugRngLists, SectionId::DebugLocLists] {
            for (_, format, mut table) in self.contributions(section)? {
                let (_version, _sizes) = (table.rest.read_u16()?, table.rest.read_u16()?);
                let (count, base) = (table.rest.read_u32()?, table.offset());
                for _ in 0..count {
                    let (offset, field) = table.field(|it| it.read_offset(format))?;
                    self.refer(field, section, base..base.saturating_add(offset));
                }
            }
        }
        Ok(())
    }
}
