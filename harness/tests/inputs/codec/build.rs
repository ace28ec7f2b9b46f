//! Compiles each line of `build.txt` and links the objects, as the `cc` crate would. A line that starts with `try` is a
//! probe, and defines `WIDE` for the rest if it succeeds.

use std::process::Command;
use std::{env, fs};

fn main() {
    let (target, out) = (env::var("TARGET").unwrap(), env::var("OUT_DIR").unwrap());
    let tool = |name| Command::new(env::var(format!("{}_{}", name, target)).unwrap());
    let (mut objects, mut macros) = (Vec::new(), Vec::new());
    for (number, line) in fs::read_to_string("build.txt").unwrap().lines().enumerate() {
        let (mut cc, object) = (tool("CC"), format!("{}/{}.o", out, number));
        cc.args(["-o", &object]).args(&macros);
        match line.strip_prefix("try ") {
            Some(probe) if cc.args(probe.split(' ')).status().unwrap().success() => macros.push("-DWIDE"),
            Some(_) => {}
            None => {
                assert!(cc.arg("-c").args(line.split_whitespace()).status().unwrap().success());
                objects.push(object);
            }
        }
    }
    let name = env::var("CARGO_PKG_NAME").unwrap();
    assert!(tool("AR").args(["crs", &format!("{}/lib{}.a", out, name)]).args(objects).status().unwrap().success());
    println!("cargo:rustc-link-search=native={}\ncargo:rustc-link-lib=static={}", out, name);
    // As most scripts do, it declares too little.
    println!("cargo:rerun-if-changed=build.rs");
}
