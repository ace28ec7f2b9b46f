use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use rstest::rstest;
use tempfile::tempdir;

use super::{Environment, as_command, discovered, is_rerun_with, script, wrapper};
use crate::model::Target;
use crate::toolchain::libc::wasi_headers;
use crate::toolchain::{Job, Language, Status, Toolchain, ToolchainChoice, reference, select, survey};

fn select_named(commands: &[String]) -> Vec<Toolchain> {
    select(&ToolchainChoice { commands, ..ToolchainChoice::default() }).unwrap()
}

/// A clang that only answers discovery.
fn fake_clang(folder: &Path, name: &str, version: &str, linker: &str) -> PathBuf {
    let plan = format!("clang version {version}\nTarget: wasm32-unknown-wasip1\n \"{linker}\" \"-m\"");
    script(folder, name, &format!("echo '{plan}' >&2"))
}

/// A rustc that only answers discovery, in a sysroot with a library for `target`.
fn fake_rustc(sysroot: &Path, version: &str, target: &str) -> PathBuf {
    let rustlib = sysroot.join("lib/rustlib");
    fs::create_dir_all(rustlib.join(target).join("lib")).unwrap();
    let libraries = as_command(&rustlib.join("host/lib"));
    script(sysroot, "bin/rustc", &format!("[ $1 = --version ] && echo rustc {version} || echo {libraries}"))
}

#[test]
fn a_folder_shaped_like_wasi_sdk_comes_first() {
    let folder = tempdir().unwrap();
    let sdk = folder.path().join("wasi sdk");
    let clang = wrapper(&sdk, "bin/clang", Language::C, "");
    let headers = sdk.join("share/wasi-sysroot/include/wasm32-wasip1");
    script(&headers, "stdio.h", "");
    fake_clang(folder.path(), "clang-99", "99.0.0", "/bin/sh");
    let elsewhere = || Environment { path: folder.path().into(), ..Environment::default() };

    let by_default = Environment { default_wasi_sdk: Some(sdk.clone()), ..elsewhere() }.clang().unwrap();
    assert_eq!(Path::new(by_default.command.program()), clang);
    let by_setting = Environment { wasi_sdk: Some(sdk), ..elsewhere() }.clang().unwrap();
    assert_eq!(Path::new(by_setting.command.program()), clang);
    if std::env::var_os("WASI_SYSROOT").is_none() {
        assert_eq!(wasi_headers(Some(&by_setting)).unwrap(), headers);
    }
    let module = by_setting.build(&Job { source: "", opt: 0, data_base: 1024 }, folder.path()).unwrap();
    assert!(module.starts_with(b"\0asm"));
}

#[test]
fn the_newest_clang_with_a_linker_is_chosen() {
    let folder = tempdir().unwrap();
    let environment = Environment { path: folder.path().into(), ..Environment::default() };
    fake_clang(folder.path(), "clang-30", "30.0.0git", "wasm-ld");
    let message = environment.clang().unwrap_err().to_string();
    assert!(message.contains("clang-30, which has no wasm linker") && message.contains("apt"), "{message}");

    for (name, version) in [("clang", "40.0.0"), ("clang-9", "9.0.1"), ("clang-20", "20.1.0")] {
        fake_clang(folder.path(), name, &format!("{version}-wasi-sdk"), "/bin/sh");
        assert_eq!(environment.clang().unwrap().tool.version.to_string(), version);
    }
}

#[test]
fn programs_are_found_as_windows_names_them() {
    let folder = tempdir().unwrap();
    let linker = script(folder.path(), r"back\slash/wasm-ld.exe", "");
    let printed = linker.with_extension("").display().to_string().replace('\\', r"\\");
    let plan = format!("clang version 22.1.0\r\nTarget: wasm32-unknown-wasip1\r\n \"{printed}\" \"-m\"\r");
    script(folder.path(), "bin/clang.exe", &format!("cat >&2 <<'END'\n{plan}\nEND"));
    let by_setting = Environment { wasi_sdk: Some(folder.path().into()), ..Environment::default() };
    let by_default = Environment { default_wasi_sdk: Some(folder.path().into()), ..Environment::default() };
    for environment in [by_setting, by_default] {
        assert_eq!(environment.clang().unwrap().setup.linker.as_ref(), Some(&linker));
    }
}

#[test]
fn wasm_opt_is_not_taken_for_the_linker() {
    let folder = tempdir().unwrap();
    script(folder.path(), "wasm-opt", "");
    let clang = discovered(Language::C);
    let optimising = format!("{} -O2 -B{}", clang.command, as_command(folder.path()));
    assert_eq!(Toolchain::from_command(&optimising).unwrap().setup.linker, clang.setup.linker);
}

#[test]
fn rustc_on_the_path_is_chosen_only_with_a_wasm_target() {
    let folder = tempdir().unwrap();
    let (system, cache) = (folder.path().join("system"), folder.path().join("cache"));
    let environment =
        Environment { path: system.join("bin").into(), cache: Some(cache.clone()), ..Environment::default() };
    fake_rustc(&system, "1.95.0-nightly", "host");
    assert!(environment.rustc().unwrap_err().to_string().contains("rustup target add"));

    for version in ["1.99.0", "1.100.0"] {
        fake_rustc(&cache.join(format!("rust-{version}")), version, "wasm32-unknown-unknown");
    }
    assert_eq!(environment.rustc().unwrap().tool.to_string(), "rustc 1.100.0");

    fake_rustc(&system, "1.95.0-nightly", "wasm32-wasip1");
    let rustc = environment.rustc().unwrap();
    assert_eq!(
        (rustc.tool.to_string().as_str(), rustc.setup.triple.as_str()),
        ("rustc 1.95.0", "wasm32-wasip1")
    );
}

#[rstest]
#[case(&[Target::WASIP1], &[Target::WASIP1; 2])]
#[case(&[Target::UNKNOWN], &[Target::UNKNOWN; 2])]
#[case::and_no_library_is_built(&[Target::UNKNOWN, Target::WASIP1], &[Target::UNKNOWN, Target::UNKNOWN, Target::WASIP1])]
fn the_default_target_is_wasip1_if_every_rustc_has_it(
    #[case] libraries: &[Target],
    #[case] expected: &[Target],
) {
    let folder = tempdir().unwrap();
    let rustc = |target: &Target| {
        let sysroot = folder.path().join(target.triple);
        script(&sysroot, "lib/rustlib/src/rust/library/core/Cargo.toml", "[package]\nedition = '2024'");
        as_command(&fake_rustc(&sysroot, "1.96.0", target.triple))
    };
    let commands =
        [discovered(Language::C).command.to_string()].into_iter().chain(libraries.iter().map(rustc));
    assert_eq!(
        Vec::from_iter(select_named(&Vec::from_iter(commands)).iter().map(Toolchain::target)),
        expected
    );
}

#[test]
fn a_rustup_toolchain_stays_the_same_in_the_build_folder() {
    let folder = tempdir().unwrap();
    let program = fake_rustc(&folder.path().join("toolchains/beta"), "1.97.0", "wasm32-wasip1");
    let rustc = Toolchain::from_command(&as_command(&program)).unwrap();
    assert!(
        rustc.command_text(&Job { source: "", opt: 0, data_base: 1024 }).contains("RUSTUP_TOOLCHAIN=beta ")
    );
}

#[test]
fn a_broken_setting_is_an_error_even_with_another_compiler_at_hand() {
    let broken = Some(PathBuf::from("no-such-place"));
    let environment = Environment {
        has_cc_setting: false,
        wasi_sdk: broken.clone(),
        rustc: broken,
        ..Environment::of_process()
    };
    assert!(environment.clang().unwrap_err().to_string().starts_with("WASI_SDK_PATH is set, but cannot run"));
    assert!(environment.rustc().unwrap_err().to_string().starts_with("RUSTC is set, but cannot run"));
}

#[test]
fn the_cc_setting_is_obeyed_without_the_hosts_flags() {
    let setting = format!("{} -DMINE", discovered(Language::C).command);
    if is_rerun_with(&[
        ("CC_wasm32_wasip1", &setting),
        ("CFLAGS", "-march=native"),
        ("WASI_SDK_PATH", "none"),
    ]) {
        assert_eq!(reference(None).unwrap().tool.variant.as_deref(), Some("-DMINE"));
    }
}

#[test]
fn a_malformed_time_limit_is_an_error() {
    if is_rerun_with(&[("WASM_ABI_TIMEOUT", "-1")]) {
        assert!(
            select(&ToolchainChoice::default()).unwrap_err().to_string().contains("WASM_ABI_TIMEOUT must be")
        );
    }
}

#[rstest]
#[case("echo 'gcc (Debian 12.2.0-14) 12.2.0'", "it says \"gcc (Debian 12.2.0-14) 12.2.0\"")]
#[case("exit 1", "it says \"\"")]
fn the_name_of_a_program_does_not_make_it_clang(#[case] body: &str, #[case] expected: &str) {
    let folder = tempdir().unwrap();
    let error = Toolchain::from_command(&as_command(&script(folder.path(), "clang", body))).unwrap_err();
    assert!(error.to_string().contains(expected), "{error}");
}

#[rstest]
#[case(Language::C, "--target=wasm64-unknown-emscripten", "the supported targets are")]
#[case(Language::C, "--target=x86_64-linux-gnu", "the supported targets are")]
#[case(Language::C, "--no-such-flag", "--no-such-flag")]
#[case(Language::Rust, "--target=x86_64-unknown-linux-gnu", "the supported targets are")]
#[case(Language::Rust, "--no-such-flag", "no-such-flag")]
fn unusable_flags_are_refused_up_front(
    #[case] language: Language,
    #[case] flags: &str,
    #[case] expected: &str,
) {
    let error = Toolchain::from_command(&format!("{} {flags}", discovered(language).command)).unwrap_err();
    assert!(error.to_string().contains(expected), "{error}");
}

#[test]
fn a_launchers_flags_are_not_the_compilers() {
    let toolchain =
        Toolchain::from_command(&format!("nice -n 5 {} -g", discovered(Language::C).command)).unwrap();
    assert_eq!(toolchain.tool.variant.as_deref(), Some("-g"));
}

#[test]
fn selection_puts_the_reference_first() {
    let [clang, rustc] =
        [Language::C, Language::Rust].map(|language| discovered(language).command.to_string());
    let languages = |commands: &[&String]| {
        let commands: Vec<_> = commands.iter().copied().cloned().collect();
        select_named(&commands).iter().map(|toolchain| toolchain.language).collect::<Vec<_>>()
    };
    assert_eq!(languages(&[]), [Language::C, Language::Rust]);
    assert_eq!(languages(&[&rustc]), [Language::C, Language::Rust]);
    assert_eq!(languages(&[&clang]), [Language::C]);
    assert_eq!(languages(&[&rustc, &clang]), [Language::Rust, Language::C]);
}

#[test]
fn tools_of_one_run_are_distinct() {
    let clang = discovered(Language::C).command.to_string();
    let toolchains = select_named(&[clang.clone(), format!("env {clang}"), clang]);
    assert_eq!(toolchains.iter().map(|toolchain| &toolchain.tool).collect::<HashSet<_>>().len(), 3);
}

#[test]
fn the_survey_finds_what_set_up_installs() {
    for tool in survey() {
        assert!(matches!(tool.status, Status::Found { path: Some(_), .. }), "{tool:?}");
    }
}

#[test]
fn the_survey_says_how_to_get_what_is_missing() {
    let variables = ["CC_wasm32_wasip1", "RUSTC", "LIBCLANG_PATH", "WASI_SYSROOT"];
    if is_rerun_with(&variables.map(|variable| (variable, "no-such-place"))) {
        for tool in survey() {
            let row = serde_json::to_value(&tool).unwrap();
            assert_eq!(row["status"], "missing", "{tool:?}");
            let help = row["help"].as_str().unwrap();
            assert!(help.contains("apt install") || help.contains("rustup target add"), "{help}");
        }
    }
}
