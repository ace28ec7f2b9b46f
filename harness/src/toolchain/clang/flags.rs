//! Which step gets which of a user's flags. A header is preprocessed once, and its probes are compiled from the result.

use std::path::Path;

use super::{ClangFlag, Purpose};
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

impl HeaderFlags {
    pub fn read(words: &[String]) -> Result<HeaderFlags, ToolError> {
        let words = flag_files::expand(words, Syntax::WordsAndConfig, Path::new(""))?;
        let remark = |(purpose, effect): (Purpose, &str)| {
            let listed = words_of(&words, |it| it == purpose).join(" ");
            (!listed.is_empty()).then(|| format!("`{listed}` {effect}"))
        };
        let effects = [
            (Purpose::Optimisation, "is used only to read headers; --opt sets the levels of the calls"),
            (Purpose::Instrumentation, "is used only to read headers, since probes have no runtime library"),
            (Purpose::Output, "is not used, since wasm-abi chooses clang's output"),
            (Purpose::Linking, "is not used, since the library is not linked"),
        ];
        let remarks = effects.into_iter().filter_map(remark).collect();
        let words = words_of(&words, |it| !matches!(it, Purpose::Output | Purpose::Linking));
        Ok(HeaderFlags { words, remarks })
    }
}

pub fn may_set_target(flags: &[String]) -> bool {
    !words_of(flags, Purpose::is_for_probes).is_empty()
}

impl Toolchain {
    /// This clang, for text that it has preprocessed with `flags`.
    pub fn after_preprocessing(&self, flags: &[String]) -> Toolchain {
        let (launcher, own_flags) = self.compiler.split(&self.command);
        // A second `-include` would declare everything twice, and a second `-D` would expand a macro twice.
        let own_flags = words_of(own_flags, |it| !it.is_preprocessing());
        let flags = ClangFlag::all_in(Path::new(""), &words_of(flags, Purpose::is_for_probes));
        let command = self.command.with_arguments([launcher, &own_flags, &ClangFlag::join(flags)].concat());
        Toolchain { command, ..self.clone() }
    }

    /// With these, libclang reads preprocessed text as this clang does.
    pub fn libclang_flags(&self) -> Vec<String> {
        let flags = words_of(self.compiler.split(&self.command).1, |it| {
            matches!(it, Purpose::Standard | Purpose::Other)
        });
        flags.into_iter().chain([format!("--target={}", self.target())]).collect()
    }

    /// Those of a build's flags that this clang refuses, such as `-msse2`. One flag may need an earlier one.
    pub fn refused_among(&self, flags: &[ClangFlag], is_cpp: bool) -> Result<Vec<ClangFlag>, ToolError> {
        let accepts = |flags: &[ClangFlag]| {
            let action =
                ["-fsyntax-only", "-x", if is_cpp { "c++" } else { "c" }, "-"].map(String::from).to_vec();
            self.run_front_end(&[ClangFlag::join(flags.to_vec()), action].concat())
                .map(|it| it.status.success())
        };
        let (mut accepted, mut refused) = (Vec::new(), Vec::new());
        if !flags.is_empty() && !accepts(flags)? {
            for flag in flags {
                accepted.push(flag.clone());
                if !accepts(&accepted)? {
                    refused.extend(accepted.pop());
                }
            }
        }
        Ok(refused)
    }
}

fn words_of(words: &[String], is_wanted: impl Fn(Purpose) -> bool) -> Vec<String> {
    ClangFlag::join(ClangFlag::all(words).into_iter().filter(|flag| is_wanted(flag.purpose)))
}
