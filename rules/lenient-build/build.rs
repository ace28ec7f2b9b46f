fn main() {
    let var = |name: &str| std::env::var(name).unwrap();
    let mut cc = std::process::Command::new(var(&format!("CC_{}", var("TARGET"))));
    assert!(cc.args(["-c", "lib.c", "-o", &(var("OUT_DIR") + "/lib.o")]).status().unwrap().success());
}
