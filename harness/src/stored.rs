//! The files that users keep. A TOML file that opens today must open in every later release.

use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroU64;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::model::{FileKind, Location, Result, Source, format_err};

/// Read first and alone, since a later format may have keys that this one refuses.
#[derive(Deserialize)]
struct FormatHeader {
    format: Option<Spanned<NonZeroU64>>,
}

/// `newest` is the last format that `T` describes.
pub fn parse<T: DeserializeOwned>(source: &Arc<Source>, newest: u64) -> Result<T> {
    let at = |span: Range<usize>| Location { source: source.clone(), span };
    let malformed =
        |error: toml::de::Error| format_err!("{}", error.message()).at(at(error.span().unwrap_or_default()));
    let header: FormatHeader = toml::from_str(&source.text).or_else(|error| {
        FileKind::require(&[FileKind::Toml], "TOML", Path::new(&source.name))?;
        Err(malformed(error))
    })?;
    if let Some(format) = header.format.filter(|format| format.get_ref().get() > newest) {
        let found = format.get_ref();
        let error =
            format_err!("this file is in format {found}, but this release reads up to format {newest}");
        return Err(error.with_remedy("upgrade wasm-abi").at(at(format.span())));
    }
    toml::from_str(&source.text).map_err(malformed)
}

/// A reader sees the old file or the new one, and never a part.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut new = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    new.write_all(bytes)?;
    if let Ok(old) = path.metadata() {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}
