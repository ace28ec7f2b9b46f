//! The pair check, tested with C that the generator did not write, and with compilers that misbehave.

mod compilers;
mod internal;
mod peers;
mod reference;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use tempfile::TempDir;

use super::{CheckError, Options, check_cases};
use crate::casefile::read_cases_in;
use crate::finding::{Finding, Outcome};
use crate::model::{Cases, Origin, Source, Target, View};
use crate::process::quote;
use crate::toolchain::{self, Toolchain};
use crate::toolset::Toolset;

const TARGET: Target = Target::WASM32;

static CLANG: LazyLock<Toolchain> =
    LazyLock::new(|| toolchain::reference(None).unwrap_or_else(|error| panic!("{error}")));

static RUSTC: LazyLock<Toolchain> = LazyLock::new(|| {
    toolchain::select(&Default::default()).unwrap_or_else(|error| panic!("{error}")).remove(1)
});

/// A compiler behind a shell script. Findings tell it from the real one by its variant.
struct Wrapped {
    toolchain: Toolchain,
    _folder: TempDir,
}

impl Wrapped {
    /// `prelude` runs before each build, beside the source, and may add arguments with `set`.
    fn new(inner: &Toolchain, prelude: &str) -> Wrapped {
        let folder = tempfile::tempdir().unwrap();
        let script = folder.path().join("wrapper");
        let (source, command) = (inner.source_file(), inner.command());
        let edit = format!(r#"edit() {{ sed "$1" {source} >edited && mv edited {source}; }}"#);
        fs::write(
            &script,
            format!("{edit}\nif [ -f {source} ]; then\n{prelude}\nfi\nexec {command} \"$@\"\n"),
        )
        .unwrap();
        let mut toolchain = Toolchain::from_command(&format!("sh {}", quoted(&script))).unwrap();
        Arc::make_mut(&mut toolchain.tool).variant = Some("wrapped".to_owned());
        Wrapped { toolchain, _folder: folder }
    }

    fn against_clang(&self, text: &str, opts: &[u8]) -> Result<Outcome, CheckError> {
        check(text, &[CLANG.clone(), self.toolchain.clone()], opts)
    }
}

fn clang_with(flags: &str) -> Toolchain {
    Toolchain::from_command(&format!("{} {flags}", CLANG.command())).unwrap()
}

fn cases(text: &str) -> Cases {
    let source = Source { name: "case.rs".to_owned(), text: text.to_owned(), origin: Origin::User };
    read_cases_in(View::Compiled, &Arc::new(source), TARGET).unwrap_or_else(|error| panic!("{error}"))
}

fn check(text: &str, toolchains: &[Toolchain], opts: &[u8]) -> Result<Outcome, CheckError> {
    check_cases(
        &cases(text),
        &Toolset::of(toolchains),
        &Options { opts, reproducers: false, progress: &|_, _| {} },
    )
}

/// The findings in a form short enough for a failed assertion.
fn told(outcome: &Outcome) -> Vec<String> {
    let line = |it: &Finding| format!("{}: {}; {}; {:?}", it.kind, it.message, it.cause, it.notes);
    outcome.findings.iter().map(line).collect()
}

fn c_reference() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("c-reference")
}

fn quoted(path: &Path) -> String {
    quote(path.to_str().unwrap()).into_owned()
}
