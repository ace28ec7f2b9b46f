//! `wasm-abi roots`

use std::fs::File;
use std::io::Write;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use super::Output;
use super::judging::Judging;
use crate::call::Backend;
use crate::model::{Result, format_err};
use crate::suites::roots::{self, Options, Profile, RootChecker};
use crate::wasm;

#[derive(clap::Args)]
pub struct Args {
    /// A linked module that contains its garbage collector and its function names
    module: PathBuf,
    /// Which functions allocate, collect and free: `assemblyscript`, or a TOML file
    #[arg(long, value_name = "NAME|FILE")]
    profile: PathBuf,
    /// The exported function to run
    #[arg(long, value_name = "EXPORT")]
    invoke: String,
    /// An integer argument for it; repeat for each
    #[arg(long = "arg", value_name = "N", allow_negative_numbers = true)]
    arguments: Vec<i64>,
    /// Run the collector at every Nth allocation
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroU64,
    /// The time limit for each run of the module
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    timeout: NonZeroU64,
    /// Also write the rewritten module to this new file
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode> {
    output.report(&args.judging, || {
        let profile = Profile::load(&args.profile)?;
        let (wasm, producers) = wasm::read_module(&args.module)?;
        if let Some(path) = &args.emit {
            write_new(path, &roots::rewritten(&wasm, &profile)?)?;
        }
        let options = Options {
            arguments: args.arguments.clone(),
            every: args.every,
            timeout: Duration::from_secs(args.timeout.get()),
            ..Options::invoking(&args.invoke)
        };
        let checked = RootChecker::new(Backend::Cranelift)?.check(&wasm, &profile, &options)?;
        let mut outcome = checked.outcome(&args.invoke, &producers);
        outcome.tools.push(format!("wasmtime ({})", Backend::Cranelift));
        Ok(outcome)
    })
}

fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = File::create_new(path).and_then(|mut file| file.write_all(bytes));
    written.map_err(|cause| format_err!("cannot write `{}`: {cause}", path.display()))
}
