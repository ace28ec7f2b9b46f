//! The PE file around the metadata (II.25).

use super::cursor::Cursor;
use crate::model::{Result, bail, format_err};

// Positions among the data directories.
const DEBUG_DIRECTORY: u32 = 6;
const CLI_DIRECTORY: u32 = 14;

const DEBUG_ENTRY_SIZE: usize = 28;
const CODE_VIEW: u32 = 2;
const EMBEDDED_PDB: u32 = 17;

pub struct Image<'a> {
    file: &'a [u8],
    optional_header: &'a [u8],
    sections: Vec<PeSection>,
}

struct PeSection {
    address: u32,
    size: u32,
    offset: u32,
}

/// Whether a file is a library or a program with no managed code.
pub fn is_native(file: &[u8]) -> bool {
    matches!(file, [0x7f, b'E', b'L', b'F', ..] | [0xcf, 0xfa, 0xed, 0xfe, ..])
        || Image::of_any_code(file).is_ok_and(|image| matches!(image.directory(CLI_DIRECTORY), Ok(None)))
}

impl<'a> Image<'a> {
    pub fn new(file: &'a [u8]) -> Result<Image<'a>> {
        match file {
            [] => bail!("it is empty"),
            [0, b'a', b's', b'm', ..] => bail!(
                "it is a wasm module, which `wasm-abi diff` reads; if it is one of Blazor's Webcil files, pass the DLL from the project's bin folder"
            ),
            [b'W', b'b', b'I', b'L', ..] => {
                bail!("it is a Webcil file; pass the DLL from the project's bin folder")
            }
            _ if is_native(file) => bail!(
                "it is native code, with no .NET metadata; pass the C# project's DLL, which has the `DllImport` methods"
            ),
            _ => Image::of_any_code(file),
        }
    }

    fn of_any_code(file: &'a [u8]) -> Result<Image<'a>> {
        if !file.starts_with(b"MZ") {
            bail!("it does not start with `MZ`, as a DLL does");
        }
        let start = Cursor::at(file, 0x3c, "the DOS header")?.u32()?;
        let mut header = Cursor::at(file, start, "the PE header")?;
        if header.take(4)? != b"PE\0\0" {
            bail!("it is damaged: it has no PE header");
        }
        let coff = header.take(20)?;
        let (count, optional_size) = (Cursor::at(coff, 2, "")?.u16()?, Cursor::at(coff, 16, "")?.u16()?);
        let optional_header = header.take(optional_size.into())?;
        let sections = (0..count).map(|_| section(&mut header)).collect::<Result<Vec<_>, _>>()?;

        let needed = sections.iter().map(|it| u64::from(it.offset) + u64::from(it.size)).max().unwrap_or(0);
        if needed > file.len() as u64 {
            bail!("it is truncated: it has {} bytes, and its sections need {needed}", file.len());
        }
        Ok(Image { file, optional_header, sections })
    }

    pub fn metadata(&self) -> Result<&'a [u8]> {
        let cli = self.directory(CLI_DIRECTORY)?.ok_or_else(|| format_err!("it has no CLI header"))?;
        let cli = self.follow(cli, "the CLI header")?;
        self.follow(Cursor::at(cli, 8, "the CLI header")?, "the metadata")
    }

    /// Still compressed.
    pub fn embedded_pdb(&self) -> Option<&'a [u8]> {
        self.debug_entry(EMBEDDED_PDB)
    }

    /// The GUID of the PDB that was built with it.
    pub fn pdb_id(&self) -> Option<&'a [u8]> {
        self.debug_entry(CODE_VIEW)?.strip_prefix(b"RSDS")?.get(..16)
    }

    fn debug_entry(&self, wanted: u32) -> Option<&'a [u8]> {
        let entries = self.follow(self.directory(DEBUG_DIRECTORY).ok()??, "").ok()?;
        entries.chunks_exact(DEBUG_ENTRY_SIZE).find_map(|entry| {
            let mut entry = Cursor::at(entry, 12, "").ok()?;
            let (kind, size, address) = (entry.u32().ok()?, entry.u32().ok()?, entry.u32().ok()?);
            self.at(address, "").ok().filter(|_| kind == wanted)?.take(size.into()).ok()
        })
    }

    /// From an address to the end of its section.
    pub fn at(&self, address: u32, what: &'static str) -> Result<Cursor<'a>> {
        let holds = |it: &&PeSection| address.checked_sub(it.address).is_some_and(|at| at < it.size);
        let holder = self.sections.iter().find(holds);
        let holder = holder.ok_or_else(|| format_err!("it is damaged: {what} lies in no section"))?;
        let bytes = Cursor::at(self.file, holder.offset, what)?.take(holder.size.into())?;
        Cursor::at(bytes, address - holder.address, what)
    }

    /// `directory` has an address and a size.
    fn follow(&self, mut directory: Cursor, what: &'static str) -> Result<&'a [u8]> {
        let (address, size) = (directory.u32()?, directory.u32()?);
        self.at(address, what)?.take(size.into())
    }

    fn directory(&self, position: u32) -> Result<Option<Cursor<'a>>> {
        let at = |offset| Cursor::at(self.optional_header, offset, "the PE header");
        let directories = match at(0)?.u16()? {
            0x10b => 96,
            0x20b => 112,
            _ => bail!("it is damaged: its PE header is of no known kind"),
        };
        let entry = directories + 8 * position;
        if at(directories - 4)?.u32()? <= position || at(entry)?.u32()? == 0 {
            return Ok(None);
        }
        at(entry).map(Some)
    }
}

fn section(table: &mut Cursor) -> Result<PeSection> {
    let mut header = Cursor::at(table.take(40)?, 12, "")?;
    Ok(PeSection { address: header.u32()?, size: header.u32()?, offset: header.u32()? })
}
