fn main() {
    let (out, cc) = (std::env::var("OUT_DIR").unwrap(), cc::Build::new().get_compiler());
    let mut configure = std::process::Command::new(std::fs::canonicalize("configure").unwrap());
    assert!(configure.current_dir(&out).arg("--host=wasm32").env("CC", cc.path()).status().unwrap().success());
    cc::Build::new().include(&out).file("a.c").compile("a");
}
