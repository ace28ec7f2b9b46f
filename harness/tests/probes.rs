//! Every kind of input gets the same probe protocol, in every language.

use rstest::rstest;

use crate::dotnet::fixture;
use crate::support::{Run, Sandbox, found};

/// A compiler that runs `sed` with `edit` on each probe first.
fn editing(sandbox: &Sandbox, compiler: &str, edit: &str) -> String {
    let edit = format!("for file in probe.c probe.rs; do [ ! -f $file ] || sed -i.old '{edit}' $file; done");
    sandbox.script(&format!("edited-{compiler}"), &format!("{edit}\nexec '{}' \"$@\"", found(compiler)))
}

fn check_assembly(sandbox: &Sandbox, clang: &str) -> Run {
    let (header, assembly) = (fixture("native.h"), fixture("Native.dll"));
    sandbox.json(&["check", &header, "--bindings", &assembly, "--toolchain", clang]).exits(1)
}

#[test]
fn the_stack_protector_changes_no_verdict_on_an_assembly() {
    let sandbox = Sandbox::new();
    let [plain, protected] = ["", "-fstack-protector-strong"]
        .map(|flag| check_assembly(&sandbox, &format!("{} {flag}", found("clang"))));
    assert_eq!((protected.verdicts(), protected.skips()), (plain.verdicts(), vec![]));
    assert_eq!(protected.checks(), plain.checks());
}

/// The planted fault spoils the pointer, so only a call that goes through it traps.
#[rstest]
#[case("clang", "rustc", r"s/\(\w*pointer\) = \w*peer_[0-9]*;/& \1 = 0;/")]
#[case(
    "rustc",
    "clang",
    r"s/const \(\w*pointer\)).read_volatile();/& let mut \1 = \1; *(\&raw mut \1 as *mut usize) = 9999;/"
)]
fn a_callback_of_a_header_is_called_through_a_pointer(
    #[case] faulty: &str,
    #[case] sound: &str,
    #[case] edit: &str,
) {
    let sandbox = Sandbox::with("api.h", "void direct(int);\nvoid on_event(long long (*handler)(int));");
    let check = |compiler: &str| {
        sandbox.json(&["check", "api.h", "--opt", "2", "--toolchain", compiler, "--toolchain", &found(sound)])
    };
    check(&found(faulty)).exits(0);
    assert_eq!(check(&editing(&sandbox, faulty, edit)).exits(1).verdicts(), ["on_event: trap"]);
}

#[test]
fn a_callback_of_an_assembly_is_called_through_a_pointer() {
    let sandbox = Sandbox::new();
    // Only the probes that stand for .NET have no prefix.
    let clang = editing(&sandbox, "clang", "s/ pointer = peer_[0-9]*;/& pointer = 0;/");
    let mut verdicts = check_assembly(&sandbox, &clang).verdicts();
    verdicts.retain(|verdict| verdict.starts_with("ok_"));
    assert_eq!(verdicts, ["ok_callback: trap"]);
}

#[rstest]
fn a_bitfield_without_a_setter_is_read_where_c_writes_it(#[values(3, 4)] shift: u32) {
    let sandbox = Sandbox::with("api.h", "struct S { unsigned low : 3, wide : 20; };\nvoid f(struct S *);");
    let bindings = format!(
        "#[repr(C)] pub struct S {{ _bitfield_1: u32 }}
        impl S {{ pub fn wide(&self) -> u32 {{ self._bitfield_1 >> {shift} & 0xfffff }} }}
        extern \"C\" {{ fn f(s: *mut S); }}"
    );
    sandbox.write("api.rs", bindings);
    let run = sandbox.json(&["check", "api.h", "--bindings", "api.rs", "--opt", "0"]);
    assert_eq!(run.verdicts(), if shift == 3 { &[][..] } else { &["f: value"] });
}
