use rstest::rstest;

use super::{assert_refused, read, subjects};

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| line(index, index + 1)).collect()
}

#[test]
fn nesting() {
    let structs = |levels| {
        lines(levels, |a, b| format!("#[repr(C)] struct S{a}(S{b});")) + &format!("type S{levels} = u8;")
    };
    let pointers = |levels| format!("type T = {}u8;", "*const ".repeat(levels));
    for text in [&structs as &dyn Fn(usize) -> String, &pointers] {
        assert!(read(&text(64)).is_ok());
        assert_refused(&text(65), "64 levels of nesting");
    }
}

/// Just under the limit the parser's stack must hold, and far above it nothing may recurse.
#[rstest]
#[case("type T = ", "&", "u8", "")]
#[case("type T = ", "fn() -> ", "u8", "")]
#[case("type T = ", "Option<", "u8", ">")]
#[case("type T = ", "Result<u8, ", "u8", ">")]
#[case("type T = ", "<", "u8", "")]
#[case("type T = ", "(", "u8", ")")]
#[case("const N: usize = ", "-", "1", "")]
#[case("const N: usize = ", "1+", "1", "")]
#[case("const N: usize = ", "return ", "1", "")]
#[case("const N: usize = ", "if ", "a", " {}")]
#[case("const N: usize = ", "|a, b| ", "1", "")]
fn chains(#[case] start: &str, #[case] open: &str, #[case] middle: &str, #[case] close: &str) {
    let text =
        |count| format!("type A = [u8; N]; {start}{}{middle}{};", open.repeat(count), close.repeat(count));
    for count in [250, 1000, 2000, 4080] {
        drop(read(&text(count)));
    }
    assert_refused(&text(20_000), "levels of nesting");
}

#[test]
fn long_flat_files_pass() {
    let text = [
        lines(10_000, |a, b| format!("type T{a} = T{b}; const N{a}: usize = N{b};")),
        "type T10000 = Simd<u8, N0>; const N10000: usize = 16; extern { fn f(x: T0); }".to_owned(),
        format!("impl X {{ fn f() {{ {} }} }}", "if a < b { g() }".repeat(3000)),
        format!("static X: [u32; 9000] = [{}];", "A << 1, 1 << B, A | B,".repeat(3000)),
        "/// A line.\n".repeat(5000) + "static Y: u8 = 0;",
    ];
    assert_eq!(subjects(&text.concat()), ["f: fn(Simd<u8, 16>)"]);
}

#[test]
fn only_passed_values_are_limited_in_size() {
    let text = |size: u32, user| format!("#[repr(C)] struct S([u8; {size}]); {user}");
    assert!(read(&text(1 << 20, "")).is_ok());
    assert!(read(&text(1 << 30, "extern { fn f(x: *mut S); }")).is_ok());
    assert_refused(&text((1 << 20) + 1, ""), "1 MiB");
    assert_refused(&text((1 << 20) + 1, "extern { fn f() -> S; }"), "1 MiB");
}

#[test]
fn fields_that_take_no_room_are_limited_too() {
    let text = lines(60, |a, b| format!("#[repr(C)] struct S{a}(S{b}, S{b});")) + "type S60 = ();";
    assert_refused(&text, "4194304 fields");
}

#[rstest]
#[case("C", "u8", 1000, "")]
#[case("C", "Wrapper", 500, "-> u64")]
#[case("C", "Simd<u8, 64>, _: ()", 250, "")]
#[case("C", "u8", 999, "-> Wrapper")]
#[case("managed", "u8", 998, "")]
fn wasm_parameters(#[case] abi: &str, #[case] ty: &str, #[case] count: usize, #[case] result: &str) {
    let params = format!("_: {ty},").repeat(count);
    let text = |attribute| {
        format!("#[repr(C)] struct Wrapper(i128); extern {abi:?} {{ {attribute} fn f({params}) {result}; }}")
    };
    assert!(read(&text("")).is_ok());
    assert_refused(&text("#[hidden(this)]"), "1,000 wasm parameters");
}
