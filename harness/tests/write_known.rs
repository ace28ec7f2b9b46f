//! `--write-known`

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rstest::rstest;

use crate::support::{Run, Sandbox};

const WRITE: &str = "--write-known known.toml";
const READ: &str = "--known known.toml --strict --deny-warnings";

/// `lib.wasm` defines `f` and `g` with two `i32`s, and `app.wasm` has these imports.
fn diff(sandbox: &Sandbox, imports: &[(&str, &str)], flags: &str) -> Run {
    let import =
        |(name, params): &(&str, &str)| format!("(import \"env\" \"{name}\" (func (param {params})))");
    let app = format!("(module {})", String::from_iter(imports.iter().map(import)));
    let lib = r#"(module (func (export "f") (export "g") (export "é\"\n'") (param i32 i32)))"#;
    sandbox.write("app.wasm", wat::parse_str(app).unwrap());
    sandbox.write("lib.wasm", wat::parse_str(lib).unwrap());
    sandbox.run(&Vec::from_iter(format!("diff app.wasm lib.wasm {flags}").split_whitespace()))
}

const OLD_FAULT: [(&str, &str); 2] = [("f", "i64 i32"), ("g", "i32 i32")];
const ENTRY: &str = "\n[[divergence]]\nsubject = \"f\"\nrule = \"link-signature\"\npath = \"parameter 0\"\n\
                     reason = \"recorded by --write-known\"\n";

fn text(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.path("known.toml")).unwrap()
}

#[test]
fn only_new_faults_fail() {
    let sandbox = Sandbox::new();
    diff(&sandbox, &OLD_FAULT, WRITE).exits(0).says("entries added to known.toml: 1");
    diff(&sandbox, &OLD_FAULT, &format!("{WRITE} {READ}")).exits(0).says("entries added to known.toml: 0");
    assert_eq!(text(&sandbox), format!("format = 1\n{ENTRY}"));
    diff(&sandbox, &OLD_FAULT, READ).exits(0).says("0 failed, 1 known");
    diff(&sandbox, &[("f", "i64 f32")], READ).exits(1).says("1 failed");
    diff(&sandbox, &[("f", "i64 i32"), ("g", "i64 i32")], READ).exits(1).says("1 failed, 1 known");
}

#[test]
fn a_finding_in_two_values_takes_an_entry_for_each() {
    let (sandbox, both) = (Sandbox::with("known.toml", ENTRY), [("f", "i64 f32")]);
    diff(&sandbox, &both, READ).exits(1).says("1 failed, 0 known, 2 skipped\n");
    diff(&sandbox, &both, WRITE).exits(0).says("entries added to known.toml: 1");
    assert_eq!(text(&sandbox), ENTRY.to_owned() + &ENTRY.replace("parameter 0", "parameter 1"));
    // To mend one of them raises no new finding.
    diff(&sandbox, &[("f", "i32 f32")], "--known known.toml").exits(0).says("1 known, 2 skipped, 1 stale");

    sandbox.write("known.toml", ENTRY.replace("parameter 0", "parameter 0; parameter 1"));
    diff(&sandbox, &both, READ).exits(0);
}

#[test]
fn an_entry_is_stale_when_its_fault_or_its_subject_is_gone() {
    let sandbox = Sandbox::with("known.toml", ENTRY);
    for imports in [[("f", "i32 i32")], [("g", "i32 i32")]] {
        diff(&sandbox, &imports, READ).exits(1).says("for `f` under `link-signature` no longer happens");
        diff(&sandbox, &imports, WRITE).exits(0).says("1 stale");
    }
    assert_eq!(text(&sandbox), ENTRY);
    // One subject is skipped, and the other's rule is not one of this command.
    sandbox
        .write("known.toml", ENTRY.replace("\"f\"", "'h'") + &ENTRY.replace("link-signature", "bool-range"));
    diff(&sandbox, &[("f", "i32 i32"), ("h", "")], READ).exits(0);
}

#[test]
fn stale_entries_of_one_rule_are_shown_once() {
    let entries = [ENTRY, &ENTRY.replace("\"f\"", "'g'"), &ENTRY.replace("link-signature", "weak-signature")];
    let run = diff(&Sandbox::with("known.toml", entries.concat()), &[("f", "i32 i32")], READ).exits(1);
    assert_eq!(run.stdout.matches("error[stale]").count(), 2, "{}", run.stdout);
    run.says("its path is `parameter 0`")
        .says("also: `g`")
        .says("the entries at lines 2, 8\n")
        .says("3 stale");
}

#[test]
fn an_entry_is_not_stale_while_a_new_error_hides_its_fault() {
    let sandbox = Sandbox::with("api.h", "void seek(long *offset, int whence);");
    let check = |params: &str, flags: &str| {
        sandbox.write("ffi.rs", format!("extern \"C\" {{ fn seek({params}); fn absent(); }}"));
        sandbox.run(&Vec::from_iter(format!("check api.h --bindings ffi.rs --opt 0 {flags}").split(' ')))
    };
    check("offset: *mut i64, whence: i32", WRITE).exits(0).says("1 check and 1 warning of");
    let run = check("offset: *mut i64", READ).exits(1).says("rule `parameter-count`");
    assert!(!run.stdout.contains("stale"), "{}", run.stdout);
}

#[test]
fn an_entry_for_a_variadic_function_excuses_no_fixed_parameter() {
    let sandbox = Sandbox::with("api.h", "int control(long *handle, ...);");
    let check = |declaration: &str, flags: &str| {
        sandbox.write("ffi.rs", format!("extern \"C\" {{ fn control{declaration}; }}"));
        sandbox.run(&Vec::from_iter(format!("check api.h --bindings ffi.rs --opt 0 {flags}").split(' ')))
    };
    check("(handle: *mut i32, value: i32) -> i32", WRITE).exits(0).says("entries added to known.toml: 1");
    check("(handle: *mut i64, value: i32)", READ)
        .exits(1)
        .says("rule `type-size`, path `argument 0, target`")
        .says("rule `missing-result`");
}

#[test]
fn all_that_the_file_has_is_kept() {
    let old =
        "\u{feff}# Mine.\r\n[[divergence]]\r\nkind = 'signature' # old\r\nsubject = 'g'\r\nreason = 'é'";
    let sandbox = Sandbox::new();
    let real = sandbox.write("elsewhere/real.toml", old);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, sandbox.path("known.toml")).unwrap();
    diff(&sandbox, &[("f", "i64 i32"), ("g", "")], WRITE).exits(0);
    assert_eq!(fs::read_to_string(&real).unwrap(), format!("{old}\r\n{}", ENTRY.replace('\n', "\r\n")));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(sandbox.path("elsewhere")).unwrap().count(), 1);
}

#[test]
fn any_name_can_be_recorded() {
    let (sandbox, imports) = (Sandbox::new(), [("é\\\"\\n'", "")]);
    diff(&sandbox, &imports, WRITE).exits(0);
    diff(&sandbox, &imports, READ).exits(0).says("1 known");
}

#[rstest]
#[case("[[divergence]\n", "known.toml:1:")]
#[case("[package]\nname = 'mine'\n", "unknown field `package`")]
#[case("format = 2\n", "format 2")]
#[case("divergence = []\n", "as `[[divergence]]` tables")]
fn a_file_that_cannot_take_entries_is_left_alone(#[case] old: &str, #[case] words: &str) {
    let sandbox = Sandbox::with("known.toml", old);
    diff(&sandbox, &OLD_FAULT, WRITE).exits(2).says(words);
    assert_eq!(text(&sandbox), old);
}

#[test]
fn nothing_is_written_by_a_run_that_cannot_be_made() {
    let sandbox = Sandbox::with("folder/file", "");
    diff(&sandbox, &OLD_FAULT, "--write-known folder").exits(2).says("not a regular file");
    diff(&sandbox, &OLD_FAULT, "--write-known absent/known.toml").exits(2).says("cannot write to");
    diff(&sandbox, &OLD_FAULT, &format!("absent.o {WRITE}")).exits(2);
    diff(&sandbox, &[("h", "")], WRITE)
        .exits(2)
        .says("known.toml was not written, since nothing was checked");
    diff(&sandbox, &OLD_FAULT, READ).exits(2).says("create the file with `--write-known`");
    assert!(!sandbox.path("known.toml").exists());
}

#[test]
fn entries_survive_a_new_version_but_excuse_no_other_argument() {
    let sandbox = Sandbox::new();
    let check = |version: &str, [header, params]: [&str; 2], flags: &str| {
        let (api, ffi) = (format!("lib-{version}/api.h"), format!("lib-{version}/ffi.rs"));
        sandbox.write(&api, header);
        sandbox.write(
            &ffi,
            format!("extern \"C\" {{ fn f({params}); }}\nconst _: () = assert!(size_of::<usize>() == 8);"),
        );
        sandbox.json(&Vec::from_iter(format!("check {api} --bindings {ffi} --opt 0 {flags}").split(' ')))
    };
    check("1.0", ["void f(long *count, int flags);", "count: *mut i64, flags: i32"], WRITE).exits(0);
    let moved = "\n\nvoid added(void);\nvoid f(long *renamed, int flags);";
    check("1.1", [moved, "renamed: *mut i64, flags: i32"], READ).exits(0);

    let findings = check("1.2", [moved, "renamed: *mut i64, flags: i64"], READ).exits(1).findings();
    assert!(findings.iter().any(|it| it["known"] == true));
    for finding in findings {
        assert_eq!(
            finding["path"],
            if finding["known"] == true { "argument 0, target" } else { "argument 1" }
        );
    }
}

#[test]
fn an_entry_for_a_callback_excuses_no_other_in_its_struct() {
    let header = "struct Ops { void (*read)(int); int (*write)(int); };\nvoid install(struct Ops *);";
    let sandbox = Sandbox::with("api.h", header);
    let check = |written: &str, flags: &str| {
        let fields = format!("read: extern \"C\" fn(i64), write: extern \"C\" fn({written}) -> i32");
        let function = "extern \"C\" { fn install(ops: *mut Ops); }";
        sandbox.write("ffi.rs", format!("#[repr(C)] pub struct Ops {{ {fields} }}\n{function}"));
        sandbox.run(&Vec::from_iter(format!("check api.h --bindings ffi.rs --opt 0 {flags}").split(' ')))
    };
    check("i32", WRITE).exits(0);
    check("i64", READ).exits(1).says("`argument 0, target, struct Ops, field write, callback, argument 0`");
}

#[test]
fn an_entry_for_an_unnamed_struct_excuses_no_other_in_its_struct() {
    let header =
        "struct Line { struct { int x, y; } from; struct { int x, y; } to; };\nvoid draw(struct Line *);";
    let sandbox = Sandbox::with("api.h", header);
    let check = |to: &str, flags: &str| {
        let points =
            "#[repr(C)] pub struct Wrong { x: i32, y: f32 }\n#[repr(C)] pub struct Right { x: i32, y: i32 }";
        let line = format!("#[repr(C)] pub struct Line {{ from: Wrong, to: {to} }}");
        sandbox.write("ffi.rs", format!("{points}\n{line}\nextern \"C\" {{ fn draw(line: *mut Line); }}"));
        sandbox.run(&Vec::from_iter(format!("check api.h --bindings ffi.rs --opt 0 {flags}").split(' ')))
    };
    check("Right", WRITE).exits(0);
    check("Wrong", READ).exits(1).says("`argument 0, target, struct Line, field to, field y`");
}

#[test]
fn an_entry_for_a_string_excuses_no_other_argument() {
    let sandbox = Sandbox::new();
    let encode = |second: &str, flags: &str| {
        sandbox.write("cases.rs", format!("extern \"managed\" {{ fn f(a: Simd<i32, 2>, b: {second}); }}"));
        sandbox.run(&Vec::from_iter(format!("encode cases.rs {flags}").split(' ')))
    };
    encode("i32", WRITE).exits(0);
    encode("i32", READ).exits(0);
    encode("Simd<i32, 2>", "--known known.toml").exits(1);
}

#[test]
fn an_entry_excuses_no_fault_of_its_kind_at_another_place() {
    let sandbox = Sandbox::with_inputs("second_fault");
    let check = |bindings: &str, flags: &str| {
        sandbox.run(&Vec::from_iter(format!("check api.h --bindings {bindings} --opt 0 {flags}").split(' ')))
    };
    check("before.rs", WRITE).exits(0);
    let mut run = check("after.rs", READ).exits(1);
    for new in [
        "but not `argument 1, target, struct Span, field start`",
        "but not `argument 1, struct Pair, field left`",
        "but not `argument 1, callback, argument 0`",
        "but not `result, enum Status, enumerator Failed`",
        "but not `argument 0, enum Mode, enumerator Append`",
        "path `argument 0, target, struct Ops, field write, callback, argument 0`",
        "rule `swapped-parameters`, path `argument 2`",
    ] {
        run = run.says(new);
    }
    check("after.rs", WRITE).exits(0).says("entries added to known.toml: 7");
    check("after.rs", READ).exits(0);
}

#[test]
fn an_excused_crash_of_an_encoder_leaves_its_calls_skipped() {
    let sandbox = Sandbox::with("cases.rs", "extern \"managed\" { fn first(); fn second(a: i32); }");
    let encoder = sandbox.script("encoder.sh", r#"echo '{"id":0,"string":"v"}'; exit 1"#);
    for [flag, value] in [["--write-known", "known.toml"], ["--allow", "encoder"]] {
        let run = sandbox.json(&["encode", "cases.rs", "--encoder", &encoder, flag, value]).exits(0);
        assert_eq!(run.says("stopped before it answered").subjects("skipped"), ["second"]);
    }
}
