//! Lines from a source map, in which a module is one line and each byte of its file a column.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{SourceLine, source_line};
use crate::model::{Result, format_err};
use crate::wasm::{DebugFile, label};

pub struct SourceMap {
    file: MapFile,
    path: PathBuf,
    /// In the order of their offsets.
    mappings: Vec<Mapping>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MapFile {
    source_root: Option<String>,
    sources: Vec<Option<String>>,
    sources_content: Option<Vec<Option<String>>>,
    mappings: String,
}

struct Mapping {
    offset: usize,
    /// The source, the line and the column, each from 0. Code that a tool generated has none.
    place: Option<[u32; 3]>,
}

impl SourceMap {
    pub fn read(map: &DebugFile<'_>) -> Result<SourceMap> {
        let malformed = |why: &dyn ToString| format_err!("{}: {}", label(&map.path), why.to_string());
        let file: MapFile = serde_json::from_str(&map.text()).map_err(|error| malformed(&error))?;
        let mappings = decode(&file.mappings).ok_or_else(|| malformed(&"its mappings are malformed"))?;
        Ok(SourceMap { file, path: map.path.clone(), mappings })
    }

    pub fn first_in(&self, offsets: Range<usize>) -> Option<SourceLine> {
        self.within(offsets).iter().find_map(|mapping| self.line_of(mapping))
    }

    pub fn last_in(&self, offsets: Range<usize>) -> Option<SourceLine> {
        self.line_of(self.within(offsets).last()?)
    }

    fn within(&self, offsets: Range<usize>) -> &[Mapping] {
        let [start, end] =
            [offsets.start, offsets.end].map(|at| self.mappings.partition_point(|it| it.offset < at));
        self.mappings.get(start..end).unwrap_or_default()
    }

    fn line_of(&self, mapping: &Mapping) -> Option<SourceLine> {
        let ([source, line, column], file) = (mapping.place?, &self.file);
        let name = file.sources.get(source as usize)?.as_ref()?;
        let name = Path::new(file.source_root.as_deref().unwrap_or_default()).join(name);
        let path = Some(self.path.with_file_name(&name)).filter(|path| path.is_file()).unwrap_or(name);
        let text = file.sources_content.as_ref().and_then(|all| all.get(source as usize)?.as_deref());
        Some(source_line(&path, line.checked_add(1)?, column.checked_add(1), text))
    }
}

/// Each number is the distance from the same field of the mapping before.
fn decode(text: &str) -> Option<Vec<Mapping>> {
    let (mut mappings, mut fields) = (Vec::new(), [0_u32; 4]);
    for segment in text.split(';').next()?.split(',').filter(|it| !it.is_empty()) {
        let (mut digits, mut count) = (segment.bytes(), 0);
        while count < fields.len() && digits.len() > 0 {
            fields[count] =
                vlq::decode(&mut digits).ok()?.checked_add(fields[count].into())?.try_into().ok()?;
            count += 1;
        }
        let [offset, place @ ..] = fields;
        mappings.push(Mapping { offset: offset as usize, place: (count == fields.len()).then_some(place) });
    }
    mappings.sort_by_key(|mapping| mapping.offset);
    Some(mappings)
}
