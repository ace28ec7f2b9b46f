use rstest::rstest;

use super::*;

/// Each trace as `MESSAGE: FRAME, FRAME`, where a frame is `NAME[INDEX]+OFFSET` with what it has of those.
fn summary(text: impl AsRef<[u8]>) -> String {
    let frame = |it: &Frame| {
        let index = it.index.map(|index| format!("[{index}]"));
        let offset = it.offset.map(|offset| format!("+{offset:x}"));
        String::from_iter([it.name.clone(), index, offset].into_iter().flatten())
    };
    let trace = |it: &Trace| {
        let kind = match it.message.as_ref().map(|message| message.kind) {
            Some(TrapKind::IndirectCall(faults) | TrapKind::HostCall(faults)) => format!("{faults:?}"),
            Some(kind) => format!("{kind:?}"),
            None => "None".to_owned(),
        };
        format!("{kind}: {}", Vec::from_iter(it.frames.iter().map(frame)).join(", "))
    };
    Vec::from_iter(read(text.as_ref()).traces.iter().map(trace)).join("; ")
}

const NODE: &str = "RuntimeError: null function or function signature mismatch
    at app.wasm.draw (wasm://wasm/app.wasm-35fdea3e:wasm-function[4]:0xac)
    at invoke_vi (/srv/app.js:10:3)
    at wasm://wasm/app.wasm-35fdea3e:wasm-function[5]:0xec";
const NODE_SUMMARY: &str = "[WrongType, Null]: app.wasm.draw[4]+ac, [5]+ec";

#[rstest]
#[case::node(NODE, NODE_SUMMARY)]
#[case::chrome(
    "app.wasm:0xac Uncaught (in promise) RuntimeError: table index is out of bounds
        at geo::draw(int) const (app.wasm:0xac)
        at app.wasm?v=3:0xec
    $func4 @ app.wasm:0xac
    $run @ app.wasm:0xec
    (anonymous) @ app.js:7",
    "[OutOfRange]: geo::draw(int) const+ac, +ec"
)]
#[case::chrome_console_alone(
    "Uncaught RuntimeError: null function\n$func4\t@\t00613b2e:0xac\n$run @ 00613b2e:0xec\n(anonymous) @ 00613b2e:0xff",
    "[Null]: [4]+ac, $run+ec, +ff"
)]
#[case::chrome_collapsed(
    "00613b2e:0xac Uncaught RuntimeError: function signature mismatch",
    "[WrongType, Null]: +ac"
)]
#[case::chrome_with_a_source_map(
    "RuntimeError: unreachable\n at app.wasm.draw (shapes.cpp:29:16)\n at Module._run (app.js:3:1)",
    "Unreachable: app.wasm.draw"
)]
#[case::old_v8(
    "RuntimeError: invalid index into function table\n at wasm-function[4]:17",
    "[OutOfRange]: [4]"
)]
#[case::deno("RuntimeError: unreachable\n at <anonymous> (wasm://wasm/00ab12cd:1:173)", "Unreachable: +ac")]
#[case::newer_deno(
    "RuntimeError: unreachable\n at draw (a.wasm:wasm-function[0]:0xac)\n at run (a.wasm:wasm-function[0]:0xec)",
    "Unreachable: draw+ac, run+ec"
)]
#[case::firefox(
    "exception thrown: RuntimeError: indirect call signature mismatch,draw@http://h/a.js line 9 > WebAssembly.instantiate:wasm-function[4]:0xac
    12:00:01 log @http://h/pkg@1.0/a.wasm:wasm-function[5]:0xec
    callMain@http://h/a.js:52:15",
    "[WrongType]: draw[4]+ac, [5]+ec"
)]
#[case::firefox_console(
    "Uncaught RuntimeError: indirect call to null a.wasm:172:1\n draw http://h/a.wasm:172\n run http://h/a.wasm:236\n go http://h/a.js:9",
    "[Null]: +ac, +ec"
)]
#[case::safari(
    "RuntimeError: Out of bounds call_indirect (evaluating 'f(0)')\ndraw@a.wasm:wasm-function[4]\n5@<?>:wasm-function[5]",
    "[OutOfRange]: draw[4], [5]"
)]
#[case::older_safari(
    "[Error] RuntimeError: call_indirect to a null table entry
    <?>.wasm-function[4]@[wasm code]
    a.wasm.wasm-function[list::operator[](int)]@[wasm code]
    wasm-stub@[wasm code]",
    "[Null]: [4], list::operator[](int)"
)]
#[case::wasmtime(
    "Error: failed to run main module `a.wasm`\n\nCaused by:
    0: failed to invoke `run`
    1: error while executing at wasm backtrace:
           0:     0xac - a.wasm!draw
           1:     0xec - <unknown>!<wasm function 5>
    2: wasm trap: uninitialized element\n\nStack backtrace:
   0:     0x55d5c3a1b2c4 - std::rt::lang_start
             at /rustc/library/std/src/rt.rs:206:18",
    "[Null]: draw+ac, [5]+ec"
)]
#[case::wasmtime_with_dwarf(
    "0: 0xac - inner\n at /src/a.c:2:4\n - draw\n at /src/a.c:9:1\n1: 0xec - run\nCaused by:\n wasm trap: indirect call type mismatch",
    "[WrongType]: +ac, +ec"
)]
#[case::older_wasmtime(
    "1: wasm trap: unreachable\n wasm backtrace:\n 0: <unknown>!signature_mismatch:f\n 1: <unknown>!main",
    "Unreachable: signature_mismatch:f, main"
)]
#[case::wasmer(
    "error: RuntimeError: indirect call type mismatch\n at draw (a.wasm[4]:0xac)\n at <unnamed> (<module>[5]:0xffffffff)",
    "[WrongType]: draw[4]+ac, [5]"
)]
#[case::sentry(
    r#"{"exception": {"values": [{"stacktrace": {"frames": [
        {"function": "onClick", "filename": "https://h/a.js", "lineno": 3, "colno": 9},
        {"function": "?", "filename": "https://h/a.wasm:wasm-function[5]:0xec"},
        {"function": "draw", "filename": "https://h/a.wasm", "instruction_addr": "0xac"}
    ]}, "type": "RuntimeError", "value": "unreachable"}]}}"#,
    "Unreachable: draw+ac, [5]+ec"
)]
#[case::devtools_protocol(
    r#"{"callFrames": [{"functionName": "$draw", "url": "https://h/a.wasm", "lineNumber": 0, "columnNumber": 172}]}"#,
    "None: $draw+ac"
)]
#[case::a_panic_before_its_trap(
    "panicked at a.rs:3:5: index out of bounds: the len is 0\nRuntimeError: unreachable\n at a.wasm:0xac",
    "Unreachable: +ac"
)]
#[case::several(
    "RangeError: Maximum call stack size exceeded\n at a.wasm:0x11\nRuntimeError: indirect call to null\n@a.wasm:wasm-function[4]:0xac",
    "[Null]: [4]+ac; Other: +11"
)]
#[case::no_frames("mapped heap:0x1000, 3: done!\nloading app.wasm:1\n at /src/a.c:3:1", "")]
fn each_form_is_read(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(summary(text), expected);
}

#[test]
fn what_is_around_a_trace_changes_nothing() {
    let each_line = |change: &dyn Fn(&str) -> String| String::from_iter(NODE.lines().map(change));
    let escaped = serde_json::to_string(NODE).unwrap();
    let texts = [
        each_line(&|line| format!("> > {line}\r\n\r\n")),
        each_line(&|line| format!("2026-01-02T03:04:05.678Z [error] me@host: {line}\n")),
        each_line(&|line| format!("\x1b[31m{line}\x1b[0m\n")),
        each_line(&|line| format!("{}<br>", line.replace("    ", "\u{a0}"))),
        each_line(&|line| format!("{}\n", serde_json::json!({"level": "error", "message": line}))),
        NODE.replace('\n', ""),
        NODE.replace('[', "\\[").replace(']', "\\]").replace('_', "\\_"),
        NODE.replacen("wasm-35f", "wasm-\r\n35f", 1).replacen("function[4]", "fun\nction[4]", 1),
        format!("\u{feff}It fails at once:\n```\n{NODE}\n```\nError: exit 1"),
        format!("[warn] cut off: {{\"stack\": {escaped}, "),
        format!("body={}", serde_json::to_string(&escaped.replace('/', "\\/")).unwrap()),
    ];
    for text in texts {
        assert_eq!(summary(&text), NODE_SUMMARY, "{text}");
    }
    let utf16 = Vec::from_iter(format!("\u{feff}{NODE}").encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(summary(utf16), NODE_SUMMARY);
    assert_eq!(read(NODE.as_bytes()).traces[0].frames[1].gap, Gap::Invoke);
}

#[test]
fn no_cut_of_a_trace_panics() {
    let text = format!("é\\u00e9 {NODE}\n0: 0x1 - é!é\nÉError: é");
    for (start, end) in (0..text.len()).flat_map(|at| [(0, at), (at, text.len())]) {
        assert!(read(&text.as_bytes()[start..end]).traces.iter().all(|trace| !trace.frames.is_empty()));
    }
}
