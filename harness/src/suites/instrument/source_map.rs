//! Moving the offsets in a source map.

use serde_json::Value;

use crate::model::{Error, Result, bail};

/// A module is one line, whose columns are offsets in the file. All else in the map is kept.
pub fn moved(json: &str, new_offset: impl Fn(u64) -> u64) -> Result<Vec<u8>> {
    let mut map: Value = serde_json::from_str(json).map_err(Error::new)?;
    let Some(Value::String(mappings)) = map.get_mut("mappings") else { bail!("it has no `mappings`") };
    let (line, rest) = mappings.split_at(mappings.find(';').unwrap_or(mappings.len()));
    let (mut segments, mut old, mut new) = (Vec::new(), 0_u64, 0_u64);
    for segment in line.split(',').filter(|segment| !segment.is_empty()) {
        let (mut fields, mut moved) = (segment.bytes(), Vec::new());
        match vlq::decode(&mut fields).ok().and_then(|step| old.checked_add_signed(step)) {
            Some(offset) if offset <= u32::MAX.into() => old = offset,
            _ => bail!("its `mappings` are malformed"),
        }
        let before = std::mem::replace(&mut new, new_offset(old));
        vlq::encode(new.cast_signed() - before.cast_signed(), &mut moved).map_err(Error::internal)?;
        moved.extend(fields);
        segments.push(String::from_utf8(moved).map_err(Error::internal)?);
    }
    *mappings = segments.join(",") + rest;
    serde_json::to_vec(&map).map_err(Error::internal)
}
