//! Portable PDBs, as far as they list source files. A P/Invoke has no code, so a PDB has no line for it.

use std::collections::HashMap;

use miniz_oxide::inflate::decompress_to_vec_with_limit;
use sha2::{Digest, Sha256};

use super::cursor::Cursor;
use super::schema::Table;
use super::tables::{Metadata, Row, Token};
use crate::model::{Result, bail, format_err};

/// 0E8A571B-6926-466E-B4AD-8AB04611F5FE
const EMBEDDED_SOURCE: &[u8] = b"\x1b\x57\x8a\x0e\x26\x69\x6e\x46\xb4\xad\x8a\xb0\x46\x11\xf5\xfe";

pub struct Document {
    /// On the machine that built it, unless the build has mapped it.
    pub path: String,
    /// For [`unpack`], if the PDB holds its text.
    pub embedded: Option<Vec<u8>>,
    /// `None` from an old compiler, which uses SHA-1.
    sha256: Option<[u8; 32]>,
}

impl Document {
    /// Whether these are the bytes that were compiled. Another checkout may have other line ends, or no BOM.
    pub fn has_contents(&self, bytes: &[u8]) -> bool {
        let is_same = |bytes: &[u8]| self.sha256.is_none_or(|hash| Sha256::digest(bytes)[..] == hash);
        let is_same_text = |text: &str| {
            let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
            let forms = [text.replace('\n', "\r\n"), text];
            forms.iter().any(|it| is_same(it.as_bytes()) || is_same(format!("\u{feff}{it}").as_bytes()))
        };
        is_same(bytes) || str::from_utf8(bytes).is_ok_and(is_same_text)
    }
}

/// `id` is the one that the assembly gives for its PDB.
pub fn documents(pdb: &[u8], id: Option<&[u8]>) -> Result<Vec<Document>> {
    if pdb.starts_with(b"Microsoft C/C++") {
        bail!("it is a Windows PDB; build with `<DebugType>portable</DebugType>`");
    }
    let metadata = Metadata::new(pdb)?;
    if metadata.pdb_id != id {
        bail!("it is from another build of the assembly");
    }
    let mut texts = HashMap::<Token, &[u8]>::new();
    for row in metadata.rows(Table::CustomDebugInformation).filter(|row| row.guid(1) == Some(EMBEDDED_SOURCE))
    {
        texts.insert(row.link(0)?, row.blob(2, "a source file")?.rest);
    }
    let document = |row: Row| {
        let mut name = row.blob(0, "a path")?;
        let (separator, mut parts) = (char::from(name.u8()?).to_string(), Vec::new());
        while !name.rest.is_empty() {
            parts.push(String::from_utf8_lossy(metadata.blob(name.compressed()?, "a path")?.rest));
        }
        let path = parts.join(separator.trim_matches('\0'));
        let sha256 = row.blob(2, "a hash")?.rest.try_into().ok();
        Ok(Document { path, sha256, embedded: texts.get(&row.token).map(|text| text.to_vec()) })
    };
    metadata.rows(Table::Document).map(document).collect()
}

/// An embedded PDB or source file starts with its unpacked size, which is 0 if it is not compressed.
pub fn unpack(packed: &[u8], limit: u64) -> Result<Vec<u8>> {
    let mut packed = Cursor::new(packed, "its size");
    match packed.u32()? {
        0 => Ok(packed.rest.to_vec()),
        size if u64::from(size) > limit => bail!("it unpacks past the limit of {} MiB", limit >> 20),
        size => decompress_to_vec_with_limit(packed.rest, size as usize)
            .map_err(|_| format_err!("it is damaged: it cannot be unpacked")),
    }
}
