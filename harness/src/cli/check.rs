//! `wasm-abi check`

use std::path::PathBuf;
use std::process::ExitCode;

use super::output::{Judging, progress_bar};
use super::{Error, Output};
use crate::check::{self, Options};
use crate::shape::{Target, read_paths};
use crate::toolchain;

#[derive(clap::Args)]
pub struct Args {
    /// Case files, or folders of them [default: the built-in cases]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A compiler with its flags; the first is the reference [default: the clang and rustc found]
    #[arg(long = "toolchain", value_name = "CMD")]
    toolchains: Vec<String>,
    /// Optimisation levels, from 0 to 3
    #[arg(long, value_name = "LEVELS", value_delimiter = ',', default_value = "0,2")]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    opt: Vec<u8>,
    /// Build everything afresh
    #[arg(long)]
    no_cache: bool,
    /// Leave the generated sources, and the commands that build them, in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode, Error> {
    output.report(&args.judging, || {
        let cases = read_paths(&args.paths, Target::WASM32)?;
        let options = Options {
            toolchains: &toolchain::select(&args.toolchains)?,
            opts: &args.opt,
            keep: args.keep.as_deref(),
            progress: &progress_bar("functions"),
        };
        Ok(check::run(&cases, &options)?)
    })
}
