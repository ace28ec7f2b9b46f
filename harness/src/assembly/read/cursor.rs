//! Reading bytes that may end too soon.

use crate::model::{Error, Result, bail, format_err};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub rest: &'a [u8],
    /// What an error calls the bytes.
    what: &'static str,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], what: &'static str) -> Cursor<'a> {
        Cursor { rest: bytes, what }
    }

    pub fn at(bytes: &'a [u8], offset: u32, what: &'static str) -> Result<Cursor<'a>> {
        let mut cursor = Cursor::new(bytes, what);
        cursor.take(offset.into())?;
        Ok(cursor)
    }

    pub fn take(&mut self, count: u64) -> Result<&'a [u8]> {
        let halves = usize::try_from(count).ok().and_then(|count| self.rest.split_at_checked(count));
        let (taken, rest) = halves.ok_or_else(|| self.cut_short())?;
        self.rest = rest;
        Ok(taken)
    }

    /// The bytes before the next zero.
    pub fn terminated(&mut self) -> Result<&'a [u8]> {
        let length = self.rest.iter().position(|&byte| byte == 0).ok_or_else(|| self.cut_short())?;
        Ok(&self.take(length as u64 + 1)?[..length])
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// A big-endian number of one, two or four bytes, whose first bits give its length (II.23.2).
    pub fn compressed(&mut self) -> Result<u32> {
        let first = self.u8()?;
        let (high, more) = match first.leading_ones() {
            0 => (first, 0),
            1 => (first & 0x3f, 1),
            2 => (first & 0x1f, 3),
            _ => bail!("it is damaged: {} holds a number that is not valid", self.what),
        };
        Ok(self.take(more)?.iter().fold(high.into(), |number, &byte| number << 8 | u32::from(byte)))
    }

    /// A string with its length before it, as attributes have them. `null` is read as empty.
    pub fn string(&mut self) -> Result<&'a str> {
        let length =
            if self.rest.first() == Some(&0xff) { self.u8().map(|_| 0)? } else { self.compressed()? };
        str::from_utf8(self.take(length.into())?)
            .map_err(|_| format_err!("it is damaged: {} holds a string that is not UTF-8", self.what))
    }

    fn cut_short(&self) -> Error {
        format_err!("it is truncated or damaged: {} is cut short", self.what)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(|| self.cut_short())?;
        self.rest = rest;
        Ok(*taken)
    }
}
