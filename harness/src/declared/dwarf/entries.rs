//! The debugging information entries of a file, with the attributes that describe types.

use std::collections::HashMap;

use gimli::{AttributeValue, DwAte, DwTag, EndianSlice, LittleEndian, Operation, UnitRef};

use super::DwarfError;

type Slice<'a> = EndianSlice<'a, LittleEndian>;

/// In the order of their offsets, by which they refer to each other.
pub struct Entries {
    entries: Vec<Entry>,
    pub pointer_size: u64,
}

#[derive(Debug, Default)]
pub struct Entry {
    pub offset: usize,
    pub tag: Option<DwTag>,
    pub name: String,
    /// `None` is `void`.
    pub ty: Option<usize>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub size: Option<u64>,
    pub align: Option<u64>,
    pub encoding: Option<DwAte>,
    /// Of a member.
    pub bit_offset: u64,
    pub bit_size: Option<u64>,
    /// Of an array's dimension.
    pub count: u64,
    /// Of an enumerator, or the discriminant of a variant.
    pub value: Option<i128>,
    pub address: Option<u64>,
    pub is_declaration: bool,
    pub is_prototyped: bool,
    pub is_vector: bool,
    pub is_scoped_enum: bool,
    pub has_own_convention: bool,
    pub is_passed_by_address: bool,
    /// Of a base class, whose offset is then known only at run time.
    pub is_virtual: bool,
    /// Of a class with virtual functions or virtual bases, be they its own or inherited.
    pub has_vtable: bool,
}

impl Entries {
    pub fn read(sections: &HashMap<&str, &[u8]>) -> Result<Entries, DwarfError> {
        let section = |id: gimli::SectionId| {
            Ok::<_, gimli::Error>(Slice::new(
                sections.get(id.name()).copied().unwrap_or_default(),
                LittleEndian,
            ))
        };
        let dwarf = gimli::Dwarf::load(section)?;
        let mut all = Entries { entries: Vec::new(), pointer_size: 0 };
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            all.pointer_size = unit.header.address_size().into();
            let (mut cursor, mut ancestors) = (unit.entries(), Vec::<usize>::new());
            while let Some(raw) = cursor.next_dfs()? {
                let mut entry = Entry::read(unit.unit_ref(&dwarf), raw)?;
                ancestors.truncate(raw.depth().unsigned_abs());
                if let Some(&parent) = ancestors.last() {
                    let index = all.entries.len();
                    entry.parent = Some(all.entries[parent].offset);
                    all.entries[parent].children.push(index);
                }
                ancestors.push(all.entries.len());
                all.entries.push(entry);
            }
        }
        Ok(all)
    }

    pub fn at(&self, offset: usize) -> Result<&Entry, DwarfError> {
        let index = self.entries.binary_search_by_key(&offset, |entry| entry.offset);
        index.map(|index| &self.entries[index]).map_err(|_| DwarfError::Dangling(offset))
    }

    pub fn with_tag(&self, tag: DwTag) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.tag == Some(tag))
    }

    pub fn children<'a>(&'a self, parent: &'a Entry, tag: DwTag) -> impl Iterator<Item = &'a Entry> {
        parent.children.iter().map(|&index| &self.entries[index]).filter(move |entry| entry.tag == Some(tag))
    }
}

impl Entry {
    fn read<'a>(
        unit: UnitRef<Slice<'a>>,
        raw: &gimli::DebuggingInformationEntry<Slice<'a>>,
    ) -> Result<Entry, DwarfError> {
        let in_section = |offset: gimli::UnitOffset| offset.to_unit_section_offset(&unit.header).0;
        let mut entry = Entry { offset: in_section(raw.offset()), tag: Some(raw.tag()), ..Entry::default() };
        for attribute in raw.attrs() {
            let unknown =
                || DwarfError::Unknown(format!("{} has the form {}", attribute.name(), attribute.form()));
            let number = || attribute.udata_value().ok_or_else(unknown);
            match (attribute.name(), attribute.value()) {
                (gimli::DW_AT_name, name) => {
                    entry.name = unit.attr_string(name)?.to_string_lossy().into_owned()
                }
                (gimli::DW_AT_type, AttributeValue::UnitRef(offset)) => entry.ty = Some(in_section(offset)),
                (gimli::DW_AT_type, AttributeValue::DebugInfoRef(offset)) => entry.ty = Some(offset.0),
                // DWARF 2's way of placing a bitfield must not be mistaken for no offset at all.
                (gimli::DW_AT_type | gimli::DW_AT_bit_offset, _) => return Err(unknown()),
                (gimli::DW_AT_byte_size, _) => entry.size = Some(number()?),
                (gimli::DW_AT_alignment, _) => entry.align = Some(number()?),
                (gimli::DW_AT_encoding, AttributeValue::Encoding(encoding)) => {
                    entry.encoding = Some(encoding)
                }
                (gimli::DW_AT_data_member_location, AttributeValue::Exprloc(_)) => entry.is_virtual = true,
                (gimli::DW_AT_data_member_location, _) => entry.bit_offset = number()?.saturating_mul(8),
                (gimli::DW_AT_data_bit_offset, _) => entry.bit_offset = number()?,
                (gimli::DW_AT_bit_size, _) => entry.bit_size = Some(number()?),
                // A variable length is a reference, and counts as none.
                (gimli::DW_AT_count, count) => entry.count = count.udata_value().unwrap_or(0),
                (gimli::DW_AT_const_value | gimli::DW_AT_discr_value, value) => {
                    entry.value = constant(&value)
                }
                (gimli::DW_AT_location, AttributeValue::Exprloc(expression)) => {
                    let mut operations = expression.operations(unit.encoding());
                    while let Some(operation) = operations.next()? {
                        match operation {
                            Operation::Address { address } => entry.address = Some(address),
                            Operation::AddressIndex { index } => entry.address = Some(unit.address(index)?),
                            _ => {}
                        }
                    }
                }
                (gimli::DW_AT_containing_type, _) => {
                    entry.has_vtable = raw.tag() != gimli::DW_TAG_ptr_to_member_type
                }
                (gimli::DW_AT_declaration, _) => entry.is_declaration = true,
                (gimli::DW_AT_prototyped, _) => entry.is_prototyped = true,
                (gimli::DW_AT_GNU_vector, _) => entry.is_vector = true,
                (gimli::DW_AT_enum_class, _) => entry.is_scoped_enum = true,
                (gimli::DW_AT_calling_convention, AttributeValue::CallingConvention(convention)) => {
                    entry.has_own_convention = convention.0 >= gimli::DW_CC_lo_user.0;
                    entry.is_passed_by_address = convention == gimli::DW_CC_pass_by_reference;
                }
                _ => {}
            }
        }
        Ok(entry)
    }
}

fn constant(value: &AttributeValue<Slice>) -> Option<i128> {
    match value {
        AttributeValue::Sdata(value) => Some((*value).into()),
        AttributeValue::Block(bytes) => Some(crate::call::number(bytes.slice()).cast_signed()),
        other => other.udata_value().map(i128::from),
    }
}
