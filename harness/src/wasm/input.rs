//! From files to units: reading, telling formats apart, and opening archives.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::ArchiveFile;
use wasmparser::Parser;

use super::unit::{Container, Unit};
use crate::finding::Tool;
use crate::model::{Error, FileKind, Result, Skipped, bail, format_err};

/// The limit of the WebAssembly JavaScript interface, which engines share.
const MAX_BINARY: u64 = 1 << 30;
const WASM_HEADER: &[u8] = b"\0asm\x01\0\0\0";

const NO_HEADER: &str = "it is truncated within its header";
const BITCODE: &str =
    "it is LLVM bitcode, which has no wasm signatures yet; build without LTO, or pass the linked module";

/// One file, read.
pub struct InputFile<'p> {
    path: &'p Path,
    bytes: Vec<u8>,
}

/// What the inputs hold, in their order.
#[derive(Default)]
pub struct InputContents<'a> {
    pub units: Vec<Unit<'a>>,
    pub skipped: Vec<Skipped>,
}

impl<'p> InputFile<'p> {
    pub fn read(path: &'p Path) -> Result<InputFile<'p>> {
        let unreadable = |error| format_err!("cannot be read: {error}");
        let read = |file: fs::Metadata| match file {
            _ if file.is_dir() => bail!("it is a folder; name the binaries in it"),
            _ if !file.is_file() => bail!("it is not a regular file"),
            _ if file.len() > MAX_BINARY => {
                bail!("it is over the limit of {} GiB for a binary", MAX_BINARY >> 30)
            }
            _ => fs::read(path).map_err(unreadable),
        };
        let bytes = fs::metadata(path).map_err(unreadable).and_then(read);
        Ok(InputFile { path, bytes: bytes.map_err(|problem| format_err!("{}: {problem}", label(path)))? })
    }

    /// The files that it names, if it is one.
    pub fn members_of_thin_archive(&self) -> Option<Vec<PathBuf>> {
        let archive = ArchiveFile::parse(&*self.bytes).ok().filter(ArchiveFile::is_thin)?;
        let path = |name| self.path.with_file_name("").join(&*String::from_utf8_lossy(name));
        archive.members().map(|member| Some(path(member.ok()?.name()))).collect()
    }

    /// For a file that must be one core module.
    pub fn module(&self) -> Result<Unit<'_>> {
        if self.bytes.starts_with(&MAGIC) {
            bail!("{}: it is an archive, not a WebAssembly binary", label(self.path));
        }
        InputContents::of(std::slice::from_ref(self))?.units.pop().ok_or_else(|| Error::missing("the module"))
    }
}

/// The bytes of a file that must be one core module, and the tools that produced it.
pub fn read_module(path: &Path) -> Result<(Vec<u8>, Vec<Arc<Tool>>)> {
    let input = InputFile::read(path)?;
    let producers = input.module()?.producers;
    Ok((input.bytes, producers))
}

impl<'a> InputContents<'a> {
    pub fn of(inputs: &'a [InputFile<'_>]) -> Result<InputContents<'a>> {
        let mut contents = InputContents::default();
        for InputFile { path, bytes } in inputs {
            let file = label(path);
            if bytes.starts_with(&MAGIC) {
                contents.add_archive(&file, bytes)?;
            } else if let Some(problem) = why_not_wasm(bytes) {
                let binaries = [FileKind::Module, FileKind::Object];
                FileKind::require(&binaries, "a WebAssembly binary", path)?;
                bail!("{file}: {problem}");
            } else {
                let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
                contents.add_unit(&file, bytes, Container::File { stem })?;
            }
        }
        Ok(contents)
    }

    fn add_unit(&mut self, file: &str, wasm: &'a [u8], container: Container<'a>) -> Result<()> {
        self.units.push(Unit::read(file, wasm, container).map_err(|error| malformed(file, error))?);
        Ok(())
    }

    /// Like wasm-ld, it skips a member that is not wasm. An archive with only such members is for another
    /// target, and is an error.
    fn add_archive(&mut self, file: &str, bytes: &'a [u8]) -> Result<()> {
        let members = members(bytes).map_err(|problem| format_err!("{file}: {problem}"))?;
        if members.is_empty() {
            self.skipped
                .push(Skipped { subject: file.to_owned(), reason: "it contains no object files".to_owned() });
        }
        let (mut is_for_wasm, mut first_stray) = (false, None);
        for ArchiveMember { name, data } in members {
            let member = format!("{file}({})", one_line(&String::from_utf8_lossy(name)));
            let Some(problem) = why_not_wasm(data) else {
                is_for_wasm = true;
                self.add_unit(&member, data, Container::Archive)?;
                continue;
            };
            self.skipped.push(Skipped { subject: member.clone(), reason: problem.to_string() });
            match problem {
                BITCODE => is_for_wasm = true,
                NO_HEADER => bail!("{member}: {problem}"),
                _ => first_stray = first_stray.or(Some(format_err!("{member}: {problem}"))),
            }
        }
        first_stray.filter(|_| !is_for_wasm).map_or(Ok(()), Err)
    }
}

struct ArchiveMember<'a> {
    name: &'a [u8],
    data: &'a [u8],
}

/// All but rustc's metadata.
fn members(bytes: &[u8]) -> Result<Vec<ArchiveMember<'_>>> {
    let archive = ArchiveFile::parse(bytes)?;
    // Only the index can show that an archive was cut between two members.
    for symbol in archive.symbols()?.into_iter().flatten() {
        if symbol?.offset().0 >= bytes.len() as u64 {
            bail!("truncated archive: its index lists members past its end");
        }
    }
    let mut members = Vec::new();
    for member in archive.members() {
        let member = member?;
        let (name, data) = (member.name(), member.data(bytes)?);
        if !name.starts_with(b"lib.rmeta") {
            members.push(ArchiveMember { name, data });
        }
    }
    Ok(members)
}

/// Says what the bytes are, unless they start as a core module does.
fn why_not_wasm(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [] => "it is empty",
        _ if Parser::is_component(bytes) => {
            "it is a component; pass its core modules, which `wasm-tools component unbundle` extracts"
        }
        _ if bytes.starts_with(&THIN_MAGIC) => {
            "it is a thin archive, which only names its members; pass those object files"
        }
        _ if bytes.starts_with(&MAGIC) => "it is an archive within an archive, not a WebAssembly binary",
        [0, b'a', b's', b'm', _, _, _, _, ..] => return None,
        _ if WASM_HEADER.starts_with(bytes) || MAGIC.starts_with(bytes) => NO_HEADER,
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => BITCODE,
        [0x7f, b'E', b'L', b'F', ..] => "it is an ELF file, not a WebAssembly binary",
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => "it is a Mach-O file, not a WebAssembly binary",
        _ if !bytes.contains(&0) => "it is text, not a WebAssembly binary",
        _ => "it is of an unknown format, not a WebAssembly binary",
    })
}

pub(super) fn malformed(file: &str, error: impl fmt::Display) -> Error {
    format_err!("{file}: truncated or malformed WebAssembly: {error}")
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Error {
        format_err!("truncated or malformed archive: {error}")
    }
}

/// A path as reports write it.
pub fn label(path: &Path) -> String {
    one_line(&path.to_string_lossy())
}

/// Escapes control characters, so that a name cannot pose as a line of the report.
pub fn one_line(name: &str) -> String {
    let mut line = String::with_capacity(name.len());
    for c in name.chars() {
        if c.is_control() { line.extend(c.escape_default()) } else { line.push(c) }
    }
    line
}
