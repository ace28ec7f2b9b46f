//! `wasm-abi check`

use std::path::PathBuf;
use std::process::ExitCode;

use super::output::{Judging, progress_bar};
use super::{Caching, Compilers, Error, Output};
use crate::call::Backend;
use crate::pair::Options;
use crate::render::Format;
use crate::suites::check::{Inputs, Request, save_reproducers};
use crate::toolset::{Settings, Toolset};

#[derive(clap::Args)]
pub struct Args {
    /// Case files, C headers, or folders of them [default: the built-in cases]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    compilers: Compilers,
    #[command(flatten)]
    target: super::Targeting,
    /// The wasmtime back end that runs the calls [default: winch where it runs, else cranelift]
    #[arg(long, value_enum)]
    engine: Option<Backend>,
    #[command(flatten)]
    caching: Caching,
    /// Save the generated sources, and the commands that build them, in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Compare the headers with these Rust declarations [default: what bindgen generates]
    #[arg(long, value_name = "FILE")]
    bindings: Option<PathBuf>,
    /// Write a reproducer for each finding into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    judging: Judging,
    /// Flags that clang needs to read the headers, such as -I and -D
    #[arg(last = true, value_name = "CLANG_ARGS")]
    clang_args: Vec<String>,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode, Error> {
    output.report(&args.judging, || {
        let bindings = args.bindings.as_deref();
        let inputs = Inputs::of(Request { paths: &args.paths, bindings, clang_flags: &args.clang_args })?;
        let toolset = Toolset::new(&Settings {
            commands: &args.compilers.toolchains,
            need: inputs.need(),
            target: args.target.triple,
            clang_flags: &args.clang_args,
            engine: args.engine,
            uses_cache: !args.caching.no_cache,
            keep: args.keep.as_deref(),
        })?;
        let options = Options {
            opts: &args.compilers.opt,
            reproducers: output.format == Format::Html || args.out.is_some(),
            progress: &progress_bar("functions"),
        };
        let mut outcome = toolset.named_in(inputs.check(&toolset, &options)?);
        if let Some(out) = &args.out {
            save_reproducers(&mut outcome, out)?;
        }
        Ok(outcome)
    })
}
