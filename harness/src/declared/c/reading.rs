//! Asks libclang what a preprocessed text declares.

use std::collections::HashMap;

use super::macros::with_pasted_names;
use super::preprocess::Preprocessed;
use super::split::{self, Declaration};
use crate::declared::DeclaredError;
use crate::libclang::{Failure, Input, Libclang, Parsed};
use crate::toolchain::{Toolchain, libclang_error};

pub struct Reading {
    pub text: Preprocessed,
    pub declarations: Vec<Declaration>,
    /// Of the constants whose macros paste names together.
    pub expansions: HashMap<String, String>,
    pub libclang: Libclang,
    pub libclang_flags: Vec<String>,
    pub is_cpp: bool,
    /// Whether the clang under test would find no error, because libclang is of its version and found none.
    pub is_accepted: bool,
    /// libclang's first error outside system headers, as a remark.
    pub error: Option<String>,
}

/// How much of a text is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// What it declares, and its macros.
    Declarations,
    /// The bodies of its functions too, for their errors.
    All,
}

impl Reading {
    /// `clang` has preprocessed the file `name` with `flags`.
    pub fn of(
        name: &str,
        text: Preprocessed,
        (clang, flags): (&Toolchain, &[String]),
        depth: Depth,
        is_cpp: bool,
    ) -> Result<Reading, DeclaredError> {
        let libclang = clang.libclang(flags)?;
        let flags = clang.after_preprocessing(flags).libclang_flags();
        let input = Input { text: text.code.clone(), flags: flags.clone(), is_cpp };
        let macros = with_pasted_names(&text.macros);
        // C++ needs the bodies of templates and of `constexpr` functions for its types.
        let skips_bodies = depth != Depth::All && !is_cpp;
        let Parsed { libclang: loaded, declarations, errors, expansions } =
            libclang.parse(input, skips_bodies, macros).map_err(|failure| match failure {
                Failure::Input(message) => DeclaredError::Libclang { name: name.to_owned(), message },
                failure => libclang_error(&libclang, failure).into(),
            })?;

        let lines =
            errors.iter().filter(|_| !text.code.is_empty()).map(|(at, message)| (text.line_at(*at), message));
        let error = lines.into_iter().find(|(line, _)| !line.is_system).map(|(line, message)| {
            format!(
                "libclang from {} cannot read all that {} accepts, so declarations may be missing; \
                 LIBCLANG_PATH chooses another: {}:{}: {message}",
                loaded.path.display(),
                clang.tool,
                line.file_name(),
                line.number
            )
        });
        let is_accepted = errors.is_empty() && clang.has_banner(&loaded.banner);
        let declarations = split::declarations(&text.code, declarations, is_cpp);
        Ok(Reading {
            text,
            declarations,
            expansions,
            libclang,
            libclang_flags: flags,
            is_cpp,
            is_accepted,
            error,
        })
    }
}
