//! `wasm-abi engines`

use std::path::PathBuf;
use std::process::ExitCode;

use super::Output;
use super::judging::Judging;
use super::output::progress_bar;
use crate::call::Backend;
use crate::model::Result;
use crate::suites::engines::{self, Options};

#[derive(clap::Args)]
pub struct Args {
    /// The random seed; it gives the same cases on any machine
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many signatures to generate; each is called in five ways
    #[arg(long, value_name = "N", default_value_t = 400)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    count: u32,
    /// An engine that takes a .wast file as its last argument, and exits with 0 if it passes; repeat for each
    /// [default: the embedded Cranelift, Winch and Pulley]
    #[arg(long = "runner", value_name = "CMD")]
    runners: Vec<String>,
    /// Write every case, and each shrunk failure, into this folder as .wast files
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    judging: Judging,
    /// How the command runs an embedded engine in a child process
    #[arg(long, hide = true, requires = "script")]
    replay: Option<Backend>,
    #[arg(hide = true, requires = "replay")]
    script: Option<PathBuf>,
}

/// The work of a child process, if this is one.
pub fn replay(args: &Args) -> Option<ExitCode> {
    let replayed = engines::replay_file(args.replay?, args.script.as_ref()?);
    Some(
        replayed
            .inspect_err(|error| eprintln!("{error:#}"))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
    )
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode> {
    output.report_with(&args.judging, |known| {
        engines::run(&Options {
            seed: args.seed,
            count: args.count,
            runners: &args.runners,
            out: args.out.as_deref(),
            known,
            progress: &progress_bar("files"),
        })
    })
}
