//! `wasm-abi diff`

use std::path::PathBuf;
use std::process::ExitCode;

use super::output::Judging;
use super::{Error, Output};
use crate::suites::diff::diff;

#[derive(clap::Args)]
pub struct Args {
    /// Modules, object files, and `.a` or `.rlib` archives, in the order of linking
    #[arg(value_name = "BINARY", required = true)]
    binaries: Vec<PathBuf>,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode, Error> {
    output.report(&args.judging, || Ok(diff(&args.binaries)?))
}
