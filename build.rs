//! Lists the built-in cases and the examples of rules for the library to embed, so that adding one means adding files.

use std::error::Error;
use std::path::Path;
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=c-reference/faulty");
    embed("cases", |path| path.ends_with(".rs"))?;
    embed("rules", |path| ![".dll", ".new", "/args"].iter().any(|end| path.ends_with(end)))
}

/// Writes `FOLDER.rs`, a slice of paths and texts.
fn embed(folder: &str, is_wanted: fn(&str) -> bool) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut rows = Vec::new();
    for path in files_in(folder)?.iter().filter(|path| is_wanted(path)) {
        rows.push(format!(
            "({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), '/', {path:?}))),\n"
        ));
    }
    rows.sort();
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join(format!("{folder}.rs")),
        format!("&[\n{}]", rows.concat()),
    )?)
}

fn files_in(folder: &str) -> io::Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().display().to_string();
        let path = format!("{folder}/{name}");
        if Path::new(&path).is_dir() {
            files.extend(files_in(&path)?);
        } else if !name.starts_with('.') {
            files.push(path);
        }
    }
    Ok(files)
}
