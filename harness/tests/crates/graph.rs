//! Several packages in one run, and the symbols that they share.

use rstest::rstest;
use serde_json::json;

use super::{add_c, add_crate, check, depends_on};
use crate::support::{Run, Sandbox};

const APP: &str = "app/Cargo.toml";
const INT: &str = "int f(int x) { return x; }";
const DECLARATION: &str = "extern \"C\" { pub fn f(x: i32) -> i32; }";

/// Each as `name checked/declared`, with `!` if it has a reason.
fn rows(run: &Run) -> Vec<String> {
    let row = |it: &serde_json::Value| {
        let mark = if it["reason"].is_null() { "" } else { "!" };
        format!("{} {}/{}{mark}", it["name"].as_str().unwrap(), it["checked"], it["declared"])
    };
    run.report()["packages"].as_array().unwrap().iter().map(row).collect()
}

/// Each distinct `package: subject: rule`, errors first.
fn reported(run: &Run) -> Vec<String> {
    let report = run.report();
    let all = ["findings", "warnings"].into_iter().flat_map(|key| report[key].as_array().unwrap());
    let mut lines = Vec::from_iter(
        all.map(|it| ["package", "subject", "rule"].map(|key| it[key].as_str().unwrap()).join(": ")),
    );
    lines.dedup();
    lines
}

/// `app` links `mid`, which links the sound `a-sys` and the faulty `b-sys`.
fn application() -> Sandbox {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "a-sys", INT, DECLARATION);
    add_c(&sandbox, "b-sys", "void g(void) {}", "extern \"C\" { pub fn g() -> i32; }");
    add_crate(&sandbox, "mid", &depends_on(&["a-sys", "b-sys"]), "");
    add_crate(&sandbox, "app", &depends_on(&["mid"]), "");
    sandbox
}

#[test]
fn a_package_without_c_stands_for_all_that_it_links() {
    let sandbox = application();
    let run = check(&sandbox, &[APP]).exits(1);
    assert_eq!(
        (rows(&run), reported(&run)),
        (vec!["a-sys 1/1".into(), "b-sys 1/1".into()], vec!["b-sys: g: missing-result".into()])
    );
    assert_eq!(
        run.report()["packages"][0],
        json!({"name": "a-sys", "version": "0.1.0", "declared": 1, "checked": 1, "reason": null})
    );
    sandbox
        .run(&["check", APP])
        .says("b-sys 0.1.0  1 of 1 function checked, with errors in 1 declaration")
        .says("= in `b-sys`");

    // What has been built for the whole serves for a part.
    assert!(check(&sandbox, &[APP, "-p", "a-sys"]).exits(0).report()["packages"].is_null());
    assert_eq!(rows(&check(&sandbox, &[APP, "-p", "a-sys", "-p", "b-sys@0.1"]).exits(1)).len(), 2);
    let library = wasm_abi::Check::new().path(sandbox.path(APP)).package("a-sys").package("b-sys");
    assert!(library.run().unwrap().to_string().contains("errors in 1 declaration"));
}

#[test]
fn a_package_with_c_is_checked_alone_unless_its_dependencies_are_asked_for() {
    let sandbox = application();
    add_c(&sandbox, "app", "void own(void) {}", "extern \"C\" { pub fn own(); }");
    sandbox.write(APP, super::manifest("app", &depends_on(&["mid"])));
    check(&sandbox, &[APP, "--deny-warnings"]).exits(0).says("would check them: `a-sys`, `b-sys`");
    assert_eq!(rows(&check(&sandbox, &[APP, "--deps"]).exits(1)), ["a-sys 1/1", "app 1/1", "b-sys 1/1"]);
}

#[test]
fn a_graph_without_c_is_no_pass() {
    let sandbox = Sandbox::new();
    add_crate(&sandbox, "mid", "", "");
    add_crate(&sandbox, "app", &depends_on(&["mid"]), "");
    check(&sandbox, &[APP]).exits(2).says("compiles no C");
    check(&sandbox, &[APP, "--deps"]).exits(2).says("nothing was checked");
    add_c(&sandbox, "mid", INT, "");
    check(&sandbox, &[APP]).exits(2).says("nor a crate that it links declares a function of their C");
}

#[rstest]
#[case::its_rust("b-sys/src/lib.rs", "compile_error!(\"no wasm, please\");", "no wasm, please", 4)]
#[case::its_script(
    "b-sys/build.rs",
    "fn main() { panic!(\"no wasm, please\") }",
    "its build script fails: no wasm, please",
    2
)]
#[case::a_script_that_does_not_compile(
    "b-sys/build.rs",
    "fn main() { absent }",
    "cannot find value `absent`",
    4
)]
#[case::a_system_library(
    "b-sys/build.rs",
    "fn main() { println!(\"cargo:rustc-link-lib=b\") }",
    "links the system's `b`",
    2
)]
fn a_crate_that_cannot_be_checked_is_a_warning_and_the_others_go_on(
    #[case] file: &str,
    #[case] text: &str,
    #[case] reason: &str,
    #[case] row_count: usize,
) {
    let sandbox = application();
    sandbox.write(file, text);
    let run = check(&sandbox, &[APP]).exits(0).says(reason);
    assert!(reported(&run).contains(&"b-sys: b-sys: unchecked-package".to_owned()), "{run:?}");
    assert_eq!((rows(&run)[0].as_str(), rows(&run).len()), ("a-sys 1/1", row_count));
    check(&sandbox, &[APP, "--deny-warnings"]).exits(1);
    check(&sandbox, &[APP, "-p", "b-sys"])
        .exits(2)
        .says(reason.trim_start_matches("its build script fails: "));
}

const PAIR: &str = "#[repr(C)] pub struct Pair { pub a: i32, pub b: i32 }";

#[rstest]
#[case::c("struct Pair { int a, b; }; void f(struct Pair *p) {}", "", "fn f(p: *mut Pair);", None)]
#[case::c_with_another_signature(INT, "", "fn f(x: i64) -> i32;", Some("type-size"))]
#[case::c_with_another_layout(
    "struct Pair { int b, a; }; void f(struct Pair *p) {}",
    "",
    "fn f(p: *mut Pair);",
    Some("field-offset")
)]
#[case::c_that_does_not_compile(
    "#include <absent.h>\nvoid f(long long x) {}",
    "",
    "fn f(x: i32);",
    Some("type-size")
)]
#[case::rust(
    "",
    "#[no_mangle] extern \"C\" fn f(_: &mut Pair, _: Option<extern \"C\" fn()>) {}",
    "fn f(p: *mut Pair, g: extern \"C\" fn());",
    None
)]
#[case::rust_with_a_private_type(
    "",
    "#[no_mangle] extern \"C\" fn f(_: Box<Vec<u8>>, _: &String) {}",
    "fn f(p: *mut std::ffi::c_void, s: &String);",
    None
)]
#[case::rust_with_another_signature(
    "",
    "#[export_name = \"f\"] extern \"C\" fn other(_: f32) {}",
    "fn f(x: i32);",
    Some("type-kind")
)]
#[case::rust_with_another_layout(
    "",
    "#[repr(C)] struct Wide { a: i32, b: i64 } #[no_mangle] extern \"C\" fn f(_: &Wide) {}",
    "fn f(p: &Pair);",
    Some("type-size")
)]
#[case::rust_with_its_own_abi("", "#[no_mangle] fn f(_: i64) {}", "fn f(x: i32);", Some("link-signature"))]
#[case::a_variable("", "#[no_mangle] static f: i32 = 0;", "fn f();", Some("type-size"))]
#[case::another_declaration(
    "",
    "extern \"C\" { pub fn f(x: i64); }",
    "fn f(x: i32);",
    Some("link-signature")
)]
fn a_declaration_is_compared_with_what_another_crate_has(
    #[case] c: &str,
    #[case] rust: &str,
    #[case] declaration: &str,
    #[case] rule: Option<&str>,
) {
    let sandbox = Sandbox::new();
    add_c(
        &sandbox,
        "other",
        &format!("{c}\nvoid g(void) {{}}"),
        &format!("{PAIR} {rust} extern \"C\" {{ pub fn g(); }}"),
    );
    add_crate(&sandbox, "app", &depends_on(&["other"]), &format!("{PAIR} extern \"C\" {{ {declaration} }}"));
    let run = check(&sandbox, &[APP]).exits(i32::from(rule.is_some()));
    match rule {
        Some(rule) => assert!(reported(&run).contains(&format!("app: f: {rule}")), "{:?}", reported(&run)),
        None => assert_eq!((reported(&run).len(), rows(&run)[0].as_str()), (0, "app 1/1"), "{run:?}"),
    }
}

#[rstest]
#[case("i64", 0)]
#[case("i32", 1)]
fn a_call_in_c_is_compared_with_its_definition_in_another_crate(#[case] ty: &str, #[case] code: i32) {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "a-sys", "void hook(long long);\nint f(int x) { hook(x); return x; }", DECLARATION);
    add_crate(
        &sandbox,
        "app",
        &depends_on(&["a-sys"]),
        &format!("#[no_mangle] extern \"C\" fn hook(_: {ty}) {{}}"),
    );
    assert_eq!(
        check(&sandbox, &[APP]).exits(code).subjects("findings"),
        Vec::from_iter((code == 1).then_some("hook"))
    );
}

/// Each crate agrees with its own C, and the program has only one `f`.
#[rstest]
#[case::alike(INT, DECLARATION, 0)]
#[case::another_signature("int f(double x) { return x; }", "extern \"C\" { pub fn f(x: f64) -> i32; }", 1)]
#[case::another_type("int f(short x) { return x; }", "extern \"C\" { pub fn f(x: i16) -> i32; }", 1)]
#[case::in_rust("", "#[no_mangle] extern \"C\" fn f(_: i64) {}", 1)]
#[case::weak("__attribute__((weak)) int f(double x) { return x; }", "", 0)]
fn a_symbol_that_two_packages_define_is_compared_with_both(
    #[case] c: &str,
    #[case] rust: &str,
    #[case] code: i32,
) {
    let sandbox = application();
    add_c(&sandbox, "b-sys", c, rust);
    let run = check(&sandbox, &[APP, "--deny-warnings"]).exits(code);
    assert_eq!(run.stdout.contains("a-sys 0.1.0 and b-sys 0.1.0 each define `f`"), !rust.is_empty());
}

#[test]
fn each_version_of_a_package_has_its_own_errors() {
    let sandbox = application();
    sandbox.write("b-sys/Cargo.toml", super::manifest("a-sys", "").replace("0.1.0", "0.2.0"));
    let second = "\nsecond = { package = 'a-sys', path = '../b-sys' }";
    add_crate(&sandbox, "mid", &(depends_on(&["a-sys"]) + second), "");
    let run = sandbox.run(&["check", APP, "--opt", "0"]).exits(1);
    run.says("a-sys 0.1.0  1 of 1 function checked\na-sys 0.2.0  1 of 1 function checked, with errors");
}

#[test]
fn a_package_with_c_and_no_declarations_stands_for_all_that_it_links() {
    let sandbox = Sandbox::new();
    add_c(&sandbox, "app", "void f(double x) {}", "");
    sandbox.write(APP, super::manifest("app", &depends_on(&["ffi"])));
    add_crate(&sandbox, "ffi", "", DECLARATION);
    assert_eq!(rows(&check(&sandbox, &[APP]).exits(1)), ["ffi 1/1"]);
}

#[test]
fn what_a_macro_of_another_crate_declares_is_checked() {
    let sandbox = application();
    let declare =
        "#[macro_export] macro_rules! declare { ($ty:ty) => { extern \"C\" { fn f(x: $ty) -> i32; } } }";
    add_crate(&sandbox, "b-sys", "", declare);
    sandbox.write("b-sys/build.rs", "fn main() {}");
    sandbox.write("mid/src/lib.rs", "pub use b_sys::declare;");
    sandbox.write("app/src/lib.rs", "mid::declare!(f32);");
    assert_eq!(reported(&check(&sandbox, &[APP]).exits(1)), ["app: f: type-kind"]);
}

#[test]
fn a_function_that_is_declared_twice_counts_once_and_both_are_checked() {
    let sandbox = Sandbox::new();
    for (ty, code) in [("i32", 0), ("f32", 1)] {
        let second = format!("mod again {{ extern \"C\" {{ #[link_name = \"f\"] fn g(x: {ty}) -> i32; }} }}");
        add_c(&sandbox, "app", INT, &format!("{DECLARATION} {second}"));
        assert_eq!(check(&sandbox, &[APP]).exits(code).coverage(), (1, 1));
    }
}

#[test]
fn the_members_of_a_workspace_have_their_own_settings_and_their_own_programs() {
    let sandbox = application();
    for (name, ty) in [("one", "i32"), ("two", "i64")] {
        let host = format!("extern \"C\" {{ fn f(x: i32) -> i32; fn of_host(x: {ty}); }}");
        add_crate(&sandbox, name, &depends_on(&["a-sys"]), &host);
    }
    let workspace = "[workspace]\nmembers = ['app', 'one', 'two']\nresolver = '2'\n";
    sandbox.write(
        "Cargo.toml",
        format!("{workspace}[workspace.metadata.wasm-abi.rules]\nnot-in-header = 'allow'"),
    );
    let run = check(&sandbox, &["Cargo.toml", "--workspace"]).exits(1);
    assert_eq!(rows(&run), ["a-sys 1/1", "b-sys 1/1", "one 1/2", "two 1/2"]);
    assert_eq!(reported(&run), ["b-sys: g: missing-result"]);

    let allowing = |name: &str| {
        let settings = "[package.metadata.wasm_abi]\nrules.missing-result = 'allow'";
        sandbox.write(&format!("{name}/Cargo.toml"), super::manifest(name, settings));
        check(&sandbox, &["Cargo.toml", "--workspace"])
    };
    allowing("a-sys").exits(1);
    allowing("b-sys").exits(0);
}

#[rstest]
#[case::renamed("[dependencies]\nffi = { package = 'a-sys', path = '../a-sys' }")]
#[case::indirect("[dependencies]\nmid = { path = '../mid' }")]
#[case::optional("[dependencies]\na-sys = { path = '../a-sys', optional = true }")]
fn a_feature_of_a_dependency_is_turned_on_however_that_is_reached(#[case] dependencies: &str) {
    let sandbox = Sandbox::new();
    add_c(
        &sandbox,
        "a-sys",
        INT,
        &format!("{DECLARATION} #[cfg(feature = \"wide\")] mod wide {{ extern \"C\" {{ fn f(); }} }}"),
    );
    sandbox.write("a-sys/Cargo.toml", super::manifest("a-sys", "[features]\nwide = []"));
    add_crate(&sandbox, "mid", &depends_on(&["a-sys"]), "");
    add_crate(&sandbox, "app", &format!("{dependencies}\n[features]\ndefault = []"), "");
    let before = super::contents(sandbox.path("app"));
    check(&sandbox, &[APP, "-p", "a-sys", "--features", "wide"]).exits(1);
    check(&sandbox, &[APP, "-p", "a-sys", "--features", "wider"])
        .exits(2)
        .says("`a-sys` has no feature `wider`");
    assert_eq!(super::contents(sandbox.path("app")), before);
}

#[test]
fn no_path_of_the_cache_is_in_a_report() {
    let sandbox = application();
    let script = std::fs::read_to_string(sandbox.path("b-sys/build.rs")).unwrap();
    let generate = r#"fn main() {
        let out = |name| format!("{}/{}", env::var("OUT_DIR").unwrap(), name);
        fs::copy("ffi.in", out("copied.rs")).unwrap();
        fs::write(out("made.rs"), "extern \"C\" { fn h() -> i32; }").unwrap();"#;
    sandbox.write("b-sys/build.rs", script.replace("fn main() {", generate));
    sandbox.write("b-sys/ffi.in", "extern \"C\" { fn g(x: i32); }");
    sandbox.write("b-sys/a.c", "#include <absent.h>\nvoid g(void) {} void h(void) {}");
    let include = |name| format!("include!(concat!(env!(\"OUT_DIR\"), \"/{name}.rs\"));");
    sandbox.write("b-sys/src/lib.rs", include("copied") + &include("made"));
    for format in ["human", "json", "junit"] {
        let run = sandbox.run(&["check", APP, "--opt", "0", "--format", format]).exits(1);
        assert!(!run.stdout.contains(".cache") && !run.stdout.contains("wasm-abi-"), "{}", run.stdout);
        run.says("b-sys/a.c").says("b-sys/ffi.in").says("$OUT_DIR/made.rs");
    }
}
