//! Output folders and packages, the files that are mistaken for assemblies, and the lines that a PDB gives.

use std::fs;
use std::process::Command;

use rstest::rstest;

use super::{compile, fixture};
use crate::support::{Run, Sandbox};

/// One function of Native.dll's, and one of Unmarshalled.dll's.
const HEADER: &str = "int ok_bool(int a);\nint ok_text(const char *text, int *length);\n";
const WEBCIL: &str = r#"(module (func) (global (export "webcilVersion") i32 (i32.const 0)))"#;
const BOOL_OUT: &str = "void bad_generated_bool_out(int id, int *on);";

fn with_files(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with("api.h", HEADER);
    for (name, original) in files {
        sandbox.write(name, fs::read(fixture(original)).unwrap());
    }
    sandbox
}

fn with_package(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = with_files(files);
    let mut zip = Command::new("python3");
    Run::of(zip.args(["-m", "zipfile", "-c", "App.nupkg", "lib"]).current_dir(sandbox.path(""))).exits(0);
    fs::remove_dir_all(sandbox.path("lib")).unwrap();
    sandbox
}

#[rstest]
fn a_folder_stands_for_its_assemblies_that_call_the_library(
    #[values(&["bin/Debug/net10.0"][..], &["bin"], &["--bindings", "."])] arguments: &[&str],
) {
    let sandbox = with_files(&[
        ("bin/Debug/net10.0/Native.dll", "Native.dll"),
        ("bin/Debug/net10.0/Unmarshalled.dll", "Unmarshalled.dll"),
        ("bin/Debug/net10.0/Other.dll", "Other.dll"),
        ("bin/Debug/net10.0/Types.dll", "Types.dll"),
        ("bin/Debug/net10.0/runtimes/Mono.dll", "Mono.dll"),
        ("obj/Mono.dll", "Mono.dll"),
    ]);
    sandbox.write("bin/Debug/net10.0/native.so.dll", b"\x7fELF\x02");
    let run = sandbox.json(&[&["check", "--opt", "0", "api.h"], arguments].concat()).exits(0);
    assert_eq!(run.coverage(), (2, 30));
    run.says("Types.dll").says("no header declares this assembly's");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn a_delegate_is_followed_from_the_app_to_the_library() {
    let library = r#"using System.Runtime.InteropServices;
        public delegate void Log();
        public delegate void Tick();
        public class Lib {
            [DllImport("a")] public static extern void odd_log(Log log);
            [DllImport("a")] public static extern void ok_log(Log log);
            [DllImport("a")] public static extern void odd_action(System.Action action);
            [DllImport("a")] static extern void odd_stored(Tick tick);
            public static Tick Stored;
            static void Start() => odd_stored(Stored);
        }"#;
    let app = "class MonoPInvokeCallbackAttribute : System.Attribute { }
        class App {
            [MonoPInvokeCallback] static void Marked() { }
            void Run() { Lib.odd_log(Run); Lib.ok_log(Marked); Lib.odd_action(Run); Lib.Stored = Run; }
        }";
    let names = ["odd_action", "odd_log", "odd_stored", "ok_log"];
    let sandbox = Sandbox::with("api.h", names.map(|name| format!("void {name}(void (*f)(void));")).concat());
    sandbox.write("Lib.cs", library);
    sandbox.write("App.cs", app);
    compile(&sandbox, "Lib", &[]);
    compile(&sandbox, "App", &["-reference:Lib.dll"]);
    let run = sandbox.json(&["check", "--opt", "0", "api.h", "--bindings", "."]).exits(0);
    assert_eq!(run.subjects("warnings"), names[..3]);
}

#[test]
fn a_folder_of_headers_may_hold_a_dll() {
    let sandbox = with_files(&[("include/Native.dll", "Native.dll")]);
    sandbox.write("include/one.h", "int one(int a);");
    assert_eq!(sandbox.json(&["check", "--opt", "0", "include"]).exits(0).coverage(), (1, 1));
}

#[test]
fn a_package_stands_for_the_build_that_a_browser_gets() {
    let sandbox = with_package(&[
        ("lib/net462/App.dll", "Native.dll"),
        ("lib/net8.0/App.dll", "Unmarshalled.dll"),
        ("lib/net10.0-ios18.0/App.dll", "Native.dll"),
    ]);
    let run = sandbox.json(&["check", "--opt", "0", "api.h", "App.nupkg"]).exits(0);
    assert_eq!(run.coverage(), (1, 4));
    run.says("App.nupkg/lib/net8.0");
}

#[rstest]
#[case::huge(300 << 20, "it unpacks past the limit of 256 MiB")]
#[case::understated(100, "does not unpack to its stated size")]
fn a_package_is_unpacked_under_a_limit(#[case] size: u32, #[case] words: &str) {
    let sandbox = with_package(&[("lib/net8.0/App.dll", "Native.dll")]);
    let mut bytes = fs::read(sandbox.path("App.nupkg")).unwrap();
    let last_entry = bytes.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    bytes[last_entry + 24..][..4].copy_from_slice(&size.to_le_bytes());
    sandbox.write("App.nupkg", bytes);
    sandbox.run(&["check", "api.h", "App.nupkg"]).exits(2).says(words);
}

#[rstest]
#[case::project(
    "check api.h --bindings App.csproj",
    "run `dotnet build`, and pass its DLL or its output folder"
)]
#[case::project_to_diff("diff App.csproj App.wasm", "run `dotnet build`")]
#[case::source("check api.h --bindings src/App.cs", "is source code; run `dotnet build`")]
#[case::symbols("check api.h App.snupkg", "has only debug symbols; pass the DLL or the .nupkg")]
#[case::program("check api.h --bindings App", "App is a binary file")]
#[case::two_dlls("check api.h out/App.dll out/Cut.dll", "or pass their folder")]
#[case::package_to_encode("encode App.nupkg", "pass each DLL")]
#[case::folder_to_encode("encode out", "pass each DLL")]
#[case::native("check api.h native.dll", "pass the C# project's DLL")]
#[case::webcil("check api.h --bindings App.wasm", "pass the DLL from the project's bin folder")]
#[case::bare_webcil("check api.h App.webcil", "it is a Webcil file; pass the DLL")]
#[case::webcil_to_diff("diff App.wasm caller.wasm callee.wasm", "App.wasm: it is a Webcil file")]
#[case::two_builds("check api.h bin", "holds several builds")]
#[case::no_build("check api.h --bindings src", "the folder src holds no DLL")]
#[case::damaged_neighbour("check api.h out", "Cut.dll as a .NET assembly: it is truncated")]
#[case::no_archive("check api.h App.nupkg", "it is not a zip archive")]
fn another_input_gets_a_message_that_says_what_to_pass(#[case] arguments: &str, #[case] words: &str) {
    let dlls = ["bin/Debug/App.dll", "bin/Release/App.dll", "out/App.dll"];
    let sandbox = with_files(&dlls.map(|name| (name, "Native.dll")));
    for name in ["App.csproj", "App.nupkg", "src/App.cs"] {
        sandbox.write(name, "<Project />");
    }
    sandbox.write("out/Cut.dll", "MZ");
    sandbox.write("App", b"\x7fELF\x02\0\x90");
    sandbox.write("native.dll", b"\x7fELF\x02");
    sandbox.write("App.webcil", "WbIL");
    sandbox.write("App.wasm", wat::parse_str(WEBCIL).unwrap());
    sandbox.write("caller.wasm", wat::parse_str(r#"(module (import "env" "f" (func)))"#).unwrap());
    sandbox.write("callee.wasm", wat::parse_str(r#"(module (func (export "f")))"#).unwrap());
    sandbox.run(&Vec::from_iter(arguments.split(' '))).exits(2).says(words);
}

#[test]
fn an_embedded_pdb_leads_to_the_users_own_method() {
    let sandbox = with_files(&[("bin/Mono.dll", "Mono.dll")]);
    sandbox.write("api.h", BOOL_OUT);
    let check = || sandbox.run(&["check", "--opt", "0", "api.h", "bin/Mono.dll"]).exits(1);
    check().says("bin/Mono.dll:1:").says("the source files that its PDB names were not found");

    let source = fs::read_to_string(fixture("Mono.cs")).unwrap();
    let line = source.lines().position(|it| it.contains("void IsOn(")).unwrap() + 1;
    sandbox.write("Mono.cs", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    check().says(&format!(" Mono.cs:{line}:34")).says("`Desk.Interop.Native::IsOn`");

    sandbox.write("Mono.cs", source.replace("[MarshalAs(Byte)] out bool on);", "out int on);"));
    check().says("bin/Mono.dll:1:").says("bin/Mono.dll was built from another version of Mono.cs");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn a_source_may_be_utf16_and_a_pdb_must_be_of_the_same_build() {
    let sandbox = Sandbox::with("api.h", "void put(int value);");
    let source = "\u{feff}using System.Runtime.InteropServices;\nfile class A {\n\
        [DllImport(\"a\")] static extern void put(long value);\n}";
    sandbox.write("App.cs", Vec::from_iter(source.encode_utf16().flat_map(u16::to_le_bytes)));
    compile(&sandbox, "App", &["-debug:portable"]);
    sandbox.run(&["check", "--opt", "0", "api.h", "App.dll"]).exits(1).says("App.cs:3:37");
    fs::copy(fixture("Native.dll"), sandbox.path("App.dll")).unwrap();
    sandbox.write("api.h", HEADER);
    sandbox.run(&["check", "--opt", "0", "api.h", "App.dll"]).exits(0).says("it is from another build");
}

#[rstest]
#[case::beside(&["-debug:portable"], true)]
#[case::with_its_sources(&["-debug:portable", "-embed"], false)]
#[ignore = "needs the .NET SDK"]
fn a_pdb_beside_the_assembly_tells_overloads_apart(#[case] flags: &[&str], #[case] keeps_source: bool) {
    let sandbox = Sandbox::with("api.h", "void put(int value);");
    let overloads =
        ["int", "long"].map(|ty| format!("[DllImport(\"a\")] static extern void put({ty} value);\n"));
    sandbox.write(
        "App.cs",
        format!("using System.Runtime.InteropServices;\nclass A {{\n{}}}", overloads.concat()),
    );
    compile(&sandbox, "App", flags);
    if !keeps_source {
        fs::remove_file(sandbox.path("App.cs")).unwrap();
    }
    sandbox.run(&["check", "--opt", "0", "api.h", "App.dll"]).exits(1).says("App.cs:4:37");
    sandbox.write("App.pdb", "BSJB");
    sandbox.run(&["check", "--opt", "0", "api.h", "App.dll"]).exits(1).says("its PDB cannot be read");
}

#[rstest]
#[case::a_type("typedef int flag;", "flag ok_bool(flag a);", 0)]
#[case::a_condition(
    "#define WIDE",
    "#ifdef WIDE\nint ok_bool(long long a);\n#else\nint ok_bool(int a);\n#endif",
    1
)]
#[case::a_conflict("typedef long long flag;", "typedef int flag;\nflag ok_bool(flag a);", 0)]
#[case::one_guard("#ifndef H\n#define H\n#endif", "#ifndef H\n#define H\nint ok_bool(int a);\n#endif", 0)]
fn a_header_may_need_those_before_it(#[case] first: &str, #[case] second: &str, #[case] code: i32) {
    let sandbox = with_files(&[("App.dll", "Native.dll")]);
    sandbox.write("z.h", first);
    sandbox.write("a.h", second);
    assert_eq!(sandbox.json(&["check", "--opt", "0", "z.h", "a.h", "App.dll"]).exits(code).coverage().0, 1);
}

#[test]
fn a_header_that_needs_a_later_one_is_refused() {
    let sandbox = with_files(&[("App.dll", "Native.dll")]);
    sandbox.write("types.h", "typedef int flag;");
    sandbox.write("api.h", "flag ok_bool(flag a);\nmissing other(void);");
    sandbox.run(&["check", "api.h", "types.h", "App.dll"]).exits(2).says("unknown type name 'flag'");
    sandbox.run(&["check", "types.h", "api.h", "App.dll"]).exits(2).says("unknown type name 'missing'");
}

#[rstest]
fn a_long_suggestion_is_shown_whole(#[values("human", "junit", "html", "github")] format: &str) {
    let fields: String = (0..60).map(|n| format!("struct Part{n} {{ int x, y; }} field{n};\n")).collect();
    let params: String = (0..60).map(|n| format!(", double parameter_{n}")).collect();
    let sandbox = with_files(&[("App.dll", "Native.dll")]);
    sandbox.write("api.h", format!("struct Big {{ {fields} }};\nint ok_bool(struct Big big{params});"));
    let run = sandbox.run(&["check", "--opt", "0", "--format", format, "api.h", "App.dll"]).exits(1);
    run.says("double parameter_30, double parameter_31")
        .says("public Part59 field59;")
        .says("struct Part59 {");
}
