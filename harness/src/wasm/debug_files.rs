//! The files beside a module that its custom sections point to.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use wasmparser::BinaryReader;

use super::input::one_line;
use crate::model::{Error, Result, format_err};

pub const SOURCE_MAP_URL: &str = "sourceMappingURL";
pub const DWARF_URL: &str = "external_debug_info";

const ESCAPED_IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub struct DebugFile<'a> {
    url: &'a str,
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl<'a> DebugFile<'a> {
    /// Nothing is fetched. A URL is tried as a relative path, and then by its last part beside the module.
    /// `section` is the data of the custom section, and `module` its file.
    pub fn find(section: &'a [u8], module: &Path) -> Result<DebugFile<'a>> {
        let url = BinaryReader::new(section, 0).read_string()?;
        let written =
            percent_decode_str(url.split(['?', '#']).next().unwrap_or_default()).decode_utf8_lossy();
        let name = written.rsplit(['/', '\\']).next().unwrap_or_default();
        let mut paths = [url, &written, name].map(|path| module.with_file_name(path)).into_iter();
        let path = paths.find(|path| path.is_file());
        let path = path.ok_or_else(|| format_err!("`{}` is not beside the module", one_line(name)))?;
        let bytes = fs::read(&path).map_err(|error| Error::unreadable(&path, error))?;
        Ok(DebugFile { url, path, bytes })
    }

    pub fn text(&self) -> Cow<'_, str> {
        decoded(&self.bytes)
    }

    /// The URL of a file beside the copy. One that is not relative keeps its folder.
    pub fn url_of(&self, path: &Path) -> String {
        let is_absolute = self.url.starts_with('/') || self.url.contains("://");
        let folder = self.url.rfind('/').filter(|_| is_absolute).map_or("", |end| &self.url[..=end]);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        format!("{folder}{}", utf8_percent_encode(&name, ESCAPED_IN_URL))
    }
}

/// A byte-order mark may say that it is UTF-16, as PowerShell writes.
pub fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
