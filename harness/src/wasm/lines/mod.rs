//! The source lines of a module's code, from DWARF or else from a source map.

mod dwarf;
mod source_map;

use std::fmt;
use std::ops::Range;
use std::path::Path;

use serde::Serialize;

use super::debug_files::{DWARF_URL, DebugFile, SOURCE_MAP_URL};
use super::input::one_line;
use super::unit::Unit;
use crate::model::{Error, Result, Source};
use dwarf::Dwarf;
use source_map::SourceMap;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SourceLine {
    /// As the source names it, and demangled. A source map has no names.
    pub function: Option<String>,
    pub file: String,
    pub line: u32,
    pub column: Option<u32>,
    /// The line itself, if its file is at hand.
    pub text: Option<String>,
}

/// The files that a module names, which its lines borrow from.
pub struct DebugFiles<'a> {
    dwarf: Option<Result<DebugFile<'a>>>,
    source_map: Option<Result<DebugFile<'a>>>,
}

impl<'a> DebugFiles<'a> {
    /// `module` is the file that `unit` was read from.
    pub fn of(unit: &Unit<'a>, module: &Path) -> DebugFiles<'a> {
        let [dwarf, source_map] = [DWARF_URL, SOURCE_MAP_URL].map(|name| {
            let section = unit.sections.custom.iter().find(|it| it.name() == name)?;
            Some(DebugFile::find(section.data(), module))
        });
        DebugFiles { dwarf, source_map }
    }
}

pub struct SourceLines<'a> {
    dwarf: Option<Dwarf<'a>>,
    map: Option<SourceMap>,
    problems: Vec<String>,
}

impl<'a> SourceLines<'a> {
    pub fn read(unit: &Unit<'a>, files: &'a DebugFiles<'_>) -> SourceLines<'a> {
        let mut lines = SourceLines { dwarf: None, map: None, problems: Vec::new() };
        let holder = files.dwarf.as_ref().map_or(Ok(unit.wasm), |file| file.as_ref().map(|it| &it.bytes[..]));
        match holder.map_err(Error::clone).and_then(|holder| Dwarf::read(holder, unit.wasm)) {
            Ok(dwarf) => lines.dwarf = dwarf,
            Err(error) => lines.problems.push(format!("its DWARF was not used: {error}")),
        }
        if let Some(file) = files.source_map.as_ref().filter(|_| lines.dwarf.is_none()) {
            match file.as_ref().map_err(Error::clone).and_then(SourceMap::read) {
                Ok(map) => lines.map = Some(map),
                Err(error) => lines.problems.push(format!("its source map was not used: {error}")),
            }
        }
        lines
    }

    /// Why debug information that the module has or names was not used, so far.
    pub fn problems(&self) -> impl Iterator<Item = &str> {
        let stale = self.dwarf.iter().filter(|dwarf| dwarf.is_stale.get());
        let stale = stale.map(|_| "its DWARF is of other code, as after a wasm-opt that did not update it");
        self.problems.iter().map(String::as_str).chain(stale)
    }

    pub fn is_empty(&self) -> bool {
        self.dwarf.is_none() && self.map.is_none()
    }

    /// The line of the instruction at a file offset in `body`, then that of each call through which it was inlined.
    pub fn at(&self, offset: usize, body: &Range<usize>) -> Vec<SourceLine> {
        match (&self.dwarf, &self.map) {
            (Some(dwarf), _) => dwarf.at(offset, body),
            (_, Some(map)) => Vec::from_iter(map.last_in(body.start..offset + 1)),
            _ => Vec::new(),
        }
    }

    /// The first line that a function's code has.
    pub fn start_of(&self, body: &Range<usize>) -> Option<SourceLine> {
        let line = match (&self.dwarf, &self.map) {
            (Some(dwarf), _) => dwarf.first_in(body),
            (_, map) => map.as_ref()?.first_in(body.clone()),
        };
        line.map(|line| SourceLine { column: None, ..line })
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", one_line(&self.file), self.line)?;
        self.column.map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}

/// `text` is the file's, if the debug information holds it.
fn source_line(file: &Path, line: u32, column: Option<u32>, text: Option<&str>) -> SourceLine {
    let on_disk = (text.is_none() && file.is_file()).then(|| Source::load(file).ok()).flatten();
    let text = text.or(on_disk.as_ref().map(|source| source.text.as_str()));
    SourceLine {
        function: None,
        file: Source::short_path(file).display().to_string(),
        line,
        column,
        text: text
            .and_then(|text| text.lines().nth(line.checked_sub(1)? as usize))
            .map(|it| it.trim().to_owned()),
    }
}
