//! `--format junit` and `--format html`, and how the default format groups a known fault.

use rstest::rstest;

use crate::support::{Run, Sandbox, browse, found};

const FFI: &str = "#[repr(C)] union Word { signed: i32, unsigned: u32 }
#[repr(C)] struct Sound(u8, i64);
struct Loose(u8);
";
const KNOWN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cases/known.toml");
const MARKUP: &str = "<img src=x>&\u{1}\u{ffff}]]>.rs";
const STALE: &str = "[[divergence]]\nkind = 'value'\ntoolchain = 'rustc'\nsubject = 'Sound'\nreason = 'once'";

fn check(sandbox: &Sandbox, format: &str, args: &[&str]) -> Run {
    sandbox.run(&[&["check", "--opt", "0", "--format", format], args].concat())
}

/// The text from `start` up to the next `end`.
#[track_caller]
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("no {start:?} in {text}"));
    rest.split(end).next().unwrap()
}

/// The states in the row of a subject.
fn cells<'a>(page: &'a str, subject: &str) -> Vec<&'a str> {
    let row = between(page, &format!("<code>{subject}</code>"), "<td class=\"notes\"");
    row.split("<td class=\"").skip(1).map(|cell| cell.split('"').next().unwrap()).collect()
}

#[test]
fn one_known_fault_is_one_diagnostic() {
    let run =
        check(&Sandbox::with("ffi.rs", FFI), "human", &["ffi.rs"]).exits(1).says("more checks of `Word`");
    assert_eq!(run.stdout.matches("error[").count(), 1, "{}", run.stdout);
}

#[test]
fn junit_has_a_case_for_each_subject() {
    let sandbox = Sandbox::with("ffi.rs", FFI);
    let xml =
        check(&sandbox, "junit", &["ffi.rs"]).exits(1).says(r#"tests="3""#).says(r#"failures="1""#).stdout;
    let word = between(&xml, r#"<testcase name="Word""#, "</testcase>");
    assert!(["<failure", "ffi.rs:1:18", "argument 0: sent"].iter().all(|part| word.contains(part)), "{word}");
    assert!(between(&xml, r#"<testcase name="Loose""#, "</testcase>").contains("<skipped"));
    let tags = Vec::from_iter(xml.split("<test").skip(1).map(|rest| rest.split('>').next().unwrap()));
    assert_eq!(tags.iter().map(|tag| tag.contains(r#" time="0""#)).collect::<Vec<_>>(), [true; 6], "{xml}");

    let excused =
        check(&sandbox, "junit", &["ffi.rs", "--known", KNOWN]).exits(0).says("known: rustc passes");
    assert!(!excused.stdout.contains("<failure"));
}

#[test]
fn a_junit_attribute_keeps_markup_and_newlines_as_text() {
    let sandbox = Sandbox::with(MARKUP, "#[repr(C)] union Word { signed: i32, unsigned: u32 }");
    let entry = "kind = ['value', 'signature', 'trap']\nsubject = 'Word'\nreason = \"one\\r\\n\\\"two\\\"\"";
    sandbox.write("known.toml", format!("[[divergence]]\n{entry}"));
    check(&sandbox, "junit", &[MARKUP, "--known", "known.toml"])
        .exits(0)
        .says("classname=\"&lt;img src=x&gt;&amp;\u{fffd}\u{fffd}]]&gt;.rs\"")
        .says(r#"<skipped message="known: one&#10;&quot;two&quot;">"#);
}

#[rstest]
#[case::stale(&["ffi.rs", "--known", "known.toml", "--strict"], 1, "no longer happens")]
#[case::missing_file(&["absent.rs"], 2, "absent.rs")]
#[case::bad_option(&["--absent"], 2, "--absent")]
#[case::nothing_checked(&["loose.rs"], 2, "nothing was checked")]
fn a_failing_run_never_looks_clean(#[case] args: &[&str], #[case] code: i32, #[case] words: &str) {
    let sandbox = Sandbox::with("ffi.rs", "#[repr(C)] struct Sound(u8);");
    sandbox.write("known.toml", STALE);
    sandbox.write("loose.rs", "struct Loose(u8);");
    assert!(between(&check(&sandbox, "junit", args).exits(code).stdout, "<failure", ">").contains(words));
    let page = check(&sandbox, "html", args).exits(code).stdout;
    assert!(between(&page, "<h1 class=\"failed\">", "</header>").contains(words));
}

#[rstest]
fn commands_without_findings_refuse_both(
    #[values(&["doctor"][..], &["explain", "u8"][..])] command: &[&str],
    #[values("junit", "html")] format: &str,
) {
    let run =
        Sandbox::new().run(&[command, &["--format", format]].concat()).exits(2).says("`human` or `json`");
    assert_eq!(run.stdout, "");
}

#[test]
fn the_matrix_has_a_cell_for_each_ordered_pair() {
    let sandbox = Sandbox::with("ffi.rs", format!("{FFI} extern \"C\" {{ fn log(a: i32, ...); }}"));
    let page = check(&sandbox, "html", &["ffi.rs"]).exits(1).says("<mark>").says("run.mjs").stdout;
    assert_eq!(cells(&page, "Word"), ["pass", "failed", "failed", "pass"]);
    assert_eq!(cells(&page, "Sound"), ["pass"; 4]);
    assert_eq!(cells(&page, "Loose"), ["skipped"]);
    assert_eq!(cells(&page, "log"), ["pass", "skipped", "pass", "skipped"], "Rust cannot be the callee");

    let page = sandbox.run(&["encode", "ffi.rs", "--format", "html"]).exits(0).stdout;
    assert_eq!(cells(&page, "Word"), ["pass"]);
}

#[test]
fn a_layout_finding_marks_the_field_that_moved() {
    let sandbox =
        Sandbox::with("ffi.rs", "#[repr(C)] struct P { a: u8, b: u32 } extern \"C\" { fn f(p: P); }");
    let (clang, packed) = (found("clang"), format!("{} -fpack-struct=1", found("clang")));
    check(&sandbox, "html", &["ffi.rs", "--toolchain", &clang, "--toolchain", &packed])
        .exits(1)
        .says(r#"<td class="field" colspan="1" title="a">"#)
        .says(r#"<td class="field padding" colspan="3""#)
        .says(r#"<td class="field wrong" colspan="4" title="b">"#);
}

#[test]
#[ignore = "needs chromium"]
fn the_filters_follow_the_fragment() {
    let sandbox = Sandbox::with("ffi.rs", FFI);
    sandbox.write("report.html", check(&sandbox, "html", &["ffi.rs"]).exits(1).stdout);
    for (fragment, rows, cards) in [
        ("", 3, 3),
        ("kind=value", 1, 1),
        ("state=pass", 1, 0),
        ("text=LOOSE", 1, 0),
        ("text=word+linker", 1, 1),
    ] {
        let dom = browse(&sandbox, "report.html", fragment);
        let shown = |tag| {
            dom.split(tag).skip(1).filter(|it| !it.split('>').next().unwrap().contains(" hidden")).count()
        };
        assert_eq!([shown("<tr data-state"), shown("<details class=\"card\"")], [rows, cards], "#{fragment}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn markup_in_users_text_stays_text() {
    let sandbox = Sandbox::with(MARKUP, FFI);
    for (format, file) in [("junit", "report.xml"), ("html", "report.html")] {
        sandbox.write(file, check(&sandbox, format, &[MARKUP]).exits(1).stdout);
        let dom = browse(&sandbox, file, "");
        assert!(dom.contains("&lt;img src=x&gt;&amp;") && !dom.contains("<parsererror"), "{dom}");
        assert!(!dom.contains("<img src=\"x\""), "{dom}");
    }
}

#[rstest]
#[case(&["check", "f.rs", "--opt", "0"], ", rustc ", "wasm32-", "1 function: 1 passed, 0 failed")]
#[case(&["encode", "f.rs"], " encoder", "wasm32-wasip1", "1 function: 1 passed, 0 failed")]
#[case(&["search", "--exhaustive", "1", "--shard", "1/9999", "--opt", "0"], "clang ", "wasm32-", "1 generated function")]
#[case(&["engines", "--count", "2"], "wasmtime ", "any", "2 generated functions")]
fn a_report_starts_with_the_tools_and_the_target(
    #[case] args: &[&str],
    #[case] tool: &str,
    #[case] target: &str,
    #[case] count: &str,
) {
    let sandbox = Sandbox::with("f.rs", "extern \"C\" { fn f(a: u8); }");
    let text = sandbox.run(&[args, &["--deny-warnings"]].concat()).exits(0).says(count).stdout;
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[0].starts_with("tools: ") && lines[0].contains(tool), "{text}");
    assert!(lines[1].starts_with(&format!("target: {target}")), "{text}");
}
