//! The one table of clang's flags. A flag that it does not list reaches every step, so that it still counts.

use std::path::{self, Path};

use crate::model::FileKind;
use crate::process::with_absolute_path;
use crate::toolchain::flag_files::{self, Syntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Macro,
    /// Where the library's own headers are.
    HeaderFolder,
    ForcedInclude,
    Preprocessing,
    Optimisation,
    /// It adds calls to a runtime library, and changes no type.
    Instrumentation,
    /// It chooses what clang writes, or how it words errors.
    Output,
    /// Input files are among these.
    Linking,
    Target,
    Language,
    Standard,
    /// libclang fails on it, or bindgen must choose it.
    NotForLibclang,
    Other,
}

/// What follows an option's name. A word or a path may be joined to it, or be the next word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Value {
    None,
    /// Any ending, in the same word.
    Suffix,
    Word,
    Path,
}

/// The longest name that fits a flag decides.
#[rustfmt::skip]
const OPTIONS: [(Purpose, Value, &str); 22] = [
    (Purpose::Macro, Value::Word, "-D --define-macro"),
    (Purpose::HeaderFolder, Value::Path, "-I -iquote --include-directory"),
    (Purpose::ForcedInclude, Value::Path, "-include -imacros --include --imacros"),
    (Purpose::Preprocessing, Value::Path, "-isystem -isystem-after -idirafter --include-directory-after -isysroot \
        --sysroot -include-pch"),
    (Purpose::Preprocessing, Value::Word, "-U --undefine-macro -iprefix --include-prefix -iwithprefix \
        -iwithprefixbefore --include-with-prefix -iwithsysroot"),
    (Purpose::Preprocessing, Value::None, "-undef -nostdinc -nobuiltininc -I- --include-barrier"),
    (Purpose::Optimisation, Value::Suffix, "-O --optimize"),
    (Purpose::Instrumentation, Value::Suffix, "-fsanitize -fno-sanitize -fprofile- -fcoverage- -ftest-coverage \
        --coverage -coverage -finstrument-function -pg"),
    (Purpose::Output, Value::None, "-c -S -E -P -C -CC -dM -dD -dI -v -### -- --compile --write-dependencies \
        --write-user-dependencies -fsyntax-only -emit-llvm -fcolor-diagnostics -fcaret-diagnostics -Wfatal-errors"),
    (Purpose::Output, Value::Suffix, "-M -save-temps --save-temps -ftime-trace -fdiagnostics- -fno-show- -ferror-limit"),
    (Purpose::Output, Value::Word, "-o --output -MF -MT -MQ -MJ -serialize-diagnostics --serialize-diagnostics"),
    (Purpose::Linking, Value::None, "-r -s -shared -static -rdynamic"),
    (Purpose::Linking, Value::Suffix, "-Wl, -mexec-model="),
    (Purpose::Linking, Value::Word, "-l -Xlinker -z -u"),
    (Purpose::Linking, Value::Path, "-L"),
    (Purpose::Target, Value::Word, "-target --target"),
    (Purpose::Language, Value::Word, "-x --language"),
    (Purpose::Standard, Value::Word, "-std= --std"),
    (Purpose::NotForLibclang, Value::Suffix, "-g -fvisibility -fplugin -fpass-plugin --config --wasm-opt --no-wasm-opt"),
    (Purpose::NotForLibclang, Value::Word, "-mllvm"),
    (Purpose::NotForLibclang, Value::Path, "-B @"),
    (Purpose::Other, Value::Word, "-target-abi -target-cpu -target-feature"),
];

const INPUTS: [FileKind; 4] = [FileKind::CSource, FileKind::CppSource, FileKind::Assembler, FileKind::Object];

/// These hand the next word to the compiler proper.
const FORWARDING: [&str; 2] = ["-Xclang", "-Xpreprocessor"];

/// An option with its value, or an input file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClangFlag {
    pub words: Vec<String>,
    pub purpose: Purpose,
    /// What follows the option's name, or the whole word if that is not listed.
    pub value: String,
    is_path: bool,
}

impl Purpose {
    pub fn is_preprocessing(self) -> bool {
        matches!(self, Self::Macro | Self::HeaderFolder | Self::ForcedInclude | Self::Preprocessing)
    }

    pub fn is_for_probes(self) -> bool {
        matches!(self, Self::Target | Self::Language | Self::Standard | Self::NotForLibclang | Self::Other)
    }
}

impl ClangFlag {
    /// `-Xclang=A` and `-Wp,A,B` become pairs of words.
    pub fn all(words: &[String]) -> Vec<ClangFlag> {
        let unpacked = Vec::from_iter(words.iter().flat_map(|word| {
            match (word.strip_prefix("-Xclang="), word.strip_prefix("-Wp,")) {
                (Some(option), _) => vec!["-Xclang", option],
                (_, Some(list)) => list.split(',').flat_map(|it| ["-Xpreprocessor", it]).collect(),
                _ => vec![word.as_str()],
            }
        }));
        let (mut rest, mut flags) = (&unpacked[..], Vec::new());
        while let Some(flag) = ClangFlag::first(rest) {
            rest = &rest[flag.words.len()..];
            flags.push(flag);
        }
        flags
    }

    /// Flags that were written for use in `folder`, with their files of flags read and their paths absolute.
    /// A file of flags that cannot be read stays, and is reported when the flags are used.
    pub fn all_in(folder: &Path, words: &[String]) -> Vec<ClangFlag> {
        let words = flag_files::expand(words, Syntax::WordsAndConfig, folder).unwrap_or(words.to_vec());
        ClangFlag::all(&words).into_iter().map(|flag| flag.resolved_in(folder)).collect()
    }

    pub fn join(flags: impl IntoIterator<Item = ClangFlag>) -> Vec<String> {
        flags.into_iter().flat_map(|flag| flag.words).collect()
    }

    /// As `-x c++` and `-std=gnu++17` do.
    pub fn asks_for_cpp(&self) -> bool {
        matches!(self.purpose, Purpose::Language | Purpose::Standard) && self.value.contains("++")
    }

    pub fn is_sysroot(&self) -> bool {
        self.words.iter().any(|word| word.starts_with("--sysroot") || word.starts_with("-isysroot"))
    }

    fn first(words: &[&str]) -> Option<ClangFlag> {
        let (option, next, step) = match *words {
            [by, option, again, next, ..] if FORWARDING.contains(&by) && FORWARDING.contains(&again) => {
                (option, Some(next), 2)
            }
            [by, option, ..] if FORWARDING.contains(&by) => (option, None, 2),
            _ => (*words.first()?, words.get(1).copied(), 1),
        };
        // The compiler proper does not link, so its `-load` is no library.
        let found = look_up(option).filter(|it| step == 1 || it.0 != Purpose::Linking);
        let unlisted = if step == 1 && is_input(option) { Purpose::Linking } else { Purpose::Other };
        let (purpose, kind, joined) = found.unwrap_or((unlisted, Value::Suffix, option));
        // An unlisted option may have a value, and so may `-MD` and others once they are forwarded.
        let may_have_value = step == 2 || (purpose == Purpose::Other && option.starts_with('-'));
        let next = next.filter(|next| match kind {
            Value::Word | Value::Path => joined.is_empty() && !option.ends_with('='),
            Value::None | Value::Suffix => {
                may_have_value && !next.starts_with(['-', '@']) && (step == 2 || !is_input(next))
            }
        });
        let len = if next.is_some() { 2 * step } else { step };
        let (value, is_path) = (next.unwrap_or(joined).to_owned(), kind == Value::Path);
        Some(ClangFlag { words: words[..len].iter().map(|&it| it.into()).collect(), purpose, value, is_path })
    }

    fn resolved_in(mut self, folder: &Path) -> ClangFlag {
        let (Some(last), path) = (self.words.last_mut(), folder.join(&self.value)) else { return self };
        // `-include` also searches the include path, and `=` stands for the sysroot.
        let is_elsewhere =
            (self.purpose == Purpose::ForcedInclude && !path.is_file()) || self.value.starts_with('=');
        if self.is_path && !is_elsewhere && !self.value.is_empty() {
            last.truncate(last.len() - self.value.len());
            self.value = path::absolute(&path).unwrap_or(path).display().to_string();
            last.push_str(&self.value);
        } else if !self.purpose.is_preprocessing() && self.purpose != Purpose::Language {
            *last = with_absolute_path(last, folder);
        }
        self
    }
}

/// The row of an option, and the value that is joined to it. A long option needs `=` for that.
fn look_up(word: &str) -> Option<(Purpose, Value, &str)> {
    let fits = |purpose, kind, name: &str| match (kind, word.strip_prefix(name)?) {
        (_, "") => Some((purpose, kind, "")),
        (Value::None, _) => None,
        (_, rest) if kind == Value::Suffix || !name.starts_with("--") => Some((purpose, kind, rest)),
        (_, rest) => Some((purpose, kind, rest.strip_prefix('=')?)),
    };
    let row = |&(purpose, kind, names): &(_, _, &'static str)| {
        names.split(' ').filter_map(move |it| fits(purpose, kind, it))
    };
    OPTIONS.iter().flat_map(row).min_by_key(|(_, _, rest)| rest.len())
}

fn is_input(word: &str) -> bool {
    !word.starts_with('-') && FileKind::is_among(&INPUTS, Path::new(word))
}
