//! wasip1's libc headers in place of another target's, whose types and constants may be other ones.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::preprocess::Preprocessed;
use super::split::Declaration;
use crate::libclang::Kind;
use crate::model::Target;
use crate::toolchain::Libc;

/// How the names start that C or the target defines alike for every libc, without case or a leading `u`.
const PORTABLE: &str = "int8_ int16_ int32_ int64_ int_least intptr_ intmax_ int_m size_ ssize_ ptrdiff_ wchar_ wint_ \
                        char_ schar_ shrt_ long_ llong_ char16_ char32_ float_t double_t flt_ dbl_ ldbl_ max_align_t \
                        va_list null";

pub struct StandIn {
    pub folder: PathBuf,
    /// The types and constants that the target's own libc may define differently. A tag is `struct NAME`.
    pub names: HashSet<String>,
}

impl StandIn {
    /// `None` if the text uses no such header.
    pub fn of(
        text: &Preprocessed,
        declarations: &[Declaration],
        libc: &Libc,
        target: Target,
    ) -> Option<StandIn> {
        // wasm32-unknown-unknown has no libc of its own to differ from.
        let folder = libc.stand_in.clone().filter(|_| target != Target::UNKNOWN)?;
        let macros = text.macros.iter().filter(|it| it.line.is_in(&folder)).map(|it| &it.name);
        let own = declarations.iter().filter(|it| text.line_at(it.offset).is_in(&folder));
        let types = own.filter(|it| {
            it.names.iter().all(|name| matches!(name.kind, Kind::Enumerator | Kind::Type { .. }))
        });
        let all = Vec::from_iter(types.flat_map(|it| &it.part.declares).chain(macros));
        let names = all.iter().filter(|name| !is_portable(name)).map(|&name| name.clone()).collect();
        (!all.is_empty()).then_some(StandIn { folder, names })
    }

    pub fn remark(&self, target: Target) -> String {
        format!(
            "wasi-libc's headers for wasip1 in {} stand in for those of {target}, so a difference in a libc type or \
             constant is only a warning; {}",
            self.folder.display(),
            remedy(target)
        )
    }
}

/// clang's error, with advice if the headers that stand in may be its cause.
pub fn explain(error: &str, libc: &Libc, target: Target) -> String {
    let is_missing = error.ends_with("file not found");
    match &libc.stand_in {
        Some(folder) if Path::new(error).starts_with(folder) => {
            format!(
                "{error}\nthis header is wasi-libc's for wasip1, and does not compile for {target}; unless a flag is the cause, {}",
                remedy(target)
            )
        }
        Some(_) if is_missing && target != Target::UNKNOWN => {
            format!(
                "{error}\nwasi-libc's headers for wasip1 stand in for those of {target}; if this is one, {}",
                remedy(target)
            )
        }
        _ => error.to_owned(),
    }
}

fn remedy(target: Target) -> String {
    let alternative = if target == Target::EMSCRIPTEN { ", or put `emcc` on PATH" } else { "" };
    format!("give the target's own headers with `-- --sysroot=DIR`{alternative}")
}

fn is_portable(name: &str) -> bool {
    let name = name.trim_start_matches('_').to_ascii_lowercase();
    PORTABLE.split_whitespace().any(|start| name.trim_start_matches('u').starts_with(start))
}
