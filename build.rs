//! Lists `cases/*.rs` for the library to embed, so that adding a case means adding a file.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=cases");
    println!("cargo::rerun-if-changed=c-reference/faulty");
    let mut rows = Vec::new();
    for entry in fs::read_dir("cases")? {
        let name = format!("cases/{}", entry?.file_name().display());
        if name.ends_with(".rs") {
            rows.push(format!(
                "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), '/', {name:?}))),\n"
            ));
        }
    }
    rows.sort();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("cases.rs"), format!("&[\n{}]", rows.concat()))?)
}
