//! The streams of the metadata: its tables, and the heaps that their cells point into (II.24).

use std::cell::Cell;
use std::ops::Range;

use super::cursor::Cursor;
use super::schema::{Column, SCHEMA, Table, tag_bits};
use crate::assembly::Method;
use crate::model::{Result, bail, format_err};

/// Any number of rows may share one name or blob, so a small file could fill the memory. All that is decoded may
/// be this many times the size of the metadata. No assembly of .NET 10's SDK needs more than a quarter of that.
const MAX_EXPANSION: usize = 16;

pub struct Metadata<'a> {
    strings: &'a [u8],
    blobs: &'a [u8],
    guids: &'a [u8],
    /// A PDB's GUID
    pub pdb_id: Option<&'a [u8]>,
    tables: Vec<Rows<'a>>,
    /// Bytes that may still be decoded.
    allowance: Cell<usize>,
}

struct Rows<'a> {
    bytes: &'a [u8],
    count: u32,
    /// The offset of each column, and then the size of a row.
    offsets: Vec<usize>,
}

/// Rows are numbered from 1, and 0 stands for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token(pub Table, pub u32);

/// Its columns are numbered from 0, as in `schema`.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub token: Token,
    metadata: &'a Metadata<'a>,
    bytes: &'a [u8],
}

impl<'a> Metadata<'a> {
    pub fn new(root: &'a [u8]) -> Result<Metadata<'a>> {
        let mut header = Cursor::new(root, "the header of the metadata");
        if !header.take(12)?.starts_with(b"BSJB") {
            bail!("it is damaged: its metadata does not start with `BSJB`");
        }
        let version_length = header.u32()?;
        header.take(u64::from(version_length) + 2)?;
        let (mut strings, mut blobs, mut tables) = (&[][..], &[][..], None);
        let (mut guids, mut pdb_id, mut outer_counts) = (&[][..], None, vec![0; SCHEMA.len()]);
        for _ in 0..header.u16()? {
            let (offset, size, name) = (header.u32()?, header.u32()?, header.terminated()?);
            header.take(3 - name.len() as u64 % 4)?;
            let stream = Cursor::at(root, offset, "a stream of the metadata")?.take(size.into())?;
            match name {
                b"#Strings" => strings = stream,
                b"#Blob" => blobs = stream,
                b"#GUID" => guids = stream,
                // A PDB refers to the rows of its assembly, whose counts decide how wide its columns are.
                b"#Pdb" => {
                    pdb_id = stream.get(..16);
                    let mut stream = Cursor::at(stream, 24, "the stream of the PDB")?;
                    outer_counts = row_counts(stream.u64()?, &mut stream)?;
                }
                b"#~" | b"#-" => tables = Some(stream),
                _ => {}
            }
        }
        let tables = tables.ok_or_else(|| format_err!("it is damaged: its metadata has no tables"))?;
        let allowance = Cell::new(root.len().saturating_mul(MAX_EXPANSION));
        Ok(Metadata { strings, blobs, guids, pdb_id, tables: split(tables, &outer_counts)?, allowance })
    }

    pub fn count(&self, table: Table) -> u32 {
        self.tables[table as usize].count
    }

    pub fn row(&'a self, token @ Token(table, number): Token) -> Result<Row<'a>> {
        let rows = &self.tables[table as usize];
        let bytes = number.checked_sub(1).and_then(|index| rows.each().nth(index as usize));
        let missing =
            || format_err!("it is damaged: it refers to row {number} of {} in {table:?}", rows.count);
        Ok(Row { token, metadata: self, bytes: bytes.ok_or_else(missing)? })
    }

    pub fn rows(&'a self, table: Table) -> impl Iterator<Item = Row<'a>> {
        let rows = (1..).zip(self.tables[table as usize].each());
        rows.map(move |(number, bytes)| Row { token: Token(table, number), metadata: self, bytes })
    }

    pub fn blob(&self, offset: u32, what: &'static str) -> Result<Cursor<'a>> {
        let mut heap = Cursor::at(self.blobs, offset, what)?;
        let length = heap.compressed()?;
        let bytes = heap.take(length.into())?;
        self.charge(bytes.len())?;
        Ok(Cursor::new(bytes, what))
    }

    /// Counts bytes that were decoded.
    pub fn charge(&self, bytes: usize) -> Result<()> {
        let past = || {
            format_err!(
                "it has names and signatures of over {MAX_EXPANSION} times its size, which is past the limit"
            )
        };
        self.allowance.set(self.allowance.get().checked_sub(bytes).ok_or_else(past)?);
        Ok(())
    }
}

impl<'a> Rows<'a> {
    fn each(&self) -> std::slice::ChunksExact<'a, u8> {
        self.bytes.chunks_exact(self.offsets.last().copied().unwrap_or(1))
    }
}

impl<'a> Row<'a> {
    pub fn number(self, column: usize) -> u32 {
        let offsets = &self.metadata.tables[self.token.0 as usize].offsets;
        let cell = &self.bytes[offsets[column]..offsets[column + 1]];
        cell.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte))
    }

    pub fn text(self, column: usize) -> Result<&'a str> {
        let bytes = Cursor::at(self.metadata.strings, self.number(column), "a name")?.terminated()?;
        self.metadata.charge(bytes.len())?;
        str::from_utf8(bytes)
            .map_err(|_| format_err!("it is damaged: a name in {:?} is not UTF-8", self.token.0))
    }

    pub fn blob(self, column: usize, what: &'static str) -> Result<Cursor<'a>> {
        self.metadata.blob(self.number(column), what)
    }

    pub fn guid(self, column: usize) -> Option<&'a [u8]> {
        self.metadata.guids.chunks_exact(16).nth(self.number(column).checked_sub(1)? as usize)
    }

    /// The row that a column refers to.
    pub fn link(self, column: usize) -> Result<Token> {
        match SCHEMA[self.token.0 as usize].1[column] {
            Column::Index(table) => Ok(Token(table, self.number(column))),
            Column::Coded(tables) => Token::decode(tables, self.number(column)),
            _ => Err(format_err!("it has a column that refers to no table, which is not supported")),
        }
    }

    /// The rows that it owns, which end where those of the next row start.
    pub fn children(self, column: usize) -> Result<impl Iterator<Item = Row<'a>>> {
        let (Token(table, start), metadata) = (self.link(column)?, self.metadata);
        let last = metadata.count(table) + 1;
        let is_last = self.token.1 == metadata.count(self.token.0);
        let end =
            if is_last { last } else { metadata.row(Token(self.token.0, self.token.1 + 1))?.number(column) };
        let owned: Range<u32> = start..end;
        if start > end || end > last || (start == 0 && !owned.is_empty()) {
            bail!("it is damaged: the rows of {table:?} are not in the order of their owners");
        }
        Ok(owned.filter_map(move |number| metadata.row(Token(table, number)).ok()))
    }
}

impl Token {
    /// As IL and reflection write it.
    pub fn number(self) -> u32 {
        (self.0 as u32) << 24 | self.1
    }

    pub fn of_method(method: &Method) -> Token {
        Token(Table::MethodDef, method.token & 0xff_ffff)
    }

    pub fn decode(tables: &[Table], coded: u32) -> Result<Token> {
        let bits = tag_bits(tables);
        let table = tables.get((coded & ((1 << bits) - 1)) as usize);
        let table = table.ok_or_else(|| format_err!("it is damaged: an index names no table"))?;
        Ok(Token(*table, coded >> bits))
    }
}

/// `present` has a bit for each table whose count follows.
fn row_counts(present: u64, stream: &mut Cursor) -> Result<Vec<u32>> {
    if present >> SCHEMA.len() != 0 || present >> Table::Unassigned45 as u32 & 0b111 != 0 {
        bail!("it has a table that ECMA-335 does not define, which is not supported");
    }
    (0..SCHEMA.len()).map(|table| if present >> table & 1 == 1 { stream.u32() } else { Ok(0) }).collect()
}

fn split<'a>(stream: &'a [u8], outer_counts: &[u32]) -> Result<Vec<Rows<'a>>> {
    let mut stream = Cursor::at(stream, 6, "the stream of tables")?;
    let (flags, _, present, _sorted) = (stream.u8()?, stream.u8()?, stream.u64()?, stream.u64()?);
    let counts = row_counts(present, &mut stream)?;
    if [Table::FieldPtr, Table::MethodPtr, Table::ParamPtr].iter().any(|&it| counts[it as usize] > 0) {
        bail!("it has metadata laid out for Edit and Continue, which is not supported");
    }
    if flags & 0x40 != 0 {
        stream.u32()?;
    }

    let exceeds =
        |table: Table, bits: u32| counts[table as usize].max(outer_counts[table as usize]) >> bits != 0;
    let is_wide = |column: Column| match column {
        Column::U16 => false,
        Column::U32 => true,
        Column::Text => flags & 1 != 0,
        Column::Guid => flags & 2 != 0,
        Column::Blob => flags & 4 != 0,
        Column::Index(table) => exceeds(table, 16),
        Column::Coded(tables) => tables.iter().any(|&table| exceeds(table, 16 - tag_bits(tables))),
    };
    let mut tables = Vec::new();
    for (table, columns) in SCHEMA {
        let (mut offsets, mut size, count) = (vec![0], 0, counts[table as usize]);
        for &column in columns {
            size += if is_wide(column) { 4 } else { 2 };
            offsets.push(size);
        }
        tables.push(Rows { bytes: stream.take(u64::from(count) * size as u64)?, count, offsets });
    }
    Ok(tables)
}
