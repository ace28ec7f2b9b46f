//! Lines and inlined calls from DWARF, whose addresses count from the start of the code section's contents.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use addr2line::{Context, Location};
use gimli::{EndianSlice, LittleEndian, SectionId};
use wasmparser::{Parser, Payload};

use super::{SourceLine, source_line};
use crate::model::{Result, bail, format_err};
use crate::wasm::demangle;

type Reader<'a> = EndianSlice<'a, LittleEndian>;

pub struct Dwarf<'a> {
    context: Context<Reader<'a>>,
    code_start: usize,
    /// Whether it was found to describe other code than a function has.
    pub is_stale: Cell<bool>,
}

#[derive(Default)]
struct Sections<'a> {
    custom: HashMap<&'a str, &'a [u8]>,
    code: Option<Range<usize>>,
}

impl<'a> Sections<'a> {
    fn read(wasm: &'a [u8]) -> Result<Sections<'a>> {
        let mut sections = Sections::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::CustomSection(section) => _ = sections.custom.insert(section.name(), section.data()),
                Payload::CodeSectionStart { range, .. } => sections.code = Some(range),
                _ => {}
            }
        }
        Ok(sections)
    }
}

impl<'a> Dwarf<'a> {
    /// `holder` is the module itself, or the file that its DWARF was moved to.
    pub fn read(holder: &'a [u8], module: &[u8]) -> Result<Option<Dwarf<'a>>> {
        let (debug, own) = (Sections::read(holder)?, Sections::read(module)?);
        let Some(code) = own.code.filter(|_| debug.custom.contains_key(".debug_info")) else {
            return Ok(None);
        };
        let ids = debug.custom.get("build_id").zip(own.custom.get("build_id"));
        if ids.is_some_and(|(a, b)| a != b) || debug.code.is_some_and(|it| it.len() != code.len()) {
            bail!("its file is of another build");
        }
        let section = |id: SectionId| {
            gimli::Result::Ok(Reader::new(
                debug.custom.get(id.name()).copied().unwrap_or_default(),
                LittleEndian,
            ))
        };
        let context = gimli::Dwarf::load(section).and_then(Context::from_dwarf);
        let context = context.map_err(|error| format_err!("it is malformed: {error}"))?;
        Ok(Some(Dwarf { context, code_start: code.start, is_stale: Cell::new(false) }))
    }

    /// A tool that rewrites code may leave DWARF as it was. Then its functions end where the module's do not,
    /// except by chance, so one such function condemns all.
    fn describes(&self, offset: usize, body: &Range<usize>) -> bool {
        let (address, end) = (self.address(offset), self.address(body.end));
        let described_end = || {
            let unit = self.context.find_dwarf_and_unit(address).skip_all_loads()?;
            let mut entries = unit.entries();
            while let Some(entry) = entries.next_dfs().ok()? {
                if entry.tag() == gimli::DW_TAG_subprogram
                    && let Some(range) = unit.die_ranges(entry).ok()?.next().ok()?
                    // Older linkers leave a function that they drop at address 0.
                    && range.begin > 0
                    && (range.begin..range.end).contains(&address)
                {
                    return Some(range.end);
                }
            }
            None
        };
        let is_stale = described_end().is_some_and(|it| it.abs_diff(end) > 1);
        self.is_stale.set(self.is_stale.get() || is_stale);
        !self.is_stale.get()
    }

    pub fn at(&self, offset: usize, body: &Range<usize>) -> Vec<SourceLine> {
        let mut lines = Vec::new();
        if !self.describes(offset, body) {
            return lines;
        }
        let Ok(mut frames) = self.context.find_frames(self.address(offset)).skip_all_loads() else {
            return lines;
        };
        while let Ok(Some(frame)) = frames.next() {
            let function = frame.function.and_then(|it| Some(demangle(&it.raw_name().ok()?).into_owned()));
            lines.extend(frame.location.and_then(line_of).map(|line| SourceLine { function, ..line }));
        }
        lines
    }

    pub fn first_in(&self, body: &Range<usize>) -> Option<SourceLine> {
        let mut rows =
            self.context.find_location_range(self.address(body.start), self.address(body.end)).ok()?;
        rows.find_map(|(_, _, location)| line_of(location)).filter(|_| self.describes(body.end - 1, body))
    }

    fn address(&self, offset: usize) -> u64 {
        offset.saturating_sub(self.code_start) as u64
    }
}

fn line_of(Location { file, line, column }: Location<'_>) -> Option<SourceLine> {
    Some(source_line(Path::new(file?), line.filter(|&it| it > 0)?, column.filter(|&it| it > 0), None))
}
