//! Line programs.

use gimli::{DebugLineOffset, DwLne, DwLns, Reader, SectionId};

use super::{Cursor, Patcher};
use crate::model::{Result, bail};
use crate::suites::instrument::additions::encoded;

impl Patcher<'_> {
    /// Wherever a row's address has moved further than that of the row before, one more advance goes before it.
    pub(super) fn line_programs(&mut self) -> Result<()> {
        for (start, _, mut cursor) in self.contributions(SectionId::DebugLine)? {
            // Only `DW_LNE_set_address` holds an address, and it gives its own size.
            let program = self.dwarf.debug_line.program(DebugLineOffset(start), 4, None, None)?;
            let header = program.header();
            if (header.minimum_instruction_length(), header.maximum_operations_per_instruction()) != (1, 1) {
                bail!("the line program at {start:#x} does not count in bytes");
            }
            let advance_of = |opcode: u8| u64::from((opcode - header.opcode_base()) / header.line_range());
            cursor.rest = header.raw_program_buf();
            let (mut first, mut distance, mut added) = (0, 0_u64, 0);
            while !cursor.rest.is_empty() {
                let (offset, opcode) = (cursor.offset(), cursor.rest.read_u8()?);
                let (advance, is_row) = match DwLns(opcode) {
                    DwLns(0) => {
                        let length = cursor.rest.read_uleb128_u32()?;
                        let mut operands = Cursor { rest: cursor.rest.split(length as usize)?, ..cursor };
                        let extended = DwLne(operands.rest.read_u8()?);
                        if extended == gimli::DW_LNE_set_address {
                            let size = u8::try_from(operands.rest.len()).unwrap_or(u8::MAX);
                            (first, distance, added) = (self.address(&mut operands, size)?, 0, 0);
                        }
                        (0, extended == gimli::DW_LNE_end_sequence)
                    }
                    _ if opcode >= header.opcode_base() => (advance_of(opcode), true),
                    gimli::DW_LNS_copy => (0, true),
                    gimli::DW_LNS_advance_pc => (cursor.rest.read_uleb128()?, false),
                    gimli::DW_LNS_fixed_advance_pc => (cursor.rest.read_u16()?.into(), false),
                    gimli::DW_LNS_const_add_pc => (advance_of(u8::MAX), false),
                    _ => {
                        let operands = header.standard_opcode_lengths().get(usize::from(opcode) - 1);
                        for _ in 0..operands.copied().unwrap_or(0) {
                            cursor.rest.skip_leb128()?;
                        }
                        (0, false)
                    }
                };
                distance = distance.saturating_add(advance);
                let growth = self.new_length(first, distance) - distance;
                if is_row && growth > added {
                    let advance = [&[gimli::DW_LNS_advance_pc.0][..], &encoded(&(growth - added))].concat();
                    self.edits(SectionId::DebugLine)?.insert(offset, advance);
                    added = growth;
                }
                // The only extended opcode that makes a row ends its sequence.
                if is_row && opcode == 0 {
                    (first, distance, added) = (0, 0, 0);
                }
            }
        }
        Ok(())
    }
}
