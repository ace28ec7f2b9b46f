//! The compiler behind the shim: the user's own if one is configured, and otherwise the run's clang.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{command, variable};
use crate::model::Target;
use crate::toolchain::{ClangFlag, Libc, Purpose, Toolchain};

/// Our flags stand between two of these, so that they can be told from the build's. It changes nothing.
pub const MARK: &str = "-frandom-seed=wasm-abi";

/// The run's clang, with the libc that it lends to builds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DefaultClang {
    /// The program, with any launcher.
    program: Vec<String>,
    own_flags: Vec<String>,
    /// For C, and for C++.
    pub libc_flags: [Vec<String>; 2],
    /// With these a probe links against libc, though clang lacks a sysroot or its runtime library.
    link_flags: Vec<String>,
    start_file: Option<PathBuf>,
    /// Whether emcc compiles in its place. Only that knows what Emscripten's libraries define.
    prefers_emcc: bool,
}

#[derive(Serialize, Deserialize)]
pub struct RealCompiler {
    pub words: Vec<String>,
    /// Whether it is a plain clang, which has no libc for wasm unless a flag names one.
    pub lacks_libc: bool,
    pub remark: Option<String>,
}

impl DefaultClang {
    pub fn of(clang: &Toolchain, libc: &Libc, rustc: &Toolchain) -> DefaultClang {
        let (program, own_flags) = clang.program_and_flags();
        let libraries = clang.wasi_libraries();
        let mut link_flags = Vec::from_iter(libraries.iter().map(|it| format!("-L{}", it.display())));
        link_flags.extend(["-nostdlib", "-fuse-ld=lld", "-lc"].map(String::from));
        link_flags.extend(
            rustc.compiler_builtins().iter().flat_map(|it| ["-Xlinker".into(), it.display().to_string()]),
        );
        DefaultClang {
            prefers_emcc: clang.target() == Target::EMSCRIPTEN
                && own_flags.is_empty()
                && which::which("emcc").is_ok(),
            libc_flags: [false, true].map(|is_cpp| libc.flags_beside(&[], is_cpp)),
            start_file: libraries.map(|folder| folder.join("crt1-command.o")),
            program,
            own_flags,
            link_flags,
        }
    }

    /// The compiler of `configured`, which is the value of a variable such as `CC`, if that can compile for wasm.
    pub fn resolve(&self, configured: Option<&str>, is_cpp: bool, triple: &str) -> RealCompiler {
        let emcc = self.prefers_emcc.then_some(if is_cpp { "em++" } else { "emcc" });
        let words = configured.or(emcc).map(split).unwrap_or_default();
        let target = vec![format!("--target={triple}")];
        let builds_wasm = |flags: &[String]| {
            let answer = command(&words).args(flags).arg("-dumpmachine").output();
            answer.is_ok_and(|it| it.stdout.starts_with(b"wasm"))
        };
        let is_ours = words.is_empty() || words == [&self.program[..], &self.own_flags].concat();
        if !is_ours && let Some(flags) = [&[], &target[..]].into_iter().find(|flags| builds_wasm(flags)) {
            let (lacks_libc, words) = (is_plain_clang(&words), [&words, flags].concat());
            return RealCompiler { words, lacks_libc, remark: None };
        }
        let mode = Vec::from_iter(is_cpp.then(|| "--driver-mode=g++".to_owned()));
        let flags =
            Vec::from_iter(words.iter().skip_while(|word| is_ours || !word.starts_with('-')).cloned());
        let remark = words.first().filter(|_| !is_ours).map(|program| {
            format!("the configured `{program}` does not compile for {triple} here, so build scripts got clang with its flags")
        });
        let words =
            [self.program.clone(), marked([mode, target, self.own_flags.clone()].concat()), flags].concat();
        RealCompiler { words, lacks_libc: true, remark }
    }

    /// What a command that has `flags` needs in order to find libc's headers, and none of the host's.
    pub fn header_flags(&self, flags: &[ClangFlag], is_cpp: bool) -> Vec<String> {
        let has = |word: &str| flags.iter().any(|flag| flag.words.iter().any(|it| it == word));
        let ours = &self.libc_flags[usize::from(is_cpp && !has("-nostdinc++"))];
        let is_other_sysroot = |flag: &ClangFlag| {
            flag.is_sysroot() && !ours.iter().any(|folder| Path::new(folder).starts_with(&flag.value))
        };
        if has("-nostdinc") || has("-nostdlibinc") || flags.iter().any(is_other_sysroot) {
            return Vec::new();
        }
        [&["-nostdlibinc".to_owned()], &ours[..]].concat()
    }

    /// Likewise for its libraries. `None` if there are none, or the command wants none.
    pub fn library_flags(&self, flags: &[ClangFlag], is_cpp: bool) -> Option<Vec<String>> {
        let has =
            |words: &[&str]| flags.iter().flat_map(|it| &it.words).any(|it| words.contains(&it.as_str()));
        let start_file = self.start_file.as_ref().filter(|_| !has(&["-nostdlib", "-nodefaultlibs"]))?;
        let mut words = Vec::from_iter(
            flags.iter().any(|it| it.purpose == Purpose::Language).then(|| "-xnone".to_owned()),
        );
        if !has(&["-nostartfiles", "-shared", "-r"]) {
            words.push(start_file.display().to_string());
        }
        if is_cpp {
            words.extend(["-lc++", "-lc++abi"].map(String::from));
        }
        Some([words, self.link_flags.clone()].concat())
    }
}

/// The value that the `cc` crate would use for a tool such as `CC`.
pub fn configured(tool: &str, triple: &str) -> Option<String> {
    let general = [format!("TARGET_{tool}"), tool.to_owned()];
    let values = variables_for(tool, triple).into_iter().chain(general).map(|name| variable(&name));
    values.into_iter().find(|value| !value.trim().is_empty())
}

/// `cc` prefers the spelling with hyphens, and a shell between would drop it.
pub fn variables_for(tool: &str, triple: &str) -> [String; 2] {
    [format!("{tool}_{triple}"), format!("{tool}_{}", triple.replace('-', "_"))]
}

/// A build that makes warnings errors must not fail because one of our flags is unused.
pub fn marked(flags: Vec<String>) -> Vec<String> {
    let [start, end] = ["--start-no-unused-arguments", "--end-no-unused-arguments"];
    [vec![start.to_owned(), MARK.to_owned()], flags, vec![MARK.to_owned(), end.to_owned()]].concat()
}

/// Unlike emcc, or the clang of wasi-sdk.
pub fn is_plain_clang(words: &[String]) -> bool {
    let programs = words.iter().take_while(|word| !word.starts_with('-')).flat_map(which::which);
    programs.last().is_some_and(|program| {
        let has_sysroot = program.with_file_name("../share/wasi-sysroot").is_dir();
        program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("clang")) && !has_sysroot
    })
}

/// As the `cc` crate does it.
fn split(value: &str) -> Vec<String> {
    match Path::new(value).exists() {
        true => vec![value.to_owned()],
        false => value.split_whitespace().map(str::to_owned).collect(),
    }
}
