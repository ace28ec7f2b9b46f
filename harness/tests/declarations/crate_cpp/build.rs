//! Runs the C compiler on each line of `build.txt`, as the `cc` crate would.

use std::process::Command;
use std::{env, fs};

fn main() {
    let (target, out) = (env::var("TARGET").unwrap(), env::var("OUT_DIR").unwrap());
    for (number, line) in fs::read_to_string("build.txt").unwrap().lines().enumerate() {
        let mut cc = Command::new(env::var(format!("CC_{}", target)).unwrap());
        cc.args(["-o", &format!("{}/{}.o", out, number), "-c"]).args(line.split_whitespace());
        assert!(cc.status().unwrap().success());
    }
}
