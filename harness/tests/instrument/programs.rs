//! Published programs, run both ways with their own hosts.

use super::hosts::new_node;
use super::{assert_frames, instrument, mismatch, read, run, sandbox};
use crate::support::extra;

#[test]
#[ignore = "needs sql.js"]
fn sqlite_gives_the_same_rows() {
    let (dir, package) = (sandbox(), extra("sql.js-1.17.0/node_modules/sql.js/dist"));
    let module = format!("{package}/sql-wasm.wasm");
    instrument(&dir, &module, "copy.wasm").exits(0);
    let [before, after] = [&module, "copy.wasm"]
        .map(|module| run(&dir, "node", &format!("sqlite.cjs {package} {module}")).exits(0));
    assert_eq!(after.stdout, before.says(r#"[[5000,25005000]]"#).says("no such table: missing").stdout);
}

#[test]
#[ignore = "needs pyodide"]
fn pyodide_computes_the_same_and_explains_a_planted_fault() {
    let (dir, package) = (sandbox(), extra("pyodide-314.0.8/node_modules/pyodide"));
    for folder in ["original", "copy"] {
        run(&dir, "cp", &format!("-R {package} {folder}")).exits(0);
    }
    instrument(&dir, "original/pyodide.asm.wasm", "copy/pyodide.asm.wasm").exits(0);
    let [size, new_size] = ["original", "copy"].map(|it| read(&dir, &format!("{it}/pyodide.asm.wasm")).len());
    assert!(new_size * 100 <= size * 108, "{size} bytes became {new_size}");
    let [before, after] =
        ["original", "copy"].map(|it| run(&dir, &new_node(), &format!("pyodide.mjs {it}")).exits(0));
    assert_eq!(after.stdout, before.says("[75025, ").says("function signature mismatch").stdout);
    assert_frames(
        &after.stderr,
        &mismatch("PyObject_GenericGetAttr", "(i32 i32) -> i32", "(i32) -> i32", true),
    );
}
