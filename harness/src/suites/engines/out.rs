//! `--out`: a folder of `.wast` files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::model::{Result, format_err};

/// Writes `NAME.wast`. If that holds something else, the new file gets a number.
pub fn save(folder: &Path, name: &str, wast: &str) -> Result<PathBuf> {
    let save = || {
        fs::create_dir_all(folder)?;
        let (mut path, mut number) = (folder.join(format!("{name}.wast")), 1);
        loop {
            match File::create_new(&path) {
                Ok(mut file) => return file.write_all(wast.as_bytes()).map(|()| path),
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                Err(_) if fs::read(&path).is_ok_and(|old| old == wast.as_bytes()) => return Ok(path),
                Err(_) => number += 1,
            }
            path = folder.join(format!("{name}.{number}.wast"));
        }
    };
    save().map_err(|error| format_err!("cannot write into {}: {error}", folder.display()))
}
