//! `wasm-abi check`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use super::output::{Judging, progress_bar};
use super::{Caching, Compilers, Error, Output};
use crate::call::Backend;
use crate::casefile::{files_in, is_header, read_paths};
use crate::declared::{self, Bindings, HeaderError, Headers};
use crate::finding::Outcome;
use crate::model::Target;
use crate::pair::{self, CheckError, Options};
use crate::render::Format;
use crate::toolchain;

#[derive(clap::Args)]
pub struct Args {
    /// Case files, C headers, or folders of them [default: the built-in cases]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    compilers: Compilers,
    /// What runs the modules [default: winch where it runs, else cranelift]
    #[arg(long, value_enum)]
    engine: Option<Backend>,
    #[command(flatten)]
    caching: Caching,
    /// Leave the generated sources, and the commands that build them, in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Hold these Rust declarations against the headers, in place of bindgen's
    #[arg(long, value_name = "FILE")]
    bindings: Option<PathBuf>,
    #[command(flatten)]
    judging: Judging,
    /// What clang needs to read the headers, such as -I and -D
    #[arg(last = true, value_name = "CLANG_ARGS")]
    clang_args: Vec<String>,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode, Error> {
    output.report(&args.judging, || {
        let (headers, case_files) = args.files()?;
        let has_cases = args.paths.is_empty() || !case_files.is_empty();
        let cases = has_cases.then(|| read_paths(&case_files, Target::WASM32)).transpose()?;
        let bindings = args.bindings.as_deref().map(Bindings::read).transpose()?.map(Arc::new);
        let toolchains = toolchain::select(&args.compilers.toolchains)?;
        let options = Options {
            toolchains: &Vec::from_iter(
                toolchains.into_iter().map(|toolchain| args.caching.apply(toolchain)),
            ),
            opts: &args.compilers.opt,
            engine: args.engine,
            keep: args.keep.as_deref(),
            reproducers: output.format == Format::Html,
            progress: &progress_bar("functions"),
        };
        let mut outcome = Outcome::default();
        if !headers.is_empty() {
            let headers =
                Headers { files: &headers, named: &args.paths, clang_flags: &args.clang_args, bindings };
            outcome = declared::run(&headers, &options)?;
        }
        if let Some(cases) = cases {
            outcome.merge(pair::run(&cases, &options)?);
        }
        Ok(outcome)
    })
}

impl Args {
    /// The headers, and the case files. The bindings are no case file, though a folder may hold them.
    fn files(&self) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Error> {
        let (headers, mut others): (Vec<_>, Vec<_>) =
            files_in(&self.paths, &["rs", "h"])?.into_iter().partition(|file| is_header(file));
        let options = [
            ("--bindings", self.bindings.is_some()),
            ("`--` with flags for clang", !self.clang_args.is_empty()),
        ];
        if let Some((option, _)) = options.into_iter().find(|(_, is_given)| *is_given && headers.is_empty()) {
            return Err(CheckError::from(HeaderError::NoHeader(option)).into());
        }
        if let Some(Ok(bindings)) = self.bindings.as_deref().map(Path::canonicalize) {
            others.retain(|file| !file.canonicalize().is_ok_and(|file| file == bindings));
        }
        Ok((headers, others))
    }
}
