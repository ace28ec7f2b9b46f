//! From files to units: reading, telling formats apart, and opening archives.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::ArchiveFile;
use wasmparser::Parser;

use super::sections::ModuleError;
use super::unit::{Container, Unit};
use crate::finding::Tool;
use crate::model::Skipped;

/// The limit of the WebAssembly JavaScript interface, which engines share.
const MAX_BINARY: u64 = 1 << 30;
const WASM_HEADER: &[u8] = b"\0asm\x01\0\0\0";

#[derive(Debug, thiserror::Error)]
#[error("{file}: {problem}")]
pub struct BinaryError {
    /// A path, or `lib.a(member.o)`.
    file: String,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("it is a folder; name the binaries in it")]
    Folder,
    #[error("it is not a regular file")]
    Special,
    #[error("it is over the limit of {} GiB for a binary", MAX_BINARY >> 30)]
    TooLarge,
    #[error("it is empty")]
    Empty,
    #[error("it is truncated within its header")]
    NoHeader,
    #[error("it is {0}, not a WebAssembly binary")]
    Foreign(&'static str),
    #[error(
        "it is LLVM bitcode, which has no wasm signatures yet; build without LTO, or pass the linked module"
    )]
    Bitcode,
    #[error("it is a component; pass its core modules, which `wasm-tools component unbundle` extracts")]
    Component,
    #[error("it is a thin archive, which only names its members; pass those object files")]
    Thin,
    #[error("truncated or malformed WebAssembly: {0}")]
    Wasm(#[from] ModuleError),
    #[error("invalid WebAssembly{place}, which no engine will load: {error}")]
    Invalid { place: String, error: wasmparser::BinaryReaderError },
    #[error("truncated or malformed archive: {0}")]
    Archive(#[from] object::Error),
    #[error("truncated archive: its index lists members past its end")]
    MissingMembers,
}

/// One file, read.
pub struct Input<'p> {
    path: &'p Path,
    bytes: Vec<u8>,
}

/// What the inputs hold, in their order.
#[derive(Default)]
pub struct Contents<'a> {
    pub units: Vec<Unit<'a>>,
    pub skipped: Vec<Skipped>,
}

impl<'p> Input<'p> {
    pub fn read(path: &'p Path) -> Result<Input<'p>, BinaryError> {
        let read = || match fs::metadata(path)? {
            file if file.is_dir() => Err(Problem::Folder),
            file if !file.is_file() => Err(Problem::Special),
            file if file.len() > MAX_BINARY => Err(Problem::TooLarge),
            _ => Ok(fs::read(path)?),
        };
        Ok(Input { path, bytes: read().map_err(|problem| problem.of(&label(path)))? })
    }
}

/// The bytes of a file that must be one core module, and the tools that produced it.
pub fn read_module(path: &Path) -> Result<(Vec<u8>, Vec<Arc<Tool>>), BinaryError> {
    let input = Input::read(path)?;
    if input.bytes.starts_with(&MAGIC) {
        return Err(Problem::Foreign("an archive").of(&label(path)));
    }
    let units = Contents::of(std::slice::from_ref(&input))?.units;
    let producers = units.into_iter().flat_map(|unit| unit.producers).collect();
    Ok((input.bytes, producers))
}

impl<'a> Contents<'a> {
    pub fn of(inputs: &'a [Input<'_>]) -> Result<Contents<'a>, BinaryError> {
        let mut contents = Contents::default();
        for Input { path, bytes } in inputs {
            let file = label(path);
            if bytes.starts_with(&MAGIC) {
                contents.add_archive(&file, bytes)?;
            } else {
                let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
                expect_wasm(bytes).map_err(|problem| problem.of(&file))?;
                contents.add_unit(&file, bytes, Container::File { stem })?;
            }
        }
        Ok(contents)
    }

    fn add_unit(&mut self, file: &str, wasm: &'a [u8], container: Container<'a>) -> Result<(), BinaryError> {
        self.units.push(Unit::read(file, wasm, container).map_err(|error| Problem::Wasm(error).of(file))?);
        Ok(())
    }

    /// Like wasm-ld, it passes over a stray member. Strays alone make an archive for another target.
    fn add_archive(&mut self, file: &str, bytes: &'a [u8]) -> Result<(), BinaryError> {
        let members = members(bytes).map_err(|problem| problem.of(file))?;
        if members.is_empty() {
            self.skipped
                .push(Skipped { subject: file.to_owned(), reason: "it contains no object files".to_owned() });
        }
        let (mut is_for_wasm, mut first_stray) = (false, None);
        for Member { name, data } in members {
            let member = format!("{file}({})", one_line(&String::from_utf8_lossy(name)));
            let Err(problem) = expect_wasm(data) else {
                is_for_wasm = true;
                self.add_unit(&member, data, Container::Archive)?;
                continue;
            };
            self.skipped.push(Skipped { subject: member.clone(), reason: problem.to_string() });
            match problem {
                Problem::Bitcode => is_for_wasm = true,
                Problem::NoHeader => return Err(problem.of(&member)),
                _ => first_stray = first_stray.or(Some(problem.of(&member))),
            }
        }
        first_stray.filter(|_| !is_for_wasm).map_or(Ok(()), Err)
    }
}

struct Member<'a> {
    name: &'a [u8],
    data: &'a [u8],
}

/// All but rustc's metadata.
fn members(bytes: &[u8]) -> Result<Vec<Member<'_>>, Problem> {
    let archive = ArchiveFile::parse(bytes)?;
    // Only the index can show that an archive was cut between two members.
    for symbol in archive.symbols()?.into_iter().flatten() {
        if symbol?.offset().0 >= bytes.len() as u64 {
            return Err(Problem::MissingMembers);
        }
    }
    let mut members = Vec::new();
    for member in archive.members() {
        let member = member?;
        let (name, data) = (member.name(), member.data(bytes)?);
        if !name.starts_with(b"lib.rmeta") {
            members.push(Member { name, data });
        }
    }
    Ok(members)
}

/// Says what the bytes are, unless they start as a core module does.
fn expect_wasm(bytes: &[u8]) -> Result<(), Problem> {
    Err(match bytes {
        [] => Problem::Empty,
        _ if Parser::is_component(bytes) => Problem::Component,
        _ if bytes.starts_with(&THIN_MAGIC) => Problem::Thin,
        _ if bytes.starts_with(&MAGIC) => Problem::Foreign("an archive within an archive"),
        [0, b'a', b's', b'm', _, _, _, _, ..] => return Ok(()),
        _ if WASM_HEADER.starts_with(bytes) || MAGIC.starts_with(bytes) => Problem::NoHeader,
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => Problem::Bitcode,
        [0x7f, b'E', b'L', b'F', ..] => Problem::Foreign("an ELF file"),
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => Problem::Foreign("a Mach-O file"),
        _ if !bytes.contains(&0) => Problem::Foreign("text"),
        _ => Problem::Foreign("of an unknown format"),
    })
}

impl Problem {
    pub fn of(self, file: &str) -> BinaryError {
        BinaryError { file: file.to_owned(), problem: self }
    }
}

fn label(path: &Path) -> String {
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
