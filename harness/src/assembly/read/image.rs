//! The PE file around the metadata (II.25).

use super::cursor::Cursor;
use crate::model::{Result, bail, format_err};

/// The position of the CLI header among the data directories.
const CLI_DIRECTORY: u32 = 14;

struct PeSection {
    address: u32,
    size: u32,
    offset: u32,
}

pub fn metadata(file: &[u8]) -> Result<&[u8]> {
    match file {
        [] => bail!("it is empty"),
        [b'M', b'Z', ..] => {}
        [0, b'a', b's', b'm', ..] => bail!(
            "it is a wasm module; if it is one of Blazor's Webcil files, pass the DLL from the project's bin folder"
        ),
        [0x7f, b'E', b'L', b'F', ..] | [0xcf, 0xfa, 0xed, 0xfe, ..] => {
            bail!("it is native code, with no .NET metadata")
        }
        _ => bail!("it does not start with `MZ`, as a DLL does"),
    }
    let start = Cursor::at(file, 0x3c, "the DOS header")?.u32()?;
    let mut header = Cursor::at(file, start, "the PE header")?;
    if header.take(4)? != b"PE\0\0" {
        bail!("it is damaged: it has no PE header");
    }
    let coff = header.take(20)?;
    let (count, optional_size) = (Cursor::at(coff, 2, "")?.u16()?, Cursor::at(coff, 16, "")?.u16()?);
    let optional = header.take(optional_size.into())?;
    let sections = (0..count).map(|_| section(&mut header)).collect::<Result<Vec<_>, _>>()?;

    let needed = sections.iter().map(|it| u64::from(it.offset) + u64::from(it.size)).max().unwrap_or(0);
    if needed > file.len() as u64 {
        bail!("it is truncated: it has {} bytes, and its sections need {needed}", file.len());
    }
    let follow = |mut directory: Cursor, what| {
        let (address, size) = (directory.u32()?, directory.u32()?);
        let holder =
            sections.iter().find(|it| address.checked_sub(it.address).is_some_and(|at| at < it.size));
        let holder = holder.ok_or_else(|| format_err!("it is damaged: {what} lies in no section"))?;
        let bytes = Cursor::at(file, holder.offset, what)?.take(holder.size.into())?;
        Cursor::at(bytes, address - holder.address, what)?.take(size.into())
    };
    let cli = follow(cli_directory(optional)?, "the CLI header")?;
    follow(Cursor::at(cli, 8, "the CLI header")?, "the metadata")
}

fn section(table: &mut Cursor) -> Result<PeSection> {
    let mut header = Cursor::at(table.take(40)?, 12, "")?;
    Ok(PeSection { address: header.u32()?, size: header.u32()?, offset: header.u32()? })
}

fn cli_directory(optional: &[u8]) -> Result<Cursor<'_>> {
    let at = |offset| Cursor::at(optional, offset, "the PE header");
    let directories = match at(0)?.u16()? {
        0x10b => 96,
        0x20b => 112,
        _ => bail!("it is damaged: its PE header is of no known kind"),
    };
    let cli = directories + 8 * CLI_DIRECTORY;
    if at(directories - 4)?.u32()? <= CLI_DIRECTORY || at(cli)?.u32()? == 0 {
        bail!("it is native code, with no .NET metadata");
    }
    at(cli)
}
