//! Which step each of a user's flags for clang belongs to.
//!
//! A header is preprocessed once, and its probes are compiled from the result. A flag that is not listed here
//! is given to both steps, so one that wasm-abi has never heard of still counts.

use crate::toolchain::flag_files::{self, Syntax};
use crate::toolchain::{ToolError, Toolchain};

/// The flags after `--`.
#[derive(Debug)]
pub struct HeaderFlags {
    /// With no file of flags left among them.
    pub words: Vec<String>,
    /// What the report must say of those that do not apply in full.
    pub remarks: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
    /// A second `-include` would declare everything twice, and a second `-D` expand a macro twice.
    Preprocessing,
    Optimisation,
    /// It adds calls to a runtime library, and changes no type.
    Instrumentation,
    /// It chooses what clang writes, or how it words errors.
    Output,
    Linking,
    Other,
}

/// An option with its value.
struct Flag<'a> {
    words: &'a [String],
    /// Without any `-Xclang`.
    option: &'a str,
}

/// These hand the next word to the compiler proper.
const FORWARDING: [&str; 2] = ["-Xclang", "-Xpreprocessor"];

/// In these lists, `*` stands for any ending. The first that has an option gives its purpose.
const PURPOSES: [(Purpose, &str); 5] = [
    (
        Purpose::Preprocessing,
        "-D* -U* -I* -include* -imacros* -isystem* -iquote* -idirafter* -iprefix* -iwith* -isysroot* --sysroot* \
         --include* --imacros* --define-macro* --undefine-macro* -undef -nostdinc -nobuiltininc",
    ),
    (Purpose::Optimisation, "-O*"),
    (
        Purpose::Instrumentation,
        "-fsanitize* -fno-sanitize* -fprofile-* -fcoverage-* -ftest-coverage --coverage -coverage \
         -finstrument-function* -pg",
    ),
    (
        Purpose::Output,
        "-c -S -E -P -C -CC -o* -M* -dM -dD -dI -v -### -fsyntax-only -emit-llvm -save-temps* --save-temps* \
         -ftime-trace* -fdiagnostics-* -fcolor-diagnostics -fcaret-diagnostics -fno-show-* -ferror-limit* \
         -Wfatal-errors -serialize-diagnostics --serialize-diagnostics",
    ),
    (Purpose::Linking, "-l* -L* -Wl,* -Xlinker -z -u -r -s -shared -static -rdynamic -mexec-model=*"),
];

/// Options whose value is the next word.
const WITH_VALUE: &str = "-D -U -I -include -include-pch -imacros -isystem -iquote -idirafter -iprefix -iwithprefix \
                          -iwithprefixbefore -iwithsysroot -isysroot --sysroot --include --include-directory \
                          --imacros --define-macro --undefine-macro -o -MF -MT -MQ -MJ -serialize-diagnostics \
                          --serialize-diagnostics -l -L -Xlinker -z -u -mllvm -mthread-model -target -x --std";

/// What may change the meaning of a declaration, less what libclang fails on or bindgen must choose.
const FOR_LIBCLANG: &str = "-f* -m* -std=* --std* -ansi";
const NOT_FOR_LIBCLANG: &str = "-mllvm* -fvisibility* -fplugin* -fpass-plugin*";

impl HeaderFlags {
    pub fn read(words: &[String]) -> Result<HeaderFlags, ToolError> {
        let words = unpacked(&flag_files::expand(words, Syntax::WordsAndConfig)?);
        let remark = |(purpose, effect): (Purpose, &str)| {
            let listed = words_of(&words, |flag| flag.purpose() == purpose).join(" ");
            (!listed.is_empty()).then(|| format!("`{listed}` {effect}"))
        };
        let effects = [
            (Purpose::Optimisation, "is used only to read headers; --opt sets the levels of the calls"),
            (Purpose::Instrumentation, "is used only to read headers, since probes have no runtime library"),
            (Purpose::Output, "is not used, since wasm-abi chooses clang's output"),
            (Purpose::Linking, "is not used, since the library is not linked"),
        ];
        let remarks = effects.into_iter().filter_map(remark).collect();
        let words = words_of(&words, |flag| !matches!(flag.purpose(), Purpose::Output | Purpose::Linking));
        Ok(HeaderFlags { words, remarks })
    }
}

pub fn may_set_target(flags: &[String]) -> bool {
    !words_of(flags, |flag| flag.purpose() == Purpose::Other).is_empty()
}

impl Toolchain {
    /// This clang, for text that it has preprocessed with `flags`.
    pub fn after_preprocessing(&self, flags: &[String]) -> Toolchain {
        let (launcher, own_flags) = self.compiler.split(&self.command);
        let own_flags = words_of(&unpacked(own_flags), |flag| flag.purpose() != Purpose::Preprocessing);
        let flags = words_of(flags, |flag| flag.purpose() == Purpose::Other);
        let command = self.command.with_arguments([launcher, &own_flags, &flags].concat());
        Toolchain { command: command.with_absolute_paths(), ..self.clone() }
    }

    /// With these, libclang reads preprocessed text as this clang does.
    pub fn libclang_flags(&self) -> Vec<String> {
        let is_wanted = |flag: &Flag| flag.is_among(FOR_LIBCLANG) && !flag.is_among(NOT_FOR_LIBCLANG);
        let flags = words_of(self.compiler.split(&self.command).1, is_wanted);
        flags.into_iter().chain([format!("--target={}", self.target())]).collect()
    }
}

impl<'a> Flag<'a> {
    fn first_of(words: &'a [String]) -> Option<Flag<'a>> {
        let is_forwarding = |word: &String| FORWARDING.contains(&word.as_str());
        let (option, len) = match words {
            [first, option, rest @ ..] if is_forwarding(first) => {
                // The compiler proper has more options with a value, and few values start with a hyphen.
                let has_value = matches!(rest, [next, value, ..]
                    if is_forwarding(next) && (is_among(option, WITH_VALUE) || !value.starts_with('-')));
                (option, if has_value { 4 } else { 2 })
            }
            [option, _, ..] if is_among(option, WITH_VALUE) => (option, 2),
            _ => (words.first()?, 1),
        };
        Some(Flag { words: &words[..len], option })
    }

    fn is_among(&self, list: &str) -> bool {
        is_among(self.option, list)
    }

    fn purpose(&self) -> Purpose {
        let is_input = [".c", ".o", ".a"].iter().any(|it| self.option.ends_with(it));
        match PURPOSES.iter().find(|(_, list)| self.is_among(list)) {
            Some((purpose, _)) => *purpose,
            None if is_input && !self.option.starts_with('-') => Purpose::Linking,
            None => Purpose::Other,
        }
    }
}

fn is_among(option: &str, list: &str) -> bool {
    list.split(' ').any(|it| it.strip_suffix('*').map_or(option == it, |start| option.starts_with(start)))
}

fn words_of(mut words: &[String], is_wanted: impl Fn(&Flag) -> bool) -> Vec<String> {
    let mut wanted = Vec::new();
    while let Some(flag) = Flag::first_of(words) {
        wanted.extend_from_slice(if is_wanted(&flag) { flag.words } else { &[] });
        words = &words[flag.words.len()..];
    }
    wanted
}

/// Writes `-Xclang=A` and `-Wp,A,B` as pairs of words.
fn unpacked(words: &[String]) -> Vec<String> {
    let unpack = |word: &String| match (word.strip_prefix("-Xclang="), word.strip_prefix("-Wp,")) {
        (Some(option), _) => vec!["-Xclang".to_owned(), option.to_owned()],
        (_, Some(list)) => list.split(',').flat_map(|it| ["-Xpreprocessor", it]).map(String::from).collect(),
        _ => vec![word.clone()],
    };
    words.iter().flat_map(unpack).collect()
}
