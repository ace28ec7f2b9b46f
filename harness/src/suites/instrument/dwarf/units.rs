//! The attributes of a unit's entries.

use gimli::{AttributeValue, Reader, SectionId, Unit, UnitHeader};

use super::lists::List;
use super::{Bytes, Field, Patcher};
use crate::model::{Result, bail};

type Value<'a> = AttributeValue<Bytes<'a>>;

impl<'a> Patcher<'a> {
    pub(super) fn unit(
        &mut self,
        section: SectionId,
        header: UnitHeader<Bytes<'a>>,
    ) -> Result<Unit<Bytes<'a>>> {
        let unit = self.dwarf.unit(header)?;
        let (start, mut entries) = (unit.header.offset().0, unit.entries_raw(None)?);
        while !entries.is_empty() {
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            let (mut low_pc, mut length) = (None, None);
            for &specification in abbreviation.attributes() {
                let before = entries.next_offset().0;
                let attribute = entries.read_attribute(specification)?;
                let field = Field(section, start + before..start + entries.next_offset().0);
                let address = self.attribute(&unit, attribute.value(), field.clone())?;
                match attribute.name() {
                    gimli::DW_AT_low_pc => low_pc = address,
                    gimli::DW_AT_high_pc => {
                        length = attribute.udata_value().zip(Some((specification.form(), field)))
                    }
                    _ => {}
                }
            }
            let Some((low_pc, (length, (form, field)))) = low_pc.zip(length) else { continue };
            let length = self.new_length(low_pc, length);
            if form != gimli::DW_FORM_udata {
                self.set(field, length)?;
            } else if self.set_leb(field, length)? > 0 {
                bail!("the length of the code at {low_pc:#x} outgrows its field");
            }
        }
        Ok(unit)
    }

    /// Returns the address that it holds, if any.
    fn attribute(&mut self, unit: &Unit<Bytes<'a>>, value: Value<'a>, field: Field) -> Result<Option<u64>> {
        let (list, offset, is_indexed) = match value {
            Value::Addr(address) => {
                return self.set(field, self.new_address(address)).map(|()| Some(address));
            }
            Value::DebugAddrIndex(index) => return self.indexed_address(unit, index.0).map(Some),
            Value::RangeListsRef(offset) => (List::Ranges, offset.0, false),
            Value::LocationListsRef(offset) => (List::Locations, offset.0, false),
            Value::DebugRngListsIndex(index) => {
                (List::Ranges, self.dwarf.ranges_offset(unit, index)?.0, true)
            }
            Value::DebugLocListsIndex(index) => {
                (List::Locations, self.dwarf.locations_offset(unit, index)?.0, true)
            }
            _ => return self.section_offset(unit, value, field).map(|()| None),
        };
        let section = self.list(unit, list, offset)?;
        if !is_indexed {
            self.refer(field, section, 0..offset);
        }
        Ok(None)
    }

    fn section_offset(&mut self, unit: &Unit<Bytes<'a>>, value: Value<'a>, field: Field) -> Result<()> {
        const HAS_LINE_OFFSET: u8 = 2;
        match value {
            Value::DebugLineRef(offset) => self.refer(field, SectionId::DebugLine, 0..offset.0),
            Value::DebugRngListsBase(base) if unit.encoding().version >= 5 => {
                self.refer(field, SectionId::DebugRngLists, 0..base.0);
            }
            Value::DebugLocListsBase(base) => self.refer(field, SectionId::DebugLocLists, 0..base.0),
            Value::DebugMacroRef(offset) => {
                let mut header = self.cursor(SectionId::DebugMacro, offset.0)?;
                let (_version, flags) = (header.rest.read_u16()?, header.rest.read_u8()?);
                if flags & HAS_LINE_OFFSET != 0 {
                    let (offset, field) = header.field(|it| it.read_offset(unit.encoding().format))?;
                    self.refer(field, SectionId::DebugLine, 0..offset);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
