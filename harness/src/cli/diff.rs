//! `wasm-abi diff`

use std::path::PathBuf;
use std::process::ExitCode;

use super::Output;
use super::judging::Judging;
use crate::assembly::Runtime;
use crate::model::Result;
use crate::suites::diff::diff;

#[derive(clap::Args)]
pub struct Args {
    /// Modules, object files, and `.a` or `.rlib` archives, in the order of linking, and the .NET assemblies, output folders or packages that call them
    #[arg(value_name = "BINARY", required = true)]
    binaries: Vec<PathBuf>,
    /// The .NET runtime whose rules apply to an assembly [default: mono]
    #[arg(long, value_enum)]
    runtime: Option<Runtime>,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode> {
    output.report(&args.judging, || diff(&args.binaries, args.runtime))
}
